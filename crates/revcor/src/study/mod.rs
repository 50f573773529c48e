//! A study is a folder: `study.toml`, its images, and `trials.db`.

mod as_shown;
mod design;
mod exclude;
mod features;
mod fingerprint;
mod image_names;
mod level;
mod load;
mod members;
mod parse;
pub(crate) mod rcicr;
mod recording;
pub(crate) mod run;
pub(crate) mod schedule;
pub(crate) mod settings;
mod staging;
pub(crate) mod stop;
mod two_image;

use std::path::{Path, PathBuf};

pub use as_shown::restore;
pub(crate) use design::{Design, Stimuli};
pub use exclude::Exclusions;
pub(crate) use image_names::ImageNames;
pub(crate) use level::usual_bubbles;
pub(crate) use recording::sample_shape;
use settings::Settings;
pub(crate) use staging::Staging;
pub(crate) use two_image::MAX_BASES;
pub use two_image::TrialFormat;

use crate::store::{Access, Fingerprint, Store};
use crate::{Error, Result};

pub(crate) const SETTINGS_FILE: &str = "study.toml";
pub(crate) const STORE_FILE: &str = "trials.db";

/// The most trials in a study, of people or of model observers.
pub(crate) const MAX_TRIALS: usize = 20_000_000;
/// The most people in a study, and the most model observers.
pub(crate) const MAX_PARTICIPANTS: usize = 100_000;

/// A study whose settings and images have been read and checked.
pub struct Study {
    pub(crate) folder: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) design: Design,
    pub(crate) fingerprint: Fingerprint,
}

/// Fails unless the folder holds a study.
pub(crate) fn check_folder(folder: &Path) -> Result<()> {
    if folder.join(SETTINGS_FILE).is_file() {
        return Ok(());
    }
    let fix = "Name a study's folder, or make one with `revcor new` or `revcor import`";
    Err(Error::input(folder.display(), format!("there is no {SETTINGS_FILE} here"), fix))
}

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

    /// `files` is the folder in which the images lie.
    fn load(folder: &Path, settings: Settings, files: &Path) -> Result<Self> {
        let design = Design::load(files, &settings)?;
        let fingerprint = Fingerprint::new(&settings, &design);
        Ok(Self { folder: folder.to_owned(), settings, design, fingerprint })
    }

    fn locked_designs(&self) -> Result<Vec<Fingerprint>> {
        self.store(Access::Read)?.human_designs()
    }

    pub(crate) fn store(&self, access: Access) -> Result<Store> {
        Store::open(&self.folder.join(STORE_FILE), access)
    }

    /// The categories' names, in order.
    pub fn categories(&self) -> Vec<&str> {
        self.settings.categories.iter().map(|category| category.name.as_str()).collect()
    }

    /// The names of a two-image study's bases, in order.
    pub fn base_names(&self) -> Vec<&str> {
        let named: Vec<&str> = self.settings.bases.iter().map(|base| base.name.as_str()).collect();
        if named.is_empty() && self.is_two_image() { vec!["blank"] } else { named }
    }

    /// Whether people choose among images, or rate them.
    pub fn is_two_image(&self) -> bool {
        self.settings.two_image.is_some()
    }

    pub(crate) fn category(&self, index: Option<u32>) -> Option<&str> {
        index.map(|index| self.settings.categories[index as usize].name.as_str())
    }

    /// The study's own stimuli, which `wanted` (such as "simulate") needs.
    pub(crate) fn stimuli(&self, wanted: &str) -> Result<&Stimuli> {
        self.design.stimuli().ok_or_else(|| {
            let cause = format!("this study was imported, so it has no stimuli of its own to {wanted}");
            Error::input(self.folder.display(), cause, "Make a study with `revcor new` for that")
        })
    }
}
