//! Checks the settings, reads the files that they name, and builds the design.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;
use revcor_core::analysis::Options;
use revcor_core::design::{MAX_CATEGORIES, Signal, Task};
use revcor_core::noise::{Bubbles, Gaussian, Noise, Recording, Spectrum};
use revcor_core::{Picture, Shape, within};

use super::design::{Design, Source, Stimuli};
use super::fingerprint::digest;
use super::recording::{RecordedNoise, sample_shape};
use super::settings::{NoiseKind, Settings, given};
use super::{MAX_TRIALS, SETTINGS_FILE, level};
use crate::error::Blame;
use crate::files::npy::Array;
use crate::files::{pictures, visible_entries};
use crate::{Error, Result};

/// The most values in all the signals of a study: 1 GiB.
const MAX_SIGNAL_VALUES: usize = 1 << 28;
const CHANGE_IT: &str = "Change that setting";

impl Design {
    pub fn load(folder: &Path, settings: &Settings) -> Result<Self> {
        let mut loader = Loader { folder, settings, shape: None, digests: BTreeMap::new() };
        loader.check_settings()?;
        let (source, signal_names) =
            if settings.imported == Some(true) { loader.imported()? } else { loader.own()? };
        let analysis = &settings.analysis;
        let options = Options {
            seed: settings.seed,
            region: analysis.mask.as_deref().map(|name| loader.mask(name)).transpose()?,
            smoothing: analysis.smoothing.clone(),
            two_sided: analysis.two_sided.unwrap_or(false),
            truth: Vec::new(),
        };
        options.check(loader.shape()?).blame(loader.place("analysis"), CHANGE_IT)?;
        let backdrop = analysis.backdrop.as_deref().map(|name| loader.picture(name)).transpose()?;
        Ok(Self { source, signal_names, backdrop, options, digests: loader.digests })
    }
}

struct Loader<'a> {
    folder: &'a Path,
    settings: &'a Settings,
    /// The size of the stimuli, and what first gave it.
    shape: Option<(Shape, String)>,
    digests: BTreeMap<String, String>,
}

