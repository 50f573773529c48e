//! Checks the settings, reads the files that they name, and builds the design.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

use revcor_core::analysis::Options;
use revcor_core::design::{FEATURE_SD, MAX_CATEGORIES, Rule, Task};
use revcor_core::noise::{Bubbles, Gaussian, Noise, Recording, Spectrum};
use revcor_core::{Picture, Shape, within};

use super::design::{Design, Source, Stimuli};
use super::fingerprint::digest;
use super::recording::{RecordedNoise, sample_shape};
use super::schedule::Schedule;
use super::settings::{NoiseKind, Settings, given};
use super::{MAX_TRIALS, SETTINGS_FILE, features, level};
use crate::error::Blame;
use crate::files::npy::Array;
use crate::files::pictures;
use crate::{Error, Place, Result};

pub(super) const CHANGE_IT: &str = "Change that setting";

impl Design {
    pub fn load(folder: &Path, settings: &Settings) -> Result<Self> {
        let mut loader = Loader { folder, settings, shape: None, digests: BTreeMap::new() };
        loader.check_settings()?;
        loader.check_two_image()?;
        let (mut source, signal_names) =
            if settings.imported == Some(true) { loader.imported()? } else { loader.own()? };
        let analysis = &settings.analysis;
        let mut options = Options {
            seed: settings.seed,
            region: analysis
                .mask
                .as_deref()
                .or(settings.two_image.as_ref().and_then(|own| own.mask.as_deref()))
                .map(|name| loader.mask(name))
                .transpose()?,
            // Neighbouring features have nothing in common.
            smoothing: analysis.smoothing.clone().or((!settings.features.is_empty()).then(|| vec![0.0])),
            two_sided: analysis.two_sided.unwrap_or(false),
            random_count: matches!(&source, Source::Own(stimuli) if stimuli.staircase.is_random()),
            face: face(&source, settings),
            ..Options::default()
        };
        options.check(loader.shape()?).blame(loader.place("analysis"), CHANGE_IT)?;
        loader.stop(&mut source, &mut options)?;
        let backdrop = analysis.backdrop.as_deref().map(|name| loader.picture(name)).transpose()?;
        let has_episodes = matches!(&source, Source::Own(stimuli) if stimuli.schedule.has_episodes());
        let planes = settings.planes.or(has_episodes.then(Default::default));
        if planes.is_some()
            && (settings.noise.kind != NoiseKind::Bubbles || settings.noise.bands.unwrap_or(1) > 1)
        {
            return Err(Error::input(
                loader.place("planes"),
                "the paper's planes are for Bubbles of one band",
                "Remove it",
            ));
        }
        let shape = loader.shape()?;
        planes.iter().try_for_each(|planes| planes.check(shape)).blame(loader.place("planes"), CHANGE_IT)?;
        Ok(Self { source, signal_names, backdrop, options, planes, digests: loader.digests })
    }
}

/// The first base of a two-image study, unless it is blank or is said not to be a face.
fn face(source: &Source, settings: &Settings) -> Option<Vec<f32>> {
    let Source::Own(stimuli) = source else { return None };
    let base = stimuli.task.lineups()?.bases[0].grey();
    settings.analysis.face.unwrap_or(base.iter().any(|value| (value - base[0]).abs() > 0.02)).then_some(base)
}

pub(super) struct Loader<'a> {
    folder: &'a Path,
    pub settings: &'a Settings,
    /// The size of the stimuli, and what first gave it.
    shape: Option<(Shape, String)>,
    pub digests: BTreeMap<String, String>,
}

