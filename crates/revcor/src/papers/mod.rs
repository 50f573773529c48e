//! `revcor reproduce`: a paper's simulations, its figures, and its numbers beside ours.

mod gold2006;

use std::path::{Path, PathBuf};

use crate::report::FILE;
use crate::results::folder::{RESULTS, ResultsFolder};
use crate::results::index::Index;
use crate::study::Staging;
use crate::{Error, Monitor, Result};

/// The papers that revcor reproduces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Paper {
    /// Gold, Cohen & Shiffrin (2006): Visual noise reveals category representations
    Gold2006,
}

/// What may be chosen for a reproduction.
#[derive(Clone, Debug, clap::Args)]
pub struct Reproduction {
    /// Runs of each model observer, for the error bars
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(2..=10_000))]
    pub runs: u32,
    /// The seed of all noise
    #[arg(long, value_name = "S", default_value_t = 1, value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: u64,
}

/// Writes the paper's studies and their results to `folder`, and gives the path of the report.
///
/// # Errors
/// Fails if the folder already holds a study or results, or cannot be written.
pub fn reproduce(
    paper: Paper,
    folder: &Path,
    options: &Reproduction,
    monitor: &dyn Monitor,
) -> Result<PathBuf> {
    if folder.join(RESULTS).exists() {
        return Err(Error::input(
            folder.display(),
            "this folder already holds results",
            "Choose another folder",
        ));
    }
    let staging = Staging::new(folder)?;
    let (results, mut index) = (ResultsFolder::begin(&staging.folder())?, Index::new(&[]));
    let headline = match paper {
        Paper::Gold2006 => gold2006::reproduce(&staging.folder(), options, (&results, &mut index), monitor)?,
    };
    results.commit(&index)?;
    staging.commit()?;
    let report = folder.join(RESULTS).join(FILE);
    monitor.say(&headline);
    monitor.say(&format!("Report: {}", report.display()));
    Ok(report)
}
