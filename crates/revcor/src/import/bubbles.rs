//! `revcor import bubbles`: where the bubbles were on each trial, and whether the answer was right.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use revcor_core::Shape;
use revcor_core::design::{Record, Trial};
use revcor_core::noise::{Bubbles, Centre, Draw, MAX_BUBBLES};

use super::codes::Codes;
use super::names::Role;
use super::rows::{self, Gatherer, renumber};
use super::{Scenery, SettingsText, finish, parse_size};
use crate::error::Blame;
use crate::files::pictures;
use crate::files::table::{Column, Row, Table};
use crate::store::Session;
use crate::study::Staging;
use crate::study::settings::quoted;
use crate::{Error, Monitor, Result, wording};

/// Where Bubbles data are, and what they mean.
#[derive(Clone, Debug, clap::Args)]
pub struct BubblesImport {
    /// A table with the columns participant, correct, x and y, and perhaps category and response. x and y are
    /// space-separated lists of the bubbles' centres, in pixels from 0 at the top left
    pub file: PathBuf,
    /// The size of the stimuli
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Shape,
    /// A bubble's standard deviation in pixels
    #[arg(long, value_name = "PX")]
    pub sigma: f64,
    /// All values of the column category, if some are rare
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',', allow_hyphen_values = true)]
    pub categories: Vec<String>,
    /// The mask and the backdrop.
    #[command(flatten)]
    pub scenery: Scenery,
}

/// Makes a study of Bubbles data in `folder`.
///
/// # Errors
/// Fails if the folder already holds a study, or, naming the row, if the table is wrong.
pub fn bubbles(folder: &Path, options: &BubblesImport, monitor: &dyn Monitor) -> Result<()> {
    let shape = options.size;
    Bubbles::new(shape, options.sigma).blame("--sigma", "Give the standard deviation in pixels")?;
    let staging = Staging::new(folder)?;
    let analysis = options.scenery.store(&staging, shape)?;

    let is_complete = |table: &Table| {
        let has = |name| table.column(name).map(|column| column.is_some());
        Ok(rows::usual(table, Role::Participant)?.is_some()
            && has("x")?
            && has("y")?
            && (has("correct")? || has("value")?))
    };
    let mut table = rows::open(&options.file, &["participant", "correct", "x", "y"], is_complete)?;
    let [x, y] = [table.required("x")?, table.required("y")?];
    let [correct, category] = [table.column("correct")?, table.column("category")?];
    let value = rows::value_column(&table, correct)?;
    let mut gatherer = Gatherer::new(&table, &[correct, value, Some(x), Some(y), category])?;
    if category.is_none() && !options.categories.is_empty() {
        table.required("category")?;
    }
    let (mut codes, mode, band) =
        (Codes::listed(&options.categories), table.column("mode")?, table.column("bubble_bands")?);
    let (response, mut answers) = (table.column("response")?.filter(|_| category.is_some()), HashMap::new());
    while let Some(row) = table.next_row()? {
        if let Some(mode) = mode.filter(|&mode| ["explore", "exploit", "practice"].contains(&row.text(mode)))
        {
            return Err(row.error(
                mode,
                "this trial's bubbles were not uniform, so no test is valid on it",
                "Keep only the rows whose mode is `scheduled`",
            ));
        }
        if let Some(band) = band {
            return Err(row.error(
                band,
                "these are bubbles of several bands",
                "Analyse them in the study that they came from",
            ));
        }
        let (correct, value) = (
            correct.map_or(Ok(None), |column| row.flag(column))?,
            value.map_or(Ok(None), |column| row.single(column))?,
        );
        if correct.is_none() && value.is_none() {
            gatherer.skip();
            continue;
        }
        let named = |column| {
            codes
                .read(&row, column)?
                .ok_or_else(|| row.error(column, "the cell is empty", "Name the category on every row"))
        };
        let (category, centres) = (category.map(named).transpose()?, centres(&row, x, y, shape)?);
        let trial = Trial {
            signal: None,
            category,
            level: centres.len() as f32,
            draw: Draw::Centres(centres),
            plan: None,
        };
        let unseen = answers.len() as u32;
        let response = response.map(|column| *answers.entry(row.text(column).to_owned()).or_insert(unseen));
        gatherer.add(&row, Record { trial, response, value, correct, seconds: None })?;
    }
    let (mut sessions, mut lines) = gatherer.finish(&options.file, monitor)?;
    let mut counts = vec![0; codes.names().len()];
    for record in sessions.iter().flat_map(|session| &session.records) {
        record.trial.category.iter().for_each(|&code| counts[code as usize] += 1);
    }
    if let Some(code) = codes.rare(&counts) {
        let place = format!("{}, column `category`", options.file.display());
        codes.refuse(code, &counts, &place, "If it is a slip, correct it")?;
    }
    if response.is_some() && name_answers(&mut sessions, &answers, codes.names()) {
        lines.push("The column `response` names the answers, which show what people guess.".to_owned());
    }
    let (categories, places) = codes.ordered(None);
    renumber(&mut sessions, &places);
    check_places(&sessions, options, monitor)?;

    let text = SettingsText {
        task: vec![("size", format!("[{}, {}]", shape.width(), shape.height()))],
        noise: vec![("kind", quoted("bubbles")), ("sigma", options.sigma.to_string())],
        analysis,
        ..SettingsText::default()
    };
    finish(staging, text, &categories, &sessions)?;
    lines.iter().for_each(|line| monitor.say(line));
    if !categories.is_empty() {
        monitor.say(&format!("Categories: {}.", wording::list(&categories)));
    }
    Ok(())
}

