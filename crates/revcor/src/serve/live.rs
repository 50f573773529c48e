//! One person's session, for a program that shows the stimuli itself.

use revcor_core::Picture;
use revcor_core::design::Trial;

use super::course::{Answer, Course, Receipt};
use super::enrol::{Barred, LONGEST_NAME, enrol};
use crate::store::live::Seat;
use crate::store::{Access, Attributes, Store};
use crate::{Error, Result, Study};

/// A participant who is running. Each answer is on the disk before the next trial, so the program may stop at
/// any time, and [`Live::open`] goes on from there.
pub struct Live<'a> {
    store: Store,
    course: Course<'a>,
}

impl<'a> Live<'a> {
    /// Resumes the participant of this name, or adds them.
    ///
    /// # Errors
    /// Fails if the study has no stimuli of its own or is full, or if the name is that of an imported participant.
    pub fn open(study: &'a Study, name: &str) -> Result<Self> {
        study.stimuli("show")?;
        let store = study.store(Access::Write)?;
        study.keep_as_shown()?;
        let seat = store.commit_together(|| match store.seat_named(name)? {
            Some(seat) => Ok(seat),
            None => {
                enrol(study, &store, (name, Attributes::new()), None)?.map_err(|barred| explain(barred, name))
            }
        })?;
        Course::resume(study, &store, seat).map(|course| Self { store, course })
    }

    /// The trial to show now and its number from 1, or `None` once the session is over.
    pub fn next(&self) -> Option<(u32, &Trial)> {
        self.course.pending.front().map(|pending| (pending.number, &pending.trial))
    }

    /// The images of a trial that awaits its answer, exactly as they are to be shown and in the screen's order.
    ///
    /// # Errors
    /// Fails if that trial has been answered or is not due yet.
    pub fn pictures(&self, number: u32) -> Result<Vec<Picture>> {
        let pending = self.course.pending.iter().find(|pending| pending.number == number);
        self.course.study.stimuli("show")?.pictures(&pending.ok_or_else(|| not_due(number))?.trial)
    }

    /// Stores an answer. The same answer again changes nothing, and another one to that trial is kept apart.
    ///
    /// # Errors
    /// Fails if the answer is impossible or comes before an earlier trial's, or if the store cannot be written.
    pub fn record(&mut self, answer: &Answer) -> Result<Receipt> {
        let Self { store, course } = self;
        answer.check(course.study)?;
        let outcome = store.commit_together(|| {
            course.refresh(store, stored_seat(store, course)?)?;
            let is_due =
                answer.trial as usize <= course.seat.participant.trials + course.pending.len().min(1);
            if is_due { course.accept(store, answer, None) } else { Ok(None) }
        });
        if outcome.is_err() {
            // Back to what the store has, so that the same trial is asked for again.
            course.refresh(store, stored_seat(store, course)?)?;
        }
        outcome?.ok_or_else(|| not_due(answer.trial))
    }

    /// How many trials have an answer.
    pub fn answered(&self) -> usize {
        self.course.seat.participant.trials
    }

    /// The length of the session, unless it ends early.
    pub fn most_trials(&self) -> usize {
        self.course.total
    }

    /// The condition that the participant was put in, if the study has any.
    pub fn condition(&self) -> Option<&str> {
        self.course.seat.condition.as_deref()
    }
}

fn stored_seat(store: &Store, course: &Course<'_>) -> Result<Seat> {
    let name = &course.seat.participant.name;
    let removed =
        || Error::input(format!("participant `{name}`"), "they have been removed", "End their session");
    store.seat_named(name)?.ok_or_else(removed)
}

fn not_due(number: u32) -> Error {
    Error::input(
        format!("trial {number}"),
        "it is not the one that awaits an answer",
        "Take the trials in order",
    )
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
