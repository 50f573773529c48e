//! The test for Bubbles, on
//!
//! `z(x) = Σ_b (w_b − w₀) k(x − p_b) / (s(x) ‖w‖)`
//!
//! Bubble `b` lies at `p_b` and has the profile `k`. Its weight `w_b` is its trial's residual accuracy, centred over
//! the bubbles of like trials. `s` is the standard deviation of `k` over all the positions in the study, allowing for
//! any dependence among a trial's bubbles. Null replicates exchange the weights among like trials, which needs no
//! knowledge of how bubbles were placed, and holds under any staircase, drift or effect of their number.
//!
//! The signal test asks whether places differ, and has `w₀ = 0`. In a map that shows something, `w₀` is the weight of
//! the bubbles on [places that do nothing](super::zero).

use rayon::prelude::*;

use super::dependence::Dependence;
use super::permutation::Lattice;
use super::strata::Strata;
use super::zero::{Baseline, Zero, ZeroRule};
use crate::infer::null::{NULL_PERMUTATIONS, Null, Scores, TestResult};
use crate::infer::tested_map::TestedMap;
use crate::math::{add_scaled, dot, inverse_sd, multiply, rescaled};
use crate::noise::Bubbles;
use crate::random::Key;
use crate::space::{Blur, Shape, mark};
use crate::sums::DrawWeights;
use crate::trial::Record;

/// Places that bubbles reach less than this share of the usual amount are not searched.
const LEAST_COVERAGE: f32 = 0.2;
/// A map shows something if it passes this |z|, or its threshold. Otherwise its mean is the best zero.
const SHOWS: f32 = 4.0;

/// The tests of all bands, which share one threshold.
pub(crate) struct BubbleTest {
    bands: Vec<Band>,
}

impl BubbleTest {
    /// `participants` have all the trials of the study.
    pub fn new(bubbles: &Bubbles, participants: &[&[Record]], region: &[bool], reading: ZeroRule) -> Self {
        let band = |(number, bubbles)| Band::new(bubbles, number, participants, region, reading);
        Self { bands: (0..).zip(bubbles.bands()).map(band).collect() }
    }

    /// The pixels that are searched, for each band.
    pub fn region(&self) -> Vec<bool> {
        self.bands.iter().flat_map(|band| &band.standardiser).map(|&factor| factor > 0.0).collect()
    }

    /// The z maps about their own means. Unlike those of [`Self::test`], they add up over people.
    pub fn z_maps(&self, weights: &DrawWeights<'_>) -> Vec<Vec<f32>> {
        let maps = (0..).zip(&self.bands).flat_map(|(number, band)| {
            let strata = Strata::new(weights, number, &band.dependence);
            band.z_maps(&strata, &vec![Zero::default(); strata.norms.len()])
        });
        maps.collect()
    }

    /// The z maps of [`Self::test`], without the test.
    pub fn levelled(&self, weights: &DrawWeights<'_>) -> Vec<Vec<f32>> {
        let maps = (0..).zip(&self.bands).flat_map(|(number, band)| {
            let strata = Strata::new(weights, number, &band.dependence);
            let mut nodes = Vec::from_iter(
                band.lattice.observed(&strata.all, &strata.norms).into_iter().map(|own| own.1),
            );
            band.z_maps(&strata, &band.zeros(&strata, &mut nodes, SHOWS))
        });
        maps.collect()
    }

    /// Tests one family. Each band has a map for each column of `weights` and, if there are several, one for
    /// all together.
    pub fn test(&self, weights: &DrawWeights<'_>, key: Key) -> (TestResult, Vec<TestedMap>) {
        let (mut replicates, mut most, mut found) =
            (vec![Scores::LOWEST; NULL_PERMUTATIONS], Scores::LOWEST, Vec::new());
        for (number, band) in (0..).zip(&self.bands) {
            let (key, strata) =
                (key.at(u32::from(number)).branch("band"), Strata::new(weights, number, &band.dependence));
            let (own, observed) = rayon::join(
                || band.lattice.replicates(&strata.all, &strata.norms, key),
                || band.lattice.observed(&strata.all, &strata.norms),
            );
            replicates.iter_mut().zip(own).for_each(|(most, own)| *most = most.max(own));
            let (scores, nodes): (Vec<Scores>, Vec<_>) = observed.into_iter().unzip();
            most = scores.into_iter().fold(most, Scores::max);
            found.push((band, strata, nodes));
        }
        let null = Null::new(&replicates, 1);
        let (mut result, mut maps) = (null.test(most), Vec::new());
        if let Some(p) = self.p_across_sides(weights, key) {
            result.p = (2.0 * result.p.min(p)).min(1.0);
        }
        for (band, strata, mut nodes) in found {
            let zeros = band.zeros(&strata, &mut nodes, result.cut().min(SHOWS));
            for ((z, nodes), zero) in band.z_maps(&strata, &zeros).into_iter().zip(nodes).zip(zeros) {
                let tested = || {
                    let all = band.lattice.pixels().map(|(node, pixel)| (pixel, nodes[node]));
                    all.filter(|&(_, z)| !band.reading.seeks_help || z > 0.0)
                };
                let certain = |z: f32| z.abs() - zero.allowances[usize::from(z > 0.0)];
                let significant =
                    mark(band.shape, &z, tested().filter(|&(_, z)| certain(z) > result.cut()), result.cut());
                let highest = |of: &dyn Fn(f32) -> f32| tested().map(|(_, z)| of(z)).fold(0.0, f32::max);
                let (peak, p) = (highest(&f32::abs), null.peak_p(highest(&certain), &result));
                maps.push(TestedMap { z, smoothed: None, significant, peak, p });
            }
        }
        (result, maps)
    }

