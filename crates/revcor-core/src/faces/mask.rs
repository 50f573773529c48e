//! Masks, which say how much of each pixel a mark covers, and the pen that makes them.

use std::ops::Range;

/// A place in reference pixels: x from the midline of the face, y from the top.
pub(super) type Point = (f32, f32);

/// Straight pieces between two knots of a curve.
const PIECES: usize = 6;

/// `from` at `t` = 0 and `to` at `t` = 1.
pub(super) fn mix(from: f32, to: f32, t: f32) -> f32 {
    from + (to - from) * t
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The place at `t`, from 0 to 1, on the Catmull–Rom spline through `knots`.
pub(super) fn along(knots: &[Point], t: f32) -> Point {
    let last = knots.len() - 1;
    let i = ((t * last as f32) as usize).min(last - 1);
    let t = t * last as f32 - i as f32;
    let [a, b, c, d] = [i.saturating_sub(1), i, i + 1, (i + 2).min(last)].map(|i| knots[i]);
    let cubic = |a: f32, b: f32, c: f32, d: f32| {
        b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
    };
    (cubic(a.0, b.0, c.0, d.0), cubic(a.1, b.1, c.1, d.1))
}

/// `half`, which ends on the midline, followed by its mirror image.
pub(super) fn symmetric(half: &[Point]) -> Vec<Point> {
    half.iter().copied().chain(half.iter().rev().skip(1).map(|&(x, y)| (-x, y))).collect()
}

fn curve(knots: &[Point]) -> impl DoubleEndedIterator<Item = Point> {
    let pieces = PIECES * (knots.len() - 1);
    (0..=pieces).map(move |i| along(knots, i as f32 / pieces as f32))
}

/// Coverage from 0 to 1 inside a box of pixels, and 0 outside it.
#[derive(Clone)]
pub(super) struct Mask {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    values: Vec<f32>,
}

impl Mask {
    /// The coverage of `columns` in one of `rows`.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[(row - self.rows.start) * self.columns.len()..][..self.columns.len()]
    }

    fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[(row - self.rows.start) * self.columns.len()..][..self.columns.len()]
    }

    /// The part that `other` covers too.
    pub fn within(mut self, other: &Self) -> Self {
        for row in self.rows.clone() {
            for (column, value) in self.columns.clone().zip(self.row_mut(row)) {
                let shared = other.rows.contains(&row) && other.columns.contains(&column);
                *value *= if shared { other.row(row)[column - other.columns.start] } else { 0.0 };
            }
        }
        self
    }
}

/// Turns shapes in reference pixels into masks on a grid of pixels.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub width: usize,
    pub height: usize,
    /// Pixels per reference pixel.
    pub scale: f32,
    /// The pixel position of the reference point (0, 0).
    pub origin: Point,
    /// 1 draws as given, −1 draws the mirror image.
    pub side: f32,
}

impl Pen {
    /// The reference point at the centre of a pixel.
    pub fn point(self, column: usize, row: usize) -> Point {
        let step = 1.0 / self.scale;
        let (x, y) = (column as i32 as f32 + 0.5, row as i32 as f32 + 0.5);
        ((x - self.origin.0) * step * self.side, (y - self.origin.1) * step)
    }

    fn pixel(self, (x, y): Point) -> Point {
        (self.origin.0 + x * self.scale * self.side, self.origin.1 + y * self.scale)
    }

    /// The columns and rows whose centres lie in the box around `points`, widened by `margin`.
    fn bounds(self, points: &[Point], margin: f32) -> (Range<usize>, Range<usize>) {
        let span = |axis: fn(Point) -> f32, size: usize| {
            let places = points.iter().map(|&point| axis(self.pixel(point)));
            let (low, high) = places.fold((f32::MAX, f32::MIN), |(low, high), p| (low.min(p), high.max(p)));
            let index = |place: f32| ((place + 0.5) as usize).min(size);
            index(low - margin * self.scale)..index(high + margin * self.scale)
        };
        (span(|pixel| pixel.0, self.width), span(|pixel| pixel.1, self.height))
    }

    fn blank(self, points: &[Point], margin: f32) -> Mask {
        let (columns, rows) = self.bounds(points, margin);
        Mask { values: vec![0.0; columns.len() * rows.len()], columns, rows }
    }

    /// Replaces each coverage by a function of its place and itself.
    pub fn map(self, mut mask: Mask, coverage: impl Fn(Point, f32) -> f32) -> Mask {
        for row in mask.rows.clone() {
            for (column, value) in mask.columns.clone().zip(mask.row_mut(row)) {
                *value = coverage(self.point(column, row), *value);
            }
        }
        mask
    }

    /// A bell that falls from 1 at its centre to 0 on an ellipse.
    pub fn blob(self, (x, y): Point, (wide, high): (f32, f32)) -> Mask {
        self.map(self.blank(&[(x - wide, y - high), (x + wide, y + high)], 0.0), |point, _| {
            let (u, v) = ((point.0 - x) / wide, (point.1 - y) / high);
            bell(u * u + v * v)
        })
    }

