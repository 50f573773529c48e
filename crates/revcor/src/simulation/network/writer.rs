//! Stores a network's trials as they come, so that even a killed run loses only its last second.

use std::time::{Duration, Instant};

use revcor_core::Record;

use crate::simulation::participants::{NewParticipants, Tally};
use crate::store::{Access, ObserverEntry, Participant, Source};
use crate::{Error, Result};

const INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct TrialWriter<'a> {
    roster: NewParticipants<'a>,
    observer: ObserverEntry,
    /// Whether the earlier simulated participants are yet to go. They stay until there are new trials.
    replace: bool,
    place: usize,
    /// The participant at that place, once the store has them.
    stored: Option<Participant>,
    waiting: Vec<Record>,
    last_stored: Instant,
    is_graded: Option<bool>,
    pub tally: Tally,
}

impl<'a> TrialWriter<'a> {
    pub fn new(roster: NewParticipants<'a>, spec: String) -> Self {
        Self {
            roster,
            observer: ObserverEntry { spec, truth: Vec::new() },
            replace: roster.options.replace,
            place: 0,
            stored: None,
            waiting: Vec::new(),
            last_stored: Instant::now(),
            is_graded: None,
            tally: Tally::default(),
        }
    }

    pub fn add(&mut self, place: usize, records: Vec<Record>) -> Result<()> {
        if records
            .iter()
            .any(|record| *self.is_graded.get_or_insert(record.value.is_some()) != record.value.is_some())
        {
            let cause =
                "it gave choices for some images and scores for others. Return one type of array throughout";
            return Err(Error::Observer(cause.to_owned()));
        }
        if place != self.place {
            self.flush()?;
            (self.place, self.stored) = (place, None);
        }
        records.iter().for_each(|record| self.tally.add(record));
        self.waiting.extend(records);
        if self.last_stored.elapsed() < INTERVAL { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let (study, records) = (self.roster.study, std::mem::take(&mut self.waiting));
        let mut store = study.store(Access::Write)?;
        if let Some(participant) = &mut self.stored {
            store.append(participant, &records)?;
        } else {
            let entry = [self.roster.entry(self.place, records)];
            store.add(&study.fingerprint, Some(&self.observer), &entry, std::mem::take(&mut self.replace))?;
            let is_new = |one: &Participant| {
                one.is_current && one.source == Source::Simulated && one.name == entry[0].name
            };
            self.stored = store.participants(&study.fingerprint)?.into_iter().find(is_new);
        }
        self.last_stored = Instant::now();
        Ok(())
    }
}
