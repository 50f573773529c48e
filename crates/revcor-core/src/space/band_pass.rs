//! The detail between two widths of Gaussian blur, with mirrored edges.

use std::f64::consts::PI;

use super::blur::Blur;
use super::shape::Shape;
use crate::math::{plus_scaled, product, transposed};

pub(crate) struct BandPass {
    shape: Shape,
    fine: Blur,
    /// The wide blur across and down.
    wide: [Cosines; 2],
}

/// With mirrored edges a blur only scales each cosine, and a wide one leaves few of them.
struct Cosines {
    count: usize,
    /// Each of unit length times the root of its gain, as `[cosine][sample]`.
    rows: Vec<f32>,
    columns: Vec<f32>,
}

impl Cosines {
    fn new(length: usize, sigma: f64) -> Self {
        // Past this many, gains are under 0.0005.
        let count = ((3.9 * length as f64 / (PI * sigma)) as usize + 1).next_multiple_of(16).min(length);
        let (blur, mut rows) = (Blur::averaging(sigma), Vec::new());
        let taps = blur.taps();
        for cosine in 0..count {
            let wave = |place: f64| libm::cos(PI * cosine as f64 * place / length as f64);
            let offsets = (0..).map(|tap| f64::from(tap - taps.len() as i32 / 2));
            let gain: f64 =
                taps.iter().zip(offsets).map(|(&tap, offset)| f64::from(tap) * wave(offset)).sum();
            let height = (gain.max(0.0) * if cosine == 0 { 1.0 } else { 2.0 } / length as f64).sqrt();
            rows.extend((0..length).map(|sample| (height * wave(sample as f64 + 0.5)) as f32));
        }
        Self { count, columns: transposed(&rows, length), rows }
    }
}

impl BandPass {
    /// The widths are shares of the field's.
    fn new(shape: Shape, shares: [f64; 2]) -> Self {
        let [fine, wide] = shares.map(|share| share * shape.width() as f64);
        let wide = [shape.width(), shape.height()].map(|length| Cosines::new(length, wide));
        Self { shape, fine: Blur::averaging(fine), wide }
    }

    /// The band that significance maps are cut from. It knows nothing of faces.
    pub fn of_maps(shape: Shape) -> Self {
        Self::new(shape, [1.0 / 64.0, 1.0 / 8.0])
    }

    /// The band of a face's features.
    pub fn of_faces(shape: Shape) -> Self {
        Self::new(shape, [1.0 / 128.0, 1.0 / 16.0])
    }

    pub fn of(&self, field: &[f32]) -> Vec<f32> {
        let [across, down] = &self.wide;
        let terms =
            product(&product(&down.rows, field, self.shape.height()), &across.columns, self.shape.width());
        let wide = product(&down.columns, &product(&terms, &across.rows, across.count), down.count);
        plus_scaled(self.fine.mirrored(self.shape, field), -1.0, &wide)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::add_scaled;
    use crate::random::Key;

    #[test]
    fn few_cosines_give_the_wide_blur() {
        for shape in [(64, 64), (61, 150), (190, 45), (7, 9), (2, 40)].map(|(x, y)| Shape::grid(x, y)) {
            let mut field = vec![0.0; shape.samples()];
            Key::named(1, "field").fill_normal(1.0, &mut field);
            let blur = |share: f64| Blur::averaging(share * shape.width() as f64).mirrored(shape, &field);
            let (found, mut expected) = (BandPass::of_maps(shape).of(&field), blur(1.0 / 64.0));
            add_scaled(&mut expected, -1.0, &blur(1.0 / 8.0));
            assert!(
                found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-3),
                "{shape}"
            );
        }
    }
}
