//! The files and index entries of one kind of array.

use revcor_core::Shape;
use revcor_core::continuous::{Agreement, FLIPS, PERMUTATIONS, Relation};

use super::analysis::{Kind, Outcome, Place};
use crate::Result;
use crate::figure::{MapFigure, Paint};
use crate::files::names::FileNames;
use crate::files::npy;
use crate::files::sheet::{Sheet, cell};
use crate::results::folder::ResultsFolder;
use crate::results::index::{Index, MapEntry, Scope, TestEntry};
use crate::results::maps::Z_LIMIT;

pub(super) struct Output<'a> {
    kind: &'a Kind<'a>,
    folder: &'a ResultsFolder,
    stem: String,
    names: FileNames,
}

impl<'a> Output<'a> {
    /// Writes the table of what each index along the maps' axes stands for.
    pub fn new(kind: &'a Kind<'a>, folder: &'a ResultsFolder, name: String) -> Result<Self> {
        let (stem, axes) = (format!("arrays-{name}"), kind.axes);
        let mut sheet = Sheet::create(
            &folder.path(&format!("maps/{stem}.axes.csv")),
            ["axis", "band", "index", "value", "unit"],
        )?;
        let mut write = |axis: &str, band: Option<u32>, values: Vec<String>, unit: &str| {
            let row = |(index, value): (usize, String)| {
                [axis.to_owned(), cell(band), index.to_string(), value, unit.to_owned()]
            };
            values.into_iter().enumerate().try_for_each(|entry| sheet.row(row(entry)))
        };
        write("channel", None, axes.channels.clone(), "")?;
        write(
            "time",
            None,
            (0..axes.times).map(|time| axes.time(time).to_string()).collect(),
            axes.time_unit(),
        )?;
        for layer in kind.grid.layers() {
            let (width, band) = (layer.shape().width(), kind.layer(layer.cells().start).0);
            let rows = layer.cells().step_by(width).map(|cell| kind.middle(cell).1.to_string());
            write("cell_y", band, rows.collect(), "pixels")?;
            let columns = layer.cells().take(width).map(|cell| kind.middle(cell).0.to_string());
            write("cell_x", band, columns.collect(), "pixels")?;
        }
        sheet.finish()?;
        let mut names = FileNames::default();
        // No participant's files may take everyone's name.
        names.make("everyone");
        Ok(Self { kind, folder, stem, names })
    }

    /// What the files are named after.
    pub fn stem(&self) -> &str {
        &self.stem
    }

    /// Writes one relation's files, and lists them under each of `scopes`.
    pub fn write(
        &mut self,
        relation: &Relation,
        scopes: &[Scope],
        trials: usize,
        index: &mut Index,
    ) -> Result<Outcome> {
        let name = scopes[0].participant.clone();
        let who = name.as_ref().map_or("everyone".to_owned(), |name| self.names.make(name));
        let (kind, stem) = (self.kind, format!("{}.{who}", self.stem));
        let peaks = kind.peaks(relation);
        let peak = *peaks.iter().max_by(|a, b| a.z.abs().total_cmp(&b.z.abs())).expect("a response");
        self.peak_table(&stem, relation, &peaks)?;
        let maps = self.maps(&stem, relation, &peaks, &scopes[0])?;
        let or_own = if scopes.iter().all(|scope| scope.participant.is_none()) {
            ", or the sum of the participants' squared peaks"
        } else {
            ""
        };
        for scope in scopes {
            let scope = Scope { response: Some(kind.name.to_owned()), ..scope.clone() };
            index.maps.extend(maps.iter().map(|map| MapEntry {
                scope: Scope { band: map.scope.band, axes: map.scope.axes.clone(), ..scope.clone() },
                trials: Some(trials),
                ..map.clone()
            }));
            index.tests.push(TestEntry {
                name: "array",
                scope,
                p: relation.p,
                statistic: peak.z.abs(),
                method: format!(
                    "peak |z| over all cells, channels and times among the maxima of {} permutations, family-wise{or_own}",
                    PERMUTATIONS - 1
                ),
                threshold: Some(relation.threshold),
            });
        }
        let files = maps.into_iter().filter(|map| map.name == "array_z").map(|map| map.file).collect();
        Ok(Outcome { name: name.unwrap_or(who), trials, p: relation.p, peak, files })
    }

