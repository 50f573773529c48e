//! Tests of ratings over both the raters and the generators: the people or subgroups whose images were rated.
//!
//! A contrast of cells is tested by a quasi-F (Clark 1973), which needs no optimiser. Its variance is that over raters,
//! plus the part of the generators' variance that different raters have in common.

use std::collections::BTreeMap;

use super::interval::Effect;
use crate::Error;
use crate::math::algebra::{add_scaled, dot, mean_of};
use crate::math::{average, mean_and_sd};

/// One rater's rating of one generator's image in one cell. All are counted from 0.
#[derive(Clone, Copy, Debug)]
pub struct Rating {
    /// Who rated.
    pub rater: usize,
    /// Whose image it was.
    pub generator: usize,
    /// The image's levels of all factors.
    pub cell: usize,
    /// The rating.
    pub value: f64,
}

/// For each generator and cell, the weight of each stimulus in the image. All had one set of stimuli.
pub type StimulusScores = BTreeMap<(usize, usize), Vec<f32>>;

/// How well raters agree on the images within a cell.
#[derive(Clone, Copy, Debug)]
pub struct Reliability {
    /// The SD of single ratings within cells.
    pub sd: f64,
    /// The consistency of single ratings: ICC(C,1).
    pub single: f64,
    /// That of an image's mean rating: ICC(C,k).
    pub mean: f64,
    /// The mean number of ratings of an image.
    pub per_image: f64,
}

/// A mean for each unit and cell that has values.
struct Means(Vec<Vec<Option<f64>>>);

impl Means {
    fn new(units: usize, cells: usize, values: impl Iterator<Item = (usize, usize, f64)>) -> Self {
        let mut sums = vec![vec![(0.0, 0.0); cells]; units];
        values.for_each(|(unit, cell, value)| {
            sums[unit][cell] = (sums[unit][cell].0 + value, sums[unit][cell].1 + 1.0)
        });
        Self(
            sums.iter()
                .map(|row| row.iter().map(|&(sum, count)| (count > 0.0).then(|| sum / count)).collect())
                .collect(),
        )
    }

    /// A cell's mean, and its number of units.
    fn centre(&self, cell: usize) -> (f64, f64) {
        let values = || self.0.iter().filter_map(|row| row[cell]);
        (average(values()), values().count() as f64)
    }

    /// Welch's test of a contrast, whether its cells share units or not. `None` if a cell has under two.
    fn effect(&self, contrast: &[(usize, f64)]) -> Option<Effect> {
        let centres = Vec::from_iter(contrast.iter().map(|&(cell, _)| self.centre(cell)));
        if centres.iter().any(|&(_, count)| count < 2.0) {
            return None;
        }
        let mut kinds = BTreeMap::<Vec<bool>, (f64, f64)>::new();
        for row in &self.0 {
            let parts = contrast.iter().zip(&centres).filter_map(|(&(cell, weight), (mean, count))| {
                Some(weight * (row[cell]? - mean) / (count * (count - 1.0)).sqrt())
            });
            let kind =
                kinds.entry(contrast.iter().map(|&(cell, _)| row[cell].is_some()).collect()).or_default();
            *kind = (kind.0 + parts.sum::<f64>().powi(2), kind.1 + 1.0);
        }
        let variance: f64 = kinds.values().map(|kind| kind.0).sum();
        let doubt: f64 =
            kinds.values().map(|(squares, units)| squares * squares / (units - 1.0).max(1.0)).sum();
        let value = contrast.iter().zip(&centres).map(|(own, centre)| own.1 * centre.0).sum();
        Some(Effect {
            value,
            se: variance.sqrt(),
            df: if doubt > 0.0 { variance * variance / doubt } else { centres[0].1 - 1.0 },
        })
    }
}

/// What two cells' images have in common through their generators.
#[derive(Clone, Copy, Default)]
struct Common {
    /// The generators' covariance, free of the raters' slopes and errors. `None` if the ratings cannot show it.
    covariance: Option<f64>,
    /// The share of it that two raters' means have in common.
    between_raters: f64,
    /// The same for the cells' means.
    between_cells: f64,
}

/// The ratings on one scale.
pub struct Ratings {
    /// Several of one rater, generator and cell are averaged.
    ratings: Vec<Rating>,
    raters: Means,
    /// Less each rater's own level.
    images: Means,
    /// For each pair of cells.
    common: Vec<Vec<Common>>,
}

