//! The samples of a 1-D signal may be features in no order, whose neighbours say nothing of them.
//!
//! That is a flat spectrum. Its evidence against spectra with a peak is exact, and weights a plain shrinkage
//! against the full fit.

use crate::math::approx::{exp, ln};
use crate::math::log_sum_exp;

/// `terms` are the template's times `gains`, plus unit noise. `mean` is the full fit to them.
pub(super) fn allow_for(terms: &[f32], gains: Option<&[f32]>, mean: &mut [f32]) {
    let size = terms.len() as f32;
    let gain = |k: usize| gains.map_or(1.0, |gains| gains[k]);
    let energies = || (1..24).map(|doublings| (1 << doublings) as f32);
    let evidence = |variance: &dyn Fn(usize) -> f32| {
        let of_term = |(k, term): (usize, &f32)| {
            let total = 1.0 + gain(k).powi(2) * variance(k);
            -0.5 * f64::from(term * term / total + ln(total))
        };
        terms.iter().enumerate().map(of_term).sum::<f64>()
    };
    let log_mean = |logs: &[f64]| log_sum_exp(logs.iter().copied()) - libm::log(logs.len() as f64);
    let peaked = |middle: f32, width: f32| {
        let heights: Vec<f32> =
            (0..terms.len()).map(|k| (1.0 + ((k as f32 - middle) / width).powi(2)).powi(-2)).collect();
        let total: f32 = heights.iter().sum();
        log_mean(&energies().map(|energy| evidence(&|k| energy * heights[k] / total)).collect::<Vec<_>>())
    };
    let mut ordered = Vec::new();
    for bands in [2, 4, 8, 16, 32].into_iter().filter(|&bands| bands <= terms.len().max(2)) {
        let width = size / bands as f32;
        let bandpass: Vec<f64> = (1..=bands / 2).map(|band| peaked(band as f32 * width, width)).collect();
        ordered.extend([peaked(0.0, width), log_mean(&bandpass)]);
    }
    let flat: Vec<f64> = energies().map(|energy| evidence(&|_| energy / size)).collect();
    let share = 1.0 / (1.0 + exp((log_mean(&ordered) - log_mean(&flat)) as f32));
    let likeliest = energies().zip(&flat).max_by(|a, b| a.1.total_cmp(b.1));
    let variance = likeliest.map_or(0.0, |(energy, _)| energy / size);
    for (k, (mean, term)) in mean.iter_mut().zip(terms).enumerate() {
        *mean += share * (term * gain(k) * variance / (1.0 + gain(k).powi(2) * variance) - *mean);
    }
}
