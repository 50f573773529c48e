//! Studies in which the answers ignore the noise, for measuring false alarms. The tests run a few of each,
//! and the benchmark runs a thousand.

use rayon::prelude::*;
use revcor_core::analysis::{Dataset, Options, analyse};
use revcor_core::design::{
    EpisodeSampler, Episodes, Method, Order, Record, Rule, Sampler, Signal, Staircase, Task, Trial,
    UniformSampler,
};
use revcor_core::noise::{Bubbles, Draw, Gaussian, Noise, Recording, Spectrum};
use revcor_core::observer::{Blind, Habits, simulate};
use revcor_core::random::{Generator, Key};
use revcor_core::{Error, Picture, Shape};

const TRIALS: usize = 400;

pub struct Study {
    noise: Noise,
    categories: usize,
    participants: Vec<Vec<Record>>,
}

pub type Scenario = (&'static str, fn(Key) -> Study);

pub const SCENARIOS: &[Scenario] = &[
    ("White noise: biased", |key| modelled(key, white, 2, 0.0, Habits { bias: 1.0, ..Habits::default() })),
    ("White noise: pressing in runs", |key| {
        modelled(key, white, 2, 0.0, Habits { repeat: 0.8, ..Habits::default() })
    }),
    ("White noise: drifting", |key| modelled(key, white, 2, 0.0, Habits { drift: 2.0, ..Habits::default() })),
    ("White noise: five categories, helped by contrast", |key| {
        modelled(key, white, 5, 3.0, Habits { bias: 0.7, ..Habits::default() })
    }),
    ("Band-pass noise: biased, helped by contrast", |key| {
        modelled(key, band_pass, 2, 3.0, Habits { bias: 1.0, ..Habits::default() })
    }),
    ("Pink noise in one dimension: runs and drift", |key| {
        modelled(key, pink_line, 3, 0.0, Habits { repeat: 0.5, drift: 1.0, ..Habits::default() })
    }),
    ("Imported noise: smooth, uneven, not centred; drifting", |key| {
        imported(key, 2, smooth_row, |_, place| place)
    }),
    ("Imported noise: sparse; one answer in ten is yes", |key| imported(key, 2, sparse_row, |_, _| 0.1)),
    ("Imported noise: two levels that sway the answer", |key| {
        imported(key, 3, two_level_row, |row, _| if row % 2 == 0 { 0.5 } else { 0.02 })
    }),
    ("Imported noise: eight people share stimuli and habits", shared_rows),
    ("Bubbles: biased", |key| modelled(key, bubbles, 5, 0.0, Habits { bias: 1.0, ..Habits::default() })),
    ("Bubbles: pressing in runs", |key| {
        modelled(key, bubbles, 2, 0.1, Habits { repeat: 0.4, ..Habits::default() })
    }),
    ("Bubbles: drifting and learning", |key| {
        modelled(key, bubbles, 5, 0.1, Habits { drift: 1.0, learning: 2.0, ..Habits::default() })
    }),
    ("Bubbles: helped only by the count", |key| modelled(key, bubbles, 5, 0.1, Habits::default())),
    ("Bubbles: one category at ceiling, helped by the count", at_ceiling),
    ("Bubbles: three bands, helped by the count", |key| modelled(key, banded, 2, 0.1, Habits::default())),
    ("Classic Bubbles: helped by the count", |key| {
        in_episodes(key, Method::Classic, |count, _, _| by_count(count, 10.0))
    }),
    ("TD Bubbles: right on 75% of trials", |key| in_episodes(key, Method::Td, |_, _, _| 0.75)),
    ("TD Bubbles: helped by the count", |key| {
        in_episodes(key, Method::Td, |count, _, _| by_count(count, 10.0))
    }),
    ("TD Bubbles: helped by a jittered count", |key| {
        in_episodes(key, Method::Td, |count, _, chance| by_count(count * (0.5 * chance.normal()).exp(), 10.0))
    }),
    ("TD Bubbles: learning", |key| {
        in_episodes(key, Method::Td, |count, trial, _| by_count(count, 5.0 + 25.0 * (-trial / 300.0).exp()))
    }),
    ("Imported bubbles: confined to a region, no mask, jittered count", |key| confined(key, 0, 1)),
    ("Imported bubbles: a region for each category", |key| confined(key, 2, 1)),
    ("Imported bubbles: six people share masks and habits", |key| confined(key, 0, 6)),
];

/// In how many of `runs` studies the signal test passes, a map is marked, and either happens.
pub fn false_alarms((name, make): &Scenario, runs: std::ops::Range<u32>) -> [usize; 3] {
    let alarms = runs.into_par_iter().map(|run| {
        let study = make(Key::named(u64::from(run), name));
        let participants: Vec<&[Record]> = study.participants.iter().map(Vec::as_slice).collect();
        let dataset =
            Dataset { noise: &study.noise, categories: study.categories, participants: &participants };
        let options = Options { seed: u64::from(run), ..Options::default() };
        let (_, overall) = analyse(&dataset, &options, &|_| (), |_, _| Ok::<(), Error>(())).unwrap();
        let signal = overall.findings.verdict.found_signal();
        let marked =
            overall.findings.maps.iter().flat_map(|map| &map.tested.significant).any(|&mark| mark != 0);
        [signal, marked, signal || marked].map(usize::from)
    });
    alarms.reduce(|| [0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]])
}

