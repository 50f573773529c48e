//! One staircase for all categories can leave an easy one at ceiling, or a hard one at chance, where its trials
//! say nothing. Such a category gets a staircase of its own, which then sets the level of a quarter of the
//! trials of every category, so that the level still says nothing about the answer.

use std::collections::VecDeque;

use super::{Record, Staircase};
use crate::random::Generator;

const SHARE: f64 = 0.25;
/// Trials of a category before it is judged.
const FEWEST_TRIALS: u32 = 45;

/// Whether a category's trials can show which parts matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    /// It has both right answers beyond guessing and errors.
    Usable,
    /// It has hardly any errors.
    Ceiling,
    /// It is hardly above guessing.
    Chance,
}

impl Range {
    /// `categories` is 0 if their number, and so the rate of guessing, is not known.
    pub fn of(correct: usize, trials: usize, categories: usize) -> Self {
        let (accuracy, chance) = (correct as f64 / trials.max(1) as f64, 1.0 / categories as f64);
        if accuracy > 0.95 {
            Self::Ceiling
        } else if categories > 1 && accuracy < chance + 0.1 * (1.0 - chance) {
            Self::Chance
        } else {
            Self::Usable
        }
    }
}

pub(super) struct Outliers {
    /// Each category's right answers and trials under the main staircase.
    tallies: Vec<(u32, u32)>,
    /// The category at ceiling and the one at chance, with their staircases.
    rescues: [Option<(u32, Staircase)>; 2],
    /// Which of them set the level of each trial that awaits its answer.
    in_use: VecDeque<Option<usize>>,
}

impl Outliers {
    pub fn new(categories: usize) -> Self {
        Self { tallies: vec![(0, 0); categories], rescues: [None, None], in_use: VecDeque::new() }
    }

    /// The next trial's level, unless the main staircase is to set it.
    pub fn level(&mut self, generator: &mut Generator) -> Option<f64> {
        let is_needed = self.rescues.iter().any(Option::is_some);
        let in_use = is_needed
            .then(|| (generator.uniform() / SHARE) as usize)
            .filter(|&turn| self.rescues.get(turn).is_some_and(Option::is_some));
        self.in_use.push_back(in_use);
        self.rescues[in_use?].as_ref().map(|(_, staircase)| staircase.level())
    }

    /// Takes an answer into account, and says whether the main staircase should too.
    pub fn observe(&mut self, record: &Record, main: &Staircase) -> bool {
        let in_use = self.in_use.pop_front().flatten();
        let (Some(category), Some(correct)) = (record.trial.category, record.correct) else { return true };
        if let Some(turn) = in_use {
            if let Some((_, staircase)) = self.rescues[turn].as_mut().filter(|(own, _)| *own == category) {
                staircase.update(correct);
            }
            return false;
        }
        let categories = self.tallies.len();
        let (right, trials) = &mut self.tallies[category as usize];
        (*right, *trials) = (*right + u32::from(correct), *trials + 1);
        let turn = match Range::of(*right as usize, *trials as usize, categories) {
            Range::Ceiling => 0,
            Range::Chance => 1,
            Range::Usable => {
                for rescue in &mut self.rescues {
                    rescue.take_if(|(own, _)| *own == category);
                }
                return true;
            }
        };
        if *trials >= FEWEST_TRIALS {
            self.rescues[turn].get_or_insert_with(|| (category, main.hastened()));
        }
        true
    }
}
