//! From a study's noise to coordinates in which it is white with unit variance.

use rayon::prelude::*;

use super::basis::{TrialBasis, Unanswerable};
use super::pointwise::{ORDERS, powers};
use super::trials::ProjectedTrials;
use crate::Error;
use crate::estimate::has_step;
use crate::math::algebra::{dot as long_dot, identity, mean_of, outer_sum, project, scaled};
use crate::math::{add_scaled, average, dot, inverse_sd, minus, multiply, products, times, vectorised};
use crate::noise::{Draw, Noise};
use crate::random::Key;
use crate::space::{Grid, Shape};
use crate::sums::{evenly, exact_mean, mean_squares_over};
use crate::trial::Record;

/// The draws that recorded noise is measured on.
const MOST_MEASURED: usize = 8192;

/// Samples in different units are standardised. Large fields are analysed in blocks.
/// Dividing each block's sum by the root of its size keeps lengths.
pub(super) struct Reduction {
    blocks: Grid,
    factors: Vec<f32>,
    /// The noise's mean at each sample, and the inverse of its SD.
    standards: [Vec<f32>; 2],
    has_units: bool,
}

impl Reduction {
    /// The coarsest of a few grids that keeps nine tenths of what tells `pictures` apart. `draws` are distinct.
    pub fn new(noise: &Noise, pictures: &[Vec<f32>], draws: &[&Draw]) -> Result<Self, Error> {
        let (shape, standards) = (noise.shape(), standards(noise, &evenly(draws, MOST_MEASURED))?);
        let has_units = noise.is_imported() && has_step(shape, &standards[1]);
        let mut reduction = Self { blocks: Grid::new(shape, 1), factors: Vec::new(), standards, has_units };
        for samples in [1 << 13, 1 << 15, 1 << 17] {
            reduction.blocks = Grid::at_most(shape, samples);
            let sizes = reduction.blocks.sums(&vec![1.0; shape.samples()]);
            reduction.factors = sizes.iter().map(|size| size.sqrt().recip()).collect();
            let (mut kept, mut whole) = (0.0, 0.0);
            for pair in pictures.windows(2).take(64) {
                let difference = minus(&pair[0], &pair[1]);
                let reduced = reduction.of(&difference);
                (kept, whole) = (kept + dot(&reduced, &reduced), whole + dot(&difference, &difference));
            }
            if kept >= 0.9 * whole {
                break;
            }
        }
        Ok(reduction)
    }

    /// A signal on the grid, and on the scale of the noise there.
    pub fn of_signal(&self, signal: &[f32]) -> Vec<f32> {
        if self.has_units { self.of(&times(signal, &self.standards[1])) } else { self.of(signal) }
    }

    fn read(&self, noise: &Noise, draw: &Draw, field: &mut [f32]) -> Result<(), Error> {
        noise.field(draw, field)?;
        if self.has_units {
            standardise(field, &self.standards);
        }
        Ok(())
    }

    pub fn shape(&self) -> Shape {
        self.blocks.shape()
    }

    fn of(&self, field: &[f32]) -> Vec<f32> {
        let mut sums = self.blocks.sums(field);
        multiply(&mut sums, &self.factors);
        sums
    }

    /// The weights on the field that do what `weights` do on the blocks.
    pub fn back(&self, weights: &[f32]) -> Vec<f32> {
        self.blocks.repeat(times(weights, &self.factors))
    }

    /// Appends [`Self::of`] to `rows`.
    fn append(&self, field: &[f32], rows: &mut Vec<f32>) {
        if self.blocks.side() == 1 { rows.extend_from_slice(field) } else { rows.extend(self.of(field)) }
    }

    /// So many fields at a time are worth a matrix product, and stay in the cache.
    fn batch(&self) -> usize {
        ((1 << 17) / self.shape().samples()).clamp(8, 256)
    }

    /// Each draw's dot products with `vectors`, as `[draw][vector]`.
    fn project(&self, noise: &Noise, draws: &[&Draw], vectors: &[Vec<f32>]) -> Result<Vec<f32>, Error> {
        let matrix = vectors.concat();
        let rows = draws.par_chunks(self.batch()).map(|draws| {
            let (mut field, mut reduced) = (vec![0.0; noise.shape().samples()], Vec::new());
            for draw in draws {
                self.read(noise, draw, &mut field)?;
                self.append(&field, &mut reduced);
            }
            Ok(products(&reduced, &matrix, self.shape().samples()))
        });
        Ok(rows.collect::<Result<Vec<_>, Error>>()?.concat())
    }
}

