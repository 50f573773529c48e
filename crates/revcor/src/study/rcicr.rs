//! `[rcicr]`: what brings back the stimuli of a study that rcicr made.

use revcor_core::noise::Patches;
use serde::{Deserialize, Serialize};

use super::load::Loader;
use crate::{Error, Result};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RcicrSettings {
    pub label: String,
    pub seed: Option<i32>,
    pub shared: Option<bool>,
}

impl RcicrSettings {
    /// Whether all bases have the same noise.
    pub fn is_shared(&self) -> bool {
        self.shared.unwrap_or(true)
    }

    /// The pixels of each `[[base]]`, from 0 to 1.
    pub(super) fn bases(&self, loader: &mut Loader<'_>) -> Result<Vec<Vec<f64>>> {
        Err(Error::input(loader.place("rcicr"), "this is not built yet", "Remove it"))
    }

    /// The weights of so many noise fields, one after another.
    pub(super) fn weights(&self, loader: &mut Loader<'_>, _: &Patches, _: usize) -> Result<Vec<f64>> {
        Err(Error::input(loader.place("rcicr"), "this is not built yet", "Remove it"))
    }
}
