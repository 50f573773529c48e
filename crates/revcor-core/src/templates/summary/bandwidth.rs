//! The width of a spectral peak, from the least-squares fit of
//!
//! `power = floor + a · exp(−(u − f)² / σᵤ² − v² / σᵥ²)`
//!
//! where `u` runs along the signal's frequency and `v` across it, both in cycles per image. The floor takes up
//! the noise. Only terms that lie nearer to the signal's peak than to another signal's are used.

use crate::math::{dot, products, rescaled};

/// Half the width of a Gaussian at half its height, in standard deviations.
const HALF_WIDTH: f64 = 1.177_410_022_515_474_7;

pub(super) struct BandFit {
    terms: Vec<usize>,
    /// Each candidate's bandwidths in octaves and degrees.
    widths: Vec<[f64; 2]>,
    /// Each candidate's powers, centred and of unit length, one after another.
    models: Vec<f32>,
}

/// The frequency of a spectrum's peak: the mean, weighted by power, around its highest term.
fn peak(frequencies: &[[f64; 2]], amplitudes: &[f32]) -> [f64; 2] {
    let top = (0..amplitudes.len()).max_by(|&a, &b| amplitudes[a].total_cmp(&amplitudes[b])).unwrap_or(0);
    let weight = |term: usize| f64::from(amplitudes[term]).powi(2);
    let terms = || 0..amplitudes.len();
    let total: f64 = terms().map(weight).sum();
    let place = |term: usize| beside(frequencies[top], frequencies[term]);
    [0, 1].map(|axis| terms().map(|term| weight(term) * place(term)[axis]).sum::<f64>() / total)
}

/// A frequency or its opposite, which is the same grating, whichever is nearer to `near`.
fn beside(near: [f64; 2], [x, y]: [f64; 2]) -> [f64; 2] {
    if near[0] * x + near[1] * y < 0.0 { [-x, -y] } else { [x, y] }
}

fn distance(peak: [f64; 2], frequency: [f64; 2]) -> f64 {
    let [x, y] = beside(peak, frequency);
    (x - peak[0]).hypot(y - peak[1])
}

impl BandFit {
    /// `None` unless the signal, whose amplitudes are `own`, has one narrow peak, as a Gabor has.
    pub fn new(frequencies: &[[f64; 2]], own: &[f32], rivals: &[&[f32]]) -> Option<Self> {
        let centre = peak(frequencies, own);
        let radius = centre[0].hypot(centre[1]);
        let rivals = Vec::from_iter(rivals.iter().map(|rival| peak(frequencies, rival)));
        let is_near = |&term: &usize| {
            let own = distance(centre, frequencies[term]);
            rivals.iter().all(|&rival| own + 0.1 < distance(rival, frequencies[term]))
        };
        let terms: Vec<usize> = (0..frequencies.len()).filter(is_near).collect();
        let [cx, cy] = centre;
        let places = terms.iter().map(|&term| beside(centre, frequencies[term]));
        let places =
            Vec::from_iter(places.map(|[x, y]| [(x * cx + y * cy) / radius, (y * cx - x * cy) / radius]));

        let spreads = || (0..40).map(|step| 0.4 * 1.06f64.powi(step));
        let mut fit = Self { terms, widths: Vec::new(), models: Vec::new() };
        for frequency in (-6..=6).map(|step| radius * 1.04f64.powi(step)) {
            for (along, across) in spreads()
                .filter(|along| HALF_WIDTH * along < 0.8 * frequency)
                .flat_map(|along| spreads().map(move |across| (along, across)))
            {
                let exponent = |[u, v]: &[f64; 2]| ((u - frequency) / along).powi(2) + (v / across).powi(2);
                let powers = places.iter().map(|place| libm::exp(-exponent(place).min(30.0)) as f32);
                fit.models.extend(standardised(powers.collect()));
                let octaves = libm::log2((frequency + HALF_WIDTH * along) / (frequency - HALF_WIDTH * along));
                fit.widths.push([octaves, 2.0 * libm::atan(HALF_WIDTH * across / frequency).to_degrees()]);
            }
        }
        let own = fit.powers(own);
        (fit.terms.len() >= 8 && fit.models.chunks(own.len()).any(|model| dot(model, &own) > 0.97))
            .then_some(fit)
    }

    fn powers(&self, amplitudes: &[f32]) -> Vec<f32> {
        let largest = amplitudes.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        standardised(self.terms.iter().map(|&term| (amplitudes[term] / largest).powi(2)).collect())
    }

    /// The bandwidths in octaves and degrees of each spectrum; NaN for one that shows no such peak.
    pub fn widths(&self, amplitudes: &[Vec<f32>]) -> Vec<[f64; 2]> {
        const LEAST_FIT: f32 = 0.7;
        let powers: Vec<f32> = amplitudes.iter().flat_map(|amplitudes| self.powers(amplitudes)).collect();
        let best = |fits: &[f32]| {
            let best = fits.iter().zip(&self.widths).max_by(|a, b| a.0.total_cmp(b.0));
            best.filter(|(fit, _)| **fit >= LEAST_FIT).map_or([f64::NAN; 2], |(_, widths)| *widths)
        };
        products(&powers, &self.models, self.terms.len()).chunks(self.widths.len()).map(best).collect()
    }
}

fn standardised(mut values: Vec<f32>) -> Vec<f32> {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    let length = dot(&values, &values).sqrt().max(1e-12);
    rescaled(values, length.recip())
}
