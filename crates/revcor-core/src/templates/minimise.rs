//! Limited-memory BFGS with a backtracking line search (Nocedal & Wright 2006, algorithms 7.4 and 3.1).

use std::collections::VecDeque;

use crate::math::algebra::{add_scaled, dot, scaled};

const MEMORY: usize = 8;
const MAX_STEPS: usize = 200;
const MAX_BACKTRACKS: usize = 25;

/// Moves `point` to a minimum of `loss`, which returns its value and writes its gradient. Returns the value.
///
/// `curvatures` is a rough diagonal of the Hessian. The search ends when two steps in a row gain less than
/// `tolerance`.
pub(super) fn minimise(
    point: &mut Vec<f64>,
    curvatures: &[f64],
    tolerance: f64,
    mut loss: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> f64 {
    let mut gradient = vec![0.0; point.len()];
    let mut value = loss(point, &mut gradient);
    let mut history = VecDeque::new();
    let mut small_gains = 0;
    for _ in 0..MAX_STEPS {
        let direction = descent(&gradient, curvatures, &history);
        let slope = dot(&direction, &gradient);
        let mut next_gradient = vec![0.0; point.len()];
        let mut lengths = std::iter::successors(Some(1.0), |length| Some(0.3 * length)).take(MAX_BACKTRACKS);
        let accepted = lengths.find_map(|length| {
            let mut next = point.clone();
            add_scaled(&mut next, length, &direction);
            let next_value = loss(&next, &mut next_gradient);
            // The slack stops rounding error from failing every length at the minimum.
            (next_value <= value + 1e-4 * length * slope + 0.1 * tolerance)
                .then_some((length, next, next_value))
        });
        let Some((length, next, next_value)) = accepted else { break };

        let step = scaled(&direction, length);
        let mut change = next_gradient.clone();
        add_scaled(&mut change, -1.0, &gradient);
        let product = dot(&step, &change);
        if product > 1e-12 {
            history.truncate(MEMORY - 1);
            history.push_front(Step { step, change, product });
        }
        small_gains = if value - next_value < tolerance { small_gains + 1 } else { 0 };
        (*point, value, gradient) = (next, next_value, next_gradient);
        if small_gains == 2 {
            break;
        }
    }
    value
}

/// The loss under independent normal priors. Turns `gradient` from the log likelihood's into the loss's.
pub(super) fn negative_log_posterior(
    log_likelihood: f64,
    point: &[f64],
    means: &[f64],
    precisions: &[f64],
    gradient: &mut [f64],
) -> f64 {
    let mut loss = -log_likelihood;
    for (i, gradient) in gradient.iter_mut().enumerate() {
        let offset = point[i] - means[i];
        loss += precisions[i] * offset * offset / 2.0;
        *gradient = precisions[i] * offset - *gradient;
    }
    loss
}

/// A past step, the change of the gradient over it, and their dot product.
struct Step {
    step: Vec<f64>,
    change: Vec<f64>,
    product: f64,
}

/// The two-loop recursion, with the newest step first in `history`.
fn descent(gradient: &[f64], curvatures: &[f64], history: &VecDeque<Step>) -> Vec<f64> {
    let mut direction = scaled(gradient, -1.0);
    let mut weights = Vec::with_capacity(history.len());
    for past in history {
        let weight = dot(&past.step, &direction) / past.product;
        add_scaled(&mut direction, -weight, &past.change);
        weights.push(weight);
    }
    let scale = history.front().map_or(1.0, |last| {
        last.product / last.change.iter().zip(curvatures).map(|(y, curvature)| y * y / curvature).sum::<f64>()
    });
    direction.iter_mut().zip(curvatures).for_each(|(value, curvature)| *value *= scale / curvature);
    for (past, weight) in history.iter().zip(weights).rev() {
        let correction = weight - dot(&past.change, &direction) / past.product;
        add_scaled(&mut direction, correction, &past.step);
    }
    direction
}
