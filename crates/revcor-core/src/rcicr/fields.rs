//! Sums of sinusoid or Gabor noise, in full precision.

use crate::estimate::RowWeights;
use crate::noise::{Patches, StimulusSet};

/// A set of sinusoid or Gabor noise.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub(super) set: &'a StimulusSet,
    pub(super) patches: &'a Patches,
}

impl<'a> Fields<'a> {
    /// `None` for another kind of noise.
    pub fn new(set: &'a StimulusSet) -> Option<Self> {
        set.patches().map(|patches| Self { set, patches })
    }

    /// The raw classification image.
    pub fn image(self, weights: &RowWeights) -> Vec<f64> {
        self.patches.image(&weights.parameters(self.set, self.patches))
    }
}

impl Patches {
    /// The noise with these weights.
    pub fn image(&self, weights: &[f64]) -> Vec<f64> {
        let mut image = Vec::with_capacity(self.shape().samples());
        self.rows(weights, |_, line| image.extend_from_slice(line));
        image
    }
}
