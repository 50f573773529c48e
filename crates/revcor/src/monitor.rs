//! How a command tells the user what it does, and how the user stops it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::{Error, Result};

/// Receives a command's progress, results and warnings. Every method does nothing by default.
pub trait Monitor: Sync {
    /// A step of `total` units begins.
    fn start(&self, _step: &str, _total: usize) {}

    /// More units of the step are done. This is called from any thread.
    fn advance(&self, _units: usize) {}

    /// A line of results.
    fn say(&self, _line: &str) {}

    /// Something is allowed but probably not what the user wants.
    fn warn(&self, _warning: &str) {}

    /// Whether the user has asked to stop. [`crate::api::run`] heeds it.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Ignores everything.
pub struct Silent;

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

impl Watch<'_> {
    fn stop_if_cancelled(&self) {
        if self.is_cancelled() {
            resume_unwind(Box::new(Cancellation));
        }
    }
}

impl Monitor for Watch<'_> {
    fn start(&self, step: &str, total: usize) {
        self.stop_if_cancelled();
        self.0.start(step, total);
    }

    fn advance(&self, units: usize) {
        self.stop_if_cancelled();
        self.0.advance(units);
    }

    fn say(&self, line: &str) {
        self.0.say(line);
    }

    fn warn(&self, warning: &str) {
        self.0.warn(warning);
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
