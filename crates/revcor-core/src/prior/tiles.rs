//! Draws strokes on a field that is stored as small tiles, so that a thin stroke touches few samples.

use super::approx::{cos, exp};
use super::stroke::Stroke;
use crate::Shape;
use crate::kernel::{add_run, larger, vectorised};

const LANES: usize = 16;
/// A soft envelope is cut at this many SDs, and a hard or square one sooner.
const REACH: f32 = 2.9;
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
    /// What the noise shows of each sample: 0 outside the region.
    weights: Vec<Tile>,
}

/// A stroke as drawn, with its twin.
#[derive(Default)]
pub(super) struct Patch {
    places: Vec<usize>,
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
        let tiles = Self { shape, size, counts, offsets, weights: Vec::new() };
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

    /// Returns whether enough of the stroke lies in the region.
    pub fn draw(&self, stroke: &Stroke, patch: &mut Patch) -> bool {
        patch.places.clear();
        patch.values.clear();
        let mut pen = Pen::new(stroke, self.shape.is_line());
        lay(self, &pen, patch);
        if stroke.twin != 0.0 {
            pen.x = self.shape.width() as f32 - pen.x;
            (pen.along[0], pen.across[0], pen.strength) = (-pen.along[0], -pen.across[0], stroke.twin);
            lay(self, &pen, patch);
        }
        let energy = crate::dot(patch.values.as_flattened(), patch.values.as_flattened());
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
struct Pen {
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

    /// For a point at an offset from the middle: the squared chord from the middle to the nearest point of
    /// the arc, and the signed distance from the arc.
    #[inline(always)]
    fn locate(&self, x: f32, y: f32) -> (f32, f32) {
        let (u, v) = (x * self.along[0] + y * self.along[1], x * self.across[0] + y * self.across[1]);
        let squared = u * u + v * v;
        let rise = 2.0 * v - self.bend * squared;
        let radius = larger(1.0 - self.bend * rise, 1e-4).sqrt();
        let shared = 1.0 / (radius * (1.0 + radius));
        let distance = rise * radius * shared;
        (larger(squared - distance * distance, 0.0) * (1.0 + radius) * shared, distance)
    }
}

vectorised! {
    /// Adds one stroke to a patch, whose tiles so far are in order.
    fn lay(tiles: &Tiles, pen: &Pen, patch: &mut Patch) {
        let [tile_width, tile_height] = tiles.size.map(|size| size as f32);
        let reach = |hardness: f32| HARD_REACH + (REACH - HARD_REACH) * (1.0 - hardness).powi(8);
        let (long, wide) = (reach(pen.square.max(pen.hard)) * pen.length, reach(pen.hard) * pen.width);
        let margin = 0.5 * tile_width;
        let sag = (0.5 * pen.bend.abs() * long * long).min(long);
        let span = |axis: usize, middle: f32, size: f32| {
            let half = pen.along[axis].abs() * long + pen.across[axis].abs() * (wide + sag);
            let half = half.min(long.max(wide) * 1.2 + wide.min(sag));
            ((middle - half) / size) as usize..(((middle + half) / size) as usize + 1).min(tiles.counts[axis])
        };
        let (columns, earlier) = (span(0, pen.x, tile_width), patch.places.len());
        let (long_cut, wide_cut) = ((long + margin).powi(-2), (wide + margin).powi(-2));
        let (per_length, per_width) = (pen.length.powi(-2), pen.width.powi(-2));
        let (soft, hard, round) = (0.5 * (1.0 - pen.hard), 0.5 * STEEP * pen.hard, 1.0 - pen.square);
        let (of_u, of_u4) = (soft * round, pen.square * (soft * STEEP + hard));
        let (of_v4, of_both) = (hard * pen.square, hard * round);
        let mut old = 0;
        for row in span(1, pen.y, tile_height) {
            let y = (row as f32 + 0.5) * tile_height - pen.y;
            for first in columns.clone().step_by(8) {
                let x = |column: usize| (column as i32 as f32 + 0.5) * tile_width - pen.x;
                let mut outside = [0.0; 8];
                for (i, outside) in outside.iter_mut().enumerate() {
                    let (chord, distance) = pen.locate(x(first) + i as f32 * tile_width, y);
                    let (u, v) = (chord * long_cut, distance * distance * wide_cut);
                    *outside = u + v - pen.square * u.min(v);
                }
                for column in (first..columns.end.min(first + 8)).filter(|column| outside[column - first] < 1.0) {
                    let place = row * tiles.counts[0] + column;
                    let (mut values, mut distances, x) = (tiles.weights[place], [0.0; LANES], x(column));
                    for lane in 0..LANES {
                        let (chord, distance) = pen.locate(x + tiles.offsets[0][lane], y + tiles.offsets[1][lane]);
                        let (u, v) = (chord * per_length, distance * distance * per_width);
                        let fourth = |q: f32| (q * q) * (q * q);
                        let fall = of_u * u + soft * v + of_u4 * fourth(u) + of_v4 * fourth(v) + of_both * fourth(u + v);
                        values[lane] *= pen.strength * exp(larger(-fall, -12.0));
                        distances[lane] = distance;
                    }
                    if pen.frequency != 0.0 {
                        for lane in 0..LANES {
                            values[lane] *= cos(pen.frequency * distances[lane] + pen.phase);
                        }
                    }
                    while old < earlier && patch.places[old] < place {
                        old += 1;
                    }
                    if old < earlier && patch.places[old] == place {
                        add_run(&mut patch.values[old], 1.0, &values);
                    } else {
                        patch.places.push(place);
                        patch.values.push(values);
                    }
                }
            }
        }
    }
}

vectorised! {
    /// The field's projection on the patch's unit vector.
    pub(super) fn score(patch: &Patch, field: &[Tile]) -> f32 {
        let mut sums = [0.0; LANES];
        for (&place, values) in patch.places.iter().zip(&patch.values) {
            let field = &field[place];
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
            add_run(&mut field[place], amplitude * patch.scale, values);
        }
    }
}
