//! A face's features, as a sum of single effects (Wang, Sarkar, Carbonetto & Stephens 2020).
//!
//! Each feature is one of the [`Spots`] alone, its twin alone, both at one height, or nothing. Given the others, its
//! posterior over all of these is known, and its mean is what is drawn. So a feature that may or may not have a twin
//! gets as much of one as the data make likely.
//!
//! A spot and its twin have the matches `q`, with the covariance `N` from the noise and `S = N + g T` with a texture of
//! strength `g`. A feature of height `a` on the sides `d` adds `a N d`. With `score = (N d)ᵀ S⁻¹ q`, the information
//! `I = (N d)ᵀ S⁻¹ N d` and the prior variance `v`, its height has the variance `h = v / (1 + v I)` and the mean
//! `h · score`, and its log Bayes factor is `(h · score² − ln(1 + v I)) / 2`.

use rayon::prelude::*;

use super::cells::FaceGrid;
use super::spots::Spots;
use crate::estimate::face_filter::{MEAN_CENTRALITY, centrality};
use crate::math::approx::{exp, ln};
use crate::math::{accumulate, add_scaled, confined, peak, scale, scaled_sum, sum_terms, times, vectorised};

/// The spot, its twin, and both.
const SIDES: [[f32; 2]; 3] = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
const MOST_FEATURES: usize = 8;
/// Before the data: the odds of a further feature, the share that have twins, and the share that keep to the centre.
const ODDS: f32 = 0.1;
const TWINNED: f32 = 0.8;
const CENTRAL: f64 = 0.7;
/// The odds that a person has a feature that others surely have.
const SHARED_ODDS: f32 = 0.25;
/// No spot has a real feature's shape and place exactly. Log odds that differ by less than this share of the highest
/// count as alike, so that a strong feature is a blend of its nearest spots, and not the luckiest one.
const MISFIT: f32 = 0.03;
/// Added to variances, which are 0 outside the region.
const TINY: f32 = 1e-6;

/// For each spot: the mean square of its match, the mean product with its twin's, and the mean square of that.
type Moments = [Vec<f32>; 3];

pub(super) struct Features {
    spots: Spots,
    noise: Moments,
    texture: Moments,
    /// The prior odds of each spot, for each of the [`SIDES`].
    odds: [Vec<f32>; 3],
}

/// The features of one image.
pub(super) struct Found {
    pub sum: Vec<f32>,
    /// The chance of a feature at each spot, for each of the [`SIDES`].
    chances: [Vec<f32>; 3],
}

fn moments(spots: &Spots, fields: &[Vec<f32>]) -> Moments {
    let add = |mut sums: Moments, more: Moments| {
        sums.iter_mut().zip(more).for_each(|(sum, more)| accumulate(sum, 1.0, &more));
        sums
    };
    let of_field = |field: &Vec<f32>| {
        let matches = spots.matches(field);
        [(0, 0), (0, 1), (1, 1)].map(|(a, b)| times(&matches[a], &matches[b]))
    };
    let chunks =
        fields.par_chunks(16).map(|fields| fields.iter().map(of_field).fold(Moments::default(), add));
    chunks.collect::<Vec<_>>().into_iter().fold(Moments::default(), add)
}

impl Features {
    /// `parts` are fields whose outer products add up to the covariance of z: from the noise, and from a texture of strength 1.
    pub fn new(cells: &FaceGrid, parts: [Vec<Vec<f32>>; 2], is_symmetric: bool) -> Self {
        let (spots, whole) = (Spots::new(cells.shape()), vec![1.0; cells.inside.len()]);
        let [noise, texture] = parts.map(|fields| moments(&spots, &fields));
        let (masses, shown) = (spots.matches(&whole), spots.matches(&confined(whole, &cells.inside)));
        let mut shares: Vec<f32> = (spots.places())
            .map(|place| {
                let likelihood = CENTRAL * centrality(place.x, place.y) / MEAN_CENTRALITY + 1.0 - CENTRAL;
                (f64::from(place.x.abs() <= 0.5) * place.area * likelihood) as f32
            })
            .collect();
        let total: f32 = shares.iter().sum();
        scale(&mut shares, ODDS / total);
        let twinned = if is_symmetric { TWINNED } else { 0.0 };
        let odds = SIDES.map(|sides| {
            let share = if sides == SIDES[2] { twinned } else { (1.0 - twinned) / 2.0 };
            // The noise says too little of a spot that lies mostly outside the region.
            let is_shown =
                |spot: usize| (0..2).all(|side| shown[side][spot] >= 0.5 * sides[side] * masses[side][spot]);
            (0..shares.len()).map(|spot| f32::from(is_shown(spot)) * share * shares[spot]).collect()
        });
        Self { spots, noise, texture, odds }
    }

