//! The analysis of a study: images and tests for each participant, and then for everyone.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::bubbles::{Regression, informative, usual_range};
use crate::design::{Range, Record};
use crate::estimate::{Bin, DrawWeights, Images, Layout, Stage, Weights, settling};
use crate::infer::{BubbleTest, FieldTest, Search, TestedMap, Verdict};
use crate::noise::{Draw, Noise};
use crate::random::Key;
use crate::{Error, Progress, Shape, within};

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
    /// A model observer's truth for each category, to score the image against; empty for people.
    pub truth: Vec<Vec<f32>>,
}

impl Options {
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
    /// For Bubbles, the sparse regression's estimate of the classic image. It is not a test.
    pub estimate: Option<Vec<f32>>,
    /// For Bubbles, whether accuracy left room to show which parts matter.
    pub range: Range,
    /// The classic image, in the units of the noise or the mask.
    pub average: Vec<f32>,
    /// The z maps and the marks.
    pub tested: TestedMap,
}

/// What the trials of one participant, or of everyone, show.
#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    /// The test for any signal.
    pub verdict: Verdict,
    /// Whether the answers varied at all, beyond what the signal or the bubble count explains.
    pub answers_vary: bool,
    /// One family of maps.
    pub maps: Vec<Map>,
    /// The mean noise by signal and response. Bubbles have none.
    pub bins: Vec<Bin>,
}

/// The outcome for everyone.
#[derive(Clone, Debug, PartialEq)]
pub struct Overall {
    /// The pooled trials' findings. They are about these participants, not a population.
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

enum Test<'a> {
    Fields(Box<FieldTest<'a>>),
    Bubbles(Box<BubbleAnalysis>),
}

struct BubbleAnalysis {
    test: BubbleTest,
    /// One for each band.
    regressions: Vec<Regression>,
    /// A lattice has few places, so masks of a bubble or two often repeat by chance.
    on_lattice: bool,
}

impl BubbleAnalysis {
    /// Gives the maps their bands and estimates.
    fn complete(&self, maps: &mut [Map], participants: &[&[Record]], columns: usize) {
        let per_band = maps.len() / self.regressions.len();
        for ((band, regression), maps) in (0..).zip(&self.regressions).zip(maps.chunks_mut(per_band)) {
            for (map, estimate) in maps.iter_mut().zip(regression.maps(participants, columns)) {
                let samples = estimate.len();
                map.average = map.average[usize::from(band) * samples..][..samples].to_vec();
                map.band = (self.regressions.len() > 1).then_some(band);
                map.estimate = Some(estimate);
            }
        }
    }
}

impl<'a> Test<'a> {
    fn new(
        dataset: &Dataset<'a>,
        search: &Search<'_>,
        options: &Options,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        Ok(match dataset.noise {
            Noise::Gaussian(noise) => {
                let key = Key::named(options.seed, "null fields");
                Self::Fields(Box::new(FieldTest::of_gaussian(
                    noise,
                    search,
                    dataset.participants.len(),
                    key,
                )?))
            }
            Noise::Set(_) => return Err(Error::ForeignDraw),
            Noise::Recorded(recording) => {
                let mut owners = BTreeMap::new();
                for (participant, records) in dataset.participants.iter().enumerate() {
                    for record in *records {
                        let Draw::Row { index, .. } = record.trial.draw else {
                            return Err(Error::ForeignDraw);
                        };
                        owners.entry(index).or_insert(participant);
                    }
                }
                Self::Fields(Box::new(FieldTest::of_recording(
                    recording.as_ref(),
                    &owners,
                    search,
                    progress,
                )?))
            }
            Noise::Bubbles(bubbles) => {
                let centres = dataset.records().flat_map(|record| record.trial.draw.centres()).copied();
                let test = BubbleTest::new(bubbles, centres, search.region, options.two_sided);
                let region = test.region();
                if !region.contains(&true) {
                    return Err(Error::NothingToSearch);
                }
                let bands = (0..).zip(bubbles.bands()).zip(region.chunks(bubbles.shape().samples()));
                let regressions =
                    bands.map(|((number, band), region)| Regression::new(band, number, region)).collect();
                Self::Bubbles(Box::new(BubbleAnalysis {
                    test,
                    regressions,
                    on_lattice: bubbles.spacing() > 1,
                }))
            }
        })
    }

