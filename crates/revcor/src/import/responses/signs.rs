//! Whether 1 and −1 stand for the original and the inverse, as in rcicr, or for the two sides.

use std::collections::HashMap;

use revcor_core::Record;

/// A pair's noise, whether its original was on the left, and +1 if the original is taken to have been chosen.
fn choices(records: &[Record]) -> impl Iterator<Item = (u32, bool, f64)> {
    records.iter().filter_map(|record| {
        let lineup = record.trial.draw.lineup()?;
        let chosen = lineup.images[record.response? as usize];
        Some((chosen.row, lineup.original_first()?, if chosen.negated { -1.0 } else { 1.0 }))
    })
}

/// On how many sides the original of a pair is known to have been: 0, 1 or 2.
pub(super) fn sides_taken(records: &[Record]) -> usize {
    [true, false].into_iter().filter(|&side| choices(records).any(|(_, is_left, _)| is_left == side)).count()
}

/// Whether a stimulus gets the same code on both sides, more often than chance allows. Codes for sides would
/// be opposite. A preference for one code is taken out first.
pub(super) fn follow_the_images(records: &[Record]) -> bool {
    /// Chance gives this z once in 30,000 tables.
    const CERTAIN: f64 = 4.0;
    let (count, sum) =
        choices(records).fold((0.0, 0.0), |(count, sum), (.., sign)| (count + 1.0, sum + sign));
    let mut sums: HashMap<u32, [f64; 2]> = HashMap::new();
    for (row, is_left, sign) in choices(records) {
        sums.entry(row).or_default()[usize::from(is_left)] += sign - sum / count;
    }
    let products = || sums.values().map(|[right, left]| right * left);
    products().sum::<f64>() > CERTAIN * products().map(|product| product * product).sum::<f64>().sqrt()
}
