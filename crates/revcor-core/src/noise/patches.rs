//! Sinusoid and Gabor noise (Mangini & Biederman 2004; Dotsch & Todorov 2012). The result is frozen.
//!
//! Scale `l` cuts a square into `2^l × 2^l` tiles. A tile has 12 patches, of six orientations and two phases,
//! and the noise is the mean of `weight × patch` over the patches that cover a pixel. Every patch is a sum of
//! products of a row wave and a column wave, and seven waves serve all of them. So a tile is `Yᵀ C X`, with
//! a 7 × 7 matrix `C` that follows from its weights.

use std::f64::consts::TAU;

use crate::kernel::vectorised;
use crate::{Error, Shape, within};

/// The waves along one axis: the window alone, and its sine and cosine at three frequencies.
pub(crate) const WAVES: usize = 7;
/// Patches in a tile.
pub(crate) const PATCHES: usize = 12;

/// A tile's matrix `C`, as `[wave down][wave across]`.
pub(crate) type Mixture = [[f64; WAVES]; WAVES];

/// One tile's waves along an axis of the picture.
#[derive(Clone, Debug)]
pub(crate) struct Strip {
    /// The first sample that it covers.
    pub start: usize,
    pub waves: [Vec<f64>; WAVES],
}

/// The patches of one size, ready to be weighted.
#[derive(Clone, Debug)]
pub struct Patches {
    shape: Shape,
    window: Option<f64>,
    /// As `[scale][tile]`.
    pub(crate) across: Vec<Vec<Strip>>,
    pub(crate) down: Vec<Vec<Strip>>,
}

impl Patches {
    /// `window` is the standard deviation of Gabor noise in pixels, and `None` for sinusoids. A `shape` that
    /// is not a square of whole tiles is cut from the middle of the next larger one.
    ///
    /// # Errors
    /// Fails if the finest tiles would be under 2 pixels wide, or if `window` is impossible.
    pub fn new(shape: Shape, scales: usize, window: Option<f64>) -> Result<Self, Error> {
        let longest = shape.width().max(shape.height());
        if shape.is_line() {
            return Err(Error::setting("size", shape, "that of a picture, for sinusoid or Gabor noise"));
        }
        within("scales", scales, 1..=(longest.ilog2() as usize).min(7))?;
        window.map(|sigma| within("sigma", sigma, 0.1..=10_000.0)).transpose()?;
        let side = longest.next_multiple_of(1 << (scales - 1));
        let axis = |length: usize| {
            let scale = |scale: usize| {
                let strip = |tile| Strip::new(side >> scale, tile, (side - length) / 2, length, window);
                (0..1 << scale).map(strip).collect()
            };
            (0..scales).map(scale).collect()
        };
        Ok(Self { shape, window, across: axis(shape.width()), down: axis(shape.height()) })
    }

    /// The same noise, summed over square blocks.
    pub(crate) fn in_blocks(&self, side: usize) -> Self {
        let axis = |scales: &[Vec<Strip>]| {
            scales.iter().map(|strips| strips.iter().map(|strip| strip.in_blocks(side)).collect()).collect()
        };
        Self {
            shape: Shape::grid(self.shape.width().div_ceil(side), self.shape.height().div_ceil(side)),
            window: self.window,
            across: axis(&self.across),
            down: axis(&self.down),
        }
    }

    /// The size of a field.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// How many sizes of tile there are.
    pub fn scales(&self) -> usize {
        self.across.len()
    }

    /// The standard deviation of Gabor noise's window.
    pub fn window(&self) -> Option<f64> {
        self.window
    }

    /// How many weights a field has: 4,092 for five scales.
    pub fn weights(&self) -> usize {
        first_weight(self.scales())
    }

    /// The matrix of the tile in this row and column.
    pub(crate) fn mixture(&self, weights: &[f64], scale: usize, row: usize, column: usize) -> Mixture {
        let share = ((PATCHES * self.scales()) as f64).recip();
        let mut mixture = [[0.0; WAVES]; WAVES];
        for patch in 0..PATCHES {
            let weight = share * weights[weight_index(scale, patch, row, column)];
            patch_terms(patch)
                .into_iter()
                .for_each(|(down, across, sign)| mixture[down][across] += sign * weight);
        }
        mixture
    }

