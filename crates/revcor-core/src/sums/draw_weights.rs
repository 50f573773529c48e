//! The weights of trials, summed over those that showed the same noise.

use std::borrow::Cow;
use std::collections::HashMap;

use super::weights::Weights;
use crate::math::add_scaled;
use crate::noise::Draw;
use crate::trial::Record;

/// Weights summed over the trials that showed the same draw. Draws, not trials, are the independent units
/// of every test, because people may share stimuli or see one twice.
#[derive(Default)]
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
        let mut merged = Self { columns, draws: Vec::with_capacity(trials), ..Self::default() };
        let mut places = HashMap::with_capacity(trials);
        for (participant, (records, weights)) in (0..).zip(participants) {
            let numbered = records.iter().enumerate();
            let probes = numbered.flat_map(|(trial, own)| own.probes().map(move |probe| (trial, own, probe)));
            for (trial, record, (draw, sign)) in probes {
                let (draw, sign) = match draw {
                    Cow::Borrowed(draw) => draw.unsigned(),
                    original => (original, sign),
                };
                let identity = (draw.clone(), by_chance.then_some(merged.draws.len()));
                let place = *places.entry(identity).or_insert_with(|| {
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

    /// These weights, with each draw that is about a multiple of a row counted as that row. `twin` gives the row, the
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
            for (sum, weight) in joined.left_out.iter_mut().zip(weights) {
                *sum += f64::from(left * weight * weight);
            }
        }
        joined
    }

    pub fn of_draw(&self, draw: usize) -> &[f32] {
        &self.values[draw * self.columns..][..self.columns]
    }

    /// The draws with their weights times a factor for each, by its index. Those whose factor is 0 are left out.
    pub fn times(&self, mut factor: impl FnMut(usize) -> f32) -> Self {
        let mut kept = Self { columns: self.columns, largest: self.largest, ..Self::default() };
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
