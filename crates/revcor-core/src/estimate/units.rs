//! Whether the samples of imported noise are in different units, such as Hz and dB.
//!
//! The prior expects weights of like size at all samples. That is right for noise that fades towards an edge, where a
//! faint sample just says less. In different units, a sample of small values may count as much as any other, and needs
//! a weight many times as large. There the estimate is made of standardised samples.

use crate::space::Shape;

/// A sample is faint under this share of the largest SD, and a step is a fall to this share of the neighbour's.
const FAINT: f32 = 0.2;
const STEP: f32 = 0.1;

/// Each sample's SD over the largest, from `evenness`, which goes with its inverse. Both are 0 where nothing varies.
fn shares(evenness: &[f32]) -> Vec<f32> {
    let least = evenness.iter().copied().filter(|&factor| factor > 0.0).fold(f32::INFINITY, f32::min);
    evenness.iter().map(|&factor| if factor > 0.0 { least / factor } else { 0.0 }).collect()
}

pub(crate) fn has_faint(evenness: &[f32]) -> bool {
    shares(evenness).into_iter().any(|sd| sd > 0.0 && sd < FAINT)
}

/// Whether the noise falls from one sample to the next as no fading does.
pub(crate) fn has_step(shape: Shape, evenness: &[f32]) -> bool {
    let sds = shares(evenness);
    let is_step = |a: f32, b: f32| a.max(b) >= FAINT && a.min(b) > 0.0 && a.min(b) < STEP * a.max(b);
    let across = sds.chunks(shape.width()).flat_map(|row| row.iter().zip(&row[1..]));
    across.chain(sds.iter().zip(&sds[shape.width()..])).any(|(&a, &b)| is_step(a, b))
}

/// Whether the faint samples count, in estimates that were made of standardised ones. With weights of like size they
/// would have a few percent of the energy at most, and noise alone gives a fit an energy under 10.
pub(crate) fn faint_ones_count(evenness: &[f32], estimates: &[Vec<f32>]) -> bool {
    let (sds, mut faint, mut all) = (shares(evenness), 0.0, 0.0);
    for (weight, &sd) in estimates.iter().flat_map(|estimate| estimate.iter().zip(&sds)) {
        all += weight * weight;
        faint += f32::from(sd < FAINT) * weight * weight;
    }
    faint > 10.0 * estimates.len() as f32 && faint > 0.1 * all
}
