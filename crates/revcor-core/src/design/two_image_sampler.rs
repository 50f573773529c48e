//! Chooses one participant's trials of a two-image study.

use super::sampler::Sampler;
use crate::noise::{Draw, Lineup, OWN_ROWS, Shown};
use crate::random::{Generator, Key};
use crate::render::{TwoImageDesign, TwoImageFormat};
use crate::trial::{Record, Trial};

/// The original is on the left in half of every run of so many trials.
const SIDE_BLOCK: u32 = 20;

/// Shows every stimulus once, in the participant's own order, before it shows any again. Bases and sides are balanced.
pub struct TwoImageSampler<'a> {
    design: &'a TwoImageDesign,
    generator: Generator,
    bases: Pile,
    sides: Pile,
    stimuli: Vec<Pile>,
    /// The first row of the set that is shown.
    first: u32,
}

impl<'a> TwoImageSampler<'a> {
    /// With noise of the participant's own, if the design has that. Two people have the same only by rare chance.
    pub fn of_participant(design: &'a TwoImageDesign, participant: Key) -> Self {
        let sets = (u32::MAX - OWN_ROWS) as usize / design.rows();
        let first =
            OWN_ROWS + (participant.branch("own noise").generator().below(sets) * design.rows()) as u32;
        Self { first: if design.has_own_noise { first } else { 0 }, ..Self::new(design, participant) }
    }

    /// With the numbered set. `participant` names the stream of this participant's order.
    pub fn new(design: &'a TwoImageDesign, participant: Key) -> Self {
        Self {
            design,
            first: 0,
            generator: participant.branch("order").generator(),
            bases: Pile::new(design.bases.len() as u32),
            sides: Pile::new(SIDE_BLOCK),
            stimuli: design.bases.iter().map(|_| Pile::new(design.stimuli)).collect(),
        }
    }
}

impl Sampler for TwoImageSampler<'_> {
    fn next_trial(&mut self) -> Trial {
        let (format, generator) = (self.design.format, &mut self.generator);
        let base = self.bases.take(1, generator)[0];
        let stimuli = self.stimuli[base as usize].take(format.stimuli(), generator);
        let rows = stimuli.into_iter().map(|stimulus| self.first + self.design.row(base, stimulus));
        let mut images: Vec<Shown> = match format {
            TwoImageFormat::Pairs(_) => {
                rows.flat_map(|row| [false, true].map(|negated| Shown { row, negated })).collect()
            }
            _ => rows.map(|row| Shown { row, negated: false }).collect(),
        };
        if format == TwoImageFormat::Pairs(1) {
            images.rotate_left(self.sides.take(1, generator)[0] as usize % 2);
        } else {
            generator.shuffle(&mut images);
        }
        let draw = Draw::Lineup(Lineup { images: images.into(), is_placed: true });
        Trial { signal: Some(base), category: None, level: 0.0, draw, plan: None }
    }

    fn observe(&mut self, _: &Record) {}

    fn is_adaptive(&self) -> bool {
        false
    }
}

/// The numbers below `size`, shuffled afresh whenever too few are left.
struct Pile {
    size: u32,
    left: Vec<u32>,
}

impl Pile {
    fn new(size: u32) -> Self {
        Self { size, left: Vec::new() }
    }

    /// So many different numbers.
    fn take(&mut self, count: usize, generator: &mut Generator) -> Vec<u32> {
        if self.left.len() < count {
            self.left = (0..self.size).collect();
            generator.shuffle(&mut self.left);
        }
        self.left.split_off(self.left.len() - count)
    }
}
