//! The tables of docs/false-alarms.md, row by row.

use std::process::ExitCode;

use crate::alarms::{BATCH, Row, Tally, sections};
use crate::header;

/// The most percent of the first runs, and of five times as many fresh ones.
const LIMITS: [f64; 2] = [6.5, 5.8];
/// The quick form has the batches before this one.
const FIRST_BATCH: u32 = 100;

fn percent(tally: Tally) -> f64 {
    f64::from(100 * tally.alarms) / f64::from(tally.runs)
}

/// A row's cells, and whether they are within the limits.
fn measured(row: &Row, runs: u32, has_limit: bool) -> (Vec<String>, bool) {
    let first = row.measure(FIRST_BATCH, runs);
    let is_over = |tally: Tally| has_limit && percent(tally) > LIMITS[0];
    let again = first
        .iter()
        .any(|&tally| is_over(tally))
        .then(|| row.measure(FIRST_BATCH + runs.div_ceil(BATCH), 5 * runs));
    let mut holds = true;
    let cell = |(column, &tally): (usize, &Tally)| match (&again, tally.runs) {
        (_, 0) => String::new(),
        (Some(again), _) if is_over(tally) => {
            let passes = percent(again[column]) <= LIMITS[1];
            holds &= passes;
            format!(
                "**{:.1}%**, then {:.2}%{}",
                percent(tally),
                percent(again[column]),
                if passes { "" } else { ": **fails**" }
            )
        }
        (_, tested) if tested < runs => format!("{:.1}% of {tested}", percent(tally)),
        _ => format!("{:.1}%", percent(tally)),
    };
    (first.iter().enumerate().map(cell).collect(), holds)
}

pub fn print(runs: u32, only: &str) -> ExitCode {
    let mut all_hold = true;
    for mut section in sections() {
        section.rows.retain(|row| section.title.contains(only) || row.name.contains(only));
        if section.rows.is_empty() {
            continue;
        }
        println!("\n## {}\n", section.title);
        header(&[&["Study"], section.columns].concat());
        for row in &section.rows {
            let (cells, holds) = measured(row, runs, section.has_limit);
            println!("| {} | {} |", row.name, cells.join(" | "));
            all_hold &= holds;
        }
    }
    if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
