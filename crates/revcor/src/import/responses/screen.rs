//! Sets aside the rows that are not trials, and counts them.

use std::collections::BTreeMap;

use super::Mapping;
use crate::export::DESIGN_COLUMN;
use crate::files::table::{key, parse_flag};
use crate::import::grid::{Field, Fields, Line};
use crate::import::names::{PRACTICE, Words};
use crate::{Error, Result, wording};

/// Why a row is not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    NoAnswer,
    NoStimulus,
    Practice,
    Preview,
    Simulated,
    Unwanted,
    Alike,
    Declined,
}

#[derive(Clone, Default)]
pub(super) struct Dropped(BTreeMap<Reason, usize>);

impl Dropped {
    /// Keeps the lines that pass a test, and counts the others.
    pub fn keep<'a>(
        &mut self,
        lines: &mut Vec<Line<'a>>,
        reason: Reason,
        test: impl FnMut(&Line<'a>) -> bool,
    ) {
        let before = lines.len();
        lines.retain(test);
        self.count(reason, before - lines.len());
    }

    pub fn count(&mut self, reason: Reason, rows: usize) {
        *self.0.entry(reason).or_default() += rows;
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(reason, count)| self.count(reason, count));
    }

    pub fn describe(&self) -> String {
        let reasons = self.0.iter().filter(|&(_, &count)| count > 0).map(|(reason, &count)| {
            let why = match reason {
                Reason::NoAnswer => "with no answer",
                Reason::NoStimulus => "with no stimulus",
                Reason::Practice => "of practice",
                Reason::Preview => "from a survey's preview",
                Reason::Simulated => "of simulated participants",
                Reason::Unwanted => "that --where leaves out",
                Reason::Declined => "without consent",
                Reason::Alike => "of trials with the same noise in both intervals",
            };
            format!("{} {why}", wording::count(count, "row"))
        });
        Some(wording::list(reasons)).filter(|list| !list.is_empty()).unwrap_or_else(|| "0 rows".to_owned())
    }
}

/// Takes away the rows of questions and identifiers that Qualtrics writes below its header.
pub(super) fn take_labels(fields: &mut Fields, lines: &mut Vec<Line<'_>>) {
    let is_identifiers = |line: &Line<'_>| {
        fields
            .all
            .iter()
            .take(3)
            .any(|field| field.text(line).starts_with('{') && field.text(line).contains("ImportId"))
    };
    let is_labels = |line: &Line<'_>| {
        let is_label = |text: &str| ["responseid", "startdate"].iter().any(|name| key(text).eq(name.chars()));
        fields.all.iter().take(20).any(|field| is_label(field.text(line)))
    };
    let (mut labels, mut kept) = (None, Vec::with_capacity(lines.len()));
    for (index, line) in lines.iter().enumerate() {
        // The labels are in the survey's language, but always lie above the identifiers.
        if is_labels(line)
            || lines.get(index + 1).is_some_and(|next| next.batch == line.batch && is_identifiers(next))
        {
            labels = labels.or(Some(*line));
        } else if !is_identifiers(line) {
            kept.push(*line);
        }
    }
    *lines = kept;
    let Some(labels) = labels else { return };
    for field in &mut fields.all {
        let label = field.text(&labels).to_owned();
        // Older exports call their own columns V1 to V10.
        if field
            .name
            .strip_prefix('V')
            .is_some_and(|number| number.parse::<u8>().is_ok_and(|number| number <= 10))
        {
            *field = Field::new(&label, field.slots.clone());
        }
        field.label = label;
    }
}

/// Leaves the rows that the user wants, without practice, previews and the events around an answer.
pub(super) fn screen(
    fields: &Fields,
    lines: &mut Vec<Line<'_>>,
    mapping: &Mapping,
    dropped: &mut Dropped,
) -> Result<()> {
    for condition in &mapping.conditions {
        let (name, value) = condition.split_once('=').ok_or_else(|| {
            Error::input(
                "--where",
                format!("`{condition}` is not a condition"),
                "Write COLUMN=VALUE or COLUMN!=VALUE",
            )
        })?;
        let field = fields.named("--where", name.trim_end_matches('!'))?;
        dropped.keep(lines, Reason::Unwanted, |line| {
            field.text(line).eq_ignore_ascii_case(value.trim()) != name.ends_with('!')
        });
    }
    for field in &fields.all {
        let has = |line: &Line<'_>, list| {
            field.value(line).is_some_and(|text| text.len() < 80 && Words::new(text).has(list))
        };
        // Gorilla logs every event of a screen, with the trial's images on each.
        if field.words.is("zonetype responsetype") && lines.iter().any(|line| has(line, "response")) {
            dropped.keep(lines, Reason::NoAnswer, |line| has(line, "response"));
        }
        if field.name == "source" && lines.iter().any(|line| has(line, "human")) {
            dropped.keep(lines, Reason::Simulated, |line| !has(line, "simulated"));
        }
        if mapping.keep_practice {
            continue;
        }
        // A download of values has Qualtrics's codes for these.
        if field.words.is("status distributionchannel") && fields.get("ResponseId").is_some() {
            dropped.keep(lines, Reason::Preview, |line| !has(line, "preview spam test 1 2 8 9"));
        }
        // The tasks that revcor writes have no practice, whatever their conditions are called.
        if fields.get(DESIGN_COLUMN).is_some() {
            continue;
        }
        // A word on every row names the experiment, not a part of it.
        if let Some(is_practice) =
            practice_test(field).filter(|test| !lines.iter().all(|line| test(field.value(line))))
        {
            dropped.keep(lines, Reason::Practice, |line| !is_practice(field.value(line)));
        }
    }
    Ok(())
}

/// How a column's cells mark practice, if they can.
fn practice_test(field: &Field) -> Option<fn(Option<&str>) -> bool> {
    const PARTS: &str = "block phase part display task type procedure stage \
                         section mode running routine screen tag kind";
    let name = &field.words;
    if name.is("practice practise ispractice practicetrial ispracticetrial prac") {
        Some(|cell| cell.is_some_and(|text| parse_flag(text) == Some(true) || Words::new(text).has(PRACTICE)))
    } else if name.has(PRACTICE) && field.name.to_lowercase().ends_with(".thisn") {
        Some(|cell| cell.is_some())
    } else if name.has(PARTS) || name.is("trial trialcode condition") {
        Some(|cell| cell.is_some_and(|text| text.len() < 80 && is_practice(&Words::new(text))))
    } else {
        None
    }
}

fn is_practice(words: &Words) -> bool {
    let is_denied = words.has("no non not post after");
    !is_denied && (words.has(PRACTICE) || words.is("example demo"))
}
