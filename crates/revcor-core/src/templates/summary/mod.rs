//! The summary images of Gold, Cohen & Shiffrin (2006).

mod bandwidth;
mod mirror;
mod summariser;
mod tally;

pub(crate) use summariser::Summariser;
pub use summariser::{SummaryEstimate, SummaryImage, SummaryMeasure};
pub(crate) use tally::NoiseTally;
