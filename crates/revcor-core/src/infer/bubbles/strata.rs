//! The Bubbles trials among which weights may be exchanged: those of one participant and category, with like counts.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::dependence::Dependence;
use super::zero::{CountEffect, count_contrast};
use crate::math::{add_scaled, dot, inverse_sd, median};
use crate::noise::Centre;
use crate::sums::DrawWeights;

/// The trials of one band, for a map of each column and, if there are several, one of all together.
pub(super) struct Strata {
    pub all: Vec<Stratum>,
    columns: usize,
    /// Each map's `1 / ‖w‖`.
    pub norms: Vec<f32>,
    /// What the count says of each map's zero, as a bubble's weight.
    pub counted: Vec<Option<CountEffect>>,
}

/// Trials whose counts are within a factor of two, and whose bubbles keep to the same side if they keep to any.
pub(super) struct Stratum {
    /// Each with its trial, in the order of the pixels.
    pub bubbles: Vec<(Centre, u32)>,
    /// For each trial, `1 / √count`: the share of its weight that each bubble has. A weight then adds as much variance
    /// to a map whichever trial it is given to.
    pub shares: Vec<f32>,
    /// One for each column that has weights here: usually one, unless categories share masks.
    pub layers: Vec<StratumWeights>,
}

pub(super) struct StratumWeights {
    pub column: usize,
    /// For each trial. The bubbles' shares of them sum to 0.
    pub weights: Vec<f32>,
}

/// A draw's index, and its number of bubbles.
type Member = (usize, f32);

impl Strata {
    pub fn new(weights: &DrawWeights<'_>, band: u8, dependence: &Dependence) -> Self {
        let (mut groups, mut has_bands) = (BTreeMap::<_, Vec<Member>>::new(), false);
        for (index, (draw, participant, category)) in weights.draws.iter().enumerate() {
            let count = draw.centres_in(band).count();
            has_bands |= count < draw.centres().len();
            let group = groups.entry((*participant, *category)).or_default();
            group.extend((count > 0).then_some((index, count as f32)));
        }
        let groups: Vec<Vec<Member>> = groups.into_values().collect();
        let all = groups.par_iter().flat_map_iter(|group| {
            let (usual, mut alike) =
                (median(group.iter().map(|&(_, count)| count)), BTreeMap::<_, Vec<_>>::new());
            let sides = dependence
                .sides(&Vec::from_iter(group.iter().map(|&(draw, _)| weights.draws[draw].0.centres())));
            for (&(draw, count), side) in group.iter().zip(sides) {
                let octave = libm::log2f(count / usual.unwrap_or(count)).round() as i32;
                alike.entry((side, octave)).or_default().push((draw, count));
            }
            let strata = alike.into_values().filter(|members| members.len() > 1);
            strata.map(|members| Stratum::new(weights, &members, band))
        });
        let (all, columns): (Vec<Stratum>, _) = (all.collect(), weights.columns);
        let maps = columns + usize::from(columns > 1);

        let mut squares = vec![0.0; columns + 1];
        for stratum in &all {
            let mut together = vec![0.0; stratum.shares.len()];
            for layer in &stratum.layers {
                squares[layer.column] += f64::from(dot(&layer.weights, &layer.weights));
                add_scaled(&mut together, 1.0, &layer.weights);
            }
            squares[columns] += f64::from(dot(&together, &together));
        }
        // The counts of several bands rise together, so their effects cannot be told apart.
        let counted = if has_bands { vec![None; maps] } else { counted(weights, &groups) };
        Self { all, columns, norms: squares.into_iter().take(maps).map(inverse_sd).collect(), counted }
    }

    /// The weights that make up one map.
    pub fn of_map(&self, map: usize) -> impl Iterator<Item = (&Stratum, &StratumWeights)> {
        let layers =
            self.all.iter().flat_map(|stratum| stratum.layers.iter().map(move |layer| (stratum, layer)));
        layers.filter(move |(_, layer)| layer.column == map || map == self.columns)
    }
}

/// The columns in which some of these draws have a weight.
fn used(weights: &DrawWeights<'_>, members: &[Member]) -> impl Iterator<Item = usize> {
    (0..weights.columns)
        .filter(|&column| members.iter().any(|&(draw, _)| weights.of_draw(draw)[column] != 0.0))
}

/// A bubble on a place that does nothing has, as its weight, the negative of the mean effect of one more bubble.
fn counted(weights: &DrawWeights<'_>, groups: &[Vec<Member>]) -> Vec<Option<CountEffect>> {
    let mut totals = vec![[0.0; 3]; weights.columns + 1];
    for group in groups {
        let counts: Vec<f32> = group.iter().map(|&(_, count)| count).collect();
        let Some(contrast) = count_contrast(&counts) else { continue };
        for column in used(weights, group) {
            for (&(draw, count), &factor) in group.iter().zip(&contrast) {
                let (effect, residual) =
                    (factor * weights.by_count(draw, column), factor * weights.of_draw(draw)[column]);
                for map in [column, weights.columns] {
                    let terms = [count.into(), effect.into(), f64::from(residual).powi(2)];
                    totals[map].iter_mut().zip(terms).for_each(|(total, term)| *total += term);
                }
            }
        }
    }
    let of_map = |[bubbles, effect, variance]: [f64; 3]| {
        let (level, error) = ((-effect / bubbles) as f32, (variance.sqrt() / bubbles) as f32);
        (bubbles > 0.0).then_some(CountEffect { level, error })
    };
    totals.into_iter().map(of_map).collect()
}

impl Stratum {
    fn new(weights: &DrawWeights<'_>, members: &[Member], band: u8) -> Self {
        let centres = |(trial, &(draw, _)): (u32, &Member)| {
            weights.draws[draw].0.centres_in(band).map(move |centre| (centre, trial))
        };
        let mut bubbles: Vec<(Centre, u32)> = (0..).zip(members).flat_map(centres).collect();
        bubbles.sort_unstable_by_key(|&(centre, _)| u64::from(centre.y) << 32 | u64::from(centre.x));
        let layer = |column: usize| {
            let weight = |draw: usize| f64::from(weights.of_draw(draw)[column]);
            let own = || members.iter().map(|&(draw, count)| (weight(draw), f64::from(count)));
            let mean = own().map(|(weight, count)| weight * count).sum::<f64>() / bubbles.len() as f64;
            let weights = own().map(|(weight, count)| ((weight - mean) * count.sqrt()) as f32).collect();
            StratumWeights { column, weights }
        };
        let layers = used(weights, members).map(layer).collect();
        Self { bubbles, shares: members.iter().map(|&(_, count)| count.sqrt().recip()).collect(), layers }
    }
}
