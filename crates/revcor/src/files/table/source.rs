//! From a file to delimited text. Workbooks and JSON are rewritten as CSV, so that one parser reads all.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::limits::{Allowance, MAX_ROW_BYTES, MAX_TABLE_BYTES};
use super::packed::Bounded;
use super::{json, shown, workbook};
use crate::Place;
use crate::error::{Error, Result};

pub const SAVE_AS_CSV: &str = "Open it in a spreadsheet and save as CSV UTF-8";

const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
/// The first wins a tie, so that a decimal comma does not split the cells of a one-column table.
const DELIMITERS: &[u8] = b"\t,;|";

/// The bytes of a table, decompressed and in UTF-8.
pub type Text = Box<dyn Read + Send>;

/// Where a table came from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub path: PathBuf,
    /// Its sheet, if the workbook has several.
    pub sheet: Option<String>,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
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

/// One table's text.
pub struct Source {
    pub origin: Origin,
    /// The start of the text, in which to look for the header.
    pub start: String,
    pub text: Text,
}

impl Source {
    /// The table in a file, or one for each sheet of a workbook.
    pub fn all(path: &Path) -> Result<Vec<Self>> {
        let ((file, length), origin) = (crate::files::open(path)?, Origin::file(path));
        if workbook::is_workbook(file.buffer()) {
            let sheets = workbook::sheets(path, length)?;
            let has_several = sheets.len() > 1;
            let sources = sheets.into_iter().map(|(name, text)| {
                Self::converted(
                    Origin { sheet: has_several.then_some(name), form: Form::Workbook, ..origin.clone() },
                    text,
                )
            });
            return Ok(sources.collect());
        }
        let allowance = Allowance::new(length, MAX_TABLE_BYTES);
        if length > MAX_TABLE_BYTES {
            return Err(allowance.refusal(path));
        }
        let is_compressed = file.buffer().starts_with(GZIP_SIGNATURE);
        let bytes: Text = if is_compressed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let bytes = Bounded::new(bytes, path, allowance);
        // Passing UTF-8 through leaves invalid bytes to be reported with their row, not replaced.
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut first = Vec::new();
        if let Err(error) = text.by_ref().take(MAX_ROW_BYTES as u64).read_to_end(&mut first) {
            return Err(origin.unreadable(first.split(|&byte| byte == b'\n').count(), error));
        }
        if first.contains(&0) {
            return Err(Error::input(&origin, "this is not UTF-8 text", SAVE_AS_CSV));
        }
        let start = String::from_utf8_lossy(&first).into_owned();
        let text = Box::new(io::Cursor::new(first).chain(text));
        Ok(vec![if json::is_json(&start) {
            Self::converted(Origin { form: Form::Json, ..origin }, json::to_csv(path, length, text)?)
        } else {
            let mut escapes = start.match_indices("\\\"").map(|(at, _)| &start[at + 2..]);
            let is_escaped = start.starts_with('"')
                && escapes.any(|rest| rest.starts_with(char::is_alphanumeric))
                && !start.contains("=\"\"");
            Self {
                origin: Origin { form: if is_escaped { Form::Escaped } else { Form::Text }, ..origin },
                start,
                text,
            }
        }])
    }

    fn converted(origin: Origin, csv: Vec<u8>) -> Self {
        let start = String::from_utf8_lossy(&csv[..csv.len().min(MAX_ROW_BYTES)]).into_owned();
        Self { origin, start, text: Box::new(io::Cursor::new(csv)) }
    }

    /// Those that it may have. Of those that are not in the text, which all split it alike, one is enough.
    pub fn delimiters(&self) -> impl Iterator<Item = u8> {
        let all = if self.origin.is_converted() { b"," } else { DELIMITERS };
        let is_absent = |delimiter: &u8| !self.start.as_bytes().contains(delimiter);
        let first_absent = all.iter().copied().find(is_absent);
        // Spaces are R's default. Its header is then quoted, or has no other delimiter.
        let header = self.start.lines().next().unwrap_or_default();
        let has_spaces = !self.origin.is_converted()
            && header.contains(' ')
            && (header.contains("\" \"") || all.iter().all(is_absent));
        let usual = all
            .iter()
            .copied()
            .filter(move |delimiter| Some(*delimiter) == first_absent || !is_absent(delimiter));
        usual.chain(has_spaces.then_some(b' '))
    }
}
