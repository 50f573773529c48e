//! How large a table may be. `docs/limits.md` has these figures.

use std::path::Path;

use crate::error::Error;

/// The most text in a table that is read row by row: a million trials of 500 bubbles.
pub const MAX_TABLE_BYTES: u64 = 4 << 30;
/// The most memory for the tables that one command holds whole.
pub const MAX_HELD_BYTES: u64 = 4 << 30;
/// The most text in one row: 512 × 512 samples at full precision.
pub const MAX_ROW_BYTES: usize = 8 << 20;
/// The most rows in a table, empty ones included.
pub const MAX_ROWS: usize = 20_000_000;
/// The most columns in a table: one for each of 512 × 512 samples, and as many again.
pub const MAX_COLUMNS: usize = 1 << 19;

/// Tables of trials shrink to a hundredth at best. A file that grows far more is refused long before the limits above.
const MAX_GROWTH: u64 = 500;
const ALWAYS_ALLOWED_BYTES: u64 = 32 << 20;

/// How many bytes a file may become when it is unpacked, or spread out as a table.
#[derive(Clone, Copy)]
pub struct SizeLimit {
    by_growth: u64,
    at_all: u64,
}

impl SizeLimit {
    pub fn new(file_bytes: u64, at_all: u64) -> Self {
        Self { by_growth: file_bytes.saturating_mul(MAX_GROWTH).max(ALWAYS_ALLOWED_BYTES), at_all }
    }

    pub fn bytes(self) -> u64 {
        self.by_growth.min(self.at_all)
    }

    pub fn refusal(self, path: &Path) -> Error {
        let (limit, fix) = if self.by_growth < self.at_all {
            (
                format!("{MAX_GROWTH} times the file's size"),
                "Remove any cells far from the data, and save the table as plain CSV",
            )
        } else {
            (format!("{} GB", self.at_all >> 30), "Split it into several files")
        };
        Error::input(path, format!("the whole table is over the limit of {limit}"), fix)
    }
}
