//! Opens `trials.db`, and puts SQLite's errors into words.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::schema::{MIGRATIONS, MigrationError, migrate};
use crate::files::in_address;
use crate::{Error, Result};

/// How long a command waits for another's write.
const PATIENCE: Duration = Duration::from_secs(30);
/// Without `fullfsync`, macOS leaves a commit in the drive's cache.
const DURABLE: &str = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON";

pub(super) fn explain(path: &Path, error: rusqlite::Error) -> Error {
    const AGAIN: &str = "Wait for it to finish, and try again";
    let (cause, fix) = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            ("another program is writing to it", AGAIN)
        }
        Some(ErrorCode::ConstraintViolation) => return overtaken(path),
        Some(ErrorCode::DiskFull) => ("the disk is full", "Free some space on it and try again"),
        Some(ErrorCode::SystemIoFailure | ErrorCode::FileLockingProtocolFailed) => (
            "the disk is full or failing, or it is a network drive",
            "Free some space, or move the study to this computer's own disk",
        ),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => (
            "it cannot be opened for writing",
            "Check that you may write to the study's folder, or work on a copy",
        ),
        _ => {
            let fix = "The file is damaged or cut off; move it and any trials.db-wal away, and restore it from a copy";
            return Error::input(path, error, fix);
        }
    };
    Error::input(path, cause, fix)
}

pub(super) fn overtaken(path: &Path) -> Error {
    let cause = "another command changed the same participants while this one ran";
    Error::input(path, cause, "Wait for it to finish, and try again")
}

fn prepare(
    mut connection: Connection,
    access: Access,
) -> rusqlite::Result<std::result::Result<Connection, MigrationError>> {
    connection.busy_timeout(PATIENCE)?;
    connection.execute_batch(DURABLE)?;
    if let Err(refusal) = migrate(&mut connection, MIGRATIONS)? {
        return Ok(Err(refusal));
    }
    // Readers ask too, since in any other mode their snapshot would keep writers out.
    let logged = connection.execute_batch("PRAGMA journal_mode = WAL");
    match access {
        Access::Write => logged?,
        // The first read fixes the snapshot.
        Access::Read => connection.execute_batch("BEGIN; PRAGMA user_version")?,
    }
    Ok(Ok(connection))
}

/// Even a reader makes two files beside the store, which a read-only folder or a full disk does not allow. If
/// there is no log, the store is whole by itself and can be read as a fixed file.
fn open_fixed(file: &Path) -> Option<Connection> {
    let mut log = file.as_os_str().to_owned();
    log.push("-wal");
    if std::fs::metadata(log).is_ok_and(|log| log.len() > 0) {
        return None;
    }
    let address = format!("file:{}?immutable=1", in_address(file.as_os_str().as_encoded_bytes()));
    Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI).ok()
}

impl Store {
    /// Opens the store, and migrates it if an earlier release wrote it.
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        // An absolute path is never taken for a `file:` address.
        let (file, start) = (std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), Instant::now());
        let outcome = loop {
            let is_absent = access == Access::Read && !path.exists();
            let connection = if is_absent { Connection::open_in_memory() } else { Connection::open(&file) };
            let outcome = connection.and_then(|connection| prepare(connection, access));
            match outcome.as_ref().err().and_then(rusqlite::Error::sqlite_error_code) {
                // SQLite does not wait where two commands turn the log on at once.
                Some(ErrorCode::DatabaseBusy) if start.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                Some(
                    ErrorCode::ReadOnly
                    | ErrorCode::CannotOpen
                    | ErrorCode::SystemIoFailure
                    | ErrorCode::DiskFull,
                ) if access == Access::Read => {
                    break open_fixed(&file)
                        .and_then(|fixed| prepare(fixed, access).ok())
                        .map_or(outcome, Ok);
                }
                _ => break outcome,
            }
        };
        match outcome.map_err(|error| explain(path, error))? {
            Ok(connection) => Ok(Self { path: path.to_owned(), connection }),
            Err(MigrationError::Foreign) => {
                Err(Error::input(path, "this database is not revcor's", "Move it out of the study's folder"))
            }
            Err(MigrationError::Newer(format)) => {
                let cause =
                    format!("it has format {format}, and this revcor reads up to {}", MIGRATIONS.len());
                Err(Error::input(path, cause, "Install a newer revcor"))
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// The store as it was when it was opened, whatever other commands do meanwhile. A study without a store
    /// reads as one without trials, and no file is made.
    Read,
    Write,
}

pub(crate) struct Store {
    pub(super) path: PathBuf,
    pub(super) connection: Connection,
}

impl Store {
    pub(super) fn explained<T>(&self, outcome: rusqlite::Result<T>) -> Result<T> {
        outcome.map_err(|error| explain(&self.path, error))
    }

    /// Makes all of the changes or none. They are on the disk when it returns.
    pub fn commit_together<T>(&self, changes: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction =
            self.explained(Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate))?;
        let outcome = changes()?;
        self.explained(transaction.commit()).map(|()| outcome)
    }

    pub(super) fn change(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize> {
        let statement = self.connection.prepare_cached(sql);
        self.explained(statement.and_then(|mut statement| statement.execute(values)))
    }

    pub(super) fn query<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self
            .connection
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_map(values, read)?.collect());
        self.explained(rows)
    }
}
