//! Model observers and networks take part in a study.

pub(crate) mod jobs;
mod models;
pub(crate) mod network;
mod options;
mod participants;
mod settings;
mod spec;

pub(crate) use models::{Models, rehearse};
pub use options::Simulation;
pub(crate) use participants::NewParticipants;
pub use settings::ObserverSpec;
pub(crate) use settings::PLACE;
pub(crate) use spec::Model;
