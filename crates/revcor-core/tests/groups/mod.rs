//! Two-image studies without a template, and groups that do not differ, for measuring false alarms. One set of
//! stimuli serves a hundred runs, as one seed serves many labs, and each run puts them in another order.

use std::sync::Arc;

use rayon::prelude::*;
use revcor_core::analysis::{Analysis, Cell, Contrast, Dataset, Findings, Options};
use revcor_core::design::{Record, Trial};
use revcor_core::noise::{
    Bubbles, Draw, Gaussian, Law, Lineup, Noise, PatchWeights, Patches, Shown, StimulusSet,
};
use revcor_core::observer::spots;
use revcor_core::random::{Generator, Key};
use revcor_core::{Shape, dot};

const SIDE: usize = 32;
const STIMULI: u32 = 120;
const RUNS_PER_SET: u32 = 100;
/// A shared template, and those in which individuals differ.
const TEMPLATES: [[f64; 2]; 5] = [[16.0, 22.0], [11.0, 13.0], [21.0, 13.0], [16.0, 7.0], [5.0, 26.0]];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sinusoid,
    Gabor,
    White,
    Bubbles,
}

/// How one person answers.
#[derive(Clone, Copy)]
struct Habits {
    /// The weights of the shared template and, as a standard deviation, of the others.
    shared: f64,
    own: f64,
    key_bias: f64,
    repeat: f64,
    /// The share of the stimuli that they get through.
    done: f64,
    /// Whether sides are random and logged. Otherwise they alternate along that order, and are not.
    logs_sides: bool,
    bubbles: usize,
}

const BLIND: Habits =
    Habits { shared: 0.0, own: 0.0, key_bias: 0.8, repeat: 0.0, done: 1.0, logs_sides: true, bubbles: 6 };
const UNLOGGED: Habits = Habits { logs_sides: false, ..BLIND };
const SEEING: Habits = Habits { shared: 1.0, own: 0.5, key_bias: 0.3, ..BLIND };

#[derive(Clone)]
pub struct World {
    kind: Kind,
    noise: Arc<Noise>,
    /// The stimuli, in the order that everyone sees them.
    order: Vec<u32>,
    templates: Vec<Vec<f32>>,
    /// Each stimulus's match with each template, as a z.
    matches: Vec<Vec<f64>>,
}

/// Each person's trials, with the score of each set of them.
type People = Vec<Vec<(f64, Vec<Record>)>>;

pub struct Scenario {
    pub name: &'static str,
    kind: Kind,
    make: fn(&World, &mut Generator) -> People,
}

const fn scenario(name: &'static str, kind: Kind, make: fn(&World, &mut Generator) -> People) -> Scenario {
    Scenario { name, kind, make }
}

pub const SCENARIOS: &[Scenario] = &[
    scenario("Pairs, one person: a favourite key, and runs", Kind::Sinusoid, |world, chance| {
        world.groups(&[(1, Habits { repeat: 0.6, ..BLIND })], chance)
    }),
    scenario("Pairs, one person: Gabor noise; stops after 30 trials", Kind::Gabor, |world, chance| {
        world.groups(&[(1, Habits { done: 0.25, ..UNLOGGED })], chance)
    }),
    scenario("Brief-RC, one person: a favourite place", Kind::Sinusoid, |_, chance| {
        vec![vec![(0.0, brief(chance))]]
    }),
    scenario("Ratings, one person: skewed and drifting, each image twice", Kind::Sinusoid, |_, chance| {
        vec![vec![(0.0, ratings(chance))]]
    }),
    scenario(
        "Pairs, 12 people: shared stimuli and key bias, sides not logged",
        Kind::Sinusoid,
        |world, chance| world.groups(&[(12, UNLOGGED)], chance),
    ),
    scenario("Pairs, 12 people: the same, and most stop early", Kind::Sinusoid, |world, chance| {
        (0..12)
            .map(|person| {
                vec![(
                    0.0,
                    world.person(Habits { done: 1.0 / (1.0 + f64::from(person)), ..UNLOGGED }, chance),
                )]
            })
            .collect()
    }),
    scenario("Pairs, 12 people: white noise, shared key bias", Kind::White, |world, chance| {
        world.groups(&[(12, UNLOGGED)], chance)
    }),
    scenario("Difference, 10 and 10: templates vary between people", Kind::Sinusoid, |world, chance| {
        world.groups(&[(10, SEEING), (10, SEEING)], chance)
    }),
    scenario("Difference, 5 and 15: the five stop early", Kind::Sinusoid, |world, chance| {
        world.groups(&[(5, Habits { done: 0.3, ..SEEING }), (15, SEEING)], chance)
    }),
    scenario("Difference, 5 and 15: the five vary more", Kind::Sinusoid, |world, chance| {
        world.groups(
            &[
                (5, Habits { shared: 0.0, own: 1.0, ..SEEING }),
                (15, Habits { shared: 0.0, own: 0.2, ..SEEING }),
            ],
            chance,
        )
    }),
    scenario(
        "Difference, 8 and 8: opposite key biases, sides not logged",
        Kind::Sinusoid,
        |world, chance| world.groups(&[(8, UNLOGGED), (8, Habits { key_bias: -0.8, ..UNLOGGED })], chance),
    ),
    scenario("Difference, three groups of 6", Kind::Sinusoid, |world, chance| {
        world.groups(&[(6, SEEING); 3], chance)
    }),
    scenario(
        "Difference, within 12: each condition has half the stimuli",
        Kind::Sinusoid,
        |world, chance| {
            let halves = |records: Vec<Record>| {
                records
                    .chunks(records.len() / 2)
                    .zip([0.0, 1.0])
                    .map(|(half, score)| (score, half.to_vec()))
                    .collect()
            };
            (0..12).map(|_| halves(world.person(SEEING, chance))).collect()
        },
    ),
    scenario("Difference, 20 people: a skewed number", Kind::Sinusoid, |world, chance| {
        (0..20).map(|_| vec![(chance.normal().exp(), world.person(SEEING, chance))]).collect()
    }),
    scenario("Difference, 8 and 8: white noise", Kind::White, |world, chance| {
        world.groups(&[(8, SEEING), (8, SEEING)], chance)
    }),
    scenario(
        "Difference, 5 and 12: Bubbles; the five need more, and stop early",
        Kind::Bubbles,
        |world, chance| {
            world.groups(&[(5, Habits { bubbles: 15, done: 0.5, ..SEEING }), (12, SEEING)], chance)
        },
    ),
];

