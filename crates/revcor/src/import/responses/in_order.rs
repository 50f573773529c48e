//! `--in-order`: tables in which a participant's trial n showed stimulus n. One row too many or too few would give every
//! later answer the wrong noise, so the rows must add up.

use std::collections::HashMap;

use super::answers::ResponseColumn;
use super::failure::lacks_response;
use super::meaning::plain;
use super::options::Mapping;
use crate::Result;
use crate::files::{parse_real, shown};
use crate::import::grid::{Field, Fields, GridCell, GridLine, grouped};
use crate::import::names::{Role, Words};
use crate::import::people::People;
use crate::import::screen::{Dropped, Reason};
use crate::wording::count;

pub(super) const FIELD: &str = "the order of the trials";

/// Leaves the lines of trials, and gives the fields with one more, which has their numbers in a set of so many `stimuli`.
pub(super) fn number(
    fields: &Fields,
    lines: &mut Vec<GridLine<'_>>,
    mapping: &Mapping,
    stimuli: usize,
    dropped: &mut Dropped,
) -> Result<Fields> {
    let answers = ResponseColumn::find(fields, lines, mapping)?;
    let mut counts = HashMap::<String, usize>::new();
    for code in lines.iter().filter_map(|line| answers.code(line)) {
        *counts.entry(code.into_owned()).or_default() += 1;
    }
    let mut codes = Vec::from_iter(counts.keys().cloned());
    codes.sort_by_key(|code| (std::cmp::Reverse(counts[code]), code.clone()));
    codes.truncate(if mapping.has_numbers() { codes.len() } else { 2 });
    if !mapping.keys.is_empty() {
        codes = mapping.keys.iter().map(|key| plain(key).into_owned()).collect();
    }
    let is_answer =
        |line: &GridLine<'_>| answers.code(line).is_some_and(|code| codes.iter().any(|own| *own == code));
    let counter = fields.likeliest(Role::Trial);
    let has_no_gaps = |own: &[GridLine<'_>]| {
        let numbers: Option<Vec<f64>> = own.iter().map(|line| parse_real(counter?.value(line)?)).collect();
        numbers
            .is_some_and(|numbers| numbers.windows(3).all(|three| three[1] - three[0] == three[2] - three[1]))
    };

    let people = People::find(fields, lines, lines, &mapping.common)?;
    let each =
        grouped(lines.iter().zip(&people.names).map(|(line, name)| ((line.batch, name), (name, *line))));
    let mut trials = Vec::new();
    for named in each {
        let (name, mut own) = (named[0].0, Vec::from_iter(named.into_iter().map(|(_, line)| line)));
        let (answered, rows) = (own.iter().filter(|line| is_answer(line)).count(), own.len());
        // Rows without an answer are trials only if nothing else is among them.
        let are_all_trials = own.iter().all(|line| is_answer(line) || answers.code(line).is_none());
        let are_chosen = answered == rows || !mapping.common.conditions.is_empty();
        if answered == stimuli || answered == 0 {
            dropped.keep(&mut own, Reason::NoStimulus, is_answer);
        } else if !(are_all_trials && (rows == stimuli || rows < stimuli && are_chosen && has_no_gaps(&own)))
        {
            let cause = format!(
                "{} has {} in {}, and the set has {stimuli} stimuli, so their order does not tell which was which",
                shown(name),
                count(answered, "answer"),
                count(rows, "row")
            );
            return Err(crate::Error::input(
                own[0].table.origin(),
                cause,
                "Choose the rows of trials with --where, also those without an answer, or leave this participant out",
            ));
        }
        trials.extend(own.iter().enumerate().map(|(number, line)| line.with(number, line.batch)));
    }
    *lines = trials;
    let column =
        lines.first().and_then(|line| answers.field.column(line)).ok_or_else(|| lacks_response(fields))?;
    let numbers = (1..=stimuli).map(|number| vec![GridCell::Heading(column, number.to_string())]);
    let order = Field { words: Words::new("stimulus"), ..Field::new(FIELD, numbers.collect()) };
    Ok(Fields { all: fields.all.iter().cloned().chain([order]).collect(), ..fields.clone() })
}
