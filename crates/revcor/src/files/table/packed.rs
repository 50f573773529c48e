//! Measures what compressed files hold, before memory is spent on it.

use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::limits::SizeLimit;
use crate::error::Result;

/// The memory that one cell of an `.xls` or `.ods` sheet takes, empty or not.
pub const CELL_BYTES: u64 = 32;

/// A reader that fails past its size limit, with the refusal inside the error.
pub struct Bounded<R> {
    reader: R,
    left: u64,
    path: PathBuf,
    size_limit: SizeLimit,
}

impl<R> Bounded<R> {
    pub fn new(reader: R, path: &Path, size_limit: SizeLimit) -> Self {
        Self { reader, left: size_limit.bytes(), path: path.to_owned(), size_limit }
    }
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        let left = self.left.checked_sub(length as u64);
        self.left = left.ok_or_else(|| io::Error::other(self.size_limit.refusal(&self.path)))?;
        Ok(length)
    }
}

/// Refuses an `.xlsx` or `.ods` file that would outgrow its size limit. Damage is left to its reader.
pub fn check_archive(bytes: &[u8], path: &Path, size_limit: SizeLimit) -> Result<()> {
    let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
    let mut left = size_limit.bytes();
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else { continue };
        // The size that a part states may be false, so it is unpacked too.
        let (stated, mut part) = (part.size(), part.take(left + 1));
        if stated <= left {
            drop(io::copy(&mut part, &mut io::sink()));
        }
        let size = stated.max(left + 1 - part.limit());
        left = left.checked_sub(size).ok_or_else(|| size_limit.refusal(path))?;
    }
    if archive.by_name("content.xml").is_ok_and(|part| spread_bytes(part) > size_limit.bytes()) {
        return Err(size_limit.refusal(path));
    }
    Ok(())
}

/// The memory that the sheets of an `.ods` file take once their repeated rows and cells are written out.
fn spread_bytes(content: impl Read) -> u64 {
    let repeats = |tag: &BytesStart<'_>, name: &str| {
        let given = tag.try_get_attribute(name).ok().flatten();
        given.and_then(|given| given.value.parse::<u32>().ok()).map_or(1.0, f64::from)
    };
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(content)), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    // Places and sizes are across and down. Products of them cannot overflow as floats.
    let (mut place, mut filled, mut copies) = ([0.0; 2], [0.0_f64; 2], [1.0; 2]);
    let (mut total, mut start, mut has_value) = (0.0, 0, false);
    loop {
        let position = reader.buffer_position();
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => match tag.name().0 {
                "table:table" => {
                    total += filled[0] * filled[1] * CELL_BYTES as f64;
                    (place, filled) = Default::default();
                }
                "table:table-row" => {
                    copies[1] = repeats(&tag, "table:number-rows-repeated");
                    place = [0.0, place[1] + copies[1]];
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    copies[0] = repeats(&tag, "table:number-columns-repeated");
                    place[0] += copies[0];
                    (start, has_value) = (position, tag.contains("office:") || tag.contains("table:formula"));
                }
                _ => {}
            },
            Ok(Event::End(tag)) if has_value && tag.name().0.ends_with("table-cell") => {
                total += (position - start) as f64 * copies[0] * copies[1];
                filled = [filled[0].max(place[0]), place[1]];
            }
            Ok(Event::Eof) | Err(_) => return (total + filled[0] * filled[1] * CELL_BYTES as f64) as u64,
            Ok(_) => {}
        }
    }
}
