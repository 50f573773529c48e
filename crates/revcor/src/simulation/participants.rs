//! The participants that a simulation adds: their names, their keys and their sessions.

use revcor_core::{Key, Record, Session, Staircase};

use super::options::Simulation;
use crate::store::{self, Access, Source};
use crate::study::{MAX_PARTICIPANTS, MAX_TRIALS, Stimuli};
use crate::{Error, Monitor, Result, Simulated, Study, wording};

#[derive(Clone, Copy)]
pub(crate) struct NewParticipants<'a> {
    pub study: &'a Study,
    pub stimuli: &'a Stimuli,
    pub options: &'a Simulation,
}

impl<'a> NewParticipants<'a> {
    pub fn new(study: &'a Study, options: &'a Simulation) -> Result<Self> {
        Ok(Self { study, stimuli: study.stimuli("simulate")?, options })
    }

    /// The places of the new participants among the simulated ones, from 0, if each has so many trials.
    pub fn places(&self, trials: usize) -> Result<std::ops::Range<usize>> {
        let mut earlier = self.study.store(Access::Read)?.participants(&self.study.fingerprint)?;
        earlier.retain(|one| one.source == Source::Simulated && one.is_current && !self.options.replace);
        let participants = self.options.participants.unwrap_or(1);
        let (added, kept) = (participants.saturating_mul(trials), earlier.iter().map(|one| one.trials).sum());
        if added == 0 || added.saturating_add(kept) > MAX_TRIALS {
            let cause = format!("a study holds 1 to {} simulated trials", wording::thousands(MAX_TRIALS));
            return Err(Error::input("--participants and --trials", cause, "Choose other numbers"));
        }
        if participants.saturating_add(earlier.len()) > MAX_PARTICIPANTS {
            let cause =
                format!("a study holds at most {} model observers", wording::thousands(MAX_PARTICIPANTS));
            return Err(Error::input("--participants", cause, "Choose fewer"));
        }
        // Some may have been removed.
        let first =
            earlier.iter().filter_map(|one| one.name.strip_prefix("sim")?.parse().ok()).max().unwrap_or(0);
        Ok(first..first + participants)
    }

    pub fn name(place: usize) -> String {
        format!("sim{}", place + 1)
    }

    pub fn key(&self, place: usize) -> Key {
        Key::named(self.study.settings.seed, "simulated")
            .branch(&self.options.seed.to_string())
            .branch(&Self::name(place))
    }

    /// The trials of each method, if the options give them.
    pub fn trials(&self) -> Option<usize> {
        self.options.trials.map(|trials| trials.min(MAX_TRIALS + 1))
    }

    pub fn session(&self, place: usize, staircase: &Staircase) -> Result<Session<'a>> {
        Ok(self.stimuli.session(self.key(place), place, staircase, self.trials())?)
    }

    /// A participant's trials as the store takes them.
    pub fn entry(&self, place: usize, records: Vec<Record>) -> store::NewSession {
        // They take turns at the conditions, unless their group is named after one.
        let (run, group) = (&self.study.settings.run, self.options.group.as_ref());
        let groups = run.groups();
        let condition =
            group.and_then(|name| run.group(name)).unwrap_or_else(|| groups[place % groups.len()].clone());
        let attributes = group
            .map(|name| ("group".to_owned(), name.clone()))
            .into_iter()
            .chain(condition.columns())
            .collect();
        let terms = self.stimuli.terms(place, self.trials());
        let extra = |trial: usize| {
            let (block, name) = terms.block(trial.saturating_sub(self.stimuli.schedule.practice))?;
            serde_json::to_string(&store::Attributes::from_iter(run.block_columns(block, name))).ok()
        };
        store::NewSession {
            name: Self::name(place),
            extras: (0..records.len()).map_while(extra).collect(),
            records,
            attributes,
        }
    }

    /// Says what was added, by the observer that `observer` describes, once its trials are stored.
    pub fn conclude(
        &self,
        places: std::ops::Range<usize>,
        tally: Tally,
        observer: &str,
        monitor: &dyn Monitor,
    ) -> Simulated {
        let accuracy = (tally.judged > 0).then(|| tally.correct as f64 / tally.judged as f64);
        let correct =
            accuracy.map(|share| format!(": {} correct", wording::percent(share))).unwrap_or_default();
        let summary = vec![format!(
            "Simulated {} of {} with the observer {observer}{correct}.",
            wording::count(places.len(), "participant"),
            wording::count(tally.trials / places.len(), "trial")
        )];
        if places.start > 0 && self.options.group.is_none() {
            monitor.warn("`analyze` will pool these with the study's earlier simulated participants. --replace starts afresh.");
        }
        Simulated { participants: places.map(Self::name).collect(), trials: tally.trials, accuracy, summary }
    }
}

/// How many trials there were, how many of them were right or wrong, and how many right.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub trials: usize,
    judged: usize,
    correct: usize,
}

impl Tally {
    pub fn add(&mut self, record: &Record) {
        self.trials += 1;
        self.judged += usize::from(record.correct.is_some());
        self.correct += usize::from(record.correct == Some(true));
    }
}
