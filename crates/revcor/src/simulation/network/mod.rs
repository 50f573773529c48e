//! Networks as observers: anything that maps a batch of images to choices or scores.

mod keeper;
mod labels;
mod onnx;
mod probe;
mod reading;
mod run;

use std::sync::OnceLock;

use onnx::Onnx;
pub(crate) use probe::probe_with;
pub use probe::{Probing, probe};
use rayon::prelude::*;
use reading::Reading;
use revcor_core::design::Trial;
use revcor_core::{Picture, Shape, within};
pub(crate) use run::Stretch;

use super::jobs::Answer;
use super::roster::Roster;
use super::settings::SpecSettings;
use super::spec::PLACE;
use crate::error::Blame;
use crate::study::Stimuli;
use crate::{Error, Monitor, Result};

/// An observer that is given whole images, and may fail.
pub trait Network: Sync {
    /// One choice, one score or one row of class scores for each image.
    ///
    /// # Errors
    /// Fails, with [`Error::Observer`], if the network does.
    fn answer(&self, images: Images) -> Result<Answers>;
}

/// Images of one size, exactly as they are shown.
#[derive(Clone, Debug)]
pub struct Images {
    /// The size of each.
    pub shape: Shape,
    /// 1 for grey, 3 for colour.
    pub channels: usize,
    /// As `[image][channel][y][x]`.
    pub levels: Vec<u8>,
}

/// An array as a network returns it.
#[derive(Clone, Debug)]
pub struct Answers {
    /// Its shape.
    pub dimensions: Vec<usize>,
    /// Its values, row by row.
    pub values: Values,
}

/// The type of an array tells choices from scores.
#[derive(Clone, Debug)]
pub enum Values {
    /// Floating-point numbers, which are scores.
    Reals(Vec<f64>),
    /// Integers, which count the categories from 0.
    Integers(Vec<f64>),
    /// Yes or no.
    Flags(Vec<bool>),
    /// The categories' names.
    Names(Vec<String>),
}

impl Images {
    /// The images of some trials, one trial after another. There is at least one.
    pub(crate) fn of_trials(stimuli: &Stimuli, trials: &[Trial]) -> Result<Self> {
        let each =
            trials.par_iter().map(|trial| Ok(Self::new(&stimuli.pictures(trial)?, stimuli.task.channels())));
        let each = each.collect::<Result<Vec<Self>>>()?;
        let levels: Vec<&[u8]> = each.iter().map(|images| images.levels.as_slice()).collect();
        Ok(Self { levels: levels.concat(), ..each[0] })
    }

    /// There is at least one picture. Grey ones are repeated to fill `channels`.
    pub(crate) fn new(pictures: &[Picture], channels: usize) -> Self {
        let mut levels = Vec::new();
        for picture in pictures {
            let own = picture.levels();
            (0..channels / picture.channels()).for_each(|_| levels.extend_from_slice(&own));
        }
        Self { shape: pictures[0].shape(), channels, levels }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.levels.len() / (self.channels * self.shape.samples())
    }
}

enum Source<'a> {
    Function(&'a dyn Network),
    Onnx(Box<Onnx>),
}

/// A network, ready to take part in a study.
pub(super) struct Respondent<'a> {
    roster: Roster<'a>,
    spec: &'a str,
    source: Source<'a>,
    reading: Reading<'a>,
    /// The trials that it is asked about at once.
    batch: usize,
    /// The label that it should keep, or `None` if it gives no labels, once its first answers have shown which.
    label: OnceLock<Option<String>>,
}

impl<'a> Respondent<'a> {
    /// `None` if the options name a model observer. `function` is what the kind `function` stands for.
    pub fn new(roster: Roster<'a>, function: Option<&'a dyn Network>) -> Result<Option<Self>> {
        let spec = roster.options.observer.as_deref().unwrap_or_default().trim();
        let (kind, settings) = spec.split_once(':').unwrap_or((spec, ""));
        if !["onnx", "function"].contains(&kind) {
            return Ok(None);
        }
        if roster.options.accuracy.is_some() {
            let fix = "Leave it out, and set the staircase's `target` instead";
            return Err(Error::input("--accuracy", "a network's threshold is not known in advance", fix));
        }
        let categories = roster.study.categories();
        let mut settings = SpecSettings::parse(settings, &categories)?;
        let source = if kind == "onnx" {
            Source::Onnx(Box::new(Onnx::new(&mut settings)?))
        } else {
            settings.take("name");
            let fix = "From the command line, use onnx:file=FILE";
            Source::Function(
                function.ok_or_else(|| Error::input(PLACE, "only Python can give a function", fix))?,
            )
        };
        let reading = Reading::new(&roster.stimuli.task, categories.clone(), &mut settings)?;
        let batch =
            within("batch", settings.number("batch", 64.0)?, 1.0..=65_536.0).blame(PLACE, "Change it")?;
        settings.finish(kind)?;
        let batch = (batch as usize / reading.images_per_trial()).max(1);
        Ok(Some(Self { roster, spec, source, reading, batch, label: OnceLock::new() }))
    }

    fn ask(&self, trials: &[Trial]) -> Result<Answers> {
        let images = Images::of_trials(self.roster.stimuli, trials)?;
        match &self.source {
            Source::Function(function) => function.answer(images),
            Source::Onnx(onnx) => onnx.answer(images),
        }
    }

    fn answers(&self, trials: &[Trial]) -> Result<Vec<Answer>> {
        let answers = self.ask(trials)?;
        let Some(wanted) = self.label(&answers, trials.len())? else {
            return self.reading.answers(trials, answers);
        };
        let labels = answers.labels(trials.len())?;
        Ok(labels.iter().map(|label| Answer::new(None, Some(f32::from(label == wanted)))).collect())
    }

    /// A network answers whatever it is given, so the user must see what that is.
    fn describe_input(&self, monitor: &dyn Monitor) {
        if let Source::Onnx(onnx) = &self.source {
            monitor.say(&onnx.describe());
        }
    }
}
