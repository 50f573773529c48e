//! Tests for additive noise, on `z = Σ c n / (σ ‖c‖)`.
//!
//! If the answers ignore Gaussian noise, z is itself one field of that noise, whatever the bias, runs, drift
//! or staircase. So fresh fields are exact null replicates, and one set serves all participants. Recorded
//! noise has no known replicates; its replicates come from [`super::imported`].

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::imported::{ImportedNoise, RowCovariance};
use super::null::{Null, Scores, TestResult};
use super::search::{Covariance, Detector, Echoes, Mark, SearchGrid, Sources, View, mark_in_white};
use super::tested_map::{Allowances, Smoothed, TestedMap};
use crate::math::{inverse_sd, scale};
use crate::noise::{Draw, Gaussian, NoiseRows};
use crate::random::Key;
use crate::space::Shape;
use crate::sums::DrawWeights;
use crate::{Error, Progress};

pub(crate) struct FieldTest<'a> {
    detector: Detector,
    /// In correlated noise, for the places outside the region, which can cast echoes into it.
    outside: Option<Detector>,
    replicates: Replicates<'a>,
    /// For each sample, the noise's overall standard deviation over its own.
    evenness: Vec<f32>,
}

enum Replicates<'a> {
    Known { noise: &'a Gaussian, null: Null },
    Imported(Box<ImportedNoise<'a>>),
}

/// What is searched for a signal.
pub(crate) struct Search<'a> {
    pub region: &'a [bool],
    pub sigmas: Option<&'a [f64]>,
    /// The maps in one family.
    pub maps: usize,
    /// Whether the image itself is wanted, and not a template behind it. It then has no echoes, and any pattern is as
    /// likely as another.
    pub is_literal: bool,
}

impl Search<'_> {
    /// A detector for the places that are not searched, if there are any. `field` gives so many fields of the noise.
    fn outside(
        &self,
        shape: Shape,
        field: impl Fn(usize, &mut [f32]) -> Result<(), Error> + Sync,
        count: usize,
    ) -> Result<Option<Detector>, Error> {
        let is_outside = Vec::from_iter(self.region.iter().map(|inside| !inside));
        (is_outside.contains(&true) && !self.is_literal)
            .then(|| Detector::for_sources(shape, self.sigmas, &is_outside, field, count))
            .transpose()
    }
}

impl<'a> FieldTest<'a> {
    pub fn of_gaussian(
        noise: &'a Gaussian,
        search: &Search<'_>,
        participants: usize,
        key: Key,
    ) -> Result<Self, Error> {
        let samples = noise.shape().samples();
        let unit_field = |key: Key, out: &mut [f32]| {
            noise.fill(key, out);
            scale(out, noise.sd().recip());
        };
        let mut grid = SearchGrid::new(noise.shape(), search.region, search.sigmas, search.maps);
        grid.is_literal = search.is_literal;
        let (moments, outside) = if noise.is_white() {
            (grid.white_moments(), None)
        } else {
            let key = key.branch("moments");
            let field = |index: usize, out: &mut [f32]| {
                unit_field(key.at(index as u32), out);
                Ok(())
            };
            // Replicates are scaled by the same moments as the data, so fewer of these cost no validity.
            let count = ((1 << 27) / samples).clamp(512, 2048);
            (grid.measured_moments(count, field)?, search.outside(noise.shape(), field, count)?)
        };
        let detector = Detector::new(grid, &moments);

        // Everyone's p values share this sample's luck, so it grows with the number that rest on it.
        let wanted = 1000 * (search.maps * participants.isqrt()).clamp(2, 20);
        // The sums of white noise over blocks are white too, so they are drawn directly.
        let sds: Option<Vec<f32>> =
            noise.is_white().then(|| detector.grid.counts().into_iter().map(f32::sqrt).collect());
        let drawn = sds.as_ref().map_or(samples, Vec::len);
        let affordable = ((1 << 28) / samples / 1000 * 1000).max(1000);
        let count = wanted.min(affordable).max(200 * search.maps) - 1;
        let scores = (0..count as u32).into_par_iter().map_init(
            || vec![0.0; drawn],
            |field, number| {
                let Some(sds) = &sds else {
                    unit_field(key.at(number), field);
                    return detector.scores(&detector.grid.reduce(field));
                };
                key.at(number).fill_normal(1.0, field);
                field.iter_mut().zip(sds).for_each(|(value, sd)| *value *= sd);
                detector.scores(field)
            },
        );
        let null = Null::new(&scores.collect::<Vec<_>>(), search.maps);
        let evenness =
            noise.sample_sds().iter().map(|sd| inverse_sd(f64::from(sd / noise.sd()).powi(2))).collect();
        Ok(Self { detector, outside, replicates: Replicates::Known { noise, null }, evenness })
    }

