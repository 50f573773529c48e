//! What is shown on a trial, and what is kept of it.

mod plan;
mod record;

pub use plan::{Mode, SamplingMethod, TrialPlan};
pub(crate) use record::groups_by;
pub use record::{Record, Trial};
