//! Model observers and networks take part in a study.

mod jobs;
mod models;
mod network;
mod options;
mod participants;
mod settings;
mod spec;

pub(crate) use jobs::{SimulationJob, from_text, outcome, to_text};
pub(crate) use models::{Models, rehearse};
pub(crate) use network::NetworkObserver;
pub use options::Simulation;
pub(crate) use participants::NewParticipants;
pub use settings::ObserverSpec;
pub(crate) use settings::PLACE;
pub(crate) use spec::Model;
