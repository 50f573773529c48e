//! Opens a study, and checks it against what its people saw.

use std::path::Path;

use super::folder::{Study, check_folder};
use super::settings::SETTINGS_FILE;
use super::{as_shown, parse};
use crate::Result;

impl Study {
    /// # Errors
    /// Fails if the folder holds no study, if a setting or an image is wrong, or if what shapes the stimuli
    /// has changed since people's trials were stored.
    pub fn open(folder: &Path) -> Result<Self> {
        check_folder(folder)?;
        let path = folder.join(SETTINGS_FILE);
        let open = || {
            let study = Self::load(folder, parse::read(&path)?, folder)?;
            for locked in study.locked_designs()? {
                study.fingerprint.check_against(&locked, &path)?;
                // A study that cannot be written to must still open.
                drop(study.keep_as_shown());
            }
            Ok(study)
        };
        open().map_err(|error| as_shown::with_remedy(folder, error))
    }
}
