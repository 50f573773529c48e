//! Choosing one participant's trials.

use super::outliers::Outliers;
use super::{Record, Rule, Staircase, Task, Trial};
use crate::noise::{Draw, MAX_BUBBLES, Noise};
use crate::random::{Generator, Key};
use crate::{Error, within};

/// Trials of each category in a balanced block.
const BLOCK_SHARE: usize = 15;

/// Chooses trials, perhaps in the light of earlier answers.
pub trait Sampler: Send {
    /// The next trial.
    fn next_trial(&mut self) -> Trial;

    /// Learns the answer to the oldest trial that had none.
    fn observe(&mut self, record: &Record);

    /// Whether a trial depends on the answers before it.
    fn is_adaptive(&self) -> bool;

    /// The draw of trial `number` (from 0), if no answer can change it.
    fn draw_ahead(&self, _number: u32) -> Option<Draw> {
        None
    }

    /// Whether its next trial cannot be chosen until an earlier one has been answered.
    fn is_waiting(&self) -> bool {
        false
    }

    /// Whether it has no more trials to give.
    fn is_finished(&self) -> bool {
        false
    }
}

/// How signals follow each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// Shuffled blocks with 15 trials of each category, whose members take turns.
    #[default]
    Balanced,
    /// A category and then a member, at random on every trial.
    Random,
}

/// Draws noise independently on every trial, under one staircase for all categories, so that the level says
/// nothing about the answer.
pub struct UniformSampler<'a> {
    task: &'a Task,
    staircase: Staircase,
    noise: Key,
    number: u32,
    generator: Generator,
    categories: Deck,
    members: Vec<Deck>,
    outliers: Option<Outliers>,
}

impl<'a> UniformSampler<'a> {
    /// `participant` names the streams of this participant's noise and order.
    ///
    /// # Errors
    /// Fails if the noise was recorded elsewhere, or if the staircase can ask for too many bubbles.
    pub fn new(task: &'a Task, staircase: Staircase, order: Order, participant: Key) -> Result<Self, Error> {
        match task.noise() {
            Noise::Gaussian(_) => {}
            Noise::Bubbles(_) => drop(within("max", staircase.ceiling(), 0.0..=MAX_BUBBLES as f64)?),
            Noise::Recorded(_) | Noise::Set(_) => return Err(Error::ForeignDraw),
        }
        let categories = 0..task.categories() as u32;
        let has_outliers = matches!(task.noise(), Noise::Bubbles(_)) && staircase.rule() != Rule::Fixed;
        Ok(Self {
            task,
            staircase,
            noise: participant.branch("noise"),
            number: 0,
            generator: participant.branch("order").generator(),
            members: Deck::of_members(task, order),
            outliers: has_outliers.then(|| Outliers::new(task.categories())),
            categories: Deck::new(categories.cycle().take(BLOCK_SHARE * task.categories()).collect(), order),
        })
    }
}

impl Sampler for UniformSampler<'_> {
    fn next_trial(&mut self) -> Trial {
        let category = (!self.task.signals().is_empty()).then(|| self.categories.deal(&mut self.generator));
        let signal = category.map(|category| self.members[category as usize].deal(&mut self.generator));
        let rescue = self.outliers.as_mut().and_then(|outliers| outliers.level(&mut self.generator));
        let (key, level) = (self.noise.at(self.number), rescue.unwrap_or(self.staircase.level()));
        self.number += 1;
        let (level, draw) = match self.task.noise() {
            Noise::Bubbles(bubbles) => {
                let offset =
                    self.staircase.jitter() * (2.0 * key.branch("count").generator().uniform() - 1.0);
                let count = (level * libm::exp(offset)).round().min(MAX_BUBBLES as f64);
                (count, Draw::Centres(bubbles.draw(key, count as usize)))
            }
            _ => (level, Draw::Seeded(key)),
        };
        Trial { signal, category, level: level as f32, draw, plan: None }
    }

    fn observe(&mut self, record: &Record) {
        let is_main = self.outliers.as_mut().is_none_or(|outliers| outliers.observe(record, &self.staircase));
        if let Some(correct) = record.correct.filter(|_| is_main) {
            self.staircase.update(correct);
        }
    }

    fn is_adaptive(&self) -> bool {
        self.staircase.rule() != Rule::Fixed && !self.task.signals().is_empty()
    }

    fn draw_ahead(&self, number: u32) -> Option<Draw> {
        matches!(self.task.noise(), Noise::Gaussian(_)).then(|| Draw::Seeded(self.noise.at(number)))
    }
}

pub(super) struct Deck {
    cards: Vec<u32>,
    left: usize,
    order: Order,
}

impl Deck {
    fn new(cards: Vec<u32>, order: Order) -> Self {
        Self { cards, left: 0, order }
    }

    /// One for each category, of its signals.
    pub fn of_members(task: &Task, order: Order) -> Vec<Self> {
        let members = |category| {
            (0..)
                .zip(task.signals())
                .filter(|(_, signal)| signal.category == category)
                .map(|(index, _)| index)
                .collect()
        };
        (0..task.categories() as u32).map(|category| Self::new(members(category), order)).collect()
    }

    pub fn deal(&mut self, generator: &mut Generator) -> u32 {
        if self.left == 0 || self.order == Order::Random {
            self.left = self.cards.len();
        }
        let chosen = generator.below(self.left);
        self.left -= 1;
        self.cards.swap(chosen, self.left);
        self.cards[self.left]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::Signal;
    use crate::noise::Gaussian;
    use crate::{Picture, Shape};

    #[test]
    fn a_block_balances_categories_of_unequal_size_and_their_members() -> Result<(), Error> {
        let shape = Shape::new(2, 2)?;
        let signals =
            [0, 1, 1, 1].map(|category| Signal { category, picture: Picture::new(shape, vec![0.0; 4]) });
        let task = Task::new(Noise::Gaussian(Gaussian::white(shape, 0.2)?), 2, signals.to_vec(), None)?;
        let mut sampler =
            UniformSampler::new(&task, Staircase::fixed(1.0)?, Order::Balanced, Key::named(1, "p"))?;
        let mut block = || (0..30).map(|_| sampler.next_trial().signal).collect::<Vec<_>>();
        let (first, second) = (block(), block());
        assert_ne!(first, second);
        let counts = [0, 1, 2, 3].map(|signal| second.iter().filter(|&&shown| shown == Some(signal)).count());
        assert_eq!(counts, [15, 5, 5, 5]);
        Ok(())
    }
}
