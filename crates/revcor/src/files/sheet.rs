//! Writes CSV files that a spreadsheet opens without running anything in them.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::numbers::spreadsheet_text;
use crate::error::{AtPath, Result};

/// Rows that one thread puts into text at a time, and how many such pieces are held at once.
const PIECE: usize = 512;
const PIECES_AT_ONCE: usize = 32;

pub struct Sheet {
    path: PathBuf,
    writer: csv::Writer<File>,
}

fn write_row<T: AsRef<str>>(
    writer: &mut csv::Writer<impl Write>,
    cells: impl IntoIterator<Item = T>,
) -> io::Result<()> {
    let written =
        cells.into_iter().try_for_each(|cell| writer.write_field(spreadsheet_text(cell.as_ref()).as_bytes()));
    // The usual conversion would hide that the disk is full.
    written.and_then(|()| writer.write_record(None::<&[u8]>)).map_err(|error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    })
}

impl Sheet {
    pub fn create<T: AsRef<str>>(path: &Path, header: impl IntoIterator<Item = T>) -> Result<Self> {
        let mut sheet =
            Self { path: path.to_owned(), writer: csv::Writer::from_writer(File::create(path).at(path)?) };
        sheet.row(header).map(|()| sheet)
    }

    pub fn row<T: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = T>) -> Result<()> {
        write_row(&mut self.writer, cells).at(&self.path)
    }

    /// Writes `count` rows, whose cells are made on all threads.
    pub fn rows<T: AsRef<str>>(
        &mut self,
        count: usize,
        cells: impl Fn(usize) -> Result<Vec<T>> + Sync,
    ) -> Result<()> {
        let path = &self.path;
        let piece = |first: usize| {
            let mut writer = csv::Writer::from_writer(Vec::new());
            (first..count.min(first + PIECE))
                .try_for_each(|index| write_row(&mut writer, cells(index)?).at(path))?;
            writer.into_inner().map_err(csv::IntoInnerError::into_error).at(path)
        };
        self.writer.flush().at(path)?;
        for firsts in Vec::from_iter((0..count).step_by(PIECE)).chunks(PIECES_AT_ONCE) {
            let texts = firsts.par_iter().map(|&first| piece(first)).collect::<Result<Vec<_>>>()?;
            texts.iter().try_for_each(|text| self.writer.get_ref().write_all(text)).at(path)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().at(&self.path)
    }
}

/// A cell that is empty where there is no value.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}
