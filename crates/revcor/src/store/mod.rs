//! `trials.db`: every trial of every participant, in SQLite. Each change is one transaction.

mod append;
pub(crate) mod arrays;
mod draws;
pub(crate) mod live;
pub(crate) mod merge;
mod schema;

use std::path::{Path, PathBuf};
use std::time::Duration;

use revcor_core::design::{Record, Trial};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use schema::{MIGRATIONS, Refusal, migrate};

use crate::study::Fingerprint;
use crate::{Error, Result};

/// Who answered. The two are never pooled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    Human,
    Simulated,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Human => "human",
            Self::Simulated => "simulated",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// A study without a store reads as one without trials, and no file is made.
    Read,
    Write,
}

/// A model observer as it was run.
pub(crate) struct ObserverEntry {
    pub spec: String,
    /// The maps of [`revcor_core::observer::Observer::truth`], one after another.
    pub truth: Vec<f32>,
}

/// What is known of a participant, by name: a group, a condition, or an answer to a question.
pub(crate) type Attributes = std::collections::BTreeMap<String, String>;

/// One participant's trials, on their way in.
#[derive(Default)]
pub(crate) struct Session {
    pub name: String,
    pub records: Vec<Record>,
    /// For each trial, the user's other columns as a JSON object; empty if there are none.
    pub extras: Vec<String>,
    pub attributes: Attributes,
}

pub(crate) struct Participant {
    id: i64,
    pub name: String,
    pub source: Source,
    pub observer: Option<i64>,
    pub attributes: Attributes,
    pub trials: usize,
    /// Whether the trials were made with the study's design as it is now.
    pub is_current: bool,
}

pub(crate) struct Store {
    path: PathBuf,
    connection: Connection,
}

fn explain(path: &Path, error: rusqlite::Error) -> Error {
    let fix = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::ConstraintViolation) => {
            "Wait for the other command on this study to finish, and try again"
        }
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => "Free some space on the disk and try again",
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            "Check that you may write to the study's folder"
        }
        _ => "The file is damaged or cut off; restore it from a copy",
    };
    Error::input(path.display(), error, fix)
}

