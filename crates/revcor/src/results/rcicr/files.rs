//! What rcicr's results are made from, and where they go.

use revcor_core::PatchSet;

use super::options::RcicrResults;
use crate::files::FileNames;
use crate::results::folder::ResultsFolder;
use crate::results::info::StudyInfo;
use crate::store::Source;

/// What all of these results are made from, and where they go.
pub(crate) struct RcicrFiles<'a> {
    pub(super) study: &'a StudyInfo,
    /// The pixels that are analysed, unless all are.
    pub(super) region: Option<&'a [bool]>,
    pub(super) fields: PatchSet<'a>,
    pub(super) source: Source,
    pub(super) options: &'a RcicrResults,
    pub(super) folder: &'a ResultsFolder,
}

impl RcicrFiles<'_> {
    /// A file's path in the results.
    pub(super) fn file(&self, name: &str) -> String {
        format!("{}/{name}", if self.source == Source::Human { "rcicr" } else { "rcicr-simulated" })
    }

    /// A base is named only where the study has several.
    pub(super) fn base_name(&self, base: Option<usize>) -> Option<&str> {
        let names = &self.study.base_names;
        base.filter(|_| names.len() > 1).map(|base| names[base].as_str())
    }

    /// What each base adds to the names of files.
    pub(super) fn base_stems(&self) -> Vec<String> {
        let (bases, mut names) = (&self.study.base_names, FileNames::default());
        bases
            .iter()
            .map(|name| if bases.len() > 1 { format!("-{}", names.make(name)) } else { String::new() })
            .collect()
    }
}
