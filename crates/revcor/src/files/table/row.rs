//! The cells of one row, as text, numbers, flags and lists.

use std::fmt::Display;

use super::cells::Cells;
use super::header::{Column, Header};
use super::names::shown;
use crate::error::{Error, Place, Result};
use crate::files::numbers::{exactly_whole, parse_decimal, parse_real, possible_thousands_mark};

const MISSING: [&str; 5] = ["NA", "NaN", "N/A", "#N/A", "null"];

/// A row of data.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) header: &'a Header,
    pub(super) number: usize,
    pub(super) cells: &'a Cells,
    /// The place of its first cell among them.
    pub(super) first: usize,
}

impl<'a> Row<'a> {
    /// The cell as written, without padding.
    pub fn text(&self, column: Column) -> &'a str {
        self.cells.get(self.first + column.0)
    }

    /// The cell, unless it is empty or marked as missing.
    pub fn value(&self, column: Column) -> Option<&'a str> {
        Some(self.text(column)).filter(|text| !is_missing(text))
    }

    /// # Errors
    /// Fails unless the cell is missing or a finite number with one meaning.
    pub fn real(&self, column: Column) -> Result<Option<f64>> {
        self.value(column).map(|text| self.number_in(column, text)).transpose()
    }

    /// # Errors
    /// Fails unless the cell is missing or a whole number, such as `3` or `3.0`.
    pub fn whole(&self, column: Column) -> Result<Option<i64>> {
        let Some(text) = self.value(column) else { return Ok(None) };
        if let Ok(whole) = text.parse() {
            return Ok(Some(whole));
        }
        // Where cells are separated by semicolons, `1.000` is how a spreadsheet writes a thousand.
        if self.header.delimiter == b';'
            && self.header.decimal_marks[column.0].is_none()
            && let Some(mark) = possible_thousands_mark(text)
        {
            return Err(self.ambiguous(column, text, mark));
        }
        exactly_whole(self.number_in(column, text)?).map(Some).ok_or_else(|| {
            let cause = format!("{} is not an exact whole number", shown(text));
            self.error(column, cause, "Write a whole number in plain digits, such as 3")
        })
    }

    /// # Errors
    /// Fails as [`Self::real`] does, or if the number is too large for a float32.
    pub fn single(&self, column: Column) -> Result<Option<f32>> {
        match self.real(column)?.map(|number| number as f32) {
            Some(number) if !number.is_finite() => {
                Err(self.error(column, "the number is too large", "Check the cell, or scale the column down"))
            }
            number => Ok(number),
        }
    }

    /// # Errors
    /// Fails unless the cell is missing, 0 or 1, true or false, or yes or no.
    pub fn flag(&self, column: Column) -> Result<Option<bool>> {
        let Some(text) = self.value(column) else { return Ok(None) };
        parse_flag(text).map(Some).ok_or_else(|| {
            let cause = format!("{} is neither a yes nor a no", shown(text));
            self.error(column, cause, "Write 1 or 0, true or false, or yes or no")
        })
    }

    /// A list such as `1 2 3` or `[1, 2, 3]`. A missing cell is an empty list.
    ///
    /// # Errors
    /// Fails unless every entry is a finite number with one meaning.
    pub fn reals(&self, column: Column) -> Result<Vec<f64>> {
        let text = self.value(column).unwrap_or_default();
        let bracketed = text.strip_prefix(['[', '(']).and_then(|rest| rest.strip_suffix([']', ')']));
        let list = bracketed.unwrap_or(text);
        if list.contains(',') {
            if bracketed.is_none() && parse_decimal(list).is_some() {
                let cause = format!("{} could be one number or two", shown(list));
                return Err(self.error(column, cause, "Use decimal points, and spaces between numbers"));
            }
            if bracketed.is_some() || list.contains(", ") || !list.contains(char::is_whitespace) {
                return list
                    .split_terminator(',')
                    .map(|entry| self.number_in(column, entry.trim()))
                    .collect();
            }
        }
        list.split_whitespace().map(|entry| self.number_in(column, entry)).collect()
    }

    /// The cell with a decimal point, if it is a number that a spreadsheet wrote with a comma.
    pub fn with_point(&self, column: Column) -> Option<String> {
        let text = self.text(column);
        (self.header.delimiter == b';' && text.contains(',') && self.number_in(column, text).is_ok())
            .then(|| text.replace(',', "."))
    }

    /// The file and this row, as the place of an error.
    pub fn place(&self) -> Place {
        self.header.origin.place(self.number)
    }

    /// An error that names the file, this row and the column.
    pub fn error(&self, column: Column, cause: impl Display, fix: impl Display) -> Error {
        Error::input(self.place().column(&self.header.names[column.0]), cause, fix)
    }

    fn number_in(&self, column: Column, text: &str) -> Result<f64> {
        if let Some(mark) = possible_thousands_mark(text) {
            let is_usual = mark == '.' || self.header.delimiter == b';';
            if !self.header.decimal_marks[column.0].map_or(is_usual, |decimal| decimal == mark) {
                return Err(self.ambiguous(column, text, mark));
            }
        }
        parse_decimal(text).ok_or_else(|| {
            let fix = "Write a number such as 1234.5, without units or thousands separators";
            self.error(column, format!("{} is not a number", shown(text)), fix)
        })
    }

    fn ambiguous(&self, column: Column, text: &str, mark: char) -> Error {
        let cause = format!("`{text}` could be a decimal number or {}", text.replace(mark, ""));
        self.error(column, cause, "Save the column with decimal points and without thousands separators")
    }
}

/// Whether a cell is empty or marked as missing.
pub fn is_missing(text: &str) -> bool {
    match text.as_bytes() {
        [] => true,
        [b'N' | b'n' | b'#', ..] => is_one_of(text, &MISSING),
        _ => false,
    }
}

/// 0 or 1, true or false, or yes or no.
pub fn parse_flag(text: &str) -> Option<bool> {
    match text {
        _ if is_one_of(text, &["1", "true", "yes"]) => Some(true),
        _ if is_one_of(text, &["0", "false", "no"]) => Some(false),
        _ => parse_real(text).filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0),
    }
}

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}
