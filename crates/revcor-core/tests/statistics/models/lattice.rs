//! Bubbles observers with a known truth, on a lattice. The tests run a few short studies of them, and the
//! benchmark many long ones.

use rayon::prelude::*;
use revcor_core::{
    AccuracyRange, Bubbles, CategoryTrials, Centre, Dataset, ElasticNet, EpisodeSampler, Episodes, Error,
    Generator, Key, LatticeTruth, Map, MaskGrid, Noise, Options, Order, Picture, Record, Rule,
    SamplingMethod, Shape, Signal, Staircase, Task, UniformSampler, analyse, crossing, dot, run,
};

pub const CATEGORIES: usize = 5;
/// A place on a face of 240 × 375 pixels. Other geometries scale it.
pub type Place = [f64; 2];
pub type Observer = Box<dyn Fn(&[f32], u32, &mut Generator) -> f64 + Sync>;

const EYES: [Place; 2] = [[72.0, 157.0], [168.0, 157.0]];
const MOUTH: Place = [120.0, 265.0];
/// The two features that each category's observer uses.
pub const PAIRS: [[Place; 2]; CATEGORIES] = [
    [[88.0, 255.0], [152.0, 255.0]],
    [EYES[0], MOUTH],
    [[120.0, 212.0], MOUTH],
    [[120.0, 135.0], EYES[1]],
    EYES,
];
/// Places too far apart for one bubble to show two: one for each category, and one that none uses.
pub const APART: [Place; CATEGORIES + 1] =
    [[60.0, 62.0], [180.0, 62.0], [60.0, 187.0], [180.0, 187.0], [60.0, 312.0], [180.0, 312.0]];

pub fn phi(z: f64) -> f64 {
    0.5 * libm::erfc(-z / std::f64::consts::SQRT_2)
}

/// The chance of a right answer for someone who knows it with probability `knows`, and otherwise guesses.
pub fn guessing(knows: f64) -> f64 {
    0.2 + 0.8 * knows
}

pub fn human([first, second]: [f64; 2], _: u32) -> f64 {
    guessing(0.95 * phi((0.6 * first + 0.4 * second - 0.12) / 0.08))
}

pub struct Geometry {
    anywhere: Bubbles,
    on_lattice: Bubbles,
    pub cells: MaskGrid,
}

impl Geometry {
    pub fn new(width: usize, height: usize, sigma: f64, spacing: usize) -> Self {
        let anywhere = Bubbles::new(Shape::new(width, height).unwrap(), sigma).unwrap();
        let (cells, on_lattice) =
            (MaskGrid::new(&anywhere, spacing), anywhere.clone().placed(spacing, None).unwrap());
        Self { anywhere, on_lattice, cells }
    }

    pub fn papers() -> Self {
        Self::new(240, 375, 16.0, 15)
    }

    fn shape(&self) -> Shape {
        self.anywhere.shape()
    }

    fn scale(&self) -> f64 {
        self.anywhere.sigma() / 16.0
    }

    fn centre(&self, [x, y]: Place) -> Centre {
        let (width, height) = (self.shape().width() as f64, self.shape().height() as f64);
        Centre::at((x * width / 240.0) as u32, (y * height / 375.0) as u32)
    }

    pub fn pixel(&self, place: Place) -> usize {
        self.centre(place).pixel(self.shape())
    }

    /// `rule` gets the visibility of a category's features: the mean of the mask to the `power` under a Gaussian.
    pub fn observer<const N: usize>(
        &self,
        features: [[Place; N]; CATEGORIES],
        (radius, power): (f64, i32),
        rule: fn([f64; N], u32) -> f64,
    ) -> Observer {
        let window = |place: Place| {
            let weight = |cell: usize| {
                let (from, to) = (self.centre(place), self.cells.middle(cell));
                let distance = f64::from(from.x.abs_diff(to.x)).hypot(f64::from(from.y.abs_diff(to.y)));
                (-0.5 * (distance / (radius * self.scale())).powi(2)).exp().max(1e-20) as f32
            };
            let total: f32 = (0..self.cells.count()).map(weight).sum();
            (0..self.cells.count()).map(|cell| weight(cell) / total).collect::<Vec<_>>()
        };
        let windows = features.map(|places| places.map(window));
        Box::new(move |mask, category, _| {
            let seen: Vec<f32> = mask.iter().map(|value| value.powi(power)).collect();
            rule(windows[category as usize].each_ref().map(|window| f64::from(dot(window, &seen))), category)
        })
    }

