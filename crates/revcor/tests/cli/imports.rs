//! Trials from elsewhere.

use revcor_core::correlation;
use revcor_core::random::Key;

use crate::lab::Lab;

pub const TRIALS: usize = 600;
pub const IMPORT: &str = "--noise noise.npy --responses responses.csv";

/// Writes 4 × 5 noise and a table. The observer says yes if sample 7 is above 0. Gives the noise.
pub fn write_matrix(lab: &Lab, header: &str, row: impl Fn(usize, bool) -> String) -> Vec<f32> {
    let mut noise = vec![0.0; TRIALS * 20];
    Key::named(1, "import").fill_normal(3.0, &mut noise);
    lab.write_array("noise.npy", &[TRIALS as u64, 4, 5], &noise);
    let rows: String =
        noise.chunks(20).enumerate().map(|(trial, noise)| row(trial, noise[7] > 0.0) + "\n").collect();
    lab.write("responses.csv", format!("{header}\n{rows}"));
    noise
}

pub fn plain_row(_: usize, yes: bool) -> String {
    u8::from(yes).to_string()
}

#[test]
fn codings_and_layouts_give_the_same_image() {
    let lab = Lab::new();
    let image = |study: &str, option: &str| {
        lab.run(&format!("import matrix {study} {IMPORT}{option}"));
        lab.run(&format!("analyze {study}"));
        lab.results(study).map("average", None)
    };
    write_matrix(&lab, "response", plain_row);
    let expected = image("plain", "");
    // The mean of a half normal is σ √(2/π), and the standard error of this difference is 0.15.
    assert!((expected[7] - 2.0 * 3.0 * (2.0 / std::f32::consts::PI).sqrt()).abs() < 0.6);
    assert_eq!(lab.results("plain").map("significant", None)[7], 1.0);

    write_matrix(&lab, "\u{feff}My study\n\nTrial;Response", |trial, yes| {
        format!("{trial};{}\r", if yes { "1,0" } else { "-1" })
    });
    assert_eq!(image("excel", ""), expected);
    write_matrix(&lab, "response", |trial, yes| {
        if yes { ["Yes", "yes"][trial % 2] } else { "no" }.to_owned()
    });
    lab.refuses(&format!("import matrix words {IMPORT}"), &["--positive"]);
    assert_eq!(image("words", " --positive YES"), expected);
    assert!(correlation(&image("opposite", " --positive no"), &expected) < -0.999_99);
}

#[test]
fn rows_without_an_answer_are_dropped_and_the_rest_stay_aligned() {
    let lab = Lab::new();
    write_matrix(&lab, "trial,response", |trial, yes| {
        format!("{trial},{}", if trial % 10 == 0 { "NA".to_owned() } else { plain_row(0, yes) })
    });
    assert!(
        lab.run(&format!("import matrix s {IMPORT}"))
            .contains("540 trials of 1 participant; dropped 60 rows")
    );
    lab.run("analyze s");
    assert!(lab.results("s").map("z", None)[7] > 15.0);
}

#[test]
fn repeated_and_inverted_noise_adds_no_evidence() {
    let lab = Lab::new();
    let noise = write_matrix(&lab, "response", plain_row);
    lab.run(&format!("import matrix once {IMPORT}"));
    let inverted: Vec<f32> = noise.iter().map(|value| -value).collect();
    let all = [noise.clone(), inverted, noise].concat();
    lab.write_array("noise.npy", &[3 * TRIALS as u64, 4, 5], &all);
    lab.write(
        "responses.csv",
        all.chunks(20)
            .fold("response\n".to_owned(), |rows, noise| rows + &plain_row(0, noise[7] > 0.0) + "\n"),
    );
    assert!(lab.run(&format!("import matrix thrice {IMPORT}")).contains("1,200 rows repeat"));
    let [once, thrice] = ["once", "thrice"].map(|study| {
        lab.run(&format!("analyze {study}"));
        lab.results(study).map("z", None)[7]
    });
    // Counted as independent, they would raise z by √3.
    assert!((thrice / once - 1.0).abs() < 0.02, "{once}, {thrice}");
}

#[test]
fn users_text_stays_text() {
    let lab = Lab::new();
    let names = ["007", "7", "<script>x</script>", "../up", "=1+1", "everyone"];
    write_matrix(&lab, "participant,response,note", |trial, yes| {
        format!("{},{},@cmd", names[trial % 6], plain_row(0, yes))
    });
    lab.run(&format!("import matrix s {IMPORT}"));
    lab.run("analyze s");
    let results = lab.results("s");
    assert!(results.entries("participants").iter().map(|entry| &entry["id"]).eq(&names));
    assert!(!results.report().contains("<script>"));
    let files: std::collections::HashSet<_> =
        results.entries("maps").iter().map(|entry| entry["file"].as_str().unwrap()).collect();
    assert!(files.len() == results.entries("maps").len() && files.iter().all(|file| !file.contains("..")));
    lab.run("export s --to csv --out out.csv");
    assert!(lab.read("out.csv").contains("'=1+1") && lab.read("out.csv").contains("'@cmd"));
}

