//! Designs in which the bubbles of a trial do not fall independently: in mirrored pairs, in one half of the image, or
//! in a cluster. Only imports have those, and they have one band.

use std::collections::BTreeMap;

use crate::math::{add_scaled, average, dot};
use crate::noise::{Bubbles, Centre, MaskGrid};
use crate::space::Blur;
use crate::trial::{Record, groups_by};

/// So many trials show whether there is any dependence, and so many measure it.
const TRIALS_TO_TELL: usize = 512;
const TRIALS_TO_MEASURE: usize = 16_384;
/// A trial's bubbles keep to one side if the place of each correlates so much with the mean place of the others. Halves
/// give 0.75, and mirrored pairs `1 / (count − 1)`.
const LEAST_CORRELATION: f32 = 0.4;

/// Where so much of that is left within each side, the bubbles fall in clusters.
const CLUSTERED: f32 = 0.1;

/// The bubbles of some trials of one participant and category.
type Placements<'a> = Vec<&'a [Centre]>;
/// A number for each place, given from the middle.
type Direction = fn(f32, f32) -> f32;

/// About the first `most` trials.
fn placements<'a>(participants: &[&'a [Record]], mut most: usize) -> Vec<Placements<'a>> {
    let groups = participants.iter().flat_map(|&records| {
        groups_by(records, |record| record.trial.category).into_iter().map(move |group| (records, group))
    });
    let lists = groups.filter(|(_, group)| group.len() > 1).map_while(|(records, group)| {
        let list: Placements<'a> =
            group.iter().take(most).map(|&trial| records[trial].trial.draw.centres()).collect();
        most -= list.len();
        (list.len() > 1).then_some(list)
    });
    lists.collect()
}

/// How far a bubble lies in a direction, from the mean of some trials' bubbles.
fn along(direction: Direction, list: &[&[Centre]]) -> impl Fn(&Centre) -> f32 + use<> {
    let mean = |of: &dyn Fn(&Centre) -> f32| average(list.iter().copied().flatten().map(of)) as f32;
    let (x, y) = (mean(&|centre| centre.x as f32), mean(&|centre| centre.y as f32));
    let raw = move |centre: &Centre| direction(centre.x as f32 - x, centre.y as f32 - y);
    let middle = mean(&raw);
    move |centre| raw(centre) - middle
}