impl Ratings {
    /// The ratings of a design with so many cells.
    pub fn new(cells: usize, mut given: Vec<Rating>) -> Self {
        let place = |rating: &Rating| (rating.generator, rating.cell, rating.rater);
        given.sort_by_key(place);
        let mean =
            |same: &[Rating]| Rating { value: average(same.iter().map(|rating| rating.value)), ..same[0] };
        let ratings = Vec::from_iter(given.chunk_by(|a, b| place(a) == place(b)).map(mean));
        let count = |of: fn(&Rating) -> usize| ratings.iter().map(of).max().map_or(0, |last| last + 1);
        let raters = Means::new(
            count(|own| own.rater),
            cells,
            ratings.iter().map(|own| (own.rater, own.cell, own.value)),
        );
        let centres = Vec::from_iter((0..cells).map(|cell| raters.centre(cell).0));
        let level = |row: &Vec<Option<f64>>| {
            average(row.iter().zip(&centres).filter_map(|(own, centre)| Some((*own)? - centre)))
        };
        let levels = Vec::from_iter(raters.0.iter().map(level));
        let images = ratings.iter().map(|own| (own.generator, own.cell, own.value - levels[own.rater]));
        let images = Means::new(count(|own| own.generator), cells, images);
        let mut found = Self { ratings, raters, images, common: Vec::new() };
        found.common = found.in_common(cells);
        found
    }

    fn residual(&self, rating: &Rating) -> f64 {
        rating.value - self.raters.0[rating.rater][rating.cell].expect("a mean of this rating")
    }

    fn in_common(&self, cells: usize) -> Vec<Vec<Common>> {
        let raters = self.raters.0.len();
        // For each cell, the generators that each rater saw, and the ratings of each generator.
        let mut seen = vec![vec![Vec::new(); raters]; cells];
        let mut rated = vec![vec![&[][..]; self.images.0.len()]; cells];
        for image in self.ratings.chunk_by(|a, b| (a.generator, a.cell) == (b.generator, b.cell)) {
            rated[image[0].cell][image[0].generator] = image;
            image.iter().for_each(|own| seen[own.cell][own.rater].push(own));
        }
        let pair = |a: usize, b: usize| {
            let has = |cell: usize, generator: usize| f64::from(!rated[cell][generator].is_empty());
            let count = |a: usize, b: usize| {
                (0..self.images.0.len()).map(|generator| has(a, generator) * has(b, generator)).sum::<f64>()
            };
            let (mut products, mut expected, mut shared, mut pairs) = (0.0, 0.0, 0.0, 0.0);
            let (others, mut both) =
                (seen[b].iter().filter(|own| !own.is_empty()).count(), vec![0.0; raters]);
            for (rater, own) in seen[a].iter().enumerate().filter(|(_, own)| !own.is_empty()) {
                for first in own {
                    for second in rated[b][first.generator].iter().filter(|second| second.rater != rater) {
                        products += self.residual(first) * self.residual(second);
                        both[second.rater] += 1.0;
                    }
                }
                pairs += (others - usize::from(!seen[b][rater].is_empty())) as f64;
                for (both, theirs) in both.iter_mut().zip(&seen[b]).filter(|(both, _)| **both > 0.0) {
                    let (both, k, l) = (std::mem::take(both), own.len() as f64, theirs.len() as f64);
                    expected += both * (1.0 - 1.0 / k - 1.0 / l + both / (k * l));
                    shared += both / (k * l);
                }
            }
            Common {
                covariance: (expected > 1e-9).then(|| products / expected),
                between_raters: shared / f64::max(pairs, 1.0),
                between_cells: count(a, b) / (count(a, a) * count(b, b)).max(1.0),
            }
        };
        (0..cells).map(|a| (0..cells).map(|b| pair(a, b)).collect()).collect()
    }

