//! Whether the sides of a two-image study could be mistaken for its noise.

use std::collections::BTreeMap;

use crate::noise::Lineup;
use crate::sums::Weights;
use crate::trial::Record;

/// How the originals were placed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sides {
    /// The share of pairs whose sides were logged.
    pub logged: f64,
    /// Among those, the share on which the left image was chosen.
    pub left_chosen: f64,
    /// Among the stimuli that five or more people saw, the share that had one side for all of them.
    pub fixed: f64,
    /// How far the choices lean to odd or to even stimuli, as a z. Tasks often alternate sides so.
    pub lean: f64,
}

impl Sides {
    /// `None` unless there are choices between one image and its inverse.
    pub fn new(participants: &[&[Record]]) -> Option<Self> {
        let (mut stimuli, mut pairs, mut left) = (BTreeMap::<u32, (f64, [usize; 2])>::new(), 0, 0);
        for records in participants {
            let weights = Weights::of_outcomes(records);
            for (trial, record) in records.iter().enumerate() {
                let is_pair = |lineup: &&Lineup| lineup.images.len() == 2 && lineup.intervals().is_none();
                let lineup = record.trial.draw.lineup().filter(is_pair)?;
                let (score, sides) = stimuli.entry(lineup.images[0].row).or_default();
                *score += f64::from(weights.of_trial(trial)[0]);
                lineup.original_first().into_iter().for_each(|side| sides[usize::from(side)] += 1);
                (pairs, left) =
                    (pairs + 1, left + usize::from(lineup.is_placed && record.response == Some(0)));
            }
        }
        let sides = || stimuli.values().map(|(_, sides)| sides);
        let (logged, common) = (sides().flatten().sum::<usize>(), || sides().filter(|[a, b]| a + b >= 5));
        let alternating: f64 =
            stimuli.iter().map(|(row, (score, _))| if row % 2 == 0 { *score } else { -score }).sum();
        let length = stimuli.values().map(|(score, _)| score * score).sum::<f64>().sqrt();
        Some(Self {
            logged: logged as f64 / f64::from(pairs),
            left_chosen: left as f64 / logged.max(1) as f64,
            fixed: common().filter(|sides| sides.contains(&0)).count() as f64
                / common().count().max(1) as f64,
            lean: alternating.abs() / length.max(f64::MIN_POSITIVE),
        })
    }

    /// Whether sides that were not logged seem to have alternated, under a favourite key.
    pub fn alternates(&self) -> bool {
        self.logged == 0.0 && self.lean > 4.0
    }
}
