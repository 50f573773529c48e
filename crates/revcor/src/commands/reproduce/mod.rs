//! `revcor reproduce`: a paper's simulations, its figures, and its numbers beside ours.

mod common;
mod gold2006;
mod wang2011;

use std::path::Path;

pub use common::Reproduction;

use crate::error::refuse_if;
use crate::report::FILE;
use crate::results::{Index, RESULTS, ResultsFolder};
use crate::study::Staging;
use crate::{Analyzed, Context, Result};
use common::Setup;

/// The papers that revcor reproduces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Paper {
    /// Gold, Cohen & Shiffrin (2006): Visual noise reveals category representations
    Gold2006,
    /// Wang, Friel, Gosselin & Schyns (2011): Efficient bubbles for visual categorization tasks
    Wang2011,
}

/// Writes the paper's studies and their results to `folder`.
///
/// # Errors
/// Fails if the folder already holds a study or results, or cannot be written.
pub fn reproduce(
    paper: Paper,
    folder: &Path,
    options: &Reproduction,
    context: &Context<'_>,
) -> Result<Analyzed> {
    let cause = "this folder already holds results";
    refuse_if(folder.join(RESULTS).exists(), folder, cause, "Choose another folder")?;
    let cause = "this paper's stimuli are its own squares and Gabors";
    refuse_if(paper == Paper::Gold2006 && options.images.is_some(), "--images", cause, "Leave it out")?;
    let staging = Staging::new(folder)?;
    let (results, mut index) = (ResultsFolder::begin(&staging.folder())?, Index::new(&[]));
    let setup = Setup { folder: &staging.folder(), options, results: &results, monitor: context.monitor };
    let headline = match paper {
        Paper::Gold2006 => gold2006::reproduce(&setup, &mut index)?,
        Paper::Wang2011 => wang2011::reproduce(&setup, &mut index)?,
    };
    crate::results::tables::write_findings(&index, &results)?;
    results.commit(&index)?;
    staging.commit()?;
    let report = folder.join(RESULTS).join(FILE);
    Ok(Analyzed { summary: vec![headline, format!("Report: {}", report.display())], report })
}
