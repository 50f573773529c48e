//! The planes and tests of Wang, Friel, Gosselin & Schyns (2011).

mod lattice;
mod planes;
mod stat4ci;
mod truth;

pub use lattice::{LatticeCorrelator, run};
pub use planes::{
    CategoryTrials, Plane, PlaneKind, PlaneReference, PlaneSettings, PlaneTest, background, essential_trials,
};
pub use stat4ci::RandomField;
pub use truth::{LatticeTruth, crossing};
