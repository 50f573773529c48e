//! The table of trials, in and out.

use revcor_core::{Record, Trial};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Statement};

use super::connect::Store;
use super::draws;
use super::rows::Participant;
use crate::Result;

const COLUMNS: usize = 12;
/// Each statement opens the table anew, so many rows share one.
const ROWS_AT_ONCE: usize = 64;

/// The user's own columns of one trial.
pub(crate) type Extras = Vec<(String, String)>;

fn parse_extras(text: Option<&str>) -> rusqlite::Result<Extras> {
    let Some(text) = text else { return Ok(Vec::new()) };
    let object: serde_json::Map<_, _> = serde_json::from_str(text).map_err(FromSqlError::other)?;
    Ok(object
        .into_iter()
        .map(|(name, value)| (name, value.as_str().unwrap_or_default().to_owned()))
        .collect())
}

impl Store {
    /// The trials that there were when the participants were listed, however many have come in since.
    pub fn records(&self, participant: &Participant) -> Result<Vec<Record>> {
        let sql = "SELECT signal, category, level, draw, plan, response, correct, seconds, value FROM trials
                   WHERE participant = ? AND number <= ? ORDER BY number";
        self.query(sql, [participant.id, participant.trials as i64], |row| {
            let draw = draws::decode(row.get_ref(3)?.as_blob()?).ok_or(FromSqlError::InvalidType)?;
            let plan = row.get_ref(4)?.as_str_or_null()?.map(serde_json::from_str);
            let plan = plan.transpose().map_err(FromSqlError::other)?;
            Ok(Record {
                trial: Trial { signal: row.get(0)?, category: row.get(1)?, level: row.get(2)?, draw, plan },
                response: row.get(5)?,
                correct: row.get(6)?,
                seconds: row.get(7)?,
                value: row.get(8)?,
            })
        })
    }

    /// The user's own columns, for each trial.
    pub fn extras(&self, participant: &Participant) -> Result<Vec<Extras>> {
        self.query(
            "SELECT extra FROM trials WHERE participant = ? AND number <= ? ORDER BY number",
            [participant.id, participant.trials as i64],
            |row| parse_extras(row.get_ref(0)?.as_str_or_null()?),
        )
    }

    /// Gives `found` the name of each own column of each trial. Says whether any trial has a number as its answer.
    pub fn columns(&self, participant: &Participant, mut found: impl FnMut(String)) -> Result<bool> {
        let sql = "SELECT extra, value NOT NULL FROM trials
                   WHERE participant = ? AND (extra NOT NULL OR value NOT NULL) ORDER BY number";
        let has_value = self.query(sql, [participant.id], |row| {
            parse_extras(row.get_ref(0)?.as_str_or_null()?)?.into_iter().for_each(|(name, _)| found(name));
            row.get(1)
        });
        Ok(has_value?.contains(&true))
    }

    /// Adds trials after the participant's last, all or none.
    pub fn append(&mut self, participant: &mut Participant, records: &[Record]) -> Result<()> {
        self.commit_together(|| {
            self.confirm(participant)?;
            let first = participant.trials as i64 + 1;
            self.explained(insert_trials(&self.connection, participant.id, first, records, &[]))
        })?;
        participant.trials += records.len();
        Ok(())
    }
}

/// Trials are numbered from `first` on. `extras` may be empty.
pub(super) fn insert_trials(
    connection: &Connection,
    participant: i64,
    first: i64,
    records: &[Record],
    extras: &[String],
) -> rusqlite::Result<()> {
    let (in_blocks, mut draw) = (records.len() - records.len() % ROWS_AT_ONCE, Vec::new());
    let mut bind = |insert: &mut Statement<'_>, index: usize, before: usize| {
        let Record { trial, response, value, correct, seconds } = &records[index];
        draws::encode(&trial.draw, &mut draw);
        let plan = trial.plan.map(|plan| serde_json::to_string(&plan).expect("names and numbers"));
        insert.raw_bind_parameter(before + 1, participant)?;
        insert.raw_bind_parameter(before + 2, first + index as i64)?;
        insert.raw_bind_parameter(before + 3, trial.signal)?;
        insert.raw_bind_parameter(before + 4, trial.category)?;
        insert.raw_bind_parameter(before + 5, trial.level)?;
        insert.raw_bind_parameter(before + 6, &draw)?;
        insert.raw_bind_parameter(before + 7, plan)?;
        insert.raw_bind_parameter(before + 8, response)?;
        insert.raw_bind_parameter(before + 9, correct)?;
        insert.raw_bind_parameter(before + 10, seconds)?;
        insert.raw_bind_parameter(before + 11, extras.get(index))?;
        insert.raw_bind_parameter(before + 12, value)
    };
    for (part, rows) in [(0..in_blocks, ROWS_AT_ONCE), (in_blocks..records.len(), 1)] {
        if part.is_empty() {
            continue;
        }
        let values = vec![format!("({})", ["?"; COLUMNS].join(",")); rows].join(",");
        let mut insert = connection.prepare_cached(&format!("INSERT OR FAIL INTO trials VALUES {values}"))?;
        for start in part.step_by(rows) {
            (0..rows).try_for_each(|row| bind(&mut insert, start + row, row * COLUMNS))?;
            insert.raw_execute()?;
        }
    }
    Ok(())
}
