//! Writes CSV files that a spreadsheet opens without running anything in them.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::table::spreadsheet_text;
use crate::Result;
use crate::error::AtPath;

pub struct Sheet {
    path: PathBuf,
    writer: csv::Writer<File>,
}

impl Sheet {
    pub fn create<T: AsRef<str>>(path: &Path, header: impl IntoIterator<Item = T>) -> Result<Self> {
        let mut sheet =
            Self { path: path.to_owned(), writer: csv::Writer::from_writer(File::create(path).at(path)?) };
        sheet.row(header).map(|()| sheet)
    }

    pub fn row<T: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = T>) -> Result<()> {
        let written = cells
            .into_iter()
            .try_for_each(|cell| self.writer.write_field(spreadsheet_text(cell.as_ref()).as_bytes()));
        written
            .and_then(|()| self.writer.write_record(None::<&[u8]>))
            .map_err(std::io::Error::from)
            .at(&self.path)
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().at(&self.path)
    }
}

/// A cell that is empty where there is no value.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}
