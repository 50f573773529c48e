//! `revcor serve`: runs people in a browser.

mod course;
mod enrol;
mod live;
mod secrets;

pub use course::{Answer, Receipt};
pub use live::Live;

use crate::{Error, Monitor, Result};

/// The command's options.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Serve {}

/// # Errors
/// Always, until the command is built.
pub fn serve(_: &std::path::Path, _: &Serve, _: &dyn Monitor) -> Result<()> {
    Err(Error::input("serve", "this command is not built yet", "Use another"))
}
