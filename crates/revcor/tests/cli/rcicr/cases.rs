//! Everything that the real rcicr gave for the cases in `data/rcicr`.

use std::path::Path;

use revcor_core::Twister;
use serde_json::Value;

use super::{assert_stimuli, levels};
use crate::lab::{Lab, read_array};

fn read_doubles(path: &Path) -> Vec<f64> {
    npyz::NpyFile::new(std::io::BufReader::new(std::fs::File::open(path).unwrap()))
        .unwrap()
        .into_vec()
        .unwrap()
}

/// The numbers in one column of a table, in the rows that start with `start`.
fn column(table: &str, start: &str, column: usize) -> Vec<f64> {
    let rows = table.lines().skip(1).filter(|row| row.starts_with(start));
    rows.map(|row| row.split(',').nth(column).unwrap().parse().unwrap()).collect()
}

/// Within 1e-6 of the expected range, and missing in the same places.
#[track_caller]
fn assert_close(found: impl IntoIterator<Item: Into<f64>>, expected: &[f64], what: &str) {
    let found: Vec<f64> = found.into_iter().map(Into::into).collect();
    let [low, high] = [f64::min, f64::max].map(|pick| expected.iter().copied().reduce(pick).unwrap());
    assert_eq!(found.len(), expected.len(), "{what}");
    for (found, expected) in found.iter().zip(expected) {
        let is_close = (found - expected).abs() <= 1e-6 * (high - low) || found.is_nan() && expected.is_nan();
        assert!(is_close, "{what}: {found} is not {expected}");
    }
}

/// Imports `file` and the responses of `case`, and compares the stimuli and every result with rcicr's.
fn matches_rcicr(case: &str, file: &str) {
    let Some(lab) = Lab::with_shared_data() else { return };
    let case = format!("data/rcicr/{case}");
    let facts: Value = serde_json::from_str(&lab.read(&format!("{case}/case.json"))).unwrap();
    let base = facts["analysed_base"].as_str().unwrap();
    let printed = lab.run(&format!(
        "import rcicr s --rdata data/rcicr/{file}/study.Rdata --images {case}/stimuli \
         --responses {case}/responses.csv --base-name {base}"
    ));
    assert!(!lab.path("s/parameters.npy").exists() && !printed.contains("the patches in"));
    assert_stimuli(&lab, "s", &format!("{case}/stimuli"), u8::from(case.contains("legacy")));
    let expected = |name: &str| read_doubles(&lab.path(&format!("{case}/expected/{name}.npy")));
    assert_eq!(read_doubles(&lab.path(&format!("s/images/{base}.npy"))), expected("base"));

    lab.run("analyze s --scaling autoscale,independent,matched,constant --rcicr-arrays --zmap quick,t-test");
    let stem = if facts["bases"].as_array().unwrap().len() > 1 { format!("-{base}") } else { String::new() };
    let ours = |name: &str| lab.path(&format!("s/results/rcicr/{}", name.replace('*', &stem)));
    for (own, theirs) in [
        ("people/p1*-ci", "ci"),
        ("people/p1*-scaled-independent", "scaled_independent"),
        ("people/p1*-scaled-matched", "scaled_matched"),
        ("people/p1*-scaled-constant", "scaled_constant_0.1"),
        ("people/p1*-scaled-autoscale", "scaled_autoscale"),
        ("people/p1*-combined-independent", "combined_independent"),
        ("people/p1*-z-quick-uncorrected", "zmap_quick_sigma3"),
        ("people/p1*-z-t-test-uncorrected", "zmap_ttest"),
        ("everyone-mean*-ci", "group_ci"),
        ("everyone-mean*-z-t-test-uncorrected", "group_zmap_ttest"),
        ("everyone-pooled*-ci", "pooled_ci"),
    ] {
        assert_close(read_array(&ours(&format!("{own}.npy"))), &expected(theirs), theirs);
    }
    let results = lab.results("s");
    assert_close(read_array(&lab.path("s/results/maps/p1-average.npy")), &expected("ci"), "p1's average");
    assert_close(
        read_array(&lab.path("s/results/maps/everyone-average.npy")),
        &expected("group_ci"),
        "everyone's average",
    );
    assert_eq!(
        levels(&ours("people/p1*-ci-independent.png")),
        levels(&lab.path(&format!("{case}/expected/ci_first.png")))
    );
    let opposite = expected("scaled_autoscale").into_iter().zip(expected("base"));
    let opposite = opposite.map(|(scaled, base)| (255.0 * (1.0 - scaled + base) / 2.0 + 0.5) as u8);
    assert_eq!(levels(&ours("people/p1*-anti-autoscale.png")), Vec::from_iter(opposite));
    assert_close(
        column(&lab.read("s/results/rcicr/cumulative_correlation.csv"), "p1,", 3),
        &column(&lab.read(&format!("{case}/expected/cumulative_correlation.csv")), "", 1),
        "cumulative correlation",
    );

    // rcicr 1.3 builds two cases' references from noise that was not shown, and one for trials that were not done.
    let shown = std::fs::read_to_string(lab.path(&format!("{case}/infoval_saved_noise.json"))).ok();
    let infovals = shown.as_ref().map_or(facts.clone(), |shown| serde_json::from_str(shown).unwrap());
    let is_complete = !case.contains("repeated");
    for person in results.entries("participants") {
        let id = person["id"].as_str().unwrap();
        let norm = column(&lab.read("s/results/rcicr/infoval.csv"), &format!("{id},"), 4)[0];
        assert!((norm - facts["ci_norm"][id].as_f64().unwrap()).abs() < 1e-12);
        let gap = person["infoval"].as_f64().unwrap() - infovals["infoval"][id].as_f64().unwrap();
        assert!(gap.abs() < 1e-9 || !is_complete, "{id}: {gap}");
    }
    if is_complete && shown.is_none() {
        assert_close(read_array(&ours("reference_norms*.npy")), &expected("reference_norms"), "reference");
    }

    lab.run(&format!(
        "import rcicr m --rdata data/rcicr/{file}/study.Rdata --mask {case}/mask.png \
         --responses {case}/responses.csv --base-name {base} --where participant=p1"
    ));
    lab.run("analyze m --scaling independent --rcicr-arrays");
    let masked = read_array(&lab.path(&format!("m/results/rcicr/people/p1{stem}-scaled-independent.npy")));
    assert_close(masked, &expected("masked_scaled_independent"), "masked");
}

