//! Imported signals, and a check that the noise does not contain them.

use std::path::Path;

use rayon::prelude::*;
use revcor_core::Shape;

use super::matrix::row_of;
use crate::files::npy::Array;
use crate::store::Session;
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

    fn get(&self, signal: u32) -> &[f32] {
        &self.values[signal as usize * self.samples..][..self.samples]
    }
}

/// Regresses the noise on each trial's signal, less the mean signal. Whole stimuli have a slope of 1, and
/// under a staircase they would give an image that looks like the signal, whatever the observer did.
pub(super) struct Leak<'a> {
    signals: &'a Signals,
    /// Each row's signal and contrast.
    shown: Vec<Option<(u32, f32)>>,
    mean: Vec<f32>,
    /// Each row's product with its centred signal, and that signal's energy.
    terms: Vec<[f64; 2]>,
}

impl<'a> Leak<'a> {
    pub fn new(signals: &'a Signals, sessions: &[Session], rows: usize) -> Self {
        let (mut shown, mut contrasts) = (vec![None; rows], vec![0.0; signals.count()]);
        for trial in sessions.iter().flat_map(|session| &session.records).map(|record| &record.trial) {
            let (signal, contrast) = trial.signal.map_or((0, 0.0), |signal| (signal, trial.level));
            shown[row_of(&trial.draw)] = Some((signal, contrast));
            contrasts[signal as usize] += f64::from(contrast);
        }
        let (mut mean, trials) = (vec![0.0; signals.samples], shown.iter().flatten().count() as f64);
        for (signal, contrast) in (0..).zip(contrasts) {
            mean.iter_mut()
                .zip(signals.get(signal))
                .for_each(|(sum, value)| *sum += (contrast / trials) as f32 * value);
        }
        Self { signals, shown, mean, terms: Vec::new() }
    }

    pub fn add(&mut self, first_row: usize, block: &[f32]) {
        let terms = block.par_chunks(self.signals.samples).zip(&self.shown[first_row..]).filter_map(
            |(noise, shown)| {
                let (signal, contrast) = (*shown)?;
                let centred = self
                    .signals
                    .get(signal)
                    .iter()
                    .zip(&self.mean)
                    .map(|(value, mean)| f64::from(contrast * value - mean));
                Some(centred.zip(noise).fold([0.0; 2], |[product, energy], (s, &n)| {
                    [product + s * f64::from(n), energy + s * s]
                }))
            },
        );
        self.terms.par_extend(terms);
    }

    pub fn check(self, noise: &Path) -> Result<()> {
        let [product, energy] = [0, 1].map(|part| self.terms.iter().map(|term| term[part]).sum::<f64>());
        let spread = self.terms.iter().map(|[product, _]| product * product).sum::<f64>().sqrt();
        if product > 6.0 * spread && product > 0.5 * energy {
            let fix = "Subtract contrast × signal from each trial, and import the noise alone";
            return Err(Error::input(
                noise.display(),
                "the array follows the signals, so it seems to hold whole stimuli",
                fix,
            ));
        }
        Ok(())
    }
}
