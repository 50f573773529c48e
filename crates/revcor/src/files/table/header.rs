//! Finds a table's header and its delimiter.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::limits::MAX_COLUMNS;
use super::names::{MAX_SHOWN, key, shown};
use super::origin::Origin;
use super::records::Records;
use super::source::TableSource;
use crate::error::{Error, Result};
use crate::files::numbers::certain_decimal_mark;

/// How far down the header may be, and how many rows below it show a column's decimal mark.
const SURVEYED_ROWS: usize = 1_000;

/// A row that may be the header, and the delimiter that splits it so.
pub(super) struct Header {
    pub origin: Origin,
    pub delimiter: u8,
    pub row: usize,
    /// Up to the last that is not empty.
    pub names: Vec<String>,
    pub decimal_marks: Vec<Option<char>>,
}

/// Shows the first rows to `visit` until it gives false, and gives the error that ended them, if one did.
fn survey(
    source: &TableSource,
    delimiter: u8,
    mut visit: impl FnMut(&Records<&[u8]>) -> bool,
) -> Result<Option<Error>> {
    let mut records = Records::new(&source.origin, source.start.as_bytes(), delimiter);
    loop {
        match records.advance() {
            Ok(true) if records.number() <= SURVEYED_ROWS => {}
            // An error may come from the wrong delimiter. A real one comes again when the rows are read.
            other => return Ok(other.err()),
        }
        if records.width() > MAX_COLUMNS {
            let cause = format!("the row has more than the limit of {MAX_COLUMNS} columns");
            return Err(records.error(cause, "Save long signals as a NumPy array (.npy)"));
        }
        // A `sep=` line has no number.
        if records.number() > 0 && !visit(&records) {
            return Ok(None);
        }
    }
}

/// The cells up to the last that is not empty.
fn filled_width(records: &Records<&[u8]>) -> usize {
    (0..records.width()).rfind(|&index| !records.cell(index).is_empty()).map_or(0, |last| last + 1)
}

impl Header {
    /// The first row that holds all the `required` names.
    pub fn with_names(source: &TableSource, required: &[&str]) -> Result<Self> {
        let keys: Vec<String> = required.iter().map(|name| key(name).collect()).collect();
        let (mut best, mut failure) = (None, None);
        for delimiter in source.delimiters() {
            let ended = survey(source, delimiter, |records| {
                let missing: Vec<&str> = (required.iter().zip(&keys))
                    .filter(|(_, wanted)| !records.cells().any(|cell| key(cell).eq(wanted.chars())))
                    .map(|(&name, _)| name)
                    .collect();
                let is_comment = records.cell(0).starts_with('#');
                let words = records.cells().filter(|cell| cell.starts_with(char::is_alphabetic)).count();
                // Of rows that lack names, the message shows the one that looks most like a header.
                let likeness = if missing.is_empty() { 0 } else { words };
                let rank = (
                    missing.len(),
                    is_comment,
                    Reverse(likeness),
                    records.number(),
                    Reverse(records.width()),
                );
                let is_complete = missing.is_empty() && !is_comment;
                if best.as_ref().is_none_or(|(best, _, _)| rank < *best) {
                    best = Some((rank, Self::new(source, records, delimiter), missing));
                }
                !is_complete
            })?;
            failure = ended.or(failure);
        }
        match best {
            Some((_, header, missing)) if missing.is_empty() => Ok(header.completed(source)),
            Some((_, header, missing)) => Err(header.lacks(&missing)),
            None => Err(failure.unwrap_or_else(|| source.origin.is_empty())),
        }
    }

