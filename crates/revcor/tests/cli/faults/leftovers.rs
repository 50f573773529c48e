//! The states that only a rare moment gives, made on purpose.

use std::sync::Once;

use revcor::{Context, Event, Monitor};

use super::state::scratch;
use crate::fixtures::lab_with;
use crate::lab::{Lab, request};

/// Runs `act` once the command has begun its first long step.
fn during(lab: &Lab, command: &str, act: impl Fn() + Sync) -> revcor::Result<()> {
    struct Meanwhile<F>(Once, F);
    impl<F: Fn() + Sync> Monitor for Meanwhile<F> {
        fn receive(&self, event: Event<'_>) {
            if let Event::Started { .. } = event {
                self.0.call_once(&self.1);
            }
        }
    }
    let word = |word: &str| word.strip_prefix("./").map_or(word.into(), |name| lab.path(name).into());
    let monitor = Meanwhile(Once::new(), act);
    let context = Context { monitor: &monitor, ..Context::default() };
    let outcome =
        revcor::in_pool(|| revcor::commands::run(request(command.split(' ').map(word)), &context)).map(drop);
    assert!(monitor.0.is_completed());
    outcome
}

#[test]
fn a_reader_sees_the_trials_as_they_were_when_it_began() {
    let lab = lab_with("arrays");
    lab.run("export s --to csv --out before.csv");
    during(&lab, "export ./s --to csv --out ./during.csv", || drop(lab.run("simulate s --replace --seed 2")))
        .unwrap();
    assert_eq!(lab.read("during.csv"), lab.read("before.csv"));
}

#[test]
fn arrays_are_not_given_to_whoever_has_taken_their_participants_place() {
    let lab = lab_with("arrays");
    lab.write_array("eeg.npy", &[40, 1], &Vec::from_iter((0..40u8).map(f32::from)));
    let replace = || drop(lab.run("simulate s --replace --seed 2"));
    let error = during(&lab, "import arrays ./s ./eeg.npy --name other", replace).unwrap_err();
    assert!(error.to_string().contains("another command changed"), "{error}");
}

#[test]
fn results_that_a_kill_left_aside_come_back_with_the_users_files() {
    let lab = lab_with("pairs-sinusoid");
    lab.write("s/.results-unfinished/old/notes.txt", "mine");
    lab.write("s/.results-unfinished/new/results.json", "{}");
    lab.run("check s");
    lab.run("analyze s");
    assert!(lab.read("s/results/notes.txt") == "mine" && lab.path("s/results/samples.png").exists());
}

#[test]
fn a_study_that_was_killed_on_its_way_into_a_folder_is_finished() {
    let lab = lab_with("served");
    lab.write("s/.revcor-unfinished-1/arriving/study.toml", lab.read("s/study.toml"));
    std::fs::remove_file(lab.path("s/study.toml")).unwrap();
    assert!(!lab.command("new features s").output().unwrap().status.success());
    assert!(lab.run("check s").contains("12 trials") && scratch(&lab).is_empty());
}

#[test]
fn a_scratch_folder_is_removed_only_when_its_command_is_gone() {
    let lab = lab_with("pairs-sinusoid");
    lab.write(".revcor-unfinished-1/export/half.png", "");
    during(&lab, "export ./s --to images --out ./slow", || drop(lab.run("new features other"))).unwrap();
    assert!(lab.path("slow/stimuli.csv").exists() && scratch(&lab).is_empty());
}

#[test]
fn a_removed_person_leaves_the_keys_of_earlier_designs_too() {
    let lab = lab_with("served");
    lab.write("s/exported/d0-0.csv", "participant,trial\np1,1\np2,1\n");
    lab.run("remove s --participant p2");
    assert_eq!(lab.read("s/exported/d0-0.csv"), "participant,trial\np1,1\n");
}

#[test]
#[cfg(unix)]
fn a_store_is_read_where_nothing_can_be_written_beside_it() {
    let lab = lab_with("served");
    // SQLite's index of its log has 32 KiB.
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" export s --to csv --out out.csv";
    let mut shell = std::process::Command::new("sh");
    let output =
        shell.current_dir(lab.path("")).args(["-c", script, env!("CARGO_BIN_EXE_revcor")]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(lab.read("out.csv").lines().count(), 18);
}
