//! The arithmetic of rcicr, the R package for two-image studies, so that its stimuli and results carry over.

mod evidence;
mod fields;
mod gram;
mod infoval;
mod parameters;
mod scaling;
mod signs;
mod twister;
mod zmaps;

pub use evidence::{BaseBounds, patch_pixel};
pub use fields::PatchSet;
pub use infoval::{ImageNorms, MAX_MEASURED_STIMULI, measure};
pub use parameters::{OLD_COLUMNS, OLD_PARAMETERS, RcicrParameters};
pub use scaling::{Scaling, ValueRange};
pub use twister::Twister;
pub use zmaps::{ImageSquares, quick_z};
