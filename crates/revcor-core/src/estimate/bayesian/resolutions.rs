//! Fits at the coarsest resolution that holds the template, so that a large image costs little more than a
//! small one.

use std::sync::OnceLock;

use super::resolution::Chains;
use super::rotation::{MOST_SIDE, resized};
use super::stationary::Stationary;
use super::unordered::allow_for;
use crate::math::approx::{exp, ln};
use crate::math::{dot, scale, times};
use crate::space::{Grid, Shape};

/// The coarsest grid has at most this many samples, or this many if it is a line.
const COARSEST: usize = 80 * 80;
const COARSEST_LINE: usize = 256;
/// Only strong data reach a grid of more samples, and two chains are enough for them.
const LARGE: usize = 160 * 160;
/// A fit is repeated on a finer grid if it has more than this share of its energy in its upper frequencies.
const DETAIL_SHARE: f32 = 0.04;
/// Terms and samples that the noise shows with this share of the usual precision are halved in the result.
const FAINT_PRECISION: f32 = 0.003;

pub(super) struct Resolutions {
    pub noise: Stationary,
    /// The noise's SDs over their largest, and that largest.
    weights: Vec<f32>,
    largest_sd: f32,
    /// The terms' gains over a typical one, and that one.
    gains: Option<Vec<f32>>,
    typical_gain: f32,
    /// From the finest to the coarsest. Each is set up when it is first needed.
    levels: Vec<(Shape, OnceLock<Chains>)>,
}

impl Resolutions {
    pub fn new(noise: Stationary) -> Self {
        let halved = |shape: &Shape| {
            let most = if shape.is_line() { COARSEST_LINE } else { COARSEST };
            let has_room = shape.is_line() || shape.width().min(shape.height()) >= 2 * MOST_SIDE;
            (shape.samples() > most && has_room).then(|| shape.map(|length| length.div_ceil(2)))
        };
        let shapes = std::iter::successors(Some(noise.basis.shape()), halved);
        let largest_sd = noise.sds.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let mut gains = noise.gains();
        let typical_gain = gains.as_ref().map_or(1.0, |gains| {
            let logs: Vec<f32> = gains.iter().map(|&gain| ln(gain)).collect();
            let typical = exp(dot(&times(gains, gains), &logs) / dot(gains, gains));
            // Strokes move slowly under gains far below this one, and make no use of those above it.
            (1.5 * typical).min(gains.iter().copied().fold(0.0, f32::max))
        });
        gains.iter_mut().for_each(|gains| scale(gains, 1.0 / typical_gain));
        let weights = noise.sds.iter().map(|sd| sd / largest_sd).collect();
        let levels = shapes.map(|shape| (shape, OnceLock::new())).collect();
        Self { noise, weights, largest_sd, gains, typical_gain, levels }
    }

    fn grid(&self, level: usize) -> &Chains {
        let ((shape, grid), full) = (&self.levels[level], self.levels[0].0);
        grid.get_or_init(|| {
            let blocks = Grid::new(full, 1 << level);
            let weights = blocks.means(&self.weights);
            let gains = self.gains.as_ref().map(|gains| resized(gains, full, *shape));
            Chains::new(self.noise.basis.shrunk(*shape), weights, gains)
        })
    }

    /// The posterior mean of the template.
    pub fn fit(&self, z: &[f32], chains: u32) -> Vec<f32> {
        let (terms, full) = (self.noise.whitened(z), self.levels[0].0);
        let mut level = (1..self.levels.len())
            .take_while(|&level| !has_signal_beyond(&terms, full, self.levels[level].0))
            .count();
        let mut mean = loop {
            let shape = self.levels[level].0;
            let chains = if shape.samples() > LARGE { chains.min(2) } else { chains };
            let mean = self.grid(level).posterior_mean(resized(&terms, full, shape), chains);
            let lower = shape.map(|length| (2 * length).div_ceil(3));
            let (lower, energy) = (resized(&mean, shape, lower), dot(&mean, &mean));
            // Energy of the size that noise gives is no reason to look closer.
            if level == 0 || energy - dot(&lower, &lower) < DETAIL_SHARE * energy + 3.0 {
                break resized(&mean, shape, full);
            }
            level -= 1;
        };
        if full.is_line() && level == 0 {
            allow_for(&terms, self.gains.as_deref(), &mut mean);
        }
        // What the noise lacks is left out, not guessed.
        for (term, gain) in mean.iter_mut().zip(self.gains.iter().flatten()) {
            *term *= gain * gain / (gain * gain + FAINT_PRECISION);
        }
        let unit = self.largest_sd * self.typical_gain;
        let samples = self.noise.basis.field(mean).into_iter().zip(&self.weights);
        samples
            .map(|(value, weight)| {
                value * weight * (1.0 + FAINT_PRECISION) / (unit * (weight * weight + FAINT_PRECISION))
            })
            .collect()
    }
}

/// Whether some block of the terms that `kept` leaves out has far more power than noise would give it.
fn has_signal_beyond(terms: &[f32], shape: Shape, kept: Shape) -> bool {
    let is_beyond =
        |i: usize| f32::from(i % shape.width() >= kept.width() || i / shape.width() >= kept.height());
    let beyond: Vec<f32> = (0..terms.len()).map(is_beyond).collect();
    let squares = times(&times(terms, terms), &beyond);
    let sides = std::iter::successors(Some(2), |side| Some(2 * side));
    sides.take_while(|&side| side < 2 * shape.longest()).any(|side| {
        let blocks = Grid::new(shape, side);
        let cut = ln(blocks.shape().samples() as f32) + 4.0;
        // Chernoff's bound on the tail of χ².
        let is_surprising =
            |(sum, count): (f32, f32)| sum > count && 0.5 * (sum - count - count * ln(sum / count)) > cut;
        blocks.sums(&squares).into_iter().zip(blocks.sums(&beyond)).any(is_surprising)
    })
}
