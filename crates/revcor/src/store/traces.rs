//! `removed.txt`: checksums by which a removed person is noticed in a later download. They are too short to give back
//! an answer, or a long identifier.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use revcor_core::{Mode, Record};
use xxhash_rust::xxh3::xxh3_64;

use super::connect::Store;
use super::rows::Source;
use crate::error::{AtPath, Result};
use crate::files::{loosely, scratch};
use crate::store::merge::{entries, overlap};

const FILE: &str = "removed.txt";
const HEADING: &str =
    "# Checksums of removed people, so that an import does not bring them back unnoticed.\n";

/// So many pairs of trials are noted. There are far more possible pairs than checksums of 28 bits, so none can be worked out.
const PAIRS: usize = 32;
const PAIR_BITS: u32 = (1 << 28) - 1;
/// So many of them do not agree by chance.
const SAME_PAIRS: usize = 4;

pub(crate) struct Traces {
    names: HashSet<u32>,
    /// The numbers of trials, each with their digest.
    sessions: HashSet<(usize, u64)>,
    /// Some of their [`overlap::timed_pairs`], cut short.
    pairs: HashSet<u32>,
}

fn checksum(name: &str) -> u32 {
    xxh3_64(loosely(name).as_bytes()) as u32
}

fn text(folder: &Path) -> Result<String> {
    let path = folder.join(FILE);
    if path.exists() { std::fs::read_to_string(&path).at(&path) } else { Ok(HEADING.to_owned()) }
}

impl Traces {
    pub fn read(folder: &Path) -> Result<Self> {
        let trace = |line: &str| {
            let mut numbers = line.split_whitespace().map(|number| number.parse::<u64>().ok());
            Some((numbers.next()?? as u32, (numbers.next()?? as usize, numbers.next()??)))
        };
        let text = text(folder)?;
        let (names, sessions) = text.lines().filter_map(trace).unzip();
        let pairs = text.lines().flat_map(|line| line.split_whitespace().skip(3));
        Ok(Self { names, sessions, pairs: pairs.filter_map(|pair| pair.parse().ok()).collect() })
    }

    /// Notes these people of the store.
    pub fn add(folder: &Path, store: &Store, names: &[String]) -> Result<()> {
        let Some(design) = store.human_designs()?.pop() else { return Ok(()) };
        let mut lines: BTreeSet<String> = text(folder)?.lines().map(|line| format!("{line}\n")).collect();
        for person in store.participants(&design)? {
            if person.source == Source::Human && names.contains(&person.name) {
                let mut records = store.records(&person)?;
                records.retain(|record| record.trial.mode() != Some(Mode::Practice));
                let entries = entries(&records);
                let pairs = overlap::timed_pairs(&entries).step_by(records.len() / PAIRS + 1);
                let pairs = String::from_iter(pairs.map(|pair| format!(" {}", pair as u32 & PAIR_BITS)));
                let digest = overlap::digest(&entries);
                lines.insert(format!("{} {} {digest}{pairs}\n", checksum(&person.name), records.len()));
            }
        }
        scratch::replace(folder, &folder.join(FILE), String::from_iter(lines).as_bytes())
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(&checksum(name))
    }

    /// Whether these are a removed person's trials, start with them, or have some with their times. A few trials may be anyone's.
    pub fn has_trials<'a>(&self, name: &str, records: impl Iterator<Item = &'a Record>) -> bool {
        let (mut digest, fewest) = (0u64, if self.has_name(name) { 1 } else { overlap::MANY });
        let entries = entries(records);
        let pairs =
            overlap::timed_pairs(&entries).filter(|&pair| self.pairs.contains(&(pair as u32 & PAIR_BITS)));
        pairs.count() >= SAME_PAIRS
            || (1..).zip(&entries).any(|(count, entry)| {
                digest = digest.wrapping_add(overlap::digest([entry]));
                count >= fewest && self.sessions.contains(&(count, digest))
            })
    }
}
