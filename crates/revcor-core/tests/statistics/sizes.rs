//! The intervals of strengths and similarities, against people whose images are known. `--nocapture` prints the table,
//! and `REVCOR_RUNS` sets its runs.

use rayon::prelude::*;
use revcor_core::{
    Analysis, Dataset, Draw, Gaussian, Generator, Interval, Key, Lineup, Noise, NoiseModel, Options, Patches,
    Record, Supply, algebra, correlation, spots,
};

use crate::models::{Rows, bare, seed, slices, square};

const STIMULI: u32 = 300;
const SIDE: usize = 16;
/// The SD of the weights of two further templates from person to person.
const OWN: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    White,
    Sinusoid,
    Imported,
}

#[derive(Clone, Copy, Debug)]
struct Design {
    kind: Kind,
    people: usize,
    is_within: bool,
    /// The correlation between the two sides' templates.
    likeness: f64,
    internal: f64,
}

struct Stimuli {
    noise: Noise,
    /// Each stimulus's match with four filters, which are uncorrelated and have a variance of 1.
    matches: Vec<Vec<f64>>,
}

/// The four filters, and each one's covariance with every sample over the noise's SD.
fn filters(kind: Kind) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
    let places = [[4.0, 4.0], [11.0, 4.0], [7.5, 11.0], [2.0, 13.0]];
    let mut filters =
        Vec::from_iter(places.map(|place| algebra::scaled(&spots(square(SIDE), &[place], 1.5), 1.0)));
    let (mut covariance, many) = (vec![vec![0.0; SIDE * SIDE]; SIDE * SIDE], 40_000);
    if kind == Kind::Sinusoid {
        let noise = noise(kind, Key::named(0, "law"), many);
        (0..many).for_each(|row| {
            algebra::add_outer(
                &mut covariance,
                &algebra::scaled(&field(&noise, row), f64::from(many).powf(-0.5)),
            )
        });
    } else {
        (0..SIDE * SIDE).for_each(|sample| covariance[sample][sample] = 0.04);
    }
    let sd = ((0..SIDE * SIDE).map(|sample| covariance[sample][sample]).sum::<f64>() / (SIDE * SIDE) as f64)
        .sqrt();
    let mut images = Vec::<Vec<f64>>::new();
    for number in 0..filters.len() {
        let (earlier, own) = filters.split_at_mut(number);
        for (filter, image) in earlier.iter().zip(&images) {
            let along = sd * algebra::dot(image, &own[0]);
            algebra::add_scaled(&mut own[0], -along, filter);
        }
        own[0] = algebra::scaled(
            &own[0],
            algebra::dot(&algebra::project(&covariance, &own[0]), &own[0]).powf(-0.5),
        );
        images.push(algebra::scaled(&algebra::project(&covariance, &own[0]), sd.recip()));
    }
    (filters, images)
}

fn noise(kind: Kind, key: Key, rows: u32) -> Noise {
    let set = |noise: Noise| noise.supplied(Supply::Seeded(key, rows as usize)).unwrap();
    let white = || set(Gaussian::white(square(SIDE), 0.2).unwrap().into());
    match kind {
        Kind::White => white(),
        Kind::Sinusoid => set(Noise::new(NoiseModel::Patches(Patches::new(square(SIDE), 3, None).unwrap()))),
        Kind::Imported => {
            let white = white();
            Noise::new(NoiseModel::Imported(Box::new(Rows(
                square(SIDE),
                (0..rows).map(|row| field(&white, row)).collect(),
            ))))
        }
    }
}

fn field(noise: &Noise, row: u32) -> Vec<f32> {
    let mut field = vec![0.0; SIDE * SIDE];
    noise.field(&Draw::Row { index: row, negated: false }, &mut field).unwrap();
    field
}

impl Design {
    fn weights(self, side: usize) -> [f64; 2] {
        if side == 0 { [1.0, 0.0] } else { [self.likeness, (1.0 - self.likeness.powi(2)).sqrt()] }
    }

    /// A person's two further weights. One person alone is the population.
    fn quirks(self, chance: &mut Generator) -> [f64; 2] {
        [(); 2].map(|()| if self.people > 1 { OWN * chance.normal() } else { 0.0 })
    }

    /// The correlation of a yes or no with a filter's match, for each unit of its weight.
    fn gain(self, quirks: [f64; 2]) -> f64 {
        (2.0 / std::f64::consts::PI / (1.0 + algebra::dot(&quirks, &quirks) + self.internal.powi(2))).sqrt()
    }

