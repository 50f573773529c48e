//! `revcor import`: a study from trials that were run elsewhere.

mod arrays;
mod batches;
mod bubbles;
mod categories;
mod causes;
mod codes;
mod conditions;
mod extras;
mod grid;
mod leak;
mod loading;
mod mapping;
mod matrix;
mod memo;
mod names;
mod noise;
mod numbering;
mod people;
mod rcicr;
mod report;
mod responses;
mod scenery;
mod screen;
mod sessions;
mod signals;
mod times;

pub use arrays::{ArraysImport, arrays};
use askama::Template;
pub use bubbles::{BubblesImport, BubblesMapping, bubbles};
pub use mapping::CommonMapping;
pub use matrix::{MatrixImport, MatrixMapping, matrix};
pub use numbering::Counting;
pub use rcicr::{RcicrImport, rcicr};
pub use responses::{
    Graded, IntervalsImport, IntervalsMapping, Mapping, ResponsesImport, intervals, responses,
};
use revcor_core::Shape;
pub use scenery::Scenery;

pub use crate::store::merge::SameId;
use crate::study::settings::quoted;
use crate::study::{MAX_PARTICIPANTS, MAX_TRIALS, Staging};
use crate::{Error, Imported, Monitor, Place, Result, wording};

const NOISE_FILE: &str = "noise.npy";

/// Reads `WxH`, or one number for a line of samples.
///
/// # Errors
/// Fails if the text is neither, or if the size is past the limit.
pub fn parse_size(text: &str) -> std::result::Result<Shape, String> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, "1"));
    match (width.trim().parse(), height.trim().parse()) {
        (Ok(width), Ok(height)) => Shape::new(width, height).map_err(|error| error.to_string()),
        _ => Err("write the width and the height, like 128x128".to_owned()),
    }
}

/// Refuses more people or trials than a study may have.
fn check_size(place: impl Into<Place>, people: usize, trials: usize) -> Result<()> {
    let (most, things, fix) = match () {
        () if people > MAX_PARTICIPANTS => {
            (MAX_PARTICIPANTS, "participants", "Check that their column names people, and not trials")
        }
        () if trials > MAX_TRIALS => (MAX_TRIALS, "trials", "Split them among several studies"),
        () => return Ok(()),
    };
    Err(Error::input(
        place,
        format!("there are more {things} than the limit of {}", wording::thousands(most)),
        fix,
    ))
}

/// The lines of an imported study's `study.toml`, with values as TOML.
#[derive(Default, Template)]
#[template(path = "imported.toml", escape = "none")]
struct SettingsText {
    title: String,
    two_image: Vec<(&'static str, String)>,
    task: Vec<(&'static str, String)>,
    categories: Vec<String>,
    noise: Vec<(&'static str, String)>,
    analysis: Vec<(&'static str, String)>,
}

impl SettingsText {
    /// Opens the new study that these settings describe.
    fn open(self, staging: &Staging, categories: &[impl AsRef<str>]) -> Result<crate::Study> {
        let categories = categories.iter().map(|name| quoted(name.as_ref())).collect();
        staging.open(&Self { title: quoted(&staging.title()), categories, ..self }.to_string())
    }

    fn of_recorded_noise() -> Self {
        Self { noise: vec![("kind", quoted("recorded")), ("file", quoted(NOISE_FILE))], ..Self::default() }
    }
}

/// Stores the trials in a new study, moves it into place, and gives the account of what was read.
fn finish(
    staging: Staging,
    study: crate::Study,
    mut report: report::Report,
    monitor: &dyn Monitor,
) -> Result<Imported> {
    report.store(&study, &CommonMapping::default(), monitor)?;
    // Some systems cannot move a folder while a file in it is open.
    drop(study);
    staging.commit().map(|()| report.conclude(monitor))
}
