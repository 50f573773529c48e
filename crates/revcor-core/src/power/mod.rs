//! The trials and participants that a study needs.

mod batches;
mod curve;
mod denoise;
mod heterogeneity;
mod image_model;
mod pilot;
mod pilot_maps;
mod planner;
mod population;
mod posterior;
mod raters;
mod runs;
mod source;
mod surrogate;

pub use batches::SimulationBatch;
pub use curve::{Curve, CurvePoint};
pub use pilot::Pilot;
pub use planner::{PlanMeasure, PlanQuestion, Planner, Versus};
pub use population::TypicalPeople;
pub use raters::{RatingPlan, RatingVariation};
