//! Two intervals that lie on one pedestal, which changes from trial to trial: a roving level, or another word.
//!
//! A choice speaks only of their difference, in which the pedestal cancels. So it must not count as noise.

use std::collections::HashMap;

use crate::Error;
use crate::math::{add_scaled, dot, scale};
use crate::noise::NoiseRows;
use crate::space::Shape;

/// Recorded noise in which each row of such a pair reads as half its difference from the other.
pub(super) struct IntervalDifferences<'a> {
    recording: &'a dyn NoiseRows,
    /// Empty where the intervals have nothing in common, or are not always paired alike.
    partners: HashMap<u32, u32>,
}

impl<'a> IntervalDifferences<'a> {
    pub fn new(recording: &'a dyn NoiseRows, pairs: &[[u32; 2]]) -> Result<Self, Error> {
        let mut partners = HashMap::new();
        let mut is_fixed =
            |row: u32, other: u32| row != other && *partners.entry(row).or_insert(other) == other;
        if !(have_pedestals(recording, pairs)?
            && pairs.iter().all(|&[a, b]| is_fixed(a, b) && is_fixed(b, a)))
        {
            partners.clear();
        }
        Ok(Self { recording, partners })
    }

    pub fn has_pairs(&self) -> bool {
        !self.partners.is_empty()
    }

    /// The row that stands for this one's pair, if that is the other.
    pub fn first(&self, row: u32) -> Option<u32> {
        self.partners.get(&row).copied().filter(|&partner| partner < row)
    }
}

/// Whether both intervals change alike from one trial to the next.
fn have_pedestals(recording: &dyn NoiseRows, pairs: &[[u32; 2]]) -> Result<bool, Error> {
    let (trials, mut sum, mut squares) = (pairs.as_chunks::<2>().0, 0.0, 0.0);
    let mut rows = [(); 4].map(|()| vec![0.0; recording.shape().samples()]);
    for trials in trials.iter().step_by(trials.len().div_ceil(1024).max(1)) {
        for (out, &row) in rows.iter_mut().zip(trials.as_flattened()) {
            recording.read(row as usize, out)?;
        }
        let [first, second, next_first, next_second] = &mut rows;
        add_scaled(first, -1.0, next_first);
        add_scaled(second, -1.0, next_second);
        let product = f64::from(dot(first, second));
        (sum, squares) = (sum + product, squares + product * product);
    }
    Ok(sum.abs() > 4.0 * squares.sqrt())
}

impl NoiseRows for IntervalDifferences<'_> {
    fn shape(&self) -> Shape {
        self.recording.shape()
    }

    fn read(&self, index: usize, out: &mut [f32]) -> Result<(), Error> {
        self.recording.read(index, out)?;
        if let Some(&partner) = self.partners.get(&(index as u32)) {
            let mut other = vec![0.0; out.len()];
            self.recording.read(partner as usize, &mut other)?;
            add_scaled(out, -1.0, &other);
            scale(out, 0.5);
        }
        Ok(())
    }
}