/// The mean of each sample of the noise, and the inverse of its SD. Recorded noise is measured on `draws`.
fn standards(noise: &Noise, draws: &[&Draw]) -> Result<[Vec<f32>; 2], Error> {
    let samples = noise.shape().samples();
    let (means, variances) = if let Some(noise) = noise.gaussian() {
        (vec![0.0; samples], noise.sample_sds().iter().map(|sd| sd * sd).collect())
    } else {
        let field = |draw, out: &mut [f32]| noise.field(draw, out);
        let means = exact_mean(draws, samples, field)?;
        let variances = mean_squares_over(draws, &means, field)?;
        (means, variances)
    };
    Ok([means, variances.into_iter().map(|variance| inverse_sd(variance.into())).collect()])
}

/// A whitened [`TrialBasis`], and the way from draws to their coordinates in it.
pub(super) struct Whitening<'a> {
    noise: &'a Noise,
    pub reduction: Reduction,
    pub space: TrialBasis,
    /// The noise's mean along each vector of the space.
    means: Vec<f32>,
    /// The signals less their mean, in the noise's SDs. There are none if they are not known.
    signals: Vec<Vec<f32>>,
    allows_for_curves: bool,
}

impl<'a> Whitening<'a> {
    /// `space` is that of `pictures`, which are reduced. `draws` are distinct, for measuring recorded noise.
    pub fn new(
        noise: &'a Noise,
        reduction: Reduction,
        space: &TrialBasis,
        pictures: &[Vec<f32>],
        draws: &[&Draw],
    ) -> Result<Result<Self, Unanswerable>, Error> {
        let sample = evenly(draws, MOST_MEASURED);
        let covariance = match noise.gaussian() {
            Some(noise) if noise.is_white() => Ok(white(space.basis().len(), f64::from(noise.sd()).powi(2))),
            Some(noise) => {
                let loadings: Vec<_> =
                    space.basis().par_iter().map(|vector| noise.loadings(&reduction.back(vector))).collect();
                Ok(loadings.par_iter().map(|loading| project(&loadings, loading)).collect())
            }
            None => {
                let rows = reduction.project(noise, &sample, space.basis())?;
                measured_covariance(rows, sample.len(), space.span())
            }
        };
        let space = match covariance.and_then(|covariance| space.whitened(&covariance, pictures)) {
            Ok(space) => space,
            Err(reason) => return Ok(Err(reason)),
        };
        let means = vec![0.0; space.basis().len()];
        let mut whitening =
            Self { noise, reduction, means, space, signals: Vec::new(), allows_for_curves: true };
        if noise.is_imported() {
            let dimensions = whitening.means.len();
            let mut rows = whitening.reduction.project(noise, &sample, whitening.space.basis())?;
            whitening.means = centre(&mut rows, dimensions);
            if !looks_gaussian(&rows, dimensions, whitening.space.span().max(8).min(dimensions)) {
                return Ok(Err(Unanswerable::NotGaussian));
            }
        }
        Ok(Ok(whitening))
    }

    /// `signals` are at full size, in the order of the space's.
    pub fn set_signals(&mut self, mut signals: Vec<Vec<f32>>, allows_for_curves: bool) {
        let mean = mean_of(&signals);
        for signal in &mut signals {
            let parts = signal.iter_mut().zip(&mean).zip(&self.reduction.standards[1]);
            parts.for_each(|((value, &mean), factor)| *value = (*value - mean as f32) * factor);
        }
        (self.signals, self.allows_for_curves) = (signals, allows_for_curves);
    }

    /// These answered trials in the leading `dimensions`, unless their noise proves not to have unit variance.
    pub fn trials(
        &self,
        records: &[&Record],
        dimensions: usize,
        shown: Vec<usize>,
        contrasts: Vec<f64>,
    ) -> Result<Option<ProjectedTrials<'_>>, Error> {
        let (samples, batch) = (self.noise.shape().samples(), self.reduction.batch());
        let (matrix, maps, blank) =
            (self.space.basis()[..dimensions].concat(), self.space.maps(), vec![0.0; samples]);
        let rows = records.par_chunks(batch).enumerate().map(|(number, records)| {
            let (mut field, mut fields) = (vec![0.0; samples], vec![0.0; ORDERS * samples]);
            let (mut noise, mut raised) = (Vec::new(), Vec::new());
            for (trial, record) in (number * batch..).zip(records) {
                self.reduction.read(self.noise, &record.trial.draw, &mut field)?;
                self.reduction.append(&field, &mut noise);
                let signal = self.signals.get(shown[trial]).unwrap_or(&blank);
                if !self.reduction.has_units {
                    standardise(&mut field, &self.reduction.standards);
                }
                powers(&field, contrasts[trial] as f32, signal, &mut fields);
                fields.chunks(samples).for_each(|field| self.reduction.append(field, &mut raised));
            }
            Ok((products(&noise, &matrix, self.reduction.shape().samples()), maps.sums(&raised)))
        });
        let (noise, powers): (Vec<_>, Vec<_>) = rows.collect::<Result<Vec<_>, Error>>()?.into_iter().unzip();
        let mut noise = noise.concat();
        noise.chunks_mut(dimensions.max(1)).for_each(|row| add_scaled(row, -1.0, &self.means));
        let responses = records.iter().filter_map(|record| Some(record.response? as usize)).collect();
        let trials = ProjectedTrials::new(&self.space, noise, shown, contrasts, responses).ok();
        Ok(if self.allows_for_curves { trials.map(|own| own.with_powers(powers.concat())) } else { trials })
    }
}

