//! Measures the stopping rule, and prints Markdown tables. Arguments: `precision`, or else the number of runs for
//! false alarms, the first run's seed, and a word that the designs' names must have.

#[path = "../tests/stopped/mod.rs"]
mod stopped;

use revcor_core::Shape;
use revcor_core::noise::{Gaussian, Spectrum};
use revcor_core::observer::spots;
use revcor_core::random::Key;
use stopped::{DESIGNS, bubbles, categories, eyes_and_mouth, faces, false_alarms, features};

fn precision() {
    let (shape, key) = (Shape::new(48, 48).unwrap(), Key::named(2, "precision"));
    let in_white =
        |template: Vec<f32>| categories(Gaussian::white(shape, 0.2).unwrap(), &template, Vec::new());
    let blob = spots(shape, &[[22.0, 26.0]], 6.0);
    let stripes = (0..).zip(&blob).map(|(i, weight)| weight * (0.8 * (i % 48) as f32).sin()).collect();
    let ring = (0..48 * 48)
        .map(|i| f32::from((((i % 48) as f32 - 24.0).hypot((i / 48) as f32 - 24.0) - 14.0).abs() < 1.5));
    let pink =
        Gaussian::filtered(shape, 0.15, &Spectrum { exponent: Some(1.0), ..Spectrum::default() }).unwrap();
    let studies = [
        ("White noise: three spots", in_white(eyes_and_mouth(48)), [0.6, 0.8]),
        ("White noise: a thin ring", in_white(ring.collect()), [0.6, 0.8]),
        ("White noise: a Gabor", in_white(stripes), [0.6, 0.8]),
        ("Pink noise: three spots", categories(pink, &eyes_and_mouth(48), Vec::new()), [0.6, 0.8]),
        ("Two images, sinusoid noise on a face", faces(128, 20_000, key), [0.8, 0.9]),
        ("Features", features(key), [0.9, 0.97]),
        ("Bubbles", bubbles(key), [0.8, 0.9]),
    ];
    println!("| Study | Stated | Trials | Reached | Stopped early |\n|---|---|---|---|---|");
    for (name, study, targets) in studies {
        for target in targets {
            let [trials, accuracy, stopped] = study.reached(target, (20, 6000));
            println!("| {name} | {target} | {trials:.0} | {accuracy:.2} | {:.0}% |", 100.0 * stopped);
        }
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if arguments == ["precision"] {
        return precision();
    }
    let number = |index: usize, default: u32| {
        arguments.get(index).map_or(default, |text| text.parse().expect("a number"))
    };
    let (runs, first, word) = (number(0, 1000), number(1, 1000), arguments.get(2).map_or("", String::as_str));
    println!(
        "| {runs} runs | No template: stopped early | person | group | False marks: person | group | False difference | Trials |\n\
         |---|---|---|---|---|---|---|---|"
    );
    for design in DESIGNS.iter().filter(|design| design.0.contains(word)) {
        let counts = false_alarms(design, first..first + runs);
        let shares = counts.blind[1..].iter().chain(&counts.seeing);
        let shares: Vec<String> =
            shares.map(|&count| format!("{:.1}%", 100.0 * count as f64 / f64::from(runs))).collect();
        let [early, late] = counts.trials.map(|trials| trials / runs as usize);
        println!(
            "| {} | {} of {} | {} | {early} and {late} |",
            design.0,
            counts.blind[0],
            3 * runs,
            shares.join(" | ")
        );
    }
}
