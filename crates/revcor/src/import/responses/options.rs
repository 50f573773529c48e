//! The options that settle what a table leaves open.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::import::mapping::CommonMapping;
use crate::import::numbering::Counting;

/// What the high end of a graded choice stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Graded {
    /// The original
    Original,
    /// The inverse
    Inverse,
    /// The image on the left
    Left,
    /// The image on the right
    Right,
}

/// What the columns of a table of responses mean, where that is not recognised.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, Serialize)]
#[serde(default)]
#[command(next_help_heading = "Reading the responses (an error says which of these is needed)")]
pub struct Mapping {
    /// The column of responses, or several that take turns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    pub response: Vec<String>,
    /// The column of stimulus numbers; for exported images, of their trial numbers
    #[arg(long, value_name = "COLUMN")]
    pub stimulus: Option<String>,
    /// Each participant's trial n showed stimulus n
    #[arg(long, conflicts_with = "stimulus")]
    pub in_order: bool,
    /// The columns that name the images on the screen, from left to right
    #[arg(long, value_name = "LEFT,RIGHT", value_delimiter = ',')]
    pub shown: Vec<String>,
    /// The column that says where the original was, or `left` or `right` if it never moved
    #[arg(long, value_name = "COLUMN")]
    pub original_side: Option<String>,
    /// Which of two response codes means that the original was chosen
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    pub original: Option<String>,
    /// The response codes of the images from left to right, or of the categories in the study's order
    #[arg(
        long,
        value_name = "CODE,CODE",
        value_delimiter = ',',
        allow_hyphen_values = true,
        conflicts_with = "original"
    )]
    pub keys: Vec<String>,
    /// Response codes that mean that there was no answer
    #[arg(long, value_name = "CODE", value_delimiter = ',', allow_hyphen_values = true)]
    pub no_answer: Vec<String>,
    /// Responses are numbers that rate one image
    #[arg(long, conflicts_with_all = ["original", "keys"])]
    pub ratings: bool,
    /// Responses are these words, from the lowest to the highest. They rate one image, unless --graded is given
    #[arg(long, value_name = "WORDS,WORDS", value_delimiter = ',', conflicts_with_all = ["original", "keys"])]
    pub scale: Vec<String>,
    /// Responses are numbers that grade the choice in a pair, and high ones favour this image
    #[arg(long, value_name = "IMAGE", conflicts_with_all = ["original", "keys", "ratings"])]
    pub graded: Option<Graded>,
    /// Where the numbers of stimuli start.
    #[command(flatten)]
    #[serde(flatten)]
    pub counting: Counting,
    /// In a table with a column for each stimulus, their name with # for the number. May be repeated
    #[arg(long, value_name = "PATTERN", conflicts_with = "response")]
    pub columns: Vec<String>,
    /// The base image of the rows that name none
    #[arg(long, value_name = "NAME")]
    pub base_name: Option<String>,
    /// The images are this study's, although their file names have another label or base name
    #[arg(long)]
    pub renamed: bool,
    /// The stimuli.csv of the exported images that were shown [default: those that the study remembers]
    #[arg(long, value_name = "FILE")]
    pub image_key: Option<PathBuf>,
    /// Everyone saw the images that were exported for this participant
    #[arg(long, value_name = "ID")]
    pub images_of: Option<String>,
    /// Participants, times, rows and other columns.
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonMapping,
}

impl Mapping {
    /// Whether the responses are on a scale.
    pub(super) fn has_numbers(&self) -> bool {
        self.ratings || self.graded.is_some() || !self.scale.is_empty()
    }
}