    pub fn search(&self, z: &[f32], others: Option<&Found>) -> FeatureSearch<'_> {
        let mut odds = self.odds.clone();
        for (odds, chances) in odds.iter_mut().zip(others.iter().flat_map(|found| &found.chances)) {
            add_scaled(odds, SHARED_ODDS, chances);
        }
        let highest = |(side, matches): (usize, &Vec<f32>)| {
            let possible = self.noise[2 * side].iter().zip(&self.odds[side]);
            let standardisers = possible
                .map(|(variance, &odds)| if odds > 0.0 { (variance + TINY).sqrt().recip() } else { 0.0 });
            peak(matches, &standardisers.collect::<Vec<_>>())
        };
        let highest = self.spots.matches(z).iter().enumerate().map(highest).fold(1.0, f32::max);
        FeatureSearch { features: self, odds, usual_energy: highest * highest, effects: Vec::new() }
    }
}

/// What a sweep needs to know of each spot, for one of the [`SIDES`].
pub(super) struct Candidates {
    /// What the spot's match and its twin's are multiplied by, to give the score.
    weights: [Vec<f32>; 2],
    /// `h`.
    variances: Vec<f32>,
    /// The log odds at a score of 0.
    log_odds: Vec<f32>,
}

/// One feature.
struct Effect {
    found: Found,
    /// Its part of z.
    seen: Vec<f32>,
    /// The chance that it is there at all.
    chance: f32,
}

pub(super) struct FeatureSearch<'a> {
    features: &'a Features,
    odds: [Vec<f32>; 3],
    /// The prior variance of a feature's z: that of the highest match.
    usual_energy: f32,
    effects: Vec<Effect>,
}

impl FeatureSearch<'_> {
    /// Fits each feature again, beside a texture of this strength, and adds more while they are likely. `rest` is z less
    /// the features' part.
    pub fn sweep(&mut self, cells: &FaceGrid, rest: &mut [f32], strength: f32) {
        let Features { noise, texture, .. } = self.features;
        let candidates = [0, 1, 2].map(|kind| {
            let [mut own, mut twin, mut variances, mut log_odds] =
                [(); 4].map(|()| vec![0.0; self.odds[kind].len()]);
            let prior = (SIDES[kind], &self.odds[kind][..], self.usual_energy);
            prepare([noise, texture], strength, prior, &mut own, &mut twin, &mut variances, &mut log_odds);
            Candidates { weights: [own, twin], variances, log_odds }
        });
        let mut earlier = std::mem::take(&mut self.effects).into_iter();
        while self.effects.len() < MOST_FEATURES {
            earlier.next().iter().for_each(|effect| add_scaled(rest, 1.0, &effect.seen));
            let effect = self.effect(cells, &candidates, rest);
            let (is_likely, is_last) = (effect.chance > 0.5, earlier.len() == 0);
            if is_likely || is_last {
                add_scaled(rest, -1.0, &effect.seen);
                self.effects.push(effect);
            }
            if is_last && !is_likely {
                break;
            }
        }
    }

    fn effect(&self, cells: &FaceGrid, candidates: &[Candidates; 3], rest: &[f32]) -> Effect {
        let spots = &self.features.spots;
        let matches = spots.matches(rest);
        let [(own, a), (twin, b), (both, c)] =
            candidates.each_ref().map(|candidates| posterior(candidates, &matches));
        let (mut heights, mut chances) = ([own, twin, both], [a, b, c]);
        let top = chances.iter().map(|logs| largest(logs)).fold(0.0, f32::max);
        let sharpness = 1.0 / (1.0 + MISFIT * top);
        let present: f32 = chances.iter_mut().map(|logs| exponentiate(logs, top, sharpness)).sum();
        let share = (present + exp(-top * sharpness)).recip();
        heights.iter_mut().zip(&mut chances).for_each(|(heights, odds)| weigh(heights, odds, share));
        let [own, twin, both] = &mut heights;
        add_scaled(own, 1.0, both);
        add_scaled(twin, 1.0, both);
        let sum = confined(spots.sum([own, twin]), &cells.inside);
        Effect { seen: cells.seen(&sum), found: Found { sum, chances }, chance: present * share }
    }

    pub fn finish(self) -> Found {
        let all = || self.effects.iter().map(|effect| &effect.found);
        let chances = [0, 1, 2].map(|sides| scaled_sum(1.0, all().map(|found| &found.chances[sides])));
        Found { sum: scaled_sum(1.0, all().map(|found| &found.sum)), chances }
    }
}

