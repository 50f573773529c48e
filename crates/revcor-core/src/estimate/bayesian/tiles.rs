//! Draws strokes on a field that is stored as small tiles, so that a thin stroke touches few samples.

use super::stroke::Stroke;
use crate::math::approx::{cos, exp};
use crate::math::{add_run, larger, vectorised};
use crate::space::Shape;

const LANES: usize = 16;
/// Tiles are tested against a stroke this many at a time.
const BATCH: usize = 32;
/// A soft envelope is cut at this many SDs, and a hard or square one sooner.
const REACH: f32 = 2.7;
const HARD_REACH: f32 = 1.75;
/// `exp(−STEEP u⁸ / 2)` falls to a half where the box that best matches a unit Gaussian ends.
const STEEP: f32 = 0.094;

pub(super) type Tile = [f32; LANES];

pub(super) struct Tiles {
    shape: Shape,
    /// A tile's width and height, and the tiles in a row and in a column.
    size: [usize; 2],
    counts: [usize; 2],
    /// Where a tile's samples lie, from its middle.
    offsets: [Tile; 2],
    /// The x and y of the tiles' middles, and then a batch that no stroke touches.
    middles: [Vec<f32>; 2],
    /// What the noise shows of each sample: 0 outside the region.
    weights: Vec<Tile>,
}

/// A stroke as drawn, with its twin.
#[derive(Default)]
pub(super) struct Patch {
    places: Vec<u32>,
    /// One for each place. Any more are left over from an earlier stroke.
    values: Vec<Tile>,
    /// What scales the values to a unit vector.
    scale: f32,
}

impl Tiles {
    pub fn new(shape: Shape, weights: &[f32]) -> Self {
        let size = if shape.is_line() { [LANES, 1] } else { [4, 4] };
        let counts = [shape.width().div_ceil(size[0]), shape.height().div_ceil(size[1])];
        let offset = |index: usize, size: usize| index as f32 + 0.5 - size as f32 / 2.0;
        let offsets = [
            std::array::from_fn(|lane| offset(lane % size[0], size[0])),
            std::array::from_fn(|lane| offset(lane / size[0], size[1])),
        ];
        let middles = [0, 1].map(|axis| {
            let middle =
                |tile: usize| ([tile % counts[0], tile / counts[0]][axis] as f32 + 0.5) * size[axis] as f32;
            (0..counts[0] * counts[1]).map(middle).chain([f32::NAN; BATCH]).collect()
        });
        let tiles = Self { shape, size, counts, offsets, middles, weights: Vec::new() };
        Self { weights: tiles.split(weights), ..tiles }
    }

    /// For each row of the field, its first tile and its first lane.
    fn rows(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.shape.height()).map(|y| (y / self.size[1] * self.counts[0], y % self.size[1] * self.size[0]))
    }

    pub fn zeros(&self) -> Vec<Tile> {
        vec![[0.0; LANES]; self.counts[0] * self.counts[1]]
    }

    pub fn split(&self, field: &[f32]) -> Vec<Tile> {
        let mut tiles = self.zeros();
        for (row, (first, lane)) in field.chunks_exact(self.shape.width()).zip(self.rows()) {
            for (run, tile) in row.chunks(self.size[0]).zip(&mut tiles[first..]) {
                copy_run(run, &mut tile[lane..]);
            }
        }
        tiles
    }

    pub fn join(&self, tiles: &[Tile]) -> Vec<f32> {
        let mut field = vec![0.0; self.shape.samples()];
        for (row, (first, lane)) in field.chunks_exact_mut(self.shape.width()).zip(self.rows()) {
            for (run, tile) in row.chunks_mut(self.size[0]).zip(&tiles[first..]) {
                copy_run(&tile[lane..][..run.len()], run);
            }
        }
        field
    }

    /// Replaces the patch, and returns whether enough of the stroke lies in the region.
    pub fn draw(&self, stroke: &Stroke, patch: &mut Patch) -> bool {
        patch.places.clear();
        let lay = |pen: &Pen, patch: &mut Patch| {
            let start = patch.places.len();
            touch(self, pen, &mut patch.places);
            patch.values.resize(patch.values.len().max(patch.places.len()), [0.0; LANES]);
            paint(self, pen, &patch.places[start..], &mut patch.values[start..]);
        };
        let mut pen = Pen::new(stroke, self.shape.is_line());
        lay(&pen, patch);
        let twin = patch.places.len();
        if stroke.twin != 0.0 {
            pen.x = self.shape.width() as f32 - pen.x;
            (pen.along[0], pen.across[0], pen.strength) = (-pen.along[0], -pen.across[0], stroke.twin);
            lay(&pen, patch);
        }
        let energy = energy(patch, twin);
        patch.scale = energy.sqrt().recip();
        // Scaling up a faint tail would show where it is cut.
        energy
            > 0.03 * (pen.width * pen.length.min(self.shape.extent() as f32)).min(self.shape.extent() as f32)
    }
}

