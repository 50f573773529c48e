//! The variance of each wave in the texture, as a curve with a few fitted settings.
//!
//! With `r` the frequency times a length (one for each axis), the curve is `(1 + t (r − peak)² / 2)^(−1 − 1/t)`,
//! which runs from a Gaussian to a power law as the tail `t` grows. A white floor is added. Symmetric and
//! antisymmetric waves get `1 ± mirror` times the result.

use super::rng::Rng;
use crate::math::approx::{exp, ln};
use crate::math::{sum_terms, vectorised};
use crate::space::Shape;

/// Terms are pooled in bins whose edges grow by this factor along each axis.
const GROWTH: f32 = 1.2;

/// Terms of like frequency, symmetry and noise power.
pub(super) struct Bins {
    pub of_term: Vec<u16>,
    counts: Vec<f32>,
    /// The mean squared frequency on each axis, and the symmetry as ±1.
    across: Vec<f32>,
    down: Vec<f32>,
    parity: Vec<f32>,
    /// The mean squared gain with which the data show a term.
    precisions: Vec<f32>,
    extent: f32,
}

impl Bins {
    pub fn new(shape: Shape, gains: Option<&[f32]>) -> Self {
        let band = |k: usize| (ln(1.0 + (GROWTH - 1.0) * k as f32) / ln(GROWTH) + 0.5) as usize;
        let (mut index, mut sums) = (std::collections::HashMap::new(), Vec::<[f32; 5]>::new());
        let mut of_term = Vec::with_capacity(shape.samples());
        for term in 0..shape.samples() {
            let (x, y) = (term % shape.width(), term / shape.width());
            let precision = gains.map_or(1.0, |gains| gains[term].powi(2));
            let strength = ln(precision + 1e-3).round() as i32;
            let bin = *index.entry((band(x), band(y), x % 2, strength)).or_insert(sums.len());
            sums.resize(sums.len().max(bin + 1), [0.0; 5]);
            let squared = |k: usize, n: usize| (std::f32::consts::PI * k as f32 / n as f32).powi(2);
            let parity = if shape.is_line() { 0.0 } else { [1.0, -1.0][x % 2] };
            let values = [1.0, squared(x, shape.width()), squared(y, shape.height()), parity, precision];
            sums[bin].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            of_term.push(bin as u16);
        }
        let means = |column: usize| sums.iter().map(|sums| sums[column] / sums[0]).collect();
        let (counts, extent) = (sums.iter().map(|sums| sums[0]).collect(), shape.extent() as f32);
        let [across, down, parity, precisions] = [1, 2, 3, 4].map(means);
        Self { of_term, counts, across, down, parity, precisions, extent }
    }

    fn usual_log_length(&self) -> f32 {
        ln(self.extent / 20.0).max(0.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TextureSpectrum {
    /// The logs of the expected sums of squares of the curve and of the floor.
    log_energy: f32,
    log_floor: f32,
    log_length: f32,
    log_aspect: f32,
    tail: f32,
    /// Acts above 0 only.
    peak: f32,
    /// Acts beyond ±1 only, so that the prior has mass on no symmetry at all.
    mirror: f32,
}

vectorised! {
    fn variances(spectrum: &TextureSpectrum, bins: &Bins) -> Vec<f32> {
        let TextureSpectrum { log_length, log_aspect, tail, .. } = *spectrum;
        let (across, down) = (exp(2.0 * log_length + log_aspect), exp(2.0 * log_length - log_aspect));
        let (peak, power) = (spectrum.peak.max(0.0), 1.0 + 1.0 / tail);
        let mirror = (spectrum.mirror.abs() - 1.0).clamp(0.0, 0.97).copysign(spectrum.mirror);
        let mut curve = vec![0.0; bins.counts.len()];
        for ((value, x), y) in curve.iter_mut().zip(&bins.across).zip(&bins.down) {
            let distance = (across * x + down * y).sqrt() - peak;
            *value = exp(-power * ln(1.0 + 0.5 * tail * distance * distance));
        }
        let scale = exp(spectrum.log_energy) / sum_terms([&curve, &bins.counts, &curve], |[a, b, _]| a * b);
        let floor = exp(spectrum.log_floor) / bins.of_term.len() as f32;
        for (value, parity) in curve.iter_mut().zip(&bins.parity) {
            *value = (scale * *value + floor) * (1.0 + mirror * parity);
        }
        curve
    }
}

vectorised! {
    /// The log Bayes factor against pure noise, from each bin's sum of squares.
    fn evidence(variances: Vec<f32>, bins: &Bins, squares: &[f32]) -> f32 {
        let mut variances = variances;
        for (((value, precision), count), squares) in
            variances.iter_mut().zip(&bins.precisions).zip(&bins.counts).zip(squares)
        {
            let signal = *value * precision;
            *value = squares * signal / (1.0 + signal) - count * ln(1.0 + signal);
        }
        0.5 * sum_terms([&variances; 3], |[value, _, _]| value)
    }
}

impl TextureSpectrum {
    pub fn new(bins: &Bins) -> Self {
        let log_length = bins.usual_log_length();
        Self {
            log_energy: 3.0,
            log_floor: 1.0,
            log_length,
            log_aspect: 0.0,
            tail: 0.3,
            peak: -1.0,
            mirror: 0.0,
        }
    }

    /// Up to a constant, and `None` outside its limits.
    fn log_prior(&self, bins: &Bins) -> Option<f32> {
        let is_allowed = (2.0..30.0).contains(&self.log_energy)
            && (-3.0..30.0).contains(&self.log_floor)
            && (-1.0..ln(bins.extent) + 0.5).contains(&self.log_length)
            && (0.02..1.5).contains(&self.tail)
            && (-8.0..8.0).contains(&self.peak)
            && (-1.1..2.2).contains(&self.mirror);
        let oddness = 4.0 * self.log_aspect.abs()
            + 1.2 * (self.log_length - bins.usual_log_length()).abs()
            + self.peak.max(0.0)
            + 0.5 * self.log_floor;
        is_allowed.then_some(-oddness)
    }

    pub fn variances(&self, bins: &Bins) -> Vec<f32> {
        variances(self, bins)
    }

    /// Samples the settings, given terms with unit noise and with the texture itself integrated out.
    pub fn update(&mut self, bins: &Bins, terms: &[f32], moves: usize, rng: &mut Rng) {
        let mut squares = vec![0.0; bins.counts.len()];
        terms.iter().zip(&bins.of_term).for_each(|(term, &bin)| squares[usize::from(bin)] += term * term);
        let height = |spectrum: &Self| {
            Some(spectrum.log_prior(bins)? + evidence(spectrum.variances(bins), bins, &squares))
        };
        let mut current = height(self).unwrap_or(f32::MIN);
        for _ in 0..moves {
            let (mut next, step) = (*self, rng.step());
            match rng.below(9) {
                0 => next.log_energy += 0.25 * step,
                1 => next.log_energy += step,
                2 => next.log_length += 0.2 * step,
                3 => next.log_aspect += 0.3 * step,
                4 => next.tail += 0.2 * step,
                5 => next.mirror += 0.5 * step,
                6 => next.log_floor += step * if rng.below(2) == 0 { 0.2 } else { 2.0 },
                _ => {
                    // The band's upper edge stays where it is.
                    next.peak += step;
                    next.log_length += ln((next.peak.max(0.0) + 1.5) / (self.peak.max(0.0) + 1.5));
                }
            }
            if let Some(height) = height(&next).filter(|height| rng.accepts(height - current)) {
                (*self, current) = (next, height);
            }
        }
    }
}
