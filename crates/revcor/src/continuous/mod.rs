//! An array of channels × times as the response to each trial: EEG, MEG or spike counts.

mod analysis;
mod import;
mod output;
mod rows;
mod section;

pub(crate) use analysis::{Arrays, analyse};
pub use import::{ArraysImport, import_arrays};

use crate::store::arrays::Axes;
use crate::wording;

impl Axes {
    /// In milliseconds, or else in samples from 0.
    fn time(&self, index: usize) -> f64 {
        let exact = |(start, rate): (f64, f64)| (1e6 * (start + index as f64 / rate)).round() / 1e3;
        self.clock.map_or(index as f64, exact)
    }

    fn time_unit(&self) -> &'static str {
        if self.clock.is_some() { "ms" } else { "samples" }
    }

    /// `64 channels × 200 times`.
    fn size(&self) -> String {
        format!("{} × {}", wording::count(self.channels.len(), "channel"), wording::count(self.times, "time"))
    }

    /// `170 ms` or `sample 12`.
    fn moment(&self, index: usize) -> String {
        let time = (10.0 * self.time(index)).round() / 10.0 + 0.0;
        if self.clock.is_some() { format!("{time} ms") } else { format!("sample {time}") }
    }

    /// `channel PO8, 170 ms`.
    fn label(&self, response: usize) -> String {
        let channel = format!("channel {}", self.channels[response / self.times]);
        if self.times == 1 { channel } else { format!("{channel}, {}", self.moment(response % self.times)) }
    }
}
