//! Proposes new strokes where the data suggest one.
//!
//! Gaussian windows of several sizes cut the data into cells of place and frequency. A cell is proposed in
//! proportion to its rough posterior odds. The chain corrects for this, so it changes the speed alone.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::basis::{WaveAxis, project};
use super::rng::{Logistic, Rng};
use super::stroke::{STRIPED_SHARE, STRIPES, Stroke, widths};
use crate::math::approx::{cos, exp, ln};
use crate::math::dot;
use crate::space::Shape;

/// The cells' size in place and in frequency, in SDs of the window and their inverse.
const SPACING: f32 = 1.7;
const TUNING: f32 = 1.5;
/// Caps a cell's odds, so that a strong part leaves proposals for the weak ones.
const MOST_ODDS: f32 = 0.03;
/// The share of proposals that come straight from the prior.
const BLIND_SHARE: f32 = 0.15;

/// Windowed waves along one axis: a cosine and a sine for each place and frequency.
struct Cuts {
    places: usize,
    frequencies: usize,
    spacing: f32,
    samples: usize,
}

impl Cuts {
    fn new(samples: usize, sd: f32) -> Self {
        let places = (samples as f32 / (SPACING * sd)).ceil() as usize;
        let (spacing, frequencies) =
            (samples as f32 / places as f32, ((PI * sd / TUNING) as usize + 1).min(samples));
        Self { places, frequencies, spacing, samples }
    }

    /// Made afresh for each fit, because those of all levels of a long axis would fill a gigabyte.
    fn axis(&self, sd: f32) -> WaveAxis {
        let Self { places, frequencies, spacing, samples } = *self;
        let mut rows = Vec::with_capacity(2 * self.cells() * samples);
        for place in 0..places {
            let offsets = (0..samples).map(|i| i as f32 + 0.5 - (place as f32 + 0.5) * spacing);
            let window: Vec<f32> =
                offsets.clone().map(|d| exp((-0.5 * (d / sd).powi(2)).max(-15.0))).collect();
            let scale = dot(&window, &window).sqrt().recip();
            for frequency in (0..frequencies).map(|k| k as f32 * TUNING / sd) {
                for phase in [0.0, FRAC_PI_2] {
                    let wave = offsets.clone().map(|d| cos(frequency * d - phase));
                    rows.extend(wave.zip(&window).map(|(wave, w)| scale * w * wave));
                }
            }
        }
        WaveAxis::new(samples, rows)
    }

    fn cells(&self) -> usize {
        self.places * self.frequencies
    }
}

/// The cells of one size of window, as `[place down][frequency down][place across][frequency across][slant]`.
struct Level {
    sd: f32,
    across: Cuts,
    down: Cuts,
    first: usize,
    /// The rough prior probability of a cell, by its frequencies.
    shares: Vec<f32>,
}

impl Level {
    fn sizes(&self, is_striped: bool) -> [Logistic; 2] {
        let (thinner, longer) = if is_striped { (0.0, 0.1) } else { (0.35, 0.45) };
        [-thinner, longer].map(|offset| Logistic { centre: ln(self.sd) + offset, scale: 0.27 })
    }
}

/// The windows, which depend on the shape alone.
pub(super) struct Windows {
    shape: Shape,
    levels: Vec<Level>,
}

impl Windows {
    pub fn new(shape: Shape) -> Self {
        let (mut levels, mut first) = (Vec::new(), 0);
        let sds = std::iter::successors(Some(1.2), |sd| Some(2.0 * sd));
        for sd in sds.take_while(|&sd| sd < (shape.extent() as f32 / 2.0).max(2.0)) {
            let (across, down) = (Cuts::new(shape.width(), sd), Cuts::new(shape.height(), sd));
            let share = 0.7 * widths(shape).density(ln(sd) - 0.35) / (across.places * down.places) as f32;
            let of_cell = |cell: usize| {
                let (x, y) = (cell % across.frequencies, cell / across.frequencies);
                let steps = ((x * x + y * y) as f32).sqrt();
                let ring = if shape.is_line() { 1.0 } else { PI * steps };
                if cell == 0 {
                    share
                } else {
                    share * STRIPED_SHARE * STRIPES.density(ln(TUNING * steps)) / (steps * ring)
                }
            };
            let shares = (0..across.frequencies * down.frequencies).map(of_cell).collect();
            let cells = 2 * across.cells() * down.cells();
            levels.push(Level { sd, across, down, first, shares });
            first += cells;
        }
        Self { shape, levels }
    }

    /// `data` has unit white noise.
    pub fn proposal(&self, data: &[f32]) -> Proposal<'_> {
        let mut odds = Vec::new();
        for Level { sd, across, down, shares, .. } in &self.levels {
            let products = project(data, &across.axis(*sd), &down.axis(*sd));
            for (row, pair) in products.chunks_exact(4 * across.cells()).enumerate() {
                let (cosines, sines) = pair.split_at(2 * across.cells());
                let y = row % down.frequencies;
                let shares =
                    shares[y * across.frequencies..][..across.frequencies].iter().enumerate().cycle();
                for ((&[cc, cs], &[sc, ss]), (x, share)) in
                    cosines.as_chunks().0.iter().zip(sines.as_chunks().0).zip(shares)
                {
                    let of = |power: f32| {
                        let log_factor = if x + y == 0 { 0.47 * power - 1.5 } else { 0.92 * power - 2.5 };
                        (share * exp(log_factor)).min(MOST_ODDS)
                    };
                    let other = if x * y > 0 { of((cc + ss).powi(2) + (cs - sc).powi(2)) } else { 0.0 };
                    odds.extend([of((cc - ss).powi(2) + (cs + sc).powi(2)), other]);
                }
            }
        }
        let running = odds.iter().scan(0.0, |sum, &odds| {
            *sum += f64::from(odds);
            Some(*sum)
        });
        Proposal { windows: self, running: running.collect() }
    }
}

