//! Parts of a simulation that other machines can do.
//!
//! Stimuli follow from keys, so a worker makes its own and sends back only the answers. The trials are then dealt
//! again here, and so a job that is lost or done twice changes nothing.

use std::ops::Range;

use revcor_core::{Record, Sampler, Trial};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::options::Simulation;
use crate::error::{Blame, Result};

#[derive(Deserialize, Serialize)]
pub(crate) enum SimulationJob {
    /// All trials of the model observer at this place.
    Model(Simulation, usize),
    Network(Simulation, TrialRange),
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub(super) enum Phase {
    /// The whole session of a study that runs in episodes.
    Episodes,
    Settling,
    /// At the level that was found, or else at the study's first.
    Steady(Option<f32>),
}

/// Some trials of one participant.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct TrialRange {
    pub(super) place: usize,
    pub(super) phase: Phase,
    pub(super) trials: Range<usize>,
}

/// A choice, a number, or both, and any response time. Numbers are kept as their bits, so that text carries them exactly.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct ObserverAnswer(Option<u32>, Option<u32>, Option<u32>);

impl ObserverAnswer {
    pub fn new(response: Option<u32>, value: Option<f32>) -> Self {
        Self(response, value.map(f32::to_bits), None)
    }

    pub fn of(record: &Record) -> Self {
        Self(record.response, record.value.map(f32::to_bits), record.seconds.map(f32::to_bits))
    }

    pub fn to(self, trial: Trial) -> Record {
        let correct = trial.category.zip(self.0).map(|(category, response)| category == response);
        Record {
            trial,
            response: self.0,
            value: self.1.map(f32::from_bits),
            correct,
            seconds: self.2.map(f32::from_bits),
        }
    }
}

/// The records that a sampler leaves when it gets the answers in a job's outcome.
pub(super) fn replay(sampler: &mut dyn Sampler, outcome: &str) -> Result<Vec<Record>> {
    let record = |answer: ObserverAnswer| {
        let record = answer.to(sampler.next_trial());
        sampler.observe(&record);
        record
    };
    Ok(from_text::<Vec<ObserverAnswer>>(outcome)?.into_iter().map(record).collect())
}

pub(crate) fn outcome(records: &[Record]) -> String {
    to_text(&records.iter().map(ObserverAnswer::of).collect::<Vec<_>>())
}

pub(crate) fn to_text(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("names and numbers")
}

pub(crate) fn from_text<T: DeserializeOwned>(message: &str) -> Result<T> {
    serde_json::from_str(message).blame("the cluster", "Install the same version of revcor on every worker")
}
