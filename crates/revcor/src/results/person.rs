//! One participant's results.

use revcor_core::{Quality, Record, TestResult, WeightedSums};

use super::double_pass::Consistency;
use super::index::Index;

/// What is kept of one participant once the maps are on disk.
pub(crate) struct Person {
    pub name: String,
    /// What their files are named after.
    pub stem: String,
    pub group: Option<String>,
    pub infoval: Option<f64>,
    pub observer: Option<String>,
    pub records: Vec<Record>,
    pub quality: Quality,
    pub consistency: Option<Consistency>,
    pub summary: Summary,
}

pub(crate) struct Summary {
    pub signal_test: TestResult,
    pub answers_vary: bool,
    /// The highest tested z, and the marked samples, over all maps.
    pub peak: f32,
    pub marked: usize,
    /// The categories that can show nothing, and why.
    pub out_of_range: Vec<String>,
    /// Small figures of the maps; none for participants past the report's limit.
    pub thumbnails: Vec<String>,
    /// What their estimates are made from, until those are written.
    pub(super) sums: WeightedSums,
    /// Their maps, tests and notes.
    pub index: Index,
}

impl Person {
    pub fn is_network(&self) -> bool {
        matches!(self.observer.as_ref().and_then(|spec| spec.split(':').next()), Some("onnx" | "function"))
    }
}
