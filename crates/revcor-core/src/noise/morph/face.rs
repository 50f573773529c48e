//! Finds an upright, frontal face: the place and size at which a picture is most like two eyes, a nose and a mouth.
//!
//! Those are darker than their surroundings, have edges that run across, and are alike on both sides.

use rayon::prelude::*;

use crate::math::{dot, minus};
use crate::space::{Blur, Picture, Shape};

/// Each feature's middle and half-widths, and its weight. The unit is the distance between the eyes, from midway between them.
const FEATURES: [[f32; 5]; 4] = [
    [0.5, 0.0, 0.2, 0.09, 1.0],
    [0.52, -0.3, 0.25, 0.09, 0.7],
    [0.0, 0.74, 0.22, 0.08, 0.5],
    [0.0, 1.15, 0.34, 0.12, 0.8],
];
/// The samples between the eyes, and the window that is compared, with the eyes' row.
const STEPS: f32 = 12.0;
const WIDTH: usize = 21;
const HEIGHT: usize = 26;
const EYE_ROW: usize = 8;
/// Smooth random patterns reach about 0.6, and faces 1.0 to 1.4.
const LEAST_SCORE: f32 = 0.8;

/// Where a face is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eyes {
    /// The point midway between them, in pixels from the top left corner.
    pub middle: [f32; 2],
    /// Their distance.
    pub apart: f32,
}

/// How much of the features there is at a place, if each is so much wider.
pub(super) fn features(x: f32, y: f32, wider: f32) -> f32 {
    let one = |&[across, down, width, height, weight]: &[f32; 5]| {
        weight
            * libm::expf(
                -0.5 * (((x.abs() - across) / (width + wider)).powi(2)
                    + ((y - down) / (height + wider)).powi(2)),
            )
    };
    FEATURES.iter().map(one).sum()
}

/// A picture's values on a grid over an area of it, which is left, top, width and height.
pub(super) fn sampled(size: Shape, values: &[f32], area: [f32; 4], grid: Shape) -> Vec<f32> {
    let steps = [area[2] / grid.width() as f32, area[3] / grid.height() as f32];
    let smooth = Blur::new(f64::from(0.35 * steps[0]).max(0.5)).local_means(size, values);
    let at = |axis: usize, place: usize, length: usize| {
        let at = (area[axis] + (place as f32 + 0.5) * steps[axis] - 0.5).clamp(0.0, (length - 1) as f32);
        [(at as usize, 1.0 - at.fract()), ((at as usize + 1).min(length - 1), at.fract())]
    };
    let value = |cell: usize| {
        let (across, down) =
            (at(0, cell % grid.width(), size.width()), at(1, cell / grid.width(), size.height()));
        down.iter().flat_map(|(y, a)| across.map(|(x, b)| a * b * smooth[y * size.width() + x])).sum()
    };
    (0..grid.samples()).map(value).collect()
}

/// The slopes across and down, which are 0 at the border.
pub(super) fn slopes(grid: Shape, values: &[f32]) -> [Vec<f32>; 2] {
    [(1, grid.width()), (grid.width(), grid.height())].map(|(step, length)| {
        let slope = |at: usize| {
            if (1..length - 1).contains(&(at / step % length)) {
                (values[at + step] - values[at - step]) / 2.0
            } else {
                0.0
            }
        };
        (0..values.len()).map(slope).collect()
    })
}

/// `None` if nothing is much like a face. Other symmetric things may pass for one.
pub fn find_eyes(picture: &Picture) -> Option<Eyes> {
    let (size, grey) = (picture.shape(), picture.grey());
    let (width, height) = (size.width() as f32, size.height() as f32);
    let pattern = |at: usize| {
        features(
            ((at % WIDTH) as f32 - (WIDTH / 2) as f32) / STEPS,
            ((at / WIDTH) as f32 - EYE_ROW as f32) / STEPS,
            0.0,
        )
    };
    let pattern = Vec::from_iter((0..WIDTH * HEIGHT).map(pattern));
    let mean = pattern.iter().sum::<f32>() / pattern.len() as f32;
    let pattern = Vec::from_iter(pattern.iter().map(|value| value - mean));
    // Faint patterns, such as those of a blank wall, are no match for anything.
    let (count, floor) = (pattern.len() as f32, pattern.len() as f32 * 1e-4);
    let (ones, energy) = (vec![1.0; pattern.len()], dot(&pattern, &pattern));
    let likeness = |window: &[f32]| {
        dot(window, &pattern)
            / ((dot(window, window) - dot(window, &ones).powi(2) / count + floor) * energy).sqrt()
    };
    let best = |step: i32| {
        let share = 0.5 * 0.93f32.powi(step);
        let apart = share * width.min(height);
        let grid =
            Shape::new((width * STEPS / apart).round() as usize, (height * STEPS / apart).round() as usize)
                .ok()?;
        let small = sampled(size, &grey, [0.0, 0.0, width, height], grid);
        let dark = minus(&Blur::new(2.0).local_means(grid, &small), &small);
        let edges = Vec::from_iter(slopes(grid, &small)[1].iter().map(|slope| slope.abs()));
        let edges =
            Vec::from_iter(Blur::new(0.8).local_means(grid, &edges).iter().map(|edge| edge.max(0.0).sqrt()));
        let (columns, rows) = (grid.width().checked_sub(WIDTH - 1)?, grid.height().checked_sub(HEIGHT - 1)?);
        let mut windows = [(); 3].map(|()| vec![0.0; pattern.len()]);
        let score = |(x, y): (usize, usize)| {
            for (window, values) in windows.iter_mut().zip([&edges, &dark, &dark]) {
                window
                    .chunks_mut(WIDTH)
                    .zip(y..)
                    .for_each(|(line, y)| line.copy_from_slice(&values[y * grid.width() + x..][..WIDTH]));
            }
            let [edges, dark, mirrored] = &mut windows;
            mirrored.chunks_mut(WIDTH).for_each(<[f32]>::reverse);
            let symmetry = dot(dark, mirrored) / (dot(dark, dark) + floor);
            // There are more small places, and so more that match by chance.
            let score =
                likeness(edges) + 0.5 * likeness(dark) + 0.5 * symmetry + 0.3 * libm::logf(share / 0.3);
            let middle = [
                ((x + WIDTH / 2) as f32 + 0.5) * width / grid.width() as f32,
                ((y + EYE_ROW) as f32 + 0.5) * height / grid.height() as f32,
            ];
            (score, Eyes { middle, apart })
        };
        (0..rows)
            .flat_map(|y| (0..columns).map(move |x| (x, y)))
            .map(score)
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let found: Vec<_> = (0..26).into_par_iter().with_max_len(1).filter_map(best).collect();
    found
        .into_iter()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|found| found.0 >= LEAST_SCORE)
        .map(|found| found.1)
}
