//! One staircase for all categories can leave an easy one at ceiling, or a hard one at chance, where its trials
//! say nothing. Such a category gets a staircase of its own, which then sets the level of a quarter of the
//! trials of every category, so that the level still says nothing about the answer.

use std::collections::VecDeque;

use super::guessing::GuessingRates;
use super::staircase::Staircase;
use crate::random::Generator;
use crate::trial::Record;

const SHARE: f64 = 0.25;
/// A category that gets more of the guesses is at ceiling as the answer given when unsure, and stays there at any level.
const FAVOURITE: f64 = 0.6;
/// A category that is guessed less often is judged as if by this rate, since it too gains from more right answers.
const RARE: f64 = 0.2;
/// Trials of a category before it is judged.
const FEWEST_TRIALS: u32 = 45;

/// Whether a category's trials can show which parts matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccuracyRange {
    /// It has both right answers beyond guessing and errors.
    Usable,
    /// It has hardly any errors.
    Ceiling,
    /// It is hardly above guessing.
    Chance,
}

impl AccuracyRange {
    /// `chance` is how often guessing would be right, if that is known.
    pub fn of(correct: usize, trials: usize, chance: Option<f64>) -> Self {
        let accuracy = correct as f64 / trials.max(1) as f64;
        // Where guesses are hardly ever right, even a few right answers were seen.
        let least = chance.map_or(0.0, |chance| (chance + 0.1 * (1.0 - chance)).min(1.5 * chance).max(0.05));
        if accuracy > 0.95 {
            Self::Ceiling
        } else if accuracy < least {
            Self::Chance
        } else {
            Self::Usable
        }
    }
}

/// Whether a further staircase set the count on some of these trials, which are all of one session under `staircase`.
/// The counts are then not those that it alone gives for the answers.
pub fn had_further_staircase<'a>(
    mut records: impl Iterator<Item = &'a Record>,
    staircase: &Staircase,
) -> bool {
    /// A trial may have been chosen before so many answers came in.
    const LONGEST_LAG: usize = 50;
    let (mut alone, mut recent, spread) = (staircase.clone(), VecDeque::new(), libm::exp(staircase.jitter()));
    records.any(|record| {
        recent.push_front(alone.level());
        recent.truncate(LONGEST_LAG);
        record.correct.into_iter().for_each(|correct| alone.update(correct));
        !recent.iter().any(|level| {
            ((level / spread).round()..=(level * spread).round()).contains(&record.trial.level.into())
        })
    })
}

pub(super) struct CeilingFloor {
    /// Each category's right answers and trials under the main staircase.
    tallies: Vec<(u32, u32)>,
    errors: GuessingRates,
    /// The category at ceiling and the one at chance, with their staircases.
    rescues: [Option<(u32, Staircase)>; 2],
    /// Which of them set the level of each trial that awaits its answer.
    in_use: VecDeque<Option<usize>>,
}

impl CeilingFloor {
    pub fn new(categories: usize) -> Self {
        Self {
            tallies: vec![(0, 0); categories],
            errors: GuessingRates::new(categories),
            rescues: [None, None],
            in_use: VecDeque::new(),
        }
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
        self.errors.add(record);
        let even = 1.0 / self.tallies.len() as f64;
        let chance =
            (even < 1.0).then(|| self.errors.guesses().map_or(even, |rates| rates[category as usize]));
        let (right, trials) = &mut self.tallies[category as usize];
        (*right, *trials) = (*right + u32::from(correct), *trials + 1);
        let judged_by = chance.map(|chance| chance.max(even.min(RARE)));
        let turn = match AccuracyRange::of(*right as usize, *trials as usize, judged_by) {
            AccuracyRange::Ceiling if chance.is_none_or(|chance| chance < FAVOURITE) => 0,
            AccuracyRange::Chance => 1,
            AccuracyRange::Ceiling | AccuracyRange::Usable => {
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
