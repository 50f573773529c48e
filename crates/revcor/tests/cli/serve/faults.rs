//! No fault of the server, the store or the network loses or doubles an answer.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::client::{
    Client, Server, answers, assert_whole, column, pairs_study, rows, set_run, staircase_study, trials,
};
use crate::lab::Lab;

/// Answers until the server fails or the session ends. Gives the answers that have no receipt, and the status.
fn run_until_trouble(client: &Client, mut unsent: Vec<Value>) -> (Vec<Value>, u16) {
    loop {
        let (status, state) = client.post("sync", &json!({ "answers": unsent }));
        if status != 200 {
            return (unsent, status);
        }
        let receipts = state["receipts"].as_array().unwrap();
        assert!(
            receipts.len() == unsent.len() && receipts.iter().all(|receipt| receipt["is_apart"] == false)
        );
        unsent = answers(&state);
        if unsent.is_empty() {
            return (unsent, status);
        }
    }
}

/// A server whose files cannot grow past 300 blocks. `prelude` decides whether that kills it.
#[cfg(unix)]
fn cramped(lab: &Lab, prelude: &str) -> Server {
    let mut command = std::process::Command::new("sh");
    let script = format!("{prelude} ulimit -c 0; ulimit -f 300; exec \"$0\" serve s --port 0");
    command.current_dir(lab.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_revcor")]);
    Server::of(command)
}

#[test]
#[cfg(unix)]
fn a_server_that_dies_in_the_middle_of_a_commit_goes_on_as_if_it_had_not() {
    let (lab, calm) = (staircase_study(90, "lag = 2"), staircase_study(90, "lag = 2"));
    // The system kills it at the write that crosses the limit, which leaves half a frame in the log.
    let mut server = cramped(&lab, "");
    let (unsent, status) = run_until_trouble(&server.join(1, "p"), Vec::new());
    assert_eq!((unsent.len(), status), (2, 0));
    assert_eq!(server.process.wait().unwrap().code(), None);
    let log = std::fs::metadata(lab.path("s/trials.db-wal")).unwrap().len();
    assert_ne!((log - 32) % (4096 + 24), 0);

    let server = Server::start(&lab);
    assert_eq!(run_until_trouble(&server.visitor(1), unsent).1, 200);
    assert_whole(&lab, "p", 90);
    Server::start(&calm).join(1, "p").run_to(90);
    assert_eq!(trials(&lab, "p"), trials(&calm, "p"));
}

#[test]
fn restarts_among_several_people_lose_nothing() {
    const EACH: usize = 120;
    let lab = staircase_study(EACH, "");
    let mut unsent = vec![Vec::new(); 3];
    for stop_at in [15, 50, 85, EACH as u64] {
        let mut server = Server::start(&lab);
        let clients = [0, 1, 2].map(|number| server.join(number, &format!("p{number}")));
        let watcher = server.visitor(0);
        unsent = std::thread::scope(|scope| {
            let run = |(client, unsent)| scope.spawn(move || run_until_trouble(client, unsent).0);
            let running: Vec<_> = clients.iter().zip(unsent).map(run).collect();
            while watcher.sync(&[])["answered"].as_u64().unwrap() < stop_at {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            if stop_at < EACH as u64 {
                server.process.kill().unwrap();
            }
            running.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
    }
    ["p0", "p1", "p2"].iter().for_each(|name| assert_whole(&lab, name, EACH));
}

#[test]
fn a_reply_that_is_lost_after_the_commit_is_given_again() {
    let lab = staircase_study(3, "");
    lab.edit("s", "[run]", "[display]\nfeedback = 'visual'\n[run]");
    let server = Server::start(&lab);
    let client = server.join(1, "p");
    assert_eq!(client.post("join", &json!({ "participant": "p" })).0, 200);
    let first = answers(&client.sync(&[]));
    let body = json!({ "answers": first }).to_string();
    let unread = client.open(
        (client.head("POST /api/sync", &format!("Content-Length: {}\r\n", body.len())) + &body).as_bytes(),
    );
    unread.peek(&mut [0]).unwrap();
    drop(unread);

    assert_eq!(client.sync(&[])["answered"], 1);
    let again = client.sync(&first);
    assert_eq!(again["receipts"][0]["correct"], trials(&lab, "p")[0]["correct"] == "1");
    assert_eq!((&again["receipts"][0]["is_apart"], &again["answered"]), (&json!(false), &json!(1)));
    client.run_to(3);
    assert_whole(&lab, "p", 3);
}

#[test]
fn the_same_batch_twice_counts_once_and_another_answer_is_kept_apart() {
    let lab = pairs_study(10, "");
    let server = Server::start(&lab);
    let client = server.join(1, "p");
    let batch = answers(&client.sync(&[]));
    assert_eq!(client.sync(&batch[..6]), client.sync(&batch[..6]));
    client.sync(&[&batch[4..], &batch[4..]].concat());
    let stored = trials(&lab, "p");
    assert_whole(&lab, "p", 10);

    let mut other = batch[0].clone();
    other["response"] = json!(1);
    for _ in 0..2 {
        assert_eq!(client.sync(&[other.clone()])["receipts"][0]["is_apart"], true);
    }
    assert_eq!(trials(&lab, "p"), stored);
    let apart = rows(&server.download("answers-apart.csv"));
    assert!(apart.len() == 1 && apart[0]["answer"].starts_with(r#"{"trial":1,"response":1,"#));
}

#[test]
fn a_batch_that_overtakes_another_gets_no_receipt_until_its_turn() {
    let (lab, calm) = (staircase_study(40, "lag = 4"), staircase_study(40, "lag = 4"));
    let server = Server::start(&lab);
    let client = server.join(1, "p");
    for _ in 0..10 {
        let mut batch = answers(&client.sync(&[]));
        batch.reverse();
        assert_eq!(client.sync(&batch[..2])["receipts"], json!([]));
        assert_eq!(client.sync(&batch[2..])["receipts"].as_array().unwrap().len(), 2);
        assert_eq!(client.sync(&batch[..2])["receipts"].as_array().unwrap().len(), 2);
    }
    assert_whole(&lab, "p", 40);
    Server::start(&calm).join(1, "p").run_to(40);
    assert_eq!(trials(&lab, "p"), trials(&calm, "p"));
}

#[test]
#[cfg(unix)]
fn a_store_that_cannot_be_written_acknowledges_nothing_until_it_can() {
    let lab = staircase_study(90, "");
    let server = cramped(&lab, "trap '' XFSZ;");
    let (unsent, status) = run_until_trouble(&server.join(1, "p"), Vec::new());
    assert_eq!(status, 503);
    assert_whole(&lab, "p", unsent[0]["trial"].as_u64().unwrap() as usize - 1);
    assert_eq!(answers(&server.visitor(1).sync(&[])), unsent);
    assert!(
        server.experimenter().get("status").1["warnings"][0].as_str().unwrap().contains("Free some space")
    );
    drop(server);

    let server = Server::start(&lab);
    let (client, body) = (server.visitor(1), json!({ "answers": unsent }));
    let other_program = rusqlite::Connection::open(lab.path("s/trials.db")).unwrap();
    other_program.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(client.post("sync", &body).0, 503);
    drop(other_program);

    std::fs::rename(lab.path("s/trials.db"), lab.path("moved.db")).unwrap();
    assert_eq!(client.post("sync", &body).0, 503);
    std::fs::rename(lab.path("moved.db"), lab.path("s/trials.db")).unwrap();
    assert_eq!(run_until_trouble(&client, unsent).1, 200);
    assert_whole(&lab, "p", 90);
}

#[test]
fn analysis_and_export_work_while_people_run() {
    let lab = staircase_study(100_000, "");
    let server = Server::start(&lab);
    let (client, is_done) = (server.join(1, "p"), AtomicBool::new(false));
    server.join(2, "still reading");
    server.join(3, "one trial").run_to(1);
    let mut state = client.run_to(50);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                state = client.sync(&answers(&state));
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        });
        let commands =
            ["analyze s", "check s", "export s --to csv --out meanwhile.csv", "simulate s --trials 50"];
        let outputs = commands.map(|command| lab.command(command).output().unwrap());
        is_done.store(true, Ordering::Relaxed);
        outputs.iter().for_each(|output| assert!(output.status.success(), "{output:?}"));
    });
    let analysed = lab.results("s").entries("participants")[0]["trials"].as_u64().unwrap();
    let answered = state["answered"].as_u64().unwrap();
    assert!((50..answered).contains(&analysed), "{analysed} of {answered}");
    assert_whole(&lab, "p", answered as usize);
}

#[test]
fn editing_the_study_changes_nothing_for_those_who_have_begun() {
    let (lab, calm) = (staircase_study(30, "lag = 3"), staircase_study(30, "lag = 3"));
    let server = Server::start(&lab);
    let client = server.join(1, "p");
    client.run_to(10);
    lab.edit("s", "sd = 0.2", "sd = 0.3");
    let unsent = answers(&client.run_to(20));
    let warnings = &server.experimenter().get("status").1["warnings"];
    assert!(warnings[0].as_str().unwrap().contains("`noise.sd` (it was 0.2) changed"), "{warnings}");
    drop(server);
    let refusal = lab.command("serve s --port 0").output().unwrap();
    assert!(String::from_utf8(refusal.stderr).unwrap().contains("`noise.sd`"));

    lab.edit("s", "sd = 0.3", "sd = 0.2");
    lab.edit("s", "trials = 30", "trials = 5");
    set_run(&lab, "lag = 1\ntext.prompt = 'New?'");
    let server = Server::start(&lab);
    assert_eq!(server.visitor(1).get("brief").1["question"], "New?");
    assert_eq!(run_until_trouble(&server.visitor(1), unsent).1, 200);
    Server::start(&calm).join(1, "p").run_to(30);
    assert_eq!(trials(&lab, "p"), trials(&calm, "p"));
    server.join(2, "later").run_to(30);
    assert_eq!(column(&trials(&lab, "later"), "trial").len(), 5);
}

#[test]
fn an_outbox_file_is_imported_once_and_only_where_it_belongs() {
    let lab = pairs_study(10, "[[run.question]]\nname = 'age'\ntext = '?'\nrange = [18, 99]");
    let server = Server::start(&lab);
    let client = server.join(1, "p");
    let (batch, study) = (answers(&client.sync(&[])), client.get("study").1["id"].clone());
    client.sync(&batch[..4]);
    drop(server);
    let file = |study: &Value, participant: &str, answers: &[Value]| {
        let replies = json!({ "age": "31" });
        json!({ "revcor_outbox": 1, "study": study, "participant": participant, "answers": answers, "replies": replies })
            .to_string()
    };
    let whole = file(&study, "p", &batch[2..]);
    lab.write("answers.txt", format!("\u{feff}{whole}"));
    lab.run("check s");
    for (content, words) in [
        (file(&json!("0"), "p", &batch), "another study"),
        (file(&study, "q", &batch), "`q` never joined"),
        (file(&study, "p", &batch[6..]), "trial 5 of `p`, which is missing"),
        (whole[..200].to_owned(), "cut off"),
    ] {
        lab.write("bad.json", content);
        lab.refuses("import responses s bad.json", &["bad.json", words]);
    }
    assert!(lab.run("import responses s answers.txt").contains("added 6 trials of `p`; 2 already stored"));
    assert!(lab.run("import responses s answers.txt").contains("added 0 trials of `p`; 8 already stored"));
    assert_whole(&lab, "p", 10);
    assert_eq!(rows(&Server::start(&lab).download("sessions.csv"))[0]["age"], "31");
}

#[test]
fn two_servers_of_one_study_store_each_answer_once() {
    let lab = staircase_study(30, "");
    let servers = [Server::start(&lab), Server::start(&lab)];
    std::thread::scope(|scope| {
        for server in &servers {
            scope.spawn(|| server.join(1, "p1").run_to(30));
        }
    });
    assert_whole(&lab, "p1", 30);
    assert_eq!(super::client::rows(&servers[0].download("answers-apart.csv")).len(), 0);
}

#[test]
fn a_copy_of_the_store_without_its_log_has_the_finished_sessions() {
    let lab = staircase_study(5, "");
    let server = Server::start(&lab);
    // The desk folds the log in after its reply, and before it takes the next request.
    server.join(1, "p1").run_to(5);
    server.visitor(1).sync(&[]);
    drop(server);
    std::fs::remove_file(lab.path("s/trials.db-wal")).unwrap();
    assert_whole(&lab, "p1", 5);
}

#[cfg(unix)]
#[test]
fn closing_the_terminal_leaves_all_trials_in_one_file_and_nohup_keeps_the_server() {
    let lab = pairs_study(6, "");
    let hang_up = |server: &Server| {
        let line = format!("kill -HUP {}", server.process.id());
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
    };
    let mut server = Server::start(&lab);
    server.join(1, "a").run_to(6);
    hang_up(&server);
    assert!(server.process.wait().unwrap().success() && !lab.path("s/trials.db-wal").exists());
    assert_whole(&lab, "a", 6);

    let mut command = std::process::Command::new("nohup");
    command.current_dir(lab.path("")).args([env!("CARGO_BIN_EXE_revcor"), "serve", "s", "--port", "0"]);
    let server = Server::of(command);
    let client = server.join(2, "b");
    hang_up(&server);
    client.run_to(6);
    assert_whole(&lab, "b", 6);
}
