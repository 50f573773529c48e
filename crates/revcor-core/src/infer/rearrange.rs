//! Null replicates for Bubbles, 32 at a time.
//!
//! A stratum's weights are shuffled once, and each bubble is given a random place in that list. Replicate
//! `r` gives it the weight `r` places further on. Each replicate is thus a uniform permutation, and one load
//! serves 32 of them. Bubbles are shared linearly among the nodes of a lattice about σ/2 apart, and blurred there.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::null::{REARRANGEMENTS, Scores};
use crate::Shape;
use crate::estimate::DrawWeights;
use crate::kernel::{add_run, add_scaled, inverse_sd, larger, vectorised};
use crate::noise::{Bubbles, Centre};
use crate::random::Key;
use crate::smooth::Blur;

const LANES: usize = 32;
type Lanes = [f32; LANES];

/// The bubbles of one participant and category, among which weights may be exchanged.
pub(super) struct Stratum {
    /// In the order of the pixels.
    pub centres: Vec<Centre>,
    /// One for each column that has weights here: usually one, unless categories share masks.
    pub layers: Vec<Layer>,
    /// Each bubble's place in the shuffled weights.
    places: Vec<u32>,
}

pub(super) struct Layer {
    pub column: usize,
    /// For each bubble. They sum to 0.
    pub weights: Vec<f32>,
    /// The same in random order, with the start repeated at the end.
    shuffled: Vec<f32>,
}

fn permutation(length: usize, key: Key) -> Vec<u32> {
    let mut order: Vec<u32> = (0..length as u32).collect();
    key.generator().shuffle(&mut order);
    order
}

pub(super) fn strata(weights: &DrawWeights<'_>, band: u8, key: Key) -> Vec<Stratum> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, (draw, participant, category)) in weights.draws.iter().enumerate() {
        if draw.centres().iter().any(|centre| centre.band == band) {
            groups.entry((*participant, *category)).or_default().push(index);
        }
    }
    let groups: Vec<Vec<usize>> = groups.into_values().collect();
    groups
        .par_iter()
        .enumerate()
        .map(|(number, draws)| Stratum::new(weights, draws, band, key.at(number as u32)))
        .collect()
}

impl Stratum {
    fn new(weights: &DrawWeights<'_>, draws: &[usize], band: u8, key: Key) -> Self {
        let centres =
            |&draw: &usize| weights.draws[draw].0.centres().iter().map(move |&centre| (centre, draw as u32));
        let mut bubbles: Vec<(Centre, u32)> =
            draws.iter().flat_map(centres).filter(|(centre, _)| centre.band == band).collect();
        bubbles.sort_unstable_by_key(|&(centre, _)| u64::from(centre.y) << 32 | u64::from(centre.x));
        let order = permutation(bubbles.len(), key.branch("weights"));
        let layer = |column: usize| {
            let weight = |&(_, draw): &(Centre, u32)| f64::from(weights.of_draw(draw as usize)[column]);
            let mean = bubbles.iter().map(weight).sum::<f64>() / bubbles.len() as f64;
            let weights: Vec<f32> = bubbles.iter().map(|bubble| (weight(bubble) - mean) as f32).collect();
            let shuffled =
                order.iter().cycle().take(order.len() + LANES).map(|&i| weights[i as usize]).collect();
            Layer { column, weights, shuffled }
        };
        let used = (0..weights.columns)
            .filter(|&column| draws.iter().any(|&draw| weights.of_draw(draw)[column] != 0.0));
        Self {
            layers: used.map(layer).collect(),
            places: permutation(bubbles.len(), key.branch("places")),
            centres: bubbles.iter().map(|&(centre, _)| centre).collect(),
        }
    }

