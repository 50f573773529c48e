//! A participant's whole session: practice on whole images, and then one method after another.

use super::{Method, Mode, Plan, Record, Sampler, Trial};
use crate::noise::Draw;

/// One part of a session.
pub struct Part<'a> {
    /// What chooses its trials.
    pub sampler: Box<dyn Sampler + 'a>,
    /// The most trials that it has.
    pub trials: usize,
    /// If it is practice, the accuracy that is needed to go on.
    pub criterion: Option<f64>,
}

/// Runs parts in order. It ends early if practice is failed.
pub struct Session<'a> {
    /// The parts that are left, from the last to the present one.
    parts: Vec<Part<'a>>,
    answered: usize,
    correct: usize,
}

impl<'a> Session<'a> {
    /// A session of these parts, in order.
    pub fn new(parts: Vec<Part<'a>>) -> Self {
        Self {
            parts: parts.into_iter().rev().filter(|part| part.trials > 0).collect(),
            answered: 0,
            correct: 0,
        }
    }

    /// The most trials that are left in the parts.
    pub fn most_trials(&self) -> usize {
        self.parts.iter().map(|part| part.trials).sum()
    }

    fn only_part(&self) -> Option<&Part<'a>> {
        self.parts.first().filter(|part| self.parts.len() == 1 && part.criterion.is_none())
    }
}

impl Sampler for Session<'_> {
    fn next_trial(&mut self) -> Trial {
        let part = self.parts.last_mut().expect("the session has not finished");
        let trial = part.sampler.next_trial();
        if part.criterion.is_none() {
            return trial;
        }
        let plan = Plan { method: Method::Uniform, mode: Mode::Practice, episode: 0, rate: 0.0 };
        Trial { level: 0.0, draw: Draw::Whole, plan: Some(plan), ..trial }
    }

    fn observe(&mut self, record: &Record) {
        let Some(part) = self.parts.last_mut() else { return };
        part.sampler.observe(record);
        self.answered += 1;
        self.correct += usize::from(record.correct == Some(true));
        if self.answered == part.trials || part.sampler.is_finished() {
            let has_failed = part
                .criterion
                .is_some_and(|criterion| (self.correct as f64) < criterion * self.answered as f64 - 1e-9);
            self.parts.truncate(if has_failed { 0 } else { self.parts.len() - 1 });
            (self.answered, self.correct) = (0, 0);
        }
    }

    fn is_adaptive(&self) -> bool {
        self.only_part().is_none_or(|part| part.sampler.is_adaptive())
    }

    fn is_finished(&self) -> bool {
        self.parts.is_empty()
    }

    fn draw_ahead(&self, number: u32) -> Option<Draw> {
        self.only_part()?.sampler.draw_ahead(number)
    }
}
