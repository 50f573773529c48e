//! `revcor plan`: the trials and participants that a study needs.

use crate::{Error, Monitor, Result};

/// The command's options.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Planning {}

/// # Errors
/// Always, until the command is built.
pub fn plan(_: &crate::Study, _: &Planning, _: &dyn Monitor) -> Result<()> {
    Err(Error::input("plan", "this command is not built yet", "Use another"))
}
