//! The classic image of a two-image study (Dotsch & Todorov 2012), in which every choice counts as it is: the
//! mean of the chosen noise (less that of the other interval), or of each rating times its noise.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Weights;
use super::rows::row_sums;
use crate::Error;
use crate::design::Record;
use crate::kernel::add_scaled_wide;
use crate::noise::patches::narrowed;
use crate::noise::{Noise, Patches, StimulusSet};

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

    /// The sum of the responses to each stimulus.
    pub(crate) fn summed(choices: impl IntoIterator<Item = Choice>) -> Self {
        Self::new(sums(choices), |sum, _| sum)
    }

    /// The unweighted mean of people's images.
    pub fn mean(people: &[Self]) -> Self {
        Self::weighted_mean(people, &vec![1.0; people.len()])
    }

    fn weighted_mean(people: &[Self], weights: &[f32]) -> Self {
        let choices = people.iter().zip(weights).flat_map(|(person, &weight)| {
            person.iter().map(move |(row, response)| Choice { row, response: f64::from(weight) * response })
        });
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        Self::new(sums(choices), |sum, _| sum / total)
    }

    fn new(sums: BTreeMap<u32, (f64, f64)>, weight: impl Fn(f64, f64) -> f64) -> Self {
        let (rows, values) = sums.into_iter().map(|(row, (sum, count))| (row, weight(sum, count))).unzip();
        Self { rows, values }
    }

    /// Whether the two differ in their signs alone.
    pub fn is_as_large_as(&self, other: &Self) -> bool {
        self.rows == other.rows && self.values.iter().zip(&other.values).all(|(a, b)| a.abs() == b.abs())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.rows.iter().copied().zip(self.values.iter().copied())
    }

    /// Sinusoid and Gabor noise are linear in their parameters, so those are summed, and drawn once.
    pub(crate) fn parameters(&self, set: &StimulusSet, patches: &Patches) -> Vec<f64> {
        let mut sum = vec![0.0; patches.weights()];
        self.iter().for_each(|(row, weight)| add_scaled_wide(&mut sum, weight, &set.kept_weights(row)));
        sum
    }
}

fn images(noise: &Noise, each: &[RowWeights]) -> Result<Vec<Vec<f32>>, Error> {
    let Some((set, patches)) = noise.patches() else { return row_sums(noise, each) };
    Ok(each.par_iter().map(|weights| patches.render(&narrowed(&weights.parameters(set, patches)))).collect())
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

/// For each list of participants, the image of the only one or the mean of their images, in which each counts by the
/// `completeness` of their session. As in rcicr, a lone participant's answers to each stimulus are averaged first.
pub(crate) fn mean_choices(
    noise: &Noise,
    lists: &[&[&[Record]]],
    completeness: impl Fn(&[&[Record]]) -> Vec<f32> + Sync,
) -> Result<Vec<Vec<f32>>, Error> {
    let choices = |records: &&[Record]| Choice::all(records).into_iter().map(|(_, choice)| choice);
    let weights = |&participants: &&[&[Record]]| match participants {
        [only] if only.iter().all(|record| record.probes().count() == 1) => {
            RowWeights::by_stimulus(choices(only))
        }
        _ => {
            let each = Vec::from_iter(participants.iter().map(choices).map(RowWeights::by_trial));
            RowWeights::weighted_mean(&each, &completeness(participants))
        }
    };
    images(noise, &lists.par_iter().map(weights).collect::<Vec<_>>())
}

/// The image of some participants' trials together, with each one's bias for a key or a side taken out. `weights`
/// says what a trial of each counts for.
///
/// # Errors
/// Fails if a row cannot be read.
pub fn plain_image(noise: &Noise, participants: &[&[Record]], weights: &[f32]) -> Result<Vec<f32>, Error> {
    let (mut choices, mut trials) = (Vec::new(), 0.0);
    for (records, weight) in participants.iter().zip(weights) {
        trials += f64::from(*weight) * records.len() as f64;
        let residuals = Weights::of_outcomes(records);
        for (trial, record) in records.iter().enumerate() {
            let choice = |row: usize, sign: f32| Choice {
                row: row as u32,
                response: f64::from(sign * weight * residuals.of_trial(trial)[0]),
            };
            choices.extend(record.probes().map(|(draw, sign)| choice(draw.row(), sign)));
        }
    }
    Ok(images(noise, &[RowWeights::new(sums(choices), |sum, _| sum / trials)])?.remove(0))
}
