//! Differences between groups or conditions, and dependence on a number, for every kind of noise.
//!
//! A difference must pass two tests. The one over stimuli is the study's own signal test, with each trial
//! weighted by its centred score: it keeps out habits that go with the stimulus number. The one across people
//! keeps out differences between individuals. The p value is the larger of the two.

use rayon::prelude::*;

use super::testing::Test;
use super::{Analysis, Findings};
use crate::design::Record;
use crate::estimate::{Images, Weights};
use crate::infer::{ALPHA, MAX_COMPARED, Portrait, across_people};
use crate::random::Key;
use crate::{Error, within};

/// Some trials of one person, which share a value of the predictor.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// 1 and 0 for two levels, or the number itself.
    pub score: f64,
    /// The trials.
    pub records: &'a [Record],
}

/// Each person's cells. Between people everyone has one; within people, two or more.
pub type Contrast<'a> = Vec<Vec<Cell<'a>>>;

/// What one contrast shows.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The z maps of the difference. They are marked where both tests pass, and their verdict has the
    /// larger p, with Holm's adjustment for the other contrasts.
    pub findings: Findings,
    /// The p of the test over stimuli.
    pub p_stimuli: f64,
    /// The p of the test across people.
    pub p_people: f64,
    /// How far the people's agreement lies above chance, in standard deviations.
    pub z_people: f32,
}

impl Analysis<'_> {
    /// Tests contrasts as one family. For Bubbles, the analysis must be two-sided.
    ///
    /// # Errors
    /// Fails if a contrast has no or over [`MAX_COMPARED`] people, or if a draw cannot be read.
    pub fn compare(&self, contrasts: &[Contrast<'_>]) -> Result<Vec<Difference>, Error> {
        let key = Key::named(self.options.seed, "contrasts");
        let each = (0..)
            .zip(contrasts)
            .map(|(number, contrast)| self.contrast(contrast, contrasts.len(), key.at(number)));
        let mut differences = each.collect::<Result<Vec<_>, _>>()?;
        let adjusted =
            holm(&differences.iter().map(|found| found.p_stimuli.max(found.p_people)).collect::<Vec<_>>());
        for (Difference { findings, .. }, p) in differences.iter_mut().zip(adjusted) {
            findings.verdict.p = p;
            for map in &mut findings.maps {
                map.tested.significant.iter_mut().for_each(|mark| *mark *= i8::from(p <= ALPHA));
                map.tested.p = map.tested.p.max(p);
            }
        }
        Ok(differences)
    }

    fn contrast(&self, people: &Contrast<'_>, family: usize, key: Key) -> Result<Difference, Error> {
        within("the number of people compared", people.len(), 1..=MAX_COMPARED)?;
        let is_between = people.iter().all(|cells| cells.len() == 1);
        let cells: Vec<(usize, Cell<'_>)> = people
            .iter()
            .enumerate()
            .flat_map(|(person, cells)| cells.iter().map(move |&cell| (person, cell)))
            .collect();
        let used: Vec<_> = cells.par_iter().map(|(_, cell)| self.usable(cell.records)).collect();
        let centred =
            centred_scores(&cells, &used.iter().map(|records| records.len()).collect::<Vec<_>>(), is_between);

        let (mut sum, mut portraits) = (Images::empty(&self.layout), vec![Portrait::default(); people.len()]);
        let mut weights = Vec::new();
        for first in (0..cells.len()).step_by(self.at_once()) {
            let round = (first..cells.len().min(first + self.at_once())).into_par_iter().map(|index| {
                // Those with more trials count for more, and those who use more of a rating scale do not.
                let mut weights = self.layout.weights(&used[index]).normalised();
                let images = Images::new(&self.layout, &used[index], &weights, &|_| ())?;
                let portrait = self.portrait_alone(&images, &used[index], &weights, key);
                weights.scale(centred[index]);
                Ok((index, weights, images, portrait))
            });
            for (index, own, images, portrait) in round.collect::<Result<Vec<_>, Error>>()? {
                let factor = if is_between { 1.0 } else { centred[index] };
                portraits[cells[index].0].add(factor * (used[index].len() as f32).sqrt(), &portrait);
                sum.merge(&images.scaled(centred[index]));
                weights.push(own);
            }
        }
        let trials: Vec<(&[Record], &Weights)> = used.iter().map(AsRef::as_ref).zip(&weights).collect();
        let (mut findings, _) = self.tested(&sum, &trials, key.branch("stimuli"), &|_| ())?;
        findings.bins.clear();

        let labels: Vec<(f32, f32)> =
            centred.iter().zip(&used).map(|(&score, records)| (score, records.len() as f32)).collect();
        let across = across_people(portraits, is_between.then_some(&labels), family, key.branch("people"));
        for (map, passed) in findings.maps.iter_mut().zip(self.test.enlarged(&across.passed)) {
            map.tested.significant.iter_mut().zip(passed).for_each(|(mark, passed)| *mark *= passed as i8);
        }
        Ok(Difference { p_stimuli: findings.verdict.p, p_people: across.p, z_people: across.z, findings })
    }

    /// A portrait without the cost of a test.
    fn portrait_alone(
        &self,
        images: &Images<'_>,
        records: &[Record],
        weights: &Weights,
        key: Key,
    ) -> Portrait {
        let merged = self.merged(&[(records, weights)]);
        let z = match &self.test {
            Test::Bubbles(test, _) => test.z_maps(&merged, key),
            _ => self.test.evidence(images, &merged).z(self.noise),
        };
        self.test.portrait(z.iter().map(Vec::as_slice))
    }
}

/// Each cell's score less the mean over the trials of everyone, or of its person, on a scale of 1.
fn centred_scores(cells: &[(usize, Cell<'_>)], trials: &[usize], is_between: bool) -> Vec<f32> {
    let mut centred = Vec::new();
    for group in cells.chunk_by(|a, b| is_between || a.0 == b.0) {
        let trials = || trials[centred.len()..][..group.len()].iter().map(|&count| count as f64);
        let mean = group.iter().zip(trials()).map(|((_, cell), count)| cell.score * count).sum::<f64>()
            / trials().sum::<f64>();
        centred.extend(group.iter().map(|(_, cell)| cell.score - mean));
    }
    let largest = centred.iter().map(|score| score.abs()).fold(f64::MIN_POSITIVE, f64::max);
    centred.iter().map(|score| (score / largest) as f32).collect()
}

/// Holm's (1979) adjusted p values.
fn holm(p: &[f64]) -> Vec<f64> {
    let stepped = |own: f64| own * p.iter().filter(|&&other| other >= own).count() as f64;
    p.iter()
        .map(|&own| {
            p.iter().filter(|&&other| other <= own).map(|&other| stepped(other)).fold(0.0, f64::max).min(1.0)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn holm_multiplies_by_the_tests_left_and_keeps_the_order() {
        assert_eq!(super::holm(&[0.25, 0.01, 0.5, 0.2]), [0.2 * 3.0, 0.04, 0.2 * 3.0, 0.2 * 3.0]);
    }
}
