//! Compares a study's settings with its stimulus images, and recovers a lost base from them.

use rayon::prelude::*;
use revcor_core::BaseBounds;

use super::guess;
use super::images::{StimulusImage, StimulusImages};
use super::original::{Original, fits, fits_pixels};
use crate::error::refuse_if;
use crate::{Error, Monitor, Place, Result, wording};

/// Refuses settings that do not give these images. `is_from_file` says whether an `.Rdata` file gave them.
pub(super) fn against(
    images: &StimulusImages,
    original: &mut Original,
    is_from_file: bool,
    summary: &mut Vec<String>,
    monitor: &dyn Monitor,
) -> Result<()> {
    let (by_base, place) = (images.by_base(original)?, Place::from(&images.folder));
    let checked: usize = by_base.iter().map(Vec::len).sum();
    monitor.start("Checking the images", checked);
    let weights = original.weights().into_owned();
    for (index, own) in by_base.iter().enumerate() {
        let (name, is_lost) = (original.bases[index].name.clone(), original.bases[index].pixels.is_empty());
        let distinct = own.chunk_by(|a, b| (a.stimulus, a.negated) == (b.stimulus, b.negated)).count();
        let cause = format_args!("it takes two images of the base `{name}` to tell it from the noise");
        refuse_if(is_lost && distinct < 2, &place, cause, "Add more images, or give the base with --base")?;
        if own.is_empty() {
            monitor
                .warn(&format!("{place} has no image of the base `{name}`, which is therefore not checked."));
            continue;
        }
        // Wrong settings show in the first few images, so the user need not wait for the rest.
        let (first, rest) = own.split_at(own.len().min(guess::PROBES));
        let bounds = Comparison { original, weights: &weights, base: index }.bounds(first, monitor)?;
        let base = &mut original.bases[index];
        if let Some(pixels) = base
            .without_alpha
            .take()
            .filter(|pixels| !fits(&bounds, base) && fits_pixels(&bounds, pixels, base))
        {
            base.pixels = pixels;
        }
        let comparison = Comparison { original, weights: &weights, base: index };
        if !fits(&bounds, &original.bases[index]) {
            return Err(guess::explain(original, index, own, &bounds, is_from_file, &images.folder));
        }
        let all = comparison.bounds(rest, monitor)?.merged(&bounds);
        if !fits(&all, &original.bases[index]) {
            return Err(comparison.odd_one(rest, &bounds)?.unwrap_or_else(|| {
                Error::input(
                    &place,
                    "the images do not all have the same base",
                    "Keep only the images of one run of rcicr",
                )
            }));
        }
        if is_lost {
            summary.push(format!("Recovered the base `{name}` from {}.", wording::count(own.len(), "image")));
            original.bases[index].pixels = all.base();
        }
    }
    let is_exact = by_base.iter().flatten().all(|image| image.tolerance() == 0.0)
        && !original.bases.iter().any(|base| base.is_from_jpeg);
    let closeness = if is_exact { "pixel for pixel" } else { "as closely as JPEG allows" };
    let others = match images.len() - checked {
        0 => String::new(),
        others => format!(" Left out {} of other bases.", wording::count(others, "image")),
    };
    summary.push(format!(
        "The settings give {} of {place}, {closeness}.{others}",
        wording::count(checked, "image")
    ));
    Ok(())
}

struct Comparison<'a> {
    original: &'a Original,
    weights: &'a [f64],
    base: usize,
}

impl Comparison<'_> {
    /// Takes in the images of one stimulus.
    fn add(&self, mut bounds: BaseBounds, images: &[&StimulusImage]) -> Result<BaseBounds> {
        let (patches, row) = (&self.original.patches, self.original.row(self.base, images[0].stimulus));
        let noise = patches.image(&self.weights[row * patches.weights()..][..patches.weights()]);
        for image in images {
            bounds.add(&image.levels(patches.shape())?, &noise, image.negated, image.tolerance());
        }
        Ok(bounds)
    }

    fn bounds(&self, images: &[&StimulusImage], monitor: &dyn Monitor) -> Result<BaseBounds> {
        let unknown = || BaseBounds::new(self.original.patches.shape().samples());
        let stimuli = images.par_chunk_by(|a, b| a.stimulus == b.stimulus);
        let parts = stimuli.try_fold(unknown, |bounds, images| {
            self.add(bounds, images).inspect(|_| monitor.advance(images.len()))
        });
        parts.try_reduce(unknown, |a, b| Ok(a.merged(&b)))
    }

    /// The refusal of the first image that does not go with those that gave `bounds`.
    fn odd_one(&self, images: &[&StimulusImage], bounds: &BaseBounds) -> Result<Option<Error>> {
        for &image in images {
            if !fits(&self.add(bounds.clone(), &[image])?, &self.original.bases[self.base]) {
                let cause = "the settings give the first images of this base, but not this one";
                let fix = "Find out why before you rely on the responses: it may be renamed, edited or from another run of rcicr";
                return Ok(Some(Error::input(&image.path, cause, fix)));
            }
        }
        Ok(None)
    }
}
