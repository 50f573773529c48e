//! The analysis of every kind of array that a study's people, or its model observers, have.

use std::sync::Mutex;

use revcor_core::continuous::{Grid, Layer, Recordings, Relation, relate};
use revcor_core::design::Record;
use revcor_core::noise::Draw;
use revcor_core::random::Key;

use super::output::Output;
use super::section;
use crate::files::names::FileNames;
use crate::report::Page;
use crate::results::folder::ResultsFolder;
use crate::results::index::{Index, Scope};
use crate::store::arrays::{Axes, StoredArrays};
use crate::store::{Access, Participant, Store};
use crate::{Monitor, Result, Study};

/// One participant's arrays of one kind.
struct Member<'a> {
    participant: &'a Participant,
    arrays: StoredArrays,
    /// The testable trials that have an array, and each one's row.
    records: Vec<Record>,
    rows: Vec<usize>,
}

/// One kind of array in a study.
pub(super) struct Kind<'a> {
    pub study: &'a Study,
    pub name: &'a str,
    pub axes: &'a Axes,
    pub grid: Grid<'a>,
}

/// What is kept of one participant, or of everyone, once the maps are on disk.
pub(super) struct Outcome {
    pub name: String,
    pub trials: usize,
    pub p: f64,
    pub peak: Place,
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

/// A trial's draw, if it showed one image.
pub(super) fn only_image(record: &Record) -> Option<Draw> {
    match record.trial.draw.lineup().map(|lineup| &*lineup.images) {
        None => Some(record.trial.draw.clone()),
        Some([only]) => Some(only.draw()),
        Some(_) => None,
    }
}

/// Writes the maps, tests and report section of each kind of array, and gives their headlines.
pub(crate) fn analyse(
    study: &Study,
    participants: &[Participant],
    (folder, index, page): (&ResultsFolder, &mut Index, &mut Page<'_>),
    monitor: &dyn Monitor,
) -> Result<Vec<String>> {
    let store = study.store(Access::Read)?;
    let mut kinds: Vec<Vec<Member<'_>>> = Vec::new();
    for participant in participants {
        for arrays in store.arrays(participant)? {
            let member = Member::new(&store, participant, arrays)?;
            let is_alike = |other: &Member<'_>| {
                other.participant.source == participant.source && other.arrays.name == member.arrays.name
            };
            match kinds.iter_mut().find(|members| is_alike(&members[0])) {
                _ if member.records.is_empty() => {}
                Some(members) => members.push(member),
                None => kinds.push(vec![member]),
            }
        }
    }
    let (store, mut names, mut headlines) = (Mutex::new(store), FileNames::default(), Vec::new());
    for members in &kinds {
        let (StoredArrays { name, axes, .. }, source) = (&members[0].arrays, members[0].participant.source);
        let trials = members.iter().map(|member| member.records.len()).sum();
        let grid = Grid::new(study.design.noise(), &study.design.options, axes.responses(), trials);
        let kind = Kind { study, name, axes, grid };
        let mut output = Output::new(&kind, folder, names.make(name))?;

        let apart = if members.len() > 1 { &members[..] } else { &[] };
        monitor.start(&format!("Analysing {name}"), (apart.len() + 1) * axes.responses());
        let mut each = Vec::new();
        for member in apart {
            let (who, one) = (Some(member.participant.name.as_str()), std::slice::from_ref(member));
            let relation = relation(&kind, one, &store, monitor)?;
            each.push(output.write(&relation, &[Scope::new(source, who)], member.records.len(), index)?);
        }
        let relation = relation(&kind, members, &store, monitor)?;
        let only = apart.is_empty().then(|| Scope::new(source, Some(&members[0].participant.name)));
        let scopes: Vec<Scope> = [Scope::new(source, None)].into_iter().chain(only).collect();
        let everyone = output.write(&relation, &scopes, trials, index)?;
        headlines.push(section::describe(
            page,
            (&kind, output.stem()),
            &relation,
            (&everyone, &each),
            source,
        )?);
    }
    Ok(headlines)
}

impl<'a> Member<'a> {
    fn new(store: &Store, participant: &'a Participant, arrays: StoredArrays) -> Result<Self> {
        let all = store.records(participant)?;
        let usable = |(row, &trial): (usize, &u32)| {
            let mut record = all.get(trial as usize - 1).filter(|record| record.trial.is_testable())?.clone();
            record.trial.draw = only_image(&record)?;
            Some((record, row))
        };
        let (records, rows) = arrays.trials.iter().enumerate().filter_map(usable).unzip();
        Ok(Self { participant, arrays, records, rows })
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
