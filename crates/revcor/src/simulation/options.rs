//! The options of a simulation.

use super::settings::ObserverSpec;

/// What may be chosen for a simulation.
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize, serde::Serialize)]
pub struct Simulation {
    /// The observer, as `KIND` or `KIND:setting=value,...`
    ///
    /// Kinds: `template` matches the stimulus with templates (the default in noise); `region` uses some parts
    /// of it (the default for Bubbles); `exemplar` stores the stimuli that it got feedback on; `count` is
    /// helped by the level alone; `blind` guesses.
    ///
    /// Settings of all: internal_noise (1), bias, drift, learning, lapse, repeat (0).
    /// Of `template`: rule=single|multiple|max, or file=IMAGE.
    /// For Bubbles, `correlator` is the observer of Wang et al. (2011), with noise (3.7 at 240x375).
    /// Of `exemplar`: width (1), memory.
    /// Of `region`: at=72x157+168x157 and radius=PX, or file=MASK. Write at.happy=... for one category,
    /// and band=N for one band of multi-scale Bubbles.
    ///
    /// A network is `onnx:file=FILE`, with normalise=unit|imagenet|signed|bytes (or mean and sd), size=WxH,
    /// output=NAME, batch (64), answer=score|odds|choice, and class=281 for one score or class=3+8 for each category.
    #[arg(long, value_name = "SPEC")]
    pub observer: Option<ObserverSpec>,
    /// Run at the fixed contrast that gives this observer this share correct, in place of the staircase
    #[arg(long, value_name = "SHARE")]
    pub accuracy: Option<f64>,
    /// How many participants to add [default: 1]
    #[arg(long, value_name = "N")]
    pub participants: Option<usize>,
    /// Trials for each, and for each method [default: the study's]
    #[arg(long, value_name = "N")]
    pub trials: Option<usize>,
    /// Another seed gives the same participants other noise and other luck
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Put these participants in a group, for `analyze --by group`
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
    /// First remove the simulated participants that the study has
    #[arg(long)]
    pub replace: bool,
}
