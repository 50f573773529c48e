//! Output is written aside, in a scratch folder, and then renamed into place.
//!
//! A command holds a lock on its scratch folder, and the system ends the lock with the process. So a folder that can
//! be locked was left by a command that was killed, and the next one to write there removes it.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use same_file::Handle;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{AtPath, Error, Result, refuse_if};

const PREFIX: &str = ".revcor-unfinished-";
/// How the server of release 0.1 named its own.
const OLD_PREFIX: &str = ".download-unfinished-";
const LOCK: &str = "lock";
/// What is in here is complete, and on its way into the folder that holds the scratch folder.
const ARRIVING: &str = "arriving";
/// For a command that is only tidying up, or a virus scanner that has a new file open.
const PATIENCE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(20);

pub struct Scratch {
    folder: PathBuf,
    /// `None` once the folder is to stay.
    lock: Option<Handle>,
    /// The folders that were made to hold it, innermost first. They go with it if they stay empty.
    made: Vec<PathBuf>,
}

enum Claim {
    Held(Handle),
    /// Some network drives have no locks, which must not stop a command.
    Unlockable(Handle),
    Taken,
}

fn claim(folder: &Path) -> io::Result<Claim> {
    let path = folder.join(LOCK);
    let file = Handle::from_file(File::options().create(true).write(true).truncate(false).open(&path)?)?;
    Ok(match file.as_file().try_lock() {
        // Its last holder may have deleted the file in between.
        Ok(()) if Handle::from_path(&path)? == file => Claim::Held(file),
        Ok(()) | Err(TryLockError::WouldBlock) => Claim::Taken,
        Err(TryLockError::Error(_)) => Claim::Unlockable(file),
    })
}

fn check_not_file(path: &Path) -> Result<()> {
    refuse_if(path.is_file(), path, "this is a file", "Name a folder")
}

impl Scratch {
    /// Takes over this very folder, with whatever a killed command left in it. `None` if a running one has it.
    pub fn at(folder: PathBuf) -> io::Result<Option<Self>> {
        let start = Instant::now();
        loop {
            match fs::create_dir(&folder) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
            match claim(&folder) {
                Ok(Claim::Held(lock) | Claim::Unlockable(lock)) => {
                    return Ok(Some(Self { folder, lock: Some(lock), made: Vec::new() }));
                }
                _ if start.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
                Ok(Claim::Taken) => return Ok(None),
                Err(error) => {
                    drop(fs::remove_dir(&folder));
                    return Err(error);
                }
            }
        }
    }

    /// An empty folder from which something can be renamed to `target`. One command at a time has it.
    pub fn beside(target: &Path) -> Result<Self> {
        let parent = target.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        let is_missing = |path: &&Path| *path != Path::new("") && !path.exists();
        let made: Vec<PathBuf> = parent.ancestors().take_while(is_missing).map(Path::to_owned).collect();
        parent.ancestors().try_for_each(check_not_file)?;
        fs::create_dir_all(parent).at(target)?;
        let number = xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes());
        let mut scratch = Self::numbered(parent, number, target)?;
        scratch.made = made;
        Ok(scratch)
    }

    /// An empty folder that can be unpacked into `target`, which is there. One command at a time has it.
    pub fn inside(target: &Path) -> Result<Self> {
        check_not_file(target)?;
        Self::numbered(target, 0, target)
    }

    /// An empty folder of one's own in `folder`.
    pub fn own(folder: &Path) -> Result<Self> {
        Self::numbered(folder, RandomState::new().hash_one(std::process::id()), folder)
    }

    fn numbered(folder: &Path, number: u64, target: &Path) -> Result<Self> {
        sweep(folder);
        let name = format!("{PREFIX}{number:016x}");
        let busy = || Error::input(target, "another command is writing this", "Wait for it to finish");
        let scratch = Self::at(folder.join(name)).at(target)?.ok_or_else(busy)?;
        scratch.empty().at(target).map(|()| scratch)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn empty(&self) -> io::Result<()> {
        for name in entries(&self.folder)?.iter().filter(|name| *name != LOCK) {
            let path = self.folder.join(name);
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?;
        }
        Ok(())
    }

    /// Moves all that is in its sub-folder `name` to the folder that holds it. If that is cut short, the next
    /// command to write there finishes it.
    pub fn unpack(&mut self, name: &str) -> io::Result<()> {
        rename(&self.path(name), &self.path(ARRIVING))?;
        self.finish_arrival().inspect_err(|_| self.leave())
    }

    fn finish_arrival(&self) -> io::Result<()> {
        let mut names = entries(&self.path(ARRIVING))?;
        // A folder counts as a study once its settings are there.
        names.sort_by_key(|name| super::has_extension(name.as_ref(), "toml"));
        names.retain(|name| !self.folder.with_file_name(name).exists());
        names
            .iter()
            .try_for_each(|name| rename(&self.path(ARRIVING).join(name), &self.folder.with_file_name(name)))
    }

    /// Leaves the folder for the next command, as a kill would.
    pub fn leave(&mut self) {
        self.lock = None;
    }
}

impl Drop for Scratch {
    /// Whatever cannot be removed now is removed by the next command.
    fn drop(&mut self) {
        let Some(lock) = self.lock.take() else { return };
        // The lock goes last, so that nothing is deleted under the folder's next holder.
        drop(self.empty().and_then(|()| fs::remove_file(self.path(LOCK))));
        drop(lock);
        drop(std::iter::once(&self.folder).chain(&self.made).try_for_each(fs::remove_dir));
    }
}

pub fn entries(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// Removes the scratch folders that killed commands left in `folder`.
pub fn sweep(folder: &Path) {
    let is_scratch = |name: &OsString| {
        [PREFIX, OLD_PREFIX].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
    };
    for left in entries(folder).into_iter().flatten().filter(is_scratch).map(|name| folder.join(name)) {
        if !left.is_symlink()
            && let Ok(Claim::Held(lock)) = claim(&left)
        {
            let mut scratch = Scratch { folder: left, lock: Some(lock), made: Vec::new() };
            if scratch.path(ARRIVING).exists() && scratch.finish_arrival().is_err() {
                scratch.leave();
            }
        }
    }
}

/// Windows refuses while any program has a file below `from` open, as virus scanners briefly do with new ones.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(_) if cfg!(windows) && start.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
}

/// Puts a file, or a folder with all that is in it, on the disk, so that a power cut cannot leave it empty.
pub fn sync(path: &Path) -> io::Result<()> {
    if !path.is_dir() {
        return File::options().write(true).open(path)?.sync_all();
    }
    entries(path)?.par_iter().try_for_each(|name| sync(&path.join(name)))?;
    sync_names(path);
    Ok(())
}

/// Puts a folder's list of names on the disk. Windows and some network drives cannot be asked to.
pub fn sync_names(folder: &Path) {
    drop(File::open(folder).and_then(|folder| folder.sync_all()));
}

/// Writes a file somewhere in the study `folder`, whole or not at all.
pub fn replace(folder: &Path, path: &Path, content: &[u8]) -> Result<()> {
    let scratch = Scratch::own(folder)?;
    let (draft, earlier) = (scratch.path("file"), path.metadata());
    let write = || {
        let mut file = File::create(&draft)?;
        io::Write::write_all(&mut file, content).and_then(|()| file.sync_data())?;
        earlier.map_or(Ok(()), |earlier| file.set_permissions(earlier.permissions()))
    };
    write()
        .and_then(|()| path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| rename(&draft, path))
        .at(path)
}
