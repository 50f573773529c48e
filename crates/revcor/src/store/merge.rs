//! Adds imported trials to those that a study has, without doubling any.

pub(crate) mod overlap;

use std::collections::{HashMap, HashSet};

use overlap::Entry;
use revcor_core::Record;
use rusqlite::params;

use super::connect::Store;
use super::fingerprint::Fingerprint;
use super::participants::design_id;
use super::rows::{Attributes, NewSession, Participant, Source};
use super::trials::insert_trials;
use crate::error::{Error, OrRefuse, Place, Result, refuse_if};
use crate::files::{loosely, parse_real, shown};

/// Who the sessions under one identifier are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SameId {
    /// One person's further sessions or blocks
    OnePerson,
    /// Different people, who get -2, -3 and so on after the identifier
    SeveralPeople,
}

/// The fix for sessions that could be one person's or several people's.
pub(crate) const SAY_WHO: &str = "If these are different people, add --same-id several-people. If they are one person's sessions or blocks, add --same-id one-person";

/// One participant's trials from one table.
pub(crate) struct Batch {
    /// It has extras for every trial.
    pub session: NewSession,
    /// The table, as the place of an error.
    pub place: Place,
    /// The extras that tell one session, or condition, from another.
    pub sessions: Vec<String>,
    /// What the table says of the person that cannot change, such as their sex.
    pub traits: Attributes,
    pub same_id: Option<SameId>,
}

/// What a merge did.
#[derive(Default)]
pub(crate) struct Merged {
    pub added: usize,
    pub known: usize,
    /// How many got new trials.
    pub participants: usize,
    /// Those of them who had some before.
    pub continued: Vec<String>,
    /// Each identifier whose session the study has under another, with that one.
    pub renamed: Vec<[String; 2]>,
    /// Everyone's name and number of trials afterwards.
    pub lengths: Vec<(String, usize)>,
}

pub(crate) fn entries<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<Entry> {
    records.into_iter().map(|record| Entry::new(record, Vec::new())).collect()
}

/// Whether two cells of a trait cannot be one person's. A birthday may lie between two sessions.
pub(crate) fn traits_differ(name: &str, a: &str, b: &str) -> bool {
    let years = parse_real(a).zip(parse_real(b)).filter(|_| name.eq_ignore_ascii_case("age"));
    years.map_or(loosely(a) != loosely(b), |(a, b)| (a - b).abs() > 1.0)
}

/// The study's people during a merge, and the ways to find one.
#[derive(Default)]
struct People {
    all: Vec<Participant>,
    /// Each one's traits, as far as this merge has seen them.
    traits: HashMap<usize, Attributes>,
    by_name: HashMap<String, usize>,
    by_loose_name: HashMap<String, usize>,
    by_landmark: HashMap<u64, usize>,
}

impl People {
    fn add(&mut self, person: Participant) -> usize {
        self.by_name.insert(person.name.clone(), self.all.len());
        self.by_loose_name.entry(loosely(&person.name)).or_insert(self.all.len());
        self.all.push(person);
        self.all.len() - 1
    }

    fn note(&mut self, person: usize, entries: &[Entry]) {
        self.by_landmark
            .extend(overlap::landmarks(entries, overlap::MANY).map(|landmark| (landmark, person)));
    }

    fn free_name(&self, name: &str) -> String {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        names.find(|name| !self.by_name.contains_key(name)).expect("a free number")
    }
}

