//! `revcor import rcicr`: a study that rcicr made.

use crate::{Error, Monitor, Result};

/// The command's options.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RcicrImport {}

/// # Errors
/// Always, until the command is built.
pub fn rcicr(_: &std::path::Path, _: &RcicrImport, _: &dyn Monitor) -> Result<()> {
    Err(Error::input("rcicr", "this command is not built yet", "Use another"))
}
