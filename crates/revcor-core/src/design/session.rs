//! A participant's whole session: practice, and then one method after another.
//!
//! With a lag L, trial n is chosen when the answers up to n − L are known, and no later ones. So a page can
//! load L trials ahead, and the sequence is the same however early or late each trial is asked for. Only the
//! first trials of a part or of an episode wait for all answers before them.

use std::collections::VecDeque;

use super::sampler::Sampler;
use crate::noise::Draw;
use crate::trial::{Mode, Record, SamplingMethod, Trial, TrialPlan};

/// One part of a session.
pub struct SessionPart<'a> {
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
    parts: Vec<SessionPart<'a>>,
    lag: usize,
    /// Trials that had to be chosen before anybody asked for them.
    early: VecDeque<Trial>,
    /// The present part's trials so far, its answers and its errors.
    chosen: usize,
    answered: usize,
    errors: usize,
    has_failed: bool,
}

impl<'a> Session<'a> {
    /// A session of these parts, in order, with a lag of 1.
    pub fn new(parts: Vec<SessionPart<'a>>) -> Self {
        Self {
            parts: parts.into_iter().rev().filter(|part| part.trials > 0).collect(),
            lag: 1,
            early: VecDeque::new(),
            chosen: 0,
            answered: 0,
            errors: 0,
            has_failed: false,
        }
    }

    /// This session, in which an answer first counts `lag` trials later.
    pub fn with_lag(self, lag: usize) -> Self {
        Self { lag: lag.max(1), ..self }
    }

    /// The most trials that are left in the parts.
    pub fn most_trials(&self) -> usize {
        self.parts.iter().map(|part| part.trials).sum()
    }

    /// Whether it ended because practice was failed.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Whether an answer can change a later trial of its own part. If not, the lag makes no difference.
    pub fn follows_answers(&self) -> bool {
        self.parts.iter().any(|part| part.sampler.is_adaptive())
    }

    fn only_part(&self) -> Option<&SessionPart<'a>> {
        self.parts.first().filter(|part| self.parts.len() == 1 && part.criterion.is_none())
    }

    fn is_part_spent(&self) -> bool {
        self.parts.last().is_none_or(|part| self.chosen >= part.trials || part.sampler.is_finished())
    }

    fn can_choose(&self) -> bool {
        self.chosen < self.answered + self.lag
            && !self.is_part_spent()
            && self.parts.last().is_some_and(|part| !part.sampler.is_waiting())
    }

    fn choose(&mut self) -> Trial {
        let part = self.parts.last_mut().expect("the session has not finished");
        let trial = part.sampler.next_trial();
        self.chosen += 1;
        let plan =
            Some(TrialPlan { method: SamplingMethod::Uniform, mode: Mode::Practice, episode: 0, rate: 0.0 });
        match trial.draw {
            _ if part.criterion.is_none() => trial,
            Draw::Centres(_) => Trial { level: 0.0, draw: Draw::Whole, plan, ..trial },
            _ => Trial { plan, ..trial },
        }
    }
}

