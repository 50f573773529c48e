//! `revcor analyze`: from the stored trials to `results/` and its report.

use revcor_core::design::{Method, Trial};

use crate::files::names::FileNames;
use crate::report::{self, Page};
use crate::results::cohort::{Cohort, Roster};
use crate::results::conditions::{self, Conditions};
use crate::results::folder::ResultsFolder;
use crate::results::index::{Index, ParticipantEntry, Scope};
use crate::results::procedure::Procedure;
use crate::results::roster::{self, Entrant};
use crate::results::{Analyze, tables};
use crate::store::{Access, Participant, Source, Store};
use crate::{Analyzed, Context, Error, Monitor, Result, Silent, Study, continuous, wording};

/// Analyses a study's people and its model observers, each apart.
///
/// # Errors
/// Fails if the study has no trials or its results cannot be written. Earlier results then stay as they were.
pub fn analyze(study: &Study, options: &Analyze, context: &Context<'_>) -> Result<Analyzed> {
    options.rcicr.check()?;
    // The lock comes first, so that nobody is removed between the reading and the writing.
    let folder = ResultsFolder::begin(&study.folder)?;
    let (index, mut summary) =
        write(study, options, Page::new(&study.settings.title, &folder), context.monitor)?;
    let report = folder.commit(&index)?.join(report::FILE);
    summary.push(format!("Report: {}", report.display()));
    Ok(Analyzed { report, summary })
}

/// The report on the study's people as one file that needs no others. `results/` stays as it is.
pub(crate) fn report_alone(study: &Study) -> Result<Vec<u8>> {
    let folder = ResultsFolder::begin(&study.folder)?;
    write(study, &Analyze::default(), Page::new(&study.settings.title, &folder).alone(), &Silent)?;
    folder.read_back(report::FILE)
}

/// Writes the results beside the page, and gives their index and their headlines.
fn write(
    study: &Study,
    options: &Analyze,
    mut page: Page<'_>,
    monitor: &dyn Monitor,
) -> Result<(Index, Vec<String>)> {
    let folder = page.folder();
    let store = study.store(Access::Read)?;
    let everyone = store.participants(&study.fingerprint)?;
    let (mut current, stale): (Vec<&Participant>, Vec<_>) = everyone
        .iter()
        .filter(|participant| {
            participant.trials > 0 && (participant.source == Source::Human || !page.is_alone())
        })
        .partition(|participant| participant.is_current);
    let set_aside =
        format!("{} ran under other settings", wording::count(stale.len(), "simulated participant"));
    if current.is_empty() {
        let cause = if stale.is_empty() {
            "the study has no trials".to_owned()
        } else {
            format!("{set_aside}, and none under these")
        };
        return Err(Error::input(
            study.folder.display(),
            cause,
            "Run `revcor serve`, `revcor import responses` or `revcor simulate` first",
        ));
    }
    if !stale.is_empty() {
        monitor.warn(&format!("{set_aside}, and so are set aside."));
    }

    if let Some(name) = &options.condition {
        conditions::choose(study, &store, name, &mut current)?;
    }
    let exclusions = options.exclude.with_settings(study, &everyone)?;
    let has_people = current.iter().any(|participant| participant.source == Source::Human);
    let (mut index, mut names) = (Index::new(&study.categories()), FileNames::default());
    let (mut cohorts, mut headlines) = (Vec::new(), Vec::new());
    let mut arrays = continuous::Arrays::default();
    for source in [Source::Human, Source::Simulated]
        .into_iter()
        .filter(|&source| current.iter().any(|participant| participant.source == source))
    {
        let stem = names.make("everyone");
        let participants: Vec<_> =
            current.iter().copied().filter(|participant| participant.source == source).collect();
        let mut entrants = roster::entrants(study, &store, &participants, &mut names)?;
        // Model observers who only rehearsed a study lack its people's columns.
        let is_rehearsal = has_people && source == Source::Simulated;
        let (options, mut left_out) = if is_rehearsal {
            (&Analyze::default(), Vec::new())
        } else {
            (options, exclusions.apply(study, &store, &mut entrants)?)
        };
        if is_rehearsal {
            page.add(report::Block::Part("Rehearsal with model observers".to_owned()));
        }
        if let Some(name) = &options.response {
            left_out.extend(roster::respond_with(study, &store, &mut entrants, name)?);
        }
        index.exclusions.extend(left_out.iter().cloned());
        let procedure = Procedure::analyse(
            study,
            &entrants,
            (&Scope::new(source, None), &stem),
            (folder, &mut index),
            monitor,
        )?;
        let mut conduct = report::Conduct::new(study, options, &entrants);
        let entrants = with_testable_trials(study, &store, entrants, &mut index)?;
        conduct.conditions = Conditions::of(study, &store, &entrants)?;
        let (options, relabelled) =
            (&conduct.conditions.compared(options)?, conduct.conditions.relabelled(study)?);
        let study = relabelled.as_ref().unwrap_or(study);
        conduct.has_arrays = arrays.gather(&store, &entrants, options.by.as_deref())?;
        if entrants.is_empty() {
            headlines.push(report::describe_untested(&mut page, study, procedure.as_ref(), (source, &stem))?);
            continue;
        }
        let cohort = Cohort::analyse(
            study,
            (&store, Roster { entrants, exclusions: left_out, stem }),
            (options, report::thumbnails),
            (folder, &mut index),
            monitor,
        )?;
        report::describe(&mut page, study, &cohort, (procedure.as_ref(), &conduct))?;
        let own = report::headlines(study, &cohort, &conduct).into_iter();
        headlines.extend(own.map(|line| if is_rehearsal { format!("Rehearsal: {line}") } else { line }));
        cohorts.push(cohort);
    }
    headlines.extend(continuous::analyse(study, (store, arrays), (folder, &mut index, &mut page), monitor)?);
    tables::write(study, &cohorts, &index, folder)?;
    page.finish()?;
    index.features.extend(
        study
            .design
            .drawing()
            .iter()
            .flat_map(|drawing| drawing.variations())
            .map(|variation| variation.feature.name()),
    );
    Ok((index, headlines))
}

/// Keeps the trials that a test is valid on. Participants who have none are listed without a p value.
fn with_testable_trials<'a>(
    study: &Study,
    store: &Store,
    entrants: Vec<Entrant<'a>>,
    index: &mut Index,
) -> Result<Vec<Entrant<'a>>> {
    // Without its extra trials, TD's only uniform ones are a remnant of the categories that stopped first.
    let is_papers_td = study.design.stimuli().is_some_and(|stimuli| stimuli.schedule.is_papers_td());
    let is_kept = |trial: &Trial| trial.is_testable() && !(is_papers_td && trial.method() == Method::Td);
    let (mut tested, untested): (Vec<_>, Vec<_>) =
        entrants.into_iter().partition(|entrant| entrant.records.iter().any(|record| is_kept(&record.trial)));
    for Entrant { participant, quality, .. } in untested {
        index.participants.push(ParticipantEntry {
            id: participant.name.clone(),
            source: participant.source,
            group: None,
            observer: participant
                .observer
                .map(|id| store.observer(id))
                .transpose()?
                .map(|observer| observer.spec),
            signal_p: None,
            infoval: None,
            quality,
        });
    }
    for entrant in &mut tested {
        entrant.retain(|_, record| is_kept(&record.trial));
    }
    Ok(tested)
}
