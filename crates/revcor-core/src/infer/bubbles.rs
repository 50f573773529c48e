//! The test for Bubbles, on
//!
//! `z(x) = Σ_b w_b k(x − p_b) / (s(x) ‖w‖)`
//!
//! Bubble `b` lies at `p_b` and has the profile `k`. Its weight `w_b` is its trial's residual accuracy,
//! centred over the bubbles of the same participant and category. `s` is the standard deviation of `k` over
//! all the positions in the study. Null replicates rearrange the weights among those bubbles, which needs no
//! knowledge of where bubbles could fall, and holds under any staircase, drift or effect of their number.

use super::marks::mark;
use super::null::{Null, REARRANGEMENTS, Scores};
use super::rearrange::{Lattice, Stratum, strata};
use super::{TestedMap, Verdict};
use crate::Shape;
use crate::estimate::DrawWeights;
use crate::kernel::{add_scaled, dot, inverse_sd, scale};
use crate::noise::{Bubbles, Centre};
use crate::random::Key;
use crate::smooth::Blur;

/// Places that bubbles reach less than this share of the usual amount are not searched.
const LEAST_COVERAGE: f32 = 0.2;

/// The tests of all bands, which share one threshold.
pub(crate) struct BubbleTest {
    bands: Vec<Band>,
}

impl BubbleTest {
    /// `centres` are all the bubbles of the study.
    pub fn new(
        bubbles: &Bubbles,
        centres: impl Iterator<Item = Centre> + Clone,
        region: &[bool],
        two_sided: bool,
    ) -> Self {
        let band = |(band, bubbles)| {
            Band::new(bubbles, centres.clone().filter(|centre| centre.band == band), region, two_sided)
        };
        Self { bands: (0..).zip(bubbles.bands()).map(band).collect() }
    }

    /// The pixels that are searched, for each band.
    pub fn region(&self) -> Vec<bool> {
        self.bands.iter().flat_map(|band| &band.standardiser).map(|&factor| factor > 0.0).collect()
    }

    /// The z maps of [`Self::test`] alone.
    pub fn z_maps(&self, weights: &DrawWeights<'_>, key: Key) -> Vec<Vec<f32>> {
        let maps = (0..).zip(&self.bands).flat_map(|(number, band)| {
            let strata = strata(weights, number, key);
            band.z_maps(&strata, &Stratum::inverse_norms(&strata, weights.columns), weights.columns)
        });
        maps.collect()
    }

    /// Tests one family. Each band has a map for each column of `weights` and, if there are several, one for
    /// all together.
    pub fn test(&self, weights: &DrawWeights<'_>, key: Key) -> (Verdict, Vec<TestedMap>) {
        let (mut replicates, mut maps) = (vec![Scores::LOWEST; REARRANGEMENTS], Vec::new());
        for (number, band) in (0..).zip(&self.bands) {
            let key = key.at(u32::from(number)).branch("band");
            let strata = strata(weights, number, key);
            let norms = Stratum::inverse_norms(&strata, weights.columns);
            let (own, z) = rayon::join(
                || band.lattice.replicates(&strata, &norms, key),
                || band.z_maps(&strata, &norms, weights.columns),
            );
            replicates.iter_mut().zip(own).for_each(|(most, own)| *most = most.max(own));
            maps.extend(z.into_iter().zip(band.lattice.observed(&strata, &norms)));
        }
        let null = Null::new(&replicates, 1);
        let verdict =
            null.verdict(maps.iter().map(|(_, (scores, _))| *scores).fold(Scores::LOWEST, Scores::max));
        let maps = maps.into_iter().map(|(z, (Scores { peak, .. }, tested))| {
            let passed = tested.into_iter().filter(|&(_, z)| z.abs() > verdict.cut());
            let significant = mark(self.bands[0].shape, &z, passed, verdict.cut());
            TestedMap { z, smoothed: None, significant, peak, p: null.peak_p(peak, &verdict) }
        });
        (verdict, maps.collect())
    }
}

struct Band {
    shape: Shape,
    blur: Blur,
    /// `1 / s` at each pixel, and 0 outside the searched region.
    standardiser: Vec<f32>,
    lattice: Lattice,
}

impl Band {
    fn new(
        bubbles: &Bubbles,
        centres: impl Iterator<Item = Centre>,
        region: &[bool],
        two_sided: bool,
    ) -> Self {
        let (shape, blur) = (bubbles.shape(), Blur::new(bubbles.sigma()));
        let mut counts = vec![0usize; shape.samples()];
        centres.for_each(|centre| counts[centre.pixel(shape)] += 1);
        let total = counts.iter().sum::<usize>().max(1) as f32;
        let law: Vec<f32> = counts.iter().map(|&count| count as f32 / total).collect();
        let (coverage, squares) = (blur.of(shape, &law), blur.squared().of(shape, &law));
        let least = LEAST_COVERAGE * dot(&coverage, &law);
        let standardiser = coverage.iter().zip(squares).zip(region).map(|((&mean, square), &inside)| {
            let variance = square - mean * mean;
            if inside && mean >= least && variance > 1e-5 * square {
                inverse_sd(f64::from(variance))
            } else {
                0.0
            }
        });
        let standardiser: Vec<f32> = standardiser.collect();
        Self { shape, blur, lattice: Lattice::new(bubbles, &standardiser, two_sided), standardiser }
    }

    fn z_maps(&self, strata: &[Stratum], norms: &[f32], columns: usize) -> Vec<Vec<f32>> {
        let mut maps = vec![vec![0.0; self.shape.samples()]; columns];
        for stratum in strata {
            for layer in &stratum.layers {
                for (&centre, weight) in stratum.centres.iter().zip(&layer.weights) {
                    maps[layer.column][centre.pixel(self.shape)] += weight;
                }
            }
        }
        maps.iter_mut().for_each(|map| *map = self.blur.of(self.shape, map));
        if columns > 1 {
            let mut together = vec![0.0; self.shape.samples()];
            maps.iter().for_each(|map| add_scaled(&mut together, 1.0, map));
            maps.push(together);
        }
        for (map, &norm) in maps.iter_mut().zip(norms) {
            scale(map, norm);
            map.iter_mut().zip(&self.standardiser).for_each(|(value, factor)| *value *= factor);
        }
        maps
    }
}
