//! Says why stimulus images do not fit, and looks for settings that do.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use revcor_core::{BaseBounds, RcicrParameters, correlation};

use super::images::StimulusImage;
use super::original::{self, Base, Original, USUAL_SCALES, USUAL_SIGMA, fits, fits_pixels};
use crate::Error;

/// The images that settings are tried on.
pub(super) const PROBES: usize = 4;
/// With separate parameters, a base is looked for among the first so many.
const PLACES: usize = 6;
const USUAL_STIMULI: usize = 770;
/// The right noise correlates far above this with images that were compressed or retouched, and others far below.
const LIKENESS: f64 = 0.95;

/// What decides a stimulus's noise.
#[derive(Clone, Copy, PartialEq)]
struct Settings {
    seed: i32,
    scales: usize,
    sigma: Option<f64>,
    is_before_0_3: bool,
    /// The bases with separate parameters that came before this one, and the stimuli of each.
    earlier: (usize, usize),
}

impl Settings {
    fn noise(&self, size: usize, stimulus: usize) -> Option<Vec<f64>> {
        let patches = original::patches(&"".into(), size, self.scales, self.sigma).ok()?;
        let mut parameters = RcicrParameters::new(self.seed, self.is_before_0_3);
        parameters.discard(self.earlier.0 * self.earlier.1 + stimulus, patches.weights());
        Some(patches.image(&parameters.table(1, patches.weights())))
    }

    fn options(&self) -> String {
        let noise = self.sigma.map_or("sinusoid".to_owned(), |sigma| format!("gabor --sigma {sigma}"));
        let version = if self.is_before_0_3 { " --before-0-3" } else { "" };
        format!("--seed {} --noise {noise} --scales {}{version}", self.seed, self.scales)
    }
}

/// The first images of a base.
struct Probe<'a> {
    images: Vec<(&'a StimulusImage, Vec<u8>)>,
    base: &'a Base,
    size: usize,
}

impl Probe<'_> {
    /// Each pixel less the one to its left, which takes most of the base out of an image.
    fn edges(values: impl Iterator<Item = f64> + Clone) -> Vec<f32> {
        values.clone().skip(1).zip(values).map(|(right, left)| (right - left) as f32).collect()
    }

    /// How well the noise of these settings correlates with what the first stimulus's images show of theirs.
    fn likeness(&self, settings: &Settings) -> f64 {
        let (first, levels) = &self.images[0];
        let opposite = self
            .images
            .iter()
            .find(|(image, _)| image.stimulus == first.stimulus && image.negated != first.negated);
        let rest = |pixel: usize| match opposite {
            Some((_, levels)) => f64::from(levels[pixel]),
            None => 127.5 * self.base.pixels.get(pixel).unwrap_or(&0.0),
        };
        let shown = (0..levels.len())
            .map(|pixel| if first.negated { -1.0 } else { 1.0 } * (f64::from(levels[pixel]) - rest(pixel)));
        let noise = settings.noise(self.size, first.stimulus);
        noise.map_or(0.0, |noise| correlation(&Self::edges(shown), &Self::edges(noise.iter().copied())))
    }

    fn likeliest(&self, candidates: Vec<Settings>) -> Option<(f64, Settings)> {
        let scored: Vec<_> =
            candidates.into_par_iter().map(|settings| (self.likeness(&settings), settings)).collect();
        scored.into_iter().reduce(|best, other| if other.0 > best.0 { other } else { best })
    }

    /// What the images say of the base under these settings, unless they are refuted.
    fn bounds(&self, settings: &Settings) -> Option<BaseBounds> {
        let mut bounds = BaseBounds::new(self.size * self.size);
        for (image, levels) in &self.images {
            bounds.add(levels, &settings.noise(self.size, image.stimulus)?, image.negated, image.tolerance());
        }
        self.confirms_noise(&bounds).then_some(bounds)
    }

    /// A single image fits any noise, with some base.
    fn confirms_noise(&self, bounds: &BaseBounds) -> bool {
        let (first, _) = self.images[0];
        let are_several = self
            .images
            .iter()
            .any(|(image, _)| (image.stimulus, image.negated) != (first.stimulus, first.negated));
        bounds.contradiction() == 0.0
            && (are_several || fits(bounds, self.base) || self.fits_other_stretch(bounds))
    }

    fn fits_other_stretch(&self, bounds: &BaseBounds) -> bool {
        self.base.otherwise.as_ref().is_some_and(|pixels| fits_pixels(bounds, pixels, self.base))
    }

    /// The likeliest of the usual slips, with their likeness. The width of Gabor noise is then refined.
    fn search(&self, given: Settings, stimuli: BTreeSet<usize>) -> Option<(f64, Settings)> {
        let seeds = BTreeSet::from([given.seed, self.images[0].0.seed.unwrap_or(1), 1]);
        let sigmas = [None, Some(given.sigma.unwrap_or(USUAL_SIGMA)), Some(self.size as f64 / 64.0)];
        let mut candidates = vec![given];
        for seed in seeds {
            let given = Settings { seed, is_before_0_3: false, ..given };
            let old = Settings { scales: USUAL_SCALES, sigma: None, is_before_0_3: true, ..given };
            let kinds = (1..=7).flat_map(|scales| sigmas.map(|sigma| Settings { scales, sigma, ..given }));
            candidates
                .extend(kinds.chain([old]).flat_map(|kind| [kind, Settings { earlier: (0, 0), ..kind }]));
            let places = stimuli.iter().flat_map(|&stimuli| (1..PLACES).map(move |place| (place, stimuli)));
            candidates
                .extend(places.flat_map(|earlier| [given, old].map(|kind| Settings { earlier, ..kind })));
        }
        candidates.dedup();
        let (likeness, mut best) = self.likeliest(candidates)?;
        if best.is_before_0_3 || self.bounds(&best).is_some() {
            return Some((likeness, best));
        }
        // Whole numbers up to 100 first, and then tenths around the best of them.
        let widths = |best: Settings, sigmas: Vec<f64>| {
            let others = sigmas.into_iter().map(|sigma| Settings { sigma: Some(sigma), ..best });
            self.likeliest([best].into_iter().chain(others).collect())
        };
        let whole = widths(best, (1..=100).map(f64::from).collect())?;
        best = whole.1;
        match best.sigma.filter(|_| self.bounds(&best).is_none()) {
            Some(sigma) => {
                widths(best, (-9..=9).map(|step| (10.0 * sigma + f64::from(step)).round() / 10.0).collect())
            }
            None => Some(whole),
        }
    }
}

