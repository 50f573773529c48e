//! `revcor import responses`: answers that were collected elsewhere.

use crate::{Error, Monitor, Result};

/// The command's options.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ResponsesImport {}

/// # Errors
/// Always, until the command is built.
pub fn responses(_: &crate::Study, _: &ResponsesImport, _: &dyn Monitor) -> Result<()> {
    Err(Error::input("responses", "this command is not built yet", "Use another"))
}
