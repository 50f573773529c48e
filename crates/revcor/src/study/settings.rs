//! `study.toml`, as it is written. `docs/study.md` describes each setting.

use revcor_core::bubbles::PlaneSettings;
use revcor_core::design::{Episodes, Feature, Fixation, Method, Order};
use serde::{Deserialize, Serialize};

/// The version of `study.toml` that this release writes.
pub(crate) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub format: u32,
    #[serde(default)]
    pub title: String,
    pub seed: u64,
    pub imported: Option<bool>,
    #[serde(default)]
    pub task: TaskSettings,
    #[serde(default, rename = "category")]
    pub categories: Vec<Category>,
    pub two_image: Option<super::two_image::TwoImageSettings>,
    #[serde(default, rename = "base")]
    pub bases: Vec<super::two_image::BaseSettings>,
    pub rcicr: Option<super::rcicr::RcicrSettings>,
    pub noise: NoiseSettings,
    #[serde(default, rename = "feature")]
    pub features: Vec<FeatureSettings>,
    #[serde(default)]
    pub display: DisplaySettings,
    #[serde(default)]
    pub staircase: StaircaseSettings,
    pub episodes: Option<Episodes>,
    pub planes: Option<PlaneSettings>,
    pub stop: Option<super::stop::StopSettings>,
    #[serde(default)]
    pub run: super::run::RunSettings,
    #[serde(default)]
    pub analysis: AnalysisSettings,
    #[serde(default)]
    pub exclude: super::Exclusions,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TaskSettings {
    pub trials: Option<usize>,
    pub seconds_per_trial: Option<f64>,
    pub methods: Option<Vec<Method>>,
    pub td_trials: Option<usize>,
    pub practice: Option<usize>,
    pub practice_accuracy: Option<f64>,
    pub order: Option<Order>,
    pub size: Option<Vec<usize>>,
    pub base: Option<String>,
    pub signals: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Category {
    pub name: String,
    /// Names of files or, in a study of features, tables of offsets.
    #[serde(default)]
    pub members: Vec<toml::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NoiseKind {
    White,
    Filtered,
    Subspace,
    Sinusoid,
    Gabor,
    Features,
    Bubbles,
    Recorded,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoiseSettings {
    pub kind: NoiseKind,
    pub sd: Option<f64>,
    pub exponent: Option<f64>,
    pub band: Option<[f64; 2]>,
    pub orientation: Option<[f64; 2]>,
    pub curve: Option<Vec<[f64; 2]>>,
    pub amplitudes: Option<String>,
    pub basis: Option<String>,
    pub scales: Option<usize>,
    pub strength: Option<f64>,
    pub sigma: Option<f64>,
    pub bands: Option<u8>,
    pub spacing: Option<usize>,
    pub region: Option<String>,
    pub file: Option<String>,
}

impl NoiseKind {
    /// The settings of `[noise]` that this kind takes.
    pub fn settings(self) -> &'static [&'static str] {
        match self {
            Self::White => &["kind", "sd"],
            Self::Filtered => &["kind", "sd", "exponent", "band", "orientation", "curve", "amplitudes"],
            Self::Subspace => &["kind", "sd", "basis"],
            Self::Sinusoid => &["kind", "scales", "strength"],
            Self::Gabor => &["kind", "scales", "strength", "sigma"],
            Self::Features => &["kind"],
            Self::Bubbles => &["kind", "sigma", "bands", "spacing", "region"],
            Self::Recorded => &["kind", "file"],
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum StaircaseRule {
    #[default]
    Weighted,
    UpDown,
    Fixed,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StaircaseSettings {
    pub rule: Option<StaircaseRule>,
    pub start: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub target: Option<f64>,
    pub down: Option<u32>,
    pub step: Option<f64>,
    pub first_step: Option<f64>,
    pub jitter: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AnalysisSettings {
    pub mask: Option<String>,
    pub smoothing: Option<Vec<f64>>,
    pub two_sided: Option<bool>,
    pub backdrop: Option<String>,
    pub face: Option<bool>,
    pub several_templates: Option<SeveralTemplates>,
    pub templates_for_each: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SeveralTemplates {
    #[default]
    Auto,
    Omnibus,
    Off,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FeatureSettings {
    pub name: Feature,
    pub mean: Option<f64>,
    pub sd: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Feedback {
    None,
    Beeps,
    Visual,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DisplaySettings {
    pub side: Option<usize>,
    pub magnify: Option<usize>,
    pub panels: Option<[usize; 2]>,
    pub gap: Option<usize>,
    pub fixation: Option<Fixation>,
    pub pixels_per_degree: Option<f64>,
    pub distance_cm: Option<f64>,
    pub background_cd_m2: Option<f64>,
    pub duration_ms: Option<u32>,
    pub feedback: Option<Feedback>,
}

/// The settings of a table that the file gives, by name.
pub(crate) fn given(table: &impl Serialize) -> toml::Table {
    toml::Table::try_from(table).expect("settings were read from TOML")
}

/// `text` as a TOML string.
pub(crate) fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
