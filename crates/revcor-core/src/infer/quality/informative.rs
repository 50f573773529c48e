//! Where the bubble count varies widely, a category can be at ceiling or at chance at some counts and not at
//! others. Those trials add only noise, so they are set aside. The choice never looks at positions, which keeps
//! the tests valid.

use std::borrow::Cow;

use crate::design::{AccuracyRange, GuessingRates};
use crate::trial::{Record, groups_by};

/// Counts within this factor of a category's median are its usual ones.
const USUAL: f64 = 1.7;
/// Fewer trials cannot be judged.
const FEWEST_TRIALS: usize = 40;

/// One category's trials at low, usual and high counts.
fn by_count(records: &[Record], mut group: Vec<usize>) -> [Vec<usize>; 3] {
    let count = |trial: &usize| 1 + records[*trial].trial.draw.centres().len();
    group.sort_by_key(count);
    let median = count(&group[group.len() / 2]) as f64;
    let high = group.split_off(group.partition_point(|trial| count(trial) as f64 <= median * USUAL));
    let usual = group.split_off(group.partition_point(|trial| (count(trial) as f64) < median / USUAL));
    [group, usual, high]
}

fn correct(records: &[Record], trials: &[usize]) -> usize {
    trials.iter().filter(|&&trial| records[trial].correct == Some(true)).count()
}

/// How often one participant's guesses would be right on a trial, if that can be known.
fn chance_on(records: &[Record], categories: usize) -> impl Fn(usize) -> Option<f64> {
    let rates = (categories > 1).then(|| GuessingRates::of(records, categories).likely_guesses());
    move |trial| Some(rates.as_ref()?[records[trial].trial.category? as usize])
}

/// One participant's trials, less those that say nothing. A category with too few others keeps them all.
pub fn informative(records: &[Record], categories: usize) -> Cow<'_, [Record]> {
    let (mut is_kept, chance_on) = (vec![true; records.len()], chance_on(records, categories));
    for group in groups_by(records, |record| record.trial.category) {
        let (total, chance) = (group.len(), chance_on(group[0]));
        let is_silent = |trials: &Vec<usize>| {
            trials.len() >= FEWEST_TRIALS
                && AccuracyRange::of(correct(records, trials), trials.len(), chance) != AccuracyRange::Usable
        };
        let silent: Vec<usize> = by_count(records, group).into_iter().filter(is_silent).flatten().collect();
        if total - silent.len() >= FEWEST_TRIALS.max(total / 8) {
            silent.into_iter().for_each(|trial| is_kept[trial] = false);
        }
    }
    if !is_kept.contains(&false) {
        return Cow::Borrowed(records);
    }
    records.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(record, _)| record.clone()).collect()
}

/// The range of a category, or of all trials, at the usual counts.
pub(crate) fn usual_range(
    participants: &[&[Record]],
    category: Option<u32>,
    categories: usize,
) -> AccuracyRange {
    let (mut right, mut trials) = (0, 0);
    let mut guessed = Some(0.0);
    for records in participants {
        let chance_on = chance_on(records, categories);
        for group in groups_by(records, |record| record.trial.category) {
            if category.is_none() || records[group[0]].trial.category == category {
                let [_, usual, _] = by_count(records, group);
                (right, trials) = (right + correct(records, &usual), trials + usual.len());
                guessed =
                    guessed.zip(chance_on(usual[0])).map(|(sum, chance)| sum + chance * usual.len() as f64);
            }
        }
    }
    AccuracyRange::of(right, trials, guessed.map(|guessed| guessed / trials as f64))
}
