//! The grid that a face is painted on, and how the face is fitted into it.

use super::mask::{Mask, Pen, mix, ramp};
use crate::MAX_SAMPLES;
use crate::space::{Picture, Shape, to_contrast};

const BACKGROUND: f32 = 128.0;
const REFERENCE_WIDTH: f32 = 240.0;
const REFERENCE_HEIGHT: f32 = 375.0;
/// The first and last reference rows that a square shows.
const CLOSE_UP: (f32, f32) = (50.0, 345.0);
/// Pixels per reference pixel below which fine lines would fall between samples.
const LEAST_SCALE: f32 = 0.8;

/// One number per pixel: a grey level of 0 to 255, or a height while the skin is modelled.
pub(super) struct Canvas {
    shape: Shape,
    oversampling: usize,
    pub pen: Pen,
    pub values: Vec<f32>,
}

impl Canvas {
    pub fn new(shape: Shape) -> Self {
        let (width, height) = (shape.width() as f32, shape.height() as f32);
        let squareness = ramp(REFERENCE_WIDTH / REFERENCE_HEIGHT, 0.85, width / height);
        let (top, bottom) = (mix(0.0, CLOSE_UP.0, squareness), mix(REFERENCE_HEIGHT, CLOSE_UP.1, squareness));
        let scale = (height / (bottom - top)).min(width / REFERENCE_WIDTH);
        // A very oblong shape holds a tiny face, and would otherwise take gigabytes.
        let most = (MAX_SAMPLES / shape.samples()).isqrt().min(8);
        let oversampling = ((LEAST_SCALE / scale).ceil() as usize).clamp(1, most);
        let fine = oversampling as f32;
        let pen = Pen {
            width: shape.width() * oversampling,
            height: shape.height() * oversampling,
            scale: scale * fine,
            origin: (fine * width / 2.0, fine * (height - scale * (top + bottom)) / 2.0),
            side: 1.0,
        };
        Self { shape, oversampling, pen, values: vec![BACKGROUND; pen.width * pen.height] }
    }

    /// Another canvas on the same grid, holding `value` everywhere.
    pub fn layer(&self, value: f32) -> Self {
        Self { values: vec![value; self.values.len()], ..*self }
    }

    /// A pen for each half of the face.
    pub fn pens(&self) -> [Pen; 2] {
        [1.0, -1.0].map(|side| Pen { side, ..self.pen })
    }

    /// Replaces each value in the box of `mask` by a function of itself and its coverage.
    fn apply(&mut self, mask: &Mask, change: impl Fn(f32, f32) -> f32) {
        for row in mask.rows.clone() {
            let values = &mut self.values[row * self.pen.width..][mask.columns.clone()];
            for (value, &coverage) in values.iter_mut().zip(mask.row(row)) {
                *value = change(*value, coverage);
            }
        }
    }

    /// Covers with a grey level.
    pub fn paint(&mut self, mask: &Mask, level: f32, opacity: f32) {
        self.apply(mask, |value, coverage| mix(value, level, coverage * opacity));
    }

    /// Takes away a share of the light, so that one shadow suits every skin tone.
    pub fn darken(&mut self, mask: &Mask, share: f32) {
        self.apply(mask, |value, coverage| value * (1.0 - coverage * share));
    }

    pub fn add(&mut self, mask: &Mask, amount: f32) {
        self.apply(mask, |value, coverage| value + coverage * amount);
    }

    /// Covers with levels that depend on column and row.
    pub fn cover(&mut self, mask: &Mask, level: impl Fn(usize, usize) -> f32) {
        for row in mask.rows.clone() {
            for (column, &coverage) in mask.columns.clone().zip(mask.row(row)).filter(|(_, c)| **c > 0.0) {
                let value = &mut self.values[row * self.pen.width + column];
                *value = mix(*value, level(column, row), coverage);
            }
        }
    }

    pub fn at(&self, column: usize, row: usize) -> f32 {
        self.values[row * self.pen.width + column]
    }

    /// Averages down to the requested shape.
    pub fn finish(self) -> Picture {
        let (step, width) = (self.oversampling, self.shape.width());
        let mut values = vec![0.0; self.shape.samples()];
        for (row, levels) in self.values.chunks_exact(self.pen.width).enumerate() {
            for (sum, block) in values[row / step * width..].iter_mut().zip(levels.chunks_exact(step)) {
                *sum += block.iter().sum::<f32>();
            }
        }
        for value in &mut values {
            *value = to_contrast((*value / (step * step) as f32).clamp(0.0, 255.0));
        }
        Picture::new(self.shape, values)
    }
}
