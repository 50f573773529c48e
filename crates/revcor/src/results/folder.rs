//! `results/` is written aside and swapped in whole, so old and new results are never mixed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::AtPath;
use crate::{Error, Result};

pub(crate) const RESULTS: &str = "results";
const SUBFOLDERS: [&str; 3] = ["maps", "figures", "tables"];

pub(crate) struct ResultsFolder {
    target: PathBuf,
    scratch: PathBuf,
    _lock: File,
}

impl ResultsFolder {
    pub fn begin(study: &Path) -> Result<Self> {
        let scratch = study.join(".results-unfinished");
        fs::create_dir_all(&scratch).at(study)?;
        let lock = File::create(scratch.join("lock")).at(study)?;
        // A file system without locks, as some network drives are, must not stop the analysis.
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::input(
                study.display(),
                "another analysis of this study is running",
                "Wait for it to finish",
            ));
        }
        let folder = Self { target: study.join(RESULTS), scratch, _lock: lock };
        // A killed run may have left its draft, or the results that it was about to replace.
        if folder.old().exists() && !folder.target.exists() {
            fs::rename(folder.old(), &folder.target).at(study)?;
        }
        for left in [folder.path(""), folder.old()].iter().filter(|path| path.exists()) {
            fs::remove_dir_all(left).at(left)?;
        }
        SUBFOLDERS.iter().try_for_each(|name| fs::create_dir_all(folder.path(name))).at(study)?;
        Ok(folder)
    }

    fn old(&self) -> PathBuf {
        self.scratch.join("old")
    }

    /// Where to write the file that will be `results/name`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.join("new").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.path(name), content).at(&self.target.join(name))
    }

    /// Swaps the new results in. Other files that lie directly in `results/` stay.
    pub fn commit(self) -> Result<PathBuf> {
        let swap = || {
            if !self.target.exists() {
                return fs::rename(self.path(""), &self.target);
            }
            fs::rename(&self.target, self.old())?;
            fs::rename(self.path(""), &self.target)
                .inspect_err(|_| drop(fs::rename(self.old(), &self.target)))?;
            for entry in fs::read_dir(self.old())? {
                let name = entry?.file_name();
                if !self.target.join(&name).exists() {
                    fs::rename(self.old().join(&name), self.target.join(&name))?;
                }
            }
            Ok(())
        };
        swap().at(&self.target).map(|()| self.target.clone())
    }
}

impl Drop for ResultsFolder {
    fn drop(&mut self) {
        // Whatever cannot be removed now is removed by the next analysis.
        drop(fs::remove_dir_all(&self.scratch));
    }
}
