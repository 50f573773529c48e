//! Who is in the store, and under which design.

use rusqlite::{Connection, params};

use super::connect::{Store, overtaken};
use super::fingerprint::Fingerprint;
use super::rows::{NewSession, ObserverEntry, Participant, Source, from_json, json};
use super::trials::insert_trials;
use crate::Result;

impl Store {
    pub(super) fn designs(&self, condition: &str) -> Result<Vec<(i64, Fingerprint)>> {
        self.query(&format!("SELECT id, fingerprint FROM designs WHERE {condition}"), [], |row| {
            Ok((row.get(0)?, from_json(row, 1)?))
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
                attributes: from_json(row, 6)?,
                is_current: matching.contains(&row.get(4)?),
                trials: row.get::<_, u32>(5)? as usize,
            })
        })
    }

    /// Fails if the participant has been removed since they were listed. Their row may then be another's.
    pub(super) fn confirm(&self, participant: &Participant) -> Result<()> {
        let sql = "SELECT 1 FROM participants JOIN trials ON participant = id
                   WHERE id = ? AND name = ? AND observer IS ? AND number = ?";
        let Participant { id, name, observer, trials, .. } = participant;
        let rows = self.query(sql, params![id, name, observer, *trials as i64], |_| Ok(()))?;
        if rows.is_empty() { Err(overtaken(&self.path)) } else { Ok(()) }
    }

    /// People's trials must all have one design, and others may have come in since the study was opened.
    pub(super) fn check_design(&self, design: &Fingerprint) -> Result<()> {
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
        sessions: &[NewSession],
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
                let values =
                    params![session.name, source.name(), design, observer, json(&session.attributes)];
                let participant = transaction.prepare_cached(sql)?.insert(values)?;
                insert_trials(transaction, participant, 1, &session.records, &session.extras)?;
            }
            Ok(())
        };
        self.commit_together(|| self.explained(add()))
    }
}

/// The row of a design, which is added if it is new.
pub(super) fn design_id(connection: &Connection, design: &Fingerprint) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO designs (fingerprint) VALUES (?1) ON CONFLICT DO UPDATE SET fingerprint = ?1 RETURNING id";
    connection.query_row(sql, [json(design)], |row| row.get(0))
}
