//! Imported signals.

use std::path::Path;

use revcor_core::Shape;

use crate::files::npy::Array;
use crate::study::sample_shape;
use crate::{Error, Result};

pub(super) struct Signals {
    samples: usize,
    values: Vec<f32>,
}

impl Signals {
    /// One signal may come without a first axis.
    pub fn read(path: &Path, shape: Shape) -> Result<Self> {
        let array = Array::open(path)?;
        if array.dimensions() != shape.dimensions() && sample_shape(&array, path)? != shape {
            let cause = format!(
                "its shape is {:?}, but one trial's noise has {:?}",
                array.dimensions(),
                shape.dimensions()
            );
            return Err(Error::input(
                path.display(),
                cause,
                "Save the signals with one a row, each of the noise's shape",
            ));
        }
        Ok(Self { samples: shape.samples(), values: array.read_all()? })
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.samples
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn get(&self, signal: u32) -> &[f32] {
        &self.values[signal as usize * self.samples..][..self.samples]
    }
}
