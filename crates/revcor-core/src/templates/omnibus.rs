//! The omnibus test where no candidate templates are known. It can look in only a dozen directions.
//!
//! In a small field those are the coarsest cosines. In a larger one, half the trials choose them: each member's
//! smoothed classification image. Only the other half is tested, so that the choice cannot raise an alarm.

use std::collections::HashMap;

use rayon::prelude::*;

use super::basis::{TrialBasis, Unanswerable};
use super::curvature::{Curvature, CurvatureForm, several_templates};
use super::members::Members;
use super::trials::ProjectedTrials;
use super::whitening::{Reduction, Whitening};
use crate::Error;
use crate::analysis::Dataset;
use crate::noise::Draw;
use crate::random::Key;
use crate::space::Blur;
use crate::sums::{Sums, weighted_sums};
use crate::trial::Record;

const SMALL_FIELD: usize = 256;
const DIMENSIONS: usize = 12;

type Test = Result<Curvature, Unanswerable>;

/// Each participant's test, and everyone's.
pub(super) fn omnibus_without_candidates(
    dataset: &Dataset<'_>,
    members: &Members,
    presentations: &Presentations<'_>,
) -> Result<(Vec<Test>, Test), Error> {
    let (shape, categories) = (dataset.noise.shape(), dataset.categories);
    let draws = presentations.distinct_draws();
    let reduction = Reduction::new(dataset.noise, &[], &draws)?;
    let learns =
        shape.samples() > SMALL_FIELD && (categories + 1..=DIMENSIONS).contains(&members.categories().len());
    let (pictures, labels) = if learns && members.categories().chunk_by(|a, b| a == b).count() == categories {
        let images = member_images(dataset, members, presentations)?;
        (images.iter().map(|image| reduction.of_signal(image)).collect(), members.categories())
    } else {
        (vec![vec![0.0; reduction.shape().samples()]; categories], (0..categories).collect())
    };
    let space = if learns && labels.len() > categories {
        TrialBasis::of_signals(&pictures, &labels)?
    } else {
        TrialBasis::for_recovery(reduction.shape(), &pictures, &labels)?
    };
    let tests_half = space.span() > 0;
    let whitening = match Whitening::new(dataset.noise, reduction, &space, &pictures, &draws)? {
        Ok(whitening) => whitening,
        Err(reason) => return Ok((vec![Err(reason); presentations.own.len()], Err(reason))),
    };
    let dimensions = whitening.space.basis().len().min(DIMENSIONS);
    let tests = presentations.own.par_iter().enumerate().map(|(participant, records)| {
        let test = |chosen: &[usize]| {
            let chosen = chosen.iter().map(|&trial| records[trial]);
            let tested = Vec::from_iter(chosen.filter(|record| !(tests_half && chooses(record))));
            // The signals are unknown, so every trial counts as noise alone.
            let trials =
                whitening.trials(&tested, dimensions, vec![0; tested.len()], vec![0.0; tested.len()])?;
            Ok::<_, Error>(trials.map_or(Err(Unanswerable::NotGaussian), |trials| {
                several_templates(&trials, CurvatureForm::Omnibus)
            }))
        };
        let (own, pooled) =
            (test(&(0..records.len()).collect::<Vec<_>>())?, &presentations.pooled[participant]);
        Ok((own, if pooled.len() == records.len() { own } else { test(pooled)? }))
    });
    let (each, pooled): (Vec<Test>, Vec<Test>) =
        tests.collect::<Result<Vec<_>, Error>>()?.into_iter().unzip();
    Ok((each, pool(&pooled)))
}

fn chooses(record: &Record) -> bool {
    record.trial.draw.half() == 0
}