/// Visits each bubble with how far it lies in a direction, and how far the others of its trial do on average.
fn with_others(direction: Direction, lists: &[Placements<'_>], mut visit: impl FnMut(Centre, f32, f32)) {
    for list in lists {
        let place = along(direction, list);
        for trial in list.iter().filter(|trial| trial.len() > 1) {
            let (total, others) = (trial.iter().map(&place).sum::<f32>(), (trial.len() - 1) as f32);
            trial.iter().for_each(|centre| visit(*centre, place(centre), (total - place(centre)) / others));
        }
    }
}

/// The directions in which a trial's bubbles keep to one side: across, down or along the diagonals. Usually there are none.
#[derive(Default)]
pub(crate) struct Dependence(Vec<Direction>);

impl Dependence {
    pub fn new(participants: &[&[Record]]) -> Self {
        let few = placements(participants, TRIALS_TO_TELL);
        let correlates = |direction: Direction, lists: &[Placements<'_>], least: f32| {
            let (mut products, mut squares, mut bubbles) = (0.0, 0.0, 0.0);
            with_others(direction, lists, |_, own, others| {
                (products, squares, bubbles) = (products + own * others, squares + own * own, bubbles + 1.0);
            });
            // With few bubbles, so much may be chance.
            products > (least + 3.0 / f32::sqrt(bubbles)) * squares
        };
        let all: [Direction; 3] = [|x, _| x, |_, y| y, |x, y| x * y];
        let found = Self(all.into_iter().filter(|&own| correlates(own, &few, LEAST_CORRELATION)).collect());
        // A cluster can lie anywhere, and most of what it shows of a region would be lost between sides.
        let sides = Vec::from_iter(few.into_iter().flat_map(|list| found.by_side(list)));
        if found.0.iter().any(|&own| correlates(own, &sides, CLUSTERED)) { Self::default() } else { found }
    }

    pub fn has_sides(&self) -> bool {
        !self.0.is_empty()
    }

    /// The side of each of some trials of one participant and category. Only trials of one side are compared, since the
    /// difference between sides would add the same noise to all their places.
    pub fn sides(&self, list: &[&[Centre]]) -> Vec<u8> {
        let mut sides = vec![0; list.len()];
        for place in self.0.iter().map(|&direction| along(direction, list)) {
            for (side, trial) in sides.iter_mut().zip(list) {
                *side = 2 * *side + u8::from(trial.iter().map(&place).sum::<f32>() > 0.0);
            }
        }
        sides
    }

    /// A useful place pushes only its own side the opposite way, so each side has a zero of its own. These are the
    /// patterns in which they can differ, as sums of bubbles.
    pub fn tilts(&self, bubbles: &Bubbles, participants: &[&[Record]]) -> Vec<Vec<f32>> {
        let tilt = |&direction: &Direction| {
            let (shape, lists) = (bubbles.shape(), placements(participants, TRIALS_TO_MEASURE));
            let mut sums = vec![0.0; shape.samples()];
            with_others(direction, &lists, |centre, _, others| sums[centre.pixel(shape)] += others);
            Blur::new(bubbles.sigma()).of(shape, &sums)
        };
        self.0.iter().map(tilt).collect()
    }

    fn by_side<'a>(&self, list: Placements<'a>) -> impl Iterator<Item = Placements<'a>> + use<'a> {
        let mut lists = BTreeMap::<u8, Placements<'a>>::new();
        for (side, trial) in self.sides(&list).into_iter().zip(list) {
            lists.entry(side).or_default().push(trial);
        }
        lists.into_values().filter(|list| list.len() > 1)
    }

    /// At each pixel, how many times more the trials of one side vary than independent bubbles would. `None` if they do not.
    pub fn dispersion(&self, bubbles: &Bubbles, participants: &[&[Record]]) -> Option<Vec<f32>> {
        let step = ((bubbles.sigma() / 2.0).round() as usize).max(1);
        let narrower =
            Bubbles::new(bubbles.shape(), (bubbles.sigma() / std::f64::consts::SQRT_2).max(0.25)).ok()?;
        let (cells, squared) = (MaskGrid::new(bubbles, step), MaskGrid::new(&narrower, step));
        let measured = |most: usize| {
            let [mut found, mut independent] = [(); 2].map(|()| vec![0.0; cells.count()]);
            let (mut trials, mut buffer) = (0.0, Vec::new());
            for list in placements(participants, most).into_iter().flat_map(|list| self.by_side(list)) {
                let (all, freedom) = (list.concat(), (list.len() - 1) as f32);
                let (total, factor) = (all.len().max(1) as f32, list.len() as f32 / freedom);
                let mean: Vec<f32> = cells.sums(&all, &mut buffer).iter().map(|sum| sum / total).collect();
                add_scaled(&mut independent, 1.0, squared.sums(&all, &mut buffer));
                independent.iter_mut().zip(&mean).for_each(|(sum, mean)| *sum -= total * mean * mean);
                for trial in list {
                    let (own, count) = (cells.sums(trial, &mut buffer), trial.len() as f32);
                    for ((sum, own), mean) in found.iter_mut().zip(own).zip(&mean) {
                        *sum += factor * (own - count * mean).powi(2);
                    }
                }
                trials += freedom;
            }
            // This keeps the ratio at 1 where hardly any bubbles fall.
            let whole: f32 = independent.iter().sum();
            let floor = (0.01 * whole / cells.count() as f32).max(f32::MIN_POSITIVE);
            let ratios: Vec<f32> =
                found.iter().zip(&independent).map(|(a, b)| (a + floor) / (b.max(0.0) + floor)).collect();
            let departures: Vec<f32> = ratios.iter().map(|ratio| (ratio - 1.0).powi(2)).collect();
            // By chance, a ratio has a variance of 2 / trials.
            (dot(&departures, &independent) > (0.01 + 6.0 / trials) * whole).then_some(ratios)
        };
        measured(TRIALS_TO_TELL)?;
        Some(cells.interpolate(&measured(TRIALS_TO_MEASURE)?))
    }
}
