//! Each kind of noise in a small, linear form, and the precision of an image in that form.
//!
//! Where the image is a fixed filter's output `y`, its true form is what endless trials would give, and
//! `r² = 1 − E‖filtered noise‖² / ‖y‖²`. Other images are [`Smoothness`]'s. A face has a fixed filter for the bets, and
//! its fit says how precise it is.

use std::borrow::Cow;

use super::smoothness::Smoothness;
use crate::analysis::{Options, Prior};
use crate::estimate::face::blocks_across;
use crate::kernel::{add_scaled, dot, scale};
use crate::noise::patches::narrowed;
use crate::noise::{Centre, Draw, Gaussian, Noise, Patches};
use crate::prior::FaceEstimator;
use crate::random::Key;
use crate::smooth::{Blocks, Blur};

const EXAMPLES: u32 = 256;
const EXAMPLE_BUBBLES: usize = 64;

/// What the trials so far show.
#[derive(Default)]
pub(super) struct Reading {
    /// For each map, what predicts an answer from a trial's noise.
    pub predictors: Vec<Vec<f32>>,
    pub precision: f64,
}

pub(super) struct View {
    /// One grid for each band of Bubbles, or else one in all.
    grids: Vec<Blocks>,
    /// Sinusoid or Gabor noise on that grid.
    patches: Option<Patches>,
    /// For each cell, its share of the searched region.
    inside: Vec<f32>,
    /// For Bubbles, the share of the bubbles that each cell gets.
    usual: Vec<f32>,
    filter: Filter,
    /// `E‖filtered noise‖²`.
    noise_energy: f64,
}

enum Filter {
    None,
    Face(Box<FaceEstimator>),
    Bubbles(Vec<Blur>),
    Fitted(Smoothness),
}

impl View {
    pub fn new(noise: &Noise, options: &Options) -> Self {
        let (shape, key) = (noise.shape(), Key::named(options.seed, "stopping"));
        let patches = if let Noise::Set(set) = noise { set.patches() } else { None };
        let prior = Prior::of(noise, options);
        let face = prior.and_then(|prior| prior.of_faces(noise, options));
        let grids: Vec<Blocks> = match noise {
            Noise::Bubbles(bubbles) => bubbles
                .bands()
                .map(|band| Blocks::new(shape, ((band.sigma() / 2.0) as usize).max(1)))
                .collect(),
            _ if face.is_some() => vec![blocks_across(shape, 64)],
            _ => vec![Blocks::at_most(shape, 1 << 14)],
        };
        let region: Vec<f32> = match &options.region {
            Some(region) => region.iter().map(|&inside| f32::from(inside)).collect(),
            None => vec![1.0; shape.samples()],
        };
        let mut view = Self {
            patches: patches.map(|patches| patches.in_blocks(grids[0].side())),
            inside: grids.iter().flat_map(|grid| grid.means(&region)).collect(),
            usual: Vec::new(),
            filter: face.map_or(Filter::None, |face| Filter::Face(Box::new(face))),
            noise_energy: 0.0,
            grids,
        };
        let mut examples: Vec<Vec<f32>> =
            (0..EXAMPLES).map(|number| view.example(noise, key.at(number))).collect();
        let cells = view.grids[0].shape();
        if let Noise::Bubbles(bubbles) = noise {
            view.usual = vec![0.0; view.inside.len()];
            let share = (EXAMPLES as f32 * EXAMPLE_BUBBLES as f32).recip();
            examples.iter().for_each(|counts| add_scaled(&mut view.usual, share, counts));
            for counts in &mut examples {
                add_scaled(counts, -(EXAMPLE_BUBBLES as f32), &view.usual);
                scale(counts, (EXAMPLE_BUBBLES as f32).sqrt().recip());
            }
            let bands = bubbles.bands().zip(&view.grids);
            view.filter = Filter::Bubbles(
                bands.map(|(band, grid)| Blur::new(band.sigma() / grid.side() as f64)).collect(),
            );
        } else if prior == Some(Prior::Fitted) && noise.gaussian().and_then(Gaussian::weights).is_none() {
            // The images of a basis have no neighbours to be smoothed with.
            let coverage = f64::from(view.inside.iter().sum::<f32>()) / view.inside.len() as f64;
            view.filter = Filter::Fitted(Smoothness::new(cells, &examples, coverage));
        }
        let energies = examples.iter().map(|field| view.filtered(field)).map(|field| dot(&field, &field));
        view.noise_energy = energies.map(f64::from).sum::<f64>() / f64::from(EXAMPLES);
        view
    }

    fn confined(&self, mut cells: Vec<f32>) -> Vec<f32> {
        cells.iter_mut().zip(&self.inside).for_each(|(value, share)| *value *= share);
        cells
    }