    /// The first side's strength, the difference's, the sides' similarity, and the first's with a picture.
    fn measured(self, stimuli: &Stimuli, picture: &[f32], key: Key) -> [Option<Interval>; 4] {
        let mut chance = key.generator();
        let quirks = Vec::from_iter((0..2 * self.people).map(|_| self.quirks(&mut chance)));
        let who =
            |side: usize, person: usize| if self.is_within { person } else { side * self.people + person };
        let mut session = |side: usize, person: usize| {
            let weights = [self.weights(side), quirks[who(side, person)]].concat();
            let answer = |(matches, index): (&Vec<f64>, u32)| {
                let says_no = algebra::dot(matches, &weights) + self.internal * chance.normal() < 0.0;
                let draw = if self.kind == Kind::Sinusoid {
                    Draw::Lineup(Lineup::pair(index, Some(true)))
                } else {
                    Draw::Row { index, negated: false }
                };
                Record::new(bare(draw), says_no.into())
            };
            Vec::from_iter(stimuli.matches.iter().zip(0..).map(answer))
        };
        let sessions = Vec::from_iter(
            (0..2 * self.people).map(|number| session(number / self.people, number % self.people)),
        );
        let participants = slices(&sessions);
        let options = Options { seed: seed(key), smoothing: Some(vec![0.0]), ..Options::default() };
        let analysis = Analysis::new(
            &Dataset { noise: &stimuli.noise, categories: 2, participants: &participants },
            &options,
            &|_| (),
        )
        .unwrap();
        let members = [0, 1].map(|side| {
            let mut members =
                analysis.pool(&participants[side * self.people..][..self.people], "side").unwrap().1;
            members.iter_mut().for_each(|member| member.person = who(side, member.person));
            members
        });
        let all = analysis.sizes().unwrap();
        let (sizes, picture) = (&all[0], analysis.reference(&all, 0, picture).unwrap());
        let [a, b] = members.each_ref().map(|members| sizes.image(members).unwrap());
        let [first, second, fixed] = [&a, &b, &picture].map(|image| sizes.pattern(image));
        let with = |other: Option<_>| Some(sizes.similarity(first.as_ref()?, &other?));
        [
            Some(sizes.strength(&[(1.0, &a)])),
            Some(sizes.strength(&[(1.0, &a), (-1.0, &b)])),
            with(second),
            with(fixed),
        ]
    }
}

#[test]
fn intervals_cover_strengths_and_similarities() {
    let runs: u32 = std::env::var("REVCOR_RUNS").map_or(60, |runs| runs.parse().unwrap());
    let two = Design { kind: Kind::White, people: 1, is_within: false, likeness: 0.6, internal: 1.0 };
    let designs = [
        two,
        Design { internal: 0.5, ..two },
        Design { internal: 2.0, ..two },
        Design { people: 6, ..two },
        Design { people: 12, is_within: true, ..two },
        Design { people: 20, likeness: 1.0, ..two },
        Design { kind: Kind::Sinusoid, ..two },
        Design { kind: Kind::Sinusoid, people: 12, ..two },
        Design { kind: Kind::Imported, ..two },
        Design { kind: Kind::Imported, people: 8, is_within: true, ..two },
    ];
    let mut missed = Vec::new();
    for design in designs {
        let ((filters, images), mut chance) = (filters(design.kind), Key::named(0, "population").generator());
        let gain = (0..100_000).map(|_| design.gain(design.quirks(&mut chance))).sum::<f64>() / 100_000.0;
        let image = |weights: &[f64]| {
            Vec::from_iter(algebra::combine(&images, weights).iter().map(|value| (gain * value) as f32))
        };
        let [a, b] = [0, 1].map(|side| image(&design.weights(side)));
        let (picture, difference) =
            (image(&[1.0, 0.0, 1.0]), Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a - b)));
        let strength = |image: &[f32]| (algebra::dot(image, image) / image.len() as f64).sqrt();
        let truths =
            [strength(&a), strength(&difference), correlation(&a, &b).min(1.0), correlation(&a, &picture)];
        let run = |run: u32| {
            let key = Key::named(run.into(), &format!("{design:?}"));
            let noise = noise(design.kind, key.branch("stimuli"), STIMULI);
            let matches = (0..STIMULI).map(|row| algebra::project(&filters, &field(&noise, row))).collect();
            design.measured(&Stimuli { noise, matches }, &picture, key)
        };
        let found: Vec<_> = (0..runs).into_par_iter().map(run).collect();
        for (which, name) in
            ["strength", "difference", "similarity", "with a picture"].into_iter().enumerate()
        {
            let given = Vec::from_iter(found.iter().filter_map(|run| run[which]));
            let covers = given
                .iter()
                .filter(|own| own.low - 1e-6 <= truths[which] && truths[which] <= own.high + 1e-6)
                .count();
            let (share, median) = (covers as f64 / given.len() as f64, |of: fn(&Interval) -> f64| {
                revcor_core::median(given.iter().map(|own| of(own) as f32)).unwrap_or(0.0)
            });
            println!(
                "{design:?}, {name}: {share:.3} of {}; truth {:.3}, median {:.3}, width {:.3}",
                given.len(),
                truths[which],
                median(|own| own.value),
                median(|own| own.high - own.low)
            );
            // Three standard errors below 95%, which is 93% in 1,000 runs.
            if share < 0.95 - 3.0 * (0.95 * 0.05 / given.len() as f64).sqrt() {
                missed.push(format!("{design:?}, {name}"));
            }
            // An endless interval would cover too.
            assert!(design.people == 1 || which != 0 || median(|own| own.low) > 0.0);
        }
    }
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn intervals_cover_the_true_d_of_ratings() {
    const RUNS: u32 = 300;
    for row in crate::alarms::ratings::intervals().rows {
        let misses = f64::from(row.measure(0, RUNS)[0].alarms) / f64::from(RUNS);
        assert!(misses <= 0.05 + 3.0 * (0.95 * 0.05 / f64::from(RUNS)).sqrt(), "{}: {misses}", row.name);
    }
}
