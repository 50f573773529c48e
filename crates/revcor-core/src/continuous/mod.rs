//! An array of responses on every trial, such as channels × times of EEG, related to the noise:
//!
//! `z(c, m) = √n Σᵢ xᵢ(c) yᵢ(m) / (‖x(c)‖ ‖y(m)‖)`
//!
//! `x(c)` is the noise or the mask in cell `c`, and `y(m)` is response `m`. Both are contrasts among like
//! trials, of which there are `n`. One threshold serves all cells and responses: the 95th percentile of the
//! highest |z| when the trials are permuted.

mod contrasts;
mod grid;
mod peaks;

use contrasts::Contrasts;
pub use grid::{Grid, Layer};
use rayon::prelude::*;

use crate::design::Record;
use crate::infer::ALPHA;
use crate::random::Key;
use crate::{Error, Progress};

/// Responses are read and tested this many at a time. Stored arrays are cut to the same width.
pub const STRIP: usize = 16;

/// The most responses on one trial.
pub const MAX_RESPONSES: usize = 1 << 19;

/// The permutations of every test, with the one that moves nothing.
pub const PERMUTATIONS: usize = 1024;

/// One trial's values of a strip of responses. The last strip is filled up with 0.
pub type Strip = [f32; STRIP];

/// The trials of some participants, with a way to their responses.
#[derive(Clone, Copy)]
pub struct Recordings<'a> {
    /// Each participant's trials, in order. All must be testable.
    pub participants: &'a [&'a [Record]],
    /// How many responses a trial has.
    pub responses: usize,
    /// Given a participant and a strip, both from 0, that strip of each of their trials.
    pub read: &'a (dyn Fn(usize, usize) -> Result<Vec<Strip>, Error> + Sync),
}

/// The maps of all responses, and their test.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    /// As `[response][cell]`. It is 0 where a cell is not searched or a response never varies.
    pub z: Vec<f32>,
    /// The |z| past which the family-wise error is within [`ALPHA`].
    pub threshold: f32,
    /// The chance of so high a peak anywhere, if no response depends on the noise.
    pub p: f64,
}

impl Relation {
    /// +1 or −1 by direction if `z` is significant, else 0.
    pub fn mark(&self, z: f32) -> i8 {
        if z.abs() > self.threshold { z.signum() as i8 } else { 0 }
    }

    /// `peaks` has the highest |z| of each permutation, and first that of the data.
    fn new(z: Vec<f32>, mut peaks: Vec<f32>) -> Self {
        // Permutations that differ only in the order of a sum must count as ties.
        peaks[1..].iter_mut().for_each(|peak| *peak += 1e-4 * peak.max(1.0));
        let reaching = peaks.iter().filter(|&&peak| peak >= peaks[0]).count();
        peaks[0] = f32::INFINITY;
        peaks.sort_unstable_by(|a, b| b.total_cmp(a));
        let threshold = peaks[(ALPHA * PERMUTATIONS as f64) as usize];
        Self { z, threshold, p: reaching as f64 / PERMUTATIONS as f64 }
    }
}

/// Relates every response to every cell. `progress` is told of responses, not trials.
///
/// # Errors
/// Fails if there are no trials, if some are not testable, or if noise or responses cannot be read.
pub fn relate(
    grid: &Grid<'_>,
    recordings: Recordings<'_>,
    key: Key,
    progress: Progress<'_>,
) -> Result<Relation, Error> {
    let records = || recordings.participants.iter().copied().flatten();
    if records().next().is_none() {
        return Err(Error::NoTrials);
    }
    if !records().all(|record| record.trial.is_testable()) {
        return Err(Error::Untestable);
    }
    let (contrasts, cells) = Contrasts::new(grid, recordings.participants, key)?;
    let mut z = vec![0.0; recordings.responses * grid.cells()];
    let strips = z.par_chunks_mut(STRIP * grid.cells()).enumerate().map(|(strip, z)| {
        let responses = contrasts.of_responses(|participant| (recordings.read)(participant, strip))?;
        let peaks = peaks::correlate(&cells, &responses, contrasts.run_lengths(), grid.cells(), z);
        progress(z.len() / grid.cells());
        Ok::<_, Error>(peaks)
    });
    let highest = |a: Vec<f32>, b: Vec<f32>| Ok(a.iter().zip(b).map(|(a, b)| a.max(b)).collect());
    let peaks = strips.try_reduce(|| vec![0.0; PERMUTATIONS], highest)?;
    Ok(Relation::new(z, peaks))
}
