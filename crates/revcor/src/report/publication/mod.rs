//! Figures for a paper: lettered panels at a journal's size, each as PDF, PNG and SVG with its caption.

mod draft;
mod files;
mod groups;
mod image;

use rayon::prelude::*;

use super::page::Page;
use crate::Result;
use crate::files::FileNames;
use crate::results::{Cohort, StudyInfo};

pub(super) fn describe(page: &mut Page<'_>, study: &StudyInfo, cohort: &Cohort) -> Result<()> {
    let makers = [groups::groups, image::image, image::estimate];
    let plates = makers.par_iter().filter_map(|make| make(study, cohort)).collect();
    publish(page, cohort.source, plates)?;
    if study.is_two_image && study.categories[0] == "chosen" {
        page.text("To put your own words in place of “chosen”, such as “trustworthy”, change the two names under [[category]] in study.toml and analyse again.");
    }
    Ok(())
}

/// A figure of each condition under its own question, and one of all side by side.
pub(super) fn describe_conditions(page: &mut Page<'_>, study: &StudyInfo, cohort: &Cohort) -> Result<()> {
    let (all, mut names) =
        (cohort.comparison.iter().flat_map(|comparison| &comparison.groups), FileNames::default());
    let each = all.map(|group| {
        groups::condition(study, cohort, group).finish(
            &format!("image-{}", names.make(&group.name)),
            study,
            4,
        )
    });
    let plates = each.filter(|_| study.drawing.is_none()).chain(groups::groups(study, cohort)).collect();
    publish(page, cohort.source, plates)
}

pub(crate) use files::{Plate, folder_of, publish};