impl Loader<'_> {
    fn place(&self, table: &str) -> String {
        format!("{}, [{table}]", self.folder.join(SETTINGS_FILE).display())
    }

    fn check_settings(&mut self) -> Result<()> {
        let Settings { task, noise, categories, analysis, .. } = self.settings;
        let (is_imported, is_bubbles) =
            (self.settings.imported == Some(true), noise.kind == NoiseKind::Bubbles);
        let stray = |table: &str, name: &str, reason: &str| {
            Err(Error::input(self.place(table), format!("`{name}` {reason}"), "Remove it"))
        };
        if let Some(name) = given(noise).keys().find(|name| !noise.kind.settings().contains(&name.as_str())) {
            let cause = format!("`{name}` does not apply to the kind {}", given(noise)["kind"]);
            return Err(Error::input(self.place("noise"), cause, "Remove it, or change `kind`"));
        }
        if task.signals.is_some() && !is_imported {
            return stray("task", "signals", "is for imported studies; categories name their `members`");
        }
        if analysis.smoothing.is_some() && is_bubbles {
            return stray(
                "analysis",
                "smoothing",
                "does not apply to Bubbles, whose maps have the bubbles' width",
            );
        }
        if analysis.two_sided == Some(false) && !is_bubbles {
            return stray("analysis", "two_sided", "applies to Bubbles; other tests always have two sides");
        }
        within("trials", task.trials.unwrap_or(1), 1..=MAX_TRIALS).blame(self.place("task"), CHANGE_IT)?;
        within("seconds_per_trial", task.seconds_per_trial.unwrap_or(1.0), 0.01..=3600.0)
            .blame(self.place("task"), CHANGE_IT)?;

        let least = if is_imported && is_bubbles { 0 } else { 2 };
        if !(least..=MAX_CATEGORIES).contains(&categories.len()) {
            let fix = format!("Give {least} to {MAX_CATEGORIES}, each under its own [[category]]");
            return Err(Error::input(
                self.place("[category]"),
                format!("there are {}", categories.len()),
                fix,
            ));
        }
        let mut names = HashSet::new();
        if let Some(odd) =
            categories.iter().find(|category| category.name.is_empty() || !names.insert(&category.name))
        {
            let cause = format!("the name `{}` is empty or used twice", odd.name);
            return Err(Error::input(self.place("[category]"), cause, "Give each category its own name"));
        }
        if let Some(size) = &task.size {
            let shape = match size[..] {
                [samples] => Shape::new(samples, 1),
                [width, height] => Shape::new(width, height),
                _ => {
                    return Err(Error::input(
                        self.place("task"),
                        format!("`size` is {size:?}"),
                        "Write [width, height] or [samples]",
                    ));
                }
            };
            self.shape = Some((shape.blame(self.place("task"), CHANGE_IT)?, "`size`".to_owned()));
        }
        Ok(())
    }

    /// A file that the settings name. It must lie in the folder, or copying the folder would lose it.
    fn path(&self, name: &str) -> Result<PathBuf> {
        if Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Ok(self.folder.join(name));
        }
        let place = self.folder.join(SETTINGS_FILE);
        Err(Error::input(
            place.display(),
            format!("`{name}` is outside the study's folder"),
            "Copy it into images/, and name it there",
        ))
    }

    fn shape(&self) -> Result<Shape> {
        let unknown = || {
            Error::input(
                self.place("task"),
                "no image gives the size of the stimuli",
                "Add `size = [width, height]`",
            )
        };
        self.shape.as_ref().map(|(shape, _)| *shape).ok_or_else(unknown)
    }

    fn agree(&mut self, name: &str, shape: Shape) -> Result<()> {
        let (expected, first) = self.shape.get_or_insert_with(|| (shape, name.to_owned()));
        if shape == *expected {
            return Ok(());
        }
        let cause = format!("it has {shape}, but {first} has {expected}");
        Err(Error::input(self.folder.join(name).display(), cause, "Make all images the same size"))
    }

    fn picture(&mut self, name: &str) -> Result<Picture> {
        let picture = pictures::read(&self.path(name)?)?;
        self.agree(name, picture.shape()).map(|()| picture)
    }

    /// A picture that shapes the stimuli.
    fn locked_picture(&mut self, setting: &str, name: Option<&str>) -> Result<Option<Picture>> {
        let picture = name.map(|name| self.picture(name)).transpose()?;
        self.digests.extend(picture.iter().map(|picture| (setting.to_owned(), digest(picture.values()))));
        Ok(picture)
    }

    fn mask(&mut self, name: &str) -> Result<Vec<bool>> {
        let (shape, weights) = pictures::read_mask(&self.path(name)?)?;
        self.agree(name, shape)?;
        let brightest = weights.iter().copied().fold(0.0, f32::max);
        Ok(weights.iter().map(|&weight| weight >= brightest / 2.0).collect())
    }

    /// The files that a category's `members` stand for.
    fn member_names(&self, members: &[String]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for member in members {
            let path = self.path(member)?;
            if !path.is_dir() {
                names.push(member.clone());
                continue;
            }
            let mut files = visible_entries(&path)?;
            files.retain(|file| pictures::is_picture(file));
            if files.is_empty() {
                return Err(Error::input(
                    path.display(),
                    "the folder has no images",
                    "Put the category's images in it",
                ));
            }
            let files = files.iter().filter_map(|file| file.file_name());
            names.extend(
                files.map(|file| format!("{}/{}", member.trim_end_matches('/'), file.to_string_lossy())),
            );
        }
        Ok(names)
    }

    fn signals(&mut self) -> Result<(Vec<Signal>, Vec<String>)> {
        let members: Vec<Vec<String>> = self
            .settings
            .categories
            .iter()
            .map(|category| self.member_names(&category.members))
            .collect::<Result<_>>()?;
        let files = members.concat();
        let Some(first) = files.first() else { return Ok(Default::default()) };
        if self.picture(first)?.values().len() * files.len() > MAX_SIGNAL_VALUES {
            let cause = format!("the {} images hold over {MAX_SIGNAL_VALUES} values", files.len());
            return Err(Error::input(self.place("[category]"), cause, "Use fewer or smaller images"));
        }
        let read: Vec<Result<Picture>> =
            files.par_iter().map(|name| pictures::read(&self.path(name)?)).collect();
        let mut read = read.into_iter();
        let (mut signals, mut names) = (Vec::new(), Vec::new());
        for (category, members) in (0..).zip(members) {
            let mut digests = Vec::new();
            for (name, picture) in members.into_iter().zip(read.by_ref()) {
                let picture = picture?;
                self.agree(&name, picture.shape())?;
                digests.push(digest(picture.values()));
                signals.push(Signal { category, picture });
                names.push(name.strip_prefix("images/").unwrap_or(&name).to_owned());
            }
            if digests.is_empty() {
                signals.push(Signal {
                    category,
                    picture: Picture::new(self.shape()?, vec![0.0; self.shape()?.samples()]),
                });
                names.push("none".to_owned());
            }
            self.digests.insert(format!("members of category {}", category + 1), digests.join(" "));
        }
        Ok((signals, names))
    }

    fn noise(&mut self) -> Result<Noise> {
        let (noise, place) = (&self.settings.noise, self.place("noise"));
        let missing = |name: &str| Error::input(&place, format!("`{name}` is missing"), "Add it");
        let sd = noise.sd.unwrap_or(0.2);
        match noise.kind {
            NoiseKind::White => Gaussian::white(self.shape()?, sd).map(Noise::Gaussian),
            NoiseKind::Filtered => {
                if given(noise).keys().all(|name| NoiseKind::White.settings().contains(&name.as_str())) {
                    let fix = "Add `exponent`, `band`, `orientation`, `curve` or `amplitudes`";
                    return Err(Error::input(&place, "filtered noise has no spectrum", fix));
                }
                let spectrum = Spectrum {
                    exponent: noise.exponent,
                    band: noise.band,
                    orientation: noise.orientation,
                    curve: noise.curve.clone(),
                    amplitudes: self.locked_picture("noise.amplitudes", noise.amplitudes.as_deref())?,
                };
                Gaussian::filtered(self.shape()?, sd, &spectrum).map(Noise::Gaussian)
            }
            NoiseKind::Bubbles => {
                let region = noise.region.as_deref().map(|name| self.mask(name)).transpose()?;
                let as_values =
                    |region: &Vec<bool>| region.iter().map(|&inside| f32::from(inside)).collect::<Vec<_>>();
                self.digests.extend(
                    region.iter().map(|region| ("noise.region".to_owned(), digest(&as_values(region)))),
                );
                Bubbles::new(self.shape()?, noise.sigma.ok_or_else(|| missing("sigma"))?)
                    .and_then(|bubbles| bubbles.placed(noise.spacing.unwrap_or(1), region.as_deref()))
                    .map(Noise::Bubbles)
            }
            NoiseKind::Recorded if self.settings.imported != Some(true) => {
                return Err(Error::input(
                    &place,
                    "recorded noise comes with its trials",
                    "Use `revcor import matrix`",
                ));
            }
            NoiseKind::Recorded => {
                let name = noise.file.as_deref().ok_or_else(|| missing("file"))?;
                let recording = RecordedNoise::open(&self.path(name)?)?;
                self.agree(name, recording.shape())?;
                let (rows, sample) = recording.sample()?;
                self.digests.insert("noise.file".to_owned(), format!("{rows} {}", digest(&sample)));
                Ok(Noise::Recorded(Box::new(recording)))
            }
        }
        .blame(&place, CHANGE_IT)
    }

    fn own(&mut self) -> Result<(Source, Vec<String>)> {
        let settings = self.settings;
        let (signals, names) = self.signals()?;
        let base = self.locked_picture("task.base", settings.task.base.as_deref())?;
        let noise = self.noise()?;
        let staircase =
            level::staircase(&settings.staircase, &noise).blame(self.place("staircase"), CHANGE_IT)?;
        let task = Task::new(noise, settings.categories.len(), signals, base)
            .blame(self.place("task"), CHANGE_IT)?;
        let (order, trials) = (settings.task.order.unwrap_or_default(), settings.task.trials.unwrap_or(1000));
        Ok((Source::Own(Stimuli { task, staircase, order, trials }), names))
    }

    fn imported(&mut self) -> Result<(Source, Vec<String>)> {
        let (noise, mut signals) = (self.noise()?, Vec::new());
        if let Some(name) = &self.settings.task.signals {
            let path = self.path(name)?;
            let array = Array::open(&path)?;
            self.agree(name, sample_shape(&array, &path)?)?;
            let (shape, values) = (self.shape()?, array.read_all()?);
            self.digests.insert("task.signals".to_owned(), digest(&values));
            signals.extend(values.chunks(shape.samples()).map(|signal| Picture::new(shape, signal.to_vec())));
        }
        Ok((Source::Imported { noise, signals }, Vec::new()))
    }
}
