//! How a Bubbles study ran: practice, what the masks gave away, and the analysis of Wang et al. (2011).

use revcor_core::{CategoryLeakage, Picture, PlaneTest, SamplingMethod};

use super::page::{Block, Cell, Page};
use crate::Result;
use crate::figure::{MapFigure, picture_figure};
use crate::results::{Procedure, StudyInfo, Z_LIMIT};
use crate::wording::{list, percent, thousands};

const MOST_SESSIONS_SHOWN: usize = 8;
const MOST_ROWS: usize = 2000;

pub(crate) const NO_TEST: &str = "No significance map can be made: no trial had uniform bubbles scheduled in advance, and no test is valid on bubbles that followed the answers. Any regions below are the paper's.";

/// The share of right guesses by count and by place, and a warning if either is clearly above chance.
pub(crate) fn describe_leakage(name: &str, leakage: CategoryLeakage, categories: usize) -> (String, bool) {
    let (chance, trials) = (1.0 / categories as f64, leakage.trials as f64);
    let shares = [leakage.by_count / trials, leakage.by_place / trials];
    let leaks = leakage.is_clear(categories);
    let verdict =
        if leaks { " A person may learn that cue, and answer without looking at the image." } else { "" };
    let text = format!(
        "From the mask alone ({name}), the category is guessed on {} of trials by the number of bubbles and on {} by their places; chance is {}.{verdict}",
        percent(shares[0]),
        percent(shares[1]),
        percent(chance),
    );
    (text, leaks)
}

pub(crate) fn describe(
    page: &mut Page<'_>,
    study: &StudyInfo,
    procedure: &Procedure,
    stem: &str,
) -> Result<()> {
    let practised: Vec<_> =
        procedure.sessions.iter().filter_map(|session| Some((&session.name, session.practice?))).collect();
    if !procedure.leakages.is_empty() || !practised.is_empty() {
        page.heading("The design as it ran");
    }
    if !practised.is_empty() {
        let stopped: Vec<_> = practised
            .iter()
            .filter(|(_, (_, went_on))| !went_on)
            .map(|(name, (accuracy, _))| format!("{name} ({})", percent(*accuracy)))
            .collect();
        page.text(if stopped.is_empty() {
            "Everyone passed the practice on whole images.".to_owned()
        } else {
            format!(
                "These did not get past the practice on whole images, and have no other trials: {}.",
                list(stopped)
            )
        });
    }
    for (name, leakage) in &procedure.leakages {
        let (text, leaks) = describe_leakage(name, *leakage, study.categories.len());
        page.add(if leaks { Block::Warning(text) } else { Block::Text(text) });
    }
    let Some(settings) = procedure.settings.filter(|_| !procedure.pooled.is_empty()) else { return Ok(()) };
    page.heading("The paper's analysis");
    let test = if settings.test == PlaneTest::Pixel { "pixel" } else { "cluster" };
    page.text(format!(
        "As in Wang et al. (2011), each plane is smoothed with σ = {} pixels, scored against its own mean and standard deviation, and cut by Stat4Ci's {test} test at a nominal {}, in clusters of {} pixels or more. Scored so, a broad region raises the standard deviation and can hide itself. These are the paper's regions. They are not called significant: their error rate is not known, and under TD, which returns to whatever has been lucky, it is high.",
        settings.smoothing, settings.p, settings.min_cluster,
    ));
    describe_regions(page, study, procedure, stem)?;

    page.add(Block::Subheading("Trials and accuracy".to_owned()));
    page.text("Trials to stop and essential trials count the trials of all categories, without practice and without TD's extra uniform trials. Essential trials are those after which the image stays like the run's own last one. A shorter run resembles its own end sooner, whatever it has found, so they favour TD. Methods are listed in the order that they were run.");
    let rows = procedure
        .sessions
        .iter()
        .flat_map(|session| session.outcomes.iter().map(move |outcome| (session, outcome)))
        .take(MOST_ROWS)
        .map(|(session, outcome)| {
            let stop = outcome.trials_to_stop.map_or(
                if outcome.method == SamplingMethod::Td { "never" } else { "–" }.to_owned(),
                thousands,
            );
            let numbers = [
                thousands(outcome.trials),
                percent(outcome.accuracy),
                format!("{:.1}", outcome.bubbles),
                stop,
                outcome.essential_trials.map_or("–".to_owned(), thousands),
            ];
            let labels =
                [&session.name, outcome.method.name(), study.category(outcome.category).unwrap_or("all")];
            Cell::row(labels, numbers)
        });
    page.table(
        &[
            "Participant",
            "Method",
            "Category",
            "Its trials",
            "Correct",
            "Bubbles",
            "Trials to stop",
            "Essential trials",
        ],
        rows.collect(),
    );
    Ok(())
}