#[test]
fn exported_bubbles_import_to_the_same_maps() {
    let lab = Lab::new();
    lab.run("new bubbles made --size 48x64 --sigma 4");
    lab.run("simulate made --participants 2 --trials 750");
    lab.run("export made --to csv --out trials.csv");
    lab.run("import bubbles back trials.csv --size 48x64 --sigma 4");
    let [made, back] = ["made", "back"].map(|study| {
        lab.run(&format!("analyze {study}"));
        lab.results(study)
    });
    assert_eq!(made.map("z", Some("happy")), back.map("z", Some("happy")));
    assert_eq!(
        [&made, &back].map(|results| results.index["participants"][0]["source"].clone()),
        ["simulated", "human"]
    );

    lab.edit("back", "name = \"happy\"", "name = \"smiling\"");
    lab.run("check back");
    lab.edit("back", "sigma = 4", "sigma = 5");
    lab.refuses("analyze back", &["`noise.sigma` (it was 4.0)", "Undo"]);
    lab.edit("back", "sigma = 5", "sigma = 4");
    lab.edit("back", "name = \"angry\"", "name = \"happy\"");
    lab.refuses("analyze back", &["the list of categories"]);
}

#[test]
fn noise_that_repeats_by_chance_keeps_its_evidence() {
    let lab = Lab::new();
    let mut generator = Key::named(2, "import").generator();
    let noise: Vec<f32> = (0..TRIALS * 4).map(|_| generator.below(2) as f32).collect();
    lab.write_array("noise.npy", &[TRIALS as u64, 4], &noise);
    lab.write(
        "responses.csv",
        noise.chunks(4).fold("response\n".to_owned(), |rows, noise| format!("{rows}{}\n", noise[0])),
    );
    assert!(!lab.run(&format!("import matrix s {IMPORT}")).contains("repeat"));
    lab.run("analyze s");
    // The answer is the first sample, so z is the root of the trial count. Over 16 patterns it would be 4 at most.
    assert!((lab.results("s").map("z", None)[0] - (TRIALS as f32).sqrt()).abs() < 1.0);
}

#[test]
fn one_participants_pedestal_changes_no_map_and_opposite_keys_are_pointed_out() {
    let lab = Lab::new();
    let mut noise = write_matrix(&lab, "response", plain_row);
    // The second participant sees nearly the first one's noise and gives the opposite answers, so the two cancel.
    let (first, second) = noise.split_at_mut(TRIALS * 10);
    second.iter_mut().zip(first).for_each(|(own, other)| *own = *other + 0.1 * *own);
    lab.write_array("noise.npy", &[TRIALS as u64, 4, 5], &noise);
    let rows = noise.chunks(20).enumerate().map(|(trial, noise)| {
        let is_second = trial >= TRIALS / 2;
        format!("{is_second},{}\n", u8::from((noise[7] > 0.0) != is_second))
    });
    lab.write("responses.csv", format!("participant,response\n{}", rows.collect::<String>()));
    lab.run(&format!("import matrix level {IMPORT}"));
    noise[TRIALS * 10..].iter_mut().for_each(|value| *value += 50.0);
    lab.write_array("noise.npy", &[TRIALS as u64, 4, 5], &noise);
    lab.run(&format!("import matrix raised {IMPORT}"));
    let [level, raised] = ["level", "raised"].map(|study| {
        let printed = lab.run(&format!("analyze {study}"));
        assert!(printed.contains("2 of them show one of their own"), "{study}: {printed}");
        crate::lab::read_array(&lab.path(&format!("{study}/results/maps/false-z.npy")))[7]
    });
    assert!(level > 10.0 && (raised / level - 1.0).abs() < 0.02, "{level}, {raised}");
}

#[test]
fn the_usual_names_of_columns_are_recognised_and_a_number_may_be_the_response() {
    let lab = Lab::new();
    write_matrix(&lab, "Subject,Resp,ResponseTime,value", |trial, yes| {
        format!("s{},{},750,3", trial % 2, plain_row(0, yes))
    });
    assert!(lab.run(&format!("import matrix usual {IMPORT}")).contains("600 trials of 2 participants"));
    let first = &crate::responses::trials(&lab, "usual")[0];
    assert_eq!(["rt_s", "ResponseTime", "value"].map(|name| &*first[name]), ["0.75", "750", "3"]);

    write_matrix(&lab, "value", |_, yes| if yes { "2.5" } else { "-7" }.to_owned());
    lab.run(&format!("import matrix numbers {IMPORT}"));
    lab.run("analyze numbers");
    assert!(lab.results("numbers").map("z", None)[7] > 15.0);
}
