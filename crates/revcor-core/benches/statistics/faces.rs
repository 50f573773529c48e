//! What the estimate of a face makes of one-sided and of outer parts.

use rayon::prelude::*;
use revcor_core::{Key, correlation, median};

use crate::header;
use crate::models::faces::{EYES, FaceStudy, HAIRLINE, JAW, SMILE, SMIRK, drawn, strength, twin};

pub fn print(runs: u64) {
    let study = FaceStudy::new(|_, _| 1.0);
    header(&["Beside the eyes", "Trials", "r", "Its strength", "Drawn on both sides"]);
    for (name, part) in [("A smirk", SMIRK), ("A smile", SMILE), ("A jaw", JAW), ("A hairline", HAIRLINE)] {
        for trials in [300, 1000] {
            let truth = drawn(|x, y| EYES(x, y) + part(x, y));
            let run = |run| {
                let estimate = study.estimate(part, trials, Key::named(run, name).at(trials).branch("run"));
                let ratio = strength(&estimate, part) / strength(&estimate, EYES);
                [
                    correlation(&estimate, &truth),
                    ratio.into(),
                    f64::from((0.5..2.0).contains(&twin(&estimate))),
                ]
            };
            let runs: Vec<[f64; 3]> = (0..runs).into_par_iter().map(run).collect();
            let mean = |column: usize| runs.iter().map(|run| run[column]).sum::<f64>() / runs.len() as f64;
            let ratio = median(runs.iter().map(|run| run[1] as f32)).unwrap_or(f32::NAN);
            let both =
                if name.starts_with("A sm") { format!("{:.1}%", 100.0 * mean(2)) } else { String::new() };
            println!("| {name} | {trials} | {:.2} | {ratio:.2} | {both} |", mean(0));
        }
    }
}
