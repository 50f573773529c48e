//! Classification images: sums of the trials' fields under weights that come from the answers.

pub(crate) mod band;
mod choices;
mod clipping;
pub(crate) mod face;
mod images;
mod rows;
mod settling;
mod sums;
mod weights;

pub(crate) use choices::mean_choices;
pub use choices::{Choice, RowWeights, plain_image};
pub use clipping::clipped_numbers;
pub(crate) use clipping::outcomes;
pub use images::{Bin, bins};
pub(crate) use images::{Images, Layout};
pub use settling::Stage;
pub(crate) use settling::settling;
pub(crate) use sums::{Sums, weighted_sums};
pub(crate) use weights::{CountRemoval, DrawWeights, Weights, groups_by};
