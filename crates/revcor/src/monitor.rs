//! How a command tells the user what it does.

/// Receives a command's progress, results and warnings. Every method does nothing by default.
pub trait Monitor: Sync {
    /// A step of `total` units begins.
    fn start(&self, _step: &str, _total: usize) {}

    /// More units of the step are done. This is called from any thread.
    fn advance(&self, _units: usize) {}

    /// A line of results.
    fn say(&self, _line: &str) {}

    /// Something is allowed but probably not what the user wants.
    fn warn(&self, _warning: &str) {}
}

/// Ignores everything.
pub struct Silent;

impl Monitor for Silent {}
