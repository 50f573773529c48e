//! JSON as a table: a row for each record, and a column for each name that any record has.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use serde_json::{Map, Value};

use super::header::MAX_COLUMNS;
use super::source::{Rewriter, Text};
use crate::error::{AtPath, Error, Result};

/// JSON is held in memory. A million trials from jsPsych fit.
const MAX_BYTES: u64 = 500 << 20;
/// The names under which a participant's or a study's object keeps its records.
const CONTAINERS: [&str; 7] = ["data", "trials", "results", "responses", "records", "rows", "values"];

pub fn is_json(text: &str) -> bool {
    let opening: String = text.chars().filter(|c| !c.is_whitespace()).take(3).collect();
    ["[{", "{\"", "[[{", "[]"].iter().any(|start| opening.starts_with(start))
}

pub fn to_csv(path: &Path, text: Text) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if text.take(MAX_BYTES + 1).read_to_end(&mut bytes).at(path)? as u64 > MAX_BYTES {
        let cause = format!("the JSON is over the limit of {} MB", MAX_BYTES >> 20);
        return Err(Error::input(path.display(), cause, "Split it into several files, or export it as CSV"));
    }
    let mut table = Flattened::default();
    // Servers append each participant's data to one file, so one value may follow another.
    for value in serde_json::Deserializer::from_slice(&bytes).into_iter() {
        let value = value.map_err(|error| {
            let cause = format!("this is not valid JSON ({error})");
            Error::input(path.display(), cause, "Check that the file is whole, or export it again")
        })?;
        match value {
            Value::Object(object) if is_columns(&object) => table.add_columns(object),
            other => table.add(other, &[]),
        }
    }
    if table.names.len() > MAX_COLUMNS {
        let cause = format!("the records have more than the limit of {MAX_COLUMNS} names");
        return Err(Error::input(path.display(), cause, "Save the trials as a list of records"));
    }
    let mut csv = Rewriter::new(path);
    csv.row(&table.names)?;
    for row in &table.rows {
        let mut cells = vec![""; table.names.len()];
        row.iter().for_each(|(column, text)| cells[*column] = text);
        csv.row(cells)?;
    }
    Ok(csv.finish())
}

type Cells = Vec<(usize, String)>;

#[derive(Default)]
struct Flattened {
    names: Vec<String>,
    columns: HashMap<String, usize>,
    rows: Vec<Cells>,
}

impl Flattened {
    /// `shared` are the cells of the objects around the value.
    fn add(&mut self, value: Value, shared: &[(usize, String)]) {
        match value {
            Value::Array(values) => values.into_iter().for_each(|value| self.add(value, shared)),
            Value::Object(mut object) => {
                let inner: Vec<Value> =
                    CONTAINERS.iter().filter_map(|name| take_records(&mut object, name)).collect();
                let mut cells = shared.to_vec();
                object.into_iter().for_each(|(name, value)| self.add_cell(name, value, &mut cells));
                if inner.is_empty() {
                    self.rows.push(cells);
                } else {
                    self.add(Value::Array(inner), &cells);
                }
            }
            _ => {}
        }
    }

    fn add_columns(&mut self, object: Map<String, Value>) {
        let mut rows: Vec<Cells> = Vec::new();
        for (name, column) in object {
            let values = match column {
                Value::Array(values) => values,
                Value::Object(values) => values.into_values().collect(),
                _ => Vec::new(),
            };
            rows.resize(values.len(), Vec::new());
            values
                .into_iter()
                .zip(&mut rows)
                .for_each(|(value, row)| self.add_cell(name.clone(), value, row));
        }
        self.rows.extend(rows);
    }

    /// An object's members become columns such as `response.age`.
    fn add_cell(&mut self, name: String, value: Value, cells: &mut Cells) {
        let text = match value {
            Value::Object(members) => {
                return members
                    .into_iter()
                    .for_each(|(key, value)| self.add_cell(format!("{name}.{key}"), value, cells));
            }
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let column = *self.columns.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        });
        cells.push((column, text));
    }
}

/// Removes the member `name` if it is a list of records, or the JSON text of one.
fn take_records(object: &mut Map<String, Value>, name: &str) -> Option<Value> {
    match object.get(name)? {
        Value::Array(values) if values.first()?.is_object() => object.shift_remove(name),
        Value::String(text) if text.starts_with("[{") => {
            serde_json::from_str(text).ok().inspect(|_| drop(object.shift_remove(name)))
        }
        _ => None,
    }
}

/// Whether each member is a column of plain values, as pandas writes them, and all have one length.
fn is_columns(object: &Map<String, Value>) -> bool {
    let length = |column: &Value| match column {
        Value::Array(values) if !values.iter().any(Value::is_object) => Some(values.len()),
        Value::Object(values) if values.keys().all(|key| key.parse::<usize>().is_ok()) => Some(values.len()),
        _ => None,
    };
    let mut lengths = object.values().map(length);
    lengths.next().flatten().is_some_and(|first| lengths.all(|length| length == Some(first)))
}
