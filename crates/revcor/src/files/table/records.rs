//! From delimited text to rows of cells, numbered as a spreadsheet numbers them.

use std::io::{self, Read};

use csv::StringRecord;

use super::source::{MAX_ROW_BYTES, MAX_ROWS, MAX_TABLE_BYTES, Origin, SAVE_AS_CSV};
use crate::error::{Error, Result};

/// The rows of delimited text that have something in them.
pub struct Records<R> {
    origin: Origin,
    parser: csv::Reader<Recorder<io::Chain<R, &'static [u8]>>>,
    cells: StringRecord,
    number: usize,
    after_carriage_return: bool,
}

impl<R: Read> Records<R> {
    pub fn new(origin: &Origin, text: R, delimiter: u8) -> Self {
        // With a final line break, every quote that is left open has one inside it.
        let recorder = Recorder { text: text.chain(&b"\n"[..]), bytes: Vec::new(), row_start: 0 };
        let parser = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(recorder);
        Self {
            origin: origin.clone(),
            parser,
            cells: StringRecord::new(),
            number: 0,
            after_carriage_return: false,
        }
    }

    /// Moves to the next row that is not empty. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read()? {
            if self.cells().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn record(&self) -> &StringRecord {
        &self.cells
    }

    pub fn number(&self) -> usize {
        self.number
    }

    pub fn cell(&self, index: usize) -> &str {
        unpadded(&self.cells[index])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(unpadded)
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// An error in the current row.
    pub fn error(&self, cause: impl std::fmt::Display, fix: &str) -> Error {
        Error::input(self.origin.place(self.number), cause, fix)
    }

    fn read(&mut self) -> Result<bool> {
        let start = self.parser.position().byte();
        let outcome = self.parser.read_record(&mut self.cells);
        let end = self.parser.position().byte();
        let source = self.parser.get_mut().take_row((end - start) as usize);

        let (skipped, row) = source.split_at(source.iter().take_while(|byte| b"\r\n".contains(byte)).count());
        for &byte in skipped {
            self.number += usize::from(byte == b'\r' || !self.after_carriage_return);
            self.after_carriage_return = byte == b'\r';
        }
        self.after_carriage_return = row.ends_with(b"\r");
        // Excel obeys a first line such as `sep=;` and does not show it.
        self.number += usize::from(start > 0 || !row.starts_with(b"sep="));

        let quotes_are_closed = !row.contains(&b'"') || quotes_are_closed(row, &self.cells);
        match outcome.map_err(csv::Error::into_kind) {
            Ok(_) if !quotes_are_closed => {
                Err(self.error("a quotation mark (\") is not closed", "Close or remove it"))
            }
            Ok(true) if end > MAX_TABLE_BYTES || self.number > MAX_ROWS => Err(self.origin.too_large()),
            Ok(found) => Ok(found),
            Err(csv::ErrorKind::Io(error)) if error.kind() == io::ErrorKind::FileTooLarge => Err(self.error(
                format!("the row is longer than the limit of {} MB", MAX_ROW_BYTES >> 20),
                "Check that each quotation mark (\") is closed and that each row has a line of its own",
            )),
            Err(csv::ErrorKind::Io(error)) => Err(self.origin.unreadable(self.number, &error)),
            Err(_) => Err(self.error("the text is not UTF-8", SAVE_AS_CSV)),
        }
    }
}

/// The parser lets a stray quote swallow the rows below it. A cell that really has several lines
/// stands in the source between quotes of its own.
fn quotes_are_closed(source: &[u8], cells: &StringRecord) -> bool {
    let source = String::from_utf8_lossy(source);
    let mut rest = &*source;
    cells.iter().filter(|cell| cell.contains(['\n', '\r'])).all(|cell| {
        let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
        rest.split_once(&quoted).map(|(_, after)| rest = after).is_some()
    })
}

/// Without surrounding spaces, or the byte-order mark that joining files leaves at the start of a row.
pub fn unpadded(cell: &str) -> &str {
    let is_padding = |c: char| c.is_whitespace() || c == '\u{feff}';
    let trimmed = cell.trim_matches(is_padding);
    // After padding, the parser takes quotes as part of the text.
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.filter(|_| cell.starts_with(is_padding)).map_or(trimmed, str::trim)
}

/// Keeps the source of the current row, since the parser reports neither blank lines nor open quotes.
struct Recorder<R> {
    text: R,
    bytes: Vec<u8>,
    row_start: usize,
}

impl<R> Recorder<R> {
    fn take_row(&mut self, length: usize) -> &[u8] {
        self.row_start += length;
        &self.bytes[self.row_start - length..self.row_start]
    }
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..std::mem::take(&mut self.row_start));
        if self.bytes.len() > MAX_ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let length = self.text.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
