//! An image at several smoothing widths, and its marks where the noise is white.
//!
//! Regions are marked at the width that shows the image best. They are then taken out, and what is left is searched
//! again at all widths. So a sharp feature neither hides a broad one nor spreads under a wide smoothing.

use crate::space::{Shape, flood};

/// One way in which an image is smoothed and scaled to z. It is tested on a lattice of cells.
pub(crate) trait View {
    /// The smoothing's width in samples.
    fn sigma(&self) -> f64;

    /// The sample that each cell stands for.
    fn samples(&self) -> &[usize];

    /// Each cell's z; 0 where it is not tested.
    fn cells(&self, image: &[f32]) -> Vec<f32>;

    /// The z at every sample.
    fn z(&self, image: &[f32]) -> Vec<f32>;

    /// What an image is multiplied by to give one cell's z.
    fn template(&self, cell: usize) -> Vec<f32>;
}

/// Smoothing spreads a mark, so the view is the finest that passes twice over, or else the one with the highest peak.
pub(super) fn clearest(peaks: &[f32], cut: f32) -> usize {
    let highest = peaks.iter().copied().fold(0.0, f32::max);
    peaks.iter().position(|&peak| peak >= highest.min(2.0 * cut)).unwrap_or(0)
}

/// One sample's mark.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    /// The z that it passed with; 0 if it is not marked.
    pub z: f32,
    pub view: u8,
}

/// Marks a sample with its tested z, and those around it as far as one view's `z` stays past `floor`.
pub(super) fn grow(
    shape: Shape,
    marks: &mut [Mark],
    view: usize,
    z: &[f32],
    point: (usize, f32),
    floor: f32,
) {
    if marks[point.0].z != 0.0 {
        return;
    }
    marks[point.0] = Mark { z: point.1, view: view as u8 };
    flood(shape, point.0, |sample| {
        let joins = marks[sample].z == 0.0 && point.1.signum() * z[sample] > floor;
        if joins {
            marks[sample] = Mark { z: z[sample], view: view as u8 };
        }
        joins
    });
}

/// Adds to `marks` all that passes at any width. In white noise, a marked sample explains only itself.
pub(crate) fn mark_in_white(shape: Shape, views: &[&dyn View], image: &[f32], cut: f32, marks: &mut [Mark]) {
    loop {
        let unmarked = |(&value, mark): (&f32, &Mark)| if mark.z == 0.0 { value } else { 0.0 };
        let rest = Vec::from_iter(image.iter().zip(&*marks).map(unmarked));
        let passed = views.iter().map(|view| {
            let points = view.samples().iter().copied().zip(view.cells(&rest));
            Vec::from_iter(points.filter(|&(sample, z)| z.abs() > cut && marks[sample].z == 0.0))
        });
        let mut passed = Vec::from_iter(passed);
        let peaks = passed.iter().map(|points| points.iter().map(|point| point.1.abs()).fold(0.0, f32::max));
        let view = clearest(&Vec::from_iter(peaks), cut);
        let (mut points, z) = match passed.swap_remove(view) {
            points if points.is_empty() => return,
            points => (points, views[view].z(&rest)),
        };
        points.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        points.into_iter().for_each(|point| grow(shape, marks, view, &z, point, cut));
    }
}
