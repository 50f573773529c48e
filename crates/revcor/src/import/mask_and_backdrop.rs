//! The mask and the backdrop of an imported study.

use std::path::{Path, PathBuf};

use revcor_core::{Picture, Shape};

use crate::error::{AtPath, Result, refuse_if};
use crate::files::{pictures, quoted};
use crate::study::Staging;

/// Images that help to analyse and show imported trials.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct MaskAndBackdrop {
    /// An image that is white where to search
    #[arg(long, value_name = "IMAGE")]
    pub mask: Option<PathBuf>,
    /// An image to draw the maps over, such as the mean face
    #[arg(long, value_name = "IMAGE")]
    pub base: Option<PathBuf>,
}

impl MaskAndBackdrop {
    /// Copies them into the study, and gives their settings.
    pub(super) fn store(&self, staging: &Staging, shape: Shape) -> Result<Vec<(&'static str, String)>> {
        let given = [("mask", &self.mask), ("backdrop", &self.base)].into_iter();
        given
            .filter_map(|(setting, path)| Some(add_image(staging, setting, path.as_deref()?, shape)))
            .collect()
    }
}

/// Stores a picture as `images/SETTING.png`, and gives its line of the settings.
pub(super) fn add_image(
    staging: &Staging,
    setting: &'static str,
    path: &Path,
    shape: Shape,
) -> Result<(&'static str, String)> {
    let picture = if setting == "mask" {
        let (shape, weights) = pictures::read_mask(path)?;
        let levels: Vec<u8> = weights.iter().map(|weight| (255.0 * weight).round() as u8).collect();
        Picture::from_levels(shape, &levels)
    } else {
        pictures::read(path)?
    };
    let cause = format_args!("the {setting} has {}, but the stimuli have {shape}", picture.shape());
    let fix = "Make it the same size, in which the width comes first";
    refuse_if(picture.shape() != shape && picture.shape() != shape.plane(), path, cause, fix)?;
    if picture.shape().axes() > 2 {
        let name = format!("{setting}.npy");
        return std::fs::copy(path, staging.folder().join(&name)).at(path).map(|_| (setting, quoted(&name)));
    }
    let name = format!("images/{setting}.png");
    staging.add_picture(&name, &picture).map(|()| (setting, quoted(&name)))
}
