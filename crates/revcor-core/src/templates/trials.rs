//! One participant's trials as coordinates in a [`TrialBasis`], and the reasons why they may answer nothing.

use super::basis::{MIN_ANSWERS, TrialBasis, Unanswerable};
use super::pointwise::ORDERS;
use crate::Error;
use crate::math::algebra::{centred, dot, project};

const MIN_TRIALS: usize = 30;
/// Beyond this, single precision would lose the noise beside the signal.
const MAX_SIGNAL: f64 = 1e5;

/// One participant's trials. Each must have noise of its own: of a repeated stimulus, give one showing.
#[derive(Clone, Debug)]
pub struct ProjectedTrials<'a> {
    pub(super) space: &'a TrialBasis,
    pub(super) dimensions: usize,
    pub(super) noise: Vec<f32>,
    /// A row for each trial, or none if the samples are not known.
    powers: Vec<f32>,
    pub(super) shown: Vec<usize>,
    pub(super) contrasts: Vec<f64>,
    pub(super) responses: Vec<usize>,
}

impl<'a> ProjectedTrials<'a> {
    /// `noise` has a row for each trial: the noise alone, projected on the leading vectors of the basis, at
    /// least [`TrialBasis::span`] of them. `shown` holds signals and `responses` categories, counted from 0.
    /// A blank signal takes the contrast that any other would have had on that trial.
    ///
    /// # Errors
    /// Fails if the lengths disagree, an index is out of range, a number is not finite, or the noise
    /// clearly does not have unit variance.
    pub fn new(
        space: &'a TrialBasis,
        noise: Vec<f32>,
        shown: Vec<usize>,
        contrasts: Vec<f64>,
        responses: Vec<usize>,
    ) -> Result<Self, Error> {
        let count = shown.len();
        for (name, length) in [("contrasts", contrasts.len()), ("responses", responses.len())] {
            if length != count {
                return Err(Error::setting(name, format!("{length} long"), format!("{count} long")));
            }
        }
        let (fewest, most) = (space.span(), space.basis().len());
        let dimensions = noise.len().checked_div(count).unwrap_or(fewest);
        if dimensions * count != noise.len() || !(fewest..=most).contains(&dimensions) {
            let expected = format!("{count} rows of {fewest} to {most} coordinates");
            return Err(Error::setting("noise", format!("{} numbers", noise.len()), expected));
        }
        let (signals, categories) = (space.coordinates().len(), space.categories().count());
        for (name, indices, limit) in [("signal", &shown, signals), ("response", &responses, categories)] {
            if let Some(index) = indices.iter().find(|&&index| index >= limit) {
                return Err(Error::setting(name, index, format!("from 0 to {}", limit - 1)));
            }
        }
        let longest = space.coordinates().iter().map(|signal| dot(signal, signal).sqrt()).fold(0.0, f64::max);
        let is_usable =
            |contrast: f64| (contrast * longest).abs() <= MAX_SIGNAL && (contrast as f32).is_finite();
        if let Some(contrast) = contrasts.iter().find(|&&contrast| !is_usable(contrast)) {
            let expected = format!("finite, and keep every signal's norm below {MAX_SIGNAL} noise SDs");
            return Err(Error::setting("contrast", contrast, expected));
        }
        // The tests take the noise's variance as known. Allow 10% for clipping, and 8 standard errors.
        let variance = dot(&noise, &noise) / noise.len() as f64;
        let plausible = (variance - 1.0).abs() <= 0.1 + 8.0 * (2.0 / noise.len() as f64).sqrt();
        if !noise.is_empty() && !plausible {
            let value = format!("of variance {variance:.3}");
            return Err(Error::setting("noise", value, "whitened to variance 1"));
        }
        Ok(Self { space, dimensions, noise, powers: Vec::new(), shown, contrasts, responses })
    }

    /// Lets the tests allow for a curve between the stimulus and the template, such as a display's gamma. `powers` has
    /// a row from [`TrialBasis::powers`] for each trial.
    ///
    /// # Panics
    /// If it has another length.
    pub fn with_powers(self, powers: Vec<f32>) -> Self {
        assert_eq!(powers.len(), self.count() * ORDERS * self.space.maps().count());
        Self { powers, ..self }
    }

    pub(super) fn has_powers(&self) -> bool {
        !self.powers.is_empty()
    }

    pub(super) fn powers(&self, trial: usize) -> &[f32] {
        let length = self.powers.len() / self.count();
        &self.powers[trial * length..][..length]
    }

    /// The number of trials.
    pub fn count(&self) -> usize {
        self.shown.len()
    }

    pub(super) fn noise(&self, trial: usize) -> &[f32] {
        &self.noise[trial * self.dimensions..][..self.dimensions]
    }

    pub(super) fn check(&self) -> Result<(), Unanswerable> {
        if self.count() < MIN_TRIALS {
            return Err(Unanswerable::TooFewTrials { trials: self.count(), needed: MIN_TRIALS });
        }
        let mut answers = vec![0; self.space.categories().count()];
        self.responses.iter().for_each(|&response| answers[response] += 1);
        if answers.contains(&self.count()) {
            return Err(Unanswerable::OneResponse);
        }
        let rare = answers.into_iter().enumerate().find(|&(_, answers)| answers < MIN_ANSWERS);
        rare.map_or(Ok(()), |(category, answers)| Err(Unanswerable::RareResponse { category, answers }))
    }

    /// The chosen trials, with the leading `dimensions` of their noise.
    pub(super) fn select(&self, chosen: &[usize], dimensions: usize) -> Self {
        Self {
            space: self.space,
            dimensions,
            noise: chosen.iter().flat_map(|&i| &self.noise(i)[..dimensions]).copied().collect(),
            powers: chosen.iter().flat_map(|&i| self.powers(i)).copied().collect(),
            shown: chosen.iter().map(|&i| self.shown[i]).collect(),
            contrasts: chosen.iter().map(|&i| self.contrasts[i]).collect(),
            responses: chosen.iter().map(|&i| self.responses[i]).collect(),
        }
    }

    /// These trials in a basis made by [`TrialBasis::along`].
    pub(super) fn within<'b>(&self, part: &'b TrialBasis) -> ProjectedTrials<'b> {
        let noise = (0..self.count()).flat_map(|i| project(part.basis(), self.noise(i)));
        ProjectedTrials {
            space: part,
            dimensions: part.span(),
            noise: noise.map(|value| value as f32).collect(),
            powers: self.powers.clone(),
            shown: self.shown.clone(),
            contrasts: self.contrasts.clone(),
            responses: self.responses.clone(),
        }
    }

    /// The signals minus their mean. What all share only moves the criterion, and would slow a fit.
    pub(super) fn centred_signals(&self) -> Vec<Vec<f64>> {
        centred(self.space.coordinates())
    }

    /// For each trial, the terms of a criterion that is quadratic in contrast: `1, u, u²`, where `u` is the
    /// contrast's departure from its mean, relative to its root mean square.
    pub(super) fn criterion_terms(&self) -> Vec<[f64; 3]> {
        let count = self.count() as f64;
        let mean = self.contrasts.iter().sum::<f64>() / count;
        let size = (dot(&self.contrasts, &self.contrasts) / count).sqrt().max(f64::MIN_POSITIVE);
        self.contrasts.iter().map(|contrast| (contrast - mean) / size).map(|u| [1.0, u, u * u]).collect()
    }
}
