//! Studies from their seed alone, and wrong settings that their images give away.

use super::assert_stimuli;
use crate::lab::{Lab, read_array};

/// The import of a case from its seed. `@` in `options` is the case's folder.
fn import(study: &str, case: &str, options: &str) -> String {
    format!("import rcicr {study} {options} --images @/stimuli").replace('@', &format!("data/rcicr/{case}"))
}

#[test]
fn the_seed_and_the_settings_give_the_stimuli() {
    let Some(lab) = Lab::with_shared_data() else { return };
    let both = "--size 64 --stimuli 20 --base male=@/base_male.png --base female=@/base_female.png";
    for (case, options) in [
        ("sinusoid_default", "--seed 1 --size 64 --stimuli 40 --base @/base_face.png"),
        ("gabor", "--seed 2 --size 64 --stimuli 30 --base @/base_face.png --noise gabor --sigma 10"),
        ("nscales3", "--seed 42 --size 96 --stimuli 60 --base @/base_face.png --scales 3"),
        ("multi_base_shared", &format!("--seed 3 {both} --no-stretch")),
        ("multi_base_independent", &format!("--seed 4 {both} --separate")),
        ("multi_base_independent", "--seed 4 --size 64 --stimuli 20 --base male= --base female= --separate"),
        ("overflow", "--seed 1 --size 32 --stimuli 20 --base @/base_face.png --scales 1 --no-stretch"),
        ("overflow", "--seed 1 --size 32 --stimuli 20 --scales 1"),
        ("legacy_0.2.6", "--seed 6 --size 64 --stimuli 20 --base @/base_face.jpg --before-0-3"),
        ("legacy_0.3.4.1_gabor", "--seed 8 --size 64 --stimuli 20 --base @/base_face.jpg --noise gabor"),
    ] {
        let study = format!("{case}{}", options.len());
        assert!(lab.run(&import(&study, case, options)).contains("The settings give"));
        assert_stimuli(
            &lab,
            &study,
            &format!("data/rcicr/{case}/stimuli"),
            if case.contains("legacy") { 2 } else { 0 },
        );
    }
}

#[test]
fn wrong_settings_are_refused_and_the_right_ones_named() {
    let Some(lab) = Lab::with_shared_data() else { return };
    let (face, two) = (
        "--size 64 --stimuli 40 --base @/base_face.png",
        "--size 64 --stimuli 20 --base male=@/base_male.png",
    );
    for (case, options, advice) in [
        ("sinusoid_default", &*format!("--seed 2 {face}"), "They fit --seed 1 --noise sinusoid --scales 5."),
        (
            "sinusoid_default",
            &format!("--seed 1 {face} --no-stretch"),
            "the contrast stretch is the other way",
        ),
        ("sinusoid_default", "--seed 1 --size 64 --stimuli 39", "this is stimulus 40"),
        ("sinusoid_default", "--seed 1 --size 128 --stimuli 40", "the image has 64 × 64"),
        ("sinusoid_default", "--rdata data/rcicr/repeated_stimuli/study.Rdata", "this is stimulus 40"),
        ("repeated_stimuli", "--rdata data/rcicr/sinusoid_default/study.Rdata", "they fit --seed 5"),
        ("gabor", &format!("--seed 2 {face}"), "--noise gabor --sigma 10 --scales 5"),
        ("nscales3", "--seed 42 --size 96 --stimuli 60", "--noise sinusoid --scales 3"),
        ("legacy_0.2.6", "--seed 6 --size 64 --stimuli 20 --base @/base_face.jpg", "--before-0-3"),
        (
            "multi_base_shared",
            "--seed 3 --size 64 --stimuli 20 --base male=@/base_female.png",
            "the base image is another",
        ),
        (
            "multi_base_shared",
            &format!("--seed 3 {two} --base female= --no-stretch --separate"),
            "leave out --separate",
        ),
        (
            "multi_base_independent",
            &format!("--seed 4 {two} --base female="),
            "--separate, with this as --base number 2",
        ),
    ] {
        lab.refuses(&import("s", case, options), &[advice]);
    }
}

