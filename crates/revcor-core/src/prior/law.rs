//! What the noise shows of a template.
//!
//! Noise is taken to be a stationary field times an SD for each sample, so its covariance is `D C D`, and
//! `z = D C D θ + noise`. Both are measured from sample fields.

use rayon::prelude::*;

use super::approx::{exp, ln};
use super::basis::{Basis, Waves};
use super::texture::times;
use crate::kernel::{add_scaled, dot};
use crate::random::Key;
use crate::smooth::Blur;
use crate::{Error, Shape};

/// Samples whose SD is under this share of the typical one count as outside the region.
const FAINT_SAMPLE: f32 = 0.03;

/// A sample field of the noise, by its number, on the working grid.
pub(super) type Fields<'a> = &'a (dyn Fn(usize) -> Result<Vec<f32>, Error> + Sync);

pub(super) struct Stationary {
    pub basis: Basis,
    /// `D`, and 0 outside the region.
    pub sds: Vec<f32>,
    /// The variance of each term, with a mean near 1, unless the noise is white.
    pub powers: Option<Vec<f32>>,
}

fn mean_squares(
    count: usize,
    values: impl Fn(usize) -> Result<Vec<f32>, Error> + Sync,
) -> Result<Vec<f32>, Error> {
    const CHUNKS: usize = 8;
    let add = |mut sums: Vec<f32>, weight: f32, values: &[f32]| {
        sums.resize(sums.len().max(values.len()), 0.0);
        add_scaled(&mut sums, weight, values);
        sums
    };
    let chunk = |first: usize| {
        (first..count).step_by(CHUNKS).try_fold(Vec::new(), |sums, index| {
            values(index).map(|values| add(sums, 1.0 / count as f32, &times(&values, &values)))
        })
    };
    let chunks: Vec<_> = (0..CHUNKS).into_par_iter().map(chunk).collect::<Result<_, _>>()?;
    Ok(chunks.iter().fold(Vec::new(), |sums, chunk| add(sums, 1.0, chunk)))
}

/// Variances from `count` fields, each moved to its neighbours' mean unless it differs by more than chance.
/// Zeros stay zeros. Also returns whether all could be equal.
fn steadied(shape: Shape, variances: &[f32], count: usize) -> (Vec<f32>, bool) {
    let chance = 2.0 / count as f32;
    let present: Vec<f32> = variances.iter().map(|&variance| f32::from(variance > 0.0)).collect();
    let logs: Vec<f32> =
        variances.iter().map(|&variance| if variance > 0.0 { ln(variance) } else { 0.0 }).collect();
    let blur = Blur::new(1.5);
    let (sums, totals) = (blur.of(shape, &logs), blur.of(shape, &present));
    let steady = |i: usize| {
        let difference = logs[i] - sums[i] / totals[i];
        // The log of a variance is too low by half its own variance.
        exp(logs[i] + 0.5 * chance - difference / (1.0 + (difference * difference / (9.0 * chance)).powi(2)))
    };
    let number = dot(&present, &present).max(1.0);
    let spread = dot(&logs, &logs) / number - (dot(&logs, &present) / number).powi(2);
    let values = (0..logs.len()).map(|i| if variances[i] > 0.0 { steady(i) } else { 0.0 }).collect();
    (values, spread < 1.3 * chance + 0.02)
}

fn mean_of_positive(values: &[f32]) -> f32 {
    let (sum, count) =
        values.iter().fold((0.0, 0.0), |(sum, count), &v| (sum + f64::from(v), count + f64::from(v > 0.0)));
    (sum / count.max(1.0)) as f32
}

impl Stationary {
    pub fn white(shape: Shape, sds: Vec<f32>) -> Self {
        Self { basis: Basis::new(Waves::Reflected, shape), sds, powers: None }
    }

