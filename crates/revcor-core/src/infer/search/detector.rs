//! Scores a sum of additive noise, and scales it to z at each smoothing width.
//!
//! The peak is the highest |z| over the region at any of several smoothing widths (Poline & Mazoyer 1994).
//! Large fields are first summed in blocks, and a wide smoothing runs on blocks of half its width.

use rayon::prelude::*;

use super::bayes_factor::BayesFactor;
use super::views::{View, clearest};
use crate::Error;
use crate::infer::null::Scores;
use crate::math::{accumulate, confined, dot, inverse_sd, multiply, peak};
use crate::space::{Blur, Grid, Periodogram, Shape};

/// Where fields are tested: the region, the blocks that they are summed in, and the smoothing widths.
pub(crate) struct SearchGrid {
    pub shape: Shape,
    pub region: Vec<bool>,
    /// Whether a field is scored by its energy, in place of a Bayes factor.
    pub is_literal: bool,
    is_whole: bool,
    blocks: Grid,
    scales: Vec<Scale>,
}

struct Scale {
    sigma: f64,
    /// Over the grid's own blocks.
    blocks: Grid,
    blur: Blur,
    /// The sample of the field that stands for each cell.
    samples: Vec<usize>,
}

impl Scale {
    fn smooth(&self, blur: &Blur, reduced: &[f32]) -> Vec<f32> {
        blur.of(self.blocks.shape(), &self.blocks.sums(reduced))
    }
}

/// No smoothing, and up to four powers of two that end near a sixteenth of the field's extent.
fn default_sigmas(shape: Shape) -> Vec<f64> {
    let widest = libm::log2(shape.extent() / 16.0).round() as i32;
    [0.0].into_iter().chain(((widest - 3).max(0)..=widest).map(|k| f64::from(1 << k))).collect()
}

impl SearchGrid {
    pub fn new(shape: Shape, region: &[bool], sigmas: Option<&[f64]>, maps: usize) -> Self {
        let blocks = Grid::at_most(shape, ((1 << 18) / maps).clamp(1 << 12, 1 << 16));
        let mut sigmas = sigmas.map_or_else(|| default_sigmas(shape), <[f64]>::to_vec);
        sigmas.sort_by(f64::total_cmp);
        let scale = |sigma: f64| {
            let width = sigma / blocks.side() as f64;
            let side = ((width / 2.0) as usize).max(1);
            let own = Grid::new(blocks.shape(), side);
            let samples = (0..own.shape().samples()).map(|cell| blocks.middle(own.middle(cell))).collect();
            Scale { sigma, blocks: own, blur: Blur::new(width / side as f64), samples }
        };
        let scales = sigmas.into_iter().map(scale).collect();
        Self {
            shape,
            is_literal: false,
            region: region.to_vec(),
            is_whole: !region.contains(&false),
            blocks,
            scales,
        }
    }

    pub fn length(&self) -> usize {
        self.blocks.shape().samples()
    }

    /// Whether [`Self::reduce`] changes nothing.
    pub fn is_plain(&self) -> bool {
        self.is_whole && self.blocks.side() == 1
    }

    /// The field's sums over the blocks, within the region.
    pub fn reduce(&self, field: &[f32]) -> Vec<f32> {
        if self.is_whole { self.blocks.sums(field) } else { self.blocks.sums(&self.confined(field)) }
    }

    /// The field with 0 outside the region.
    pub fn confined(&self, field: &[f32]) -> Vec<f32> {
        confined(field.to_vec(), &self.region)
    }

    /// How many samples of the region each block has.
    pub fn counts(&self) -> Vec<f32> {
        self.reduce(&vec![1.0; self.shape.samples()])
    }

    /// For white noise of unit variance: the power of each term, and then the variances at each scale.
    pub fn white_moments(&self) -> Vec<Vec<f32>> {
        self.independent_moments(&vec![1.0; self.shape.samples()])
    }

    /// The moments of independent samples with these variances.
    pub fn independent_moments(&self, variances: &[f32]) -> Vec<Vec<f32>> {
        let variances = self.reduce(variances);
        let power = vec![variances.iter().sum(); Periodogram::padded(self.blocks.shape()).terms().count()];
        let smoothed = self.scales.iter().map(|scale| scale.smooth(&scale.blur.squared(), &variances));
        [power].into_iter().chain(smoothed).collect()
    }

    /// The moments of any noise, from `count` fields of mean 0.
    pub fn measured_moments(
        &self,
        count: usize,
        field: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
    ) -> Result<Vec<Vec<f32>>, Error> {
        const CHUNKS: usize = 16;
        let periodogram = Periodogram::padded(self.blocks.shape());
        let add = |sums: &mut Vec<Vec<f32>>, weight: f32, moments: Vec<Vec<f32>>| {
            sums.resize(moments.len().max(sums.len()), Vec::new());
            sums.iter_mut().zip(moments).for_each(|(sum, moment)| accumulate(sum, weight, &moment));
        };
        let chunks = (0..CHUNKS).into_par_iter().map(|chunk| {
            let (mut sums, mut values) = (Vec::new(), vec![0.0; self.shape.samples()]);
            for index in (chunk..count).step_by(CHUNKS) {
                field(index, &mut values)?;
                let reduced = self.reduce(&values);
                let squares =
                    |scale: &Scale| scale.smooth(&scale.blur, &reduced).iter().map(|v| v * v).collect();
                let moments =
                    [periodogram.power(&reduced)].into_iter().chain(self.scales.iter().map(squares));
                add(&mut sums, 1.0 / count as f32, moments.collect());
            }
            Ok(sums)
        });
        let mut total = Vec::new();
        chunks.collect::<Result<Vec<_>, Error>>()?.into_iter().for_each(|sums| add(&mut total, 1.0, sums));
        Ok(total)
    }
}

