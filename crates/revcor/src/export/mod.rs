//! `revcor export`: trials and stimuli for other programs.

mod images;
pub(crate) mod ledger;
mod ratings;
mod set;
mod tasks;
mod trials;

use std::path::PathBuf;

pub use ratings::RatingImages;
use revcor_core::within;
pub use tasks::Host;
pub(crate) use tasks::{CONSENT_COLUMN, DESIGN_COLUMN, survey_screens};

use crate::error::{AtPath, Blame};
use crate::files::scratch::{self, Scratch};
use crate::store::{Participant, Source, Store};
use crate::study::MAX_TRIALS;
use crate::{Context, Error, Exported, Result, Study};

/// What can be exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A folder of stimuli as PNG files, with a key
    Images,
    /// A table of all trials
    Csv,
    /// For a two-image study: images for a rating phase, with a key
    Ratings,
    /// A folder with a task for jsPsych
    Jspsych,
    /// A folder with a task for PsychoPy
    Psychopy,
    /// A folder with a survey to import into Qualtrics
    Qualtrics,
}

/// What to export, and where.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Export {
    /// What to write
    #[arg(long, value_name = "FORMAT")]
    pub to: Format,
    /// The file or folder to write. It must be new
    #[arg(long, value_name = "PATH")]
    pub out: PathBuf,
    /// Only this participant. With `images` or a task, a new identifier gets fresh stimuli of its own
    #[arg(long, value_name = "ID")]
    pub participant: Option<String>,
    /// With `images` or a task, the number of trials for each participant [default: all]
    #[arg(long, value_name = "N")]
    pub trials: Option<usize>,
    /// With `qualtrics`, the web address that the folder of images will have
    #[arg(long, value_name = "URL")]
    pub images_url: Option<String>,
    /// With `jspsych`, where the task runs and its answers go [default: a file on the computer that runs it]
    #[arg(long, value_name = "HOST")]
    pub host: Option<Host>,
    /// With `--host datapipe`, the experiment's ID there
    #[arg(long, value_name = "ID", requires = "host", required_if_eq("host", "datapipe"))]
    pub experiment_id: Option<String>,
    /// Leaves out the model observers.
    #[arg(skip)]
    pub(crate) only_people: bool,
    /// How images for a rating phase are made.
    #[command(flatten)]
    pub ratings: RatingImages,
}

impl Export {
    /// The table of all people's trials.
    pub(crate) fn table_of_people(out: PathBuf) -> Self {
        Self {
            to: Format::Csv,
            out,
            participant: None,
            trials: None,
            images_url: None,
            host: None,
            experiment_id: None,
            only_people: true,
            ratings: RatingImages::default(),
        }
    }
}

/// Writes the export, whole or not at all.
///
/// # Errors
/// Fails if there is nothing to export, or if the path is taken or cannot be written.
pub fn export(study: &Study, options: &Export, context: &Context<'_>) -> Result<Exported> {
    let monitor = context.monitor;
    within("trials", options.trials.unwrap_or(1), 1..=MAX_TRIALS)
        .blame("--trials", "Choose another number")?;
    if options.host.is_some() && options.to != Format::Jspsych {
        return Err(Error::input(
            "--host",
            "only a jsPsych task has one",
            "Leave it out, or export with --to jspsych",
        ));
    }
    let out = &options.out;
    let taken =
        || Error::input(out.display(), "this is already there", "Give --out a new name, or remove it first");
    let scratch = Scratch::beside(out)?;
    let draft = scratch.path("export");
    let is_empty_folder = scratch::entries(out).is_ok_and(|names| names.is_empty());
    if out.exists() && !(is_empty_folder && options.to != Format::Csv) {
        return Err(taken());
    }
    let mut summary = Vec::new();
    let written = match options.to {
        Format::Images => images::write(study, options, &draft, monitor)?,
        Format::Ratings => ratings::write(study, options, &draft, &mut summary, monitor)?,
        Format::Jspsych | Format::Psychopy | Format::Qualtrics => {
            tasks::write(study, options, &draft, monitor)?
        }
        Format::Csv => trials::write(study, options, &draft, monitor)?,
    };
    let key = draft.join(ledger::KEY);
    if !study.is_two_image() && key.is_file() {
        ledger::keep(study, &key)?;
    }
    if out.exists() {
        std::fs::remove_dir(out).map_err(|_| taken())?;
    }
    scratch::rename(&draft, out).at(out)?;
    summary.push(format!("Wrote {written} to {}.", out.display()));
    Ok(Exported { path: out.clone(), summary })
}

/// The participants of the present design that the options ask for, with people before model observers.
fn chosen(study: &Study, store: &Store, options: &Export) -> Result<Vec<Participant>> {
    let mut participants = store.participants(&study.fingerprint)?;
    participants.retain(|participant| {
        participant.is_current && options.participant.as_ref().is_none_or(|name| *name == participant.name)
    });
    participants.retain(|participant| !options.only_people || participant.source == Source::Human);
    participants.sort_by_key(|participant| participant.source != Source::Human);
    Ok(participants)
}
