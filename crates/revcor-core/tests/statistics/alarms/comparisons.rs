//! Groups and conditions that differ in nothing on average, or in one thing and not in another.

use revcor_core::{Contrast, Difference, Generator, Key, Record};

use super::people::{FACES, UNLIKE};
use super::two_image::{in_world, rating};
use super::{Outcome, Row, Section, alarms};
use crate::models::people::{Kind, Person, SEEING, UNLOGGED, World};

/// With a single quirk, a few people often agree by chance.
const WILD: Person = Person { own: 3.0, quirks: 1, ..UNLIKE };
const TAME: Person = Person { own: 0.0, ..UNLIKE };
const ALIKE: Person = Person { own: 0.0, ..SEEING };
const LAPSING: Person = Person { lapse: 0.5, ..SEEING };
const FIRST_SET: Person = Person { done: 0.5, ..SEEING };
const SECOND_SET: Person = Person { begins: 0.5, ..SEEING };
/// As strong as `SEEING`, with another template.
const OTHER: Person = Person { shared: 0.0, second: 1.0, ..SEEING };

const DIFFERENCE: &[&str] = &["Difference", "Any map"];

/// What counts as a finding.
type Claim = fn(&[Difference]) -> Outcome;

fn any(found: &[Difference]) -> Outcome {
    alarms(found.iter().map(|difference| &difference.findings))
}

fn in_shape(found: &[Difference]) -> Outcome {
    vec![Some(found.iter().any(Difference::differs_in_shape)), any(found)[1]]
}

fn in_strength(found: &[Difference]) -> Outcome {
    vec![Some(found.iter().any(|difference| difference.first_is_stronger().is_some()))]
}

fn each_claim(found: &[Difference]) -> Outcome {
    [any(found)[0], in_strength(found)[0]].into_iter().chain(in_shape(found)).collect()
}

/// Each person's trials, with the score of each set of them.
type Scored = Vec<Vec<(f64, Vec<Record>)>>;

/// One contrast for a number or two levels, and one for each pair of three levels.
fn contrasts(people: &Scored) -> Vec<Contrast<'_>> {
    let without = |left_out: f64| -> Contrast<'_> {
        let kept = people.iter().filter(|cells| cells[0].0 != left_out);
        super::one_way(
            kept.map(|cells| cells.iter().map(|(score, records)| (*score, &records[..])).collect()),
        )
    };
    if people.iter().any(|cells| cells[0].0 == 2.0) {
        [0.0, 1.0, 2.0].map(without).into()
    } else {
        vec![without(-1.0)]
    }
}

fn compared(
    name: &str,
    kind: Kind,
    claim: Claim,
    people: impl Fn(&World, &mut Generator) -> Scored + Sync + 'static,
) -> Row {
    in_world(name, (kind, None), move |analysis, world, key| {
        match analysis.compare(&contrasts(&people(world, &mut key.generator()))) {
            // This refusal follows only a finding, and so is a false alarm too.
            Err(revcor_core::Error::UnlikeNoise) => vec![Some(true); claim(&[]).len()],
            found => claim(&found.unwrap()),
        }
    })
}

fn groups<const N: usize>(name: &str, kind: Kind, groups: [(usize, Person); N], claim: Claim) -> Row {
    compared(name, kind, claim, move |world, chance| {
        let scores = groups.iter().zip(0..).flat_map(|(&(size, _), score)| vec![f64::from(score); size]);
        scores.zip(world.sessions(&groups, chance)).map(|cell| vec![cell]).collect()
    })
}

fn in_parts(records: &[Record], parts: usize) -> Vec<(f64, Vec<Record>)> {
    records
        .chunks(records.len() / parts)
        .zip(0..)
        .map(|(part, score)| (f64::from(score), part.to_vec()))
        .collect()
}