impl Store {
    /// Adds the trials that are new, all or none. `check` gets the numbers of people and of their trials, and
    /// `progress` those of the trials that have been dealt with.
    pub fn merge(
        &self,
        design: &Fingerprint,
        batches: Vec<Batch>,
        check: impl Fn(usize, usize) -> Result<()>,
        progress: impl Fn(usize),
    ) -> Result<Merged> {
        self.commit_together(|| {
            self.check_design(design)?;
            let (mut people, mut merged, mut grown) = (People::default(), Merged::default(), HashSet::new());
            for person in self.participants(design)?.into_iter().filter(|one| one.source == Source::Human) {
                let (stored, index) = (entries(&self.records(&person)?), people.add(person));
                people.note(index, &stored);
            }
            let pairs = ((people.all.len() + batches.len()) as f64).powi(2) / 2.0;
            for batch in batches {
                let incoming = entries(&batch.session.records);
                let (index, is_known) = match self.owner(&batch, &incoming, &people, pairs)? {
                    Some((index, is_known)) => {
                        let names = [batch.session.name.clone(), people.all[index].name.clone()];
                        merged.renamed.extend((names[0] != names[1]).then_some(names));
                        (index, is_known)
                    }
                    None => {
                        let person = self.add_person(people.free_name(&batch.session.name), design)?;
                        (people.add(person), vec![false; incoming.len()])
                    }
                };
                let (name, before) = (people.all[index].name.clone(), people.all[index].trials);
                people.note(index, &incoming);
                people.traits.entry(index).or_default().extend(batch.traits.clone());
                let added = self.add_unknown(batch, &is_known, &mut people.all[index])?;
                (merged.added, merged.known) = (merged.added + added, merged.known + is_known.len() - added);
                if added > 0 && before > 0 && !merged.continued.contains(&name) {
                    merged.continued.push(name);
                }
                grown.extend((added > 0).then_some(index));
                progress(is_known.len());
            }
            check(people.all.len(), people.all.iter().map(|person| person.trials).sum())?;
            let lengths = people.all.into_iter().map(|person| (person.name, person.trials)).collect();
            Ok(Merged { participants: grown.len(), lengths, ..merged })
        })
    }

    /// Whose a batch is, unless it is a new person's, and which of its trials they have.
    fn owner(
        &self,
        batch: &Batch,
        incoming: &[Entry],
        people: &People,
        pairs: f64,
    ) -> Result<Option<(usize, Vec<bool>)>> {
        let name = &batch.session.name;
        let namesake = people.by_name.get(name).copied();
        let is_known = namesake.map(|index| self.known_trials(batch, &people.all[index])).transpose()?;
        let by_name = namesake.zip(is_known);
        if by_name.as_ref().is_some_and(|(_, is_known)| is_known.contains(&true)) {
            let fix = "If it was corrected, give the right value in the study's participants.csv, and add --same-id one-person";
            let index = namesake.filter(|_| batch.same_id.is_none());
            return index
                .map_or(Ok(()), |index| self.check_traits(batch, people, index, fix))
                .map(|()| by_name);
        }
        // A spreadsheet saves `001` as `1`. Only one pair of people is then in question, and little doubt is left.
        const SAME_NAME: f64 = 1.0 / 256.0;
        let alike = people.by_loose_name.get(&loosely(name)).map(|&index| (index, SAME_NAME));
        let found = overlap::landmarks(incoming, 1).filter_map(|landmark| people.by_landmark.get(&landmark));
        let mut tried = HashSet::<usize>::from_iter(namesake);
        let others = alike.into_iter().chain(found.map(|&index| (index, pairs)));
        let may_be = |index: usize| {
            let other = &people.all[index].name;
            let stem = other.rsplit_once('-').map_or(&**other, |(stem, _)| stem);
            let is_namesake = [other.as_str(), stem].iter().any(|other| loosely(other) == loosely(name));
            is_namesake
                || batch.same_id != Some(SameId::SeveralPeople)
                    && self.check_traits(batch, people, index, "").is_ok()
        };
        for (index, pairs) in others.filter(|&(index, _)| tried.insert(index) && may_be(index)).take(8) {
            let stored = entries(&self.records(&people.all[index])?);
            if let Some(is_known) = overlap::same_session(incoming, &stored, pairs) {
                return Ok(Some((index, is_known)));
            }
        }
        match (namesake, batch.same_id) {
            (Some(index), None) => self.check_traits(batch, people, index, SAY_WHO).map(|()| by_name),
            (_, Some(SameId::SeveralPeople)) => Ok(None),
            _ => Ok(by_name),
        }
    }

