//! A network's way through a study.
//!
//! It neither learns nor tires, so a staircase has to find its level only once. That takes the first trials, one
//! at a time. The rest do not depend on any answer, and go in batches, to any number of workers.

use revcor_core::{Mode, Record, Sampler, SamplingMethod, Staircase, Trial, TrialPlan, UniformSampler};

use super::observer::NetworkObserver;
use super::writer::TrialWriter;
use crate::monitor::cancellable;
use crate::simulation::jobs::{Phase, SimulationJob, TrialRange, replay, to_text};
use crate::simulation::participants::NewParticipants;
use crate::{Cluster, Context, Error, Monitor, Result, Simulated, wording};

/// The most trials that go into finding the level. They are never over a quarter of all.
const SETTLING_TRIALS: usize = 120;
/// Enough jobs to keep a large cluster busy. Each must first deal the trials before its own.
const MOST_JOBS: usize = 256;
const LEAST_BATCHES_IN_JOB: usize = 4;

/// Takes each batch of records as it is finished.
type Sink<'a> = &'a mut dyn FnMut(Vec<Record>) -> Result<()>;

impl NetworkObserver<'_> {
    /// Adds the participants. Whatever goes wrong, the finished trials stay.
    pub fn add(&self, context: &Context<'_>) -> Result<Simulated> {
        let (Context { monitor, cluster, .. }, stimuli) = (*context, self.roster.stimuli);
        let trials = if stimuli.schedule.has_episodes() {
            self.roster.session(0, &stimuli.staircase)?.most_trials()
        } else {
            self.roster.trials().unwrap_or(stimuli.trials)
        };
        let (places, mut writer) =
            (self.roster.places(trials)?, TrialWriter::new(self.roster, self.spec.to_string()));
        self.describe_input(monitor);
        monitor.start("Asking the network", places.len() * trials);
        let outcome = cancellable(monitor, |monitor| {
            places.clone().try_for_each(|place| self.take_part(place, trials, cluster, &mut writer, monitor))
        });
        writer.flush()?;
        let (tally, first) = (writer.tally, NewParticipants::name(places.start));
        let kept = format!("{} finished, and kept from {first} on", wording::count(tally.trials, "trial"));
        match outcome {
            Ok(()) => Ok(self.roster.conclude(places, tally, &format!("`{}`", self.spec), monitor)),
            Err(error) if tally.trials == 0 => Err(error),
            Err(Error::Observer(cause)) => Err(Error::Observer(format!("{cause}. {kept}"))),
            Err(error) => {
                monitor.warn(&format!("Stopped with {kept}."));
                Err(error)
            }
        }
    }

    /// A worker's part.
    pub fn records(&self, range: &TrialRange) -> Result<Vec<Record>> {
        let mut all = Vec::new();
        self.run_here(range, &mut |records| {
            all.extend(records);
            Ok(())
        })?;
        Ok(all)
    }

    fn take_part(
        &self,
        place: usize,
        trials: usize,
        cluster: Option<&dyn Cluster>,
        writer: &mut TrialWriter<'_>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let mut keep = |records: Vec<Record>| {
            let count = records.len();
            writer.add(place, records).map(|()| monitor.advance(count))
        };
        let run = |phase, count, sink: Sink<'_>| {
            let range = TrialRange { place, phase, trials: 0..count };
            match cluster {
                Some(cluster) => self.run_on(cluster, &range, sink),
                None => self.run_here(&range, sink),
            }
        };
        if self.roster.stimuli.schedule.has_episodes() {
            return run(Phase::Episodes, trials, &mut keep);
        }
        let mut levels = Vec::new();
        if self.reading.may_choose() && self.sampler(place, Phase::Settling)?.is_adaptive() {
            run(Phase::Settling, SETTLING_TRIALS.min(trials / 4), &mut |mut records| {
                levels.extend(records.iter().map(|record| f64::from(record.trial.level).ln()));
                // A score follows the level far more than the noise, so these trials would drown the others.
                let practice = TrialPlan {
                    method: SamplingMethod::Uniform,
                    mode: Mode::Practice,
                    episode: 0,
                    rate: 0.0,
                };
                records
                    .iter_mut()
                    .filter(|record| record.value.is_some())
                    .for_each(|record| record.trial.plan = Some(practice));
                keep(records)
            })?;
        }
        let late = &levels[levels.len() / 2..];
        let level = (!late.is_empty()).then(|| (late.iter().sum::<f64>() / late.len() as f64).exp() as f32);
        if let Some(level) = level {
            let level = wording::rounded(f64::from(level));
            monitor.notify(&format!(
                "{}: the first {} found the level, {level}.",
                NewParticipants::name(place),
                wording::count(levels.len(), "trial")
            ));
        }
        run(Phase::Steady(level), trials - levels.len(), &mut keep)
    }

    fn sampler(&self, place: usize, phase: Phase) -> Result<Box<dyn Sampler + '_>> {
        let (stimuli, key) = (self.roster.stimuli, self.roster.key(place));
        let (staircase, key) = match phase {
            Phase::Episodes => return Ok(Box::new(self.roster.session(place, &stimuli.staircase)?)),
            _ if stimuli.task.two_image().is_some() => return stimuli.sampler(key),
            Phase::Settling => (stimuli.staircase.hastened(), key.branch("settling")),
            Phase::Steady(level) => {
                let fixed = Staircase::fixed(level.map_or(stimuli.staircase.level(), f64::from))?;
                (fixed.jittered(stimuli.staircase.jitter())?, key)
            }
        };
        Ok(Box::new(UniformSampler::new(&stimuli.task, staircase, stimuli.order, key)?))
    }

    fn run_here(&self, TrialRange { place, phase, trials }: &TrialRange, sink: Sink<'_>) -> Result<()> {
        let mut sampler = self.sampler(*place, *phase)?;
        (0..trials.start).for_each(|_| drop(sampler.next_trial()));
        let batch = if let Phase::Steady(_) = phase { self.batch } else { 1 };
        for first in trials.clone().step_by(batch) {
            if sampler.is_finished() {
                break;
            }
            let shown: Vec<Trial> =
                (first..trials.end.min(first + batch)).map(|_| sampler.next_trial()).collect();
            let records: Vec<Record> = self
                .answers(&shown)?
                .into_iter()
                .zip(shown)
                .map(|(answer, trial)| answer.to(trial))
                .collect();
            match (phase, records[0].correct) {
                // A score is neither right nor wrong, so there is no level to find.
                (Phase::Settling, None) => break,
                (Phase::Episodes, None) => {
                    return Err(Error::Observer("it gave scores, but episodes follow right and wrong answers. Return choices or class scores".to_owned()));
                }
                _ => records.iter().for_each(|record| sampler.observe(record)),
            }
            sink(records)?;
        }
        Ok(())
    }

    /// Jobs are whole batches, so that the network sees the same ones as it would here.
    fn run_on(&self, cluster: &dyn Cluster, whole: &TrialRange, sink: Sink<'_>) -> Result<()> {
        let total = whole.trials.end;
        let size = match whole.phase {
            Phase::Steady(_) => self.batch * total.div_ceil(self.batch * MOST_JOBS).max(LEAST_BATCHES_IN_JOB),
            _ => total.max(1),
        };
        let parts = (0..total)
            .step_by(size)
            .map(|first| TrialRange { trials: first..total.min(first + size), ..*whole });
        cluster.submit(
            parts
                .clone()
                .map(|part| to_text(&SimulationJob::Network(self.roster.options.clone(), part)))
                .collect(),
        )?;
        let mut sampler = self.sampler(whole.place, whole.phase)?;
        parts.into_iter().try_for_each(|_| sink(replay(sampler.as_mut(), &cluster.take()?)?))
    }
}
