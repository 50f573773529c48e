//! The noise and the choice of each trial in a table of intervals.

use revcor_core::{Draw, Lineup, Record, Shown, Trial};

use super::columns::{Columns, in_order, value_fields};
use super::options::IntervalsMapping;
use crate::error::refuse_if;
use crate::files::parse_flag;
use crate::import::batches::TrialsRead;
use crate::import::extras;
use crate::import::grid::{Field, Fields, GridLine, listed};
use crate::import::mapping::SavedMapping;
use crate::import::people::People;
use crate::import::responses::answers::ResponseColumn;
use crate::import::responses::meaning::plain;
use crate::import::responses::options::Mapping;
use crate::import::screen::{Dropped, Reason};
use crate::{Result, wording};

/// The noise of all intervals so far, one after another.
#[derive(Default)]
pub(super) struct Vectors {
    /// The samples' names, in order.
    pub samples: Vec<String>,
    pub values: Vec<f32>,
    /// For each first interval, the other columns in which the second may differ from it, as JSON.
    pub labels: Vec<String>,
}

pub(super) fn read<'l>(
    fields: &Fields,
    lines: &[GridLine<'l>],
    options: &IntervalsMapping,
    mapping: &Mapping,
    vectors: &mut Vectors,
) -> Result<TrialsRead<'l>> {
    let columns = Columns::find(fields, options)?;
    let answers = ResponseColumn::find(fields, lines, mapping)?;
    let trials = columns.trials(lines, &People::find(fields, lines, lines, &mapping.common)?)?;
    let values = value_fields(fields, &columns, &trials, options)?;
    let names = columns.sample.map_or_else(|| vec![String::new()], |field| in_order(field, lines));
    let samples: Vec<String> =
        names.iter().flat_map(|name| std::iter::repeat_n(name.clone(), values.len())).collect();
    let cause = "its samples are not those of the files before it";
    let fix = "Import each kind of stimulus into a study of its own";
    refuse_if(!vectors.samples.is_empty() && vectors.samples != samples, &fields.place, cause, fix)?;
    vectors.samples = samples;

    let is_flagged = trials.iter().any(|[first, second]| answers.code(&first[0]) != answers.code(&second[0]));
    let keys = if options.keys.is_empty() {
        columns.intervals(lines)
    } else {
        options.keys.iter().map(|key| plain(key).into_owned()).collect()
    };
    if !is_flagged && !answers.codes(lines).iter().all(|code| keys.contains(code)) {
        return Err(answers.unsettled(
            lines,
            "Give the codes of the first and the second interval with --keys FIRST,SECOND",
        ));
    }
    let differs =
        |field: &&Field| trials.iter().any(|[first, second]| field.text(&first[0]) != field.text(&second[0]));
    let is_read =
        |field: &Field| values.iter().any(|own| own.name == field.name) || field.name == answers.field.name;
    let labels = Vec::from_iter(fields.all.iter().filter(|field| !is_read(field)).filter(differs));
    let (mut records, mut firsts, mut dropped) = (Vec::new(), Vec::new(), Dropped::default());
    for trial in &trials {
        let (all, line) = (|| trial.iter().flatten(), &trial[0][0]);
        let codes = trial.each_ref().map(|interval| answers.code(&interval[0]));
        let is_steady = trial
            .iter()
            .zip(&codes)
            .all(|(interval, code)| interval.iter().all(|line| answers.code(line) == *code));
        let flag = |code: &Option<std::borrow::Cow<'_, str>>| {
            code.as_deref().map_or(Some(false), |code| parse_flag(code).or((code == "-1").then_some(false)))
        };
        let chosen = match (is_flagged, codes.each_ref().map(flag)) {
            (true, [Some(first), Some(second)]) if is_steady && !(first && second) => {
                [first, second].iter().position(|&flag| flag)
            }
            (false, _) if is_steady => keys.iter().position(|key| Some(key.as_str()) == codes[0].as_deref()),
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
            noise.push(field.single(line)?.ok_or_else(|| {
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
        let label = extras::json(labels.iter().map(|field| (field.name.as_str(), field.text(line).into())));
        vectors.labels.extend([label, String::new()]);
        let images = [row, row + 1].map(|row| Shown { row, negated: false }).into();
        let draw = Draw::Lineup(Lineup { images, is_placed: true });
        let shown = Trial { signal: None, category: None, level: 0.0, draw, plan: None };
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
    let (mut settings, names) = (SavedMapping::default(), |fields: &[&Field]| {
        Vec::from_iter(fields.iter().map(|field| field.name.clone()))
    });
    settings.set("trial", names(&columns.trial));
    settings.set_column("interval", Some(columns.interval));
    settings.set_column("sample", columns.sample);
    settings.set("value", names(&values));
    settings.set_column("response", fields.get(&answers.field.name));
    settings.set("keys", (!is_flagged).then_some(keys));
    let response = answers.field.name;
    Ok(TrialsRead { lines: firsts, records, response, used, notes, settings, dropped, is_whole_study: false })
}
