//! The columns of a table of intervals, and the rows that make up each trial.

use std::collections::{HashMap, HashSet};

use super::options::IntervalsMapping;
use crate::error::refuse_if;
use crate::files::{parse_real, shown};
use crate::import::grid::{Field, Fields, GridLine, listed, typed};
use crate::import::names::{Role, runs};
use crate::import::people::People;
use crate::import::responses::meaning::plain;
use crate::{Error, Result, wording};

pub(super) struct Columns<'a> {
    pub trial: Vec<&'a Field>,
    pub interval: &'a Field,
    pub sample: Option<&'a Field>,
}

impl<'a> Columns<'a> {
    pub fn interval(fields: &'a Fields, options: &IntervalsMapping) -> Option<&'a Field> {
        const NAMES: &str =
            "interval stimorder stimulusorder intervalnumber soundorder order position alternative";
        options
            .interval
            .as_deref()
            .map_or_else(|| NAMES.split(' ').find_map(|name| fields.get(name)), |name| fields.get(name))
    }

    pub fn lacks(fields: &Fields, role: &str, option: &str) -> Error {
        fields.error(
            format!("no column {role}; the columns are {}", fields.listed()),
            format!("Name it with {option} COLUMN"),
        )
    }

    pub fn find(fields: &'a Fields, options: &IntervalsMapping) -> Result<Self> {
        const SAMPLES: &str =
            "segment sample paramindex segmentindex sampleindex feature band bin frame timepoint index";
        let mut trial = fields.all_named("--trial", &options.trial)?;
        if trial.is_empty() {
            // Trial numbers often start again in each session or block.
            trial.extend(fields.fitting(Role::Session));
            let counter = fields.likeliest(Role::Trial);
            trial.push(counter.ok_or_else(|| Self::lacks(fields, "numbers the trials", "--trial"))?);
        }
        let sample = match &options.sample {
            Some(name) => Some(fields.named("--sample", name)?),
            None => SAMPLES.split(' ').find_map(|name| fields.get(name)).filter(|_| options.value.len() < 2),
        };
        let interval = Self::interval(fields, options)
            .ok_or_else(|| Self::lacks(fields, "tells the intervals apart", "--interval"))?;
        Ok(Self { trial, interval, sample })
    }

    /// The intervals' names, from the lowest. The order of the rows says nothing of it.
    pub fn intervals(&self, lines: &[GridLine<'_>]) -> Vec<String> {
        let mut names = in_order(self.interval, lines);
        if !names.iter().any(|name| name.contains(char::is_numeric)) {
            names.sort();
        }
        names
    }

    /// Each trial's two intervals, with the lines of their samples in order.
    pub fn trials<'l>(
        &self,
        lines: &[GridLine<'l>],
        people: &People<'_>,
    ) -> Result<Vec<[Vec<GridLine<'l>>; 2]>> {
        let (intervals, samples) = (self.intervals(lines), self.sample.map(|field| in_order(field, lines)));
        if intervals.len() != 2 {
            let cause = format!(
                "it has the values {}, and not two",
                wording::list(intervals.iter().map(|name| shown(name)))
            );
            let is_third = |line: &&GridLine<'_>| {
                intervals.get(2).is_some_and(|third| *third == plain(self.interval.text(line)))
            };
            let line = lines.iter().find(is_third).unwrap_or(&lines[0]);
            return Err(self.interval.error(line, cause, "Name the right column with --interval COLUMN"));
        }
        let places: HashMap<&str, usize> = samples.iter().flatten().map(String::as_str).zip(0..).collect();
        let (mut trials, mut known) = (Vec::<[Vec<(usize, GridLine<'l>)>; 2]>::new(), HashMap::new());
        let mut trial = 0;
        for (index, (line, name)) in lines.iter().zip(&people.names).enumerate() {
            let goes_on = index.checked_sub(1).is_some_and(|last| {
                (lines[last].batch, &people.names[last]) == (line.batch, name)
                    && self.trial.iter().all(|field| field.text(&lines[last]) == field.text(line))
            });
            if !goes_on {
                let key = (
                    line.batch,
                    name,
                    Vec::from_iter(self.trial.iter().map(|field| plain(field.text(line)))),
                );
                trial = *known.entry(key).or_insert(trials.len());
            }
            trials.resize_with(trials.len().max(trial + 1), Default::default);
            let sample = self.sample.map_or(0, |field| places[&*plain(field.text(line))]);
            trials[trial][usize::from(plain(self.interval.text(line)) == intervals[1])].push((sample, *line));
        }
        let complete = |mut trial: [Vec<(usize, GridLine<'l>)>; 2]| {
            trial.iter_mut().for_each(|interval| interval.sort_by_key(|&(sample, _)| sample));
            if let Some(pair) =
                trial.iter().flat_map(|interval| interval.windows(2)).find(|pair| pair[0].0 == pair[1].0)
            {
                let names = Vec::from_iter(self.trial.iter().map(|field| field.name.as_str())).join(",");
                let fix = format!(
                    "Name the column of samples with --sample COLUMN or, if trial numbers repeat, add the column that tells them apart, as in --trial COLUMN,{}",
                    typed(&names)
                );
                return Err(Error::input(
                    pair[1].1.row().place(),
                    "this sample of this trial has a row already",
                    fix,
                ));
            }
            if trial.iter().any(|interval| interval.len() != places.len().max(1)) {
                let (_, line) = trial.iter().flatten().next().expect("a trial has a row");
                let cause = format!(
                    "this trial's intervals have {} and {} rows, and not {} each",
                    trial[0].len(),
                    trial[1].len(),
                    places.len().max(1)
                );
                // A whole block with other samples is practice, or another task.
                let is_short = |field: &Field| {
                    let block = lines.iter().filter(|other| field.text(other) == field.text(line));
                    self.sample.is_some_and(|sample| {
                        block.map(|other| sample.text(other)).collect::<HashSet<_>>().len() < places.len()
                    })
                };
                let block =
                    self.trial.split_last().and_then(|(_, parts)| parts.iter().find(|field| is_short(field)));
                let fix = block.map_or("Complete or remove the trial; the file may have been cut off".to_owned(), |field| {
                    let condition = typed(&format!("{}!={}", field.name, field.text(line)));
                    format!("All trials with its {} lack samples. If they are practice, add --where {condition}", field.shown())
                });
                return Err(Error::input(line.row().place(), cause, fix));
            }
            Ok(trial.map(|interval| interval.into_iter().map(|(_, line)| line).collect()))
        };
        trials.into_iter().map(complete).collect()
    }
}

/// A column's different values: by their numbers, as in `2` or `t2`, and otherwise as they first appear.
pub(super) fn in_order(field: &Field, lines: &[GridLine<'_>]) -> Vec<String> {
    let (mut cells, mut seen) = (HashSet::new(), HashSet::new());
    let distinct = lines.iter().map(|line| field.text(line)).filter(|cell| cells.insert(*cell));
    let mut names: Vec<String> =
        distinct.map(|cell| plain(cell).into_owned()).filter(|name| seen.insert(name.clone())).collect();
    names.sort_by(|a, b| parse_real(a).unwrap_or(f64::MAX).total_cmp(&parse_real(b).unwrap_or(f64::MAX)));
    if names.iter().all(|name| parse_real(name).is_none()) {
        sort_series(&mut names, String::as_str);
    }
    names
}

/// Puts names such as `f2` and `f10` in the order of their numbers, if they differ in nothing but one whole number.
fn sort_series<T>(items: &mut [T], name: impl Fn(&T) -> &str) -> bool {
    let stem = |item: &T| name(item).replace(char::is_numeric, "");
    let numbers = |item: &T| Vec::from_iter(runs(name(item)).filter_map(|(_, run)| run.parse::<u64>().ok()));
    let is_series = items.iter().all(|item| stem(item) == stem(&items[0]));
    // A minus sign or a decimal point would be taken for a separator.
    if is_series && items.iter().all(|item| numbers(item).len() == 1) {
        items.sort_by_cached_key(numbers);
    }
    is_series
}

/// The columns of numbers that differ between a trial's intervals, and between an interval's samples.
pub(super) fn value_fields<'a>(
    fields: &'a Fields,
    columns: &Columns<'_>,
    trials: &[[Vec<GridLine<'_>>; 2]],
    options: &IntervalsMapping,
) -> Result<Vec<&'a Field>> {
    let cause = "each sample would have several values, which would be taken for neighbouring samples";
    let fix = "Import each of these columns into a study of its own";
    refuse_if(options.value.len() > 1 && options.sample.is_some(), "--value", cause, fix)?;
    if !options.value.is_empty() {
        return fields.all_named("--value", &options.value);
    }
    let is_noise = |field: &&Field| {
        let differ = |a: &GridLine<'_>, b: &GridLine<'_>| field.text(a) != field.text(b);
        let varies = |[first, second]: &[Vec<GridLine<'_>>; 2]| {
            first.iter().zip(second).any(|(a, b)| differ(a, b))
                && (first.len() == 1 || first.iter().any(|line| differ(line, &first[0])))
        };
        field.name != columns.interval.name
            && Role::Response.rank(&field.words).is_none()
            && trials.iter().any(varies)
            && trials.iter().flatten().flatten().any(|line| matches!(field.real(line), Ok(Some(_))))
    };
    let mut found: Vec<&Field> = fields.all.iter().filter(is_noise).collect();
    let is_series = columns.sample.is_none() && sort_series(&mut found, |field| &field.name);
    match found.len() {
        0 => Err(Columns::lacks(fields, "has the noise", "--value")),
        1 => Ok(found),
        _ if is_series => Ok(found),
        _ => Err(fields.error(
            format!("{} could each be the noise", listed(&found)),
            format!(
                "Name one, as in --value {}, or one for each sample if an interval has one row",
                typed(&found[0].name)
            ),
        )),
    }
}
