//! Noise on a few named axes: the features of a drawn shape, or the images of a basis.

use revcor_core::{Drawing, FEATURE_SD, Map};

use super::page::{Block, Cell, Page};
use super::words::map_name;
use crate::Result;
use crate::figure::{Chart, Series, Style, picture_figure};
use crate::results::{Cohort, StudyInfo, truth_of};
use crate::wording::{list, rounded};

/// The mean of each axis, with two standard errors.
fn weights(map: &Map, unit: f32) -> Series {
    // The two maps differ by about one factor, which is the standard error.
    let length = |values: &[f32]| values.iter().map(|value| f64::from(value * value)).sum::<f64>().sqrt();
    let error = length(&map.average) / length(&map.tested.z).max(1e-12) / f64::from(unit);
    Series::with_error_bars(
        "",
        Style::Points,
        (0..).zip(&map.average).map(|(x, value)| (f64::from(x), f64::from(value / unit), error)),
    )
}

pub(super) fn feature_chart<'a>(title: &'a str, map: &Map, drawing: &Drawing) -> Chart<'a> {
    Chart {
        title,
        y_label: "weight (SD of the feature)",
        series: vec![weights(map, FEATURE_SD as f32)],
        reference: Some(0.0),
        x_names: drawing.variations().iter().map(|variation| variation.feature.name().to_owned()).collect(),
        ..Chart::default()
    }
}

/// The features that any of these maps marks.
pub(super) fn marked_features(maps: &[&Map], drawing: &Drawing) -> Vec<&'static str> {
    let is_marked = |index: &usize| maps.iter().any(|map| map.tested.significant[*index] != 0);
    let variations = drawing.variations();
    (0..variations.len()).filter(is_marked).map(|index| variations[index].feature.name()).collect()
}

/// Each map's significant features, in a sentence.
pub(super) fn describe_marked(study: &StudyInfo, maps: &[&Map], drawing: &Drawing) -> String {
    let each = maps.iter().map(|map| {
        let features = marked_features(&[map], drawing);
        format!(
            "{} for {}",
            if features.is_empty() { "none".to_owned() } else { list(features) },
            map_name(study, map)
        )
    });
    format!("Significant at a family-wise error of 5%: {}.", each.collect::<Vec<_>>().join("; "))
}

/// The figures and the table of one map of a study of features.
pub(super) fn describe_features(
    page: &mut Page<'_>,
    study: &StudyInfo,
    cohort: &Cohort,
    map: &Map,
    stem: &str,
    drawing: &Drawing,
) -> Result<()> {
    let (found, title) = (cohort.everyone.findings.signal_test.found_signal(), map_name(study, map));
    let chart = feature_chart(&title, map, drawing);
    let answer = study.category(map.category.or(Some(0))).unwrap_or_default();
    let reading = if found {
        format!("More of a feature above zero, and less of one below, led to “{answer}”.")
    } else {
        "Not a finding: for inspection only.".to_owned()
    };
    page.figure(
        &format!("{stem}-weights"),
        &chart.svg(),
        format!("{reading} Bars are two standard errors."),
    )?;
    if let Some(truth) = truth_of(study, &cohort.truth, map) {
        let chart = Chart {
            title: "The truth",
            y_label: "weight",
            series: vec![Series::new(
                "",
                Style::Points,
                (0..).zip(truth).map(|(x, y)| (f64::from(x), f64::from(y))),
            )],
            ..chart
        };
        page.figure(&format!("{stem}-truth"), &chart.svg(), "What the model observers really used.")?;
    }
    if !found {
        return Ok(());
    }
    let strongest = map.tested.z.iter().map(|z| z.abs()).fold(f32::MIN_POSITIVE, f32::max);
    for (name, sign) in [("towards", 1.0), ("away from", -1.0)] {
        let line: Vec<f32> =
            map.tested.z.iter().map(|z| sign * 2.0 * FEATURE_SD as f32 * z / strongest).collect();
        let svg = picture_figure(&format!("Moved {name} “{answer}”"), &drawing.draw(&line));
        page.figure(
            &format!("{stem}-{}", name.replace(' ', "_")),
            &svg,
            "The mean shape, with the strongest feature moved by two standard deviations.",
        )?;
    }
    let rows = drawing.variations().iter().enumerate().map(|(index, variation)| {
        let weight = f64::from(map.average[index]) / FEATURE_SD;
        let numbers = [
            format!("{} ± {}", variation.mean, variation.sd),
            format!("{weight:.2}"),
            rounded(weight * variation.sd),
            format!("{:.2}", map.tested.z[index]),
        ];
        let verdict = if map.tested.significant[index] == 0 { "" } else { "significant" };
        [Cell::Text(variation.feature.name().to_owned())]
            .into_iter()
            .chain(numbers.map(Cell::Number))
            .chain([Cell::Text(verdict.to_owned())])
            .collect()
    });
    page.table(&["Feature", "Mean ± SD", "Weight in SDs", "In its own units", "z", ""], rows.collect());
    Ok(())
}

/// The weights of the basis images, for noise in a subspace.
pub(super) fn describe_basis(page: &mut Page<'_>, study: &StudyInfo, cohort: &Cohort) -> Result<()> {
    let Some(findings) =
        cohort.weights.last().filter(|_| cohort.everyone.findings.signal_test.found_signal())
    else {
        return Ok(());
    };
    page.add(Block::Subheading("The weights of the basis images".to_owned()));
    for (number, map) in (1..).zip(&findings.maps) {
        let marked: Vec<String> = (0..map.average.len())
            .filter(|&index| map.tested.significant[index] != 0)
            .map(|index| index.to_string())
            .collect();
        let title = map_name(study, map);
        let chart = Chart {
            title: &title,
            x_label: "basis image (from 0)",
            y_label: "weight (SD)",
            series: vec![weights(map, 1.0)],
            reference: Some(0.0),
            ..Chart::default()
        };
        let marked = if marked.is_empty() { "none".to_owned() } else { list(marked) };
        page.figure(
            &format!("{}-weights{number}", cohort.everyone.stem),
            &chart.svg(),
            format!("Bars are two standard errors. Significant, at a family-wise 5%: {marked}."),
        )?;
    }
    Ok(())
}
