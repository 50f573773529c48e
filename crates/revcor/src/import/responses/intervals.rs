//! `revcor import intervals`: a two-interval task whose table holds the noise itself, such as pitch contours.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use revcor_core::Shape;
use revcor_core::design::{Record, Trial};
use revcor_core::noise::{Draw, Lineup, Shown};

use super::answers::{Answers, plain};
use super::screen::{self, Dropped, Reason};
use super::{Mapping, Reading, Report, lacks_response};
use crate::error::{AtPath, Blame};
use crate::files::npy::{self, Array};
use crate::files::table::{parse_flag, parse_real, shown};
use crate::import::grid::{self, Field, Fields, Line, typed};
use crate::import::leak::Leak;
use crate::import::names::Role;
use crate::import::people::{People, PeopleMapping};
use crate::import::{NOISE_FILE, SettingsText, noise};
use crate::store::Access;
use crate::study::Staging;
use crate::study::settings::quoted;
use crate::{Error, Monitor, Result, wording};

/// Where the trials of a two-interval task are, and what their columns mean.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct IntervalsImport {
    /// Tables with a row for each sample of each interval, or folders of them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The column of the noise, such as the pitch; or one for each sample, if an interval has one row
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    pub value: Vec<String>,
    /// The column that numbers the samples of an interval
    #[arg(long, value_name = "COLUMN")]
    pub sample: Option<String>,
    /// The column that tells the first interval from the second
    #[arg(long, value_name = "COLUMN")]
    pub interval: Option<String>,
    /// The columns that together identify a participant's trial
    #[arg(long, value_name = "COLUMN,COLUMN", value_delimiter = ',')]
    pub trial: Vec<String>,
    /// The column that is true on the chosen interval's rows, or that names the chosen interval
    #[arg(long, value_name = "COLUMN")]
    pub response: Option<String>,
    /// The response codes of the first and the second interval, if they are not the intervals' own
    #[arg(long, value_name = "FIRST,SECOND", value_delimiter = ',', allow_hyphen_values = true)]
    pub keys: Vec<String>,
    /// Use only the rows with COLUMN=VALUE, or with COLUMN!=VALUE. May be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    pub conditions: Vec<String>,
    /// Participants and response times.
    #[command(flatten)]
    pub people: PeopleMapping,
}

/// Makes a study of two-interval trials in `folder`.
///
/// # Errors
/// Fails if the folder already holds a study, or if a table is wrong or can be read in more than one way.
pub fn intervals(folder: &Path, options: &IntervalsImport, monitor: &dyn Monitor) -> Result<()> {
    let staging = Staging::new(folder)?;
    let mapping = Mapping {
        people: options.people.clone(),
        response: Vec::from_iter(options.response.clone()),
        conditions: options.conditions.clone(),
        ..Mapping::default()
    };
    let (mut report, mut vectors) = (Report::default(), Vectors::default());
    let tables = report.load(&grid::gather(&options.files)?)?;
    for group in grid::alike(&tables) {
        let ((fields, mut lines), mut dropped) = (grid::spread(&group), Dropped::default());
        // A folder may hold results and notes too.
        if Columns::interval(&fields, options).is_none() && !options.files.contains(&group[0].origin().path) {
            report.skipped.push(Columns::lacks(&fields, "tells the intervals apart", "--interval"));
            continue;
        }
        screen::screen(&fields, &mut lines, &mapping, &mut dropped)?;
        let reading = read(&fields, &lines, options, &mapping, &mut vectors)?;
        report.keep(&fields, reading, Some(&lines), &group, dropped, &mapping)?;
    }
    report.check_any()?;

    let (samples, raw) = (vectors.samples.len(), staging.folder().join("unchecked.npy"));
    let shape = Shape::new(samples, 1).blame(options.files[0].display(), "Use fewer samples")?;
    let rows = vectors.values.len() / samples;
    npy::write(&raw, &[rows, samples], &vectors.values)?;
    let files = (options.files[0].as_path(), &*staging.folder().join(NOISE_FILE));
    let draws = noise::copy(&Array::open(&raw)?, shape, files, Leak::new(None, &[], rows, samples), monitor)?;
    std::fs::remove_file(&raw).at(&raw)?;
    for record in report.batches.iter_mut().flat_map(|batch| &mut batch.session.records) {
        let Draw::Lineup(lineup) = &mut record.trial.draw else { continue };
        for image in &mut lineup.images {
            let draw = &draws[image.row as usize];
            *image =
                Shown { row: draw.row() as u32, negated: matches!(draw, Draw::Row { negated: true, .. }) };
        }
    }
    let text = SettingsText {
        title: quoted(&staging.title()),
        is_intervals: true,
        categories: ["chosen", "not chosen"].map(quoted).into(),
        noise: vec![("kind", quoted("recorded")), ("file", quoted(NOISE_FILE))],
        ..SettingsText::default()
    };
    let study = staging.open(&text.to_string())?;
    let merged =
        study.store(Access::Write)?.merge(&study.fingerprint, std::mem::take(&mut report.batches))?;
    drop(study);
    staging.commit()?;
    report.say(&merged, monitor);
    Ok(())
}

