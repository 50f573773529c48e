//! Whether a column counts from 0 or from 1. One place off, every answer would go with the wrong noise.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Error, Place, Result};

/// Where numbers start, if they do not show it themselves.
#[derive(Clone, Copy, Debug, Default, clap::Args, serde::Deserialize, serde::Serialize)]
#[serde(default)]
pub struct Counting {
    /// The numbers of stimuli or trials count from 0
    #[arg(long)]
    pub from_zero: bool,
    /// They count from 1, although the highest number never comes up
    #[arg(long, conflicts_with = "from_zero")]
    pub from_one: bool,
}

impl Counting {
    pub(crate) fn is_given(self) -> bool {
        self.from_zero || self.from_one
    }
}

/// What some numbers show of where they start.
#[derive(Default)]
pub(crate) struct Numbering {
    /// Where the first one stood.
    place: Option<Place>,
    seen: BTreeSet<i64>,
    has_last: bool,
    has_next_to_last: bool,
}

impl Numbering {
    /// Takes in a number of a set that runs from 1 to `last`.
    pub fn note(&mut self, number: i64, last: i64, place: impl FnOnce() -> Place) {
        self.place.get_or_insert_with(place);
        self.seen.insert(number);
        // Only revcor writes the numbers of people's own stimuli, and it counts from 1.
        self.has_last |= number == last || number > revcor_core::OWN_ROWS.into();
        self.has_next_to_last |= number == last - 1;
    }

    /// Whether no further number can raise a doubt.
    pub fn is_settled(&self) -> bool {
        self.has_last
    }

    /// Fails unless the numbers count from 1: they reach the end of the set, or are all of its first part.
    pub fn check(&self) -> Result<()> {
        let (Some(place), Some(&lowest), Some(&highest)) = (&self.place, self.seen.first(), self.seen.last())
        else {
            return Ok(());
        };
        if self.has_last || lowest == 1 && highest == self.seen.len() as i64 && !self.has_next_to_last {
            return Ok(());
        }
        Err(Error::input(
            place,
            format!(
                "the numbers run from {lowest} to {highest} and never reach the last one, so they could count from 0 or from 1"
            ),
            "Add --from-one or --from-zero",
        ))
    }
}

/// What each column of stimulus numbers shows of where it starts, in all the tables that have it.
pub(super) type Numberings = BTreeMap<String, Numbering>;
