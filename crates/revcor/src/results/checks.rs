//! The decoys and held-out predictions that come with an estimate.

use revcor_core::{Estimator, EstimatorKind, HeldOut};

use super::maps::Output;
use super::pooled::Pooled;
use crate::Result;

/// What shows that everyone's estimate is not the prior's invention.
pub(crate) struct Checks {
    pub prior: EstimatorKind,
    /// Whether each person's estimate draws on the others.
    pub borrows: bool,
    pub decoys: Vec<Vec<f32>>,
    /// One for each map.
    pub held_out: Vec<HeldOut>,
}

impl Checks {
    pub(super) fn new(estimator: &Estimator<'_>) -> Result<Self> {
        let (decoys, held_out) = rayon::join(|| estimator.decoys(), || estimator.held_out());
        Ok(Self {
            prior: estimator.prior(),
            borrows: estimator.borrows(),
            decoys: decoys?,
            held_out: held_out?,
        })
    }

    pub(super) fn write(&self, everyone: &Pooled, output: &mut Output<'_>) {
        for (map, found) in everyone.findings.maps.iter().zip(&self.held_out) {
            let scope = everyone.scope.of_category(output.study.category(map.category));
            let sd = Some((found.stimuli as f64).sqrt().recip());
            output.index.measure("held_out_plain", &scope, found.plain, sd);
            output.index.measure("held_out_estimate", &scope, found.estimate, sd);
        }
    }
}