fn white() -> Noise {
    Noise::Gaussian(Gaussian::white(Shape::new(32, 24).unwrap(), 0.2).unwrap())
}

fn band_pass() -> Noise {
    let spectrum = Spectrum { band: Some([3.0, 7.0]), ..Spectrum::default() };
    Noise::Gaussian(Gaussian::filtered(Shape::new(26, 20).unwrap(), 0.2, &spectrum).unwrap())
}

fn pink_line() -> Noise {
    let spectrum = Spectrum { exponent: Some(1.0), ..Spectrum::default() };
    Noise::Gaussian(Gaussian::filtered(Shape::new(100, 1).unwrap(), 0.2, &spectrum).unwrap())
}

fn plain_bubbles() -> Bubbles {
    Bubbles::new(Shape::new(60, 80).unwrap(), 5.0).unwrap()
}

fn bubbles() -> Noise {
    Noise::Bubbles(plain_bubbles())
}

fn banded() -> Noise {
    Noise::Bubbles(Bubbles::new(Shape::new(48, 64).unwrap(), 3.0).unwrap().in_bands(3).unwrap())
}

fn task(noise: Noise, categories: usize) -> Task {
    let shape = noise.shape();
    let signal = |category| Signal {
        category,
        picture: Picture::new(shape, vec![0.1 * category as f32; shape.samples()]),
    };
    Task::new(noise, categories, (0..categories as u32).map(signal).collect(), None).unwrap()
}

fn uniform(task: &Task, key: Key) -> UniformSampler<'_> {
    let (start, range) =
        if matches!(task.noise(), Noise::Bubbles(_)) { (10.0, [1.0, 40.0]) } else { (0.5, [0.001, 1.0]) };
    let staircase = Staircase::new(Rule::Weighted { target: 0.75 }, start, range, 0.04, 0.04).unwrap();
    UniformSampler::new(task, staircase, Order::Balanced, key).unwrap()
}

/// A blind model observer under a staircase. `gain` is how much the level helps it.
fn modelled(key: Key, noise: fn() -> Noise, categories: usize, gain: f64, habits: Habits) -> Study {
    let (task, observer) = (task(noise(), categories), (&Blind { gain } as _, &habits));
    let records =
        simulate(&task, &mut uniform(&task, key), observer, TRIALS, key.branch("observer"), &|_| ());
    Study { noise: noise(), categories, participants: vec![records.unwrap()] }
}

fn by_count(count: f64, needed: f64) -> f64 {
    1.0 - 0.8 * (-count / needed).exp()
}

/// The testable trials of a session. `right` gives the chance of a right answer from a trial and its number.
fn answered(
    sampler: &mut dyn Sampler,
    trials: usize,
    key: Key,
    right: impl Fn(&Trial, f64, &mut Generator) -> f64,
) -> Vec<Record> {
    let (mut records, mut chance) = (Vec::new(), key.branch("observer").generator());
    while records.len() < trials && !sampler.is_finished() {
        let trial = sampler.next_trial();
        let correct = Some(right(&trial, records.len() as f64, &mut chance) > chance.uniform());
        sampler.observe(records.push_mut(Record {
            trial,
            response: None,
            value: None,
            correct,
            seconds: None,
        }));
    }
    records.retain(|record| record.trial.plan.is_none_or(|plan| plan.is_testable()));
    records
}

fn at_ceiling(key: Key) -> Study {
    let task = task(bubbles(), 5);
    let right = |trial: &Trial, _, _: &mut Generator| {
        by_count(f64::from(trial.level), if trial.category == Some(0) { 1.0 } else { 10.0 })
    };
    Study {
        noise: bubbles(),
        categories: 5,
        participants: vec![answered(&mut uniform(&task, key), 1000, key, right)],
    }
}

