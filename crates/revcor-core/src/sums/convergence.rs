//! How the image settles as trials accumulate.

use rayon::prelude::*;

use super::images::ImageSums;
use crate::math::{add_scaled, correlation, plus_scaled, selected};
use crate::space::{Blur, Grid, Shape};

/// The image from the first part of everyone's trials. Correlations are over the region and all categories.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConvergenceStep {
    /// How many trials it has.
    pub trials: usize,
    /// Its correlation with the final image, which ends at 1 even for pure noise.
    pub with_final: f64,
    /// The correlation between its two independent halves, which stays near 0 for pure noise.
    pub between_halves: f64,
    /// Its correlation with a model observer's truth, if there is one.
    pub with_truth: Option<f64>,
}

/// `sigmas` smooths each column's image. `truth` has a map for each column, or is empty.
pub(crate) fn convergence(
    images: &ImageSums<'_>,
    shape: Shape,
    sigmas: &[f64],
    region: &[bool],
    truth: &[Vec<f32>],
) -> Vec<ConvergenceStep> {
    let is_whole = !region.contains(&false);
    let inside = |map: Vec<f32>| if is_whole { map } else { selected(&map, region) };
    let joined = |map: &(dyn Fn(usize) -> Vec<f32> + Sync)| -> Vec<f32> {
        let smoothed = |column: usize| {
            let (sigma, map) = (sigmas[column], map(column));
            match Grid::new(shape, (sigma / 2.0) as usize) {
                _ if sigma == 0.0 => map,
                blocks if blocks.side() < 2 => Blur::new(sigma).of(shape, &map),
                blocks => blocks.interpolate(
                    &Blur::new(sigma / blocks.side() as f64).of(blocks.shape(), &blocks.sums(&map)),
                ),
            }
        };
        let columns = (0..images.layout.columns).into_par_iter().map(|column| inside(smoothed(column)));
        columns.collect::<Vec<_>>().concat()
    };
    let last = joined(&|column| images.sum(column));
    let truth: Vec<f32> =
        truth.iter().take(images.layout.columns).flat_map(|map| inside(map.clone())).collect();
    let (mut halves, mut trials) = ([vec![0.0; last.len()], vec![0.0; last.len()]], 0);
    let stages = (0..images.layout.stages).map(|stage| {
        trials += images.stage_trials[stage];
        for (half, sum) in halves.iter_mut().enumerate() {
            add_scaled(sum, 1.0, &joined(&|column| images.partial_sum(column, stage, half)));
        }
        let both = plus_scaled(&halves[0][..], 1.0, &halves[1]);
        ConvergenceStep {
            trials,
            with_final: correlation(&both, &last),
            between_halves: correlation(&halves[0], &halves[1]),
            with_truth: (!truth.is_empty()).then(|| correlation(&both, &truth)),
        }
    });
    stages.collect()
}
