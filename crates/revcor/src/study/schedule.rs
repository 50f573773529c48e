//! The settings of a participant's session.

use revcor_core::{Episodes, Error, PrecisionGauge, SamplingMethod, StoppingTarget, Task, within};

use super::MAX_TRIALS;
use super::settings::Settings;

/// The settings that decide a participant's sequence and may yet be edited. People keep those that they joined with.
#[derive(Clone, Copy, Debug, serde::Deserialize, serde::Serialize)]
pub(crate) struct Terms {
    pub(super) trials: usize,
    pub(super) td_trials: Option<usize>,
    pub(super) lag: usize,
    pub(super) stop: Option<StoppingTarget>,
}

pub(crate) struct Schedule {
    pub methods: Vec<SamplingMethod>,
    pub episodes: Episodes,
    pub(super) td_trials: Option<usize>,
    pub(super) lag: usize,
    pub practice: usize,
    pub practice_accuracy: f64,
    pub stop: Option<StoppingTarget>,
    pub gauge: PrecisionGauge,
}

impl Schedule {
    pub(super) fn new(settings: &Settings, task: &Task) -> Result<Self, Error> {
        let methods = settings.task.methods.clone().unwrap_or_else(|| vec![SamplingMethod::Uniform]);
        let is_repeated = |index: usize| methods[..index].contains(&methods[index]);
        if methods.is_empty() || (0..methods.len()).any(is_repeated) {
            let (value, expected) =
                (format!("{} long", methods.len()), "one or more, each named once".to_owned());
            return Err(Error::Setting { name: "methods", value, expected });
        }
        // Whole images can be told apart; how hard a signal in noise is at first, only the researcher knows.
        let usual_accuracy = if task.noise().is_mask() { 0.9 } else { 0.0 };
        Ok(Self {
            methods,
            episodes: settings.episodes.unwrap_or_default(),
            td_trials: settings
                .task
                .td_trials
                .map(|trials| within("td_trials", trials, 1..=MAX_TRIALS))
                .transpose()?,
            lag: settings.run.lag.unwrap_or(1),
            practice: within("practice", settings.task.practice.unwrap_or(0), 0..=100_000)?,
            practice_accuracy: within(
                "practice_accuracy",
                settings.task.practice_accuracy.unwrap_or(usual_accuracy),
                0.0..=1.0,
            )?,
            stop: None,
            gauge: PrecisionGauge::default(),
        })
    }

    /// Whether some method runs in episodes.
    pub fn has_episodes(&self) -> bool {
        self.methods != [SamplingMethod::Uniform]
    }

    /// Whether TD runs exactly as in the paper, with no trials for a test.
    pub fn is_papers_td(&self) -> bool {
        self.methods.contains(&SamplingMethod::Td) && self.episodes.uniform_repeats == 0
    }
}
