//! The parts of a participant's session: practice, and then each method in a counterbalanced order.

use revcor_core::design::{
    EpisodeSampler, Episodes, LineupSampler, Method, Part, Sampler, Session, Staircase, Task, UniformSampler,
};
use revcor_core::noise::Noise;
use revcor_core::random::Key;
use revcor_core::{Error, within};

use super::settings::Settings;
use super::{MAX_TRIALS, Stimuli};

pub(crate) struct Schedule {
    pub methods: Vec<Method>,
    pub episodes: Episodes,
    td_trials: Option<usize>,
    pub practice: usize,
    pub practice_accuracy: f64,
}

impl Schedule {
    pub(super) fn new(settings: &Settings, task: &Task) -> Result<Self, Error> {
        let methods = settings.task.methods.clone().unwrap_or_else(|| vec![Method::Uniform]);
        let is_repeated = |index: usize| methods[..index].contains(&methods[index]);
        if methods.is_empty() || (0..methods.len()).any(is_repeated) {
            let (value, expected) =
                (format!("{} long", methods.len()), "one or more, each named once".to_owned());
            return Err(Error::Setting { name: "methods", value, expected });
        }
        let most_practice = if matches!(task.noise(), Noise::Bubbles(_)) { 100_000 } else { 0 };
        Ok(Self {
            methods,
            episodes: settings.episodes.unwrap_or_default(),
            td_trials: settings
                .task
                .td_trials
                .map(|trials| within("td_trials", trials, 1..=MAX_TRIALS))
                .transpose()?,
            practice: within("practice", settings.task.practice.unwrap_or(0), 0..=most_practice)?,
            practice_accuracy: within(
                "practice_accuracy",
                settings.task.practice_accuracy.unwrap_or(0.9),
                0.0..=1.0,
            )?,
        })
    }

    /// Whether some method runs in episodes.
    pub fn has_episodes(&self) -> bool {
        self.methods != [Method::Uniform]
    }

    /// Whether TD runs exactly as in the paper, with no trials for a test.
    pub fn is_papers_td(&self) -> bool {
        self.methods.contains(&Method::Td) && self.episodes.uniform_repeats == 0
    }
}

impl Stimuli {
    /// The length of the longest session.
    pub fn most_trials(&self) -> Result<usize, Error> {
        Ok(self.session(Key::named(0, ""), 0, &self.staircase, None)?.most_trials())
    }

    /// The session of the study's `ordinal`th participant, from 0. `trials` replaces every method's length.
    pub fn session(
        &self,
        participant: Key,
        ordinal: usize,
        staircase: &Staircase,
        trials: Option<usize>,
    ) -> Result<Session<'_>, Error> {
        if let Some(lineups) = self.task.lineups() {
            let sampler = Box::new(LineupSampler::new(lineups, participant));
            return Ok(Session::new(vec![Part {
                sampler,
                trials: trials.unwrap_or(self.trials),
                criterion: None,
            }]));
        }
        let schedule = &self.schedule;
        let uniform = |key| UniformSampler::new(&self.task, staircase.clone(), self.order, key);
        let practice = Part {
            sampler: Box::new(uniform(participant.branch("practice"))?),
            trials: schedule.practice,
            criterion: Some(schedule.practice_accuracy),
        };
        let methods = schedule
            .methods
            .iter()
            .cycle()
            .skip(ordinal % schedule.methods.len())
            .take(schedule.methods.len());
        let parts = methods.map(|&method| {
            let key = participant.branch(method.name());
            let sampler: Box<dyn Sampler> = match method {
                Method::Uniform => Box::new(uniform(participant)?),
                _ => Box::new(EpisodeSampler::new(
                    &self.task,
                    method,
                    schedule.episodes,
                    uniform(key.branch("extra"))?,
                    key,
                )?),
            };
            let trials =
                trials.or(schedule.td_trials.filter(|_| method == Method::Td)).unwrap_or(self.trials);
            Ok(Part { sampler, trials, criterion: None })
        });
        Ok(Session::new([Ok(practice)].into_iter().chain(parts).collect::<Result<_, Error>>()?))
    }
}
