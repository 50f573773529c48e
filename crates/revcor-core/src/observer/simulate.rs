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
/// Fails if the habits are impossible, or if the sampler draws another kind of noise than the task has.
pub fn simulate(
    task: &Task,
    sampler: &mut dyn Sampler,
    observer: &dyn Observer,
    habits: &DecisionRule,
    trials: usize,
    chance: Key,
    progress: Progress<'_>,
) -> Result<Vec<Record>, Error> {
    habits.check()?;
    let mut run = Run {
        task,
        sampler,
        viewer: observer.viewer(),
        habits,
        trials,
        chance,
        perception: chance.branch("perception"),
        records: Vec::with_capacity(trials),
    };
    match task.two_image() {
        Some(lineups) => run.among_images(lineups, observer, progress)?,
        None if run.sampler.is_adaptive() => run.one_by_one(progress)?,
        None => run.in_batches(progress)?,
    }
    Ok(run.records)
}

struct Run<'a> {
    task: &'a Task,
    sampler: &'a mut dyn Sampler,
    viewer: Box<dyn Viewer + 'a>,
    habits: &'a DecisionRule,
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
        let (number, last) = (
            self.records.len(),
            self.records
                .last()
                .and_then(|record| record.response.or(record.value.map(|rating| rating as u32 - 1))),
        );
        let progress = (number as f64 + 0.5) / self.trials as f64;
        let response =
            self.habits.answer(evidence, last, progress, &mut self.chance.at(number as u32).generator());
        let is_rating =
            self.task.two_image().is_some_and(|lineups| matches!(lineups.format, TwoImageFormat::Rating(_)));
        self.records.push(if is_rating {
            Record::of_value(trial, response as f32 + 1.0)
        } else {
            Record::new(trial, response)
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
            let noise =
                self.habits.bias + self.habits.internal_noise * self.perception().generator().normal();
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
            trials
                .iter()
                .zip(fields.chunks_mut(samples))
                .try_for_each(|(trial, field)| task.noise().field(&trial.draw, field))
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
                let mut fields = Vec::new();
                fill(&trials, &mut fields)?;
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
            let evidence = self.viewer.evidence(&Batch {
                task: self.task,
                chance: self.perception(),
                trials: std::slice::from_ref(&trial),
                fields,
            });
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
