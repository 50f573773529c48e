//! Classification images and Bubbles, from design to report.
//!
//! A [`Study`] is a folder. [`create`] or an [`import`] makes one, [`simulate`] runs model observers in it,
//! and [`analyze`] writes its results. Whatever fails leaves the folder as it was.

mod check;
mod demo;
mod error;
pub mod export;
mod figure;
mod files;
pub mod import;
mod monitor;
mod new;
mod papers;
mod report;
mod results;
mod simulation;
mod store;
mod study;
mod wording;

pub use check::check;
pub use demo::demo;
pub use error::{Error, Result};
pub use monitor::{Monitor, Silent};
pub use new::{Kind, NewStudy, create};
pub use papers::{Paper, Reproduction, reproduce};
pub use results::analyze;
pub use simulation::{Simulation, simulate};
pub use study::Study;
