//! The one streaming kernel: sums of fields under many sets of weights at once.
//!
//! Fields are summed in chunks whose size depends on their number alone, and chunks are merged in order, so
//! the result is the same on any number of threads. Memory does not grow with the number of fields.

use rayon::prelude::*;

use crate::math::{add_scaled, scale};
use crate::{Error, Progress};

/// Sums of equal length. One that nothing was added to takes no memory.
#[derive(Clone, Debug)]
pub(crate) struct Sums {
    length: usize,
    outputs: Vec<Vec<f32>>,
}

impl Sums {
    pub fn new(outputs: usize, length: usize) -> Self {
        Self { length, outputs: vec![Vec::new(); outputs] }
    }

    /// The total of some of the sums.
    pub fn total(&self, outputs: impl IntoIterator<Item = usize>) -> Vec<f32> {
        let mut total = vec![0.0; self.length];
        outputs.into_iter().for_each(|output| add_scaled(&mut total, 1.0, &self.outputs[output]));
        total
    }

    /// One sum; empty if nothing was added to it.
    pub fn get(&self, output: usize) -> &[f32] {
        &self.outputs[output]
    }

    pub fn add(&mut self, output: usize, values: &[f32]) {
        add_to(&mut self.outputs[output], values);
    }

    /// The sums in runs of `outputs`.
    pub fn split(self, outputs: usize) -> Vec<Self> {
        let (runs, mut sums) = (self.outputs.len() / outputs, self.outputs.into_iter());
        (0..runs)
            .map(|_| Self { length: self.length, outputs: sums.by_ref().take(outputs).collect() })
            .collect()
    }

    pub fn scale(&mut self, factor: f32) {
        self.outputs.iter_mut().for_each(|sum| scale(sum, factor));
    }

    pub fn merge(&mut self, other: &Self) {
        self.outputs.par_iter_mut().zip(&other.outputs).for_each(|(sum, other)| add_to(sum, other));
    }
}

fn add_to(sum: &mut Vec<f32>, values: &[f32]) {
    if sum.is_empty() { sum.extend_from_slice(values) } else { add_scaled(sum, 1.0, values) }
}

/// Adds each of `count` fields to the `sums` that `terms` lists for it, as pairs of output and weight.
/// A field with no terms is never made.
pub(crate) fn weighted_sums(
    mut sums: Sums,
    count: usize,
    field: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
    terms: impl Fn(usize, &mut Vec<(usize, f32)>) + Sync,
    progress: Progress<'_>,
) -> Result<Sums, Error> {
    let (outputs, length) = (sums.outputs.len(), sums.length);
    let chunk = (count / 16).clamp(32, 512);
    // Several chunks for each thread even out their speeds, where the partial sums are small enough.
    let depth = ((1 << 22) / (outputs * length)).clamp(1, 8);
    let mut partials: Vec<Partial> = Vec::new();
    partials.resize_with((depth * rayon::current_num_threads()).min(count.div_ceil(chunk)), Partial::default);
    for start in (0..count).step_by((chunk * partials.len()).max(1)) {
        partials.par_iter_mut().enumerate().with_max_len(1).try_for_each(|(index, partial)| {
            let first = count.min(start + index * chunk);
            let last = count.min(first + chunk);
            partial.reset(outputs);
            let (mut values, mut list) = (vec![0.0; length], Vec::new());
            for item in first..last {
                list.clear();
                terms(item, &mut list);
                if !list.is_empty() {
                    field(item, &mut values)?;
                    list.iter().for_each(|&(output, weight)| partial.add(output, weight, &values));
                }
            }
            progress(last - first);
            Ok::<(), Error>(())
        })?;
        sums.outputs.par_iter_mut().enumerate().for_each(|(output, sum)| {
            partials.iter().filter_map(|partial| partial.get(output)).for_each(|values| add_to(sum, values));
        });
    }
    Ok(sums)
}

/// One chunk's sums, in buffers that the next chunk takes over.
#[derive(Default)]
struct Partial {
    buffer_of: Vec<Option<usize>>,
    buffers: Vec<Vec<f32>>,
    used: usize,
}

impl Partial {
    fn reset(&mut self, outputs: usize) {
        self.buffer_of = vec![None; outputs];
        self.used = 0;
    }

    fn add(&mut self, output: usize, weight: f32, values: &[f32]) {
        let buffer = *self.buffer_of[output].get_or_insert_with(|| {
            match self.buffers.get_mut(self.used) {
                Some(buffer) => buffer.fill(0.0),
                None => self.buffers.push(vec![0.0; values.len()]),
            }
            self.used += 1;
            self.used - 1
        });
        add_scaled(&mut self.buffers[buffer], weight, values);
    }

    fn get(&self, output: usize) -> Option<&[f32]> {
        self.buffer_of[output].map(|buffer| self.buffers[buffer].as_slice())
    }
}
