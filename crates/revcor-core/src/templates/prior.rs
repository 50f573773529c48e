//! Prior variances for the templates, chosen by evidence (MacKay 1992), and the posterior's width.
//!
//! Each band of the basis has one variance a. Because the noise is white, the likelihood's curvature is close
//! to `S ⊗ diag(v)`, with S the moments of the templates' residuals and v those of the coordinates. Along an
//! eigenvector of S and one coordinate, a weight has curvature h and pull `y = w (h + 1/a)`, which gives
//!
//! `log evidence = Σ (y² a / (1 + a h) − log(1 + a h)) / 2`, `posterior variance = 1 / (h + 1/a)`.

use std::ops::Range;

use super::mixture::{CRITERION_VARIANCES, Design, Mixture};
use crate::math::algebra::{combine, dot, eigen, outer_sum};

/// The variances considered run from 10⁻⁶ to about 10², in natural logarithms.
const LOWEST_LOG_VARIANCE: f64 = -13.8;
const LOG_VARIANCE_STEP: f64 = 0.5;
const LOG_VARIANCE_STEPS: usize = 38;

/// Independent normal priors on the templates' coordinates.
#[derive(Clone, Debug)]
pub(super) struct TemplatePrior {
    bands: Vec<Range<usize>>,
    /// One for each column of the design: the coordinates, then the criterion terms.
    pub variances: Vec<f64>,
}

impl TemplatePrior {
    /// Wide enough for any band to hold much of a template.
    pub fn wide(bands: Vec<Range<usize>>) -> Self {
        let energy = |band: &Range<usize>| if band.start == 0 { 2.0 } else { 0.15 };
        let variances = bands.iter().flat_map(|band| band.clone().map(|_| energy(band) / band.len() as f64));
        Self { variances: variances.chain(CRITERION_VARIANCES).collect(), bands }
    }

    /// The larger of two priors' variances.
    pub fn at_least(mut self, other: &Self) -> Self {
        self.variances.iter_mut().zip(&other.variances).for_each(|(own, other)| *own = own.max(*other));
        self
    }

    pub fn dimensions(&self) -> usize {
        self.variances.len() - CRITERION_VARIANCES.len()
    }

    /// Sets each band's variance from a fit made under the present ones.
    pub fn update(&mut self, fit: &Mixture, design: &Design) {
        let information = Information::new(fit, design);
        let templates = fit.leading_weights(self.dimensions());
        let informed = information.modes.iter().filter(|mode| mode.0 > 1e-3 * information.modes[0].0);
        let modes: Vec<_> = informed.map(|(moment, mix)| (moment, combine(&templates, mix))).collect();
        for band in &self.bands {
            let log_variance = |step: usize| LOWEST_LOG_VARIANCE + LOG_VARIANCE_STEP * step as f64;
            let log_evidence = |log_variance: f64| {
                let variance = libm::exp(log_variance);
                let terms = modes.iter().flat_map(|mode| band.clone().map(move |j| (mode, j)));
                let twice = terms.map(|((moment, weights), j)| {
                    let curvature = *moment * information.coordinate_moments[j];
                    let pull = weights[j] * (curvature + self.variances[j].recip());
                    let width = 1.0 + variance * curvature;
                    pull * pull * variance / width - libm::log(width)
                });
                twice.sum::<f64>() / 2.0
            };
            // The posterior mean under a flat prior on the SD. The mode is often zero, which would claim
            // certainty about a band on which the data are silent.
            let grid: Vec<f64> = (0..LOG_VARIANCE_STEPS).map(log_variance).collect();
            let log_posterior: Vec<f64> = grid.iter().map(|&log| log_evidence(log) + log / 2.0).collect();
            let top = log_posterior.iter().copied().fold(f64::MIN, f64::max);
            let posterior: Vec<f64> = log_posterior.iter().map(|log| libm::exp(log - top)).collect();
            let mean = dot(&posterior, &grid) / posterior.iter().sum::<f64>();
            self.variances[band.clone()].fill(libm::exp(mean));
        }
    }

    /// The posterior variance of each coordinate of each template minus the mean of all templates.
    pub fn posterior_variances(&self, fit: &Mixture, design: &Design) -> Vec<Vec<f64>> {
        let information = Information::new(fit, design);
        let templates = fit.layout.templates();
        let variance = |template: usize, j: usize| -> f64 {
            let parts = information.modes.iter().map(|(moment, mix)| {
                let share = mix[template] - mix.iter().sum::<f64>() / templates as f64;
                share * share
                    / (moment.max(0.0) * information.coordinate_moments[j] + self.variances[j].recip())
            });
            parts.sum()
        };
        (0..templates)
            .map(|template| (0..self.dimensions()).map(|j| variance(template, j)).collect())
            .collect()
    }
}

/// The two factors of the likelihood's curvature.
struct Information {
    /// Eigenvalues and eigenvectors of S.
    modes: Vec<(f64, Vec<f64>)>,
    coordinate_moments: Vec<f64>,
}

impl Information {
    fn new(fit: &Mixture, design: &Design) -> Self {
        let (residuals, templates) = (fit.scores(design).residuals, fit.layout.templates());
        let total = dot(&residuals, &residuals).max(f64::MIN_POSITIVE);
        let weights = residuals.chunks(templates).map(|trial| dot(trial, trial) / total);
        let coordinate_moments = design.sums_of_squares(weights);
        Self { modes: eigen(outer_sum(templates, residuals.chunks(templates))), coordinate_moments }
    }
}
