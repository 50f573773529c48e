//! Participants and observers, on their way into the store and out of it.

use revcor_core::Record;
use rusqlite::Row;
use rusqlite::types::FromSqlError;
use serde::de::DeserializeOwned;

/// Who answered. The two are never pooled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, Default)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    #[default]
    Human,
    Simulated,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Human => "human",
            Self::Simulated => "simulated",
        }
    }
}

/// A model observer as it was run.
pub(crate) struct ObserverEntry {
    pub spec: String,
    /// The maps of [`revcor_core::observer::Observer::truth`], one after another.
    pub truth: Vec<f32>,
}

/// What is known of a participant, by name: a group, a condition, or an answer to a question.
pub(crate) type Attributes = std::collections::BTreeMap<String, String>;

/// One participant's trials, on their way in.
#[derive(Default)]
pub(crate) struct NewSession {
    pub name: String,
    pub records: Vec<Record>,
    /// For each trial, the user's other columns as a JSON object; empty if there are none.
    pub extras: Vec<String>,
    pub attributes: Attributes,
}

pub(crate) struct Participant {
    pub(super) id: i64,
    pub name: String,
    pub source: Source,
    pub observer: Option<i64>,
    pub attributes: Attributes,
    pub trials: usize,
    /// Whether the trials were made with the study's design as it is now.
    pub is_current: bool,
}

impl Participant {
    /// A person of the present design.
    pub(super) fn person(id: i64, name: String, attributes: Attributes, trials: usize) -> Self {
        Self { id, name, source: Source::Human, observer: None, attributes, trials, is_current: true }
    }
}

pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("names and numbers")
}

pub(super) fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(FromSqlError::other)?)
}
