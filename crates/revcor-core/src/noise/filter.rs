//! Filtered noise is drawn as Fourier terms, weighted by the spectrum and transformed back. A side with a
//! prime factor above 7 is cut from the next larger one that has none. The result is frozen.

use std::cell::RefCell;

use super::fourier::{Split, Transform, next_length};
use super::spectrum::Spectrum;
use crate::Error;
use crate::math::transpose;
use crate::random::Key;
use crate::space::{Periodogram, Shape, signed_frequency};

thread_local! {
    /// Fresh memory for every field would cost as much as the transform.
    static SCRATCH: RefCell<[Split; 2]> = RefCell::default();
}

#[derive(Clone, Debug)]
pub(super) struct Filter {
    size: Shape,
    /// The standard deviation of each term's real and imaginary part, as `[ky][kx]` for `kx ≥ 0`.
    gains: Vec<f32>,
    down: Transform,
    across: Transform,
}

impl Filter {
    pub fn new(shape: Shape, sd: f64, spectrum: &Spectrum) -> Result<Self, Error> {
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

    pub fn loadings(&self, template: &[f32], width: usize) -> Vec<f32> {
        let mut padded = vec![0.0; self.size.samples()];
        for (to, from) in padded.chunks_mut(self.size.width()).zip(template.chunks(width)) {
            to[..from.len()].copy_from_slice(from);
        }
        let periodogram = Periodogram::new(self.size);
        let terms = periodogram.terms().zip(periodogram.transform(&padded));
        let scaled = terms
            .map(|(term, value)| value * self.gains[term.ky * self.columns() + term.kx] * term.copies as f32);
        scaled.flat_map(|value| [value.re, value.im]).collect()
    }

    fn columns(&self) -> usize {
        self.size.width() / 2 + 1
    }

    pub fn fill(&self, key: Key, out_width: usize, out: &mut [f32]) {
        let draw = |deviates: &mut [f32]| key.fill_normal(1.0, deviates);
        SCRATCH.with_borrow_mut(|scratch| self.fill_with(draw, out_width, scratch, out));
    }

    /// The field whose deviates are given in the order of [`Self::loadings`].
    pub fn fill_from(&self, loadings: &[f32], out_width: usize, out: &mut [f32]) {
        let (terms, height) = (self.gains.len(), self.size.height());
        let place = |deviates: &mut [f32]| {
            for (term, &[re, im]) in loadings.as_chunks().0.iter().enumerate() {
                let at = term % height * self.columns() + term / height;
                (deviates[at], deviates[terms + at]) = (re, im);
            }
        };
        SCRATCH.with_borrow_mut(|scratch| self.fill_with(place, out_width, scratch, out));
    }

    fn fill_with(
        &self,
        deviates: impl Fn(&mut [f32]),
        out_width: usize,
        [values, spare]: &mut [Split; 2],
        out: &mut [f32],
    ) {
        let (width, height, columns) = (self.size.width(), self.size.height(), self.columns());
        let (terms, pairs) = (self.gains.len(), height.div_ceil(2));
        values.resize(2 * terms);
        spare.resize(2 * terms);

        deviates(&mut spare.re);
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