impl Sampler for Session<'_> {
    fn next_trial(&mut self) -> Trial {
        self.early.pop_front().unwrap_or_else(|| self.choose())
    }

    fn observe(&mut self, record: &Record) {
        while self.can_choose() {
            let trial = self.choose();
            self.early.push_back(trial);
        }
        let Some(part) = self.parts.last_mut() else { return };
        part.sampler.observe(record);
        let criterion = part.criterion;
        self.answered += 1;
        self.errors += usize::from(record.correct == Some(false));
        if self.answered >= self.chosen && self.is_part_spent() {
            let right = (self.answered - self.errors) as f64;
            self.has_failed = criterion.is_some_and(|share| right < share * self.answered as f64 - 1e-9);
            self.parts.truncate(if self.has_failed { 0 } else { self.parts.len() - 1 });
            (self.chosen, self.answered, self.errors) = (0, 0, 0);
        }
    }

    fn is_adaptive(&self) -> bool {
        self.only_part().is_none_or(|part| part.sampler.is_adaptive())
    }

    fn is_waiting(&self) -> bool {
        self.early.is_empty() && !self.can_choose()
    }

    fn is_finished(&self) -> bool {
        self.parts.is_empty()
    }

    fn draw_ahead(&self, number: u32) -> Option<Draw> {
        self.only_part()?.sampler.draw_ahead(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use crate::design::episodes::{EpisodeSampler, Episodes};
    use crate::design::sampler::{Order, UniformSampler};
    use crate::design::staircase::{Rule, Staircase};
    use crate::design::task::{Signal, Task};
    use crate::noise::{Bubbles, Noise};
    use crate::random::Key;
    use crate::space::{Picture, Shape};

    const PRACTICE: usize = 5;
    const EACH: usize = 200;

    fn task() -> Result<Task, Error> {
        let shape = Shape::new(24, 24)?;
        let signal = |category| Signal { category, picture: Picture::new(shape, vec![0.5; shape.samples()]) };
        let bubbles = Bubbles::new(shape, 3.0)?.placed(4, None)?;
        Task::new(Noise::from(bubbles), 2, vec![signal(0), signal(1)], None)
    }

    /// Practice, a staircase and TD, with up to `ahead` trials taken before their answers. Category 0 is
    /// always answered rightly, so that it gets a staircase of its own. Trial `slip` gets the other answer.
    fn run(task: &Task, lag: usize, ahead: usize, slip: usize) -> Result<Vec<Trial>, Error> {
        let staircase = Staircase::new(Rule::Weighted { target: 0.75 }, 50.0, [1.0, 5000.0], 0.2, 0.2)?;
        let uniform = |name| UniformSampler::new(task, staircase.clone(), Order::Random, Key::named(1, name));
        let td = EpisodeSampler::new(
            task,
            SamplingMethod::Td,
            Episodes::default(),
            uniform("c")?,
            Key::named(1, "d"),
        )?;
        let parts = vec![
            SessionPart { sampler: Box::new(uniform("a")?), trials: PRACTICE, criterion: Some(0.0) },
            SessionPart { sampler: Box::new(uniform("b")?), trials: EACH, criterion: None },
            SessionPart { sampler: Box::new(td), trials: EACH, criterion: None },
        ];
        let (mut session, mut trials, mut answered) = (Session::new(parts).with_lag(lag), Vec::new(), 0);
        while !session.is_finished() {
            while trials.len() < answered + ahead && !session.is_waiting() {
                trials.push(session.next_trial());
            }
            let category = trials[answered].category.unwrap_or(0);
            let is_wrong = (category == 1 && answered % 2 == 0) != (answered == slip);
            session.observe(&Record::new(trials[answered].clone(), category ^ u32::from(is_wrong)));
            answered += 1;
        }
        Ok(trials)
    }

    #[test]
    fn an_answer_first_counts_one_lag_later_however_far_ahead_trials_are_taken() -> Result<(), Error> {
        let task = task()?;
        for lag in [1, 2, 7] {
            let trials = run(&task, lag, 1, usize::MAX)?;
            assert_eq!(trials.len(), PRACTICE + 2 * EACH);
            for ahead in [2, 5, 100] {
                assert_eq!(run(&task, lag, ahead, usize::MAX)?, trials);
            }
            let slipped = run(&task, lag, 100, 10)?;
            assert_eq!(trials.iter().zip(&slipped).position(|(a, b)| a != b), Some(10 + lag));
        }
        Ok(())
    }

    #[test]
    fn a_lag_never_carries_a_trial_into_another_part_or_episode() -> Result<(), Error> {
        let task = task()?;
        let places = |lag| -> Result<Vec<_>, Error> {
            let place = |trial: &Trial| (trial.method(), trial.plan.map(|plan| plan.episode));
            Ok(run(&task, lag, 100, usize::MAX)?.iter().map(place).collect())
        };
        assert_eq!(places(7)?, places(1)?);
        Ok(())
    }
}
