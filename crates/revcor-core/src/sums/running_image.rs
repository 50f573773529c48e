//! Classification images that grow while people run, to be watched.
//!
//! Each is `Σ c n / Σ c²` over the trials' fields `n`. A trial gets the weight `c` that the analysis would give it when it
//! is added, so no sum is ever made again.

use super::outcome::Outcome;
use crate::Error;
use crate::design::Task;
use crate::math::{add_scaled, rescaled, scaled_sum};
use crate::space::Blur;
use crate::trial::Record;

/// The sums so far.
pub struct RunningImage {
    /// `Σ c n` and `Σ c²` for each image.
    sums: Vec<(Vec<f32>, f32)>,
    field: Vec<f32>,
}

impl RunningImage {
    /// Two answers in additive noise need one image. Other tasks get one for each of the first `most` categories.
    pub fn new(task: &Task, most: usize) -> Self {
        let is_one = task.categories() == 2 && !task.noise().is_mask();
        let field = vec![0.0; task.noise().coefficient_count()];
        Self { sums: vec![(field.clone(), 0.0); if is_one { 1 } else { task.categories().min(most) }], field }
    }

    /// Adds one participant's trials from number `first` on, while `has_time`, and gives the number that is next. Trials
    /// that answers steered are left out.
    ///
    /// # Errors
    /// Fails if a trial's draw is not of the task's noise.
    pub fn add(
        &mut self,
        task: &Task,
        records: &[Record],
        first: usize,
        has_time: impl Fn() -> bool,
    ) -> Result<usize, Error> {
        let testable = records.iter().enumerate().filter(|(_, record)| record.trial.is_testable());
        let (numbers, testable): (Vec<usize>, Vec<Record>) =
            testable.map(|(number, record)| (number, record.clone())).unzip();
        let (noise, outcome) = (task.noise(), Outcome::of(task.noise(), &[&testable]));
        let weights = outcome.weights(&testable, outcome.columns(task.categories()));
        for (trial, &number) in numbers.iter().enumerate().filter(|&(_, &number)| number >= first) {
            if !has_time() {
                return Ok(number);
            }
            for (draw, sign) in testable[trial].probes() {
                noise.coefficients(&draw, &mut self.field)?;
                // More bubbles help wherever they fall, which would light up the whole image.
                if noise.is_mask() {
                    let mean = self.field.iter().sum::<f32>() / self.field.len() as f32;
                    self.field.iter_mut().for_each(|value| *value -= mean);
                }
                for ((sum, squares), weight) in self.sums.iter_mut().zip(weights.of_trial(trial)) {
                    add_scaled(sum, sign * weight, &self.field);
                    *squares += weight * weight;
                }
            }
        }
        Ok(records.len())
    }

    /// The images, in the stimulus's shape and smoothed by `sigma` pixels. The bands of Bubbles are added up.
    pub fn images(&self, task: &Task, sigma: f64) -> Vec<Vec<f32>> {
        let image = |(sum, squares): &(Vec<f32>, f32)| {
            let image = scaled_sum(1.0, task.noise().render(sum.clone()).chunks(task.shape().samples()));
            Blur::new(sigma).local_means(task.shape(), &rescaled(image, squares.max(1.0).recip()))
        };
        self.sums.iter().map(image).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::{Order, Sampler, Staircase, UniformSampler};
    use crate::math::{correlation, dot};
    use crate::noise::{Gaussian, Noise};
    use crate::random::Key;
    use crate::space::Shape;

    #[test]
    fn the_image_of_a_biased_observer_becomes_its_template() -> Result<(), Error> {
        let task = Task::new(Noise::from(Gaussian::white(Shape::new(8, 8)?, 0.2)?), 2, Vec::new(), None)?;
        let template: Vec<f32> = (0..64).map(|i| if i % 8 < 4 { 0.125 } else { -0.125 }).collect();
        let mut sampler =
            UniformSampler::new(&task, Staircase::fixed(0.0)?, Order::Random, Key::named(1, "p"))?;
        let (mut image, mut records) = (RunningImage::new(&task, 4), Vec::new());
        for number in 0..2000 {
            let trial = Sampler::next_trial(&mut sampler);
            let response = u32::from(dot(task.stimulus(&trial)?.values(), &template) < 0.2);
            records.push(Record::new(trial, response));
            if number % 20 == 19 {
                image.add(&task, &records, number - 19, || true)?;
            }
        }
        // With the criterion one SD out, r² = 1 / (1 + 63 · 0.133 / (2000 · 0.242²)), so r is about 0.966.
        assert!(correlation(&image.images(&task, 0.0)[0], &template) > 0.94);
        Ok(())
    }
}