    /// Gives `take` each row of the noise with these weights, from the top.
    pub fn rows(&self, weights: &[f64], mut take: impl FnMut(usize, &[f64])) {
        let tile_row = |scale: usize, row| {
            (0..1 << scale).map(|column| self.mixture(weights, scale, row, column)).collect()
        };
        let mixtures: Vec<Vec<Vec<Mixture>>> = (0..self.scales())
            .map(|scale| (0..1 << scale).map(|row| tile_row(scale, row)).collect())
            .collect();
        let mut line = vec![0.0; self.shape.width()];
        for y in 0..self.shape.height() {
            line.fill(0.0);
            for ((down, across), mixtures) in self.down.iter().zip(&self.across).zip(&mixtures) {
                for (strip, mixtures) in down.iter().zip(mixtures) {
                    if let Some(at) = y.checked_sub(strip.start).filter(|&at| at < strip.waves[0].len()) {
                        add_tiles(
                            std::array::from_fn(|wave| strip.waves[wave][at]),
                            mixtures,
                            across,
                            &mut line,
                        );
                    }
                }
            }
            take(y, &line);
        }
    }

    /// Writes the noise with these weights to `out`.
    pub fn fill(&self, weights: &[f64], out: &mut [f32]) {
        self.rows(weights, |y, line| narrow(line, &mut out[y * line.len()..][..line.len()]));
    }

    /// The mean variance of a sample, if the weights are independent and have a variance of 1.
    pub fn mean_variance(&self) -> f64 {
        // The two phases of an orientation add up to the square of the window.
        let energy = |strips: &[Strip]| {
            strips.iter().flat_map(|strip| &strip.waves[0]).map(|window| window * window).sum::<f64>()
        };
        let total: f64 =
            self.down.iter().zip(&self.across).map(|(down, across)| energy(down) * energy(across)).sum();
        total * (PATCHES / 2) as f64 / ((PATCHES * self.scales()).pow(2) * self.shape.samples()) as f64
    }
}

fn first_weight(scale: usize) -> usize {
    4 * ((1 << (2 * scale)) - 1)
}

/// Where a patch's weight lies. The order is rcicr's.
pub(crate) fn weight_index(scale: usize, patch: usize, row: usize, column: usize) -> usize {
    first_weight(scale) + (((patch << scale) + column) << scale) + row
}

/// A patch as two products: the wave down, the wave across, and the sign.
pub(crate) fn patch_terms(patch: usize) -> [(usize, usize, f64); 2] {
    // For each orientation: the frequency across, with its sign, and the frequency down.
    const FREQUENCIES: [(i32, i32); 6] = [(3, 0), (2, 1), (1, 2), (0, 3), (-1, 2), (-2, 1)];
    let (across, down) = FREQUENCIES[patch / 2];
    let cosine = |frequency: i32| (2 * frequency.unsigned_abs() as usize, 1.0);
    let sine = |frequency: i32| (cosine(frequency).0.saturating_sub(1), f64::from(frequency.signum()));
    let product =
        |down: (usize, f64), across: (usize, f64), sign: f64| (down.0, across.0, sign * down.1 * across.1);
    if patch.is_multiple_of(2) {
        [product(cosine(down), sine(across), 1.0), product(sine(down), cosine(across), 1.0)]
    } else {
        [product(cosine(down), cosine(across), 1.0), product(sine(down), sine(across), -1.0)]
    }
}

impl Strip {
    /// Tile number `tile` of `side` pixels, on an axis that shows `length` pixels from `first` on.
    fn new(side: usize, tile: usize, first: usize, length: usize, window: Option<f64>) -> Self {
        let cycles = if window.is_some() { 1.5 } else { 2.0 };
        let shown = (tile * side).max(first)..((tile + 1) * side).min(first + length);
        let value = |wave: usize, pixel: usize| {
            let place = (pixel - tile * side) as f64 / (side - 1) as f64;
            let spread = |sigma: f64| (place - 0.5) * side as f64 / sigma;
            let gain = window.map_or(1.0, |sigma| libm::exp(-0.5 * spread(sigma) * spread(sigma)));
            let angle = TAU * cycles * [0.0, 0.5, libm::sqrt(0.75), 1.0][wave.div_ceil(2)] * place;
            // Far tails are cut, because arithmetic on subnormal numbers is very slow.
            let gain = if gain < 1e-15 { 0.0 } else { gain };
            gain * if wave.is_multiple_of(2) { libm::cos(angle) } else { libm::sin(angle) }
        };
        let waves = std::array::from_fn(|wave| shown.clone().map(|pixel| value(wave, pixel)).collect());
        Self { start: (shown.start - first).min(length), waves }
    }