    fn bubbles(&self, method: SamplingMethod) -> &Bubbles {
        if method == SamplingMethod::Uniform { &self.anywhere } else { &self.on_lattice }
    }

    /// One participant's trials under the defaults of a method.
    pub fn session(
        &self,
        method: SamplingMethod,
        observer: &Observer,
        trials: usize,
        key: Key,
    ) -> Vec<Record> {
        let blank = Picture::new(self.shape(), vec![0.5; self.shape().samples()]);
        let signals = (0..CATEGORIES as u32).map(|category| Signal { category, picture: blank.clone() });
        let noise = Noise::from(self.bubbles(method).clone());
        let task = Task::new(noise, CATEGORIES, signals.collect(), None).unwrap();
        let start = (10.0 * self.shape().samples() as f64 / 90_000.0 / self.scale().powi(2)).round();
        let rule = Rule::Weighted { target: 0.75 };
        let staircase = Staircase::new(rule, start, [1.0, 10.0 * start], 0.04, 0.04).unwrap();
        let mut uniform = UniformSampler::new(&task, staircase, Order::Balanced, key).unwrap();
        if method == SamplingMethod::Uniform {
            return run(&mut uniform, &self.cells, observer, trials, key.branch("observer"));
        }
        let episodes = Episodes { start: start as u32, max: 10 * start as u32, ..Episodes::default() };
        let mut sampler = EpisodeSampler::new(&task, method, episodes, uniform, key.branch("own")).unwrap();
        run(&mut sampler, &self.cells, observer, trials, key.branch("observer"))
    }

    /// The trials until the mean correlation with the truth is .90: by the regression for the uniform method,
    /// and by the paper's plane for the classic one.
    pub fn trials_to_truth(
        &self,
        method: SamplingMethod,
        observer: &Observer,
        (runs, longest): (u32, usize),
        key: Key,
    ) -> Option<f64> {
        let session = |number| self.session(method, observer, longest, key.at(number).branch("run"));
        let sessions: Vec<Vec<Record>> = (0..runs).into_par_iter().map(session).collect();
        let count = |category: u32| {
            let late = sessions.iter().flat_map(|records| &records[longest / 5..]);
            let own = late.filter(|record| record.trial.category == Some(category));
            (own.clone().map(|record| record.trial.level).sum::<f32>() / own.count() as f32).round() as usize
        };
        let counts: Vec<usize> = (0..CATEGORIES as u32).map(count).collect();
        let (bubbles, effort) = (self.bubbles(method), (2000 * runs.min(20), 10.0 * self.scale()));
        let truth = LatticeTruth::new(
            bubbles,
            &self.cells,
            observer,
            &counts,
            effort.0,
            effort.1,
            key.branch("truth"),
        );
        let regression = ElasticNet::new(bubbles, 0, &vec![true; self.shape().samples()]);
        let score = |records: &[Record]| {
            let planes: Vec<Vec<f32>> = if method == SamplingMethod::Uniform {
                regression
                    .maps(&[records], &[1.0], CATEGORIES)
                    .iter()
                    .map(|map| self.cells.sample(map))
                    .collect()
            } else {
                let all: Vec<&Record> = records.iter().collect();
                let course = |category| CategoryTrials::new(&all, Some(category), all.len(), None, true);
                (0..CATEGORIES as u32)
                    .map(|category| course(category).history(&self.cells).pop().unwrap().1)
                    .collect()
            };
            (0..CATEGORIES).map(|category| truth.score(category, &planes[category])).sum::<f64>()
        };
        let point = |step: i32| {
            let size = (longest as f64 * 2f64.powf(f64::from(step - 10) / 2.0)) as usize;
            let total: f64 = sessions.par_iter().map(|records| score(&records[..size])).sum();
            (size, total / (sessions.len() * CATEGORIES) as f64)
        };
        crossing(&(0..=10).map(point).collect::<Vec<_>>(), 0.9)
    }

