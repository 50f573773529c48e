//! The principal axes of the noise among the longest waves.
//!
//! Few cycles fit in the field there, so no basis of waves has independent terms, and it is where most kinds
//! of noise show a template most strongly. Each axis takes the place of the wave that it is most like.

use crate::math::algebra::{eigen, outer_sum};
use crate::math::{add_scaled, algebra, dot, narrowed};
use crate::space::Shape;

/// The rotated terms span at most this many along each axis of an image.
pub(super) const MOST_SIDE: usize = 14;
const MOST_ON_A_LINE: usize = 128;
/// A covariance is measured only with this many fields for each of its rows.
const FIELDS_PER_TERM: usize = 4;

#[derive(Clone)]
pub(super) struct Rotation {
    block: Shape,
    axes: Vec<Vec<f32>>,
}

impl Rotation {
    /// The terms whose covariance `count` fields can measure.
    pub fn block(shape: Shape, count: usize) -> Shape {
        let most = (count / FIELDS_PER_TERM).max(1);
        let side = if shape.is_line() { most.min(MOST_ON_A_LINE) } else { most.isqrt().min(MOST_SIDE) };
        Shape::grid(shape.width().min(side), shape.height().min(side))
    }

    /// From the block's terms in each field, with the variance along each axis. The block shrinks until its
    /// terms' correlations are well over chance; `None` if they never are.
    pub fn measure(block: Shape, fields: &[Vec<f32>]) -> Option<(Self, Vec<f32>)> {
        let smaller = |block: &Shape| Some(block.map(|length| (2 * length).div_ceil(3)));
        let mut blocks = std::iter::successors(Some(block), smaller).take(5);
        blocks.find_map(|part| {
            Self::of(part, &fields.iter().map(|terms| resized(terms, block, part)).collect::<Vec<_>>())
        })
    }

    fn of(block: Shape, fields: &[Vec<f32>]) -> Option<(Self, Vec<f32>)> {
        let (size, count) = (block.samples(), fields.len() as f64);
        let covariance = outer_sum(size, fields.iter().map(|terms| algebra::scaled(terms, count.powf(-0.5))));
        let pairs = || (0..size).flat_map(|a| (0..size).map(move |b| (a, b)));
        let squared =
            |(a, b): (usize, usize)| covariance[a][b].powi(2) / (covariance[a][a] * covariance[b][b] + 1e-20);
        let total: f64 = pairs().filter(|(a, b)| a != b).map(squared).sum();
        if total * count < 1.3 * (size * (size + 6)) as f64 {
            return None;
        }
        let components = eigen(covariance);
        let mut matches: Vec<_> = pairs().collect();
        let likeness = |&(component, term): &(usize, usize)| components[component].1[term].abs();
        matches.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
        let (mut axes, mut variances, mut is_placed) =
            (vec![Vec::new(); size], vec![0.0; size], vec![false; size]);
        for (component, term) in matches {
            if axes[term].is_empty() && !std::mem::replace(&mut is_placed[component], true) {
                let (variance, axis) = &components[component];
                (axes[term], variances[term]) = (narrowed(axis), variance.max(0.0) as f32);
            }
        }
        Some((Self { block, axes }, variances))
    }

    /// Where the block's terms lie among those of a field of some width.
    pub fn places(&self, width: usize) -> impl Iterator<Item = usize> {
        (0..self.block.height()).flat_map(move |y| y * width..y * width + self.block.width())
    }

    pub fn apply(&self, terms: &mut [f32], width: usize) {
        let block: Vec<f32> = self.places(width).map(|place| terms[place]).collect();
        self.places(width).zip(&self.axes).for_each(|(place, axis)| terms[place] = dot(axis, &block));
    }

    pub fn undo(&self, terms: &mut [f32], width: usize) {
        let mut block = vec![0.0; self.axes.len()];
        self.places(width)
            .zip(&self.axes)
            .for_each(|(place, axis)| add_scaled(&mut block, terms[place], axis));
        self.places(width).zip(block).for_each(|(place, term)| terms[place] = term);
    }
}

/// The terms of one shape, cut or padded with zeros to those of another.
pub(super) fn resized(terms: &[f32], from: Shape, to: Shape) -> Vec<f32> {
    let (mut out, width) = (vec![0.0; to.samples()], from.width().min(to.width()));
    for (out, row) in out.chunks_exact_mut(to.width()).zip(terms.chunks_exact(from.width())) {
        out[..width].copy_from_slice(&row[..width]);
    }
    out
}
