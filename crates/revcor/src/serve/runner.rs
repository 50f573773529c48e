//! One participant's way through their session: the trials that await an answer, and what becomes of each answer.
//!
//! A [`Runner`] reads and writes nothing, and has no clock. The sequence follows from the answered trials, so they are
//! replayed to resume.

use std::collections::{BTreeMap, VecDeque};

use revcor_core::{Key, Record, Sampler, Session, Trial, TrialPlan};
use serde::Serialize;

use super::secrets::digest;
use crate::store::{Attributes, Enrolment, stimulus_bytes};
use crate::study::{Condition, Feedback, Question, Terms, When};
use crate::{Error, Result, Study};

/// Trials that are offered at once where no answer can change them.
const AHEAD: usize = 10;
const USUAL_BREAK: usize = 100;

/// An answer to one trial.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Answer {
    /// The trial's number, from 1.
    pub trial: u32,
    /// The category, or the place of the chosen image, from 0.
    pub response: Option<u32>,
    /// The rating, or another number in place of a choice.
    pub value: Option<f32>,
    /// The response time.
    pub seconds: Option<f32>,
    /// Other columns to keep with the trial.
    pub extra: BTreeMap<String, String>,
}

/// Says that an answer is on the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Receipt {
    /// The trial's number, from 1.
    pub trial: u32,
    /// Whether the answer was right, if there is a right answer.
    pub correct: Option<bool>,
    /// Whether the answer is kept apart from the trials, because its trial has another one or was never offered.
    pub is_apart: bool,
}

/// A text that comes before a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pause {
    Practice,
    PracticeOver,
    Break,
    SittingOver,
}

/// A trial that has been dealt and awaits its answer.
pub(super) struct Pending {
    pub number: u32,
    pub trial: Trial,
    pub pause: Option<Pause>,
}

/// Deals one participant's trials, and takes their answers in order.
pub(super) struct Runner<'a> {
    pub study: &'a Study,
    pub enrolment: Enrolment,
    pub terms: Terms,
    pub total: usize,
    pub pending: VecDeque<Pending>,
    session: Session<'a>,
    /// The last trial that was taken from the session.
    latest: Option<(u32, Option<TrialPlan>)>,
}

impl Answer {
    /// # Errors
    /// Fails if no trial of the study could have this answer.
    pub(super) fn check(&self, study: &Study) -> Result<()> {
        let choices =
            study.design.two_image().map_or(study.categories().len(), |lineups| lineups.format.images());
        let (is_possible, expected) = match study.scale() {
            Some(points) => (
                self.response.is_none()
                    && self.value.is_some_and(|value| (1.0..=points as f32).contains(&value)),
                format!("a rating from 1 to {points}"),
            ),
            None => (
                self.response.map_or(self.value.is_some(), |response| (response as usize) < choices)
                    && self.value.is_none_or(f32::is_finite),
                format!("a choice from 0 to {}", choices - 1),
            ),
        };
        if is_possible && self.trial > 0 && self.seconds.is_none_or(|seconds| (0.0..1e9).contains(&seconds)) {
            return Ok(());
        }
        let fix = format!("Give {expected}, a trial from 1, and a time that is not negative");
        Err(Error::input(format!("trial {}", self.trial), "no participant could have given this answer", fix))
    }
}

impl<'a> Runner<'a> {
    /// Goes on after the `answered` trials, on the `terms` that the participant joined with.
    pub fn resume(study: &'a Study, enrolment: Enrolment, terms: Terms, answered: &[Record]) -> Result<Self> {
        let stimuli = study.shown()?;
        let key = Key::named(study.settings.seed, "human").branch(&enrolment.participant.name);
        let mut session = stimuli.session_on(&terms, key, enrolment.ordinal, &stimuli.staircase)?;
        if !session.follows_answers() {
            session = session.with_lag(AHEAD);
        }
        let total = session.most_trials();
        let mut runner =
            Self { study, enrolment, terms, total, pending: VecDeque::new(), session, latest: None };
        runner.deal();
        answered.iter().for_each(|record| runner.advance(record));
        if runner.enrolment.passed.is_some() {
            runner.pending.clear();
        }
        Ok(runner)
    }

    /// Once the session is over, whether it got past the practice.
    pub fn passed(&self) -> Option<bool> {
        self.enrolment.passed.or(self.session.is_finished().then(|| !self.session.has_failed()))
    }

    fn advance(&mut self, record: &Record) {
        if self.pending.pop_front().is_some() {
            self.session.observe(record);
            self.deal();
        }
    }

    fn deal(&mut self) {
        while !self.session.is_waiting() {
            let (trial, number) =
                (self.session.next_trial(), self.latest.map_or(1, |(number, _)| number + 1));
            let pause = self.pause_before(number, &trial);
            self.latest = Some((number, trial.plan));
            self.pending.push_back(Pending { number, trial, pause });
        }
    }

