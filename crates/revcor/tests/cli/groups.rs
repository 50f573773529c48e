//! What is claimed of groups: shape apart from strength, a few people, dropouts, and sessions of unequal length.

use revcor_core::correlation;

use crate::lab::{Lab, Results};

const EYES: &str = "region:at=16x16+32x16,radius=3";
const MOUTH: &str = "region:at=24x38,radius=3";

fn study(groups: &[(&str, String, usize)]) -> Lab {
    let lab = Lab::new();
    lab.run("new two-image s --size 48x48 --noise white --trials 400 --seed 8");
    for (name, observer, people) in groups {
        lab.run(&format!("simulate s --observer {observer} --participants {people} --group {name}"));
    }
    lab
}

fn p(results: &Results, name: &str) -> f64 {
    results.overall("tests", name, None)["p"].as_f64().unwrap()
}

fn any_significant(results: &Results, name: &str) -> bool {
    results.map(name, None).iter().any(|&mark| mark != 0.0)
}

#[test]
fn lapses_make_an_image_weaker_and_not_different() {
    let lab = study(&[("controls", EYES.into(), 8), ("patients", format!("{EYES},lapse=0.6"), 8)]);
    let printed = lab.run("analyze s --by group");
    assert!(printed.contains("the image of “controls” is stronger than that of “patients”"), "{printed}");
    assert!(printed.contains("no evidence of a difference in shape"), "{printed}");
    let results = lab.results("s");
    assert!(p(&results, "strength_difference") <= 0.05 && p(&results, "shape_difference") > 0.05);
    assert!(!any_significant(&results, "difference_significant"));
}

#[test]
fn another_template_is_found_and_marked_beside_lapses() {
    let lab = study(&[("controls", EYES.into(), 10), ("patients", format!("{MOUTH},lapse=0.3"), 10)]);
    assert!(lab.run("analyze s --by group").contains("“controls” and “patients” differ in shape"));
    let marks = lab.results("s").map("difference_significant", None);
    assert_eq!([marks[16 * 48 + 16], marks[38 * 48 + 24], marks[38 * 48 + 4]], [1.0, -1.0, 0.0]);
}

#[test]
fn a_few_observers_speak_only_for_themselves() {
    let lab = study(&[("a", EYES.into(), 3), ("b", MOUTH.into(), 3)]);
    let printed = lab.run("analyze s --by group");
    assert!(
        printed.contains("For these 6 participants, the images of “a” and “b” differ in shape"),
        "{printed}"
    );
    let results = lab.results("s");
    assert!(p(&results, "group_difference") == 1.0 && p(&results, "in_sample_shape") <= 0.05);
    assert!(!any_significant(&results, "difference_significant"));
    assert!(any_significant(&results, "difference_significant_in_sample"));
}

#[test]
fn dropouts_change_neither_the_images_nor_the_tests() {
    let lab = study(&[("a", EYES.into(), 7), ("b", MOUTH.into(), 7)]);
    lab.run("analyze s --by group");
    let (average, p_before) = (lab.results("s").maps("average").remove(0), p(&lab.results("s"), "contrast"));
    lab.run(&format!("simulate s --observer {EYES} --participants 30 --trials 1 --group a"));
    lab.run(&format!("simulate s --observer {EYES} --participants 2 --trials 3 --group b"));
    assert!(lab.run("analyze s --by group").contains("14 model observers and 32 early dropouts"));
    let results = lab.results("s");
    // Their 36 trials add 0.6% to the variance of the noise. As whole people they would make it 360 times as large.
    assert!(correlation(&average, &results.maps("average")[0]) > 0.99);
    assert_eq!(p(&results, "contrast"), p_before);
    assert!(lab.run("export s --to ratings --out rate").contains("14 images"));
}

#[test]
fn those_who_run_longest_under_the_stopping_rule_do_not_decide_the_image() {
    let heights = |stops: bool| {
        let lab = Lab::new();
        lab.run("new two-image s --size 48x48 --noise white --trials 3000 --seed 8");
        if stops {
            lab.edit("s", "[noise]", "[stop]\nprecision = 0.6\n\n[noise]");
        }
        lab.run(&format!("simulate s --observer {EYES},internal_noise=0.3 --participants 6"));
        lab.run(&format!("simulate s --observer {MOUTH},internal_noise=4 --participants 6"));
        lab.run("analyze s");
        let plain = lab.results("s").map("plain", None);
        let around =
            |x: usize, y: usize| (0..49).map(|i| plain[(y + i / 7 - 3) * 48 + x + i % 7 - 3]).sum::<f32>();
        (around(16, 16) + around(32, 16)) / 2.0 / around(24, 38)
    };
    // The eyes are about three times as high as the mouth. Pooling by trials gives under a half.
    let (fixed, stopped) = (heights(false), heights(true));
    assert!((stopped / fixed).ln().abs() < 0.6, "{stopped} for {fixed}");
}

#[test]
fn everyone_in_a_group_with_a_signal_gets_an_estimate_that_borrows_from_it() {
    let lab = Lab::new();
    lab.run("new two-image s --size 64x64 --trials 100 --seed 3");
    lab.run("simulate s --participants 12 --observer template:internal_noise=4");
    lab.run("analyze s");
    let results = lab.results("s");
    let truth = results.maps("truth").swap_remove(0);
    let scores = |name: &str| {
        let own = results
            .entries("maps")
            .iter()
            .filter(|entry| entry["name"] == name && !entry["participant"].is_null());
        Vec::from_iter(own.map(|entry| {
            correlation(
                &crate::lab::read_array(&lab.path(&format!("s/results/{}", entry["file"].as_str().unwrap()))),
                &truth,
            )
        }))
    };
    let [alone, borrowed] = ["average", "estimate_borrowed"].map(scores);
    assert!(scores("estimate").len() < 12 && borrowed.len() == 12);
    assert!(alone.iter().zip(&borrowed).all(|(alone, borrowed)| borrowed > alone), "{alone:?} {borrowed:?}");
}
