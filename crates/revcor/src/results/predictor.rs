//! What `--by` makes of a column: groups or conditions, or a number; between people, or within them.

use std::collections::BTreeMap;

use revcor_core::{Contrast, ContrastCell, Record};
use unicode_normalization::UnicodeNormalization;

use super::columns;
use super::entrant::Entrant;
use crate::files::{FileNames, parse_real, plain_number};
use crate::store::Store;
use crate::wording::{count, list};
use crate::{Error, Result, Study};

/// With more levels, no p of their pairs could survive the correction.
pub(super) const MOST_LEVELS: usize = 8;
/// Numbers with no more different values are taken for the codes of groups.
const MOST_CODES: usize = 5;
/// A number that varies within people is cut into so many stretches of each person's trials.
const STRETCHES: usize = 4;

/// How to read the column of `--by`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Reading {
    /// Each value names a group or a condition
    Levels,
    /// The values are amounts, such as a questionnaire's score
    Number,
}

pub(crate) struct Predictor {
    pub name: String,
    /// The groups or conditions in order; none for a number.
    pub levels: Vec<String>,
    pub is_within: bool,
    /// For each entrant: the number, or the index of the level, with the trials that have it.
    people: Vec<Vec<(f64, Vec<Record>)>>,
    /// That value for each of their trials.
    values: Vec<Vec<Option<f64>>>,
}

