//! The quick form of the stopping benchmark.

mod stopped;

use revcor_core::random::Key;
use stopped::{DESIGNS, categories, eyes_and_mouth, faces, false_alarms, pink};

#[test]
fn only_a_signal_ends_a_session_and_findings_stay_rare_where_there_is_none() {
    const RUNS: u32 = 20;
    let mut alarms = 0;
    for design in &DESIGNS {
        let counts = false_alarms(design, 0..RUNS);
        assert_eq!(counts.blind[0], 0, "{}", design.0);
        let [early, late] = counts.trials;
        assert!(10 * early < 9 * late, "{}: {early} and {late} trials", design.0);
        alarms += counts.blind[1..].iter().chain(&counts.seeing).sum::<usize>();
    }
    // Of 360 tests at 5% or less, over 34 pass once in 6,000 seeds.
    assert!(alarms <= 34, "{alarms}");
}

#[test]
fn sessions_end_near_the_stated_precision() {
    let studies =
        [categories(pink(24), &eyes_and_mouth(24), Vec::new()), faces(32, 20_000, Key::named(1, "set"))];
    for study in studies {
        // Stopping at the first evidence gives under 0.7, and running to the end over 0.95.
        let [trials, accuracy, stopped] = study.reached(0.85, (6, 4000));
        assert!(stopped == 1.0 && (0.77..0.97).contains(&accuracy), "{accuracy} at {trials} trials");
    }
}
