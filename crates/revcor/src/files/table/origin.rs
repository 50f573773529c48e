//! Where a table came from, for the places of its errors.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::names::shown;
use crate::error::{Error, Place};

pub const SAVE_AS_CSV: &str = "Open it in a spreadsheet and save as CSV UTF-8";

/// The bytes of a table, decompressed and in UTF-8.
pub type TableText = Box<dyn Read + Send>;

/// Where a table came from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub path: PathBuf,
    /// Its sheet, if the workbook has several.
    pub sheet: Option<String>,
    pub(super) form: Form,
}

impl Origin {
    pub fn file(path: &Path) -> Self {
        Self { path: path.to_owned(), sheet: None, form: Form::Text }
    }

    /// A row, as the place of an error.
    pub(super) fn place(&self, number: usize) -> Place {
        match (self.form == Form::Json, Place::from(self)) {
            (true, file) if number > 1 => file.detail(format!(", record {}", number - 1)),
            (false, Place::File { path, detail, column, .. }) => {
                Place::File { path, detail, row: Some(number), column }
            }
            (_, file) => file,
        }
    }

    pub(super) fn is_empty(&self) -> Error {
        Error::input(self, "the table is empty", "Check that this is the right file")
    }

    pub(super) fn unreadable(&self, row: usize, error: io::Error) -> Error {
        error.downcast().unwrap_or_else(|error| {
            let cause = format!("the file is cut off or damaged ({error})");
            Error::input(self.place(row), cause, "Copy or download it again")
        })
    }

    /// Whether it was rewritten as CSV, with commas, and without the empty cells at the ends of its rows.
    pub(super) fn is_converted(&self) -> bool {
        matches!(self.form, Form::Json | Form::Workbook)
    }

    pub(super) fn escape(&self) -> Option<u8> {
        (self.form == Form::Escaped).then_some(b'\\')
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Text,
    /// With `\"` for a quotation mark within a cell, as R's `write.table` has it.
    Escaped,
    Json,
    Workbook,
}

impl From<&Origin> for Place {
    fn from(origin: &Origin) -> Self {
        let sheet = origin.sheet.as_ref().map(|sheet| format!(", sheet {}", shown(sheet)));
        Self::from(origin.path.display()).detail(sheet.unwrap_or_default())
    }
}
