//! Recorded noise whose successive rows are correlated: windows that overlap, or the frames of a movie.
//!
//! With the correlation `ρ(τ)` between rows that are `τ` apart, `Σ c n` has the variance `Σ_τ ρ(τ) Σ_t c_t c_(t+τ)`
//! (Bartlett 1946). So it is larger than for independent rows wherever the answers drift or come in bursts.

use rayon::prelude::*;

use super::twins::Sketch;
use crate::math::algebra::dot;

/// Rows that are farther apart count as independent.
const LONGEST_LAG: usize = 512;

pub(super) struct Serial {
    /// From a lag of 1, for as long as it is positive: the correlation of a sample, and that of a row's total.
    /// Windows that overlap have only the second.
    correlations: [Vec<f64>; 2],
}

type Product = fn(&Sketch, &Sketch) -> f32;

const OF_SAMPLES: Product = |a, b| a.sums.iter().zip(b.sums).map(|(a, b)| a * b).sum();
const OF_TOTALS: Product = |a, b| a.total * b.total;
const OF_ENERGIES: Product = |a, b| a.energy * b.energy;

/// The sum of the products of rows that are `lag` apart, and of their squares.
fn lagged(people: &[&[Sketch]], lag: usize, product: Product) -> [f64; 2] {
    let of_one = |own: &&[Sketch]| {
        let products = own.iter().zip(own.iter().skip(lag)).map(|(a, b)| f64::from(product(a, b)));
        products.fold([0.0; 2], |[sum, squares], product| [sum + product, squares + product * product])
    };
    let each: Vec<[f64; 2]> = people.par_iter().map(of_one).collect();
    [0, 1].map(|which| each.iter().map(|sums| sums[which]).sum())
}

impl Serial {
    /// `people` has each one's centred sketches, in the order of their trials.
    pub fn find(people: &[&[Sketch]]) -> Option<Self> {
        let rows: usize = people.iter().map(|own| own.len()).sum();
        let usual = rows / people.len();
        // In a file that is sorted by its answers, distant rows are as alike as neighbours. So they are the baseline.
        let is_correlated = |product: Product| {
            let [near, far] = [1, (usual / 16).max(2)].map(|lag| lagged(people, lag, product));
            near[0].abs() > 2.5 * near[1].sqrt() && (near[0] - far[0]).abs() > 2.5 * (near[1] + far[1]).sqrt()
        };
        if usual < 32 || ![OF_SAMPLES, OF_TOTALS, OF_ENERGIES].into_iter().any(is_correlated) {
            return None;
        }
        let correlations = [OF_SAMPLES, OF_TOTALS].map(|product| {
            let [whole, _] = lagged(people, 0, product);
            // Taking out each one's mean has lowered every correlation by the variance of that mean, which the
            // first round estimates. Products are also fewer at longer lags.
            let up_to_zero = |lowering: f64| {
                let lags = (1..=(usual / 4).min(LONGEST_LAG)).map(|lag| {
                    let [sum, squares] = lagged(people, lag, product);
                    let measured = sum / whole * usual as f64 / (usual - lag) as f64;
                    (lowering + (1.0 - lowering) * measured, squares.sqrt() / whole)
                });
                Vec::from_iter(lags.take_while(|(own, error)| own > error).map(|(own, _)| own))
            };
            up_to_zero((1.0 + 2.0 * up_to_zero(0.0).iter().sum::<f64>()) / usual as f64)
        });
        Some(Self { correlations })
    }

    /// How many times the variance for independent rows a sample of the sum under these weights has.
    pub fn inflation(&self, weights: &[f32]) -> f64 {
        let own = dot(weights, weights);
        if own > 0.0 { variance(&self.correlations[0], weights) / own } else { 1.0 }
    }

    /// How many times larger the variance of the whole sum is than that of its stretches on their own. A
    /// permutation of the stretches loses the covariance across their ends.
    pub fn across_ends(&self, weights: &[f32], stretches: &[std::ops::Range<usize>]) -> f64 {
        let ratio = |correlations: &Vec<f64>| {
            let parts = stretches.iter().map(|stretch| variance(correlations, &weights[stretch.clone()]));
            variance(correlations, weights) / parts.sum::<f64>()
        };
        self.correlations.iter().map(ratio).fold(1.0, f64::max)
    }
}

/// Correlations that are cut short can give next to nothing for weights that alternate, so there is a floor.
fn variance(correlations: &[f64], weights: &[f32]) -> f64 {
    let lagged = |lag: usize| dot(weights, &weights[lag.min(weights.len())..]);
    let others: f64 = (1..).zip(correlations).map(|(lag, correlation)| correlation * lagged(lag)).sum();
    (lagged(0) + 2.0 * others).max(0.01 * lagged(0))
}
