//! Stimuli that were shown twice.

use revcor_core::Key;
use serde_json::Value;

use crate::lab::Lab;

fn measures(lab: &Lab, name: &str) -> Vec<Value> {
    lab.results("s").entries("measures").iter().filter(|measure| measure["name"] == name).cloned().collect()
}

#[test]
fn the_listeners_of_ponsot_have_the_internal_noises_of_an_independent_fit() {
    let Some(lab) = Lab::with_shared_data() else { return };
    lab.run("import intervals s data/human/smile_spectrum/trials.csv.gz");
    lab.run("analyze s");
    let agreement = [0.66, 0.71, 0.55, 0.74, 0.69, 0.50, 0.72, 0.68, 0.70, 0.51];
    // From `internal_noise` in the shared `reference/whole_study.py`, with a class for each pass. With one class for
    // both it gives 1.02, 0.95, 2.14, 0.67, 1.43, ∞, 2.39, 1.10, 0.82 and 5.22.
    let noises = [1.074, 0.982, 2.165, 0.657, 1.703, f64::INFINITY, 2.74, 1.128, 0.837, 5.553];
    let (agreements, found) = (measures(&lab, "agreement"), measures(&lab, "internal_noise"));
    assert_eq!([agreements.len(), found.len()], [10, 10]);
    for (same, noise) in agreements.iter().zip(&found) {
        let person: usize = noise["participant"].as_str().unwrap().parse().unwrap();
        assert!((same["value"].as_f64().unwrap() - agreement[person - 1]).abs() <= 0.005, "{same}");
        // Both fits search the correlation between passes in steps of up to 0.004.
        let [ours, theirs] = [noise["value"].as_f64().unwrap_or(f64::INFINITY), noises[person - 1]]
            .map(|ratio| 1.0 / (1.0 + ratio * ratio));
        assert!((ours - theirs).abs() < 0.008, "{noise}");
        assert_eq!(noise["high"].is_number(), [1, 2, 4, 8, 9].contains(&person), "{noise}");
    }
}

#[test]
fn a_study_repeats_its_stimuli_and_a_guesser_is_flagged() {
    let lab = Lab::new();
    lab.write_image("base.png", (32, 32), 0);
    lab.run("new two-image s --base base.png --size 32x32 --trials 800 --seed 1");
    lab.edit("s", "stimuli = 800", "stimuli = 400");
    lab.run("simulate s --observer template");
    lab.run("simulate s --observer blind");
    lab.run("analyze s");
    assert!(measures(&lab, "repeats").iter().map(|measure| measure["value"].as_f64()).eq([Some(400.0); 2]));
    assert!(measures(&lab, "internal_noise").iter().map(|noise| noise["high"].is_number()).eq([true, false]));
    let results = lab.results("s");
    let is_flagged = |person: &Value| person["flags"].to_string().contains("inconsistent");
    assert!(results.entries("participants").iter().map(is_flagged).eq([false, true]));
    assert!(results.report().contains("Burgess, A. E.") && results.report().contains("at least"));
}

#[test]
fn the_same_stimuli_under_two_conditions_are_no_double_pass() {
    let mut noise = vec![0.0; 150 * 16];
    Key::named(1, "repeats").fill_normal(1.0, &mut noise);
    for (column, by, expected) in
        [("trial_type", "", 0), ("Visit_Nr", "", 1), ("block", "", 1), ("block", " --by block", 0)]
    {
        let (lab, twice) = (Lab::new(), noise.repeat(2));
        lab.write_array("noise.npy", &[300, 16], &twice);
        let row = |(trial, own): (usize, &[f32])| {
            format!("{},{}\n", ["a", "b"][trial / 150], u8::from(own[0] > 0.0))
        };
        lab.write(
            "a.csv",
            format!("{column},response\n{}", String::from_iter(twice.chunks(16).enumerate().map(row))),
        );
        lab.run("import matrix s --noise noise.npy --responses a.csv");
        lab.run(&format!("analyze s{by}"));
        assert_eq!(measures(&lab, "agreement").len(), expected, "{column}{by}");
    }
}
