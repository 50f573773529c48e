//! One template or several, and the other parts of Gold, Cohen & Shiffrin (2006).

use revcor_core::{Key, correlation};

use crate::lab::{Lab, Results};

fn test_p(results: &Results) -> f64 {
    results.overall("tests", "several_templates", None)["p"].as_f64().unwrap()
}

/// The lowest correlation of a true template with its best match among the recovered ones.
fn worst_match(results: &Results, truths: &[Vec<f32>]) -> f64 {
    let mean = |i: usize| truths.iter().map(|truth| truth[i]).sum::<f32>() / truths.len() as f32;
    let best = |truth: &Vec<f32>| {
        let centred: Vec<f32> = truth.iter().enumerate().map(|(i, value)| value - mean(i)).collect();
        results.maps("template").iter().map(|template| correlation(template, &centred)).fold(-1.0, f64::max)
    };
    truths.iter().map(best).fold(1.0, f64::min)
}

#[test]
fn the_reproduction_agrees_with_an_independent_implementation() {
    const RUNS: f64 = 4.0;
    let lab = Lab::new();
    lab.run("reproduce gold2006 paper --runs 4");
    // Means and standard deviations of 400 runs in NumPy, rounded to two decimals.
    let expected = [
        ("squares.ratio.prototype", 1.00, 0.03),
        ("squares.ratio.multiple", 1.87, 0.06),
        ("squares.ratio.multiple_at_77.7", 2.51, 0.10),
        ("squares.ratio.multiple_noise_0.79", 2.50, 0.12),
        ("squares.ratio.max", 2.75, 0.13),
        ("squares.diagnostic.prototype", 0.0, 0.0),
        ("squares.diagnostic.multiple", 135.0, 0.0),
        ("squares.diagnostic.multiple_noise_0.79", 113.1, 4.2),
        ("gabors.ratio.high.prototype", 1.00, 0.03),
        ("gabors.ratio.high.multiple", 1.84, 0.05),
        ("gabors.ratio.low.multiple", 1.47, 0.03),
        ("gabors.linear_ratio.low.multiple", 1.74, 0.05),
    ];
    let results = lab.results("paper");
    let value = |name: &str| {
        results.entries("findings").iter().find(|entry| entry["name"] == name).unwrap()["value"]
            .as_f64()
            .unwrap()
    };
    for (name, mean, sd) in expected {
        assert!((value(name) - mean).abs() <= 0.005 + 4.0 * sd / RUNS.sqrt(), "{name}: {}", value(name));
    }
    // The single rule's threshold is Φ⁻¹(0.71) / 10.
    assert!((value("squares.contrast.prototype") / 0.055_338 - 1.0).abs() < 0.003);
    assert!((value("squares.contrast.multiple") / 0.0510 - 1.0).abs() < 0.004);
    // The signal's own are 0.63 octaves and 24°, and its neighbour in frequency trims the first.
    assert!((0.4..0.75).contains(&value("gabors.bandwidth_octaves.high.prototype")));
    assert!((18.0..30.0).contains(&value("gabors.bandwidth_degrees.high.multiple")));
    lab.run("check paper/gabors");
    lab.refuses("reproduce gold2006 paper", &["already holds results"]);
}

