//! Paths and names as people have them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;

use unicode_normalization::UnicodeNormalization;

use crate::lab::Lab;
use crate::serve::client::{Server, pairs_study, rows};

const SCRIPT: &str = "<script>x()</script>";

fn hard_names() -> Vec<String> {
    let names = ["../x", "CON", "a:b", "a?b", "dot.", "Ann", "ann", "한", "everyone", "=1+1", SCRIPT];
    names.map(String::from).into_iter().chain(["é".repeat(90) + "1", "é".repeat(90) + "2"]).collect()
}

/// Checks that Windows and macOS could hold these files side by side, and that no name has become code.
#[track_caller]
fn assert_portable(lab: &Lab, folder: &str) {
    let mut seen = HashSet::new();
    for (path, content) in lab.files(folder).into_iter().skip(1) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let is_device = name.split('.').next().unwrap().eq_ignore_ascii_case("con");
        assert!(
            !is_device
                && !name.ends_with(['.', ' '])
                && !name.contains(|letter| "\\:*?\"<>|".contains(letter)),
            "{name}"
        );
        assert!(seen.insert(path.to_str().unwrap().to_uppercase().nfd().collect::<String>()), "{name}");
        let text = String::from_utf8_lossy(&content);
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("html" | "svg") => assert!(!text.contains(SCRIPT), "{name}"),
            _ if name == "survey.txt" => assert!(!text.contains(SCRIPT)),
            Some("csv") => {
                let table =
                    csv::ReaderBuilder::new().has_headers(false).from_reader(&content[..]).into_records();
                table.for_each(|row| {
                    assert!(row.unwrap().iter().all(|cell| !cell.starts_with('=')), "{name}")
                });
            }
            _ => {}
        }
    }
}

#[track_caller]
fn assert_each_map_has_its_own_file(lab: &Lab) {
    let (results, mut files) = (lab.results("s"), HashSet::new());
    results
        .entries("maps")
        .iter()
        .for_each(|map| assert!(files.insert(map["file"].as_str().unwrap()), "{map}"));
    assert_portable(lab, "s");
}

#[test]
fn people_groups_and_bases_of_any_name_get_files_of_their_own() {
    let (lab, names) = (Lab::new(), hard_names());
    lab.write_image("face.png", (16, 16), 4);
    let bases: String =
        [&names[2], &names[3], &names[5]].map(|name| format!(" --base {name}=face.png")).concat();
    lab.run(&format!("import rcicr s --seed 1 --size 16 --scales 2 --stimuli 6 --label ../up{bases}"));
    let mut table = "participant,base,stimulus,response,group\n".to_owned();
    for (place, name) in names.iter().enumerate() {
        for row in 0..12 {
            let (base, response) = (["Ann", "a:b"][row / 6], [1, -1][(row * place / 3 + row) % 2]);
            let group = ["CON", "../x", "=1+1", SCRIPT, "base"][place % 5];
            table += &format!("{name},{base},{},{response},{group}\n", row % 6 + 1);
        }
    }
    lab.write("in.csv", table);
    lab.run("import responses s in.csv");
    lab.run("analyze s --by group --rcicr-arrays");
    assert_eq!(lab.results("s").entries("participants").len(), names.len());
    assert_each_map_has_its_own_file(&lab);
    for format in ["images", "ratings", "jspsych", "qualtrics"] {
        lab.run(&format!("export s --to {format} --out out/{format}"));
    }
    lab.run("export s --to csv --out out/trials.csv");
    assert_portable(&lab, "out");
    assert_eq!(lab.files("out/images").len(), 2 + 3 * 6 * 2);
}

#[test]
fn categories_and_groups_of_any_name_get_files_of_their_own() {
    let lab = Lab::new();
    (0..4).for_each(|category| lab.write_image(&format!("in/c{category}/con.png"), (10, 10), category));
    lab.run("new categories s --images in --trials 40 --seed 1");
    for (category, name) in ["../x", SCRIPT, "=1+1", "a"].iter().enumerate() {
        lab.edit("s", &format!("name = \"c{category}\""), &format!("name = \"{name}\""));
    }
    // One group is called as a category is.
    for group in ["a", "=1+1"] {
        lab.run(&format!("simulate s --participants 3 --group {group}"));
    }
    lab.run("analyze s --by group");
    assert_each_map_has_its_own_file(&lab);
    lab.run("export s --to images --out out --participant ../CON");
    assert_portable(&lab, "out");
}

#[test]
fn people_who_join_under_any_name_stay_apart() {
    let (lab, names) = (pairs_study(2, ""), hard_names());
    let server = Server::start(&lab);
    (1..).zip(&names).for_each(|(key, name)| drop(server.join(key, name).run_to(2)));
    lab.write("out/sessions.csv", server.download("sessions.csv"));
    assert_eq!(rows(lab.read("out/sessions.csv").as_bytes()).len(), names.len());
    assert_portable(&lab, "out");
    lab.run("remove s --participant Ann --participant =1+1");
    assert_eq!(rows(&server.download("trials.csv")).len(), 2 * (names.len() - 2));
}

#[test]
fn every_command_takes_a_path_with_spaces_and_other_scripts() {
    let mut folder = OsString::from("my 顔 é#%41 & ش");
    #[cfg(target_os = "linux")]
    folder.push(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xe9?"));
    let (lab, folder) = (Lab::new(), PathBuf::from(folder));
    lab.write_image("plain/face.png", (16, 16), 4);
    lab.write("plain/in.csv", "participant,stimulus,response\np1,1,1\np1,2,-1\np2,1,1\np2,2,1\n");
    std::fs::rename(lab.path("plain"), lab.path("").join(&folder)).unwrap();
    let command = |words: &str| {
        let (name, rest) = words.split_once(' ').unwrap();
        let mut command = lab.command(name);
        let word = |word: &str| {
            word.strip_prefix("./").map_or(word.into(), |name| folder.join(name).into_os_string())
        };
        command.args(rest.split(' ').map(word));
        command
    };
    let exports = ["csv", "images", "ratings", "jspsych", "psychopy", "qualtrics"];
    let exports = exports.map(|format| format!("export ./s --to {format} --out ./{format}"));
    let others = [
        "new two-image ./s --base ./face.png --mask ./face.png --trials 4",
        "check ./s",
        "simulate ./s",
        "import responses ./s ./in.csv",
        "import rcicr ./r --seed 1 --size 16 --scales 2 --stimuli 2 --base ./face.png --responses ./in.csv",
        "analyze ./s",
        "remove ./s --participant p2",
    ];
    for words in others.into_iter().chain(exports.iter().map(String::as_str)) {
        let output = command(words).output().unwrap();
        assert!(output.status.success(), "{words}: {output:?}");
    }
    assert!(Server::of(command("serve ./s --port 0")).download("trials.db").starts_with(b"SQLite"));
}
