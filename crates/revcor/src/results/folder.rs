//! `results/` is written aside and swapped in whole, so old and new results are never mixed.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::index::Index;
use crate::error::AtPath;
use crate::files::files_below;
use crate::files::scratch::{self, Scratch};
use crate::{Error, Result};

pub(crate) const RESULTS: &str = "results";
/// Lists the files that revcor wrote, so that it never removes another.
const MANIFEST: &str = ".written";
/// The index has that list too, since a hidden file is easily lost in a copy.
const FILES: &str = "files";
const SUBFOLDERS: [&str; 3] = ["maps", "figures", "tables"];
/// In the scratch folder: the results that are being written, and those that they replace.
const NEW: &str = "new";
const ASIDE: &str = "old";

pub(crate) struct ResultsFolder {
    target: PathBuf,
    scratch: Scratch,
}

impl ResultsFolder {
    pub fn begin(study: &Path) -> Result<Self> {
        Self::begin_as(study, RESULTS, &SUBFOLDERS)
    }

    /// Gives one of the new files, and leaves the study's results as they are.
    pub fn read_back(self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.path(name)).at(&self.target.join(name))
    }

    /// Another folder of the study that is written in the same way.
    pub fn begin_as(study: &Path, name: &str, subfolders: &[&str]) -> Result<Self> {
        scratch::sweep(study);
        let busy = || {
            Error::input(
                study.display(),
                "another analysis of this study is running, or a removal",
                "Wait for it to finish",
            )
        };
        let scratch = Scratch::at(study.join(format!(".{name}-unfinished"))).at(study)?.ok_or_else(busy)?;
        let folder = Self { target: study.join(name), scratch };
        folder.restore().at(&folder.target)?;
        folder.scratch.empty().at(study)?;
        subfolders.iter().try_for_each(|name| fs::create_dir_all(folder.path(name))).at(study)?;
        Ok(folder)
    }

    /// Brings back the results that a killed run had moved aside, with whatever has been put in their place.
    fn restore(&self) -> io::Result<()> {
        let aside = self.scratch.path(ASIDE);
        if !(aside.exists() && self.scratch.path(NEW).exists()) {
            return Ok(());
        }
        if self.target.exists() {
            keep_others(&self.target, &aside)?;
            fs::remove_dir_all(&self.target)?;
        }
        scratch::rename(&aside, &self.target)
    }

    /// Where to write the file that will be `results/name`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path(NEW).join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.path(name), content).at(&self.target.join(name))
    }

    /// Writes the index and swaps the new results in. Files that revcor did not write stay.
    pub fn commit(self, index: &Index) -> Result<PathBuf> {
        self.commit_as("results.json", index)
    }

    pub fn commit_as(self, name: &str, index: &impl serde::Serialize) -> Result<PathBuf> {
        let mut index = serde_json::to_value(index).expect("names and numbers");
        let files = files_below(&self.scratch.path(NEW)).at(&self.target)?;
        index[FILES] = files.iter().map(|file| listed(file)).chain([name.to_owned()]).collect();
        self.write(name, serde_json::to_string_pretty(&index).expect("names and numbers"))?;
        self.swap().map(|()| self.target.clone())
    }

    fn swap(&self) -> Result<()> {
        let (new, target) = (self.scratch.path(NEW), &self.target);
        let prepare = || {
            let written: Vec<String> = files_below(&new)?.iter().map(|name| listed(name)).collect();
            fs::write(new.join(MANIFEST), written.join("\n"))?;
            if target.exists() { keep_others(target, &new) } else { Ok(()) }
        };
        prepare().at(target)?;
        if target.exists() {
            let fix =
                "Close the programs that have its files open, check that you may write there, and try again";
            scratch::rename(target, &self.scratch.path(ASIDE)).map_err(|error| {
                Error::input(target.display(), format!("it cannot be replaced: {error}"), fix)
            })?;
        }
        scratch::rename(&new, target).inspect_err(|_| drop(self.restore())).at(target)
    }

    /// Deletes the results that revcor wrote. Says whether there were any, and gives the files that are left.
    pub fn clear(&self) -> Result<(bool, Vec<PathBuf>)> {
        if !self.target.exists() {
            return Ok((false, Vec::new()));
        }
        let had_results = !written(&self.target).at(&self.target)?.is_empty();
        if had_results {
            self.swap()?;
            self.scratch.empty().at(&self.target)?;
        }
        Ok((had_results, others(&self.target).at(&self.target)?))
    }
}

impl Drop for ResultsFolder {
    fn drop(&mut self) {
        // The earlier results may hold the user's own files.
        if self.restore().is_err() {
            self.scratch.leave();
        }
    }
}

/// The files below `folder` that revcor wrote.
fn written(folder: &Path) -> io::Result<HashSet<String>> {
    if let Ok(manifest) = fs::read_to_string(folder.join(MANIFEST)) {
        return Ok(manifest.lines().map(str::to_owned).collect());
    }
    let index = fs::read(folder.join(folder.with_extension("json").file_name().unwrap_or_default()));
    let index: serde_json::Value = serde_json::from_slice(&index.unwrap_or_default()).unwrap_or_default();
    if let Ok(files) = serde_json::from_value(index[FILES].clone()) {
        return Ok(files);
    }
    // Without either list, they are the files of revcor's kinds in revcor's folders.
    let is_usual = |name: &String| match (name.split_once('/'), name.rsplit_once('.').unwrap_or_default().1) {
        (None, _) => ["report.html", "results.json"].contains(&name.as_str()),
        (Some(("maps" | "rcicr", _)), kind) => ["npy", "png", "csv"].contains(&kind),
        (Some(("figures", _)), "svg") | (Some(("tables", _)), "csv") => true,
        (Some((inner, _)), kind) => {
            inner.starts_with("publication") && ["pdf", "png", "svg", "txt"].contains(&kind)
        }
    };
    let has_results = index["maps"].is_array();
    Ok(files_below(folder)?
        .iter()
        .map(|name| listed(name))
        .filter(|name| has_results && is_usual(name))
        .collect())
}

/// The files below `folder` that revcor did not write.
fn others(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let ours = written(folder)?;
    let is_other = |name: &PathBuf| name != Path::new(MANIFEST) && !ours.contains(&listed(name));
    Ok(files_below(folder)?.into_iter().filter(is_other).collect())
}

fn keep_others(old: &Path, new: &Path) -> io::Result<()> {
    for name in others(old)? {
        let (from, mut to) = (old.join(&name), new.join(&name));
        while to.exists() {
            to.set_file_name(format!("kept-{}", to.file_name().unwrap_or_default().to_string_lossy()));
        }
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
    }
    Ok(())
}

/// A path as the manifest has it on every system.
fn listed(name: &Path) -> String {
    name.to_string_lossy().replace('\\', "/")
}
