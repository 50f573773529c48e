//! The classic image of a two-image study (Dotsch & Todorov 2012), in which every choice counts as it is: the
//! mean of the chosen noise (less that of the other interval), or of each rating times its noise.

use rayon::prelude::*;

use super::rows::{Choice, RowWeights, by_row, row_images};
use super::weights::Weights;
use crate::Error;
use crate::noise::Noise;
use crate::trial::Record;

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
    row_images(noise, &lists.par_iter().map(weights).collect::<Vec<_>>())
}

/// The image of some participants' trials together, with each one's bias for a key or a side taken out. `weights`
/// says what a trial of each counts for.
///
/// # Errors
/// Fails if a row cannot be read.
pub fn plain_image(noise: &Noise, participants: &[&[Record]], weights: &[f32]) -> Result<Vec<f32>, Error> {
    Ok(row_images(noise, &[plain_rows(participants, weights)])?.remove(0))
}

/// The weight that each of a set's `rows` has in the plain image.
pub fn plain_weights(rows: usize, participants: &[&[Record]], weights: &[f32]) -> Vec<f32> {
    let mut all = vec![0.0; rows];
    let own = plain_rows(participants, weights);
    own.iter()
        .filter(|&(row, _)| (row as usize) < rows)
        .for_each(|(row, weight)| all[row as usize] = weight as f32);
    all
}

fn plain_rows(participants: &[&[Record]], weights: &[f32]) -> RowWeights {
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
    RowWeights::new(by_row(choices), |sum, _| sum / trials)
}
