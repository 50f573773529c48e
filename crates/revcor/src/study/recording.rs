//! Imported noise, read a row at a time from the study's array.

use std::path::Path;

use revcor_core::{NoiseRows, Shape};

use crate::error::Blame;
use crate::files::Array;
use crate::{Error, Result};

/// The shape of one entry of an array of trials or signals.
pub(crate) fn sample_shape(array: &Array, path: &Path) -> Result<Shape> {
    match *array.dimensions() {
        [_, height, width, 1] => Shape::new(width, height),
        // A last axis of up to four is colour.
        [_, _] | [_, _, _] | [_, _, _, 5..=usize::MAX] => Shape::of(&array.dimensions()[1..]),
        ref other => {
            let fix = "Save it with one entry a row, as rows × samples, rows × height × width or rows × frames × height × width; make colour grey first";
            return Err(Error::input(path.display(), format!("the array has the shape {other:?}"), fix));
        }
    }
    .blame(path.display(), "Make the entries smaller")
}

pub(super) struct RecordedNoise {
    array: Array,
    shape: Shape,
}

impl RecordedNoise {
    pub fn open(path: &Path) -> Result<Self> {
        let array = Array::open(path)?;
        Ok(Self { shape: sample_shape(&array, path)?, array })
    }

    /// Some rows, and how many there are. They tell one array from another without reading gigabytes.
    pub fn sample(&self) -> Result<(usize, Vec<f32>)> {
        const SAMPLED_ROWS: usize = 8;
        let (rows, mut values) = (self.array.dimensions()[0], vec![0.0; SAMPLED_ROWS * self.shape.samples()]);
        for (index, row) in values.chunks_mut(self.shape.samples()).enumerate() {
            self.array.read_rows(index * (rows - 1) / (SAMPLED_ROWS - 1), row)?;
        }
        Ok((rows, values))
    }
}

impl NoiseRows for RecordedNoise {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn read(&self, index: usize, out: &mut [f32]) -> std::result::Result<(), revcor_core::Error> {
        self.array.read_rows(index, out).map_err(|error| revcor_core::Error::Source(Box::new(error)))
    }
}
