//! Networks as observers: anything that maps a batch of images to choices or scores.

mod keeper;
mod labels;
mod onnx;

mod reading;
mod run;

use std::sync::OnceLock;

use labels::WHOLE_IMAGE;
use onnx::Onnx;
use reading::{Reading, highest};
use revcor_core::design::Trial;
use revcor_core::within;

use super::jobs::Answer;
use super::roster::Roster;
use super::settings::{ObserverSpec, PLACE};
use crate::error::Blame;
use crate::{Answers, Error, Images, Monitor, Network, Result};

enum Source<'a> {
    Function(&'a dyn Network),
    Onnx(Box<Onnx>),
}

/// A network, ready to take part in a study.
pub(crate) struct Respondent<'a> {
    roster: Roster<'a>,
    spec: &'a ObserverSpec,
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
        let Some(spec) = roster.options.observer.as_ref().filter(|spec| spec.is_network()) else {
            return Ok(None);
        };
        if roster.options.accuracy.is_some() {
            let fix = "Leave it out, and set the staircase's `target` instead";
            return Err(Error::input("--accuracy", "a network's threshold is not known in advance", fix));
        }
        let categories = roster.study.categories();
        let (kind, mut settings) = (spec.kind(), spec.settings(&categories)?);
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
            monitor.notify(&onnx.describe());
        }
    }

    /// The specification that a probe runs. Unless it says otherwise, a classifier is asked for the odds of the whole image's best class
    /// or, if it gives only labels, for whether it keeps that of the whole image.
    pub fn spec_for_probing(&self, monitor: &dyn Monitor) -> Result<ObserverSpec> {
        let answers = self.ask(&WHOLE_IMAGE)?;
        let (mut settings, has_several) = (Vec::new(), answers.width(1)? > 1);
        let label = self.label(&answers, 1)?;
        if let Some(label) = label {
            monitor.notify(&format!(
            "The network's answers are read as labels, so the score is whether it answers {label}. If they are scores, add answer=score."
        ));
        } else if has_several && !self.reading.has_classes() {
            let class = highest(&answers.scores()?);
            monitor.notify(&format!("The network's best class for the whole image is {class}."));
            settings.push(format!("class={class}"));
        } else {
            self.reading.answers(&WHOLE_IMAGE, answers)?;
        }
        let grade =
            if label.is_some() { Some("answer=choice") } else { has_several.then_some("answer=odds") };
        settings.extend(grade.filter(|_| self.reading.grade().is_none()).map(str::to_owned));
        Ok(settings.iter().fold(self.spec.clone(), |spec, setting| spec.with(setting)))
    }
}
