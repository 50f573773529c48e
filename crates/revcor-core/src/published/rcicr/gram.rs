//! Dot products of noise fields over their pixels, without drawing any.
//!
//! Two patches overlap only if the tile of one lies within the other's, and each is a sum of products of a
//! wave across and a wave down. So `⟨nᵢ, nⱼ⟩ = wᵢᵀ L wⱼ`, where `w` is a field's weights and `L` has a
//! 12 × 12 block for each two tiles that overlap, which follows from dot products of waves.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayViewMut2, s};
use rayon::prelude::*;

use super::fields::PatchSet;
use crate::math::algebra::dot;
use crate::math::{matrix_view, vectorised};
use crate::noise::{PATCHES, PatchMixture, PatchStrip, Patches, TERMS, weight_index};
use crate::sums::Choice;

/// Fields that go into one matrix product.
const BLOCK_ROWS: usize = 96;

/// `L`, for weights that are ordered by tile and then by patch.
struct Overlaps {
    /// Where each of those weights lies in a field's own order.
    order: Vec<usize>,
    /// The sum of each patch over its pixels.
    sums: Vec<f64>,
    blocks: Vec<Block>,
}

pub(super) struct Block {
    tile: usize,
    other: usize,
    /// As `[the other's patch][the tile's patch]`.
    products: [[f64; PATCHES]; PATCHES],
}

/// The dot products of a strip's waves with those of a strip that contains it, as `[inner][outer]`.
fn wave_products(inner: &PatchStrip, outer: &PatchStrip) -> PatchMixture {
    let offset = inner.start.saturating_sub(outer.start).min(outer.waves[0].len());
    inner.waves.each_ref().map(|inner| outer.waves.each_ref().map(|outer| dot(inner, &outer[offset..])))
}

impl Overlaps {
    fn new(patches: &Patches) -> Self {
        let share = ((PATCHES * patches.scales()) as f64).recip();
        let number =
            |scale: usize, row: usize, column: usize| ((1 << (2 * scale)) - 1) / 3 + (row << scale) + column;
        let mut overlaps = Self { order: Vec::new(), sums: Vec::new(), blocks: Vec::new() };
        for scale in 0..patches.scales() {
            let tables = |strips: &[Vec<PatchStrip>]| -> Vec<Vec<PatchMixture>> {
                let products = |tile: usize, up: usize| {
                    wave_products(&strips[scale][tile], &strips[scale - up][tile >> up])
                };
                (0..1 << scale).map(|tile| (0..=scale).map(|up| products(tile, up)).collect()).collect()
            };
            let (down, across) = (tables(&patches.down), tables(&patches.across));
            for (row, column) in
                (0..1 << scale).flat_map(|row| (0..1 << scale).map(move |column| (row, column)))
            {
                let total = |strips: &[Vec<PatchStrip>], tile: usize, wave: usize| {
                    strips[scale][tile].waves[wave].iter().sum::<f64>()
                };
                for (patch, terms) in TERMS.into_iter().enumerate() {
                    let terms = terms.map(|(y, x, sign)| {
                        sign * total(&patches.down, row, y) * total(&patches.across, column, x)
                    });
                    overlaps.order.push(weight_index(scale, patch, row, column));
                    overlaps.sums.push(share * (terms[0] + terms[1]));
                }
                for up in 0..=scale {
                    let (tile, other) =
                        (number(scale, row, column), number(scale - up, row >> up, column >> up));
                    let products = patch_products(&down[row][up], &across[column][up], share * share);
                    overlaps.blocks.push(Block { tile, other, products });
                    if up > 0 {
                        let products = std::array::from_fn(|patch| products.map(|products| products[patch]));
                        overlaps.blocks.push(Block { tile: other, other: tile, products });
                    }
                }
            }
        }
        overlaps
    }
}

fn patch_products(down: &PatchMixture, across: &PatchMixture, gain: f64) -> [[f64; PATCHES]; PATCHES] {
    let product = |outer: usize, inner: usize| {
        let with = |(y, x, sign): (usize, usize, f64)| {
            TERMS[outer].map(|(v, u, other)| sign * other * down[y][v] * across[x][u])
        };
        gain * TERMS[inner].into_iter().flat_map(with).sum::<f64>()
    };
    std::array::from_fn(|outer| std::array::from_fn(|inner| product(outer, inner)))
}

vectorised! {
    /// `out += L · weights`, for a few fields of so many tiles.
    fn add_overlaps(blocks: &[Block], tiles: usize, weights: &[[f64; PATCHES]], out: &mut [[f64; PATCHES]]) {
        for block in blocks {
            for (weights, out) in weights.chunks_exact(tiles).zip(out.chunks_exact_mut(tiles)) {
                let mut sums = [0.0; PATCHES];
                for (products, weight) in block.products.iter().zip(&weights[block.other]) {
                    for patch in 0..PATCHES {
                        sums[patch] += weight * products[patch];
                    }
                }
                let mut total = out[block.tile];
                for patch in 0..PATCHES {
                    total[patch] += sums[patch];
                }
                out[block.tile] = total;
            }
        }
    }
}

/// The dot product of each of some fields with each.
pub(super) struct Gram {
    rows: Vec<u32>,
    products: Vec<f64>,
    /// The sum of each field over its pixels.
    sums: Vec<f64>,
    pixels: f64,
}

