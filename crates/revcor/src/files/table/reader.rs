//! A table that is read row by row.

use std::collections::HashMap;
use std::path::Path;

use super::header::{Column, Header};
use super::names::{key, shown};
use super::origin::{Origin, TableText};
use super::records::Records;
use super::row::Row;
use super::source::TableSource;
use crate::error::{Error, Result};
use crate::wording;

/// The last row of every export from Gorilla.
const END_MARK: &str = "END OF FILE";

/// An open table, positioned below its header.
pub struct Table {
    records: Records<TableText>,
    pub(super) header: Header,
    /// For each key, its column and any second column that has it too.
    lookup: HashMap<String, (Column, Option<Column>)>,
    /// The key of a name to look for in each row, in case the row is another header.
    watched_key: String,
    /// How often the header has been repeated so far.
    pub(super) repeats: u32,
}

impl Table {
    /// The header is the first row that holds all the `required` names.
    ///
    /// # Errors
    /// Fails if the file is not a table, or no row has these names, or one of them is there twice, or several
    /// sheets of a workbook have them.
    pub fn open(path: &Path, required: &[&str]) -> Result<Self> {
        let sheets = TableSource::all(path)?.into_iter().map(|source| {
            let table =
                Self::below(Header::with_names(&source, required)?, source, required.first().copied())?;
            required.iter().try_for_each(|name| table.required(name).map(drop)).map(|()| table)
        });
        Self::only(path, sheets.collect())
    }

    /// The one sheet that fits, or else the first sheet's error.
    fn only(path: &Path, sheets: Vec<Result<Self>>) -> Result<Self> {
        let (mut fitting, others): (Vec<_>, Vec<_>) = sheets.into_iter().partition(Result::is_ok);
        if fitting.len() > 1 {
            let names = fitting.iter().flatten().filter_map(|table| table.header.origin.sheet.as_deref());
            let cause = format!("the sheets {} could each be the table", wording::list(names.map(shown)));
            return Err(Error::input(path, cause, "Save the right sheet as a file of its own"));
        }
        fitting.pop().or(others.into_iter().next()).unwrap_or_else(|| Err(Origin::file(path).is_empty()))
    }

    /// The table in a file, or one for each sheet of a workbook, when their columns' names are not known
    /// beforehand. Empty ones are left out. `is_usual` helps to tell the header from a title.
    ///
    /// # Errors
    /// Fails if the file is not a table.
    pub fn open_all(path: &Path, is_usual: &dyn Fn(&str) -> bool) -> Result<Vec<Self>> {
        let mut tables = Vec::new();
        for source in TableSource::all(path)? {
            if let Some(header) = Header::likeliest(&source, is_usual)? {
                let watched = header.names.iter().find(|name| is_usual(name)).cloned();
                tables.push(Self::below(header, source, watched.as_deref())?);
            }
        }
        Ok(tables)
    }

    fn below(header: Header, source: TableSource, watched: Option<&str>) -> Result<Self> {
        let mut records = Records::new(&source.origin, source.text, header.delimiter);
        while records.advance()? && records.number() < header.row {}

        let mut lookup = HashMap::<_, (_, Option<_>)>::new();
        for (column, name) in header.columns() {
            lookup
                .entry(key(name).collect())
                .and_modify(|found| found.1 = Some(column))
                .or_insert((column, None));
        }
        let watched_key =
            key(watched.or(header.names.last().map(String::as_str)).unwrap_or_default()).collect();
        Ok(Self { records, header, lookup, watched_key, repeats: 0 })
    }

    /// The column of this name, whatever its letter case, spaces and underscores.
    ///
    /// # Errors
    /// Fails if several columns have the name.
    pub fn column(&self, name: &str) -> Result<Option<Column>> {
        match self.lookup.get(&key(name).collect::<String>()) {
            Some((Column(first), Some(Column(second)))) => Err(Error::input(
                self.header.origin.place(self.header.row),
                format!("columns {} and {} are both named `{name}`", first + 1, second + 1),
                "Rename or remove one of them",
            )),
            found => Ok(found.map(|&(column, _)| column)),
        }
    }

    /// # Errors
    /// Fails unless exactly one column has the name.
    pub fn required(&self, name: &str) -> Result<Column> {
        self.column(name)?.ok_or_else(|| self.header.lacks(&[name]))
    }

    /// Every named column, with its name as written.
    pub fn columns(&self) -> Vec<(Column, String)> {
        self.header.columns().map(|(column, name)| (column, name.to_owned())).collect()
    }

    /// The next row of data. Empty rows and repeats of the header are passed over.
    ///
    /// # Errors
    /// Fails if the row cannot be read or does not line up with the header.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        while self.records.advance()? {
            if self.repeats_header()? {
                self.repeats += 1;
            } else if self.records.cell(0) != END_MARK {
                self.check_width()?;
                let (number, cells) = (self.records.number(), self.records.fitted(self.header.names.len()));
                return Ok(Some(Row { header: &self.header, number, cells, first: 0 }));
            }
        }
        Ok(None)
    }

    fn repeats_header(&self) -> Result<bool> {
        let row = &self.records;
        // Most cells are ruled out by their first letter.
        let initial = self.watched_key.bytes().next();
        let is_watched = |cell: &str| match cell.as_bytes() {
            [first @ (b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-'), ..]
                if Some(first.to_ascii_lowercase()) != initial =>
            {
                false
            }
            _ => !cell.is_empty() && key(cell).eq(self.watched_key.chars()),
        };
        if !row.cells().any(is_watched) {
            return Ok(false);
        }
        let names = &self.header.names;
        let is_header = |names: &[String]| {
            row.width() >= names.len() && row.cells().zip(names).all(|(cell, name)| key(cell).eq(key(name)))
        };
        if is_header(names) {
            return self.check_width().map(|()| true);
        }
        if names[0].is_empty() && row.width() < names.len() && is_header(&names[1..]) {
            return Ok(true);
        }
        // A single name can be data, such as `response` in a column of trial types. Names in their own
        // columns shift nothing: Qualtrics has some in the row of labels below its header.
        let known: Vec<(usize, Column)> = (row.cells().enumerate())
            .filter_map(|(index, cell)| Some((index, self.lookup.get(&key(cell).collect::<String>())?.0)))
            .collect();
        let several = known.iter().any(|&(_, column)| column != known[0].1);
        if several && known.iter().any(|&(index, column)| index != column.0) {
            if names.iter().any(|name| name.parse::<f64>().is_ok()) {
                let cause = format!("there is no header: row {} has cells like this row's", self.header.row);
                return Err(row.error(cause, "Add a first row that names the columns"));
            }
            return Err(row.error(
                format!(
                    "this is a second header, whose columns differ from those in row {}",
                    self.header.row
                ),
                "Give the joined files the same columns in the same order",
            ));
        }
        Ok(false)
    }

    fn check_width(&self) -> Result<()> {
        let (row, expected) = (&self.records, self.header.names.len());
        if row.width() < expected && !self.header.origin.is_converted() {
            return Err(row.error(
                format!("the header has {expected} columns, but this row has only {}", row.width()),
                "Complete or remove the row, and check that the file is not cut off",
            ));
        }
        match (expected..row.width()).find(|&index| !row.cell(index).is_empty()) {
            Some(index) => Err(row.error(
                format!(
                    "{} is in column {}, but the header has only {expected}",
                    shown(row.cell(index)),
                    index + 1
                ),
                "Name that column, or put quotation marks around any cell that contains the separator",
            )),
            None => Ok(()),
        }
    }
}
