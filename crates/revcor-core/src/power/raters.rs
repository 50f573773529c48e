//! The raters that a rating phase needs, from simulated ratings that go through its own test.

use rayon::prelude::*;

use crate::design::RatedImages;
use crate::infer::{ALPHA, Rating, Ratings, StimulusScores};
use crate::random::Key;

/// The standard deviations of the parts of a rating.
#[derive(Clone, Copy, Debug)]
pub struct RatingVariation {
    /// Between the images of a cell.
    pub images: f64,
    /// Between raters.
    pub raters: f64,
    /// Of a rater from cell to cell.
    pub slopes: f64,
    /// The rest.
    pub error: f64,
}

impl RatingVariation {
    /// Assumed values, under which two raters' ratings of a cell's images correlate .14.
    pub const ASSUMED: Self = Self { images: 0.4, raters: 0.6, slopes: 0.2, error: 1.0 };

    /// These, with the images' part such that single ratings have this consistency.
    pub fn with_consistency(self, single: f64) -> Self {
        let within = self.images.hypot(self.error);
        Self { images: within * single.sqrt(), error: within * (1.0 - single).sqrt(), ..self }
    }

    /// The SD of single ratings within a cell.
    pub fn total(self) -> f64 {
        self.images.hypot(self.raters).hypot(self.slopes).hypot(self.error)
    }
}

/// A rating phase that is yet to be run.
pub struct RatingPlan<'a> {
    /// How the images are dealt.
    pub images: &'a RatedImages,
    /// Each image's cell.
    pub cells: &'a [usize],
    /// The scores behind the images. Generators are counted through the groups.
    pub scores: &'a StimulusScores,
    /// How ratings vary.
    pub variation: RatingVariation,
}

impl RatingPlan<'_> {
    /// So many raters' ratings. `image` gives the true rating of each image.
    pub fn simulate(&self, raters: usize, image: &[f64], key: Key) -> Vec<Rating> {
        let (mut chance, cells) = (key.generator(), self.cells.iter().max().map_or(0, |last| last + 1));
        let RatingVariation { raters: levels, slopes, error, .. } = self.variation;
        let habits = Vec::from_iter((0..raters).map(|_| {
            let level = levels * chance.normal();
            Vec::from_iter((0..cells).map(|_| level + slopes * chance.normal()))
        }));
        let (mut ratings, mut first) = (Vec::new(), 0);
        for (number, group) in (0..).zip(&self.images.groups) {
            let hands = RatedImages::dealt(group.len(), self.images.each, key.branch("deal").at(number));
            for (rater, hand) in hands.take(raters).enumerate() {
                for (generator, &own) in hand
                    .into_iter()
                    .flat_map(|generator| group[generator].iter().map(move |own| (generator, own)))
                {
                    let cell = self.cells[own as usize];
                    let value = image[own as usize] + habits[rater][cell] + error * chance.normal();
                    ratings.push(Rating { rater, generator: first + generator, cell, value });
                }
            }
            first += group.len();
        }
        ratings
    }

    /// The chance that the contrast with these weights passes at `ALPHA / family`, if it is `d` SDs of single ratings.
    pub fn power(
        &self,
        (weights, family): (&[f64], usize),
        d: f64,
        raters: usize,
        runs: u32,
        key: Key,
    ) -> f64 {
        let unit = d * self.variation.total() / weights.iter().map(|weight| weight * weight).sum::<f64>();
        let passes = |&run: &u32| {
            let mut chance = key.at(run).branch("images").generator();
            let image = Vec::from_iter(
                self.cells.iter().map(|&cell| unit * weights[cell] + self.variation.images * chance.normal()),
            );
            let ratings = Ratings::new(weights.len(), self.simulate(raters, &image, key.at(run)));
            ratings
                .test(weights, self.scores)
                .is_ok_and(|effect| effect.value > 0.0 && effect.p() * family as f64 <= ALPHA)
        };
        (0..runs).into_par_iter().filter(passes).count() as f64 / f64::from(runs)
    }
}