    fn findings(
        &self,
        images: &Images<'_>,
        trials: &[(&[Record], &Weights)],
        key: Key,
        progress: Progress<'_>,
    ) -> Result<Findings, Error> {
        let columns = images.layout.columns;
        let weights =
            DrawWeights::new(trials, columns, matches!(self, Self::Bubbles(bubbles) if bubbles.on_lattice));
        let (verdict, tested) = match self {
            Self::Fields(test) => {
                test.test(&weights, (0..columns).map(|column| images.sum(column)).collect(), key, progress)?
            }
            Self::Bubbles(bubbles) => bubbles.test.test(&weights, key),
        };
        let maps = (0..columns + usize::from(columns > 1)).cycle().zip(tested).map(|(column, tested)| {
            let column = (columns > 1 && column < columns).then_some(column);
            let (category, average) = (column.map(|column| column as u32), images.average(column));
            Map { category, band: None, estimate: None, range: Range::Usable, average, tested }
        });
        let mut maps: Vec<Map> = maps.collect();
        if let Self::Bubbles(bubbles) = self {
            bubbles.complete(
                &mut maps,
                &trials.iter().map(|&(records, _)| records).collect::<Vec<_>>(),
                columns,
            );
        }
        Ok(Findings { verdict, answers_vary: !weights.are_all_zero(), maps, bins: images.bins() })
    }
}

/// Analyses a dataset. Each participant's findings go to `keep` as they are ready, with the participant's
/// index, so that no more than a few are in memory. What `keep` makes of them is returned in order.
///
/// # Errors
/// Fails if there are no trials, if an option is impossible, if recorded noise is constant or cannot be
/// read, or if `keep` fails.
pub fn analyse<T: Send, E: From<Error> + Send>(
    dataset: &Dataset<'_>,
    options: &Options,
    progress: Progress<'_>,
    keep: impl Fn(usize, &Findings) -> Result<T, E> + Sync,
) -> Result<(Vec<T>, Overall), E> {
    let shape = dataset.noise.shape();
    if dataset.participants.is_empty() || dataset.participants.iter().any(|records| records.is_empty()) {
        return Err(Error::NoTrials.into());
    }
    if !dataset.records().all(|record| record.trial.is_testable()) {
        return Err(Error::Untestable.into());
    }
    options.check(shape)?;
    let (given, is_bubbles) = (dataset.participants, matches!(dataset.noise, Noise::Bubbles(_)));
    let used = given
        .par_iter()
        .map(|&records| if is_bubbles { informative(records, dataset.categories) } else { records.into() });
    let used: Vec<_> = used.collect();
    let dataset = &Dataset { participants: &used.iter().map(AsRef::as_ref).collect::<Vec<_>>(), ..*dataset };
    let with_ranges = |mut findings: Findings, participants: &[&[Record]]| {
        for map in findings.maps.iter_mut().filter(|_| is_bubbles) {
            map.range = usual_range(participants, map.category, dataset.categories);
        }
        findings
    };
    let layout = Layout::new(dataset.noise, dataset.categories, dataset.participants);
    let region = options.region.clone().unwrap_or_else(|| vec![true; shape.samples()]);
    let search = Search { region: &region, sigmas: options.smoothing.as_deref(), maps: layout.columns };
    let test = Test::new(dataset, &search, options, progress)?;
    let weights: Vec<Weights> =
        dataset.participants.par_iter().map(|records| layout.weights(records)).collect();
    let trials: Vec<(&[Record], &Weights)> = dataset.participants.iter().copied().zip(&weights).collect();
    let key = Key::named(options.seed, "rearrangements");

    let (mut kept, mut everyone, mut only) = (Vec::new(), Images::empty(&layout), None);
    let at_once = rayon::current_num_threads() * ((1 << 16) / (shape.samples() * layout.columns)).clamp(1, 8);
    for first in (0..trials.len()).step_by(at_once) {
        let round = (first..trials.len().min(first + at_once)).into_par_iter().with_max_len(1).map(|index| {
            let images = Images::new(&layout, trials[index].0, trials[index].1, progress)?;
            let findings = test.findings(
                &images,
                &trials[index..=index],
                key.at(index as u32).branch("participant"),
                progress,
            )?;
            let findings = with_ranges(findings, &given[index..=index]);
            Ok((keep(index, &findings)?, images, (trials.len() == 1).then_some(findings)))
        });
        for (summary, images, findings) in round.collect::<Result<Vec<_>, E>>()? {
            kept.push(summary);
            everyone.merge(&images);
            only = findings;
        }
    }
    let findings =
        only.map_or_else(|| test.findings(&everyone, &trials, key.branch("everyone"), progress), Ok)?;
    let findings = with_ranges(findings, given);

    let (region, smoothing) = match &test {
        Test::Fields(test) => (region.clone(), test.sigmas()),
        Test::Bubbles(bubbles) => (bubbles.test.region(), Vec::new()),
    };
    let sigmas: Vec<f64> =
        findings.maps.iter().map(|map| map.tested.smoothed.as_ref().map_or(0.0, |z| z.sigma)).collect();
    let stages = settling(&everyone, shape, &sigmas, &region, &options.truth);
    Ok((kept, Overall { findings, stages, region, smoothing }))
}