/// One person rates every stimulus twice, the second time on a wider and higher part of the scale.
fn on_two_scales(world: &World, chance: &mut Generator) -> Vec<(f64, Vec<Record>)> {
    let appeals = world.appeals(SEEING, chance);
    let mut rated = |middle: f64, width: f64| {
        world
            .order
            .iter()
            .map(|&row| rating(row, middle + width * (appeals[row as usize] + chance.normal())))
            .collect()
    };
    vec![(0.0, rated(3.0, 0.7)), (1.0, rated(4.0, 1.4))]
}

pub fn differences() -> Section {
    let two = |name, kind, both: [(usize, Person); 2]| groups(name, kind, both, any);
    let own_sets = [(20, FIRST_SET), (20, SECOND_SET)];
    let unlogged = Person { logs_sides: false, key_bias: 0.0, ..SEEING };
    let rows = vec![
        two("10 and 10: templates vary between people", FACES, [(10, SEEING); 2]),
        two("8 and 8: white noise", Kind::White(16), [(8, SEEING); 2]),
        two(
            "8 and 8: opposite key biases, sides not logged",
            FACES,
            [(8, UNLOGGED), (8, Person { key_bias: -0.8, ..UNLOGGED })],
        ),
        two(
            "20 and 20 who vary: one group favours a key, sides not logged",
            FACES,
            [(20, unlogged), (20, Person { key_bias: 0.8, ..unlogged })],
        ),
        two("20 and 20 who vary: each group has its own stimuli", FACES, own_sets),
        two("The same in white noise", Kind::White(16), own_sets),
        two("The same with features", Kind::Features, own_sets),
        two("The same in imported noise", Kind::Imported(20), own_sets),
        two(
            "The same with Bubbles",
            Kind::Bubbles(16),
            own_sets.map(|(people, person)| (people, Person { shares_masks: true, ..person })),
        ),
        compared(
            "The same with ratings of features, by people who are alike",
            Kind::Features,
            any,
            |world, chance| {
                let mut person = |number: usize| {
                    let appeals = world.appeals(Person { own: 0.1, ..SEEING }, chance);
                    let own = world.order.chunks(world.order.len() / 2).nth(number % 2).unwrap();
                    let rated =
                        own.iter().map(|&row| rating(row, 3.5 + appeals[row as usize] + chance.normal()));
                    vec![((number % 2) as f64, rated.collect())]
                };
                (0..40).map(&mut person).collect()
            },
        ),
        two("Morph noise: 8 and 8 who vary", Kind::Morph, [(8, UNLIKE); 2]),
        groups("Three groups of 6", FACES, [(6, SEEING); 3], any),
        two("6 and 15: the six stop early", FACES, [(6, Person { done: 0.3, ..SEEING }), (15, SEEING)]),
        two("6 and 15: the six vary more", FACES, [(6, UNLIKE), (15, Person { own: 0.2, ..UNLIKE })]),
        two("6 and 20: only the six vary, strongly and in one way", FACES, [(6, WILD), (20, TAME)]),
        two("6 and 6: the same", FACES, [(6, WILD), (6, TAME)]),
        two("6 and 12: the same, with features", Kind::Features, [(6, WILD), (12, TAME)]),
        two(
            "6 and 12: Bubbles; the six need more, and stop early",
            Kind::Bubbles(32),
            [(6, Person { bubbles: 10, done: 0.5, ..SEEING }), (12, SEEING)],
        ),
        compared("A skewed number, 20 people", FACES, any, |world, chance| {
            (0..20).map(|_| vec![(chance.normal().exp(), world.session(SEEING, chance))]).collect()
        }),
        compared(
            "A skewed number, 12 people: features; the highest vary most",
            Kind::Features,
            any,
            |world, chance| {
                let person = |_| {
                    let number = chance.normal().exp();
                    vec![(number, world.session(Person { own: 0.1 * number * number, ..WILD }, chance))]
                };
                (0..12).map(person).collect()
            },
        ),
        compared("Within 12: each condition has half the stimuli", FACES, any, |world, chance| {
            (0..12).map(|_| in_parts(&world.session(SEEING, chance), 2)).collect()
        }),
        compared(
            "Within 24: the same, and templates vary between conditions",
            FACES,
            any,
            |world, chance| {
                (0..24)
                    .map(|_| {
                        vec![
                            (0.0, world.session(FIRST_SET, chance)),
                            (1.0, world.session(SECOND_SET, chance)),
                        ]
                    })
                    .collect()
            },
        ),
        compared("Within 12: a number, cut into quarters", Kind::Pink(16), any, |world, chance| {
            (0..12).map(|_| in_parts(&world.session(SEEING, chance), 4)).collect()
        }),
        compared("Within 12: ratings, on a wider part of the scale", FACES, any, |world, chance| {
            (0..12).map(|_| on_two_scales(world, chance)).collect()
        }),
    ];
    Section::new("Differences and slopes", DIFFERENCE, rows)
}

