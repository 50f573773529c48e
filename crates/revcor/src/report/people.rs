//! Each participant.

use revcor_core::analysis::Findings;
use revcor_core::infer::ALPHA;

use super::page::{Cell, Page, data_uri};
use super::{Backdrops, map_name, sample_word};
use crate::figure::{MapFigure, colour_bar};
use crate::results::cohort::{Cohort, Person};
use crate::results::maps::Z_LIMIT;
use crate::wording::{count, list, p_value, percent, rounded, thousands};
use crate::{Result, Study};

/// These keep a report small enough to send. The files have everyone.
const MOST_THUMBNAILS: usize = 400;
const MOST_ROWS: usize = 2000;

/// Small figures of the maps of participant `number`, all on one scale.
pub(crate) fn thumbnails(
    study: &Study,
    backdrops: &Backdrops,
    findings: &Findings,
    number: usize,
) -> Vec<String> {
    let maps = findings.maps.iter().filter(|_| (number + 1) * findings.maps.len() <= MOST_THUMBNAILS);
    maps.map(|map| {
        let figure = MapFigure {
            title: "",
            unit: "z",
            shape: study.design.shape(),
            values: map.tested.tested_z(),
            paint: backdrops.paint(map.category),
            limit: Some(Z_LIMIT),
            marks: Some(&map.tested.significant),
        };
        data_uri(&figure.thumbnail())
    })
    .collect()
}

pub(super) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort) -> Result<()> {
    page.heading("Each participant");
    let people = &cohort.people;
    if people.len() > 1 {
        let detected = people.iter().filter(|person| person.summary.verdict.found_signal()).count();
        page.text(format!(
            "A signal is detected in {} of {}; chance alone would give about {}. Someone with none detected may well have been attentive, so that is no reason to exclude them.",
            thousands(detected),
            cohort.who(),
            rounded(ALPHA * people.len() as f64),
        ));
    }
    let maps = &cohort.overall.findings.maps;
    let order = if maps.len() > 1 {
        format!(" From the left: {}.", list(maps.iter().map(|map| map_name(study, map))))
    } else {
        String::new()
    };
    let scale = format!("The scale of the z maps in the table, which outline significant regions.{order}");
    if study.design.shape().is_line() {
        page.text(format!("The curves in the table are z, from −{Z_LIMIT} to {Z_LIMIT}, with significant stretches shaded.{order}"));
    } else {
        page.figure(&format!("{}-scale", cohort.stem), &colour_bar("z", Z_LIMIT), scale)?;
    }

    let marked = format!("Marked {}s", sample_word(study));
    let is_simulated = people[0].observer.is_some();
    let header = ["Participant", "z map", "Trials", "Correct", "Signal", "p", "Peak z", &marked, "Observer"];
    page.table(
        &header[..header.len() - usize::from(!is_simulated)],
        people.iter().take(MOST_ROWS).map(row).collect(),
    );
    if people.last().is_some_and(|person| person.summary.thumbnails.is_empty()) {
        page.text(format!("To keep this file small, it has at most {} and {}. All are in maps/ and tables/participants.csv.", count(MOST_THUMBNAILS, "small map"), count(MOST_ROWS, "row")));
    }
    Ok(())
}

fn row(person: &Person) -> Vec<Cell> {
    let summary = &person.summary;
    let signal = match (summary.answers_vary, summary.verdict.found_signal()) {
        (false, _) => "outcome never varies",
        (_, true) => "detected",
        (_, false) => "none detected",
    };
    let mut cells = vec![
        Cell::Text(person.name.clone()),
        Cell::Images(summary.thumbnails.clone()),
        Cell::Number(thousands(person.quality.trials)),
        Cell::Number(person.quality.accuracy.map_or("–".to_owned(), percent)),
        Cell::Text(if summary.out_of_range.is_empty() {
            signal.to_owned()
        } else {
            format!("{signal}; cannot tell for {}", list(&summary.out_of_range))
        }),
        Cell::Number(p_value(summary.verdict.p)),
        Cell::Number(format!("{:.2}", summary.peak)),
        Cell::Number(thousands(summary.marked)),
    ];
    cells.extend(person.observer.clone().map(Cell::Text));
    cells
}
