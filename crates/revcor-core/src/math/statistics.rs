//! Summaries of lists of numbers, and the normal distribution.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

/// Pearson's correlation, or 0 if either list is constant.
///
/// ```
/// assert!((revcor_core::correlation(&[1.0, 2.0, 4.0], &[-2.0, -4.0, -8.0]) + 1.0).abs() < 1e-12);
/// assert_eq!(revcor_core::correlation(&[1.0, 2.0], &[5.0, 5.0]), 0.0);
/// ```
pub fn correlation(a: &[f32], b: &[f32]) -> f64 {
    let [mean_a, mean_b] =
        [a, b].map(|values| sums(values, values, |value, _| [value])[0] / values.len() as f64);
    let [ab, aa, bb] = sums(a, b, |a, b| {
        let (a, b) = (a - mean_a, b - mean_b);
        [a * b, a * a, b * b]
    });
    if aa * bb > 0.0 { ab / (aa * bb).sqrt() } else { 0.0 }
}

/// The totals of some terms over two lists, in lanes so that no addition waits for the last.
#[inline(always)]
fn sums<const N: usize>(a: &[f32], b: &[f32], terms: impl Fn(f64, f64) -> [f64; N]) -> [f64; N] {
    const LANES: usize = 4;
    let (length, mut totals) = (a.len().min(b.len()), [[0.0; LANES]; N]);
    let mut add = |a: &[f32], b: &[f32]| {
        for (lane, (&a, &b)) in a.iter().zip(b).enumerate() {
            totals.iter_mut().zip(terms(a.into(), b.into())).for_each(|(total, term)| total[lane] += term);
        }
    };
    let (a, b) = (a[..length].as_chunks::<LANES>(), b[..length].as_chunks::<LANES>());
    a.0.iter().zip(b.0).for_each(|(a, b)| add(a, b));
    add(a.1, b.1);
    totals.map(|lanes| lanes.iter().sum())
}

/// The mean; NaN for an empty list.
pub(crate) fn average<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    let mut count = 0usize;
    values.into_iter().inspect(|_| count += 1).map(T::into).sum::<f64>() / count as f64
}

/// The mean, and the sum of the squared departures from it.
pub(crate) fn mean_and_squares<T: Copy + Into<f64>>(values: &[T]) -> (f64, f64) {
    let mean = average(values.iter().copied());
    (mean, values.iter().map(|&value| (value.into() - mean).powi(2)).sum())
}

/// The mean and the sample's standard deviation, which is 0 for a single value.
pub(crate) fn mean_and_sd(values: &[f64]) -> (f64, f64) {
    let (mean, squares) = mean_and_squares(values);
    (mean, (squares / (values.len() as f64 - 1.0).max(1.0)).sqrt())
}

/// The middle value, or the mean of the middle two; `None` for an empty list.
pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    values.sort_unstable_by(f32::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some((values[(values.len() - 1) / 2] + upper) / 2.0)
}

/// The lowest value with this share of the total weight at or below it; `None` for an empty list.
pub(crate) fn weighted_quantile(values: impl Iterator<Item = (f32, f32)>, share: f64) -> Option<f32> {
    let mut values: Vec<(f32, f32)> = values.collect();
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>() * share;
    let found = values.into_iter().find(|&(_, weight)| {
        left -= f64::from(weight);
        left <= 0.0
    });
    found.map(|(value, _)| value)
}

/// `ln Σ exp(value)`, without overflow.
pub(crate) fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = values.clone().fold(f64::NEG_INFINITY, f64::max);
    largest + libm::log(values.map(|value| libm::exp(value - largest)).sum())
}

/// The share of a standard normal variable that lies below `z`.
pub(crate) fn normal_share(z: f64) -> f64 {
    libm::erfc(-z / SQRT_2) / 2.0
}

/// The z below which this share of a standard normal variable lies.
pub(crate) fn normal_quantile(share: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * share)
}
