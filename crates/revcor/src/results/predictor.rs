//! What `--by` or `--covariate` makes of a column: groups or conditions, or a number; between people, or within them.

use std::collections::BTreeMap;

use revcor_core::Factor;

use crate::files::{level_key, parse_real};
use crate::wording::{count, list};
use crate::{Error, Result};

/// With more levels, no p of their pairs could survive the correction.
pub(super) const MOST_LEVELS: usize = 8;
/// Numbers with no more different values are taken for the codes of groups.
const MOST_CODES: usize = 5;

/// How to read the column of `--by`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Reading {
    /// Each value names a group or a condition
    Levels,
    /// The values are amounts, such as a questionnaire's score
    Number,
}

/// A column that is to be in a model.
#[derive(Clone)]
pub(crate) struct Wanted {
    pub name: String,
    pub reading: Option<Reading>,
    pub is_covariate: bool,
    /// Whether the user named it. The study's conditions are there without that.
    pub is_named: bool,
}

impl Wanted {
    pub fn option(&self) -> &'static str {
        if self.is_covariate { "--covariate" } else { "--by" }
    }

    /// The column as a predictor, and its value in each cell: the number, or the index of the level. `cells` has each
    /// person's, and `name_of` their name.
    pub fn read(
        &self,
        cells: &[Vec<Option<String>>],
        name_of: impl Fn(usize) -> String,
    ) -> Result<(Predictor, Vec<Vec<Option<f64>>>)> {
        let key = |text: &String| level_key(text);
        let (name, mut spellings) = (&self.name, BTreeMap::new());
        for text in cells.iter().flatten().flatten() {
            spellings.entry(key(text)).or_insert(text);
        }
        let word = spellings.values().find(|text| parse_real(text).is_none());
        let numbers = spellings.values().filter(|text| parse_real(text).is_some()).count();
        let seems_number = numbers > MOST_CODES || self.is_covariate && numbers > 2;
        let is_number = self.reading.map_or(seems_number, |reading| reading == Reading::Number);
        let refuse = |cause: String, fix: &str| Err(Error::input(self.option(), cause, fix));
        match (word, spellings.len()) {
            (_, ..=1) => {
                return refuse(
                    format!("`{name}` is {} for everyone", list(spellings.values())),
                    "Name a column that varies",
                );
            }
            (Some(word), _) if is_number => {
                let fix = if self.is_covariate {
                    "Mend it"
                } else {
                    "Mend it, or add --as levels if the values name groups"
                };
                return refuse(format!("`{name}` has `{word}`, which is not a number"), fix);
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
        let varies = |own: &Vec<Option<f64>>| {
            let mut own = own.iter().flatten();
            own.next().map(|first| own.any(|value| value != first))
        };
        let varies = Vec::from_iter(values.iter().map(varies));
        let (varying, valued) =
            (varies.iter().filter(|own| **own == Some(true)).count(), varies.iter().flatten().count());
        if let Some(odd) =
            varies.iter().position(|own| *own == Some(true)).filter(|_| 2 * varying < valued && self.is_named)
        {
            let cause = format!(
                "`{name}` varies within {}, such as `{}`, but not within the others",
                count(varying, "participant"),
                name_of(odd)
            );
            return refuse(cause, "Give each one value in participants.csv, or exclude them");
        }
        let levels = keys.iter().map(|&key| spellings[key].clone()).collect();
        Ok((
            Predictor { name: name.clone(), levels, is_within: varying > 0, is_covariate: self.is_covariate },
            values,
        ))
    }
}

#[derive(Clone)]
pub(crate) struct Predictor {
    pub name: String,
    /// The groups or conditions in order; none for a number.
    pub levels: Vec<String>,
    pub is_within: bool,
    pub is_covariate: bool,
}

impl Predictor {
    pub fn factor(&self) -> Factor {
        Factor { levels: self.levels.len(), is_within: self.is_within, is_covariate: self.is_covariate }
    }

    /// Whether its levels, crossed with the others', make the cells of the design.
    pub fn makes_cells(&self) -> bool {
        !self.levels.is_empty() && !self.is_covariate
    }
}
