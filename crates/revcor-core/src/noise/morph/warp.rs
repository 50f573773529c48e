//! Draws a photograph under changes that are given on a lattice. The result is frozen.
//!
//! The lattice is enlarged by cubic B-splines. Each pixel is read from where it came from, so nothing tears. With its
//! value `v` from 0 to 1 and its fine detail `d`, it becomes `v + gain · v (1 − v) + contrast · d`, which keeps black and white.

use std::ops::Range;

use crate::math::{convolve, scale, vectorised};
use crate::space::{Blur, Picture, Shape, to_level};

/// Movements are scaled down together if they stretch or squeeze any place by more. At 1 the picture would fold.
const MOST_STRAIN: f32 = 0.7;
/// With less, features would look blurred.
const LEAST_CONTRAST: f32 = -0.45;
/// The width of the blur that detail is measured against, as a share of the area's.
const DETAIL: f64 = 1.0 / 32.0;
/// What redness and yellowness add to the gains of red, green and blue.
const HUES: [[f32; 2]; 3] = [[1.0, 0.25], [-0.5, 0.25], [-0.2, -1.0]];
/// Cells of 0 round the lattice, which the splines of its edge reach.
const PADDING: usize = 2;
/// The low byte of each of four 16-bit lanes.
const LANES: u64 = 0x00ff_00ff_00ff_00ff;
const HALVES: u64 = 0x0080_0080_0080_0080;

/// A base, ready to be read between its pixels.
pub(super) struct Photo {
    levels: Vec<u8>,
    /// Each pixel's channels and then its detail, in lanes. The last column and row are there twice.
    packed: Vec<u64>,
}

pub(super) struct Warp {
    pub size: Shape,
    side: usize,
    /// Left, top, width and height in pixels.
    area: [f32; 4],
    /// Across and down: the pixels in the area, each with its first cell in the padded lattice and the weights of four.
    spans: [Range<usize>; 2],
    splines: [Vec<(usize, [f32; 4])>; 2],
}

impl Warp {
    pub fn new(size: Shape, lattice: Shape, area: [f32; 4]) -> Self {
        let side = lattice.width();
        let at = |axis: usize, pixel: usize| (pixel as f32 + 0.5 - area[axis]) / area[2 + axis] * side as f32;
        let spans = [(0, size.width()), (1, size.height())].map(|(axis, length)| {
            let count = |cells: f32| (0..length).take_while(|&pixel| at(axis, pixel) < cells).count();
            count(0.0)..count(side as f32)
        });
        let spline = |at: f32| {
            let (first, t) = ((at + 0.5).floor(), at + 0.5 - (at + 0.5).floor());
            let bend = |t: f32| (3.0 * t * t * t - 6.0 * t * t + 4.0) / 6.0;
            let u = 1.0 - t;
            (first as usize, [u * u * u / 6.0, bend(t), bend(u), t * t * t / 6.0])
        };
        let splines = [0, 1].map(|axis| spans[axis].clone().map(|pixel| spline(at(axis, pixel))).collect());
        Self { size, side, area, spans, splines }
    }

    pub fn place(&self, cell: usize) -> [f32; 2] {
        let at = [cell % self.side, cell / self.side % self.side];
        [0, 1].map(|axis| self.area[axis] + (at[axis] as f32 + 0.5) / self.side as f32 * self.area[2 + axis])
    }

    pub fn photo(&self, base: &Picture) -> Photo {
        let (levels, grey, (width, height)) =
            (base.levels(), base.grey(), (self.size.width(), self.size.height()));
        let smooth =
            Blur::new(DETAIL * f64::from(self.area[2].min(2.0 * width as f32))).local_means(self.size, &grey);
        let pack = |pixel: usize| {
            let channels = levels
                .chunks(grey.len())
                .zip([0, 16, 32])
                .map(|(plane, lane)| u64::from(plane[pixel]) << lane);
            channels.sum::<u64>() | (to_level(grey[pixel] - smooth[pixel]) as u64) << 48
        };
        let pixels =
            (0..=height).flat_map(|y| (0..=width).map(move |x| y.min(height - 1) * width + x.min(width - 1)));
        Photo { packed: pixels.map(pack).collect(), levels }
    }

