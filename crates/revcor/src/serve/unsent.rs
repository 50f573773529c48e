//! The file of unsent answers that the page offers when the server stays away.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use super::persist;
use super::submission::Submission;
use super::view::study_id;
use crate::error::AtPath;
use crate::store::{Access, Store};
use crate::wording::count;
use crate::{Error, Imported, Result, Study};

const MOST_BYTES: u64 = 1 << 20;
const ASK_AGAIN: &str = "Ask the participant for the file as the page saved it";

#[derive(Deserialize)]
struct UnsentAnswers {
    revcor_outbox: u32,
    study: String,
    participant: String,
    #[serde(flatten)]
    submission: Submission,
}

fn start_of(path: &Path, bytes: u64) -> std::io::Result<String> {
    let mut text = Vec::new();
    let mut decoder =
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(std::fs::File::open(path)?);
    decoder.by_ref().take(bytes).read_to_end(&mut text).map(|_| String::from_utf8_lossy(&text).into_owned())
}

/// Whether the page saved this file, whatever it is called now.
pub(crate) fn is_unsent(path: &Path) -> bool {
    start_of(path, 64)
        .is_ok_and(|text| text.replace(char::is_whitespace, "").starts_with("{\"revcor_outbox\""))
}

fn read(study: &Study, path: &Path) -> Result<UnsentAnswers> {
    let refuse = |cause: String, fix| Error::input(path, cause, fix);
    let unsent: UnsentAnswers = serde_json::from_str(&start_of(path, MOST_BYTES).at(path)?)
        .map_err(|error| refuse(format!("the file is damaged or cut off ({error})"), ASK_AGAIN))?;
    if unsent.revcor_outbox != 1 {
        return Err(refuse(format!("it has format {}", unsent.revcor_outbox), "Install a newer revcor"));
    }
    if unsent.study != study_id(study) {
        return Err(refuse("these answers belong to another study".to_owned(), "Import them into that one"));
    }
    let impossible = |_| refuse("it has answers that the page could not have taken".to_owned(), ASK_AGAIN);
    unsent.submission.check(study).map_err(impossible).map(|()| unsent)
}

fn deliver(
    study: &Study,
    store: &Store,
    path: &Path,
    unsent: &UnsentAnswers,
    imported: &mut Imported,
) -> Result<()> {
    let name = &unsent.participant;
    let enrolment = store.enrolment_named(name)?.ok_or_else(|| {
        let cause = format!("`{name}` never joined this copy of the study, or has been removed");
        Error::input(path, cause, "Import the file into the folder that was served")
    })?;
    let (before, mut runner) = (enrolment.participant.trials, persist::resume(study, store, enrolment)?);
    let receipts = unsent.submission.deliver(store, &mut runner)?;
    if receipts.len() < unsent.submission.answers.len() {
        let cause = format!("its answers come after trial {} of `{name}`, which is missing", before + 1);
        return Err(Error::input(path, cause, "Import their earlier file first"));
    }
    let (added, apart) = (
        runner.enrolment.participant.trials - before,
        receipts.iter().filter(|receipt| receipt.is_apart).count(),
    );
    let others = [
        (receipts.len() - added - apart, "already stored"),
        (apart, "kept apart, as the trial has another answer or showed another stimulus"),
    ];
    let others =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, fate)| format!("; {number} {fate}"));
    let state = if runner.passed().is_some() { "They have finished" } else { "They have not finished" };
    imported.trials += added;
    imported.summary.push(format!(
        "{}: added {} of `{name}`{}. {state}.",
        path.display(),
        count(added, "trial"),
        others.collect::<String>()
    ));
    Ok(())
}

/// Stores the answers in these files as the server would have, all or none.
pub(crate) fn import_unsent(study: &Study, paths: &[impl AsRef<Path>]) -> Result<Imported> {
    let read = |path| Ok((path, read(study, path)?));
    let files = paths.iter().map(AsRef::as_ref).map(read).collect::<Result<Vec<_>>>()?;

    let store = study.store(Access::Write)?;
    let mut imported = Imported::default();
    store.commit_together(|| {
        files.iter().try_for_each(|(path, unsent)| deliver(study, &store, path, unsent, &mut imported))
    })?;
    imported.participants = files.iter().map(|(_, unsent)| &unsent.participant).collect::<HashSet<_>>().len();
    Ok(imported)
}
