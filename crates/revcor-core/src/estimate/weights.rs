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

use std::borrow::Cow;
use std::collections::HashMap;

use super::clipping::outcomes;
use crate::design::Record;
use crate::kernel::{add_scaled, dot};
use crate::noise::Draw;

/// One participant's weights, as `[trial][column]`.
pub(crate) struct Weights {
    columns: usize,
    values: Vec<f32>,
    /// For Bubbles, the part of each outcome that was put down to the count. Otherwise empty.
    by_count: Vec<f32>,
    /// What each trial [counts for](Self::counting_for) in a mean.
    pub counts_for: f32,
}

impl Weights {
    fn new(columns: usize, values: Vec<f32>) -> Self {
        Self { columns, values, by_count: Vec::new(), counts_for: 1.0 }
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
                let share = mean(&group, chose);
                group
                    .iter()
                    .for_each(|&trial| values[trial * columns + column] = (chose(trial) - share) as f32);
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
            let middle = mean(&group, outcome);
            let negligible = 1e-9 * middle.abs();
            let residuals = group.iter().map(|&trial| (trial, outcome(trial) - middle));
            residuals
                .filter(|(_, residual)| residual.abs() > negligible)
                .for_each(|(trial, residual)| values[trial] = residual as f32);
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
        crate::kernel::scale(&mut self.values, factor);
        crate::kernel::scale(&mut self.by_count, factor);
    }

    /// The same trials, each counted as this share of one.
    pub fn counting_for(mut self, share: f32) -> Self {
        self.scale(share);
        Self { counts_for: share, ..self }
    }

    /// The same weights with a mean square of 1 a trial.
    pub fn normalised(mut self) -> Self {
        let squares: f64 = self.values.iter().map(|&weight| f64::from(weight).powi(2)).sum();
        self.scale(crate::kernel::inverse_sd(squares * self.columns as f64 / self.values.len() as f64));
        self
    }