    /// Where bubbles keep to sides, the signal test among the trials of all sides. That one side helps more is a signal
    /// too, though it marks no place on it.
    fn p_across_sides(&self, weights: &DrawWeights<'_>, key: Key) -> Option<f64> {
        let band = self.bands.first().filter(|band| band.dependence.has_sides())?;
        let Strata { all, norms, .. } = Strata::new(weights, 0, &Dependence::default());
        let observed = band.lattice.observed(&all, &norms).into_iter().map(|(scores, _)| scores);
        let null = Null::new(&band.lattice.replicates(&all, &norms, key.branch("sides")), 1);
        Some(null.test(observed.fold(Scores::LOWEST, Scores::max)).p)
    }
}

struct Band {
    shape: Shape,
    blur: Blur,
    /// `1 / s` at each pixel, and 0 outside the searched region.
    standardiser: Vec<f32>,
    dependence: Dependence,
    /// Its tilts, as z.
    tilts: Vec<Vec<f32>>,
    lattice: Lattice,
    reading: ZeroRule,
}

impl Band {
    fn new(
        bubbles: &Bubbles,
        band: u8,
        participants: &[&[Record]],
        region: &[bool],
        reading: ZeroRule,
    ) -> Self {
        let (shape, blur) = (bubbles.shape(), Blur::new(bubbles.sigma()));
        let mut counts = vec![0usize; shape.samples()];
        let centres =
            participants.iter().copied().flatten().flat_map(|record| record.trial.draw.centres_in(band));
        centres.for_each(|centre| counts[centre.pixel(shape)] += 1);
        let total = counts.iter().sum::<usize>().max(1) as f32;
        let law: Vec<f32> = counts.iter().map(|&count| count as f32 / total).collect();
        let (coverage, squares) = (blur.of(shape, &law), blur.squared().of(shape, &law));
        let least = LEAST_COVERAGE * dot(&coverage, &law);
        let standardiser = coverage.iter().zip(squares).zip(region).map(|((&mean, square), &inside)| {
            let variance = square - mean * mean;
            let is_searched = inside && mean >= least && variance > 1e-5 * square;
            if is_searched { inverse_sd(f64::from(variance)) } else { 0.0 }
        });
        let mut standardiser: Vec<f32> = standardiser.collect();
        let is_alone = band == 0 && bubbles.bands().count() == 1;
        let dependence = Dependence::new(participants);
        let dispersion = is_alone.then(|| dependence.dispersion(bubbles, participants)).flatten();
        for (factor, ratio) in standardiser.iter_mut().zip(dispersion.unwrap_or_default()) {
            *factor *= inverse_sd(ratio.into());
        }
        let mut tilts = dependence.tilts(bubbles, participants);
        tilts.iter_mut().for_each(|tilt| multiply(tilt, &standardiser));
        let lattice = Lattice::new(bubbles, &standardiser, !reading.seeks_help);
        Self { shape, blur, lattice, reading, standardiser, dependence, tilts }
    }

    /// Moves each map on the lattice to its zero, if it passes `shows` in either direction.
    fn zeros(&self, strata: &Strata, nodes: &mut [Vec<f32>], shows: f32) -> Vec<Zero> {
        let (lattice, mut lifts) = (&self.lattice, None);
        let on_lattice = |map: &Vec<f32>| {
            let mut nodes = vec![0.0; lattice.shape.samples()];
            lattice.pixels().for_each(|(node, pixel)| nodes[node] = map[pixel]);
            nodes
        };
        let zero = |(map, z): (usize, &mut Vec<f32>)| {
            if z.iter().all(|z| z.abs() <= shows) {
                return Zero::default();
            }
            let lifts = lifts.get_or_insert_with(|| lattice.lifts(&strata.all, &strata.norms));
            let tilts = self.tilts.iter().map(on_lattice).collect();
            let baseline =
                Baseline::new(lattice.shape, lattice.sigma, std::mem::take(&mut lifts[map]), tilts);
            baseline.level(z, strata.counted[map], self.reading)
        };
        nodes.iter_mut().enumerate().map(zero).collect()
    }

    fn z_maps(&self, strata: &Strata, zeros: &[Zero]) -> Vec<Vec<f32>> {
        let of_map = |(map, zero): (usize, &Zero)| {
            let mut sums = vec![0.0; self.shape.samples()];
            for (stratum, layer) in strata.of_map(map) {
                for &(centre, trial) in &stratum.bubbles {
                    let weight = layer.weights[trial as usize] * stratum.shares[trial as usize];
                    sums[centre.pixel(self.shape)] += weight - zero.level;
                }
            }
            let mut z = rescaled(self.blur.of(self.shape, &sums), strata.norms[map]);
            multiply(&mut z, &self.standardiser);
            zero.tilts.iter().zip(&self.tilts).for_each(|(amount, tilt)| add_scaled(&mut z, -amount, tilt));
            z
        };
        zeros.par_iter().enumerate().map(of_map).collect()
    }
}
