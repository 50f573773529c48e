//! What every paper's reproduction has: its options, and findings beside the paper's.

use std::path::{Path, PathBuf};

use revcor_core::SummaryEstimate;

use crate::commands::new::{NewStudy, StudyKind, create};
use crate::results::{Finding, Index, ResultsFolder};
use crate::{Context, Monitor, Result, Study};

/// What may be chosen for a reproduction.
#[derive(Clone, Debug, clap::Args)]
pub struct Reproduction {
    /// Runs of each model observer, for the error bars [default: 20 for gold2006, 5 for wang2011]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=1000))]
    pub runs: Option<u32>,
    /// For wang2011: a folder with a sub-folder of images for each category [default: revcor's drawn faces]
    #[arg(long, value_name = "FOLDER")]
    pub images: Option<PathBuf>,
    /// The seed of all noise
    #[arg(long, value_name = "S", default_value_t = 1, value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: u64,
}

pub(super) fn note(index: &mut Index, name: String, paper: Option<f64>, estimate: Option<SummaryEstimate>) {
    index.findings.extend(estimate.map(|SummaryEstimate { value, sd }| Finding { name, paper, value, sd }));
}

/// A figure that has no spread.
pub(super) fn exact(value: f64) -> SummaryEstimate {
    SummaryEstimate { value, sd: None }
}

/// Where a paper's studies are made, and how.
pub(super) struct Setup<'a> {
    pub folder: &'a Path,
    pub options: &'a Reproduction,
    pub results: &'a ResultsFolder,
    pub monitor: &'a dyn Monitor,
}

impl Setup<'_> {
    /// Makes one of the paper's studies, in a sub-folder.
    pub fn study(&self, kind: StudyKind, name: &str) -> Result<Study> {
        let Reproduction { seed, images, .. } = self.options;
        let new = NewStudy { seed: Some(*seed), images: images.clone(), ..NewStudy::default() };
        create(kind, &self.folder.join(name), &new, &Context::default())?;
        Study::open(&self.folder.join(name))
    }
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}
