//! White noise on frames × y × x.

use revcor_core::correlation;

use crate::lab::Lab;

const FRAMES: usize = 6;
const SIDE: usize = 16;

/// A spot that moves to the right, or to the left.
fn moving(sign: f32) -> Vec<f32> {
    let value = |sample: usize| {
        let [frame, y, x] = [sample / SIDE / SIDE, sample / SIDE % SIDE, sample % SIDE].map(|at| at as f32);
        (-((x - 7.5 - sign * 2.0 * (frame - 2.5)).powi(2) + (y - 5.0).powi(2)) / 8.0).exp()
    };
    (0..FRAMES * SIDE * SIDE).map(value).collect()
}

#[test]
fn a_moving_template_goes_from_simulation_to_report() {
    let lab = Lab::new();
    for (name, sign) in [("a", 1.0), ("b", -1.0)] {
        lab.write_array(
            &format!("clips/{name}/clip.npy"),
            &[FRAMES, SIDE, SIDE].map(|length| length as u64),
            &moving(sign),
        );
    }
    lab.run("new categories s --images clips --trials 1500 --seed 2");
    (0..2).for_each(|group| drop(lab.run(&format!("simulate s --participants 2 --group g{group}"))));
    assert!(lab.run("analyze s --by group").contains("There is evidence of a signal"));
    let results = lab.results("s");
    let truth = Vec::from_iter(moving(1.0).into_iter().zip(moving(-1.0)).map(|(a, b)| a - b));
    let [average, estimate] =
        ["average", "estimate"].map(|name| correlation(&results.map(name, None), &truth));
    // With internal noise equal to the external, a trial gives a z² of about 0.3, so r² is 1,800 / (1,800 + 1,536).
    assert!(average > 0.65 && estimate > average, "{average} {estimate}");
    let marks = results.map("significant", None);
    assert_eq!([marks[5 * SIDE + 2], marks[(5 * SIDE + 5) * SIDE + 2]], [1.0, -1.0]);
    assert!(results.report().contains("16 × 16 pixels × 6 frames"));
    assert!(lab.read("s/results/tables/regions.csv").contains("peak_frame"));
    lab.refuses("serve s --preview", &["frames"]);
    lab.refuses("new bubbles t --images clips", &["size", "Bubbles"]);
}
