//! Sums of the noise by signal and correctness, in blocks of consecutive trials.

use crate::Error;
use crate::math::rescaled;
use crate::space::Shape;
use crate::sums::{Sums, weighted_sums};

/// What summaries are made from.
#[derive(Clone, Debug)]
pub struct NoiseTally {
    pub(super) blocks: usize,
    signals: usize,
    sums: Sums,
    trials: Vec<usize>,
}

impl NoiseTally {
    /// One tally for each of several responders to the same stimuli, from one pass over the noise.
    /// `correct` has each responder's outcome on each trial.
    pub(crate) fn of_trials(
        shape: Shape,
        signals: usize,
        shown: &[usize],
        correct: &[Vec<bool>],
        field: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
    ) -> Result<Vec<Self>, Error> {
        let blocks = ((1 << 22) / (2 * signals * shape.samples())).clamp(8, 32);
        let bins = blocks * signals * 2;
        let place = |trial: usize, correct: &[bool]| {
            (trial * blocks / shown.len() * signals + shown[trial]) * 2 + usize::from(correct[trial])
        };
        let terms = |trial: usize, terms: &mut Vec<_>| {
            for (responder, correct) in correct.iter().enumerate() {
                terms.push((responder * bins + place(trial, correct), 1.0));
            }
        };
        let empty = Sums::new(correct.len() * bins, shape.samples());
        let sums = weighted_sums(empty, shown.len(), field, terms, &|_| ())?;
        let tally = |(sums, correct): (Sums, &Vec<bool>)| {
            let mut trials = vec![0; bins];
            (0..shown.len()).for_each(|trial| trials[place(trial, correct)] += 1);
            Self { blocks, signals, sums, trials }
        };
        Ok(sums.split(bins).into_iter().zip(correct).map(tally).collect())
    }

    /// These sums, of other fields. `change` gets each sum and its number of trials.
    pub(crate) fn map(&self, length: usize, mut change: impl FnMut(usize, Vec<f32>) -> Vec<f32>) -> Self {
        let (mut sums, mut trials) = (Sums::new(2 * self.signals, length), Vec::new());
        for bin in 0..2 * self.signals {
            let (count, sum) = self.total(bin / 2, bin % 2 == 1);
            sums.add(bin, &change(count, sum));
            trials.push(count);
        }
        Self { blocks: 1, signals: self.signals, sums, trials }
    }

    /// Adds another participant's trials, block by block.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.sums.merge(&other.sums);
        self.trials.iter_mut().zip(&other.trials).for_each(|(sum, other)| *sum += other);
    }

    fn place(&self, block: usize, signal: usize, correct: bool) -> usize {
        (block * self.signals + signal) * 2 + usize::from(correct)
    }

    pub(super) fn part(&self, block: usize, signal: usize, correct: bool) -> Option<(usize, &[f32])> {
        let place = self.place(block, signal, correct);
        (self.trials[place] > 0).then(|| (self.trials[place], self.sums.get(place)))
    }

    fn total(&self, signal: usize, correct: bool) -> (usize, Vec<f32>) {
        let places = || (0..self.blocks).map(|block| self.place(block, signal, correct));
        (places().map(|place| self.trials[place]).sum(), self.sums.total(places()))
    }

    /// The mean noise of a signal's correct trials, or of its errors; `None` if there were none.
    pub fn mean(&self, signal: usize, correct: bool) -> Option<Vec<f32>> {
        let (trials, sum) = self.total(signal, correct);
        (trials > 0).then(|| rescaled(sum, 1.0 / trials as f32))
    }
}
