//! A study as rcicr made it, and its way into a study folder.

use std::borrow::Cow;
use std::path::Path;

use askama::Template;
use revcor_core::{BaseBounds, Patches, RcicrParameters, Shape};

use crate::error::{AtPath, Blame, refuse_if};
use crate::files::{FileNames, npy, quoted};
use crate::import::mask_and_backdrop::add_image;
use crate::study::{MAX_BASES, Staging};
use crate::{Error, Place, Result, Study, wording};

/// What JPEG decoders' differences in a base can become in a stimulus, once its contrast is stretched.
pub(super) const JPEG_BASE_TOLERANCE: f64 = 2.0;

pub(super) const USUAL_LABEL: &str = "rcic";
pub(super) const USUAL_SCALES: usize = 5;
pub(super) const USUAL_SIGMA: f64 = 25.0;
const PARAMETERS_FILE: &str = "parameters.npy";

pub(super) struct Original {
    /// The file or the options that gave the settings.
    pub place: Place,
    pub label: String,
    pub seed: Option<i32>,
    pub patches: Patches,
    /// For each base.
    pub stimuli: usize,
    pub is_shared: bool,
    pub is_before_0_3: bool,
    pub bases: Vec<Base>,
    /// The weights of each noise field, where the seed does not give them.
    pub stored: Option<Vec<f64>>,
}

#[derive(Default)]
pub(super) struct Base {
    pub name: String,
    /// From 0 to 1. Empty while it is still to be recovered from the stimulus images.
    pub pixels: Vec<f64>,
    /// The pixels with the contrast stretch the other way round, if they come from an image.
    pub otherwise: Option<Vec<f64>>,
    /// The pixels as rcicr reads them after version 1.3.0, if they differ.
    pub without_alpha: Option<Vec<f64>>,
    /// JPEG decoders differ by a grey level.
    pub is_from_jpeg: bool,
}

#[derive(Template)]
#[template(path = "rcicr.toml", escape = "none")]
struct SettingsText<'a> {
    title: String,
    original: &'a Original,
    /// Each name and file, quoted.
    bases: Vec<(String, String)>,
    has_mask: bool,
}

/// rcicr's patches, which fill a square with whole tiles.
pub(super) fn patches(place: &Place, size: usize, scales: usize, sigma: Option<f64>) -> Result<Patches> {
    const FIX: &str = "Check the size and the noise's settings";
    let patches =
        Shape::new(size, size).and_then(|shape| Patches::new(shape, scales, sigma)).blame(place, FIX)?;
    let tiles = 1 << (scales - 1);
    let cause =
        format_args!("{scales} scales need a size that is a multiple of {tiles}, which {size} is not");
    refuse_if(!size.is_multiple_of(tiles), place, cause, FIX)?;
    Ok(patches)
}

/// Refuses a list of bases that no study can have.
pub(super) fn check_names<'a>(place: &Place, names: impl Iterator<Item = &'a str>, fix: &str) -> Result<()> {
    let names: Vec<String> = names.map(str::to_lowercase).collect();
    let cause = format_args!("there are more than {MAX_BASES} bases");
    refuse_if(names.len() > MAX_BASES, place, cause, "Split the study")?;
    match (0..).zip(&names).find(|&(index, name)| name.is_empty() || names[..index].contains(name)) {
        Some((_, name)) => {
            Err(Error::input(place, format!("the name `{name}` of a base is empty or used twice"), fix))
        }
        None => Ok(()),
    }
}

impl Original {
    /// The row of the noise that a base's stimulus has. Both count from 0.
    pub fn row(&self, base: usize, stimulus: usize) -> usize {
        if self.is_shared { stimulus } else { base * self.stimuli + stimulus }
    }

    pub fn rows(&self) -> usize {
        self.row(self.bases.len() - 1, self.stimuli)
    }

    /// The weights of all noise fields, one after another.
    pub fn weights(&self) -> Cow<'_, [f64]> {
        let drawn = || {
            RcicrParameters::new(self.seed.unwrap_or_default(), self.is_before_0_3)
                .table(self.rows(), self.patches.weights())
        };
        self.stored.as_deref().map_or_else(|| drawn().into(), Cow::Borrowed)
    }

    pub fn describe(&self) -> String {
        let noise = self
            .patches
            .window()
            .map_or("sinusoid noise".to_owned(), |sigma| format!("Gabor noise (sigma {sigma})"));
        let source = match self.seed.filter(|_| self.stored.is_none()) {
            Some(seed) if self.is_before_0_3 => format!("from seed {seed}, as before rcicr 0.3.0"),
            Some(seed) => format!("from seed {seed}"),
            None => "from the file's own parameters, which its seed does not give".to_owned(),
        };
        let names = wording::list(self.bases.iter().map(|base| format!("`{}`", base.name)));
        let bases = match (self.bases.len(), self.is_shared) {
            (1, _) => format!("the base {names}"),
            (_, true) => format!("the bases {names}, which share their noise"),
            (_, false) => format!("the bases {names}, each with its own noise"),
        };
        let (pairs, scales) =
            (wording::count(self.stimuli, "pair"), wording::count(self.patches.scales(), "scale"));
        format!("{pairs} of {} on {bases}: {scales} of {noise}, {source}.", self.patches.shape())
    }

    pub fn into_study(mut self, staging: &Staging, mask: Option<&Path>) -> Result<Study> {
        let (folder, shape, mut names) = (staging.folder(), self.patches.shape(), FileNames::default());
        std::fs::create_dir(folder.join("images")).at(&folder)?;
        let store = |base: &Base| {
            let file = format!("images/{}.npy", names.make(&base.name));
            npy::write_doubles(&folder.join(&file), &shape.dimensions(), &base.pixels)
                .map(|()| (quoted(&base.name), quoted(&file)))
        };
        let bases = self.bases.iter().map(store).collect::<Result<_>>()?;
        if let Some(stored) = &self.stored {
            npy::write_doubles(
                &folder.join(PARAMETERS_FILE),
                &[self.rows(), self.patches.weights()],
                stored,
            )?;
        }
        if let Some(path) = mask {
            add_image(staging, "mask", path, shape)?;
        }
        let text = SettingsText {
            title: quoted(&staging.title()),
            original: &self,
            bases,
            has_mask: mask.is_some(),
        }
        .to_string();
        // The study reads them again.
        self.stored = None;
        staging.open(&text)
    }
}

/// Whether the images agree with each other, and with the base unless that is lost.
pub(super) fn fits(bounds: &BaseBounds, base: &Base) -> bool {
    bounds.contradiction() == 0.0 && fits_pixels(bounds, &base.pixels, base)
}

/// Whether they agree with these pixels in place of the base's own.
pub(super) fn fits_pixels(bounds: &BaseBounds, pixels: &[f64], base: &Base) -> bool {
    bounds.distance(pixels) <= if base.is_from_jpeg { JPEG_BASE_TOLERANCE } else { 0.0 }
}