    /// The first row that is as wide as the data, or has several usual names. `None` if there is no row.
    pub fn likeliest(source: &TableSource, is_usual: &dyn Fn(&str) -> bool) -> Result<Option<Self>> {
        /// Rows enough to get past any title, and to know the width of the data.
        const ROWS: usize = 200;
        let (mut best, mut failure) = (None, None);
        for delimiter in source.delimiters() {
            let mut widths = Vec::new();
            let ended = survey(source, delimiter, |records| {
                widths.push(filled_width(records));
                widths.len() < ROWS
            })?;
            failure = ended.or(failure);
            widths.sort_unstable();
            let data_width = widths.get(widths.len() / 2).copied().unwrap_or(0);
            // A wrong delimiter splits rows unevenly, or into fewer cells.
            let fit = Reverse((widths.iter().filter(|&&width| width == data_width).count(), data_width));
            let mut seen = 0;
            survey(source, delimiter, |records| {
                let (width, is_comment) = (filled_width(records), records.cell(0).starts_with('#'));
                let usual = records.cells().filter(|name| is_usual(name)).take(3).count();
                // A header may lack a name, and has a usual one then.
                let (is_whole, is_split) = (
                    width + usize::from(usual > 0 && width > 1) >= data_width || usual > 2,
                    data_width > 1 && width > 1,
                );
                let flaws = [!is_whole, usual == 0, !is_split, is_comment];
                let rank = (flaws, fit, records.number());
                if best.as_ref().is_none_or(|(best, _)| rank < *best) {
                    best = Some((rank, Self::new(source, records, delimiter)));
                }
                seen += 1;
                seen < ROWS && flaws.contains(&true)
            })?;
        }
        match best {
            Some((_, header)) => Ok(Some(header.completed(source))),
            None => failure.map_or(Ok(None), Err),
        }
    }

    fn new(source: &TableSource, records: &Records<&[u8]>, delimiter: u8) -> Self {
        let names = records.cells().take(filled_width(records)).map(str::to_owned).collect();
        Self {
            origin: source.origin.clone(),
            delimiter,
            row: records.number(),
            names,
            decimal_marks: Vec::new(),
        }
    }

    /// R's `write.table` starts each row with its name, and has no heading for those.
    fn lacks_row_names(&self, start: &str) -> bool {
        let (mut records, mut names) =
            (Records::new(&self.origin, start.as_bytes(), self.delimiter), HashSet::new());
        // Cells that hold a comma would shift the others in just this way, so with commas R's quotes must be there.
        let mut fits = self.row == 1
            && (b" \t".contains(&self.delimiter) || start.lines().take(2).all(|line| line.starts_with('"')));
        while fits && records.advance().unwrap_or(false) && records.number() <= SURVEYED_ROWS {
            // Each of several joined files has the header, and its own row names.
            if records.cells().eq(&self.names) {
                names.clear();
                continue;
            }
            fits = records.width() == self.names.len() + 1
                && !records.cell(self.names.len()).is_empty()
                && names.insert(records.cell(0).to_owned());
        }
        fits && !names.is_empty()
    }

    fn completed(mut self, source: &TableSource) -> Self {
        if !source.origin.is_converted() && self.lacks_row_names(&source.start) {
            self.names.insert(0, String::new());
        }
        Self { decimal_marks: self.find_decimal_marks(&source.start), ..self }
    }

    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        let named = self.names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        named.map(|(index, name)| (Column(index), name.as_str()))
    }

    /// For each column, the decimal mark of its first number that leaves no doubt.
    fn find_decimal_marks(&self, start: &str) -> Vec<Option<char>> {
        let mut marks = vec![None; self.names.len()];
        let mut records = Records::new(&self.origin, start.as_bytes(), self.delimiter);
        while records.advance().unwrap_or(false) && records.number() <= self.row + SURVEYED_ROWS {
            if records.number() > self.row {
                let has_mark = |cell: &str| cell.bytes().any(|byte| byte == b'.' || byte == b',');
                for (mark, cell) in marks.iter_mut().zip(records.cells()).filter(|(_, cell)| has_mark(cell)) {
                    let mut entries = cell.split_whitespace().filter(|entry| !entry.ends_with(','));
                    *mark = mark.or_else(|| entries.find_map(certain_decimal_mark));
                }
            }
        }
        // A spreadsheet that writes semicolons and decimal commas does so in every column.
        if self.delimiter == b';' && marks.contains(&Some(',')) {
            marks.iter_mut().for_each(|mark| *mark = mark.or(Some(',')));
        }
        marks
    }

    pub fn lacks(&self, missing: &[&str]) -> Error {
        let mut found: Vec<String> = self.columns().take(MAX_SHOWN).map(|(_, name)| shown(name)).collect();
        found.extend(self.columns().nth(MAX_SHOWN).map(|_| "…".to_owned()));
        Error::input(
            self.origin.place(self.row),
            format!("there is no column `{}`; the columns are {}", missing.join("` or `"), found.join(", ")),
            "Add or rename columns, and separate them with commas, semicolons or tabs",
        )
    }
}

/// A column of the table that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Column(pub(super) usize);
