//! JSON as a table: a row for each record, and a column for each name that any record has.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::limits::MAX_COLUMNS;
use super::origin::{Origin, TableText};
use super::rewriter::Rewriter;
use crate::error::{Error, Result, refuse_if};

/// JSON is held in memory. A million trials from jsPsych fit.
const MAX_BYTES: u64 = 500 << 20;
const MAX_DEPTH: usize = 100;
/// The names under which a participant's or a study's object keeps its records.
const CONTAINERS: [&str; 7] = ["data", "trials", "results", "responses", "records", "rows", "values"];

pub fn is_json(text: &str) -> bool {
    ["[{", "{\"", "[[{", "[]"].iter().any(|start| opens_with(text, start))
}

fn opens_with(text: &str, start: &str) -> bool {
    text.chars().filter(|c| !c.is_whitespace()).take(start.len()).eq(start.chars())
}

/// `length` is that of the file. Values are parsed one level at a time, since a tree of them all would take
/// many times the memory of their text.
pub fn to_csv(path: &Path, length: u64, text: TableText) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if length <= MAX_BYTES {
        text.take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Origin::file(path).unreadable(1, error))?;
    }
    let cause = format_args!("the JSON is over the limit of {} MB", MAX_BYTES >> 20);
    let fix = "Split it into several files, or export it as CSV";
    refuse_if(length.max(bytes.len() as u64) > MAX_BYTES, path, cause, fix)?;
    let csv = Rewriter::new(path, length);
    let mut table = Flattened { path, csv, columns: HashMap::new(), cells: Vec::new() };
    // Servers append each participant's data to one file, so one value may follow another.
    for value in serde_json::Deserializer::from_slice(&bytes).into_iter::<&RawValue>() {
        let value = value.map_err(|error| invalid(path, error))?.get();
        match as_columns(value) {
            Some(columns) => table.add_columns(&columns)?,
            None => table.add(value, 0)?,
        }
    }
    drop(bytes);
    let (mut rows, mut names) = (table.csv.take(), vec![""; table.columns.len()]);
    table.columns.iter().for_each(|(name, &column)| names[column] = name);
    table.csv.row(&names)?;
    rows.splice(..0, table.csv.take());
    Ok(rows)
}

fn invalid(path: &Path, error: serde_json::Error) -> Error {
    let cause = format!("this is not valid JSON ({error})");
    Error::input(path, cause, "Check that the file is whole, or export it again")
}

/// An object's members in order, with their values still as text.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

struct Flattened<'a> {
    path: &'a Path,
    csv: Rewriter<'a>,
    columns: HashMap<String, usize>,
    /// Those of the present record, after those of the objects around it.
    cells: Vec<(usize, String)>,
}

impl Flattened<'_> {
    fn parse<'t, T: Deserialize<'t>>(&self, value: &'t str, depth: usize) -> Result<T> {
        let cause = format_args!("the JSON is nested deeper than the limit of {MAX_DEPTH}");
        refuse_if(depth >= MAX_DEPTH, self.path, cause, "Save the trials as a list of records")?;
        serde_json::from_str(value).map_err(|error| invalid(self.path, error))
    }

    fn add(&mut self, value: &str, depth: usize) -> Result<()> {
        if value.starts_with('[') {
            let values: Vec<&RawValue> = self.parse(value, depth)?;
            return values.into_iter().try_for_each(|value| self.add(value.get(), depth + 1));
        }
        if !value.starts_with('{') {
            return Ok(());
        }
        let (Members(members), shared, mut inner) = (self.parse(value, depth)?, self.cells.len(), Vec::new());
        for (name, value) in members {
            match CONTAINERS.contains(&name.as_str()).then(|| records(value.get())).flatten() {
                Some(records) => inner.push(records),
                None => self.add_cell(&name, value.get(), depth + 1)?,
            }
        }
        if inner.is_empty() {
            self.write_row()?;
        }
        inner.iter().try_for_each(|records| self.add(records, depth + 1))?;
        self.cells.truncate(shared);
        Ok(())
    }

    fn add_columns(&mut self, columns: &[(String, Vec<&RawValue>)]) -> Result<()> {
        for row in 0..columns[0].1.len() {
            columns.iter().try_for_each(|(name, values)| self.add_cell(name, values[row].get(), 2))?;
            self.write_row()?;
            self.cells.clear();
        }
        Ok(())
    }

    /// An object's members become columns such as `response.age`.
    fn add_cell(&mut self, name: &str, value: &str, depth: usize) -> Result<()> {
        /// Longer lists are mouse tracks and the like, whose spelling does not matter.
        const LONGEST_RESPELLED: usize = 1 << 16;
        let text = match value.as_bytes()[0] {
            b'{' => {
                let Members(members) = self.parse(value, depth)?;
                return members.iter().try_for_each(|(key, value)| {
                    self.csv.charge(name.len())?;
                    self.add_cell(&format!("{name}.{key}"), value.get(), depth + 1)
                });
            }
            b'n' => String::new(),
            b'"' => self.parse(value, 0)?,
            b'[' if value.len() <= LONGEST_RESPELLED => {
                self.parse::<serde_json::Value>(value, 0)?.to_string()
            }
            _ => value.to_owned(),
        };
        let column = self.columns.get(name).copied().unwrap_or(self.columns.len());
        let cause = format_args!("the records have more than the limit of {MAX_COLUMNS} names");
        refuse_if(column == MAX_COLUMNS, self.path, cause, "Save the trials as a list of records")?;
        if column == self.columns.len() {
            self.columns.insert(name.to_owned(), column);
        }
        self.cells.push((column, text));
        Ok(())
    }

    fn write_row(&mut self) -> Result<()> {
        let mut row = vec![""; self.columns.len()];
        self.cells.iter().for_each(|(column, text)| row[*column] = text);
        self.csv.charge(self.cells.len()).and_then(|()| self.csv.row(&row))
    }
}

/// A list of records, also if it was saved as a text.
fn records(value: &str) -> Option<Cow<'_, str>> {
    if !value.starts_with("\"[{") {
        return opens_with(value, "[{").then_some(value.into());
    }
    let text: String = serde_json::from_str(value).ok()?;
    serde_json::from_str::<&RawValue>(&text).is_ok().then_some(text.into())
}

/// The members of an object if each is a column of plain values, as pandas writes them, and all have the same rows.
fn as_columns(value: &str) -> Option<Vec<(String, Vec<&RawValue>)>> {
    let Members(members) = serde_json::from_str(value).ok()?;
    let (mut columns, mut places) = (Vec::<(_, Vec<_>)>::new(), None);
    for (name, column) in members {
        let values: Vec<&RawValue> = match serde_json::from_str(column.get()) {
            Ok(Members(mut rows)) if rows.iter().all(|(label, _)| label.parse::<usize>().is_ok()) => {
                let places: &HashMap<String, usize> = places
                    .get_or_insert_with(|| rows.iter().map(|(label, _)| label.clone()).zip(0..).collect());
                rows.iter().try_for_each(|(label, _)| places.get(label).map(drop))?;
                rows.sort_by_key(|(label, _)| places[label]);
                rows.into_iter().map(|(_, value)| value).collect()
            }
            _ => serde_json::from_str(column.get())
                .ok()
                .filter(|values: &Vec<&RawValue>| !values.iter().any(|value| value.get().starts_with('{')))?,
        };
        if columns.first().is_some_and(|(_, first)| first.len() != values.len()) {
            return None;
        }
        columns.push((name, values));
    }
    Some(columns).filter(|columns| !columns.is_empty())
}
