//! Outliers among numbers as responses. One pause of a minute has more variance than a thousand ordinary response
//! times, and would drown what they show. Clipping never looks at the noise, so every test still holds.

use crate::math::median;
use crate::trial::{Record, groups_by};

/// Distances from the median, in units of the distance that nine values in ten keep within. For normal values, an
/// outlier lies past 4.9 standard deviations, and is brought in to 2.5.
const OUTLYING: f64 = 3.0;
const CLIPPED: f64 = 1.5;
/// A value within so many of the smallest steps is never an outlier, which spares ratings and small counts.
const STEPS: f64 = 10.0;

/// One participant's outcomes. On a side of the median that has an outlier, numbers are clipped.
pub(crate) fn outcomes(records: &[Record]) -> Vec<f64> {
    let mut outcomes: Vec<f64> = records.iter().map(Record::outcome).collect();
    if records.iter().any(|record| record.value.is_none()) {
        return outcomes;
    }
    let mut middles = vec![0.0; records.len()];
    for group in groups_by(records, |record| (record.trial.signal, record.trial.category)) {
        let middle = median(group.iter().filter_map(|&trial| records[trial].value));
        group.into_iter().for_each(|trial| middles[trial] = middle.map_or(0.0, f64::from));
    }
    let offsets: Vec<f64> = outcomes.iter().zip(&middles).map(|(outcome, middle)| outcome - middle).collect();
    // Values at the median are left out, or a response that is mostly 0 would have no scale.
    let mut distances: Vec<f64> =
        offsets.iter().map(|offset| offset.abs()).filter(|&distance| distance > 0.0).collect();
    distances.sort_unstable_by(f64::total_cmp);
    let Some(&step) = distances.first() else { return outcomes };
    let usual = distances[(distances.len() - 1) * 9 / 10];
    // The median of an even number of values may lie halfway between two steps.
    let fence = (OUTLYING * usual).max(2.0 * STEPS * step);
    for side in [-1.0, 1.0].into_iter().filter(|side| offsets.iter().any(|offset| side * offset > fence)) {
        for ((outcome, offset), middle) in outcomes.iter_mut().zip(&offsets).zip(&middles) {
            if side * offset > CLIPPED * usual {
                *outcome = middle + side * CLIPPED * usual;
            }
        }
    }
    outcomes
}

/// How many of one participant's numbers are clipped.
pub fn clipped_numbers(records: &[Record]) -> usize {
    records.iter().zip(outcomes(records)).filter(|(record, outcome)| record.outcome() != *outcome).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::noise::Draw;
    use crate::random::{Generator, Key};
    use crate::trial::Trial;

    fn records(mut value: impl FnMut(usize, &mut Generator) -> f64) -> Vec<Record> {
        let trial = Trial { signal: None, category: None, level: 0.0, draw: Draw::Whole, plan: None };
        let mut chance = Key::named(1, "test").generator();
        (0..2000).map(|number| Record::of_value(trial.clone(), value(number, &mut chance) as f32)).collect()
    }

    #[test]
    fn ordinary_numbers_stay_as_they_are() {
        assert_eq!(clipped_numbers(&records(|_, chance| 100.0 + chance.normal())), 0);
        let rating = |_, chance: &mut Generator| [9.0, 2.0, 1.0][chance.below(500).min(60).div_ceil(59)];
        assert_eq!(clipped_numbers(&records(rating)), 0);
        assert_eq!(clipped_numbers(&records(|_, chance| (-0.4 * chance.uniform().ln()).floor())), 0);
        assert_eq!(clipped_numbers(&records(|_, chance| (chance.normal() - 1.5).max(0.0))), 0);
    }

    #[test]
    fn pauses_add_little_variance_however_long_they_are() {
        for pause in [2.0, 60.0, 1e9] {
            let times =
                records(|number, chance| if number % 100 == 0 { pause } else { 0.6 + 0.1 * chance.normal() });
            let variance = outcomes(&times).iter().map(|time| (time - 0.6).powi(2)).sum::<f64>() / 2000.0;
            // 1% of values at 2.5 SD add 6%, and the variance of 2,000 values has a standard error of 3.2%.
            assert!(variance < 0.01 * (1.06 + 4.0 * 0.032), "{variance}");
        }
    }
}
