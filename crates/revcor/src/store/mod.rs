//! `trials.db`: every trial of every participant, in SQLite. Each change is one transaction.

pub(crate) mod arrays;
mod connect;
mod draws;
mod fingerprint;
pub(crate) mod live;
pub(crate) mod merge;
mod participants;
mod rows;
mod schema;
pub(crate) mod traces;
mod trials;

pub(crate) use connect::{Access, Store};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use rows::{Attributes, NewSession, ObserverEntry, Participant, Source};
