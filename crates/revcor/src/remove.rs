//! `revcor remove`: erases a participant.

use crate::{Error, Monitor, Result};

/// The command's options.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Removal {}

/// # Errors
/// Always, until the command is built.
pub fn remove(_: &crate::Study, _: &Removal, _: &dyn Monitor) -> Result<()> {
    Err(Error::input("remove", "this command is not built yet", "Use another"))
}
