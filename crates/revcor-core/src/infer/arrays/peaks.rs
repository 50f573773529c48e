//! The correlations of all permutations at the cost of about one matrix product.
//!
//! Permutation `s` gives `Σᵤ ± Pᵤ`, where `Pᵤ` sums the products of the contrasts with label `u`, and the sign is
//! the parity of `u and s`. For all `s` at once, that is the Walsh–Hadamard transform of `P`.

use crate::math::{add_run, larger, vectorised};

/// The cells that are worked on together: with a strip, their sums fill eight vector registers.
pub(super) const CELLS: usize = 4;
pub(super) type CellTile = [f32; CELLS];
type Sums = [Strip; CELLS];

/// Writes z as `[response][cell]`, and gives the highest |z| of each permutation.
pub(super) fn correlate(
    tiles: &[CellTile],
    responses: &[Strip],
    run_lengths: &[u32],
    cells: usize,
    z: &mut [f32],
) -> Vec<f32> {
    let (mut sums, mut peaks) =
        (vec![[[0.0; STRIP]; CELLS]; ARRAY_PERMUTATIONS], vec![[0.0; STRIP]; ARRAY_PERMUTATIONS]);
    for (first, tile) in (0..).step_by(CELLS).zip(tiles.chunks(responses.len().max(1))) {
        permuted(tile, responses, run_lengths, &mut sums, &mut peaks);
        for (response, map) in z.chunks_mut(cells).enumerate() {
            map[first..].iter_mut().zip(&sums[0]).for_each(|(z, sums)| *z = sums[response]);
        }
    }
    peaks.iter().map(|peaks| peaks.iter().copied().fold(0.0, larger)).collect()
}

vectorised! {
    // With AVX-512, the compiler would gather across permutations.
    ["x86_64+avx2"]
    /// Leaves each permutation's correlations in `sums`, and raises `peaks` to them.
    fn permuted(tile: &[CellTile], responses: &[Strip], run_lengths: &[u32], sums: &mut [Sums], peaks: &mut [Strip]) {
        // The first passes of the transform run on parts that stay in the nearest cache.
        const PART: usize = 64;
        let mut start = 0;
        for (sums, run_lengths) in sums.chunks_mut(PART).zip(run_lengths.chunks(PART)) {
            for (sum, &length) in sums.iter_mut().zip(run_lengths) {
                let (run, mut total) = (start..start + length as usize, [[0.0; STRIP]; CELLS]);
                start = run.end;
                for (cells, strip) in tile[run.clone()].iter().zip(&responses[run]) {
                    for cell in 0..CELLS {
                        add_run(&mut total[cell], cells[cell], strip);
                    }
                }
                *sum = total;
            }
            for quarter in [1, 4, 16] {
                butterflies(sums, quarter);
            }
        }
        for quarter in [PART, ARRAY_PERMUTATIONS / 4] {
            butterflies(sums, quarter);
        }
        for (sum, peaks) in sums.iter().zip(peaks) {
            let mut highest = *peaks;
            for strip in sum {
                for lane in 0..STRIP {
                    highest[lane] = larger(strip[lane].abs(), highest[lane]);
                }
            }
            *peaks = highest;
        }
    }
}

/// Two passes of the transform, between sums that are `quarter` and twice that apart.
#[inline(always)]
fn butterflies(sums: &mut [Sums], quarter: usize) {
    let length = quarter * CELLS * STRIP;
    for group in sums.as_flattened_mut().as_flattened_mut().chunks_exact_mut(4 * length) {
        let (low, high) = group.split_at_mut(2 * length);
        let ((a, b), (c, d)) = (low.split_at_mut(length), high.split_at_mut(length));
        for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
            let (p, q, r, s) = (*a + *b, *a - *b, *c + *d, *c - *d);
            (*a, *b, *c, *d) = (p + r, q + s, p - r, q - s);
        }
    }
}

/// Responses are read and tested this many at a time. Stored arrays are cut to the same width.
pub const STRIP: usize = 16;

/// The permutations of every test, with the one that moves nothing.
pub const ARRAY_PERMUTATIONS: usize = 1024;

/// One trial's values of a strip of responses. The last strip is filled up with 0.
pub type Strip = [f32; STRIP];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn every_permutation_has_the_peak_that_its_signs_give() {
        let (key, cells) = (Key::named(1, "test"), 3);
        let run_lengths: Vec<u32> =
            (0..ARRAY_PERMUTATIONS).map(|label| [2, 0, 0, 0, 1, 0, 0][label % 7]).collect();
        let labels: Vec<usize> =
            (0..ARRAY_PERMUTATIONS).flat_map(|u| vec![u; run_lengths[u] as usize]).collect();
        let (mut x, mut y) = (vec![[0.0; CELLS]; labels.len()], vec![[0.0; STRIP]; labels.len()]);
        key.fill_normal(1.0, x.as_flattened_mut());
        key.at(1).fill_normal(0.05, y.as_flattened_mut());
        let plain = |s: usize, cell: usize, response: usize| -> f32 {
            let sign = |label: usize| if (label & s).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
            labels.iter().enumerate().map(|(i, &label)| sign(label) * x[i][cell] * y[i][response]).sum()
        };
        let mut z = vec![0.0; 5 * cells];
        let peaks = correlate(&x, &y, &run_lengths, cells, &mut z);
        (0..z.len()).for_each(|i| assert!((z[i] - plain(0, i % cells, i / cells)).abs() < 1e-4));
        for (s, peak) in peaks.iter().enumerate() {
            let expected =
                (0..CELLS * STRIP).map(|i| plain(s, i % CELLS, i / CELLS).abs()).fold(0.0, f32::max);
            assert!((peak - expected).abs() < 1e-4, "permutation {s}");
        }
    }
}
