//! Runs a model observer through a sampler, as a person would go through it.

use super::two_image;

use rayon::prelude::*;

use super::batch::{Batch, Observer, Viewer};
use super::decision_rule::DecisionRule;
use crate::design::{Sampler, Task};
use crate::noise::Draw;
use crate::random::Key;
use crate::render::{TwoImageDesign, TwoImageFormat};
use crate::trial::{Record, Trial};
use crate::{Error, Progress};

/// The records of `trials` trials, or fewer if the sampler finishes. `chance` drives the observer's own randomness.
///
/// # Errors
/// Fails if the decision rule is impossible, or if the sampler draws another kind of noise than the task has.
pub fn simulate(
    task: &Task,
    sampler: &mut dyn Sampler,
    observer: &dyn Observer,
    rule: &DecisionRule,
    trials: usize,
    chance: Key,
    progress: Progress<'_>,
) -> Result<Vec<Record>, Error> {
    rule.check()?;
    let (viewer, perception) = (observer.viewer(), chance.branch("perception"));
    let records = Vec::with_capacity(trials);
    let mut run = Run { task, sampler, viewer, rule, trials, chance, perception, records };
    match task.two_image() {
        Some(design) => run.among_images(design, observer, progress)?,
        None if run.sampler.is_adaptive() => run.one_by_one(progress)?,
        None => run.in_batches(progress)?,
    }
    Ok(run.records)
}

struct Run<'a> {
    task: &'a Task,
    sampler: &'a mut dyn Sampler,
    viewer: Box<dyn Viewer + 'a>,
    rule: &'a DecisionRule,
    trials: usize,
    chance: Key,
    perception: Key,
    records: Vec<Record>,
}

impl Run<'_> {
    fn left(&self) -> usize {
        if self.sampler.is_finished() { 0 } else { self.trials - self.records.len() }
    }

    /// For the observer's own noise, from the next trial on.
    fn perception(&self) -> Key {
        self.perception.at(self.records.len() as u32)
    }

    fn answer(&mut self, trial: Trial, evidence: &[f64]) {
        let answer = |record: &Record| record.response.or(record.value.map(|rating| rating as u32 - 1));
        let (number, last) = (self.records.len(), self.records.last().and_then(answer));
        let progress = (number as f64 + 0.5) / self.trials as f64;
        let response =
            self.rule.answer(evidence, last, progress, &mut self.chance.at(number as u32).generator());
        let record = match self.task.two_image().map(|design| design.format) {
            Some(TwoImageFormat::Rating(_)) => Record::of_value(trial, response as f32 + 1.0),
            _ => Record::new(trial, response),
        };
        // Only behind masks is it known how people's times follow the evidence.
        let timing =
            self.task.noise().is_mask().then(|| self.chance.branch("time").at(number as u32).generator());
        self.records.push(Record {
            seconds: timing.map(|mut chance| self.rule.seconds(evidence, response, &mut chance)),
            ..record
        });
        self.sampler.observe(&self.records[number]);
    }

    fn among_images(
        &mut self,
        design: &TwoImageDesign,
        observer: &dyn Observer,
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        while self.left() > 0 {
            let (trial, chance) = (self.sampler.next_trial(), self.perception().branch("images"));
            let appeals = two_image::appeals(self.task, &trial, observer, self.viewer.as_mut(), chance)?;
            let noise = self.rule.bias + self.rule.internal_noise * self.perception().generator().normal();
            self.answer(trial, &two_image::evidence(design, appeals, noise));
            progress(1);
        }
        Ok(())
    }

    fn in_batches(&mut self, progress: Progress<'_>) -> Result<(), Error> {
        let (task, samples) = (self.task, self.task.noise().field_length());
        let batch = ((1 << 15) / samples).clamp(8, 64);
        let fill = |trials: &[Trial], fields: &mut Vec<f32>| {
            fields.resize(trials.len() * samples, 0.0);
            let mut each = trials.iter().zip(fields.chunks_mut(samples));
            each.try_for_each(|(trial, field)| task.noise().field(&trial.draw, field))
        };
        while self.left() > 0 {
            let is_shared = self.viewer.as_function().is_some();
            let round = if is_shared { ((1 << 24) / samples).clamp(16 * batch, 1 << 14) } else { 128 }
                .min(self.left());
            let trials: Vec<Trial> = (0..round).map(|_| self.sampler.next_trial()).collect();
            let chance = self.perception();
            let evidence = if let Some(weigh) = self.viewer.as_function() {
                let batches =
                    trials.par_chunks(batch).enumerate().map_init(Vec::new, |fields, (index, trials)| {
                        let chance = chance.at(chance.number + (index * batch) as u32);
                        fill(trials, fields).map(|()| weigh(&Batch { task, trials, fields, chance }))
                    });
                batches.collect::<Result<Vec<_>, Error>>()?.concat()
            } else {
                let fields = task.noise().fields(trials.iter().map(|trial| &trial.draw))?;
                self.viewer.evidence(&Batch { task, trials: &trials, fields: &fields, chance })
            };
            for (trial, evidence) in trials.into_iter().zip(evidence.chunks(task.categories())) {
                self.answer(trial, evidence);
            }
            progress(round);
        }
        Ok(())
    }

    /// Each trial waits for the last answer, but other threads can make the next round's noise meanwhile.
    fn one_by_one(&mut self, progress: Progress<'_>) -> Result<(), Error> {
        let (task, samples) = (self.task, self.task.noise().field_length());
        let round = ((1 << 19) / samples).clamp(4, 1024);
        let (mut ready, mut coming) = (Prepared::default(), Prepared::default());
        while self.left() > 0 {
            let count = round.min(self.left());
            let next = self.records.len() + count;
            let ahead = (next..self.trials.min(next + round))
                .map_while(|number| self.sampler.draw_ahead(number as u32));
            coming.draws = ahead.collect();
            let (answered, prepared) = rayon::join(|| self.answer_round(count, &ready), || coming.fill(task));
            answered.and(prepared)?;
            std::mem::swap(&mut ready, &mut coming);
            progress(count);
        }
        Ok(())
    }

    fn answer_round(&mut self, count: usize, ready: &Prepared) -> Result<(), Error> {
        let samples = self.task.noise().field_length();
        let mut made = Vec::new();
        for index in 0..count {
            if self.sampler.is_finished() {
                break;
            }
            let trial = self.sampler.next_trial();
            let fields = if ready.draws.get(index) == Some(&trial.draw) {
                &ready.fields[index * samples..][..samples]
            } else {
                made.resize(samples, 0.0);
                self.task.noise().field(&trial.draw, &mut made)?;
                &made
            };
            let (chance, trials) = (self.perception(), std::slice::from_ref(&trial));
            let evidence = self.viewer.evidence(&Batch { task: self.task, chance, trials, fields });
            self.answer(trial, &evidence);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Prepared {
    draws: Vec<Draw>,
    fields: Vec<f32>,
}

impl Prepared {
    fn fill(&mut self, task: &Task) -> Result<(), Error> {
        let samples = task.noise().field_length();
        self.fields.resize(self.draws.len() * samples, 0.0);
        let fields = self.fields.par_chunks_mut(samples).with_max_len(((1 << 15) / samples).max(1));
        fields.zip(&self.draws).try_for_each(|(field, draw)| task.noise().field(draw, field))
    }
}