macro_rules! cases {
    ($($test:ident: $case:literal),*) => {$(
        #[test]
        fn $test() {
            matches_rcicr($case, $case);
        }
    )*};
}

cases! {
    sinusoid_default: "sinusoid_default",
    gabor: "gabor",
    three_scales: "nscales3",
    bases_with_shared_noise: "multi_base_shared",
    bases_with_separate_noise: "multi_base_independent",
    repeated_stimuli: "repeated_stimuli",
    version_0_2_6: "legacy_0.2.6",
    version_0_3_2: "legacy_0.3.2.1",
    version_0_3_4_without_sigma: "legacy_0.3.4.1_gabor"
}

#[test]
fn a_file_that_infoval_rewrote() {
    matches_rcicr("nscales3", "rdata_after_infoval");
}

#[test]
fn pixels_that_are_too_bright_wrap_to_black() {
    let Some(lab) = Lab::with_shared_data() else { return };
    lab.run("import rcicr s --rdata data/rcicr/overflow/study.Rdata --images data/rcicr/overflow/stimuli");
    assert_stimuli(&lab, "s", "data/rcicr/overflow/stimuli", 0);
}

#[test]
fn published_pairs_come_back_from_their_seed_without_a_base() {
    let Some(lab) = Lab::with_shared_data() else { return };
    let options = "--size 512 --stimuli 350 --images data/rcicr/published_stimuli";
    lab.refuses(
        &format!("import rcicr s --seed 1 {options}"),
        &["They fit --seed 2022 --noise sinusoid --scales 5"],
    );
    assert!(lab.run(&format!("import rcicr s --seed 2022 {options}")).contains("Recovered the base `avg`"));
    assert_stimuli(&lab, "s", "data/rcicr/published_stimuli", 0);
}

#[test]
fn uniform_numbers_are_those_of_r() {
    let Some(lab) = Lab::with_shared_data() else { return };
    for seed in [1, 42, 20_240_229, 0, -77] {
        let mut twister = Twister::new(seed);
        let drawn: Vec<f64> = (0..20).map(|_| twister.uniform()).collect();
        assert_eq!(drawn, column(&lab.read("data/rcicr/r_runif.csv"), &format!("{seed},"), 2));
    }
}
