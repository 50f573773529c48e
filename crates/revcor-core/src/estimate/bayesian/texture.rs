//! Samples the texture: the Gaussian process that holds whatever the strokes do not.
//!
//! A window is diagonal over samples and a spectrum over waves. They are joined by drawing the data that
//! would have been seen with no window, which have white noise in both bases (a messenger field: Elsner &
//! Wandelt 2013). Under noise that is not white there is no window, and the same device hands the strokes a
//! residual whose noise is white.

use super::resolution::Chains;
use super::rng::Rng;
use super::spectrum::TextureSpectrum;
use super::window::Window;
use crate::math::{add_scaled, minus, times};
use crate::random::Key;

pub(super) struct Texture<'a> {
    grid: &'a Chains,
    rng: Rng,
    noise: Key,
    spectrum: TextureSpectrum,
    window: Window,
    /// The last draw, before the window.
    draw: Vec<f32>,
}

impl<'a> Texture<'a> {
    pub fn new(grid: &'a Chains, key: Key) -> Self {
        let (spectrum, draw) = (TextureSpectrum::new(&grid.bins), vec![0.0; grid.shape.samples()]);
        Self { grid, rng: Rng(key.generator()), noise: key, spectrum, window: Window::new(), draw }
    }

    /// Starts again where the strokes lie, so that it can take over from them.
    pub fn gather(&mut self, strokes: &[f32]) {
        self.window = Window::around(self.grid.shape, strokes);
    }

    fn noise(&mut self) -> Vec<f32> {
        self.noise.number += 1;
        self.noise.normals(1.0, self.draw.len())
    }

    /// Redraws the texture beside the sum of the `strokes`, and returns the residual that they should see.
    /// Adds `weight` times the texture's conditional mean to `total`.
    pub fn update(
        &mut self,
        data: &[f32],
        strokes: &[f32],
        moves: usize,
        weight: f32,
        total: &mut [f32],
    ) -> Vec<f32> {
        let (residual, mean) = match &self.grid.gains {
            None => self.under_white_noise(data, strokes, moves, weight > 0.0),
            Some(gains) => self.under_other_noise(data, strokes, moves, gains),
        };
        add_scaled(total, weight, &mean);
        residual
    }

    /// `data` are samples.
    fn under_white_noise(
        &mut self,
        data: &[f32],
        strokes: &[f32],
        moves: usize,
        is_kept: bool,
    ) -> (Vec<f32>, Vec<f32>) {
        let Chains { shape, basis, bins, weights, .. } = self.grid;
        let mut rest = minus(data, strokes);
        let (window, mut messenger) = (self.window.over(*shape, weights), self.noise());
        for (((value, g), rest), draw) in messenger.iter_mut().zip(&window).zip(&rest).zip(&self.draw) {
            let hidden = (1.0 - g * g).max(0.0);
            *value = g * rest + hidden * draw + hidden.sqrt() * *value;
        }
        let mut terms = basis.terms(&messenger);
        self.spectrum.update(bins, &terms, moves, &mut self.rng);
        let shrinkages =
            self.spectrum.variances(bins).into_iter().map(|variance| variance / (1.0 + variance));
        let shrinkages: Vec<_> = shrinkages.map(|shrinkage| (shrinkage, shrinkage.sqrt())).collect();
        let mut draw = self.noise();
        for ((term, draw), &bin) in terms.iter_mut().zip(&mut draw).zip(&bins.of_term) {
            let (shrinkage, sd) = shrinkages[usize::from(bin)];
            *term *= shrinkage;
            *draw = *term + sd * *draw;
        }
        self.draw = basis.field(draw);
        let mean = if is_kept { times(&basis.field(terms), &window) } else { Vec::new() };
        self.window.update(*shape, &rest, &times(&self.draw, weights), &mut self.rng);
        add_scaled(&mut rest, -1.0, &times(&self.draw, &self.window.over(*shape, weights)));
        (rest, mean)
    }

    /// `data` are terms: the template's times `gains`, plus unit noise.
    fn under_other_noise(
        &mut self,
        data: &[f32],
        strokes: &[f32],
        moves: usize,
        gains: &[f32],
    ) -> (Vec<f32>, Vec<f32>) {
        let Chains { basis, bins, .. } = self.grid;
        let mut rest = minus(data, &times(&basis.terms(strokes), gains));
        self.spectrum.update(bins, &rest, moves, &mut self.rng);
        let (variances, mut residual) = (self.spectrum.variances(bins), self.noise());
        for (((rest, residual), gain), &bin) in
            rest.iter_mut().zip(&mut residual).zip(gains).zip(&bins.of_term)
        {
            let variance = variances[usize::from(bin)];
            let score = gain * *rest / (1.0 + gain * gain * variance);
            // The strokes take no term as more precise than 1. What that leaves falls to the texture.
            let precision = gain * gain / (1.0 + gain * gain * variance);
            *residual = score / precision.max(1.0) + (1.0 - precision).max(0.0).sqrt() * *residual;
            *rest = variance * score;
        }
        (basis.field(residual), basis.field(rest))
    }
}
