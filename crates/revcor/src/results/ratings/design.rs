//! The factors of a rating phase, which are columns of its key or of its raters, and the scores behind its images.

use revcor_core::{ContrastFactor, Record, StimulusScores};

use crate::error::{OrRefuse, refuse_if};
use crate::files::{Array, key, parse_whole};
use crate::results::columns;
use crate::results::entrant::Entrant;
use crate::results::factors::{Factors, has_levels};
use crate::results::predictor::{Reading, Wanted};
use crate::store::Store;
use crate::study::SCORES_ROW;
use crate::{Error, Result, Study};

/// A contrast's name, its factors, and the weight of each cell.
pub(crate) type Weighted = (String, Vec<ContrastFactor>, Vec<f64>);
/// The index of the cell of each of some units' ratings or images, where that is known.
type Cells = Vec<Vec<Option<usize>>>;

pub(super) fn image_of(record: &Record) -> usize {
    record.trial.draw.lineup().expect("a rated image").images[0].row as usize
}

pub(crate) struct RatingDesign {
    pub factors: Factors,
}

impl RatingDesign {
    /// The factors of the settings, and then the `others`. `cells` gives a column for each of some units.
    fn new(
        study: &Study,
        others: Vec<Wanted>,
        sizes: &[usize],
        cells: impl Fn(&str) -> Result<Vec<Vec<Option<String>>>>,
    ) -> Result<(Self, Cells)> {
        let own = &study.settings.rating.as_ref().expect("a rating phase").factors;
        let mut wanted = Vec::from_iter(own.iter().map(|name| Wanted {
            name: name.clone(),
            reading: None,
            is_covariate: false,
            is_named: false,
        }));
        wanted.extend(
            others.into_iter().filter(|other| !own.iter().any(|name| key(name).eq(key(&other.name)))),
        );
        let (mut factors, mut values) = (Factors::default(), Vec::new());
        for own in wanted {
            let cells = cells(&own.name)?;
            let mut all = cells.iter().flatten().flatten();
            // The raters so far may have seen only one level.
            if own.is_named || all.next().is_some_and(|first| all.any(|cell| cell != first)) {
                let (predictor, own) = Wanted { reading: Some(Reading::Levels), is_named: false, ..own }
                    .read(&cells, |_| String::new())?;
                factors.0.push(predictor);
                values.push(own);
            }
        }
        factors.check()?;
        let all = factors.cells();
        let cell = |unit: usize, place: usize| {
            let own: Vec<f64> = values.iter().map(|values| values[unit][place]).collect::<Option<_>>()?;
            all.iter().position(|cell| has_levels(&own, cell))
        };
        let cells: Cells = sizes
            .iter()
            .enumerate()
            .map(|(unit, &size)| (0..size).map(|place| cell(unit, place)).collect())
            .collect();
        if let Some(empty) =
            (0..all.len()).find(|&cell| !cells.iter().flatten().any(|own| *own == Some(cell)))
        {
            let cause =
                format!("the cell `{}` of {} has no rating", factors.cell_name(&all[empty]), factors.names());
            return Err(Error::input(
                &study.folder,
                cause,
                "Every combination of levels needs some. Take a factor out of `factors` in study.toml, or out of --by",
            ));
        }
        Ok((Self { factors }, cells))
    }

    /// The design of these raters' ratings, and the cell of each.
    pub(super) fn of_ratings(
        study: &Study,
        store: &Store,
        entrants: &[Entrant<'_>],
        others: Vec<Wanted>,
    ) -> Result<(Self, Cells)> {
        let key = &study.rated().expect("a rating phase").key;
        Self::new(study, others, &Vec::from_iter(entrants.iter().map(|own| own.records.len())), |name| {
            match key.column(name) {
                Some(cells) => Ok(entrants
                    .iter()
                    .map(|own| own.records.iter().map(|record| cells[image_of(record)].clone()).collect())
                    .collect()),
                None => columns::read(study, store, entrants, "--by", name),
            }
        })
    }

    /// The design of the key alone, the cell of each image, and the scores with generators counted as they are dealt.
    pub fn of_images(study: &Study) -> Result<(Self, Vec<usize>, StimulusScores)> {
        let rated = study.rated().expect("a rating phase");
        let column = |name: &str| Ok(vec![rated.key.column(name).expect("a checked factor").to_vec()]);
        let (design, cells) = Self::new(study, Vec::new(), &[rated.key.files.len()], column)?;
        let cells: Vec<usize> = cells[0].iter().copied().collect::<Option<_>>().or_refuse(
            &study.folder,
            "an image lacks a level of a factor",
            "Fill in the key",
        )?;
        let images = rated
            .dealt
            .groups
            .iter()
            .flatten()
            .enumerate()
            .flat_map(|(generator, images)| images.iter().map(move |&image| (image as usize, generator)));
        let scores = scores(study, images.map(|(image, generator)| (image, generator, cells[image])))?;
        Ok((design, cells, scores))
    }

    /// Each term with its contrasts. With several factors, the pairs of cells that differ in one come last.
    pub fn terms(&self) -> Vec<(Vec<usize>, Vec<Weighted>)> {
        let (factors, cells) = (&self.factors, self.factors.cells());
        let weighted = |own: Vec<ContrastFactor>| {
            (factors.contrast_name(&own), own.clone(), factors.weights(&own).expect("levels"))
        };
        let mut terms = Vec::from_iter(
            factors
                .terms()
                .into_iter()
                .map(|term| (term.clone(), factors.pairs(&term).into_iter().map(weighted).collect())),
        );
        let pairs = (0..cells.len()).flat_map(|a| (a + 1..cells.len()).map(move |b| [a, b]));
        let pairs = pairs
            .filter(|&[a, b]| cells[a].iter().zip(&cells[b]).filter(|(a, b)| a != b).count() == 1)
            .map(|[a, b]| {
                let weights =
                    (0..cells.len()).map(|cell| f64::from(cell == a) - f64::from(cell == b)).collect();
                (
                    format!("{} − {}", factors.cell_name(&cells[a]), factors.cell_name(&cells[b])),
                    Vec::new(),
                    weights,
                )
            });
        terms.extend((factors.0.len() > 1).then(|| (Vec::new(), pairs.collect())));
        terms
    }
}

/// The scores of some images, each with its generator and its cell. None if the study has no such file.
pub(super) fn scores(
    study: &Study,
    images: impl Iterator<Item = (usize, usize, usize)>,
) -> Result<StimulusScores> {
    let (mut scores, key) = (StimulusScores::new(), &study.rated().expect("a rating phase").key);
    let Some(path) = &study.rated().expect("a rating phase").scores else { return Ok(scores) };
    let (array, fix) = (
        Array::open(path)?,
        "Use the key and the scores that were written together, or remove `scores` from study.toml",
    );
    refuse_if(array.dimensions().len() != 2, path, "it is not an array of images × stimuli", fix)?;
    let mut own = vec![0.0; array.dimensions()[1]];
    for (image, generator, cell) in images {
        let row = key
            .column(SCORES_ROW)
            .and_then(|rows| parse_whole::<usize>(rows[image].as_ref()?))
            .filter(|row| (1..=array.dimensions()[0]).contains(row));
        array.read_rows(
            row.or_refuse(path, format!("the key gives {} no row of it", key.files[image]), fix)? - 1,
            &mut own,
        )?;
        let sum = scores.entry((generator, cell)).or_insert_with(|| vec![0.0; own.len()]);
        sum.iter_mut().zip(&own).for_each(|(sum, score)| *sum += score);
    }
    Ok(scores)
}
