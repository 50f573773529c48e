//! The quick form of the stopping benchmark.

use revcor_core::{DecisionRule, Gaussian, Key, PrecisionGauge, Spectrum};

use crate::models::square;
use crate::models::stopped::{DESIGNS, categories, eyes_and_mouth, faces};

#[test]
fn a_higher_precision_takes_more_trials() {
    for (name, make, targets, most) in DESIGNS {
        let (key, study) = (Key::named(1, name), make(Key::named(1, "set")));
        let (gauge, observer) =
            (PrecisionGauge::new(study.options.clone()), (study.observer.as_ref(), &DecisionRule::default()));
        let [early, late] = targets.map(|target| {
            let session =
                |run| study.session(observer, Some((&gauge, target)), most, key.at(run).branch("person"));
            (0..10).map(|run| session(run).len()).sum::<usize>()
        });
        assert!(early < late, "{name}: {early} and {late} trials");
    }
}

#[test]
fn sessions_end_near_the_stated_precision() {
    // The rule vouches for half of the trials. A precision of 0.9 in half is at most 0.946 in the whole, and the mean of
    // eight people varies by 0.015.
    let [trials, accuracy, stopped] = faces(32, 20_000, Key::named(1, "set")).reached(0.9, (8, 4000));
    assert!(stopped == 1.0 && (0.87..0.976).contains(&accuracy), "{accuracy} at {trials} trials");
}

#[test]
fn noise_that_hides_fine_detail_does_not_end_sessions_too_soon() {
    let pink = Spectrum { exponent: Some(1.0), ..Spectrum::default() };
    let study =
        categories(Gaussian::filtered(square(32), 0.15, &pink).unwrap(), &eyes_and_mouth(32), Vec::new());
    let [trials, accuracy, stopped] = study.reached(0.8, (8, 40_000));
    assert!(stopped == 1.0 && accuracy > 0.76, "{accuracy} at {trials} trials");
}
