//! The octave bands of multi-scale Bubbles (after Gosselin & Schyns 2001). The result is frozen.
//!
//! A band is the difference of two Gaussian blurs of the image, as in a Laplacian pyramid that is not
//! subsampled. The blur below a band has 0.178 of its bubbles' σ, so σ = 6 on 256 pixels halves the amplitude
//! at 45 cycles per image. What lies below the last band is always shown.

use crate::space::{Blur, Picture};

const BLUR_PER_SIGMA: f64 = 0.178;

/// For each channel: its bands from the finest, and then the remainder, one after another. They add up to it.
pub(super) fn bands(picture: &Picture, apertures: &[f64]) -> Vec<Vec<f32>> {
    let shape = picture.shape();
    let split = |plane: &[f32]| {
        let (mut parts, mut finer) = (Vec::new(), plane.to_vec());
        for blur in apertures.iter().map(|sigma| Blur::new(BLUR_PER_SIGMA * sigma)) {
            let coarser = blur.local_means(shape, plane);
            parts.extend(finer.iter().zip(&coarser).map(|(finer, coarser)| finer - coarser));
            finer = coarser;
        }
        [parts, finer].concat()
    };
    picture.values().chunks(shape.samples()).map(split).collect()
}
