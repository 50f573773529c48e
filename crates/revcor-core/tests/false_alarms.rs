//! The quick form of the false-alarm benchmark.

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
