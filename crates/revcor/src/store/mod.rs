//! `trials.db`: every trial of every participant, in SQLite. Each change is one transaction.

pub(crate) mod arrays;
mod connect;
mod draws;
mod fingerprint;
pub(crate) mod live;
pub(crate) mod merge;
mod schema;
pub(crate) mod traces;
mod trials;

use std::path::PathBuf;

use connect::{explain, overtaken};
pub(crate) use fingerprint::Fingerprint;
use revcor_core::design::Record;
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use trials::insert_trials;

use crate::Result;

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
    /// The store as it was when it was opened, whatever other commands do meanwhile. A study without a store
    /// reads as one without trials, and no file is made.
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

impl Store {
    fn explained<T>(&self, outcome: rusqlite::Result<T>) -> Result<T> {
        outcome.map_err(|error| explain(&self.path, error))
    }

    /// Makes all of the changes or none. They are on the disk when it returns.
    pub fn commit_together<T>(&self, changes: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction =
            self.explained(Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate))?;
        let outcome = changes()?;
        self.explained(transaction.commit()).map(|()| outcome)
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
        self.explained(rows)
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

    /// Fails if the participant has been removed since they were listed. Their row may then be another's.
    fn confirm(&self, participant: &Participant) -> Result<()> {
        let sql = "SELECT 1 FROM participants JOIN trials ON participant = id
                   WHERE id = ? AND name = ? AND observer IS ? AND number = ?";
        let Participant { id, name, observer, trials, .. } = participant;
        let rows = self.query(sql, params![id, name, observer, *trials as i64], |_| Ok(()))?;
        if rows.is_empty() { Err(overtaken(&self.path)) } else { Ok(()) }
    }

    /// People's trials must all have one design, and others may have come in since the study was opened.
    fn check_design(&self, design: &Fingerprint) -> Result<()> {
        let study = self.path.parent().unwrap_or(&self.path);
        self.human_designs()?.iter().try_for_each(|locked| design.check_against(locked, study))
    }

    pub fn observer(&self, id: i64) -> Result<ObserverEntry> {
        let entry =
            self.connection.query_row("SELECT spec, truth FROM observers WHERE id = ?", [id], |row| {
                let truth =
                    row.get_ref(1)?.as_blob()?.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
                Ok(ObserverEntry { spec: row.get(0)?, truth: truth.collect() })
            });
        self.explained(entry)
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
        let transaction = &self.connection;
        let add = || {
            let design = design_id(transaction, design)?;
            let observer = observer.map(|observer| {
                let truth: Vec<u8> = observer.truth.iter().flat_map(|value| value.to_le_bytes()).collect();
                transaction
                    .prepare("INSERT INTO observers (spec, truth) VALUES (?, ?)")?
                    .insert(params![observer.spec, truth])
            });
            let observer = observer.transpose()?;
            // Only now, so that the new observer's row tells its participants from those whom they replace.
            if replace {
                transaction.execute("DELETE FROM participants WHERE source = 'simulated'", [])?;
                transaction.execute("DELETE FROM observers WHERE id IS NOT ?", [observer])?;
            }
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
                insert_trials(transaction, participant, 1, &session.records, &session.extras)?;
            }
            Ok(())
        };
        self.commit_together(|| self.explained(add()))
    }
}

/// The row of a design, which is added if it is new.
fn design_id(connection: &Connection, design: &Fingerprint) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO designs (fingerprint) VALUES (?1) ON CONFLICT DO UPDATE SET fingerprint = ?1 RETURNING id";
    connection.query_row(sql, [serde_json::to_string(design).expect("maps of text")], |row| row.get(0))
}