#[test]
fn an_image_of_another_stimulus_is_named() {
    let lab = Lab::new();
    lab.write_image("my_face.png", (32, 32), 4);
    let options = "--seed -5 --size 32 --stimuli 8 --base my_face.png";
    assert!(
        lab.run(&format!("import rcicr a {options} --label my_study"))
            .contains("nothing confirms these settings")
    );
    lab.run("export a --to images --out images");
    assert!(lab.run(&format!("import rcicr b {options} --images images")).contains("16 images"));
    assert!(lab.read("b/study.toml").contains("label = \"my_study\""));
    let image = |stimulus: u32| lab.path(&format!("images/my_study_my_face_-5_{stimulus:05}_ori.png"));
    std::fs::copy(image(6), image(7)).unwrap();
    lab.refuses(&format!("import rcicr c {options} --images images"), &["00007_ori.png", "not this one"]);
}

#[test]
fn a_new_study_has_rcicrs_images_for_each_base_person_and_condition() {
    let lab = Lab::new();
    lab.write_image("a.png", (40, 32), 4);
    lab.write_image("b.png", (40, 32), 14);
    lab.run("new two-image s --base a.png --base b.png --trials 20");
    let rows = (0..40).map(|row| {
        let (base, condition) = (["a", "b"][row / 10 % 2], ["calm", "tense"][row % 2]);
        format!("p{},{base},{condition},{},{}\n", row / 20, row % 10 + 1, [1, -1, -1, 1, 1, -1, 1][row % 7])
    });
    lab.write("r.csv", format!("participant,base,condition,stimulus,response\n{}", String::from_iter(rows)));
    lab.run("import responses s r.csv");
    lab.refuses("analyze s --scaling-constant 0.2", &["--scaling constant"]);
    let printed =
        lab.run("analyze s --by condition --rcicr-arrays --scaling constant --scaling-constant 0.001");
    assert!(printed.contains("wrap around"));
    let image = |name: &str| read_array(&lab.path(&format!("s/results/{name}.npy")));
    for (whole, halves) in [
        ("maps/p0-average", ["rcicr/people/p0-a-ci", "rcicr/people/p0-b-ci"]),
        ("rcicr/people/p1-b-ci", ["rcicr/people/p1-calm-b-ci", "rcicr/people/p1-tense-b-ci"]),
        ("rcicr/groups/calm-mean-a-ci", ["rcicr/people/p0-calm-a-ci", "rcicr/people/p1-calm-a-ci"]),
    ] {
        let [first, second] = halves.map(image);
        let means = first.iter().zip(&second).map(|(first, second)| (first + second) / 2.0);
        assert!(
            first != second
                && image(whole).iter().zip(means).all(|(whole, mean)| (whole - mean).abs() < 1e-7)
        );
    }
    // A header, and for each person one row for all trials and one for each base.
    assert_eq!(lab.read("s/results/rcicr/infoval.csv").lines().count(), 7);
}

#[test]
fn impossible_options_leave_nothing_behind() {
    let lab = Lab::new();
    lab.write_image("face.png", (32, 32), 4);
    lab.write_image("flat.png", (32, 32), 40);
    lab.write_image("wide.png", (40, 32), 4);
    lab.write("responses.csv", "participant,stimulus,response\np1,1,1\np1,9,-1\n");
    for (options, words) in [
        ("--size 32 --stimuli 8", "a base image is missing"),
        ("--size 32 --stimuli 0 --base face.png", "`--stimuli` is 0"),
        ("--size 32 --stimuli 900000 --base face.png", "more than the limit"),
        ("--size 40 --stimuli 8 --base face.png", "a multiple of 16"),
        ("--size 32 --stimuli 8 --base wide.png", "the base has 40 × 32"),
        ("--size 32 --stimuli 8 --base flat.png", "--no-stretch"),
        ("--size 32 --stimuli 8 --base face.png --base face.png", "used twice"),
        ("--size 32 --stimuli 8 --base face.png --sigma 5", "--noise gabor"),
        ("--size 32 --stimuli 8 --base face.png --scales 3 --before-0-3", "five scales"),
        ("--size 32 --stimuli 8 --base face.png --mask wide.png", "the mask has 40 × 32"),
        ("--size 32 --stimuli 8 --base face.png --images .", "no image here"),
        ("--size 32 --stimuli 8 --base face.png --rdata face.png", "cannot be used with"),
        ("--size 32 --stimuli 8 --base face.png --responses responses.csv", "responses.csv"),
    ] {
        lab.refuses(&format!("import rcicr s --seed 1 {options}"), &[words]);
    }
}
