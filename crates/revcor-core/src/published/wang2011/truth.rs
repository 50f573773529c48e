//! Scores an estimate against what classic Bubbles would converge to.

use rayon::prelude::*;

use crate::math::{add_scaled, correlation, plus_scaled, scaled_sum};
use crate::noise::{Bubbles, MaskGrid};
use crate::random::{Generator, Key};

/// An observer on the lattice: the chance of a right answer, from the mask on the cells and the category.
pub type Responder<'a> = &'a (dyn Fn(&[f32], u32, &mut Generator) -> f64 + Sync);

/// For each category, the covariance of the mask with the chance of a right answer under uniform bubbles.
pub struct LatticeTruth<'a> {
    cells: &'a MaskGrid,
    smoothing: f64,
    inside: Vec<bool>,
    /// The smoothed mean of one bubble, which falls off at the border.
    edge: Vec<f32>,
    /// Each category's plane on the cells.
    pub planes: Vec<Vec<f32>>,
}

impl<'a> LatticeTruth<'a> {
    /// `counts` has each category's number of bubbles. Scores smooth by `smoothing` pixels, and use the cells
    /// in an oval of 7/8 of the image's width and 6/7 of its height.
    pub fn new(
        bubbles: &Bubbles,
        cells: &'a MaskGrid,
        respond: Responder<'_>,
        counts: &[usize],
        masks: u32,
        smoothing: f64,
        key: Key,
    ) -> Self {
        const CHUNK: u32 = 1000;
        let plane = |(category, &count): (usize, &usize)| {
            let key = key.at(category as u32).branch("truth");
            let chunks = (0..masks.div_ceil(CHUNK)).into_par_iter().map(|chunk| {
                let (mut chance, mut buffer) = (key.at(chunk).branch("observer").generator(), Vec::new());
                let (mut weighted, mut plain, mut correct) =
                    (vec![0.0; cells.count()], vec![0.0; cells.count()], 0.0);
                for number in chunk * CHUNK..(chunk + 1) * CHUNK {
                    let mask = cells.mask(&bubbles.draw(key.at(number), count), &mut buffer);
                    let right = respond(mask, category as u32, &mut chance) as f32;
                    add_scaled(&mut weighted, right, mask);
                    add_scaled(&mut plain, 1.0, mask);
                    correct += right;
                }
                plus_scaled(weighted, -correct / CHUNK as f32, &plain)
            });
            scaled_sum(1.0 / masks as f32, chunks.collect::<Vec<_>>())
        };
        let (width, height) = (bubbles.shape().width() as f64, bubbles.shape().height() as f64);
        let is_inside = |cell: usize| {
            let (x, y) = (f64::from(cells.middle(cell).x) + 0.5, f64::from(cells.middle(cell).y) + 0.5);
            ((x / width - 0.5) * 240.0 / 105.0).hypot((y / height - 0.5) * 375.0 / 160.0) <= 1.0
        };
        Self {
            edge: cells.smooth(&cells.smooth(&vec![1.0; cells.count()], bubbles.sigma()), smoothing),
            inside: (0..cells.count()).map(is_inside).collect(),
            planes: counts.par_iter().enumerate().map(plane).collect(),
            cells,
            smoothing,
        }
    }

    /// The correlation of a plane on the cells with a category's truth.
    pub fn score(&self, category: usize, plane: &[f32]) -> f64 {
        let prepared = |plane: &[f32]| -> Vec<f32> {
            let smoothed =
                self.cells.smooth(plane, self.smoothing).into_iter().zip(&self.edge).zip(&self.inside);
            smoothed.filter(|(_, inside)| **inside).map(|((value, edge), _)| value / edge).collect()
        };
        correlation(&prepared(plane), &prepared(&self.planes[category]))
    }
}

/// The trials at which a curve of (trials, r) first reaches `level`. Between its points, `ln(1/r² − 1)` is
/// taken as linear in the logarithm of the trials, which is how noise averages out.
pub fn crossing(curve: &[(usize, f64)], level: f64) -> Option<f64> {
    let hit = curve.iter().position(|&(_, r)| r >= level)?;
    let Some(&(before, r_before)) = curve[..hit].last().filter(|(_, r)| *r > 0.0) else {
        return Some(curve[hit].0 as f64);
    };
    let noise = |r: f64| libm::log((1.0 / (r * r) - 1.0).max(1e-12));
    let share = (noise(r_before) - noise(level)) / (noise(r_before) - noise(curve[hit].1));
    Some(before as f64 * libm::pow(curve[hit].0 as f64 / before as f64, share))
}
