//! The analysis of every kind of array that a study's people, or its model observers, have.

use std::sync::Mutex;

use revcor_core::analysis::FEWEST_PEOPLE;
use revcor_core::continuous::{Agreement, Grid, Layer, People, Recordings, Relation, relate};
use revcor_core::design::Record;
use revcor_core::infer::ALPHA;
use revcor_core::random::Key;

use super::output::Output;
use super::section::{self, Found};
use crate::files::names::FileNames;
use crate::report::Page;
use crate::results::folder::ResultsFolder;
use crate::results::index::{Index, Scope};
use crate::results::roster::Entrant;
use crate::store::arrays::{Axes, StoredArrays};
use crate::store::{Participant, Store};
use crate::{Monitor, Result, Silent, Study};

/// One participant's arrays of one kind.
struct Member<'a> {
    participant: &'a Participant,
    arrays: StoredArrays,
    /// The analysed trials that have an array, and each one's row.
    records: Vec<Record>,
    rows: Vec<usize>,
}

/// One kind of array in a study.
pub(super) struct Kind<'a> {
    pub study: &'a Study,
    pub name: &'a str,
    pub axes: &'a Axes,
    pub grid: Grid<'a>,
    /// The column that the answers are compared by. Arrays never are.
    pub by: Option<&'a str>,
}

/// What is kept of one participant, or of everyone, once the maps are on disk.
pub(super) struct Outcome {
    pub name: String,
    pub trials: usize,
    pub p: f64,
    pub peak: Place,
    /// The z maps' files, one for each band.
    pub files: Vec<String>,
}

/// One cell of one response's map.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub response: usize,
    /// Among the cells of all bands.
    pub cell: usize,
    pub z: f32,
}

impl Kind<'_> {
    /// The highest |z| of each response.
    pub fn peaks(&self, relation: &Relation) -> Vec<Place> {
        let peak = |(response, map): (usize, &[f32])| {
            let (cell, &z) =
                map.iter().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).expect("a cell");
            Place { response, cell, z }
        };
        relation.z.chunks(self.grid.cells()).enumerate().map(peak).collect()
    }

    /// The band that a cell is of, counted from 1 if there are several, and its layer.
    pub fn layer(&self, cell: usize) -> (Option<u32>, &Layer) {
        let layers = self.grid.layers();
        let (band, layer) =
            (1..).zip(layers).find(|(_, layer)| layer.cells().contains(&cell)).expect("a cell of the grid");
        ((layers.len() > 1).then_some(band), layer)
    }

    /// The column and the row of a cell's middle.
    pub fn middle(&self, cell: usize) -> (usize, usize) {
        let (shape, layer) = (self.study.design.shape(), self.layer(cell).1);
        let sample = layer.middle(cell - layer.cells().start, shape);
        (sample % shape.width(), sample / shape.width())
    }

    /// The map that a place is in, in the stimulus's shape.
    pub fn map(&self, relation: &Relation, place: Place) -> Vec<f32> {
        let layer = self.layer(place.cell).1;
        layer.spread(&relation.z[place.response * self.grid.cells()..][layer.cells()])
    }
}

/// The participants who have each kind of array, and what their answers are compared by. People and model observers stay apart.
#[derive(Default)]
pub(crate) struct Arrays<'a>(Vec<(Vec<Member<'a>>, Option<String>)>);

