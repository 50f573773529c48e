//! What repeated stimuli show of each person: agreement, internal noise, and how much their image explains.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use revcor_core::{DoublePass, Interval, TwoImageFormat};

use super::entrant::Entrant;
use super::index::{Index, Scope};
use super::model::Model;
use super::predictor::MOST_LEVELS;
use crate::store::Store;
use crate::wording::list;
use crate::{Monitor, Result, Study};

/// The words of columns that say when a trial came, and not what was asked. Longer ones come before their parts.
const ORDER: &str = "repetition repeated repeat session sitting double second number block visit trial index round \
                     half wave pass part num run day nr no id is";

fn is_order(column: &str) -> bool {
    let rest = ORDER.split(' ').fold(column.to_lowercase(), |rest, word| rest.replace(word, " "));
    !rest.contains(char::is_alphabetic)
}

/// How alike one person answered the same stimuli.
pub(crate) struct Consistency {
    pub repeats: usize,
    pub agreement: Interval,
    pub chance: f64,
    pub internal_noise: Option<Interval>,
    pub explained: Option<Interval>,
}

/// An entrant's repeats, each within one condition. `levels` are those of `--by` on each trial, if there are any.
/// Any other columns that are taken for conditions are added to `conditions`.
pub(super) fn repeats(
    study: &Study,
    store: &Store,
    entrant: &Entrant<'_>,
    levels: &[Option<&str>],
    conditions: &mut BTreeSet<String>,
) -> Result<Option<DoublePass>> {
    // Of a Brief-RC trial, an import may know only the chosen pair.
    let is_brief =
        study.design.two_image().is_some_and(|design| matches!(design.format, TwoImageFormat::Pairs(2..)));
    let applies = !study.design.noise().is_mask() && study.categories().len() <= 2 && !is_brief;
    let Some(found) = applies.then(|| DoublePass::new(&entrant.records, |trial| levels.get(trial))).flatten()
    else {
        return Ok(None);
    };
    let (extras, mut columns) = (store.extras(entrant.participant)?, BTreeMap::new());
    for (place, &trial) in entrant.trials.iter().enumerate() {
        for (name, value) in &extras[trial as usize] {
            columns.entry(name).or_insert_with(|| vec![None; entrant.trials.len()])[place] = Some(value);
        }
    }
    // A factor that nearly always changes between two showings is a condition with the same stimuli.
    let (declared, is_blocked) = (study.settings.run.factors(), !study.settings.run.within.is_empty());
    let is_declared = |name: &str| declared.contains(&name);
    columns.retain(|name, cells| {
        let changes = found.pairs.iter().filter(|&&[a, b]| cells[a] != cells[b]).count();
        let is_other = 10 * changes >= 9 * found.pairs.len()
            && BTreeSet::from_iter(&*cells).len() <= MOST_LEVELS
            && !is_order(name);
        if is_blocked { is_declared(name) } else { is_other }
    });
    conditions.extend(columns.keys().filter(|name| !is_declared(name)).map(|name| format!("`{name}`")));
    let condition =
        |trial: usize| (levels.get(trial), Vec::from_iter(columns.values().map(|cells| cells[trial])));
    Ok(if columns.is_empty() { Some(found) } else { DoublePass::new(&entrant.records, condition) })
}

impl Consistency {
    /// For each entrant who has repeats.
    pub(super) fn of_each(
        study: &Study,
        store: &Store,
        entrants: &[Entrant<'_>],
        model: Option<&Model>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Option<Self>>> {
        let levels = |person| model.map_or_else(Vec::new, |model| model.levels_of(person));
        let mut conditions = BTreeSet::new();
        let each = entrants
            .iter()
            .enumerate()
            .map(|(person, entrant)| repeats(study, store, entrant, &levels(person), &mut conditions));
        let each = each.collect::<Result<Vec<_>>>()?;
        if !conditions.is_empty() {
            monitor.warn(&format!("Two showings of a stimulus that differ in {} are not taken for a double pass. If the task was the same, name that column `pass`.", list(conditions)));
        }
        let measure = |found: DoublePass| {
            Ok(Self {
                repeats: found.pairs.len(),
                agreement: found.agreement(),
                chance: found.chance(),
                internal_noise: found.internal_noise(),
                explained: found.explained(study.design.noise())?,
            })
        };
        each.into_par_iter().map(|found| found.map(measure).transpose()).collect()
    }

    pub(super) fn write(&self, scope: &Scope, index: &mut Index) {
        index.measure("repeats", scope, self.repeats as f64, None);
        index.measure("agreement_by_chance", scope, self.chance, None);
        index.interval("agreement", scope, self.agreement);
        for (name, found, reason) in [
            (
                "internal_noise",
                self.internal_noise,
                "sides were not logged, the answers hardly vary, or each signal and contrast has too few trials",
            ),
            (
                "share_explained",
                self.explained,
                "the internal noise has no upper bound, or there are several conditions",
            ),
        ] {
            match found {
                Some(interval) => index.interval(name, scope, interval),
                None => index.note(name, scope, reason),
            }
        }
    }
}