    fn check_traits(&self, batch: &Batch, people: &People, index: usize, fix: &str) -> Result<()> {
        let person = &people.all[index];
        let extras = if batch.traits.is_empty() { Vec::new() } else { self.extras(person)? };
        for (name, now) in &batch.traits {
            let mut cells = extras.iter().flatten().filter(|(own, _)| own == name).map(|(_, cell)| cell);
            let stored = cells.next().filter(|&first| !first.is_empty() && cells.all(|cell| cell == first));
            let before = people.traits.get(&index).and_then(|traits| traits.get(name));
            if let Some(before) =
                before.or(person.attributes.get(name)).or(stored).filter(|own| traits_differ(name, own, now))
            {
                let cause = format!(
                    "`{}` has {} for `{name}` here, and {} in other trials",
                    person.name,
                    shown(now),
                    shown(before)
                );
                return Err(Error::input(&batch.place, cause, fix));
            }
        }
        Ok(())
    }

    fn add_person(&self, name: String, design: &Fingerprint) -> Result<Participant> {
        let sql = "INSERT INTO participants (name, source, design) VALUES (?, 'human', ?) RETURNING id";
        let id = design_id(&self.connection, design)
            .and_then(|design| self.connection.query_row(sql, params![name, design], |row| row.get(0)));
        Ok(Participant::person(self.explained(id)?, name, Attributes::new(), 0))
    }

    /// Adds the trials of a batch that are not known after the person's last, and gives their number.
    fn add_unknown(&self, batch: Batch, is_known: &[bool], person: &mut Participant) -> Result<usize> {
        let NewSession { records, extras, attributes, .. } = batch.session;
        let trials = records.into_iter().zip(extras).zip(is_known).filter(|(_, is_known)| !**is_known);
        let (records, extras): (Vec<_>, Vec<_>) = trials.map(|(trial, _)| trial).unzip();
        if records.is_empty() {
            return Ok(0);
        }
        // A live participant's trials are numbered by their sampler.
        let (name, is_live) = (&person.name, self.enrolment_named(&person.name)?.is_some());
        let cause =
            format_args!("`{name}` has taken part through `revcor serve`, and these are other trials");
        refuse_if(is_live, batch.place, cause, "Give this participant another name in the file")?;
        person.attributes.extend(attributes);
        self.store_attributes(person)?;
        let first = person.trials as i64 + 1;
        self.explained(insert_trials(&self.connection, person.id, first, &records, &extras))?;
        person.trials += records.len();
        Ok(records.len())
    }

    /// For each trial of a batch, whether this person has it.
    fn known_trials(&self, batch: &Batch, person: &Participant) -> Result<Vec<bool>> {
        let parsed =
            |extra: &String| serde_json::from_str::<HashMap<String, String>>(extra).unwrap_or_default();
        // Times tell sessions apart better than labels do, which may have been recoded.
        let stored = self.records(person)?;
        let has_times = [&batch.session.records, &stored]
            .iter()
            .all(|own| overlap::vary(own.iter().filter_map(|record| record.seconds)));
        let session_of = |extras: &mut dyn Iterator<Item = (String, String)>| {
            let own = extras.filter(|(name, _)| !has_times && batch.sessions.contains(name));
            own.map(|(name, cell)| (name, loosely(&cell))).collect()
        };
        let incoming: Vec<Entry> = (batch.session.records.iter().zip(&batch.session.extras))
            .map(|(record, extra)| Entry::new(record, session_of(&mut parsed(extra).into_iter())))
            .collect();
        let stored = stored.into_iter().zip(self.extras(person)?);
        let stored: Vec<Entry> =
            stored.map(|(record, extras)| Entry::new(&record, session_of(&mut extras.into_iter()))).collect();
        let name = &person.name;
        let cause = format_args!("the study has these trials of `{name}` already, but with other responses");
        let fix = "If the earlier import was wrong, take it out with `revcor remove` first. If this is a second session, add a column `session` to it and to the first";
        overlap::known(&incoming, &stored).or_refuse(&batch.place, cause, fix)
    }
}
