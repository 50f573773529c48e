//! What model observers really look for.

use std::collections::BTreeMap;

use revcor_core::{Findings, Map};

use super::info::StudyInfo;
use super::maps::MapWriter;
use crate::figure::Paint;
use crate::store::{Participant, Store};
use crate::{Result, Study};

pub(super) fn write_truth(truth: &[Vec<f32>], findings: &Findings, mut writer: MapWriter<'_>) -> Result<()> {
    for map in &findings.maps {
        if let Some(truth) = truth_of(writer.study, truth, map) {
            writer.enter_band(map);
            writer.values("truth", map.category, &truth, Paint::Diverging)?;
        }
    }
    Ok(())
}

/// The truth that a map estimates, scaled so that its peak over all bands is 1.
pub(crate) fn truth_of(study: &StudyInfo, truth: &[Vec<f32>], map: &Map) -> Option<Vec<f32>> {
    let mut whole = truth.get(map.category.unwrap_or(0) as usize)?.clone();
    if map.category.is_none() && study.outcome.is_masked() {
        truth[1..]
            .iter()
            .for_each(|other| whole.iter_mut().zip(other).for_each(|(sum, value)| *sum += value));
    }
    let peak = whole.iter().map(|value| value.abs()).fold(f32::MIN_POSITIVE, f32::max);
    let band = whole.chunks(study.shape.samples()).nth(usize::from(map.band.unwrap_or(0)))?;
    Some(band.iter().map(|value| value / peak).collect())
}

type Specs = BTreeMap<i64, String>;

/// The observers' specifications, and the mean of their truths, each of unit length, over all trials.
pub(super) fn observers(
    study: &Study,
    store: &Store,
    participants: &[&Participant],
) -> Result<(Specs, Vec<Vec<f32>>)> {
    let mut trials = BTreeMap::<i64, usize>::new();
    for participant in participants {
        participant.observer.iter().for_each(|&id| *trials.entry(id).or_default() += participant.trials);
    }
    let (mut specs, mut mean) = (Specs::new(), Vec::new());
    for (id, trials) in trials {
        let observer = store.observer(id)?;
        let length =
            observer.truth.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        mean.resize(mean.len().max(observer.truth.len()), 0.0);
        mean.iter_mut().zip(&observer.truth).for_each(|(sum, value)| *sum += value / length * trials as f32);
        specs.insert(id, observer.spec);
    }
    Ok((specs, mean.chunks(study.design.noise().field_length()).map(<[f32]>::to_vec).collect()))
}
