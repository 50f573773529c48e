//! The study keeps the key of every set of images that it exports. Without it, a file's name or a trial's
//! number could not safely be tied to its noise.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::error::AtPath;
use crate::{Result, Study};

const FOLDER: &str = "exported";
/// The key's name in a folder of images.
pub(super) const KEY: &str = "stimuli.csv";

/// A short name for all that shapes the stimuli. It starts with a letter, so that spreadsheets leave it alone.
pub(crate) fn design(study: &Study) -> String {
    format!("d{:016x}", study.fingerprint.digest())
}

pub(super) fn keep(study: &Study, key: &Path) -> Result<()> {
    let (bytes, folder) = (fs::read(key).at(key)?, study.folder.join(FOLDER));
    let (scratch, name) =
        (crate::files::scratch_near(&folder)?, format!("{}-{:016x}.csv", design(study), xxh3_64(&bytes)));
    let draft = scratch.path().join(&name);
    fs::write(&draft, bytes)
        .and_then(|()| fs::create_dir_all(&folder))
        .and_then(|()| fs::rename(&draft, folder.join(name)))
        .at(&folder)
}

/// The keys of the present design, and whether there are others.
pub(crate) fn keys(study: &Study) -> Result<(Vec<PathBuf>, bool)> {
    let (folder, design) = (study.folder.join(FOLDER), design(study));
    let all = if folder.is_dir() { crate::files::visible_entries(&folder)? } else { Vec::new() };
    let (current, others): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|path| path.file_name().unwrap_or_default().to_string_lossy().starts_with(&design));
    Ok((current, !others.is_empty()))
}
