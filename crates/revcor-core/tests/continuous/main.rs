//! Arrays of responses: an effect is found where it is, and the quick form of the false-alarm benchmark.

mod scenarios;

use revcor_core::random::Key;
use scenarios::{SCENARIOS, TIMES, alone, bubbles, eeg, false_alarms, wandering};

#[test]
fn recordings_that_ignore_the_noise_rarely_get_a_finding() {
    const RUNS: u32 = 40;
    let counts: Vec<usize> = SCENARIOS.iter().map(|scenario| false_alarms(scenario, 0..RUNS)).collect();
    // At 5%, one scenario passes 9 of 40 once in 48,000 seeds. Leaving the count in, or counting shared masks as
    // independent, gives nearly all.
    for ((name, _), count) in SCENARIOS.iter().zip(&counts) {
        assert!(*count <= 9, "{name}: {count} of {RUNS}");
    }
    let (total, runs) = (counts.iter().sum::<usize>() as f64, f64::from(RUNS) * counts.len() as f64);
    assert!((total - 0.05 * runs).abs() < 4.0 * (0.05 * 0.95 * runs).sqrt(), "{total} of {runs}");
}

#[test]
fn an_effect_is_marked_at_its_place_channel_and_time_on_any_number_of_threads() {
    let (key, response, pixel) = (Key::named(1, "test"), 3 * TIMES + 11, 10 * 40 + 26);
    let study = alone(key, bubbles(1), wandering, |trial, _, chance| {
        let (mut mask, mut values) = (vec![0.0; 40 * 40], eeg(chance));
        bubbles(1).field(&trial.draw, &mut mask).unwrap();
        values[response] -= 3.0 * mask[pixel];
        values
    });
    let on_threads = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| study.relation(key))
    };
    let (relation, grid) = (on_threads(1), study.grid());
    assert_eq!(relation, on_threads(3));
    assert_eq!(relation.p, 1.0 / 1024.0);

    let lowest = (0..relation.z.len()).min_by(|&a, &b| relation.z[a].total_cmp(&relation.z[b])).unwrap();
    assert_eq!((lowest / grid.cells(), relation.mark(relation.z[lowest])), (response, -1));
    assert_eq!(grid.layers()[0].middle(lowest % grid.cells(), study.noise.shape()), pixel);
    // Elsewhere z is standard normal. Neighbours correlate, which leaves some 1,000 independent values, and so a
    // standard error of 0.045 for the mean square.
    let others = &relation.z[(response + 1) * grid.cells()..];
    let mean_square = others.iter().map(|z| z * z).sum::<f32>() / others.len() as f32;
    assert!((mean_square - 1.0).abs() < 0.2, "{mean_square}");
}
