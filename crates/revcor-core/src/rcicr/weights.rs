//! rcicr's classification image (Dotsch & Todorov 2012), as a weight for each stimulus: `c = Σₛ wₛ nₛ`.

use std::collections::BTreeMap;

use crate::algebra::add_scaled;
use crate::design::Record;
use crate::noise::{Draw, Patches, StimulusSet};

/// A set of sinusoid or Gabor noise.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub(super) set: &'a StimulusSet,
    pub(super) patches: &'a Patches,
}

impl<'a> Fields<'a> {
    /// `None` for another kind of noise.
    pub fn new(set: &'a StimulusSet) -> Option<Self> {
        set.patches().map(|patches| Self { set, patches })
    }

    /// The raw classification image. Noise is linear in its parameters, so they are summed and drawn once.
    pub fn image(self, weights: &Weights) -> Vec<f64> {
        let mut parameters = vec![0.0; self.patches.weights()];
        weights.iter().for_each(|(row, weight)| add_scaled(&mut parameters, weight, &self.set.weights(row)));
        self.patches.image(&parameters)
    }
}

impl Patches {
    /// The noise with these weights, in full precision.
    pub fn image(&self, weights: &[f64]) -> Vec<f64> {
        let mut image = Vec::with_capacity(self.shape().samples());
        self.rows(weights, |_, line| image.extend_from_slice(line));
        image
    }
}

/// A row of rcicr's table of responses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// The noise's row in the set of stimuli.
    pub row: u32,
    /// 1 for the original and −1 for the inverse. Any other number acts as a weight.
    pub response: f64,
}

impl Choice {
    /// One person's rows, each after the index of its record. Two intervals give two rows.
    ///
    /// Numbers that are never negative, such as ratings from 1 to 7, are centred on their mean. As weights they
    /// would leave little in the image but the mean of the noise.
    pub fn all(records: &[Record]) -> Vec<(usize, Self)> {
        let values: Vec<f64> = records.iter().filter_map(|record| record.value).map(f64::from).collect();
        let is_signed = values.iter().any(|&value| value < 0.0);
        let centre = if is_signed { 0.0 } else { values.iter().sum::<f64>() / values.len() as f64 };
        let mut choices = Vec::with_capacity(records.len());
        for (number, record) in records.iter().enumerate() {
            let outcome = record.outcome() - record.value.map_or(0.0, |_| centre);
            for (draw, sign) in record.probes() {
                if let Draw::Row { index, .. } = *draw {
                    choices.push((number, Self { row: index, response: f64::from(sign) * outcome }));
                }
            }
        }
        choices
    }
}

/// The weight of each stimulus that was shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights {
    /// Ascending.
    pub(super) rows: Vec<u32>,
    pub(super) values: Vec<f64>,
}

impl Weights {
    /// rcicr without a participant column: the mean over stimuli of the mean response to each.
    pub fn by_stimulus(choices: impl IntoIterator<Item = Choice>) -> Self {
        let sums = sums(choices);
        let stimuli = sums.len() as f64;
        Self::new(sums, |sum, count| sum / count / stimuli)
    }

    /// A person of rcicr's participant column: the mean over trials, so that repeats count again.
    pub fn by_trial(choices: impl IntoIterator<Item = Choice>) -> Self {
        let sums = sums(choices);
        let trials: f64 = sums.values().map(|(_, count)| count).sum();
        Self::new(sums, |sum, _| sum / trials)
    }

    /// The mean of people's images.
    pub fn mean(people: &[Self]) -> Self {
        let choices = people.iter().flat_map(Self::iter).map(|(row, response)| Choice { row, response });
        Self::new(sums(choices), |sum, _| sum / people.len() as f64)
    }

    fn new(sums: BTreeMap<u32, (f64, f64)>, weight: impl Fn(f64, f64) -> f64) -> Self {
        let (rows, values) = sums.into_iter().map(|(row, (sum, count))| (row, weight(sum, count))).unzip();
        Self { rows, values }
    }

    /// Each stimulus on its own.
    pub fn apart(&self) -> Vec<Self> {
        self.iter().map(|(row, weight)| Self { rows: vec![row], values: vec![weight] }).collect()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.rows.iter().copied().zip(self.values.iter().copied())
    }
}

/// The sum and the count of the responses to each row.
fn sums(choices: impl IntoIterator<Item = Choice>) -> BTreeMap<u32, (f64, f64)> {
    let mut sums = BTreeMap::<u32, (f64, f64)>::new();
    for Choice { row, response } in choices {
        let (sum, count) = sums.entry(row).or_default();
        (*sum, *count) = (*sum + response, *count + 1.0);
    }
    sums
}
