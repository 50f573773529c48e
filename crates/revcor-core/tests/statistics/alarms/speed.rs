//! Response times, which must neither raise false alarms nor pass off a part that only hurries people as one that helps.

use revcor_core::{
    Analysis, Dataset, Draw, Findings, Gaussian, Generator, Key, Noise, Options, Record, Shape, Trial,
};

use super::bubbles::{by_count, plain};
use super::{Row, Section};
use crate::models::bare;

/// The log of a time, from the trial's number, its count of bubbles, and how much it showed of a part at the top and of one at the bottom.
type Pace = fn(f64, f64, [f64; 2], &mut Generator) -> f64;

/// How much the bubbles show of a place.
fn shown(draw: &Draw, [x, y]: [f64; 2]) -> f64 {
    let near = |centre: &revcor_core::Centre| {
        (-(f64::from(centre.x) - x).hypot(f64::from(centre.y) - y).powi(2) / 50.0).exp()
    };
    draw.centres().iter().map(near).sum::<f64>().min(1.0)
}

/// Accuracy depends on the image, the count and, by `help`, on the part at the top.
fn analysed(key: Key, people: u32, help: f64, pace: Pace) -> Findings {
    let (bubbles, trials) = (plain(), 1200 / people.max(3));
    let person = |person: u32| {
        let (key, mut chance) =
            (key.branch(&format!("masks {person}")), key.branch(&format!("answers {person}")).generator());
        let record = |number: u32| {
            let (count, image) =
                ((5.0 * (0.4 * chance.normal()).exp()).round().max(1.0), chance.below(12) as u32);
            let draw = Draw::Centres(bubbles.draw(key.at(number), count as usize));
            let right = by_count(count, 4.0 + f64::from(image)) + help * shown(&draw, [20.0, 6.0]);
            let seconds = (0.05 * f64::from(image)
                + pace(number.into(), count, [6.0, 42.0].map(|y| shown(&draw, [20.0, y])), &mut chance)
                + 0.3 * chance.normal())
            .exp();
            let trial = Trial { signal: Some(image), category: Some(0), level: count as f32, ..bare(draw) };
            Record {
                trial,
                response: None,
                value: None,
                correct: Some(chance.uniform() < right),
                seconds: Some(seconds as f32),
            }
        };
        Vec::from_iter((0..trials).map(record))
    };
    let (sessions, noise) = (Vec::from_iter((0..people).map(person)), Noise::from(plain()));
    let (participants, options) = (
        Vec::from_iter(sessions.iter().map(Vec::as_slice)),
        Options { uses_speed: true, seed: super::seed(key), ..Options::default() },
    );
    let analysis = Analysis::new(
        &Dataset { noise: &noise, categories: 1, participants: &participants },
        &options,
        &|_| (),
    )
    .unwrap();
    analysis.pool(&participants, "all").unwrap().0
}

#[test]
fn a_part_that_helps_is_marked_although_it_slows_people_down() {
    let findings = analysed(Key::named(1, "slow"), 4, 0.6, |_, _, [top, _], _| 0.6 * top);
    assert_eq!(findings.maps[0].tested.significant[6 * 40 + 20], 1);
}

fn row(name: &str, people: u32, help: f64, pace: Pace) -> Row {
    let is_null = name.starts_with("Times");
    Row::new(name, move |key| {
        let findings = analysed(key, people, help, pace);
        // A mark reaches about three bubble widths from what helps.
        let marks = &findings.maps[0].tested.significant[if help > 0.0 { 24 * 40 } else { 0 }..];
        vec![is_null.then(|| findings.signal_test.found_signal()), Some(marks.contains(&1))]
    })
}

/// A line of white noise, whose first sample counts by `gain`. Answers come sooner the further the evidence is from 0.
fn in_noise(key: Key, gain: f64, trials: u32) -> (Findings, f64) {
    let (noise, mut chance) =
        (Noise::from(Gaussian::white(Shape::new(16, 1).unwrap(), 1.0).unwrap()), key.generator());
    let record = |number: u32| {
        let (trial, mut field) = (bare(noise.draw(key.branch("noise").at(number), 0)), [0.0; 16]);
        noise.field(&trial.draw, &mut field).unwrap();
        let evidence = gain * f64::from(field[0]) + chance.normal();
        let seconds = (0.2 * chance.normal() - 0.4 * evidence.abs() + f64::from(number).sin() / 9.0).exp();
        Record { seconds: Some(seconds as f32), ..Record::new(trial, u32::from(evidence < 0.0)) }
    };
    let records = Vec::from_iter((0..trials).map(record));
    let (participants, options) = (
        [&records[..]],
        Options {
            uses_speed: true,
            smoothing: Some(vec![0.0]),
            seed: super::seed(key),
            ..Options::default()
        },
    );
    let analysis = Analysis::new(
        &Dataset { noise: &noise, categories: 2, participants: &participants },
        &options,
        &|_| (),
    )
    .unwrap();
    (analysis.pool(&participants, "all").unwrap().0, analysis.emphasis())
}

#[test]
fn fast_answers_count_for_more_only_where_they_follow_the_noise_more_closely() {
    assert!(
        in_noise(Key::named(1, "times"), 1.0, 3000).1 > 0.0
            && in_noise(Key::named(1, "times"), 0.0, 3000).1 == 0.0
    );
}

pub fn section() -> Section {
    let rows = vec![
        row("Times that drift", 1, 0.0, |trial, _, _, _| {
            2.0 / (1.0 + trial).sqrt() + (trial / 40.0).sin() / 2.0
        }),
        row("Times that fall with the count", 1, 0.0, |_, count, _, _| -0.2 * count),
        row("Times with long pauses, 4 people", 4, 0.0, |_, _, _, chance| {
            5.0 * f64::from(chance.uniform() < 0.05)
        }),
        Row::new("Times in additive noise", |key| super::alarms([&in_noise(key, 0.0, 400).0])),
        Row::new("Fast answers that count for more, beside a signal", |key| {
            vec![None, Some(in_noise(key, 1.0, 1000).0.maps[0].tested.significant[1..] != [0; 15])]
        }),
        row("A part hurries a little", 1, 0.0, |_, _, [_, part], _| -0.2 * part),
        row("A part hurries much", 1, 0.0, |_, _, [_, part], _| -0.8 * part),
        row("The same, 4 people", 4, 0.0, |_, _, [_, part], _| -0.8 * part),
        row("The same, beside a part that helps", 4, 0.4, |_, _, [_, part], _| -0.8 * part),
    ];
    Section::new("Response times", &["Signal test", "Any false mark"], rows)
}
