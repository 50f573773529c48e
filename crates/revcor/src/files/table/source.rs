//! From a file to delimited text. Workbooks and JSON are rewritten as CSV, so that one parser reads all.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::{json, shown, workbook};
use crate::error::{Error, Result};
use crate::files::ZIP_SIGNATURE;

/// The most text in a table, after decompression: a million trials of 500 bubbles.
pub const MAX_TABLE_BYTES: u64 = 4 << 30;
/// The most text in one row: 512 × 512 samples at full precision.
pub const MAX_ROW_BYTES: usize = 8 << 20;
/// The most rows in a table, empty ones included.
pub const MAX_ROWS: usize = 20_000_000;
pub const SAVE_AS_CSV: &str = "Open it in a spreadsheet and save as CSV UTF-8";

const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
const XLS_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";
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
    is_json: bool,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.path.display())?;
        self.sheet.iter().try_for_each(|sheet| write!(formatter, ", sheet {}", shown(sheet)))
    }
}

impl Origin {
    pub fn file(path: &Path) -> Self {
        Self { path: path.to_owned(), sheet: None, is_json: false }
    }

    /// A row, as the place of an error.
    pub(super) fn place(&self, row: usize) -> String {
        match (self.is_json, row) {
            (true, 0 | 1) => self.to_string(),
            (true, _) => format!("{self}, record {}", row - 1),
            (false, _) => format!("{self}, row {row}"),
        }
    }

    pub(super) fn is_empty(&self) -> Error {
        Error::input(self, "the table is empty", "Check that this is the right file")
    }

    pub(super) fn too_large(&self) -> Error {
        let cause = format!("the table is over the limit of {MAX_ROWS} rows or {} GB", MAX_TABLE_BYTES >> 30);
        Error::input(self, cause, "Split it into several files")
    }

    pub(super) fn unreadable(&self, row: usize, error: &io::Error) -> Error {
        let cause = format!("the file is cut off or damaged ({error})");
        Error::input(self.place(row), cause, "Copy or download it again")
    }
}

/// One table's text.
pub struct Source {
    pub origin: Origin,
    /// The start of the text, in which to look for the header.
    pub start: String,
    pub text: Text,
    /// Those that it may have.
    pub delimiters: &'static [u8],
}

impl Source {
    /// The table in a file, or one for each sheet of a workbook.
    pub fn all(path: &Path) -> Result<Vec<Self>> {
        let ((file, length), origin) = (crate::files::open(path)?, Origin::file(path));
        if [ZIP_SIGNATURE, XLS_SIGNATURE].iter().any(|signature| file.buffer().starts_with(signature)) {
            let sheets = workbook::sheets(path, length)?;
            let has_several = sheets.len() > 1;
            let sources = sheets.into_iter().map(|(name, text)| {
                Self::converted(Origin { sheet: has_several.then_some(name), ..origin.clone() }, text)
            });
            return Ok(sources.collect());
        }
        if length > MAX_TABLE_BYTES {
            return Err(origin.too_large());
        }
        let is_compressed = file.buffer().starts_with(GZIP_SIGNATURE);
        let bytes: Text = if is_compressed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        // Passing UTF-8 through leaves invalid bytes to be reported with their row, not replaced.
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut first = Vec::new();
        if let Err(error) = text.by_ref().take(MAX_ROW_BYTES as u64).read_to_end(&mut first) {
            return Err(origin.unreadable(first.split(|&byte| byte == b'\n').count(), &error));
        }
        if first.contains(&0) {
            return Err(Error::input(origin, "this is not UTF-8 text", SAVE_AS_CSV));
        }
        let start = String::from_utf8_lossy(&first).into_owned();
        let text = Box::new(io::Cursor::new(first).chain(text));
        Ok(vec![if json::is_json(&start) {
            Self::converted(Origin { is_json: true, ..origin }, json::to_csv(path, text)?)
        } else {
            Self { origin, start, text, delimiters: DELIMITERS }
        }])
    }

    fn converted(origin: Origin, csv: Vec<u8>) -> Self {
        let start = String::from_utf8_lossy(&csv[..csv.len().min(MAX_ROW_BYTES)]).into_owned();
        Self { origin, start, text: Box::new(io::Cursor::new(csv)), delimiters: b"," }
    }
}

/// Rewrites rows as CSV in memory.
pub struct Rewriter<'a> {
    path: &'a Path,
    writer: csv::Writer<Vec<u8>>,
}

impl<'a> Rewriter<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, writer: csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()) }
    }

    pub fn row<T: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = T>) -> Result<()> {
        const MAX_BYTES: usize = 1 << 30;
        for cell in cells {
            self.writer.write_field(cell.as_ref()).expect("memory can be written");
            if self.writer.get_ref().len() > MAX_BYTES {
                let cause = format!("as a table it is over the limit of {} GB", MAX_BYTES >> 30);
                return Err(Error::input(self.path.display(), cause, "Split it into several files"));
            }
        }
        self.writer.write_record(None::<&[u8]>).expect("memory can be written");
        Ok(())
    }

    pub fn finish(self) -> Vec<u8> {
        self.writer.into_inner().expect("memory can be written")
    }
}
