//! Whether the samples of recorded noise are uncorrelated, so that a template casts no echoes.

use crate::Error;
use crate::math::algebra::dot;
use crate::math::{products, transposed};
use crate::sums::evenly;

/// Standard errors that a correlation must reach. Taking white noise for correlated costs only time.
const DOUBT: f64 = 4.0;

/// `read` gives each of so many rows with a mean of 0. `moments` are the grid's: as measured, and for independent samples.
pub(super) fn is_white(
    count: usize,
    read: &impl Fn(usize, &mut [f32]) -> Result<(), Error>,
    evenness: &[f32],
    [measured, independent]: [&Vec<Vec<f32>>; 2],
) -> Result<bool, Error> {
    // Weak correlations that reach far add up under smoothing.
    let is_changed = measured.iter().zip(independent).skip(1).any(|(measured, independent)| {
        let [measured, independent] = [measured, independent].map(|cells| cells.iter().sum::<f32>());
        f64::from(measured / independent - 1.0).abs() > DOUBT * (2.0 / count as f64).sqrt()
    });
    if is_changed {
        return Ok(false);
    }
    let samples = evenness.len();
    let most = if samples <= 256 { count } else { ((1 << 27) / samples).isqrt().max(32) };
    let rows = evenly(&Vec::from_iter(0..count), most);
    let mut values = vec![0.0; rows.len() * samples];
    let (mut squares, mut fourths, mut own) = (vec![0.0; samples], 0.0, 0.0);
    for (&row, values) in rows.iter().zip(values.chunks_mut(samples)) {
        read(row, values)?;
        for ((value, factor), sum) in values.iter_mut().zip(evenness).zip(&mut squares) {
            *value *= factor;
            let square = f64::from(*value).powi(2);
            (*sum, fourths) = (*sum + square, fourths + square * square);
        }
        own += dot(values, values).powi(2);
    }
    // The squared products of all pairs of rows add up to the same as those of all pairs of samples.
    let all = if samples < rows.len() {
        let columns = transposed(&values, samples);
        products(&columns, &columns, rows.len())
    } else {
        products(&values, &values, samples)
    };
    // Less the terms of a row or a sample with itself, this is a sample's squared correlations with all others.
    let chance = dot(&squares, &squares) - fourths;
    Ok((dot(&all, &all) - own) / chance - 1.0 < DOUBT * 2.0 / rows.len() as f64)
}
