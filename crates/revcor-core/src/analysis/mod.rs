//! The analysis of a study: images and tests for each participant, and then for everyone.

mod bare;
mod best;
mod compare;
mod people;
mod sessions;
mod testing;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use best::{Best, HeldOut, Prior};
pub use compare::{Cell, Contrast, Difference};
use rayon::prelude::*;
use testing::Test;

use crate::bubbles::{Regression, informative, usual_range};
use crate::design::{Range, Record};
use crate::estimate::{Bin, DrawWeights, Images, Layout, Stage, Weights, mean_choices, settling};
use crate::infer::{AcrossPeople, NullPortraits, Search, TestedMap, Verdict};
use crate::noise::Noise;
use crate::random::Key;
use crate::{Error, Progress, Shape, within};

/// With fewer people, flipping their signs cannot give a p of .05.
pub const FEWEST_PEOPLE: usize = 6;

/// Trials of one design, from people or from model observers.
#[derive(Clone, Copy)]
pub struct Dataset<'a> {
    /// What the trials' draws stand for.
    pub noise: &'a Noise,
    /// How many categories there are; 0 for Bubbles data that do not say.
    pub categories: usize,
    /// Each participant's trials, in order. All must be testable: see [`crate::design::Trial::is_testable`].
    pub participants: &'a [&'a [Record]],
}

/// The choices that an analysis leaves open.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Seeds the null replicates.
    pub seed: u64,
    /// The samples to search; all, if `None`.
    pub region: Option<Vec<bool>>,
    /// The smoothing widths to search in additive noise, in pixels. By default they follow from the size.
    pub smoothing: Option<Vec<f64>>,
    /// Whether Bubbles also looks for regions that harm accuracy.
    pub two_sided: bool,
    /// Whether the number of bubbles was varied at random, so that its effect gives the zero of the maps.
    pub random_count: bool,
    /// For sinusoid and Gabor noise: the base in grey, if it is a face.
    pub face: Option<Vec<f32>>,
    /// A model observer's truth for each category, to score the image against; empty for people.
    pub truth: Vec<Vec<f32>>,
    /// Under a stopping rule, the trials that everyone does.
    pub shortest_session: Option<usize>,
}

impl Options {
    /// Whether neighbouring samples may have something in common. A line that is never smoothed is a list of features.
    pub(crate) fn has_neighbours(&self, shape: Shape) -> bool {
        !(shape.is_line() && self.smoothing.as_deref() == Some(&[0.0]))
    }

    /// # Errors
    /// Fails if the smoothing widths are none, over 16, negative, or wider than `shape`.
    pub fn check(&self, shape: Shape) -> Result<(), Error> {
        let Some(sigmas) = &self.smoothing else { return Ok(()) };
        if !(1..=16).contains(&sigmas.len()) {
            return Err(Error::setting("smoothing", format!("{} long", sigmas.len()), "1 to 16 long"));
        }
        let widest = shape.width().max(shape.height()) as f64;
        sigmas.iter().try_for_each(|&sigma| within("smoothing", sigma, 0.0..=widest).map(drop))
    }
}

/// A classification image and its test.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// The category that is set against the rest, or shown through the bubbles. `None` is the first of two
    /// categories against the second, or all Bubbles trials together.
    pub category: Option<u32>,
    /// The band of multi-scale Bubbles, from the finest at 0.
    pub band: Option<u8>,
    /// The best estimate, which is not a test. Bubbles always have one; other noise gets it from [`Best`].
    pub estimate: Option<Vec<f32>>,
    /// For Bubbles, whether accuracy left room to show which parts matter.
    pub range: Range,
    /// The classic image, in the units of the noise or the mask.
    pub average: Vec<f32>,
    /// The z maps and the marks.
    pub tested: TestedMap,
    /// Where the marks had to pass across people: those that hold for these participants.
    pub in_sample: Option<Vec<i8>>,
}

/// What the trials of one participant, or of everyone, show.
#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    /// The test for any signal.
    pub verdict: Verdict,
    /// Where there is a signal and enough people, the test that it holds across people. If that passes, so have the marks.
    pub across_people: Option<AcrossPeople>,
    /// Whether the answers varied at all, beyond what the signal or the bubble count explains.
    pub answers_vary: bool,
    /// One family of maps.
    pub maps: Vec<Map>,
    /// The mean noise by signal and response. Bubbles have none.
    pub bins: Vec<Bin>,
    /// What an estimate of additive noise is made from.
    pub evidence: Evidence,
}