#[test]
fn the_squares_tell_one_template_from_several() {
    let lab = Lab::new();
    lab.run("new gold2006-squares s --seed 1");
    lab.run("simulate s --observer template:rule=single --trials 2000");
    assert!(lab.run("analyze s").contains("One template for each category is enough"));
    let results = lab.results("s");
    assert_eq!(
        [
            results.measure("log_likelihood_less_best", Some("single")).0,
            results.measure("templates_per_category", None).0
        ],
        [0.0, 1.0]
    );

    assert!(
        lab.run("simulate s --participants 2 --trials 1000 --accuracy 0.71 --replace")
            .contains("contrast 0.069")
    );
    assert!(lab.run("analyze s").contains("the way that several templates predict"));
    let results = lab.results("s");
    let squares: Vec<Vec<f32>> =
        (0..4).map(|j| (0..64).map(|i| f32::from(i / 32 * 2 + i % 8 / 4 == j)).collect()).collect();
    assert!(worst_match(&results, &squares) > 0.9 && results.maps("template_sd").len() >= 4);
    assert_eq!(results.measure("log_likelihood_less_best", Some("multiple")).0, 0.0);
    let (ratio, sd) = results.measure("ratio", Some("single"));
    // Between runs of 16,000 trials the ratio's SD is 0.03, so here it is near 0.1.
    assert!((ratio - 1.0).abs() < 0.4 && (0.05..0.2).contains(&sd), "{ratio} ± {sd}");
    assert!(results.measure("ratio", Some("multiple")).0 > 1.8);

    lab.run("export s --to images --out shown --trials 1");
    assert_eq!(image::open(lab.path("shown/sim1-0001.png")).unwrap().width(), 160);
}

#[test]
fn data_that_cannot_answer_get_an_explanation() {
    let lab = Lab::new();
    lab.run("new gold2006-squares s --seed 1");
    let cases = [
        ("--trials 12", "needs at least 30"),
        ("--trials 200 --observer blind:bias=100", "the same response"),
        ("--trials 60 --observer blind", "cannot tell"),
        ("--trials 400 --accuracy 0.995", "several"),
    ];
    for (options, words) in cases {
        lab.run(&format!("simulate s --replace {options}"));
        let (printed, results) = (lab.run("analyze s"), lab.results("s"));
        assert!(printed.contains(words), "{printed}");
        let text: String = results
            .report()
            .split("base64,")
            .map(|part| part.split_once('"').map_or(part, |parts| parts.1))
            .collect();
        assert!(
            !text.contains("NaN")
                && results.entries("measures").iter().all(|entry| entry["value"].is_number())
        );
    }
    assert!(lab.results("s").report().contains("had no errors"));
}

/// Three categories of two pulses on a line, in smooth noise with a pedestal, at a contrast that varies.
fn write_pulses(lab: &Lab, several: bool) -> Vec<Vec<f32>> {
    const SAMPLES: usize = 40;
    let pulses: Vec<Vec<f32>> = (0..6)
        .map(|j| (0..SAMPLES).map(|i| (-(i as f32 - 5.0 - 6.0 * j as f32).powi(2) / 8.0).exp()).collect())
        .collect();
    let (mut chance, mut noise, mut table) =
        (Key::named(3, "pulses").generator(), Vec::new(), "response,category,signal,contrast\n".to_owned());
    for _ in 0..3000 {
        let white: Vec<f32> = (0..=SAMPLES).map(|_| chance.normal() as f32).collect();
        let row: Vec<f32> = white.windows(2).map(|pair| 7.0 + pair[0] + 0.5 * pair[1]).collect();
        let (shown, contrast) = (chance.below(6), 1.0 + chance.uniform() as f32);
        let matched = |j: usize| {
            (0..SAMPLES).map(|i| pulses[j][i] * (row[i] - 7.0 + contrast * pulses[shown][i])).sum::<f32>()
        };
        let felt: Vec<f32> = (0..3).map(|k| if several { matched(k).max(matched(k + 3)) } else { matched(k) + matched(k + 3) } + chance.normal() as f32).collect();
        let answer = (0..3).max_by(|&a, &b| felt[a].total_cmp(&felt[b])).unwrap();
        table += &format!("{answer},{},{shown},{contrast}\n", shown % 3);
        noise.extend(row);
    }
    lab.write_array("noise.npy", &[3000, SAMPLES as u64], &noise);
    lab.write_array("signals.npy", &[6, SAMPLES as u64], &pulses.concat());
    lab.write("responses.csv", table);
    pulses
}

