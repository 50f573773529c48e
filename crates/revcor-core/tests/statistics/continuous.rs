//! Arrays of responses: an effect is found where it is.

use revcor_core::Key;

use crate::alarms::arrays::{FOLLOWING, alone, bubbles, eeg, following, wandering};
use crate::alarms::regions::{SPOT, TEN};

#[test]
fn an_effect_is_marked_at_its_place_channel_and_time_on_any_number_of_threads() {
    let (key, response, pixel) = (Key::named(1, "test"), 19, 10 * 40 + 26);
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
    assert_eq!((lowest / grid.cells(), relation.mark(response, relation.z[lowest])), (response, -1));
    assert_eq!(grid.layers()[0].middle(lowest % grid.cells(), study.noise.shape()), pixel);
    // Elsewhere z is standard normal. Neighbours correlate, which leaves some 300 independent values, and so a
    // standard error of 0.08 for the mean square.
    let others = &relation.z[(response + 1) * grid.cells()..];
    let mean_square = others.iter().map(|z| z * z).sum::<f32>() / others.len() as f32;
    assert!((mean_square - 1.0).abs() < 0.32, "{mean_square}");
}

#[test]
fn effects_of_opposite_sign_are_found_but_only_a_shared_one_holds_across_people() {
    let key = Key::named(1, "test");
    let tested = |gains: [f64; 8]| {
        let (relation, holds) = following(key, (SPOT, TEN), 200, &gains).tested(key);
        (relation.p < 0.01, relation.marks().any(|mark| mark != 0), holds)
    };
    // A gain of 0.6 gives each person a z of 7, one of 0.2 gives 2.8, and the threshold is under 5.
    assert_eq!(tested([0.6, -0.6, 0.6, -0.6, 0.6, -0.6, 0.6, -0.6]), (true, false, Some(false)));
    assert_eq!(tested([0.2; 8]), (true, true, Some(true)));
    assert_eq!(tested([5.0, 5.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]), (true, true, Some(false)));
}

#[test]
fn artefacts_of_any_size_leave_an_effect_in_view() {
    let key = Key::named(1, "test");
    let mut study = following(key, (SPOT, TEN), 600, &[0.5]);
    let peak = |z: Vec<f32>| z.into_iter().fold(0.0, f32::max);
    let clean = peak(study.relation(key).z);
    study.people[0].1.iter_mut().step_by(100).for_each(|trial| trial[FOLLOWING] = 1e4);
    // 1% of trials at 4 standard deviations take 16% of the variance, and so 8% of z. They add noise with an SD of 0.4.
    assert!(peak(study.relation(key).z) > 0.9 * clean - 4.0 * 0.4, "{clean}");
}
