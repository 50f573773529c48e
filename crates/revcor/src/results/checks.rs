//! The decoys and held-out predictions that come with an estimate.

use revcor_core::analysis::{Best, Findings, HeldOut, Prior};

use super::index::{Index, MeasureEntry, Scope};
use crate::{Result, Study};

/// What shows that everyone's estimate is not the prior's invention.
pub(crate) struct Checks {
    pub prior: Prior,
    /// Whether each person's estimate draws on the others.
    pub borrows: bool,
    pub decoys: Vec<Vec<f32>>,
    /// One for each map.
    pub held_out: Vec<HeldOut>,
}

impl Checks {
    pub(super) fn new(
        best: &Best<'_>,
        findings: &Findings,
        (study, scope): (&Study, &Scope),
        index: &mut Index,
    ) -> Result<Self> {
        let (decoys, held_out) = rayon::join(|| best.decoys(), || best.held_out());
        let held_out = held_out?;
        for (map, found) in findings.maps.iter().zip(&held_out) {
            let (scope, sd) = (
                scope.of_category(study.category(map.category)),
                Some((found.stimuli as f64).sqrt().recip()),
            );
            let measures = [("held_out_plain", found.plain), ("held_out_estimate", found.estimate)];
            index.measures.extend(measures.map(|(name, value)| MeasureEntry {
                name,
                scope: scope.clone(),
                value,
                sd,
            }));
        }
        Ok(Self { prior: best.prior(), borrows: best.borrows(), decoys: decoys?, held_out })
    }
}
