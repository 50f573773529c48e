//! A study that is known only by its pictures. Half the difference of a pair is its noise, and half the sum is the base.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use revcor_core::Picture;

use super::images;
use crate::error::OrRefuse;
use crate::files::{ArrayWriter, pictures, quoted};
use crate::import::mask_and_backdrop::add_image;
use crate::import::names::{is_in, runs, version};
use crate::import::new_study::{NOISE_FILE, SettingsText};
use crate::study::Staging;
use crate::{Error, Monitor, Result, Study, wording};

const PAIRS_AT_ONCE: usize = 32;

/// A picture's number, which is the last in its name, and whether a word in it marks the inverse.
fn place(path: &Path) -> Option<(u64, bool)> {
    let stem = path.file_stem()?.to_str()?;
    let is_inverse = |(_, word): (usize, &str)| {
        version(word) == Some(true) || is_in(&word.to_lowercase(), "neg negative minus")
    };
    Some((runs(stem).filter_map(|(_, run)| run.parse().ok()).last()?, runs(stem).any(is_inverse)))
}

/// Each pair's original and inverse, by their numbers, and the first number.
fn pairs(folder: &Path) -> Result<(Vec<[PathBuf; 2]>, u64)> {
    const NAMES: &str =
        "Give each pair one number, and its inverse the word inv or neg, as in face_7.jpg and face_7_inv.jpg";
    let mut found = BTreeMap::<u64, [Option<PathBuf>; 2]>::new();
    for path in images::pictures_in(folder)? {
        let Some((number, is_inverse)) = place(&path) else { continue };
        if let Some(other) = found.entry(number).or_default()[usize::from(is_inverse)].replace(path.clone()) {
            let fix = format!("Import the pictures of one base at a time. {NAMES}");
            return Err(Error::input(
                &path,
                format!("{} has the same number and version", other.display()),
                fix,
            ));
        }
    }
    let first = found.keys().next().copied().or_refuse(folder, "no picture here has a number", NAMES)?;
    let (first, last) = (first.min(1), found.keys().next_back().copied().unwrap_or(first));
    let pair = |number| match found.remove(&number) {
        Some([Some(original), Some(inverse)]) => Ok([original, inverse]),
        _ => Err(Error::input(
            folder,
            format!("pair {number} is missing, or one of its two pictures"),
            format!("Without --rdata or --seed, all pairs are needed. {NAMES}"),
        )),
    };
    Ok(((first..=last).map(pair).collect::<Result<_>>()?, first))
}

fn variance(values: impl Iterator<Item = f32> + Clone) -> f64 {
    let mean = |of: &dyn Fn(f64) -> f64| {
        values.clone().map(|value| of(value.into())).sum::<f64>() / values.clone().count() as f64
    };
    mean(&|value| value * value) - mean(&|value| value).powi(2)
}

pub(super) fn study(
    folder: &Path,
    staging: &Staging,
    mask: Option<&Path>,
    summary: &mut Vec<String>,
    monitor: &dyn Monitor,
) -> Result<Study> {
    let (pairs, first) = pairs(folder)?;
    let shape = pictures::read(&pairs[0][0])?.shape();
    let grey = |path: &PathBuf| match pictures::read(path)? {
        picture if picture.shape() == shape => Ok(picture.grey()),
        picture => Err(Error::input(
            path,
            format!("it has {}, but the first has {shape}", picture.shape()),
            "Use the pictures of one study",
        )),
    };
    let halves = |[original, inverse]: &[PathBuf; 2]| {
        let (original, inverse) = (grey(original)?, grey(inverse)?);
        Ok([-0.5, 0.5]
            .map(|sign| Vec::from_iter(original.iter().zip(&inverse).map(|(a, b)| 0.5 * a + sign * b))))
    };
    let mut writer = ArrayWriter::create(
        &staging.folder().join(NOISE_FILE),
        &[vec![pairs.len()], shape.dimensions()].concat(),
    )?;
    let (mut base, mut last) = (vec![0.0; shape.samples()], None::<Vec<f32>>);
    monitor.start("Reading the pictures", pairs.len());
    for some in pairs.chunks(PAIRS_AT_ONCE) {
        for (pair, [noise, own]) in some.iter().zip(some.par_iter().map(halves).collect::<Result<Vec<_>>>()?)
        {
            // Two unrelated pictures would leave as much noise in their sum as in their difference.
            let change = last.iter().flat_map(|last| last.iter().zip(&own).map(|(a, b)| a - b));
            if last.is_some() && variance(change) >= 0.5 * variance(noise.iter().copied()) {
                let cause = format!(
                    "it and {} are not one noise added to and taken from the base of the pair before",
                    pair[1].display()
                );
                return Err(Error::input(
                    &pair[0],
                    cause,
                    "Check that the numbers pair them rightly, and that all have one base",
                ));
            }
            writer.write(&noise)?;
            base.iter_mut().zip(&own).for_each(|(sum, value)| *sum += value / pairs.len() as f32);
            last = Some(own);
        }
        monitor.advance(some.len());
    }
    writer.finish()?;
    staging.add_picture("images/backdrop.png", &Picture::new(shape, base))?;
    let mask = mask.map(|path| add_image(staging, "mask", path, shape)).transpose()?;
    let text = SettingsText {
        two_image: vec![("format", quoted("pairs")), ("stimuli", pairs.len().to_string())],
        analysis: [("backdrop", quoted("images/backdrop.png"))].into_iter().chain(mask).collect(),
        ..SettingsText::of_recorded_noise()
    };
    let [original, inverse] = pairs[0].each_ref().map(|path| path.file_name().unwrap_or_default().display());
    summary.push(format!(
        "{} of {shape}, whose noise is half the difference of each pair.",
        wording::count(pairs.len(), "pair")
    ));
    summary.push(format!(
        "Stimulus 1 is the original `{original}` with the inverse `{inverse}`{}.",
        if first == 0 { ", since the names count from 0" } else { "" }
    ));
    text.open(staging, &["chosen", "not chosen"])
}
