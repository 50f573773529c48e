//! `results/` is written aside and swapped in whole, so old and new results are never mixed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::index::Index;
use crate::error::AtPath;
use crate::{Error, Result};

pub(crate) const RESULTS: &str = "results";
/// Lists the files that revcor wrote, so that it never removes another.
const MANIFEST: &str = ".written";
const SUBFOLDERS: [&str; 3] = ["maps", "figures", "tables"];

pub(crate) struct ResultsFolder {
    target: PathBuf,
    scratch: PathBuf,
    _lock: File,
}

impl ResultsFolder {
    pub fn begin(study: &Path) -> Result<Self> {
        Self::begin_as(study, RESULTS, &SUBFOLDERS)
    }

    /// Another folder of the study that is written in the same way.
    pub fn begin_as(study: &Path, name: &str, subfolders: &[&str]) -> Result<Self> {
        let scratch = study.join(format!(".{name}-unfinished"));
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
        let folder = Self { target: study.join(name), scratch, _lock: lock };
        // A killed run may have left its draft, or the results that it was about to replace.
        if folder.old().exists() && !folder.target.exists() {
            fs::rename(folder.old(), &folder.target).at(study)?;
        }
        for left in [folder.path(""), folder.old()].iter().filter(|path| path.exists()) {
            fs::remove_dir_all(left).at(left)?;
        }
        subfolders.iter().try_for_each(|name| fs::create_dir_all(folder.path(name))).at(study)?;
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

    /// Writes the index and swaps the new results in. Files that revcor did not write stay.
    pub fn commit(self, index: &Index) -> Result<PathBuf> {
        self.commit_as("results.json", index)
    }

    pub fn commit_as(self, name: &str, index: &impl serde::Serialize) -> Result<PathBuf> {
        self.write(name, serde_json::to_string_pretty(index).expect("names and numbers"))?;
        let swap = || {
            let written: Vec<String> = files_below(&self.path(""))?.iter().map(|name| listed(name)).collect();
            fs::write(self.path(MANIFEST), written.join("\n"))?;
            if !self.target.exists() {
                return fs::rename(self.path(""), &self.target);
            }
            self.keep_others()?;
            fs::rename(&self.target, self.old())?;
            fs::rename(self.path(""), &self.target)
                .inspect_err(|_| drop(fs::rename(self.old(), &self.target)))
        };
        swap().at(&self.target).map(|()| self.target.clone())
    }

    /// Deletes the results that revcor wrote. Says whether there were any, and gives the files that are left.
    pub fn clear(&self) -> Result<(bool, Vec<PathBuf>)> {
        let clear = || {
            let files = if self.target.exists() { files_below(&self.target)? } else { Vec::new() };
            let manifest = fs::read_to_string(self.target.join(MANIFEST)).unwrap_or_default();
            let ours: HashSet<&str> = manifest.lines().collect();
            let (written, others): (Vec<_>, Vec<_>) = files
                .into_iter()
                .filter(|name| name != MANIFEST)
                .partition(|name| ours.contains(listed(name).as_str()));
            written.iter().try_for_each(|name| fs::remove_file(self.target.join(name)))?;
            // The list goes last, so that a run that is cut short leaves nothing unlisted.
            if !manifest.is_empty() {
                fs::remove_file(self.target.join(MANIFEST))?;
            }
            io::Result::Ok((!written.is_empty(), others))
        };
        clear().at(&self.target)
    }

    fn keep_others(&self) -> io::Result<()> {
        let manifest = fs::read_to_string(self.target.join(MANIFEST)).unwrap_or_default();
        let ours: HashSet<&str> = manifest.lines().chain([MANIFEST]).collect();
        for name in
            files_below(&self.target)?.into_iter().filter(|name| !ours.contains(listed(name).as_str()))
        {
            let (from, mut to) = (self.target.join(&name), self.path("").join(&name));
            while to.exists() {
                to.set_file_name(format!("kept-{}", to.file_name().unwrap_or_default().to_string_lossy()));
            }
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
        }
        Ok(())
    }
}

/// A path as the manifest has it on every system.
fn listed(name: &Path) -> String {
    name.to_string_lossy().replace('\\', "/")
}

/// Every file in a folder and its sub-folders, by its path from there.
fn files_below(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            if entry.file_type()?.is_dir() { &mut folders } else { &mut files }
                .push(folder.join(entry.file_name()));
        }
    }
    files.sort();
    Ok(files)
}

impl Drop for ResultsFolder {
    fn drop(&mut self) {
        // Whatever cannot be removed now is removed by the next analysis.
        drop(fs::remove_dir_all(&self.scratch));
    }
}
