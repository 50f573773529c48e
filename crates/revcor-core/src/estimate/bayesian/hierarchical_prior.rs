//! The parts of one template tend to be alike: of one width, at one angle, near each other, or all in pairs.
//!
//! Each trait is cut into classes whose shares have a Dirichlet prior, so a class grows likelier with every
//! stroke in it (a Pólya urn). This is how the amount of mirror symmetry is fitted.

use std::f32::consts::PI;

use super::rng::Rng;
use super::stroke::{STRIPED_SHARE, Stroke, widths};
use crate::space::Shape;

const TRAITS: usize = 7;
/// How many strokes the prior shares of each trait are worth.
const WEIGHTS: [f32; TRAITS] = [1.5, 1.0, 1.5, 2.0, 5.0, 5.0, 2.0];

pub(super) struct HierarchicalPrior {
    shape: Shape,
    /// Where the classes' borders lie. Chains differ in this, so the borders leave no trace.
    offsets: [f32; 5],
    counts: [[f32; 16]; TRAITS],
    total: f32,
}

impl HierarchicalPrior {
    pub fn new(shape: Shape, rng: &mut Rng) -> Self {
        Self { shape, offsets: [(); 5].map(|()| rng.uniform()), counts: [[0.0; 16]; TRAITS], total: 0.0 }
    }

    /// For each trait, the stroke's class and that class's prior share.
    fn classes(&self, stroke: &Stroke) -> [(usize, f32); TRAITS] {
        let cut = |rank: f32, classes: usize, offset: usize| {
            let place = rank * classes as f32 + self.offsets[offset];
            let class = (place as usize).min(classes);
            let start = class as f32 - self.offsets[offset];
            (class, ((start + 1.0).min(classes as f32) - start.max(0.0)) / classes as f32)
        };
        let (x, y) = (stroke.x / self.shape.width() as f32, stroke.y / self.shape.height() as f32);
        let (column, row) = (cut(x, 3, 0), cut(y, 3, 1));
        let angle = (5.0 * (stroke.angle / PI + 1024.0) + self.offsets[2]) as usize % 5;
        [
            cut(widths(self.shape).share_below(stroke.log_width), 4, 3),
            stroke.twin_kind(),
            if stroke.is_striped() { (1, STRIPED_SHARE) } else { (0, 1.0 - STRIPED_SHARE) },
            cut(stroke.energy_rank(), 3, 4),
            (4 * row.0 + column.0, row.1 * column.1),
            (angle, 0.2),
            if stroke.squareness > 0.5 { (1, 0.5) } else { (0, 0.5) },
        ]
    }

    /// `change` is 1 for a stroke that joins and −1 for one that leaves.
    pub fn count(&mut self, stroke: &Stroke, change: f32) {
        for ((class, _), counts) in self.classes(stroke).into_iter().zip(&mut self.counts) {
            counts[class] += change;
        }
        self.total += change;
    }

    /// How many times likelier the counted strokes make this one.
    pub fn factor(&self, stroke: &Stroke) -> f32 {
        let traits = self.classes(stroke).into_iter().zip(&self.counts).zip(WEIGHTS);
        traits
            .map(|(((class, share), counts), weight)| {
                (counts[class] / share.max(1e-3) + weight) / (self.total + weight)
            })
            .product()
    }
}
