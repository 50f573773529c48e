//! The parts of a session: practice, and then each method in a counterbalanced order.

use revcor_core::{
    EpisodeSampler, Error, Key, Sampler, SamplingMethod, Session, SessionPart, Staircase, Stopping,
    TwoImageSampler, UniformSampler,
};

use super::Stimuli;
use super::schedule::{Schedule, Terms};

impl Stimuli {
    /// The length of the longest session.
    pub fn most_trials(&self) -> Result<usize, Error> {
        Ok(self.session(Key::named(0, ""), 0, &self.staircase, None)?.most_trials())
    }

    /// What a participant who joins now is in for.
    pub fn terms(&self) -> Terms {
        let Schedule { td_trials, lag, stop, .. } = self.schedule;
        Terms { trials: self.trials, td_trials, lag, stop }
    }

    /// The session of the study's `ordinal`th participant, from 0. `trials` replaces every method's length.
    pub fn session(
        &self,
        participant: Key,
        ordinal: usize,
        staircase: &Staircase,
        trials: Option<usize>,
    ) -> Result<Session<'_>, Error> {
        let terms = trials.map_or(self.terms(), |trials| Terms { trials, td_trials: None, ..self.terms() });
        self.session_on(terms, participant, ordinal, staircase)
    }

    pub fn session_on(
        &self,
        terms: Terms,
        participant: Key,
        ordinal: usize,
        staircase: &Staircase,
    ) -> Result<Session<'_>, Error> {
        let schedule = &self.schedule;
        let uniform = |key, staircase| UniformSampler::new(&self.task, staircase, self.order, key);
        let plain = |key, staircase| -> Result<Box<dyn Sampler>, Error> {
            Ok(match self.task.two_image() {
                Some(lineups) => Box::new(TwoImageSampler::new(lineups, key)),
                None => Box::new(uniform(key, staircase)?),
            })
        };
        let practice = SessionPart {
            sampler: plain(participant.branch("practice"), Staircase::fixed(self.staircase.level())?)?,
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
                SamplingMethod::Uniform if let Some(target) = terms.stop => {
                    let sampler = plain(participant, staircase.clone())?;
                    Box::new(Stopping::new(sampler, &self.task, &schedule.gauge, target, participant))
                }
                SamplingMethod::Uniform => plain(participant, staircase.clone())?,
                _ => Box::new(EpisodeSampler::new(
                    &self.task,
                    method,
                    schedule.episodes,
                    uniform(key.branch("extra"), staircase.clone())?,
                    key,
                )?),
            };
            let trials = terms.td_trials.filter(|_| method == SamplingMethod::Td).unwrap_or(terms.trials);
            Ok(SessionPart { sampler, trials, criterion: None })
        });
        let parts = [Ok(practice)].into_iter().chain(parts).collect::<Result<_, Error>>()?;
        Ok(Session::new(parts).with_lag(terms.lag))
    }
}
