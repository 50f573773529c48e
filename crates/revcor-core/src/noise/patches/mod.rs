//! Sinusoid and Gabor noise.

mod frozen;
mod sums;

pub use frozen::Patches;
pub(crate) use frozen::{PATCHES, PatchMixture, PatchStrip, TERMS, weight_index};
