//! What is measured of recorded noise before it is tested: its mean, its variances and each row's energy.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::detector::Grid;
use crate::estimate::{Sums, weighted_sums};
use crate::kernel::{add_scaled, dot, inverse_sd, scale};
use crate::noise::{Draw, Recording};
use crate::{Error, Progress, correlation};

pub(super) struct Recorded<'a> {
    recording: &'a dyn Recording,
    /// The mean of all rows, and then those of the participants whose noise lies on another pedestal.
    means: Vec<Vec<f32>>,
    /// For each row: which mean is its own, and its mean square about that.
    rows: Vec<(u32, f32)>,
    /// Whether rows differ in overall level, as shown by their two halves being strong together.
    has_levels: bool,
    /// The mean variance of a sample.
    pub variance: f64,
}

/// The noise, its moments on the grid at unit variance, and its overall standard deviation over each sample's.
type Measured<'a> = (Recorded<'a>, Vec<Vec<f32>>, Vec<f32>);

fn evenly(rows: &[usize], most: usize) -> Vec<usize> {
    rows.iter().copied().step_by(rows.len().div_ceil(most)).collect()
}

fn mean_over(
    rows: &[usize],
    samples: usize,
    field: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
) -> Result<Vec<f32>, Error> {
    let share = |_, terms: &mut Vec<_>| terms.push((0, 1.0 / rows.len() as f32));
    let sums = weighted_sums(
        Sums::new(1, samples),
        rows.len(),
        |index, out| field(rows[index], out),
        share,
        &|_| (),
    )?;
    Ok(sums.total([0]))
}

/// The mean of some rows, and their variance about it, summed over the samples.
fn mean_and_variance(recording: &dyn Recording, rows: &[usize]) -> Result<(Vec<f32>, f32), Error> {
    let mut mean = vec![0.0; recording.shape().samples()];
    let less =
        |row, mean: &[f32], out: &mut [f32]| recording.read(row, out).map(|()| add_scaled(out, -1.0, mean));
    // Measured from the first row, a sample that never varies has exactly its own value as its mean.
    recording.read(rows[0], &mut mean)?;
    let shift = mean_over(rows, mean.len(), |row, out| less(row, &mean, out))?;
    add_scaled(&mut mean, 1.0, &shift);
    let squares =
        mean_over(&evenly(rows, 32), mean.len(), |row, out| less(row, &mean, out).map(|()| square(out)))?;
    Ok((mean, squares.iter().sum()))
}

fn square(values: &mut [f32]) {
    values.iter_mut().for_each(|value| *value *= *value);
}

impl<'a> Recorded<'a> {
    /// `owners` has each row that trials use, with the first participant who saw it.
    pub fn measure(
        recording: &'a dyn Recording,
        owners: &BTreeMap<u32, usize>,
        grid: &Grid,
        progress: Progress<'_>,
    ) -> Result<Measured<'a>, Error> {
        let rows: Vec<usize> = owners.keys().map(|&row| row as usize).collect();
        let (measured, samples) = (evenly(&rows, 4096), recording.shape().samples());
        let means = vec![mean_and_variance(recording, &measured)?.0];
        let mut recorded = Self {
            recording,
            means,
            rows: vec![(0, 0.0); rows[rows.len() - 1] + 1],
            has_levels: false,
            variance: 0.0,
        };
        recorded.find_pedestals(owners)?;

        let variances =
            mean_over(&measured, samples, |row, out| recorded.centred(row, out).map(|()| square(out)))?;
        let overall = variances.iter().map(|&variance| f64::from(variance)).sum::<f64>() / samples as f64;
        if overall == 0.0 {
            return Err(Error::ConstantNoise);
        }
        recorded.variance = overall;
        let unit = |index: usize, out: &mut [f32]| {
            recorded.centred(measured[index], out).map(|()| scale(out, inverse_sd(overall)))
        };
        let moments = grid.measured_moments(measured.len(), unit)?;

        let energies = rows.par_chunks(256).map(|rows| {
            let mut field = vec![0.0; samples];
            progress(rows.len());
            rows.iter()
                .map(|&row| {
                    recorded.centred(row, &mut field).map(|()| {
                        [&field[..samples / 2], &field[samples / 2..]]
                            .map(|half| dot(half, half) / samples as f32)
                    })
                })
                .collect()
        });
        let energies = energies.collect::<Result<Vec<Vec<[f32; 2]>>, Error>>()?.concat();
        let [first, second] =
            [0, 1].map(|half| energies.iter().map(|halves| halves[half]).collect::<Vec<_>>());
        recorded.has_levels = correlation(&first, &second) > 0.05 + 2.0 / (rows.len() as f64).sqrt();
        rows.iter().zip(energies).for_each(|(&row, [first, second])| recorded.rows[row].1 = first + second);
        let evenness = variances.iter().map(|&variance| inverse_sd(f64::from(variance) / overall)).collect();
        Ok((recorded, moments, evenness))
    }

    /// Weights sum to 0 within a participant, so a pedestal does not enter the image and must not enter σ.
    fn find_pedestals(&mut self, owners: &BTreeMap<u32, usize>) -> Result<(), Error> {
        const FEWEST_ROWS: usize = 16;
        let mut rows_of = BTreeMap::<usize, Vec<usize>>::new();
        owners
            .iter()
            .for_each(|(&row, &participant)| rows_of.entry(participant).or_default().push(row as usize));
        for rows in rows_of.values().filter(|rows| (FEWEST_ROWS..owners.len()).contains(&rows.len())) {
            let sample = evenly(rows, 256);
            let (mean, variance) = mean_and_variance(self.recording, &sample)?;
            let mut difference = mean.clone();
            add_scaled(&mut difference, -1.0, &self.means[0]);
            if dot(&difference, &difference) > 8.0 * variance / sample.len() as f32 {
                rows.iter().for_each(|&row| self.rows[row].0 = self.means.len() as u32);
                self.means.push(mean);
            }
        }
        Ok(())
    }

    pub fn samples(&self) -> usize {
        self.means[0].len()
    }

    pub fn centred(&self, row: usize, out: &mut [f32]) -> Result<(), Error> {
        self.recording.read(row, out)?;
        add_scaled(out, -1.0, &self.means[self.rows[row].0 as usize]);
        Ok(())
    }

    /// A number that rows within a tenth of each other's energy share. Finer steps, or steps where the noise
    /// has one level, would sort equal patterns of discrete noise together and leave nothing to permute.
    pub fn level(&self, draw: &Draw) -> i32 {
        if self.has_levels { (10.0 * self.energy(draw).ln()) as i32 } else { 0 }
    }

    pub fn energy(&self, draw: &Draw) -> f32 {
        self.rows[draw.row()].1
    }
}
