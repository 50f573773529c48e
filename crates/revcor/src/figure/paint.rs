//! Turning a signed map into pixels.

use revcor_core::{Morph, Picture, Shape, to_level};

use super::colour::{DIVERGING, GREY, OVERLAY};
use super::raster::{Raster, resample};

/// The contrast that a value at the limit adds to the base.
pub(super) const ADDED_CONTRAST: f32 = 0.45;

/// How a signed map is shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Paint<'a> {
    /// Blue through white to red.
    #[default]
    Diverging,
    /// White to red, for amounts that cannot be negative.
    Amount,
    /// Dark through mid-grey to white.
    Grey,
    /// Blue and red over the greyed base, transparent at zero.
    Over(&'a Picture),
    /// The base plus the map: what the category looks like.
    AddedTo(&'a Picture),
    /// The base, changed by a map of morph noise.
    Morphed(&'a Morph, &'a Picture),
    /// One plane of such a map over the base: movement as arrows, and any other in blue and red. Without a plane, both
    /// movement and lightness.
    Changes(&'a Morph, &'a Picture, Option<usize>),
}

impl Paint<'_> {
    /// The size that a map is drawn at, if that is not its own.
    pub(super) fn photograph(self) -> Option<Shape> {
        if let Self::Morphed(morph, _) | Self::Changes(morph, ..) = self { Some(morph.size()) } else { None }
    }

    /// The bottom of the scale, whose top is 1.
    pub(super) fn lowest(self) -> f32 {
        if matches!(self, Self::Amount) { 0.0 } else { -1.0 }
    }

    /// Paints `values` that fill `shape`. Those beyond ±`limit` saturate, and NaN counts as zero.
    pub(super) fn apply(self, values: &[f32], shape: Shape, limit: f32) -> Raster {
        let fraction = |value: &f32| if value.is_nan() { 0.0 } else { (value / limit).clamp(-1.0, 1.0) };
        let fractions: Vec<f32> = values.iter().map(fraction).collect();
        let mut planes = Vec::with_capacity(3 * values.len());
        match self {
            Self::Diverging | Self::Amount => {
                planes.resize(3 * values.len(), 0);
                let (table, (red, rest)) = (&*DIVERGING, planes.split_at_mut(values.len()));
                let (green, blue) = rest.split_at_mut(values.len());
                for (((&fraction, red), green), blue) in fractions.iter().zip(red).zip(green).zip(blue) {
                    [*red, *green, *blue] = table.at(fraction);
                }
            }
            Self::Grey => {
                let table = &*GREY;
                planes.extend(fractions.iter().map(|&fraction| table.at(fraction)));
            }
            Self::Over(base) | Self::Changes(_, base, _) => {
                let (table, grey) = (&*OVERLAY, base.grey());
                let grey = resample(&grey, base.shape(), shape);
                for channel in 0..3 {
                    planes.extend(fractions.iter().zip(&*grey).map(|(&fraction, &contrast)| {
                        let (colour, opacity) = table.at(fraction);
                        // A paler base keeps the colours apart where it is dark.
                        let level = 60.0 + 0.75 * to_level(contrast);
                        (level + opacity * (f32::from(colour[channel]) - level) + 0.5) as u8
                    }));
                }
            }
            Self::AddedTo(base) | Self::Morphed(_, base) => {
                for channel in 0..base.channels() {
                    let plane = resample(base.plane(channel), base.shape(), shape);
                    let sums =
                        plane.iter().zip(&fractions).map(|(base, added)| base + ADDED_CONTRAST * added);
                    planes.extend(sums.map(|contrast| to_level(contrast) as u8));
                }
            }
        }
        Raster { shape, planes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figure::raster::grid;

    #[test]
    fn the_limit_adds_a_fixed_contrast_to_the_base() {
        let base = Picture::from_levels(grid(2, 2), &[100; 4]);
        let raster = Paint::AddedTo(&base).apply(&[2.0, -9.0, 0.0, f32::NAN], grid(2, 2), 2.0);
        assert_eq!(raster.planes, [158, 42, 100, 100]);
    }

    #[test]
    fn an_overlay_is_clear_at_zero_and_never_hides_the_base() {
        let base = Picture::from_levels(grid(3, 1), &[90, 0, 255]);
        let planes = Paint::Over(&base).apply(&[0.0, 1.0, 1.0], grid(3, 1), 1.0).planes;
        assert!(planes[0] == planes[3] && planes[0] == planes[6]);
        assert!(planes.chunks(3).all(|plane| plane[2] - plane[1] > 40));
    }
}