    fn counts(&self, centres: &[Centre]) -> Vec<f32> {
        let mut counts = vec![0.0; self.inside.len()];
        for centre in centres {
            let (earlier, grid) = (&self.grids[..centre.band.into()], self.grids[usize::from(centre.band)]);
            let first: usize = earlier.iter().map(|grid| grid.shape().samples()).sum();
            let (column, row) = (centre.x as usize / grid.side(), centre.y as usize / grid.side());
            counts[first + row * grid.shape().width() + column] += 1.0;
        }
        counts
    }

    fn of_weights(&self, patches: &Patches, weights: &[f64]) -> Vec<f32> {
        match &self.filter {
            Filter::Face(face) => face.field(&narrowed(weights)),
            _ => self.confined(patches.render(&narrowed(weights))),
        }
    }

    /// Fresh noise on the grid.
    fn example(&self, noise: &Noise, key: Key) -> Vec<f32> {
        if let Some(patches) = &self.patches {
            let mut weights = vec![0.0; patches.weights()];
            key.fill_symmetric(&mut weights);
            return self.of_weights(patches, &weights);
        }
        if let Noise::Bubbles(bubbles) = noise {
            return self.counts(&bubbles.draw(key, EXAMPLE_BUBBLES));
        }
        let field = noise.null_coefficients(key).expect("no sampler draws recorded noise");
        self.confined(self.grids[0].sums(&field))
    }

    pub fn length(&self) -> usize {
        if let Filter::Fitted(smoothness) = &self.filter { smoothness.length() } else { self.inside.len() }
    }

    /// A trial's noise, with a mean of 0. `level` is the number of its bubbles.
    pub fn of_draw(&self, noise: &Noise, draw: &Draw, level: f32) -> Vec<f32> {
        let cells = match (noise, &self.patches) {
            (Noise::Bubbles(_), _) => {
                let mut counts = self.counts(draw.centres());
                add_scaled(&mut counts, -level, &self.usual);
                counts
            }
            (Noise::Set(set), Some(patches)) => self.of_weights(patches, &set.weights(draw.row() as u32)),
            _ => {
                let mut field = vec![0.0; noise.shape().samples()];
                noise.field(draw, &mut field).expect("the task's own sampler drew it");
                self.confined(self.grids[0].sums(&field))
            }
        };
        if let Filter::Fitted(smoothness) = &self.filter { smoothness.whitened(&cells) } else { cells }
    }

    /// The variance of a trial's noise, over an example's.
    pub fn variance(&self, level: f32) -> f32 {
        if let Filter::Bubbles(_) = self.filter { level } else { 1.0 }
    }

    /// A form of a trial's noise that is as likely as its negative. Bubbles are set against a mask that was not shown.
    pub fn symmetric<'f>(&self, noise: &Noise, field: &'f [f32], level: f32, key: Key) -> Cow<'f, [f32]> {
        let Noise::Bubbles(bubbles) = noise else { return field.into() };
        let mut difference = self.of_draw(noise, &Draw::Centres(bubbles.draw(key, level as usize)), level);
        difference.iter_mut().zip(field).for_each(|(other, own)| *other = own - *other);
        difference.into()
    }

    fn filtered(&self, cells: &[f32]) -> Vec<f32> {
        match &self.filter {
            Filter::None | Filter::Fitted(_) => cells.to_vec(),
            Filter::Face(face) => face.filtered(cells),
            Filter::Bubbles(blurs) => {
                let mut rest = cells;
                let bands = self.grids.iter().zip(blurs).flat_map(|(grid, blur)| {
                    blur.of(grid.shape(), rest.split_off(..grid.shape().samples()).expect("every band"))
                });
                self.confined(bands.collect())
            }
        }
    }

    /// Whether the image is this precise. `reading` is that of `maps`.
    pub fn reaches(&self, maps: &[Vec<f32>], reading: &Reading, precision: f64) -> bool {
        match &self.filter {
            Filter::Face(face) => face.reaches(&maps[0], precision),
            _ => reading.precision >= precision,
        }
    }

    /// `maps` are sums of [`Self::of_draw`], scaled like one example.
    pub fn read(&self, maps: &[Vec<f32>]) -> Reading {
        if let Filter::Fitted(smoothness) = &self.filter {
            return smoothness.read(maps);
        }
        let predictors: Vec<Vec<f32>> = maps.iter().map(|map| self.filtered(map)).collect();
        let energy: f64 = predictors.iter().map(|image| f64::from(dot(image, image))).sum();
        Reading {
            predictors,
            precision: (1.0 - maps.len() as f64 * self.noise_energy / energy).max(0.0).sqrt(),
        }
    }
}
