//! `revcor analyze`: computes a study's results, writes them to `results/`, and reports on them.

use crate::report::{self, Page};
use crate::results::{Analyze, MapSink, Results, ResultsFolder};
use crate::{Analyzed, Context, Result, Study};

/// Analyses a study's people and its model observers, each apart.
///
/// # Errors
/// Fails if the study has no trials or its results cannot be written. Earlier results then stay as they were.
pub fn analyze(study: &Study, options: &Analyze, context: &Context<'_>) -> Result<Analyzed> {
    options.rcicr.check(study)?;
    // The lock comes first, so that nobody is removed between the reading and the writing.
    let folder = ResultsFolder::begin(&study.folder)?;
    let sink = MapSink { folder: &folder, thumbnails: report::thumbnails };
    let results = Results::compute(study, options, false, sink, context.monitor)?;
    let index = results.write(study, &options.rcicr, &folder, context.monitor)?;
    let mut summary = report::write(&results, Page::new(&study.settings.title, &folder))?;
    let report = folder.commit(&index)?.join(report::FILE);
    summary.push(format!("Report: {}", report.display()));
    Ok(Analyzed { report, summary })
}
