//! rcicr's ways from a classification image to a picture. Values run from 0 (black) to 1 (white), and a
//! masked pixel is NaN.

use crate::math::vectorised;
use crate::space::wrapped_level;

/// The lowest and the highest of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueRange {
    low: f64,
    high: f64,
}

impl ValueRange {
    /// Of the values that are not NaN.
    pub fn of(values: &[f64]) -> Self {
        const LANES: usize = 8;
        let (mut lows, mut highs) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        let mut take = |run: &[f64]| {
            for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(run) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        };
        let (runs, rest) = values.as_chunks::<LANES>();
        runs.iter().for_each(|run| take(run));
        take(rest);
        let low = lows.into_iter().fold(lows[0], f64::min);
        Self { low, high: highs.into_iter().fold(highs[0], f64::max) }
    }

    /// The largest `|value|`.
    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low).max(0.0)
    }

    /// What rcicr's contrast stretch does to a base of this range, or `None` if it is all one grey.
    pub fn stretch(self) -> Option<Scale> {
        (self.high > self.low).then(|| Scale::between(self, UNIT))
    }
}

const UNIT: ValueRange = ValueRange { low: 0.0, high: 1.0 };

/// How a classification image `c` is brought to the range of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    /// `c` itself.
    None,
    /// `(c + k) / 2k`. rcicr's autoscale is this, with the largest magnitude in a batch of images as `k`.
    Constant(f64),
    /// Zero is mid-grey, and the image's own largest magnitude is black or white.
    Independent,
    /// From the image's range to the base's. Zero is then no longer mid-grey.
    Matched,
}

impl Scaling {
    /// For an image of this range, or for its negative. `base` is the range of the base.
    pub fn scale(self, image: ValueRange, negated: bool, base: ValueRange) -> Scale {
        let image = if negated { ValueRange { low: -image.high, high: -image.low } } else { image };
        let around_zero = |limit: f64| Scale::between(ValueRange { low: -limit, high: limit }, UNIT);
        let Scale { offset, gain } = match self {
            Self::None => Scale { offset: 0.0, gain: 1.0 },
            Self::Constant(limit) => around_zero(limit),
            Self::Independent => around_zero(image.magnitude()),
            Self::Matched => Scale::between(image, base),
        };
        Scale { offset, gain: if negated { -gain } else { gain } }
    }
}

/// A scaling, fitted to one image.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    offset: f64,
    gain: f64,
}

impl Scale {
    /// An image without any contrast, for which rcicr divides by zero, goes to the middle.
    fn between(from: ValueRange, to: ValueRange) -> Self {
        let gain = if from.high > from.low { (to.high - to.low) / (from.high - from.low) } else { 0.0 };
        Self { offset: (to.low + to.high - gain * (from.low + from.high)) / 2.0, gain }
    }

    /// A pixel of the scaled image.
    #[inline(always)]
    pub fn scaled(self, value: f64) -> f64 {
        self.offset + self.gain * value
    }

    /// A scaled value, laid over the base.
    #[inline(always)]
    pub fn combined(self, value: f64, base: f64) -> f64 {
        (self.scaled(value) + base) / 2.0
    }

    /// The combined image as grey levels. Masked pixels are black, and those out of range wrap around.
    pub fn picture(self, image: &[f64], base: &[f64]) -> Vec<u8> {
        let mut levels = vec![0; image.len()];
        paint(self, image, base, &mut levels);
        levels
    }

    /// Whether any pixel of that picture wraps around.
    pub fn wraps(self, image: &[f64], base: &[f64]) -> bool {
        let levels = image.iter().zip(base).map(|(&value, &base)| 255.0 * self.combined(value, base) + 0.5);
        levels.fold(false, |wraps, level| wraps | (level <= -1.0) | (level >= 256.0))
    }
}

vectorised! {
    fn paint(scale: Scale, image: &[f64], base: &[f64], out: &mut [u8]) {
        for ((out, &value), &base) in out.iter_mut().zip(image).zip(base) {
            *out = wrapped_level(if value.is_nan() { 0.0 } else { scale.combined(value, base) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masked_pixels_stay_out_of_the_range_and_a_flat_image_is_grey() {
        let (image, base) = ([-0.25, f64::NAN, 0.125], [0.25, 0.5, 0.75]);
        let scale =
            |scaling: Scaling, negated| scaling.scale(ValueRange::of(&image), negated, ValueRange::of(&base));
        assert_eq!(scale(Scaling::Independent, false).picture(&image, &base), [32, 0, 191]);
        assert_eq!(scale(Scaling::Independent, true).scaled(-0.25), 1.0);
        assert!((scale(Scaling::Matched, true).scaled(0.125) - 0.25).abs() < 1e-12);
        assert_eq!(Scaling::Independent.scale(ValueRange::of(&[0.0]), false, UNIT).scaled(0.0), 0.5);
        assert_eq!([1.01, -0.01].map(wrapped_level), [2, 254]);
    }
}
