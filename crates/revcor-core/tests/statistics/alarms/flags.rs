//! Flags and other remarks of a report, where they are not deserved.

use revcor_core::{
    ALPHA, AccuracyRange, CategoryLeakage, DecisionRule, Draw, Gaussian, Generator, Key, Noise, Quality,
    Record, Sides, Task, Trial,
};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::two_image::{brief, in_world, rating};
use super::{Row, Section, Study, bubbles, each, pooled};
use crate::models::faces::{FaceStudy, SMIRK, twin};
use crate::models::people::{Kind, Person, SEEING, UNLOGGED, World};
use crate::models::{bare, blank_task, blind, slices, square};

fn is_flagged(records: &[Record], categories: usize) -> Vec<Option<bool>> {
    vec![Some(!Quality::new(records, categories, Some(records.len())).flags.is_empty())]
}

fn under_a_staircase(name: &str, categories: usize, trials: usize) -> Row {
    let task: Task = blank_task(Noise::from(Gaussian::white(square(2), 0.2).unwrap()), categories);
    let observer = (3.0, DecisionRule { bias: 0.2, lapse: 0.03, ..DecisionRule::default() });
    Row::new(name, move |key| is_flagged(&blind(&task, observer, trials, key), categories))
}

fn without_analysis(name: &str, alarm: fn(&World, &mut Generator) -> Vec<Option<bool>>) -> Row {
    Row::in_batches(name, move |key, runs| {
        let world = World::new(Kind::Features, key.branch("stimuli"));
        each(key, runs, |key| {
            let mut chance = key.generator();
            alarm(&world.shuffled(&mut chance), &mut chance)
        })
    })
}

fn gives_away(key: Key) -> Vec<Option<bool>> {
    let task = blank_task(Noise::from(bubbles::plain()), bubbles::CATEGORIES);
    let records = blind(&task, (0.2, DecisionRule::default()), 400, key);
    let giveaway =
        CategoryLeakage::new(&bubbles::plain(), bubbles::CATEGORIES, &Vec::from_iter(&records), |_| true);
    vec![Some(giveaway.is_clear(bubbles::CATEGORIES))]
}

/// Someone who sees one trial in five at any count, and otherwise nearly always gives the first answer.
fn said_to_guess(name: &str, categories: usize, keeps_answers: bool) -> Row {
    Row::new(name, move |key| {
        let mut chance = key.generator();
        let record = |number: u32| {
            let category = number % categories as u32;
            let guess = if chance.uniform() < 0.95 { 0 } else { chance.below(categories) as u32 };
            let draw = Draw::Centres(bubbles::plain().draw(key.branch("masks").at(number), 4));
            let trial = Trial { category: Some(category), ..bare(draw) };
            let record = Record::new(trial, if chance.uniform() < 0.2 { category } else { guess });
            Record { response: record.response.filter(|_| keeps_answers), ..record }
        };
        let study =
            Study::new(Noise::from(bubbles::plain()), categories, vec![(0..750).map(record).collect()]);
        let maps = study.analysed(key, |analysis| pooled(analysis, &study.people, key)).maps;
        vec![Some(maps[1..categories].iter().any(|map| map.range == AccuracyRange::Chance))]
    })
}

pub fn section() -> Section {
    let rows = vec![
        under_a_staircase("Any flag: two categories, 60 trials", 2, 60),
        under_a_staircase("Any flag: two categories, 2,000 trials", 2, 2000),
        under_a_staircase("Any flag: five categories, 300 trials", 5, 300),
        without_analysis("Any flag: 40 pairs", |world, chance| {
            is_flagged(&world.session(Person { done: 0.34, ..SEEING }, chance), 2)
        }),
        without_analysis("Any flag: 120 pairs", |world, chance| {
            is_flagged(&world.session(SEEING, chance), 2)
        }),
        without_analysis("Any flag: Brief-RC", |world, chance| is_flagged(&brief(world, 0.1, chance), 2)),
        without_analysis("Any flag: ratings, half of them the middle one", |world, chance| {
            is_flagged(
                &Vec::from_iter(world.order.iter().map(|&row| rating(row, 3.5 + 0.75 * chance.normal()))),
                2,
            )
        }),
        without_analysis("Sides seem to alternate: 12 people, no favourite key", |world, chance| {
            let people =
                world.sessions(&[(12, Person { logs_sides: false, key_bias: 0.0, ..SEEING })], chance);
            vec![Sides::new(&slices(&people)).map(|sides| sides.alternates())]
        }),
        Row::new("The mask gives the category away: default Bubbles", gives_away),
        said_to_guess("A category is at chance: five, and “neutral” when unsure", 5, true),
        said_to_guess("A category is at chance: the same, with only right and wrong known", 5, false),
        said_to_guess("A category is at chance: two, and “no” when unsure", 2, false),
        Row::in_batches("A one-sided smirk is drawn on both sides: 1,000 trials", |key, runs| {
            let study = FaceStudy::new(|_, _| 1.0);
            each(key, runs, |key| vec![Some(twin(&study.estimate(SMIRK, 1000, key)) > 0.5)])
        }),
        in_world(
            "People's images cancel: 12 with no template and a shared key bias",
            (Kind::Sinusoid(16), None),
            |analysis, world, key| {
                let people = world.sessions(&[(12, UNLOGGED)], &mut key.generator());
                let passes =
                    |people: &[Vec<Record>]| pooled(analysis, people, key).signal_test.found_signal();
                let detected = people.chunks(1).filter(|person| passes(person)).count() as u64;
                vec![Some(!passes(&people) && detected > Binomial::new(ALPHA, 12).unwrap().inverse_cdf(0.99))]
            },
        ),
    ];
    Section::new("Flags and remarks", &["Raised"], rows)
}
