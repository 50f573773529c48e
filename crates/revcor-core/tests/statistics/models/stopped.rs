//! Studies under the stopping rule.

use rayon::prelude::*;
use revcor_core::{
    Analysis, Bubbles, Dataset, DecisionRule, Estimator, Findings, Gaussian, Key, Noise, NoiseModel,
    Observer, Options, Order, Patches, Picture, PrecisionGauge, Record, RegionObserver, Sampler, Shape,
    Signal, Staircase, Stopping, StoppingTarget, Supply, Task, TemplateObserver, TwoImageDesign,
    TwoImageFormat, TwoImageObserver, TwoImageSampler, UniformSampler, correlation, simulate, spots,
};

use super::{square, staircase};

const LEAST: usize = 40;

pub struct Study {
    pub task: Task,
    pub options: Options,
    pub observer: Box<dyn Observer>,
    pub staircase: Staircase,
    /// The samples that have nothing to do with the observer's answers; none where the noise is too broad to tell.
    unused: Vec<bool>,
}

fn far_from(shape: Shape, place: [f64; 2], distance: f64) -> Vec<bool> {
    let is_far = |i: usize| {
        ((i % shape.width()) as f64 - place[0]).hypot((i / shape.width()) as f64 - place[1]) > distance
    };
    (0..shape.samples()).map(is_far).collect()
}

/// Plus or minus a template in noise.
pub fn categories(noise: Gaussian, template: &[f32], unused: Vec<bool>) -> Study {
    let (shape, energy) = (noise.shape(), revcor_core::dot(template, template));
    let threshold = noise.variance_along(template).sqrt() as f32 / energy;
    let signal = |(category, sign): (u32, f32)| Signal {
        category,
        picture: Picture::new(shape, template.iter().map(|weight| sign * threshold * weight).collect()),
    };
    let task =
        Task::new(Noise::from(noise.clone()), 2, [(0, 1.0), (1, -1.0)].map(signal).into(), None).unwrap();
    let observer = Box::new(TemplateObserver::of_templates(&task, &noise, vec![template.to_vec()]).unwrap());
    Study { task, options: Options::default(), observer, staircase: staircase(1.0, [0.01, 3.0]), unused }
}

pub fn white(_: Key) -> Study {
    let (shape, place) = (square(12), [2.0, 2.0]);
    categories(
        Gaussian::white(shape, 0.2).unwrap(),
        &spots(shape, &[place], 1.0),
        far_from(shape, place, 7.0),
    )
}

pub fn features(_: Key) -> Study {
    let weights = [0.0, 0.5, 1.0, 0.0, 0.0, 0.0, 0.0];
    let noise = Gaussian::white(Shape::new(7, 1).unwrap(), 0.1).unwrap();
    let study = categories(noise, &weights, weights.map(|weight| weight == 0.0).into());
    Study { options: Options { smoothing: Some(vec![0.0]), ..Options::default() }, ..study }
}

pub fn eyes_and_mouth(side: usize) -> Vec<f32> {
    let places =
        [[0.38, 0.44], [0.62, 0.44], [0.5, 0.72]].map(|place| place.map(|share| share * side as f64 - 0.5));
    spots(square(side), &places, side as f64 / 28.0)
}

pub fn faces(side: usize, stimuli: u32, key: Key) -> Study {
    faces_in((side, None), eyes_and_mouth(side), stimuli, key)
}

/// `window` is that of Gabor noise.
pub fn faces_in((side, window): (usize, Option<f64>), template: Vec<f32>, stimuli: u32, key: Key) -> Study {
    let (shape, base) = (square(side), eyes_and_mouth(side));
    let patches = NoiseModel::Patches(Patches::new(shape, side.ilog2() as usize - 2, window).unwrap());
    let lineups = TwoImageDesign {
        format: TwoImageFormat::Pairs(1),
        bases: vec![Picture::new(shape, base.clone())],
        base_contrast: 0.5,
        strength: 1.0,
        mask: None,
        stimuli,
        is_shared: false,
        has_own_noise: false,
        rcicr_bases: None,
    };
    let task = Task::of_two_image(
        Noise::new(patches).supplied(Supply::Seeded(key, stimuli as usize)).unwrap(),
        lineups,
    )
    .unwrap();
    let observer = Box::new(TwoImageObserver::new(&task, template).unwrap());
    let options = Options { face: Some(base), ..Options::default() };
    Study { task, options, observer, staircase: Staircase::fixed(0.0).unwrap(), unused: Vec::new() }
}

