//! The file formats that researchers bring and take away: tables, NumPy arrays and pictures.

pub mod npy;
mod numbers;
pub mod pictures;
mod records;
pub mod table;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::error::{AtPath, Error, Result};

/// How a zip archive starts, and so an `.xlsx`, `.ods` or `.npz` file.
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

/// Opens a file that has content, and gives its length. The reader's buffer holds the first bytes.
fn open(path: &Path) -> Result<(BufReader<File>, u64)> {
    if path.is_dir() {
        return Err(Error::input(path.display(), "this is a folder", "Name a file in it"));
    }
    let file = File::open(path).at(path)?;
    let length = file.metadata().at(path)?.len();
    let mut reader = BufReader::new(file);
    if reader.fill_buf().at(path)?.is_empty() {
        return Err(Error::input(path.display(), "the file is empty", "Save or copy it again"));
    }
    Ok((reader, length))
}

#[cfg(test)]
mod testing {
    use tempfile::{NamedTempFile, TempPath};

    pub fn file_with(bytes: impl AsRef<[u8]>) -> TempPath {
        let path = NamedTempFile::new().unwrap().into_temp_path();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    #[track_caller]
    pub fn assert_refused<T>(result: crate::Result<T>, words: &str) {
        let message = result.err().expect("the input should be refused").to_string();
        assert!(message.contains(words), "`{words}` is not in: {message}");
    }
}
