//! The arithmetic of rcicr, the R package for two-image studies, so that its stimuli and results carry over.

mod evidence;
mod gram;
mod infoval;
mod parameters;
mod scaling;
mod twister;
mod weights;
mod zmaps;

pub use evidence::{BaseBounds, patch_pixel};
pub use infoval::{MAX_MEASURED_STIMULI, Measures, Reference, measure};
pub use parameters::{OLD_COLUMNS, OLD_PARAMETERS, Parameters};
pub use scaling::{Range, Scale, Scaling};
pub use twister::Twister;
pub use weights::{Choice, Fields, Weights};
pub use zmaps::{quick_z, t_test_z};
