//! A permutation test for recorded noise of any distribution, at the cost of one pass.
//!
//! Draws are put in groups of about 16, and a replicate permutes the weights within every group in the same
//! way. Those permutations form a group, so the test is exact if the draws are exchangeable. With `T[a][b]`
//! the sum over groups of weight `a` times field `b`, a replicate is just `Σ_b T[π(b)][b]`. It is scaled by its
//! own variance (Janssen 1997), so the noise's contrast may differ between trials and sway the answers.
//!
//! A group holds draws of one participant. If successive rows are correlated, it takes the same place in each of 16
//! stretches of their trials, so that a replicate moves whole stretches.
//!
//! A permutation leaves one weight in 16 with its own field, and with it as much of a real signal. So once the
//! signal test has passed, the threshold for marks comes from permutations that move every weight.

use std::ops::Range;

use rayon::prelude::*;

use super::noise::ImportedNoise;
use crate::infer::null::{NULL_PERMUTATIONS, Null, Scores, TestResult};
use crate::infer::search::Detector;
use crate::math::rescaled;
use crate::random::Key;
use crate::sums::{DrawWeights, Sums, weighted_sums};
use crate::{Error, Progress};

/// The sums that replicates are made of. Each column has a table, and after it the sum of the draws that fill no
/// group and never move.
pub(crate) struct PermutationTable<'a> {
    size: usize,
    sums: Sums,
    /// The variance of each sum.
    variances: Vec<f64>,
    /// For each column, the variance that its replicates are scaled to.
    wanted: Vec<f64>,
    detector: &'a Detector,
    key: Key,
}

fn output(size: usize, column: usize, weight: usize, field: usize) -> usize {
    column * (size * size + 1) + field * size + weight
}

/// Larger groups cost more, and smaller ones have too few permutations.
fn group_size(draws: usize) -> usize {
    match draws {
        0..=24 => draws,
        25..500 => (12..=20).min_by_key(|size| draws % size).expect("not empty"),
        _ => 16,
    }
}

/// The draws in the order that they are grouped in. Each participant's are shuffled, or a file that is sorted by
/// response would give groups of equal weights.
fn shuffled(weights: &DrawWeights<'_>, key: Key) -> Vec<usize> {
    let mut order: Vec<usize> = (0..weights.draws.len()).collect();
    key.generator().shuffle(&mut order);
    order.sort_by_key(|&draw| weights.draws[draw].1);
    order
}

/// For each participant, a run of `size` stretches of one length. What is left over joins the next participant's.
/// An even length keeps the two intervals of a trial together.
fn stretches(weights: &DrawWeights<'_>, size: usize) -> Vec<Range<usize>> {
    let count = weights.draws.len();
    let ends = (1..count).filter(|&end| weights.draws[end].1 != weights.draws[end - 1].1);
    let (mut stretches, mut start) = (Vec::new(), 0);
    for (end, multiple) in ends.map(|end| (end, 2)).chain([(count, 2), (count, 1)]) {
        let length = (end - start) / (multiple * size) * multiple;
        stretches.extend((0..size).map(|place| start + place * length..start + (place + 1) * length));
        start += size * length;
    }
    stretches
}

