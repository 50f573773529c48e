//! An exact permutation test for recorded noise of any distribution, at the cost of one pass.
//!
//! Draws are put in groups of about 16, and a replicate permutes the weights within every group in the same
//! way. Those permutations form a group, so the test is exact if the draws are exchangeable. With `T[a][b]`
//! the sum over groups of weight `a` times field `b`, a replicate is just `Σ_b T[π(b)][b]`.
//!
//! Groups hold draws of one participant and of like energy, so noise levels may differ between trials.

use rayon::prelude::*;

use super::detector::{Detector, Grid};
use super::null::{Null, REARRANGEMENTS, Scores};
use crate::estimate::{DrawWeights, Sums, weighted_sums};
use crate::kernel::{add_scaled, dot, inverse_sd, scale};
use crate::noise::{Draw, Recording};
use crate::random::Key;
use crate::{Error, Progress};

/// Recorded noise, with what has been measured of it.
pub(super) struct Recorded<'a> {
    recording: &'a dyn Recording,
    mean: Vec<f32>,
    /// Each row's mean square about the mean.
    energies: Vec<f32>,
    /// For each sample, the noise's overall standard deviation over its own.
    evenness: Vec<f32>,
}

fn row_of(draw: &Draw) -> usize {
    match draw {
        Draw::Row { index, .. } => *index as usize,
        _ => unreachable!("summing the trials has already refused other draws"),
    }
}

impl<'a> Recorded<'a> {
    /// Also gives the moments of the noise on `grid`, scaled to unit variance.
    pub fn measure(
        recording: &'a dyn Recording,
        rows: &[u32],
        grid: &Grid,
        progress: Progress<'_>,
    ) -> Result<(Self, Vec<Vec<f32>>), Error> {
        const MOST_MEASURED: usize = 4096;
        let samples = recording.shape().samples();
        let measured: Vec<usize> =
            rows.iter().step_by(rows.len().div_ceil(MOST_MEASURED)).map(|&row| row as usize).collect();
        let mean_of = |field: &(dyn Fn(usize, &mut [f32]) -> Result<(), Error> + Sync)| {
            let share = |_, terms: &mut Vec<_>| terms.push((0, 1.0 / measured.len() as f32));
            let field = |index: usize, out: &mut [f32]| field(measured[index], out);
            weighted_sums(Sums::new(1, samples), measured.len(), field, share, &|_| ())
                .map(|sums| sums.total([0]))
        };
        // Measured from the first row, a sample that never varies has exactly its own value as its mean.
        let mut recorded =
            Self { recording, mean: vec![0.0; samples], energies: Vec::new(), evenness: Vec::new() };
        recording.read(measured[0], &mut recorded.mean)?;
        let shift = mean_of(&|row, out| recorded.centred(row, out))?;
        add_scaled(&mut recorded.mean, 1.0, &shift);

        let variances =
            mean_of(&|row, out| recorded.centred(row, out).map(|()| out.iter_mut().for_each(|v| *v *= *v)))?;
        let overall = variances.iter().map(|&variance| f64::from(variance)).sum::<f64>() / samples as f64;
        if overall == 0.0 {
            return Err(Error::ConstantNoise);
        }
        let unit = |index: usize, out: &mut [f32]| {
            recorded.centred(measured[index], out).map(|()| scale(out, inverse_sd(overall)))
        };
        let moments = grid.measured_moments(measured.len(), unit)?;

        let energies = rows.par_chunks(256).map(|rows| {
            let mut field = vec![0.0; samples];
            progress(rows.len());
            rows.iter()
                .map(|&row| {
                    recorded.centred(row as usize, &mut field).map(|()| dot(&field, &field) / samples as f32)
                })
                .collect()
        });
        let energies = energies.collect::<Result<Vec<Vec<f32>>, Error>>()?.concat();
        recorded.energies = vec![0.0; rows.last().map_or(0, |&last| last as usize + 1)];
        rows.iter().zip(energies).for_each(|(&row, energy)| recorded.energies[row as usize] = energy);
        recorded.evenness =
            variances.iter().map(|&variance| inverse_sd(f64::from(variance) / overall)).collect();
        Ok((recorded, moments))
    }

    fn centred(&self, row: usize, out: &mut [f32]) -> Result<(), Error> {
        self.recording.read(row, out)?;
        add_scaled(out, -1.0, &self.mean);
        Ok(())
    }

    pub fn energy(&self, draw: &Draw) -> f32 {
        self.energies[row_of(draw)]
    }

    /// Gives unit variance to each sample of a sum that has it on average.
    pub fn even_out(&self, sum: &mut [f32]) {
        sum.iter_mut().zip(&self.evenness).for_each(|(value, factor)| *value *= factor);
    }

    /// The draws in the order that they are grouped in. Ties are shuffled, or a file that is sorted by
    /// response would give groups of equal weights.
    fn grouping_order(&self, weights: &DrawWeights<'_>, key: Key) -> Vec<usize> {
        let mut order: Vec<usize> = (0..weights.draws.len()).collect();
        key.generator().shuffle(&mut order);
        // The bits of numbers that are not negative sort as the numbers do.
        order.sort_by_cached_key(|&draw| {
            (weights.draws[draw].1, self.energy(&weights.draws[draw].0).to_bits())
        });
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
            let row = row_of(&weights.draws[order[place(item)]].0);
            if grid.is_plain() {
                return self.recording.read(row, out);
            }
            let mut whole = vec![0.0; self.mean.len()];
            self.recording.read(row, &mut whole).map(|()| out.copy_from_slice(&grid.reduce(&whole)))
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