/// The noise of all intervals so far, one after another.
#[derive(Default)]
struct Vectors {
    /// The samples' names, in order.
    samples: Vec<String>,
    values: Vec<f32>,
}

struct Columns<'a> {
    trial: Vec<&'a Field>,
    interval: &'a Field,
    sample: Option<&'a Field>,
}

impl<'a> Columns<'a> {
    fn interval(fields: &'a Fields, options: &IntervalsImport) -> Option<&'a Field> {
        const NAMES: &str =
            "interval stimorder stimulusorder intervalnumber soundorder order position alternative";
        options
            .interval
            .as_deref()
            .map_or_else(|| NAMES.split(' ').find_map(|name| fields.get(name)), |name| fields.get(name))
    }

    fn lacks(fields: &Fields, role: &str, option: &str) -> Error {
        fields.error(
            format!("no column {role}; the columns are {}", fields.listed()),
            format!("Name it with {option} COLUMN"),
        )
    }

    fn find(fields: &'a Fields, options: &IntervalsImport) -> Result<Self> {
        const SAMPLES: &str =
            "segment sample paramindex segmentindex sampleindex feature band bin frame timepoint index";
        let mut trial =
            options.trial.iter().map(|name| fields.named("--trial", name)).collect::<Result<Vec<_>>>()?;
        if trial.is_empty() {
            // Trial numbers often start again in each session or block.
            trial.extend(fields.ranked(Role::Session).into_iter().map(|(_, field)| field));
            trial.push(
                fields
                    .ranked(Role::Trial)
                    .first()
                    .ok_or_else(|| Self::lacks(fields, "numbers the trials", "--trial"))?
                    .1,
            );
        }
        let sample = match &options.sample {
            Some(name) => Some(fields.named("--sample", name)?),
            None => SAMPLES.split(' ').find_map(|name| fields.get(name)).filter(|_| options.value.len() < 2),
        };
        let interval = Self::interval(fields, options)
            .ok_or_else(|| Self::lacks(fields, "tells the intervals apart", "--interval"))?;
        Ok(Self { trial, interval, sample })
    }

    /// Each trial's two intervals, with the lines of their samples in order.
    fn trials<'l>(&self, lines: &[Line<'l>], people: &People<'_>) -> Result<Vec<[Vec<Line<'l>>; 2]>> {
        let (intervals, samples) =
            (in_order(self.interval, lines), self.sample.map(|field| in_order(field, lines)));
        if intervals.len() != 2 {
            let cause = format!(
                "it has the values {}, and not two",
                wording::list(intervals.iter().map(|name| shown(name)))
            );
            return Err(self.interval.error(
                &lines[0],
                cause,
                "Name the right column with --interval COLUMN",
            ));
        }
        let places: HashMap<&String, usize> = samples.iter().flatten().zip(0..).collect();
        let (mut trials, mut known) = (Vec::<[Vec<(usize, Line<'l>)>; 2]>::new(), HashMap::new());
        for (line, name) in lines.iter().zip(&people.names) {
            let key =
                (line.batch, name, Vec::from_iter(self.trial.iter().map(|field| plain(field.text(line)))));
            let trial = *known.entry(key).or_insert(trials.len());
            trials.resize_with(trials.len().max(trial + 1), Default::default);
            let sample = self.sample.map_or(0, |field| places[&plain(field.text(line))]);
            trials[trial][usize::from(plain(self.interval.text(line)) == intervals[1])].push((sample, *line));
        }
        let complete = |mut trial: [Vec<(usize, Line<'l>)>; 2]| {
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
                    pair[1].1.row.place(),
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
                return Err(Error::input(
                    line.row.place(),
                    cause,
                    "Complete or remove the trial; the file may have been cut off",
                ));
            }
            Ok(trial.map(|interval| interval.into_iter().map(|(_, line)| line).collect()))
        };
        trials.into_iter().map(complete).collect()
    }
}

/// A column's different values: numbers by size, and text as it first appears.
fn in_order(field: &Field, lines: &[Line<'_>]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let mut names: Vec<String> =
        lines.iter().map(|line| plain(field.text(line))).filter(|name| seen.insert(name.clone())).collect();
    names.sort_by(|a, b| parse_real(a).unwrap_or(f64::MAX).total_cmp(&parse_real(b).unwrap_or(f64::MAX)));
    names
}

/// The columns of numbers that differ between a trial's intervals, and between an interval's samples.
fn value_fields<'a>(
    fields: &'a Fields,
    columns: &Columns<'_>,
    trials: &[[Vec<Line<'_>>; 2]],
    options: &IntervalsImport,
) -> Result<Vec<&'a Field>> {
    if !options.value.is_empty() {
        return options.value.iter().map(|name| fields.named("--value", name)).collect();
    }
    let is_noise = |field: &&Field| {
        let differ = |a: &Line<'_>, b: &Line<'_>| field.text(a) != field.text(b);
        let varies = |[first, second]: &[Vec<Line<'_>>; 2]| {
            first.iter().zip(second).any(|(a, b)| differ(a, b))
                && (first.len() == 1 || first.iter().any(|line| differ(line, &first[0])))
        };
        field.name != columns.interval.name
            && Role::Response.rank(&field.words).is_none()
            && trials.iter().any(varies)
            && trials.iter().flatten().flatten().any(|line| matches!(field.real(line), Ok(Some(_))))
    };
    let found: Vec<&Field> = fields.all.iter().filter(is_noise).collect();
    let stem = |field: &Field| field.name.replace(char::is_numeric, "");
    let is_series = columns.sample.is_none() && found.iter().all(|field| stem(field) == stem(found[0]));
    match found.len() {
        0 => Err(Columns::lacks(fields, "has the noise", "--value")),
        1 => Ok(found),
        _ if is_series => Ok(found),
        _ => Err(fields.error(
            format!("{} could each be the noise", wording::list(found.iter().map(|field| field.shown()))),
            format!(
                "Name one, as in --value {}, or one for each sample if an interval has one row",
                typed(&found[0].name)
            ),
        )),
    }
}

fn read<'l>(
    fields: &Fields,
    lines: &[Line<'l>],
    options: &IntervalsImport,
    mapping: &Mapping,
    vectors: &mut Vectors,
) -> Result<Reading<'l>> {
    let columns = Columns::find(fields, options)?;
    let answers = Answers::candidates(fields, lines, mapping)?
        .into_iter()
        .next()
        .ok_or_else(|| lacks_response(fields))?;
    let trials = columns.trials(lines, &People::find(fields, lines, lines, &mapping.people)?)?;
    let values = value_fields(fields, &columns, &trials, options)?;
    let names = columns.sample.map_or_else(|| vec![String::new()], |field| in_order(field, lines));
    let samples: Vec<String> =
        names.iter().flat_map(|name| std::iter::repeat_n(name.clone(), values.len())).collect();
    if !vectors.samples.is_empty() && vectors.samples != samples {
        return Err(fields.error(
            "its samples are not those of the files before it",
            "Import each kind of stimulus into a study of its own",
        ));
    }
    vectors.samples = samples;

    let is_flagged = trials.iter().any(|[first, second]| answers.code(&first[0]) != answers.code(&second[0]));
    let keys = if options.keys.is_empty() {
        in_order(columns.interval, lines)
    } else {
        options.keys.iter().map(|key| plain(key)).collect()
    };
    if !is_flagged && !answers.codes(lines).iter().all(|code| keys.iter().take(2).any(|key| key == code)) {
        return Err(answers.unsettled(
            lines,
            "Give the codes of the first and the second interval with --keys FIRST,SECOND",
        ));
    }
    let (mut records, mut firsts, mut dropped) = (Vec::new(), Vec::new(), Dropped::default());
    for trial in &trials {
        let (all, line) = (|| trial.iter().flatten(), &trial[0][0]);
        let codes = trial.each_ref().map(|interval| answers.code(&interval[0]));
        let is_steady = trial
            .iter()
            .zip(&codes)
            .all(|(interval, code)| interval.iter().all(|line| answers.code(line) == *code));
        let flag = |code: &Option<String>| {
            code.as_deref().map_or(Some(false), |code| parse_flag(code).or((code == "-1").then_some(false)))
        };
        let chosen = match (is_flagged, codes.each_ref().map(flag)) {
            (true, [Some(first), Some(second)]) if is_steady && !(first && second) => {
                [first, second].iter().position(|&flag| flag)
            }
            (false, _) if is_steady => keys.iter().position(|key| Some(key) == codes[0].as_ref()),
            _ => {
                return Err(answers.field.error(
                    line,
                    "this trial's rows do not mark one interval as chosen",
                    "Write true on all rows of the chosen interval, and false on the other's",
                ));
            }
        };
        let mut noise = Vec::with_capacity(2 * vectors.samples.len());
        for (line, field) in all().flat_map(|line| values.iter().map(move |field| (line, field))) {
            let number = field.real(line)?.map(|number| number as f32).filter(|number| number.is_finite());
            noise.push(number.ok_or_else(|| {
                field.error(line, "the cell has no number", "Complete or remove the trial")
            })?);
        }
        let (first, second) = noise.split_at(noise.len() / 2);
        let Some(chosen) = chosen.filter(|_| first != second) else {
            dropped.count(if chosen.is_none() { Reason::NoAnswer } else { Reason::Alike }, all().count());
            continue;
        };
        let row = (vectors.values.len() / vectors.samples.len()) as u32;
        vectors.values.extend(noise);
        let lineup = Lineup {
            images: [row, row + 1].map(|row| Shown { row, negated: false }).into(),
            is_placed: true,
        };
        let shown =
            Trial { signal: None, category: None, level: 0.0, draw: Draw::Lineup(lineup), plan: None };
        records.push(Record::new(shown, chosen as u32));
        firsts.push(*line);
    }

    let varies = |field: &&Field| {
        trials
            .iter()
            .any(|trial| trial.iter().flatten().any(|line| field.text(line) != field.text(&trial[0][0])))
    };
    let used =
        fields.all.iter().filter(varies).chain([&answers.field]).map(|field| field.name.clone()).collect();
    let listed = |fields: &[&Field]| wording::list(fields.iter().map(|field| field.shown()));
    let notes = vec![
        format!("trial: {}", listed(&columns.trial)),
        format!("interval: {}", columns.interval.shown()),
        format!(
            "noise: {}, with {}{}",
            listed(&values),
            wording::count(vectors.samples.len(), "sample"),
            columns.sample.map(|field| format!(" by {}", field.shown())).unwrap_or_default()
        ),
        format!(
            "response: {}, {}",
            answers.field.shown(),
            if is_flagged {
                "true for the chosen interval".to_owned()
            } else {
                format!("where `{}` is the first interval", keys[0])
            }
        ),
    ];
    Ok(Reading { lines: firsts, records, response: answers.field, used, notes, dropped })
}