/// The noise of each member's correct trials less that of its errors, from the trials that choose.
fn member_images(
    dataset: &Dataset<'_>,
    members: &Members,
    presentations: &Presentations<'_>,
) -> Result<Vec<Vec<f32>>, Error> {
    let (shape, count) = (dataset.noise.shape(), members.categories().len());
    let records = presentations.own.iter().flatten().filter(|record| chooses(record));
    let trials: Vec<_> = records
        .filter_map(|record| {
            Some((&record.trial.draw, members.of(&record.trial)?, f32::from(record.correct?)))
        })
        .collect();
    let mut totals = vec![[0.0; 2]; count];
    trials.iter().for_each(|&(_, member, correct)| {
        totals[member] = [totals[member][0] + f64::from(correct), totals[member][1] + 1.0]
    });
    let terms = |trial: usize, terms: &mut Vec<_>| {
        let (_, member, correct) = trials[trial];
        terms.push((member, correct - (totals[member][0] / totals[member][1]) as f32));
    };
    let field = |trial: usize, out: &mut [f32]| dataset.noise.field(trials[trial].0, out);
    let sums = weighted_sums(Sums::new(count, shape.samples()), trials.len(), field, terms, &|_| ())?;
    let blur = Blur::new(shape.extent() / 32.0);
    Ok((0..count).map(|member| blur.of(shape, &sums.total([member]))).collect())
}

/// Each participant's first showing of each draw, and the part of those that counts for everyone. A draw that
/// several saw counts for one of them, so that pooled participants have independent noise.
pub(super) struct Presentations<'a> {
    pub own: Vec<Vec<&'a Record>>,
    pub pooled: Vec<Vec<usize>>,
}

/// The test for everyone, or the first reason that there is none.
pub(super) fn pool(tests: &[Result<Curvature, Unanswerable>]) -> Result<Curvature, Unanswerable> {
    Curvature::pool(&tests.iter().flatten().copied().collect::<Vec<_>>()).map_or_else(|| tests[0], Ok)
}

impl<'a> Presentations<'a> {
    pub(super) fn new(participants: &[&'a [Record]], is_usable: impl Fn(&Record) -> bool) -> Self {
        let mut places = HashMap::new();
        // For each draw: how many have seen it, the last of them, and whose showing counts.
        let mut viewers: Vec<(u32, usize, (usize, usize))> = Vec::new();
        let (mut own, mut chance) = (Vec::new(), Key::named(0, "showings").generator());
        for (participant, records) in participants.iter().enumerate() {
            let mut first = Vec::new();
            for record in records.iter().filter(|record| is_usable(record)) {
                let place = *places.entry(record.trial.draw.unsigned().0).or_insert(viewers.len());
                viewers.resize(viewers.len().max(place + 1), (0, usize::MAX, (0, 0)));
                let (count, last, counted) = &mut viewers[place];
                if std::mem::replace(last, participant) != participant {
                    *count += 1;
                    if *count == 1 || chance.below(*count as usize) == 0 {
                        *counted = (participant, first.len());
                    }
                    first.push(record);
                }
            }
            own.push(first);
        }
        let mut pooled = vec![Vec::new(); own.len()];
        viewers.into_iter().for_each(|(_, _, (participant, trial))| pooled[participant].push(trial));
        pooled.iter_mut().for_each(|trials| trials.sort_unstable());
        Self { own, pooled }
    }

    pub fn distinct_draws(&self) -> Vec<&'a Draw> {
        let each = self.own.iter().zip(&self.pooled);
        each.flat_map(|(own, pooled)| pooled.iter().map(|&trial| &own[trial].trial.draw)).collect()
    }

    /// The participant's trials that count for everyone, among every `stride`th of their own.
    pub fn pooled_part<'t>(
        &self,
        participant: usize,
        trials: &ProjectedTrials<'t>,
        stride: usize,
    ) -> ProjectedTrials<'t> {
        let kept = self.pooled[participant].iter().filter(|&&trial| trial % stride == 0);
        trials.select(&kept.map(|trial| trial / stride).collect::<Vec<_>>(), trials.dimensions)
    }
}
