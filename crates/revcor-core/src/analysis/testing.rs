//! The test that suits each kind of noise, behind one face.

use std::collections::BTreeMap;

use super::{Dataset, Evidence, Options};
use crate::design::Record;
use crate::estimate::{DrawWeights, Images};
use crate::infer::{BubbleTest, FieldTest, Lens, PatchTest, Portrait, Search, TestedMap, Verdict};
use crate::kernel::inverse_sd;
use crate::noise::{Draw, Law, Noise};
use crate::random::Key;
use crate::{Error, Progress};

pub(super) enum Test<'a> {
    Fields(Box<FieldTest<'a>>, Lens),
    Patches(Box<PatchTest>),
    Bubbles(BubbleTest, Lens),
}

/// Each row that trials use, with the first participant who saw it.
fn owners(dataset: &Dataset<'_>) -> Result<BTreeMap<u32, usize>, Error> {
    let mut owners = BTreeMap::new();
    for (participant, records) in dataset.participants.iter().enumerate() {
        for (draw, _) in records.iter().flat_map(|record| record.probes()) {
            let Draw::Row { index, .. } = *draw else { return Err(Error::ForeignDraw) };
            owners.entry(index).or_insert(participant);
        }
    }
    Ok(owners)
}

/// The two rows of each trial, if all trials weigh one row against another.
fn pairs(dataset: &Dataset<'_>) -> Vec<[u32; 2]> {
    let pair = |record: &Record| {
        let mut probes = record.probes().map(|(draw, sign)| (draw.row() as u32, sign));
        let (first, second) = (probes.next()?, probes.next()?);
        (first.1 == -second.1).then_some([first.0, second.0])
    };
    dataset.records().map(pair).collect::<Option<_>>().unwrap_or_default()
}

impl<'a> Test<'a> {
    pub fn new(
        dataset: &Dataset<'a>,
        search: &Search<'_>,
        options: &Options,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let (key, people) = (Key::named(options.seed, "null fields"), dataset.participants.len());
        let fields = match dataset.noise {
            Noise::Gaussian(noise) => FieldTest::of_gaussian(noise, search, people, key)?,
            Noise::Recorded(recording) => FieldTest::of_recording(
                recording.as_ref(),
                (&owners(dataset)?, &pairs(dataset)),
                search,
                progress,
            )?,
            Noise::Set(set) => match set.law() {
                Law::Gaussian(noise, _) => FieldTest::of_gaussian(noise, search, people, key)?,
                Law::Patches(patches, _) => {
                    let rows = owners(dataset)?.into_keys().collect::<std::collections::BTreeSet<_>>();
                    if rows.last().is_some_and(|&row| row as usize >= set.rows()) {
                        return Err(Error::ForeignDraw);
                    }
                    let test =
                        PatchTest::new((set, patches), &rows, (search, options.face.as_deref()), people, key);
                    return Ok(Self::Patches(Box::new(test)));
                }
            },
            Noise::Bubbles(bubbles) => {
                let test = BubbleTest::new(
                    bubbles,
                    dataset.participants,
                    search.region,
                    [options.two_sided, options.random_count],
                );
                if !test.region().contains(&true) {
                    return Err(Error::NothingToSearch);
                }
                return Ok(Self::Bubbles(test, Lens::new(bubbles.shape(), bubbles.sigma(), &[0.0])));
            }
        };
        let lens = Lens::new(dataset.noise.shape(), 0.0, &fields.sigmas());
        Ok(Self::Fields(Box::new(fields), lens))
    }

    /// What turns each column's sum into z.
    pub fn standardisers(&self, weights: &DrawWeights<'_>) -> Vec<f32> {
        let usual = |column: usize| {
            let squares =
                (0..weights.draws.len()).map(|draw| f64::from(weights.of_draw(draw)[column]).powi(2));
            squares.map(|square| square * self.usual_variance()).sum()
        };
        let measured = if let Self::Fields(test, _) = self { test.variances(weights) } else { None };
        measured
            .unwrap_or_else(|| (0..weights.columns).map(usual).collect())
            .into_iter()
            .map(inverse_sd)
            .collect()
    }

    /// The weights, with those of recorded rows that are the same noise on other pedestals taken together. Every
    /// test needs its weights in this form.
    pub fn joined<'r>(&self, weights: DrawWeights<'r>) -> DrawWeights<'r> {
        if let Self::Fields(test, _) = self { test.joined(weights) } else { weights }
    }

    /// The mean variance of a sample of additive noise.
    pub fn usual_variance(&self) -> f64 {
        match self {
            Self::Fields(test, _) => test.usual_variance(),
            Self::Patches(test) => test.variance,
            Self::Bubbles(..) => 1.0,
        }
    }

    /// The coefficients of a draw, less any pedestal that recorded noise lies on.
    pub fn centred(&self, noise: &Noise, draw: &Draw, out: &mut [f32]) -> Result<(), Error> {
        let recorded = if let Self::Fields(test, _) = self { test.centred(draw, out) } else { None };
        recorded.unwrap_or_else(|| noise.coefficients(draw, out))
    }

    pub fn evidence(&self, images: &Images<'_>, weights: &DrawWeights<'_>) -> Evidence {
        if let Self::Bubbles(..) = self {
            return Evidence::default();
        }
        let mut sums = Vec::from_iter((0..weights.columns).map(|column| images.coefficients(column)));
        let standardisers = self.standardisers(weights);
        if let Self::Fields(test, _) = self {
            sums.iter_mut().zip(&standardisers).for_each(|(sum, &factor)| test.rebase(sum, factor));
        }
        Evidence { sums, standardisers }
    }

    /// `z` are the evidence's maps; Bubbles have none.
    pub fn test(
        &self,
        weights: &DrawWeights<'_>,
        (evidence, z): (&Evidence, &[Vec<f32>]),
        key: Key,
        progress: Progress<'_>,
    ) -> Result<(Verdict, Vec<TestedMap>), Error> {
        Ok(match self {
            Self::Fields(test, _) => test.test(weights, z, &evidence.standardisers, key, progress)?,
            Self::Patches(test) => {
                let (verdict, map) = test.test(weights, &z[0]);
                (verdict, vec![map])
            }
            Self::Bubbles(test, _) => test.test(weights, key),
        })
    }

    /// `z` are the evidence's maps or, for Bubbles, the tested ones.
    pub fn portrait<'z>(&self, mut z: impl Iterator<Item = &'z [f32]>) -> Portrait {
        match self {
            Self::Fields(test, lens) => {
                lens.portrait(z.map(|z| test.evened(z)).collect::<Vec<_>>().iter().map(Vec::as_slice))
            }
            Self::Patches(test) => test.portrait(z.next().expect("one map")),
            Self::Bubbles(_, lens) => lens.portrait(z),
        }
    }

    /// A value for each cell of a portrait, as maps at full size.
    pub fn enlarged(&self, cells: &[f32]) -> Vec<Vec<f32>> {
        match self {
            Self::Fields(_, lens) | Self::Bubbles(_, lens) => lens.enlarged(cells),
            Self::Patches(test) => vec![test.enlarged(cells)],
        }
    }
}