impl Gram {
    /// `rows` ascend.
    pub fn new(fields: PatchSet<'_>, rows: &[u32]) -> Self {
        let (overlaps, count, length) = (Overlaps::new(fields.patches), rows.len(), fields.patches.weights());
        let mut weights = vec![0.0; count * length];
        weights.par_chunks_mut(length).zip(rows).for_each(|(out, &row)| {
            let own = fields.set.kept_weights(row);
            out.iter_mut().zip(&overlaps.order).for_each(|(out, &place)| *out = own[place]);
        });
        let (all, mut products) = (matrix_view(&weights, length), vec![0.0; count * count]);
        let blocks = products.par_chunks_mut(BLOCK_ROWS * count).zip(weights.par_chunks(BLOCK_ROWS * length));
        blocks.enumerate().with_max_len(1).for_each(|(block, (out, weights))| {
            let mut spread = vec![0.0; weights.len()];
            for (weights, out) in weights.chunks(8 * length).zip(spread.chunks_mut(8 * length)) {
                let (weights, out) = (weights.as_chunks().0, out.as_chunks_mut().0);
                add_overlaps(&overlaps.blocks, length / PATCHES, weights, out);
            }
            let spread = matrix_view(&spread, length);
            let mut out = ArrayViewMut2::from_shape((spread.nrows(), count), out).expect("whole rows");
            // The matrix is symmetric, so what lies past this block's diagonal is copied below.
            let end = block * BLOCK_ROWS + spread.nrows();
            let earlier = all.slice(s![..end, ..]);
            general_mat_mul(1.0, &spread, &earlier.t(), 0.0, &mut out.slice_mut(s![.., ..end]));
        });
        for (i, j) in (0..count).flat_map(|i| (0..i).map(move |j| (i, j))) {
            products[j * count + i] = products[i * count + j];
        }
        let sums = weights.chunks(length).map(|weights| dot(weights, &overlaps.sums)).collect();
        Self { rows: rows.to_vec(), products, sums, pixels: fields.patches.shape().samples() as f64 }
    }

    fn place(&self, row: u32) -> usize {
        self.rows.binary_search(&row).expect("the row is one of the matrix's")
    }

    /// The Gram matrix of some of these rows.
    pub fn part(&self, rows: &[u32]) -> Self {
        let places: Vec<usize> = rows.iter().map(|&row| self.place(row)).collect();
        let pick = |values: &[f64], out: &mut Vec<f64>| out.extend(places.iter().map(|&place| values[place]));
        let (mut products, mut sums) = (Vec::with_capacity(rows.len() * rows.len()), Vec::new());
        places.iter().for_each(|&place| pick(self.line(place), &mut products));
        pick(&self.sums, &mut sums);
        Self { rows: rows.to_vec(), products, sums, pixels: self.pixels }
    }

    /// One field's product with each.
    pub fn line(&self, place: usize) -> &[f64] {
        &self.products[place * self.rows.len()..][..self.rows.len()]
    }

    /// The root of the sum of squared pixels of `Σ weight · field`.
    pub fn norm(&self, weights: &[f64]) -> f64 {
        let terms = (0..).zip(weights).map(|(place, weight)| weight * dot(self.line(place), weights));
        terms.sum::<f64>().max(0.0).sqrt()
    }

    /// After each choice, Pearson's r over pixels between the image so far and the image of all choices.
    /// It is NaN where either is flat.
    pub fn cumulative_correlation(&self, choices: &[Choice]) -> Vec<f64> {
        let covariance = |place: usize, weights: &[f64], sum: f64| {
            dot(self.line(place), weights) - self.sums[place] * sum / self.pixels
        };
        let mut last = vec![0.0; self.rows.len()];
        choices.iter().for_each(|choice| last[self.place(choice.row)] += choice.response);
        let last_sum = dot(&last, &self.sums);
        let with_last: Vec<f64> = (0..last.len()).map(|place| covariance(place, &last, last_sum)).collect();
        let last_variance = dot(&last, &with_last);

        let (mut so_far, mut sum, mut variance, mut shared) = (vec![0.0; last.len()], 0.0, 0.0, 0.0);
        let step = |&Choice { row, response }: &Choice| {
            let place = self.place(row);
            let own =
                response * response * (self.line(place)[place] - self.sums[place].powi(2) / self.pixels);
            variance += 2.0 * response * covariance(place, &so_far, sum) + own;
            so_far[place] += response;
            sum += response * self.sums[place];
            shared += response * with_last[place];
            // Choices that cancel leave rounding error alone.
            if variance > 1e-9 * own { shared / (variance * last_variance).sqrt() } else { f64::NAN }
        };
        choices.iter().map(step).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use crate::noise::{Noise, NoiseModel, Supply};
    use crate::random::Key;
    use crate::space::Shape;

    #[test]
    fn products_and_sums_equal_those_of_the_pixels() -> Result<(), Error> {
        // The second is cut from a square, so that some of its tiles are partly or wholly outside.
        for (width, height, scales, window) in [(32, 32, 5, None), (11, 50, 4, Some(6.0))] {
            let patches = Patches::new(Shape::new(width, height)?, scales, window)?;
            let set = Noise::new(NoiseModel::Patches(patches.clone()))
                .supplied(Supply::Seeded(Key::named(1, "g"), 200))?;
            let rows: Vec<u32> = (0..200).collect();
            let gram = Gram::new(PatchSet::new(&set).unwrap(), &rows).part(&[3, 127, 128, 199]);
            let images: Vec<_> = gram.rows.iter().map(|&row| patches.image(&set.weights(row))).collect();
            for (i, image) in images.iter().enumerate() {
                assert!((gram.sums[i] - image.iter().sum::<f64>()).abs() < 1e-10);
                assert!(
                    gram.line(i)
                        .iter()
                        .zip(&images)
                        .all(|(product, other)| (product - dot(image, other)).abs() < 1e-10)
                );
            }
        }
        Ok(())
    }
}
