//! Grey and colour pictures, and their 8-bit levels.

use super::shape::Shape;
use crate::Error;
use crate::math::vectorised;

/// A grey or colour picture in contrast units: grey level `g` of 0 to 255 is `(g − 128) / 128`.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    shape: Shape,
    values: Vec<f32>,
}

impl Picture {
    /// `values` holds one plane (grey) or three (red, green, blue), each row by row from the top.
    ///
    /// # Panics
    /// If `values` fills neither one plane nor three.
    pub fn new(shape: Shape, values: Vec<f32>) -> Self {
        assert!([1, 3].map(|planes| planes * shape.samples()).contains(&values.len()));
        Self { shape, values }
    }

    /// From planes of 8-bit levels, laid out as for [`Picture::new`].
    pub fn from_levels(shape: Shape, levels: &[u8]) -> Self {
        Self::new(shape, levels.iter().map(|&level| to_contrast(f32::from(level))).collect())
    }

    /// Refuses pictures that are not of the noise's size.
    pub(crate) fn check_sizes<'a>(
        mut all: impl Iterator<Item = &'a Self>,
        shape: Shape,
    ) -> Result<(), Error> {
        let Some(odd) = all.find(|picture| picture.shape != shape) else { return Ok(()) };
        Err(Error::setting("size", shape, format!("that of the images, {}", odd.shape)))
    }

    /// The size of one plane.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// 1 for grey, 3 for colour.
    pub fn channels(&self) -> usize {
        self.values.len() / self.shape.samples()
    }

    /// All planes, one after another.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// One plane. A grey picture gives its only plane for every channel.
    pub fn plane(&self, channel: usize) -> &[f32] {
        &self.values[channel % self.channels() * self.shape.samples()..][..self.shape.samples()]
    }

    /// The mean of the planes, which is what noise that is equal in all of them acts on.
    pub fn grey(&self) -> Vec<f32> {
        if self.channels() == 1 {
            return self.values.clone();
        }
        let [red, green, blue] = [0, 1, 2].map(|channel| self.plane(channel));
        red.iter().zip(green).zip(blue).map(|((red, green), blue)| (red + green + blue) / 3.0).collect()
    }

    /// The planes as 8-bit levels.
    pub fn levels(&self) -> Vec<u8> {
        let mut levels = vec![0; self.values.len()];
        clamped_levels(&self.values, &mut levels);
        levels
    }
}

/// A grey level of 0 to 255 in contrast units.
#[inline(always)]
pub fn to_contrast(level: f32) -> f32 {
    (level - 128.0) / 128.0
}

/// The whole grey level that shows a contrast: clamped to 0 to 255, with ties rounded to even.
#[inline(always)]
pub fn to_level(contrast: f32) -> f32 {
    // From 2²³ up, an f32 has no fraction bits, so adding this rounds on every CPU without a library call.
    const ROUNDER: f32 = 8_388_608.0;
    ((128.0 + 128.0 * contrast).clamp(0.0, 255.0) + ROUNDER) - ROUNDER
}

vectorised! {
    /// The grey levels that show some contrasts.
    pub(crate) fn clamped_levels(values: &[f32], out: &mut [u8]) {
        for (out, &value) in out.iter_mut().zip(values) {
            // From 2²³ up, the low bits of an f32 are its whole number. A cast would not vectorise.
            *out = (to_level(value) + 8_388_608.0).to_bits() as u8;
        }
    }
}

/// The grey level that rcicr writes for a value from 0 to 1. Too bright wraps to black, and too dark to white.
#[inline(always)]
pub(crate) fn wrapped_level(value: f64) -> u8 {
    // At 1.5 · 2⁵², the low bits of an f64 are its whole number, in two's complement.
    ((255.0 * value + 0.5).trunc() + 6_755_399_441_055_744.0).to_bits() as u8
}
