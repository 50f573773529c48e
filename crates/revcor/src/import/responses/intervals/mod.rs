//! `revcor import intervals`: a two-interval task whose table holds the noise itself, such as pitch contours.

mod columns;
mod trials;

use std::path::{Path, PathBuf};

use columns::Columns;
use revcor_core::Shape;
use revcor_core::noise::{Draw, Shown};
use trials::Vectors;

use super::Mapping;
use crate::error::{AtPath, Blame};
use crate::files::npy::{self, Array};
use crate::import::leak::Leak;
use crate::import::mapping::{CommonMapping, Mappings};
use crate::import::report::{Report, Source};
use crate::import::screen::{self, Dropped};
use crate::import::{NOISE_FILE, SettingsText, causes, finish, grid, loading, noise};
use crate::study::Staging;
use crate::study::settings::quoted;
use crate::{Context, Error, Imported, Result};

/// Where the trials of a two-interval task are, and what their columns mean.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct IntervalsImport {
    /// Tables with a row for each sample of each interval, or folders of them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// What the tables leave open.
    #[command(flatten)]
    pub mapping: IntervalsMapping,
}

/// What the columns of a table of intervals mean, where that is not recognised.
#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize, serde::Serialize)]
#[serde(default)]
pub struct IntervalsMapping {
    /// The column of the noise, such as the pitch; or one for each sample, if an interval has one row
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    pub value: Vec<String>,
    /// The column that numbers the samples of an interval
    #[arg(long, value_name = "COLUMN")]
    pub sample: Option<String>,
    /// The column that tells the first interval from the second
    #[arg(long, value_name = "COLUMN")]
    pub interval: Option<String>,
    /// The columns that together identify a participant's trial
    #[arg(long, value_name = "COLUMN,COLUMN", value_delimiter = ',')]
    pub trial: Vec<String>,
    /// The column that is true on the chosen interval's rows, or that names the chosen interval
    #[arg(long, value_name = "COLUMN")]
    pub response: Option<String>,
    /// The response codes of the first and the second interval, if they are not the intervals' own
    #[arg(long, value_name = "FIRST,SECOND", value_delimiter = ',', allow_hyphen_values = true)]
    pub keys: Vec<String>,
    /// Participants, times, rows and other columns.
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonMapping,
}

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
        if ![0, 2].contains(&own.keys.len()) {
            return Err(Error::input(
                "--keys",
                "it needs one code for each interval",
                "Write them as FIRST,SECOND",
            ));
        }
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
        report.keep(
            Source { fields: &fields, rows: Some(&lines), options: &own, common: &own.common },
            reading,
            dropped,
        )?;
    }
    report.check(&options.mapping.common)?;
    drop(tables);

    let (samples, raw) = (vectors.samples.len(), staging.folder().join("unchecked.npy"));
    let shape = Shape::new(samples, 1).blame(options.files[0].display(), "Use fewer samples")?;
    let rows = vectors.values.len() / samples;
    npy::write(&raw, &[rows, samples], &vectors.values)?;
    let files = (options.files[0].as_path(), &*staging.folder().join(NOISE_FILE));
    let draws = noise::copy(&Array::open(&raw)?, shape, files, Leak::new(None, &[], rows, samples), monitor)?;
    std::fs::remove_file(&raw).at(&raw)?;
    let sessions = Vec::from_iter(report.batches.iter().map(|batch| &batch.session));
    causes::check((&Array::open(files.1)?, shape, files.0), (&draws, &vectors.labels), &sessions)?;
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