impl Predictor {
    pub fn read(
        study: &Study,
        store: &Store,
        entrants: &[Entrant<'_>],
        name: &str,
        reading: Option<Reading>,
    ) -> Result<Self> {
        let cells = columns::read(study, store, entrants, "--by", name)?;
        // Letter case, letter width or a full stop does not make a new level, and neither does `1.0` for `1`.
        let key = |text: &String| {
            plain_number(text).map_or_else(
                || String::from_iter(text.trim_end_matches('.').nfkc()).to_lowercase(),
                String::from,
            )
        };
        let mut spellings = BTreeMap::new();
        for text in cells.iter().flatten().flatten() {
            spellings.entry(key(text)).or_insert(text);
        }
        let word = spellings.values().find(|text| parse_real(text).is_none());
        let numbers = spellings.values().filter(|text| parse_real(text).is_some()).count();
        let is_number = reading.map_or(numbers > MOST_CODES, |reading| reading == Reading::Number);
        let refuse = |cause: String, fix: &str| Err(Error::input("--by", cause, fix));
        match (word, spellings.len()) {
            (_, 1) => {
                return refuse(
                    format!("`{name}` is {} for everyone", list(spellings.values())),
                    "Name a column that varies",
                );
            }
            (Some(word), _) if is_number => {
                return refuse(
                    format!("`{name}` has `{word}`, which is not a number"),
                    "Mend it, or add --as levels if the values name groups",
                );
            }
            (_, levels) if !is_number && levels > MOST_LEVELS => {
                let cause = format!(
                    "`{name}` has {levels} levels, such as `{}`, and the limit is {MOST_LEVELS}",
                    word.or(spellings.values().next()).expect("levels")
                );
                return refuse(cause, "Merge levels, or write every value as a number");
            }
            _ => {}
        }
        let mut keys: Vec<&String> = spellings.keys().filter(|_| !is_number).collect();
        keys.sort_by(|a, b| parse_real(a).partial_cmp(&parse_real(b)).expect("not NaN"));
        let value = |text: &String| {
            if is_number {
                parse_real(text)
            } else {
                keys.iter().position(|known| **known == key(text)).map(|index| index as f64)
            }
        };
        let values: Vec<Vec<Option<f64>>> =
            cells.iter().map(|cells| cells.iter().map(|cell| value(cell.as_ref()?)).collect()).collect();
        let people = entrants.iter().zip(&values).map(|(entrant, values)| {
            gathered(
                values
                    .iter()
                    .zip(&entrant.records)
                    .filter_map(|(&value, record)| Some((value?, record)))
                    .collect(),
                is_number,
            )
        });
        let people: Vec<_> = people.collect();
        let (varying, valued) = (
            people.iter().filter(|cells| cells.len() > 1).count(),
            people.iter().filter(|cells| !cells.is_empty()).count(),
        );
        if let Some(odd) = people.iter().position(|cells| cells.len() > 1).filter(|_| 2 * varying < valued) {
            let cause = format!(
                "`{name}` varies within {}, such as `{}`, but not within the others",
                count(varying, "participant"),
                entrants[odd].participant.name
            );
            return refuse(cause, "Give each one value in participants.csv, or exclude them");
        }
        Ok(Self {
            name: name.to_owned(),
            levels: keys.iter().map(|&key| spellings[key].clone()).collect(),
            is_within: varying > 0,
            people,
            values,
        })
    }

    /// The group of an entrant, in a comparison of groups.
    pub fn group(&self, person: usize) -> Option<&String> {
        self.levels.get(self.people[person].first().filter(|_| !self.is_within)?.0 as usize)
    }

    /// The level of each of an entrant's trials.
    pub fn levels_of(&self, person: usize) -> Vec<Option<&str>> {
        self.values[person]
            .iter()
            .map(|value| self.levels.get((*value)? as usize).map(String::as_str))
            .collect()
    }

    /// How many entrants have no value, or in a comparison within people only one.
    pub fn left_out(&self) -> usize {
        self.people.iter().filter(|cells| cells.len() <= usize::from(self.is_within)).count()
    }

    /// The trials of a level, with the entrant that each set belongs to.
    pub fn members(&self, level: usize) -> Vec<(usize, &[Record])> {
        let cells = self
            .people
            .iter()
            .enumerate()
            .flat_map(|(person, cells)| cells.iter().map(move |cell| (person, cell)));
        cells
            .filter(|(_, cell)| cell.0 == level as f64)
            .map(|(person, cell)| (person, cell.1.as_slice()))
            .collect()
    }

    /// The levels as parts of file names.
    pub fn stems(&self) -> Vec<String> {
        let mut names = FileNames::default();
        self.levels.iter().map(|level| names.make(level)).collect()
    }

    /// One entrant's value on one of their trials.
    pub fn value(&self, person: usize, trial: usize) -> Option<f64> {
        self.values[person][trial]
    }

    /// This column on other records. Each person has some, each with its value.
    pub fn with_records<'r>(&self, people: impl Iterator<Item = Vec<(f64, &'r Record)>>) -> Self {
        let people = people.map(|trials| gathered(trials, self.levels.is_empty())).collect();
        Self { name: self.name.clone(), levels: self.levels.clone(), people, values: Vec::new(), ..*self }
    }

    /// Each pair of levels, or else the number, among the entrants that `takes` accepts. A contrast that nobody
    /// can inform is left out.
    pub fn contrasts(&self, takes: impl Fn(usize) -> bool) -> Vec<(Option<[usize; 2]>, Contrast<'_>)> {
        let pairs = (0..self.levels.len())
            .flat_map(|first| (first + 1..self.levels.len()).map(move |second| Some([first, second])));
        let contrast = |pair: Option<[usize; 2]>| {
            let score = |value: f64| {
                pair.map_or(Some(value), |pair| {
                    pair.iter().rev().position(|&level| level as f64 == value).map(|score| score as f64)
                })
            };
            let people =
                self.people.iter().enumerate().filter(|&(person, _)| takes(person)).map(|(_, cells)| {
                    cells
                        .iter()
                        .filter_map(|(value, records)| Some(ContrastCell { score: score(*value)?, records }))
                        .collect::<Vec<_>>()
                });
            let people: Contrast<'_> =
                people.filter(|cells| cells.len() > usize::from(self.is_within)).collect();
            let varies = people.iter().flatten().any(|cell| cell.score != people[0][0].score);
            varies.then_some((pair, people))
        };
        pairs.chain(self.levels.is_empty().then_some(None)).filter_map(contrast).collect()
    }
}

/// One person's trials by value, each set in its own order. Many values of a number are pooled with their neighbours.
fn gathered(trials: Vec<(f64, &Record)>, is_number: bool) -> Vec<(f64, Vec<Record>)> {
    let mut sorted: Vec<f64> = trials.iter().map(|trial| trial.0).collect();
    sorted.sort_by(f64::total_cmp);
    let pools = is_number && sorted.chunk_by(|a, b| a == b).count() > STRETCHES;
    let mut cells = BTreeMap::<usize, (f64, Vec<Record>)>::new();
    for (value, record) in trials {
        let rank = (sorted.partition_point(|&other| other < value)
            + sorted.partition_point(|&other| other <= value))
            / 2;
        let (mean, records) =
            cells.entry(if pools { rank * STRETCHES / sorted.len() } else { rank }).or_default();
        records.push(record.clone());
        *mean += (value - *mean) / records.len() as f64;
    }
    cells.into_values().collect()
}
