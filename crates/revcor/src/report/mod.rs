//! The report: the answer first, then each participant, the tests, data quality, settling and methods.

mod analyses;
mod answer;
mod axes;
mod design;
mod differences;
mod evidence;
mod groups;
mod headline;
mod looks;
mod maps;
mod methods;
mod page;
mod people;
mod portraits;
mod procedure;
mod publication;
mod quality;
mod templates;
mod works;

pub(crate) use design::{Tense, describe_display, describe_lineups, describe_noise, describe_schedule};
pub(crate) use methods::Conduct;
pub(crate) use page::{Block, Cell, FILE, Page};
pub(crate) use people::thumbnails;
pub(crate) use portraits::{Gallery, measure_label, mosaic, with_sd};
pub(crate) use procedure::describe_giveaway;
pub(crate) use publication::{Plate, publish};
pub(crate) use quality::{CLIPPING_THAT_MATTERS, clipping};
pub(crate) use works::{GOLD_2006, WANG_2011};

use revcor_core::analysis::Map;

use crate::results::cohort::Cohort;
use crate::results::folder::RESULTS;
use crate::results::maps::{Z_LIMIT, band_number};
use crate::results::procedure::Procedure;
use crate::store::Source;
use crate::{Result, Study};

/// Adds all that there is to say of a study's people, or of its model observers.
pub(crate) fn describe(
    page: &mut Page<'_>,
    study: &Study,
    cohort: &Cohort,
    (procedure, conduct): (Option<&Procedure>, &Conduct),
) -> Result<()> {
    let describe_procedure = |page: &mut Page<'_>| {
        procedure.map_or(Ok(()), |ran| procedure::describe(page, study, ran, &cohort.everyone.stem))
    };
    answer::describe_verdicts(page, study, cohort, conduct);
    if conduct.conditions.are_apart {
        publication::describe_conditions(page, study, cohort)?;
        groups::describe_comparison(page, study, cohort)?;
        people::describe(page, study, cohort)?;
        quality::describe(page, study, cohort)?;
        methods::describe(page, study, cohort, conduct);
        return Ok(());
    }
    answer::describe(page, study, cohort)?;
    looks::describe_checks(page, study, cohort)?;
    axes::describe_basis(page, study, cohort)?;
    groups::describe_comparison(page, study, cohort)?;
    groups::describe_bases(page, study, cohort)?;
    people::describe(page, study, cohort)?;
    if !cohort.everyone.findings.answers_vary {
        return quality::describe(page, study, cohort).and_then(|()| describe_procedure(page));
    }
    evidence::describe_tests(page, study, cohort);
    evidence::describe_bins(page, study, cohort)?;
    templates::describe(page, study, cohort)?;
    quality::describe(page, study, cohort)?;
    evidence::describe_settling(page, cohort)?;
    describe_procedure(page)?;
    methods::describe(page, study, cohort, conduct);
    Ok(())
}

const SIMULATED: &str = "These trials are simulated. They show what the design can find, not what people do.";

/// The report on participants who have no trials that a test is valid on, and its headline.
pub(crate) fn describe_untested(
    page: &mut Page<'_>,
    study: &Study,
    procedure: Option<&Procedure>,
    (source, stem): (Source, &str),
) -> Result<String> {
    let has_trials = procedure.is_some_and(|procedure| !procedure.pooled.is_empty());
    let headline = if has_trials {
        procedure::NO_TEST
    } else {
        "There is nothing to analyse: nobody got past the practice."
    };
    page.add(Block::Verdict(headline.to_owned(), false));
    if source == Source::Simulated {
        page.text(SIMULATED);
    }
    procedure.map_or(Ok(()), |ran| procedure::describe(page, study, ran, stem))?;
    if let Some(schedule) = study
        .design
        .stimuli()
        .and_then(|stimuli| describe_schedule(stimuli, Tense::Past))
        .filter(|_| has_trials)
    {
        page.heading("Methods");
        let version = env!("CARGO_PKG_VERSION");
        page.add(Block::Quote(format!("Stimuli had {}. {} {schedule} Data were analysed with revcor {version}, as described under the paper's analysis.", study.design.size(), describe_noise(study, Tense::Past))));
        page.add(Block::References(vec![WANG_2011]));
    }
    Ok(headline.to_owned())
}

/// The answers in plain words, and where their figures are.
pub(crate) fn headlines(study: &Study, cohort: &Cohort, conduct: &Conduct) -> Vec<String> {
    let several = cohort
        .examination
        .iter()
        .filter(|_| !conduct.conditions.are_apart)
        .map(|examination| templates::headline(&examination.everyone));
    let folder = study.folder.join(RESULTS).join(publication::folder_of(cohort.source));
    let figures =
        cohort.everyone.findings.answers_vary.then(|| format!("Figures for a paper: {}", folder.display()));
    answer::verdicts(study, cohort, conduct)
        .into_iter()
        .map(|(verdict, _)| verdict)
        .chain(several)
        .chain(figures)
        .collect()
}

/// One scale for these z maps, on which noise alone stays pale.
fn z_limit<'a>(maps: impl IntoIterator<Item = &'a [f32]>) -> f32 {
    maps.into_iter().flatten().map(|z| z.abs()).fold(Z_LIMIT, f32::max)
}

/// What a map is of, in words.
fn map_name(study: &Study, map: &Map) -> String {
    let name = match (study.category(map.category), study.design.is_bubbles(), &study.categories()[..]) {
        (Some(name), true, _) => name.to_owned(),
        (Some(name), false, _) => format!("“{name}” against the rest"),
        (None, false, [first, second]) => format!("“{first}” against “{second}”"),
        (None, ..) => "All trials".to_owned(),
    };
    band_number(map).map_or(name.clone(), |band| format!("{name}, band {band}"))
}

/// What a study's maps are made of.
fn sample_word(study: &Study) -> &'static str {
    match (study.design.drawing(), study.design.shape().is_line()) {
        (Some(_), _) => "feature",
        (_, true) => "sample",
        (_, false) => "pixel",
    }
}
