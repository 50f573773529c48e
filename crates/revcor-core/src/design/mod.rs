//! Tasks, and the samplers and staircases that choose their trials.

mod ceiling_floor;
mod episodes;
mod guessing;
mod rating;
mod repeats;
mod sampler;
mod session;
mod staircase;
mod task;
mod two_image_sampler;

pub use ceiling_floor::{AccuracyRange, had_further_staircase};
pub use episodes::{EpisodeSampler, Episodes};
pub(crate) use guessing::GuessingRates;
pub use rating::{RatedImages, RatingSampler, balanced_order};
pub use repeats::RepeatSampler;
pub use sampler::{Order, Sampler, UniformSampler};
pub use session::{Session, SessionPart};
pub use staircase::{Rule, Staircase};
pub use task::{MAX_CATEGORIES, Signal, Task};
pub use two_image_sampler::TwoImageSampler;
