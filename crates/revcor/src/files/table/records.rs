//! From delimited text to rows of cells, numbered as a spreadsheet numbers them.

use std::io::{self, Read};

use csv::StringRecord;

use super::cells::Cells;
use super::limits::{MAX_ROW_BYTES, MAX_ROWS};
use super::origin::{Origin, SAVE_AS_CSV};
use crate::error::{Error, Result};

/// The rows of delimited text that have something in them.
pub struct Records<R> {
    origin: Origin,
    parser: csv::Reader<Recorder<io::Chain<R, &'static [u8]>>>,
    record: StringRecord,
    cells: Cells,
    number: usize,
    after_carriage_return: bool,
}

impl<R: Read> Records<R> {
    pub fn new(origin: &Origin, text: R, delimiter: u8) -> Self {
        // With a final line break, every quote that is left open has one inside it.
        let recorder = Recorder { text: text.chain(&b"\n"[..]), bytes: Vec::new(), row_start: 0 };
        let parser = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .escape(origin.escape())
            .has_headers(false)
            .flexible(true)
            .from_reader(recorder);
        Self {
            origin: origin.clone(),
            parser,
            record: StringRecord::new(),
            cells: Cells::default(),
            number: 0,
            after_carriage_return: false,
        }
    }

    /// Moves to the next row that is not empty. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read()? {
            self.cells.set(&self.record);
            if !self.cells.are_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The row with so many cells.
    pub fn fitted(&mut self, width: usize) -> &Cells {
        self.cells.resize(width);
        &self.cells
    }

    pub fn number(&self) -> usize {
        self.number
    }

    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|index| self.cell(index))
    }

    pub fn width(&self) -> usize {
        self.cells.count()
    }

    /// An error in the current row.
    pub fn error(&self, cause: impl std::fmt::Display, fix: &str) -> Error {
        Error::input(self.origin.place(self.number), cause, fix)
    }

    fn read(&mut self) -> Result<bool> {
        let start = self.parser.position().byte();
        let outcome = self.parser.read_record(&mut self.record);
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

        let quotes_are_closed = !row.contains(&b'"') || quotes_are_closed(row, &self.record);
        match outcome.map_err(csv::Error::into_kind) {
            Ok(_) if !quotes_are_closed => {
                Err(self.error("a quotation mark (\") is not closed", "Close or remove it"))
            }
            Ok(true) if self.number > MAX_ROWS => Err(Error::input(
                &self.origin,
                format!("the table is over the limit of {} rows", crate::wording::thousands(MAX_ROWS)),
                "Split it into several files",
            )),
            Ok(found) => Ok(found),
            Err(csv::ErrorKind::Io(error)) if error.kind() == io::ErrorKind::FileTooLarge => Err(self.error(
                format!("the row is longer than the limit of {} MB", MAX_ROW_BYTES >> 20),
                "Check that each quotation mark (\") is closed and that each row has a line of its own",
            )),
            Err(csv::ErrorKind::Io(error)) => Err(self.origin.unreadable(self.number, error)),
            Err(_) => Err(self.error("the text is not UTF-8", SAVE_AS_CSV)),
        }
    }
}

/// The parser lets a stray quote swallow the rows below it. A cell that really has several lines
/// stands in the source between quotes of its own.
fn quotes_are_closed(source: &[u8], cells: &StringRecord) -> bool {
    if !cells.as_slice().as_bytes().iter().any(|&byte| byte == b'\n' || byte == b'\r') {
        return true;
    }
    let source = String::from_utf8_lossy(source);
    let mut rest = &*source;
    cells.iter().filter(|cell| cell.contains(['\n', '\r'])).all(|cell| {
        let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
        rest.split_once(&quoted).map(|(_, after)| rest = after).is_some()
    })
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
