//! Which trial each row of an array belongs to.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::options::ArraysImport;
use crate::error::{refuse_if, suggest};
use crate::files::Table;
use crate::import::numbering::{Counting, Numbering};
use crate::store::{NewArrays, Participant, Source, Store};
use crate::{Error, Result, wording};

/// What the table of trials calls an imported column `trial`.
const OWN_NUMBERS: &str = "imported_trial";

/// `dimensions` are the array's. There is at least one participant.
pub(super) fn match_trials<'a>(
    store: &Store,
    participants: &'a [Participant],
    dimensions: &[usize],
    options: &ArraysImport,
) -> Result<Vec<NewArrays<'a>>> {
    let usual = match &options.participant {
        Some(name) => {
            Some(find(participants, name).map_err(|(cause, fix)| Error::input("--participant", cause, fix))?)
        }
        None => (participants.len() == 1).then_some(0),
    };
    let (added, source) = match &options.rows {
        Some(path) => {
            (listed(path, store, participants, usual, options.counting)?, format!("{} lists", path.display()))
        }
        None => {
            let participant = &participants[usual.ok_or_else(|| whose(participants))?];
            let rows = (1..).zip(0..participant.trials).collect();
            (vec![NewArrays { participant, rows }], format!("{} has", participant.name))
        }
    };
    let trials: usize = added.iter().map(|new| new.rows.len()).sum();
    if trials == dimensions[0] {
        return Ok(added);
    }
    let cause = format!(
        "it has {} (its shape is {dimensions:?}), but {source} {}",
        wording::count(dimensions[0], "row"),
        wording::count(trials, "trial")
    );
    let fix = if dimensions[1..].contains(&trials) {
        "Save the array with trials on its first axis"
    } else {
        "If epochs were rejected or trials had no answer, give each row's trial with --rows"
    };
    Err(Error::input(&options.file, cause, fix))
}

fn whose(participants: &[Participant]) -> Error {
    let cause = format!("the study has {}", wording::count(participants.len(), "participant"));
    Error::input(
        "--participant",
        cause,
        "Say whose trials these are, or give --rows with a column `participant`",
    )
}

/// A person goes before a model observer of the same name. The error is a cause and a fix.
fn find(participants: &[Participant], name: &str) -> std::result::Result<usize, (String, String)> {
    let named = (0..participants.len()).filter(|&index| participants[index].name == name);
    named.min_by_key(|&index| participants[index].source == Source::Simulated).ok_or_else(|| {
        let known = participants.iter().map(|participant| participant.name.as_str());
        (format!("the study has no trials of `{name}`"), suggest(name, known))
    })
}

/// A participant's trials while the table is read.
struct Listing {
    /// The trials by the numbers that they were imported with, where those differ from the study's.
    own_numbers: Option<HashMap<i64, u32>>,
    rows: BTreeMap<u32, usize>,
}

fn listed<'a>(
    path: &Path,
    store: &Store,
    participants: &'a [Participant],
    usual: Option<usize>,
    counting: Counting,
) -> Result<Vec<NewArrays<'a>>> {
    let mut table =
        Table::open(path, &["trial"]).or_else(|error| Table::open(path, &[OWN_NUMBERS]).or(Err(error)))?;
    let (who, own) = (table.column("participant")?, table.column(OWN_NUMBERS)?);
    let trial = table.column("trial")?.or(own).map_or_else(|| table.required("trial"), Ok)?;
    let (mut listings, mut count) = (BTreeMap::<usize, Listing>::new(), 0);
    let (mut indices, mut numbering) = (HashMap::<String, usize>::new(), Numbering::default());
    // Our own table of trials counts from 1.
    let is_open =
        !counting.is_given() && (table.column("source")?.is_none() || table.column("rt_s")?.is_none());
    while let Some(row) = table.next_row()? {
        let index = match who {
            Some(who) if let Some(&index) = indices.get(row.text(who)) => index,
            Some(who) => {
                let index =
                    find(participants, row.text(who)).map_err(|(cause, fix)| row.error(who, cause, fix))?;
                *indices.entry(row.text(who).to_owned()).or_insert(index)
            }
            None => usual.ok_or_else(|| whose(participants))?,
        };
        let participant = &participants[index];
        let listing = match listings.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Listing { own_numbers: own_numbers(store, participant)?, rows: BTreeMap::new() })
            }
        };
        let (column, number) = match (&listing.own_numbers, own) {
            (Some(numbers), Some(own)) => {
                (own, row.whole(own)?.and_then(|given| numbers.get(&given).copied()))
            }
            (Some(_), None) => {
                let cause = format!(
                    "{}'s trials were imported with other numbers than the study gave them",
                    participant.name
                );
                return Err(row.error(
                    trial,
                    cause,
                    format!("Give the imported ones, in a column `{OWN_NUMBERS}`"),
                ));
            }
            (None, _) => {
                let (given, last) = (row.whole(trial)?, participant.trials as i64);
                if let Some(given) = given.filter(|_| is_open) {
                    numbering.note(given, last, || path.display().into());
                }
                let number = given.map(|given| given.saturating_add(counting.from_zero.into()));
                (trial, number.filter(|number| (1..=last).contains(number)).map(|number| number as u32))
            }
        };
        let Some(number) = number else {
            let cause = format!("{} has no trial `{}`", participant.name, row.text(column));
            let fix = "Number trials as `revcor export --to csv` does, from 1 unless you add --from-zero, and leave out those without an answer";
            return Err(row.error(column, cause, fix));
        };
        if listing.rows.insert(number, count).is_some() {
            return Err(row.error(column, "this trial is listed twice", "Count trials through all blocks"));
        }
        count += 1;
    }
    numbering.check()?;
    // MNE's `epochs.selection` counts all events, so a marker before the first trial shifts every row.
    let lacks_first = |listing: &Listing| listing.own_numbers.is_none() && !listing.rows.contains_key(&1);
    let cause = "the numbers are to count from 0, but there is no 0, so they may count other events too";
    let fix = "Count only the trials' own events. If the first epoch was rejected, add 1 to every number, and give --from-one";
    refuse_if(counting.from_zero && listings.values().any(lacks_first), path, cause, fix)?;
    let new = |(index, listing): (usize, Listing)| NewArrays {
        participant: &participants[index],
        rows: listing.rows.into_iter().collect(),
    };
    Ok(listings.into_iter().map(new).collect())
}

fn own_numbers(store: &Store, participant: &Participant) -> Result<Option<HashMap<i64, u32>>> {
    let number = |extras: Vec<(String, String)>| {
        extras.into_iter().find(|(name, _)| name.eq_ignore_ascii_case("trial"))?.1.parse::<i64>().ok()
    };
    let numbers: HashMap<i64, u32> = store
        .extras(participant)?
        .into_iter()
        .zip(1..)
        .filter_map(|(extras, trial)| Some((number(extras)?, trial)))
        .collect();
    let differ = numbers.iter().any(|(&own, &trial)| own != i64::from(trial));
    Ok((differ && numbers.len() == participant.trials).then_some(numbers))
}
