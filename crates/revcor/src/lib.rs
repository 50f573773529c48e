//! Classification images and Bubbles, from design to report.

mod error;

pub use error::{Error, Result};
