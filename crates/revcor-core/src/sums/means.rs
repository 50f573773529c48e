//! Means over the fields of noise whose distribution must be measured.

use super::streaming::{Sums, weighted_sums};
use crate::Error;
use crate::math::{add_scaled, plus_scaled};

/// At most so many of the items, evenly spaced.
pub(crate) fn evenly<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    items.iter().copied().step_by(items.len().div_ceil(most).max(1)).collect()
}

/// The mean of the items' fields.
pub(crate) fn mean_over<T: Copy + Sync>(
    items: &[T],
    samples: usize,
    field: impl Fn(T, &mut [f32]) -> Result<(), Error> + Sync,
) -> Result<Vec<f32>, Error> {
    let share = |_, terms: &mut Vec<_>| terms.push((0, 1.0 / items.len() as f32));
    let field = |index: usize, out: &mut [f32]| field(items[index], out);
    Ok(weighted_sums(Sums::new(1, samples), items.len(), field, share, &|_| ())?.total([0]))
}

/// The mean, measured from the first field, so that a sample that never varies has exactly its own value.
pub(crate) fn exact_mean<T: Copy + Sync>(
    items: &[T],
    samples: usize,
    field: impl Fn(T, &mut [f32]) -> Result<(), Error> + Sync,
) -> Result<Vec<f32>, Error> {
    let mut first = vec![0.0; samples];
    items.first().map(|&item| field(item, &mut first)).transpose()?;
    let shift =
        mean_over(items, samples, |item, out| field(item, out).map(|()| add_scaled(out, -1.0, &first)))?;
    Ok(plus_scaled(first, 1.0, &shift))
}

/// The mean square of the fields' departures from `centre`.
pub(crate) fn mean_squares_over<T: Copy + Sync>(
    items: &[T],
    centre: &[f32],
    field: impl Fn(T, &mut [f32]) -> Result<(), Error> + Sync,
) -> Result<Vec<f32>, Error> {
    let square =
        |out: &mut [f32]| out.iter_mut().zip(centre).for_each(|(value, own)| *value = (*value - own).powi(2));
    mean_over(items, centre.len(), |item, out| field(item, out).map(|()| square(out)))
}
