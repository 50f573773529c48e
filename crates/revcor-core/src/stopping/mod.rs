//! Ends a session once the participant's image is precise enough.

mod e_process;
mod precision;
mod rule;

pub use rule::{PrecisionGauge, SPENT, Stopping, StoppingTarget};