#[inline(always)]
fn copy_run(from: &[f32], to: &mut [f32]) {
    // A known length compiles to one move.
    if from.len() == 4 { to[..4].copy_from_slice(&from[..4]) } else { to[..from.len()].copy_from_slice(from) }
}

/// A stroke in the form that the inner loop needs.
pub(super) struct Pen {
    x: f32,
    y: f32,
    along: [f32; 2],
    across: [f32; 2],
    length: f32,
    width: f32,
    bend: f32,
    frequency: f32,
    phase: f32,
    square: f32,
    hard: f32,
    strength: f32,
}

impl Pen {
    fn new(stroke: &Stroke, is_line: bool) -> Self {
        let (dx, dy) = stroke.direction();
        Self {
            x: stroke.x,
            y: stroke.y,
            along: if is_line { [0.0; 2] } else { [dx, dy] },
            across: if is_line { [1.0, 0.0] } else { [-dy, dx] },
            length: if is_line { 1.0 } else { exp(stroke.log_length) },
            width: exp(stroke.log_width),
            bend: if is_line { 0.0 } else { stroke.bend },
            frequency: stroke.frequency,
            phase: stroke.phase,
            square: stroke.squareness.clamp(0.0, 1.0),
            hard: stroke.hardness.clamp(0.0, 1.0),
            strength: 1.0,
        }
    }

    /// An offset from the middle, along the tangent and across it.
    #[inline(always)]
    fn turned(&self, x: f32, y: f32) -> (f32, f32) {
        (x * self.along[0] + y * self.along[1], x * self.across[0] + y * self.across[1])
    }

    /// The squared chord from the middle and the signed distance from the arc, exact near the arc.
    #[inline(always)]
    fn bent(&self, u: f32, v: f32) -> (f32, f32) {
        let sag = 0.5 * self.bend * (u * u + v * v);
        (u * u + sag * sag, v - sag)
    }
}

#[inline(always)]
fn fourth(value: f32) -> f32 {
    (value * value) * (value * value)
}

vectorised! {
    /// Appends the tiles that a stroke touches, in order.
    fn touch(tiles: &Tiles, pen: &Pen, places: &mut Vec<u32>) {
        let [tile_width, tile_height] = tiles.size.map(|size| size as f32);
        let reach = |hardness: f32| HARD_REACH + (REACH - HARD_REACH) * fourth(1.0 - hardness).powi(2);
        let (long, wide) = (reach(pen.square.max(pen.hard)) * pen.length, reach(pen.hard) * pen.width);
        let margin = 0.45 * tile_width * (1.0 + 0.5 * (pen.bend.abs() * wide).min(1.0));
        let sag = (0.5 * pen.bend.abs() * long * long).min(long);
        let half = pen.along[1].abs() * long + pen.across[1].abs() * (wide + sag);
        let half = half.min(long.max(wide) * 1.2 + wide.min(sag));
        let row = |y: f32| (y / tile_height) as usize;
        let span = row(pen.y - half) * tiles.counts[0]..(row(pen.y + half) + 1).min(tiles.counts[1]) * tiles.counts[0];
        let (long_cut, wide_cut) = ((long + margin).powi(-2), (wide + margin).powi(-2));
        for first in span.step_by(BATCH) {
            let (xs, ys) = (&tiles.middles[0][first..][..BATCH], &tiles.middles[1][first..][..BATCH]);
            let mut touched = 0u32;
            for i in 0..BATCH {
                let (u, v) = pen.turned(xs[i] - pen.x, ys[i] - pen.y);
                let (chord, distance) = pen.bent(u, v);
                let (u, v) = (chord * long_cut, distance * distance * wide_cut);
                touched |= u32::from(u + v + pen.square * larger(-u, -v) < 1.0) << i;
            }
            while touched != 0 {
                places.push(first as u32 + touched.trailing_zeros());
                touched &= touched - 1;
            }
        }
    }
}

