//! `revcor import matrix`: any additive noise as an array, and a table with a row for each of its trials.

use std::path::{Path, PathBuf};

use revcor_core::design::{Record, Trial};
use revcor_core::noise::Draw;

use super::codes::Codes;
use super::leak::Leak;
use super::names::Role;
use super::noise::{self};
use super::rows::{self, Gatherer, renumber};
use super::signals::Signals;
use super::{NOISE_FILE, Scenery, SettingsText, finish};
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
    let signals = options.signals.as_deref().map(|path| Signals::read(path, shape)).transpose()?;
    let mut responses = Responses::read(options, signals.as_ref(), monitor)?;
    check_row_count(responses.rows, &array, options)?;
    let categories = responses.name_categories(options, monitor)?;

    let mut text = SettingsText {
        noise: vec![("kind", quoted("recorded")), ("file", quoted(NOISE_FILE))],
        analysis: options.scenery.store(&staging, shape)?,
        ..SettingsText::default()
    };
    let leak = Leak::new(signals.as_ref(), &responses.sessions, responses.rows, shape.samples());
    let draws =
        noise::copy(&array, shape, (&options.noise, &staging.folder().join(NOISE_FILE)), leak, monitor)?;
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
    responses.lines.iter().for_each(|line| monitor.say(line));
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
        let (mut codes, mut rows) = (Codes::default(), 0);
        while let Some(row) = table.next_row()? {
            rows += 1;
            let response = response.map_or(Ok(None), |column| codes.read(&row, column))?;
            let value = rows::value(&row, value)?;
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
                level: contrast.map_or(Ok(1.0), |column| row.real(column)?.ok_or_else(|| empty(column)))?
                    as f32,
                plan: None,
                draw: Draw::Row { index: rows as u32 - 1, negated: false },
            };
            let correct = trial.category.zip(response).map(|(right, given)| right == given);
            gatherer.add(&row, Record { trial, response, value, correct, seconds: None })?;
        }
        let (sessions, lines) = gatherer.finish(&options.responses, monitor)?;
        Ok(Self { sessions, rows, codes, lines })
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.sessions.iter().flat_map(|session| &session.records)
    }

    /// Orders the categories, with the positive one of two first, and gives their names.
    fn name_categories(&mut self, options: &MatrixImport, monitor: &dyn Monitor) -> Result<Vec<String>> {
        let place = format!("{}, column `response`", options.responses.display());
        if self.records().all(|record| record.response.is_none()) {
            // A number is neither right nor wrong. What was shown still counts, through `signal`.
            let records = self.sessions.iter_mut().flat_map(|session| &mut session.records);
            records.for_each(|record| {
                (record.trial.signal, record.trial.category) =
                    (record.trial.signal.or(record.trial.category), None)
            });
            return Ok(["higher", "lower"].map(str::to_owned).into());
        }
        let (mut answered, mut shown) =
            (vec![0; self.codes.names().len()], vec![0; self.codes.names().len()]);
        for record in self.records() {
            record.response.iter().for_each(|&code| answered[code as usize] += 1);
            record.trial.category.iter().for_each(|&code| shown[code as usize] += 1);
        }
        let never_shown: Vec<&String> = self
            .codes
            .names()
            .iter()
            .zip(&shown)
            .filter(|&(_, &count)| count == 0)
            .map(|(name, _)| name)
            .collect();
        if !never_shown.is_empty() && shown.len() > 2 && never_shown.len() < shown.len() {
            let cause = format!(
                "it has {}, which `category` never has",
                wording::list(never_shown.iter().map(|name| format!("`{name}`")))
            );
            return Err(Error::input(
                place,
                cause,
                "Use the same codes in both columns, and NA where there was no answer",
            ));
        }
        let positive = self.positive(options.positive.as_deref(), &place)?;
        let (names, places) = self.codes.ordered(positive);
        let counts = self.codes.names().iter().zip(answered.iter().chain([&0]));
        self.lines.push(format!(
            "Responses: {}.",
            wording::list(
                counts.map(|(name, count)| format!("`{name}` on {}", wording::count(*count, "trial")))
            )
        ));
        if names.len() == 2 {
            self.lines.push(format!("The image is `{}` minus `{}`.", names[0], names[1]));
        } else if let Some(rare) = answered.iter().position(|&count| count * 10 * names.len() < self.rows) {
            let name = &self.codes.names()[rare];
            monitor.warn(&format!("`{name}` is rare, and counts as a category. If it stands for no answer, write NA and import again."));
        }
        renumber(&mut self.sessions, &places);
        Ok(names)
    }

    fn positive(&mut self, given: Option<&str>, place: &str) -> Result<Option<u32>> {
        let found = wording::list(self.codes.ordered(None).0.iter().map(|name| format!("`{name}`")));
        let is_within = |pair: [&str; 2]| self.codes.names().iter().all(|name| pair.contains(&name.as_str()));
        let usual_pair = [["1", "0"], ["1", "-1"]].into_iter().find(|&pair| is_within(pair));
        for code in usual_pair.into_iter().flatten() {
            self.codes.add(code);
        }
        match (self.codes.names().len(), given.or(usual_pair.map(|pair| pair[0]))) {
            (1, _) => Err(Error::input(
                place,
                format!("every response is {found}"),
                "Check the column; an image needs two different answers",
            )),
            (2, None) => Err(Error::input(
                place,
                format!("the codes are {found}"),
                "Say with --positive which of them the image should speak for",
            )),
            (2, Some(code)) => self.codes.find(code).map(Some).ok_or_else(|| {
                Error::input("--positive", format!("no response is `{code}`"), format!("Give one of {found}"))
            }),
            (_, None) => Ok(None),
            (_, Some(_)) => Err(Error::input(
                place,
                format!("--positive needs two codes, and there are {found}"),
                "Write NA where there was no answer, or leave --positive out to set each against the rest",
            )),
        }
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
