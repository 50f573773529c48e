//! Images as a weight for each row of numbered noise, and many such images as one matrix product.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::Error;
use crate::math::{add_scaled_wide, average, matrix_view, narrowed};
use crate::noise::{Draw, Noise};
use crate::trial::Record;

/// The samples that one thread multiplies at a time.
const STRIP: usize = 4096;

/// `Σ weight · field` for each of `images`.
pub(crate) fn row_sums(noise: &Noise, images: &[RowWeights]) -> Result<Vec<Vec<f32>>, Error> {
    let rows: BTreeSet<u32> = images.iter().flat_map(|image| &image.rows).copied().collect();
    let places: BTreeMap<u32, usize> = rows.iter().copied().zip(0..).collect();
    let (rows, samples) = (Vec::from_iter(rows), noise.field_length());
    let mut weights = Array2::<f32>::zeros((images.len(), rows.len()));
    for (mut weights, image) in weights.outer_iter_mut().zip(images) {
        image.iter().for_each(|(row, weight)| weights[places[&row]] = weight as f32);
    }
    let block = ((1 << 23) / samples).clamp(8, 128);
    let (mut sums, mut fields) = (Array2::<f32>::zeros((images.len(), samples)), Vec::new());
    for (rows, weights) in rows.chunks(block).zip(weights.axis_chunks_iter(Axis(1), block)) {
        fields.resize(rows.len() * samples, 0.0);
        let each = fields.par_chunks_mut(samples).zip(rows);
        each.try_for_each(|(field, &index)| noise.field(&Draw::Row { index, negated: false }, field))?;
        let fields = matrix_view(&fields, samples);
        let strips = sums.axis_chunks_iter_mut(Axis(1), STRIP).zip(fields.axis_chunks_iter(Axis(1), STRIP));
        Vec::from_iter(strips)
            .into_par_iter()
            .for_each(|(mut sums, fields)| general_mat_mul(1.0, &weights, &fields, 1.0, &mut sums));
    }
    Ok(sums.outer_iter().map(|sum| sum.to_vec()).collect())
}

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
        let middle = average(records.iter().filter(is_centred).map(Record::outcome));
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
        let sums = by_row(choices);
        let stimuli = sums.len() as f64;
        Self::new(sums, |sum, count| sum / count / stimuli)
    }

    /// A person of rcicr's participant column: the mean over trials, so that repeats count again.
    pub fn by_trial(choices: impl IntoIterator<Item = Choice>) -> Self {
        let sums = by_row(choices);
        let trials: f64 = sums.values().map(|(_, count)| count).sum();
        Self::new(sums, |sum, _| sum / trials)
    }

    /// The sum of the responses to each stimulus.
    pub(crate) fn summed(choices: impl IntoIterator<Item = Choice>) -> Self {
        Self::new(by_row(choices), |sum, _| sum)
    }

    /// The unweighted mean of people's images.
    pub fn mean(people: &[Self]) -> Self {
        Self::weighted_mean(people, &vec![1.0; people.len()])
    }

    pub(super) fn weighted_mean(people: &[Self], weights: &[f32]) -> Self {
        let choices = people.iter().zip(weights).flat_map(|(person, &weight)| {
            person.iter().map(move |(row, response)| Choice { row, response: f64::from(weight) * response })
        });
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        Self::new(by_row(choices), |sum, _| sum / total)
    }

    pub(super) fn new(sums: BTreeMap<u32, (f64, f64)>, weight: impl Fn(f64, f64) -> f64) -> Self {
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
    pub(crate) fn parameters(&self, set: &Noise) -> Vec<f64> {
        let mut sum = vec![0.0; set.coefficient_count()];
        self.iter().for_each(|(row, weight)| add_scaled_wide(&mut sum, weight, &set.kept_weights(row)));
        sum
    }
}

/// The sum and the count of the responses to each row.
pub(super) fn by_row(choices: impl IntoIterator<Item = Choice>) -> BTreeMap<u32, (f64, f64)> {
    let mut sums = BTreeMap::<u32, (f64, f64)>::new();
    for Choice { row, response } in choices {
        let (sum, count) = sums.entry(row).or_default();
        (*sum, *count) = (*sum + response, *count + 1.0);
    }
    sums
}

pub(super) fn row_images(noise: &Noise, each: &[RowWeights]) -> Result<Vec<Vec<f32>>, Error> {
    if !noise.is_compact() {
        return row_sums(noise, each);
    }
    Ok(each.par_iter().map(|weights| noise.render(narrowed(&weights.parameters(noise)))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::add_scaled;
    use crate::noise::{Gaussian, Supply};
    use crate::random::Key;
    use crate::space::Shape;

    #[test]
    fn the_product_equals_the_sums_taken_one_by_one() -> Result<(), Error> {
        let noise = Noise::from(Gaussian::white(Shape::new(71, 67)?, 0.2)?);
        let noise = noise.supplied(Supply::Seeded(Key::named(1, "rows"), 300))?;
        let choices = |step| (0..300).step_by(step).map(|row| Choice { row, response: f64::from(row).sin() });
        let images = [RowWeights::summed(choices(1)), RowWeights::default(), RowWeights::summed(choices(7))];
        for (image, sum) in images.iter().zip(row_sums(&noise, &images)?) {
            let (mut expected, mut field) = (vec![0.0; sum.len()], vec![0.0; sum.len()]);
            for (index, weight) in image.iter() {
                noise.field(&Draw::Row { index, negated: false }, &mut field)?;
                add_scaled(&mut expected, weight as f32, &field);
            }
            assert!(sum.iter().zip(expected).all(|(sum, expected)| (sum - expected).abs() < 1e-4));
        }
        Ok(())
    }
}
