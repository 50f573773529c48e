//! Uniform numbers between −1 and 1, four from each block. The result is frozen.

use super::key::Key;
use crate::math::vectorised;

/// Blocks that are made side by side.
const LANES: usize = 32;

vectorised! {
    fn fill(key: Key, out: &mut [f64]) {
        for (run, out) in out.chunks_mut(4 * LANES).enumerate() {
            let mut words = [[0; LANES]; 4];
            let [a, b, c, d] = &mut words;
            for lane in 0..LANES {
                [a[lane], b[lane], c[lane], d[lane]] = key.block((run * LANES + lane) as u32);
            }
            let mut values = [[0.0; 4]; LANES];
            for (lane, values) in values.iter_mut().enumerate() {
                for word in 0..4 {
                    values[word] = (f64::from(words[word][lane] as i32) + 0.5) / 2_147_483_648.0;
                }
            }
            out.copy_from_slice(&values.as_flattened()[..out.len()]);
        }
    }
}

impl Key {
    /// Fills `out` with numbers that are uniform between −1 and 1.
    pub fn fill_symmetric(self, out: &mut [f64]) {
        fill(self, out);
    }
}
