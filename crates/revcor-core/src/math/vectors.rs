//! Element-wise arithmetic on fields in single precision. Samples that one argument lacks are passed over.

use super::kernel::{add_scaled, dot, scale, transpose};

/// The product at each sample.
pub(crate) fn times(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// Multiplies each value by its own factor.
pub(crate) fn multiply(values: &mut [f32], factors: &[f32]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

/// `factor · values`.
pub(crate) fn rescaled(mut values: Vec<f32>, factor: f32) -> Vec<f32> {
    scale(&mut values, factor);
    values
}

/// `values + weight · other`, at the length of `values`.
pub(crate) fn plus_scaled(values: impl Into<Vec<f32>>, weight: f32, other: &[f32]) -> Vec<f32> {
    let mut sum = values.into();
    add_scaled(&mut sum, weight, other);
    sum
}

/// `values − other`, at the length of `values`.
pub(crate) fn minus(values: &[f32], other: &[f32]) -> Vec<f32> {
    plus_scaled(values, -1.0, other)
}

/// `sum += weight · values`, for a sum that may still be empty.
pub(crate) fn accumulate(sum: &mut Vec<f32>, weight: f32, values: &[f32]) {
    sum.resize(sum.len().max(values.len()), 0.0);
    add_scaled(sum, weight, values);
}

/// `Σ weight · field`, in order. It is empty if there are no fields.
pub(crate) fn scaled_sum(weight: f32, fields: impl IntoIterator<Item: AsRef<[f32]>>) -> Vec<f32> {
    let mut sum = Vec::new();
    fields.into_iter().for_each(|field| accumulate(&mut sum, weight, field.as_ref()));
    sum
}

/// Leaves the part of `values` at right angles to an axis of unit length.
pub(crate) fn remove_along(values: &mut [f32], axis: &[f32]) {
    add_scaled(values, -dot(axis, values), axis);
}

/// The values that lie in a region.
pub(crate) fn selected(values: &[f32], region: &[bool]) -> Vec<f32> {
    values.iter().zip(region).filter_map(|(&value, &inside)| inside.then_some(value)).collect()
}

/// The transpose of `rows`, which are `width` long.
pub(crate) fn transposed(rows: &[f32], width: usize) -> Vec<f32> {
    let mut out = vec![0.0; rows.len()];
    transpose(rows, width, &mut out);
    out
}