    /// `1 / ‖w‖` for each column and, if there are several, for their sum.
    pub fn inverse_norms(strata: &[Self], columns: usize) -> Vec<f32> {
        let mut squares = vec![0.0; columns + 1];
        let square = |weights: &[f32]| weights.iter().map(|&weight| f64::from(weight * weight)).sum::<f64>();
        for stratum in strata {
            let mut together = vec![0.0; stratum.centres.len()];
            for layer in &stratum.layers {
                squares[layer.column] += square(&layer.weights);
                add_scaled(&mut together, 1.0, &layer.weights);
            }
            squares[columns] += square(&together);
        }
        squares.into_iter().take(columns + usize::from(columns > 1)).map(inverse_sd).collect()
    }
}

/// The points at which Bubbles maps are tested.
pub(super) struct Lattice {
    shape: Shape,
    blur: Blur,
    /// For each pixel along an axis: the node at or before it, and the next node's share.
    shares: Vec<(usize, f32)>,
    /// Each tested node, with its pixel and what turns its value into z.
    tested: Vec<(usize, usize, f32)>,
    two_sided: bool,
}

impl Lattice {
    pub fn new(bubbles: &Bubbles, standardiser: &[f32], two_sided: bool) -> Self {
        let (image, sigma) = (bubbles.shape(), bubbles.sigma());
        let step = ((sigma / 2.0).round() as usize).max(1);
        let nodes = |pixels: usize| (pixels - 1).div_ceil(step) + 1;
        let shape = Shape::grid(nodes(image.width()), nodes(image.height()));
        // Linear sharing is itself a blur, of variance (step² − 1) / 6. It lowers a bubble's peak, which `gain` undoes.
        let remaining = (sigma * sigma - (step * step - 1) as f64 / 6.0).sqrt();
        let gain = (sigma / remaining).powi(if image.is_line() { 1 } else { 2 }) as f32;
        let tested = (0..shape.samples()).filter_map(|node| {
            let (x, y) = (node % shape.width() * step, node / shape.width() * step);
            let pixel = (x < image.width() && y < image.height()).then(|| y * image.width() + x)?;
            (standardiser[pixel] > 0.0).then(|| (node, pixel, standardiser[pixel] * gain))
        });
        let shares = (0..image.width().max(image.height()))
            .map(|pixel| (pixel / step, (pixel % step) as f32 / step as f32));
        Self {
            shape,
            blur: Blur::new(remaining / step as f64),
            shares: shares.collect(),
            tested: tested.collect(),
            two_sided,
        }
    }

    /// Gives `visit` each map's index and its blurred sums, for the weights that `add` lays on the lattice.
    fn for_each_map(
        &self,
        strata: &[Stratum],
        maps: usize,
        buffers: &mut [Vec<Lanes>; 3],
        add: impl Fn(usize, &Layer, &mut [Lanes]),
        mut visit: impl FnMut(usize, &[Lanes]),
    ) {
        buffers.iter_mut().for_each(|buffer| buffer.resize(self.shape.samples(), [0.0; LANES]));
        let [sums, blurred, together] = buffers;
        if maps > 1 {
            together.fill([0.0; LANES]);
        }
        for column in 0..(maps - 1).max(1) {
            sums.fill([0.0; LANES]);
            for (index, stratum) in strata.iter().enumerate() {
                stratum
                    .layers
                    .iter()
                    .filter(|layer| layer.column == column)
                    .for_each(|layer| add(index, layer, sums));
            }
            self.blur.apply(self.shape, sums.as_flattened(), blurred.as_flattened_mut());
            visit(column, blurred);
            if maps > 1 {
                add_scaled(together.as_flattened_mut(), 1.0, blurred.as_flattened());
            }
        }
        if maps > 1 {
            visit(maps - 1, together);
        }
    }

