//! A network, ready to take part in a study.

use std::sync::OnceLock;

use revcor_core::{Draw, Trial, within};

use super::onnx::Onnx;
use super::reading::{OutputReader, highest};
use crate::error::{Blame, OrRefuse, refuse_if};
use crate::simulation::jobs::ObserverAnswer;
use crate::simulation::participants::NewParticipants;
use crate::simulation::settings::{ObserverSpec, PLACE};
use crate::{Answers, Images, Monitor, Network, Result, Values};

pub(super) enum Runtime<'a> {
    Function(&'a dyn Network),
    Onnx(Box<Onnx>),
}

/// A network, ready to take part in a study.
pub(crate) struct NetworkObserver<'a> {
    pub(super) roster: NewParticipants<'a>,
    pub(super) spec: &'a ObserverSpec,
    pub(super) source: Runtime<'a>,
    pub(super) reading: OutputReader<'a>,
    /// The trials that it is asked about at once.
    pub(super) batch: usize,
    /// The label that it should keep, or `None` if it gives no labels, once its first answers have shown which.
    pub(super) label: OnceLock<Option<String>>,
}

impl<'a> NetworkObserver<'a> {
    /// `None` if the options name a model observer. `function` is what the kind `function` stands for.
    pub fn new(roster: NewParticipants<'a>, function: Option<&'a dyn Network>) -> Result<Option<Self>> {
        let Some(spec) = roster.options.observer.as_ref().filter(|spec| spec.is_network()) else {
            return Ok(None);
        };
        let cause = "a network's threshold is not known in advance";
        let fix = "Leave it out, and set the staircase's `target` instead";
        refuse_if(roster.options.accuracy.is_some(), "--accuracy", cause, fix)?;
        let cause = "a network cannot be asked the different questions of blocks";
        refuse_if(!roster.stimuli.schedule.blocks.is_empty(), PLACE, cause, "Remove `within` under [run]")?;
        let categories = roster.study.categories();
        let (kind, mut settings) = (spec.kind(), spec.settings(&categories)?);
        let source = if kind == "onnx" {
            Runtime::Onnx(Box::new(Onnx::new(&mut settings)?))
        } else {
            settings.take("name");
            let fix = "From the command line, use onnx:file=FILE";
            Runtime::Function(function.or_refuse(PLACE, "only Python can give a function", fix)?)
        };
        let reading = OutputReader::new(&roster.stimuli.task, categories.clone(), &mut settings)?;
        let batch =
            within("batch", settings.number("batch", 64.0)?, 1.0..=65_536.0).blame(PLACE, "Change it")?;
        settings.finish(kind)?;
        let batch = (batch as usize / reading.images_per_trial()).max(1);
        Ok(Some(Self { roster, spec, source, reading, batch, label: OnceLock::new() }))
    }

    pub(super) fn ask(&self, trials: &[Trial]) -> Result<Answers> {
        let images = Images::of_trials(self.roster.stimuli, trials)?;
        match &self.source {
            Runtime::Function(function) => function.answer(images),
            Runtime::Onnx(onnx) => onnx.answer(images),
        }
    }

    pub(super) fn answers(&self, trials: &[Trial]) -> Result<Vec<ObserverAnswer>> {
        let answers = self.ask(trials)?;
        let Some(wanted) = self.label(&answers, trials.len())? else {
            return self.reading.answers(trials, answers);
        };
        let labels = answers.labels(trials.len())?;
        Ok(labels.iter().map(|label| ObserverAnswer::new(None, Some(f32::from(label == wanted)))).collect())
    }

    /// A network answers whatever it is given, so the user must see what that is.
    pub(super) fn describe_input(&self, monitor: &dyn Monitor) {
        if let Runtime::Onnx(onnx) = &self.source {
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

pub(super) const WHOLE_IMAGE: [Trial; 1] =
    [Trial { signal: Some(0), category: Some(0), level: 0.0, draw: Draw::Whole, plan: None }];

impl Answers {
    /// Each image's answer as text, or its best class where it has a score for each of several.
    pub(super) fn labels(self, images: usize) -> Result<Vec<String>> {
        let width = self.width(images)?;
        let label =
            |row: &[f64]| if let [only] = row { (only + 0.0).to_string() } else { highest(row).to_string() };
        Ok(match self.values {
            Values::Names(names) if width == 1 => names,
            _ => self.scores()?.chunks(width).map(label).collect(),
        })
    }

    pub(super) fn are_whole(&self) -> bool {
        !matches!(&self.values, Values::Reals(values) if values.iter().any(|value| value.fract() != 0.0))
    }
}