/// Everyone does the trials of one kind of person, and then those of another, with the same templates of their own.
fn conditions(name: &str, kind: Kind, people: usize, both: [Person; 2], claim: Claim) -> Row {
    compared(name, kind, claim, move |world, chance| {
        let person = |_| {
            let key = Key::named(chance.below(1 << 30) as u64, "templates");
            let cell = |(score, person): (f64, Person)| {
                (score, world.answers(person, &world.appeals(person, &mut key.generator()), chance))
            };
            [0.0, 1.0].into_iter().zip(both).map(cell).collect()
        };
        (0..people).map(person).collect()
    })
}

pub fn shapes() -> Section {
    let lapses = |name, kind, people| groups(name, kind, [(people, SEEING), (people, LAPSING)], in_shape);
    let rows = vec![
        lapses("12 and 12: one group guesses on half the trials", FACES, 12),
        lapses("6 and 6: the same", FACES, 6),
        lapses("20 and 20: the same, in white noise", Kind::White(16), 20),
        lapses("12 and 12: the same, in pink noise", Kind::Pink(16), 12),
        lapses("20 and 20: the same, with features", Kind::Features, 20),
        lapses("12 and 12: the same, with Bubbles", Kind::Bubbles(32), 12),
        groups(
            "12 and 12: one group only guesses",
            FACES,
            [(12, SEEING), (12, Person { lapse: 1.0, ..SEEING })],
            in_shape,
        ),
        groups("8 who guess on half the trials, and 24", FACES, [(8, LAPSING), (24, SEEING)], in_shape),
        groups(
            "15 and 15: yes or no in imported noise, with another criterion",
            Kind::Imported(20),
            [(15, SEEING), (15, Person { key_bias: 2.0, ..SEEING })],
            in_shape,
        ),
        groups(
            "15 and 15: lapses, and each group has its own stimuli",
            FACES,
            [(15, FIRST_SET), (15, Person { lapse: 0.5, ..SECOND_SET })],
            in_shape,
        ),
        groups(
            "20 and 20: lapses; two features, of which people vary in one",
            Kind::Features,
            [0.0, 0.5].map(|lapse| (20, Person { second: 1.0, own: 1.0, quirks: 1, lapse, ..SEEING })),
            in_shape,
        ),
        groups(
            "Three groups of 8, which lapse more and more",
            FACES,
            [0.0, 0.4, 0.7].map(|lapse| (8, Person { lapse, ..ALIKE })),
            in_shape,
        ),
        conditions("Within 12: lapses in one condition", FACES, 12, [SEEING, LAPSING], in_shape),
        compared("A number, 30 people: lapses grow with it", FACES, in_shape, |world, chance| {
            let person = |_| {
                let number = chance.uniform();
                vec![(3.0 + number, world.session(Person { lapse: number * number, ..SEEING }, chance))]
            };
            (0..30).map(person).collect()
        }),
        groups("These 3 and 3: lapses", FACES, [(3, ALIKE), (3, Person { lapse: 0.6, ..ALIKE })], in_shape),
        conditions(
            "This one person: lapses in one condition",
            Kind::Features,
            1,
            [ALIKE, Person { lapse: 0.7, ..ALIKE }],
            in_shape,
        ),
    ];
    Section::new("One template at two strengths", &["Differ in shape", "Any map"], rows)
}

