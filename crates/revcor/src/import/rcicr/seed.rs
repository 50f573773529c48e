//! A study from its seed and settings, when the `.Rdata` file is lost.

use std::path::{Path, PathBuf};

use image::{ImageFormat, ImageReader};
use revcor_core::{Shape, ValueRange, within};

use super::images::StimulusImages;
use super::original::{self, Base, Original, USUAL_LABEL, USUAL_SCALES, USUAL_SIGMA};
use crate::error::{AtPath, Blame, Error, OrRefuse, Place, Result, refuse_if};
use crate::files::{pictures, stem};
use crate::study::check_drawable;

const NAME_THEM: &str = "Name each as rcicr's files do, like --base female=face.png";

/// rcicr's `noise_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum RcicrNoise {
    /// rcicr's default
    Sinusoid,
    /// Sinusoids under a Gaussian window
    Gabor,
}

/// The arguments that rcicr's `generateStimuli2IFC` was given.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RcicrSeed {
    /// rcicr's seed, which the stimulus images have in their names
    #[arg(long, value_name = "S", requires_all = ["size", "stimuli"], allow_negative_numbers = true)]
    pub seed: Option<i32>,
    /// The side of the stimuli (img_size)
    #[arg(long, value_name = "PX")]
    pub size: Option<usize>,
    /// How many pairs each base has (n_trials)
    #[arg(long, value_name = "N")]
    pub stimuli: Option<usize>,
    /// A base image; repeat it for several, in rcicr's order. Without one, it is recovered from --images
    #[arg(long, value_name = "[NAME=]IMAGE")]
    pub base: Vec<PathBuf>,
    /// The kind of noise (noise_type) [default: sinusoid]
    #[arg(long)]
    pub noise: Option<RcicrNoise>,
    /// The number of scales (nscales) [default: 5]
    #[arg(long, value_name = "N")]
    pub scales: Option<usize>,
    /// The width of Gabor noise's window [default: 25]
    #[arg(long, value_name = "PX")]
    pub sigma: Option<f64>,
    /// Each base has its own noise (use_same_parameters = FALSE)
    #[arg(long)]
    pub separate: bool,
    /// The bases kept their contrast (maximize_baseimage_contrast = FALSE)
    #[arg(long)]
    pub no_stretch: bool,
    /// The stimuli come from rcicr after version 1.3.0, which ignores a base's transparency. --images shows this by itself
    #[arg(long)]
    pub drop_alpha: bool,
    /// The stimuli come from rcicr before version 0.3.0
    #[arg(long = "before-0-3")]
    pub before_0_3: bool,
    /// How the names of the stimulus images start [default: rcic]
    #[arg(long)]
    pub label: Option<String>,
}

impl RcicrSeed {
    pub(super) fn original(&self, images: Option<&StimulusImages>) -> Result<Original> {
        let place = &Place::from("the options");
        let fix = "Give --rdata, or --seed, --size and --stimuli";
        let given = self.seed.zip(self.size).zip(self.stimuli);
        let ((seed, size), stimuli) = given.or_refuse(place, "they do not name a study", fix)?;
        within("--stimuli", stimuli, 1..=revcor_core::MAX_STIMULI).blame(place, "Give rcicr's n_trials")?;
        let is_gabor = self.noise == Some(RcicrNoise::Gabor);
        let fix = "Add --noise gabor, or leave it out";
        refuse_if(self.sigma.is_some() && !is_gabor, "--sigma", "it applies to Gabor noise", fix)?;
        let sigma = is_gabor.then(|| self.sigma.unwrap_or(USUAL_SIGMA));
        let patches = original::patches(place, size, self.scales.unwrap_or(USUAL_SCALES), sigma)?;

        let mut bases = self
            .base
            .iter()
            .map(|given| self.read_base(given, patches.shape()))
            .collect::<Result<Vec<_>>>()?;
        let label = match images {
            Some(images) => self.name_from(images, &mut bases),
            None if bases.is_empty() || bases.iter().any(|base| base.pixels.is_empty()) => {
                let fix =
                    "Give --base IMAGE or, if it is lost, --images FOLDER to recover it from the stimuli";
                return Err(Error::input(place, "a base image is missing", fix));
            }
            None => self.label.as_deref().unwrap_or(USUAL_LABEL).to_owned(),
        };
        original::check_names(&"--base".into(), bases.iter().map(|base| base.name.as_str()), NAME_THEM)?;
        let (is_shared, is_before_0_3) = (!self.separate || bases.len() == 1, self.before_0_3);
        let original = Original {
            place: place.clone(),
            label,
            seed: Some(seed),
            patches,
            stimuli,
            is_shared,
            is_before_0_3,
            bases,
            stored: None,
        };
        let (weights, is_gabor) = (original.patches.weights(), original.patches.window().is_some());
        check_drawable(place, is_before_0_3, weights, is_gabor, original.rows()).map(|()| original)
    }

