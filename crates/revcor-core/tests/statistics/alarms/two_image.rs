//! Two-image studies of people without a template. One set of stimuli serves a batch, as one seed serves many labs,
//! and each run puts them in another order.

use revcor_core::{Analysis, Dataset, Draw, Generator, Key, Lineup, Options, Quality, Record, Shown, Trial};

use super::additive::disc;
use super::{Outcome, Row, SIGNAL, Section, alarms, each, pooled};
use crate::models::people::{BLIND, Kind, Person, STIMULI, UNLOGGED, World};
use crate::models::{bare, seed, slices, square};

pub const FACES: Kind = Kind::Sinusoid(32);

/// A row whose runs share stimuli and null fields.
pub fn in_world(
    name: &str,
    (kind, region): (Kind, Option<Vec<bool>>),
    run: impl Fn(&Analysis<'_>, &World, Key) -> Outcome + Sync + 'static,
) -> Row {
    Row::in_batches(name, move |key, runs| {
        let world = World::new(kind, key.branch("stimuli"));
        // Bubbles take the law of their places from all of a study's trials.
        let people = if let Kind::Bubbles(_) = kind { 16 } else { 1 };
        let mut chance = key.branch("first").generator();
        let mut first = world.sessions(&[(people, BLIND)], &mut chance);
        // An analysis sums two images a trial only if its own trials have them.
        first.extend((world.noise.rows() > 0).then(|| intervals(&world, &mut chance)));
        let dataset =
            Dataset { noise: &world.noise, categories: world.categories(), participants: &slices(&first) };
        let options = Options { region: region.clone(), ..world.options(seed(key)) };
        let analysis = Analysis::new(&dataset, &options, &|_| ()).unwrap();
        each(key, runs, |key| run(&analysis, &world.shuffled(&mut key.branch("order").generator()), key))
    })
}

type People = fn(&World, &mut Generator) -> Vec<Vec<Record>>;

fn searched(name: &str, place: (Kind, Option<Vec<bool>>), people: People) -> Row {
    in_world(name, place, move |analysis, world, key| {
        alarms([&pooled(analysis, &people(world, &mut key.generator()), key)])
    })
}

fn row(name: &str, kind: Kind, people: People) -> Row {
    searched(name, (kind, None), people)
}

fn shown(images: impl IntoIterator<Item = Shown>) -> Trial {
    bare(Draw::Lineup(Lineup { images: images.into_iter().collect(), is_placed: true }))
}

/// Three pairs a trial. The first place is chosen on purpose with the chance `habit`.
pub fn brief(world: &World, habit: f64, chance: &mut Generator) -> Vec<Record> {
    let record = |rows: &[u32]| {
        let pair = |&row: &u32| [false, true].map(|negated| Shown { row, negated });
        let mut images: Vec<Shown> = rows.iter().flat_map(pair).collect();
        chance.shuffle(&mut images);
        let place = if chance.uniform() < habit { 0 } else { chance.below(images.len()) as u32 };
        Record::new(shown(images), place)
    };
    world.order.chunks(3).map(record).collect()
}

fn intervals(world: &World, chance: &mut Generator) -> Vec<Record> {
    let record = |rows: &[u32]| {
        let images = rows.iter().map(|&row| Shown { row, negated: false });
        Record::new(shown(images), u32::from(chance.uniform() < 0.25))
    };
    world.order.chunks(2).map(record).collect()
}

pub fn rating(row: u32, value: f64) -> Record {
    Record::of_value(shown([Shown { row, negated: false }]), value.ceil().clamp(1.0, 7.0) as f32)
}

fn skewed_ratings(world: &World, chance: &mut Generator) -> Vec<Record> {
    let rows = world.order.iter().cycle().zip(0..2 * STIMULI);
    rows.map(|(&row, number)| rating(row, chance.normal().exp() + f64::from(number) / 100.0)).collect()
}

/// Each base has the same stimuli, and a favourite key of its own.
fn on_two_bases(world: &World, chance: &mut Generator) -> Vec<Record> {
    let mut on_base = |base: u32| {
        let mut records = world.session(Person { key_bias: f64::from(base), ..UNLOGGED }, chance);
        records.iter_mut().for_each(|record| record.trial.signal = Some(base));
        records
    };
    [on_base(0), on_base(1)].concat()
}

/// Those who are not flagged, less their slow trials. Changing the key takes longer.
fn after_exclusions(world: &World, chance: &mut Generator) -> Vec<Vec<Record>> {
    let mut people = world
        .sessions(&[(6, Person { key_bias: 0.0, ..BLIND }), (6, Person { key_bias: 0.7, ..BLIND })], chance);
    people.retain(|records| Quality::new(records, 2, None).flags.is_empty());
    for records in &mut people {
        let mut last = None;
        records.retain(|record| {
            std::mem::replace(&mut last, record.response) == record.response || chance.uniform() < 0.7
        });
    }
    people
}

pub fn section() -> Section {
    let oval = Some(disc(square(32), [15.5, 15.5], 12.0));
    let rows = vec![
        row("Pairs: a favourite key, and runs", FACES, |world, chance| {
            world.sessions(&[(1, Person { repeat: 0.6, ..BLIND })], chance)
        }),
        row("Pairs: Gabor noise; stops after 30 trials", Kind::Gabor(32), |world, chance| {
            world.sessions(&[(1, Person { done: 0.25, ..UNLOGGED })], chance)
        }),
        searched("Pairs: in a mask", (FACES, oval), |world, chance| world.sessions(&[(1, UNLOGGED)], chance)),
        row("Pairs: two bases share the stimuli", FACES, |world, chance| vec![on_two_bases(world, chance)]),
        row("Brief-RC: a favourite place", FACES, |world, chance| vec![brief(world, 0.5, chance)]),
        row("Ratings: skewed and drifting, each image twice", FACES, |world, chance| {
            vec![skewed_ratings(world, chance)]
        }),
        row("Morph noise: a favourite key, and runs", Kind::Morph, |world, chance| {
            vec![world.session(Person { repeat: 0.4, ..BLIND }, chance)]
        }),
        row("Morph noise: Brief-RC", Kind::Morph, |world, chance| vec![brief(world, 0.5, chance)]),
        row("Morph noise, 12 people: a shared key bias, sides not logged", Kind::Morph, |world, chance| {
            world.sessions(&[(12, UNLOGGED)], chance)
        }),
        row("Two intervals: a favourite interval", FACES, |world, chance| vec![intervals(world, chance)]),
        row(
            "Two intervals, 12 people: vectors of seven, a shared favourite",
            Kind::Features,
            |world, chance| (0..12).map(|_| intervals(world, chance)).collect(),
        ),
        row("Pairs, 12 people: a shared key bias, sides not logged", FACES, |world, chance| {
            world.sessions(&[(12, UNLOGGED)], chance)
        }),
        row("Pairs, 12 people: the same, and most stop early", FACES, |world, chance| {
            (1..=12)
                .map(|share| world.session(Person { done: 1.0 / f64::from(share), ..UNLOGGED }, chance))
                .collect()
        }),
        row("Pairs, 12 people: white noise, a shared key bias", Kind::White(32), |world, chance| {
            world.sessions(&[(12, UNLOGGED)], chance)
        }),
        row("Pairs, 12 people: pink noise, a shared key bias", Kind::Pink(24), |world, chance| {
            world.sessions(&[(12, UNLOGGED)], chance)
        }),
        row("Pairs, 12 people: exclusions by flags and by time", FACES, after_exclusions),
    ];
    Section::new("Two-image studies", SIGNAL, rows)
}