    /// The categories' maps, as `revcor analyze` makes them, in each of `runs` studies.
    pub fn analysed(
        &self,
        method: SamplingMethod,
        observer: &Observer,
        (runs, trials): (u32, usize),
        key: Key,
    ) -> Vec<Map> {
        let study = |number: u32| {
            let mut records = self.session(method, observer, trials, key.at(number).branch("run"));
            records.retain(|record| record.trial.plan.is_none_or(|plan| plan.is_testable()));
            // These observers guess evenly.
            for (turn, record) in (0..).zip(&mut records) {
                let offset =
                    if record.correct == Some(true) { 0 } else { 1 + turn % (CATEGORIES as u32 - 1) };
                record.response =
                    record.trial.category.map(|category| (category + offset) % CATEGORIES as u32);
            }
            let noise = Noise::from(self.bubbles(method).clone());
            let dataset = Dataset { noise: &noise, categories: CATEGORIES, participants: &[&records] };
            let options = Options { seed: u64::from(number), ..Options::default() };
            let (_, overall) = analyse(&dataset, &options, &|_| (), |_, _| Ok::<(), Error>(())).unwrap();
            overall.findings.maps.into_iter().filter(|map| map.category.is_some())
        };
        (0..runs).into_par_iter().flat_map_iter(study).collect()
    }
}

pub fn share<'a>(maps: impl IntoIterator<Item = &'a Map>, holds: impl Fn(&Map) -> bool) -> f64 {
    let (all, holding) =
        maps.into_iter().fold((0.0, 0.0), |(all, holding), map| (all + 1.0, holding + f64::from(holds(map))));
    holding / all
}

/// The share of the `human` observer's categories in which TD's test marks a feature, after 3,000 trials.
pub fn td_power(runs: u32, key: Key) -> f64 {
    let geometry = Geometry::papers();
    let maps =
        geometry.analysed(SamplingMethod::Td, &geometry.observer(PAIRS, (12.0, 1), human), (runs, 3000), key);
    share(&maps, |map| {
        let features = PAIRS[map.category.unwrap() as usize];
        features.iter().any(|&place| map.tested.significant[geometry.pixel(place)] > 0)
    })
}

/// Category `c` uses the place `uses[c]`. For the last category, which alone uses its own: the estimate at the
/// first one's place less that at the unused place, over that at its own; and how often z marks the first one's.
pub fn leak(uses: [usize; CATEGORIES], size: (u32, usize), key: Key) -> [f64; 2] {
    let geometry = Geometry::papers();
    let observer =
        geometry.observer(uses.map(|place| [APART[place]]), (12.0, 1), |[seen], _| human([seen; 2], 0));
    let mut maps = geometry.analysed(SamplingMethod::Uniform, &observer, size, key);
    maps.retain(|map| map.category == Some(CATEGORIES as u32 - 1));
    let [foreign, own, unused] = [uses[0], uses[CATEGORIES - 1], CATEGORIES].map(|place| {
        maps.iter().map(|map| map.estimate.as_ref().unwrap()[geometry.pixel(APART[place])]).sum::<f32>()
    });
    let marked = share(&maps, |map| map.tested.significant[geometry.pixel(APART[uses[0]])] > 0);
    [f64::from((foreign - unused) / own), marked]
}

/// The first category needs a tenth of the usual visibility, and the last four times as much. For each of the
/// two: how often its region is marked, and how often it is marked or said to be at ceiling or chance.
pub fn unequal(size: (u32, usize), key: Key) -> [[f64; 2]; 2] {
    let geometry = Geometry::papers();
    let observer = geometry.observer(PAIRS, (40.0, 1), |[first, second], category| {
        let needed = [0.015, 0.15, 0.15, 0.15, 0.6][category as usize];
        guessing(0.995 * phi(3.0 * ((first + second) / 2.0 / needed - 1.0)))
    });
    let maps = geometry.analysed(SamplingMethod::Uniform, &observer, size, key);
    let is_marked = |map: &Map| map.tested.significant.contains(&1);
    [0, 4].map(|category| {
        let own = || maps.iter().filter(move |map| map.category == Some(category));
        [share(own(), is_marked), share(own(), |map| is_marked(map) || map.range != AccuracyRange::Usable)]
    })
}
