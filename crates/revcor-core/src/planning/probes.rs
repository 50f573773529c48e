//! Chooses the sizes to simulate and the runs that each gets, from a few trial runs.

use rayon::prelude::*;

use super::arena::Kind;
use super::runs::Size;
use super::{MOST_PEOPLE, Measure, Planner, Scenario};
use crate::analysis::{FEWEST_PEOPLE, Prior};
use crate::random::Key;

const PEOPLE: [usize; 14] = [1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, MOST_PEOPLE];
const FEWEST_TRIALS: usize = 20;
const SCOUTS: u32 = 16;
/// Accuracy is measured from the first size at which an estimate is reported this often.
const LEAST_POWER: f64 = 0.35;

/// Some runs of one size. Its outcome follows from the study and from this alone, so any machine can work it out.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Probe {
    pub(super) measure: Measure,
    /// Trials or people, as the measure has it.
    pub(super) size: usize,
    /// In a plan for people: the worst or the best that is plausible, in place of the best guess.
    pub(super) bound: Option<usize>,
    runs: u32,
}

impl Planner<'_> {
    fn size(&self, measure: Measure, size: usize, bound: Option<usize>) -> Size {
        let bounds = self.bounds.map(|bounds| bounds[usize::from(measure.is_personal())]);
        let scenario = bound.zip(bounds).map_or(Scenario::BEST_GUESS, |(bound, bounds)| bounds[bound]);
        let (trials, people) = if measure.is_personal() { (size, 1) } else { (self.trials, size) };
        Size { trials: trials as f64, people, scenario }
    }

    fn outcomes(&self, probe: Probe, key: Key) -> Vec<f32> {
        let size = self.size(probe.measure, probe.size, probe.bound);
        let key = key.branch(&format!("{} {}", probe.measure.name(), probe.size));
        // Each size starts with another map.
        let runs = (probe.size as u32 % 97..).take(probe.runs as usize).collect::<Vec<_>>();
        runs.into_par_iter()
            .with_max_len(4)
            .map(|run| self.outcome(probe.measure, size, key.at(run)))
            .collect()
    }

    /// The outcome of each of a probe's runs.
    pub fn run(&self, probe: Probe) -> Vec<f32> {
        self.outcomes(probe, self.key.branch("runs"))
    }

    /// The sizes that a measure may be simulated at. Trials rise by √2, from a sixteenth of the study's to 32 times as many.
    pub(super) fn sizes(&self, measure: Measure) -> Vec<usize> {
        let fewest = match measure {
            Measure::PersonPower | Measure::PersonAccuracy => {
                let sizes = (-8..=10)
                    .map(|step| (self.trials as f64 * libm::exp2(f64::from(step) / 2.0)).round() as usize);
                return sizes.filter(|&trials| trials >= FEWEST_TRIALS.min(self.trials)).collect();
            }
            Measure::GroupPower | Measure::GroupAccuracy => 1,
            Measure::AcrossPeople | Measure::Difference => FEWEST_PEOPLE,
        };
        PEOPLE.into_iter().filter(|&people| people >= fewest).collect()
    }

    /// Each size with its rough power, until the test has twice passed nearly every time, and a pilot's weakest signal once.
    fn scout(&self, measure: Measure) -> Vec<(usize, f64)> {
        let power = |size: usize, bound: Option<usize>| {
            let passed =
                self.outcomes(Probe { measure, size, bound, runs: SCOUTS }, self.key.branch("scouts"));
            f64::from(passed.iter().sum::<f32>()) / f64::from(SCOUTS)
        };
        let mut found: Vec<(usize, f64)> = Vec::new();
        for size in self.sizes(measure) {
            found.push((size, power(size, None)));
            let is_sure = found.iter().filter(|(_, power)| *power > 0.9).count() >= 2;
            if is_sure && (self.bounds.is_none() || power(size, Some(0)) > 0.9) {
                break;
            }
        }
        found
    }

    fn power_probes(&self, measure: Measure, scouted: &[(usize, f64)]) -> Vec<(usize, f64)> {
        let affordable = ((1 << 23) / self.arena.length()).clamp(120, 600) as f64;
        let runs = match measure {
            Measure::PersonPower | Measure::GroupPower => affordable,
            _ => ((1 << 20) / self.stock[0].0.cells.len()).clamp(80, 400) as f64,
        };
        // Runs go where the outcome is in doubt, and large groups cost more.
        let share = |size: usize, power: f64| {
            let cost = if measure.is_personal() || measure == Measure::GroupPower {
                1.0
            } else {
                size as f64 / if measure == Measure::Difference { 4.0 } else { 16.0 }
            };
            (4.0 * power * (1.0 - power)).sqrt().max(0.3) / cost.max(1.0).sqrt()
        };
        scouted.iter().map(|&(size, power)| (size, runs * share(size, power))).collect()
    }

    fn accuracy_probes(&self, measure: Measure, scouted: &[(usize, f64)]) -> Vec<(usize, f64)> {
        let Some(&(first, _)) = scouted.iter().find(|(_, power)| *power >= LEAST_POWER) else {
            return Vec::new();
        };
        let last = if measure.is_personal() { 8 * self.trials.max(first) } else { MOST_PEOPLE };
        let sizes: Vec<usize> =
            self.sizes(measure).into_iter().filter(|size| (first..=last).contains(size)).collect();
        let Kind::Additive(_, best) = &self.arena.kind else {
            let available = self.pilot.iter().map(|records| records.len()).sum::<usize>()
                / (1 + usize::from(self.truth.is_empty()));
            let sets = |size: usize| {
                available as f64 / self.pilot_trials_for(self.size(measure, size, None)).max(1) as f64
            };
            let sizes = doublings(sizes.into_iter().filter(|&size| sets(size) >= 1.0).collect(), 2.0);
            return sizes.into_iter().map(|size| (size, (sets(size) / 2.0).clamp(1.0, 12.0))).collect();
        };
        if !best.is_fitted() {
            let runs = if best.prior() == Prior::None { 100.0 } else { 32.0 };
            return sizes.into_iter().map(|size| (size, runs)).collect();
        }
        // Fits are costly, and vary less the more trials they have.
        let runs = (640.0 / (self.arena.planes[0].shape.samples() as f64).sqrt()).clamp(2.0, 16.0);
        let sizes = doublings(sizes, if measure.is_personal() { 2.0 } else { 3.0 });
        (0..)
            .zip(sizes)
            .map(|(step, size)| (size, runs * 0.7f64.powi(step + i32::from(!measure.is_personal()))))
            .collect()
    }

    /// All that a plan needs. `effort` multiplies the runs.
    pub fn probes(&self, effort: f64) -> Vec<Probe> {
        let scouted = [Measure::PersonPower, Measure::GroupPower, Measure::AcrossPeople, Measure::Difference]
            .map(|measure| (measure, self.scout(measure)));
        let powers =
            scouted.iter().map(|(measure, scouted)| (*measure, self.power_probes(*measure, scouted)));
        let accuracies = [Measure::PersonAccuracy, Measure::GroupAccuracy].into_iter().zip(&scouted);
        let accuracies =
            accuracies.map(|(measure, (_, scouted))| (measure, self.accuracy_probes(measure, scouted)));
        let mut probes = Vec::new();
        for (measure, sizes) in accuracies.chain(powers) {
            let resamples = measure.is_accuracy() && matches!(self.arena.kind, Kind::Bubbles(..));
            let bounds = if self.bounds.is_some() && !resamples { 0..2 } else { 0..0 };
            for (bound, share) in [(None, 1.0)].into_iter().chain(bounds.map(|bound| (Some(bound), 0.25))) {
                let probe = |&(size, runs): &(usize, f64)| Probe {
                    measure,
                    size,
                    bound,
                    runs: (runs * share * effort).ceil() as u32,
                };
                probes.extend(sizes.iter().map(probe));
            }
        }
        probes
    }
}

/// The first size, the last, and between them those that are about `factor` times the one before.
fn doublings(mut sizes: Vec<usize>, factor: f64) -> Vec<usize> {
    let (last, mut next) = (sizes.last().copied(), 0.0);
    sizes.retain(|&size| {
        let is_kept = size as f64 >= next || Some(size) == last;
        next = if is_kept { 0.95 * factor * size as f64 } else { next };
        is_kept
    });
    sizes
}
