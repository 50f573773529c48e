//! The findings of a study. [`Results::compute`] makes them, [`Results::write`] puts their maps, tables and index in
//! `results/`, and `report/` puts them into words.

pub(crate) mod arrays;
mod backdrops;
pub(crate) mod checks;
pub(crate) mod cohort;
pub(crate) mod columns;
pub(crate) mod compute;
pub(crate) mod conditions;
pub(crate) mod conduct;
pub(crate) mod entrant;
pub(crate) mod entries;
pub(crate) mod folder;
pub(crate) mod groups;
pub(crate) mod index;
pub(crate) mod info;
pub(crate) mod job;
pub(crate) mod maps;
pub(crate) mod options;
pub(crate) mod person;
pub(crate) mod pooled;
pub(crate) mod predictor;
pub(crate) mod procedure;
pub(crate) mod rcicr;
pub(crate) mod roster;
pub(crate) mod tables;
pub(crate) mod templates;
pub(crate) mod truth;
mod weights;
mod write;

pub(crate) use backdrops::Backdrops;
pub use predictor::Reading;

pub(crate) use compute::Results;
pub use options::Analyze;