    /// Gives the label, and the bases the names that the user left open, as the images' own names have them.
    fn name_from(&self, images: &StimulusImages, bases: &mut Vec<Base>) -> String {
        let prefixes = images.prefixes();
        let before =
            |base: &Base| prefixes.iter().find_map(|prefix| prefix.strip_suffix(&format!("_{}", base.name)));
        let first_word = || prefixes[0].split_once('_').map(|(word, _)| word);
        let label = self
            .label
            .as_deref()
            .or_else(|| bases.iter().find_map(before))
            .or_else(first_word)
            .unwrap_or(USUAL_LABEL)
            .to_owned();
        let name = |prefix: &str| match prefix.strip_prefix(&format!("{label}_")).unwrap_or(prefix) {
            "" => "base".to_owned(),
            name => name.to_owned(),
        };
        match (&mut bases[..], &self.base[..], &prefixes[..]) {
            ([], ..) => {
                bases.extend(prefixes.iter().map(|prefix| Base { name: name(prefix), ..Base::default() }))
            }
            ([base], [given], [prefix]) if split_name(given).0.is_none() && !prefix.is_empty() => {
                base.name = name(prefix)
            }
            _ => {}
        }
        label
    }

    fn read_base(&self, given: &Path, shape: Shape) -> Result<Base> {
        let (name, path) = split_name(given);
        let name = name.map_or_else(|| stem(path), str::to_owned);
        if path.as_os_str().is_empty() {
            return Ok(Base { name, ..Base::default() });
        }
        let own = pictures::read(path)?.shape();
        let cause = format_args!("the base has {own}, but the stimuli have {shape}");
        refuse_if(own != shape, path, cause, "Give the image that rcicr was given, or check --size")?;
        let versions = |has_alpha: bool| {
            let (plain, is_from_jpeg) = mean_of_channels(path, has_alpha)?;
            let stretched = ValueRange::of(&plain)
                .stretch()
                .map(|scale| plain.iter().map(|&value| scale.scaled(value).clamp(0.0, 1.0)).collect());
            match stretched {
                _ if self.no_stretch => Ok((plain, stretched, is_from_jpeg)),
                Some(stretched) => Ok((stretched, Some(plain), is_from_jpeg)),
                None => Err(Error::input(
                    path,
                    "the base is all one grey, so its contrast cannot be stretched",
                    "Add --no-stretch",
                )),
            }
        };
        let (pixels, otherwise, is_from_jpeg) = versions(!self.drop_alpha)?;
        let without_alpha = versions(false).ok().map(|(other, ..)| other).filter(|other| *other != pixels);
        Ok(Base { name, pixels, otherwise, without_alpha, is_from_jpeg })
    }
}

/// `NAME=IMAGE`, unless a file has that very name.
pub(super) fn split_name(given: &Path) -> (Option<&str>, &Path) {
    match given.to_str().and_then(|text| text.split_once('=')) {
        Some((name, path)) if !given.exists() => (Some(name), Path::new(path)),
        _ => (None, given),
    }
}

/// A base as rcicr reads it, from 0 to 1, and whether it is a JPEG. Opacity may count as one more channel, and
/// a photograph is not turned upright.
fn mean_of_channels(path: &Path, with_alpha: bool) -> Result<(Vec<f64>, bool)> {
    let reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).at(path)?;
    let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
    let image = reader.decode().map_err(|_| {
        Error::input(path, "rcicr cannot have read this", "Give the PNG or JPEG that it was given")
    })?;
    let channels: &[usize] = match (image.color().has_color(), with_alpha && image.color().has_alpha()) {
        (false, false) => &[0],
        (false, true) => &[0, 3],
        (true, false) => &[0, 1, 2],
        (true, true) => &[0, 1, 2, 3],
    };
    let mean = |pixel: &image::Rgba<u16>| {
        channels.iter().map(|&channel| f64::from(pixel[channel]) / f64::from(u16::MAX)).sum::<f64>()
            / channels.len() as f64
    };
    Ok((image.into_rgba16().pixels().map(mean).collect(), is_jpeg))
}
