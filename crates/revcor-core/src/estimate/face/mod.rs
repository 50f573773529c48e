//! The estimate of a face from sinusoid noise.

mod cells;
mod estimator;
mod features;
mod spots;
mod texture;

pub use estimator::FaceEstimator;
pub(crate) use estimator::FaceFit;
