//! Tells trials that were imported before from true repeats.
//!
//! One trial says little: in a second session most stimuli get the same answer again. So trials count as known
//! only as a whole session, or as a run whose response times agree too.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use revcor_core::Record;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::store::draws;

/// So many trials in a row do not agree in their times, or in a shuffled order, by chance.
const RUN: usize = 3;
/// So many answers do not all agree, or all differ, by chance.
pub const MANY: usize = 30;
/// Times that differ by less are equal, since one may have been rounded to milliseconds.
const MILLISECOND: f32 = 0.0011;

/// What is compared of a trial.
pub struct Entry {
    stimulus: u64,
    /// The stimulus and the answer. It is the same in every release, since [`digest`]s are saved.
    outcome: u64,
    /// The answer alone, in three ways in which people can repeat themselves: by its meaning, its key, and being right.
    answer: [u32; 3],
    is_rating: bool,
    /// The images in the order of the screen, if that is known.
    layout: Option<u64>,
    seconds: Option<f32>,
    session: Vec<(String, String)>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether one time can be the other, after a spreadsheet has rounded it or cut it off.
fn is_same_time(a: f32, b: f32) -> bool {
    let is_rounded =
        |unit: &f32| [a, b].iter().any(|time| (time - (time / unit).round() * unit).abs() < 1e-5);
    (a - b).abs() < [1.0, 0.1, 0.01].into_iter().find(is_rounded).map_or(MILLISECOND, |unit| 0.999 * unit)
}

impl Entry {
    pub fn new(record: &Record, session: Vec<(String, String)>) -> Self {
        let (trial, mut bytes) = (&record.trial, Vec::new());
        let (response, value) = (record.response.unwrap_or(u32::MAX), record.value.map(f32::to_bits));
        let correct = record.correct.map(u32::from);
        let (meaning, layout) = match trial.draw.lineup() {
            Some(lineup) => {
                let chosen = lineup.images[record.response.unwrap_or(0) as usize];
                // One export may list a whole screen of pairs, and another only the chosen image.
                let rows =
                    lineup.intervals().map_or([chosen.row; 2], |[a, b]| [a.row.min(b.row), a.row.max(b.row)]);
                bytes.extend(rows.map(u32::to_le_bytes).as_flattened());
                (
                    2 * u32::from(chosen.row > rows[0]) + u32::from(chosen.negated),
                    lineup.is_placed.then(|| hash(lineup)),
                )
            }
            None => {
                draws::encode(&trial.draw, &mut bytes);
                (record.response.or(correct).unwrap_or(0), None)
            }
        };
        let stimulus = xxh3_64_with_seed(&bytes, trial.signal.map_or(u64::MAX, u64::from));
        let outcome =
            xxh3_64_with_seed([meaning, value.unwrap_or(0)].map(u32::to_le_bytes).as_flattened(), stimulus);
        let meaning = value.unwrap_or(meaning);
        let answer = [
            meaning,
            if layout.is_some() && value.is_none() { response } else { meaning },
            correct.unwrap_or(meaning),
        ];
        Self {
            stimulus,
            outcome,
            answer,
            is_rating: value.is_some(),
            layout,
            seconds: record.seconds,
            session,
        }
    }

    /// Whether nothing but the answer sets the two apart.
    fn is_occasion_of(&self, other: &Self) -> bool {
        let differs = |(name, value): &(String, String)| {
            other.session.iter().any(|(own, text)| own == name && text != value)
        };
        self.stimulus == other.stimulus
            && self.seconds.zip(other.seconds).is_none_or(|(a, b)| is_same_time(a, b))
            && self.layout.zip(other.layout).is_none_or(|(a, b)| a == b)
            && !self.session.iter().any(differs)
    }

