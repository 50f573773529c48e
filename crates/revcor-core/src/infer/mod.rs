//! Is there any signal, and where?
//!
//! Every test compares two scores of a participant's maps, or of everyone's, with the same scores of maps
//! that hold no signal: the highest peak, and a measure of signal that is spread out. Only the way to those
//! null maps differs between kinds of noise.

mod bubbles;
mod detector;
mod fields;
mod gate;
mod many_bubbles;
mod marks;
mod null;
mod patches;
mod people;
mod permute;
mod quality;
mod rearrange;
mod recorded;
mod sides;
mod strata;

pub(crate) use bubbles::BubbleTest;
pub(crate) use fields::{FieldTest, Search};
pub(crate) use many_bubbles::ManyBubbles;
pub(crate) use marks::without_small_regions;
pub use marks::{Region, regions};
pub use null::{ALPHA, Verdict};
pub(crate) use patches::PatchTest;
pub use people::{AcrossPeople, MAX_COMPARED, PEOPLE_REPLICATES, Strength};
pub(crate) use people::{
    Compared, Lens, NullPortraits, Part, PeopleMap, PersonImage, Portrait, Rearrangements, Sample,
};
pub use quality::{Flag, Quality};
pub use sides::Sides;

/// A z map after smoothing, scaled back to unit variance.
#[derive(Clone, Debug, PartialEq)]
pub struct Smoothed {
    /// The Gaussian's standard deviation in pixels; 0 for none.
    pub sigma: f64,
    /// The map.
    pub z: Vec<f32>,
}

/// One map of a family that is tested together.
#[derive(Clone, Debug, PartialEq)]
pub struct TestedMap {
    /// Standard normal at each sample if the answers ignore the noise. It is 0 outside the region.
    pub z: Vec<f32>,
    /// For additive noise, the smoothed map that `significant` is cut from.
    pub smoothed: Option<Smoothed>,
    /// +1 or −1 by direction where the family-wise error is within [`ALPHA`], else 0.
    pub significant: Vec<i8>,
    /// The highest tested z.
    pub peak: f32,
    /// The family-wise p of that peak. It is never below the signal test's.
    pub p: f64,
}

impl TestedMap {
    /// Whether any place is significant.
    pub fn has_marks(&self) -> bool {
        self.significant.iter().any(|&mark| mark != 0)
    }

    /// The z map that the marks refer to.
    pub fn tested_z(&self) -> &[f32] {
        self.smoothed.as_ref().map_or(&self.z, |smoothed| &smoothed.z)
    }
}
