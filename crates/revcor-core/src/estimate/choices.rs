//! The classic image of a two-image study, in which every choice counts as it is: the mean of the chosen noise
//! (less that of the other interval), or of each rating times its noise.

use std::collections::BTreeMap;

use super::{Sums, Weights, weighted_sums};
use crate::Error;
use crate::design::Record;
use crate::noise::{Draw, Noise};

/// The image of one participant, or the unweighted mean of several participants' images. As in rcicr, a lone
/// participant's answers to each stimulus are averaged first.
pub(crate) fn mean_choice(noise: &Noise, participants: &[&[Record]]) -> Result<Vec<f32>, Error> {
    let mut weights = BTreeMap::<u32, f64>::new();
    for records in participants {
        let rated = || {
            records
                .iter()
                .filter(|record| record.trial.draw.lineup().is_some_and(|lineup| lineup.images.len() == 1))
        };
        // A rating scale has no natural zero.
        let middle = rated().map(Record::outcome).sum::<f64>() / rated().count().max(1) as f64;
        let mut own = BTreeMap::<u32, (f64, f64)>::new();
        for record in *records {
            for (draw, sign) in record.probes() {
                let (sum, count) = own.entry(draw.row() as u32).or_default();
                (*sum, *count) = (*sum + f64::from(sign) * (record.outcome() - middle), *count + 1.0);
            }
        }
        let averages_repeats =
            participants.len() == 1 && records.iter().all(|record| record.probes().count() == 1);
        for (&row, &(sum, count)) in &own {
            let trials = if averages_repeats { count * own.len() as f64 } else { records.len() as f64 };
            *weights.entry(row).or_default() += sum / trials / participants.len() as f64;
        }
    }
    sum_of_rows(noise, weights)
}

/// The image of some participants' trials together, with each one's bias for a key or a side taken out.
///
/// # Errors
/// Fails if a row cannot be read.
pub fn plain_image(noise: &Noise, participants: &[&[Record]]) -> Result<Vec<f32>, Error> {
    let (mut weights, trials) =
        (BTreeMap::<u32, f64>::new(), participants.iter().map(|records| records.len()).sum::<usize>());
    for records in participants {
        let residuals = Weights::of_outcomes(records);
        for (trial, record) in records.iter().enumerate() {
            for (draw, sign) in record.probes() {
                *weights.entry(draw.row() as u32).or_default() +=
                    f64::from(sign * residuals.of_trial(trial)[0]) / trials as f64;
            }
        }
    }
    sum_of_rows(noise, weights)
}

fn sum_of_rows(noise: &Noise, weights: BTreeMap<u32, f64>) -> Result<Vec<f32>, Error> {
    if let Noise::Set(set) = noise
        && let Some(patches) = set.patches()
    {
        let (mut sum, mut image) = (vec![0.0; patches.weights()], vec![0.0; noise.shape().samples()]);
        weights
            .iter()
            .for_each(|(&row, &weight)| crate::algebra::add_scaled(&mut sum, weight, &set.weights(row)));
        patches.fill(&sum, &mut image);
        return Ok(image);
    }
    let weights: Vec<(u32, f64)> = weights.into_iter().collect();
    let field = |item: usize, out: &mut [f32]| {
        noise.field(&Draw::Row { index: weights[item].0, negated: false }, out)
    };
    let terms = |item: usize, terms: &mut Vec<(usize, f32)>| terms.push((0, weights[item].1 as f32));
    Ok(weighted_sums(Sums::new(1, noise.field_length()), weights.len(), field, terms, &|_| ())?.total([0]))
}