/// The refusal of a base's `images`, of which the first gave `bounds`.
pub(super) fn explain(
    original: &Original,
    index: usize,
    images: &[&StimulusImage],
    bounds: &BaseBounds,
    is_from_file: bool,
    folder: &Path,
) -> Error {
    let (base, shape) = (&original.bases[index], original.patches.shape());
    let read = images.iter().take(PROBES).map(|&image| Ok((image, image.levels(shape)?)));
    let probe = match read.collect() {
        Ok(images) => Probe { images, base, size: shape.width() },
        Err(error) => return error,
    };
    let refuse = |cause: &str, fix: &str| {
        Error::input(folder, format!("the images of the base `{}` {cause}", base.name), fix)
    };
    let other_file = "Look for the .Rdata file of the run that made them, or import without one";
    let base_fix = |bounds: &BaseBounds| match probe.fits_other_stretch(bounds) {
        _ if fits(bounds, base) => None,
        true => Some(
            "the contrast stretch is the other way round: add --no-stretch, or leave it out if you gave it",
        ),
        false => Some(
            "the base image is another: give the right one, or leave out --base to recover it from the images",
        ),
    };
    if probe.confirms_noise(bounds) {
        let fix = if is_from_file {
            other_file.to_owned()
        } else {
            format!("The noise is right, but {}", base_fix(bounds).unwrap_or_default())
        };
        return refuse(
            &format!("lie on another base, by up to {:.0} grey levels", bounds.distance(&base.pixels).ceil()),
            &fix,
        );
    }

    let given = Settings {
        seed: original.seed.unwrap_or(1),
        scales: original.patches.scales(),
        sigma: original.patches.window(),
        is_before_0_3: original.is_before_0_3,
        earlier: if original.is_shared || index == 0 { (0, 0) } else { (index, original.stimuli) },
    };
    let last = images.last().map_or(1, |image| image.stimulus + 1);
    let found = probe.search(given, BTreeSet::from([original.stimuli, last, USUAL_STIMULI]));
    let cause = format!("have other noise than follows from {}", original.place);
    let Some(((_, best), bounds)) = found.and_then(|found| Some((found, probe.bounds(&found.1)?))) else {
        return match found.filter(|(likeness, _)| *likeness > LIKENESS) {
            Some((_, best)) => refuse(
                &format!("are close to the noise of {}, but not equal to it", best.options()),
                "If they were compressed or retouched after rcicr wrote them, import with those settings and without --images",
            ),
            None => refuse(
                &cause,
                "No likely other settings fit either, so check the seed in the script that made them, and that they are this study's",
            ),
        };
    };
    let mut fix = if is_from_file {
        format!("{other_file}: they fit {}", best.options())
    } else {
        format!("They fit {}", best.options())
    };
    match best.earlier {
        (0, _) if given.earlier.0 > 0 => {
            fix += ", as the first base or with shared noise: leave out --separate, or give this base first"
        }
        (0, _) => {}
        (earlier, stimuli) => {
            fix += &format!(" --stimuli {stimuli} --separate, with this as --base number {}", earlier + 1)
        }
    }
    fix.extend(base_fix(&bounds).filter(|_| !is_from_file).map(|fix| format!(". Also, {fix}")));
    refuse(&cause, &fix)
}