    /// Gives `take` each line in the area, with the values of each plane along it, one after another.
    fn lines(&self, planes: &[f32], mut take: impl FnMut(usize, &[f32])) {
        let (side, length) = (self.side, self.spans[0].len());
        let stride = planes.len() / (side * side) * length;
        if stride == 0 {
            return;
        }
        let (mut rows, mut padded) =
            (vec![0.0; (side + 2 * PADDING) * stride], vec![0.0; side + 2 * PADDING]);
        for (number, row) in planes.chunks(side).enumerate() {
            padded[PADDING..][..side].copy_from_slice(row);
            let out = &mut rows[(number % side + PADDING) * stride + number / side * length..];
            for (out, (first, [a, b, c, d])) in out.iter_mut().zip(&self.splines[0]) {
                let cells = &padded[*first..][..4];
                *out = (a * cells[0] + b * cells[1]) + (c * cells[2] + d * cells[3]);
            }
        }
        let mut line = vec![0.0; stride];
        for (y, (first, weights)) in self.spans[1].clone().zip(&self.splines[1]) {
            convolve(&rows[first * stride..][..4 * stride], weights, stride, &mut line);
            take(y, &line);
        }
    }

    pub fn enlarged(&self, plane: &[f32]) -> Vec<f32> {
        let mut values = vec![0.0; self.size.samples()];
        self.lines(plane, |y, line| {
            values[y * self.size.width()..][self.spans[0].clone()].copy_from_slice(line)
        });
        values
    }

    /// The most that these movements stretch or squeeze any place, in any direction.
    fn strain(&self, movements: &[f32]) -> f32 {
        let (side, steps) = (self.side, [2, 3].map(|length| self.area[length] / self.side as f32));
        let (right, down) = movements.split_at(side * side);
        let at = |cell: usize| {
            let [[a, b], [c, d]] = [right, down].map(|own| {
                [(own[cell + 1] - own[cell]) / steps[0], (own[cell + side] - own[cell]) / steps[1]]
            });
            (((a + d) * (a + d) + (b - c) * (b - c)).sqrt() + ((a - d) * (a - d) + (b + c) * (b + c)).sqrt())
                / 2.0
        };
        (0..side * (side - 1)).filter(|cell| cell % side + 1 < side).map(at).fold(0.0, f32::max)
    }

    /// The photograph under the changes times each sign, as planes of levels.
    pub fn apply<const N: usize>(
        &self,
        photo: &Photo,
        mut changes: Vec<f32>,
        signs: [f32; N],
    ) -> [Vec<u8>; N] {
        let movements = &mut changes[..2 * self.side * self.side];
        scale(movements, (MOST_STRAIN / self.strain(movements)).min(1.0));
        let (span, (width, samples)) = (&self.spans[0], (self.size.width(), self.size.samples()));
        let (mut images, length) = (signs.map(|_| photo.levels.clone()), span.len());
        let (mut sources, mut shares, mut read) = (vec![0; length], vec![0; length], vec![0; length]);
        let columns = Vec::from_iter(span.clone().map(|x| x as f32));
        let last = [width, self.size.height()].map(|length| (length - 1) as f32);
        self.lines(&changes, |y, line| {
            let plane = |plane: usize| line.get(plane * length..(plane + 1) * length);
            let [right, down, light, contrast] = [0, 1, 2, 3].map(|own| plane(own).expect("four planes"));
            for (image, sign) in images.iter_mut().zip(signs) {
                locate([&columns, right, down], [y as f32, sign], last, &mut sources, &mut shares);
                for ((read, &source), &share) in read.iter_mut().zip(&sources).zip(&shares) {
                    let (across, down) = (u64::from(share & 255), u64::from(share >> 8));
                    let corners = &photo.packed[source as usize..][..width + 3];
                    let mixed = |at: usize| {
                        ((corners[at] * (256 - across) + corners[at + 1] * across + HALVES) >> 8) & LANES
                    };
                    *read = mixed(0) * (256 - down) + mixed(width + 1) * down;
                }
                let has_colour = image.len() > samples;
                for (channel, levels) in image.chunks_mut(samples).enumerate() {
                    let hues = plane(4).zip(plane(5)).filter(|_| has_colour);
                    let ((red, yellow), hue) =
                        hues.map_or(((light, light), [0.0; 2]), |hues| (hues, HUES[channel]));
                    shade(
                        &read,
                        16 * channel as u32,
                        [light, contrast, red, yellow],
                        [sign, hue[0], hue[1]],
                        &mut levels[y * width..][span.clone()],
                    );
                }
            }
        });
        images
    }
}

