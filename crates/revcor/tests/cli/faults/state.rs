//! What a lab holds, in the parts that must each change whole or not at all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::lab::Lab;

/// A hash of each file, by its part and its path.
pub type State = BTreeMap<String, BTreeMap<PathBuf, u64>>;

fn is_scratch(path: &Path) -> bool {
    path.to_string_lossy().contains("-unfinished")
}

pub fn scratch(lab: &Lab) -> Vec<PathBuf> {
    lab.files("").into_keys().filter(|path| is_scratch(path)).collect()
}

/// The rows of a store. They are read from a copy, which leaves any recovery to revcor.
fn rows(lab: &Lab, store: &Path) -> String {
    let copy = Lab::new();
    for ending in ["", "-wal", "-journal"] {
        drop(std::fs::copy(
            lab.path(&format!("{}{ending}", store.display())),
            copy.path(&format!("db{ending}")),
        ));
    }
    let connection = Connection::open(copy.path("db")).unwrap();
    let all = |sql: &str| -> Vec<Vec<Value>> {
        let mut statement = connection.prepare(sql).unwrap();
        let columns = statement.column_count();
        let rows = statement.query_map([], |row| (0..columns).map(|column| row.get(column)).collect());
        rows.unwrap().map(Result::unwrap).collect()
    };
    assert_eq!(all("PRAGMA integrity_check"), [[Value::Text("ok".to_owned())]]);
    let tables = all("SELECT 'SELECT * FROM ' || name FROM sqlite_schema WHERE type = 'table' ORDER BY name");
    let contents =
        tables.iter().map(|row| if let Value::Text(sql) = &row[0] { all(sql) } else { unreachable!() });
    format!("{:?}", contents.collect::<Vec<_>>())
}

pub fn state(lab: &Lab) -> State {
    let mut state = State::new();
    for (path, mut bytes) in lab.files("") {
        let names: Vec<&str> = path.iter().map(|name| name.to_str().unwrap()).collect();
        let part = match names[..] {
            _ if is_scratch(&path) || lab.path("").join(&path).is_dir() => continue,
            [_, "trials.db-wal" | "trials.db-shm" | "trials.db-journal"] => continue,
            [.., "trials.db"] => {
                bytes = rows(lab, &path).into_bytes();
                names.join("/")
            }
            // Any command may make this copy, and the next one does if it is missing.
            [_, "as-shown", ..] => continue,
            [study, own @ ("results" | "plan" | "exported" | "mapping.toml" | "removed.txt"), ..] => {
                format!("{study}/{own}")
            }
            _ => names[0].to_owned(),
        };
        state.entry(part).or_default().insert(path, xxh3_64(&bytes));
    }
    state
}

/// The parts in which a state is none of these.
pub fn strays(state: &State, allowed: &[&State]) -> Vec<String> {
    let parts = allowed.iter().chain([&state]).flat_map(|state| state.keys());
    parts.filter(|&part| allowed.iter().all(|other| other.get(part) != state.get(part))).cloned().collect()
}
