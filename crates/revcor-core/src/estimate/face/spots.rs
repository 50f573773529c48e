//! The shapes that a feature may have: Gaussian spots and lines of several sizes, upright or slanted, at every place.
//!
//! Each is a profile down times a profile across, so two passes match all of them with a field. A slanted
//! one is that on a grid whose rows are shifted. Their twins are the same shapes on the mirrored field.

use crate::estimate::face_filter::mirrored;
use crate::math::{add_scaled, add_scaled_inline, convolve, plus_scaled, transposed, vectorised};
use crate::space::Shape;

/// Standard deviations, as the number of them that fit across the picture.
const UPRIGHT: [f64; 4] = [64.0, 32.0, 16.0, 8.0];
const SLANTED_DOWN: [f64; 2] = [32.0, 16.0];
const SLANTED_ACROSS: [f64; 1] = [32.0];
/// Between neighbours, in standard deviations. They then correlate .68, and a spot between them is their sum.
const SPACING: f64 = 1.25;
const REACH: f64 = 3.5;

/// Gaussian profiles along one axis.
struct Profiles {
    length: usize,
    /// Each one's centre and standard deviation, in cells.
    places: Vec<[f64; 2]>,
    /// Each one's first cell, and its heights from there on.
    runs: Vec<(usize, Vec<f32>)>,
}

impl Profiles {
    /// Their centres cover the first `reach` of `length` cells. `width` is the picture's.
    fn new(length: usize, reach: f64, sizes: &[f64], width: usize) -> Self {
        let mut places = Vec::new();
        for sd in sizes.iter().map(|size| (width as f64 / size).max(0.8)) {
            let count = (reach / (SPACING * sd)).ceil();
            places.extend((0..count as usize).map(|step| [(step as f64 + 0.5) * reach / count, sd]));
        }
        let run = |&[centre, sd]: &[f64; 2]| {
            let cells = (centre - REACH * sd) as usize..((centre + REACH * sd).ceil() as usize).min(length);
            let height = |cell: usize| libm::exp(-0.5 * ((cell as f64 + 0.5 - centre) / sd).powi(2)) as f32;
            (cells.start, cells.map(height).collect())
        };
        Self { length, runs: places.iter().map(run).collect(), places }
    }

    /// Each column's dot product with each profile, with a row for each column.
    fn matches(&self, rows: &[f32]) -> Vec<f32> {
        let width = rows.len() / self.length;
        let mut matches = vec![0.0; self.runs.len() * width];
        for ((first, heights), out) in self.runs.iter().zip(matches.chunks_exact_mut(width)) {
            convolve(&rows[first * width..], heights, width, out);
        }
        transposed(&matches, width)
    }

    /// The transpose of [`Self::matches`].
    fn sum(&self, heights: &[f32]) -> Vec<f32> {
        let mut rows = vec![0.0; heights.len() / self.runs.len() * self.length];
        add_runs(&self.runs, &transposed(heights, self.runs.len()), &mut rows);
        rows
    }
}

vectorised! {
    /// `heights` has a row for each run. Most are empty where a feature is clear.
    fn add_runs(runs: &[(usize, Vec<f32>)], heights: &[f32], rows: &mut [f32]) {
        let width = heights.len() / runs.len();
        for ((first, run), heights) in runs.iter().zip(heights.chunks_exact(width)) {
            if heights.iter().fold(0, |bits, height| bits | height.to_bits()) << 1 != 0 {
                for (row, &weight) in rows[first * width..].chunks_exact_mut(width).zip(run) {
                    add_scaled_inline(row, weight, heights);
                }
            }
        }
    }
}

/// Every pair of a profile down and a profile across, with each row shifted by `slant` cells more than the last.
struct Family {
    down: Profiles,
    across: Profiles,
    slant: usize,
}

impl Family {
    fn count(&self) -> usize {
        self.down.places.len() * self.across.places.len()
    }
}

/// Where a spot lies, from −0.5 to 0.5, and its share of the spots' area.
pub(super) struct Place {
    pub x: f64,
    pub y: f64,
    pub area: f64,
}

pub(super) struct Spots {
    shape: Shape,
    families: [Family; 2],
}

impl Spots {
    pub fn new(shape: Shape) -> Self {
        let (width, height) = (shape.width(), shape.height());
        let all = |length: usize, sizes: &[f64]| Profiles::new(length, length as f64, sizes, width);
        // The twins cover the right half.
        let left = Profiles::new(width, width as f64 / 2.0, &UPRIGHT, width);
        let upright = Family { down: all(height, &UPRIGHT), across: left, slant: 0 };
        let (down, across) = (all(height, &SLANTED_DOWN), all(width + height, &SLANTED_ACROSS));
        Self { shape, families: [upright, Family { down, across, slant: 1 }] }
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        let (width, height) = (self.shape.width() as f64, self.shape.height() as f64);
        self.families.iter().flat_map(move |Family { down, across, slant }| {
            down.places.iter().flat_map(move |&[y, tall]| {
                across.places.iter().map(move |&[x, wide]| Place {
                    x: (x - *slant as f64 * (y - 0.5)) / width - 0.5,
                    y: y / height - 0.5,
                    area: tall * wide,
                })
            })
        })
    }

    /// The field's dot product with each spot, and with each one's twin.
    pub fn matches(&self, field: &[f32]) -> [Vec<f32>; 2] {
        let width = self.shape.width();
        [field, &mirrored(self.shape, field)].map(|field| {
            let mut matches = Vec::new();
            for Family { down, across, slant } in &self.families {
                let mut shifted = vec![0.0; down.length * across.length];
                for (y, row) in field.chunks_exact(width).enumerate() {
                    shifted[y * (across.length + slant)..][..width].copy_from_slice(row);
                }
                matches.extend(across.matches(&down.matches(&shifted)));
            }
            matches
        })
    }

    /// The sum of the spots and their twins, at these heights.
    pub fn sum(&self, heights: [&[f32]; 2]) -> Vec<f32> {
        let [own, twins] = heights.map(|mut heights| {
            let mut field = vec![0.0; self.shape.samples()];
            for family @ Family { down, across, slant } in &self.families {
                let heights = heights.split_off(..family.count()).expect("a height for each spot");
                let shifted = down.sum(&across.sum(heights));
                for (y, row) in field.chunks_exact_mut(self.shape.width()).enumerate() {
                    add_scaled(row, 1.0, &shifted[y * (across.length + slant)..]);
                }
            }
            field
        });
        plus_scaled(own, 1.0, &mirrored(self.shape, &twins))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::dot;
    use crate::random::Key;

    #[test]
    fn summing_spots_is_the_transpose_of_matching_them() {
        for shape in [Shape::grid(64, 64), Shape::grid(37, 90), Shape::grid(5, 2)] {
            let (spots, mut field) = (Spots::new(shape), vec![0.0; shape.samples()]);
            Key::named(1, "field").fill_normal(1.0, &mut field);
            let [own, twins] = spots.matches(&field);
            assert_eq!(own.len(), spots.places().count());
            let ratio = dot(&spots.sum([&own, &twins]), &field) / (dot(&own, &own) + dot(&twins, &twins));
            assert!((ratio - 1.0).abs() < 1e-4, "{shape}");
        }
    }
}
