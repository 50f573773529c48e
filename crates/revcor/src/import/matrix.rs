//! `revcor import matrix`: any additive noise as an array, and a table with a row for each of its trials.

use std::path::{Path, PathBuf};

use revcor_core::design::{Record, Trial};
use revcor_core::noise::Draw;

use super::codes::{Codes, check_numbers};
use super::leak::Leak;
use super::names::Role;
use super::noise;
use super::rows::{self, Gatherer};
use super::signals::Signals;
use super::{NOISE_FILE, Scenery, SettingsText, categories, causes, check_size, finish};
use crate::files::npy::{self, Array};
use crate::files::table::{Column, Row, Table};
use crate::store::Session;
use crate::study::settings::quoted;
use crate::study::{Staging, sample_shape};
use crate::{Error, Monitor, Result, wording};

const SIGNALS_FILE: &str = "signals.npy";

/// Where noise and responses are, and what they mean.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct MatrixImport {
    /// The noise alone, as trials x samples or trials x height x width
    #[arg(long, value_name = "FILE.npy")]
    pub noise: PathBuf,
    /// A table with a row for each trial and the column response, or value for a number; optionally participant, signal, contrast
    /// and category
    #[arg(long, value_name = "FILE")]
    pub responses: PathBuf,
    /// The signals that the column `signal` counts, from 0
    #[arg(long, value_name = "FILE.npy")]
    pub signals: Option<PathBuf>,
    /// Which of two response codes the image speaks for, unless they are 0 and 1 or -1 and 1
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// Response codes that mean that there was no answer
    #[arg(long, value_name = "CODE", value_delimiter = ',', allow_hyphen_values = true)]
    pub no_answer: Vec<String>,
    /// All codes that are categories, if some are rare or look like a code for no answer
    #[arg(long, value_name = "CODE,CODE", value_delimiter = ',', allow_hyphen_values = true)]
    pub categories: Vec<String>,
    /// The mask and the backdrop.
    #[command(flatten)]
    pub scenery: Scenery,
}

/// Makes a study of noise and responses in `folder`.
///
/// # Errors
/// Fails if the folder already holds a study, if a file is wrong, or if the files do not fit each other.
pub fn matrix(folder: &Path, options: &MatrixImport, monitor: &dyn Monitor) -> Result<()> {
    let staging = Staging::new(folder)?;
    let array = Array::open(&options.noise)?;
    let shape = sample_shape(&array, &options.noise)?;
    check_size(options.noise.display(), 0, array.dimensions()[0])?;
    let signals = options.signals.as_deref().map(|path| Signals::read(path, shape)).transpose()?;
    let mut responses = Responses::read(options, signals.as_ref(), monitor)?;
    check_row_count(responses.rows, &array, options)?;
    let place = format!("{}, column `response`", options.responses.display());
    let (categories, lines) =
        categories::name(&mut responses.sessions, responses.codes, options.positive.as_deref(), &place)?;

    let mut text = SettingsText {
        noise: vec![("kind", quoted("recorded")), ("file", quoted(NOISE_FILE))],
        analysis: options.scenery.store(&staging, shape)?,
        ..SettingsText::default()
    };
    let leak = Leak::new(signals.as_ref(), &responses.sessions, responses.rows, shape.samples());
    let draws =
        noise::copy(&array, shape, (&options.noise, &staging.folder().join(NOISE_FILE)), leak, monitor)?;
    causes::check((&array, shape, &options.noise), (&draws, &[]), &Vec::from_iter(&responses.sessions))?;
    let repeats = (0..).zip(&draws).filter(|&(row, draw)| draw.row() != row).count();
    for record in responses.sessions.iter_mut().flat_map(|session| &mut session.records) {
        record.trial.draw = draws[record.trial.draw.row()].clone();
    }
    if let Some(signals) = &signals {
        npy::write(
            &staging.folder().join(SIGNALS_FILE),
            &[vec![signals.count()], shape.dimensions()].concat(),
            signals.values(),
        )?;
        text.task.push(("signals", quoted(SIGNALS_FILE)));
    }
    finish(staging, text, &categories, &responses.sessions)?;

    monitor.say(&format!("Noise: {} of {shape}.", wording::count(draws.len(), "row")));
    if repeats > 0 {
        monitor.say(&format!(
            "{} repeat an earlier one or its negative; the tests count each only once.",
            wording::count(repeats, "row")
        ));
    }
    responses.lines.iter().chain(&lines).for_each(|line| monitor.say(line));
    Ok(())
}

