//! Model observers take part, all or none.

use rayon::prelude::*;
use revcor_core::{Key, Mode, Record};

use super::jobs::{SimulationJob, replay, to_text};
use super::participants::{NewParticipants, Tally};
use super::spec::Model;
use crate::store::{Access, ObserverEntry};
use crate::study::Stimuli;
use crate::{Context, Monitor, Result, Simulated, Study, wording};

pub(crate) struct Models<'a> {
    roster: NewParticipants<'a>,
    model: Model,
}

impl<'a> Models<'a> {
    pub fn new(roster: NewParticipants<'a>) -> Result<Self> {
        let NewParticipants { study, stimuli, options } = roster;
        let model = Model::new(options.observer.as_ref(), options.accuracy, stimuli, &study.categories())?;
        Ok(Self { roster, model })
    }

    /// One participant's trials.
    pub fn records(&self, place: usize, monitor: &dyn Monitor) -> Result<Vec<Record>> {
        let session = self.roster.session(place, &self.model.staircase)?;
        let trials = session.most_trials();
        self.model.run(&self.roster.stimuli.task, session, trials, self.roster.key(place), monitor)
    }

    pub fn add(&self, context: &Context<'_>) -> Result<Simulated> {
        let Context { monitor, cluster, .. } = *context;
        let (NewParticipants { study, stimuli, options }, model) = (self.roster, &self.model);
        let trials = self.roster.session(0, &self.model.staircase)?.most_trials();
        let places = self.roster.places(trials)?;
        monitor.start("Simulating", places.len() * trials);
        let records: Result<Vec<Vec<Record>>> = if let Some(cluster) = cluster {
            cluster.submit(
                places.clone().map(|place| to_text(&SimulationJob::Model(options.clone(), place))).collect(),
            )?;
            let records =
                |place| replay(&mut self.roster.session(place, &self.model.staircase)?, &cluster.take()?);
            places.clone().map(|place| records(place).inspect(|_| monitor.advance(trials))).collect()
        } else {
            places.clone().into_par_iter().with_max_len(1).map(|place| self.records(place, monitor)).collect()
        };
        let sessions: Vec<_> =
            places.clone().zip(records?).map(|(place, records)| self.roster.entry(place, records)).collect();
        let fixed = model.threshold.map_or_else(String::new, |contrast| {
            format!(" at its threshold, contrast {}", wording::rounded(contrast))
        });
        let entry = ObserverEntry { spec: format!("{}{fixed}", model.spec), truth: model.truth(stimuli) };
        study.store(Access::Write)?.add(&study.fingerprint, Some(&entry), &sessions, options.replace)?;

        let mut tally = Tally::default();
        sessions.iter().flat_map(|session| &session.records).for_each(|record| tally.add(record));
        let simulated = self.roster.conclude(places, tally, &format!("`{}`{fixed}", model.spec), monitor);
        let failed = sessions.iter().filter(|session| {
            session.records.last().is_some_and(|record| record.trial.mode() == Some(Mode::Practice))
        });
        if let failed @ 1.. = failed.count() {
            monitor.warn(&format!("{failed} of them failed the practice, and went no further."));
        }
        Ok(simulated)
    }
}

/// One session of the usual observer, which is not stored.
pub(crate) fn rehearse(study: &Study, stimuli: &Stimuli) -> Result<Vec<Record>> {
    const TRIALS: usize = 3000;
    let (model, key) =
        (Model::new(None, None, stimuli, &study.categories())?, Key::named(study.settings.seed, "rehearsal"));
    let session = stimuli.session(key, 0, &stimuli.staircase, Some(TRIALS))?;
    let trials = session.most_trials();
    model.run(&stimuli.task, session, trials, key, &crate::Silent)
}
