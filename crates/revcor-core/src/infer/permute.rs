//! An exact permutation test for recorded noise of any distribution, at the cost of one pass.
//!
//! Draws are put in groups of about 16, and a replicate permutes the weights within every group in the same
//! way. Those permutations form a group, so the test is exact if the draws are exchangeable. With `T[a][b]`
//! the sum over groups of weight `a` times field `b`, a replicate is just `Σ_b T[π(b)][b]`.
//!
//! Groups hold draws of one participant and of like energy, so noise levels may differ between trials.

use rayon::prelude::*;

use super::detector::Detector;
use super::null::{Null, REARRANGEMENTS, Scores};
use super::recorded::Recorded;
use crate::estimate::{DrawWeights, Sums, weighted_sums};
use crate::random::Key;
use crate::{Error, Progress};

impl Recorded<'_> {
    /// The draws in the order that they are grouped in. Ties are shuffled, or a file that is sorted by
    /// response would give groups of equal weights.
    fn grouping_order(&self, weights: &DrawWeights<'_>, key: Key) -> Vec<usize> {
        let mut order: Vec<usize> = (0..weights.draws.len()).collect();
        key.generator().shuffle(&mut order);
        order.sort_by_cached_key(|&draw| (weights.draws[draw].1, self.level(&weights.draws[draw].0)));
        order
    }

    pub fn null(
        &self,
        weights: &DrawWeights<'_>,
        standardisers: &[f32],
        detector: &Detector,
        key: Key,
        progress: Progress<'_>,
    ) -> Result<Null, Error> {
        let (order, grid) = (self.grouping_order(weights, key.branch("ties")), &detector.grid);
        let size = group_size(order.len());
        let groups = order.len() / size;
        // Each column has a table, and after it the sum of the draws that fill no group and never move.
        let output =
            |column: usize, weight: usize, field: usize| column * (size * size + 1) + field * size + weight;

        // Going through one place of all groups at a time keeps the sums in use within the cache.
        let place =
            |item: usize| if item < groups * size { item % groups * size + item / groups } else { item };
        let field = |item: usize, out: &mut [f32]| {
            let row = weights.draws[order[place(item)]].0.row();
            if grid.is_plain() {
                return self.centred(row, out);
            }
            let mut whole = vec![0.0; self.samples()];
            self.centred(row, &mut whole).map(|()| out.copy_from_slice(&grid.reduce(&whole)))
        };
        let terms = |item: usize, terms: &mut Vec<(usize, f32)>| {
            let place = place(item);
            let (partners, field) = if place < groups * size {
                (&order[place / size * size..][..size], place % size)
            } else {
                (&order[place..=place], size)
            };
            for (partner, &draw) in partners.iter().enumerate() {
                let columns = weights.of_draw(draw).iter().zip(standardisers).enumerate();
                terms.extend(
                    columns
                        .map(|(column, (weight, factor))| (output(column, partner, field), weight * factor)),
                );
            }
        };
        let table = weighted_sums(
            Sums::new(output(weights.columns, 0, 0), grid.length()),
            order.len(),
            field,
            terms,
            progress,
        )?;

        let replicates = (0..REARRANGEMENTS as u32).into_par_iter().map(|number| {
            let mut permutation: Vec<usize> = (0..size).collect();
            key.at(number).generator().shuffle(&mut permutation);
            permutation.push(0);
            let sum = |column| {
                table.total(
                    permutation.iter().enumerate().map(|(field, &weight)| output(column, weight, field)),
                )
            };
            (0..weights.columns).map(|column| detector.scores(&sum(column))).fold(Scores::LOWEST, Scores::max)
        });
        Ok(Null::new(&replicates.collect::<Vec<_>>(), 1))
    }
}

/// Larger groups cost more, and smaller ones leave more of a signal in the replicates.
fn group_size(draws: usize) -> usize {
    match draws {
        0..=24 => draws,
        25..500 => (12..=20).min_by_key(|size| draws % size).expect("not empty"),
        _ => 16,
    }
}
