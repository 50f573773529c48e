//! The analysis in parts, for z maps that are simulated without any trials.

use std::collections::BTreeMap;

use super::Analysis;
use super::testing::Test;
use crate::Error;
use crate::design::Record;
use crate::estimate::Images;
use crate::infer::Portrait;
use crate::kernel::{dot, inverse_sd, scale};
use crate::noise::{Draw, Gaussian, Noise};
use crate::random::Key;

impl Analysis<'_> {
    /// The maps of one band, without that of all Bubbles trials together.
    pub(crate) fn columns(&self) -> usize {
        self.layout.columns
    }

    /// The samples that are searched, for each band.
    pub(crate) fn searched(&self) -> Vec<bool> {
        if let Test::Bubbles(test, _) = &self.test { test.region() } else { self.region.clone() }
    }

    /// One participant's z maps. Recorded noise is evened out.
    pub(crate) fn z_maps(&self, records: &[Record]) -> Result<Vec<Vec<f32>>, Error> {
        let used = self.usable(records);
        let weights = self.layout.weights(&used);
        let merged = self.merged(&[(&used, &weights)]);
        if let Test::Bubbles(test, _) = &self.test {
            return Ok(test.z_maps(&merged));
        }
        let z =
            self.test.evidence(&Images::new(&self.layout, &used, &weights, &|_| ())?, &merged).z(self.noise);
        Ok(match (&self.test, self.noise) {
            (Test::Fields(test, _), Noise::Recorded(_)) => z.iter().map(|z| test.evened(z)).collect(),
            _ => z,
        })
    }

    /// One participant's weight on each numbered stimulus, at a length of 1. Fresh noise has none.
    pub(crate) fn row_weights(&self, records: &[Record]) -> BTreeMap<u32, f64> {
        let weights = self.layout.weights(records);
        let merged = self.merged(&[(records, &weights)]);
        let rows = merged.draws.iter().enumerate().filter_map(|(place, (draw, ..))| match **draw {
            Draw::Row { index, .. } => Some((index, f64::from(merged.of_draw(place)[0]))),
            _ => None,
        });
        let mut rows: BTreeMap<u32, f64> = rows.collect();
        let factor = f64::from(inverse_sd(rows.values().map(|weight| weight * weight).sum()));
        rows.values_mut().for_each(|weight| *weight *= factor);
        rows
    }

    /// `Σ c²`, which the signal's energy grows with. Trials that are all answered rightly add nothing.
    pub(crate) fn information(&self, records: &[Record]) -> f64 {
        let weights = self.layout.weights(records);
        (0..records.len()).map(|trial| f64::from(dot(weights.of_trial(trial), weights.of_trial(trial)))).sum()
    }

    /// Whether the samples of the noise are independent.
    pub(crate) fn is_white(&self) -> bool {
        self.noise.gaussian().is_some_and(Gaussian::is_white)
    }

    /// A z map without signal, for Gaussian, sinusoid or Gabor noise.
    pub(crate) fn null_map(&self, key: Key) -> Vec<f32> {
        let mut coefficients = self.noise.null_coefficients(key).expect("noise of a known law");
        scale(&mut coefficients, inverse_sd(self.test.usual_variance()));
        self.noise.render(coefficients)
    }

    /// The shape of the z map that a linear observer with this template gives, where that is quickly known.
    pub(crate) fn expected_map(&self, template: &[f32]) -> Option<Vec<f32>> {
        let is_known = self.is_white() || matches!(self.test, Test::Patches(_));
        is_known.then(|| self.noise.render(self.noise.loadings(template.to_vec())))
    }

    /// Whether the signal test passes on z maps of Gaussian, sinusoid or Gabor noise.
    pub(crate) fn finds(&self, z: &[Vec<f32>]) -> bool {
        match &self.test {
            Test::Fields(test, _) => test.finds(z),
            Test::Patches(test) => test.finds(&z[0]),
            Test::Bubbles(..) => unreachable!("Bubbles are tested with their trials"),
        }
    }

    /// What the tests across people make of z maps of additive noise.
    pub(crate) fn portrait_of<'z>(&self, z: impl Iterator<Item = &'z [f32]>) -> Portrait {
        self.test.portrait(z)
    }

    /// For Bubbles, each category's estimate over all bands.
    pub(crate) fn regressed(&self, given: &[&[Record]]) -> Vec<Vec<f32>> {
        let used: Vec<_> = given.iter().map(|records| self.usable(records)).collect();
        let used: Vec<&[Record]> = used.iter().map(AsRef::as_ref).collect();
        let mut maps = vec![Vec::new(); self.layout.columns];
        for regression in &self.regressions {
            let own = regression.maps(&used, &vec![1.0; used.len()], self.layout.columns);
            maps.iter_mut().zip(own).for_each(|(map, band)| map.extend(band));
        }
        maps
    }
}
