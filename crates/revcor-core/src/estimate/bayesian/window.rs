//! Where the texture lies: a window `exp(−|x / size|³ / 2)` on each axis, whose place and size are fitted.

use super::rng::Rng;
use crate::math::approx::{exp, ln};
use crate::math::{add_scaled, dot, times};
use crate::space::Shape;

/// The window along one axis, in shares of the field's size.
#[derive(Clone, Copy, Debug)]
struct Profile {
    middle: f32,
    log_size: f32,
}

impl Profile {
    fn values(self, samples: usize) -> Vec<f32> {
        let scale = exp(-self.log_size);
        let at = |i: usize| ((i as f32 + 0.5) / samples as f32 - self.middle) * scale;
        (0..samples).map(|i| exp((-0.5 * at(i).abs().powi(3)).max(-12.0))).collect()
    }
}

#[derive(Debug)]
pub(super) struct Window([Profile; 2]);

impl Window {
    pub fn new() -> Self {
        Self([Profile { middle: 0.5, log_size: 0.0 }; 2])
    }

    /// A window over the bulk of a field's energy.
    pub fn around(shape: Shape, field: &[f32]) -> Self {
        let total = dot(field, field);
        if total == 0.0 {
            return Self::new();
        }
        Self([0, 1].map(|axis| {
            let length = [shape.width(), shape.height()][axis] as f32;
            let place = |i: usize| ([i % shape.width(), i / shape.width()][axis] as f32 + 0.5) / length;
            let mean = |of: &dyn Fn(f32) -> f32| {
                field.iter().enumerate().map(|(i, v)| v * v * of(place(i))).sum::<f32>() / total
            };
            let middle = mean(&|place| place);
            Profile { middle, log_size: ln(2.2 * mean(&|place| (place - middle).powi(2)).sqrt() + 0.07) }
        }))
    }

    /// The window times `weights`.
    pub fn over(&self, shape: Shape, weights: &[f32]) -> Vec<f32> {
        let (across, mut values) = (self.0[0].values(shape.width()), weights.to_vec());
        for (row, down) in values.chunks_exact_mut(shape.width()).zip(self.0[1].values(shape.height())) {
            row.iter_mut().zip(&across).for_each(|(value, across)| *value *= across * down);
        }
        values
    }

    /// Samples the window, given that `data` is the window times `texture` plus unit white noise.
    pub fn update(&mut self, shape: Shape, data: &[f32], texture: &[f32], rng: &mut Rng) {
        let (products, squares) = (times(data, texture), times(texture, texture));
        let sizes = [shape.width(), shape.height()];
        for axis in 0..if shape.is_line() { 1 } else { 2 } {
            let other = self.0[1 - axis].values(sizes[1 - axis]);
            let other_size = self.0[1 - axis].log_size;
            let collapse = |field: &[f32], weights: &[f32]| -> Vec<f32> {
                let rows = field.chunks_exact(shape.width());
                if axis == 1 {
                    return rows.map(|row| dot(row, weights)).collect();
                }
                let mut sums = vec![0.0; shape.width()];
                rows.zip(weights).for_each(|(row, &weight)| add_scaled(&mut sums, weight, row));
                sums
            };
            let products = collapse(&products, &other);
            let squares = collapse(&squares, &times(&other, &other));
            let height = |profile: Profile| -> f32 {
                let terms = profile.values(sizes[axis]).into_iter().zip(&products).zip(&squares);
                let fit: f32 = terms.map(|((g, product), square)| g * (product - 0.5 * g * square)).sum();
                let unlikeness = if shape.is_line() { 0.0 } else { (profile.log_size - other_size).abs() };
                fit - 2.0 * unlikeness
            };
            let mut current = height(self.0[axis]);
            for _ in 0..6 {
                let (mut next, step) = (self.0[axis], rng.step());
                if rng.below(2) == 0 {
                    next.middle += 0.1 * step * exp(next.log_size)
                } else {
                    next.log_size += 0.15 * step
                }
                if (0.0..1.0).contains(&next.middle) && (-2.8..1.5).contains(&next.log_size) {
                    let height = height(next);
                    if rng.accepts(height - current) {
                        (self.0[axis], current) = (next, height);
                    }
                }
            }
        }
    }
}
