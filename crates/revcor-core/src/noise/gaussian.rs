//! White and filtered Gaussian noise. The way from a key to a field is frozen.
//!
//! Filtered noise is drawn as Fourier terms, weighted by the spectrum and transformed back. A side with a
//! prime factor above 7 is cut from the next larger one that has none.

use std::cell::RefCell;

use super::Spectrum;
use super::fourier::{Split, Transform, next_length};
use crate::kernel::{dot, transpose};
use crate::periodogram::{Periodogram, signed_frequency};
use crate::random::Key;
use crate::{Error, Shape, within};

/// Gaussian noise with mean 0 and the same standard deviation at every sample.
#[derive(Clone, Debug)]
pub struct Gaussian {
    shape: Shape,
    sd: f32,
    filter: Option<Filter>,
}

impl Gaussian {
    /// Independent samples with standard deviation `sd`, in contrast units.
    ///
    /// # Errors
    /// Fails unless `sd` is between 0.001 and 10.
    pub fn white(shape: Shape, sd: f64) -> Result<Self, Error> {
        Ok(Self { shape, sd: within("sd", sd, 0.001..=10.0)? as f32, filter: None })
    }

    /// Noise with the given spectrum.
    ///
    /// # Errors
    /// Fails if `sd` or the spectrum is invalid, or if the spectrum passes no frequency of this size.
    pub fn filtered(shape: Shape, sd: f64, spectrum: &Spectrum) -> Result<Self, Error> {
        spectrum.check()?;
        let white = Self::white(shape, sd)?;
        Ok(Self { filter: Some(Filter::new(shape, sd, spectrum)?), ..white })
    }

    /// The size of a field.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The standard deviation of one sample.
    pub fn sd(&self) -> f32 {
        self.sd
    }

    /// Whether the samples are independent.
    pub fn is_white(&self) -> bool {
        self.filter.is_none()
    }

    /// Writes the field of `key` to `out`.
    pub fn fill(&self, key: Key, out: &mut [f32]) {
        match &self.filter {
            None => key.fill_normal(self.sd, out),
            Some(filter) => {
                SCRATCH.with_borrow_mut(|scratch| filter.fill(key, self.shape.width(), scratch, out))
            }
        }
    }

    /// The variance of a field's dot product with `template`.
    pub fn variance_along(&self, template: &[f32]) -> f64 {
        let Some(filter) = &self.filter else {
            return f64::from(self.sd * self.sd * dot(template, template));
        };
        let mut padded = vec![0.0; filter.size.samples()];
        for (to, from) in padded.chunks_mut(filter.size.width()).zip(template.chunks(self.shape.width())) {
            to[..from.len()].copy_from_slice(from);
        }
        let periodogram = Periodogram::new(filter.size);
        let terms = periodogram.terms().zip(periodogram.power(&padded));
        terms
            .map(|(term, power)| {
                let gain = filter.gains[term.ky * filter.columns() + term.kx];
                f64::from(gain * gain * power) * term.copies * term.copies
            })
            .sum()
    }
}

thread_local! {
    /// Fresh memory for every field would cost as much as the transform.
    static SCRATCH: RefCell<[Split; 2]> = RefCell::default();
}

#[derive(Clone, Debug)]
struct Filter {
    size: Shape,
    /// The standard deviation of each term's real and imaginary part, as `[ky][kx]` for `kx ≥ 0`.
    gains: Vec<f32>,
    down: Transform,
    across: Transform,
}

impl Filter {
    fn new(shape: Shape, sd: f64, spectrum: &Spectrum) -> Result<Self, Error> {
        let (width, height) = (next_length(shape.width()), next_length(shape.height()));
        let mut variance = 0.0;
        let mut gains = Vec::new();
        for ky in 0..height {
            for kx in 0..=width / 2 {
                let fx = kx as f64 / width as f64;
                let amplitude = spectrum.amplitude(fx, signed_frequency(ky, height), shape.width());
                // The first and last column lose their imaginary half; the others stand for their mirror too.
                let unpaired = (2 * kx).is_multiple_of(width);
                variance += amplitude * amplitude * if unpaired { 1.0 } else { 2.0 };
                gains.push(amplitude * if unpaired { 1.0 } else { std::f64::consts::FRAC_1_SQRT_2 });
            }
        }
        if variance == 0.0 {
            return Err(Error::EmptySpectrum { highest: shape.width() / 2 });
        }
        let gains = gains.iter().map(|gain| (gain * sd / libm::sqrt(variance)) as f32).collect();
        let size = Shape::grid(width, height);
        Ok(Self { size, gains, down: Transform::new(height), across: Transform::new(width) })
    }

    fn columns(&self) -> usize {
        self.size.width() / 2 + 1
    }

