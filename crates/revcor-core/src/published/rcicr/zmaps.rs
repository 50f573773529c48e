//! rcicr's two z maps. Neither is corrected for the number of pixels, and both mark pure noise.

use std::f64::consts::SQRT_2;

use rayon::prelude::*;
use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc_inv;

use super::fields::PatchSet;
use crate::math::{add_scaled_wide, mean_and_sd};
use crate::space::Shape;
use crate::sums::RowWeights;

/// The image under a Gaussian blur of `sigma` pixels, with zero outside it, in units of its own SD over pixels.
pub fn quick_z(image: &[f64], shape: Shape, sigma: f64) -> Vec<f64> {
    // From 9 SDs on, the Gaussian is below the precision of its peak.
    let (width, reach) = (shape.width(), ((9.0 * sigma) as usize).min(shape.longest()));
    let taps: Vec<f64> =
        (0..=reach).map(|distance| libm::exp(-0.5 * (distance as f64 / sigma).powi(2))).collect();
    let mut blurred = vec![0.0; image.len()];
    blurred.par_chunks_mut(width).enumerate().for_each(|(y, out)| {
        let mut down = vec![0.0; width];
        for other in y.saturating_sub(reach)..shape.height().min(y + reach + 1) {
            add_scaled_wide(&mut down, taps[y.abs_diff(other)], &image[other * width..]);
        }
        out.copy_from_slice(&down);
        for (distance, &tap) in taps.iter().enumerate().take(width).skip(1) {
            add_scaled_wide(out, tap, &down[distance..]);
            add_scaled_wide(&mut out[distance..], tap, &down);
        }
    });
    let (mean, sd) = mean_and_sd(&blurred);
    blurred.into_iter().map(|value| (value - mean) / sd).collect()
}

/// The sum of the squares of some images at each pixel, which their signs do not change.
pub struct ImageSquares {
    count: usize,
    sums: Vec<f64>,
}

impl ImageSquares {
    /// Of people's images.
    pub fn of_people(fields: PatchSet<'_>, people: &[RowWeights]) -> Self {
        Self::new(fields, people, |person| (person.parameters(fields.set), 1.0))
    }

    /// Of each stimulus's share of one image.
    pub fn of_stimuli(fields: PatchSet<'_>, image: &RowWeights) -> Self {
        let rows = Vec::from_iter(image.iter());
        Self::new(fields, &rows, |&(row, weight)| (fields.set.weights(row).into_owned(), weight))
    }

    fn new<T: Sync>(
        fields: PatchSet<'_>,
        samples: &[T],
        image: impl Fn(&T) -> (Vec<f64>, f64) + Sync,
    ) -> Self {
        // A fixed number of parts keeps the sums the same for any number of threads.
        const PARTS: usize = 4;
        let pixels = fields.patches.shape().samples();
        let part = |samples: &[T]| {
            let mut sums = vec![0.0; pixels];
            for (parameters, gain) in samples.iter().map(&image) {
                fields.patches.rows(&parameters, |y, line| {
                    let sums = sums[y * line.len()..].iter_mut().zip(line);
                    sums.for_each(|(sum, value)| *sum += (gain * value).powi(2));
                });
            }
            sums
        };
        let parts: Vec<_> = samples.par_chunks(samples.len().div_ceil(PARTS).max(1)).map(part).collect();
        let mut sums = vec![0.0; pixels];
        parts.iter().for_each(|part| add_scaled_wide(&mut sums, 1.0, part));
        Self { count: samples.len(), sums }
    }

    /// At each pixel, a two-sided t test of the images against zero, as a signed z of the same p. `sum` is theirs.
    /// It is `None` for a single image, and NaN where all are zero.
    pub fn t_test_z(&self, sum: &[f64]) -> Option<Vec<f64>> {
        // z is so nearly `√(df ln(1 + t²/df))` that a table against that is good to seven digits.
        const STEPS: f64 = 256.0;
        const TABULATED: usize = 8 * STEPS as usize;
        let freedom = self.count.checked_sub(1).filter(|&freedom| freedom > 0)? as f64;
        // At `df / (df + t²)`, the incomplete beta function is the two-sided p.
        let exact = |unexplained: f64| SQRT_2 * erfc_inv(beta_reg(freedom / 2.0, 0.5, unexplained));
        let table: Vec<f64> =
            (0..=TABULATED).map(|step| exact(libm::exp(-(step as f64 / STEPS).powi(2) / freedom))).collect();
        let z = |(sum, squares): (&f64, &f64)| {
            let unexplained = (1.0 - sum * sum / (self.count as f64 * squares)).clamp(0.0, 1.0);
            if unexplained.is_nan() {
                return f64::NAN;
            }
            let place = STEPS * (-freedom * libm::log(unexplained)).sqrt();
            let size = match table.get(place as usize..).and_then(<[f64]>::first_chunk) {
                Some([below, above]) => below + (place - f64::from(place as u32)) * (above - below),
                None => exact(unexplained),
            };
            size.copysign(*sum)
        };
        Some(sum.par_iter().zip(&self.sums).with_min_len(4096).map(z).collect())
    }
}
