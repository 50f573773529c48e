//! The zero of a Bubbles map.
//!
//! At a given count, a bubble that falls on one place is missing from the others. So a map shows each place's effect
//! less the mean effect, and a region that matters pushes all other places the opposite way. The zero is moved to the
//! places that do nothing. They are taken to be the widest plateau of the map, unless the effect of the count shows
//! that they are another one. Where the count was varied at random for this purpose, its effect is the zero.

use crate::math::{add_scaled, dot, rescaled, scale};
use crate::space::{Blur, Shape};

/// Places this far from the zero, and those within σ of them, are not used to find it. Beside a strong region the limit
/// is higher, since leaving out a peak of noise would raise that peak.
const CLEAR: f32 = 3.0;
const CLEAR_BESIDE_STRONG: f32 = 4.0;
/// A narrower plateau, as a share of the map, is never the zero.
const NARROWEST: f32 = 0.1;
/// Where only help is looked for, a lower plateau is the zero unless a higher one is so many times as wide.
const LEANING: f32 = 1.4;
/// The fringes of regions pull the zero towards them. Marks of the other sign must pass the threshold by so much for
/// each share of the map that such regions cover, up to a limit.
const ALLOWANCE: f32 = 5.0;
const MOST_ALLOWANCE: f32 = 0.7;

/// The zero that follows from the mean effect of one more bubble, with its standard error.
#[derive(Clone, Copy)]
pub(crate) struct CountEffect {
    pub level: f32,
    pub error: f32,
}

/// What a study's design and question say of its zeros.
#[derive(Clone, Copy, Default)]
pub(crate) struct ZeroRule {
    /// Only places that raise the outcome are looked for.
    pub seeks_help: bool,
    /// The count was varied at random to find the zero.
    pub trusts_count: bool,
}

/// For each trial, what its outcome counts for in the effect of one more bubble, times the bubbles of all these trials.
/// It is `None` if the count never varies.
pub(crate) fn count_contrast(counts: &[f32]) -> Option<Vec<f32>> {
    let total: f64 = counts.iter().copied().map(f64::from).sum();
    let contrast = Vec::from_iter(counts.iter().map(|count| count - (total / counts.len() as f64) as f32));
    let squares = dot(&contrast, &contrast);
    (squares > 0.0).then(|| rescaled(contrast, total as f32 / squares))
}

/// What was taken out of a map.
#[derive(Clone, Default)]
pub(crate) struct Zero {
    /// So many times the lift.
    pub level: f32,
    /// So many times each tilt.
    pub tilts: Vec<f32>,
    /// How far past the threshold a negative and a positive z must be.
    pub allowances: [f32; 2],
}

/// The ways in which the places that do nothing can move together, on a lattice.
pub(crate) struct Baseline {
    shape: Shape,
    /// Reaches as far as σ.
    around: Blur,
    /// The z that an equal effect of all places would give, at about 1; 0 where a place is not searched.
    lift: Vec<f32>,
    /// What that was divided by.
    unit: f32,
    tilts: Vec<Vec<f32>>,
}

impl Baseline {
    /// `sigma` is a bubble's, in steps of the lattice. `tilts` are the design's, as z.
    pub fn new(shape: Shape, sigma: f64, mut lift: Vec<f32>, tilts: Vec<Vec<f32>>) -> Self {
        let unit = (dot(&lift, &lift) / lift.iter().sum::<f32>()).max(f32::MIN_POSITIVE);
        scale(&mut lift, unit.recip());
        Self { shape, around: Blur::new((sigma.round() + 0.5) / 3.5), lift, unit, tilts }
    }

    /// Moves a z map to its zero.
    pub fn level(&self, z: &mut [f32], counted: Option<CountEffect>, reading: ZeroRule) -> Zero {
        let tilts = self.straighten(z);
        let counted =
            counted.map(|own| CountEffect { level: own.level * self.unit, error: own.error * self.unit });
        let allowed = |level: f32| match counted.filter(|_| reading.trusts_count) {
            Some(CountEffect { level: told, error }) => level.max(told - error).min(told + error),
            None => level,
        };
        let start = allowed(self.plateau(z, counted, reading.seeks_help));
        add_scaled(z, -start, &self.lift);

        let clear = z.iter().map(|z| z.abs() / 2.0).fold(CLEAR, f32::max).min(CLEAR_BESIDE_STRONG);
        let [below, above] = [-1.0, 1.0].map(|sign| {
            self.around.of(self.shape, &Vec::from_iter(z.iter().map(|z| f32::from(sign * z > clear))))
        });
        // A small weight in place of none keeps the plateau where no place is far from a region.
        let trust: Vec<f32> =
            below.iter().zip(&above).map(|(a, b)| if a + b > 0.0 { 0.01 } else { 1.0 }).collect();
        let settled = start + (0..3).map(|_| settle(z, &self.lift, &trust, CLEAR)).sum::<f32>();
        let level = allowed(settled);
        add_scaled(z, settled - level, &self.lift);

        let area = dot(&self.lift, &self.lift).max(f32::MIN_POSITIVE);
        let [below, above] = [below, above].map(|near| {
            near.iter().zip(&self.lift).map(|(&near, lift)| f32::from(near > 0.0) * lift * lift).sum::<f32>()
                / area
        });
        let allowance = |other: f32, own: f32| (ALLOWANCE * (other - own / 2.0)).clamp(0.0, MOST_ALLOWANCE);
        let allowances = [allowance(above, below), allowance(below, above)];
        Zero { level: level / self.unit, tilts, allowances }
    }

