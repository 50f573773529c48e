//! The intervals of a double pass, against observers whose internal noise is known. `--nocapture` prints the table.

use rayon::prelude::*;
use revcor_core::{
    DoublePass, Draw, Gaussian, Interval, Key, Lineup, Noise, Record, Shape, Shown, Supply, Trial,
};

const RUNS: u32 = 1000;
const STIMULI: u32 = 300;
const REPEATS: u32 = 200;

#[derive(Clone, Copy, Debug)]
enum Task {
    YesNo,
    Pair,
    Intervals,
}

/// The observer is biased, and reads the first of four samples. The share `hidden` of the variance that the stimulus
/// brings is not linear in the noise, and the bias moves by `shift` in the second pass.
fn session(task: Task, noise: &Noise, (ratio, hidden, shift): (f64, f64, f64), key: Key) -> Vec<Record> {
    let (mut chance, mut field) = (key.generator(), [0.0; 4]);
    let mut read =
        |image: Shown| noise.field(&image.draw(), &mut field).map(|()| f64::from(field[0])).unwrap() / 0.1;
    let quirks = Vec::from_iter((0..STIMULI).map(|_| chance.normal()));
    let answer = |trial: u32| {
        let (stimulus, bias) = (trial % STIMULI, 0.4 + shift * f64::from(trial / STIMULI));
        let first = Shown { row: stimulus, negated: false };
        let (second, linear) = match task {
            Task::YesNo => (None, read(first)),
            Task::Pair => (Some(Shown { negated: true, ..first }), read(first)),
            Task::Intervals => {
                let second = Shown { row: STIMULI + stimulus, ..first };
                (Some(second), (read(first) - read(second)) / 2f64.sqrt())
            }
        };
        let external = (1.0 - hidden).sqrt() * linear + hidden.sqrt() * quirks[stimulus as usize];
        let (draw, category, evidence) = match second {
            None => (first.draw(), Some(stimulus % 2), external + 0.8 - 1.6 * f64::from(stimulus % 2)),
            Some(second) => {
                let (images, sign) =
                    if chance.below(2) == 0 { ([first, second], 1.0) } else { ([second, first], -1.0) };
                (Draw::Lineup(Lineup { images: images.into(), is_placed: true }), None, sign * external)
            }
        };
        let trial = Trial { signal: category, category, level: 1.0, draw, plan: None };
        Record::new(trial, u32::from(evidence + bias + ratio * chance.normal() < 0.0))
    };
    (0..STIMULI + REPEATS).map(answer).collect()
}

#[test]
fn intervals_cover_the_internal_noise_and_the_share_explained() {
    for task in [Task::YesNo, Task::Pair, Task::Intervals] {
        for (ratio, hidden, shift) in
            [(0.5, 0.5, 0.0), (1.0, 0.0, 0.0), (1.0, 0.5, -1.2), (2.0, 0.0, 0.0), (0.5, 0.5, -0.3)]
        {
            let run = |run: u32| {
                let key = Key::named(u64::from(run), &format!("{task:?} {ratio} {hidden}"));
                let noise = Noise::from(Gaussian::white(Shape::new(4, 1).unwrap(), 0.1).unwrap());
                let noise = noise.supplied(Supply::Seeded(key, 2 * STIMULI as usize)).unwrap();
                let found = DoublePass::new(
                    &session(task, &noise, (ratio, hidden, shift), key.branch("person")),
                    |_| (),
                )
                .unwrap();
                [found.internal_noise(), found.explained(&noise).unwrap()]
            };
            let runs: Vec<_> = (0..RUNS).into_par_iter().map(run).collect();
            // The three idle samples of an image from 270 trials take a little of its correlation with the template.
            let slope_squared = 2.0 / std::f64::consts::PI * (1.0 - hidden) / (1.0 + ratio * ratio);
            let truths = [ratio, (1.0 - hidden) / (1.0 + 3.0 / (270.0 * slope_squared))];
            let coverage = [0, 1].map(|which| {
                let given = Vec::from_iter(runs.iter().filter_map(|run| run[which]));
                let covers = |interval: &&Interval| (interval.low..=interval.high).contains(&truths[which]);
                (given.iter().filter(covers).count() as f64 / given.len() as f64, given.len())
            });
            println!("{task:?}, internal noise {ratio}, not linear {hidden}, shift {shift}: {coverage:.3?}");
            for (share, runs) in coverage {
                // Three standard errors below 95%, which is 93% in 1,000 runs.
                assert!(
                    share >= 0.95 - 3.0 * (0.95 * 0.05 / runs as f64).sqrt(),
                    "{task:?} {ratio}: {share}"
                );
            }
        }
    }
}
