//! From a study's noise to coordinates in which it is white with unit variance.

use rayon::prelude::*;

use super::{Space, Unanswerable};
use crate::algebra::{add_outer, dot as long_dot, identity, project, scaled};
use crate::kernel::{add_scaled, dot, products};
use crate::noise::{Draw, Noise};
use crate::random::Key;
use crate::smooth::Blocks;
use crate::{Error, Shape};

/// Large fields are analysed in blocks. Dividing each block's sum by the root of its size keeps lengths.
pub(super) struct Reduction {
    blocks: Blocks,
    factors: Vec<f32>,
}

impl Reduction {
    fn at_most(shape: Shape, samples: usize) -> Self {
        let blocks = Blocks::at_most(shape, samples);
        Self {
            blocks,
            factors: blocks
                .sums(&vec![1.0; shape.samples()])
                .iter()
                .map(|size| size.sqrt().recip())
                .collect(),
        }
    }

    /// The coarsest of a few grids that keeps nine tenths of what tells `pictures` apart.
    pub fn new(shape: Shape, pictures: &[Vec<f32>]) -> Self {
        let keeps = |reduction: &Self| {
            let (mut kept, mut whole) = (0.0, 0.0);
            for pair in pictures.windows(2).take(64) {
                let mut difference = pair[0].clone();
                add_scaled(&mut difference, -1.0, &pair[1]);
                let reduced = reduction.of(&difference);
                (kept, whole) = (kept + dot(&reduced, &reduced), whole + dot(&difference, &difference));
            }
            kept >= 0.9 * whole
        };
        let mut finer = [1 << 13, 1 << 15].into_iter().map(|samples| Self::at_most(shape, samples));
        finer.find(keeps).unwrap_or_else(|| Self::at_most(shape, 1 << 17))
    }

    pub fn shape(&self) -> Shape {
        self.blocks.shape()
    }

    pub fn of(&self, field: &[f32]) -> Vec<f32> {
        let mut sums = self.blocks.sums(field);
        sums.iter_mut().zip(&self.factors).for_each(|(sum, factor)| *sum *= factor);
        sums
    }

    /// The weights on the field that do what `weights` do on the blocks.
    pub fn back(&self, weights: &[f32]) -> Vec<f32> {
        self.blocks.repeat(
            &weights.iter().zip(&self.factors).map(|(weight, factor)| weight * factor).collect::<Vec<_>>(),
        )
    }

    /// Each draw's dot products with `vectors`, as `[draw][vector]`.
    fn project(&self, noise: &Noise, draws: &[&Draw], vectors: &[Vec<f32>]) -> Result<Vec<f32>, Error> {
        let (matrix, length) = (vectors.concat(), self.shape().samples());
        let rows = draws.par_chunks(((1 << 18) / length).clamp(8, 256)).map(|draws| {
            let (mut field, mut reduced) =
                (vec![0.0; noise.shape().samples()], Vec::with_capacity(draws.len() * length));
            for draw in draws {
                noise.field(draw, &mut field)?;
                if self.blocks.side() == 1 {
                    reduced.extend_from_slice(&field)
                } else {
                    reduced.extend(self.of(&field))
                }
            }
            Ok(products(&reduced, &matrix, length))
        });
        Ok(rows.collect::<Result<Vec<_>, Error>>()?.concat())
    }
}

/// A whitened [`Space`], and the way from draws to their coordinates in it.
pub(super) struct Lens<'a> {
    noise: &'a Noise,
    pub reduction: Reduction,
    pub space: Space,
    /// The noise's mean along each vector of the space.
    means: Vec<f32>,
}

