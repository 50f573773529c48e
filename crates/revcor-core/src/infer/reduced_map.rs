//! z maps in the small, linear form that tests across people work on.

use crate::math::{accumulate, larger, scale};
use crate::space::{Blur, Grid, Shape};

/// One person's z maps in a small, linear form.
#[derive(Clone, Default)]
pub(crate) struct ReducedMap {
    /// The places that are tested.
    pub cells: Vec<f32>,
    /// What the spread is scored on, if not the cells.
    pub spread: Vec<f32>,
}

impl ReducedMap {
    pub fn spread(&self) -> &[f32] {
        if self.spread.is_empty() { &self.cells } else { &self.spread }
    }

    pub fn add(&mut self, weight: f32, other: &Self) {
        accumulate(&mut self.cells, weight, &other.cells);
        accumulate(&mut self.spread, weight, &other.spread);
    }
}

/// Makes reduced maps of z maps, at several widths.
pub(crate) struct MapReducer(Vec<(Grid, Blur)>);

impl MapReducer {
    /// `grain` is the width in samples below which the maps have no detail.
    pub fn new(shape: Shape, grain: f64, sigmas: &[f64]) -> Self {
        let finest = Grid::at_most(shape, 4096).side().max((grain / 2.0) as usize);
        let mut widths: Vec<f64> =
            sigmas.iter().map(|&sigma| if sigma < finest as f64 / 2.0 { 0.0 } else { sigma }).collect();
        widths.dedup();
        let view = |sigma: f64| {
            let side = finest.max(sigma as usize);
            (Grid::new(shape, side), Blur::new(sigma / side as f64))
        };
        Self(widths.into_iter().map(view).collect())
    }

    /// Keeps every sample, where neighbouring planes are of different things.
    pub fn whole(shape: Shape) -> Self {
        Self(vec![(Grid::new(shape, 1), Blur::new(0.0))])
    }

    pub fn reduced<'a>(&self, maps: impl Iterator<Item = &'a [f32]>) -> ReducedMap {
        let mut cells = Vec::new();
        for map in maps {
            for (blocks, blur) in &self.0 {
                let mut view = blur.of(blocks.shape(), &blocks.sums(map));
                // The products of two people's noise then vary about as much at every width.
                let variance =
                    blur.energy(blocks.shape()) * blocks.field().samples() as f32 / view.len() as f32;
                let deviation = (view.len() as f32 * blur.energy(blocks.shape())).sqrt();
                scale(&mut view, (variance * deviation).sqrt().recip());
                cells.extend(view);
            }
        }
        ReducedMap { cells, spread: Vec::new() }
    }

    /// For each map, at full size: the largest value at any width, interpolated between the cells.
    pub fn enlarged(&self, mut cells: &[f32]) -> Vec<Vec<f32>> {
        let mut maps = Vec::new();
        while !cells.is_empty() {
            let views = self.0.iter().map(|(blocks, _)| {
                blocks.interpolate(cells.split_off(..blocks.shape().samples()).expect("whole maps"))
            });
            maps.extend(views.reduce(|a, b| a.iter().zip(b).map(|(&a, b)| larger(a, b)).collect()));
        }
        maps
    }
}
