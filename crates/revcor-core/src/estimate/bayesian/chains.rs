//! The posterior mean at one resolution, as the average of a few short Markov chains.

use std::ops::Range;

use rayon::prelude::*;

use super::basis::Basis;
use super::proposal::{Proposal, Windows};
use super::resolution::Chains;
use super::rng::Rng;
use super::spectrum::Bins;
use super::strokes::Strokes;
use super::texture::Texture;
use super::tiles::Tiles;
use crate::math::{correlation, plus_scaled, scaled_sum};
use crate::random::Key;

/// Sweeps in a chain, and how many of the first are left out of its mean.
const SWEEPS: usize = 60;
const UNKEPT: usize = 15;
/// Where two chains correlate this well, more would raise the correlation with the truth by under 0.002.
const AGREEMENT: f64 = 0.985;
/// The work of one sweep.
const SPECTRUM_MOVES: usize = 10;
const JUMPS: usize = 50;
const STROKE_MOVES: usize = 120;

impl Chains {
    pub fn new(basis: Basis, weights: Vec<f32>, gains: Option<Vec<f32>>) -> Self {
        let shape = basis.shape();
        let (bins, tiles) = (Bins::new(shape, gains.as_deref()), Tiles::new(shape, &weights));
        Self { shape, basis, weights, gains, bins, tiles, windows: Windows::new(shape) }
    }

    /// The template's terms, from `terms` that are those times the gains, plus unit noise.
    pub fn posterior_mean(&self, terms: Vec<f32>, chains: u32) -> Vec<f32> {
        let field = self.basis.field(terms.clone());
        let proposal = self.windows.proposal(&field);
        let data = if self.gains.is_none() { field } else { terms };
        let run = |numbers: Range<u32>| -> Vec<_> {
            numbers.into_par_iter().map(|chain| self.chain(&data, &proposal, chain)).collect()
        };
        let mut means = run(0..chains.min(2));
        if matches!(&means[..], [first, second] if correlation(first, second) < AGREEMENT) {
            means.extend(run(2..chains));
        }
        self.basis.terms(&scaled_sum(1.0 / means.len() as f32, &means))
    }

    fn chain(&self, data: &[f32], proposal: &Proposal, number: u32) -> Vec<f32> {
        let key = Key::named(0, "prior").at(number);
        let mut strokes = Strokes::new(self.shape, &self.tiles, proposal, Rng(key.generator()));
        let mut texture = Texture::new(self, key.branch("texture"));
        let (mut of_strokes, mut mean) = (self.tiles.zeros(), vec![0.0; self.shape.samples()]);
        strokes.residual = self.tiles.split(&texture.update(data, &strokes.sum(), 0, 0.0, &mut mean));
        strokes.sketch();
        texture.gather(&strokes.sum());
        if number % 2 == 1 {
            // Strokes and texture trade places slowly, so half of the chains give the texture a head start.
            for _ in 0..3 {
                texture.update(data, &vec![0.0; mean.len()], 4 * SPECTRUM_MOVES, 0.0, &mut mean);
            }
        }
        for sweep in 0..SWEEPS {
            let weight = if sweep < UNKEPT { 0.0 } else { 1.0 / (SWEEPS - UNKEPT) as f32 };
            let moves = if sweep < 2 { 6 * SPECTRUM_MOVES } else { SPECTRUM_MOVES };
            strokes.residual =
                self.tiles.split(&texture.update(data, &strokes.sum(), moves, weight, &mut mean));
            strokes.jump(JUMPS);
            strokes.adjust(STROKE_MOVES, weight, &mut of_strokes);
        }
        plus_scaled(mean, 1.0, &self.tiles.join(&of_strokes))
    }
}
