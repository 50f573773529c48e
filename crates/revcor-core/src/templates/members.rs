//! The members of the categories, as the trials show them.

use std::collections::BTreeMap;

use super::basis::Unanswerable;
use crate::math::rescaled;
use crate::trial::{Record, Trial};

/// Past this many, members are treated as unknown.
const MAX_MEMBERS: usize = 2000;

/// A category, and a signal with whether its contrast is negative. `None` is a blank.
type Identity = (u32, Option<(u32, bool)>);

fn identity(trial: &Trial) -> Option<Identity> {
    let signal = trial.signal.filter(|_| trial.level != 0.0);
    Some((trial.category?, signal.map(|signal| (signal, trial.level < 0.0))))
}

/// Every member that some trial showed.
#[derive(Clone, Debug)]
pub struct Members {
    places: BTreeMap<Identity, usize>,
}

impl Members {
    /// Finds the members. Trials without a right answer show none.
    pub fn new<'a>(records: impl Iterator<Item = &'a Record>) -> Self {
        let mut places = BTreeMap::new();
        places.extend(records.filter_map(|record| Some((identity(&record.trial)?, 0))));
        places.values_mut().zip(0..).for_each(|(place, index)| *place = index);
        Self { places }
    }

    /// Whether some category has more than one.
    pub fn has_several(&self) -> bool {
        self.categories().windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Each member's category.
    pub fn categories(&self) -> Vec<usize> {
        self.places.keys().map(|(category, _)| *category as usize).collect()
    }

    /// Each member's signal; `None` for a blank.
    pub fn signals(&self) -> Vec<Option<u32>> {
        self.places.keys().map(|(_, signal)| signal.map(|(signal, _)| signal)).collect()
    }

    pub(super) fn of(&self, trial: &Trial) -> Option<usize> {
        self.places.get(&identity(trial)?).copied()
    }

    /// Each member at a contrast of 1, if the signals are known and every category has a member.
    pub(super) fn pictures(
        &self,
        signals: &[Vec<f32>],
        categories: usize,
    ) -> Result<Vec<Vec<f32>>, Unanswerable> {
        let mut shown = self.categories();
        shown.dedup();
        if signals.is_empty() || shown.len() < categories || self.places.len() > MAX_MEMBERS {
            return Err(Unanswerable::NoCandidates);
        }
        let picture = |(_, signal): &Identity| match signal {
            &Some((signal, negative)) => {
                rescaled(signals[signal as usize].clone(), if negative { -1.0 } else { 1.0 })
            }
            None => vec![0.0; signals[0].len()],
        };
        Ok(self.places.keys().map(picture).collect())
    }
}

/// The size of each trial's contrast. A trial at 0 takes the last one before it, as an observer would expect.
pub(super) fn contrasts(records: &[&Record]) -> Vec<f64> {
    let sizes = || records.iter().map(|record| f64::from(record.trial.level.abs()));
    let mut last = sizes().find(|&size| size > 0.0).unwrap_or(0.0);
    let carried = sizes().map(|size| {
        last = if size > 0.0 { size } else { last };
        last
    });
    carried.collect()
}
