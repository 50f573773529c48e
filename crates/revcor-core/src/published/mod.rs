//! Other authors' procedures, as they described them.

mod rcicr;
mod wang2011;

pub use rcicr::{
    BaseBounds, ImageNorms, ImageSquares, MAX_MEASURED_STIMULI, OLD_COLUMNS, OLD_PARAMETERS, PatchSet,
    RcicrParameters, Scaling, Twister, ValueRange, measure, patch_pixel, quick_z,
};
pub use wang2011::{
    CategoryTrials, LatticeCorrelator, LatticeTruth, Plane, PlaneKind, PlaneReference, PlaneSettings,
    PlaneTest, RandomField, background, crossing, essential_trials, run,
};
