//! Who answered on each line, how fast, and what else the line has to say.

use std::collections::{HashMap, HashSet};

use super::grid::{Field, Fields, Line, typed};
use super::names::{self, Role, Words};
use crate::files::table::{Origin, shown};
use crate::{Result, wording};

/// Where participants and response times are, if that is not recognised.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct PeopleMapping {
    /// The column that names the participant
    #[arg(long, value_name = "COLUMN")]
    pub participant: Option<String>,
    /// Take the participant from the file's name: {} stands for the identifier and * for anything, as in "{}_*"
    #[arg(long, value_name = "PATTERN", conflicts_with = "participant")]
    pub participant_from_name: Option<String>,
    /// The column of response times, in seconds or milliseconds
    #[arg(long, value_name = "COLUMN")]
    pub time: Option<String>,
}

/// Each line's participant.
pub(super) struct People<'a> {
    /// `None` where they are named after their files.
    pub field: Option<&'a Field>,
    pub names: Vec<String>,
}

impl<'a> People<'a> {
    /// `everything` has all lines of the tables, since an identifier may be on one that is not a trial.
    pub fn find(
        fields: &'a Fields,
        lines: &[Line<'_>],
        everything: &[Line<'_>],
        mapping: &PeopleMapping,
    ) -> Result<Self> {
        let given = mapping.participant.as_deref();
        let mut candidates = fields.candidates(Role::Participant, "--participant", given)?;
        candidates.retain(|field| {
            let is_row_number = field.words.is("id") && distinct(field, lines) == lines.len();
            given.is_some() || mapping.participant_from_name.is_none() && !is_row_number
        });
        let mut failure = None;
        for (index, &field) in candidates.iter().enumerate() {
            match Self::in_column(field, lines, everything, given.is_some()) {
                Ok(Some(people)) => {
                    fields.check_unique(field, lines)?;
                    return people.check_against(&candidates[index + 1..], fields, lines).map(|()| people);
                }
                Ok(None) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(()), Err)?;
        let pattern = mapping.participant_from_name.as_deref();
        let mut names: Vec<String> = Vec::with_capacity(lines.len());
        for table in lines.chunk_by(|a, b| std::ptr::eq(a.table, b.table)) {
            names.resize(names.len() + table.len(), name_of_file(table[0].table.origin(), pattern)?);
        }
        Ok(Self { field: None, names })
    }

    /// `None` if the column is empty.
    fn in_column(
        field: &'a Field,
        lines: &[Line<'_>],
        everything: &[Line<'_>],
        is_given: bool,
    ) -> Result<Option<Self>> {
        let mut sole = HashMap::new();
        for (line, name) in everything.iter().filter_map(|line| Some((line, field.value(line)?))) {
            sole.entry(line.batch)
                .and_modify(|only| *only = Some(name).filter(|_| *only == Some(name)))
                .or_insert(Some(name));
        }
        if sole.is_empty() && !is_given {
            return Ok(None);
        }
        let name = |line: &Line<'_>| {
            let name = Some(field.text(line))
                .filter(|name| !name.is_empty())
                .or(sole.get(&line.batch).copied().flatten());
            match name {
                None => Err(field.error(line, "the participant is not named", "Fill the cell, name another column with --participant COLUMN, or use the files' names with --participant-from-name \"{}\"")),
                Some(name) if !is_given && names::has_address(name) => Err(field.error(line, "the participant is named by an address, which would be stored", "Name a column of anonymous identifiers with --participant COLUMN")),
                // Excel shows a long number so, and saves what it shows.
                Some(name) if name.contains("E+") && crate::files::table::parse_real(name).is_some() => Err(field.error(line, format!("the identifier {} has lost digits in a spreadsheet", shown(name)), "Import the file as it was first exported")),
                // Undoes the apostrophe with which our own tables keep a spreadsheet from running a name.
                Some(name) => Ok(name.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(name).to_owned()),
            }
        };
        Ok(Some(Self { field: Some(field), names: lines.iter().map(name).collect::<Result<_>>()? }))
    }

    /// A default that nobody changed would make everyone one person.
    fn check_against(&self, others: &[&Field], fields: &Fields, lines: &[Line<'_>]) -> Result<()> {
        let is_one = self.names.iter().all(|name| *name == self.names[0]);
        match (self.field, others.iter().find(|other| is_one && distinct(other, lines) > 1)) {
            (Some(field), Some(other)) => Err(fields.error(
                format!("{} names one participant, but {} names several", field.shown(), other.shown()),
                format!("Add --participant {} or --participant {}", typed(&other.name), typed(&field.name)),
            )),
            _ => Ok(()),
        }
    }

    pub fn describe(&self) -> String {
        let from_file = || format!("the file's name, such as {}", shown(&self.names[0]));
        format!("participant: {}", self.field.map_or_else(from_file, Field::shown))
    }
}

fn distinct(field: &Field, lines: &[Line<'_>]) -> usize {
    field.values(lines).collect::<HashSet<_>>().len()
}

/// Without a pattern, a part such as `p12` or `sub-03`, or else the whole name. It never depends on the other
/// files, so that a later import gives the same person the same name.
fn name_of_file(origin: &Origin, pattern: Option<&str>) -> Result<String> {
    let file = origin.path.file_name().unwrap_or_default().to_string_lossy();
    let file = file.strip_suffix(".gz").unwrap_or(&file);
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let whole = origin.sheet.as_ref().map_or_else(|| stem.to_owned(), |sheet| format!("{stem} {sheet}"));
    if let Some(pattern) = pattern {
        return capture(pattern, &whole).or_else(|| capture(pattern, file)).map(str::to_owned).ok_or_else(
            || {
                let fix = "Write the pattern with {} for the identifier and * for anything, as in \"{}_*\"";
                crate::Error::input(origin, format!("the file's name does not fit `{pattern}`"), fix)
            },
        );
    }
    const PREFIXES: &str = "p pp ppt ppn sub subj subject participant vp id";
    let runs = names::runs(&whole);
    let mut parts = runs.windows(2).filter_map(|pair| {
        let [(start, word), (at, digits)] = [pair[0], pair[1]];
        let end = whole[at..]
            .find(|letter: char| !letter.is_alphanumeric())
            .map_or(whole.len(), |length| at + length);
        let fits = names::is_in(&word.to_lowercase(), PREFIXES)
            && digits.starts_with(|letter: char| letter.is_ascii_digit());
        // In `participant_2024-03-05` the number is a date.
        let goes_on = whole[end..].strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_numeric));
        (fits && !goes_on && !whole[..start].ends_with(char::is_alphanumeric)).then(|| &whole[start..end])
    });
    Ok(parts.next().filter(|_| parts.next().is_none()).unwrap_or(&whole).to_owned())
}

/// What `{}` stands for. It and each `*` take as little as they can.
fn capture<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let (before, after) = pattern.split_once("{}")?;
    let mut pieces = before.split('*');
    let mut rest = text.strip_prefix(pieces.next()?)?;
    for piece in pieces {
        rest = rest.split_once(piece)?.1;
    }
    let name = match after.split_once('*') {
        Some((piece, _)) => rest.split_once(piece)?.0,
        None => rest.strip_suffix(after)?,
    };
    Some(name).filter(|name| !name.is_empty())
}

/// A column of response times, and the seconds in its unit.
pub(super) struct Times {
    pub field: Field,
    unit: f64,
}

impl Times {
    /// PsychoPy names the time after the response: `choice.rt` goes with `choice.keys`.
    pub fn find(
        fields: &Fields,
        lines: &[Line<'_>],
        response: &Field,
        mapping: &PeopleMapping,
    ) -> Result<Option<Self>> {
        let stems = response.name.split(',').filter_map(|name| name.rsplit_once('.'));
        let own: Vec<&Field> = stems
            .filter_map(|(stem, _)| fields.get(&format!("{stem}.rt")).or(fields.get(&format!("{stem}.time"))))
            .collect();
        let own = (!own.is_empty() && mapping.time.is_none()).then(|| Field::joined(&own));
        let others = fields.candidates(Role::Time, "--time", mapping.time.as_deref())?;
        for field in own.iter().chain(others) {
            let numbers =
                field.values(lines).filter(|cell| cell.contains(char::is_numeric) && !cell.contains(':'));
            if 2 * numbers.count() > lines.len() || mapping.time.is_some() {
                let times = lines
                    .iter()
                    .filter_map(|line| time(field, line).transpose())
                    .collect::<Result<Vec<_>>>()?;
                let is_common =
                    |test: fn(&&f64) -> bool| 20 * times.iter().filter(test).count() > times.len().max(20);
                // A spreadsheet may write 3184 as `3.184`, beside `602`.
                if is_common(|time| **time >= 100.0 && time.fract() == 0.0)
                    && is_common(|time| **time < 20.0 && time.fract() != 0.0)
                {
                    let cause = format!(
                        "the times in {} seem to be partly in seconds and partly in milliseconds",
                        field.shown()
                    );
                    return Err(fields.error(cause, "Write them in one unit, without thousands separators"));
                }
                return Ok(Some(Self {
                    field: field.clone(),
                    unit: names::time_unit(&field.name, times.into_iter()),
                }));
            }
        }
        Ok(None)
    }

    pub fn seconds(&self, line: &Line<'_>) -> Result<Option<f32>> {
        // Some programs write 0 or −1 where they measured nothing.
        Ok(time(&self.field, line)?.filter(|&time| time > 0.0).map(|time| (time * self.unit) as f32))
    }

    pub fn describe(&self) -> String {
        format!("response time: {}, in {}", self.field.shown(), if self.unit < 1.0 { "ms" } else { "s" })
    }
}

/// PsychoPy writes some times as lists, and `None` for no time.
fn time(field: &Field, line: &Line<'_>) -> Result<Option<f64>> {
    match (field.value(line), field.column(line)) {
        (Some("None" | "undefined" | "-" | "."), _) => Ok(None),
        (Some(text), Some(column)) if text.starts_with('[') => Ok(line.row.reals(column)?.last().copied()),
        _ => field.real(line),
    }
}

/// The columns that are kept beside the trials.
pub(super) struct Extras<'a> {
    pub kept: Vec<(String, &'a Field)>,
    private: Vec<&'a Field>,
}

impl<'a> Extras<'a> {
    pub fn find(fields: &'a Fields, lines: &[Line<'_>], used: &[String]) -> Self {
        let is_used = |field: &Field| {
            used.iter().any(|used| *used == field.name || used.split(',').any(|part| part == field.name))
        };
        let filled =
            fields.all.iter().filter(|field| !is_used(field) && field.values(lines).next().is_some());
        let (private, kept): (Vec<_>, Vec<_>) = filled.partition(|field| {
            names::is_private(&field.words)
                || names::is_private(&Words::new(&field.label))
                || field.values(lines).any(names::has_address)
        });
        let names = super::rows::distinct_names(kept.iter().map(|field| field.name.as_str()));
        Self { kept: names.into_iter().zip(kept).collect(), private }
    }

    /// A line's cells in the fields that are `wanted`, as JSON.
    pub fn cells(
        &self,
        line: &Line<'_>,
        wanted: impl Fn(&Field) -> bool,
    ) -> serde_json::Map<String, serde_json::Value> {
        /// Longer cells are pages, pictures or mouse tracks, which nobody compares groups by.
        const LONGEST: usize = 1000;
        let cell = |field: &Field| {
            Some(field.text(line)).filter(|text| text.len() <= LONGEST).unwrap_or_default().into()
        };
        self.kept
            .iter()
            .filter(|(_, field)| wanted(field))
            .map(|(name, field)| (name.clone(), cell(field)))
            .collect()
    }

    pub fn describe(&self) -> Vec<String> {
        let line = |title: &str, names: Vec<String>| {
            (!names.is_empty()).then(|| format!("{title}: {}", wording::list(names)))
        };
        let kept = line("kept as they are", self.kept.iter().map(|(_, field)| field.shown()).collect());
        kept.into_iter()
            .chain(line("left out as personal", self.private.iter().map(|field| field.shown()).collect()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_gives_its_participant() {
        let name = |file: &str, pattern| name_of_file(&Origin::file(file.as_ref()), pattern).ok();
        for (file, pattern, expected) in [
            ("data/p10_task_2024-03-05.csv", None, "p10"),
            ("faces_sub-007b_run-2.tsv.gz", None, "sub-007b"),
            ("participant_2024-03-05.csv", None, "participant_2024-03-05"),
            ("top3 007.csv", None, "top3 007"),
            ("007_faces_1.csv", Some("{}_*"), "007"),
            ("rc_faces_anna.csv", Some("*_*_{}"), "anna"),
        ] {
            assert_eq!(name(file, pattern).as_deref(), Some(expected));
        }
        assert_eq!(name("a.csv", Some("x{}")), None);
    }
}
