//! The coarse grid that a face is fitted on, and the noise there. Its finest patches have 32 cycles across.

use rayon::prelude::*;

use crate::estimate::face_filter::blocks_across;
use crate::math::{add_scaled, confined, inverse_sd, rescaled, transposed};
use crate::noise::{PATCHES, Patches, weight_index};
use crate::random::Key;
use crate::space::{Grid, Shape};

pub(super) struct FaceGrid {
    region: Vec<bool>,
    blocks: Grid,
    patches: Patches,
    /// Whether most of each cell is in the region.
    pub inside: Vec<bool>,
    /// What gives a cell's sum of noise the scale of the mean of z there.
    unit: f32,
}

impl FaceGrid {
    pub fn new(patches: &Patches, region: &[bool]) -> Self {
        let blocks = blocks_across(patches.shape(), 64);
        Self {
            region: region.to_vec(),
            blocks,
            patches: patches.in_blocks(blocks.side()),
            inside: blocks.inside(region),
            unit: inverse_sd(patches.mean_variance() / 3.0) / blocks.side().pow(2) as f32,
        }
    }

    pub fn shape(&self) -> Shape {
        self.blocks.shape()
    }

    pub fn field(&self, weights: &[f32]) -> Vec<f32> {
        confined(rescaled(self.patches.render(weights), self.unit), &self.inside)
    }

    pub fn noise(&self, key: Key) -> Vec<f32> {
        self.field(&self.patches.normal_weights(key))
    }

    /// Fields whose outer products add up to the noise's covariance. Each has one kind of patch, with random signs, in
    /// tiles so far apart that a spot seldom feels two. As many fields of the noise itself would be 10% off.
    pub fn parts(&self, key: Key) -> Vec<Vec<f32>> {
        /// For the coarsest scales, the tiles from one to the next: down and across. Spots hardly feel finer ones.
        const PERIODS: [[usize; 2]; 4] = [[1, 1], [2, 2], [2, 4], [2, 2]];
        let mut kinds = Vec::new();
        for scale in 0..self.patches.scales() {
            let [down, across] = PERIODS.get(scale).copied().unwrap_or([1, 1]);
            for kind in 0..PATCHES * down * across {
                kinds.push((scale, kind % PATCHES, kind / PATCHES, [down, across]));
            }
        }
        let part = |number: usize| {
            let (scale, patch, first, [down, across]) = kinds[number];
            let (mut weights, mut chance) =
                (vec![0.0; self.patches.weights()], key.at(number as u32).generator());
            for row in (first / across..1 << scale).step_by(down) {
                for column in (first % across..1 << scale).step_by(across) {
                    weights[weight_index(scale, patch, row, column)] =
                        [1.0, -1.0][chance.below(2)] / 3f32.sqrt();
                }
            }
            self.field(&weights)
        };
        (0..kinds.len()).into_par_iter().map(part).collect()
    }

    /// The template times the noise's covariance: the mean of its z image.
    pub fn seen(&self, template: &[f32]) -> Vec<f32> {
        let weights = self.patches.loadings(&confined(template.to_vec(), &self.inside));
        self.field(&rescaled(weights, self.unit / 3.0))
    }

    pub fn reduced(&self, z: &[f32]) -> Vec<f32> {
        confined(rescaled(self.blocks.sums(z), (self.blocks.side().pow(2) as f32).recip()), &self.inside)
    }

    /// The weights on pixels that do what `template` does on cells. Straight lines between cells would show as facets.
    pub fn enlarged(&self, template: &[f32]) -> Vec<f32> {
        let (field, grid, side) = (self.blocks.field(), self.shape(), self.blocks.side());
        let columns = stretched(&transposed(template, grid.width()), grid.height(), side, field.width());
        let rows = transposed(&columns, grid.height());
        confined(stretched(&rows, field.width(), side, field.height()), &self.region)
    }
}

/// `height` rows on a Catmull-Rom spline through `rows`, each of which stands for `side` of them and shares its value out.
fn stretched(rows: &[f32], width: usize, side: usize, height: usize) -> Vec<f32> {
    let (mut out, last) = (vec![0.0; width * height], rows.len() / width - 1);
    for (y, line) in out.chunks_exact_mut(width).enumerate() {
        let place = ((y as f32 + 0.5) / side as f32 - 0.5).max(0.0);
        let (after, before) = (place.fract(), 1.0 - place.fract());
        let near = |distance: f32| 1.0 + distance * distance * (1.5 * distance - 2.5);
        let weights =
            [-0.5 * after * before * before, near(after), near(before), -0.5 * before * after * after];
        for (step, weight) in weights.into_iter().enumerate() {
            let row = (place as usize + step).saturating_sub(1).min(last);
            add_scaled(line, weight / side as f32, &rows[row * width..]);
        }
    }
    out
}
