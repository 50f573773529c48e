//! What each trial counts for: its answer, less what is known without looking at the noise.
//!
//! - Additive noise: `c = [answer is k] − (share of k among the trials with the same signal)`. Two categories
//!   need one column of weights; more need one each, which sets it against the rest.
//! - Bubbles: `e` is the residual of correctness after regression on 1 and `ln(1 + count)` among the trials
//!   of one category, and stands in that category's column.
//! - A number, or a choice among images as ±1: its residual after regression on 1 and, for pairs, on the side
//!   of the original, among the trials with the same signal or base. With Bubbles, a number replaces correctness.
//!
//! All are taken within one participant, and numbers after their outliers are [clipped](super::clipping).

use super::clipping::outcomes;
use crate::math::{average, inverse_sd, mean_and_squares, remove_along, scale};
use crate::trial::{Record, groups_by};

/// One participant's weights, as `[trial][column]`.
pub(crate) struct Weights {
    columns: usize,
    values: Vec<f32>,
    /// For Bubbles, the part of each outcome that was put down to the count. Otherwise empty.
    pub(super) by_count: Vec<f32>,
    /// What each trial [counts for](Self::counting_for) in a mean.
    pub counts_for: f32,
    /// For Bubbles whose weights also hold the speed of answers: those of accuracy alone.
    accuracy: Option<Box<Self>>,
}

impl Weights {
    fn new(columns: usize, values: Vec<f32>) -> Self {
        Self { columns, values, by_count: Vec::new(), counts_for: 1.0, accuracy: None }
    }

    pub fn zero(trials: usize) -> Self {
        Self::new(1, vec![0.0; trials])
    }

    pub fn of_answers(records: &[Record], columns: usize) -> Self {
        // Centring uses up one trial of each group, so rarely repeated signals are grouped by category.
        const TRIALS_PER_SIGNAL: usize = 4;
        let mut groups = groups_by(records, |record| {
            (record.trial.signal, record.trial.category, record.trial.level == 0.0)
        });
        if groups.len() * TRIALS_PER_SIGNAL > records.len() && groups.len() > columns + 1 {
            groups = groups_by(records, |record| record.trial.category);
        }
        let mut values = vec![0.0; records.len() * columns];
        for group in groups {
            for column in 0..columns {
                let chose = |trial: usize| f64::from(records[trial].response == Some(column as u32));
                let share = average(group.iter().copied().map(chose));
                for &trial in &group {
                    values[trial * columns + column] = (chose(trial) - share) as f32;
                }
            }
        }
        Self::new(columns, values)
    }

    pub fn of_outcomes(records: &[Record]) -> Self {
        let outcomes = outcomes(records);
        let (mut values, outcome) = (vec![0.0; records.len()], |trial: usize| outcomes[trial]);
        // A mean for each side is that regression. Bases share it, since a favourite key is the same for all.
        let groups = groups_by(records, |record| match record.trial.draw.lineup() {
            Some(lineup) => {
                (record.trial.signal.filter(|_| lineup.images.len() == 1), None, lineup.original_first())
            }
            None => (record.trial.signal, record.trial.category, None),
        });
        for group in groups {
            let middle = average(group.iter().copied().map(outcome));
            let negligible = 1e-9 * middle.abs();
            for trial in group.into_iter().filter(|&trial| (outcome(trial) - middle).abs() > negligible) {
                values[trial] = (outcome(trial) - middle) as f32;
            }
        }
        Self::new(1, values)
    }

    /// A number for each trial, less their mean, in the first of so many columns.
    pub fn of_numbers(numbers: &[f32], columns: usize) -> Self {
        let (mut values, mean) =
            (vec![0.0; numbers.len() * columns], numbers.iter().sum::<f32>() / numbers.len() as f32);
        values.iter_mut().step_by(columns).zip(numbers).for_each(|(value, number)| *value = number - mean);
        Self::new(columns, values)
    }

    /// Weights of 0 for the same trials.
    pub fn zeroed(&self) -> Self {
        Self::new(self.columns, vec![0.0; self.values.len()])
    }

    pub fn scale(&mut self, factor: f32) {
        scale(&mut self.values, factor);
        scale(&mut self.by_count, factor);
        self.accuracy.iter_mut().for_each(|own| own.scale(factor));
    }

