//! Signals in noise, for people whose answers ignore the noise.

use revcor_core::{
    DecisionRule, Draw, Gaussian, Generator, Key, Noise, NoiseModel, Options, Record, Shape, Spectrum, spots,
};

use super::{Row, SIGNAL, Section, Study, alarms, alone, each, pooled};
use crate::models::{Rows, bare, blank_task, blind, square};

const TRIALS: usize = 400;
const SIDE: usize = 12;

/// A study in revcor's own noise.
struct Design {
    noise: Gaussian,
    categories: usize,
    options: Options,
    people: u32,
    trials: usize,
    /// How much the contrast helps.
    gain: f64,
    habits: DecisionRule,
    /// A number as the response.
    value: Option<fn(&Record, &mut Generator) -> f64>,
}

impl Design {
    fn new(noise: Gaussian, habits: DecisionRule) -> Self {
        let options = Options::default();
        Self { noise, categories: 2, options, people: 1, trials: TRIALS, gain: 0.0, habits, value: None }
    }

    fn row(self, name: &str) -> Row {
        Row::in_batches(name, move |key, runs| {
            let noise = || Noise::from(self.noise.clone());
            let task = blank_task(noise(), self.categories);
            let person = |key: Key| {
                let mut records = blind(&task, (self.gain, self.habits), self.trials, key);
                let mut chance = key.branch("values").generator();
                for record in &mut records {
                    record.value = self.value.map(|value| value(record, &mut chance) as f32);
                }
                records
            };
            let people = |key: Key| each(key, self.people, person);
            let first = Study::new(noise(), self.categories, people(key.branch("first")));
            Study { options: self.options.clone(), ..first }.analysed(key, |analysis| {
                each(key, runs, |key| alarms([&pooled(analysis, &people(key), key)]))
            })
        })
    }
}

pub fn white(width: usize, height: usize) -> Gaussian {
    Gaussian::white(Shape::new(width, height).unwrap(), 0.2).unwrap()
}

pub fn filtered(width: usize, height: usize, spectrum: Spectrum) -> Gaussian {
    Gaussian::filtered(Shape::new(width, height).unwrap(), 0.2, &spectrum).unwrap()
}

pub fn pink(width: usize, height: usize) -> Gaussian {
    filtered(width, height, Spectrum { exponent: Some(1.0), ..Spectrum::default() })
}

/// Twenty spots that overlap.
pub fn subspace(side: usize) -> Gaussian {
    let place = |spot: usize| {
        [(spot % 5) as f64 / 4.0, (spot / 5) as f64 / 3.0].map(|share| share * (side - 1) as f64)
    };
    let basis: Vec<f32> =
        (0..20).flat_map(|spot| spots(square(side), &[place(spot)], side as f64 / 7.0)).collect();
    Gaussian::subspace(square(side), 0.2, &basis).unwrap()
}

pub fn disc(shape: Shape, [x, y]: [f64; 2], radius: f64) -> Vec<bool> {
    let is_inside =
        |i: usize| ((i % shape.width()) as f64 - x).hypot((i / shape.width()) as f64 - y) < radius;
    (0..shape.samples()).map(is_inside).collect()
}

/// A network's score: one in ten is many times the usual size.
pub fn heavy_tailed(chance: &mut Generator) -> f64 {
    (1.5 * chance.normal()).exp()
}

