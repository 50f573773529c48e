//! The simulations of Wang et al. (2011), on the lattice.

use rayon::prelude::*;
use revcor_core::{
    Bubbles, CategoryTrials, ElasticNet, EpisodeSampler, Episodes, Generator, Key, LatticeCorrelator,
    LatticeTruth, MaskGrid, NoiseModel, PlaneSettings, Record, Sampler, SamplingMethod, crossing,
    essential_trials, run,
};

use crate::commands::reproduce::common::mean;
use crate::study::{Stimuli, usual_bubbles};
use crate::{Monitor, Result, Study};

pub(super) const CLASSIC_TRIALS: usize = 37_500;
pub(super) const LEARNING_RATES: [f64; 4] = [0.08, 0.10, 0.198, 0.30];
pub(super) const ACCURACIES: [f64; 6] = [0.30, 0.40, 0.50, 0.60, 0.75, 0.85];
/// The length of the runs at each accuracy, and their number.
pub(super) const SWEEP_TRIALS: usize = 15_000;
pub(super) const SWEEP_RUNS: u32 = 4;
pub(super) const CLOSE_TO_TRUTH: f64 = 0.9;
/// The paper gives no noise level. This is the accuracy that ours is set to give with the starting count.
const USUAL_ACCURACY: f64 = 0.74;
const PAST_THE_STOP: usize = 22_500;
const DEFAULT_TRIALS: usize = 12_000;

/// What one category's trials gave in one run.
pub(super) struct Learned {
    pub trials_to_stop: Option<usize>,
    pub essential: Option<usize>,
    /// The plane on the cells after each episode, with the trials so far.
    pub history: Vec<(usize, Vec<f32>)>,
    /// How many episodes of the history count, which for TD are those up to the stop.
    pub episodes: usize,
}

impl Learned {
    pub fn plane(&self) -> &[f32] {
        &self.history[self.episodes - 1].1
    }
}

/// One run: each category's result, and the trials.
pub(super) struct Run {
    pub categories: Vec<Learned>,
    pub records: Vec<Record>,
}

pub(super) struct Lab<'a> {
    pub study: &'a Study,
    pub stimuli: &'a Stimuli,
    pub bubbles: &'a Bubbles,
    pub cells: MaskGrid,
    pub planes: PlaneSettings,
    pub background: Vec<bool>,
    /// The paper's constants for its model, with no extra uniform trials.
    pub episodes: Episodes,
    pub noise: f32,
    observer: LatticeCorrelator,
    monitor: &'a dyn Monitor,
}

impl<'a> Lab<'a> {
    pub fn new(study: &'a Study, monitor: &'a dyn Monitor) -> Result<Self> {
        let stimuli = study.stimuli("simulate")?;
        let NoiseModel::Bubbles(bubbles) = stimuli.task.noise().model() else {
            return Err(revcor_core::Error::ForeignDraw.into());
        };
        let (cells, start) = (
            MaskGrid::new(bubbles, bubbles.spacing()),
            usual_bubbles(bubbles.shape(), bubbles.sigma()) as u32,
        );
        let episodes = Episodes {
            start,
            uniform_repeats: 0,
            alpha: LEARNING_RATES[0],
            ..study.settings.episodes.unwrap_or_default()
        };
        let (observer, planes) =
            (LatticeCorrelator::new(&stimuli.task, &cells), study.design.planes.unwrap_or_default());
        let mut lab = Self {
            study,
            stimuli,
            bubbles,
            cells,
            planes,
            background: revcor_core::background(&study.design.signals()),
            episodes,
            noise: 1.0,
            observer,
            monitor,
        };
        let (mut low, mut high) = (0.01, 300.0);
        for _ in 0..10 {
            lab.noise = f32::sqrt(low * high);
            *(if lab.accuracy_at_start() > USUAL_ACCURACY { &mut low } else { &mut high }) = lab.noise;
        }
        Ok(lab)
    }

    fn key(&self, name: &str) -> Key {
        Key::named(self.study.settings.seed, name)
    }

    pub fn categories(&self) -> usize {
        self.stimuli.task.categories()
    }

    fn respond(&self, mask: &[f32], category: u32, chance: &mut Generator) -> f64 {
        f64::from(self.observer.is_correct(self.noise, mask, category, chance))
    }

    /// Has the observer answer so many of a sampler's trials.
    fn answer(&self, sampler: &mut dyn Sampler, trials: usize, key: Key) -> Vec<Record> {
        let respond = |mask: &[f32], category, chance: &mut Generator| self.respond(mask, category, chance);
        run(sampler, &self.cells, &respond, trials, key.branch("observer"))
    }

    fn accuracy_at_start(&self) -> f64 {
        const MASKS: u32 = 4000;
        let (masks, luck) = (self.key("noise level"), self.key("noise level's observer"));
        let trials = (0..MASKS).into_par_iter().map_init(Vec::new, |buffer, number| {
            let mask =
                self.cells.mask(&self.bubbles.draw(masks.at(number), self.episodes.start as usize), buffer);
            self.respond(mask, number % self.categories() as u32, &mut luck.at(number).generator())
        });
        trials.sum::<f64>() / f64::from(MASKS)
    }

