//! One template for each category, or several? After Gold, Cohen & Shiffrin (2006).
//!
//! [`examine()`] puts the question to a dataset. It works where the noise is white with unit SD: a [`TrialBasis`]
//! gives the basis, and [`ProjectedTrials`] hold one participant's coordinates in it. Then:
//!
//! - [`several_templates`] tests whether one template for each category can explain the responses;
//! - [`compare_rules`] and [`diagnostic_trials`] compare the named rules;
//! - [`recover_templates`] estimates the templates and their number.

mod basis;
mod block;
mod compare;
mod curvature;
mod examine;
mod members;
mod minimise;
mod mixture;
mod omnibus;
mod pointwise;
mod prior;
mod recover;
mod rule;
mod simulation;
mod summary;
mod trials;
mod whitening;

pub use basis::{TrialBasis, Unanswerable, shifted};
pub use compare::{compare_rules, diagnostic_trials};
pub use curvature::{Curvature, CurvatureForm, several_templates};
pub use examine::{
    Examination, MODELS, Recovered, SummaryImages, TemplateFindings, TemplateQuestion, examine,
};
pub use members::Members;
pub use recover::{RecoveredTemplate, Recovery, TemplateCount, recover_templates};
pub use rule::KnownCategories;
pub use simulation::{ProjectedSimulation, SimulatedRun};
pub use summary::{SummaryEstimate, SummaryImage, SummaryMeasure};
pub use trials::ProjectedTrials;
