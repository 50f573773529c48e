//! Sets aside the rows that are not trials, and counts them.

use std::collections::BTreeMap;

use super::conditions::RowFilter;
use super::grid::{Field, Fields, GridLine};
use super::mapping::CommonMapping;
use super::memo::Memo;
use super::names::{PARTS, PRACTICE, Words, is_in};
use crate::export::DESIGN_COLUMN;
use crate::files::{key, parse_flag};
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
    SavedAgain,
}

#[derive(Clone, Default)]
pub(super) struct Dropped(BTreeMap<Reason, usize>);

impl Dropped {
    /// Keeps the lines that pass a test, and counts the others.
    pub fn keep<'a>(
        &mut self,
        lines: &mut Vec<GridLine<'a>>,
        reason: Reason,
        test: impl FnMut(&GridLine<'a>) -> bool,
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
                Reason::SavedAgain => "that had been saved twice",
                Reason::Alike => "of trials with the same noise in both intervals",
            };
            format!("{} {why}", wording::count(count, "row"))
        });
        Some(wording::list(reasons)).filter(|list| !list.is_empty()).unwrap_or_else(|| "0 rows".to_owned())
    }
}

/// Takes away the rows of questions and identifiers that Qualtrics writes below its header.
pub(super) fn take_labels(fields: &mut Fields, lines: &mut Vec<GridLine<'_>>) {
    let is_identifiers = |line: &GridLine<'_>| {
        fields.all.iter().take(3).any(|field| {
            field.value(line).is_some_and(|text| text.starts_with('{') && text.contains("ImportId"))
        })
    };
    let is_labels = |line: &GridLine<'_>| {
        let is_label = |text: &str| {
            text.starts_with(['R', 'r', 'S', 's'])
                && ["responseid", "startdate"].iter().any(|name| key(text).eq(name.chars()))
        };
        fields.all.iter().take(20).any(|field| is_label(field.text(line)))
    };
    let (mut labels, mut kept) = (None, Vec::with_capacity(lines.len()));
    let identifiers: Vec<bool> = lines.iter().map(is_identifiers).collect();
    for (index, line) in lines.iter().enumerate() {
        // The labels are in the survey's language, but always lie above the identifiers.
        if is_labels(line)
            || lines.get(index + 1).is_some_and(|next| next.batch == line.batch && identifiers[index + 1])
        {
            labels = labels.or(Some(*line));
        } else if !identifiers[index] {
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
    lines: &mut Vec<GridLine<'_>>,
    mapping: &CommonMapping,
    dropped: &mut Dropped,
) -> Result<()> {
    for condition in RowFilter::all(fields, &mapping.conditions)? {
        dropped.keep(lines, Reason::Unwanted, |line| condition.holds(line));
    }
    let (is_qualtrics, is_ours) = (fields.get("ResponseId").is_some(), fields.get(DESIGN_COLUMN).is_some());
    for field in &fields.all {
        let has = |list: &'static str| cell_test(field, move |_, words| words.has(list));
        // Gorilla logs every event of a screen, with the trial's images on each.
        if field.words.is("zonetype responsetype") && lines.iter().any(has("response")) {
            dropped.keep(lines, Reason::NoAnswer, has("response"));
        }
        if field.name == "source" && lines.iter().any(has("human")) {
            let is_simulated = has("simulated");
            dropped.keep(lines, Reason::Simulated, |line| !is_simulated(line));
        }
        if mapping.keep_practice {
            continue;
        }
        // A download of values has Qualtrics's codes for these.
        if is_qualtrics && field.words.is("status distributionchannel") {
            let is_preview = has("preview spam test 1 2 8 9 12 17");
            dropped.keep(lines, Reason::Preview, |line| !is_preview(line));
        }
        // The tasks that revcor writes have no practice, whatever their conditions are called.
        let Some(test) = practice_test(field).filter(|_| !is_ours) else { continue };
        // A title such as `practice effects` on every row names the experiment, not a part of it.
        let is_title = cell_test(field, |text, words| {
            let is_part = |word: &str| {
                is_in(word, PRACTICE)
                    || is_in(word, "block trial trials phase")
                    || word.starts_with(char::is_numeric)
            };
            test(text, words) && !field.words.is(FLAGS) && !(words.has(PRACTICE) && words.iter().all(is_part))
        });
        if !lines.iter().all(is_title) {
            let is_practice = cell_test(field, test);
            dropped.keep(lines, Reason::Practice, |line| !is_practice(line));
        }
    }
    Ok(())
}

pub(super) fn none_left(fields: &Fields, dropped: &Dropped) -> Error {
    let fix = "Check the file, and any --where. --keep-practice keeps practice and previews";
    fields.error(format!("no row is left after dropping {}", dropped.describe()), fix)
}

/// A test of lines by the text and the words of their cell, if that is short.
fn cell_test(field: &Field, test: impl Fn(&str, &Words) -> bool) -> impl Fn(&GridLine<'_>) -> bool {
    let known = Memo::new();
    move |line| {
        field
            .value(line)
            .is_some_and(|text| text.len() < 80 && known.get(text, || test(text, &Words::new(text))))
    }
}

/// The names of columns that say yes on practice trials.
const FLAGS: &str = "practice practise ispractice practicetrial ispracticetrial prac";

/// How a column's cells mark practice, if they can.
fn practice_test(field: &Field) -> Option<fn(&str, &Words) -> bool> {
    let name = &field.words;
    if name.is(FLAGS) {
        Some(|text, words| parse_flag(text) == Some(true) || is_practice(words))
    } else if name.has(PRACTICE) && field.name.to_lowercase().ends_with(".thisn") {
        Some(|_, _| true)
    } else if name.has(PARTS) || name.is("trial trialcode condition") {
        Some(|_, words| is_practice(words))
    } else {
        None
    }
}

fn is_practice(words: &Words) -> bool {
    let is_denied = words.has("no non not post after");
    !is_denied && (words.has(PRACTICE) || words.is("example demo"))
}