    /// How many trials came between the practice and trial `number`, unless it is practice.
    pub fn since_practice(&self, number: u32) -> Option<usize> {
        (number as usize).checked_sub(1 + self.study.settings.task.practice.unwrap_or(0))
    }

    /// The place and the name of the block that trial `number` is in, if the study has blocks. Practice is of the first.
    pub fn block(&self, number: u32) -> Option<(usize, &str)> {
        self.terms.block(self.since_practice(number).unwrap_or(0))
    }

    /// The levels that trial `number` is shown under.
    pub fn condition(&self, number: u32) -> Condition {
        self.study
            .settings
            .run
            .condition(self.enrolment.condition.as_deref(), self.block(number).map(|block| block.1))
    }

    fn pause_before(&self, number: u32, trial: &Trial) -> Option<Pause> {
        let run = &self.study.settings.run;
        let done = match self.since_practice(number) {
            None => return (number == 1).then_some(Pause::Practice),
            Some(0) => return (number > 1).then_some(Pause::PracticeOver),
            Some(done) => done,
        };
        if run.sitting_trials.is_some_and(|trials| done.is_multiple_of(trials)) {
            return Some(Pause::SittingOver);
        }
        let earlier = self.latest.and_then(|(_, plan)| plan).map(|plan| (plan.method, plan.episode));
        let is_due = match (run.break_every, trial.plan) {
            (None, Some(plan)) => earlier != Some((plan.method, plan.episode)),
            (every, _) => done.is_multiple_of(every.unwrap_or(USUAL_BREAK)),
        };
        // A new block starts with its instructions.
        (is_due && self.block(number) == self.block(number - 1)).then_some(Pause::Break)
    }

    /// Names a stimulus without telling anything of it.
    pub fn tag(&self, pending: &Pending) -> String {
        let (seed, name) =
            (self.study.settings.seed.to_le_bytes(), self.enrolment.participant.name.as_bytes());
        digest(&[&seed, name, &pending.number.to_le_bytes(), &stimulus_bytes(&pending.trial)])
    }

    /// Takes the checked answer to the first pending trial at the time `now`. Gives its record and its other columns.
    pub fn answer(&mut self, answer: &Answer, now: i64) -> (Record, Attributes) {
        let (trial, mut extra) = (self.pending[0].trial.clone(), answer.extra.clone());
        if let Some(trials) = self.study.settings.run.sitting_trials {
            let sitting = self.since_practice(answer.trial).unwrap_or(0) / trials + 1;
            extra.insert("sitting".to_owned(), sitting.to_string());
        }
        let block =
            self.block(answer.trial).map(|(place, name)| self.study.settings.run.block_columns(place, name));
        extra.extend(block.into_iter().flatten());
        let correct = trial.category.zip(answer.response).map(|(category, response)| category == response);
        let record = Record {
            trial,
            response: answer.response,
            value: answer.value,
            correct,
            seconds: answer.seconds,
        };
        self.advance(&record);
        self.enrolment.participant.trials += 1;
        (self.enrolment.passed, self.enrolment.seen) = (self.passed(), now);
        (record, extra)
    }

    pub fn open_questions(&self, when: When) -> Vec<&Question> {
        open_questions(self.study, &self.enrolment, when)
    }

    pub fn feedback(&self, number: u32) -> Feedback {
        let settings = &self.study.settings;
        match self.since_practice(number) {
            _ if self.study.design.signals().is_empty() => Feedback::None,
            Some(_) => settings.display.feedback.unwrap_or(Feedback::None),
            None => settings.run.practice_feedback.or(settings.display.feedback).unwrap_or(Feedback::Visual),
        }
    }

    /// The hours until a sitting may follow the last answer.
    pub fn rest_left(&self, now: i64) -> f64 {
        self.study.settings.run.rest_hours.unwrap_or(0.0) - (now - self.enrolment.seen) as f64 / 3600.0
    }

    /// The trials that the page may have. Those of the next sitting wait for the rest to pass.
    pub fn offered(&self, now: i64) -> impl Iterator<Item = &Pending> {
        let must_rest = self.study.settings.run.rest_hours.is_some_and(|hours| hours > 0.0);
        let is_open = move |&(index, pending): &(usize, &Pending)| {
            !must_rest
                || pending.pause != Some(Pause::SittingOver)
                || (index == 0 && self.rest_left(now) <= 0.0)
        };
        self.pending.iter().enumerate().take_while(is_open).map(|(_, pending)| pending)
    }
}

pub(super) fn open_questions<'a>(study: &'a Study, enrolment: &Enrolment, when: When) -> Vec<&'a Question> {
    let questions = study.settings.run.questions.iter().filter(|question| question.when == when);
    questions.filter(|question| !enrolment.participant.attributes.contains_key(&question.name)).collect()
}
