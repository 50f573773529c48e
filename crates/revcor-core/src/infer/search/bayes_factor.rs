//! The evidence for a template in a z image, as a log Bayes factor against pure noise.
//!
//! With `q` the power of a Fourier term over that expected of the noise, it is the mean of two factors:
//!
//! - a smooth template (Sahani & Linden 2003): `L = ½ Σ (q S / (1 + S) − ln(1 + S))`, where the prior
//!   variance `S` of a term is proportional to `exp(−2π²ℓ²f²)` times the noise's power, and sums to `E`.
//!   `exp L` is averaged over a grid of lengths `ℓ` and energies `E`;
//! - one grating, of unknown frequency and phase: the mean of `exp(32 q / 33) / 33` over the terms.
//!
//! Working on Fourier terms, pooled in rings, makes one transform serve the whole grid and any spectrum.

use crate::math::{convolve, log_sum_exp, transposed};
use crate::space::{Periodogram, Ring, Shape};

const RINGS_PER_OCTAVE: f64 = 8.0;
const GRATING_VARIANCE: f64 = 32.0;
const GRATING_SHRINKAGE: f64 = GRATING_VARIANCE / (1.0 + GRATING_VARIANCE);
/// Weaker terms, 98% of pure noise, enter the grating factor at their expected value.
const STRONG_TERM: f32 = 4.0;

pub(super) struct BayesFactor {
    periodogram: Periodogram,
    /// The inverse of each term's expected power; 0 for terms that the noise leaves empty.
    whitening: Vec<f32>,
    /// Each term's ring, the terms of the whole transform that it stands for, and whether it has a phase.
    terms: Vec<(u16, u8, bool)>,
    rings: usize,
    /// `S / (1 + S) / 2` as `[ring][prior]`.
    gains: Vec<f32>,
    /// `Σ ln(1 + S) / 2` for each prior.
    costs: Vec<f64>,
    /// The terms of the whole transform that have power and a phase.
    gratings: f64,
}

impl BayesFactor {
    /// `expected` is the noise's mean power at each term of the shape's [`Periodogram`].
    pub fn new(shape: Shape, expected: &[f32]) -> Self {
        let periodogram = Periodogram::padded(shape);
        let longest = shape.longest() as f64;
        let (rings, terms) = periodogram.rings(expected, 1e-8, RINGS_PER_OCTAVE, longest);
        let whitening = terms
            .iter()
            .zip(expected)
            .map(|((_, term), power)| if term.copies > 0.0 { power.recip() } else { 0.0 })
            .collect();
        let gratings = terms.iter().filter(|(_, term)| !term.is_real).map(|(_, term)| term.copies).sum();
        let terms =
            terms.iter().map(|&(ring, term)| (ring as u16, term.copies as u8, !term.is_real)).collect();
        let (mut gains, mut costs) = (Vec::new(), Vec::new());
        let lengths = (0..).map(|k| 0.25 * libm::exp2(f64::from(k) / 2.0));
        for shares in
            lengths.take_while(|&length| length <= longest / 2.0).map(|length| prior_shares(&rings, length))
        {
            for energy in (2..=20).map(|k| f64::from(1 << k)) {
                let variances = shares.iter().map(|share| energy * share);
                gains.extend(variances.clone().map(|variance| (0.5 * variance / (1.0 + variance)) as f32));
                let cost = |(variance, ring): (f64, &Ring)| 0.5 * ring.terms * libm::log1p(variance);
                costs.push(variances.zip(&rings).map(cost).sum());
            }
        }
        let gains = transposed(&gains, rings.len());
        Self { periodogram, whitening, terms, rings: rings.len(), gains, costs, gratings }
    }

    pub fn log_bayes_factor(&self, z: &[f32]) -> f32 {
        let (mut rings, mut strong) = (vec![0.0; self.rings], Vec::new());
        for ((power, whitening), &(ring, copies, has_phase)) in
            self.periodogram.power(z).iter().zip(&self.whitening).zip(&self.terms)
        {
            let q = power * whitening;
            rings[usize::from(ring)] += f32::from(copies) * q;
            if q > STRONG_TERM && has_phase {
                strong.extend(std::iter::repeat_n(GRATING_SHRINKAGE * f64::from(q), usize::from(copies)));
            }
        }
        let mut fits = vec![0.0; self.costs.len()];
        convolve(&self.gains, &rings, self.costs.len(), &mut fits);
        let likelihoods = fits.iter().zip(&self.costs).map(|(&fit, cost)| f64::from(fit) - cost);
        let smooth = log_sum_exp(likelihoods) - libm::log(self.costs.len() as f64);
        (log_sum_exp([smooth, self.grating(strong)].into_iter()) - std::f64::consts::LN_2) as f32
    }

    fn grating(&self, mut strong: Vec<f64>) -> f64 {
        if self.gratings == 0.0 {
            return 0.0;
        }
        // For an exponential q, this is the mean of exp(32 q / 33) given that q is below the cut.
        let (cut, rate) = (f64::from(STRONG_TERM), 1.0 - GRATING_SHRINKAGE);
        let weak_mean = libm::expm1(-rate * cut) / (rate * libm::expm1(-cut));
        strong.push(libm::log((self.gratings - strong.len() as f64) * weak_mean));
        log_sum_exp(strong.iter().copied()) - libm::log(self.gratings * (1.0 + GRATING_VARIANCE))
    }
}

/// The share of a smooth template's energy that falls on one term of each ring.
fn prior_shares(rings: &[Ring], length: f64) -> Vec<f64> {
    let log_share = |ring: &Ring| {
        let decay = 2.0 * (std::f64::consts::PI * length).powi(2) * ring.squared_frequency / ring.terms;
        (ring.terms > 0.0).then(|| libm::log(ring.power / ring.terms) - decay)
    };
    let total = log_sum_exp(rings.iter().filter_map(|ring| Some(log_share(ring)? + libm::log(ring.terms))));
    // Tiny shares are cut, because arithmetic on subnormal numbers is very slow.
    let share =
        |ring| log_share(ring).filter(|log| log - total > -50.0).map_or(0.0, |log| libm::exp(log - total));
    rings.iter().map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::dot;
    use crate::random::Key;

    fn evidence(amplitude: f32, pattern: impl Fn(f32, f32) -> f32, run: u32) -> f32 {
        let shape = Shape::grid(32, 32);
        let mut z: Vec<f32> = (0..1024).map(|i| pattern((i % 32) as f32, (i / 32) as f32)).collect();
        let norm = dot(&z, &z).sqrt();
        let mut noise = vec![0.0; 1024];
        Key::named(1, "test").at(run).fill_normal(1.0, &mut noise);
        z.iter_mut().zip(noise).for_each(|(z, noise)| *z = amplitude * *z / norm + noise);
        BayesFactor::new(shape, &[1024.0; 17 * 32]).log_bayes_factor(&z)
    }

    #[test]
    fn finds_blobs_and_fine_stripes_but_not_noise() {
        let blob = |x: f32, y: f32| (-((x - 9.0).powi(2) + (y - 20.0).powi(2)) / 32.0).exp();
        let stripes = |x: f32, y: f32| (std::f32::consts::TAU * (11.0 * x + 5.0 * y) / 32.0).sin();
        assert!(evidence(10.0, blob, 0) > 20f32.ln());
        assert!(evidence(10.0, stripes, 1) > 20f32.ln());
        // By Markov's inequality, noise gives a Bayes factor over 20 at most 1 time in 20.
        assert!((0..200).filter(|&run| evidence(0.0, blob, run) > 20f32.ln()).count() <= 10);
    }
}
