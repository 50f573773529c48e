//! The quick form of the benchmark of face estimates.
//!
//! 1,000 trials give a signal of length 18 in z. A part with a third of it then has a length of 10, so its strength is
//! known to a tenth in one run and to 0.05 in the mean of four.

use revcor_core::{Error, FaceEstimator, Key, Patches, Shape, correlation};

use crate::models::faces::{EYES, FaceStudy, HAIRLINE, JAW, Part, SMILE, SMIRK, drawn, strength, twin};

const WHOLE: Part = |_, _| 1.0;

fn mean(measure: impl Fn(Key) -> f32) -> f32 {
    (0..4).map(|run| measure(Key::named(run, "face"))).sum::<f32>() / 4.0
}

#[test]
fn a_smirk_stays_on_its_side_and_a_smile_on_both() {
    for mask in [WHOLE, |x, y| 1.0 - (x / 0.3).hypot(y / 0.42)] {
        let study = FaceStudy::new(mask);
        // A fixed mirror gives the smirk a twin of about 0.7.
        for (part, expected) in [(SMIRK, 0.0), (SMILE, 1.0)] {
            let found = mean(|key| twin(&study.estimate(part, 1000, key)));
            assert!((found - expected).abs() < 0.2, "{found} for {expected}");
        }
    }
}

#[test]
fn a_jaw_and_a_hairline_are_as_strong_as_the_eyes() {
    let study = FaceStudy::new(WHOLE);
    for part in [JAW, HAIRLINE] {
        let ratio = mean(|key| {
            let estimate = study.estimate(part, 1000, key);
            strength(&estimate, part) / strength(&estimate, EYES)
        });
        // Both strengths are uncertain, and so is a thin part's width. A fixed window gives 0.3 and 0.4.
        assert!((ratio - 1.0).abs() < 0.35, "{ratio}");
    }
}

#[test]
fn others_show_where_to_look_but_lend_no_feature() {
    let study = FaceStudy::new(WHOLE);
    let others = study.estimator.fit(&study.z(SMIRK, 3000, Key::named(0, "others")), None);
    let estimate = |part, trials, key, others| {
        study.estimator.image(&study.estimator.fit(&study.z(part, trials, key), others))
    };
    let truth = drawn(|x, y| EYES(x, y) + SMIRK(x, y));
    let [alone, helped] = [None, Some(&others)]
        .map(|others| mean(|key| correlation(&estimate(SMIRK, 100, key, others), &truth) as f32));
    assert!(helped > alone + 0.1, "{alone} and {helped}");
    let lent = mean(|key| {
        let estimate = estimate(|_, _| 0.0, 1000, key, Some(&others));
        strength(&estimate, SMIRK) / strength(&estimate, EYES)
    });
    assert!(lent.abs() < 0.2, "{lent}");
}

#[test]
fn is_odd_finite_and_confined_at_any_size() -> Result<(), Error> {
    for (width, height, is_symmetric) in [(2, 2, true), (7, 40, true), (90, 5, false), (201, 263, true)] {
        let patches =
            Patches::new(Shape::new(width, height)?, (width.max(height).ilog2() as usize).min(5), None)?;
        let region: Vec<bool> = (0..width * height).map(|i| i % width <= width / 2).collect();
        let (estimator, mut weights) =
            (FaceEstimator::new(&patches, &region, is_symmetric), vec![0.0; patches.weights()]);
        Key::named(1, "weights").fill_symmetric(&mut weights);
        let mut noise = vec![0.0; region.len()];
        patches.fill(&weights, &mut noise);
        for gain in [0.0, 20.0, 1e4] {
            let [estimate, opposite] = [gain, -gain].map(|gain| {
                estimator.image(&estimator.fit(&Vec::from_iter(noise.iter().map(|value| gain * value)), None))
            });
            for ((estimate, opposite), &inside) in estimate.iter().zip(&opposite).zip(&region) {
                assert!(
                    estimate + opposite == 0.0 && (inside || *estimate == 0.0),
                    "{width} × {height} at {gain}"
                );
            }
            assert_eq!(estimate.iter().any(|&value| value != 0.0), gain > 0.0);
        }
    }
    Ok(())
}
