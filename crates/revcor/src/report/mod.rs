//! The report: the answer first, then each participant, the tests, data quality, settling and methods.

mod answer;
mod axes;
mod backdrops;
mod evidence;
mod methods;
mod page;
mod people;
mod portraits;
mod quality;
mod templates;

pub(crate) use backdrops::Backdrops;
pub(crate) use methods::{GOLD_2006, describe_display, describe_noise};
pub(crate) use page::{Block, Cell, FILE, Page};
pub(crate) use people::thumbnails;
pub(crate) use portraits::{Gallery, measure_label, with_sd};
pub(crate) use quality::{CLIPPING_THAT_MATTERS, clipping};

use crate::results::cohort::Cohort;
use crate::{Result, Study};

/// Adds all that there is to say of a study's people, or of its model observers.
pub(crate) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort) -> Result<()> {
    answer::describe(page, study, cohort)?;
    axes::describe_basis(page, study, cohort)?;
    people::describe(page, study, cohort)?;
    if !cohort.overall.findings.answers_vary {
        return quality::describe(page, study, cohort);
    }
    evidence::describe_tests(page, study, cohort);
    evidence::describe_bins(page, study, cohort)?;
    templates::describe(page, study, cohort)?;
    quality::describe(page, study, cohort)?;
    evidence::describe_settling(page, cohort)?;
    methods::describe(page, study, cohort);
    Ok(())
}

/// The answers in plain words.
pub(crate) fn headlines(study: &Study, cohort: &Cohort) -> Vec<String> {
    let several = cohort.examination.iter().map(|examination| templates::headline(&examination.everyone));
    [answer::headline(study, cohort)].into_iter().chain(several).collect()
}

/// What a map is of, in words.
fn map_name(study: &Study, category: Option<u32>) -> String {
    match (study.category(category), study.design.is_bubbles(), &study.categories()[..]) {
        (Some(name), true, _) => name.to_owned(),
        (Some(name), false, _) => format!("“{name}” against the rest"),
        (None, false, [first, second]) => format!("“{first}” against “{second}”"),
        (None, ..) => "All trials".to_owned(),
    }
}

/// What a study's maps are made of.
fn sample_word(study: &Study) -> &'static str {
    match (study.design.drawing(), study.design.shape().is_line()) {
        (Some(_), _) => "feature",
        (_, true) => "sample",
        (_, false) => "pixel",
    }
}
