//! The options of `revcor analyze`.

use super::predictor::Reading;
use super::rcicr::RcicrResults;
use crate::Exclusions;

/// What may be chosen for an analysis.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct Analyze {
    /// Compare the groups or conditions of this column, or relate the image to its numbers
    ///
    /// It may come from participants.csv in the study's folder, from the imported tables, or from a live
    /// study's conditions and questions. `base` and `trial` are always there. A study's conditions are
    /// compared without this option.
    #[arg(long, value_name = "COLUMN")]
    pub by: Option<String>,
    /// How to read that column [default: as a number if it has over five different ones]
    #[arg(long = "as", value_name = "KIND", requires = "by")]
    pub reading: Option<Reading>,
    /// Analyse only this one of the study's conditions
    #[arg(long, value_name = "NAME")]
    pub condition: Option<String>,
    /// Relate the noise to this column of numbers, such as rt_s, in place of the answers
    #[arg(long, value_name = "COLUMN")]
    pub response: Option<String>,
    /// What to write of rcicr's own results.
    #[command(flatten)]
    pub rcicr: RcicrResults,
    /// Whom and what to leave out.
    #[command(flatten)]
    pub exclude: Exclusions,
}