impl Loader<'_> {
    pub fn place(&self, table: &str) -> Place {
        Place::Setting { path: self.folder.join(SETTINGS_FILE), table: table.to_owned() }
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
        if noise.kind != NoiseKind::Features
            && !(self.settings.features.is_empty() && self.settings.display.side.is_none())
        {
            let cause = "[[feature]] and `side` are for noise of the kind \"features\"";
            return Err(Error::input(self.place("noise"), cause, "Remove them, or change `kind`"));
        }
        if analysis.several_templates.is_some() && is_bubbles {
            return stray("analysis", "several_templates", "applies to additive noise");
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

        let least = if is_bubbles { usize::from(!is_imported) } else { 2 };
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
    pub fn path(&self, name: &str) -> Result<PathBuf> {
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

    pub fn shape(&self) -> Result<Shape> {
        let unknown = || {
            Error::input(
                self.place("task"),
                "no image gives the size of the stimuli",
                "Add `size = [width, height]`",
            )
        };
        self.shape.as_ref().map(|(shape, _)| *shape).ok_or_else(unknown)
    }

    pub fn agree(&mut self, name: &str, shape: Shape) -> Result<()> {
        self.shape.get_or_insert_with(|| (shape, name.to_owned()));
        self.check_shape(name, shape)
    }

    pub fn check_shape(&self, name: &str, shape: Shape) -> Result<()> {
        let Some((expected, first)) = self.shape.as_ref().filter(|(expected, _)| shape != *expected) else {
            return Ok(());
        };
        let cause = format!("it has {shape}, but {first} has {expected}");
        Err(Error::input(self.folder.join(name).display(), cause, "Make all images the same size"))
    }

    pub fn picture(&mut self, name: &str) -> Result<Picture> {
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

    /// The images of an array with one a row, or of a folder, one after another.
    fn stack(&mut self, setting: &str, name: &str) -> Result<Vec<f32>> {
        let path = self.path(name)?;
        let mut values = Vec::new();
        if path.is_dir() {
            let files = self.member_names(&[name.into()])?;
            for file in &files {
                values.extend(self.picture(file)?.grey());
                self.check_values(files.len(), self.shape()?.samples(), "noise")?;
            }
        } else {
            let array = Array::open(&path)?;
            self.agree(name, sample_shape(&array, &path)?)?;
            values = array.read_all()?;
        }
        self.digests.insert(setting.to_owned(), digest(&values));
        Ok(values)
    }

    pub fn noise(&mut self) -> Result<Noise> {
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
            NoiseKind::Subspace => {
                let basis =
                    self.stack("noise.basis", noise.basis.as_deref().ok_or_else(|| missing("basis"))?)?;
                Gaussian::subspace(self.shape()?, sd, &basis).map(Noise::Gaussian)
            }
            NoiseKind::Features => {
                self.agree("[[feature]]", Shape::new(self.settings.features.len(), 1)?)?;
                Gaussian::white(self.shape()?, FEATURE_SD).map(Noise::Gaussian)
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
                    .and_then(|bubbles| bubbles.in_bands(noise.bands.unwrap_or(1)))
                    .map(Noise::Bubbles)
            }
            NoiseKind::Sinusoid | NoiseKind::Gabor => {
                return Err(Error::input(
                    &place,
                    "an imported array cannot have this kind of noise",
                    "Use `revcor import rcicr`",
                ));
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
        let drawing = (settings.noise.kind == NoiseKind::Features).then(|| features::drawing(settings));
        let drawing = drawing.transpose().blame(self.place("[feature]"), CHANGE_IT)?;
        let (signals, names) = if drawing.is_some() { self.offsets()? } else { self.signals()? };
        let base = self.locked_picture("task.base", settings.task.base.as_deref())?;
        let task = match &settings.two_image {
            Some(own) => self.two_image(own)?,
            None => Task::new(self.noise()?, settings.categories.len(), signals, base)
                .blame(self.place("task"), CHANGE_IT)?,
        };
        let staircase =
            level::staircase(&settings.staircase, task.noise()).blame(self.place("staircase"), CHANGE_IT)?;
        let (order, trials) = (settings.task.order.unwrap_or_default(), settings.task.trials.unwrap_or(1000));
        let chance = 1.0 / task.categories() as f64;
        let weighted = if let Rule::Weighted { target } = staircase.rule() { Some(target) } else { None };
        for (table, target) in
            [("staircase", weighted), ("episodes", settings.episodes.map(|episodes| episodes.target))]
        {
            if task.categories() > 1 && target.is_some_and(|target| target <= chance) {
                let cause = format!("`target` is no better than guessing, {chance:.2}");
                return Err(Error::input(self.place(table), cause, "Raise it"));
            }
        }
        let picture = drawing.as_ref().map_or(task.shape(), |drawing| drawing.size());
        let screen = features::screen(settings, picture).blame(self.place("display"), CHANGE_IT)?;
        let schedule = Schedule::new(settings, &task).blame(self.place("task"), CHANGE_IT)?;
        schedule.episodes.check().blame(self.place("episodes"), CHANGE_IT)?;
        if settings.episodes.is_some() && !schedule.has_episodes() {
            return Err(Error::input(
                self.place("episodes"),
                "no method runs in episodes",
                "Remove it, or set `methods` under [task]",
            ));
        }
        self.check_run(&task)?;
        let stimuli = Stimuli { task, staircase, order, trials, schedule, drawing, screen };
        stimuli.most_trials().blame(self.place("task"), CHANGE_IT)?;
        Ok((Source::Own(Box::new(stimuli)), names))
    }

    fn imported(&mut self) -> Result<(Source, Vec<String>)> {
        let (noise, mut signals) = (self.noise()?, Vec::new());
        if let Some(name) = &self.settings.task.signals {
            let (values, shape) = (self.stack("task.signals", name)?, self.shape()?);
            signals.extend(values.chunks(shape.samples()).map(|signal| Picture::new(shape, signal.to_vec())));
        }
        Ok((Source::Imported { noise, signals }, Vec::new()))
    }
}
