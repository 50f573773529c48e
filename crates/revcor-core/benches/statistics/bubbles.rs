//! Prints the figures of docs/bubbles.md. The observer of photographs needs `../shared`.

use rayon::prelude::*;
use revcor_core::{Bubbles, Key, LatticeCorrelator, Noise, Picture, SamplingMethod, Shape, Signal, Task};

use crate::alarms::regions::{self, EYES, HALVES, MIRRORED, THIRD, TIME, TIME_WITH_PAUSES, USUAL};
use crate::models::lattice::{
    APART, CATEGORIES, Geometry, Observer, PAIRS, guessing, human, leak, phi, td_power, unequal,
};

const RUNS: u32 = 24;

fn faces(geometry: &Geometry) -> Option<Observer> {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/faces/expressions");
    let (shape, mut signals) = (Shape::new(240, 375).ok()?, Vec::new());
    for (category, name) in (0..).zip(["happy", "surprised", "disgusted", "angry", "neutral"]) {
        let mut files: Vec<_> =
            folder.join(name).read_dir().ok()?.flatten().map(|file| file.path()).collect();
        files.sort();
        for file in files {
            let levels = image::open(file).expect("an image").into_luma8();
            signals.push(Signal { category, picture: Picture::from_levels(shape, &levels) });
        }
    }
    let task = Task::new(Noise::from(Bubbles::new(shape, 16.0).ok()?), CATEGORIES, signals, None).ok()?;
    let model = LatticeCorrelator::new(&task, &geometry.cells);
    Some(Box::new(move |mask, category, chance| f64::from(model.is_correct(3.7, mask, category, chance))))
}

fn ideal([first, second]: [f64; 2], _: u32) -> f64 {
    let sensitivity = 5.0 * (first + second).sqrt();
    let term = |t: f64| (-0.5 * t * t).exp() * phi(t + sensitivity).powi(4);
    (-10..=10).map(|step| term(0.5 * f64::from(step))).sum::<f64>() * 0.5 / std::f64::consts::TAU.sqrt()
}

fn compare(name: &str, geometry: &Geometry, observer: &Observer, longest: usize, seed: u64) -> f64 {
    let [classic, ours] = [(SamplingMethod::Classic, 4 * longest), (SamplingMethod::Uniform, longest)].map(
        |(method, trials)| {
            let key = Key::named(seed, name).branch(method.name());
            geometry.trials_to_truth(method, observer, (RUNS, trials), key).unwrap_or(f64::NAN)
        },
    );
    println!("| {name} | {classic:.0} | {ours:.0} | {:.1} |", classic / ours);
    classic / ours
}

fn trials_to_truth(seed: u64) {
    println!("| Observer | Classic | Default | Times fewer |\n|---|---|---|---|");
    let (papers, square) = (Geometry::papers(), Geometry::new(160, 160, 7.0, 7));
    let both = |[a, b]: [f64; 2], _| guessing(0.98 * phi((a.min(b) - 0.15) / 0.07));
    let diffuse = |[a, b]: [f64; 2], _| guessing(0.98 * phi(((a + b) / 2.0 - 0.15) / 0.05));
    let observers = [
        ("`faces`", faces(&papers), 6000),
        ("`ideal`", Some(papers.observer(PAIRS, (12.0, 2), ideal)), 2000),
        ("`human`", Some(papers.observer(PAIRS, (12.0, 1), human)), 2000),
        ("`both`", Some(papers.observer(PAIRS, (12.0, 1), both)), 2000),
        ("`diffuse`", Some(papers.observer(PAIRS, (40.0, 1), diffuse)), 2000),
    ];
    let gains: Vec<f64> = observers
        .iter()
        .filter_map(|(name, observer, longest)| {
            Some(compare(name, &papers, observer.as_ref()?, *longest, seed))
        })
        .collect();
    let mean = gains.iter().product::<f64>().powf(1.0 / gains.len() as f64);
    println!("| Geometric mean of these {} | | | {mean:.1} |", gains.len());

    let either = |[a, b]: [f64; 2], _| guessing(0.9 * phi((a.max(b) - 0.2) / 0.1));
    compare("`either`", &papers, &papers.observer(PAIRS, (18.0, 1), either), 3000, seed);
    let triples =
        std::array::from_fn(|category| [0, 1, 3].map(|step| APART[(category + step) % APART.len()]));
    let three = |[a, b, c]: [f64; 3], _| guessing(0.97 * phi((0.5 * a + 0.3 * b + 0.2 * c - 0.12) / 0.1));
    compare("`three`", &papers, &papers.observer(triples, (14.0, 1), three), 4000, seed);
    compare("`human`, 160 × 160, σ = 7", &square, &square.observer(PAIRS, (12.0, 1), human), 3000, seed);
    compare("`either`, 160 × 160, σ = 7", &square, &square.observer(PAIRS, (18.0, 1), either), 4000, seed);
}

/// How often a faint region is marked, in 1,000 studies.
fn power(seed: u64) {
    let faint = regions::Observer { gain: 0.15, ..USUAL };
    let timed = regions::Observer { answer: TIME, gain: 0.12, two_sided: true, ..USUAL };
    println!("| Study | Marked |\n|---|---|");
    for (name, observer, sign) in [
        ("A spot", faint, 1),
        ("A spot; bubbles in one half", regions::Observer { placing: HALVES, ..faint }, 1),
        ("A spot; mirrored pairs", regions::Observer { placing: MIRRORED, ..faint }, 1),
        ("Both eyes", regions::Observer { region: EYES, gain: 0.2, ..USUAL }, 1),
        ("A third of the image", regions::Observer { region: THIRD, gain: 0.3, ..USUAL }, 1),
        ("A spot shortens a response time", timed, -1),
        (
            "The same, with pauses on 1% of trials",
            regions::Observer { answer: TIME_WITH_PAUSES, ..timed },
            -1,
        ),
    ] {
        let is_found = |run: &u32| {
            let findings = observer.findings(Key::named(seed, name).at(*run).branch("run"));
            let mut marks = findings.maps[0].tested.significant.iter().zip(regions::pixels(observer.region));
            marks.any(|(&mark, used)| used && mark == sign)
        };
        println!("| {name} | {:.1}% |", (0..1000).into_par_iter().filter(is_found).count() as f64 / 10.0);
    }
    println!();
}

pub fn print(seed: u64) {
    power(seed);
    trials_to_truth(seed);
    println!(
        "\nTD finds a feature in {:.1}% of categories.",
        100.0 * td_power(100, Key::named(seed, "power"))
    );
    for (name, uses) in [("each its own region", [0, 1, 2, 3, 4]), ("four share a region", [0, 0, 0, 0, 4])] {
        for trials in [500, 3000] {
            let [leaked, marked] =
                leak(uses, (100, trials), Key::named(seed, name)).map(|share| 100.0 * share);
            println!(
                "Leak, {name}, {trials} trials: {leaked:.1}% of the own peak; z marks it in {marked:.0}%."
            );
        }
    }
    for (name, shares) in ["easy", "hard"].iter().zip(unequal((100, 4500), Key::named(seed, "unequal"))) {
        let [marked, accounted_for] = shares.map(|share| 100.0 * share);
        println!("A very {name} category: marked in {marked:.0}%; marked or flagged in {accounted_for:.0}%.");
    }
}
