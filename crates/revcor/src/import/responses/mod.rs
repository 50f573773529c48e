//! `revcor import responses`: answers that were collected elsewhere.

use std::path::PathBuf;

use crate::{Error, Monitor, Result, Study};

/// Where the responses are, and what they mean.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ResponsesImport {
    /// Tables of responses, or folders of them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// What the files leave open.
    #[command(flatten)]
    pub mapping: Mapping,
}

/// What the columns of a table of responses mean, where that is not recognised.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Mapping {}

/// Adds the responses in some files to a study, all or none.
///
/// # Errors
/// Always, until the command is built.
pub fn responses(study: &Study, options: &ResponsesImport, monitor: &dyn Monitor) -> Result<()> {
    add(study, &options.files, &options.mapping, monitor)
}

pub(crate) fn add(_: &Study, _: &[PathBuf], _: &Mapping, _: &dyn Monitor) -> Result<()> {
    Err(Error::input("responses", "this command is not built yet", "Use another"))
}
