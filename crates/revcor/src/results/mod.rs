//! `revcor analyze`: from the stored trials to `results/`.

pub(crate) mod cohort;
pub(crate) mod folder;
pub(crate) mod index;
pub(crate) mod maps;
mod tables;
pub(crate) mod templates;
mod weights;

use std::path::PathBuf;

use cohort::Cohort;
use folder::ResultsFolder;
use index::Index;

use crate::files::names::FileNames;
use crate::report::{self, Page};
use crate::store::{Access, Source};
use crate::{Error, Monitor, Result, Study, wording};

/// Analyses a study's people and its model observers, each apart, and gives the path of the report.
///
/// # Errors
/// Fails if the study has no trials or its results cannot be written. Earlier results then stay as they were.
pub fn analyze(study: &Study, monitor: &dyn Monitor) -> Result<PathBuf> {
    let store = study.store(Access::Read)?;
    let (current, stale): (Vec<_>, Vec<_>) =
        store.participants(&study.fingerprint)?.into_iter().partition(|participant| participant.is_current);
    let set_aside =
        format!("{} ran under other settings", wording::count(stale.len(), "simulated participant"));
    if current.is_empty() {
        let cause = if stale.is_empty() {
            "the study has no trials".to_owned()
        } else {
            format!("{set_aside}, and none under these")
        };
        return Err(Error::input(study.folder.display(), cause, "Run `revcor simulate` first"));
    }
    if !stale.is_empty() {
        monitor.warn(&format!("{set_aside}, and so are set aside."));
    }

    let folder = ResultsFolder::begin(&study.folder)?;
    let (mut index, mut names, mut cohorts) =
        (Index::new(&study.categories()), FileNames::default(), Vec::new());
    for source in [Source::Human, Source::Simulated] {
        let participants: Vec<_> =
            current.iter().filter(|participant| participant.source == source).collect();
        if !participants.is_empty() {
            cohorts.push(Cohort::analyse(
                study,
                (&store, &participants),
                (&folder, &mut names, &mut index),
                monitor,
            )?);
        }
    }
    tables::write(study, &cohorts, &index, &folder)?;
    let mut page = Page::new(&study.settings.title, &folder);
    cohorts.iter().try_for_each(|cohort| report::describe(&mut page, study, cohort))?;
    page.finish()?;
    index.features.extend(
        study
            .design
            .drawing()
            .iter()
            .flat_map(|drawing| drawing.variations())
            .map(|variation| variation.feature.name()),
    );

    let path = folder.commit(&index)?.join(report::FILE);
    cohorts.iter().flat_map(|cohort| report::headlines(study, cohort)).for_each(|line| monitor.say(&line));
    monitor.say(&format!("Report: {}", path.display()));
    Ok(path)
}