impl Store {
    /// Opens the store, and migrates it if an earlier release wrote it.
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        let open = || {
            let in_memory = access == Access::Read && !path.exists();
            // An absolute path is never taken for a `file:` address.
            let file = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
            let mut connection =
                if in_memory { Connection::open_in_memory() } else { Connection::open(file) }?;
            connection.busy_timeout(Duration::from_secs(30))?;
            let outcome = migrate(&mut connection, MIGRATIONS)?;
            if outcome.is_ok() && access == Access::Write {
                connection.execute_batch(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
                )?;
            }
            Ok(outcome.map(|()| connection))
        };
        match open().map_err(|error| explain(path, error))? {
            Ok(connection) => Ok(Self { path: path.to_owned(), connection }),
            Err(Refusal::Foreign) => Err(Error::input(
                path.display(),
                "this database is not revcor's",
                "Move it out of the study's folder",
            )),
            Err(Refusal::Newer(format)) => {
                let cause =
                    format!("it has format {format}, and this revcor reads up to {}", MIGRATIONS.len());
                Err(Error::input(path.display(), cause, "Install a newer revcor"))
            }
        }
    }

    fn query<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self
            .connection
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_map(values, read)?.collect());
        rows.map_err(|error| explain(&self.path, error))
    }

    fn designs(&self, condition: &str) -> Result<Vec<(i64, Fingerprint)>> {
        self.query(&format!("SELECT id, fingerprint FROM designs WHERE {condition}"), [], |row| {
            Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?).map_err(FromSqlError::other)?))
        })
    }

    /// The designs that people's trials were made with.
    pub fn human_designs(&self) -> Result<Vec<Fingerprint>> {
        let designs = self.designs("id IN (SELECT design FROM participants WHERE source = 'human')")?;
        Ok(designs.into_iter().map(|(_, fingerprint)| fingerprint).collect())
    }

    /// Everyone, in the order that they were added.
    pub fn participants(&self, current: &Fingerprint) -> Result<Vec<Participant>> {
        let designs = self.designs("true")?;
        let matching: Vec<i64> =
            designs.iter().filter(|(_, stored)| current.matches(stored)).map(|(id, _)| *id).collect();
        let sql = "SELECT id, name, source = 'human', observer, design,
                   (SELECT coalesce(max(number), 0) FROM trials WHERE participant = participants.id), attributes
            FROM participants ORDER BY id";
        self.query(sql, [], |row| {
            Ok(Participant {
                id: row.get(0)?,
                name: row.get(1)?,
                source: if row.get(2)? { Source::Human } else { Source::Simulated },
                observer: row.get(3)?,
                attributes: serde_json::from_str(row.get_ref(6)?.as_str()?).map_err(FromSqlError::other)?,
                is_current: matching.contains(&row.get(4)?),
                trials: row.get::<_, u32>(5)? as usize,
            })
        })
    }

    /// The trials that there were when the participants were listed, however many have come in since.
    pub fn records(&self, participant: &Participant) -> Result<Vec<Record>> {
        let sql = "SELECT signal, category, level, draw, response, correct, seconds, plan, value FROM trials WHERE participant = ? AND number <= ? ORDER BY number";
        self.query(sql, [participant.id, participant.trials as i64], |row| {
            let draw = draws::decode(row.get_ref(3)?.as_blob()?).ok_or(FromSqlError::InvalidType)?;
            let plan = row
                .get_ref(7)?
                .as_str_or_null()?
                .map(serde_json::from_str)
                .transpose()
                .map_err(FromSqlError::other)?;
            let trial = Trial { signal: row.get(0)?, category: row.get(1)?, level: row.get(2)?, draw, plan };
            Ok(Record {
                trial,
                response: row.get(4)?,
                value: row.get(8)?,
                correct: row.get(5)?,
                seconds: row.get(6)?,
            })
        })
    }

    /// The user's own columns, for each trial.
    pub fn extras(&self, participant: &Participant) -> Result<Vec<Vec<(String, String)>>> {
        self.query(
            "SELECT coalesce(extra, '{}') FROM trials WHERE participant = ? AND number <= ? ORDER BY number",
            [participant.id, participant.trials as i64],
            |row| {
                let object: serde_json::Map<_, _> =
                    serde_json::from_str(row.get_ref(0)?.as_str()?).map_err(FromSqlError::other)?;
                Ok(object
                    .into_iter()
                    .map(|(name, value)| (name, value.as_str().unwrap_or_default().to_owned()))
                    .collect())
            },
        )
    }

    pub fn observer(&self, id: i64) -> Result<ObserverEntry> {
        let entry =
            self.connection.query_row("SELECT spec, truth FROM observers WHERE id = ?", [id], |row| {
                let truth =
                    row.get_ref(1)?.as_blob()?.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
                Ok(ObserverEntry { spec: row.get(0)?, truth: truth.collect() })
            });
        entry.map_err(|error| explain(&self.path, error))
    }

    /// Adds participants, all or none. They are simulated if there is an `observer`. `replace` first removes
    /// all simulated participants.
    pub fn add(
        &mut self,
        design: &Fingerprint,
        observer: Option<&ObserverEntry>,
        sessions: &[Session],
        replace: bool,
    ) -> Result<()> {
        let mut add = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if replace {
                transaction.execute_batch(
                    "DELETE FROM participants WHERE source = 'simulated'; DELETE FROM observers",
                )?;
            }
            let design = design_id(&transaction, design)?;
            let observer = observer.map(|observer| {
                let truth: Vec<u8> = observer.truth.iter().flat_map(|value| value.to_le_bytes()).collect();
                transaction
                    .prepare("INSERT INTO observers (spec, truth) VALUES (?, ?)")?
                    .insert(params![observer.spec, truth])
            });
            let observer = observer.transpose()?;
            let source = if observer.is_some() { Source::Simulated } else { Source::Human };
            for session in sessions {
                let sql = "INSERT INTO participants (name, source, design, observer, attributes) VALUES (?, ?, ?, ?, ?)";
                let participant = transaction.prepare_cached(sql)?.insert(params![
                    session.name,
                    source.name(),
                    design,
                    observer,
                    serde_json::to_string(&session.attributes).expect("a map of text")
                ])?;
                insert_trials(&transaction, participant, 1, &session.records, &session.extras)?;
            }
            transaction.commit()
        };
        add().map_err(|error| explain(&self.path, error))
    }
}

/// The row of a design, which is added if it is new.
fn design_id(connection: &Connection, design: &Fingerprint) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO designs (fingerprint) VALUES (?1) ON CONFLICT DO UPDATE SET fingerprint = ?1 RETURNING id";
    connection.query_row(sql, [serde_json::to_string(design).expect("maps of text")], |row| row.get(0))
}

/// Trials are numbered from `first` on. `extras` may be empty.
fn insert_trials(
    connection: &Connection,
    participant: i64,
    first: i64,
    records: &[Record],
    extras: &[String],
) -> rusqlite::Result<()> {
    let mut insert =
        connection.prepare_cached("INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut draw = Vec::new();
    for (index, Record { trial, response, value, correct, seconds }) in records.iter().enumerate() {
        draws::encode(&trial.draw, &mut draw);
        let (number, extra) = (first + index as i64, extras.get(index));
        insert.execute(params![
            participant,
            number,
            trial.signal,
            trial.category,
            trial.level,
            draw,
            trial.plan.map(|plan| serde_json::to_string(&plan).expect("names and numbers")),
            response,
            correct,
            seconds,
            extra,
            value
        ])?;
    }
    Ok(())
}
