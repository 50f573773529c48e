//! Elementary functions as short polynomials. They vectorise, and give the same bits on every CPU, which a
//! Markov chain needs if it is to take the same path everywhere.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

use super::kernel::larger;

/// Adding this leaves an `f32` of either sign no fraction bits.
const ROUNDER: f32 = 12_582_912.0;

/// `eˣ` to 5 digits. `x` is held within ±40, so that products of two results are normal numbers.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    let doublings = -larger(-larger(x, -40.0), -40.0) * LOG2_E;
    let shifted = doublings + ROUNDER;
    let r = (doublings - (shifted - ROUNDER)) * LN_2;
    let rest = 1.0 + r * (1.0 + r * (0.499_99 + r * (0.167_67 + r * 0.041_92)));
    f32::from_bits(rest.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The natural logarithm of a positive number.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    let offset = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32;
    let mantissa = f32::from_bits((offset & 0x007F_FFFF) as u32 + FRAC_1_SQRT_2.to_bits());
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let s2 = s * s;
    (offset >> 23) as f32 * LN_2 + s * (2.0 + s2 * (2.0 / 3.0 + s2 * (2.0 / 5.0 + s2 * (2.0 / 7.0))))
}

/// The cosine, to 4 decimals.
#[inline(always)]
pub(crate) fn cos(radians: f32) -> f32 {
    let turns = radians * (1.0 / TAU);
    let x = TAU * (0.25 - (turns - ((turns + ROUNDER) - ROUNDER)).abs());
    x * (0.999_696_8 + x * x * (-0.165_673_1 + x * x * 0.007_514_4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agree_with_the_library() {
        for x in (-3000..3000).map(|i| i as f32 / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 5e-5, "exp {x}");
            assert!((ln(x.exp()) - x).abs() < 1e-5, "ln {x}");
            assert!((cos(x) - x.cos()).abs() < 1e-4, "cos {x}");
        }
    }
}
