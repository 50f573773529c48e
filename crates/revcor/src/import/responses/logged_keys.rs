//! Columns in which a task logs what its keys meant, such as `key_left`. They go before any usual meaning of a code.

use std::collections::BTreeSet;

use super::meaning::plain;
use super::options::Mapping;
use crate::Result;
use crate::files::shown;
use crate::import::grid::{Field, Fields, GridLine, typed};
use crate::import::names::Words;

const KEY: &str = "key keys button resp response";

/// A column that has the code for one answer, and that answer in a word.
pub(super) type Logged = (Field, String);

/// Whether a column is set once for a session or a block, as no response is.
fn is_steady(field: &Field, lines: &[GridLine<'_>]) -> bool {
    field.values(lines).next().is_some()
        && 6 * lines.chunk_by(|a, b| field.value(a) == field.value(b)).count() <= lines.len()
}

/// Whether a column gives a key's meaning. In sorted rows, or where keys change by trial, it is not steady; but it has a
/// key on every row, and not a yes or no about the response.
fn is_setting(field: &Field, lines: &[GridLine<'_>]) -> bool {
    let is_flag = |cell: &str| ["0", "1", "-1", "true", "false", "yes", "no"].contains(&&*plain(cell));
    is_steady(field, lines)
        || lines.iter().all(|line| field.value(line).is_some()) && !field.values(lines).all(is_flag)
}

/// Whether a column may log a key, which rules it out as the response.
pub(super) fn is_key(field: &Field, lines: &[GridLine<'_>]) -> bool {
    field.words.has(KEY)
        && (field.words.side().is_some() || field.words.version().is_some())
        && !field.words.has("mouse")
        && is_setting(field, lines)
}

/// The columns that log the key of each of some `answers`, which are in the order of `--keys`. They must agree with it.
pub(super) fn find(
    fields: &Fields,
    lines: &[GridLine<'_>],
    own: &Field,
    codes: &BTreeSet<String>,
    answers: &[&str],
    mapping: &Mapping,
) -> Result<Vec<Logged>> {
    let others = || {
        fields.all.iter().filter(|field| {
            field.name != own.name && field.words.has(KEY) && !field.words.has("mouse correct corr")
        })
    };
    let column = |answer: &&str| {
        let word = Words::new(answer);
        let names_it = |name: &Words| match (word.side(), word.version()) {
            (Some(side), _) => name.side() == Some(side),
            (_, Some(version)) => name.version() == Some(version),
            _ => name.contains(&word),
        };
        let has_codes = |field: &Field| {
            field.values(lines).all(|cell| codes.contains(&*plain(cell)) || codes.len() < answers.len())
        };
        let found =
            others().find(|field| names_it(&field.words) && is_setting(field, lines) && has_codes(field));
        found.map(|field| (field.clone(), (*answer).to_owned()))
    };
    let found = Vec::from_iter(answers.iter().map(column));
    if found.iter().flatten().count() + 1 < answers.len().max(2) {
        return Ok(Vec::new());
    }
    let given = match (&mapping.original, answers) {
        (Some(original), ["original", _]) => std::slice::from_ref(original),
        (_, ["original", _]) => &[],
        _ => &mapping.keys[..],
    };
    if !mapping.common.is_recalled("keys") && !mapping.common.is_recalled("original") {
        for (key, (field, answer)) in
            given.iter().zip(&found).filter_map(|(key, found)| Some((key, found.as_ref()?)))
        {
            if let Some(line) =
                lines.iter().find(|line| field.value(line).is_some_and(|cell| plain(cell) != plain(key)))
            {
                let cause = format!(
                    "the file logs {} for `{answer}`, but the options give {}",
                    shown(field.text(line)),
                    shown(key)
                );
                return Err(field.error(
                    line,
                    cause,
                    "Leave out --keys and --original, and each row is read by what it logs",
                ));
            }
        }
    }
    // The answer without a column has any other code.
    let rest = answers.iter().zip(&found).find(|(_, found)| found.is_none());
    let rest = rest.map(|(answer, _)| (own.clone(), (*answer).to_owned()));
    Ok(found.into_iter().flatten().chain(rest).collect())
}

/// Refuses a table in which a column such as `key_mapping` varies, since one meaning of the codes cannot hold for all rows.
/// Where it does not vary it may still differ from other files', so the keys must be given.
pub(super) fn check_same_for_all(fields: &Fields, lines: &[GridLine<'_>], mapping: &Mapping) -> Result<()> {
    let is_mapping = |field: &&Field| {
        let name = &field.words;
        (name.is("mapping keymap keymapping")
            || name.has(KEY)
                && name
                    .has("map mapping assignment order counterbalance counterbalanced swap swapped reversed"))
            && (is_steady(field, lines) || field.distinct(lines) == 2)
    };
    for field in fields.all.iter().filter(is_mapping) {
        if let [first, second, ..] = Vec::from_iter(field.values(lines).collect::<BTreeSet<_>>())[..] {
            let cause = format!(
                "{} is {} on some rows and {} on others, so the keys did not mean the same for all",
                field.shown(),
                shown(first),
                shown(second)
            );
            let fix = format!(
                "Import each by itself, as with --where {}, and give its own --keys",
                typed(&format!("{}={first}", field.name))
            );
            return Err(fields.error(cause, fix));
        }
        let common = &mapping.common;
        let are_for_these = !common.is_recalled("keys") || common.selects_by(field) && !common.for_other_rows;
        if mapping.keys.is_empty() || !are_for_these {
            let value = shown(field.values(lines).next().unwrap_or_default());
            let cause = format!(
                "{} is {value}, so the keys may have another meaning for other people",
                field.shown()
            );
            return Err(fields.error(cause, "Say what they were here, with --keys LEFT,RIGHT"));
        }
    }
    Ok(())
}