    /// Each map's scores, and its z at the pixel of each tested node; 0 in a direction that is not tested.
    pub fn observed(&self, strata: &[Stratum], norms: &[f32]) -> Vec<(Scores, Vec<(usize, f32)>)> {
        let add = |index: usize, layer: &Layer, sums: &mut [Lanes]| {
            let places: Vec<u32> = (0..layer.weights.len() as u32).collect();
            lay(
                self,
                &strata[index].centres,
                &places,
                0,
                &[&layer.weights[..], &[0.0; LANES]].concat(),
                sums,
            );
        };
        let mut maps = Vec::new();
        self.for_each_map(strata, norms.len(), &mut Default::default(), add, |map, sums| {
            let z = self
                .tested
                .iter()
                .map(|&(node, pixel, factor)| (pixel, sums[node][0] * (factor * norms[map])));
            let z = z.map(|(pixel, z)| (pixel, if self.two_sided { z } else { z.max(0.0) }));
            maps.push((score(self, sums, norms[map])[0], z.collect()));
        });
        maps
    }

    pub fn replicates(&self, strata: &[Stratum], norms: &[f32], key: Key) -> Vec<Scores> {
        let batches = (0..REARRANGEMENTS.div_ceil(LANES)).into_par_iter().with_min_len(4);
        let batches = batches.map_init(Default::default, |buffers, batch| {
            let key = key.at(batch as u32).branch("batch");
            let add = |index: usize, layer: &Layer, sums: &mut [Lanes]| {
                let Stratum { centres, places, .. } = &strata[index];
                // A short list would soon come round to its start, so it gets new places in every batch.
                if centres.len() > 4 * REARRANGEMENTS {
                    lay(self, centres, places, batch * LANES, &layer.shuffled, sums);
                } else {
                    lay(
                        self,
                        centres,
                        &permutation(centres.len(), key.at(index as u32)),
                        0,
                        &layer.shuffled,
                        sums,
                    );
                }
            };
            let mut family = [Scores::LOWEST; LANES];
            self.for_each_map(strata, norms.len(), buffers, add, |map, sums| {
                family
                    .iter_mut()
                    .zip(score(self, sums, norms[map]))
                    .for_each(|(most, scores)| *most = most.max(scores));
            });
            family
        });
        batches.collect::<Vec<_>>().as_flattened()[..REARRANGEMENTS].to_vec()
    }
}

vectorised! {
    /// Adds each bubble to the lattice, with the weights that start `shift` after its place.
    fn lay(lattice: &Lattice, centres: &[Centre], places: &[u32], shift: usize, weights: &[f32], sums: &mut [Lanes]) {
        for (centre, &place) in centres.iter().zip(places) {
            let place = place as usize + shift;
            let place = if place < centres.len() { place } else { place - centres.len() };
            let weights: Lanes = *weights[place..].first_chunk().expect("the start is repeated at the end");
            let ((x, right), (y, down)) = (lattice.shares[centre.x as usize], lattice.shares[centre.y as usize]);
            let (node, width) = (y * lattice.shape.width() + x, lattice.shape.width());
            // A share of 0 may belong to a node beyond the edge; adding it to this node instead spares a branch.
            let beside = usize::from(right > 0.0);
            add_run(&mut sums[node], (1.0 - right) * (1.0 - down), &weights);
            add_run(&mut sums[node + beside], right * (1.0 - down), &weights);
            if down > 0.0 {
                add_run(&mut sums[node + width], (1.0 - right) * down, &weights);
                add_run(&mut sums[node + width + beside], right * down, &weights);
            }
        }
    }
}

vectorised! {
    /// The highest z, and the mean square of z, in the direction that is tested.
    fn score(lattice: &Lattice, sums: &[Lanes], norm: f32) -> [Scores; LANES] {
        let (mut peaks, mut squares) = ([0.0; LANES], [0.0; LANES]);
        let mirror = if lattice.two_sided { -1.0 } else { 0.0 };
        for &(node, _, factor) in &lattice.tested {
            let sums = &sums[node];
            for lane in 0..LANES {
                let z = sums[lane] * (factor * norm);
                let z = larger(z, mirror * z);
                peaks[lane] = larger(z, peaks[lane]);
                squares[lane] += z * z;
            }
        }
        std::array::from_fn(|lane| Scores { peak: peaks[lane], spread: squares[lane] / lattice.tested.len().max(1) as f32 })
    }
}
