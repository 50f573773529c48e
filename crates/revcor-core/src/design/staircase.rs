//! Staircases on the logarithm of a level: a signal's contrast, or the number of bubbles.

use crate::{Error, within};

/// When the level moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Never.
    Fixed,
    /// After every trial, by `step · (target − y)`, with `y` 1 if correct and 0 if not (Kaernbach 1991).
    Weighted {
        /// The accuracy that it settles at.
        target: f64,
    },
    /// Down by `step` after `down` correct answers in a row, and up after an error (Levitt 1971).
    /// It settles at an accuracy of `0.5^(1 / down)`.
    UpDown {
        /// The length of that run.
        down: u32,
    },
}

impl Rule {
    /// The accuracy that it settles at.
    pub fn accuracy(self) -> Option<f64> {
        match self {
            Self::Fixed => None,
            Self::Weighted { target } => Some(target),
            Self::UpDown { down } => Some(libm::pow(0.5, 1.0 / f64::from(down))),
        }
    }
}

/// A level that follows the answers.
#[derive(Clone, Debug)]
pub struct Staircase {
    rule: Rule,
    level: f64,
    range: [f64; 2],
    step: f64,
    first_step: f64,
    jitter: f64,
    trials: u32,
    run: u32,
}

impl Staircase {
    /// Starts at `start` and keeps within `range`. Steps shrink from `first_step` to `step` as
    /// `first_step · 10 / (10 + trials)`, so that a poor start costs few trials.
    ///
    /// # Errors
    /// Fails if a value is impossible, or if `start` is outside `range`.
    pub fn new(rule: Rule, start: f64, range: [f64; 2], step: f64, first_step: f64) -> Result<Self, Error> {
        match rule {
            Rule::Fixed => return Self::fixed(start),
            Rule::Weighted { target } => drop(within("target", target, 0.01..=0.99)?),
            Rule::UpDown { down } => drop(within("down", down, 1..=10)?),
        }
        within("min", range[0], 1e-6..=1e6)?;
        within("max", range[1], range[0]..=1e6)?;
        within("start", start, range[0]..=range[1])?;
        within("step", step, 1e-4..=2.0)?;
        within("first_step", first_step, step..=2.0)?;
        Ok(Self { rule, level: start, range, step, first_step, jitter: 0.0, trials: 0, run: 0 })
    }

    /// A level that never moves.
    ///
    /// # Errors
    /// Fails unless `level` is between 0 and a million.
    pub fn fixed(level: f64) -> Result<Self, Error> {
        within("start", level, 0.0..=1e6)?;
        Ok(Self {
            rule: Rule::Fixed,
            level,
            range: [level; 2],
            step: 0.0,
            first_step: 0.0,
            jitter: 0.0,
            trials: 0,
            run: 0,
        })
    }

    /// Each trial's number of bubbles is then the level times `exp(u)`, with `u` uniform within ±`jitter`.
    ///
    /// # Errors
    /// Fails unless `jitter` is between 0 and 1.
    pub fn jittered(self, jitter: f64) -> Result<Self, Error> {
        Ok(Self { jitter: within("jitter", jitter, 0.0..=1.0)?, ..self })
    }

    /// How far the logarithm of a trial's number of bubbles may lie from that of the level.
    pub fn jitter(&self) -> f64 {
        self.jitter
    }

    /// Whether nothing but the jitter varies the number of bubbles.
    pub fn is_random(&self) -> bool {
        self.rule == Rule::Fixed && self.jitter > 0.0
    }

    /// The level of the next trial.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The highest level that it can reach.
    pub fn ceiling(&self) -> f64 {
        self.range[1]
    }

    /// When the level moves.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// This staircase with larger steps, for when it hears of few trials.
    pub fn hastened(&self) -> Self {
        Self { step: (4.0 * self.step).min(2.0), first_step: 2.0, trials: 0, run: 0, ..*self }
    }

    /// Takes one answer into account.
    pub fn update(&mut self, correct: bool) {
        self.run = if correct { self.run + 1 } else { 0 };
        let direction = match self.rule {
            Rule::Fixed => return,
            Rule::Weighted { target } => target - f64::from(correct),
            Rule::UpDown { .. } if !correct => 1.0,
            Rule::UpDown { down } => -f64::from(self.run.is_multiple_of(down)),
        };
        let step = self.step.max(self.first_step * 10.0 / (10.0 + f64::from(self.trials)));
        self.level = (self.level * libm::exp(step * direction)).clamp(self.range[0], self.range[1]);
        self.trials += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn each_rule_settles_at_its_accuracy_from_a_poor_start() -> Result<(), Error> {
        const TRIALS: usize = 20_000;
        let rules = [(Rule::Weighted { target: 0.85 }, 0.85), (Rule::UpDown { down: 2 }, 0.5f64.sqrt())];
        for (rule, expected) in rules {
            let mut staircase = Staircase::new(rule, 1.0, [1e-4, 1.0], 0.05, 1.0)?;
            let mut generator = Key::named(1, "test").generator();
            let answers = (0..TRIALS + 200).map(|_| {
                let correct = generator.uniform() < 1.0 - 0.5 * (-staircase.level() / 0.03).exp();
                staircase.update(correct);
                correct
            });
            let accuracy = answers.skip(200).filter(|&correct| correct).count() as f64 / TRIALS as f64;
            // Feedback makes accuracy steadier than coin flips, so 4 binomial errors are a safe bound.
            assert!(
                (accuracy - expected).abs() < 4.0 * (0.25 / TRIALS as f64).sqrt(),
                "{rule:?}: {accuracy}"
            );
        }
        Ok(())
    }
}
