//! `revcor remove`.

use serde_json::json;

use super::client::{Server, assert_whole, staircase_study, trials};
use crate::lab::Lab;

const NAME: &str = "leaver5f3a";
const REPLY: &str = "a private remark";

/// The files that hold any of the leaver's text or times, or are named after them.
fn traces(lab: &Lab) -> Vec<String> {
    let marks: [&[u8]; 4] = [NAME.as_bytes(), REPLY.as_bytes(), b"1234567891", &777.25f64.to_be_bytes()];
    let has_trace =
        |bytes: &[u8]| marks.iter().any(|mark| bytes.windows(mark.len()).any(|part| part == *mark));
    let files = lab.files("s").into_iter().map(|(path, content)| (path.display().to_string(), content));
    files
        .filter(|(path, content)| has_trace(path.as_bytes()) || has_trace(content))
        .map(|(path, _)| path)
        .collect()
}

#[test]
fn nothing_of_a_removed_participant_is_left_even_while_others_run() {
    let lab = staircase_study(150, "[[run.question]]\nname = 'remarks'\ntext = '?'");
    let server = Server::start(&lab);
    let (stayer, leaver) = (server.join(1, "stayer"), server.join(2, NAME));
    let mut state = leaver.sync(&[]);
    for number in 1..=100 {
        let tag = &state["trials"][0]["tag"];
        let answer = json!({ "trial": number, "tag": tag, "response": number % 2, "seconds": 777.25, "unix_s": 1_234_567_891 });
        state = leaver.sync(&[answer]);
        stayer.run_to(number);
    }
    for remarks in [REPLY.to_owned(), format!("{REPLY}, which is kept apart")] {
        leaver.post("sync", &json!({ "replies": { "remarks": remarks } }));
    }
    lab.run("analyze s");
    lab.run("export s --to images --out shown --trials 3");
    lab.write("s/.download-unfinished-1/file", server.download("trials.csv"));
    lab.write("s/results/notes.txt", "mine");
    assert_eq!(server.experimenter().get("images").1["figures"][0]["caption"], "200 trials.");
    let (kept, before) = (trials(&lab, "stayer"), traces(&lab));
    assert!(
        ["trials.db-wal", "results/report.html"].iter().all(|file| before.contains(&file.to_string())),
        "{before:?}"
    );

    let printed = lab.run(&format!("remove s --participant {NAME}"));
    assert!(printed.contains("100 trials") && printed.contains("notes.txt"), "{printed}");
    assert_eq!(traces(&lab), [""; 0]);
    assert!(
        !lab.path("s/results/maps").read_dir().unwrap().any(|_| true)
            && lab.read("s/results/notes.txt") == "mine"
    );
    assert_eq!(trials(&lab, "stayer"), kept);
    assert_eq!(server.experimenter().get("images").1["figures"][0]["caption"], "100 trials.");

    // The next to join gets the leaver's row number, but neither their place nor their key.
    assert_eq!(server.join(3, "next").sync(&[])["answered"], 0);
    assert_eq!(leaver.post("sync", &json!({})).0, 401);
    stayer.run_to(150);
    assert_whole(&lab, "stayer", 150);
    lab.run("analyze s");
    assert_eq!(traces(&lab), [""; 0]);
}

#[test]
fn a_wrong_name_removes_nobody() {
    let lab = staircase_study(5, "");
    Server::start(&lab).join(1, "anna").run_to(5);
    lab.run("simulate s");
    lab.refuses("remove s --participant anna --participant ana", &["no person `ana`", "Write `anna`"]);
    lab.refuses("remove s --participant sim1", &["--replace"]);
    // With its last person gone, the design is free again.
    lab.run("remove s --participant anna");
    lab.edit("s", "sd = 0.2", "sd = 0.3");
    lab.run("check s");
}
