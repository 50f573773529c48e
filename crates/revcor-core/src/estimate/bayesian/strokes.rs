//! Samples the strokes of a template, given what the rest of the model leaves of the data.
//!
//! Strokes are born, move and die by reversible jumps (Green 1995). A stroke's amplitude is integrated out of
//! each of its own moves.

use super::hierarchical_prior::HierarchicalPrior;
use super::proposal::Proposal;
use super::rng::Rng;
use super::stroke::Stroke;
use super::tiles::{Patch, Tile, Tiles, score, stamp};
use crate::math::approx::ln;
use crate::space::Shape;

const MOST_STROKES: usize = 60;
/// The sketch takes the best of some proposals, moves it, and keeps it if it then has this score.
const SKETCH_PROPOSALS: usize = 60;
const SKETCH_MOVES: usize = 150;
const SKETCH_SCORE: f32 = 4.5;

struct Part {
    stroke: Stroke,
    patch: Patch,
    amplitude: f32,
}

pub(super) struct Strokes<'a> {
    shape: Shape,
    tiles: &'a Tiles,
    proposal: &'a Proposal<'a>,
    rng: Rng,
    hierarchy: HierarchicalPrior,
    parts: Vec<Part>,
    spare: Patch,
    /// The data less the whole model, with unit white noise.
    pub residual: Vec<Tile>,
}

/// The log prior odds of one more stroke.
fn log_odds_of_another(count: usize) -> f32 {
    ln(0.75 * (count as f32 + 1.0) / (count as f32 + 1.5))
}

impl<'a> Strokes<'a> {
    pub fn new(shape: Shape, tiles: &'a Tiles, proposal: &'a Proposal<'a>, mut rng: Rng) -> Self {
        let hierarchy = HierarchicalPrior::new(shape, &mut rng);
        Self {
            shape,
            tiles,
            proposal,
            rng,
            hierarchy,
            parts: Vec::new(),
            spare: Patch::default(),
            residual: Vec::new(),
        }
    }

    pub fn sum(&self) -> Vec<f32> {
        let mut sum = self.tiles.zeros();
        self.parts.iter().for_each(|part| stamp(&part.patch, part.amplitude, &mut sum));
        self.tiles.join(&sum)
    }

    /// Draws the stroke on the spare patch, and gives its score if it is allowed.
    fn try_out(&mut self, stroke: &Stroke) -> Option<f32> {
        let is_allowed = stroke.is_within_limits(self.shape) && self.tiles.draw(stroke, &mut self.spare);
        is_allowed.then(|| score(&self.spare, &self.residual))
    }

    fn log_posterior(&self, stroke: &Stroke, score: f32) -> f32 {
        stroke.evidence(score) + ln(stroke.density(self.shape) * self.hierarchy.factor(stroke))
    }

    /// The log ratio for the birth of a stroke beside `others`, which is minus that for its death.
    fn log_birth_ratio(&self, stroke: &Stroke, score: f32, others: usize) -> f32 {
        let prior = self.hierarchy.factor(stroke) / self.proposal.preference(stroke);
        stroke.evidence(score) + ln(prior) + log_odds_of_another(others)
    }

    /// Puts a part into the model, with an amplitude from its posterior.
    fn insert(&mut self, stroke: Stroke, patch: Patch, score: f32) {
        let amplitude = stroke.shrinkage() * score + stroke.shrinkage().sqrt() * self.rng.normal();
        stamp(&patch, -amplitude, &mut self.residual);
        self.hierarchy.count(&stroke, 1.0);
        self.parts.push(Part { stroke, patch, amplitude });
    }

    fn remove(&mut self, index: usize) -> Part {
        let part = self.parts.remove(index);
        stamp(&part.patch, part.amplitude, &mut self.residual);
        self.hierarchy.count(&part.stroke, -1.0);
        part
    }

    /// Moves a stroke that is out of the model, and returns its score.
    fn explore(&mut self, stroke: &mut Stroke, patch: &mut Patch, moves: usize) -> f32 {
        let mut current = score(patch, &self.residual);
        let mut height = self.log_posterior(stroke, current);
        for turn in 0..moves {
            if turn % 6 == 0 {
                let next = Stroke { log_energy: stroke.log_energy + self.rng.step(), ..*stroke };
                let next_height = self.log_posterior(&next, current);
                if next.is_within_limits(self.shape) && self.rng.accepts(next_height - height) {
                    (*stroke, height) = (next, next_height);
                }
            }
            let (next, ratio) = stroke.moved(self.shape, &mut self.rng);
            let Some(score) = self.try_out(&next) else { continue };
            let next_height = self.log_posterior(&next, score);
            if self.rng.accepts(next_height - height + ln(ratio)) {
                (*stroke, current, height) = (next, score, next_height);
                std::mem::swap(patch, &mut self.spare);
            }
        }
        current
    }

    /// A start for the chain: adds the best stroke that a short search finds, until none is worth adding.
    pub fn sketch(&mut self) {
        let mut failures = 0;
        while failures < 2 && self.parts.len() < MOST_STROKES / 2 {
            let mut best: Option<(f32, Stroke, Patch)> = None;
            for _ in 0..SKETCH_PROPOSALS {
                let stroke = self.proposal.propose(&mut self.rng);
                let size = self.try_out(&stroke).map_or(0.0, f32::abs);
                if size > best.as_ref().map_or(0.0, |best| best.0) {
                    best = Some((size, stroke, std::mem::take(&mut self.spare)));
                }
            }
            let Some((_, mut stroke, mut patch)) = best else { return };
            let score = self.explore(&mut stroke, &mut patch, SKETCH_MOVES);
            if score.abs() > SKETCH_SCORE { self.insert(stroke, patch, score) } else { failures += 1 }
        }
    }

    /// Tries births and deaths.
    pub fn jump(&mut self, tries: usize) {
        for _ in 0..tries {
            let count = self.parts.len();
            if self.rng.below(2) == 0 {
                let stroke = self.proposal.propose(&mut self.rng);
                let Some(score) = self.try_out(&stroke) else { continue };
                let log_ratio = self.log_birth_ratio(&stroke, score, count);
                if count < MOST_STROKES && self.rng.accepts(log_ratio) {
                    let patch = std::mem::take(&mut self.spare);
                    self.insert(stroke, patch, score);
                }
            } else if count > 0 {
                let index = self.rng.below(count);
                let Part { stroke, amplitude, ref patch } = self.parts[index];
                let score = amplitude + score(patch, &self.residual);
                self.hierarchy.count(&stroke, -1.0);
                let log_ratio = self.log_birth_ratio(&stroke, score, count - 1);
                self.hierarchy.count(&stroke, 1.0);
                if self.rng.accepts(-log_ratio) {
                    self.remove(index);
                }
            }
        }
    }

    /// Shares about `moves` among the strokes, and adds `weight` times their conditional means to `total`.
    pub fn adjust(&mut self, moves: usize, weight: f32, total: &mut [Tile]) {
        let count = self.parts.len();
        for _ in 0..count {
            let Part { mut stroke, mut patch, .. } = self.remove(0);
            let score = self.explore(&mut stroke, &mut patch, (moves / (count + 3)).max(3));
            stamp(&patch, weight * stroke.shrinkage() * score, total);
            self.insert(stroke, patch, score);
        }
    }
}
