//! What response times add to the answers. They are used without a look at where the noise fell, so every test holds.
//!
//! A mask that shows the right part makes an answer faster as well as likelier to be right. In additive noise, a fast
//! answer may come from stronger evidence.

use std::collections::BTreeMap;

use crate::math::{average, median, normal_quantile};
use crate::trial::{Record, groups_by};

/// What one standard deviation of speed counts for, beside a right answer in place of an error. In face-sex Bubbles, the
/// gain is flat from 0.2 to 0.6.
const SPEED_WEIGHT: f64 = 0.35;
/// A time is set against the median of so many trials on either side, which takes out practice, fatigue and blocks.
const NEIGHBOURS: usize = 25;
const FEWEST_TIMES: usize = 20;
/// An image's own effect is shrunk as if it had so many more trials without any.
const IMAGE_PRIOR: f64 = 10.0;

/// Each trial's speed as a normal score, with fast as positive, so that a long pause counts as little as a slow answer.
/// It is 0 for trials that do not count or have no time. `None` if too few have different times.
pub(crate) fn speeds(records: &[Record], counts: impl Fn(&Record) -> bool) -> Option<Vec<f64>> {
    let time = |(trial, record): (usize, &Record)| {
        Some((trial, record.seconds.filter(|&time| time > 0.0 && counts(record))?))
    };
    let timed = Vec::from_iter(records.iter().enumerate().filter_map(time));
    if timed.len() < FEWEST_TIMES || timed.iter().all(|own| own.1 == timed[0].1) {
        return None;
    }
    // The pace changes slowly, so one median serves five trials.
    let usual = |first: usize| {
        median(
            timed[first.saturating_sub(NEIGHBOURS - 2)..timed.len().min(first + NEIGHBOURS + 3)]
                .iter()
                .map(|own| own.1),
        )
    };
    let usual = Vec::from_iter((0..timed.len()).step_by(5).filter_map(usual));
    let mut order = Vec::from_iter(
        timed.iter().enumerate().map(|(place, &(trial, time))| (time / usual[place / 5], trial)),
    );
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut speeds, mut slower) = (vec![0.0; records.len()], 0);
    for equal in order.chunk_by(|a, b| a.0 == b.0) {
        let score = normal_quantile((slower as f64 + equal.len() as f64 / 2.0) / order.len() as f64);
        equal.iter().for_each(|&(_, trial)| speeds[trial] = score);
        slower += equal.len();
    }
    Some(speeds)
}

/// How well each trial behind a mask went, beyond what its image gives by itself.
#[derive(Default)]
pub(crate) struct Performance {
    /// Each image's mean accuracy and speed, less those of its category.
    images: BTreeMap<(Option<u32>, Option<u32>), [f64; 2]>,
}

/// For each trial, whether it was right and the speed of a right answer, each less its category's mean.
fn parts(records: &[Record]) -> (Vec<[f64; 2]>, bool) {
    let speeds = speeds(records, |record| record.correct == Some(true));
    let (mut parts, speed) =
        (vec![[0.0; 2]; records.len()], |trial: usize| speeds.as_ref().map_or(0.0, |speeds| speeds[trial]));
    for group in groups_by(records, |record| record.trial.category) {
        let right = || group.iter().copied().filter(|&trial| records[trial].correct == Some(true));
        let (share, usual) = (right().count() as f64 / group.len() as f64, average(right().map(speed)));
        group.iter().for_each(|&trial| parts[trial] = [-share, 0.0]);
        right().for_each(|trial| parts[trial] = [1.0 - share, speed(trial) - usual]);
    }
    (parts, speeds.is_some())
}

impl Performance {
    pub fn new(participants: &[&[Record]]) -> Self {
        let mut sums = BTreeMap::<_, [f64; 3]>::new();
        for records in
            participants.iter().filter(|records| records.iter().any(|record| record.trial.signal.is_some()))
        {
            for (record, [right, speed]) in records.iter().zip(parts(records).0) {
                let sum = sums.entry((record.trial.category, record.trial.signal)).or_default();
                *sum = [sum[0] + right, sum[1] + speed, sum[2] + 1.0];
            }
        }
        let shrunk = |(image, [right, speed, trials]): (_, [f64; 3])| {
            (image, [right, speed].map(|sum| sum / (trials + IMAGE_PRIOR)))
        };
        Self { images: sums.into_iter().map(shrunk).collect() }
    }

    /// One participant's accuracy on each trial and, if they have times, that with their speed added.
    pub fn of(&self, records: &[Record]) -> (Vec<f64>, Option<Vec<f64>>) {
        let (parts, is_timed) = parts(records);
        let own = |(record, [right, speed]): (&Record, [f64; 2])| {
            let image = self.images.get(&(record.trial.category, record.trial.signal)).unwrap_or(&[0.0; 2]);
            (right - image[0], right - image[0] + SPEED_WEIGHT * (speed - image[1]))
        };
        let (accuracy, both) = records.iter().zip(parts).map(own).unzip();
        (accuracy, is_timed.then_some(both))
    }
}
