//! One part of a template, its prior, and the moves that explore it.
//!
//! A stroke is an envelope laid along an arc, with stripes along it or without. So it can be a spot, a line,
//! a ring, a disc, a bar, an edge or a Gabor patch. It may have a twin across the vertical midline.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::rng::{Logistic, Rng};
use crate::math::approx::{cos, exp, ln};
use crate::space::Shape;

/// The log of the SD, in samples, below which a stroke would fall between them.
const LOG_THINNEST: f32 = -0.9;
pub(super) const STRIPED_SHARE: f32 = 0.3;
/// The log of the stripes' radians in one SD of the width.
pub(super) const STRIPES: Logistic = Logistic { centre: 0.5, scale: 0.35 };
/// The log of a stroke's expected sum of squares, in units of the noise's variance.
const ENERGY: Logistic = Logistic { centre: 3.7, scale: 0.7 };
const LEAST_LOG_ENERGY: f32 = 2.0;
/// The shares of strokes with no twin, an equal one, an opposite one, and one of any strength between.
const TWINS: [f32; 4] = [0.62, 0.25, 0.05, 0.08];
/// The scale of the Cauchy prior on the radians that a stroke turns in one SD of its length.
const TURN: f32 = 0.12;

#[derive(Clone, Copy, Debug)]
pub(super) struct Stroke {
    /// The middle, in samples from the field's corner.
    pub x: f32,
    pub y: f32,
    /// The direction of the length.
    pub angle: f32,
    /// The logs of the envelope's SDs.
    pub log_length: f32,
    pub log_width: f32,
    /// The inverse of the arc's radius.
    pub bend: f32,
    /// Radians a sample across the width, or 0.
    pub frequency: f32,
    pub phase: f32,
    /// How square the ends are, and how hard the edge is. Both act between 0 and 1, and range a half further
    /// each way, so that the prior favours the pure forms.
    pub squareness: f32,
    pub hardness: f32,
    /// The twin's strength relative to the stroke's.
    pub twin: f32,
    pub log_energy: f32,
}

pub(super) fn widths(shape: Shape) -> Logistic {
    Logistic { centre: ln(shape.extent() as f32 / 28.0).max(0.0), scale: 0.5 }
}

fn draw_twin(shape: Shape, rng: &mut Rng) -> f32 {
    if shape.is_line() {
        return 0.0;
    }
    let mut rest = rng.uniform();
    let kind = TWINS.iter().position(|share| {
        rest -= share;
        rest < 0.0
    });
    [0.0, 1.0, -1.0].get(kind.unwrap_or(0)).copied().unwrap_or_else(|| rng.between(-1.0, 1.0))
}

impl Stroke {
    /// A draw from the prior. It may lie outside the limits, which [`Self::is_within_limits`] tells.
    pub fn draw(shape: Shape, rng: &mut Rng) -> Self {
        let log_width = widths(shape).draw(rng);
        let is_striped = rng.uniform() < STRIPED_SHARE;
        let mut stroke = Self {
            x: rng.between(0.0, shape.width() as f32),
            y: rng.between(0.0, shape.height() as f32),
            angle: rng.between(0.0, TAU),
            log_length: 0.0,
            log_width,
            bend: 0.0,
            frequency: if is_striped { exp(STRIPES.draw(rng) - log_width) } else { 0.0 },
            phase: rng.between(0.0, PI),
            squareness: rng.between(-0.5, 1.5),
            hardness: rng.between(-1.0, 1.5),
            twin: draw_twin(shape, rng),
            log_energy: ENERGY.draw(rng),
        };
        stroke.set_length(log_width + stroke.elongations(shape).draw(rng), rng);
        stroke
    }

    /// Also draws a bend to suit the length.
    pub fn set_length(&mut self, log_length: f32, rng: &mut Rng) {
        let angle = rng.between(-1.55, 1.55);
        self.log_length = log_length;
        self.bend = TURN * cos(angle - FRAC_PI_2) / cos(angle) * exp(-log_length);
    }

    /// The log of length over width. Thin strokes tend to be long, and broad or striped ones round.
    pub fn elongations(&self, shape: Shape) -> Logistic {
        let room = (ln(shape.extent() as f32 / 10.0) - self.log_width).max(0.0);
        let share = if self.is_striped() { 0.3 } else { 0.65 };
        Logistic { centre: share * room, scale: 0.2 + 0.15 * room.min(2.0) }
    }

    pub fn is_striped(&self) -> bool {
        self.frequency != 0.0
    }

    pub fn twin_kind(&self) -> (usize, f32) {
        let kind = [0.0, 1.0, -1.0].iter().position(|&twin| twin == self.twin).unwrap_or(3);
        (kind, TWINS[kind])
    }

    pub fn energy_rank(&self) -> f32 {
        ENERGY.share_below(self.log_energy)
    }

