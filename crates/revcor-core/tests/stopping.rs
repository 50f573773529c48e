//! The quick form of the stopping benchmark.

mod stopped;

use revcor_core::random::Key;
use stopped::{DESIGNS, faces, false_alarms};

#[test]
fn only_a_signal_ends_a_session_and_findings_stay_rare_where_there_is_none() {
    const RUNS: u32 = 10;
    let mut alarms = 0;
    for design in &DESIGNS {
        let counts = false_alarms(design, 0..RUNS);
        assert_eq!(counts.blind[0], 0, "{}", design.0);
        let [early, late] = counts.trials;
        assert!(early < late, "{}: {early} and {late} trials", design.0);
        alarms += counts.blind[1..].iter().chain(&counts.seeing).sum::<usize>();
    }
    // Of 180 tests at 5% or less, over 21 pass once in 9,000 seeds.
    assert!(alarms <= 21, "{alarms}");
}

#[test]
fn sessions_end_near_the_stated_precision() {
    // One person's accuracy varies by about 0.04. Half or twice the trials give 0.83 and 0.95.
    let [trials, accuracy, stopped] = faces(32, 20_000, Key::named(1, "set")).reached(0.9, (8, 4000));
    assert!(stopped == 1.0 && (accuracy - 0.9).abs() < 0.05, "{accuracy} at {trials} trials");
}