/// Long enough for TD to exploit and to stop. `right` gets the bubble count and the trial's number.
fn in_episodes(key: Key, method: Method, right: fn(f64, f64, &mut Generator) -> f64) -> Study {
    let noise = || Noise::Bubbles(plain_bubbles().placed(5, None).unwrap());
    let (task, episodes) = (task(noise(), 5), Episodes { beta: 625.0 / 9.0, ..Episodes::default() });
    let mut sampler =
        EpisodeSampler::new(&task, method, episodes, uniform(&task, key.branch("extra")), key).unwrap();
    let trials = if method == Method::Td { 5000 } else { 1000 };
    let records = answered(&mut sampler, trials, key, |trial, number, chance| {
        right(f64::from(trial.level), number, chance)
    });
    Study { noise: noise(), categories: 5, participants: vec![records] }
}

const SIDE: usize = 16;

struct Rows(Vec<Vec<f32>>);

impl Recording for Rows {
    fn shape(&self) -> Shape {
        Shape::new(SIDE, SIDE).unwrap()
    }

    fn read(&self, index: usize, out: &mut [f32]) -> Result<(), Error> {
        out.copy_from_slice(&self.0[index]);
        Ok(())
    }
}

fn smooth_row(_: usize, chance: &mut Generator) -> Vec<f32> {
    let mut value = 0.0;
    let mut next = |sample: usize| {
        value = 0.9 * value + chance.uniform() - 0.5;
        (128.0 + value * (1 + sample / SIDE) as f64) as f32
    };
    (0..SIDE * SIDE).map(&mut next).collect()
}

fn sparse_row(_: usize, chance: &mut Generator) -> Vec<f32> {
    (0..SIDE * SIDE).map(|_| f32::from(chance.uniform() < 0.03)).collect()
}

fn two_level_row(row: usize, chance: &mut Generator) -> Vec<f32> {
    (0..SIDE * SIDE).map(|_| chance.normal() as f32 * if row.is_multiple_of(2) { 3.0 } else { 1.0 }).collect()
}

/// `yes` gives the chance of the first answer from the row and its place in the session, from 0 to 1.
fn answer_rows(chance: &mut Generator, categories: usize, yes: impl Fn(usize, f64) -> f64) -> Vec<Record> {
    let record = |row: usize| {
        let draw = Draw::Row { index: row as u32, negated: false };
        let says_yes = chance.uniform() < yes(row, row as f64 / TRIALS as f64);
        let response = if says_yes { 0 } else { 1 + chance.below(categories - 1) as u32 };
        Record::new(Trial { signal: None, category: None, level: 1.0, draw, plan: None }, response)
    };
    (0..TRIALS).map(record).collect()
}

fn imported(
    key: Key,
    categories: usize,
    row: fn(usize, &mut Generator) -> Vec<f32>,
    yes: fn(usize, f64) -> f64,
) -> Study {
    let mut chance = key.generator();
    let rows = Rows((0..TRIALS).map(|index| row(index, &mut chance)).collect());
    Study {
        noise: Noise::Recorded(Box::new(rows)),
        categories,
        participants: vec![answer_rows(&mut chance, categories, yes)],
    }
}

fn shared_rows(key: Key) -> Study {
    let odd_rows_favoured = |row: usize, _| if row.is_multiple_of(2) { 0.2 } else { 0.8 };
    let participants =
        (0..8).map(|person| answer_rows(&mut key.at(person + 1).generator(), 2, odd_rows_favoured));
    Study { participants: participants.collect(), ..imported(key, 2, smooth_row, |_, _| 0.5) }
}

/// Bubbles that fall in a disc, which moves with the category. Accuracy depends on their number, on the
/// category and on practice. Everyone sees the same masks.
fn confined(key: Key, categories: usize, people: u32) -> Study {
    let disc = |category: usize| {
        let inside =
            |i: usize| ((i % 60) as f64 - 25.0).hypot((i / 60) as f64 - 25.0 - 25.0 * category as f64) < 18.0;
        plain_bubbles().placed(1, Some(&(0..60 * 80).map(inside).collect::<Vec<_>>())).unwrap()
    };
    let discs = [disc(0), disc(1)];
    let person = |person: u32| {
        let (mut design, mut chance) = (key.generator(), key.branch("answers").at(person).generator());
        let record = |number: usize| {
            let count = (10.0 * (0.5 * design.normal()).exp()).round();
            let category = design.below(categories.max(1));
            let draw =
                Draw::Centres(discs[category].draw(key.branch("masks").at(number as u32), count as usize));
            let needed = 5.0 + 10.0 * category as f64 + 25.0 * (-(number as f64) / 100.0).exp();
            let correct = Some(chance.uniform() < by_count(count, needed));
            let trial = Trial {
                signal: None,
                category: (categories > 0).then_some(category as u32),
                level: count as f32,
                plan: None,
                draw,
            };
            Record { trial, response: None, value: None, correct, seconds: None }
        };
        (0..TRIALS).map(record).collect()
    };
    Study { noise: bubbles(), categories, participants: (0..people).map(person).collect() }
}
