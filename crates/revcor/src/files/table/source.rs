//! From a file to delimited text. Workbooks and JSON are rewritten as CSV, so that one parser reads all.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::limits::{MAX_ROW_BYTES, MAX_TABLE_BYTES, SizeLimit};
use super::origin::{Form, Origin, SAVE_AS_CSV, TableText};
use super::packed::Bounded;
use super::{json, workbook};
use crate::error::{Result, refuse_if};

const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
/// The first wins a tie, so that a decimal comma does not split the cells of a one-column table.
const DELIMITERS: &[u8] = b"\t,;|";

/// One table's text.
pub struct TableSource {
    pub origin: Origin,
    /// The start of the text, in which to look for the header.
    pub start: String,
    pub text: TableText,
}

impl TableSource {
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
        let size_limit = SizeLimit::new(length, MAX_TABLE_BYTES);
        if length > MAX_TABLE_BYTES {
            return Err(size_limit.refusal(path));
        }
        let is_compressed = file.buffer().starts_with(GZIP_SIGNATURE);
        let bytes: TableText =
            if is_compressed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let bytes = Bounded::new(bytes, path, size_limit);
        // Passing UTF-8 through leaves invalid bytes to be reported with their row, not replaced.
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut first = Vec::new();
        if let Err(error) = text.by_ref().take(MAX_ROW_BYTES as u64).read_to_end(&mut first) {
            return Err(origin.unreadable(first.split(|&byte| byte == b'\n').count(), error));
        }
        refuse_if(first.contains(&0), &origin, "this is not UTF-8 text", SAVE_AS_CSV)?;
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
