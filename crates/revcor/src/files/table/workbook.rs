//! Excel and OpenDocument workbooks.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible};

use super::source::{Rewriter, SAVE_AS_CSV};
use crate::error::{AtPath, Error, Result};

/// A workbook is held in memory. This is room for a full sheet of a million rows.
const MAX_BYTES: u64 = 200 << 20;

/// The name and the CSV text of each visible sheet that has something on it.
pub fn sheets(path: &Path, length: u64) -> Result<Vec<(String, Vec<u8>)>> {
    if length > MAX_BYTES {
        let cause = format!("the workbook is over the limit of {} MB", MAX_BYTES >> 20);
        return Err(Error::input(path.display(), cause, SAVE_AS_CSV));
    }
    let bytes = std::fs::read(path).at(path)?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(|_| {
        Error::input(
            path.display(),
            "this is not a workbook that can be read",
            "If it is a zip archive, unpack it. If it has a password or is damaged, save it again",
        )
    })?;
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        let range = workbook.worksheet_range(&sheet.name).map_err(|error| {
            Error::input(
                path.display(),
                format!("sheet `{}` cannot be read ({error})", sheet.name),
                SAVE_AS_CSV,
            )
        })?;
        let Some((empty_rows, _)) = range.start() else { continue };
        let mut csv = Rewriter::new(path);
        (0..empty_rows).try_for_each(|_| csv.row([""]))?;
        range.rows().try_for_each(|row| csv.row(row.iter().map(text)))?;
        sheets.push((sheet.name, csv.finish()));
    }
    Ok(sheets)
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