pub fn bubbles(_: Key) -> Study {
    let (shape, place) = (square(28), [6.0, 6.0]);
    let noise = Bubbles::new(shape, 4.0).unwrap();
    let observer = Box::new(RegionObserver::new(&noise, vec![spots(shape, &[place], 2.0); 2], 4));
    let signal = |category| Signal {
        category,
        picture: Picture::new(shape, vec![0.1 * category as f32; shape.samples()]),
    };
    let task = Task::new(Noise::from(noise), 2, [0, 1].map(signal).into(), None).unwrap();
    let unused = far_from(shape, place, 20.0);
    Study { task, options: Options::default(), observer, staircase: staircase(4.0, [1.0, 30.0]), unused }
}

/// A design, two targets that its observer reaches at different times, and the most trials.
pub type Design = (&'static str, fn(Key) -> Study, [f64; 2], usize);

pub const DESIGNS: [Design; 4] = [
    ("White noise", white, [0.6, 0.85], 450),
    ("Features", features, [0.9, 0.97], 500),
    ("Two images, sinusoid noise", |key| faces(16, 300, key), [0.7, 0.95], 300),
    ("Bubbles", bubbles, [0.7, 0.96], 700),
];

impl Study {
    pub fn session(
        &self,
        observer: (&dyn Observer, &DecisionRule),
        rule: Option<(&PrecisionGauge, f64)>,
        most: usize,
        key: Key,
    ) -> Vec<Record> {
        let mut sampler: Box<dyn Sampler> = match self.task.two_image() {
            Some(lineups) => Box::new(TwoImageSampler::new(lineups, key)),
            None => Box::new(
                UniformSampler::new(&self.task, self.staircase.clone(), Order::Balanced, key).unwrap(),
            ),
        };
        if let Some((gauge, precision)) = rule {
            sampler = Box::new(Stopping::new(
                sampler,
                &self.task,
                gauge,
                StoppingTarget::new(precision, LEAST, most).unwrap(),
                key,
            ));
        }
        simulate(&self.task, sampler.as_mut(), observer.0, observer.1, most, key.branch("observer"), &|_| ())
            .unwrap()
    }

    pub fn analysed<T>(&self, people: &[&[Record]], read: impl FnOnce(&Analysis<'_>) -> T) -> T {
        let dataset = Dataset { noise: self.task.noise(), categories: 2, participants: people };
        read(&Analysis::new(&dataset, &self.options, &|_| ()).unwrap())
    }

    pub fn marks_unused(&self, findings: &Findings) -> Option<bool> {
        let mut marks = findings.maps.iter().flat_map(|map| map.tested.significant.iter().zip(&self.unused));
        (!self.unused.is_empty()).then(|| marks.any(|(&mark, &is_unused)| mark != 0 && is_unused))
    }

    /// The mean trials and accuracy of those who stop early, and their share. Accuracy is the correlation of the
    /// reported estimate with the template or, for two images and Bubbles, with that of very many trials.
    pub fn reached(&self, precision: f64, (runs, most): (u32, usize)) -> [f64; 3] {
        let (gauge, key) = (PrecisionGauge::new(self.options.clone()), Key::named(7, "precision"));
        let observer = (self.observer.as_ref(), &DecisionRule::default());
        let session =
            |run| self.session(observer, Some((&gauge, precision)), most, key.at(run).branch("person"));
        let mut people: Vec<Vec<Record>> = (0..runs).into_par_iter().map(session).collect();
        people.retain(|records| records.len() < most);
        let is_fixed = self.task.noise().is_mask() || self.task.noise().rows() > 0;
        let long = self.session(observer, None, if is_fixed { 20_000 } else { most }, key.branch("long"));
        let accuracies: Vec<f64> = self.analysed(&[&long], |analysis| {
            let whole = analysis.pool(&[&long], "long").unwrap().0;
            let best = Estimator::new(analysis, &whole).unwrap();
            let estimate = |findings: &Findings| match &best {
                Some(best) => best.estimates(&findings.sums).swap_remove(0),
                None => findings.maps[0].estimate.clone().unwrap(),
            };
            let truth = if is_fixed { estimate(&whole) } else { self.observer.truth().swap_remove(0) };
            let accuracy = |records: &Vec<Record>| {
                correlation(&estimate(&analysis.pool(&[records], "one").unwrap().0), &truth)
            };
            people.par_iter().map(accuracy).collect()
        });
        let (stopped, trials) = (people.len() as f64, people.iter().map(Vec::len).sum::<usize>() as f64);
        [trials / stopped, accuracies.iter().sum::<f64>() / stopped, stopped / f64::from(runs)]
    }
}
