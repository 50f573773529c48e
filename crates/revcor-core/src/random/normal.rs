//! Normal deviates by the Box–Muller transform: `√(−2 ln u) · (cos θ, sin θ)`.
//!
//! The logarithm and the sine are polynomials in plain IEEE operations, which vectorise and round the same
//! way everywhere. Deviates come in tiles of 256: with `w` the four words of block `64 t + i`, words 0 and 1
//! give samples `256 t + i` and `+ 128`, and words 2 and 3 give `+ 64` and `+ 192`.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use super::key::Key;
use crate::math::vectorised;

const BLOCKS: usize = 64;
const PAIRS: usize = 2 * BLOCKS;
const TILE: usize = 2 * PAIRS;

vectorised! {
    fn fill(key: Key, sd: f32, out: &mut [f32]) {
        let (tiles, rest) = out.as_chunks_mut::<TILE>();
        for (index, tile) in tiles.iter_mut().enumerate() {
            fill_tile(key, index, sd, tile);
        }
        if !rest.is_empty() {
            let mut tile = [0.0; TILE];
            fill_tile(key, tiles.len(), sd, &mut tile);
            rest.copy_from_slice(&tile[..rest.len()]);
        }
    }
}

#[inline(always)]
fn fill_tile(key: Key, index: usize, sd: f32, tile: &mut [f32; TILE]) {
    let (mut radii, mut angles) = ([0; PAIRS], [0; PAIRS]);
    for i in 0..BLOCKS {
        [radii[i], angles[i], radii[BLOCKS + i], angles[BLOCKS + i]] = key.block((index * BLOCKS + i) as u32);
    }
    let mut lengths = [0.0; PAIRS];
    for i in 0..PAIRS {
        lengths[i] = sd * radius(radii[i]);
    }
    for i in 0..PAIRS {
        let (x, y) = direction(angles[i]);
        (tile[i], tile[PAIRS + i]) = (lengths[i] * x, lengths[i] * y);
    }
}

/// `√(−2 ln u)` for `u = (bits / 2 | 1) / 2³¹`, which reaches 6.55.
#[inline(always)]
fn radius(bits: u32) -> f32 {
    // u = m · 2ᵉ with m in [√½, √2), and ln m = 2 atanh s for s = (m − 1) / (m + 1).
    let offset = (((bits >> 1) | 1) as i32 as f32).to_bits() - FRAC_1_SQRT_2.to_bits();
    let halvings = (31 - (offset >> 23) as i32) as f32;
    let mantissa = f32::from_bits((offset & 0x007F_FFFF) + FRAC_1_SQRT_2.to_bits());
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let s2 = s * s;
    let twice_log = s * (4.0 + s2 * (4.0 / 3.0 + s2 * (4.0 / 5.0 + s2 * (4.0 / 7.0))));
    (halvings * (2.0 * LN_2) - twice_log).sqrt()
}

/// A uniform point on the unit circle: 30 bits place it within 45° of the x axis, and two mirror it.
#[inline(always)]
fn direction(bits: u32) -> (f32, f32) {
    let angle = (bits | 3) as i32 as f32 * (FRAC_PI_2 / 4_294_967_296.0);
    let a2 = angle * angle;
    let sin = angle + angle * a2 * (-1.0 / 6.0 + a2 * (1.0 / 120.0 + a2 * (-1.0 / 5040.0)));
    let cos = 1.0 + a2 * (-0.5 + a2 * (1.0 / 24.0 + a2 * (-1.0 / 720.0 + a2 * (1.0 / 40320.0))));
    let cos = f32::from_bits(cos.to_bits() ^ (bits << 31));
    if bits & 2 == 0 { (cos, sin) } else { (sin, cos) }
}

impl Key {
    /// Fills `out` with normal deviates of standard deviation `sd`. A shorter `out` gets a prefix.
    pub fn fill_normal(self, sd: f32, out: &mut [f32]) {
        fill(self, sd, out);
    }

    /// So many of the deviates of [`Self::fill_normal`].
    pub(crate) fn normals(self, sd: f32, count: usize) -> Vec<f32> {
        let mut deviates = vec![0.0; count];
        fill(self, sd, &mut deviates);
        deviates
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_polynomials_match_the_functions_they_stand_for() {
        let ends = [0, 1, 2, u32::MAX - 300, u32::MAX];
        for bits in (0..u32::MAX).step_by(65_521).chain(ends) {
            let u = f64::from(((bits >> 1) | 1) as f32) / 2f64.powi(31);
            assert!((f64::from(radius(bits)) - (-2.0 * u.ln()).sqrt()).abs() < 2e-6, "{bits}");
            let (x, y) = direction(bits);
            assert!((x.hypot(y) - 1.0).abs() < 1e-6, "{bits}");
        }
    }

    #[test]
    fn deviates_are_normal_and_uncorrelated() {
        let mut values = vec![0.0; 1 << 22];
        Key::named(3, "test").fill_normal(1.0, &mut values);
        let n = values.len() as f64;
        // Every share below has a binomial standard error; 4.5 of them catch a missing quadrant or tail.
        for cut in [-4.0, -3.0, -2.0, -1.0, -0.3, 0.0, 0.5, 1.5, 2.5, 3.5] {
            let expected = 0.5 * libm::erfc(-cut / 2f64.sqrt());
            let share = values.iter().filter(|&&v| f64::from(v) < cut).count() as f64 / n;
            assert!((share - expected).abs() < 4.5 * (expected * (1.0 - expected) / n).sqrt(), "{cut}");
        }
        for lag in [1, BLOCKS, PAIRS, PAIRS + BLOCKS, TILE] {
            let pairs = || values.iter().zip(&values[lag..]).map(|(&a, &b)| (f64::from(a), f64::from(b)));
            assert!(pairs().map(|(a, b)| a * b).sum::<f64>().abs() < 4.5 * n.sqrt(), "{lag}");
            let squares: f64 = pairs().map(|(a, b)| (a * a - 1.0) * (b * b - 1.0)).sum();
            assert!(squares.abs() < 4.5 * 2.0 * n.sqrt(), "{lag}");
        }
    }

    #[test]
    fn the_vector_path_gives_the_bits_of_the_baseline() {
        for length in [1, 255, 256, 257, 90_001] {
            let key = Key::named(u64::MAX, "test").at(length as u32);
            let (mut fast, mut plain) = (vec![0.0; length], vec![0.0; length + 300]);
            fill(key, 0.2, &mut fast);
            fill::baseline(key, 0.2, &mut plain);
            assert!(fast.iter().zip(&plain).all(|(a, b)| a.to_bits() == b.to_bits()));
        }
    }
}
