//! The report: the answer first, then each participant, the tests, data quality, settling and methods.

mod answer;
mod backdrops;
mod evidence;
mod methods;
mod page;
mod people;
mod quality;

pub(crate) use answer::headline;
pub(crate) use backdrops::Backdrops;
pub(crate) use page::{FILE, Page};
pub(crate) use people::thumbnails;
pub(crate) use quality::{CLIPPING_THAT_MATTERS, clipping};

use crate::results::cohort::Cohort;
use crate::{Result, Study};

/// Adds all that there is to say of a study's people, or of its model observers.
pub(crate) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort) -> Result<()> {
    answer::describe(page, study, cohort)?;
    people::describe(page, study, cohort)?;
    evidence::describe_tests(page, study, cohort);
    evidence::describe_bins(page, study, cohort)?;
    quality::describe(page, study, cohort)?;
    evidence::describe_settling(page, cohort)?;
    methods::describe(page, study, cohort);
    Ok(())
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
    if study.design.shape().is_line() { "sample" } else { "pixel" }
}
