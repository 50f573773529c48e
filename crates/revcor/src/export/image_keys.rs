//! The study keeps the key of every set of images that it exports. Without it, a file's name or a trial's
//! number could not safely be tied to its noise.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::error::AtPath;
use crate::files::{scratch, spreadsheet_text, visible_entries};
use crate::{Result, Study};

const FOLDER: &str = "exported";
/// The key's name in a folder of images.
pub(super) const KEY: &str = "stimuli.csv";

/// A short name for all that shapes the stimuli. It starts with a letter, so that spreadsheets leave it alone.
pub(crate) fn design(study: &Study) -> String {
    format!("d{:016x}", study.fingerprint.digest())
}

pub(super) fn keep(study: &Study, key: &Path) -> Result<()> {
    let bytes = fs::read(key).at(key)?;
    let name = format!("{}-{:016x}.csv", design(study), xxh3_64(&bytes));
    scratch::replace(&study.folder, &study.folder.join(FOLDER).join(name), &bytes)
}

fn all(study: &Path) -> Result<Vec<PathBuf>> {
    let folder = study.join(FOLDER);
    if folder.is_dir() { visible_entries(&folder) } else { Ok(Vec::new()) }
}

/// The keys of the present design, and whether there are others.
pub(crate) fn keys(study: &Study) -> Result<(Vec<PathBuf>, bool)> {
    let design = design(study);
    let (current, others): (Vec<_>, Vec<_>) = all(&study.folder)?
        .into_iter()
        .partition(|path| path.file_name().unwrap_or_default().to_string_lossy().starts_with(&design));
    Ok((current, !others.is_empty()))
}

/// Takes people out of the keys, those of earlier designs too.
pub(crate) fn forget(study: &Path, names: &[String]) -> Result<()> {
    scratch::sweep(&study.join(FOLDER));
    for key in all(study)?.iter().filter(|path| path.extension().is_some_and(|found| found == "csv")) {
        if let Some(rest) = without(key, names).at(key)? {
            scratch::replace(study, key, &rest)?;
        }
    }
    Ok(())
}

/// A key without the rows of these people, if it has any.
fn without(key: &Path, names: &[String]) -> std::io::Result<Option<Vec<u8>>> {
    let (mut reader, mut writer) = (csv::Reader::from_path(key)?, csv::Writer::from_writer(Vec::new()));
    let header = reader.headers()?;
    let Some(column) = header.iter().position(|name| name == "participant") else { return Ok(None) };
    writer.write_record(header)?;
    let mut has_any = false;
    for row in reader.into_records() {
        let row = row?;
        if names.iter().any(|name| spreadsheet_text(name) == row[column]) {
            has_any = true;
        } else {
            writer.write_record(&row)?;
        }
    }
    writer.into_inner().map(|rest| has_any.then_some(rest)).map_err(csv::IntoInnerError::into_error)
}
