//! Rows of recorded noise that show the same stimulus to different people, each on a pedestal of their own and
//! perhaps at another contrast. They are not equal, but they are no more independent than equal rows.
//!
//! Each row is reduced to a short sketch, less its participant's mean. Sorting by the signs of random projections
//! (Charikar 2002) then brings sketches that point the same way together.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::math::{add_run, average, dot, vectorised};
use crate::random::Key;

pub(super) const SKETCH: usize = 16;

/// What is kept of a row to compare it with others.
#[derive(Clone, Copy, Default)]
pub(super) struct Sketch {
    /// The standardised samples, with random signs, dealt out in turn and summed.
    pub sums: [f32; SKETCH],
    /// The sum of the standardised samples.
    pub total: f32,
    /// The mean square of the samples as they are.
    pub energy: f32,
}

vectorised! {
    fn dealt(field: &[f32], signs: &[f32]) -> [f32; SKETCH] {
        let (fields, signs, mut sums) = (field.as_chunks::<SKETCH>(), signs.as_chunks::<SKETCH>(), [0.0; SKETCH]);
        for (values, signs) in fields.0.iter().zip(signs.0) {
            for lane in 0..SKETCH {
                sums[lane] += values[lane] * signs[lane];
            }
        }
        for (lane, (value, sign)) in fields.1.iter().zip(signs.1).enumerate() {
            sums[lane] += value * sign;
        }
        sums
    }
}

impl Sketch {
    pub fn signs(evenness: &[f32]) -> Vec<f32> {
        let mut chance = Key::named(0, "sketches").generator();
        evenness.iter().map(|factor| factor * [-1.0, 1.0][chance.below(2)]).collect()
    }

    pub fn new(field: &[f32], signs: &[f32], evenness: &[f32]) -> Self {
        let energy = dot(field, field) / field.len() as f32;
        Self { sums: dealt(field, signs), total: dot(field, evenness), energy }
    }

    /// Takes their mean out of one participant's sketches.
    pub fn centred(sketches: &mut [Self]) -> &[Self] {
        let mean = |part: &dyn Fn(&Self) -> f32| average(sketches.iter().map(part)) as f32;
        let sums = std::array::from_fn(|lane| mean(&|sketch| sketch.sums[lane]));
        let (total, energy) = (mean(&|sketch| sketch.total), mean(&|sketch| sketch.energy));
        for sketch in sketches.iter_mut() {
            add_run(&mut sketch.sums, -1.0, &sums);
            (sketch.total, sketch.energy) = (sketch.total - total, sketch.energy - energy);
        }
        sketches
    }
}

#[inline(always)]
fn product(a: &[f32; SKETCH], b: &[f32; SKETCH]) -> f32 {
    (0..SKETCH).map(|lane| a[lane] * b[lane]).sum()
}

/// Two rows, and one less the size of their sketches' correlation.
type Pair = (u32, u32, f32);

/// The close pairs among the neighbours of one sorting.
fn neighbours(sketches: &[&[f32; SKETCH]], key: Key, farthest: f32) -> Vec<Pair> {
    const PLANES: usize = 32;
    let mut planes = [[0.0; PLANES]; SKETCH];
    key.fill_normal(1.0, planes.as_flattened_mut());
    let name = |(row, sketch): (usize, &&[f32; SKETCH])| {
        let mut sides = [0.0; PLANES];
        sketch.iter().zip(&planes).for_each(|(&value, plane)| add_run(&mut sides, value, plane));
        // A row and its negative get the same name. Among few samples, signs alone leave many ties.
        let signs =
            (0..PLANES).fold(0u32, |bits, plane| bits << 1 | u32::from(sides[plane] * sides[0] < 0.0));
        (u64::from(signs) << 32 | u64::from((sides[1] / sides[0]).to_bits()), row as u32)
    };
    let mut names: Vec<(u64, u32)> = sketches.par_iter().enumerate().map(name).collect();
    names.par_sort_unstable();
    let pair = |pair: &[(u64, u32)]| {
        let [a, b] = [0, 1].map(|which| sketches[pair[which].1 as usize]);
        let distance = 1.0 - product(a, b).abs() / (product(a, a).sqrt() * product(b, b).sqrt());
        (distance < farthest).then_some((pair[0].1, pair[1].1, distance))
    };
    names.par_windows(2).filter_map(pair).collect()
}