    pub fn measure(shape: Shape, count: usize, fields: Fields) -> Result<Self, Error> {
        let mut variances = mean_squares(count, fields)?;
        let faint = FAINT_SAMPLE.powi(2) * mean_of_positive(&variances);
        variances.iter_mut().filter(|variance| **variance < faint).for_each(|variance| *variance = 0.0);
        let ((steady, is_even), mean) = (steadied(shape, &variances, count), mean_of_positive(&variances));
        let sds =
            steady.iter().map(|&variance| if is_even && variance > 0.0 { mean } else { variance }.sqrt());
        let white = Self::white(shape, sds.collect());
        let share = white.sds.iter().filter(|&&sd| sd > 0.0).count().max(1) as f32 / shape.samples() as f32;
        let powers_in = |basis: &Basis| {
            let powers = mean_squares(count, |index| Ok(basis.terms(&white.evened(&fields(index)?))))?;
            Ok(steadied(shape, &powers.iter().map(|power| power / share + 1e-6).collect::<Vec<_>>(), count))
        };
        let (reflected, is_white) = powers_in(&white.basis)?;
        if is_white {
            return Ok(white);
        }
        // The basis in which the terms are nearer independent has the lower product of variances.
        let basis = Basis::new(Waves::Periodic, shape);
        let (periodic, _) = powers_in(&basis)?;
        let cost =
            |powers: &[f32]| powers.iter().map(|&power| f64::from(ln(power + faint_term()))).sum::<f64>();
        Ok(if cost(&periodic) < cost(&reflected) {
            Self { basis, powers: Some(periodic), ..white }
        } else {
            Self { powers: Some(reflected), ..white }
        })
    }

    fn evened(&self, field: &[f32]) -> Vec<f32> {
        field.iter().zip(&self.sds).map(|(value, &sd)| if sd > 0.0 { value / sd } else { 0.0 }).collect()
    }

    /// For each term, the factor by which [`Self::whitened`] shows `D θ`.
    pub fn gains(&self) -> Option<Vec<f32>> {
        Some(self.powers.as_ref()?.iter().map(|power| power / (power + faint_term()).sqrt()).collect())
    }

    /// The terms of `z`, with unit noise.
    pub fn whitened(&self, z: &[f32]) -> Vec<f32> {
        let mut field = self.evened(z);
        if self.sds.contains(&0.0) {
            self.complete(&mut field);
        }
        let mut terms = self.basis.terms(&field);
        for (term, power) in terms.iter_mut().zip(self.powers.iter().flatten()) {
            *term /= (power + faint_term()).sqrt();
        }
        terms
    }

    /// Draws the field outside the region, given the inside. As the template is 0 there, this needs no
    /// knowledge of it, and the whole is then distributed as if the noise had had no mask.
    fn complete(&self, field: &mut [f32]) {
        let mut noise = vec![0.0; field.len()];
        Key::named(0, "prior outside").fill_normal(1.0, &mut noise);
        let outside: Vec<f32> = self.sds.iter().map(|&sd| f32::from(sd == 0.0)).collect();
        let Some(powers) = &self.powers else { return add_scaled(field, 1.0, &times(&noise, &outside)) };
        // With Q the precision, the draw solves Q x = Q^½ noise over the outside. Conjugate gradients find it.
        let precisions = || powers.iter().map(|power| 1.0 / (power + faint_term()));
        let apply = |field: &[f32]| times(&self.basis.filtered(field, precisions()), &outside);
        let mut residual = times(&self.basis.filtered(&noise, precisions().map(f32::sqrt)), &outside);
        add_scaled(&mut residual, -1.0, &apply(field));
        let (mut direction, mut size) = (residual.clone(), dot(&residual, &residual));
        let goal = 1e-5 * size;
        for _ in 0..60 {
            if size <= goal {
                break;
            }
            let image = apply(&direction);
            let length = size / dot(&direction, &image);
            add_scaled(field, length, &direction);
            add_scaled(&mut residual, -length, &image);
            let last = std::mem::replace(&mut size, dot(&residual, &residual));
            direction
                .iter_mut()
                .zip(&residual)
                .for_each(|(value, residual)| *value = residual + size / last * *value);
        }
    }
}

fn faint_term() -> f32 {
    0.003
}