#[test]
fn imported_trials_of_another_task_are_tested_with_or_without_their_signals() {
    let lab = Lab::new();
    let analysed = |study: &str, option: &str| {
        lab.run(&format!("import matrix {study} --noise noise.npy --responses responses.csv{option}"));
        lab.run(&format!("analyze {study}"));
        lab.results(study)
    };
    let pulses = write_pulses(&lab, true);
    let results = analysed("known", " --signals signals.npy");
    assert!(
        test_p(&results) < 1e-6 && worst_match(&results, &pulses) > 0.8,
        "{}",
        worst_match(&results, &pulses)
    );
    let results = analysed("unknown", "");
    assert!(
        test_p(&results) < 0.01
            && results.overall("tests", "several_templates", None)["method"]
                .as_str()
                .unwrap()
                .contains("omnibus")
    );
    write_pulses(&lab, false);
    assert!(test_p(&analysed("one", " --signals signals.npy")) > 0.001);
}

#[test]
fn the_exemplar_observer_learns_from_feedback_alone() {
    let lab = Lab::new();
    lab.run("new gold2006-squares s --seed 1");
    lab.edit("s", "rule = \"up-down\"", "rule = \"fixed\"");
    lab.edit("s", "start = 0.3", "start = 0.12");
    let accuracy = |memory: usize| {
        lab.run(&format!("simulate s --replace --observer exemplar:internal_noise=0,memory={memory}"));
        lab.run("analyze s");
        lab.results("s").entries("participants")[0]["accuracy"].as_f64().unwrap()
    };
    // Accuracy over 4,000 trials has a standard error under 0.008.
    assert!(accuracy(4) + 0.05 < accuracy(4000));
    assert!(test_p(&lab.results("s")) < 0.001);
    lab.refuses("simulate s --observer exemplar --accuracy 0.7", &["staircase"]);
    lab.refuses(
        "simulate s --observer template:lapse=0.5 --accuracy 0.9",
        &["`accuracy` is 0.9", "to 0.749"],
    );
}

