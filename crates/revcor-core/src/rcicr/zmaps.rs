//! rcicr's two z maps. Neither is corrected for the number of pixels, and both mark pure noise.

use std::f64::consts::SQRT_2;

use rayon::prelude::*;
use statrs::function::{beta::beta_reg, erf::erfc_inv};

use super::Fields;
use crate::Shape;
use crate::algebra::add_scaled;
use crate::estimate::RowWeights;

/// The image under a Gaussian blur of `sigma` pixels, with zero outside it, in units of its own SD over pixels.
pub fn quick_z(image: &[f64], shape: Shape, sigma: f64) -> Vec<f64> {
    // From 9 SDs on, the Gaussian is below the precision of its peak.
    let (width, reach) = (shape.width(), ((9.0 * sigma) as usize).min(shape.width().max(shape.height())));
    let taps: Vec<f64> =
        (0..=reach).map(|distance| libm::exp(-0.5 * (distance as f64 / sigma).powi(2))).collect();
    let mut blurred = vec![0.0; image.len()];
    blurred.par_chunks_mut(width).enumerate().for_each(|(y, out)| {
        let mut down = vec![0.0; width];
        for other in y.saturating_sub(reach)..shape.height().min(y + reach + 1) {
            add_scaled(&mut down, taps[y.abs_diff(other)], &image[other * width..]);
        }
        out.copy_from_slice(&down);
        for (distance, &tap) in taps.iter().enumerate().take(width).skip(1) {
            add_scaled(out, tap, &down[distance..]);
            add_scaled(&mut out[distance..], tap, &down);
        }
    });
    let mean = blurred.iter().sum::<f64>() / image.len() as f64;
    let variance = blurred.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (image.len() - 1) as f64;
    blurred.into_iter().map(|value| (value - mean) / variance.sqrt()).collect()
}

/// At each pixel, a two-sided t test of the samples' images against zero, as a signed z of the same p.
/// It is `None` for a single sample, and NaN where all are zero.
pub fn t_test_z(fields: Fields<'_>, samples: &[RowWeights]) -> Option<Vec<f64>> {
    // A fixed number of parts keeps the sums the same for any number of threads.
    const PARTS: usize = 8;
    let (count, pixels) = (samples.len() as f64, fields.patches.shape().samples());
    let part = |samples: &[RowWeights]| {
        let mut sums = vec![[0.0; 2]; pixels];
        for sample in samples {
            for ([sum, squares], value) in sums.iter_mut().zip(fields.image(sample)) {
                (*sum, *squares) = (*sum + value, *squares + value * value);
            }
        }
        sums
    };
    if samples.len() < 2 {
        return None;
    }
    let parts: Vec<_> = samples.par_chunks(samples.len().div_ceil(PARTS)).map(part).collect();
    let z = |pixel: usize| {
        let [sum, squares] = [0, 1].map(|which| parts.iter().map(|part| part[pixel][which]).sum::<f64>());
        // This is `df / (df + t²)`, at which the incomplete beta function is the two-sided p.
        let unexplained = (1.0 - sum * sum / (count * squares)).clamp(0.0, 1.0);
        if unexplained.is_nan() {
            return f64::NAN;
        }
        (SQRT_2 * erfc_inv(beta_reg((count - 1.0) / 2.0, 0.5, unexplained))).copysign(sum)
    };
    Some((0..pixels).into_par_iter().map(z).collect())
}