    /// The prior density of place, angle, width, length and frequency: all that a proposal guides.
    pub fn outline_density(&self, shape: Shape) -> f32 {
        let stripes =
            if self.is_striped() { STRIPED_SHARE * self.frequency_density() } else { 1.0 - STRIPED_SHARE };
        let elongation = self.elongations(shape).density(self.log_length - self.log_width);
        widths(shape).density(self.log_width) * elongation * stripes / (TAU * shape.samples() as f32)
    }

    fn frequency_density(&self) -> f32 {
        STRIPES.density(ln(self.frequency) + self.log_width) / self.frequency
    }

    pub fn is_within_limits(&self, shape: Shape) -> bool {
        let sizes = LOG_THINNEST..ln(shape.longest() as f32);
        (0.0..shape.width() as f32).contains(&self.x)
            && (0.0..shape.height() as f32).contains(&self.y)
            && sizes.contains(&self.log_width)
            && sizes.contains(&self.log_length)
            && (0.0..4.5).contains(&self.frequency)
            && self.bend.abs() * exp(self.log_width) < 0.7
            && (-0.5..1.5).contains(&self.squareness)
            && (-1.0..1.5).contains(&self.hardness)
            && self.log_energy > LEAST_LOG_ENERGY
    }

    /// The prior density, up to a constant, of all but the twin, which is only ever drawn from its prior.
    pub fn density(&self, shape: Shape) -> f32 {
        let length = exp(self.log_length);
        let bend = length / (1.0 + (self.bend * length / TURN).powi(2));
        self.outline_density(shape) * bend * ENERGY.density(self.log_energy)
    }

    /// The log Bayes factor for the stroke, given the data's projection on its unit vector.
    pub fn evidence(&self, score: f32) -> f32 {
        0.5 * (score * score * self.shrinkage() - ln(1.0 + exp(self.log_energy)))
    }

    /// The share of the score that is the amplitude's posterior mean. Also its posterior variance.
    pub fn shrinkage(&self) -> f32 {
        1.0 / (1.0 + exp(-self.log_energy))
    }

    /// The unit vector along the length.
    pub fn direction(&self) -> (f32, f32) {
        (cos(self.angle), cos(self.angle - FRAC_PI_2))
    }

    /// Moves the envelope across the stripes, which stay where they are.
    fn shift(&mut self, across: f32) {
        let (dx, dy) = self.direction();
        (self.x, self.y) = (self.x - across * dy, self.y + across * dx);
        self.phase += across * self.frequency;
    }

    /// Moves the middle along the arc.
    fn slide(&mut self, along: f32) {
        self.angle += 0.5 * along * self.bend;
        let (dx, dy) = self.direction();
        (self.x, self.y) = (self.x + along * dx, self.y + along * dy);
        self.angle += 0.5 * along * self.bend;
    }

    /// A stroke nearby, and the chance of proposing the way back over that of the way there.
    pub fn moved(&self, shape: Shape, rng: &mut Rng) -> (Self, f32) {
        let (mut next, mut ratio) = (*self, 1.0);
        let (length, width) = (exp(self.log_length), exp(self.log_width));
        // The posterior narrows with the amplitude.
        let step = 2.2 * rng.step() * exp(-0.5 * self.log_energy);
        let detail = width / (1.0 + self.frequency * width);
        const ON_A_LINE: [usize; 8] = [0, 0, 1, 1, 2, 4, 5, 6];
        match if shape.is_line() { ON_A_LINE[rng.below(8)] } else { rng.below(15) } {
            0 if shape.is_line() => {
                next.x += 1.4 * step * width;
                next.phase += 1.4 * step * width * self.frequency;
            }
            0 => next.shift(1.4 * step * width),
            1 => next.log_width += step,
            2 => next.hardness += 3.0 * step,
            3 => next.twin = draw_twin(shape, rng),
            4 if self.is_striped() => (next.frequency, ratio) = (0.0, self.frequency_density()),
            4 => {
                next.frequency = exp(STRIPES.draw(rng) - self.log_width);
                next.phase = rng.between(0.0, PI);
                ratio = 1.0 / next.frequency_density();
            }
            5 if self.is_striped() => next.frequency += 1.4 * step / width,
            6 if self.is_striped() => next.phase += step,
            5 | 6 if shape.is_line() => next.log_width += step,
            5 | 7 | 8 => {
                // One end stays where it is.
                next.log_length += step;
                let side = if rng.below(2) == 0 { 1.4 } else { -1.4 };
                next.slide(side * (exp(next.log_length) - length));
            }
            6 | 9 => next.angle += (2.0 * step * detail / length).clamp(-1.5, 1.5),
            10 => {
                // The centre of mass stays where it is.
                let change = 3.0 * step * detail / (length * length);
                next.bend += change;
                next.shift(-0.25 * change * length * length);
                next.phase = self.phase;
            }
            11 => next.squareness += 4.0 * step,
            12 => next.log_length += step,
            13 => next.slide(1.2 * step * length),
            _ => {
                // One end swings about the other.
                let turn = (1.2 * step * detail / length).clamp(-1.0, 1.0);
                let side = if rng.below(2) == 0 { length } else { -length };
                next.slide(side);
                next.angle += turn;
                next.slide(-side);
            }
        }
        (next, ratio)
    }
}