    fn is(&self, other: &Self) -> bool {
        self.outcome == other.outcome && self.is_occasion_of(other)
    }
}

fn places(entries: &[Entry]) -> HashMap<u64, Vec<usize>> {
    let mut places: HashMap<u64, Vec<usize>> = HashMap::new();
    entries
        .iter()
        .enumerate()
        .for_each(|(place, entry)| places.entry(entry.outcome).or_default().push(place));
    places
}

/// Where in `whole` each trial of `part` is, in any order, if all are there.
fn within(part: &[Entry], whole: &[Entry]) -> Option<Vec<usize>> {
    let mut unused = places(whole);
    let take = |entry: &Entry| {
        let candidates = unused.get_mut(&entry.outcome)?;
        let index = candidates.iter().position(|&place| entry.is(&whole[place]))?;
        Some(candidates.remove(index))
    };
    part.iter().map(take).collect()
}

/// Whether the times of two equal runs agree to the millisecond, and [`vary`].
fn is_timed(a: &[Entry], b: &[Entry]) -> bool {
    let pairs = a.iter().zip(b).filter_map(|(a, b)| a.seconds.zip(b.seconds));
    vary(pairs.filter(|(a, b)| (a - b).abs() < MILLISECOND).map(|(time, _)| time))
}

/// Whether times tell one session from another, and are no stand-in that never changes.
pub fn vary(mut times: impl Iterator<Item = f32>) -> bool {
    times.next().is_some_and(|first| times.filter(|&time| time != first).count() >= RUN - 1)
}

/// A hash that all copies of these trials share, in any order.
pub fn digest<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> u64 {
    entries.into_iter().fold(0, |sum, entry| sum.wrapping_add(entry.outcome))
}

/// The digests by which a copy of some trials is looked up: of all, and of every `step`th stretch of them.
pub fn landmarks(entries: &[Entry], step: usize) -> impl Iterator<Item = u64> {
    let stretches = entries.windows(MANY).step_by(step).map(digest);
    [digest(entries)].into_iter().chain(stretches).chain(timed_pairs(entries).step_by(step.min(4)))
}

/// A hash of each two trials in a row with their different times, by which a copy that lacks some trials is noticed.
/// It is the same in every release.
pub fn timed_pairs(entries: &[Entry]) -> impl Iterator<Item = u64> {
    entries.windows(2).filter_map(|pair| {
        let times = [pair[0].seconds?, pair[1].seconds?].map(|seconds| (seconds * 1000.0).round() as u32);
        (times[0] != times[1])
            .then(|| xxh3_64_with_seed(times.map(u32::to_le_bytes).as_flattened(), digest(pair)))
    })
}

/// How unlikely it is, in bits, that someone else repeats all of these values by chance.
fn bits(values: impl Iterator<Item = u32>) -> f64 {
    /// Values that never repeat are taken to do so once in so many.
    const RAREST: f64 = 64.0;
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
    let equal: f64 = values.chunk_by(|a, b| a == b).map(|equal| pairs(equal.len())).sum();
    values.len() as f64 * (pairs(values.len()) / equal.max(0.1)).clamp(1.0, RAREST).log2()
}

/// For each incoming trial, whether it is stored, if they are one session under two names. That must be beyond chance
/// among so many `pairs` of people.
pub fn same_session(incoming: &[Entry], stored: &[Entry], pairs: f64) -> Option<Vec<bool>> {
    /// Chance then joins two people in one study of 4,000.
    const CERTAIN: f64 = 12.0;
    let is_known = known(incoming, stored)?;
    let same = || incoming.iter().zip(&is_known).filter(|(_, is_known)| **is_known).map(|(entry, _)| entry);
    let count = same().count();
    let of_answers = (0..3).map(|way| bits(same().map(|entry| entry.answer[way]))).fold(f64::MAX, f64::min);
    // Raters may well agree on whether each image is high or low, so that much of a rating proves nothing.
    let of_answers = (of_answers - same().filter(|entry| entry.is_rating).count() as f64).max(0.0);
    let of_times = |entries: &[Entry]| {
        bits(entries.iter().take(count).filter_map(|entry| Some(entry.seconds?.to_bits())))
    };
    let is_certain = of_answers + of_times(incoming).min(of_times(stored)) >= CERTAIN + pairs.log2();
    (count == incoming.len().min(stored.len()) && is_certain).then_some(is_known)
}

/// For each trial of one table, whether it only repeats an earlier row, as when a task saves all its rows after each block.
pub fn saved_again(entries: &[Entry]) -> Vec<bool> {
    /// A second pass may agree with the first for some trials, even in coarse times.
    const FEWEST: usize = 8;
    let key = |entry: &Entry| (entry.outcome, entry.layout, entry.seconds.map(f32::to_bits));
    let (mut is_again, mut kept, mut firsts) = (Vec::new(), Vec::<&Entry>::new(), HashMap::new());
    while let Some(entry) = entries.get(is_again.len()) {
        let (rest, from) = (&entries[is_again.len()..], *firsts.entry(key(entry)).or_insert(kept.len()));
        let is_same = |(a, b): &(&Entry, &&Entry)| key(a) == key(b) && a.session == b.session;
        let copy = &rest[..rest.iter().zip(&kept[from..]).take_while(is_same).count()];
        let signs = [is_timed(copy, copy), copy.len() == kept.len(), copy.len() >= FEWEST];
        if signs.iter().filter(|&&sign| sign).count() >= 2 || copy.len() >= 10 * MANY {
            is_again.resize(is_again.len() + copy.len(), true);
        } else {
            is_again.push(false);
            kept.push(entry);
        }
    }
    is_again
}

/// For each incoming trial, whether it is stored. `None` if they are stored trials with other answers.
pub fn known(incoming: &[Entry], stored: &[Entry]) -> Option<Vec<bool>> {
    let mut is_known = vec![false; incoming.len()];
    // A later export, in any order, has all that was stored.
    if let Some(places) = within(stored, incoming) {
        places.into_iter().for_each(|place| is_known[place] = true);
        return Some(is_known);
    }
    // Where a stimulus has had both answers, any new session would be found among the stored ones.
    let outcomes = places(stored);
    let stimuli = stored.iter().map(|entry| entry.stimulus).collect::<std::collections::HashSet<_>>().len();
    let has_times = [incoming, stored].iter().all(|entries| is_timed(entries, entries));
    if (has_times || 10 * outcomes.len() <= 11 * stimuli) && within(incoming, stored).is_some() {
        return Some(vec![true; incoming.len()]);
    }
    let mut start = 0;
    while start < incoming.len() {
        let runs = outcomes.get(&incoming[start].outcome).into_iter().flatten().filter_map(|&from| {
            let length = incoming[start..].iter().zip(&stored[from..]).take_while(|(a, b)| a.is(b)).count();
            let reaches_an_end = length == incoming.len()
                || length >= RUN && from + length == stored.len() && (start == 0 || length >= MANY);
            (reaches_an_end
                || length >= 10 * MANY
                || is_timed(&incoming[start..start + length], &stored[from..]))
            .then_some(length)
        });
        let length = runs.max().unwrap_or(0);
        is_known[start..start + length].fill(true);
        start += length.max(1);
    }
    let is_recoded = |from: usize| {
        let pairs = || incoming.iter().zip(&stored[from..]);
        pairs().all(|(a, b)| a.is_occasion_of(b))
            && pairs().any(|(a, b)| !a.is(b))
            && (is_timed(incoming, &stored[from..])
                || pairs().count() >= MANY && pairs().all(|(a, b)| !a.is(b)))
    };
    (!(0..stored.len()).any(is_recoded)).then_some(is_known)
}

#[cfg(test)]
mod tests {
    use revcor_core::{Draw, Key, Lineup, Trial};

