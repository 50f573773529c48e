//! Samples and means of the rows of imported noise.

use crate::Error;
use crate::sums::{Sums, weighted_sums};

pub(super) fn evenly(rows: &[usize], most: usize) -> Vec<usize> {
    rows.iter().copied().step_by(rows.len().div_ceil(most)).collect()
}

pub(super) fn mean_over(
    rows: &[usize],
    samples: usize,
    field: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
) -> Result<Vec<f32>, Error> {
    let share = |_, terms: &mut Vec<_>| terms.push((0, 1.0 / rows.len() as f32));
    let sums = weighted_sums(
        Sums::new(1, samples),
        rows.len(),
        |index, out| field(rows[index], out),
        share,
        &|_| (),
    )?;
    Ok(sums.total([0]))
}