    /// `count` independent runs of a method.
    pub fn runs(
        &self,
        method: SamplingMethod,
        episodes: Episodes,
        trials: usize,
        count: u32,
    ) -> Result<Vec<Run>> {
        let key = self.key(&format!("{} {} {} {trials}", method.name(), episodes.alpha, episodes.target));
        let one = |number: u32| {
            let key = key.at(number).branch("run");
            let mut sampler =
                EpisodeSampler::new(&self.stimuli.task, method, episodes, self.stimuli.uniform(key)?, key)?;
            let records = self.answer(&mut sampler, trials, key);
            let (all, length): (Vec<&Record>, _) =
                (records.iter().collect(), episodes.repeats as usize * self.categories());
            let td = (method == SamplingMethod::Td).then_some(episodes);
            let category = |category: u32| {
                let course = CategoryTrials::new(&all, Some(category), length, td, true);
                let (history, trials_to_stop) = (course.history(&self.cells), course.trials_to_stop());
                let episodes = trials_to_stop.map_or(history.len(), |trials| trials / length);
                Learned {
                    trials_to_stop,
                    essential: essential_trials(
                        &history[..episodes],
                        &self.cells,
                        &self.planes,
                        &self.background,
                    ),
                    history,
                    episodes,
                }
            };
            let categories = (0..self.categories() as u32).map(category).collect();
            self.monitor.advance(1);
            Ok(Run { categories, records })
        };
        (0..count).into_par_iter().with_max_len(1).map(one).collect()
    }

    /// TD at one of the [`LEARNING_RATES`]. At the first, it goes on past the stop, to be scored against the truth.
    pub fn td_runs(&self, alpha: f64, count: u32) -> Result<Vec<Run>> {
        let goes_on = alpha == LEARNING_RATES[0];
        self.runs(
            SamplingMethod::Td,
            Episodes { alpha, end_when_stopped: !goes_on, ..self.episodes },
            PAST_THE_STOP,
            count,
        )
    }

    /// The truth at the mean counts that classic Bubbles settled at.
    pub fn truth(&self, classic: &[Run]) -> LatticeTruth<'_> {
        let count = |category: u32| {
            let late = classic
                .iter()
                .flat_map(|run| &run.records[run.records.len() / 25..])
                .filter(|record| record.trial.category == Some(category));
            let levels: Vec<f32> = late.map(|record| record.trial.level).collect();
            (levels.iter().sum::<f32>() / levels.len() as f32).round() as usize
        };
        self.truth_at(&(0..self.categories() as u32).map(count).collect::<Vec<_>>())
    }

    fn truth_at(&self, counts: &[usize]) -> LatticeTruth<'_> {
        let respond = |mask: &[f32], category, chance: &mut Generator| self.respond(mask, category, chance);
        let truth = LatticeTruth::new(
            self.bubbles,
            &self.cells,
            &respond,
            counts,
            200_000 / counts.len() as u32,
            self.planes.smoothing,
            self.key("truth"),
        );
        self.monitor.advance(5);
        truth
    }

    /// For each run of revcor's default design and estimate: its mean correlation with its truth, by trials.
    pub fn default_curves(&self, count: u32) -> Result<Vec<Vec<(usize, f64)>>> {
        let one = |number: u32| {
            let key = self.key("default").at(number).branch("run");
            Ok(self.answer(&mut self.stimuli.uniform(key)?, DEFAULT_TRIALS, key))
        };
        let runs = (0..count).into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
        let levels =
            runs.iter().flat_map(|records| &records[300..]).map(|record| f64::from(record.trial.level));
        let truth = self.truth_at(&vec![mean(levels).round() as usize; self.categories()]);
        let regression = ElasticNet::new(self.bubbles, 0, &vec![true; self.bubbles.shape().samples()]);
        let curve = |records: &Vec<Record>| {
            let sizes =
                (0..=10).map(|step| (DEFAULT_TRIALS as f64 * 2f64.powf(f64::from(step - 10) / 2.0)) as usize);
            let score = |size: usize| {
                let maps = regression.maps(&[&records[..size]], &[1.0], self.categories());
                mean((0..self.categories()).map(|own| truth.score(own, &self.cells.sample(&maps[own]))))
            };
            sizes.map(|size| (size, score(size))).collect()
        };
        Ok(runs.par_iter().map(curve).collect())
    }
}

impl Run {
    pub fn records_up_to_the_stop(&self) -> &[Record] {
        let last =
            self.categories.iter().map(|learned| learned.history[learned.episodes - 1].0).max().unwrap_or(0);
        &self.records[..last.min(self.records.len())]
    }

    /// The mean correlation of its planes with the truth, by trials.
    pub fn curve(&self, truth: &LatticeTruth<'_>) -> Vec<(usize, f64)> {
        let score = |episode: usize| {
            let planes = self.categories.iter().map(|result| &result.history[episode].1);
            let scores = planes.enumerate().map(|(category, plane)| truth.score(category, plane));
            (self.categories[0].history[episode].0, mean(scores))
        };
        let episodes = self.categories.iter().map(|result| result.history.len()).min().unwrap_or(0);
        (3..episodes).step_by(4).map(score).collect()
    }
}

/// The mean of runs' curves, and where it reaches the truth.
pub(super) fn mean_curve(curves: &[Vec<(usize, f64)>]) -> (Vec<(usize, f64)>, Option<f64>) {
    let point = |index: usize| (curves[0][index].0, mean(curves.iter().map(|curve| curve[index].1)));
    let mean: Vec<_> = (0..curves.iter().map(Vec::len).min().unwrap_or(0)).map(point).collect();
    let reached = crossing(&mean, CLOSE_TO_TRUTH);
    (mean, reached)
}