impl<'a> Arrays<'a> {
    /// Takes in the arrays of the trials that these participants of one source bring to the analysis, and says
    /// whether there are any.
    pub fn gather(&mut self, store: &Store, entrants: &[Entrant<'a>], by: Option<&str>) -> Result<bool> {
        let first = self.0.len();
        for entrant in entrants {
            let members =
                store.arrays(entrant.participant)?.into_iter().map(|arrays| Member::new(entrant, arrays));
            for member in members.filter(|member| !member.records.is_empty()) {
                match self.0[first..]
                    .iter_mut()
                    .find(|(members, _)| members[0].arrays.name == member.arrays.name)
                {
                    Some((members, _)) => members.push(member),
                    None => self.0.push((vec![member], by.map(str::to_owned))),
                }
            }
        }
        Ok(self.0.len() > first)
    }
}

/// Writes the maps, tests and report section of each kind of array, and gives their headlines.
pub(crate) fn analyse(
    study: &Study,
    (store, Arrays(kinds)): (Store, Arrays<'_>),
    (folder, index, page): (&ResultsFolder, &mut Index, &mut Page<'_>),
    monitor: &dyn Monitor,
) -> Result<Vec<String>> {
    let (store, mut names, mut headlines) = (Mutex::new(store), FileNames::default(), Vec::new());
    for (members, by) in &kinds {
        let (StoredArrays { name, axes, .. }, source) = (&members[0].arrays, members[0].participant.source);
        let trials = members.iter().map(|member| member.records.len()).sum();
        let grid = Grid::new(study.design.noise(), &study.design.options, axes.responses(), trials);
        let kind = Kind { study, name, axes, grid, by: by.as_deref() };
        let mut output = Output::new(&kind, folder, names.make(name))?;

        let apart = if members.len() > 1 { &members[..] } else { &[] };
        monitor.start(&format!("Analysing {name}"), (apart.len() + 1) * axes.responses());
        let (mut each, mut people) = (Vec::new(), People::default());
        for member in apart {
            let (who, one) = (Some(member.participant.name.as_str()), std::slice::from_ref(member));
            let relation = relation(&kind, one, &store, monitor)?;
            people.add(&relation);
            each.push(output.write(&relation, &[Scope::new(source, who)], member.records.len(), index)?);
        }
        let mut shown = relation(&kind, members, &store, monitor)?;
        if !apart.is_empty() {
            people.join(&mut shown);
        }
        let only = apart.is_empty().then(|| Scope::new(source, Some(&members[0].participant.name)));
        let scopes: Vec<Scope> = [Scope::new(source, None)].into_iter().chain(only).collect();
        let everyone = output.write(&shown, &scopes, trials, index)?;

        let (is_shared, threshold) = (shown.marks().any(|mark| mark != 0), shown.threshold);
        let agreement = (is_shared && each.len() >= FEWEST_PEOPLE).then(|| {
            let places = people.places();
            let values = each.iter().map(|one| output.read(one, &places)).collect::<Result<Vec<_>>>()?;
            let agreement = Agreement::new(
                &places,
                &values,
                Key::named(study.design.options.seed, "arrays across people"),
            );
            output.write_agreement(&agreement, &scopes[0], index);
            Result::Ok(agreement)
        });
        // Where the people's effects cancel, the figures show the clearest person's.
        let detected =
            each.iter().enumerate().filter(|(_, one)| one.p <= ALPHA && everyone.p <= ALPHA && !is_shared);
        let example = detected.max_by(|a, b| a.1.peak.z.abs().total_cmp(&b.1.peak.z.abs()));
        if let Some((person, _)) = example {
            shown = relation(&kind, &members[person..=person], &store, &Silent)?;
        }
        let (agreement, example) = (agreement.transpose()?, example.map(|(_, one)| one));
        let found = Found { everyone: &everyone, threshold, is_shared, each: &each, agreement, example };
        headlines.push(section::describe(page, (&kind, output.stem()), &shown, &found, source)?);
    }
    Ok(headlines)
}

impl<'a> Member<'a> {
    fn new(entrant: &Entrant<'a>, arrays: StoredArrays) -> Self {
        let with_array = |(record, trial): (&Record, &u32)| {
            let (row, mut record) = (arrays.trials.binary_search(&(trial + 1)).ok()?, record.clone());
            record.trial.draw = record.trial.draw.only_image()?;
            Some((record, row))
        };
        let (records, rows) = entrant.records.iter().zip(&entrant.trials).filter_map(with_array).unzip();
        Self { participant: entrant.participant, arrays, records, rows }
    }
}

fn relation(
    kind: &Kind<'_>,
    members: &[Member<'_>],
    store: &Mutex<Store>,
    monitor: &dyn Monitor,
) -> Result<Relation> {
    let participants: Vec<&[Record]> = members.iter().map(|member| member.records.as_slice()).collect();
    let read = |participant: usize, strip: usize| {
        let Member { arrays, rows, .. } = &members[participant];
        let all = store.lock().expect("reading does not panic").strip(arrays, strip);
        let all = all.map_err(|error| revcor_core::Error::Source(Box::new(error)))?;
        Ok(rows.iter().map(|&row| all[row]).collect())
    };
    let recordings =
        Recordings { participants: &participants, responses: kind.axes.responses(), read: &read };
    let key = Key::named(kind.study.design.options.seed, "arrays");
    Ok(relate(&kind.grid, recordings, key, &|responses| monitor.advance(responses))?)
}
