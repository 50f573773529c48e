//! The plan of a rating phase: the raters that each term needs.

use revcor_core::{Key, RatingPlan, RatingVariation};
use serde_json::json;

use super::options::Planning;
use crate::error::refuse_if;
use crate::figure::{Chart, Series, Style};
use crate::files::Sheet;
use crate::report::{Block, Cell, FILE, Page};
use crate::results::ratings::{RatingDesign, RatingResults};
use crate::results::{Analyze, ResultsFolder};
use crate::store::Access;
use crate::study::SCALE;
use crate::wording::{count, thousands};
use crate::{Monitor, Planned, Result, Study};

const RATERS: [usize; 14] = [3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256];
const USUAL_D: f64 = 0.4;
const RUNS: f64 = 400.0;

/// How ratings vary, and a sentence on where that comes from.
fn variation(study: &Study, options: &Planning) -> Result<(RatingVariation, String)> {
    let has_ratings =
        study.store(Access::Read)?.participants(&study.fingerprint)?.iter().any(|own| own.trials > 0);
    let pilot = (has_ratings || options.pilot)
        .then(|| RatingResults::compute(study, &Analyze::default()))
        .transpose()?;
    let found = pilot
        .iter()
        .flat_map(|pilot| &pilot.scales)
        .filter_map(|scale| scale.reliability)
        .max_by(|a, b| a.single.total_cmp(&b.single));
    Ok(match pilot.zip(found) {
        Some((pilot, found)) => (
            RatingVariation::ASSUMED.with_consistency(found.single),
            format!("From {} so far, two of whom agree on a cell's images with a correlation of {:.2}.", count(pilot.raters.len(), "rater"), found.single),
        ),
        None => (RatingVariation::ASSUMED, "For raters who agree on a cell's images with a correlation of 0.14. That is an assumption: plan again once ten or more have rated.".to_owned()),
    })
}

pub(super) fn plan(study: &Study, options: &Planning, monitor: &dyn Monitor) -> Result<Planned> {
    let is_of_images = options.observer.is_some()
        || options.versus.is_some()
        || options.factorial
        || options.trials.is_some()
        || [options.accuracy, options.correlation, options.difference].iter().any(Option::is_some);
    refuse_if(
        is_of_images,
        "the options",
        "the plan of a rating phase takes only --d, --power, --effort and --seed",
        "Leave out the others",
    )?;
    let (design, cells, scores) = RatingDesign::of_images(study)?;
    refuse_if(
        design.factors.0.is_empty(),
        &study.folder,
        "the images have no factor, so there is no test to plan for",
        "Name some under `factors` in study.toml",
    )?;
    let ((variation, source), d, target) =
        (variation(study, options)?, options.d.unwrap_or(USUAL_D), options.power());
    let plan = RatingPlan {
        images: &study.rated().expect("a rating phase").dealt,
        cells: &cells,
        scores: &scores,
        variation,
    };
    let (runs, scales) =
        ((RUNS * options.effort()).ceil() as u32, study.settings.run.levels_of(SCALE).count().max(1));
    let terms = Vec::from_iter(design.terms().into_iter().filter(|(factors, _)| !factors.is_empty()));
    monitor.start("Planning", terms.len() * RATERS.len());
    let curves = Vec::from_iter(terms.iter().map(|(factors, contrasts)| {
        let (key, mut reached) =
            (Key::named(study.settings.seed, "plan").branch(&options.seed.to_string()), 0.0);
        let powers = RATERS.map(|raters| {
            monitor.advance(1);
            // More raters never harm.
            if reached < 0.99 {
                reached = f64::max(
                    reached,
                    plan.power((&contrasts[0].2, contrasts.len() * scales), d, raters, runs, key),
                );
            }
            reached
        });
        (
            design.factors.term_name(factors),
            powers,
            powers.iter().position(|&power| power >= target).map(|place| RATERS[place]),
        )
    }));
    let answers = curves.iter().map(|(term, powers, needed)| {
        let goal = format!("Finding a difference of d = {d} for {term}, {:.0}% of the time,", 100.0 * target);
        let limit = format!("is not reached: {} raters give {:.0}%. More raters cannot make up for few images; rate those of more people", RATERS[RATERS.len() - 1], 100.0 * powers[RATERS.len() - 1]);
        (format!("{goal} {}.", needed.map_or(limit, |raters| format!("needs {}", count(raters, "rater")))), needed.is_some())
    });
    let (answers, folder) =
        (Vec::from_iter(answers), ResultsFolder::begin_as(&study.folder, "plan", &["figures"])?);
    let title = format!("Plan for {}", study.settings.title);
    let mut page = Page::new(&title, &folder);
    page.text(&source);
    answers.iter().for_each(|(text, is_reached)| page.add(Block::Verdict(text.clone(), *is_reached)));
    let series = curves.iter().map(|(term, powers, _)| {
        Series::new(term, Style::Line, RATERS.map(|raters| raters as f64).into_iter().zip(*powers))
    });
    let chart = Chart {
        title: "Power",
        x_label: "Raters",
        y_label: "Chance of a finding",
        series: series.collect(),
        y_range: Some((0.0, 1.0)),
        reference: Some(target),
        ..Chart::default()
    };
    page.figure("raters", &chart.svg(), "The dotted line is the target.")?;
    let rows = (0..RATERS.len()).map(|place| {
        Cell::row(
            [thousands(RATERS[place])],
            curves.iter().map(|curve| format!("{:.0}%", 100.0 * curve.1[place])),
        )
    });
    page.table(
        &Vec::from_iter(["Raters"].into_iter().chain(curves.iter().map(|curve| curve.0.as_str()))),
        rows.collect(),
    );
    page.text(format!("Each number is from {} with these images, dealt as revcor serve deals them, and the test of revcor analyze. d is the difference between two levels, or between two such differences for an interaction, over the standard deviation of single ratings within a cell. It is taken to be on one scale of {scales}.", count(runs as usize, "simulation")));
    page.finish()?;
    let points = Vec::from_iter(curves.iter().flat_map(|(term, powers, _)| {
        RATERS.iter().zip(powers).map(move |(raters, power)| (term, raters, power))
    }));
    let mut sheet = Sheet::create(&folder.path("plan.csv"), ["measure", "term", "participants", "value"])?;
    points.iter().try_for_each(|(term, raters, power)| {
        sheet.row(["term_power", term, &raters.to_string(), &power.to_string()])
    })?;
    sheet.finish()?;
    let index = json!({
        "format": 1, "revcor": env!("CARGO_PKG_VERSION"), "d": d, "seed": options.seed,
        "needs": Vec::from_iter(curves.iter().map(|(term, _, needed)| json!({"measure": "term_power", "term": term, "target": target, "unit": "participants", "needed": needed}))),
        "curves": Vec::from_iter(points.iter().map(|(term, raters, power)| json!({"measure": "term_power", "term": term, "participants": raters, "value": power}))),
    });
    let report = folder.commit_as("plan.json", &index)?.join(FILE);
    let summary = [source]
        .into_iter()
        .chain(answers.into_iter().map(|answer| answer.0))
        .chain([format!("Plan: {}", report.display())])
        .collect();
    Ok(Planned { report, needed: Vec::new(), summary })
}