impl<'a> Lens<'a> {
    /// `space` is that of `pictures`, which are reduced. `draws` are distinct, for measuring recorded noise.
    pub fn new(
        noise: &'a Noise,
        reduction: Reduction,
        space: &Space,
        pictures: &[Vec<f32>],
        draws: &[&Draw],
    ) -> Result<Result<Self, Unanswerable>, Error> {
        const MOST_MEASURED: usize = 8192;
        let sample: Vec<&Draw> =
            draws.iter().copied().step_by(draws.len().div_ceil(MOST_MEASURED).max(1)).collect();
        let covariance = match noise {
            Noise::Gaussian(noise) if noise.is_white() => {
                Ok(white(space.basis().len(), f64::from(noise.sd()).powi(2)))
            }
            Noise::Gaussian(noise) => {
                let loadings: Vec<_> =
                    space.basis().par_iter().map(|vector| noise.loadings(&reduction.back(vector))).collect();
                Ok(loadings.par_iter().map(|loading| project(&loadings, loading)).collect())
            }
            _ => measured_covariance(
                &reduction.project(noise, &sample, space.basis())?,
                sample.len(),
                space.span(),
            ),
        };
        let space = match covariance.and_then(|covariance| space.whitened(&covariance, pictures)) {
            Ok(space) => space,
            Err(reason) => return Ok(Err(reason)),
        };
        let mut lens = Self { noise, reduction, means: vec![0.0; space.basis().len()], space };
        if matches!(noise, Noise::Recorded(_)) {
            let dimensions = lens.means.len();
            let mut rows = lens.coordinates(&sample, dimensions)?;
            lens.means = centre(&mut rows, dimensions);
            if !looks_gaussian(&rows, dimensions, lens.space.span().max(8).min(dimensions)) {
                return Ok(Err(Unanswerable::NotGaussian));
            }
        }
        Ok(Ok(lens))
    }

    /// The leading coordinates of each draw, as `[draw][dimension]`.
    pub fn coordinates(&self, draws: &[&Draw], dimensions: usize) -> Result<Vec<f32>, Error> {
        let mut rows = self.reduction.project(self.noise, draws, &self.space.basis()[..dimensions])?;
        rows.chunks_mut(dimensions.max(1))
            .for_each(|row| row.iter_mut().zip(&self.means).for_each(|(value, mean)| *value -= mean));
        Ok(rows)
    }
}

fn white(dimensions: usize, variance: f64) -> Vec<Vec<f64>> {
    identity(dimensions).iter().map(|row| scaled(row, variance)).collect()
}

/// Subtracts each column's mean, and gives the means.
fn centre(rows: &mut [f32], dimensions: usize) -> Vec<f32> {
    let count = (rows.len() / dimensions) as f64;
    let mean = |column: usize| {
        (rows[column..].iter().step_by(dimensions).map(|&value| f64::from(value)).sum::<f64>() / count) as f32
    };
    let means: Vec<f32> = (0..dimensions).map(mean).collect();
    rows.chunks_mut(dimensions).for_each(|row| add_scaled(row, -1.0, &means));
    means
}

/// A multiple of the identity if the rows do not contradict that. Otherwise their covariance, in as many
/// leading dimensions as they can measure.
fn measured_covariance(rows: &[f32], count: usize, span: usize) -> Result<Vec<Vec<f64>>, Unanswerable> {
    const TRIALS_PER_DIMENSION: usize = 20;
    let (mut rows, dimensions) = (rows.to_vec(), rows.len() / count);
    centre(&mut rows, dimensions);
    let mut covariance = vec![vec![0.0; dimensions]; dimensions];
    rows.chunks(dimensions)
        .for_each(|row| add_outer(&mut covariance, &scaled(row, ((count - 1).max(1) as f64).sqrt().recip())));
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
        let mut direction = vec![0.0; leading];
        Key::named(0, "directions").at(number).fill_normal(1.0, &mut direction);
        let moment = |power| {
            rows.chunks(dimensions).map(|row| long_dot(&direction, row).powi(power)).sum::<f64>() / count
        };
        moment(4) / moment(2).powi(2) - 3.0
    };
    ((0..32).map(excess).sum::<f64>() / 32.0).abs() < 0.15 + 3.0 * (24.0 / (count * leading as f64)).sqrt()
}
