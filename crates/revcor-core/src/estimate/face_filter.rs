//! The face filter: a fixed linear filter of the plain image of sinusoid or Gabor noise. The signal test scores with it,
//! and it is where the estimate of a face starts from. Its constants come from three published face studies.
//!
//! ```text
//! whole(I)  = I + 0.8 mirror(I)
//! detail(I) = H(W · H(whole(I)))      H = G(1/128) − G(1/16),   W = exp(−(x/0.2)² − (y/0.26)²)
//! F(I)      = 0.7 detail(I) / d + 0.3 whole(I) / w
//! ```
//!
//! `G(f)` blurs by that share of the width, `x` and `y` run from −0.5 to 0.5, and `d` and `w` are the means of
//! `<n, detail(n)>` and `<n, whole(n)>` over the noise, at about 64 pixels.

use crate::math::{correlation, dot, multiply, rescaled};
use crate::space::{BandPass, Grid, Shape};

pub(crate) const DETAIL: f32 = 0.7;
pub(crate) const MIRROR: f32 = 0.8;
const WINDOW: [f64; 2] = [0.2, 0.26];
/// The mean of [`centrality`] over the picture.
pub(crate) const MEAN_CENTRALITY: f64 = std::f64::consts::PI * WINDOW[0] * WINDOW[1];
/// A base that correlates less with its mirror image is not a centred face.
const LEAST_SYMMETRY: f64 = 0.7;

/// The blocks that make a field about so many cells wide.
pub(crate) fn blocks_across(shape: Shape, cells: usize) -> Grid {
    // A tall, narrow picture must not keep more cells than a square one of twice the width.
    let extent = shape.width().max(shape.height() / 4);
    Grid::new(shape, ((extent + cells / 2) / cells).max(1))
}

/// `W`.
pub(crate) fn centrality(x: f64, y: f64) -> f64 {
    libm::exp(-(x / WINDOW[0]).powi(2) - (y / WINDOW[1]).powi(2))
}

/// `W` at each sample.
pub(crate) fn window(shape: Shape) -> Vec<f32> {
    let place = |at: usize, length: usize| (at as f64 + 0.5) / length as f64 - 0.5;
    let at = |i: usize| {
        centrality(place(i % shape.width(), shape.width()), place(i / shape.width(), shape.height()))
    };
    (0..shape.samples()).map(|i| at(i) as f32).collect()
}

pub(crate) fn mirrored(shape: Shape, field: &[f32]) -> Vec<f32> {
    let mut out = field.to_vec();
    out.chunks_exact_mut(shape.width()).for_each(<[f32]>::reverse);
    out
}

/// `own · field + other · mirror(field)`.
pub(crate) fn with_mirror(shape: Shape, field: &[f32], own: f32, other: f32) -> Vec<f32> {
    field.iter().zip(mirrored(shape, field)).map(|(value, mirror)| own * value + other * mirror).collect()
}

/// The filter that, applied twice, adds so much of the mirror image.
pub(crate) fn with_half_mirror(shape: Shape, field: &[f32], mirror: f32) -> Vec<f32> {
    let (even, odd) = ((1.0 + mirror).sqrt(), (1.0 - mirror).sqrt());
    with_mirror(shape, field, (even + odd) / 2.0, (even - odd) / 2.0)
}

/// Whether a base is nearly its own mirror image, as a centred face is.
pub(crate) fn is_symmetric(shape: Shape, base: &[f32]) -> bool {
    let blocks = blocks_across(shape, 64);
    let band = BandPass::of_maps(blocks.shape());
    correlation(&band.of(&blocks.means(base)), &band.of(&blocks.means(&mirrored(shape, base))))
        >= LEAST_SYMMETRY
}

/// A field's products with itself and with its mirror image, in each of the filter's two terms.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FilterEnergies {
    pub detail: [f32; 2],
    pub whole: [f32; 2],
}

/// How much the filter has of each term, and of the mirror image.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gains {
    detail: f32,
    whole: f32,
    mirror: f32,
}

impl Gains {
    /// For noise with these mean energies. Without `is_face`, the filter changes nothing but the scale.
    pub fn new(noise: FilterEnergies, is_face: bool, mirror: f32) -> Self {
        let share = if is_face { DETAIL } else { 0.0 };
        let gain =
            |share: f32, [own, mirrored]: [f32; 2]| share / (own + mirror * mirrored).max(f32::MIN_POSITIVE);
        Self { detail: gain(share, noise.detail), whole: gain(1.0 - share, noise.whole), mirror }
    }

    /// `<I, F(I)>`.
    pub fn energy(self, field: FilterEnergies) -> f32 {
        self.detail * (field.detail[0] + self.mirror * field.detail[1])
            + self.whole * (field.whole[0] + self.mirror * field.whole[1])
    }
}

/// The filter's parts on one grid.
pub(crate) struct FaceFilter {
    shape: Shape,
    band: BandPass,
    root_window: Vec<f32>,
}

impl FaceFilter {
    pub fn new(shape: Shape) -> Self {
        let root_window = window(shape).into_iter().map(f32::sqrt).collect();
        Self { shape, band: BandPass::of_faces(shape), root_window }
    }

    fn detail(&self, field: &[f32]) -> Vec<f32> {
        let mut detail = self.band.of(field);
        multiply(&mut detail, &self.root_window);
        detail
    }

    pub fn energies(&self, field: &[f32]) -> FilterEnergies {
        let both = |field: &[f32]| [dot(field, field), dot(field, &mirrored(self.shape, field))];
        FilterEnergies { detail: both(&self.detail(field)), whole: both(field) }
    }

    /// A vector whose dot product with another field's is `<I, F(J)>`.
    pub fn root(&self, field: &[f32], gains: Gains) -> Vec<f32> {
        let whole = with_half_mirror(self.shape, field, gains.mirror);
        [rescaled(self.detail(&whole), gains.detail.sqrt()), rescaled(whole, gains.whole.sqrt())].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn the_two_forms_of_the_filter_agree() {
        let shape = Shape::grid(48, 60);
        let (filter, mut field) = (FaceFilter::new(shape), vec![0.0; shape.samples()]);
        Key::named(3, "field").fill_normal(1.0, &mut field);
        let gains = Gains::new(filter.energies(&field), true, MIRROR);
        let root = filter.root(&field, gains);
        for energy in [gains.energy(filter.energies(&field)), dot(&root, &root)] {
            assert!((energy - 1.0).abs() < 1e-4, "{energy}");
        }
    }
}