impl ImportedNoise<'_> {
    pub fn table<'a>(
        &self,
        weights: &DrawWeights<'_>,
        standardisers: &[f32],
        detector: &'a Detector,
        key: Key,
        progress: Progress<'_>,
    ) -> Result<PermutationTable<'a>, Error> {
        let (count, grid) = (weights.draws.len(), &detector.grid);
        let (size, mut wanted) = (group_size(count), vec![1.0; weights.columns]);
        let order = if let Some(serial) = self.serial_for(weights) {
            let mut stretches = stretches(weights, size);
            let group =
                |run: &[Range<usize>], place: usize| Vec::from_iter(run.iter().map(|own| own.start + place));
            let groups =
                stretches.chunks(size).flat_map(|run| (0..run[0].len()).map(move |place| group(run, place)));
            let mut order = Vec::from_iter(groups.flatten());
            stretches.push(order.len()..count);
            order.extend(order.len()..count);
            for (column, wanted) in wanted.iter_mut().enumerate() {
                *wanted = serial.across_ends(&self.amplitudes(weights, column), &stretches);
            }
            order
        } else {
            shuffled(weights, key.branch("ties"))
        };
        let groups = count / size;

        // Going through one place of all groups at a time keeps the sums in use within the cache.
        let place =
            |item: usize| if item < groups * size { item % groups * size + item / groups } else { item };
        let draw = |item: usize| &weights.draws[order[place(item)]].0;
        let field = |item: usize, out: &mut [f32]| {
            if grid.is_plain() {
                return self.centred(draw(item).row(), out);
            }
            let mut whole = vec![0.0; self.samples()];
            self.centred(draw(item).row(), &mut whole).map(|()| out.copy_from_slice(&grid.reduce(&whole)))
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
                terms.extend(columns.map(|(column, (weight, factor))| {
                    (output(size, column, partner, field), weight * factor)
                }));
            }
        };
        let outputs = output(size, weights.columns, 0, 0);
        let sums = weighted_sums(Sums::new(outputs, grid.length()), count, field, terms, progress)?;

        let variances = self.variances_of_sums(weights, &order, size);
        for (column, wanted) in wanted.iter_mut().enumerate() {
            *wanted *=
                (0..=size).map(|field| variances[output(size, column, field % size, field)]).sum::<f64>();
            *wanted += weights.left_out.get(column).unwrap_or(&0.0);
        }
        Ok(PermutationTable { size, sums, variances, wanted, detector, key })
    }

    /// The variance of each of a table's sums, from the energies of its draws.
    fn variances_of_sums(&self, weights: &DrawWeights<'_>, order: &[usize], size: usize) -> Vec<f64> {
        let mut variances = vec![0.0; output(size, weights.columns, 0, 0)];
        for group in order.chunks(size) {
            let energies =
                Vec::from_iter(group.iter().map(|&draw| f64::from(self.energy(&weights.draws[draw].0))));
            for (partner, &draw) in group.iter().enumerate() {
                for (column, &weight) in weights.of_draw(draw).iter().enumerate() {
                    let square = f64::from(weight).powi(2);
                    if group.len() < size {
                        variances[output(size, column, 0, size)] += square * energies[partner];
                        continue;
                    }
                    for (field, energy) in energies.iter().enumerate() {
                        variances[output(size, column, partner, field)] += square * energy;
                    }
                }
            }
        }
        variances
    }
}

impl PermutationTable<'_> {
    /// Each column's sum when field `b` of every group gets the weight `permutation[b]`.
    fn replicate(&self, permutation: &[usize]) -> impl Iterator<Item = Vec<f32>> {
        self.wanted.iter().enumerate().map(move |(column, wanted)| {
            let output = |(field, &weight)| output(self.size, column, weight, field);
            let outputs = permutation.iter().enumerate().map(output);
            let variance: f64 = outputs.clone().map(|own| self.variances[own]).sum();
            let factor = if variance > 0.0 { (wanted / variance).sqrt() as f32 } else { 0.0 };
            rescaled(self.sums.total(outputs), factor)
        })
    }

    fn permutation(&self, number: u32) -> Vec<usize> {
        let mut permutation: Vec<usize> = (0..self.size).collect();
        self.key.at(number).generator().shuffle(&mut permutation);
        permutation
    }

    /// The result on the observed scores, and the replicates that a map's peak is ranked among.
    pub fn test(&self, observed: Scores) -> (TestResult, Null) {
        let replicates = (0..NULL_PERMUTATIONS as u32).into_par_iter().map(|number| {
            let permutation = [self.permutation(number), vec![0]].concat();
            self.replicate(&permutation)
                .map(|sum| self.detector.scores(&sum))
                .fold(Scores::LOWEST, Scores::max)
        });
        let replicates: Vec<Scores> = replicates.collect();
        let null = Null::new(&replicates, 1);
        let result = null.test(observed);
        if !result.found_signal() {
            return (result, null);
        }
        let moves_all =
            |(_, permutation): &(u32, Vec<usize>)| (0..self.size).all(|field| permutation[field] != field);
        let deranged = (0..).map(|number| (number, self.permutation(number))).filter(moves_all);
        let peaks =
            Vec::from_iter(deranged.take(NULL_PERMUTATIONS)).into_par_iter().map(|(number, permutation)| {
                // The draws that never move are left out, unless there are none and the replicate is already scored.
                let known = replicates.get(number as usize).filter(|_| self.has_only_groups());
                let peak =
                    || self.replicate(&permutation).map(|sum| self.detector.peak(&sum)).fold(0.0, f32::max);
                known.copied().unwrap_or_else(|| Scores { peak: peak(), ..Scores::LOWEST })
            });
        let null = Null::new(&peaks.collect::<Vec<_>>(), 1);
        (TestResult { threshold: null.test(observed).threshold, ..result }, null)
    }

    fn has_only_groups(&self) -> bool {
        self.sums.get(output(self.size, 0, 0, self.size)).is_empty()
    }
}
