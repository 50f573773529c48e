//! `revcor import intervals`: a two-interval task whose table holds the noise itself, such as pitch contours.

mod columns;
mod options;
mod trials;

use std::path::Path;

use revcor_core::{Draw, Shape, Shown};

use super::options::Mapping;
use crate::error::{AtPath, Blame, refuse_if};
use crate::files::{Array, npy, quoted};
use crate::import::leak::Leak;
use crate::import::mapping::Mappings;
use crate::import::new_study::{NOISE_FILE, SettingsText, finish};
use crate::import::report::Report;
use crate::import::screen::{self, Dropped};
use crate::import::{causes, grid, loading, noise};
use crate::study::Staging;
use crate::{Context, Imported, Result};
use columns::Columns;
use trials::Vectors;

pub use options::{IntervalsImport, IntervalsMapping};

/// Makes a study of two-interval trials in `folder`.
///
/// # Errors
/// Fails if the folder already holds a study, or if a table is wrong or can be read in more than one way.
pub fn intervals(folder: &Path, options: &IntervalsImport, context: &Context<'_>) -> Result<Imported> {
    let monitor = context.monitor;
    let staging = Staging::new(folder)?;
    let mappings = Mappings::find(&options.mapping.common, &staging.folder())?;
    let (mut report, mut vectors) = (Report::default(), Vectors::default());
    let tables;
    (tables, report.skipped) = loading::load_all(&loading::gather(&options.files)?, None, monitor)?;
    for group in loading::alike(&tables) {
        let ((fields, mut lines), mut dropped) = (grid::spread(&group), Dropped::default());
        let own = mappings.given(&options.mapping, &fields)?;
        let cause = "it needs one code for each interval";
        refuse_if(![0, 2].contains(&own.keys.len()), "--keys", cause, "Write them as FIRST,SECOND")?;
        // A folder may hold results and notes too.
        if Columns::interval(&fields, &own).is_none() && !options.files.contains(&group[0].origin().path) {
            report.skipped.push(Columns::lacks(&fields, "tells the intervals apart", "--interval"));
            continue;
        }
        screen::screen(&fields, &mut lines, &own.common, &mut dropped)?;
        if lines.is_empty() {
            report.skipped.push(screen::none_left(&fields, &dropped));
            continue;
        }
        let mapping = Mapping {
            response: Vec::from_iter(own.response.clone()),
            common: own.common.clone(),
            ..Mapping::default()
        };
        let reading = trials::read(&fields, &lines, &own, &mapping, &mut vectors)?;
        report.keep(&fields, Some(&lines), &own, &own.common, reading, dropped)?;
    }
    report.check(&options.mapping.common)?;
    drop(tables);

    let (samples, raw) = (vectors.samples.len(), staging.folder().join("unchecked.npy"));
    let shape = Shape::new(samples, 1).blame(&options.files[0], "Use fewer samples")?;
    let rows = vectors.values.len() / samples;
    npy::write(&raw, &[rows, samples], &vectors.values)?;
    let (source, target) = (&options.files[0], &staging.folder().join(NOISE_FILE));
    let draws = noise::copy(
        &Array::open(&raw)?,
        shape,
        source,
        target,
        Leak::new(None, &[], rows, samples),
        monitor,
    )?;
    std::fs::remove_file(&raw).at(&raw)?;
    let sessions = Vec::from_iter(report.batches.iter().map(|batch| &batch.session));
    causes::check(&Array::open(target)?, shape, source, &draws, &vectors.labels, &sessions)?;
    for record in report.batches.iter_mut().flat_map(|batch| &mut batch.session.records) {
        let Draw::Lineup(lineup) = &mut record.trial.draw else { continue };
        for image in &mut lineup.images {
            let draw = &draws[image.row as usize];
            *image =
                Shown { row: draw.row() as u32, negated: matches!(draw, Draw::Row { negated: true, .. }) };
        }
    }
    let text = SettingsText {
        two_image: vec![("format", quoted("intervals"))],
        ..SettingsText::of_recorded_noise()
    };
    let study = text.open(&staging, &["chosen", "not chosen"])?;
    finish(staging, study, report, monitor)
}