    pub fn of_accuracy(records: &[Record], columns: usize) -> Self {
        let [mut values, mut by_count] = [(); 2].map(|()| vec![0.0; records.len() * columns]);
        let outcomes = outcomes(records);
        for group in groups_by(records, |record| record.trial.category) {
            let removal = CountRemoval::new(group.iter().map(|&trial| &records[trial]));
            let residuals = removal.residuals(group.iter().map(|&trial| outcomes[trial]));
            let middle = mean(&group, |trial| outcomes[trial]);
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
        let mean = counts.iter().sum::<f64>() / counts.len() as f64;
        let squares: f64 = counts.iter().map(|count| (count - mean).powi(2)).sum();
        let factor = if squares > 1e-12 { squares.sqrt().recip() } else { 0.0 };
        let constant = vec![(counts.len() as f32).sqrt().recip(); counts.len()];
        Self { axes: [constant, counts.iter().map(|count| ((count - mean) * factor) as f32).collect()] }
    }

    /// Leaves the residuals of one value for each trial.
    pub fn apply(&self, values: &mut [f32]) {
        self.axes.iter().for_each(|axis| {
            let along = dot(axis, values);
            add_scaled(values, -along, axis);
        });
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

pub(crate) fn groups_by<K: Ord>(records: &[Record], key: impl Fn(&Record) -> K) -> Vec<Vec<usize>> {
    let mut groups = std::collections::BTreeMap::<K, Vec<usize>>::new();
    records.iter().enumerate().for_each(|(trial, record)| groups.entry(key(record)).or_default().push(trial));
    groups.into_values().collect()
}

fn mean(trials: &[usize], value: impl Fn(usize) -> f64) -> f64 {
    trials.iter().map(|&trial| value(trial)).sum::<f64>() / trials.len() as f64
}

/// Weights summed over the trials that showed the same draw. Draws, not trials, are the independent units
/// of every test, because people may share stimuli or see one twice.
pub(crate) struct DrawWeights<'a> {
    pub columns: usize,
    /// Each draw, with the participant and the category that it was first shown for.
    pub draws: Vec<(Cow<'a, Draw>, u32, Option<u32>)>,
    values: Vec<f32>,
    by_count: Vec<f32>,
    /// The largest weight of a single trial.
    largest: f32,
    /// For each column, the variance that its sum has beyond that of the draws which were [joined](Self::joined).
    pub left_out: Vec<f64>,
}

impl<'a> DrawWeights<'a> {
    /// `by_chance` says that equal draws are known to be independent ones, which are then kept apart.
    pub fn new(participants: &[(&'a [Record], &Weights)], columns: usize, by_chance: bool) -> Self {
        let trials = participants.iter().map(|(records, _)| records.len()).sum();
        let mut merged = Self {
            columns,
            draws: Vec::with_capacity(trials),
            values: Vec::new(),
            by_count: Vec::new(),
            largest: 0.0,
            left_out: Vec::new(),
        };
        let mut places = HashMap::with_capacity(trials);
        for (participant, (records, weights)) in (0..).zip(participants) {
            let probes = records
                .iter()
                .enumerate()
                .flat_map(|(trial, record)| record.probes().map(move |probe| (trial, record, probe)));
            for (trial, record, (draw, sign)) in probes {
                let (draw, sign) = match draw {
                    Cow::Borrowed(draw) => draw.unsigned(),
                    original => (original, sign),
                };
                let place = *places
                    .entry((draw.clone(), by_chance.then_some(merged.draws.len())))
                    .or_insert_with(|| {
                        merged.draws.push((draw, participant, record.trial.category));
                        merged.values.resize(merged.draws.len() * columns, 0.0);
                        merged.draws.len() - 1
                    });
                for (sum, weight) in merged.values[place * columns..].iter_mut().zip(weights.of_trial(trial))
                {
                    *sum += sign * weight;
                    merged.largest = merged.largest.max(weight.abs());
                }
                if let Some(own) = weights.by_count.get(trial * columns..(trial + 1) * columns) {
                    merged.by_count.resize(merged.values.len(), 0.0);
                    merged.by_count[place * columns..].iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
                }
            }
        }
        merged
    }

    /// The same with each draw that is about a multiple of a row counted as that row. `twin` gives the row, the
    /// factor, and the mean square of what is left of the draw.
    pub fn joined(self, twin: impl Fn(u32) -> Option<(u32, f32, f32)>) -> Self {
        let (mut joined, mut places) =
            (Self { draws: Vec::new(), values: Vec::new(), ..self }, HashMap::new());
        joined.left_out.resize(self.columns, 0.0);
        for ((draw, participant, category), weights) in
            self.draws.into_iter().zip(self.values.chunks(self.columns))
        {
            let (index, factor, left) = twin(draw.row() as u32).unwrap_or((draw.row() as u32, 1.0, 0.0));
            let place = *places.entry(index).or_insert_with(|| {
                joined.draws.push((Cow::Owned(Draw::Row { index, negated: false }), participant, category));
                joined.values.resize(joined.draws.len() * self.columns, 0.0);
                joined.draws.len() - 1
            });
            add_scaled(&mut joined.values[place * self.columns..], factor, weights);
            joined
                .left_out
                .iter_mut()
                .zip(weights)
                .for_each(|(sum, weight)| *sum += f64::from(left * weight * weight));
        }
        joined
    }

    pub fn of_draw(&self, draw: usize) -> &[f32] {
        &self.values[draw * self.columns..][..self.columns]
    }

    /// The draws with their weights times a factor for each, by its index. Those whose factor is 0 are left out.
    pub fn times(&self, mut factor: impl FnMut(usize) -> f32) -> Self {
        let mut kept = Self {
            draws: Vec::new(),
            values: Vec::new(),
            by_count: Vec::new(),
            left_out: Vec::new(),
            ..*self
        };
        for (index, draw) in self.draws.iter().enumerate() {
            let factor = factor(index);
            if factor != 0.0 {
                kept.draws.push(draw.clone());
                kept.values.extend(self.of_draw(index).iter().map(|weight| factor * weight));
            }
        }
        kept
    }

    /// For Bubbles, the part of a draw's outcomes that was put down to the count, and is not in its weight.
    pub fn by_count(&self, draw: usize, column: usize) -> f32 {
        self.by_count.get(draw * self.columns + column).copied().unwrap_or(0.0)
    }

    /// Whether there is nothing to relate the noise to, as when the answer never varies.
    pub fn are_all_zero(&self) -> bool {
        self.values.iter().all(|weight| weight.abs() <= 1e-6 * self.largest)
    }
}
