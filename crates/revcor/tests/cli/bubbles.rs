//! Classic, TD and multi-scale Bubbles.

use serde_json::Value;

use crate::lab::{Lab, Results};

const SMALL: &str = "--size 60x90 --seed 1";

fn named<'a>(results: &'a Results, list: &str, name: &str) -> Vec<&'a Value> {
    results.entries(list).iter().filter(|entry| entry["name"] == name).collect()
}

/// The values of one column of the exported trials.
fn column(lab: &Lab, table: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(lab.path(table)).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|row| row.unwrap()[index].to_owned()).collect()
}

#[test]
fn people_take_turns_at_which_method_comes_first_and_both_are_reported() {
    let lab = Lab::new();
    lab.run(&format!("new wang2011 s {SMALL}"));
    lab.run("simulate s --participants 2");
    lab.run("export s --to csv --out trials.csv");
    let mut parts = column(&lab, "trials.csv", "method");
    parts.dedup();
    assert_eq!(parts, ["uniform", "classic", "td", "uniform", "td", "classic"]);

    lab.run("analyze s");
    let results = lab.results("s");
    assert!(results.signal_p() < 0.01);
    let stops = named(&results, "measures", "trials_to_stop");
    assert!(stops.len() >= 8 && stops.iter().all(|stop| stop["comparison"] == "td"));
    assert!(results.report().contains("magenta for both"));
    let giveaway = |method| results.measure("giveaway_by_place", Some(method)).0;
    assert!(giveaway("classic") < 0.23 && giveaway("td") > 0.23);
}

#[test]
fn the_papers_own_td_gives_regions_and_no_significance() {
    let lab = Lab::new();
    lab.run(&format!("new wang2011-td s {SMALL}"));
    lab.edit("s", "uniform_repeats = 10", "uniform_repeats = 0");
    lab.run("simulate s");
    lab.run("analyze s");
    let results = lab.results("s");
    assert!(named(&results, "maps", "significant").is_empty() && results.entries("tests").is_empty());
    assert!(named(&results, "maps", "paper_regions").len() >= 5);
}

#[test]
fn failed_practice_ends_the_session_and_impossible_targets_are_refused() {
    let lab = Lab::new();
    lab.run(&format!("new wang2011-classic s {SMALL}"));
    let printed = lab.run("simulate s --observer blind");
    assert!(printed.contains("of 100 trials") && printed.contains("failed the practice"), "{printed}");
    lab.run("analyze s");
    assert!(lab.read("s/results/tables/participants.csv").contains("sim1,simulated,blind,100,"));
    lab.edit("s", "target = 0.75", "target = 0.2");
    lab.refuses("check s", &["episodes", "no better than guessing"]);
}

#[test]
fn only_the_band_that_the_observer_uses_is_marked() {
    let lab = Lab::new();
    lab.run("new bubbles s --size 64x64 --bands 3 --sigma 3 --trials 3000 --seed 1");
    lab.run("simulate s --observer region:at=20x40,radius=5,band=2");
    lab.run("analyze s");
    let results = lab.results("s");
    let pooled = named(&results, "maps", "significant").into_iter();
    let pooled = pooled.filter(|map| map["participant"].is_null() && map["category"].is_null());
    let marks = pooled.map(|map| {
        crate::lab::read_array(&lab.path(&format!("s/results/{}", map["file"].as_str().unwrap())))
            [40 * 64 + 20]
    });
    assert_eq!(marks.collect::<Vec<_>>(), [0.0, 1.0, 0.0]);
}

#[test]
fn the_reproduction_scores_both_ways() {
    let lab = Lab::new();
    for (category, corner) in [("a", 2), ("b", 12), ("c", 22), ("d", 17)] {
        lab.write_image(&format!("in/{category}/1.png"), (32, 32), corner);
    }
    let printed = lab.run("reproduce wang2011 out --images in --runs 2");
    assert!(printed.contains("On the paper's measure") && printed.contains("with the truth"), "{printed}");
    let report = lab.read("out/results/report.html");
    assert!(report.contains("lattice shortcut") && !report.contains("NaN"));
}
