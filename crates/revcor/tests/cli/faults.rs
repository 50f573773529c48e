//! Bad input names the place and the fix, and changes nothing.

#[cfg(unix)]
mod interruptions;
mod leftovers;
mod names;
mod replaced;
mod state;

use crate::imports::{IMPORT, TRIALS, plain_row, write_matrix};
use crate::lab::Lab;

#[test]
fn wrong_settings_are_refused() {
    let lab = Lab::new();
    lab.run("new categories s --size 16x16");
    let cases: [(&str, &str, &[&str]); 7] = [
        ("trials =", "trails =", &["study.toml, line 8", "`trails`", "Write `trials`"]),
        ("[staircase]", "[staircaes]", &["`staircaes`", "Write `staircase`"]),
        ("sd = 0.2", "sd = nan", &["[noise]", "`sd` is NaN", "from 0.001 to 10"]),
        ("# exponent", "exponent", &["`exponent` does not apply", "change `kind`"]),
        ("target = 0.75", "target = 75", &["[staircase]", "`target` is 75"]),
        ("images/angry", "../angry", &["outside the study's folder", "Copy it"]),
        ("images/angry", "images/cross", &["cross", "Check the spelling"]),
    ];
    for (old, new, words) in cases {
        let settings = lab.read("s/study.toml");
        lab.edit("s", old, new);
        lab.refuses("simulate s", words);
        lab.write("s/study.toml", settings);
    }
    lab.refuses("simulate s --observer template:laps=0.1", &["`laps`", "Write `lapse`"]);
    lab.refuses("simulate s --observer region:at=99x1", &["within 16 × 16"]);
    lab.refuses("simulate s --participants 99999 --trials 99999", &["20,000,000"]);
    lab.refuses("analyze s", &["no trials", "revcor simulate"]);
    lab.refuses("analyze nowhere", &["no study.toml", "revcor new"]);
    lab.refuses("new bubbles s", &["already holds a study", "another folder"]);
    lab.refuses("demo s", &["already holds a study"]);
    lab.refuses("export s --to images --out s", &["already there"]);
}

#[test]
fn wrong_images_are_refused() {
    let lab = Lab::new();
    lab.write_image("in/a/1.png", (21, 20), 2);
    lab.write_image("in/a/2.png", (20, 20), 2);
    lab.write_image("in/b/1.png", (20, 20), 9);
    lab.refuses("new bubbles deep/s --images in", &["a/1.png: it has 21 × 20", "--size 20x20"]);
    lab.refuses("new bubbles s --images in/a", &["sub-folder"]);
    lab.run("new bubbles s --images in --size 20x20");
    lab.write_image("s/images/b/2.png", (20, 30), 9);
    lab.refuses("check s", &["b/2.png: it has 20 × 30", "same size"]);
    lab.write("in/a/1.png", &std::fs::read(lab.path("in/a/2.png")).unwrap()[..70]);
    lab.refuses("new bubbles t --images in", &["a/1.png", "cut off"]);
}

#[test]
fn wrong_arrays_and_tables_are_refused() {
    let (lab, import) = (Lab::new(), format!("import matrix s {IMPORT}"));
    let mut noise = write_matrix(&lab, "response\n1", plain_row);
    lab.refuses(&import, &["responses.csv: it has 601 rows", "600 trials", "one row for each trial"]);
    write_matrix(&lab, "answer", plain_row);
    lab.refuses(&import, &["`response`", "answer"]);
    write_matrix(&lab, "response,category", |trial, yes| format!("{},{}", plain_row(0, yes), 1 + trial % 2));
    lab.refuses(&import, &["`0`, which `category` never has"]);

    write_matrix(&lab, "response,signal", |trial, yes| format!("{},{}", plain_row(0, yes), trial % 2));
    lab.write_array("one.npy", &[4, 5], &[1.0; 20]);
    lab.refuses(&format!("{import} --signals one.npy"), &["row 3, column `signal`", "no signal 1"]);
    lab.write_array("two.npy", &[2, 4, 5], &[[0.0; 20], [2.0; 20]].concat());
    let stimuli: Vec<f32> =
        noise.iter().enumerate().map(|(i, value)| value + (i / 20 % 2 * 2) as f32).collect();
    lab.write_array("noise.npy", &[TRIALS as u64, 4, 5], &stimuli);
    lab.refuses(&format!("{import} --signals two.npy"), &["whole stimuli", "Subtract"]);
    lab.refuses(&import, &["whole stimuli"]);

    lab.write("noise.npy", &std::fs::read(lab.path("noise.npy")).unwrap()[..5000]);
    lab.refuses(&import, &["noise.npy", "cut off"]);
    noise[20 * 17 + 6] = f32::NAN;
    lab.write_array("noise.npy", &[TRIALS as u64, 4, 5], &noise);
    lab.refuses(&import, &["noise.npy", "[17, 1, 1]", "NaN"]);

    let import = "import bubbles s b.csv --size 10x20 --sigma 2";
    lab.write("b.csv", "participant,correct,x,y\na,1,3 4,5 6\na,0,3 10,5 6\n");
    lab.refuses(import, &["row 3, column `x`", "from 0 to 9", "subtract 1"]);
    lab.write("b.csv", "participant,correct,x,y\na,1,3 4,5");
    lab.refuses(import, &["row 2, column `y`", "cut off"]);
    lab.write("b.csv", "participant,correct,x,y\na,2,3,5");
    lab.refuses(import, &["row 2, column `correct`"]);
}

#[test]
fn a_damaged_store_is_named() {
    let lab = Lab::new();
    lab.run("new categories s --size 8x8");
    lab.run("simulate s");
    let store = std::fs::read(lab.path("s/trials.db")).unwrap();
    lab.write("s/trials.db", &store[..store.len() / 2]);
    lab.refuses("analyze s", &["trials.db", "restore it"]);
}