    /// `owners` has each row that trials use, with the first participant who saw it. `pairs` are the rows of
    /// each trial that has two intervals.
    pub fn of_imported(
        recording: &'a dyn NoiseRows,
        owners: &BTreeMap<u32, usize>,
        pairs: &[[u32; 2]],
        search: &Search<'_>,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let grid = SearchGrid::new(recording.shape(), search.region, search.sigmas, search.maps);
        let (recorded, moments, evenness) =
            ImportedNoise::measure(recording, owners, pairs, &grid, progress)?;
        let rows = Vec::from_iter(owners.keys().step_by(owners.len().div_ceil(256)));
        let field = |index: usize, out: &mut [f32]| {
            recorded.centred(*rows[index] as usize, out).map(|()| scale(out, inverse_sd(recorded.variance)))
        };
        let outside =
            if recorded.is_white { None } else { search.outside(recording.shape(), field, rows.len())? };
        Ok(Self {
            detector: Detector::new(grid, &moments),
            outside,
            replicates: Replicates::Imported(Box::new(recorded)),
            evenness,
        })
    }

    /// The smoothing widths that are searched, in pixels.
    pub fn sigmas(&self) -> Vec<f64> {
        self.detector.sigmas()
    }

    pub fn imported(&self) -> Option<&ImportedNoise<'a>> {
        if let Replicates::Imported(recorded) = &self.replicates { Some(recorded) } else { None }
    }

    /// The mean variance of a sample of each column's sum, if the answers ignore the noise. Where that is not
    /// given, every draw has the usual variance and is independent of the others.
    pub fn variances(&self, weights: &DrawWeights<'_>) -> Option<Vec<f64>> {
        self.imported().map(|recorded| recorded.variances(weights))
    }

    pub fn usual_variance(&self) -> f64 {
        match &self.replicates {
            Replicates::Known { noise, .. } => f64::from(noise.sd()).powi(2),
            Replicates::Imported(recorded) => recorded.variance,
        }
    }

    /// See [`ImportedNoise::joined`].
    pub fn joined<'r>(&self, weights: DrawWeights<'r>) -> DrawWeights<'r> {
        if let Some(recorded) = self.imported() { recorded.joined(weights) } else { weights }
    }

    /// Moves a sum along the level of recorded noise, so that it is 0 where nothing counts.
    pub fn rebase(&self, sum: &mut [f32], standardiser: f32) {
        let Some(level) = self.imported().and_then(|recorded| recorded.level.as_ref()) else { return };
        if standardiser > 0.0 {
            scale(sum, standardiser);
            level.rebase(sum, &self.detector);
            scale(sum, standardiser.recip());
        }
    }

    /// Writes a row of recorded noise less its mean and level. Other noise has a mean of 0 already.
    pub fn centred(&self, draw: &Draw, out: &mut [f32]) -> Option<Result<(), Error>> {
        self.imported().map(|recorded| recorded.centred(draw.row(), out))
    }

    /// A z map with unit variance at each sample, and 0 outside the region.
    pub fn evened(&self, z: &[f32]) -> Vec<f32> {
        let mut z = self.detector.grid.confined(z);
        z.iter_mut().zip(&self.evenness).for_each(|(value, factor)| *value *= factor);
        z
    }

    /// The signal test of a family of z maps of Gaussian noise, without its maps.
    pub fn finds(&self, z: &[Vec<f32>]) -> bool {
        let Replicates::Known { null, .. } = &self.replicates else {
            unreachable!("recorded noise is tested with its trials")
        };
        let scores = z.iter().map(|z| self.detector.scores(&self.detector.grid.reduce(z)));
        null.test(scores.fold(Scores::LOWEST, Scores::max)).found_signal()
    }

    /// Tests the family of `sums`, which are `Σ c n` for each column of `weights`, times its standardiser.
    pub fn test(
        &self,
        weights: &DrawWeights<'_>,
        sums: &[Vec<f32>],
        standardisers: &[f32],
        key: Key,
        progress: Progress<'_>,
    ) -> Result<(TestResult, Vec<TestedMap>), Error> {
        let level = self.imported().and_then(|recorded| recorded.level.as_ref());
        let scores = sums.iter().map(|sum| {
            let mut image = sum.clone();
            level.inspect(|level| level.remove(&mut image));
            self.detector.scores(&self.detector.grid.reduce(&image))
        });
        let scores = scores.fold(Scores::LOWEST, Scores::max);

        let permuted;
        let (result, null) = match &self.replicates {
            Replicates::Known { null, .. } => (null.test(scores), null),
            Replicates::Imported(recorded) => {
                let table = recorded.table(weights, standardisers, &self.detector, key, progress)?;
                permuted = table.test(scores);
                (permuted.0, &permuted.1)
            }
        };
        let maps = sums.iter().map(|sum| {
            let (view, peak) = self.detector.clearest(sum, result.cut());
            let Sources { marks, rest, echoes } = if peak > result.cut() {
                self.marks(weights, sum, result.cut())?
            } else {
                Sources::default()
            };
            let rest = Some(rest).filter(|rest| !rest.is_empty());
            // The fit has chosen a width for each source, and the strongest one's is shown.
            let strongest = marks
                .iter()
                .filter(|mark| rest.is_some() && mark.z != 0.0)
                .max_by(|a, b| a.z.abs().total_cmp(&b.z.abs()));
            let view = strongest.map_or(view, |mark| usize::from(mark.view) % self.sigmas().len());
            let (smoothed, significant) = self.shown(rest.as_ref().unwrap_or(sum), view, &marks);
            Ok(TestedMap {
                z: self.evened(sum),
                smoothed: Some(Smoothed { lacks_echoes: rest.is_some(), echoes, ..smoothed }),
                significant,
                peak,
                p: null.peak_p(peak, &result),
            })
        });
        Ok((result, maps.collect::<Result<_, Error>>()?))
    }

    fn marks(&self, weights: &DrawWeights<'_>, image: &[f32], cut: f32) -> Result<Sources, Error> {
        let shape = self.detector.grid.shape;
        let views =
            Vec::from_iter([&self.detector].into_iter().chain(&self.outside).flat_map(Detector::views));
        let views = Vec::from_iter(views.iter().map(|view| view as &dyn View));
        let without_echoes = |covariance: Covariance<'_, Error>, at_once: usize| {
            let has_neighbours = self.detector.has_neighbours();
            let echoes = Echoes { shape, views: &views, covariance, at_once, has_neighbours, cut };
            echoes.marks(image)
        };
        match &self.replicates {
            Replicates::Known { noise, .. } if !noise.is_white() && !self.detector.grid.is_literal => {
                let covariance = |templates: &[f32]| {
                    let images =
                        templates.chunks(image.len()).flat_map(|template| noise.covariance_with(template));
                    Ok(images.map(|value| value / noise.sd().powi(2)).collect())
                };
                without_echoes(&covariance, 1)
            }
            Replicates::Imported(recorded) if !recorded.is_white => {
                let covariance = RowCovariance::new(recorded, weights)?;
                without_echoes(&|templates| covariance.apply(templates), covariance.at_once())
            }
            _ => {
                let mut marks = vec![Mark::default(); image.len()];
                mark_in_white(shape, &views, image, cut, &mut marks);
                Ok(Sources { marks, ..Sources::default() })
            }
        }
    }

    /// One view of an image, in which marked places have the z that they passed with, and the marks' signs.
    fn shown(&self, image: &[f32], view: usize, marks: &[Mark]) -> (Smoothed, Vec<i8>) {
        let (mut z, sigmas) = (self.detector.view(view).z(image), self.sigmas());
        let (mut significant, mut is_used) = (vec![0; z.len()], vec![false; sigmas.len()]);
        let marks = marks.iter().enumerate();
        for (sample, mark) in
            marks.filter(|&(sample, mark)| mark.z != 0.0 && self.detector.grid.region[sample])
        {
            (z[sample], significant[sample]) = (mark.z, mark.z.signum() as i8);
            is_used[usize::from(mark.view) % sigmas.len()] = true;
        }
        let others = (0..sigmas.len()).filter(|&other| is_used[other] && other != view);
        let smoothed = Smoothed {
            sigma: sigmas[view],
            other_sigmas: others.map(|other| sigmas[other]).collect(),
            lacks_echoes: false,
            echoes: Vec::new(),
            allowances: self.imported().map_or_else(Allowances::default, ImportedNoise::allowances),
            z,
        };
        (smoothed, significant)
    }
}