    fn in_blocks(&self, side: usize) -> Self {
        let start = self.start / side;
        let summed = |wave: &Vec<f64>| {
            let mut sums = Vec::new();
            for (sample, value) in (self.start..).zip(wave) {
                sums.resize(sample / side - start + 1, 0.0);
                sums[sample / side - start] += value;
            }
            sums
        };
        Self { start, waves: self.waves.each_ref().map(summed) }
    }
}

vectorised! {
    /// Adds one line of a row of tiles, where the waves down have the values `down`.
    fn add_tiles(down: [f64; WAVES], mixtures: &[Mixture], strips: &[Strip], line: &mut [f64]) {
        for (mixture, strip) in mixtures.iter().zip(strips) {
            let mut gains = [0.0; WAVES];
            for (row, down) in mixture.iter().zip(down) {
                for wave in 0..WAVES {
                    gains[wave] += down * row[wave];
                }
            }
            let (length, waves) = (strip.waves[0].len(), &strip.waves);
            let line = &mut line[strip.start..][..length];
            let (a, b, c, d) = (&waves[0][..length], &waves[1][..length], &waves[2][..length], &waves[3][..length]);
            let (e, f, g) = (&waves[4][..length], &waves[5][..length], &waves[6][..length]);
            for x in 0..length {
                line[x] += ((gains[0] * a[x] + gains[1] * b[x]) + (gains[2] * c[x] + gains[3] * d[x]))
                    + ((gains[4] * e[x] + gains[5] * f[x]) + gains[6] * g[x]);
            }
        }
    }
}

vectorised! {
    fn narrow(line: &[f64], out: &mut [f32]) {
        for (out, &value) in out.iter_mut().zip(line) {
            *out = value as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;
    use crate::smooth::Blocks;

    fn random_field(patches: &Patches) -> (Vec<f64>, Vec<f32>) {
        let mut generator = Key::named(1, "weights").generator();
        let weights: Vec<f64> = (0..patches.weights()).map(|_| generator.normal()).collect();
        let mut field = vec![0.0; patches.shape().samples()];
        patches.fill(&weights, &mut field);
        (weights, field)
    }

    #[test]
    fn the_separable_form_equals_the_sum_of_patches() -> Result<(), Error> {
        let (weights, field) = random_field(&Patches::new(Shape::new(24, 24)?, 3, Some(7.0))?);
        for (pixel, &value) in field.iter().enumerate() {
            let term = |scale: usize, patch: usize| {
                let (side, (x, y)) = (24 >> scale, (pixel % 24, pixel / 24));
                let [u, v] = [x, y].map(|at| (at % side) as f64 / (side - 1) as f64);
                let window =
                    (-((u - 0.5).powi(2) + (v - 0.5).powi(2)) / (2.0 * (7.0 / side as f64).powi(2))).exp();
                let (sin, cos) = ((patch / 2 * 30) as f64).to_radians().sin_cos();
                let angle = TAU * (1.5 * (cos * u + sin * v) + (patch % 2) as f64 / 4.0);
                weights[weight_index(scale, patch, y / side, x / side)] * window * angle.sin()
            };
            let sum: f64 = (0..3)
                .flat_map(|scale| (0..12).map(move |patch| (scale, patch)))
                .map(|(scale, patch)| term(scale, patch))
                .sum();
            assert!((sum / 36.0 - f64::from(value)).abs() < 1e-7);
        }
        Ok(())
    }

    #[test]
    fn blocks_of_a_cut_field_are_its_sums() -> Result<(), Error> {
        let patches = Patches::new(Shape::new(23, 50)?, 4, None)?;
        let expected = Blocks::new(patches.shape(), 3).sums(&random_field(&patches).1);
        let found = random_field(&patches.in_blocks(3)).1;
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-5));
        Ok(())
    }
}
