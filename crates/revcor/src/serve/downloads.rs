//! The files that the experimenter's page offers. Each is made when it is asked for.

use std::collections::BTreeSet;
use std::path::Path;

use super::overview::state;
use crate::commands::analyze;
use crate::error::AtPath;
use crate::export::{Export, export};
use crate::files::{Scratch, Sheet, cell};
use crate::report::{self, Page};
use crate::results::{Analyze, ResultsFolder};
use crate::store::Access;
use crate::{Context, Result, Silent, Study};

/// `None` if there is no download of this name.
pub(super) fn make(study: &Study, name: &str) -> Result<Option<Vec<u8>>> {
    // People's data stay in the study's folder, where `revcor remove` finds them.
    let scratch = Scratch::own(&study.folder)?;
    let path = scratch.path("file");
    match name {
        "trials.csv" => {
            export(study, &Export::table_of_people(path.clone()), &Context::default())?;
        }
        "sessions.csv" => sessions(study, &path)?,
        "answers-apart.csv" => answers_apart(study, &path)?,
        "trials.db" => study.store(Access::Write)?.copy_to(&path)?,
        // The settings are read again for their exclusions.
        "report.html" => return report_alone(&Study::open(&study.folder)?).map(Some),
        _ => return Ok(None),
    }
    std::fs::read(&path).at(&path).map(Some)
}

fn sessions(study: &Study, path: &Path) -> Result<()> {
    let enrolments = study.store(Access::Read)?.enrolments()?;
    let names: BTreeSet<&str> = enrolments
        .iter()
        .flat_map(|enrolment| enrolment.participant.attributes.keys())
        .map(String::as_str)
        .collect();
    let own = ["participant", "state", "trials", "joined_unix_s", "last_answer_unix_s"];
    let mut sheet = Sheet::create(path, own.iter().chain(&names))?;
    for enrolment in &enrolments {
        let (participant, has_answered) = (&enrolment.participant, enrolment.participant.trials > 0);
        let own = [
            participant.name.clone(),
            state(study, enrolment).to_owned(),
            participant.trials.to_string(),
            enrolment.joined.to_string(),
            cell(has_answered.then_some(enrolment.seen)),
        ];
        sheet.row(own.into_iter().chain(names.iter().map(|name| cell(participant.attributes.get(*name)))))?;
    }
    sheet.finish()
}

fn answers_apart(study: &Study, path: &Path) -> Result<()> {
    let mut sheet = Sheet::create(path, ["participant", "answer"])?;
    for (name, answer) in study.store(Access::Read)?.answers_apart()? {
        sheet.row([name, answer])?;
    }
    sheet.finish()
}

/// The report on the study's people as one file that needs no others. `results/` stays as it is.
fn report_alone(study: &Study) -> Result<Vec<u8>> {
    let folder = ResultsFolder::begin(&study.folder)?;
    analyze::make(study, &Analyze::default(), Page::new(&study.settings.title, &folder).alone(), &Silent)?;
    folder.read_back(report::FILE)
}