pub fn strengths() -> Section {
    let two = |name, kind, [a, b]: [usize; 2]| groups(name, kind, [(a, SEEING), (b, OTHER)], in_strength);
    let rows = vec![
        two("12 and 12: white noise", Kind::White(32), [12, 12]),
        two("6 and 6: features", Kind::Features, [6, 6]),
        two("6 and 24: features", Kind::Features, [6, 24]),
        two("30 and 30: imported noise", Kind::Imported(20), [30, 30]),
        groups(
            "20 and 20: features; each group has its own stimuli",
            Kind::Features,
            [(20, FIRST_SET), (20, Person { begins: 0.5, ..OTHER })],
            in_strength,
        ),
        conditions("Within 12: features", Kind::Features, 12, [SEEING, OTHER], in_strength),
        groups(
            "These 3 and 3: features",
            Kind::Features,
            [(3, ALIKE), (3, Person { own: 0.0, ..OTHER })],
            in_strength,
        ),
    ];
    Section::new("Two templates at one strength", &["Differ in strength"], rows)
}

/// Under six people, the claim is only that these participants differ. It is false if all have one template.
pub fn small_groups() -> Section {
    let rows = vec![
        groups("These 3 and 3", FACES, [(3, ALIKE); 2], any),
        groups("These 2 and 4: features", Kind::Features, [(2, ALIKE), (4, ALIKE)], any),
        groups(
            "These 3 and 15: the three stop early",
            FACES,
            [(3, Person { done: 0.3, ..ALIKE }), (15, ALIKE)],
            any,
        ),
        groups("These 3 and 3: Bubbles", Kind::Bubbles(32), [(3, ALIKE); 2], any),
        conditions("These 3, within: white noise", Kind::White(16), 3, [ALIKE; 2], any),
    ];
    Section::new("A few people with one template", DIFFERENCE, rows)
}

/// These are true findings, and the rates are power.
pub fn power() -> Section {
    let partly = Person { second: 0.5, ..SEEING };
    let two = |name, kind, people, other| groups(name, kind, [(people, SEEING), (people, other)], each_claim);
    let rows = vec![
        two("12 and 12: one group has a second feature", FACES, 12, partly),
        two("6 and 6: two templates", FACES, 6, OTHER),
        two(
            "12 and 12: a second feature, in white noise",
            Kind::White(16),
            12,
            Person { second: 1.0, ..SEEING },
        ),
        two("12 and 12: two templates, with Bubbles", Kind::Bubbles(32), 12, OTHER),
        groups(
            "15 and 15: two templates, and each group has its own stimuli",
            FACES,
            [(15, FIRST_SET), (15, Person { begins: 0.5, ..OTHER })],
            each_claim,
        ),
        conditions("Within 12: a second feature in one condition", FACES, 12, [SEEING, partly], each_claim),
        groups(
            "These 3 and 3: two templates",
            FACES,
            [(3, ALIKE), (3, Person { own: 0.0, ..OTHER })],
            each_claim,
        ),
        two("12 and 12: one group guesses on half the trials", FACES, 12, LAPSING),
        groups(
            "These 3 and 3: lapses",
            Kind::Features,
            [(3, ALIKE), (3, Person { lapse: 0.6, ..ALIKE })],
            each_claim,
        ),
    ];
    let columns = &["Difference", "In strength", "In shape", "Any map"];
    Section { has_limit: false, ..Section::new("True differences that are found", columns, rows) }
}
