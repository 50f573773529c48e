//! The computation behind revcor. It knows no files, network, clock or terminal.

mod error;
mod picture;

pub use error::{Error, within};
pub use picture::{MAX_SAMPLES, Picture, Shape, to_contrast, to_level};
