//! What is kept of a pilot's trials.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::image_model::ImageModel;
use super::source::Variance;
use crate::Error;
use crate::math::{add_scaled, inverse_sd, rescaled};
use crate::trial::Record;

/// The shares of a session at which its information is measured.
const STAGES: [f64; 5] = [0.0625, 0.125, 0.25, 0.5, 1.0];
/// The overlap of two people who see the same stimuli, with internal noise equal to the external. One person cannot show it.
const USUAL_OVERLAP: f64 = 1.0 / 3.0;

pub(super) struct PilotSummary {
    pub people: f64,
    /// The length of a session.
    pub trials: f64,
    /// The mean of the people's images.
    pub mean: Vec<f32>,
    /// The mean of their weights on numbered stimuli.
    weights: BTreeMap<u32, f64>,
    /// The correlation between two people's noise, which comes from answering the same stimuli alike.
    pub overlap: f64,
    /// For real people, the weighed images of two halves of the stimuli.
    pub halves: Vec<[Vec<f32>; 2]>,
    /// The share of a session's information that each of the stages has.
    growth: [f64; STAGES.len()],
}

impl PilotSummary {
    /// `pass` is the number of trials that shows every numbered stimulus once.
    pub fn new(model: &ImageModel<'_>, pilot: &Pilot<'_>, pass: Option<usize>) -> Result<Self, Error> {
        let (analysis, people, trials) =
            (model.analysis, pilot.participants.len() as f64, pilot.trials as f64);
        let (mut mean, mut weights, mut halves) = (vec![0.0; model.length()], BTreeMap::new(), Vec::new());
        let mut information = [0.0; STAGES.len()];
        for round in pilot.participants.chunks(16) {
            let each = round.par_iter().map(|records| {
                let stages = STAGES.map(|share| &records[..(share * records.len() as f64).ceil() as usize]);
                let own =
                    (pilot.truth.is_none() && people > 2.0).then(|| in_halves(model, records)).transpose()?;
                let information = stages.map(|records| analysis.information(records));
                Ok((model.image(records)?, analysis.row_weights(records), own, information))
            });
            for (image, rows, own, stages) in each.collect::<Result<Vec<_>, Error>>()? {
                add_scaled(&mut mean, people.recip() as f32, &image);
                rows.into_iter()
                    .for_each(|(row, weight)| *weights.entry(row).or_default() += weight / people);
                halves.extend(own);
                information.iter_mut().zip(stages).for_each(|(sum, stage)| *sum += stage);
            }
        }
        let growth = information.map(|stage| stage / information[STAGES.len() - 1].max(f64::MIN_POSITIVE));
        let mut summary = Self { people, trials, mean, weights, overlap: 0.0, halves, growth };
        summary.overlap = if people > 1.0 {
            ((people * summary.overlap_with(&summary) - 1.0) / (people - 1.0)).clamp(0.0, 0.999)
        } else {
            pass.map_or(0.0, |pass| USUAL_OVERLAP * (trials / pass as f64).min(1.0))
        };
        Ok(summary)
    }

    /// The standard error of the overlap.
    pub fn overlap_error(&self) -> f64 {
        let others = (self.people - 1.0).max(1.0);
        let is_shared =
            !self.weights.is_empty() && (self.weights.len() as f64) < self.people * self.trials / 1.5;
        let error = (others.recip() + self.overlap) * (2.0 / self.weights.len() as f64).sqrt();
        if is_shared { error } else { 0.0 }
    }

    /// The correlation between the noise of someone in this pilot and of someone in another.
    pub fn overlap_with(&self, other: &Self) -> f64 {
        self.weights.iter().map(|(row, weight)| weight * other.weights.get(row).unwrap_or(&0.0)).sum()
    }

    /// What so many trials are worth, in the pilot's average trials. A staircase's first ones are worth little.
    pub fn worth(&self, trials: f64) -> f64 {
        let share = trials / self.trials;
        let [.., half, whole] = self.growth;
        let grown = match STAGES.iter().position(|&stage| stage >= share) {
            None => whole + (share - 1.0) * (2.0 * (whole - half)).clamp(1.0, 1.5),
            Some(0) => self.growth[0] * share / STAGES[0],
            Some(after) => {
                let part = (share - STAGES[after - 1]) / (STAGES[after] - STAGES[after - 1]);
                self.growth[after - 1] + part * (self.growth[after] - self.growth[after - 1])
            }
        };
        grown * self.trials
    }

    /// The z image of the pilot, and the noise variance of its mean image.
    pub fn z_image(&self) -> (Vec<f32>, f64) {
        let variance = Variance::of_overlap(self.overlap).of_mean(self.people);
        (rescaled(self.mean.clone(), inverse_sd(variance)), variance)
    }
}

fn in_halves(model: &ImageModel<'_>, records: &[Record]) -> Result<[Vec<f32>; 2], Error> {
    let is_first = |record: &Record| record.probes().next().is_some_and(|(draw, _)| draw.half() == 0);
    let (first, second): (Vec<Record>, Vec<Record>) = records.iter().cloned().partition(is_first);
    Ok([model.weighed(&model.image(&first)?), model.weighed(&model.image(&second)?)])
}

/// Sessions of about one length.
#[derive(Clone, Copy)]
pub struct Pilot<'a> {
    /// Each participant's testable trials.
    pub participants: &'a [&'a [Record]],
    /// That length.
    pub trials: usize,
    /// For a model observer, its truth for each category, if it has one. `None` for people.
    pub truth: Option<&'a [Vec<f32>]>,
}
