//! Which images a rater of the rating phase sees, and the order of blocks.

use super::sampler::Sampler;
use crate::noise::{Draw, Lineup, Shown};
use crate::random::Key;
use crate::trial::{Record, Trial};

/// The images of a rating phase.
#[derive(Clone, Debug)]
pub struct RatedImages {
    /// For each group, the images of each generator: a person or a subgroup.
    pub groups: Vec<Vec<Vec<u32>>>,
    /// How many generators of every group a rater gets.
    pub each: usize,
}

impl RatedImages {
    /// The generators of a group of `size` that each rater gets in turn: those who have been dealt least often.
    pub(crate) fn dealt(size: usize, each: usize, key: Key) -> impl Iterator<Item = Vec<usize>> {
        let (mut generator, mut left, each) = (key.generator(), Vec::new(), each.min(size));
        std::iter::repeat_with(move || {
            let mut hand = left.split_off(left.len().saturating_sub(each));
            if hand.len() < each {
                left = Vec::from_iter(0..size);
                generator.shuffle(&mut left);
                left.retain(|&next| {
                    let is_dealt = hand.len() < each && !hand.contains(&next);
                    hand.extend(is_dealt.then_some(next));
                    !is_dealt
                });
            }
            hand
        })
    }

    /// The images of the rater with this number, from 0. `key` is the study's.
    pub fn of_rater(&self, rater: usize, key: Key) -> Vec<u32> {
        let each = (0..).zip(&self.groups).flat_map(|(number, group)| {
            let hand = Self::dealt(group.len(), self.each, key.at(number)).nth(rater).expect("endless");
            hand.into_iter().flat_map(|generator| group[generator].iter().copied())
        });
        each.collect()
    }

    /// The most images that a rater can get.
    pub fn most(&self) -> usize {
        let of_group = |group: &Vec<Vec<u32>>| {
            let mut sizes = Vec::from_iter(group.iter().map(Vec::len));
            sizes.sort_unstable();
            sizes.iter().rev().take(self.each).sum::<usize>()
        };
        self.groups.iter().map(of_group).sum()
    }
}

/// Shows each of a rater's images once, in a random order.
pub struct RatingSampler(Vec<u32>);

impl RatingSampler {
    /// `participant` names the stream of the order.
    pub fn new(mut images: Vec<u32>, participant: Key) -> Self {
        participant.branch("order").generator().shuffle(&mut images);
        Self(images)
    }

    /// The trial that shows an image.
    pub fn trial(image: u32) -> Trial {
        let draw = Draw::Lineup(Lineup::single(Shown { row: image, negated: false }));
        Trial { signal: Some(0), category: None, level: 0.0, draw, plan: None }
    }
}

impl Sampler for RatingSampler {
    fn next_trial(&mut self) -> Trial {
        Self::trial(self.0.pop().expect("the sampler has not finished"))
    }

    fn observe(&mut self, _: &Record) {}

    fn is_adaptive(&self) -> bool {
        false
    }

    fn is_finished(&self) -> bool {
        self.0.is_empty()
    }
}

/// The order of so many blocks for the participant with this number. Over `2 × blocks` participants, each block is in each
/// place equally often, and follows each other equally often (Williams 1949).
pub fn balanced_order(blocks: usize, participant: usize) -> Vec<usize> {
    let offset = |place: usize| if place.is_multiple_of(2) { blocks - place / 2 } else { place.div_ceil(2) };
    let mut order = Vec::from_iter((0..blocks).map(|place| (offset(place) + participant) % blocks));
    if participant / blocks % 2 == 1 {
        order.reverse();
    }
    order
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    #[test]
    fn generators_are_dealt_evenly_after_every_rater_and_never_twice_to_one() {
        for (size, each) in [(7, 5), (10, 5), (24, 5), (3, 5), (9, 2)] {
            let mut counts = vec![0; size];
            for hand in RatedImages::dealt(size, each, Key::named(1, "deal")).take(40) {
                assert_eq!(BTreeSet::from_iter(&hand).len(), each.min(size));
                hand.iter().for_each(|&generator| counts[generator] += 1);
                assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1);
            }
        }
    }

    #[test]
    fn every_block_follows_every_other_twice() {
        for blocks in 2..=8 {
            let mut follows = BTreeMap::<_, usize>::new();
            for participant in 0..2 * blocks {
                balanced_order(blocks, participant)
                    .windows(2)
                    .for_each(|pair| *follows.entry(pair.to_vec()).or_default() += 1);
            }
            assert_eq!(Vec::from_iter(follows.into_values()), vec![2; blocks * (blocks - 1)]);
        }
    }
}
