//! Studies under the stopping rule, for measuring its false alarms and the precision that it reaches. The tests run
//! a few of each, and the benchmark runs a thousand.

use rayon::prelude::*;
use revcor_core::analysis::{Analysis, Best, Cell, Dataset, Findings, Options};
use revcor_core::design::stopping::{Gauge, Stopping, Target};
use revcor_core::design::{
    Format, LineupSampler, Lineups, Order, Record, Rule, Sampler, Signal, Staircase, Task, UniformSampler,
};
use revcor_core::noise::{Bubbles, Gaussian, Law, Noise, PatchWeights, Patches, StimulusSet};
use revcor_core::observer::{
    Blind, Habits, Observer, Preference, RegionObserver, TemplateObserver, simulate, spots,
};
use revcor_core::random::Key;
use revcor_core::{Picture, Shape, correlation};

const LEAST: usize = 40;
const GROUP: usize = 5;

pub struct Study {
    task: Task,
    options: Options,
    observer: Box<dyn Observer>,
    staircase: Staircase,
    /// The samples that have nothing to do with the observer's answers; none where the noise is too broad to tell.
    unused: Vec<bool>,
}

fn square(side: usize) -> Shape {
    Shape::new(side, side).unwrap()
}

fn staircase(start: f64, range: [f64; 2]) -> Staircase {
    Staircase::new(Rule::Weighted { target: 0.75 }, start, range, 0.04, 0.04).unwrap()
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
        Task::new(Noise::Gaussian(noise.clone()), 2, [(0, 1.0), (1, -1.0)].map(signal).into(), None).unwrap();
    let observer = Box::new(TemplateObserver::of_templates(&task, &noise, vec![template.to_vec()]).unwrap());
    Study { task, options: Options::default(), observer, staircase: staircase(1.0, [0.01, 3.0]), unused }
}

