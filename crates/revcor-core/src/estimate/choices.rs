//! The classic image of a two-image study (Dotsch & Todorov 2012), in which every choice counts as it is: the
//! mean of the chosen noise (less that of the other interval), or of each rating times its noise.

use std::collections::BTreeMap;

use super::{Sums, Weights, weighted_sums};
use crate::Error;
use crate::algebra::add_scaled;
use crate::design::Record;
use crate::noise::{Draw, Noise, Patches, StimulusSet};

/// A response to one row of the noise, as in rcicr's table of responses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// The row, from 0.
    pub row: u32,
    /// 1 for the original and −1 for the inverse. Any other number acts as a weight.
    pub response: f64,
}

impl Choice {
    /// One person's choices, each after the index of its record. Two intervals give two, of double weight.
    ///
    /// Ratings, and any numbers that are never negative, have no natural zero and are centred on their mean.
    /// As weights they would leave little in the image but the mean of the noise.
    pub fn all(records: &[Record]) -> Vec<(usize, Self)> {
        let is_signed = records.iter().filter_map(|record| record.value).any(|value| value < 0.0);
        let is_centred = |record: &&Record| {
            record.value.is_some() && !is_signed
                || record.trial.draw.lineup().is_some_and(|lineup| lineup.images.len() == 1)
        };
        let centred: Vec<f64> = records.iter().filter(is_centred).map(Record::outcome).collect();
        let middle = centred.iter().sum::<f64>() / centred.len() as f64;
        let mut choices = Vec::with_capacity(records.len());
        for (index, record) in records.iter().enumerate() {
            let outcome = record.outcome() - if is_centred(&record) { middle } else { 0.0 };
            let weight = outcome * record.probes().count() as f64;
            let choice = |row: usize, sign: f32| Self { row: row as u32, response: f64::from(sign) * weight };
            choices.extend(record.probes().map(|(draw, sign)| (index, choice(draw.row(), sign))));
        }
        choices
    }
}

/// An image as the weight of each row of the noise that was shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowWeights {
    /// Ascending.
    pub(crate) rows: Vec<u32>,
    pub(crate) values: Vec<f64>,
}

impl RowWeights {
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

    /// The unweighted mean of people's images.
    pub fn mean(people: &[Self]) -> Self {
        let choices = people.iter().flat_map(Self::iter).map(|(row, response)| Choice { row, response });
        Self::new(sums(choices), |sum, _| sum / people.len() as f64)
    }

    fn new(sums: BTreeMap<u32, (f64, f64)>, weight: impl Fn(f64, f64) -> f64) -> Self {
        let (rows, values) = sums.into_iter().map(|(row, (sum, count))| (row, weight(sum, count))).unzip();
        Self { rows, values }
    }

    /// Each row on its own.
    pub fn apart(&self) -> Vec<Self> {
        self.iter().map(|(row, weight)| Self { rows: vec![row], values: vec![weight] }).collect()
    }

    fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.rows.iter().copied().zip(self.values.iter().copied())
    }

    /// Sinusoid and Gabor noise are linear in their parameters, so those are summed, and drawn once.
    pub(crate) fn parameters(&self, set: &StimulusSet, patches: &Patches) -> Vec<f64> {
        let mut sum = vec![0.0; patches.weights()];
        self.iter().for_each(|(row, weight)| add_scaled(&mut sum, weight, &set.weights(row)));
        sum
    }

    fn image(&self, noise: &Noise) -> Result<Vec<f32>, Error> {
        if let Noise::Set(set) = noise
            && let Some(patches) = set.patches()
        {
            let mut image = vec![0.0; noise.shape().samples()];
            patches.fill(&self.parameters(set, patches), &mut image);
            return Ok(image);
        }
        let field = |item: usize, out: &mut [f32]| {
            noise.field(&Draw::Row { index: self.rows[item], negated: false }, out)
        };
        let terms = |item: usize, terms: &mut Vec<(usize, f32)>| terms.push((0, self.values[item] as f32));
        Ok(weighted_sums(Sums::new(1, noise.field_length()), self.rows.len(), field, terms, &|_| ())?
            .total([0]))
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

/// The image of one participant, or the unweighted mean of several participants' images. As in rcicr, a lone
/// participant's answers to each stimulus are averaged first.
pub(crate) fn mean_choice(noise: &Noise, participants: &[&[Record]]) -> Result<Vec<f32>, Error> {
    let choices = |records: &&[Record]| Choice::all(records).into_iter().map(|(_, choice)| choice);
    let weights = match participants {
        [only] if only.iter().all(|record| record.probes().count() == 1) => {
            RowWeights::by_stimulus(choices(only))
        }
        _ => RowWeights::mean(&Vec::from_iter(participants.iter().map(choices).map(RowWeights::by_trial))),
    };
    weights.image(noise)
}

/// The image of some participants' trials together, with each one's bias for a key or a side taken out.
///
/// # Errors
/// Fails if a row cannot be read.
pub fn plain_image(noise: &Noise, participants: &[&[Record]]) -> Result<Vec<f32>, Error> {
    let mut choices = Vec::new();
    for records in participants {
        let residuals = Weights::of_outcomes(records);
        for (trial, record) in records.iter().enumerate() {
            let choice = |row: usize, sign: f32| Choice {
                row: row as u32,
                response: f64::from(sign * residuals.of_trial(trial)[0]),
            };
            choices.extend(record.probes().map(|(draw, sign)| choice(draw.row(), sign)));
        }
    }
    let trials = participants.iter().map(|records| records.len()).sum::<usize>() as f64;
    RowWeights::new(sums(choices), |sum, _| sum / trials).image(noise)
}
