//! What to export, and whose trials.

use std::path::PathBuf;

use crate::store::{Participant, Source, Store};
use crate::{Result, Study};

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
    /// Images for a rating phase.
    pub(crate) fn for_rating(out: PathBuf, ratings: RatingImages) -> Self {
        Self { to: Format::Ratings, ratings, only_people: false, ..Self::table_of_people(out) }
    }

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

/// The participants of the present design that the options ask for, with people before model observers.
pub(super) fn chosen(study: &Study, store: &Store, options: &Export) -> Result<Vec<Participant>> {
    let mut participants = store.participants(&study.fingerprint)?;
    participants.retain(|participant| {
        participant.is_current && options.participant.as_ref().is_none_or(|name| *name == participant.name)
    });
    participants.retain(|participant| !options.only_people || participant.source == Source::Human);
    participants.sort_by_key(|participant| participant.source != Source::Human);
    Ok(participants)
}

/// How the images for a rating phase are made.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Images for a rating phase")]
pub struct RatingImages {
    /// Keep the groups of this column apart, as the study's conditions are. May be repeated
    #[arg(long, value_name = "COLUMN")]
    pub by: Vec<String>,
    /// Deal each group's people at random into this many subgroups [default: an image for each person]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub subgroups: Option<u32>,
    /// Also write each image's opposite
    #[arg(long)]
    pub anti: bool,
    /// Give each group's images a scale of their own [default: one scale for all]
    #[arg(long)]
    pub scale_groups: bool,
}

/// Where an exported task runs, and its data go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    /// An archive to import into JATOS or MindProbe
    Jatos,
    /// Any web server, with the data going to OSF through DataPipe
    Datapipe,
    /// A project on Pavlovia
    Pavlovia,
    /// A task on Cognition.run
    Cognition,
}

impl RatingImages {
    pub(crate) fn are_given(&self) -> bool {
        !self.by.is_empty() || self.subgroups.is_some() || self.anti || self.scale_groups
    }
}