#[test]
fn noise_in_a_subspace_gives_the_weights_of_its_basis() {
    let lab = Lab::new();
    let basis: Vec<f32> = (1..=6)
        .flat_map(|k| {
            (0..12 * 16).map(move |i| (k as f32 * (i % 16) as f32 * std::f32::consts::PI / 8.0).cos())
        })
        .collect();
    lab.write_array("blank.npy", &[12, 16], &[0.0; 192]);
    lab.write_array("template.npy", &[12, 16], &basis[2 * 192..3 * 192]);
    lab.run("new categories s --base blank.npy --seed 1");
    lab.write_array("s/images/basis.npy", &[6, 12, 16], &basis);
    lab.edit("s", "kind = \"white\"", "kind = \"subspace\"\nbasis = \"images/basis.npy\"");
    lab.run("simulate s --observer template:file=template.npy");
    lab.run("analyze s");
    let results = lab.results("s");
    assert_eq!(results.map("weights_significant", None), [0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    let (weights, average) = (results.map("weights", None), results.map("average", None));
    let rendered: Vec<f32> =
        (0..192).map(|i| (0..6).map(|k| weights[k] * basis[k * 192 + i]).sum()).collect();
    assert!(correlation(&rendered, &average) > 0.9999);
}

#[test]
fn a_study_of_features_names_those_that_were_used() {
    let lab = Lab::new();
    lab.run("new features s --seed 1 --trials 1000");
    lab.run("check s");
    lab.run("simulate s");
    assert!(lab.run("analyze s").contains("Significant features: aspect and curvature."));
    assert_eq!(lab.results("s").index["features"][2], "curvature");
    lab.run("export s --to images --out shown --trials 2");
    assert!(lab.read("shown/stimuli.csv").contains("contrast,size,aspect,curvature"));
    assert_eq!(image::open(lab.path("shown/sim1-0002.png")).unwrap().height(), 256);

    lab.edit("s", "{ curvature = 1,", "{ curvatur = 1,");
    lab.refuses("check s", &["`curvatur` is not a [[feature]]", "Write `curvature`"]);
}

#[test]
fn one_template_on_a_base_that_clips_is_not_rejected() {
    let lab = Lab::new();
    lab.run("new gold2006-squares s --seed 1");
    image::GrayImage::from_pixel(8, 8, [235].into()).save(lab.path("s/images/base.png")).unwrap();
    lab.edit(
        "s",
        "[task]\n",
        "[analysis]\ntemplates_for_each = false\n\n[task]\nbase = \"images/base.png\"\n",
    );
    lab.run("simulate s --participants 8 --trials 3000 --observer template:rule=single");
    lab.run("analyze s");
    // Without an allowance for the clipping, z is near −8.
    assert!(test_p(&lab.results("s")) > 0.001);
}

#[test]
fn samples_in_different_units_count_alike() {
    const TRIALS: usize = 3000;
    // Rows far apart, and a fall too gradual to be told from fading without the answers.
    let units: [fn(usize) -> f32; 2] = [|i| if i < 8 { 100.0 } else { 0.015 }, |i| 0.6f32.powi(i as i32)];
    for (case, unit) in units.into_iter().enumerate() {
        let (lab, mut chance) = (Lab::new(), Key::named(1, "units").generator());
        let (mut noise, mut table) = (Vec::new(), "response,category,signal,contrast\n".to_owned());
        // Each category has a member of four samples in each row, and the observer has a template for each.
        let members = [0..4, 8..12, 4..8, 12..16];
        for _ in 0..TRIALS {
            let (row, shown) = ([(); 16].map(|()| chance.normal() as f32), chance.below(4));
            let [a, b, c, d] = [0, 1, 2, 3].map(|member| {
                row[members[member].clone()].iter().sum::<f32>() / 2.0 + 2.0 * f32::from(member == shown)
            });
            let answer = c.max(d) + chance.normal() as f32 > a.max(b);
            table += &format!("{},{},{shown},1\n", u8::from(answer), shown / 2);
            noise.extend((0..16).map(|i| row[i] * unit(i)));
        }
        let signals =
            members.map(|member| Vec::from_iter((0..16).map(|i| f32::from(member.contains(&i)) * unit(i))));
        lab.write_array("noise.npy", &[TRIALS as u64, 2, 8], &noise);
        lab.write_array("signals.npy", &[4, 2, 8], &signals.concat());
        lab.write("responses.csv", table);
        lab.run("import matrix s --noise noise.npy --responses responses.csv --signals signals.npy");
        lab.run("analyze s");
        let (results, case) = (lab.results("s"), format!("case {case}"));
        // Each member's weights have a z of about 12 together, so the ratio of two varies by 0.12.
        let estimate = results.map("estimate", None);
        let weights = Vec::from_iter(estimate.chunks(4).map(|member| member.iter().sum::<f32>()));
        assert!(
            (0..2).all(|category| (weights[category + 2] / weights[category] - 1.0).abs() < 0.45),
            "{case}: {weights:?}"
        );
        assert!(
            results.measure("held_out_estimate", None).0 > results.measure("held_out_plain", None).0,
            "{case}"
        );
        assert!(
            test_p(&results) < 1e-4 && results.report().contains("one standard deviation of its sample"),
            "{case}"
        );
    }
}

#[test]
fn a_template_for_each_of_four_features_is_found() {
    let lab = Lab::new();
    lab.run("new features s --seed 1 --trials 1500");
    lab.edit("s", "{ curvature = 1, aspect = 0.5 }", "{ curvature = 1 }, { aspect = 1 }");
    lab.edit("s", "{ curvature = -1, aspect = -0.5 }", "{ tilt = 1 }, { size = 1 }");
    lab.run("simulate s --observer template:rule=multiple");
    lab.run("analyze s");
    let results = lab.results("s");
    assert!(test_p(&results) < 1e-6 && results.report().contains("no test can tell the two apart"));
}