/// The sums `Σ c n` of some trials, in the smallest form that brings their z maps back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    sums: Vec<Vec<f32>>,
    standardisers: Vec<f32>,
}

impl Evidence {
    fn z(&self, noise: &Noise) -> Vec<Vec<f32>> {
        self.sums
            .iter()
            .zip(&self.standardisers)
            .map(|(sum, factor)| noise.render(sum.iter().map(|value| value * factor).collect()))
            .collect()
    }
}

/// The outcome for everyone.
#[derive(Clone, Debug, PartialEq)]
pub struct Overall {
    /// The pooled trials' findings.
    pub findings: Findings,
    /// How the image settles.
    pub stages: Vec<Stage>,
    /// The samples that were searched, for each band.
    pub region: Vec<bool>,
    /// The smoothing widths that were searched; none for Bubbles.
    pub smoothing: Vec<f64>,
}

impl Dataset<'_> {
    fn records(&self) -> impl Iterator<Item = &Record> + Clone {
        self.participants.iter().copied().flatten()
    }

    /// About how much [`analyse`] will report to its progress callback.
    pub fn work(&self) -> usize {
        let passes = match self.noise {
            Noise::Recorded(_) => 3 + usize::from(self.participants.len() > 1),
            _ => 1,
        };
        passes * self.records().count()
    }
}

/// The tests of one study, ready for any of its trials.
pub struct Analysis<'a> {
    noise: &'a Noise,
    categories: usize,
    given: &'a [&'a [Record]],
    options: &'a Options,
    layout: Layout<'a>,
    test: Test<'a>,
    region: Vec<bool>,
    /// For Bubbles, one for each band.
    regressions: Vec<Regression>,
    /// For people who share stimuli, and for those who do not.
    null_portraits: [OnceLock<NullPortraits>; 2],
}

impl<'a> Analysis<'a> {
    /// # Errors
    /// Fails if there are no trials, if an option is impossible, or if recorded noise is constant or cannot be read.
    pub fn new(dataset: &Dataset<'a>, options: &'a Options, progress: Progress<'_>) -> Result<Self, Error> {
        let Dataset { noise, categories, participants: given } = *dataset;
        if given.is_empty() || given.iter().any(|records| records.is_empty()) {
            return Err(Error::NoTrials);
        }
        if !dataset.records().all(|record| record.trial.is_testable()) {
            return Err(Error::Untestable);
        }
        options.check(noise.shape())?;
        let layout = Layout::new(noise, categories, given);
        let region = options.region.clone().unwrap_or_else(|| vec![true; noise.shape().samples()]);
        let search = Search { region: &region, sigmas: options.smoothing.as_deref(), maps: layout.columns };
        let test = Test::new(dataset, &search, options, progress)?;
        let mut regressions = Vec::new();
        if let (Test::Bubbles(test, _), Noise::Bubbles(bubbles)) = (&test, noise) {
            let searched = test.region();
            let bands = (0..).zip(bubbles.bands()).zip(searched.chunks(region.len()));
            regressions.extend(bands.map(|((number, band), region)| Regression::new(band, number, region)));
        }
        Ok(Self {
            noise,
            categories,
            given,
            options,
            layout,
            test,
            region,
            regressions,
            null_portraits: Default::default(),
        })
    }