fn check_row_count(rows: usize, array: &Array, options: &MatrixImport) -> Result<()> {
    let dimensions = array.dimensions();
    if rows == dimensions[0] {
        return Ok(());
    }
    let cause = format!(
        "it has {}, but {} has {} (its shape is {dimensions:?})",
        wording::count(rows, "row"),
        options.noise.display(),
        wording::count(dimensions[0], "trial")
    );
    let fix = if dimensions[1..].contains(&rows) {
        "Save the array with trials on its first axis"
    } else {
        "Give one row for each trial of the array, in its order, with NA where there was no answer"
    };
    Err(Error::input(options.responses.display(), cause, fix))
}

struct Responses {
    sessions: Vec<Session>,
    /// All rows, with or without an answer.
    rows: usize,
    codes: Codes,
    lines: Vec<String>,
}

impl Responses {
    fn read(options: &MatrixImport, signals: Option<&Signals>, monitor: &dyn Monitor) -> Result<Self> {
        let has_answers = |table: &Table| {
            Ok(rows::usual(table, Role::Response)?.is_some() || table.column("value")?.is_some())
        };
        let mut table = rows::open(&options.responses, &["response"], has_answers)?;
        let response = rows::usual(&table, Role::Response)?.map(|(column, _)| column);
        let value = rows::value_column(&table, response)?;
        let [signal, contrast, category] =
            [table.column("signal")?, table.column("contrast")?, table.column("category")?];
        if signal.is_none() && signals.is_some_and(|signals| signals.count() > 1) {
            return Err(Error::input(
                options.responses.display(),
                "there is no column `signal`",
                "Add one that says which of --signals each trial showed, from 0",
            ));
        }
        let mut gatherer = Gatherer::new(&table, &[response, value, signal, contrast, category])?;
        let (mut codes, mut rows) = (Codes::listed(&options.categories), 0);
        let silent = Codes::listed(&options.no_answer);
        while let Some(row) = table.next_row()? {
            rows += 1;
            let is_answer =
                |column: &Column| options.no_answer.is_empty() || silent.find(row.text(*column)).is_none();
            let response = response.filter(is_answer).map_or(Ok(None), |column| codes.read(&row, column))?;
            let value = value.filter(is_answer).map_or(Ok(None), |column| row.single(column))?;
            if response.is_none() && value.is_none() {
                gatherer.skip();
                continue;
            }
            let empty = |column| {
                row.error(column, "the cell has no number", "Fill it on every row that has a response")
            };
            let trial = Trial {
                signal: signal
                    .map_or(Ok(signals.map(|_| 0)), |column| signal_index(&row, column, signals))?,
                category: category.map_or(Ok(None), |column| codes.read(&row, column))?,
                level: contrast.map_or(Ok(1.0), |column| row.single(column)?.ok_or_else(|| empty(column)))?,
                plan: None,
                draw: Draw::Row { index: rows as u32 - 1, negated: false },
            };
            let correct = trial.category.zip(response).map(|(right, given)| right == given);
            gatherer.add(&row, Record { trial, response, value, correct, seconds: None })?;
        }
        let (sessions, lines) = gatherer.finish(&options.responses, monitor)?;
        let values = sessions.iter().flat_map(|session| &session.records).filter_map(|record| record.value);
        check_numbers(values, options.responses.display())?;
        Ok(Self { sessions, rows, codes, lines })
    }
}

/// An empty cell is a trial without a signal.
fn signal_index(row: &Row<'_>, column: Column, signals: Option<&Signals>) -> Result<Option<u32>> {
    let Some(index) = row.whole(column)? else { return Ok(None) };
    let count = signals.map_or(i64::from(u32::MAX), |signals| signals.count() as i64);
    if (0..count).contains(&index) {
        return Ok(Some(index as u32));
    }
    let known = signals.map_or_else(String::new, |_| format!("; --signals has 0 to {}", count - 1));
    Err(row.error(
        column,
        format!("there is no signal {index}{known}"),
        "Count from 0, and give trials without a signal one that is all zeros",
    ))
}
