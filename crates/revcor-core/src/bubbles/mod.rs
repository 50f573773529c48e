//! What only Bubbles need: the zero of a map, the sparse estimate, and the analyses of Wang, Friel, Gosselin & Schyns (2011).

pub(crate) mod dependence;
mod giveaway;
mod informative;
mod planes;
mod regression;
mod shortcut;
pub mod stat4ci;
mod truth;
pub(crate) mod zero;

pub use giveaway::Giveaway;
pub use informative::informative;
pub(crate) use informative::usual_range;
pub use planes::{Course, Plane, PlaneKind, PlaneSettings, PlaneTest, essential_trials};
pub use regression::Regression;
pub use shortcut::{LatticeCorrelator, run};
pub use truth::{Responder, Truth, crossing};