    /// Analyses each participant, and then everyone. Each participant's findings go to `keep` as they are
    /// ready, with the participant's index, so that no more than a few are in memory. What `keep` makes of
    /// them is returned in order.
    ///
    /// # Errors
    /// Fails if a draw cannot be read, or if `keep` fails.
    pub fn run<T: Send, E: From<Error> + Send>(
        &self,
        progress: Progress<'_>,
        keep: impl Fn(usize, &Findings) -> Result<T, E> + Sync,
    ) -> Result<(Vec<T>, Overall), E> {
        let (given, key) = (self.given, Key::named(self.options.seed, "rearrangements"));
        let used: Vec<_> = given.par_iter().map(|records| self.usable(records)).collect();
        let weights: Vec<Weights> = used.par_iter().map(|records| self.weights(records)).collect();
        let trials: Vec<(&[Record], &Weights)> = used.iter().map(AsRef::as_ref).zip(&weights).collect();
        let is_tested = self.tested_people(given);

        let (mut kept, mut people, mut everyone, mut only) =
            (Vec::new(), Vec::new(), Images::empty(&self.layout), None);
        for first in (0..trials.len()).step_by(self.at_once()) {
            let round = first..trials.len().min(first + self.at_once());
            let each = everyone.add_each(&trials[round.clone()], progress)?;
            let choices = self.mean_choices(&Vec::from_iter(given[round.clone()].chunks(1)))?;
            let round = round.into_par_iter().zip(each).zip(choices).with_max_len(1);
            let round = round.map(|((index, images), choice)| {
                let (own, key) = (&trials[index..=index], key.at(index as u32).branch("participant"));
                let (mut findings, z) = self.tested(&images, own, key, progress)?;
                self.complete(&mut findings, (&images, choice), own, &given[index..=index]);
                let image = is_tested[index].then(|| {
                    let weights = self.merged(own);
                    let z = if z.is_empty() { self.z_of_sums(&images, &weights) } else { z };
                    self.person_image(z.iter(), &weights, own[0].0.len())
                });
                Ok((keep(index, &findings)?, image, (trials.len() == 1).then_some(findings)))
            });
            for (summary, image, findings) in round.collect::<Result<Vec<_>, E>>()? {
                kept.push(summary);
                people.extend(image);
                only = findings;
            }
        }
        let pooled = || self.pooled(&everyone, &trials, given, key.branch("everyone"), progress);
        let mut findings = only.map_or_else(pooled, Ok)?;
        self.generalise(&mut findings, people, key)?;
        let (region, smoothing) = match &self.test {
            Test::Fields(test, _) => (self.region.clone(), test.sigmas()),
            Test::Patches(_) => (self.region.clone(), Vec::new()),
            Test::Bubbles(test, _) => (test.region(), Vec::new()),
        };
        let sigmas: Vec<f64> =
            findings.maps.iter().map(|map| map.tested.smoothed.as_ref().map_or(0.0, |z| z.sigma)).collect();
        let stages = settling(&everyone, self.noise.shape(), &sigmas, &self.region, &self.options.truth);
        Ok((kept, Overall { findings, stages, region, smoothing }))
    }

    /// The findings of some of the study's trials taken together, such as a group's. They are listed by participant.
    ///
    /// # Errors
    /// Fails if there are none, or if a draw cannot be read.
    pub fn pool(&self, given: &[&[Record]], name: &str) -> Result<Findings, Error> {
        if given.is_empty() || given.iter().any(|records| records.is_empty()) {
            return Err(Error::NoTrials);
        }
        let used: Vec<_> = given.par_iter().map(|records| self.usable(records)).collect();
        let weights: Vec<Weights> = used.par_iter().map(|records| self.weights(records)).collect();
        let trials: Vec<(&[Record], &Weights)> = used.iter().map(AsRef::as_ref).zip(&weights).collect();
        let (key, is_tested) =
            (Key::named(self.options.seed, "groups").branch(name), self.tested_people(given));
        let (mut sum, mut people) = (Images::empty(&self.layout), Vec::new());
        for (round, is_tested) in trials.chunks(self.at_once()).zip(is_tested.chunks(self.at_once())) {
            let each = sum.add_each(round, &|_| ())?.into_par_iter().zip(round).zip(is_tested);
            people.par_extend(each.filter(|(_, is_tested)| **is_tested).map(|((images, &own), _)| {
                let weights = self.merged(&[own]);
                self.person_image(self.z_of_sums(&images, &weights).iter(), &weights, own.0.len())
            }));
        }
        let mut findings = self.pooled(&sum, &trials, given, key, &|_| ())?;
        self.generalise(&mut findings, people, key).map(|()| findings)
    }

    /// One participant's weights, as they count in a group.
    fn weights(&self, records: &[Record]) -> Weights {
        self.layout.weights(records).counting_for(self.options.trial_weight(records.len()))
    }

    fn pooled(
        &self,
        sum: &Images<'_>,
        trials: &[(&[Record], &Weights)],
        given: &[&[Record]],
        key: Key,
        progress: Progress<'_>,
    ) -> Result<Findings, Error> {
        let (mut findings, _) = self.tested(sum, trials, key, progress)?;
        self.complete(&mut findings, (sum, self.mean_choices(&[given])?.remove(0)), trials, given);
        Ok(findings)
    }