pub fn own() -> Section {
    let plain = DecisionRule::default();
    let (biased, restless) =
        (DecisionRule { bias: 1.0, ..plain }, DecisionRule { repeat: 0.5, drift: 1.0, ..plain });
    let in_white = |habits| Design::new(white(32, 24), habits);
    let helped = |noise| Design { gain: 3.0, ..Design::new(noise, biased) };
    let unsmoothed = || Options { smoothing: Some(vec![0.0]), ..Options::default() };
    let masked = Options { region: Some(disc(square(24), [10.0, 13.0], 8.0)), ..Options::default() };
    let band = Spectrum { band: Some([3.0, 7.0]), ..Spectrum::default() };
    let stripes = Spectrum { orientation: Some([45.0, 20.0]), ..Spectrum::default() };
    let slow_when_faint = |record: &Record, chance: &mut Generator| {
        (0.4 * chance.normal()).exp() / f64::from(0.3 + record.trial.level)
    };
    let rows = vec![
        in_white(biased).row("White: biased"),
        in_white(DecisionRule { repeat: 0.8, ..plain }).row("White: pressing in runs"),
        in_white(DecisionRule { drift: 2.0, ..plain }).row("White: drifting"),
        Design { categories: 5, ..helped(white(32, 24)) }.row("White: five categories, helped by contrast"),
        Design { people: 8, trials: 100, ..in_white(restless) }.row("White: eight people × 100 trials"),
        Design { options: masked, ..helped(white(24, 24)) }.row("White: searched in a mask"),
        Design { trials: 8, ..Design::new(white(264, 250), plain) }
            .row("White: 264 × 250, tested in blocks; 8 trials"),
        Design::new(Gaussian::white(Shape::of(&[6, 12, 16]).unwrap(), 0.2).unwrap(), restless)
            .row("White: 6 frames of 16 × 12; runs and drift"),
        helped(filtered(26, 20, band)).row("Band-pass: biased, helped by contrast"),
        Design::new(filtered(24, 24, stripes), restless).row("One orientation: runs and drift"),
        Design { categories: 3, ..Design::new(pink(100, 1), restless) }
            .row("Pink, in one dimension: three categories"),
        helped(subspace(20)).row("A subspace of 20 images that overlap"),
        Design { options: unsmoothed(), ..helped(white(7, 1)) }.row("Seven features"),
        Design { value: Some(|_, chance| heavy_tailed(chance)), ..in_white(plain) }
            .row("A network's score, with heavy tails"),
        Design { value: Some(slow_when_faint), ..helped(pink(24, 24)) }
            .row("Pink: a response time that follows the contrast"),
    ];
    Section::new("Signals in noise", SIGNAL, rows)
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

/// Everyone sees the same rows. `yes` gives the chance of the first answer from the row's number.
fn of_rows(
    key: Key,
    (people, categories): (u32, usize),
    row: fn(usize, &mut Generator) -> Vec<f32>,
    yes: fn(usize) -> f64,
) -> Study {
    let mut chance = key.generator();
    let rows = Rows(square(SIDE), (0..TRIALS).map(|index| row(index, &mut chance)).collect());
    let mut record = |row: usize| {
        let response = if chance.uniform() < yes(row) { 0 } else { 1 + chance.below(categories - 1) as u32 };
        Record::new(bare(Draw::Row { index: row as u32, negated: false }), response)
    };
    let people = (0..people).map(|_| (0..TRIALS).map(&mut record).collect()).collect();
    Study::new(Noise::new(NoiseModel::Imported(Box::new(rows))), categories, people)
}

/// A whole mask of so many bubbles, on 64 samples.
pub fn mask_row(count: usize, chance: &mut Generator) -> Vec<f32> {
    let mut mask = vec![0.0f32; 64];
    for centre in (0..count).map(|_| chance.below(64)) {
        for (sample, value) in mask.iter_mut().enumerate().take(centre + 7).skip(centre.saturating_sub(6)) {
            *value = (*value + (-(sample.abs_diff(centre).pow(2) as f32) / 4.5).exp()).min(1.0);
        }
    }
    mask
}

/// Noise whose rows depend on those before them.
#[derive(Clone, Copy)]
pub enum Stream {
    /// The last samples of one white signal, as for a spike-triggered average.
    Windows,
    /// Frames that correlate this much with the one before.
    Frames(f32),
}

impl Stream {
    pub fn rows(self, count: usize, shape: Shape, key: Key) -> Rows {
        let (samples, mut values) = (shape.samples(), vec![0.0; (count + 1) * shape.samples()]);
        key.fill_normal(1.0, &mut values);
        let Self::Frames(kept) = self else {
            return Rows(shape, values.windows(samples).take(count).map(<[f32]>::to_vec).collect());
        };
        for at in samples..values.len() {
            values[at] = kept * values[at - samples] + (1.0 - kept * kept).sqrt() * values[at];
        }
        Rows(shape, values.chunks(samples).take(count).map(<[f32]>::to_vec).collect())
    }
}

/// Spike counts of so many cells, each with bins of its own, at a rate that wanders with this memory.
fn spiking(stream: Stream, shape: Shape, (cells, bins): (usize, usize), memory: f64, key: Key) -> Study {
    let (rows, mut chance) = (stream.rows(cells * bins, shape, key.branch("rows")), key.generator());
    let mut drift = chance.normal();
    let mut record = |row: usize| {
        drift = memory * drift + (1.0 - memory * memory).sqrt() * chance.normal();
        let spikes = (0..8).filter(|_| chance.uniform() < 0.08 * drift.exp()).count();
        Record::of_value(bare(Draw::Row { index: row as u32, negated: false }), spikes as f32)
    };
    let people = (0..cells).map(|cell| (cell * bins..(cell + 1) * bins).map(&mut record).collect()).collect();
    Study::new(Noise::new(NoiseModel::Imported(Box::new(rows))), 0, people)
}

/// Eight people share noise and a habit, each on a pedestal and at a contrast of their own.
fn on_pedestals(shape: Shape, key: Key) -> Study {
    const SHARED: usize = 100;
    let (shared, mut chance) =
        (Stream::Frames(0.0).rows(SHARED, shape, key.branch("rows")).1, key.generator());
    let (mut rows, mut people) = (Vec::new(), Vec::new());
    for _ in 0..8 {
        let pedestal = Vec::from_iter((0..shape.samples()).map(|_| 3.0 * chance.normal() as f32));
        let (gain, mut records) = (0.5 + chance.uniform() as f32, Vec::new());
        for (number, noise) in shared.iter().enumerate() {
            let draw = Draw::Row { index: rows.len() as u32, negated: false };
            rows.push(noise.iter().zip(&pedestal).map(|(noise, base)| base + gain * noise).collect());
            records.push(Record::new(bare(draw), u32::from(chance.uniform() < [0.2, 0.8][number % 2])));
        }
        people.push(records);
    }
    Study::new(Noise::new(NoiseModel::Imported(Box::new(Rows(shape, rows)))), 2, people)
}

/// One person, whose rows come with the chance of the first answer.
fn swayed(key: Key, shape: Shape, row: fn(&mut Generator) -> (Vec<f32>, f64)) -> Study {
    let (mut chance, mut rows, mut records) = (key.generator(), Vec::new(), Vec::new());
    for index in 0..2 * TRIALS as u32 {
        let (noise, yes) = row(&mut chance);
        rows.push(noise);
        records
            .push(Record::new(bare(Draw::Row { index, negated: false }), u32::from(chance.uniform() >= yes)));
    }
    Study::new(Noise::new(NoiseModel::Imported(Box::new(Rows(shape, rows)))), 2, vec![records])
}

/// Rows that depend on each other, or whose overall level sways the answer.
fn dependent() -> Vec<Row> {
    let line = |samples| Shape::new(samples, 1).unwrap();
    let spikes =
        |name, stream, shape, size, memory| alone(name, move |key| spiking(stream, shape, size, memory, key));
    vec![
        spikes("Windows that overlap; a spike rate that drifts", Stream::Windows, line(30), (1, 3000), 0.995),
        spikes("Windows that overlap; bursts", Stream::Windows, line(30), (1, 3000), 0.8),
        spikes("Windows that overlap; only 500 bins", Stream::Windows, line(20), (1, 500), 0.99),
        spikes(
            "Frames that correlate .9; a rate that drifts",
            Stream::Frames(0.9),
            square(8),
            (1, 2000),
            0.995,
        ),
        spikes("Frames that correlate .3; the same", Stream::Frames(0.3), square(8), (1, 500), 0.99),
        spikes(
            "Frames that correlate .8; eight cells × 200 bins",
            Stream::Frames(0.8),
            line(20),
            (8, 200),
            0.97,
        ),
        alone("Eight people share noise and habits, on their own pedestals", |key| {
            on_pedestals(square(8), key)
        }),
        alone("The same, with five samples", move |key| on_pedestals(line(5), key)),
        alone("Whole masks, helped by the count", move |key| {
            swayed(key, line(64), |chance| {
                let count = 2 + chance.below(23);
                (mask_row(count, chance), 0.5 + count as f64 / 50.0)
            })
        }),
        alone("A mean level that varies and sways the answer", |key| {
            swayed(key, square(8), |chance| {
                let level = 0.5 * chance.normal();
                ((0..64).map(|_| (level + chance.normal()) as f32).collect(), 0.5 + level)
            })
        }),
        alone("Sparse, at three contrasts that sway the answer", |key| {
            swayed(key, square(SIDE), |chance| {
                let (level, mut row) = (chance.below(3), sparse_row(0, chance));
                row.iter_mut()
                    .for_each(|value| *value *= [-1.0, 1.0][chance.below(2)] * [1.0, 2.0, 6.0][level]);
                (row, [0.02, 0.1, 0.5][level])
            })
        }),
    ]
}

pub fn imported() -> Section {
    let mut rows = vec![
        alone("Smooth, uneven, not centred; drifting", |key| {
            of_rows(key, (1, 2), smooth_row, |row| row as f64 / TRIALS as f64)
        }),
        alone("Sparse; one answer in ten is yes", |key| of_rows(key, (1, 2), sparse_row, |_| 0.1)),
        alone("Two levels that sway the answer; three categories", |key| {
            of_rows(key, (1, 3), two_level_row, |row| [0.5, 0.02][row % 2])
        }),
        alone("Eight people share stimuli and habits", |key| {
            of_rows(key, (8, 2), smooth_row, |row| [0.2, 0.8][row % 2])
        }),
        alone("Sparse, with a heavy-tailed number as the response", |key| {
            let (mut study, mut chance) =
                (of_rows(key, (1, 2), sparse_row, |_| 0.5), key.branch("values").generator());
            study.people[0]
                .iter_mut()
                .for_each(|record| record.value = Some(heavy_tailed(&mut chance) as f32));
            study
        }),
    ];
    rows.extend(dependent());
    Section::new("Imported noise", SIGNAL, rows)
}