vectorised! {
    fn standardise(field: &mut [f32], standards: &[Vec<f32>; 2]) {
        for ((value, mean), factor) in field.iter_mut().zip(&standards[0]).zip(&standards[1]) {
            *value = (*value - mean) * factor;
        }
    }
}

fn white(dimensions: usize, variance: f64) -> Vec<Vec<f64>> {
    identity(dimensions).iter().map(|row| scaled(row, variance)).collect()
}

/// Subtracts each column's mean, and gives the means.
fn centre(rows: &mut [f32], dimensions: usize) -> Vec<f32> {
    let mean = |column: usize| average(rows[column..].iter().step_by(dimensions).copied()) as f32;
    let means: Vec<f32> = (0..dimensions).map(mean).collect();
    rows.chunks_mut(dimensions).for_each(|row| add_scaled(row, -1.0, &means));
    means
}

/// A multiple of the identity if the rows do not contradict that. Otherwise their covariance, in as many
/// leading dimensions as they can measure.
fn measured_covariance(mut rows: Vec<f32>, count: usize, span: usize) -> Result<Vec<Vec<f64>>, Unanswerable> {
    const TRIALS_PER_DIMENSION: usize = 20;
    let dimensions = rows.len() / count;
    centre(&mut rows, dimensions);
    let share = ((count - 1).max(1) as f64).sqrt().recip();
    let covariance = outer_sum(dimensions, rows.chunks(dimensions).map(|row| scaled(row, share)));
    let variance = (0..dimensions).map(|i| covariance[i][i]).sum::<f64>() / dimensions as f64;
    // John's (1971) test of sphericity, in the form that Ledoit & Wolf (2002) show to hold in any dimension.
    let is_spherical = |leading: usize| {
        let squares: f64 = covariance[..leading].iter().map(|row| long_dot(&row[..leading], row)).sum();
        let trace: f64 = (0..leading).map(|i| covariance[i][i]).sum();
        let statistic = (count - 1) as f64 * (squares * leading as f64 / (trace * trace) - 1.0);
        let has_the_variance =
            (trace / (leading as f64 * variance) - 1.0).abs() < 5.0 * (2.0 / (leading * count) as f64).sqrt();
        statistic < leading as f64 + 1.0 + 10.0 && has_the_variance
    };
    if is_spherical(dimensions) && is_spherical(span.clamp(1, dimensions)) {
        return Ok(white(dimensions, variance));
    }
    let affordable = (count / TRIALS_PER_DIMENSION).min(dimensions);
    if affordable < span.max(2) {
        return Err(Unanswerable::TooFewTrials { trials: count, needed: span.max(2) * TRIALS_PER_DIMENSION });
    }
    Ok(covariance[..affordable].iter().map(|row| row[..affordable].to_vec()).collect())
}

/// Whether the fourth moments along random directions among the `leading` ones are those of a Gaussian, or
/// so near them that it does not matter. Uniform noise on a few features fails, and so do mixed noise levels.
fn looks_gaussian(rows: &[f32], dimensions: usize, leading: usize) -> bool {
    let count = (rows.len() / dimensions) as f64;
    let excess = |number: u32| {
        let direction = Key::named(0, "directions").at(number).normals(1.0, leading);
        let moment =
            |power| average(rows.chunks(dimensions).map(|row| long_dot(&direction, row).powi(power)));
        moment(4) / moment(2).powi(2) - 3.0
    };
    ((0..32).map(excess).sum::<f64>() / 32.0).abs() < 0.15 + 3.0 * (24.0 / (count * leading as f64)).sqrt()
}
