//! Grids of 8-bit pixels, and the reduction of large maps to fit them.

use std::borrow::Cow;

use revcor_core::{Picture, Shape, to_level};

use crate::files::encode_png;

/// One plane of grey levels, or three of red, green and blue.
pub(super) struct Raster {
    pub shape: Shape,
    pub planes: Vec<u8>,
}

impl Raster {
    /// A picture as it is, on these cells.
    pub fn of(picture: &Picture, cells: Shape) -> Self {
        let mut planes = Vec::new();
        for channel in 0..picture.channels() {
            let plane = resample(picture.plane(channel), picture.shape(), cells);
            planes.extend(plane.iter().map(|&value| to_level(value) as u8));
        }
        Self { shape: cells, planes }
    }

    pub fn channels(&self) -> usize {
        self.planes.len() / self.shape.samples()
    }

    pub fn png(&self) -> Vec<u8> {
        encode_png(self.shape, self.channels(), &self.planes)
    }
}

pub(super) fn grid(width: usize, height: usize) -> Shape {
    Shape::new(width, height).expect("a figure's grid is never empty or larger than a signal")
}

/// Divides both sides by a whole number, since fractional cells would give noise a moiré.
pub(super) fn reduced(shape: Shape, most_side: usize) -> Shape {
    let factor = shape.longest().div_ceil(most_side);
    grid(shape.width().div_ceil(factor), shape.height().div_ceil(factor))
}

/// The first of `samples` that falls in the cell numbered `cell` of `cells`.
pub(super) fn cell_start(cell: usize, cells: usize, samples: usize) -> usize {
    (cell as u64 * samples as u64 / cells as u64) as usize
}

/// The mean of the finite values in each cell of `to`, or the nearest value if `to` is finer.
pub(super) fn resample(values: &[f32], from: Shape, to: Shape) -> Cow<'_, [f32]> {
    if from == to {
        return Cow::Borrowed(values);
    }
    let spans = |cells, samples| -> Vec<_> {
        let start = |cell| cell_start(cell, cells, samples);
        (0..cells).map(|cell| start(cell)..start(cell + 1).max(start(cell) + 1)).collect()
    };
    let columns = spans(to.width(), from.width());
    let mut means = Vec::with_capacity(to.samples());
    let (mut sums, mut counts) = (vec![0.0_f32; from.width()], vec![0.0_f32; from.width()]);
    for rows in spans(to.height(), from.height()) {
        sums.fill(0.0);
        counts.fill(0.0);
        // Whole rows are added first, which is what vector instructions can do.
        for row in rows {
            for ((sum, count), &value) in sums.iter_mut().zip(&mut counts).zip(&values[row * from.width()..])
            {
                *sum += if value.is_finite() { value } else { 0.0 };
                *count += f32::from(value.is_finite());
            }
        }
        means.extend(columns.iter().map(|columns| {
            sums[columns.clone()].iter().sum::<f32>() / counts[columns.clone()].iter().sum::<f32>().max(1.0)
        }));
    }
    Cow::Owned(means)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reduction_averages_the_finite_values_of_each_cell() {
        let values = [1.0, 2.0, 10.0, f32::NAN, 3.0, 6.0, 20.0, 30.0];
        assert_eq!(*resample(&values, grid(4, 2), grid(2, 1)), [3.0, 20.0]);
        assert_eq!(reduced(grid(240, 375), 96), grid(60, 94));
        assert_eq!(reduced(grid(512, 512), 512), grid(512, 512));
    }
}
