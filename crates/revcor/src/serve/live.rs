//! One person's session, for a program that shows the stimuli itself.

use revcor_core::{Mode, Trial, TwoImageFormat};

use super::enrol::{Barred, LONGEST_NAME, enrol};
use super::persist;
use super::runner::{Answer, Receipt, Runner};
use crate::error::{OrRefuse, suggest};
use crate::store::{Access, Attributes, Enrolment, Store};
use crate::{Error, Images, Result, Study};

/// A response as a script gives it.
#[derive(Clone, Debug)]
pub enum Choice {
    /// A category's name.
    Name(String),
    /// A category's index or the chosen image's place, from 0, or a rating.
    Number(i64),
}

/// A participant who is running. Each answer is on the disk before the next trial, so the program may stop at
/// any time, and [`Live::open`] goes on from there.
pub struct Live<'a> {
    store: Store,
    runner: Runner<'a>,
}

impl<'a> Live<'a> {
    /// Resumes the participant of this name, or adds them.
    ///
    /// # Errors
    /// Fails if the study has no stimuli of its own or is full, or if the name is that of an imported participant.
    pub fn open(study: &'a Study, name: &str) -> Result<Self> {
        study.shown()?;
        let store = study.store(Access::Write)?;
        study.keep_as_shown()?;
        let enrolment = store.commit_together(|| match store.enrolment_named(name)? {
            Some(enrolment) => Ok(enrolment),
            None => {
                enrol(study, &store, name, Attributes::new(), None)?.map_err(|barred| explain(barred, name))
            }
        })?;
        persist::resume(study, &store, enrolment).map(|runner| Self { store, runner })
    }

    /// The trial to show now and its number from 1, or `None` once the session is over.
    pub fn next(&self) -> Option<(u32, &Trial)> {
        self.runner.pending.front().map(|pending| (pending.number, &pending.trial))
    }

    /// The trial to show now, as JSON, and its images exactly as they are to be shown, in the screen's order.
    ///
    /// # Errors
    /// Fails if the images cannot be made.
    pub fn show(&self) -> Result<Option<(String, Images)>> {
        let Some((number, trial)) = self.next() else { return Ok(None) };
        let study = self.runner.study;
        let condition = self.runner.condition(number);
        let description = serde_json::json!({ "question": study.question(&condition), "levels": serde_json::Map::from_iter(condition.columns().map(|(factor, level)| (factor, level.into()))),
            "number": number,
            "category": study.category(trial.category),
            "level": trial.level,
            "is_practice": trial.mode() == Some(Mode::Practice),
        });
        let images = Images::of_trials(study.shown()?, std::slice::from_ref(trial))?;
        Ok(Some((description.to_string(), images)))
    }

    /// Stores `answer` with the response `choice`, if there is one, and says whether it was right.
    ///
    /// # Errors
    /// Fails if the response is impossible, or if the trial has another answer already.
    pub fn respond(&mut self, choice: Option<Choice>, mut answer: Answer) -> Result<Option<bool>> {
        let (study, place) = (self.runner.study, format!("trial {}", answer.trial));
        let refuse = |cause: String, fix: &str| Error::input(place.as_str(), cause, fix);
        match (choice, study.design.two_image().map(|lineups| lineups.format)) {
            (Some(Choice::Name(name)), Some(_)) => {
                let fix = "Give the chosen image's place from 0, or the rating";
                return Err(refuse(format!("the response is `{name}`"), fix));
            }
            (Some(Choice::Name(name)), None) => {
                let unknown =
                    || refuse(format!("there is no category `{name}`"), &suggest(&name, study.categories()));
                let index = study.categories().iter().position(|known| *known == name);
                answer.response = Some(index.ok_or_else(unknown)? as u32);
            }
            (Some(Choice::Number(rating)), Some(TwoImageFormat::Rating(_))) => {
                answer.value = Some(rating as f32)
            }
            (Some(Choice::Number(index)), _) => {
                let negative =
                    |_| refuse(format!("the response is {index}"), "Count categories or images from 0");
                answer.response = Some(index.try_into().map_err(negative)?);
            }
            (None, _) => {}
        }
        let receipt = self.record(&answer)?;
        if receipt.is_apart {
            let cause = "it has another answer already, so this one is kept apart";
            return Err(refuse(cause.to_owned(), "Record each trial once"));
        }
        Ok(receipt.correct)
    }

    /// Stores an answer. The same answer again changes nothing, and another one to that trial is kept apart.
    ///
    /// # Errors
    /// Fails if the answer is impossible or comes before an earlier trial's, or if the store cannot be written.
    pub fn record(&mut self, answer: &Answer) -> Result<Receipt> {
        let Self { store, runner } = self;
        answer.check(runner.study)?;
        let outcome = store.commit_together(|| {
            persist::refresh(runner, store, stored_enrolment(store, runner)?)?;
            let is_due =
                answer.trial as usize <= runner.enrolment.participant.trials + runner.pending.len().min(1);
            if is_due { persist::accept(runner, store, answer, None) } else { Ok(None) }
        });
        if outcome.is_err() {
            // Back to what the store has, so that the same trial is asked for again.
            persist::refresh(runner, store, stored_enrolment(store, runner)?)?;
        }
        let cause = "it is not the one that awaits an answer";
        outcome?.or_refuse(format!("trial {}", answer.trial), cause, "Take the trials in order")
    }

    /// How many trials have an answer.
    pub fn answered(&self) -> usize {
        self.runner.enrolment.participant.trials
    }

    /// The length of the session, unless it ends early.
    pub fn most_trials(&self) -> usize {
        self.runner.total
    }

    /// The condition that the participant was put in, if the study has any.
    pub fn condition(&self) -> Option<&str> {
        self.runner.enrolment.condition.as_deref()
    }
}

fn stored_enrolment(store: &Store, runner: &Runner<'_>) -> Result<Enrolment> {
    let name = &runner.enrolment.participant.name;
    let removed =
        || Error::input(format!("participant `{name}`"), "they have been removed", "End their session");
    store.enrolment_named(name)?.ok_or_else(removed)
}

fn explain(barred: Barred, name: &str) -> Error {
    let (cause, fix) = match barred {
        Barred::BadIdentifier => (
            "this is no identifier",
            format!("Use 1 to {LONGEST_NAME} characters, with no space at either end"),
        ),
        Barred::Taken => ("the study has imported trials under this name", "Use another".to_owned()),
        Barred::Full => ("the study is full", "Raise `max_participants` under [run.recruitment]".to_owned()),
        Barred::NoCondition => ("the study has no such condition", "Name one of its conditions".to_owned()),
    };
    Error::input(format!("participant `{name}`"), cause, fix)
}