fn trial(draw: Draw) -> Trial {
    Trial { signal: None, category: None, level: 0.0, draw, plan: None }
}

fn brief(chance: &mut Generator) -> Vec<Record> {
    let record = |first: u32| {
        let mut images: Vec<Shown> =
            (first..first + 3).flat_map(|row| [false, true].map(|negated| Shown { row, negated })).collect();
        chance.shuffle(&mut images);
        let place = if chance.uniform() < 0.5 { 0 } else { chance.below(images.len()) as u32 };
        Record::new(trial(Draw::Lineup(Lineup { images: images.into(), is_placed: true })), place)
    };
    (0..STIMULI).step_by(3).map(record).collect()
}

fn ratings(chance: &mut Generator) -> Vec<Record> {
    let record = |number: u32| {
        let rating = (chance.normal().exp() + f64::from(number) / 100.0).ceil().min(7.0);
        Record::of_value(
            trial(Draw::Lineup(Lineup::single(Shown { row: number % STIMULI, negated: false }))),
            rating as f32,
        )
    };
    (0..2 * STIMULI).map(record).collect()
}

impl World {
    fn new(kind: Kind, key: Key) -> Self {
        let (shape, order) = (Shape::new(SIDE, SIDE).unwrap(), (0..STIMULI).collect());
        let templates: Vec<Vec<f32>> = TEMPLATES.iter().map(|&place| spots(shape, &[place], 2.0)).collect();
        let law = match kind {
            Kind::Bubbles => {
                return Self {
                    kind,
                    noise: Noise::Bubbles(Bubbles::new(shape, 3.0).unwrap()).into(),
                    order,
                    templates,
                    matches: Vec::new(),
                };
            }
            Kind::White => Law::Gaussian(Gaussian::white(shape, 0.2).unwrap(), key),
            _ => Law::Patches(
                Patches::new(shape, 4, (kind == Kind::Gabor).then_some(3.0)).unwrap(),
                PatchWeights::Seeded(key),
            ),
        };
        let (set, mut field) = (StimulusSet::new(law, STIMULI as usize).unwrap(), vec![0.0; shape.samples()]);
        let matches = templates.iter().map(|template| {
            let matches = (0..STIMULI).map(|row| {
                set.fill(row, &mut field);
                f64::from(dot(&field, template))
            });
            let matches: Vec<f64> = matches.collect();
            let sd = (matches.iter().map(|value| value * value).sum::<f64>() / f64::from(STIMULI)).sqrt();
            matches.iter().map(|value| value / sd).collect()
        });
        Self { kind, matches: matches.collect(), noise: Noise::Set(set).into(), order, templates }
    }

