//! Classification images that grow one trial at a time, to be watched while people run.
//!
//! Each is `Σ c n / Σ c²` over the trials' fields `n`. For a choice among images, `c` is 1 for the chosen one
//! less an equal share for each. Otherwise it is the answer less the mean of that participant's earlier answers
//! to the same category. That needs no later trial, and comes close to the analysis's average.

use std::collections::BTreeMap;

use crate::Error;
use crate::design::{Record, Task};
use crate::kernel::{add_scaled, scale};
use crate::noise::{Draw, Noise};
use crate::smooth::Blur;

/// One participant's earlier answers: their number and sum, by the category shown and the image.
#[derive(Default)]
pub struct Habit(BTreeMap<(Option<u32>, usize), (f32, f32)>);

impl Habit {
    /// How far `answer` is from the earlier ones, which it then joins.
    fn surprise(&mut self, category: Option<u32>, image: usize, answer: f32) -> f32 {
        let (count, sum) = self.0.entry((category, image)).or_default();
        // The factor gives early trials, whose mean is uncertain, the variance of later ones.
        let surprise = (answer - *sum / count.max(1.0)) * (*count / (*count + 1.0)).sqrt();
        (*count, *sum) = (*count + 1.0, *sum + answer);
        surprise
    }
}

/// The sums so far.
pub struct Forming {
    /// `Σ c n` and `Σ c²` for each image.
    sums: Vec<(Vec<f32>, f32)>,
    field: Vec<f32>,
}

impl Forming {
    /// Two answers in additive noise need one image. Other tasks get one for each of the first `most` categories.
    pub fn new(task: &Task, most: usize) -> Self {
        let is_one = task.categories() == 2 && !matches!(task.noise(), Noise::Bubbles(_));
        let field = vec![0.0; task.noise().coefficient_count()];
        Self { sums: vec![(field.clone(), 0.0); if is_one { 1 } else { task.categories().min(most) }], field }
    }

    /// Adds the next trial of the participant whose `habit` this is. Trials that answers steered are left out.
    ///
    /// # Errors
    /// Fails if the trial's draw is not of the task's noise.
    pub fn add(&mut self, task: &Task, habit: &mut Habit, record: &Record) -> Result<(), Error> {
        let (noise, trial) = (task.noise(), &record.trial);
        if !trial.is_testable() {
            return Ok(());
        }
        if let Some(lineup) = trial.draw.lineup() {
            for (place, image) in (0..).zip(&lineup.images) {
                let weight = match record.value {
                    Some(rating) => habit.surprise(None, 0, rating),
                    None => f32::from(record.response == Some(place)) - 1.0 / lineup.images.len() as f32,
                };
                self.add_draw(noise, &image.draw(), &[(0, weight)])?;
            }
            return Ok(());
        }
        let answer = |image: usize| match noise {
            Noise::Bubbles(_) => (trial.category == Some(image as u32)).then_some(record.correct?),
            _ => Some(record.response? == image as u32),
        };
        let weights: Vec<_> = (0..self.sums.len())
            .filter_map(|image| {
                Some((image, habit.surprise(trial.category, image, f32::from(answer(image)?))))
            })
            .collect();
        self.add_draw(noise, &trial.draw, &weights)
    }

    fn add_draw(&mut self, noise: &Noise, draw: &Draw, weights: &[(usize, f32)]) -> Result<(), Error> {
        noise.coefficients(draw, &mut self.field)?;
        if matches!(noise, Noise::Bubbles(_)) {
            // More bubbles help wherever they fall, which would light up the whole image.
            let mean = self.field.iter().sum::<f32>() / self.field.len() as f32;
            self.field.iter_mut().for_each(|value| *value -= mean);
        }
        for &(image, weight) in weights {
            add_scaled(&mut self.sums[image].0, weight, &self.field);
            self.sums[image].1 += weight * weight;
        }
        Ok(())
    }

    /// The images, in the stimulus's shape and smoothed by `sigma` pixels. The bands of Bubbles are added up.
    pub fn images(&self, task: &Task, sigma: f64) -> Vec<Vec<f32>> {
        let image = |(sum, squares): &(Vec<f32>, f32)| {
            let mut image = vec![0.0; task.shape().samples()];
            task.noise()
                .render(sum.clone())
                .chunks(image.len())
                .for_each(|band| add_scaled(&mut image, 1.0, band));
            scale(&mut image, squares.max(1.0).recip());
            Blur::new(sigma).local_means(task.shape(), &image)
        };
        self.sums.iter().map(image).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::{Order, Sampler, Staircase, UniformSampler};
    use crate::noise::Gaussian;
    use crate::random::Key;
    use crate::{Shape, correlation, dot};

    #[test]
    fn the_image_of_a_biased_observer_becomes_its_template() -> Result<(), Error> {
        let task = Task::new(Noise::Gaussian(Gaussian::white(Shape::new(8, 8)?, 0.2)?), 2, Vec::new(), None)?;
        let template: Vec<f32> = (0..64).map(|i| if i % 8 < 4 { 0.125 } else { -0.125 }).collect();
        let mut sampler =
            UniformSampler::new(&task, Staircase::fixed(0.0)?, Order::Random, Key::named(1, "p"))?;
        let (mut forming, mut habit) = (Forming::new(&task, 4), Habit::default());
        for _ in 0..2000 {
            let trial = sampler.next_trial();
            let response = u32::from(dot(task.stimulus(&trial)?.values(), &template) < 0.2);
            forming.add(&task, &mut habit, &Record::new(trial, response))?;
        }
        // With the criterion one SD out, r² = 1 / (1 + 63 · 0.133 / (2000 · 0.242²)), so r is about 0.966.
        assert!(correlation(&forming.images(&task, 0.0)[0], &template) > 0.94);
        Ok(())
    }
}