    /// Someone's z at some places of `[response][cell]`, from the files, since everyone's maps do not fit in memory.
    pub fn read(&self, who: &Outcome, places: &[usize]) -> Result<Vec<f32>> {
        let (mut values, cells) = (vec![0.0; places.len()], self.kind.grid.cells());
        for (layer, file) in self.kind.grid.layers().iter().zip(&who.files) {
            let (z, own) = (npy::Array::open(&self.folder.path(file))?.read_all()?, layer.cells());
            for (value, place) in
                values.iter_mut().zip(places).filter(|(_, place)| own.contains(&(*place % cells)))
            {
                *value = z[place / cells * own.len() + place % cells - own.start];
            }
        }
        Ok(values)
    }

    pub fn write_agreement(&self, agreement: &Agreement, everyone: &Scope, index: &mut Index) {
        index.tests.push(TestEntry {
            name: "array_across_people",
            scope: Scope { response: Some(self.kind.name.to_owned()), ..everyone.clone() },
            p: agreement.p,
            statistic: agreement.score,
            method: format!(
                "peak of the people's summed z among the maxima of {} sign flips of people",
                FLIPS - 1
            ),
            threshold: None,
        });
    }

    fn maps(&self, stem: &str, relation: &Relation, peaks: &[Place], scope: &Scope) -> Result<Vec<MapEntry>> {
        let (kind, picture) = (self.kind, format!("maps/{stem}.png"));
        let (channels, times) = (kind.axes.channels.len(), kind.axes.times);
        let values: Vec<f32> = peaks.iter().map(|peak| peak.z).collect();
        let (shape, limit) = (Shape::new(times, channels)?, Some(2.0 * Z_LIMIT));
        let figure = MapFigure {
            title: "",
            unit: "",
            shape,
            values: &values,
            paint: Paint::Diverging,
            limit,
            marks: None,
        };
        self.folder.write(&picture, figure.png())?;

        let mut entries = Vec::new();
        for layer in kind.grid.layers() {
            let band = kind.layer(layer.cells().start).0;
            let z: Vec<f32> =
                relation.z.chunks(kind.grid.cells()).flat_map(|map| &map[layer.cells()]).copied().collect();
            let maps = z.chunks(layer.cells().len()).enumerate();
            let marks: Vec<i8> = maps
                .flat_map(|(response, map)| map.iter().map(move |&z| relation.mark(response, z)))
                .collect();
            let axes = Some(["channel", "time", "cell_y", "cell_x"].map(str::to_owned).to_vec());
            let entry = |name| MapEntry {
                name,
                scope: Scope { band, axes: axes.clone(), ..scope.clone() },
                file: format!(
                    "maps/{stem}{}-{name}.npy",
                    band.map_or_else(String::new, |band| format!("-band{band}"))
                ),
                picture: picture.clone(),
                trials: None,
                sigma: None,
                number: None,
            };
            let dimensions = [channels, times, layer.shape().height(), layer.shape().width()];
            npy::write(&self.folder.path(&entries.push_mut(entry("array_z")).file), &dimensions, &z)?;
            npy::write_i8(
                &self.folder.path(&entries.push_mut(entry("array_significant")).file),
                &dimensions,
                &marks,
            )?;
        }
        Ok(entries)
    }

    fn peak_table(&self, stem: &str, relation: &Relation, peaks: &[Place]) -> Result<()> {
        let (kind, axes) = (self.kind, self.kind.axes);
        let header = ["channel", "time", "band", "x", "y", "z", "significant_cells"];
        let mut sheet = Sheet::create(&self.folder.path(&format!("tables/{stem}.csv")), header)?;
        for (peak, map) in peaks.iter().zip(relation.z.chunks(kind.grid.cells())) {
            let (x, y) = kind.middle(peak.cell);
            sheet.row([
                axes.channels[peak.response / axes.times].clone(),
                axes.time(peak.response % axes.times).to_string(),
                cell(kind.layer(peak.cell).0),
                x.to_string(),
                y.to_string(),
                peak.z.to_string(),
                map.iter().filter(|&&z| relation.mark(peak.response, z) != 0).count().to_string(),
            ])?;
        }
        sheet.finish()
    }
}
