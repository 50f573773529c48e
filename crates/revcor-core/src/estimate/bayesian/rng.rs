//! The draws and densities that the chain uses.

use crate::math::approx::{exp, ln};
use crate::random::Generator;

pub(super) struct Rng(pub Generator);

impl Rng {
    /// Strictly between 0 and 1.
    pub fn uniform(&mut self) -> f32 {
        (self.0.uniform() as f32).min(1.0 - f32::EPSILON)
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.uniform()
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.below(count)
    }

    pub fn normal(&mut self) -> f32 {
        self.0.normal() as f32
    }

    /// A step of either sign and a size from about ¼ to 3, so that no move needs its scale tuned.
    pub fn step(&mut self) -> f32 {
        let side = self.between(-1.0, 1.0);
        exp(2.5 * side.abs() - 1.4).copysign(side)
    }

    /// The test of Metropolis and Hastings.
    pub fn accepts(&mut self, log_ratio: f32) -> bool {
        log_ratio >= 0.0 || ln(self.uniform()) < log_ratio
    }
}

/// A bell with heavier tails than the normal's. Its SD is 1.8 times its scale.
#[derive(Clone, Copy)]
pub(super) struct Logistic {
    pub centre: f32,
    pub scale: f32,
}

impl Logistic {
    pub fn draw(self, rng: &mut Rng) -> f32 {
        let share = rng.uniform();
        self.centre + self.scale * ln(share / (1.0 - share))
    }

    pub fn share_below(self, value: f32) -> f32 {
        1.0 / (1.0 + exp((self.centre - value) / self.scale))
    }

    pub fn density(self, value: f32) -> f32 {
        let tail = exp(-((value - self.centre) / self.scale).abs());
        tail / (self.scale * (1.0 + tail) * (1.0 + tail))
    }
}