    fn person(&self, habits: Habits, chance: &mut Generator) -> Vec<Record> {
        let weights: Vec<f64> = (0..TEMPLATES.len())
            .map(|index| if index == 0 { habits.shared } else { habits.own * chance.normal() })
            .collect();
        let (key, mut last) = (Key::named(chance.below(1 << 30) as u64, "masks"), 0);
        let record = |number: u32| {
            if let Noise::Bubbles(bubbles) = &*self.noise {
                let centres = bubbles.draw(key.at(number), habits.bubbles);
                let seen = |template: &Vec<f32>| {
                    centres
                        .iter()
                        .map(|centre| f64::from(template[centre.y as usize * SIDE + centre.x as usize]))
                        .sum::<f64>()
                };
                // Those who get more bubbles make less of each, as a staircase would have it.
                let gain = 3.0 * (6.0 / habits.bubbles as f64).sqrt();
                let evidence: f64 = self
                    .templates
                    .iter()
                    .zip(&weights)
                    .map(|(template, weight)| gain * weight * seen(template))
                    .sum();
                return Record {
                    correct: Some(evidence + chance.normal() > 0.0),
                    response: None,
                    ..Record::new(trial(Draw::Centres(centres)), 0)
                };
            }
            let row = self.order[number as usize];
            let is_left = if habits.logs_sides { chance.uniform() < 0.5 } else { number.is_multiple_of(2) };
            let appeal: f64 = self
                .matches
                .iter()
                .zip(&weights)
                .map(|(matches, weight)| weight * matches[row as usize])
                .sum();
            if chance.uniform() >= habits.repeat {
                last = u32::from(
                    if is_left { appeal } else { -appeal } + habits.key_bias + chance.normal() < 0.0,
                );
            }
            let place = if habits.logs_sides || is_left { last } else { 1 - last };
            Record::new(trial(Draw::Lineup(Lineup::pair(row, habits.logs_sides.then_some(is_left)))), place)
        };
        let trials = if self.kind == Kind::Bubbles { 2 * STIMULI } else { STIMULI };
        (0..(habits.done * f64::from(trials)) as u32).map(record).collect()
    }

    fn groups(&self, groups: &[(usize, Habits)], chance: &mut Generator) -> People {
        let members = groups
            .iter()
            .zip(0..)
            .flat_map(|(&(size, habits), score)| std::iter::repeat_n((f64::from(score), habits), size));
        members.map(|(score, habits)| vec![(score, self.person(habits, chance))]).collect()
    }
}

/// One contrast for a number or two levels, and one for each pair of three.
fn contrasts(people: &People) -> Vec<Contrast<'_>> {
    let without = |left_out: f64| -> Contrast<'_> {
        let kept = people.iter().filter(|cells| cells[0].0 != left_out);
        kept.map(|cells| cells.iter().map(|(score, records)| Cell { score: *score, records }).collect())
            .collect()
    };
    if people.iter().any(|cells| cells[0].0 == 2.0) {
        [0.0, 1.0, 2.0].map(without).into()
    } else {
        vec![without(-1.0)]
    }
}

/// In how many of `runs` studies the test passes, a map is marked, and either happens.
pub fn false_alarms(scenario: &Scenario, runs: std::ops::Range<u32>) -> [usize; 3] {
    let mut counts = [0; 3];
    for first in runs.clone().step_by(RUNS_PER_SET as usize) {
        let key = Key::named(u64::from(first), scenario.name);
        let world = World::new(scenario.kind, key.branch("stimuli"));
        let pilots: Vec<Vec<Record>> = (0..25)
            .map(|number| world.person(BLIND, &mut key.branch("pilot").at(number).generator()))
            .collect();
        let pilots: Vec<&[Record]> = pilots.iter().map(Vec::as_slice).collect();
        let dataset = Dataset {
            noise: &world.noise,
            categories: if scenario.kind == Kind::Bubbles { 0 } else { 2 },
            participants: &pilots,
        };
        let face = spots(world.noise.shape(), &[[10.5, 13.0], [20.5, 13.0]], 2.0);
        let options =
            Options { seed: u64::from(first), face: Some(face), two_sided: true, ..Options::default() };
        let analysis = Analysis::new(&dataset, &options, &|_| ()).unwrap();
        let alarms = (first..runs.end.min(first + RUNS_PER_SET)).into_par_iter().map(|run| {
            let (mut world, mut chance) = (world.clone(), key.at(run).generator());
            chance.shuffle(&mut world.order);
            let people = (scenario.make)(&world, &mut chance);
            let found: Vec<Findings> = if scenario.name.starts_with("Difference") {
                analysis
                    .compare(&contrasts(&people))
                    .unwrap()
                    .into_iter()
                    .map(|difference| difference.findings)
                    .collect()
            } else {
                vec![
                    analysis
                        .pool(&people.iter().map(|cells| cells[0].1.as_slice()).collect::<Vec<_>>(), "")
                        .unwrap(),
                ]
            };
            let signal = found.iter().any(|findings| findings.verdict.found_signal());
            let marked = found.iter().flat_map(|findings| &findings.maps).any(|map| map.tested.has_marks());
            [signal, marked, signal || marked]
        });
        alarms.collect::<Vec<_>>().iter().for_each(|alarms| {
            counts.iter_mut().zip(alarms).for_each(|(count, &alarm)| *count += usize::from(alarm))
        });
    }
    counts
}