/// Turns the responses, numbered as in `answers`, into categories. They show what people say when unsure. Unless they
/// agree with `correct` on every trial they are something else, such as keys, and stay only among the other columns.
/// It says whether they agree.
fn name_answers(sessions: &mut [Session], answers: &HashMap<String, u32>, categories: &[String]) -> bool {
    let named: HashMap<u32, u32> =
        (0..).zip(categories).filter_map(|(category, name)| Some((*answers.get(name)?, category))).collect();
    let mut agree = true;
    for record in sessions.iter_mut().flat_map(|session| &mut session.records) {
        record.response = record.response.and_then(|answer| named.get(&answer).copied());
        agree &= record.correct == Some(record.response == record.trial.category);
    }
    sessions
        .iter_mut()
        .flat_map(|session| &mut session.records)
        .filter(|_| !agree)
        .for_each(|record| record.response = None);
    agree
}

fn centres(row: &Row<'_>, x: Column, y: Column, shape: Shape) -> Result<Box<[Centre]>> {
    let pixels = |column: Column, length: usize| -> Result<Vec<u32>> {
        let pixel = |value: f64| {
            if (0.0..length as f64).contains(&value) || (-0.5..0.0).contains(&value) {
                return Ok((value.round() as u32).min(length as u32 - 1));
            }
            let fix =
                "Count pixels from 0 (subtract 1 from MATLAB's or R's), and give --size as width x height";
            Err(row.error(
                column,
                format!("{value} is outside the image, which runs from 0 to {}", length - 1),
                fix,
            ))
        };
        row.reals(column)?.into_iter().map(pixel).collect()
    };
    let (xs, ys) = (pixels(x, shape.width())?, pixels(y, shape.height())?);
    if xs.len() != ys.len() {
        let cause = format!("it has {}, but `x` has {}", wording::count(ys.len(), "value"), xs.len());
        return Err(row.error(
            y,
            cause,
            "Give one x and one y for each bubble; the file may have been cut off",
        ));
    }
    if xs.len() > MAX_BUBBLES {
        return Err(row.error(
            x,
            format!("there are over {MAX_BUBBLES} bubbles"),
            "List the bubbles' centres, not a mask's pixels",
        ));
    }
    Ok(xs.into_iter().zip(ys).map(|(x, y)| Centre::at(x, y)).collect())
}

/// Catches coordinates that are in range but in another unit or order, which would give a plausible map.
fn check_places(sessions: &[Session], options: &BubblesImport, monitor: &dyn Monitor) -> Result<()> {
    let centres = || {
        sessions.iter().flat_map(|session| &session.records).flat_map(|record| record.trial.draw.centres())
    };
    let (total, width) = (centres().count(), options.size.width());
    if centres().all(|centre| centre.x <= 1 && centre.y <= 1) && options.size.samples() > 4 {
        let cause = if total == 0 { "no trial has a bubble" } else { "no bubble lies past pixel 1" };
        return Err(Error::input(
            options.file.display(),
            cause,
            "Give the centres in `x` and `y`, in pixels",
        ));
    }
    if let Some(path) = &options.scenery.mask {
        let (_, mask) = pictures::read_mask(path)?;
        let outside =
            centres().filter(|centre| mask[centre.y as usize * width + centre.x as usize] == 0.0).count();
        if outside * 100 > total {
            let share = wording::percent(outside as f64 / total as f64);
            monitor.warn(&format!("{share} of the bubbles lie outside the mask. If none should, check that x is the column and y the row from the top."));
        }
    }
    Ok(())
}