    /// These weights, with each trial counted as this share of one.
    pub fn counting_for(mut self, share: f32) -> Self {
        self.scale(share);
        self.accuracy.iter_mut().for_each(|own| own.counts_for = share);
        Self { counts_for: share, ..self }
    }

    /// These weights, scaled to a mean square of 1 a trial.
    pub fn normalised(mut self) -> Self {
        let squares: f64 = self.values.iter().map(|&weight| f64::from(weight).powi(2)).sum();
        self.scale(inverse_sd(squares * self.columns as f64 / self.values.len() as f64));
        self
    }

    /// `both` has the speed of answers added to their `accuracy`.
    pub fn of_performance(
        records: &[Record],
        (accuracy, both): (Vec<f64>, Option<Vec<f64>>),
        columns: usize,
    ) -> Self {
        let accuracy = Self::of_accuracy(records, &accuracy, columns);
        let Some(both) = both else { return accuracy };
        Self { accuracy: Some(accuracy.into()), ..Self::of_accuracy(records, &both, columns) }
    }

    pub fn has_speed(&self) -> bool {
        self.accuracy.is_some()
    }

    pub fn without_speed(&self) -> &Self {
        self.accuracy.as_deref().unwrap_or(self)
    }

    /// One column of weights, with each trial's multiplied by `exp(emphasis · speed)`, whose mean is then 1.
    pub fn emphasising(mut self, speeds: &[f64], emphasis: f64) -> Self {
        let factor = |speed: &f64| libm::exp(emphasis * (speed - emphasis / 2.0)) as f32;
        self.values.iter_mut().zip(speeds).for_each(|(weight, speed)| *weight *= factor(speed));
        self
    }

    pub fn of_accuracy(records: &[Record], outcomes: &[f64], columns: usize) -> Self {
        let [mut values, mut by_count] = [(); 2].map(|()| vec![0.0; records.len() * columns]);
        for group in groups_by(records, |record| record.trial.category) {
            let removal = CountRemoval::new(group.iter().map(|&trial| &records[trial]));
            let residuals = removal.residuals(group.iter().map(|&trial| outcomes[trial]));
            let middle = average(group.iter().map(|&trial| outcomes[trial]));
            for (&trial, residual) in group.iter().zip(residuals) {
                let place = trial * columns + records[trial].trial.category.unwrap_or(0) as usize;
                (values[place], by_count[place]) = (residual, (outcomes[trial] - middle) as f32 - residual);
            }
        }
        Self { by_count, ..Self::new(columns, values) }
    }

    pub fn of_trial(&self, trial: usize) -> &[f32] {
        &self.values[trial * self.columns..][..self.columns]
    }
}

/// Regression on 1 and `ln(1 + count)` over some trials.
pub(crate) struct CountRemoval {
    /// Those two, made orthonormal. The second is all 0 if the count never varies.
    axes: [Vec<f32>; 2],
}

impl CountRemoval {
    pub fn new<'a>(records: impl Iterator<Item = &'a Record>) -> Self {
        let counts: Vec<f64> =
            records.map(|record| libm::log1p(record.trial.draw.centres().len() as f64)).collect();
        let (mean, squares) = mean_and_squares(&counts);
        let factor = if squares > 1e-12 { squares.sqrt().recip() } else { 0.0 };
        let constant = vec![(counts.len() as f32).sqrt().recip(); counts.len()];
        Self { axes: [constant, counts.iter().map(|count| ((count - mean) * factor) as f32).collect()] }
    }

    /// Leaves the residuals of one value for each trial.
    pub fn apply(&self, values: &mut [f32]) {
        self.axes.iter().for_each(|axis| remove_along(values, axis));
    }

    pub fn residuals(&self, outcomes: impl Iterator<Item = f64>) -> Vec<f32> {
        let mut residuals: Vec<f32> = outcomes.map(|outcome| outcome as f32).collect();
        let largest = residuals.iter().map(|outcome| outcome.abs()).fold(0.0, f32::max);
        // The second pass takes out the rounding of the first.
        (0..2).for_each(|_| self.apply(&mut residuals));
        // Where the count explains everything, what is left is rounding, not data.
        if residuals.iter().all(|residual| residual.abs() < 1e-5 * largest) {
            residuals.fill(0.0);
        }
        residuals
    }
}
