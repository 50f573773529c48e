//! The options of `import intervals`.

use std::path::PathBuf;

use crate::import::mapping::CommonMapping;

/// Where the trials of a two-interval task are, and what their columns mean.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct IntervalsImport {
    /// Tables with a row for each sample of each interval, or folders of them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// What the tables leave open.
    #[command(flatten)]
    pub mapping: IntervalsMapping,
}

/// What the columns of a table of intervals mean, where that is not recognised.
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize, serde::Serialize)]
#[serde(default)]
pub struct IntervalsMapping {
    /// The column of the noise, such as the pitch; or one for each sample, if an interval has one row
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    pub value: Vec<String>,
    /// The column that numbers the samples of an interval
    #[arg(long, value_name = "COLUMN")]
    pub sample: Option<String>,
    /// The column that tells the first interval from the second
    #[arg(long, value_name = "COLUMN")]
    pub interval: Option<String>,
    /// The columns that together identify a participant's trial
    #[arg(long, value_name = "COLUMN,COLUMN", value_delimiter = ',')]
    pub trial: Vec<String>,
    /// The column that is true on the chosen interval's rows, or that names the chosen interval
    #[arg(long, value_name = "COLUMN")]
    pub response: Option<String>,
    /// The response codes of the first and the second interval, if they are not the intervals' own
    #[arg(long, value_name = "FIRST,SECOND", value_delimiter = ',', allow_hyphen_values = true)]
    pub keys: Vec<String>,
    /// Participants, times, rows and other columns.
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonMapping,
}