#[inline(always)]
fn paint_as<const IS_HARD: bool, const IS_STRIPED: bool>(
    tiles: &Tiles,
    pen: &Pen,
    places: &[u32],
    out: &mut [Tile],
) {
    let (mut us, mut vs) = ([0.0; LANES], [0.0; LANES]);
    for lane in 0..LANES {
        (us[lane], vs[lane]) = pen.turned(tiles.offsets[0][lane], tiles.offsets[1][lane]);
    }
    let (per_length, per_width) = (pen.length.powi(-2), pen.width.powi(-2));
    let (soft, hard, round) = ((1.0 - pen.hard) / 32.0, STEEP * pen.hard / 32.0, 1.0 - pen.square);
    let (of_u, of_u4) = (soft * round, pen.square * (soft * STEEP + hard));
    let (of_v4, of_both) = (hard * pen.square, hard * round);
    for (&place, out) in places.iter().zip(out) {
        let (place, [xs, ys]) = (place as usize, &tiles.middles);
        let (middle, mut values) = (pen.turned(xs[place] - pen.x, ys[place] - pen.y), tiles.weights[place]);
        for lane in 0..LANES {
            let (chord, distance) = pen.bent(middle.0 + us[lane], middle.1 + vs[lane]);
            let (u, v) = (chord * per_length, distance * distance * per_width);
            let mut fall = of_u * u + soft * v + of_u4 * fourth(u);
            if IS_HARD {
                fall += of_v4 * fourth(v) + of_both * fourth(u + v);
            }
            // This is nearly exp(−16 fall). The floor keeps its square from being subnormal, which is slow.
            values[lane] *= pen.strength * fourth(fourth(larger(1.0 - fall, 0.3)));
            if IS_STRIPED {
                values[lane] *= cos(pen.frequency * distance + pen.phase);
            }
        }
        *out = values;
    }
}

vectorised! {
    fn paint(tiles: &Tiles, pen: &Pen, places: &[u32], out: &mut [Tile]) {
        match (pen.hard > 0.0, pen.frequency != 0.0) {
            (false, false) => paint_as::<false, false>(tiles, pen, places, out),
            (false, true) => paint_as::<false, true>(tiles, pen, places, out),
            (true, false) => paint_as::<true, false>(tiles, pen, places, out),
            (true, true) => paint_as::<true, true>(tiles, pen, places, out),
        }
    }
}

vectorised! {
    /// The sum of squares of a patch. Its twin's tiles start at `twin`, and may lie on the stroke's own.
    fn energy(patch: &Patch, twin: usize) -> f32 {
        let (mut sums, mut own) = ([0.0; LANES], 0);
        for (index, (&place, values)) in patch.places.iter().zip(&patch.values).enumerate() {
            let mut factors = *values;
            if index >= twin {
                while own < twin && patch.places[own] < place {
                    own += 1;
                }
                if own < twin && patch.places[own] == place {
                    add_run(&mut factors, 2.0, &patch.values[own]);
                }
            }
            for lane in 0..LANES {
                sums[lane] += values[lane] * factors[lane];
            }
        }
        sums.iter().sum()
    }
}

vectorised! {
    /// The field's projection on the patch's unit vector.
    pub(super) fn score(patch: &Patch, field: &[Tile]) -> f32 {
        let mut sums = [0.0; LANES];
        for (&place, values) in patch.places.iter().zip(&patch.values) {
            let field = &field[place as usize];
            for lane in 0..LANES {
                sums[lane] += values[lane] * field[lane];
            }
        }
        patch.scale * sums.iter().sum::<f32>()
    }
}

vectorised! {
    /// Adds a multiple of the patch's unit vector to the field.
    pub(super) fn stamp(patch: &Patch, amplitude: f32, field: &mut [Tile]) {
        for (&place, values) in patch.places.iter().zip(&patch.values) {
            add_run(&mut field[place as usize], amplitude * patch.scale, values);
        }
    }
}
