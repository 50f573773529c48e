//! `revcor import rcicr`: a study that rcicr made.

mod check;
mod file;
mod guess;
mod images;
mod original;
mod pictures;
mod runs;
mod seed;

use std::path::{Path, PathBuf};

use images::StimulusImages;
use seed::RcicrSeed;

use super::responses::{self, Mapping};
use crate::study::Staging;
use crate::{Context, Imported, Monitor, Result, Study};

/// The command's options.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RcicrImport {
    /// The .Rdata file that rcicr wrote with the stimuli. If each base had a run of its own, repeat it
    #[arg(long, value_name = "[NAME=]FILE", required_unless_present_any = ["seed", "images"], conflicts_with = "RcicrSeed")]
    pub rdata: Vec<PathBuf>,
    /// Any of the stimulus images, to check the settings against. Without --rdata and --seed, all pairs, whose differences are then the noise
    #[arg(long, value_name = "FOLDER")]
    pub images: Option<PathBuf>,
    /// An image that is white where to analyse
    #[arg(long, value_name = "IMAGE")]
    pub mask: Option<PathBuf>,
    /// Tables of responses, or folders of them
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub responses: Vec<PathBuf>,
    /// The settings, when the file is lost.
    #[command(flatten, next_help_heading = "Without the .Rdata file")]
    pub settings: RcicrSeed,
    /// How to read the responses.
    #[command(flatten, next_help_heading = "Reading the responses")]
    pub mapping: Mapping,
}

/// Makes a two-image study whose stimuli are rcicr's, pixel for pixel, with any responses to them.
///
/// # Errors
/// Fails, and makes nothing, if a file cannot be read or the stimulus images do not fit the settings.
pub fn rcicr(folder: &Path, options: &RcicrImport, context: &Context<'_>) -> Result<Imported> {
    let (monitor, mut summary) = (context.monitor, Vec::new());
    let staging = Staging::new(folder)?;
    let (study, is_named) = match &options.images {
        Some(folder) if options.rdata.is_empty() && options.settings.seed.is_none() => {
            (pictures::study(folder, &staging, options.mask.as_deref(), &mut summary, monitor)?, true)
        }
        _ => from_settings(&staging, options, &mut summary, monitor)?,
    };
    let mut imported = Imported::default();
    if !options.responses.is_empty() {
        let renamed = options.mapping.renamed || !is_named;
        imported = responses::add(
            &study,
            &options.responses,
            &Mapping { renamed, ..options.mapping.clone() },
            monitor,
        )?;
    }
    // Some systems cannot move a folder while a file in it is open.
    drop(study);
    staging.commit()?;
    let next = if options.responses.is_empty() { "import responses {} FILE..." } else { "analyze {}" };
    summary.append(&mut imported.summary);
    summary.push(format!("Next: revcor {}", next.replace("{}", &folder.to_string_lossy())));
    Ok(Imported { summary, ..imported })
}

/// Also says whether the label and the bases' names are those that the images had.
fn from_settings(
    staging: &Staging,
    options: &RcicrImport,
    summary: &mut Vec<String>,
    monitor: &dyn Monitor,
) -> Result<(Study, bool)> {
    let (images, has_file) =
        (options.images.as_deref().map(StimulusImages::find).transpose()?, !options.rdata.is_empty());
    let mut original = if has_file {
        runs::read(&options.rdata, monitor)?
    } else {
        options.settings.original(images.as_ref())?
    };
    // The settings help to make sense of a failure to match the images.
    monitor.notify(&original.describe());
    match &images {
        Some(images) => check::against(images, &mut original, has_file, summary, monitor)?,
        None if !has_file => monitor.warn(
            "nothing confirms these settings, and wrong ones still give a face. \
             If you have any of the stimulus images, import with --images FOLDER.",
        ),
        None => {}
    }
    let is_named = options.rdata.len() == 1 || !has_file && images.is_some();
    Ok((original.into_study(staging, options.mask.as_deref())?, is_named))
}
