//! A double pass: the last trials of a session repeat earlier ones exactly.

use super::sampler::Sampler;
use crate::noise::Draw;
use crate::random::Key;
use crate::trial::{Record, Trial};

/// Gives another sampler's trials, and then some of them again in a fresh order.
pub struct RepeatSampler<'a> {
    inner: Box<dyn Sampler + 'a>,
    /// The trials of the first pass: how many it has, those that were chosen, and how many were answered.
    first: usize,
    shown: Vec<Trial>,
    answered: usize,
    /// The trial that each repeat shows again, and how many have been given.
    repeated: Vec<usize>,
    given: usize,
}

impl<'a> RepeatSampler<'a> {
    /// Of `trials` in all, the last `repeats` are repeats. Those are at most half.
    pub fn new(inner: Box<dyn Sampler + 'a>, trials: usize, repeats: usize, participant: Key) -> Self {
        let (first, mut generator) = (trials - repeats, participant.branch("repeats").generator());
        // The trials just before the second pass may still be remembered, so they are left out where there is a choice.
        let mut repeated = Vec::from_iter(0..first.saturating_sub(10).max(repeats));
        generator.shuffle(&mut repeated);
        repeated.truncate(repeats);
        Self { inner, first, shown: Vec::new(), answered: 0, repeated, given: 0 }
    }
}

impl Sampler for RepeatSampler<'_> {
    fn next_trial(&mut self) -> Trial {
        if self.shown.len() < self.first {
            return self.shown.push_mut(self.inner.next_trial()).clone();
        }
        self.given += 1;
        self.shown[self.repeated[self.given - 1]].clone()
    }

    fn observe(&mut self, record: &Record) {
        self.answered += 1;
        if self.answered <= self.first {
            self.inner.observe(record);
        }
    }

    fn is_adaptive(&self) -> bool {
        self.inner.is_adaptive()
    }

    fn draw_ahead(&self, number: u32) -> Option<Draw> {
        match (number as usize).checked_sub(self.first) {
            Some(repeat) => self.inner.draw_ahead(*self.repeated.get(repeat)? as u32),
            None => self.inner.draw_ahead(number),
        }
    }

    fn is_finished(&self) -> bool {
        self.given == self.repeated.len() && self.shown.len() == self.first
    }
}
