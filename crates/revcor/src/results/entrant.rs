//! A participant on the way into an analysis.

use revcor_core::{Quality, Record};

use super::index::Scope;
use crate::store::Participant;

/// A participant on the way into the analysis.
pub(crate) struct Entrant<'a> {
    pub participant: &'a Participant,
    /// What their files are named after.
    pub stem: String,
    pub records: Vec<Record>,
    /// Each record's place among all their trials, from 0.
    pub trials: Vec<u32>,
    /// Of all their trials, whatever is left out later.
    pub quality: Quality,
    pub ran: Ran,
}

/// What became of the design's options in one session.
#[derive(Clone, Copy)]
pub(crate) struct Ran {
    pub had_practice: bool,
    pub failed_practice: bool,
    /// Whether the number of bubbles ever left the main staircase.
    pub left_staircase: bool,
}

impl Entrant<'_> {
    /// Keeps the records that pass, by their present index, and gives how many did not.
    pub fn retain(&mut self, keeps: impl Fn(usize, &Record) -> bool) -> usize {
        let all =
            std::mem::take(&mut self.records).into_iter().zip(std::mem::take(&mut self.trials)).enumerate();
        let before = all.len();
        (self.records, self.trials) =
            all.filter(|(index, (record, _))| keeps(*index, record)).map(|(_, kept)| kept).unzip();
        before - self.records.len()
    }

    pub fn scope(&self) -> Scope {
        Scope::new(self.participant.source, Some(&self.participant.name))
    }
}

/// Each entrant's trials.
pub(crate) fn trials_of<'e>(entrants: &'e [Entrant<'_>]) -> Vec<&'e [Record]> {
    entrants.iter().map(|entrant| entrant.records.as_slice()).collect()
}
