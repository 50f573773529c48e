//! The trials that an analysis is of.

use crate::noise::Noise;
use crate::trial::Record;

/// Trials of one design, from people or from model observers.
#[derive(Clone, Copy)]
pub struct Dataset<'a> {
    /// What the trials' draws stand for.
    pub noise: &'a Noise,
    /// How many categories there are; 0 for Bubbles data that do not say.
    pub categories: usize,
    /// Each participant's trials, in order. All must be testable: see [`crate::Trial::is_testable`].
    pub participants: &'a [&'a [Record]],
}

impl Dataset<'_> {
    pub(super) fn records(&self) -> impl Iterator<Item = &Record> + Clone {
        self.participants.iter().copied().flatten()
    }

    /// About how much [`analyse`](crate::analyse) will report to its progress callback.
    pub fn work(&self) -> usize {
        let passes = if self.noise.is_imported() { 3 + usize::from(self.participants.len() > 1) } else { 1 };
        passes * self.records().count()
    }
}