    /// A filled circle.
    pub fn disc(self, (x, y): Point, radius: f32) -> Mask {
        self.map(self.blank(&[(x, y)], radius + 1.0), |point, _| {
            let (u, v) = (point.0 - x, point.1 - y);
            ramp(radius + 0.7, radius - 0.7, (u * u + v * v).sqrt())
        })
    }

    /// A soft line through `knots` that reaches `radius` to either side and fades towards its ends.
    pub fn stroke(self, knots: &[Point], radius: f32) -> Mask {
        self.trace(&curve(knots).collect::<Vec<_>>(), radius, |t| ramp(0.0, 0.4, t) * ramp(1.0, 0.6, t))
    }

    /// A soft line of even strength.
    pub fn line(self, knots: &[Point], radius: f32) -> Mask {
        self.trace(&curve(knots).collect::<Vec<_>>(), radius, |_| 1.0)
    }

    /// Straight pieces through `points`, with a strength that depends on the share of the way gone.
    pub fn trace(self, points: &[Point], radius: f32, strength: impl Fn(f32) -> f32) -> Mask {
        let mut mask = self.blank(points, radius);
        let (left, pieces) = (mask.columns.start, (points.len() - 1) as f32);
        for (i, ends) in points.windows(2).enumerate() {
            let (dx, dy) = (ends[1].0 - ends[0].0, ends[1].1 - ends[0].1);
            let per_length = 1.0 / (dx * dx + dy * dy).max(1e-6);
            let (first, last) = (strength(i as f32 / pieces), strength((i + 1) as f32 / pieces));
            let (columns, rows) = self.bounds(ends, radius);
            for row in rows {
                for (column, value) in columns.clone().zip(&mut mask.row_mut(row)[columns.start - left..]) {
                    let (x, y) = self.point(column, row);
                    let (x, y) = (x - ends[0].0, y - ends[0].1);
                    let t = ((x * dx + y * dy) * per_length).clamp(0.0, 1.0);
                    let (u, v) = (x - t * dx, y - t * dy);
                    *value = value.max(mix(first, last, t) * bell((u * u + v * v) / (radius * radius)));
                }
            }
        }
        mask
    }

    /// The area between two curves that run the same way, its edge blurred over about `softness`.
    pub fn between(self, first: &[Point], second: &[Point], softness: f32) -> Mask {
        const SCANS: usize = 4;
        let outline: Vec<Point> = curve(first).chain(curve(second).rev()).collect();
        let mut mask = self.blank(&outline, softness + 2.0);
        let corners: Vec<Point> = outline.iter().map(|&point| self.pixel(point)).collect();
        let (left, right) = (mask.columns.start as f32, mask.columns.end as f32);
        let (top, bottom) = (mask.rows.start as f32, mask.rows.end as f32);
        let scan = |y: f32| ((y.clamp(top, bottom) - top) * SCANS as f32 + 0.5) as usize;

        let mut crossings = vec![Vec::new(); mask.rows.len() * SCANS];
        for (a, b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            for (i, found) in
                crossings.iter_mut().enumerate().take(scan(a.1.max(b.1))).skip(scan(a.1.min(b.1)))
            {
                let t = (top + (i as f32 + 0.5) / SCANS as f32 - a.1) / (b.1 - a.1);
                found.push(mix(a.0, b.0, t.clamp(0.0, 1.0)).clamp(left, right) - left);
            }
        }
        for (i, found) in crossings.iter_mut().enumerate() {
            found.sort_by(f32::total_cmp);
            let values = mask.row_mut(mask.rows.start + i / SCANS);
            for span in found.as_chunks::<2>().0 {
                let columns = span[0] as usize..(span[1] as usize + 1).min(values.len());
                for (column, value) in columns.clone().zip(&mut values[columns]) {
                    let x = column as i32 as f32;
                    *value += (span[1].min(x + 1.0) - span[0].max(x)) / SCANS as f32;
                }
            }
        }
        let reach = (softness * self.scale / 2.0 + 0.5) as usize;
        if reach > 0 && !mask.values.is_empty() {
            for length in [mask.columns.len(), mask.rows.len()].repeat(2) {
                mask.values = blur_and_transpose(&mask.values, length, reach);
            }
        }
        mask
    }
}

/// Close to a Gaussian, but exactly 0 from a squared distance of 1 on.
fn bell(squared_distance: f32) -> f32 {
    let rest = (1.0 - squared_distance).max(0.0);
    rest * rest * rest
}

/// A moving average along rows of `length`. The ends repeat, so a shape cut by the frame does not fade.
fn blur_and_transpose(values: &[f32], length: usize, reach: usize) -> Vec<f32> {
    let (count, share) = (values.len() / length, 1.0 / (2 * reach + 1) as f32);
    let mut blurred = vec![0.0; values.len()];
    for (i, line) in values.chunks_exact(length).enumerate() {
        let at = |j: usize| line[j.saturating_sub(reach).min(length - 1)];
        let mut sum: f32 = (0..=2 * reach).map(at).sum();
        for j in 0..length {
            // The running sum leaves rounding dust, which must not reach the background.
            blurred[j * count + i] = if sum < 1e-3 { 0.0 } else { sum * share };
            sum += at(j + 2 * reach + 1) - at(j);
        }
    }
    blurred
}
