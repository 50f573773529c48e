//! The usual figure of a rating phase: each condition's mean rating with its interval, and the images behind it.

use crate::figure::{Chart, Scene, Series, Style};
use crate::report::Plate;
use crate::results::ratings::{RatingResults, Scale};
use crate::wording::{count, list};

/// A plate has room for so many charts.
const SCALES_ON_A_PLATE: usize = 6;

/// The first factor lies along the axis, and the others' levels stand side by side.
fn chart(results: &RatingResults, scale: &Scale) -> Scene {
    let (factors, cells) = (&results.factors, results.factors.cells());
    let x_names = factors.0.first().map_or(vec!["all images".to_owned()], |first| first.levels.clone());
    let beside = cells.len() / x_names.len();
    let room = (0.7 / beside as f64).min(0.3);
    let x =
        |cell: usize| (cell / beside) as f64 + ((cell % beside) as f64 - (beside as f64 - 1.0) / 2.0) * room;
    // The dots are spread evenly beside their mean, so that they hide neither it nor each other.
    let dots = scale.cells.iter().enumerate().flat_map(|(cell, own)| {
        own.images.iter().enumerate().map(move |(number, &(_, mean))| {
            (x(cell) - room * (0.18 + 0.3 * (0.618 * number as f64).fract()), mean)
        })
    });
    let means = (0..beside).map(|place| {
        let own =
            (place..cells.len()).step_by(beside).filter_map(|cell| Some((x(cell), scale.cells[cell].mean?)));
        let (points, intervals) = own.map(|(x, mean)| ((x, mean.value), (mean.low, mean.high))).unzip();
        Series {
            label: factors.cell_name(cells[place].get(1..).unwrap_or_default()),
            style: Style::Points,
            points,
            intervals,
        }
    });
    let series = [Series::new("", Style::Dots, dots)].into_iter().chain(means).collect();
    Chart {
        title: &scale.name,
        x_label: factors.0.first().map_or("", |first| &first.name),
        y_label: "mean rating",
        series,
        x_names,
        ..Chart::default()
    }
    .scene()
}

pub(super) fn plates(results: &RatingResults) -> Vec<Plate> {
    let by =
        results.factors.0.first().map_or_else(String::new, |_| format!(", by {}", results.factors.names()));
    let plate = |(number, scales): (usize, &[Scale])| Plate {
        name: if number == 0 { "ratings".to_owned() } else { format!("ratings-{}", number + 1) },
        scene: Scene::of_figures(scales.iter().map(|scale| chart(results, scale)).collect()),
        caption: format!(
            "Ratings of {} by {}{by}, for {}. Coloured points are means, and bars are their 95% confidence intervals over both raters and images. Each grey dot is the mean for the image of one person or subgroup, corrected for how high its raters rate in general.",
            count(results.images, "classification image"),
            count(results.raters.len(), "rater"),
            list(scales.iter().map(|scale| format!("“{}”", scale.name)))
        ),
    };
    results.scales.chunks(SCALES_ON_A_PLATE).enumerate().map(plate).collect()
}
