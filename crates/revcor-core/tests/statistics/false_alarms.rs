//! The quick form of the false-alarm table: each row runs until Wald's (1945) sequential test tells 5% from 20%.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::alarms::{self, Row, Section, Tally};

const RUNS_AT_ONCE: u32 = 18;
/// A column that few runs have is then left undecided.
const MOST_BATCHES: u32 = 20;
/// Correct code fails a column for at most this share of seeds.
const FAILS: f64 = 1e-5;
/// A column with a true rate of 20% passes at most this often, and one with 25% under 1% of the time.
const MISSES: f64 = 0.05;

/// How many times likelier the tally is at 20% than at 5%.
fn odds(Tally { alarms, runs }: Tally) -> f64 {
    4f64.powi(alarms as i32) * (0.8f64 / 0.95).powi((runs - alarms) as i32)
}

/// Each column's tally, or the first that is too high.
fn sequential(row: &Row) -> Result<Vec<Tally>, Tally> {
    let (mut totals, mut is_settled) = (Vec::<Tally>::new(), Vec::new());
    for batch in 0..MOST_BATCHES {
        let tallies = row.measure(batch, RUNS_AT_ONCE);
        totals.resize(tallies.len(), Tally::default());
        is_settled.resize(tallies.len(), false);
        for ((total, is_settled), tally) in totals.iter_mut().zip(&mut is_settled).zip(tallies) {
            *total += tally;
            if odds(*total) >= FAILS.recip() {
                return Err(*total);
            }
            *is_settled |= odds(*total) <= MISSES || total.runs == 0;
        }
        if !is_settled.contains(&false) {
            break;
        }
    }
    Ok(totals)
}

/// Each column's total, which shows smaller excesses than a row can.
fn checked(section: &Section) -> Vec<Tally> {
    let mut totals = vec![Tally::default(); section.columns.len()];
    for row in &section.rows {
        let tallies = sequential(row).unwrap_or_else(|tally| panic!("{}: {tally:?}", row.name));
        assert!(tallies.len() == totals.len() && tallies.iter().any(|tally| tally.runs > 0), "{}", row.name);
        totals.iter_mut().zip(tallies).for_each(|(total, tally)| *total += tally);
    }
    for total in &totals {
        let most = Binomial::new(0.05, total.runs.into()).unwrap().inverse_cdf(1.0 - FAILS);
        assert!(u64::from(total.alarms) <= most, "{}: {total:?}", section.title);
    }
    totals
}

#[test]
fn findings_are_rare_where_there_is_nothing_to_find() {
    let mut signal = Tally::default();
    for section in alarms::sections().iter().filter(|section| section.has_limit) {
        let first = checked(section)[0];
        if section.columns == alarms::SIGNAL {
            signal += first;
        }
    }
    // The signal tests must also not be far under 5%, or they have lost their power.
    let (alarms, runs) = (f64::from(signal.alarms), f64::from(signal.runs));
    assert!((alarms - 0.05 * runs).abs() < 4.0 * (0.05 * 0.95 * runs).sqrt(), "{signal:?}");
}

#[test]
fn the_quick_form_catches_a_rate_of_a_quarter() {
    let caught = |rate: f64| {
        let row =
            |number| Row::new(&format!("{number}"), move |key| vec![Some(key.generator().uniform() < rate)]);
        (0..200).filter(|&number| sequential(&row(number)).is_err()).count()
    };
    // At most 2 of the 200 are expected to slip through, and 8 would be over four standard errors more.
    assert!(caught(0.25) > 192);
    assert_eq!(caught(0.05), 0);
}