/// For each row, the first of those that pairs link it with.
fn clusters(rows: usize, pairs: impl Iterator<Item = Pair>) -> Vec<u32> {
    let mut firsts = Vec::from_iter(0..rows as u32);
    let first = |firsts: &mut [u32], mut row: u32| {
        while firsts[row as usize] != row {
            firsts[row as usize] = firsts[firsts[row as usize] as usize];
            row = firsts[row as usize];
        }
        row
    };
    for (a, b, _) in pairs {
        let [a, b] = [a, b].map(|row| first(&mut firsts, row));
        firsts[a.max(b) as usize] = a.min(b);
    }
    (0..rows as u32).map(|row| first(&mut firsts, row)).collect()
}

/// Rows that are alike by chance are one person's as often as any two rows are. Shared stimuli are not.
fn is_by_design(firsts: &[u32], people: &[&[Sketch]]) -> bool {
    let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
    let alike = |firsts: &[u32]| {
        let mut sorted = firsts.to_vec();
        sorted.sort_unstable();
        sorted.chunk_by(|a, b| a == b).map(|cluster| pairs(cluster.len())).sum::<f64>()
    };
    let mut rest = firsts;
    let own: f64 = people.iter().map(|own| alike(rest.split_off(..own.len()).expect("all rows"))).sum();
    let share = people.iter().map(|own| pairs(own.len())).sum::<f64>() / pairs(firsts.len());
    // Chance must have been expected to give a few such pairs, or their absence shows nothing.
    own < 0.1 * (share * alike(firsts) - 10.0)
}

/// The earlier row that one repeats.
pub(crate) struct Twin {
    pub row: u32,
    pub factor: f32,
    /// The share of the later row's variance that the two do not have in common, as from rounding.
    pub own_share: f32,
}

/// The twin of each row that has one. `rows` numbers everyone's sketches, of which so many `lanes` are in use.
pub(super) fn twins(people: &[&[Sketch]], rows: &[usize], lanes: usize) -> HashMap<u32, Twin> {
    /// The first allows for rounding, clipping, and means that rest on different trials. Noise of few samples
    /// comes that close by chance, and needs the others.
    const DISTANCES: [f32; 4] = [5e-2, 5e-3, 2e-4, 2e-6];
    const SORTINGS: u32 = 8;
    if people.len() < 2 || lanes < 2 {
        return HashMap::new();
    }
    let sketches = Vec::from_iter(people.iter().copied().flatten().map(|sketch| &sketch.sums));
    let sorted = |number| neighbours(&sketches, Key::named(0, "twins").at(number), DISTANCES[0]);
    let linked = |pairs: &[Pair]| {
        let within =
            |distance: f32| clusters(rows.len(), pairs.iter().copied().filter(|pair| pair.2 < distance));
        DISTANCES.into_iter().map(within).find(|firsts| is_by_design(firsts, people))
    };
    // One sorting finds enough of the twins to show that there are some.
    if linked(&sorted(0)).is_none() {
        return HashMap::new();
    }
    let firsts = linked(&Vec::from_iter((0..SORTINGS).flat_map(sorted))).unwrap_or_default();
    let repeats =
        firsts.into_iter().map(|first| first as usize).enumerate().filter(|(own, first)| own != first);
    let twin = |(own, first): (usize, usize)| {
        let factor = product(sketches[own], sketches[first]) / product(sketches[first], sketches[first]);
        let shared = factor * product(sketches[own], sketches[first]) / product(sketches[own], sketches[own]);
        (rows[own] as u32, Twin { row: rows[first] as u32, factor, own_share: (1.0 - shared).max(0.0) })
    };
    repeats.map(twin).collect()
}

/// The twins among each person's rows of `width` values, numbered through from 0.
pub(crate) fn twins_of_rows(people: &[&[f32]], width: usize) -> HashMap<u32, Twin> {
    let evenness = vec![1.0; width];
    let signs = Sketch::signs(&evenness);
    let sketches =
        |rows: &&[f32]| Vec::from_iter(rows.chunks(width).map(|row| Sketch::new(row, &signs, &evenness)));
    let mut each: Vec<Vec<Sketch>> = people.par_iter().map(sketches).collect();
    let each = Vec::from_iter(each.iter_mut().map(|own| Sketch::centred(own)));
    twins(&each, &Vec::from_iter(0..each.iter().map(|own| own.len()).sum()), width.min(SKETCH))
}