    /// The classic image of each list of participants, if this is a two-image study.
    fn mean_choices(&self, lists: &[&[&[Record]]]) -> Result<Vec<Option<Vec<f32>>>, Error> {
        if !self.layout.has_lineups {
            return Ok(vec![None; lists.len()]);
        }
        let completeness =
            |people: &[&[Record]]| self.options.completeness(people.iter().map(|records| records.len()));
        Ok(mean_choices(self.noise, lists, completeness)?.into_iter().map(Some).collect())
    }

    /// How many participants' sums are in memory together.
    fn at_once(&self) -> usize {
        if self.layout.shares_fields() {
            return ((1 << 23) / self.noise.field_length()).clamp(8, 256);
        }
        rayon::current_num_threads()
            * ((1 << 16) / (self.noise.coefficient_count() * self.layout.columns)).clamp(1, 8)
    }

    fn usable<'r>(&self, records: &'r [Record]) -> Cow<'r, [Record]> {
        if self.is_scored_bubbles() { informative(records, self.categories) } else { records.into() }
    }

    /// Whether these are Bubbles whose outcome is accuracy.
    fn is_scored_bubbles(&self) -> bool {
        matches!(self.noise, Noise::Bubbles(_)) && !self.layout.has_values
    }

    fn merged<'r>(&self, trials: &[(&'r [Record], &Weights)]) -> DrawWeights<'r> {
        // A lattice has few places, so masks of a bubble or two often repeat by chance.
        self.test.joined(DrawWeights::new(
            trials,
            self.layout.columns,
            matches!(self.noise, Noise::Bubbles(bubbles) if bubbles.spacing() > 1),
        ))
    }

    /// The tests, with maps that have no image yet, and the z maps of additive noise before any smoothing.
    fn tested(
        &self,
        images: &Images<'_>,
        trials: &[(&[Record], &Weights)],
        key: Key,
        progress: Progress<'_>,
    ) -> Result<(Findings, Vec<Vec<f32>>), Error> {
        let (columns, weights) = (self.layout.columns, self.merged(trials));
        let evidence = self.test.evidence(images, &weights);
        let z = evidence.z(self.noise);
        let (verdict, tested) = self.test.test(&weights, (&evidence, &z), key, progress)?;
        let per_band = tested.len() / self.noise.bands();
        let maps = tested.into_iter().enumerate().map(|(index, tested)| Map {
            category: Some((index % per_band) as u32)
                .filter(|&column| columns > 1 && (column as usize) < columns),
            band: (self.noise.bands() > 1).then_some((index / per_band) as u8),
            estimate: None,
            range: Range::Usable,
            average: Vec::new(),
            tested,
            in_sample: None,
        });
        Ok((
            Findings {
                verdict,
                across_people: None,
                answers_vary: !weights.are_all_zero(),
                maps: maps.collect(),
                bins: images.bins(),
                evidence,
            },
            z,
        ))
    }

    /// Gives the maps their classic images and, for Bubbles, their estimates and ranges.
    fn complete(
        &self,
        findings: &mut Findings,
        (images, mut choice): (&Images<'_>, Option<Vec<f32>>),
        trials: &[(&[Record], &Weights)],
        given: &[&[Record]],
    ) {
        let (samples, used) =
            (self.region.len(), trials.iter().map(|&(records, _)| records).collect::<Vec<_>>());
        let weights = self.options.trial_weights(&used);
        let mut estimates = self
            .regressions
            .iter()
            .flat_map(|regression| regression.maps(&used, &weights, self.layout.columns));
        for map in &mut findings.maps {
            map.average = choice.take().unwrap_or_else(|| {
                let bands = images.average(map.category.map(|category| category as usize));
                bands[usize::from(map.band.unwrap_or(0)) * samples..][..samples].to_vec()
            });
            map.estimate = estimates.next();
            if self.is_scored_bubbles() {
                map.range = usual_range(given, map.category, self.categories);
            }
        }
    }
}

/// Analyses a dataset, as [`Analysis::run`] does.
///
/// # Errors
/// Fails as [`Analysis::new`] and [`Analysis::run`] do.
pub fn analyse<T: Send, E: From<Error> + Send>(
    dataset: &Dataset<'_>,
    options: &Options,
    progress: Progress<'_>,
    keep: impl Fn(usize, &Findings) -> Result<T, E> + Sync,
) -> Result<(Vec<T>, Overall), E> {
    Analysis::new(dataset, options, progress)?.run(progress, keep)
}