fn describe_regions(page: &mut Page<'_>, study: &StudyInfo, procedure: &Procedure, stem: &str) -> Result<()> {
    let (backdrops, shape) = (&study.backdrops, study.shape);
    let categories: std::collections::BTreeSet<Option<u32>> =
        procedure.pooled.keys().map(|&(_, category)| category).collect();
    let has = |method: SamplingMethod| procedure.pooled.keys().any(|key| key.0 == method);
    let caption =
        match (has(SamplingMethod::Td), has(SamplingMethod::Classic) || has(SamplingMethod::Uniform)) {
            (true, true) => "The paper's regions: red for TD, blue for classic, magenta for both.",
            (true, false) => "The paper's regions for TD, in red.",
            _ => "The paper's regions, in blue.",
        };
    let mut row = |heading: String, stem: &str, regions: Vec<(SamplingMethod, Option<u32>, &[i8])>| {
        page.add(Block::Subheading(heading));
        (1..).zip(&categories).try_for_each(|(number, &category)| {
            let kept = |td: bool| {
                regions
                    .iter()
                    .find(|region| (region.0 == SamplingMethod::Td) == td && region.1 == category)
                    .map(|region| region.2)
            };
            let grey = backdrops.of(category).map_or_else(|| vec![0.0; shape.samples()], Picture::grey);
            let svg = picture_figure(
                study.category(category).unwrap_or("All trials"),
                &Picture::new(shape, overlay(&grey, kept(true), kept(false))),
            );
            page.figure(&format!("{stem}-paper_regions{number}"), &svg, caption)
        })
    };
    row(
        "Everyone".to_owned(),
        stem,
        procedure.pooled.iter().map(|(key, plane)| (key.0, key.1, &plane.kept[..])).collect(),
    )?;
    let sessions = procedure
        .sessions
        .iter()
        .filter(|session| procedure.sessions.len() > 1 && !session.outcomes.is_empty());
    for session in sessions.take(MOST_SESSIONS_SHOWN) {
        row(
            session.name.clone(),
            &session.stem,
            session
                .outcomes
                .iter()
                .map(|outcome| (outcome.method, outcome.category, &outcome.kept[..]))
                .collect(),
        )?;
    }
    page.add(Block::Subheading("Everyone's planes".to_owned()));
    for (number, ((method, category), plane)) in (1..).zip(&procedure.pooled) {
        let title = format!("{}, {}", study.category(*category).unwrap_or("All trials"), method.name());
        let figure = MapFigure::new(shape, &plane.z, backdrops.paint(*category))
            .titled(&title, "the paper's z")
            .up_to(Z_LIMIT)
            .marked(&plane.kept);
        page.figure(
            &format!("{stem}-paper_z{number}"),
            &figure.svg(),
            "The smoothed plane, with the paper's regions outlined.",
        )?;
    }
    Ok(())
}

/// The red, green and blue planes of a grey image with two sets of regions on it.
fn overlay(grey: &[f32], red: Option<&[i8]>, blue: Option<&[i8]>) -> Vec<f32> {
    let has = |marks: Option<&[i8]>, pixel: usize| marks.is_some_and(|marks| marks[pixel] != 0);
    let value = |channel: usize, pixel: usize| {
        let lit = [has(red, pixel), false, has(blue, pixel)];
        if lit.contains(&true) {
            0.35 * grey[pixel] + if lit[channel] { 0.6 } else { -0.6 }
        } else {
            grey[pixel]
        }
    };
    (0..3).flat_map(|channel| (0..grey.len()).map(move |pixel| value(channel, pixel))).collect()
}
