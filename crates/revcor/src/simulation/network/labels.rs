//! A classifier that gives only its predicted label. In a study of one image there is no category to choose, and a
//! label is no score: 7 is not more than 3. The score is then whether a masked image keeps the label of the whole one.

use std::collections::BTreeSet;

use revcor_core::{Sampler, UniformSampler};

use super::observer::{NetworkObserver, WHOLE_IMAGE};
use super::reading::Grade;
use crate::{Answers, Error, Result, Values};

/// Whole numbers of a floating-point type are labels if so many masks give at most so many different ones.
const MASKS: usize = 64;
const MOST_LABELS: usize = 10;

impl NetworkObserver<'_> {
    /// The label to be kept, if these answers to so many images are labels.
    pub(super) fn label(&self, answers: &Answers, images: usize) -> Result<Option<&str>> {
        let task = &self.roster.stimuli.task;
        if self.label.get().is_none() && task.categories() == 1 && task.noise().is_mask() {
            let are_labels = match self.reading.grade() {
                Some(Grade::Score | Grade::Odds) => false,
                Some(Grade::Choice) => true,
                None if answers.width(images)? > 1 || !answers.are_whole() => false,
                None => !matches!(answers.values, Values::Reals(_)) || self.gives_few_numbers()?,
            };
            let label = are_labels.then(|| self.wanted(answers)).transpose()?;
            self.label.get_or_init(|| label);
        }
        Ok(self.label.get().and_then(Option::as_deref))
    }

    fn wanted(&self, answers: &Answers) -> Result<String> {
        match (self.reading.only_class(), &answers.values) {
            (None, _) => Ok(self.ask(&WHOLE_IMAGE)?.labels(1)?.remove(0)),
            (Some(_), Values::Names(_)) => Err(Error::Observer(
                "it gave names, but the class to probe is a number. Leave that out".to_owned(),
            )),
            (Some(class), _) => Ok(class.to_string()),
        }
    }

    fn gives_few_numbers(&self) -> Result<bool> {
        let (stimuli, key) = (self.roster.stimuli, self.roster.key(0).branch("labels"));
        let mut sampler = UniformSampler::new(&stimuli.task, stimuli.staircase.clone(), stimuli.order, key)?;
        let mut seen = BTreeSet::new();
        for batch in Vec::from_iter((0..MASKS).map(|_| sampler.next_trial())).chunks(self.batch) {
            let answers = self.ask(batch)?;
            if !answers.are_whole() {
                return Ok(false);
            }
            seen.extend(answers.labels(batch.len())?);
        }
        // One number throughout is a score that has reached its limit, as far as anyone can tell.
        Ok((2..=MOST_LABELS).contains(&seen.len()))
    }
}