pub(crate) struct Detector {
    pub grid: SearchGrid,
    bayes_factor: BayesFactor,
    /// For each scale and cell, what turns the smoothed field into z.
    standardisers: Vec<Vec<f32>>,
    /// Those factors, with 0 outside the region.
    tested: Vec<Vec<f32>>,
}

impl Detector {
    pub fn new(grid: SearchGrid, moments: &[Vec<f32>]) -> Self {
        let standardise = |variances: &Vec<f32>| -> Vec<f32> {
            // Samples that never vary are left with rounding error, which must not be blown up.
            let floor = 1e-9 * variances.iter().copied().fold(0.0, f32::max);
            variances.iter().map(|&own| if own > floor { inverse_sd(own.into()) } else { 0.0 }).collect()
        };
        let standardisers: Vec<Vec<f32>> = moments[1..].iter().map(standardise).collect();
        let confine = |(scale, factors): (&Scale, &Vec<f32>)| {
            let cells = factors.iter().enumerate();
            cells.map(|(cell, &factor)| if grid.region[scale.samples[cell]] { factor } else { 0.0 }).collect()
        };
        let tested = grid.scales.iter().zip(&standardisers).map(confine).collect();
        Self { bayes_factor: BayesFactor::new(grid.blocks.shape(), &moments[0]), grid, standardisers, tested }
    }

    pub fn sigmas(&self) -> Vec<f64> {
        self.grid.scales.iter().map(|scale| scale.sigma).collect()
    }

    fn peaks(&self, reduced: &[f32]) -> impl Iterator<Item = f32> {
        let scales = self.grid.scales.iter().zip(&self.tested);
        scales.map(move |(scale, tested)| {
            if scale.sigma == 0.0 {
                peak(reduced, tested)
            } else {
                peak(&scale.smooth(&scale.blur, reduced), tested)
            }
        })
    }

    /// `reduced` comes from [`SearchGrid::reduce`], of a sum that is scaled like one field of the moments.
    pub fn scores(&self, reduced: &[f32]) -> Scores {
        let global = if self.grid.is_literal {
            dot(reduced, reduced) / reduced.len() as f32
        } else {
            self.bayes_factor.log_bayes_factor(reduced)
        };
        Scores { peak: self.peak(reduced), global }
    }

    /// The highest |z| of such a sum.
    pub fn peak(&self, reduced: &[f32]) -> f32 {
        self.peaks(reduced).fold(0.0, f32::max)
    }

    /// The view that shows an image best, and its peak at any width.
    pub fn clearest(&self, image: &[f32], cut: f32) -> (usize, f32) {
        let peaks: Vec<f32> = self.peaks(&self.grid.reduce(image)).collect();
        (clearest(&peaks, cut), peaks.into_iter().fold(0.0, f32::max))
    }

    /// The image at each smoothing width, from the finest.
    pub fn views(&self) -> impl Iterator<Item = Smoothing<'_>> {
        (0..self.grid.scales.len()).map(|view| self.view(view))
    }

    pub fn view(&self, view: usize) -> Smoothing<'_> {
        let (grid, tested, standardisers) = (&self.grid, &self.tested[view], &self.standardisers[view]);
        Smoothing { grid, scale: &grid.scales[view], tested, standardisers }
    }

    /// Whether samples that touch have something in common. A line that is never smoothed is a list of features.
    pub fn has_neighbours(&self) -> bool {
        !self.grid.shape.is_line() || self.grid.scales.iter().any(|scale| scale.sigma > 0.0)
    }

    /// A detector for the places that `is_tested` says, which smooths over the whole field. Its z are rough, and serve
    /// only to find where echoes come from. `field` gives fields of the noise at unit variance.
    pub fn for_sources(
        shape: Shape,
        sigmas: Option<&[f64]>,
        is_tested: &[bool],
        field: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
        available: usize,
    ) -> Result<Self, Error> {
        let grid = SearchGrid::new(shape, &vec![true; shape.samples()], sigmas, 1);
        let moments = grid.measured_moments(available.min(256), field)?;
        let mut detector = Self::new(grid, &moments);
        for (factors, scale) in detector.tested.iter_mut().zip(&detector.grid.scales) {
            multiply(factors, &Vec::from_iter(scale.samples.iter().map(|&at| f32::from(is_tested[at]))));
        }
        Ok(detector)
    }
}

pub(crate) struct Smoothing<'a> {
    grid: &'a SearchGrid,
    scale: &'a Scale,
    tested: &'a [f32],
    standardisers: &'a [f32],
}

impl Smoothing<'_> {
    fn scaled(&self, image: &[f32], factors: &[f32]) -> Vec<f32> {
        let mut cells = self.scale.smooth(&self.scale.blur, &self.grid.reduce(image));
        multiply(&mut cells, factors);
        cells
    }
}

impl View for Smoothing<'_> {
    fn sigma(&self) -> f64 {
        self.scale.sigma
    }

    fn samples(&self) -> &[usize] {
        &self.scale.samples
    }

    fn cells(&self, image: &[f32]) -> Vec<f32> {
        self.scaled(image, self.tested)
    }

    fn z(&self, image: &[f32]) -> Vec<f32> {
        let cells = self.scaled(image, self.standardisers);
        self.grid.confined(&self.grid.blocks.interpolate(&self.scale.blocks.interpolate(&cells)))
    }

    fn template(&self, cell: usize) -> Vec<f32> {
        let mut cells = vec![0.0; self.tested.len()];
        cells[cell] = self.tested[cell];
        let reduced = self.scale.blocks.repeat(self.scale.blur.of(self.scale.blocks.shape(), &cells));
        confined(self.grid.blocks.repeat(reduced), &self.grid.region)
    }
}
