//! What a study's own files say about its settings.
//!
//! A pixel of a stimulus is `255 ((±noise + 0.3) / 0.6 + base) / 2`, rounded. Given the noise, each image thus
//! confines the base to an interval. If the noise is right, the intervals of all images overlap at every pixel,
//! and the base lies where they do.

use crate::math::vectorised;
use crate::noise::{PATCHES, Patches, TERMS};

/// The grey levels that the base adds, from black to white.
const BASE_LEVELS: f64 = 127.5;

/// The least and the most that the base can be at each pixel, in grey levels of the stimulus.
#[derive(Clone, Debug)]
pub struct BaseBounds(Vec<[f64; 2]>);

impl BaseBounds {
    /// Before any image is known.
    pub fn new(pixels: usize) -> Self {
        Self(vec![[f64::NEG_INFINITY, f64::INFINITY]; pixels])
    }

    /// Takes in an original or an inverse, whose `levels` may be off by `tolerance`.
    pub fn add(&mut self, levels: &[u8], noise: &[f64], negated: bool, tolerance: f64) {
        tighten(&mut self.0, levels, tolerance, noise, if negated { -1.0 } else { 1.0 });
    }

    /// What both know.
    pub fn merged(mut self, other: &Self) -> Self {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = [own[0].max(other[0]), own[1].min(other[1])];
        }
        self
    }

    /// By how many grey levels the images contradict each other, whatever the base. 0 if they do not.
    pub fn contradiction(&self) -> f64 {
        beyond_rounding(self.0.iter().map(|[least, most]| least - most))
    }

    /// By how many grey levels they contradict this base.
    pub fn distance(&self, base: &[f64]) -> f64 {
        let outside = |([least, most], base): (&[f64; 2], &f64)| {
            (least - BASE_LEVELS * base).max(BASE_LEVELS * base - most)
        };
        beyond_rounding(self.0.iter().zip(base).map(outside))
    }

    /// A base, from 0 to 1, that gives these very images.
    pub fn base(&self) -> Vec<f64> {
        let middle = |[least, most]: &[f64; 2]| (least.max(0.0) + most.min(BASE_LEVELS)) / 2.0;
        self.0.iter().map(|bounds| middle(bounds) / BASE_LEVELS).collect()
    }
}

vectorised! {
    fn tighten(bounds: &mut [[f64; 2]], levels: &[u8], tolerance: f64, noise: &[f64], sign: f64) {
        for (([least, most], &level), noise) in bounds.iter_mut().zip(levels).zip(noise) {
            let (level, from_noise) = (f64::from(level), BASE_LEVELS * (sign * noise + 0.3) / 0.6);
            // Of the levels that wrap to this one, only the nearest to a mid-grey base is within reach.
            let excess = level - from_noise - BASE_LEVELS / 2.0;
            let level = level + 256.0 * (f64::from(excess < -128.0) - f64::from(excess > 128.0));
            // Rounding is towards zero after adding a half, so it goes up below zero.
            let (below, above) = (if level > 0.0 { 0.5 } else { 1.5 }, if level < 0.0 { -0.5 } else { 0.5 });
            let (low, high) = (level - below - from_noise - tolerance, level + above - from_noise + tolerance);
            (*least, *most) = (if low > *least { low } else { *least }, if high < *most { high } else { *most });
        }
    }
}

fn beyond_rounding(gaps: impl Iterator<Item = f64>) -> f64 {
    gaps.filter(|&gap| gap > 1e-9).fold(0.0, f64::max)
}

/// The value at `place` of rcicr's array of patches, whose indices `[y, x, 12 · scale + patch]` run from fast
/// to slow. The patches must fill a square of whole tiles.
pub fn patch_pixel(patches: &Patches, place: usize) -> f64 {
    let side = patches.shape().width();
    let (y, x, layer) = (place % side, place / side % side, place / side / side);
    let (scale, tile) = (layer / PATCHES, side >> (layer / PATCHES));
    let (down, across) = (&patches.down[scale][y / tile].waves, &patches.across[scale][x / tile].waves);
    TERMS[layer % PATCHES].iter().map(|&(v, u, sign)| sign * down[v][y % tile] * across[u][x % tile]).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;
    use crate::space::wrapped_level;

    #[test]
    fn a_recovered_base_gives_the_same_images_even_where_they_wrap() {
        let mut generator = Key::named(1, "bounds").generator();
        let mut field = |low: f64, high: f64| {
            Vec::from_iter((0..5_000).map(|_| low + (high - low) * generator.uniform()))
        };
        let (base, noises) = (field(0.0, 1.0), [field(-0.5, 0.5), field(-0.5, 0.5)]);
        let image = |base: &[f64], noise: &[f64]| {
            Vec::from_iter(
                base.iter().zip(noise).map(|(base, noise)| wrapped_level(((noise + 0.3) / 0.6 + base) / 2.0)),
            )
        };
        let mut bounds = BaseBounds::new(base.len());
        noises.iter().for_each(|noise| bounds.add(&image(&base, noise), noise, false, 0.0));
        assert_eq!((bounds.contradiction(), bounds.distance(&base)), (0.0, 0.0));
        assert!(noises.iter().all(|noise| image(&bounds.base(), noise) == image(&base, noise)));
        bounds.add(&image(&base, &noises[0]), &noises[0], true, 0.0);
        assert!(bounds.contradiction() > 10.0);
    }
}
