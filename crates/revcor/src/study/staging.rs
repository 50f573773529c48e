//! A new study is built aside and moved into place whole, so that a failure or a kill leaves no half of one.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use revcor_core::Picture;
use tempfile::TempDir;

use super::{SETTINGS_FILE, STORE_FILE, Study};
use crate::error::AtPath;
use crate::files::{pictures, scratch_near};
use crate::store::Access;
use crate::{Error, Result};

pub(crate) struct Staging {
    target: PathBuf,
    scratch: TempDir,
}

impl Staging {
    pub fn new(target: &Path) -> Result<Self> {
        if [SETTINGS_FILE, STORE_FILE].iter().any(|name| target.join(name).exists()) {
            return Err(Error::input(
                target.display(),
                "this folder already holds a study",
                "Choose another folder",
            ));
        }
        let staging = Self { target: target.to_owned(), scratch: scratch_near(target)? };
        fs::create_dir(staging.folder()).at(target)?;
        Ok(staging)
    }

    pub fn folder(&self) -> PathBuf {
        self.scratch.path().join("study")
    }

    /// The study's title until the user writes one.
    pub fn title(&self) -> String {
        let target = std::path::absolute(&self.target).unwrap_or_default();
        target.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Stores a picture under `name`, which is relative to the study.
    pub fn add_picture(&self, name: &str, picture: &Picture) -> Result<()> {
        let path = self.folder().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).at(&path)?;
        pictures::write(&path, picture)
    }

    /// Writes `study.toml` and an empty store, and opens what has been built.
    pub fn open(&self, settings: &str) -> Result<Study> {
        let path = self.folder().join(SETTINGS_FILE);
        fs::File::create(&path)
            .and_then(|mut file| file.write_all(settings.as_bytes()).and_then(|()| file.sync_all()))
            .at(&path)?;
        let study = Study::open(&self.folder())?;
        study.store(Access::Write)?;
        Ok(study)
    }

    pub fn commit(self) -> Result<()> {
        let (built, target) = (self.folder(), &self.target);
        if !target.exists() {
            target.parent().map_or(Ok(()), fs::create_dir_all).at(target)?;
            return fs::rename(&built, target).at(target);
        }
        let entries = fs::read_dir(&built).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<Vec<_>>>()
        });
        let mut names: Vec<_> = entries.at(&built)?;
        if let Some(taken) = names.iter().map(|name| target.join(name)).find(|path| path.exists()) {
            return Err(Error::input(
                taken.display(),
                "the study needs this name for its own use",
                "Choose a new folder for the study",
            ));
        }
        // The folder counts as a study once its settings are there.
        names.sort_by_key(|name| name == SETTINGS_FILE);
        names.iter().try_for_each(|name| fs::rename(built.join(name), target.join(name))).at(target)
    }
}
