//! A person may use the others' template, but stress or ignore a part of it.
//!
//! That difference has the part's shape, which strokes would have to find afresh. Here it costs one number:
//! the estimate is averaged over no change and a change of gain in each of some soft regions.

use crate::math::approx::exp;
use crate::math::{add_scaled, dot, log_sum_exp, minus};
use crate::space::Shape;

/// The regions lie on grids with this many along each axis.
const GRIDS: [usize; 3] = [2, 3, 5];
/// How many regions may change.
const PASSES: usize = 2;

/// `shared` in each region, and fading to 0 around it.
fn parts(shape: Shape, shared: &[f32]) -> impl Iterator<Item = Vec<f32>> {
    let cells = move |cells: usize| {
        (0..if shape.is_line() { cells } else { cells * cells }).map(move |cell| (cells, cell))
    };
    GRIDS.into_iter().flat_map(cells).map(move |(cells, cell)| {
        let profile = |samples: usize, index: usize| -> Vec<f32> {
            let offset = |i: usize| (i as f32 + 0.5) * cells as f32 / samples as f32 - index as f32 - 0.5;
            (0..samples)
                .map(|i| if samples == 1 { 1.0 } else { exp(-(1.3 * offset(i)).powi(4).min(12.0)) })
                .collect()
        };
        let (across, down) = (profile(shape.width(), cell % cells), profile(shape.height(), cell / cells));
        let rows = shared.chunks_exact(shape.width()).zip(down);
        rows.flat_map(|(row, down)| row.iter().zip(&across).map(move |(value, across)| value * across * down))
            .collect()
    })
}

/// Adds to `own`, the fit to a `z` that holds none of `shared` as a whole, the changes of emphasis that `z`
/// supports. `seen` multiplies a template by the noise's covariance.
pub(super) fn add_changes(
    shape: Shape,
    z: &[f32],
    shared: &[f32],
    seen: impl Fn(&[f32]) -> Vec<f32>,
    own: &mut [f32],
) {
    let seen_shared = seen(shared);
    let whole = dot(shared, &seen_shared);
    if whole < 1.0 {
        return;
    }
    let changes: Vec<(Vec<f32>, f32)> = parts(shape, shared)
        .map(|mut part| {
            let share = dot(&part, &seen_shared) / whole;
            add_scaled(&mut part, -share, shared);
            // The change of gain has a standard normal prior.
            let precision = dot(&part, &seen(&part)) + 1.0;
            (part, precision)
        })
        .collect();
    for _ in 0..PASSES {
        let rest = minus(z, &seen(own));
        let scores: Vec<f32> = changes.iter().map(|(change, _)| dot(change, &rest)).collect();
        let log_odds = scores.iter().zip(&changes).map(|(&score, &(_, precision))| {
            0.5 * f64::from(score * score / precision - libm::logf(precision))
                - libm::log(changes.len() as f64)
        });
        let total = log_sum_exp(log_odds.clone().chain([0.0]));
        for ((log_odds, score), (change, precision)) in log_odds.zip(&scores).zip(&changes) {
            add_scaled(own, exp((log_odds - total) as f32) * score / precision, change);
        }
    }
}
