//! A study's task, noise and analysis options, in the form that the core works with.

use std::collections::BTreeMap;

use revcor_core::analysis::Options;
use revcor_core::bubbles::PlaneSettings;
use revcor_core::design::{
    Drawing, LineupSampler, Lineups, Order, Sampler, Screen, Staircase, Task, Trial, UniformSampler,
};
use revcor_core::noise::Noise;
use revcor_core::random::Key;
use revcor_core::{Picture, Shape};

use super::schedule::Schedule;
use crate::Result;

/// What a study needs to make its own stimuli.
pub(crate) struct Stimuli {
    pub task: Task,
    pub staircase: Staircase,
    pub order: Order,
    pub trials: usize,
    pub schedule: Schedule,
    /// For a study of features, what turns their values into a picture.
    pub drawing: Option<Drawing>,
    pub screen: Screen,
}

impl Stimuli {
    /// A trial as the participant sees it.
    pub fn picture(&self, trial: &Trial) -> Result<Picture> {
        Ok(self.on_screen(self.task.stimulus(trial)?))
    }

    /// The images of a trial as the participant sees them, in the order of the screen. Only two-image studies have several.
    pub fn pictures(&self, trial: &Trial) -> Result<Vec<Picture>> {
        Ok(self.task.images(trial)?.into_iter().map(|image| self.on_screen(image)).collect())
    }

    pub fn on_screen(&self, stimulus: Picture) -> Picture {
        self.screen.show(
            self.drawing.as_ref().map_or_else(|| stimulus.clone(), |drawing| drawing.draw(stimulus.values())),
        )
    }

    /// Uniform trials, whatever the methods.
    pub fn uniform(&self, participant: Key) -> Result<UniformSampler<'_>> {
        Ok(UniformSampler::new(&self.task, self.staircase.clone(), self.order, participant)?)
    }

    /// Trials without practice or episodes, for any kind of study.
    pub fn sampler(&self, participant: Key) -> Result<Box<dyn Sampler + '_>> {
        Ok(match self.task.lineups() {
            Some(lineups) => Box::new(LineupSampler::new(lineups, participant)),
            None => Box::new(self.uniform(participant)?),
        })
    }
}

#[allow(clippy::large_enum_variant, reason = "there is one for each study")]
pub(super) enum Source {
    Own(Box<Stimuli>),
    Imported { noise: Noise, signals: Vec<Picture> },
}

pub(crate) struct Design {
    pub(super) source: Source,
    /// Each signal's file, or its index if it was imported.
    pub signal_names: Vec<String>,
    /// What maps are drawn over, if the settings name it.
    pub backdrop: Option<Picture>,
    pub options: Options,
    /// The choices for the paper's analysis of Bubbles, if it is wanted.
    pub planes: Option<PlaneSettings>,
    /// A digest of every file that shapes the stimuli, by the setting that names it.
    pub digests: BTreeMap<String, String>,
}

impl Design {
    pub fn stimuli(&self) -> Option<&Stimuli> {
        match &self.source {
            Source::Own(stimuli) => Some(stimuli),
            Source::Imported { .. } => None,
        }
    }

    pub fn noise(&self) -> &Noise {
        match &self.source {
            Source::Own(stimuli) => stimuli.task.noise(),
            Source::Imported { noise, .. } => noise,
        }
    }

    pub fn shape(&self) -> Shape {
        self.noise().shape()
    }

    pub fn is_bubbles(&self) -> bool {
        matches!(self.noise(), Noise::Bubbles(_))
    }

    /// Whether the noise is made of sinusoids or Gabor patches.
    pub fn has_patches(&self) -> bool {
        matches!(self.noise(), Noise::Set(set) if set.patches().is_some())
    }

    /// The signals, if they are known.
    pub fn signals(&self) -> Vec<&Picture> {
        match &self.source {
            Source::Own(stimuli) => stimuli.task.signals().iter().map(|signal| &signal.picture).collect(),
            Source::Imported { signals, .. } => signals.iter().collect(),
        }
    }

    /// The design of a two-image study that has its own stimuli.
    pub fn lineups(&self) -> Option<&Lineups> {
        self.stimuli()?.task.lineups()
    }

    pub fn drawing(&self) -> Option<&Drawing> {
        self.stimuli()?.drawing.as_ref()
    }

    /// The size of what the noise acts on, in words.
    pub fn size(&self) -> String {
        self.drawing().map_or_else(
            || self.shape().to_string(),
            |drawing| crate::wording::count(drawing.variations().len(), "feature"),
        )
    }

    /// A signal in a few words.
    pub fn signal_label(&self, signal: Option<u32>) -> String {
        let Some(signal) = signal else { return "no signal".to_owned() };
        let name = self
            .signal_names
            .get(signal as usize)
            .map(|name| name.trim_end_matches(".png").trim_end_matches(".npy"));
        name.map_or_else(|| format!("signal {signal}"), str::to_owned)
    }
}
