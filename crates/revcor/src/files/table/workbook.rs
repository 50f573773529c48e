//! Excel and OpenDocument workbooks.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions};

use super::limits::{MAX_HELD_BYTES, SizeLimit};
use super::names::shown;
use super::origin::SAVE_AS_CSV;
use super::packed::{self, CELL_BYTES};
use super::rewriter::Rewriter;
use crate::error::{AtPath, Error, OrRefuse, Result, refuse_if};
use crate::files::ZIP_SIGNATURE;

/// A workbook is held in memory. This is room for a full sheet of a million rows.
const MAX_BYTES: u64 = 200 << 20;
const XLS_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub fn is_workbook(start: &[u8]) -> bool {
    start.starts_with(ZIP_SIGNATURE) || start.starts_with(XLS_SIGNATURE)
}

/// The name and the CSV text of each visible sheet that has something on it.
pub fn sheets(path: &Path, length: u64) -> Result<Vec<(String, Vec<u8>)>> {
    let cause = format_args!("the workbook is over the limit of {} MB", MAX_BYTES >> 20);
    refuse_if(length > MAX_BYTES, path, cause, SAVE_AS_CSV)?;
    let bytes = std::fs::read(path).at(path)?;
    let (mut workbook, mut csv, mut sheets) = (open(&bytes, path)?, Rewriter::new(path, length), Vec::new());
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            let unreadable = |reason: &dyn std::fmt::Display| {
                let cause = format!("sheet {} cannot be read ({reason})", shown(&sheet.name));
                Error::input(path, cause, SAVE_AS_CSV)
            };
            rewrite(&mut workbook, &sheet.name, &mut csv, unreadable)?;
            sheets.push((sheet.name, csv.take()));
        }
    }
    sheets.retain(|(_, text)| !text.is_empty());
    Ok(sheets)
}

fn open<'a>(bytes: &'a [u8], path: &Path) -> Result<Workbook<'a>> {
    let size_limit = SizeLimit::new(bytes.len() as u64, MAX_HELD_BYTES);
    let workbook = if bytes.starts_with(XLS_SIGNATURE) {
        let mut options = XlsOptions::default();
        options.max_cells = (size_limit.bytes() / CELL_BYTES) as usize;
        match Xls::new_with_options(Cursor::new(bytes), options) {
            Err(XlsError::CellLimitExceeded { .. }) => return Err(size_limit.refusal(path)),
            other => other.ok().map(Sheets::Xls),
        }
    } else {
        packed::check_archive(bytes, path, size_limit)?;
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).ok()
    };
    workbook.or_refuse(
        path,
        "this is not a workbook that can be read",
        "If it is a zip archive, unpack it. If it has a password or is damaged, save it again",
    )
}

fn rewrite(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    csv: &mut Rewriter<'_>,
    unreadable: impl Fn(&dyn std::fmt::Display) -> Error,
) -> Result<()> {
    let (mut row, mut cells) = (0, Vec::<String>::new());
    let mut add = |(down, across): (u32, u32), cell: &Data| {
        let text = text(cell);
        if text.is_empty() {
            return Ok(());
        }
        if (down, across as usize) < (row, cells.len()) {
            return Err(unreadable(&"its cells are out of order"));
        }
        for _ in std::mem::replace(&mut row, down)..down {
            csv.row(&std::mem::take(&mut cells))?;
        }
        cells.resize(across as usize, String::new());
        // One long text may stand in every cell of a row.
        csv.charge(text.len()).map(|()| cells.push(text))
    };
    if let Sheets::Xlsx(workbook) = workbook {
        // A range would have room for every cell between the furthest ones.
        let mut reader = workbook.worksheet_cells_reader(sheet).map_err(|error| unreadable(&error))?;
        while let Some(cell) = reader.next_cell().map_err(|error| unreadable(&error))? {
            add(cell.get_position(), &cell.get_value().clone().into())?;
        }
    } else {
        let range = workbook.worksheet_range(sheet).map_err(|error| unreadable(&error))?;
        let (top, left) = range.start().unwrap_or_default();
        for (down, across, cell) in range.used_cells() {
            add((top + down as u32, left + across as u32), cell)?;
        }
    }
    if cells.is_empty() { Ok(()) } else { csv.row(&cells) }
}

fn text(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            if time.as_f64().fract() == 0.0 {
                date
            } else {
                format!("{date} {hour:02}:{minute:02}:{second:02}")
            }
        }
        other => other.to_string(),
    }
}