    /// Takes the tilts out, by a fit that heeds ever fewer of the places that lie far from it.
    fn straighten(&self, z: &mut [f32]) -> Vec<f32> {
        let (mut amounts, mut level, trust) = (vec![0.0; self.tilts.len()], 0.0, vec![1.0; z.len()]);
        let widest = z.iter().map(|z| z.abs()).fold(CLEAR, f32::max);
        let widths = std::iter::successors(Some(widest), |width| Some(0.85 * width));
        for width in widths.take_while(|&width| width > 1.0 && !self.tilts.is_empty()) {
            level += settle(z, &self.lift, &trust, width);
            for (amount, tilt) in amounts.iter_mut().zip(&self.tilts) {
                *amount += settle(z, tilt, &trust, width);
            }
        }
        add_scaled(z, level, &self.lift);
        amounts
    }

    /// The level of the plateau that does nothing. Plateaus are the modes of z, smoothed by its own noise.
    fn plateau(&self, z: &[f32], counted: Option<CountEffect>, seeks_help: bool) -> f32 {
        const BIN: f32 = 0.25;
        // Places that few bubbles reach stay near 0 at any level.
        let levels = || {
            z.iter().zip(&self.lift).filter(|(_, lift)| **lift > 0.3).map(|(z, lift)| (z / lift, lift * lift))
        };
        let bins = (levels().map(|(level, _)| level.abs()).fold(0.0, f32::max) / BIN) as usize + 2;
        let (mut widths, area) = (vec![0.0; 2 * bins + 1], levels().map(|(_, weight)| weight).sum::<f32>());
        for (level, weight) in levels() {
            widths[(bins as f32 + (level / BIN).round()) as usize] +=
                std::f32::consts::SQRT_2 * weight / area;
        }
        let widths = Blur::new(f64::from(BIN.recip())).of(Shape::grid(widths.len(), 1), &widths);
        let modes =
            (1..2 * bins).filter(|&bin| widths[bin] > widths[bin - 1] && widths[bin] >= widths[bin + 1]);
        let plateaus: Vec<(f32, f32)> =
            modes.map(|bin| ((bin as f32 - bins as f32) * BIN, widths[bin])).collect();

        let widest = plateaus.iter().map(|&(_, width)| width).fold(0.0, f32::max);
        let least = if seeks_help { widest / LEANING } else { widest };
        let usual = plateaus.iter().find(|&&(_, width)| width >= least).map_or(0.0, |&(level, _)| level);
        // The count is seldom a zero by itself: it may help wherever bubbles fall, and a staircase ties it to practice.
        let Some(CountEffect { level: told, error }) = counted else { return usual };
        let others = plateaus.iter().filter(|&&(level, width)| {
            width >= NARROWEST && (level - told).abs().max(2.0 * error) < (level - usual).abs() / 2.0
        });
        others.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(usual, |&(level, _)| level)
    }
}

/// One step of a robust regression of `z` on `axis`, in which places much over `width` from 0 count for little. It
/// leaves the residuals, and gives the slope.
fn settle(z: &mut [f32], axis: &[f32], trust: &[f32], width: f32) -> f32 {
    let weight =
        |((z, axis), trust): ((&f32, &f32), &f32)| trust * axis * libm::expf(-0.5 * (z / width).powi(2));
    let weights: Vec<f32> = z.iter().zip(axis).zip(trust).map(weight).collect();
    let slope = dot(&weights, z) / dot(&weights, axis).max(f32::MIN_POSITIVE);
    add_scaled(z, -slope, axis);
    slope
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The z of the last of 100 places, when the first `used` are 12 higher and the map sums to 0.
    fn unused(used: usize, counted: Option<CountEffect>, seeks_help: bool) -> f32 {
        let mut z: Vec<f32> =
            (0..100).map(|place| 12.0 * (f32::from(place < used) - used as f32 / 100.0)).collect();
        Baseline::new(Shape::grid(100, 1), 2.0, vec![1.0; 100], Vec::new()).level(
            &mut z,
            counted,
            ZeroRule { seeks_help, trusts_count: false },
        );
        z[99].round()
    }

    #[test]
    fn the_widest_plateau_is_the_zero_unless_the_count_points_to_another() {
        let counted = |level, error| Some(CountEffect { level, error });
        assert_eq!(
            [unused(45, None, false), unused(55, None, false), unused(55, None, true)],
            [0.0, -12.0, 0.0]
        );
        assert_eq!(unused(75, counted(-8.0, 1.0), false), 0.0);
        assert_eq!(unused(75, counted(-8.0, 4.0), false), -12.0, "the count is too uncertain");
        assert_eq!(unused(75, counted(-30.0, 1.0), false), -12.0, "bubbles help wherever they fall");
    }
}
