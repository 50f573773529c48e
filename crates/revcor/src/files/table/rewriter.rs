//! Rewrites the rows of workbooks and JSON as CSV in memory.

use std::path::Path;

use super::limits::SizeLimit;
use crate::error::Result;

/// The most text that a file may become.
const MAX_BYTES: u64 = 1 << 30;

pub struct Rewriter<'a> {
    path: &'a Path,
    size_limit: SizeLimit,
    writer: csv::Writer<Vec<u8>>,
    /// The bytes of cells so far, and all bytes of earlier sheets.
    bytes: u64,
    rows: u64,
    width: u64,
}

impl<'a> Rewriter<'a> {
    pub fn new(path: &'a Path, file_bytes: u64) -> Self {
        let size_limit = SizeLimit::new(file_bytes, MAX_BYTES);
        Self { path, size_limit, writer: writer(), bytes: 0, rows: 0, width: 0 }
    }

    /// Counts text that is part of the table. The empty cells that make all rows equally wide count too.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes as u64;
        if self.bytes + self.rows * self.width > self.size_limit.bytes() {
            return Err(self.size_limit.refusal(self.path));
        }
        Ok(())
    }

    /// The row may end with its last filled cell.
    pub fn row<T: AsRef<str>>(&mut self, cells: &[T]) -> Result<()> {
        self.rows += u64::from(!cells.is_empty());
        self.width = self.width.max(cells.len() as u64);
        self.charge(1 + cells.iter().map(|cell| cell.as_ref().len()).sum::<usize>())?;
        self.writer.write_record(cells.iter().map(AsRef::as_ref)).expect("memory can be written");
        Ok(())
    }

    /// The text so far. Further rows start another table.
    pub fn take(&mut self) -> Vec<u8> {
        self.bytes += std::mem::take(&mut self.rows) * std::mem::take(&mut self.width);
        std::mem::replace(&mut self.writer, writer()).into_inner().expect("memory can be written")
    }
}

fn writer() -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new().flexible(true).from_writer(Vec::new())
}
