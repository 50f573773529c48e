//! Classification images and Bubbles, from design to report.
//!
//! A [`Study`] is a folder. [`create`] or an [`import`] makes one, [`simulate`] runs model observers in it,
//! and [`analyze()`] writes its results. Whatever fails leaves the folder as it was.

mod analyze;
pub mod api;
mod check;
pub mod cli;
mod continuous;
mod demo;
mod error;
pub mod export;
mod figure;
mod files;
pub mod import;
mod monitor;
mod new;
mod papers;
mod plan;
mod remove;
mod report;
mod results;
mod serve;
mod simulation;
mod store;
mod study;
mod wording;

pub use analyze::analyze;
pub use check::check;
pub use demo::demo;
pub use error::{Error, Result};
pub use monitor::{Monitor, Silent};
pub use new::{Kind, NewNoise, NewStudy, create};
pub use papers::{Paper, Reproduction, reproduce};
pub use plan::{Planning, plan};
pub use remove::{Removal, remove};
pub use results::{Analyze, Reading};
pub use serve::{Answer, Live, Receipt, Serve, serve};
pub use simulation::network::{Probing, probe};
pub use simulation::{Simulation, simulate};
pub use study::{Exclusions, Study, TrialFormat, restore};