pub(super) struct Proposal<'a> {
    windows: &'a Windows,
    /// The running sum of the cells' odds.
    running: Vec<f64>,
}

impl Proposal<'_> {
    fn total(&self) -> f64 {
        self.running[self.running.len() - 1]
    }

    pub fn propose(&self, rng: &mut Rng) -> Stroke {
        let Windows { shape, levels } = self.windows;
        let mut stroke = Stroke::draw(*shape, rng);
        if rng.uniform() < BLIND_SHARE {
            return stroke;
        }
        let target = f64::from(rng.uniform()) * self.total();
        let cell = self.running.partition_point(|&sum| sum < target);
        let level = &levels[levels.partition_point(|level| level.first <= cell) - 1];
        let (cell, slant) = ((cell - level.first) / 2, if cell % 2 == 0 { 1.0 } else { -1.0 });
        let mut within = |cuts: &Cuts, cell: usize| {
            let place = ((cell / cuts.frequencies) as f32 + rng.uniform()) * cuts.spacing;
            let steps = cell % cuts.frequencies;
            (place, steps, (steps as f32 + rng.between(-0.5, 0.5)) * TUNING / level.sd)
        };
        let (x, x_steps, x_frequency) = within(&level.across, cell % level.across.cells());
        let (y, y_steps, y_frequency) = within(&level.down, cell / level.across.cells());
        (stroke.x, stroke.y, stroke.frequency) = (x, y, 0.0);
        if shape.is_line() && x_steps > 0 {
            stroke.frequency = x_frequency;
        } else if x_steps + y_steps > 0 {
            stroke.frequency = libm::hypotf(x_frequency, y_frequency);
            stroke.angle = libm::atan2f(-x_frequency, slant * y_frequency) + PI * rng.below(2) as f32;
        }
        let [widths, lengths] = level.sizes(stroke.is_striped());
        stroke.log_width = widths.draw(rng);
        stroke.set_length(lengths.draw(rng), rng);
        stroke
    }

    /// The density with which the stroke is proposed, over its prior density.
    pub fn preference(&self, stroke: &Stroke) -> f32 {
        let Windows { shape, levels } = self.windows;
        let (dx, dy) = if shape.is_line() { (0.0, 1.0) } else { stroke.direction() };
        let from_level = |level: &Level| {
            let step = TUNING / level.sd;
            let [x_steps, y_steps] =
                [dy, dx].map(|part| (stroke.frequency * part.abs() / step + 0.5) as usize);
            let is_outside = x_steps >= level.across.frequencies || y_steps >= level.down.frequencies;
            if is_outside || stroke.is_striped() == (x_steps + y_steps == 0) {
                return 0.0;
            }
            let index = |cuts: &Cuts, place: f32, steps: usize| {
                ((place / cuts.spacing) as usize).min(cuts.places - 1) * cuts.frequencies + steps
            };
            let pair = index(&level.down, stroke.y, y_steps) * level.across.cells()
                + index(&level.across, stroke.x, x_steps);
            let cell = level.first + 2 * pair + usize::from(x_steps * y_steps > 0 && dx * dy > 0.0);
            let odds = self.running[cell] - cell.checked_sub(1).map_or(0.0, |before| self.running[before]);
            let of_direction = match (stroke.is_striped(), shape.is_line()) {
                (false, _) => 1.0 / TAU,
                (true, true) => 1.0 / (TAU * step),
                (true, false) => 0.5 * stroke.frequency / (step * step),
            };
            let [widths, lengths] = level.sizes(stroke.is_striped());
            let of_size = widths.density(stroke.log_width) * lengths.density(stroke.log_length);
            (odds / self.total()) as f32 * of_direction * of_size
                / (level.across.spacing * level.down.spacing)
        };
        let guided: f32 = levels.iter().map(from_level).sum();
        BLIND_SHARE + (1.0 - BLIND_SHARE) * guided / stroke.outline_density(*shape)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    /// Proposals weighted by their inverse preference must be draws from the prior, or the chain is biased.
    #[test]
    fn the_preference_is_the_density_of_the_proposals() {
        const DRAWS: usize = 100_000;
        for shape in [Shape::grid(24, 17), Shape::grid(60, 1)] {
            let wave =
                |i: usize| 0.5 * (0.9 * (i % shape.width()) as f32 + 0.6 * (i / shape.width()) as f32).cos();
            let windows = Windows::new(shape);
            let proposal = windows.proposal(&(0..shape.samples()).map(wave).collect::<Vec<_>>());
            let (mut rng, mut totals) = (Rng(Key::named(1, "test").generator()), [0.0; 2]);
            for _ in 0..DRAWS {
                let stroke = proposal.propose(&mut rng);
                totals[usize::from(stroke.is_striped())] +=
                    1.0 / (proposal.preference(&stroke) * DRAWS as f32);
            }
            // No weight exceeds 1 / BLIND_SHARE, which bounds the standard error at 0.007.
            assert!((totals[0] - (1.0 - STRIPED_SHARE)).abs() < 0.025, "{shape}: {totals:?}");
            assert!((totals[1] - STRIPED_SHARE).abs() < 0.025, "{shape}: {totals:?}");
        }
    }
}