vectorised! {
    /// The pixel above and to the left of each source, and the shares of the next ones in 256ths.
    fn locate(lines: [&[f32]; 3], row: [f32; 2], last: [f32; 2], sources: &mut [u32], shares: &mut [u32]) {
        let ([columns, right, down], [y, sign], stride) = (lines, row, last[0] as u32 + 2);
        // Added to a number below it, 2²³ leaves that number's nearest whole one in its low bits.
        let fixed = |at: f32, last: f32| (at.max(0.0).min(last) * 256.0 + 8_388_608.0).to_bits() & 0x7f_ffff;
        for ((((source, share), x), right), down) in sources.iter_mut().zip(shares).zip(columns).zip(right).zip(down) {
            let (x, y) = (fixed(x - sign * right, last[0]), fixed(y - sign * down, last[1]));
            (*source, *share) = ((y >> 8) * stride + (x >> 8), (y & 255) << 8 | x & 255);
        }
    }
}

vectorised! {
    fn shade(read: &[u64], lane: u32, lines: [&[f32]; 4], factors: [f32; 3], out: &mut [u8]) {
        let ([light, contrast, red, yellow], [sign, redness, yellowness]) = (lines, factors);
        for (((((out, read), light), contrast), red), yellow) in out.iter_mut().zip(read).zip(light).zip(contrast).zip(red).zip(yellow) {
            let level = ((read >> lane) as i32 & 0xffff) as f32 * (1.0 / 256.0);
            let detail = (read >> 48) as i32 as f32 * (1.0 / 256.0) - 128.0;
            let gain = (sign * (light + redness * red + yellowness * yellow)).clamp(-1.0, 1.0);
            let level = level + gain * level * (1.0 - level * (1.0 / 255.0)) + (sign * contrast).max(LEAST_CONTRAST) * detail;
            *out = (level.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8;
        }
    }
}

#[test]
fn no_movement_folds_the_picture() -> Result<(), crate::Error> {
    let (size, lattice) = (Shape::new(200, 40)?, Shape::of(&[4, 8, 8])?);
    let warp = Warp::new(size, lattice, [0.0, -80.0, 200.0, 200.0]);
    let ramp = warp.photo(&Picture::from_levels(
        size,
        &Vec::from_iter((0..size.samples()).map(|pixel| (pixel % 200) as u8)),
    ));
    for seed in 0..20 {
        let mut changes = vec![0.0; lattice.samples()];
        crate::random::Key::named(seed, "wild").fill_normal(100.0, &mut changes[..64]);
        for image in warp.apply(&ramp, changes, [1.0, -1.0]) {
            // The lattice's outer cells are 0 in any basis that revcor makes.
            assert!(
                image != ramp.levels && image.chunks(200).all(|line| line[40..160].is_sorted()),
                "{seed}"
            );
        }
    }
    Ok(())
}