    fn fill(&self, key: Key, out_width: usize, [values, spare]: &mut [Split; 2], out: &mut [f32]) {
        let (width, height, columns) = (self.size.width(), self.size.height(), self.columns());
        let (terms, pairs) = (self.gains.len(), height.div_ceil(2));
        values.resize(2 * terms);
        spare.resize(2 * terms);

        key.fill_normal(1.0, &mut spare.re);
        for (part, normals) in [&mut values.re, &mut values.im].into_iter().zip(spare.re.chunks(terms)) {
            for ((value, normal), gain) in part.iter_mut().zip(normals).zip(&self.gains) {
                *value = normal * gain;
            }
        }
        self.down.run(columns, values, spare);

        transpose(&values.re[..terms], columns, &mut spare.re[..terms]);
        transpose(&values.im[..terms], columns, &mut spare.im[..terms]);
        self.pair_rows(spare, values);
        self.across.run(pairs, values, spare);

        transpose(&values.re[..width * pairs], pairs, &mut spare.re[..width * pairs]);
        transpose(&values.im[..width * pairs], pairs, &mut spare.im[..width * pairs]);
        let rows = spare.re.chunks(width).take(pairs).chain(spare.im.chunks(width));
        for (out, row) in out.chunks_mut(out_width).zip(rows) {
            out.copy_from_slice(&row[..out_width]);
        }
    }

    /// Packs each row of the top half and its partner below as the real and imaginary part of one transform.
    fn pair_rows(&self, half: &Split, whole: &mut Split) {
        let (width, height) = (self.size.width(), self.size.height());
        let pairs = height.div_ceil(2);
        for kx in 0..width {
            let source = kx.min(width - kx) * height;
            let sign = if (2 * kx).is_multiple_of(width) {
                0.0
            } else if 2 * kx < width {
                1.0
            } else {
                -1.0
            };
            let (top_re, bottom_re) = half.re[source..][..height].split_at(pairs);
            let (top_im, bottom_im) = half.im[source..][..height].split_at(pairs);
            let (re, im) = (&mut whole.re[kx * pairs..][..pairs], &mut whole.im[kx * pairs..][..pairs]);
            re.copy_from_slice(top_re);
            im.iter_mut().zip(top_im).for_each(|(im, top)| *im = sign * top);
            re.iter_mut().zip(bottom_im).for_each(|(re, bottom)| *re -= sign * bottom);
            im.iter_mut().zip(bottom_re).for_each(|(im, bottom)| *im += bottom);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields(noise: &Gaussian, count: u32) -> impl Iterator<Item = Vec<f32>> {
        (0..count).map(|number| {
            let mut field = vec![0.0; noise.shape().samples()];
            noise.fill(Key::named(2, "test").at(number), &mut field);
            field
        })
    }

    #[test]
    fn every_size_has_the_stated_variance_at_each_sample_and_along_a_template() -> Result<(), Error> {
        const COUNT: u32 = 4000;
        let tolerance = 4.5 * (2.0 / f64::from(COUNT)).sqrt();
        let pink = Spectrum { exponent: Some(1.0), ..Spectrum::default() };
        for (width, height) in [(16, 16), (15, 9), (13, 11), (37, 1), (2, 5)] {
            let noise = Gaussian::filtered(Shape::new(width, height)?, 0.2, &pink)?;
            let template: Vec<f32> = (0..width * height).map(|i| (0.7 * i as f32).sin() + 0.3).collect();
            let (mut squares, mut along) = (vec![0.0; width * height], 0.0);
            for field in fields(&noise, COUNT) {
                squares.iter_mut().zip(&field).for_each(|(sum, value)| *sum += f64::from(value * value));
                along += f64::from(dot(&field, &template).powi(2)) / f64::from(COUNT);
            }
            assert!(squares.iter().all(|sum| (sum / f64::from(COUNT) / 0.04 - 1.0).abs() < tolerance));
            assert!((along / noise.variance_along(&template) - 1.0).abs() < tolerance, "{width} × {height}");
        }
        Ok(())
    }

    #[test]
    fn power_lies_in_the_band_and_orientation_asked_for() -> Result<(), Error> {
        let shape = Shape::new(32, 16)?;
        let spectrum =
            Spectrum { band: Some([4.0, 8.0]), orientation: Some([45.0, 20.0]), ..Spectrum::default() };
        let noise = Gaussian::filtered(shape, 0.2, &spectrum)?;
        let periodogram = Periodogram::new(shape);
        let field = fields(&noise, 1).next().expect("one field");
        for (term, power) in periodogram.terms().zip(periodogram.power(&field)) {
            // Stripes that lean to the right have a frequency that points right and down.
            let (fx, fy) = (term.kx as f64, 32.0 * signed_frequency(term.ky, 16));
            let passes =
                (4.0..=8.0).contains(&fx.hypot(fy)) && (fy.atan2(fx).to_degrees() - 45.0).abs() <= 20.0;
            assert_eq!(power > 1e-4, passes, "{fx}, {fy}");
        }
        Ok(())
    }

    #[test]
    fn a_spectrum_that_passes_nothing_is_refused() -> Result<(), Error> {
        let spectrum = Spectrum { band: Some([40.0, 50.0]), ..Spectrum::default() };
        let refused = Gaussian::filtered(Shape::new(16, 16)?, 0.2, &spectrum);
        assert!(matches!(refused, Err(Error::EmptySpectrum { highest: 8 })));
        Ok(())
    }
}
