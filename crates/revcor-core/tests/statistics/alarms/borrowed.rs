//! The statistics of rcicr and Stat4Ci, which revcor computes as they do.

use revcor_core::{
    CategoryTrials, Choice, Gaussian, Generator, ImageSquares, Key, PatchSet, PlaneKind, PlaneSettings,
    PlaneTest, Record, RowWeights, SamplingMethod, Spectrum, measure, quick_z,
};

use super::additive::disc;
use super::two_image::brief;
use super::{Row, Section, bubbles, each};
use crate::models::people::{BLIND, Kind, Person, STIMULI, UNLOGGED, World};
use crate::models::square;

const GUESSING: Person = Person { key_bias: 0.0, ..BLIND };

fn fields(world: &World) -> PatchSet<'_> {
    let set = &*world.noise;
    PatchSet::new(set).unwrap()
}

fn choices(records: &[Record]) -> Vec<Choice> {
    Choice::all(records).into_iter().map(|(_, choice)| choice).collect()
}

fn infoval(name: &str, session: fn(&World, &mut Generator) -> Vec<Record>) -> Row {
    Row::in_batches(name, move |key, runs| {
        let world = World::new(Kind::Sinusoid(32), key.branch("stimuli"));
        let people = each(key, runs, |key| {
            let mut chance = key.generator();
            choices(&session(&world.shuffled(&mut chance), &mut chance))
        });
        let measured =
            measure(fields(&world), 1, STIMULI as usize, &Vec::from_iter(people.iter().map(Vec::as_slice)));
        measured.into_iter().map(|own| vec![own.unwrap().infoval().map(|value| value > 1.96)]).collect()
    })
}

/// On the smooth fields of unit variance that these tests assume.
fn stat4ci(test: PlaneTest, place: &str, [inner, outer]: [f64; 2]) -> Row {
    let (shape, sigma) = (square(128), 4.0);
    let gain =
        |cycles: f64| [cycles, (-0.5 * (std::f64::consts::TAU * sigma * cycles / 128.0).powi(2)).exp()];
    let curve = Some((0..=200).map(|step| gain(0.5 * f64::from(step))).collect());
    let noise = Gaussian::filtered(shape, 1.0, &Spectrum { curve, ..Spectrum::default() }).unwrap();
    let [hole, whole] = [inner, outer].map(|radius| disc(shape, [63.5; 2], radius));
    let region: Vec<bool> = whole.into_iter().zip(hole).map(|(inside, hole)| inside && !hole).collect();
    let settings = PlaneSettings { test, smoothing: sigma, min_cluster: 0, ..PlaneSettings::default() };
    Row::new(&format!("Stat4Ci, {} test: {place}", format!("{test:?}").to_lowercase()), move |key| {
        let mut field = vec![0.0; shape.samples()];
        noise.fill(key, &mut field);
        vec![Some(settings.regions(shape, &field, &region).contains(&1))]
    })
}

pub fn tests() -> Section {
    let mut rows = vec![
        infoval("infoVal over 1.96: every stimulus", |world, chance| world.session(GUESSING, chance)),
        infoval("infoVal over 1.96: a favourite key, and runs", |world, chance| {
            world.session(Person { repeat: 0.5, ..UNLOGGED }, chance)
        }),
        infoval("infoVal over 1.96: stops after 60 of 120 stimuli", |world, chance| {
            world.session(Person { done: 0.5, ..GUESSING }, chance)
        }),
        infoval("infoVal over 1.96: 40 stimuli, each twice", |world, chance| {
            world.sessions(&[(2, Person { done: 0.34, ..GUESSING })], chance).concat()
        }),
        infoval("infoVal over 1.96: Brief-RC", |world, chance| brief(world, 0.5, chance)),
    ];
    for test in [PlaneTest::Pixel, PlaneTest::Cluster] {
        let places =
            [("a whole field", [0.0, 100.0]), ("a disc", [0.0, 45.0]), ("a thin ring", [45.0, 57.0])];
        rows.extend(places.map(|(place, radii)| stat4ci(test, place, radii)));
    }
    Section::new("infoVal and Stat4Ci", &["Passed"], rows)
}

/// rcicr's defaults are a blur of 3 pixels in 512, and marks from 3 on.
fn z_map(name: &str, z: fn(&World, Vec<RowWeights>) -> Vec<f64>) -> Row {
    Row::in_batches(name, move |key, runs| {
        let world = World::new(Kind::Sinusoid(64), key.branch("stimuli"));
        each(key, runs, |key| {
            let people = world.sessions(&[(6, GUESSING)], &mut key.generator());
            let images = people.iter().map(|records| RowWeights::by_stimulus(choices(records))).collect();
            vec![Some(z(&world, images).iter().any(|z| z.abs() > 3.0))]
        })
    })
}

/// One category's plane, with the paper's smoothing and least region in proportion to the bubbles.
fn papers_regions(name: &str, method: SamplingMethod, test: PlaneTest) -> Row {
    Row::new(name, move |key: Key| {
        let (bubbles, episodes) = (bubbles::plain(), bubbles::episodes());
        let records = bubbles::session(key, method, |count, _, _| bubbles::by_count(count, 5.0));
        let is_own = |record: &&Record| method != SamplingMethod::Td || !record.trial.is_testable();
        let own: Vec<&Record> = records.iter().filter(is_own).collect();
        let length = episodes.repeats as usize * bubbles::CATEGORIES;
        let course = CategoryTrials::new(
            &own,
            Some(0),
            length,
            (method == SamplingMethod::Td).then_some(episodes),
            false,
        );
        let settings = PlaneSettings { test, smoothing: 3.0, min_cluster: 8, ..PlaneSettings::default() };
        let (values, shape) = (PlaneKind::Difference.of(course.sums(&bubbles).unwrap()), bubbles.shape());
        vec![Some(
            settings
                .finish(
                    shape,
                    values,
                    &vec![true; shape.samples()],
                    &Vec::from_iter(
                        (0..shape.samples()).map(|pixel| pixel / shape.width() < shape.height() / 4),
                    ),
                )
                .kept
                .contains(&1),
        )]
    })
}

pub fn pictures() -> Section {
    let rows = vec![
        z_map("rcicr's quick z map: six people, 64 pixels", |world, people| {
            quick_z(&fields(world).image(&RowWeights::mean(&people)), world.noise.shape(), 3.0 / 8.0)
        }),
        z_map("rcicr's t-test z map: the same", |world, people| {
            let mean = fields(world).image(&RowWeights::mean(&people));
            let sum = Vec::from_iter(mean.iter().map(|mean| mean * people.len() as f64));
            ImageSquares::of_people(fields(world), &people).t_test_z(&sum).unwrap()
        }),
        papers_regions(
            "The paper's regions: classic Bubbles, pixel test",
            SamplingMethod::Classic,
            PlaneTest::Pixel,
        ),
        papers_regions(
            "The paper's regions: classic Bubbles, cluster test",
            SamplingMethod::Classic,
            PlaneTest::Cluster,
        ),
        papers_regions("The paper's regions: TD, pixel test", SamplingMethod::Td, PlaneTest::Pixel),
        papers_regions("The paper's regions: TD, cluster test", SamplingMethod::Td, PlaneTest::Cluster),
    ];
    Section { has_limit: false, ..Section::new("Maps that are not tests", &["Anything marked"], rows) }
}
