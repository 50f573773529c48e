//! What every table of trials shares: participants, response times, and the user's other columns.

use std::collections::HashMap;
use std::path::Path;

use revcor_core::design::Record;

use crate::files::table::{Column, Row, Table};
use crate::store::Session;
use crate::{Error, Monitor, Result, wording};

/// Gathers rows into participants, in the order that they first appear.
pub(super) struct Gatherer {
    participant: Option<Column>,
    /// The column of response times, and the seconds in its unit.
    time: Option<(Column, f64)>,
    used: Vec<String>,
    others: Vec<(Column, String)>,
    sessions: Vec<Session>,
    places: HashMap<String, usize>,
    unanswered: usize,
}

impl Gatherer {
    /// `used` are the columns that the caller reads itself.
    pub fn new(table: &Table, used: &[Option<Column>]) -> Result<Self> {
        let participant = table.column("participant")?;
        let time = table
            .column("rt_s")?
            .map(|column| (column, 1.0))
            .or(table.column("rt_ms")?.map(|column| (column, 0.001)));
        let is_used = |column| {
            used.iter().chain(&[participant, time.map(|time| time.0)]).any(|used| *used == Some(column))
        };
        let (used, mut others): (Vec<_>, Vec<_>) =
            table.columns().into_iter().partition(|&(column, _)| is_used(column));
        let mut seen = HashMap::new();
        for (_, name) in &mut others {
            let repeats = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if repeats > 1 {
                *name = format!("{name} ({repeats})");
            }
        }
        let used = used.into_iter().map(|(_, name)| name).collect();
        Ok(Self {
            participant,
            time,
            used,
            others,
            sessions: Vec::new(),
            places: HashMap::new(),
            unanswered: 0,
        })
    }

    /// Counts a row that has no answer.
    pub fn skip(&mut self) {
        self.unanswered += 1;
    }

    pub fn add(&mut self, row: &Row<'_>, record: Record) -> Result<()> {
        let name = self.participant.map_or("p1", |column| row.text(column));
        if let Some(column) = self.participant.filter(|_| name.is_empty()) {
            return Err(row.error(column, "the cell is empty", "Name the participant on every row"));
        }
        if !self.places.contains_key(name) {
            self.places.insert(name.to_owned(), self.sessions.len());
            self.sessions.push(Session { name: name.to_owned(), ..Session::default() });
        }
        let session = &mut self.sessions[self.places[name]];
        let seconds = self
            .time
            .map_or(Ok(None), |(column, unit)| row.real(column).map(|time| time.map(|time| time * unit)))?;
        session.records.push(Record { seconds: seconds.map(|seconds| seconds as f32), ..record });
        if !self.others.is_empty() {
            let cells = self.others.iter().map(|(column, name)| (name.clone(), row.text(*column).into()));
            session.extras.push(serde_json::Value::Object(cells.collect()).to_string());
        }
        Ok(())
    }

    /// The participants, and the lines that tell how the table was read.
    pub fn finish(self, path: &Path, monitor: &dyn Monitor) -> Result<(Vec<Session>, Vec<String>)> {
        let trials: usize = self.sessions.iter().map(|session| session.records.len()).sum();
        if trials == 0 {
            return Err(Error::input(
                path.display(),
                "no row has an answer",
                "Check that this is the right file",
            ));
        }
        let times =
            self.sessions.iter().flat_map(|session| &session.records).filter_map(|record| record.seconds);
        if let Some(seconds) = revcor_core::median(times).filter(|seconds| !(0.01..60.0).contains(seconds)) {
            monitor.warn(&format!("The median response time is {seconds} s. `rt_s` must be in seconds and `rt_ms` in milliseconds."));
        }
        let mut lines = vec![format!("Columns read: {}.", wording::list(&self.used))];
        if !self.others.is_empty() {
            lines.push(format!(
                "Columns kept as they are: {}.",
                wording::list(self.others.iter().map(|(_, name)| name))
            ));
        }
        let looks_like_people = |name: &&String| {
            ["subj", "partic", "observer"].iter().any(|start| name.to_lowercase().starts_with(start))
        };
        if let Some(name) = self
            .others
            .iter()
            .map(|(_, name)| name)
            .find(looks_like_people)
            .filter(|_| self.participant.is_none())
        {
            monitor.warn(&format!("All rows count as one person's. If `{name}` tells people apart, rename it `participant` and import again."));
        }
        let (trials, people) =
            (wording::count(trials, "trial"), wording::count(self.sessions.len(), "participant"));
        lines.push(format!(
            "Imported {trials} of {people}; dropped {} with no answer.",
            wording::count(self.unanswered, "row")
        ));
        Ok((self.sessions, lines))
    }
}

/// Renumbers the categories of all trials: `places` has each old number's new one.
pub(super) fn renumber(sessions: &mut [Session], places: &[u32]) {
    for record in sessions.iter_mut().flat_map(|session| &mut session.records) {
        for category in [&mut record.response, &mut record.trial.category].into_iter().flatten() {
            *category = places[*category as usize];
        }
    }
}
