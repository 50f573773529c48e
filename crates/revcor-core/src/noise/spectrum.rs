//! The amplitude spectrum of filtered noise: the product of whichever parts are given.
//!
//! Frequencies are in cycles per image width on both axes, so a round filter is round on the screen.

use crate::space::Picture;
use crate::{Error, within};

/// Relative amplitude by frequency. Only its shape matters: the noise is scaled to its standard deviation.
#[derive(Clone, Debug, Default)]
pub struct Spectrum {
    /// Amplitude falls as `1 / f^exponent`, and is 0 at `f = 0`. Pink noise has 1.
    pub exponent: Option<f64>,
    /// The lowest and the highest frequency that pass.
    pub band: Option<[f64; 2]>,
    /// The stripes' tilt in degrees clockwise from vertical, and how far to each side of it they pass.
    pub orientation: Option<[f64; 2]>,
    /// Pairs of frequency and amplitude, joined by straight lines and constant past the ends.
    pub curve: Option<Vec<[f64; 2]>>,
    /// An amplitude for each term of the image's transform, with frequency 0 at `[height / 2, width / 2]`.
    pub amplitudes: Option<Picture>,
}

impl Spectrum {
    pub(super) fn check(&self) -> Result<(), Error> {
        within("exponent", self.exponent.unwrap_or(0.0), -4.0..=4.0)?;
        if let Some(band @ [low, high]) = self.band
            && !(0.0 <= low && low <= high)
        {
            return Err(Error::setting("band", format!("{band:?}"), "[low, high], with 0 ≤ low ≤ high"));
        }
        if let Some([tilt, spread]) = self.orientation {
            within("orientation", tilt, -360.0..=360.0)?;
            within("orientation", spread, 0.0..=90.0)?;
        }
        if let Some(curve) = &self.curve {
            let valid = curve.as_flattened().iter().all(|value| (0.0..1e30).contains(value));
            if curve.is_empty() || !valid || !curve.is_sorted_by(|a, b| a[0] < b[0]) {
                let expected = "pairs of [frequency, amplitude], none negative, by rising frequency";
                return Err(Error::setting("curve", format!("{curve:?}"), expected));
            }
        }
        if self.amplitudes.as_ref().is_some_and(|picture| picture.values().iter().any(|&value| value < 0.0)) {
            return Err(Error::setting("amplitudes", "negative in places", "0 or more everywhere"));
        }
        Ok(())
    }

    /// The amplitude at `fx` and `fy` cycles per pixel, for an image `width` pixels wide.
    pub(super) fn amplitude(&self, fx: f64, fy: f64, width: usize) -> f64 {
        // Keeps a frequency that lies on an edge from being lost to rounding.
        const SLACK: f64 = 1e-9;
        let frequency = libm::hypot(fx, fy) * width as f64;
        let mut amplitude = 1.0;
        if let Some(exponent) = self.exponent.filter(|&exponent| exponent != 0.0) {
            amplitude *= if frequency > 0.0 { libm::pow(frequency, -exponent) } else { 0.0 };
        }
        if let Some([low, high]) = self.band {
            amplitude *= f64::from((low - SLACK..=high + SLACK).contains(&frequency));
        }
        if let Some([tilt, spread]) = self.orientation {
            let away = libm::remainder(libm::atan2(fy, fx).to_degrees() - tilt, 180.0).abs();
            amplitude *= f64::from(frequency > 0.0 && away <= spread + SLACK);
        }
        if let Some(curve) = &self.curve {
            amplitude *= interpolate(curve, frequency);
        }
        if let Some(picture) = &self.amplitudes {
            let (width, height) = (picture.shape().width(), picture.shape().height());
            let index =
                |f: f64, n: usize| (libm::round(f * n as f64) as isize + (n + n / 2) as isize) as usize % n;
            let at = |fx, fy| f64::from(picture.plane(0)[index(fy, height) * width + index(fx, width)]);
            // A real image has the same amplitude at opposite frequencies.
            amplitude *= (at(fx, fy) + at(-fx, -fy)) / 2.0;
        }
        amplitude
    }
}

fn interpolate(curve: &[[f64; 2]], frequency: f64) -> f64 {
    let after = curve.partition_point(|point| point[0] < frequency);
    match (after.checked_sub(1).map(|before| curve[before]), curve.get(after)) {
        (Some([f0, a0]), Some([f1, a1])) => a0 + (a1 - a0) * (frequency - f0) / (f1 - f0),
        (Some([_, amplitude]), None) | (None, Some(&[_, amplitude])) => amplitude,
        (None, None) => 0.0,
    }
}
