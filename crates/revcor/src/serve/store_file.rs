//! Notices a store that has been deleted, moved or replaced. SQLite would go on writing to the old file,
//! and acknowledged answers would be lost with it.

use std::path::PathBuf;

use crate::error::{Result, refuse_if};

pub(super) struct StoreFile {
    path: PathBuf,
    identity: Option<(u64, u64)>,
}

#[cfg(unix)]
fn identity(file: std::fs::Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// Windows lets nobody replace an open file.
#[cfg(not(unix))]
fn identity(_: std::fs::Metadata) -> (u64, u64) {
    (0, 0)
}

impl StoreFile {
    pub fn new(path: PathBuf) -> Self {
        Self { identity: path.metadata().ok().map(identity), path }
    }

    pub fn check(&self) -> Result<()> {
        let is_other = self.path.metadata().ok().map(identity) != self.identity;
        let cause = "the file has been moved, deleted or replaced while it is being served";
        refuse_if(is_other, &self.path, cause, "Put it back, or start `revcor serve` again")
    }
}
