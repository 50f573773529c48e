//! Why tables of responses gave no trials.

use crate::Error;
use crate::import::grid::Fields;

/// Why tables gave no trials.
pub(super) enum Failure {
    /// They have no stimuli or no responses, and may not be meant to.
    Lacks(Error),
    Wrong(Error),
    /// Their codes usually mean something else than they did in an earlier import.
    Contradicts(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Wrong(error)
    }
}

pub(super) fn lacks_response(fields: &Fields) -> Error {
    let fix = "Name it with --response COLUMN or, if each stimulus has a column, name those with --columns \"NAME_#\"";
    fields.error(format!("no column has the responses; the columns are {}", fields.listed()), fix)
}
