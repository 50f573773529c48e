//! How well the mask alone gives away the category. A model observer ignores such cues; a person may not.
//!
//! Each trial's category is guessed from the nearest of the categories' means over the three stretches before
//! its own: once by the bubble count, and once by where the bubbles are.

use crate::math::{add_scaled, dot, inverse_sd};
use crate::noise::{Bubbles, MaskGrid};
use crate::trial::Record;

const STRETCH_PER_CATEGORY: usize = 15;
const REMEMBERED: usize = 3;

/// Guesses of the category from the mask.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CategoryLeakage {
    /// The trials guessed.
    pub trials: usize,
    /// The right guesses from the number of bubbles. Ties count in part.
    pub by_count: f64,
    /// The right guesses from their places.
    pub by_place: f64,
}

impl std::ops::Add for CategoryLeakage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            trials: self.trials + other.trials,
            by_count: self.by_count + other.by_count,
            by_place: self.by_place + other.by_place,
        }
    }
}

/// A category's trials, bubbles and summed masks in one stretch.
#[derive(Clone)]
struct Seen(f32, f32, Vec<f32>);

/// The share of the best scores that is `right`'s.
fn credit(scores: &[f32], right: usize) -> f64 {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    f64::from(scores[right] == best) / scores.iter().filter(|&&score| score == best).count() as f64
}

impl CategoryLeakage {
    /// Whether either share of right guesses is clearly above chance.
    pub fn is_clear(&self, categories: usize) -> bool {
        let (chance, trials) = (1.0 / categories as f64, self.trials as f64);
        let margin = 0.03 + 3.0 * (chance * (1.0 - chance) / trials).sqrt();
        self.by_count.max(self.by_place) / trials > chance + margin
    }

    /// Guesses those of one participant's trials that are `counted`.
    pub fn new(
        bubbles: &Bubbles,
        categories: usize,
        records: &[&Record],
        counted: impl Fn(&Record) -> bool,
    ) -> Self {
        let cells = MaskGrid::of_sigma(bubbles);
        let blank = vec![Seen(0.0, 0.0, vec![0.0; cells.count()]); categories];
        let (mut result, mut past, mut buffer) = (Self::default(), Vec::<Vec<Seen>>::new(), Vec::new());
        for stretch in records.chunks(STRETCH_PER_CATEGORY * categories.max(1)) {
            let mut means = blank.clone();
            for (mean, Seen(trials, bubbles, masks)) in past.iter().flat_map(|seen| seen.iter().enumerate()) {
                means[mean].0 += trials;
                means[mean].1 += bubbles;
                add_scaled(&mut means[mean].2, 1.0, masks);
            }
            for Seen(_, _, masks) in &mut means {
                let level = masks.iter().sum::<f32>() / masks.len() as f32;
                let factor =
                    inverse_sd(f64::from(masks.iter().map(|value| (value - level).powi(2)).sum::<f32>()));
                masks.iter_mut().for_each(|value| *value = (*value - level) * factor);
            }
            let mut now = blank.clone();
            for (record, category) in
                stretch.iter().filter_map(|record| Some((record, record.trial.category? as usize)))
            {
                let centres = Vec::from_iter(record.trial.draw.centres_in(0));
                let (count, mask) = (centres.len() as f32, cells.mask(&centres, &mut buffer));
                if past.len() == REMEMBERED && counted(record) {
                    let scores = |score: &dyn Fn(&Seen) -> f32| means.iter().map(score).collect::<Vec<_>>();
                    result.trials += 1;
                    result.by_count +=
                        credit(&scores(&|mean| -(count - mean.1 / mean.0.max(1.0)).abs()), category);
                    result.by_place += credit(&scores(&|mean| dot(mask, &mean.2)), category);
                }
                now[category].0 += 1.0;
                now[category].1 += count;
                add_scaled(&mut now[category].2, 1.0, mask);
            }
            past.push(now);
            past.drain(..past.len().saturating_sub(REMEMBERED));
        }
        result
    }
}
