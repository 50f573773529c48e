//! A served study, and participants who speak to it as the page does.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::lab::Lab;

/// Makes `s`, a small study of two categories under a staircase, with `run` as the end of its settings.
pub fn staircase_study(trials: usize, run: &str) -> Lab {
    let lab = Lab::new();
    lab.write_image("faces/a/1.png", (16, 16), 1);
    lab.write_image("faces/b/1.png", (16, 16), 9);
    lab.run(&format!("new categories s --images faces --trials {trials} --seed 5"));
    set_run(&lab, run);
    lab
}

/// Likewise, a two-image study, whose trials do not depend on the answers.
pub fn pairs_study(trials: usize, run: &str) -> Lab {
    let lab = Lab::new();
    lab.run(&format!("new two-image s --size 16x16 --trials {trials} --seed 5"));
    set_run(&lab, run);
    lab
}

pub fn set_run(lab: &Lab, run: &str) {
    let settings = lab.read("s/study.toml");
    lab.write("s/study.toml", format!("{}\n[run]\n{run}", settings.split("\n[run]\n").next().unwrap()));
}

pub type Row = BTreeMap<String, String>;

pub fn rows(table: &[u8]) -> Vec<Row> {
    csv::Reader::from_reader(table).deserialize().map(Result::unwrap).collect()
}

/// One participant's stored trials.
pub fn trials(lab: &Lab, name: &str) -> Vec<Row> {
    assert!(
        lab.command("export s --to csv --out out.csv --participant")
            .arg(name)
            .output()
            .unwrap()
            .status
            .success()
    );
    let table = lab.read("out.csv");
    std::fs::remove_file(lab.path("out.csv")).unwrap();
    rows(table.as_bytes())
}

pub fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

/// Every answer carries its trial's number as its time, so one that is lost, doubled or misplaced shows.
#[track_caller]
pub fn assert_whole(lab: &Lab, name: &str, count: usize) {
    let expected: Vec<String> = (1..=count).map(|number| number.to_string()).collect();
    assert_eq!(column(&trials(lab, name), "rt_s"), expected);
}

pub fn answer(trial: &Value) -> Value {
    let number = trial["trial"].as_u64().unwrap();
    json!({ "trial": number, "tag": trial["tag"], "response": number / 3 % 2, "seconds": number })
}

pub fn answers(state: &Value) -> Vec<Value> {
    state["trials"].as_array().unwrap().iter().map(answer).collect()
}

pub struct Server {
    pub process: Child,
    pub address: String,
    /// Their address and token.
    pub experimenter: Option<Client>,
}

impl Server {
    pub fn start(lab: &Lab) -> Self {
        Self::of(lab.command("serve s --port 0"))
    }

    pub fn of(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let links: Vec<String> = lines.map_while(|line| Some(line.split_once("://")?.1.to_owned())).collect();
        let address = links[0].split('/').next().unwrap().to_owned();
        let experimenter = links.get(1).map(|link| link.split_once("/#token=").unwrap());
        Self {
            process,
            address,
            experimenter: experimenter.map(|(address, token)| Client::new(address, token)),
        }
    }

    /// Somebody with a key of their own, who has not joined.
    pub fn visitor(&self, number: usize) -> Client {
        Client::new(&self.address, &format!("{number:032x}"))
    }

    #[track_caller]
    pub fn join(&self, number: usize, name: &str) -> Client {
        let client = self.visitor(number);
        assert_eq!(client.post("join", &json!({ "participant": name })).0, 200);
        client
    }

    pub fn experimenter(&self) -> &Client {
        self.experimenter.as_ref().unwrap()
    }

    pub fn download(&self, name: &str) -> Vec<u8> {
        let (status, content) = self.experimenter().bytes(&format!("download/{name}"));
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&content));
        content
    }
}

impl Drop for Server {
    /// Gives it no chance to tidy up.
    fn drop(&mut self) {
        drop(self.process.kill());
        self.process.wait().unwrap();
    }
}

pub struct Client {
    agent: ureq::Agent,
    pub address: String,
    pub key: String,
}

/// The status is 0 if there was no reply.
fn outcome(reply: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> (u16, Vec<u8>) {
    reply
        .and_then(|mut reply| Ok((reply.status().as_u16(), reply.body_mut().read_to_vec()?)))
        .unwrap_or_default()
}

fn parsed((status, content): (u16, Vec<u8>)) -> (u16, Value) {
    (status, serde_json::from_slice(&content).unwrap_or_default())
}

impl Client {
    pub fn new(address: &str, key: &str) -> Self {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { agent, address: address.to_owned(), key: key.to_owned() }
    }

    pub fn bytes(&self, path: &str) -> (u16, Vec<u8>) {
        let request = self.agent.get(format!("http://{}/api/{path}", self.address));
        outcome(request.header("Authorization", format!("Bearer {}", self.key)).call())
    }

    pub fn get(&self, path: &str) -> (u16, Value) {
        parsed(self.bytes(path))
    }

    pub fn post(&self, path: &str, body: &impl ToString) -> (u16, Value) {
        let request = self.agent.post(format!("http://{}/api/{path}", self.address));
        parsed(outcome(
            request.header("Authorization", format!("Bearer {}", self.key)).send(body.to_string()),
        ))
    }

    #[track_caller]
    pub fn sync(&self, answers: &[Value]) -> Value {
        let (status, state) = self.post("sync", &json!({ "answers": answers }));
        assert_eq!(status, 200, "{state}");
        state
    }

    /// Answers one trial at a time until `count` have an answer or none is offered, and gives the last state.
    #[track_caller]
    pub fn run_to(&self, count: u64) -> Value {
        let mut state = self.sync(&[]);
        while state["status"] == "running" && state["answered"].as_u64().unwrap() < count {
            state = self.sync(&answers(&state)[..1]);
        }
        state
    }

    /// Sends a request as it is written, and leaves the connection open.
    pub fn open(&self, request: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(8))).unwrap();
        // The server may refuse and close before it has read everything.
        drop(stream.write_all(request));
        stream
    }

    /// The head of the reply to such a request, which must come well before the server's own time limits.
    pub fn raw(&self, request: &str) -> String {
        let mut reply = [0; 2048];
        let length = self.open(request.as_bytes()).read(&mut reply).unwrap();
        String::from_utf8_lossy(&reply[..length]).into_owned()
    }

    pub fn head(&self, line: &str, headers: &str) -> String {
        format!(
            "{line} HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {}\r\n{headers}\r\n",
            self.address, self.key
        )
    }
}