    use super::*;

    /// Forty stimuli in one order, answered by someone who gives the usual answer nine times in ten.
    fn session(number: u32, is_timed: bool) -> Vec<Record> {
        let mut chance = Key::named(1, "overlap").at(number).generator();
        let record = |row: u32| {
            let trial = Trial {
                signal: Some(0),
                category: None,
                level: 0.0,
                draw: Draw::Lineup(Lineup::pair(row, None)),
                plan: None,
            };
            let response = (row % 2) ^ u32::from(chance.uniform() < 0.1 || row == number);
            Record {
                seconds: is_timed.then(|| 0.5 + chance.uniform() as f32),
                ..Record::new(trial, response)
            }
        };
        (0..40).map(record).collect()
    }

    fn new_trials(incoming: &[Record], stored: &[Record]) -> Option<usize> {
        let entries =
            |records: &[Record]| Vec::from_iter(records.iter().map(|record| Entry::new(record, Vec::new())));
        known(&entries(incoming), &entries(stored))
            .map(|known| known.iter().filter(|is_known| !**is_known).count())
    }

    #[test]
    fn overlaps_are_known_and_further_sessions_are_new() {
        for is_timed in [false, true] {
            let first = session(0, is_timed);
            let sorted: Vec<Record> = first.iter().rev().cloned().collect();
            let flipped: Vec<Record> = first
                .iter()
                .map(|record| Record { response: record.response.map(|place| 1 - place), ..record.clone() })
                .collect();
            assert_eq!(new_trials(&sorted, &first), Some(0));
            assert_eq!(new_trials(&first[5..20], &first), Some(0));
            assert_eq!(new_trials(&first, &first[..25]), Some(15));
            assert_eq!(new_trials(&first[15..], &first[..25]), Some(15));
            assert_eq!(new_trials(&flipped, &first), None);

            let mut stored = first;
            for number in 1..8 {
                let next = session(number, is_timed);
                assert_eq!(new_trials(&next, &stored), Some(40), "session {number}");
                stored.extend(next.clone());
                assert_eq!(new_trials(&next, &stored), Some(0));
            }
        }
    }
}
