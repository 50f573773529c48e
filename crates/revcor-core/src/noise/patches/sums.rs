//! Between the patches' weights and pixels, for analysis. Unlike stimuli, this is in single precision and not frozen.
//!
//! A wave down meets only two waves across, so a row of tiles is first collapsed to one line for each wave down.
//! That keeps the cost of a tile low, which matters on the coarse grids of the tests.

use super::frozen::RUN;

use super::frozen::{PATCHES, Patches, TERMS, WAVES, first_weight};
use crate::math::{add_run, add_scaled, convolve, vectorised};

/// Lines are a whole number of these long.
const STEP: usize = 16;

/// The two waves across that each wave down meets. The last two meet only one.
const PARTNERS: [[usize; 2]; WAVES] = [[5, 6], [3, 4], [3, 4], [1, 2], [1, 2], [0, 0], [0, 0]];

impl Patches {
    /// The field with these weights.
    pub(crate) fn render(&self, weights: &[f32]) -> Vec<f32> {
        let (width, stride) = (self.shape.width(), self.stride());
        let (mut field, mut lines) = (vec![0.0; self.shape.height() * stride], vec![0.0; WAVES * stride]);
        for scale in 0..self.scales() {
            let (weights, tiles) = (&weights[first_weight(scale)..], 1 << (2 * scale));
            let mut gains = vec![0.0; 2 * WAVES * tiles];
            for (patch, meeting, share) in self.meetings() {
                add_scaled(&mut gains[meeting * tiles..][..tiles], share, &weights[patch * tiles..]);
            }
            add_scale(self, scale, &gains, &mut lines, &mut field);
        }
        (1..self.shape.height()).for_each(|y| field.copy_within(y * stride..y * stride + width, y * width));
        field.truncate(self.shape.samples());
        field
    }

    /// An image's dot product with each patch. Its product with any field is then that of these with the weights.
    pub(crate) fn loadings(&self, image: &[f32]) -> Vec<f32> {
        let (mut loadings, mut lines) = (vec![0.0; self.weights()], vec![0.0; WAVES * self.stride()]);
        for scale in 0..self.scales() {
            let (loadings, tiles) = (&mut loadings[first_weight(scale)..], 1 << (2 * scale));
            let mut matches = vec![0.0; 2 * WAVES * tiles];
            match_scale(self, scale, image, &mut lines, &mut matches);
            for (patch, meeting, share) in self.meetings() {
                add_scaled(&mut loadings[patch * tiles..][..tiles], share, &matches[meeting * tiles..]);
            }
        }
        loadings
    }

    /// The length of a line, with room for the last tile's last run.
    fn stride(&self) -> usize {
        (self.shape.width() + RUN).next_multiple_of(STEP)
    }

    /// For each term of each patch: the patch, the place of its two waves among [`PARTNERS`], and its factor.
    fn meetings(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let share = ((PATCHES * self.scales()) as f32).recip();
        let terms = TERMS.as_flattened().iter().enumerate().filter(|(_, term)| term.2 != 0.0);
        terms.map(move |(index, &(down, across, sign))| {
            (index / 2, 2 * down + usize::from(PARTNERS[down][0] != across), share * sign as f32)
        })
    }
}

vectorised! {
    /// `gains` are `[meeting][column][row]`.
    fn add_scale(patches: &Patches, scale: usize, gains: &[f32], lines: &mut [f32], field: &mut [f32]) {
        let (stride, tiles) = (patches.stride(), 1 << (2 * scale));
        for (row, down) in patches.down[scale].iter().enumerate().filter(|(_, down)| !down.runs.is_empty()) {
            lines.fill(0.0);
            for (column, across) in patches.across[scale].iter().enumerate() {
                let mut own = [[0.0; 2]; WAVES];
                for (meeting, gain) in own.as_flattened_mut().iter_mut().enumerate() {
                    *gain = gains[meeting * tiles + (column << scale) + row];
                }
                for (x, waves) in (across.start..).step_by(RUN).zip(&across.runs) {
                    for wave in 0..WAVES {
                        let out = lines[wave * stride + x..].first_chunk_mut().expect("room for a run");
                        // On a grid of blocks, a tile's first sample may be its neighbour's last.
                        let mut total = [0.0; RUN];
                        total[0] = out[0];
                        add_run(&mut total, own[wave][0], &waves[PARTNERS[wave][0]]);
                        add_run(&mut total, own[wave][1], &waves[PARTNERS[wave][1]]);
                        *out = total;
                    }
                }
            }
            let (lines, steps) = (lines.as_chunks::<STEP>().0, stride / STEP);
            let rows = field[down.start * stride..].chunks_exact_mut(stride).take(down.waves[0].len());
            for (y, out) in rows.enumerate() {
                let mut heights = [0.0; WAVES];
                for (height, wave) in heights.iter_mut().zip(&down.runs[y / RUN]) {
                    *height = wave[y % RUN];
                }
                for (x, sums) in out.as_chunks_mut().0.iter_mut().enumerate() {
                    let mut total = *sums;
                    for wave in 0..WAVES {
                        add_run(&mut total, heights[wave], &lines[wave * steps + x]);
                    }
                    *sums = total;
                }
            }
        }
    }
}

vectorised! {
    /// The transpose of [`add_scale`].
    fn match_scale(patches: &Patches, scale: usize, image: &[f32], lines: &mut [f32], matches: &mut [f32]) {
        let (width, stride, tiles) = (patches.shape.width(), patches.stride(), 1 << (2 * scale));
        let mut heights = Vec::new();
        for (row, down) in patches.down[scale].iter().enumerate() {
            for (line, wave) in lines.chunks_exact_mut(stride).zip(&down.waves) {
                heights.clear();
                heights.extend(wave.iter().map(|&height| height as f32));
                convolve(&image[down.start * width..], &heights, width, &mut line[..width]);
            }
            for (column, across) in patches.across[scale].iter().enumerate() {
                let matches = &mut matches[(column << scale) + row..];
                for (wave, (line, partners)) in lines.chunks_exact(stride).zip(PARTNERS).enumerate() {
                    let mut sums = [[0.0; RUN]; 2];
                    for (values, waves) in line[across.start..].as_chunks::<RUN>().0.iter().zip(&across.runs) {
                        for (sums, partner) in sums.iter_mut().zip(partners) {
                            for x in 0..RUN {
                                sums[x] += values[x] * waves[partner][x];
                            }
                        }
                    }
                    for (meeting, [a, b, c, d, e, f, g, h]) in (2 * wave..).zip(sums) {
                        matches[meeting * tiles] = ((a + e) + (c + g)) + ((b + f) + (d + h));
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::dot;
    use crate::random::Key;
    use crate::space::Shape;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn sums_are_the_stimuli_s_noise_and_loadings_their_transpose(
            width in 2usize..70, height in 16usize..50, scales in 1usize..5, window: bool, block in 1usize..4,
        ) {
            let patches = Patches::new(Shape::new(width, height)?, scales, window.then_some(6.0))?.in_blocks(block);
            let weights = patches.normal_weights(Key::named(1, "weights"));
            let (field, mut expected) = (patches.render(&weights), vec![0.0; patches.shape().samples()]);
            patches.fill(&Vec::from_iter(weights.iter().map(|&weight| f64::from(weight))), &mut expected);
            prop_assert_eq!(field.len(), expected.len());
            prop_assert!(field.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 1e-5));
            let energy = dot(&field, &field);
            prop_assert!((dot(&patches.loadings(&field), &weights) - energy).abs() < 1e-4 * energy);
        }
    }
}
