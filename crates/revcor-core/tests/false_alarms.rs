//! The quick form of the false-alarm benchmark.

mod groups;
mod scenarios;

use scenarios::{SCENARIOS, false_alarms};

#[test]
fn observers_with_no_template_rarely_get_a_finding() {
    const RUNS: u32 = 60;
    let counts: Vec<usize> = SCENARIOS.iter().map(|scenario| false_alarms(scenario, 0..RUNS)[2]).collect();
    // At 5%, one scenario passes 11 of 60 once in 36,000 seeds. Leaving the bubble count in, or counting
    // shared stimuli as independent, gives over half.
    for ((name, _), count) in SCENARIOS.iter().zip(&counts) {
        assert!(*count <= 11, "{name}: {count} of {RUNS}");
    }
    // All together must also not be far under 5%, or the tests have lost their power.
    let (total, runs) = (counts.iter().sum::<usize>() as f64, f64::from(RUNS) * counts.len() as f64);
    assert!((total - 0.05 * runs).abs() < 4.0 * (0.05 * 0.95 * runs).sqrt(), "{total} of {runs}");
}

#[test]
fn two_image_studies_and_equal_groups_rarely_get_a_finding() {
    const RUNS: u32 = 40;
    // At 5%, one scenario passes 9 of 40 once in 48,000 seeds. A test across people alone, or over stimuli
    // alone, gives a third or more in some of them.
    for scenario in groups::SCENARIOS {
        let count = groups::false_alarms(scenario, 0..RUNS)[2];
        assert!(count <= 9, "{}: {count} of {RUNS}", scenario.name);
    }
}
