//! Each person's infoVal and cumulative correlation.

use std::collections::BTreeSet;

use revcor_core::{Choice, ImageNorms, MAX_MEASURED_STIMULI, PatchSet, Record, measure};

use super::files::RcicrFiles;
use crate::files::npy;
use crate::files::sheet::{Sheet, cell};
use crate::results::index::{Index, Scope};
use crate::results::person::Person;
use crate::{Result, Study, wording};

/// A person's measures on one base or, for `None`, on all of their several.
struct BaseNorms {
    base: Option<usize>,
    /// The record that each row of responses belongs to.
    records: Vec<usize>,
    /// `None` for too many stimuli.
    norms: Option<ImageNorms>,
}

/// One person's measures, first those of all their trials.
pub(crate) struct PersonNorms(Vec<BaseNorms>);

impl PersonNorms {
    pub fn infoval(&self) -> Option<f64> {
        self.0.first()?.norms.as_ref()?.infoval()
    }
}

/// Each participant's measures; none unless the noise is rcicr's.
pub(crate) fn norms(study: &Study, participants: &[&[Record]]) -> Vec<PersonNorms> {
    let (Some(fields), Some(design)) = (PatchSet::new(study.design.noise()), study.design.two_image()) else {
        return Vec::new();
    };
    let seed =
        study.settings.rcicr.as_ref().and_then(|rcicr| rcicr.seed).unwrap_or(study.settings.seed as i32);
    let mut choices = Vec::<Vec<Choice>>::new();
    let mut people = Vec::from_iter(participants.iter().map(|records| {
        let (rows, base_of) =
            (Choice::all(records), |record: usize| records[record].trial.signal.unwrap_or(0) as usize);
        let bases = BTreeSet::from_iter(rows.iter().map(|row| Some(base_of(row.0))));
        let parts = (bases.len() > 1).then_some(None).into_iter().chain(bases).map(|base| {
            let (records, own) =
                rows.iter().copied().filter(|row| base.is_none_or(|base| base_of(row.0) == base)).unzip();
            choices.push(own);
            BaseNorms { base, records, norms: None }
        });
        PersonNorms(parts.collect())
    }));
    let measured =
        measure(fields, seed, design.stimuli as usize, &Vec::from_iter(choices.iter().map(Vec::as_slice)));
    people
        .iter_mut()
        .flat_map(|person| &mut person.0)
        .zip(measured)
        .for_each(|(part, norms)| part.norms = norms);
    people
}

/// Whose measures, of which trials.
type Measured<'a> = (&'a str, &'a BaseNorms, &'a ImageNorms);

pub(super) fn write(
    files: &RcicrFiles<'_>,
    people: &[Person],
    norms: &[PersonNorms],
    index: &mut Index,
) -> Result<()> {
    let mut measured = Vec::new();
    for (name, part) in
        people.iter().zip(norms).flat_map(|(person, own)| own.0.iter().map(|part| (&person.name, part)))
    {
        let Some(norms) = &part.norms else {
            let scope = Scope {
                base: files.base_name(part.base).map(str::to_owned),
                ..Scope::new(files.source, Some(name))
            };
            let most = wording::thousands(MAX_MEASURED_STIMULI);
            index.note("infoval", &scope, format!("infoVal is computed for up to {most} distinct stimuli"));
            continue;
        };
        measured.push((name.as_str(), part, norms));
    }
    write_tables(files, &measured)?;
    if files.options.rcicr_arrays { write_references(files, &measured) } else { Ok(()) }
}

fn write_tables(files: &RcicrFiles<'_>, measured: &[Measured<'_>]) -> Result<()> {
    let sheet = |name: &str, columns: &[&str]| {
        Sheet::create(
            &files.folder.path(&files.file(name)),
            ["participant", "base", "trials"].iter().chain(columns),
        )
    };
    let mut infovals =
        sheet("infoval.csv", &["stimuli", "norm", "reference_median", "reference_mad", "draws", "infoval"])?;
    let mut correlations = sheet("cumulative_correlation.csv", &["r"])?;
    for &(name, part, measures) in measured {
        let whose = [name, part.base.map_or("", |base| &files.study.base_names[base])];
        let mut trials = 0;
        let rows = measures.cumulative_correlation.iter().enumerate();
        for (_, &r) in rows.filter(|&(row, _)| part.records.get(row + 1) != part.records.get(row)) {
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
fn write_references(files: &RcicrFiles<'_>, measured: &[Measured<'_>]) -> Result<()> {
    for (base, stem) in files.base_stems().into_iter().enumerate() {
        let complete = measured
            .iter()
            .find(|(_, part, measures)| part.base == Some(base) && measures.reference.is_complete);
        if let Some((_, _, ImageNorms { reference, .. })) = complete {
            let path = files.folder.path(&files.file(&format!("reference_norms{stem}.npy")));
            npy::write(
                &path,
                &[reference.norms.len()],
                &Vec::from_iter(reference.norms.iter().map(|&norm| norm as f32)),
            )?;
        }
    }
    Ok(())
}
