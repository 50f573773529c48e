//! What is shown on each trial, and what is kept of it.

use std::borrow::Cow;

use super::plan::{Mode, SamplingMethod, TrialPlan};
use crate::noise::{Draw, Shown};

/// All that is needed to render one stimulus.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// The signal shown, if it is known and there is one. In a two-image study, the base.
    pub signal: Option<u32>,
    /// The right answer, if there is one.
    pub category: Option<u32>,
    /// The signal's contrast, or the number of bubbles.
    pub level: f32,
    /// The noise or the mask.
    pub draw: Draw,
    /// The sampler's state, for practice and for the methods that run in episodes.
    pub plan: Option<TrialPlan>,
}

impl Trial {
    /// How its bubbles were placed, if a sampler planned them.
    pub fn mode(&self) -> Option<Mode> {
        self.plan.map(|plan| plan.mode)
    }

    /// Whether its noise was drawn regardless of all answers, as every test assumes.
    pub fn is_testable(&self) -> bool {
        self.plan.is_none_or(TrialPlan::is_testable)
    }

    /// The method that chose it.
    pub fn method(&self) -> SamplingMethod {
        self.plan.map_or(SamplingMethod::Uniform, |plan| plan.method)
    }
}

/// An answered trial. People, model observers and imports all leave these.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// What was shown.
    pub trial: Trial,
    /// The category answered, or the place of the chosen image. Imported Bubbles data may have only `correct`.
    pub response: Option<u32>,
    /// A number as the response, such as a rating. Where there is one, analysis uses it.
    pub value: Option<f32>,
    /// Whether the answer was right, if there is a right answer.
    pub correct: Option<bool>,
    /// The response time in seconds.
    pub seconds: Option<f32>,
}

impl Record {
    /// The record of `trial` answered with the category `response`.
    pub fn new(trial: Trial, response: u32) -> Self {
        let correct = trial.category.map(|category| category == response);
        Self { trial, response: Some(response), value: None, correct, seconds: None }
    }

    /// The noise that the outcome is related to, each part with its sign. A choice among pairs speaks of the
    /// chosen pair alone, and one between two intervals of their difference.
    pub fn probes(&self) -> impl Iterator<Item = (Cow<'_, Draw>, f32)> {
        let original = |image: Shown, sign: f32| {
            Some((Cow::Owned(Draw::Row { index: image.row, negated: false }), sign))
        };
        let probes = match self.trial.draw.lineup() {
            None => [Some((Cow::Borrowed(&self.trial.draw), 1.0)), None],
            Some(lineup) if let Some([first, second]) = lineup.intervals() => {
                [original(first, first.sign()), original(second, -second.sign())]
            }
            Some(lineup) if let [only] = *lineup.images => [original(only, only.sign()), None],
            Some(lineup) => [
                lineup
                    .images
                    .get(self.response.unwrap_or(0) as usize)
                    .and_then(|&chosen| original(chosen, 1.0)),
                None,
            ],
        };
        probes.into_iter().flatten()
    }

    /// The response as a number: its `value`; or +1 for an original or a first interval, and −1 for the other;
    /// or else 1 if it was right.
    pub fn outcome(&self) -> f64 {
        let place = self.response.unwrap_or(0) as usize;
        f64::from(match (self.value, self.trial.draw.lineup()) {
            (Some(value), _) => value,
            (_, Some(lineup)) if lineup.intervals().is_some() => 1.0 - 2.0 * place as f32,
            (_, Some(lineup)) => lineup.images.get(place).map_or(0.0, |chosen| chosen.sign()),
            (None, None) => f32::from(self.correct == Some(true)),
        })
    }

    /// The record of `trial` answered with a number.
    pub fn of_value(trial: Trial, value: f32) -> Self {
        Self { trial, response: None, value: Some(value), correct: None, seconds: None }
    }
}

pub(crate) fn groups_by<K: Ord>(records: &[Record], key: impl Fn(&Record) -> K) -> Vec<Vec<usize>> {
    let mut groups = std::collections::BTreeMap::<K, Vec<usize>>::new();
    records.iter().enumerate().for_each(|(trial, record)| groups.entry(key(record)).or_default().push(trial));
    groups.into_values().collect()
}
