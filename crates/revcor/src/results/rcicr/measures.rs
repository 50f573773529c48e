//! Each person's infoVal and cumulative correlation.

use std::collections::HashMap;

use revcor_core::estimate::Choice;
use revcor_core::rcicr::{self, MAX_MEASURED_STIMULI, Measures};

use super::{Context, Responder};
use crate::files::npy;
use crate::files::sheet::{Sheet, cell};
use crate::results::index::{Index, NoteEntry, Scope};
use crate::{Result, wording};

/// A person's trials on one base or, for `None`, on all of their several.
struct Part<'a> {
    name: &'a str,
    base: Option<usize>,
    /// Whether these are all of the person's trials.
    is_whole: bool,
    records: Vec<usize>,
    choices: Vec<Choice>,
}

impl<'a> Part<'a> {
    fn all(responder: &'a Responder<'a>) -> impl Iterator<Item = Self> {
        let bases = responder.bases();
        let are_several = bases.len() > 1;
        are_several.then_some(None).into_iter().chain(bases.into_iter().map(Some)).map(move |base| {
            let (records, choices) = responder.rows_of(base, None).unzip();
            Self {
                name: responder.person.name,
                base,
                is_whole: base.is_none() || !are_several,
                records,
                choices,
            }
        })
    }

    /// The last of each trial's `values`, which are one for each row.
    fn by_trial(&self, values: &'a [f64]) -> impl Iterator<Item = f64> {
        let is_last = |row: &usize| self.records.get(row + 1) != self.records.get(*row);
        (0..values.len()).filter(is_last).map(|row| values[row])
    }
}

pub(super) fn write(
    context: &Context<'_>,
    responders: &[Responder<'_>],
    stimuli: usize,
    index: &mut Index,
) -> Result<()> {
    let settings = &context.study.settings;
    let seed = settings.rcicr.as_ref().and_then(|rcicr| rcicr.seed).unwrap_or(settings.seed as i32);
    let parts: Vec<Part<'_>> = responders.iter().flat_map(Part::all).collect();
    let choices: Vec<&[Choice]> = parts.iter().map(|part| &part.choices[..]).collect();
    let mut measured = Vec::new();
    for (part, measures) in parts.iter().zip(rcicr::measure(context.fields, seed, stimuli, &choices)) {
        match measures {
            Some(measures) => measured.push((part, measures)),
            None => index.notes.push(NoteEntry {
                name: "infoval",
                scope: Scope {
                    base: context.base_name(part.base).map(str::to_owned),
                    ..Scope::new(context.source, Some(part.name))
                },
                reason: format!(
                    "infoVal is computed for up to {} distinct stimuli",
                    wording::thousands(MAX_MEASURED_STIMULI)
                ),
            }),
        }
    }
    let whole = measured.iter().filter(|(part, _)| part.is_whole);
    let infovals: HashMap<&str, _> = whole.map(|(part, measures)| (part.name, measures.infoval())).collect();
    for entry in index.participants.iter_mut().filter(|entry| entry.source == context.source) {
        entry.infoval = infovals.get(entry.id.as_str()).copied().flatten();
    }
    write_tables(context, &measured)?;
    if context.options.rcicr_arrays { write_references(context, &measured) } else { Ok(()) }
}

fn write_tables(context: &Context<'_>, measured: &[(&Part<'_>, Measures)]) -> Result<()> {
    let sheet = |name: &str, columns: &[&str]| {
        Sheet::create(
            &context.folder.path(&context.file(name)),
            ["participant", "base", "trials"].iter().chain(columns),
        )
    };
    let mut infovals =
        sheet("infoval.csv", &["stimuli", "norm", "reference_median", "reference_mad", "draws", "infoval"])?;
    let mut correlations = sheet("cumulative_correlation.csv", &["r"])?;
    let names = context.study.base_names();
    for (part, measures) in measured {
        let whose = [part.name, part.base.map_or("", |base| names[base])];
        let mut trials = 0;
        for r in part.by_trial(&measures.cumulative_correlation) {
            trials += 1;
            correlations
                .row(whose.into_iter().chain([&*trials.to_string(), &cell(r.is_finite().then_some(r))]))?;
        }
        let reference = &measures.reference;
        let numbers = [
            f64::from(trials),
            measures.stimuli as f64,
            measures.norm,
            reference.median,
            reference.deviation,
            reference.norms.len() as f64,
        ];
        let cells = numbers.map(Some).into_iter().chain([measures.infoval()]).map(cell);
        infovals.row(whose.map(str::to_owned).into_iter().chain(cells))?;
    }
    infovals.finish().and_then(|()| correlations.finish())
}

/// rcicr's `reference_norms`, for each base that somebody did in full.
fn write_references(context: &Context<'_>, measured: &[(&Part<'_>, Measures)]) -> Result<()> {
    for (base, stem) in context.base_stems().into_iter().enumerate() {
        let complete = measured
            .iter()
            .find(|(part, measures)| part.base == Some(base) && measures.reference.is_complete);
        if let Some((_, Measures { reference, .. })) = complete {
            let path = context.folder.path(&context.file(&format!("reference_norms{stem}.npy")));
            npy::write(
                &path,
                &[reference.norms.len()],
                &Vec::from_iter(reference.norms.iter().map(|&norm| norm as f32)),
            )?;
        }
    }
    Ok(())
}