vectorised! {
    /// Fills in [`Candidates`]. `prior` has the sides, their odds, and the variance of a feature's z.
    fn prepare(
        moments: [&Moments; 2],
        strength: f32,
        prior: ([f32; 2], &[f32], f32),
        first: &mut [f32],
        second: &mut [f32],
        variances: &mut [f32],
        log_odds: &mut [f32],
    ) {
        let ([own, twin], odds, usual_energy) = prior;
        let count = odds.len();
        let (n0, n1, n2) = (&moments[0][0][..count], &moments[0][1][..count], &moments[0][2][..count]);
        let (t0, t1, t2) = (&moments[1][0][..count], &moments[1][1][..count], &moments[1][2][..count]);
        let (first, second) = (&mut first[..count], &mut second[..count]);
        let (variances, log_odds) = (&mut variances[..count], &mut log_odds[..count]);
        for i in 0..count {
            let added = [n0[i] * own + n1[i] * twin, n1[i] * own + n2[i] * twin];
            // A spot on the midline is nearly its own twin, and must stay apart from it in single precision.
            let (s0, s2) = (1.001 * (n0[i] + strength * t0[i]) + TINY, 1.001 * (n2[i] + strength * t2[i]) + TINY);
            let s1 = n1[i] + strength * t1[i];
            let inverse = 1.0 / (s0 * s2 - s1 * s1);
            first[i] = (s2 * added[0] - s1 * added[1]) * inverse;
            second[i] = (s0 * added[1] - s1 * added[0]) * inverse;
            let prior = usual_energy / (added[0] * own + added[1] * twin + TINY);
            let width = 1.0 + prior * (first[i] * added[0] + second[i] * added[1]);
            variances[i] = f32::from(odds[i] > 0.0) * prior / width;
            log_odds[i] = ln(odds[i] + 1e-30) - 0.5 * ln(width);
        }
    }
}

vectorised! {
    /// Each candidate's mean height and its log odds.
    fn posterior(candidates: &Candidates, matches: &[Vec<f32>; 2]) -> (Vec<f32>, Vec<f32>) {
        let (mut heights, mut log_odds) = (candidates.variances.clone(), candidates.log_odds.clone());
        let own = candidates.weights[0].iter().zip(&matches[0]);
        let twin = candidates.weights[1].iter().zip(&matches[1]);
        for (((height, log_odds), (a, own)), (b, twin)) in heights.iter_mut().zip(&mut log_odds).zip(own).zip(twin) {
            let score = a * own + b * twin;
            *height *= score;
            *log_odds += 0.5 * *height * score;
        }
        (heights, log_odds)
    }
}

vectorised! {
    /// The largest value, or 0.
    fn largest(values: &[f32]) -> f32 {
        // Positive numbers are ordered as their bits are, and the compiler vectorises a maximum of integers.
        f32::from_bits(values.iter().fold(0, |top, value| top.max(value.to_bits() as i32)) as u32)
    }
}

vectorised! {
    /// Replaces logs by `exp(sharpness · (log − top))`, and gives their sum.
    fn exponentiate(logs: &mut [f32], top: f32, sharpness: f32) -> f32 {
        for log in logs.iter_mut() {
            *log = exp(sharpness * (*log - top));
        }
        sum_terms([logs, logs, logs], |[odds, _, _]| odds)
    }
}

vectorised! {
    /// Turns odds into chances, and multiplies the heights by them. Unlikely ones become 0, which saves drawing them.
    fn weigh(heights: &mut [f32], odds: &mut [f32], share: f32) {
        for (height, chance) in heights.iter_mut().zip(odds) {
            *chance *= share;
            *height *= if *chance > 1e-6 { *chance } else { 0.0 };
        }
    }
}