    /// Tests the sum of the cells' means with these weights. With the scores behind the images, it also allows for the
    /// luck that one set of stimuli gives a whole group.
    ///
    /// # Errors
    /// Fails if a cell has under two generators or raters, or if its raters each saw only one of its images.
    pub fn test(&self, weights: &[f64], scores: &StimulusScores) -> Result<Effect, Error> {
        let contrast = Vec::from_iter(weights.iter().copied().enumerate().filter(|own| own.1 != 0.0));
        let generators = self.images.effect(&contrast).ok_or(Error::Ratings(
            "a cell has the images of fewer than two people or subgroups, so a difference between images cannot be told from one between conditions",
        ))?;
        let raters =
            self.raters.effect(&contrast).ok_or(Error::Ratings("a cell has fewer than two raters"))?;
        let is_blind = |own: &Common| own.covariance.is_none() && own.between_raters > 0.0;
        if contrast.iter().any(|&(cell, _)| is_blind(&self.common[cell][cell])) {
            return Err(Error::Ratings(
                "each rater must rate the images of at least two people or subgroups of a cell",
            ));
        }
        let variance = |share: fn(&Common) -> f64| {
            let pairs = contrast
                .iter()
                .flat_map(|a| contrast.iter().map(move |b| (a.1 * b.1, &self.common[a.0][b.0])));
            pairs
                .map(|(weight, own)| weight * own.covariance.unwrap_or(0.0) * share(own))
                .sum::<f64>()
                .max(0.0)
        };
        let factor = stimulus_factor(&contrast, scores);
        let total = raters.se.powi(2)
            + variance(|own| own.between_raters)
            + (factor - 1.0) * variance(|own| own.between_cells);
        let doubt = raters.se.powi(4) / raters.df + (factor * generators.se.powi(2)).powi(2) / generators.df;
        Ok(Effect {
            value: raters.value,
            se: total.sqrt(),
            df: (total * total / doubt).max(raters.df.min(generators.df)),
        })
    }

    /// Each generator's mean rating in a cell, with the raters' own levels taken out.
    pub fn image_means(&self, cell: usize) -> impl Iterator<Item = (usize, f64)> {
        self.images.0.iter().enumerate().filter_map(move |(generator, row)| Some((generator, row[cell]?)))
    }

    /// `None` unless raters saw several images of a cell, and some of the same.
    pub fn reliability(&self) -> Option<Reliability> {
        let of_cell = |cell: usize| {
            let own = || self.ratings.iter().filter(move |own| own.cell == cell);
            let (values, residuals): (Vec<f64>, Vec<f64>) =
                own().map(|own| (own.value, self.residual(own))).unzip();
            let within = dot(&residuals, &residuals) / (values.len() as f64 - self.raters.centre(cell).1);
            Some([self.common[cell][cell].covariance?, within, mean_and_sd(&values).1.powi(2)])
        };
        let cells = Vec::from_iter((0..self.common.len()).filter_map(of_cell));
        let [images, within, all] = [0, 1, 2].map(|part| average(cells.iter().map(|cell| cell[part])));
        let per_image = self.ratings.len() as f64 / self.images.0.iter().flatten().flatten().count() as f64;
        let single = (images / within).clamp(0.0, 1.0);
        let mean = per_image * single / (1.0 + (per_image - 1.0) * single);
        single.is_finite().then(|| Reliability { sd: all.sqrt(), single, mean, per_image })
    }
}

/// The contrast's F ratio over the stimuli, and at least 1. Groups whose answers differ in anything get different luck
/// from shared stimuli, in every trait, and this is how many times the generators' own variance that amounts to.
fn stimulus_factor(contrast: &[(usize, f64)], scores: &StimulusScores) -> f64 {
    let (mut estimate, mut parts) = (Vec::new(), BTreeMap::<usize, Vec<f64>>::new());
    for &(cell, weight) in contrast {
        let own = Vec::from_iter(scores.iter().filter(|(place, _)| place.1 == cell));
        let (mean, count) = (mean_of(own.iter().map(|own| own.1).collect::<Vec<_>>()), own.len() as f64);
        if own.len() < 2 {
            return 1.0;
        }
        estimate.resize(mean.len(), 0.0);
        add_scaled(&mut estimate, weight, &mean);
        for (&(generator, _), values) in own {
            let (part, factor) = (
                parts.entry(generator).or_insert_with(|| vec![0.0; mean.len()]),
                weight / (count * (count - 1.0)).sqrt(),
            );
            add_scaled(part, factor, values);
            add_scaled(part, -factor, &mean);
        }
    }
    let spread: f64 = parts.values().map(|part| dot(part, part)).sum();
    if spread > 0.0 { (dot(&estimate, &estimate) / spread).max(1.0) } else { 1.0 }
}