pub fn white(_: Key) -> Study {
    let (shape, place) = (square(16), [3.0, 3.0]);
    categories(
        Gaussian::white(shape, 0.2).unwrap(),
        &spots(shape, &[place], 1.0),
        far_from(shape, place, 8.0),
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
    let (shape, template) = (square(side), eyes_and_mouth(side));
    let law = Law::Patches(
        Patches::new(shape, side.ilog2() as usize - 2, None).unwrap(),
        PatchWeights::Seeded(key),
    );
    let lineups = Lineups {
        format: Format::Pairs(1),
        bases: vec![Picture::new(shape, template.clone())],
        base_contrast: 0.5,
        strength: 1.0,
        mask: None,
        stimuli,
        is_shared: false,
        rcicr_bases: None,
    };
    let task = Task::of_lineups(StimulusSet::new(law, stimuli as usize).unwrap(), lineups).unwrap();
    let observer = Box::new(Preference::new(&task, template.clone()).unwrap());
    let options = Options { face: Some(template), ..Options::default() };
    Study { task, options, observer, staircase: Staircase::fixed(0.0).unwrap(), unused: Vec::new() }
}

pub fn bubbles(_: Key) -> Study {
    let (shape, place) = (square(36), [9.0, 9.0]);
    let noise = Bubbles::new(shape, 4.0).unwrap();
    let observer = Box::new(RegionObserver::new(&noise, vec![spots(shape, &[place], 2.0); 2], 6));
    let signal = |category| Signal {
        category,
        picture: Picture::new(shape, vec![0.1 * category as f32; shape.samples()]),
    };
    let task = Task::new(Noise::Bubbles(noise), 2, [0, 1].map(signal).into(), None).unwrap();
    let unused = far_from(shape, place, 20.0);
    Study { task, options: Options::default(), observer, staircase: staircase(6.0, [1.0, 30.0]), unused }
}

/// A design, two targets that its observer reaches at different times, and the most trials.
pub type Design = (&'static str, fn(Key) -> Study, [f64; 2], usize);

pub const DESIGNS: [Design; 4] = [
    ("White noise", white, [0.6, 0.8], 500),
    ("Features", features, [0.9, 0.97], 500),
    ("Two images, sinusoid noise", |key| faces(32, 500, key), [0.7, 0.9], 500),
    ("Bubbles", bubbles, [0.7, 0.96], 1000),
];

impl Study {
    fn session(
        &self,
        observer: (&dyn Observer, &Habits),
        rule: Option<(&Gauge, f64)>,
        most: usize,
        key: Key,
    ) -> Vec<Record> {
        let mut sampler: Box<dyn Sampler> = match self.task.lineups() {
            Some(lineups) => Box::new(LineupSampler::new(lineups, key)),
            None => Box::new(
                UniformSampler::new(&self.task, self.staircase.clone(), Order::Balanced, key).unwrap(),
            ),
        };
        if let Some((gauge, precision)) = rule {
            sampler = Box::new(Stopping::new(
                sampler,
                (&self.task, gauge),
                Target::new(precision, LEAST, most).unwrap(),
                key,
            ));
        }
        simulate(&self.task, sampler.as_mut(), observer, most, key.branch("observer"), &|_| ()).unwrap()
    }

    fn analysed<T>(
        &self,
        people: &[&[Record]],
        options: &Options,
        read: impl FnOnce(&Analysis<'_>) -> T,
    ) -> T {
        let dataset = Dataset { noise: self.task.noise(), categories: 2, participants: people };
        read(&Analysis::new(&dataset, options, &|_| ()).unwrap())
    }

    fn marks_unused(&self, findings: &Findings) -> bool {
        let mut marks = findings.maps.iter().flat_map(|map| map.tested.significant.iter().zip(&self.unused));
        marks.any(|(&mark, &is_unused)| mark != 0 && is_unused)
    }

    /// The mean trials and accuracy of those who stop early, and their share. Accuracy is the correlation of the
    /// reported estimate with the template or, for a fixed filter, with the image of very many trials.
    pub fn reached(&self, precision: f64, (runs, most): (u32, usize)) -> [f64; 3] {
        let (gauge, key) = (Gauge::new(self.options.clone()), Key::named(7, "precision"));
        let observer = (self.observer.as_ref(), &Habits::default());
        let session =
            |run| self.session(observer, Some((&gauge, precision)), most, key.at(run).branch("person"));
        let mut people: Vec<Vec<Record>> = (0..runs).into_par_iter().map(session).collect();
        people.retain(|records| records.len() < most);
        let is_fixed = !matches!(self.task.noise(), Noise::Gaussian(_));
        let long = self.session(observer, None, if is_fixed { 20_000 } else { most }, key.branch("long"));
        let accuracies: Vec<f64> = self.analysed(&[&long], &self.options, |analysis| {
            let whole = analysis.pool(&[&long], "long").unwrap();
            let best = Best::new(analysis, &whole).unwrap();
            let estimate = |findings: &Findings| match &best {
                Some(best) => best.estimates(&findings.evidence).swap_remove(0),
                None => findings.maps[0].estimate.clone().unwrap(),
            };
            let truth = if is_fixed { estimate(&whole) } else { self.observer.truth().swap_remove(0) };
            let accuracy = |records: &Vec<Record>| {
                correlation(&estimate(&analysis.pool(&[records], "one").unwrap()), &truth)
            };
            people.par_iter().map(accuracy).collect()
        });
        let (stopped, trials) = (people.len() as f64, people.iter().map(Vec::len).sum::<usize>() as f64);
        [trials / stopped, accuracies.iter().sum::<f64>() / stopped, stopped / f64::from(runs)]
    }
}

/// Counts over some runs.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// With answers that ignore the noise: sessions that ended early, and findings for a person and for a group.
    pub blind: [usize; 3],
    /// With a template: marks away from it for a person and for a group, and differences between groups that
    /// differ only in when they were stopped.
    pub seeing: [usize; 3],
    /// The trials of one person from each of those groups.
    pub trials: [usize; 2],
}

/// Runs share a study, and so its stimuli and its null replicates, in batches of 50.
pub fn false_alarms((name, make, targets, most): &Design, runs: std::ops::Range<u32>) -> Counts {
    let mut counts = Counts::default();
    for batch in Vec::from_iter(runs).chunks(50) {
        let key = Key::named(batch[0].into(), name);
        let study = make(key);
        let options = Options { seed: batch[0].into(), ..study.options.clone() };
        let (gauge, careless) =
            (Gauge::new(options.clone()), Habits { bias: 0.5, repeat: 0.2, ..Habits::default() });
        let gain = if study.task.lineups().is_some() { 0.0 } else { study.staircase.level().recip() };
        let sessions = |&run: &u32| -> Vec<Vec<Record>> {
            let key = |person: usize| key.at(run).branch(&person.to_string());
            let seeing = (0..2 * GROUP).map(|person| {
                study.session(
                    (study.observer.as_ref(), &Habits::default()),
                    Some((&gauge, targets[person / GROUP])),
                    *most,
                    key(person),
                )
            });
            let blind = (0..3).map(|person| {
                study.session((&Blind { gain }, &careless), Some((&gauge, 0.3)), 200, key(100 + person))
            });
            seeing.chain(blind).collect()
        };
        let all: Vec<Vec<Vec<Record>>> = batch.par_iter().map(sessions).collect();
        let everyone: Vec<&[Record]> = all.iter().flatten().map(Vec::as_slice).collect();
        let each = |analysis: &Analysis<'_>, people: &[&[Record]]| {
            let (seeing, blind) = people.split_at(2 * GROUP);
            let pool = |people: &[&[Record]]| analysis.pool(people, &people[0].len().to_string()).unwrap();
            let cell =
                |(person, &records): (usize, _)| vec![Cell { score: (person / GROUP) as f64, records }];
            let difference =
                analysis.compare(&[seeing.iter().enumerate().map(cell).collect()]).unwrap().remove(0);
            let found =
                [pool(&blind[..1]), pool(blind)].map(|findings| usize::from(findings.verdict.found_signal()));
            let marked =
                [&seeing[..1], &seeing[..GROUP]].map(|people| usize::from(study.marks_unused(&pool(people))));
            Counts {
                blind: [blind.iter().filter(|records| records.len() < 200).count(), found[0], found[1]],
                seeing: [marked[0], marked[1], usize::from(difference.findings.verdict.found_signal())],
                trials: [seeing[0].len(), seeing[GROUP].len()],
            }
        };
        let found: Vec<Counts> = study.analysed(&everyone, &options, |analysis| {
            everyone.par_chunks(2 * GROUP + 3).map(|people| each(analysis, people)).collect()
        });
        for own in found {
            let sums = counts.blind.iter_mut().chain(&mut counts.seeing).chain(&mut counts.trials);
            sums.zip(own.blind.iter().chain(&own.seeing).chain(&own.trials))
                .for_each(|(sum, own)| *sum += own);
        }
    }
    counts
}
