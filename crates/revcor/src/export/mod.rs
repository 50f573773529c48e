//! `revcor export`: trials and stimuli for other programs.

pub(crate) mod image_keys;
mod images;
mod options;
pub(crate) mod ratings;
mod set;
mod tasks;
mod trials;

pub use options::{Export, Format, Host, RatingImages};
use revcor_core::within;

use crate::error::{AtPath, Blame, refuse_if};
use crate::files::{Scratch, scratch};
use crate::study::MAX_TRIALS;
use crate::wording::count;
use crate::{Context, Error, Exported, Result, Study};
use ratings::KEY_FILE;

pub(crate) use tasks::{CONSENT_COLUMN, DESIGN_COLUMN, survey_screens};
pub(crate) use trials::feature_names;

/// Writes the export, whole or not at all.
///
/// # Errors
/// Fails if there is nothing to export, or if the path is taken or cannot be written.
pub fn export(study: &Study, options: &Export, context: &Context<'_>) -> Result<Exported> {
    let monitor = context.monitor;
    within("trials", options.trials.unwrap_or(1), 1..=MAX_TRIALS)
        .blame("--trials", "Choose another number")?;
    let cause = "only a jsPsych task has one";
    let fix = "Leave it out, or export with --to jspsych";
    refuse_if(options.host.is_some() && options.to != Format::Jspsych, "--host", cause, fix)?;
    let out = &options.out;
    let taken = || Error::input(out, "this is already there", "Give --out a new name, or remove it first");
    let scratch = Scratch::beside(out)?;
    let draft = scratch.path("export");
    let is_empty_folder = scratch::entries(out).is_ok_and(|names| names.is_empty());
    if out.exists() && !(is_empty_folder && options.to != Format::Csv) {
        return Err(taken());
    }
    let mut summary = Vec::new();
    let written = match options.to {
        Format::Images => images::write(study, options, &draft, monitor)?,
        Format::Ratings => {
            let images = ratings::write(study, options, &draft, &mut summary, monitor)?.images;
            format!("{} and their key, {KEY_FILE},", count(images, "image"))
        }
        Format::Jspsych | Format::Psychopy | Format::Qualtrics => {
            tasks::write(study, options, &draft, monitor)?
        }
        Format::Csv => trials::write(study, options, &draft, monitor)?,
    };
    let key = draft.join(image_keys::KEY);
    if !study.is_two_image() && key.is_file() {
        image_keys::keep(study, &key)?;
    }
    if out.exists() {
        std::fs::remove_dir(out).map_err(|_| taken())?;
    }
    scratch::rename(&draft, out).at(out)?;
    summary.push(format!("Wrote {written} to {}.", out.display()));
    Ok(Exported { path: out.clone(), summary })
}
