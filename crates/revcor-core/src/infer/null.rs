//! From scores and their null replicates to p values.
//!
//! The signal test takes whichever of its two scores ranks higher among the replicates, and calibrates that
//! choice on the same replicates (Westfall & Young 1993). A map is cut at the 95th percentile of the
//! replicates' peaks, and only once the signal test has passed, so the two together err at most 5% of the time.

use crate::math::inverse_sd;

/// The error rate of every test and map.
pub const ALPHA: f64 = 0.05;

/// Replicates that are rearranged from the data.
pub(super) const NULL_PERMUTATIONS: usize = 999;

/// What a family of maps scores: the most that any of its maps does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scores {
    pub peak: f32,
    pub global: f32,
}

impl Scores {
    pub const LOWEST: Self = Self { peak: 0.0, global: f32::MIN };

    pub fn max(self, other: Self) -> Self {
        Self { peak: self.peak.max(other.peak), global: self.global.max(other.global) }
    }
}

/// The outcome of the test for any signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TestResult {
    /// The chance of scores this high if the answers ignore the noise.
    pub p: f64,
    /// The score of spread-out signal: a log Bayes factor, a z for sinusoid and Gabor noise, or for Bubbles the
    /// mean square of z.
    pub statistic: f32,
    /// The z that a marked region must pass.
    pub threshold: f32,
    /// How many null replicates there were.
    pub replicates: usize,
}

impl TestResult {
    /// Whether there is evidence of a signal.
    pub fn found_signal(&self) -> bool {
        self.p <= ALPHA
    }

    /// The z past which a map is marked.
    pub(super) fn cut(&self) -> f32 {
        if self.found_signal() { self.threshold } else { f32::INFINITY }
    }
}

pub(crate) struct Null {
    /// Each replicate, with how many replicates reach its peak and its global statistic.
    ranked: Vec<(Scores, usize, usize)>,
    peaks: Vec<f32>,
    globals: Vec<f32>,
    /// How many maps the family has, if each replicate stands for only one of them.
    maps: usize,
    /// A peak must rank so many times higher than a global statistic to count as much.
    peak_handicap: usize,
}

/// Rearrangements that differ only in the order of a sum must count as ties.
fn slack(score: f32) -> f32 {
    1e-4 * score.abs().max(1.0)
}

fn reaches(score: f32, mark: f32) -> bool {
    score + slack(score) >= mark
}

fn reaching(descending: &[f32], mark: f32) -> usize {
    descending.partition_point(|&score| reaches(score, mark))
}

impl Null {
    /// `maps` is 1 if each replicate scores a whole family. Otherwise Šidák's correction extends single maps
    /// to that many, which is safe for Gaussian maps however they correlate (Royen 2014).
    pub fn new(replicates: &[Scores], maps: usize) -> Self {
        let descending = |score: fn(&Scores) -> f32| {
            let mut scores: Vec<f32> = replicates.iter().map(score).collect();
            scores.sort_unstable_by(|a, b| b.total_cmp(a));
            scores
        };
        let (peaks, globals) = (descending(|scores| scores.peak), descending(|scores| scores.global));
        let rank =
            |&scores: &Scores| (scores, reaching(&peaks, scores.peak), reaching(&globals, scores.global));
        Self { ranked: replicates.iter().map(rank).collect(), peaks, globals, maps, peak_handicap: 1 }
    }

    pub fn with_peak_handicap(self, peak_handicap: usize) -> Self {
        Self { peak_handicap, ..self }
    }

    /// How far a global statistic lies above the replicates', in their standard deviations.
    pub fn standardised_global(&self, global: f32) -> f32 {
        let mean = |term: &dyn Fn(f64) -> f64| {
            self.globals.iter().map(|&global| term(global.into())).sum::<f64>() / self.globals.len() as f64
        };
        let middle = mean(&|global| global);
        (global - middle as f32) * inverse_sd(mean(&|global| (global - middle).powi(2)))
    }

    fn p(&self, reaching: usize) -> f64 {
        let single = (1 + reaching) as f64 / (1 + self.ranked.len()) as f64;
        if self.maps == 1 { single } else { 1.0 - libm::pow(1.0 - single, self.maps as f64) }
    }

    /// The family-wise p of a map's peak.
    pub fn peak_p(&self, peak: f32, result: &TestResult) -> f64 {
        self.p(reaching(&self.peaks, peak)).max(result.p)
    }

    pub fn test(&self, observed: Scores) -> TestResult {
        let own_rank = (self.peak_handicap * (1 + reaching(&self.peaks, observed.peak)))
            .min(1 + reaching(&self.globals, observed.global));
        let as_high = self.ranked.iter().filter(|(scores, by_peak, by_global)| {
            let by_peak = self.peak_handicap * (by_peak + usize::from(reaches(observed.peak, scores.peak)));
            by_peak.min(by_global + usize::from(reaches(observed.global, scores.global))) <= own_rank
        });
        let allowed = (0..self.peaks.len()).take_while(|&reaching| self.p(reaching) <= ALPHA).last();
        let threshold = allowed.map_or(f32::MAX, |rank| self.peaks[rank] + slack(self.peaks[rank]));
        TestResult {
            p: self.p(as_high.count()),
            statistic: observed.global,
            threshold,
            replicates: self.ranked.len(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn exactly_one_in_twenty_of_exchangeable_scores_can_pass() {
        let mut generator = Key::named(1, "test").generator();
        let mut draw =
            || Scores { peak: 100.0 * generator.uniform() as f32, global: 100.0 * generator.normal() as f32 };
        let all: Vec<Scores> = (0..200).map(|_| draw()).collect();
        let (mut signals, mut peaks) = (0, 0);
        for observed in 0..all.len() {
            let mut others = all.clone();
            let scores = others.remove(observed);
            let result = Null::new(&others, 1).test(scores);
            signals += usize::from(result.found_signal());
            peaks += usize::from(scores.peak > result.threshold);
        }
        // Two replicates can share a best rank, one by each score, and then fail together.
        assert!((9..=10).contains(&signals), "{signals}");
        assert_eq!(peaks, 10);
    }

    #[test]
    fn ties_never_pass() {
        let same = Scores { peak: 3.0, global: 1.0 };
        let result = Null::new(&[same; 999], 1).test(Scores { peak: 3.000_001, global: 1.000_001 });
        assert_eq!(result.p, 1.0);
    }
}
