//! A study is a folder: `study.toml`, its images, and `trials.db`.

mod as_shown;
pub(crate) mod describe;
mod design;
mod exclude;
mod features;
mod fingerprint;
mod folder;
mod image_names;
mod level;
mod load;
mod loader;
mod members;
mod noise;
mod open;
mod parse;
pub(crate) mod rcicr;
mod recording;
pub(crate) mod run;
pub(crate) mod schedule;
mod sessions;
pub(crate) mod settings;
mod staging;
pub(crate) mod stop;
mod two_image;

pub use as_shown::restore;
pub(crate) use design::{Design, Stimuli};
pub use exclude::Exclusions;
pub(crate) use image_names::ImageNames;
pub(crate) use level::usual_bubbles;
pub(crate) use recording::sample_shape;
pub use settings::TrialFormat;
pub(crate) use staging::Staging;
pub(crate) use two_image::MAX_BASES;

pub use folder::Study;
pub(crate) use folder::check_folder;
pub(crate) use settings::{MAX_PARTICIPANTS, MAX_TRIALS, SETTINGS_FILE, STORE_FILE};
