//! How a command tells the user what it does, and how the user stops it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::{Error, Result};

/// What a command reports while it runs. Texts mark their options, as [`crate::spell_options`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Event<'a> {
    /// A long step begins.
    Started {
        /// What is being done, such as `Simulating`.
        step: &'a str,
        /// The units of work in it.
        total: usize,
    },
    /// More units of the step are done.
    Advanced(usize),
    /// A line that cannot wait for the result, such as a server's address or how a network is fed.
    Notice(&'a str),
    /// Something is allowed but probably not what the user wants.
    Warning(&'a str),
}

/// Receives a command's events, and can stop it. Both methods do nothing by default.
pub trait Monitor: Sync {
    /// This is called from any thread.
    fn receive(&self, _event: Event<'_>) {}

    /// Whether the user has asked to stop. [`crate::commands::run`] heeds it.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl dyn Monitor + '_ {
    pub(crate) fn start(&self, step: &str, total: usize) {
        self.receive(Event::Started { step, total });
    }

    pub(crate) fn advance(&self, units: usize) {
        self.receive(Event::Advanced(units));
    }

    pub(crate) fn notify(&self, line: &str) {
        self.receive(Event::Notice(line));
    }

    pub(crate) fn warn(&self, warning: &str) {
        self.receive(Event::Warning(warning));
    }
}

/// Ignores every event.
pub(crate) struct Silent;

impl Monitor for Silent {}

/// Runs `work` until it next reports progress after being cancelled.
///
/// It is stopped by unwinding, which passes through parallel loops, rolls transactions back and removes
/// unfinished files. So no computation needs a way out of its own.
pub(crate) fn cancellable<T>(
    monitor: &dyn Monitor,
    work: impl FnOnce(&dyn Monitor) -> Result<T>,
) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(|| work(&Watch(monitor)))) {
        Ok(outcome) => outcome,
        Err(payload) if payload.is::<Cancellation>() => Err(Error::Cancelled),
        Err(payload) => resume_unwind(payload),
    }
}

struct Cancellation;

struct Watch<'a>(&'a dyn Monitor);

impl Monitor for Watch<'_> {
    fn receive(&self, event: Event<'_>) {
        if matches!(event, Event::Started { .. } | Event::Advanced(_)) && self.is_cancelled() {
            resume_unwind(Box::new(Cancellation));
        }
        self.0.receive(event);
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
