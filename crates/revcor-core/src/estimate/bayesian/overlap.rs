//! Checks that whitening has worked, and makes up for it where it has not.
//!
//! Two fields of independent terms have an inner product whose variance is known. If it is `k` times larger,
//! the noise lies in fewer directions than it seems to, with `k` times the variance along each: the edges of
//! sinusoid patches are an example. Counting such noise `k` times over keeps it from being drawn as strokes.

use crate::math::{dot, times};
use crate::space::Shape;

/// Their 496 pairs give a variance to within 6%.
pub(super) const FIELDS: usize = 32;
/// An excess below this may be chance.
const CLEAR_EXCESS: f32 = 1.25;

pub(super) struct Overlap {
    /// For each term, the excess `k` of its octave.
    pub excesses: Vec<f32>,
    /// Whether the excess over all terms together is clear.
    pub is_clear: bool,
    /// The number of independent directions that would give the same overlap.
    pub directions: f32,
}

/// The variance of the fields' inner products, its value for independent terms, and their mean energy.
fn moments(fields: &[Vec<f32>]) -> [f32; 3] {
    let squares = Vec::from_iter(fields.iter().map(|field| times(field, field)));
    let pairs = || (0..fields.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let count = pairs().count().max(1) as f32;
    [
        pairs().map(|(a, b)| dot(&fields[a], &fields[b]).powi(2)).sum::<f32>() / count,
        pairs().map(|(a, b)| dot(&squares[a], &squares[b])).sum::<f32>() / count,
        fields.iter().map(|field| dot(field, field)).sum::<f32>() / fields.len() as f32,
    ]
}

impl Overlap {
    pub fn of(shape: Shape, whitened: &[Vec<f32>]) -> Self {
        let octave = |term: usize| (term % shape.width()).max(term / shape.width()).max(4).ilog2();
        let mut excesses = vec![1.0; shape.samples()];
        for band in octave(0)..=octave(shape.samples() - 1) {
            let terms: Vec<usize> = (0..shape.samples()).filter(|&term| octave(term) == band).collect();
            let within = |field: &Vec<f32>| terms.iter().map(|&term| field[term]).collect();
            let [measured, expected, energy] = moments(&whitened.iter().map(within).collect::<Vec<_>>());
            // Terms that whitening left faint are far from passing for a signal.
            let excess = measured / expected.max(energy);
            if excess > CLEAR_EXCESS {
                terms.iter().for_each(|&term| excesses[term] = excess);
            }
        }
        let [measured, expected, energy] = moments(whitened);
        let is_clear = measured > CLEAR_EXCESS * expected;
        Self { excesses, is_clear, directions: energy * energy / measured }
    }
}
