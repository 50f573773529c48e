//! People who do use the noise, but whose population has no template, or none at some place.

use revcor_core::{ALPHA, Findings};

use super::two_image::in_world;
use super::{Row, Section, pooled};
use crate::models::people::{BLIND, Kind, Person, SEEING};

pub const FACES: Kind = Kind::Sinusoid(16);
pub const UNLIKE: Person = Person { shared: 0.0, own: 1.0, ..SEEING };

fn holds(findings: &Findings) -> bool {
    findings.across_people.is_some_and(|test| test.p <= ALPHA)
}

fn holds_across(name: &str, kind: Kind, kinds: Vec<(usize, Person)>) -> Row {
    in_world(name, (kind, None), move |analysis, world, key| {
        vec![Some(holds(&pooled(analysis, &world.sessions(&kinds, &mut key.generator()), key)))]
    })
}

pub fn across() -> Section {
    let biased = vec![(24, Person { key_bias: 0.8, logs_sides: false, ..UNLIKE })];
    let rows = vec![
        holds_across("8 people, each with a template of their own", Kind::Sinusoid(8), vec![(8, UNLIKE)]),
        holds_across("6 people, the same with Bubbles", Kind::Bubbles(16), vec![(6, UNLIKE)]),
        holds_across(
            "12 people, the same with features; half stop early",
            Kind::Features,
            vec![(6, UNLIKE), (6, Person { done: 0.25, ..UNLIKE })],
        ),
        holds_across("24 people, the same with a shared key bias, sides not logged", FACES, biased.clone()),
        holds_across("The same in white noise", Kind::White(16), biased.clone()),
        holds_across("The same with features", Kind::Features, biased),
        holds_across(
            "8 people in white noise, of whom one has a template",
            Kind::White(8),
            vec![(1, Person { shared: 5.0, ..BLIND }), (7, BLIND)],
        ),
    ];
    Section::new("Across people", &["Holds across people"], rows)
}

/// All share one template, and each has others, whose weights average 0 in the population.
fn marked(name: &str, kind: Kind, people: usize, person: Person) -> Row {
    in_world(name, (kind, None), move |analysis, world, key| {
        let findings = pooled(analysis, &world.sessions(&[(people, person)], &mut key.generator()), key);
        let is_marked = |template| findings.maps[0].tested.significant[world.middle(template)] != 0;
        vec![holds(&findings).then(|| (1..=person.quirks).any(is_marked))]
    })
}

pub fn marks() -> Section {
    let varied = Person { shared: 1.5, own: 1.0, ..SEEING };
    let rows = vec![
        marked("20 people: sinusoid noise", Kind::Sinusoid(32), 20, varied),
        marked("20 people: white noise", Kind::White(32), 20, varied),
        marked("8 people: features", Kind::Features, 8, varied),
        marked(
            "30 people: features; a shared key bias, sides not logged",
            Kind::Features,
            30,
            Person { key_bias: 0.8, logs_sides: false, ..varied },
        ),
        marked("20 people: imported noise", Kind::Imported(20), 20, varied),
        marked("12 people: Bubbles", Kind::Bubbles(48), 12, varied),
    ];
    Section::new("Marks that go with a claim about people", &["A mark where people only vary"], rows)
}
