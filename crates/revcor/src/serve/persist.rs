//! Joins a [`Runner`] to the store and the clock, for the server and for a program's own trial loop.

use super::runner::{Answer, Pending, Receipt, Runner};
use crate::store::{Enrolment, Given, Store};
use crate::{Result, Study};

/// Seconds since 1970.
pub(super) fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}

/// A runner that has replayed the participant's stored trials.
pub(super) fn resume<'a>(study: &'a Study, store: &Store, enrolment: Enrolment) -> Result<Runner<'a>> {
    let (terms, answered) = (store.terms(&enrolment)?, store.records(&enrolment.participant)?);
    Runner::resume(study, enrolment, terms, &answered)
}

/// Takes in the enrolment as it is stored now, which another program may have added trials to.
pub(super) fn refresh(runner: &mut Runner<'_>, store: &Store, enrolment: Enrolment) -> Result<()> {
    let mark = |enrolment: &Enrolment| {
        (enrolment.joined, enrolment.participant.trials, enrolment.participant.name.clone())
    };
    if mark(&enrolment) == mark(&runner.enrolment) {
        runner.enrolment = enrolment;
    } else {
        *runner = resume(runner.study, store, enrolment)?;
    }
    Ok(())
}

/// Stores an answer that has been checked, within the caller's transaction. `tag` says what was shown.
/// An answer that has overtaken an earlier one gets no receipt, and must be sent again.
pub(super) fn accept(
    runner: &mut Runner<'_>,
    store: &Store,
    answer: &Answer,
    tag: Option<&str>,
) -> Result<Option<Receipt>> {
    let Answer { trial: number, response, value, seconds, .. } = *answer;
    let is_its_own =
        |pending: &Pending| pending.number == number && tag.is_none_or(|tag| tag == runner.tag(pending));
    let correct = match runner.pending.iter().position(is_its_own) {
        Some(0) => {
            let (record, extra) = runner.answer(answer, now());
            store.add_trial(&runner.enrolment, &record, &extra)?;
            record.correct
        }
        Some(_) => return Ok(None),
        None => match store.given(&runner.enrolment, number)? {
            Some((given, correct)) if given == (Given { response, value, seconds }) => correct,
            _ => {
                let receipt = Receipt { trial: number, correct: None, is_apart: true };
                return Ok(store.keep_apart(&mut runner.enrolment, answer)?.then_some(receipt));
            }
        },
    };
    Ok(Some(Receipt { trial: number, correct, is_apart: false }))
}
