//! Arithmetic on blocks of trials, vectorised across trials so that it is the same on every CPU.
//!
//! The response model of all fits here is `P(k) = λ/K + (1 − λ) softmaxₖ(logits)`, with lapse rate λ.

use std::array::from_fn;
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

pub(super) const BLOCK: usize = 48;
pub(super) const LANES: usize = 8;
/// One quantity on each trial of a block.
pub(super) type Column = [f32; BLOCK];
/// The response of the places that fill up a last block.
pub(super) const NO_TRIAL: u32 = u32::MAX;

/// The log odds of a lapse have a normal prior of unit SD about this value, a rate of 2%.
pub(super) const USUAL_LAPSE_LOG_ODDS: f64 = -4.0;

pub(super) fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

/// Within 2·10⁻⁶, relatively, for arguments from −30 to 30. Clamping there avoids slow subnormal numbers.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-30.0, 30.0);
    let shifted = x * LOG2_E + ROUNDER;
    let r = x - (shifted - ROUNDER) * LN_2;
    let tail = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    (1.0 + r * (1.0 + r * (0.5 + r * tail))) * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// For positive normal numbers, from the series of `2 artanh((m − 1) / (m + 1))` for the mantissa m.
#[inline(always)]
pub(super) fn log(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32).wrapping_sub(FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    exponent as f32 * LN_2
        + ratio * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0))))
}

/// The values of the first `count` trials, trial by trial.
pub(super) fn rows(columns: &[Column], count: usize) -> impl Iterator<Item = f64> {
    (0..count).flat_map(move |place| columns.iter().map(move |column| f64::from(column[place])))
}

/// Sets each element of `column` from its place and its present value.
#[inline(always)]
pub(super) fn update(column: &mut Column, value: impl Fn(usize, f32) -> f32) {
    for (place, element) in column.iter_mut().enumerate() {
        *element = value(place, *element);
    }
}

/// The sum of `value` over the places of a block.
#[inline(always)]
pub(super) fn total(value: impl Fn(usize) -> f32) -> f64 {
    let mut lanes = [0.0; LANES];
    for group in 0..BLOCK / LANES {
        for (lane, sum) in lanes.iter_mut().enumerate() {
            *sum += value(group * LANES + lane);
        }
    }
    lanes.iter().map(|&lane| f64::from(lane)).sum()
}

/// Replaces each trial's values by their softmax, and returns the log of the sum of their exponentials.
#[inline(always)]
pub(super) fn softmax(columns: &mut [Column]) -> Column {
    if let [only] = columns {
        return std::mem::replace(only, [1.0; BLOCK]);
    }
    let (mut top, mut sum) = (columns[0], [0.0; BLOCK]);
    for column in &columns[1..] {
        update(&mut top, |i, top| if column[i] > top { column[i] } else { top });
    }
    for column in columns.iter_mut() {
        update(column, |i, value| exp(value - top[i]));
        update(&mut sum, |i, sum| sum + column[i]);
    }
    for column in columns {
        update(column, |i, value| value / sum[i]);
    }
    update(&mut top, |i, top| top + log(sum[i]));
    top
}

/// The log probability of each response, and the derivative of their sum by the log odds of a lapse.
/// Replaces the softmax `shares` of the logits by the derivatives with respect to the logits.
#[inline(always)]
pub(super) fn score_responses(shares: &mut [Column], responses: &[u32; BLOCK], lapse: f32) -> (Column, f64) {
    let guess = lapse / shares.len() as f32;
    let mut attended = [0.0; BLOCK];
    for (k, shares) in shares.iter().enumerate() {
        update(&mut attended, |i, sum| sum + f32::from(responses[i] == k as u32) * (1.0 - lapse) * shares[i]);
    }
    let present: Column = from_fn(|i| f32::from(responses[i] != NO_TRIAL));
    let mut log_probabilities = present;
    update(&mut log_probabilities, |i, present| present * log(attended[i] + guess));
    update(&mut attended, |_, attentive| attentive / (attentive + guess));
    for (k, shares) in shares.iter_mut().enumerate() {
        update(shares, |i, share| attended[i] * (f32::from(responses[i] == k as u32) - share));
    }
    (log_probabilities, total(|i| present[i] * (1.0 - attended[i] - lapse)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_vectorised_exp_and_log_match_libm() {
        for x in (-300..=300).map(|step| step as f32 / 10.0) {
            // The argument's own rounding is worth 2·10⁻⁶ at 30.
            assert!((super::exp(x) / libm::expf(x) - 1.0).abs() < 2e-6, "exp {x}");
            assert!((super::log(libm::expf(x)) - x).abs() < 4e-6, "log at {x}");
        }
    }
}
