//! Score test of "one template for each category", from the curvature of the decision boundaries.
//!
//! With one template for each of K categories, the response depends on the stimulus through K − 1
//! directions only. The noise n at right angles to them is then standard normal whatever the response, the
//! signal, the contrast, the criterion or the internal noise. Several templates break this: to second order
//! they add `xᵀAₖx` to category k's evidence, where Aₖ is the covariance of its templates. The score is
//!
//! `U = Σᵢ Σₖ eᵢₖ (nᵢᵀAₖnᵢ − tr Aₖ + 2 sᵢᵀAₖnᵢ)`
//!
//! with e the residuals of a one-template fit and s the signal at its contrast. The term `sᵀAs` is left out:
//! it holds no noise, so its mean would depend on the fit having the right psychometric function.
//! U is corrected for the fitted directions as in Neyman's C(α) test, and its variance is the sum of the
//! trials' squared terms. What a [curve](super::pointwise) on each sample would add is regressed out.

use super::basis::Unanswerable;
use super::mixture::{CRITERION_VARIANCES, Design, Mixture, MixtureLayout};
use super::pointwise::Curves;
use super::trials::ProjectedTrials;
use crate::math::algebra::{
    add_outer, add_scaled, centred, chi_squared_tail, combine, decorrelate, dot, eigen, identity,
    median_size, outer_sum, project, remainder, scaled, spanning_axes,
};

const MAX_OMNIBUS_DF: usize = 60;
const TRIALS_PER_OMNIBUS_DF: usize = 10;
/// The directed score counts no contrast as more than this many times the median.
const CONTRAST_LIMIT: f64 = 1.5;
/// The allowance for a curve is of first order. In simulations it fell short by a tenth to a fifth, so this share
/// of it counts as error.
const CURVE_ERROR: f64 = 0.25;
/// How far the omnibus scores' observed covariance moves towards the one expected of normal noise. Either
/// alone rejects too often with more than two categories, whose residuals are skewed.
const SHRINKAGE: f64 = 0.1;
/// Prior variance of the weights that let the signal act otherwise than the noise. It is small, so that few
/// trials are used in full, while many trials give the directions from the noise alone, free of bias.
const SIGNAL_SLACK: f64 = 0.02;

/// Which bends the test looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CurvatureForm {
    /// The one that the signals predict as templates. Needs a category with several members.
    Directed,
    /// Any among the leading coordinates, of which more trials allow more, up to 60 degrees of freedom.
    Omnibus,
}

/// The result of [`several_templates`], for one participant or a pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curvature(Score);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Score {
    Directed(DirectedScore),
    Omnibus { statistic: f64, df: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct DirectedScore {
    score: f64,
    variance: f64,
    bias_bound: f64,
    /// What the score lost to a curve on each sample.
    allowance: f64,
}

impl Curvature {
    /// χ² under the null hypothesis.
    pub fn statistic(self) -> f64 {
        match self.0 {
            Score::Directed(own) => {
                own.score * own.score / (own.variance + (CURVE_ERROR * own.allowance).powi(2))
            }
            Score::Omnibus { statistic, .. } => statistic,
        }
    }

    /// Degrees of freedom.
    pub fn df(self) -> usize {
        match self.0 {
            Score::Directed(_) => 1,
            Score::Omnibus { df, .. } => df,
        }
    }

    /// The p value. The directed form spends 3.5 of its 5% on the bend that several templates predict, and
    /// 0.5 on the opposite one. The rest covers the normal approximation, whose upper tail is a little thin.
    pub fn p(self) -> f64 {
        let both_sides = chi_squared_tail(self.statistic(), self.df());
        match self.z() {
            Some(z) if z > 0.0 => (both_sides / 2.0 / 0.7).min(1.0),
            Some(_) => (both_sides / 2.0 / 0.1).min(1.0),
            None => both_sides,
        }
    }

    /// The directed form's signed statistic: positive for the bend that several templates predict.
    pub fn z(self) -> Option<f64> {
        match self.0 {
            Score::Directed(own) => Some(self.statistic().sqrt().copysign(own.score)),
            Score::Omnibus { .. } => None,
        }
    }

    /// Tests whether all participants have one template for each category, each their own. They must have
    /// seen different noise. Directed scores add; omnibus statistics add, as people may bend differently.
    ///
    /// `None` if there are no results, or results of both forms.
    pub fn pool(results: &[Self]) -> Option<Self> {
        let (first, rest) = results.split_first()?;
        let pooled = rest.iter().try_fold(first.0, |sum, next| match (sum, next.0) {
            (Score::Directed(a), Score::Directed(b)) => Some(Score::Directed(DirectedScore {
                score: a.score + b.score,
                // The participants' biases may all have one sign, so they count as shared error.
                variance: a.variance + b.variance + 2.0 * a.bias_bound * b.bias_bound,
                bias_bound: a.bias_bound + b.bias_bound,
                allowance: a.allowance + b.allowance,
            })),
            (Score::Omnibus { statistic, df }, Score::Omnibus { statistic: more, df: its }) => {
                Some(Score::Omnibus { statistic: statistic + more, df: df + its })
            }
            _ => None,
        });
        pooled.map(Self)
    }
}

/// Tests whether one template for each category explains a participant's responses.
///
/// Rejection means "not one linear template for each category". Other nonlinear rules bend boundaries too.
///
/// # Errors
/// Explains why, if the trials, the responses or the signals leave nothing to test.
pub fn several_templates(trials: &ProjectedTrials, form: CurvatureForm) -> Result<Curvature, Unanswerable> {
    match form {
        CurvatureForm::Directed => directed(trials, &trials.space.deviations(trials.space.span())),
        CurvatureForm::Omnibus => omnibus(trials),
    }
}

/// One template for each category, fitted in the leading coordinates. The rest act as internal noise.
struct NullFit {
    /// Less their mean.
    templates: Vec<Vec<f64>>,
    /// An orthonormal basis of the differences between the templates.
    directions: Vec<Vec<f64>>,
    /// A row for each trial, with a column for each category.
    residuals: Vec<f64>,
}

impl NullFit {
    fn new(trials: &ProjectedTrials, dimensions: usize) -> Result<Self, Unanswerable> {
        let categories = trials.space.categories().count();
        if dimensions < categories {
            return Err(Unanswerable::TooFewDimensions);
        }
        let span = trials.space.span().min(dimensions);
        let mut variances = vec![(4.0 / dimensions as f64).min(0.5); dimensions];
        variances.resize(dimensions + span, SIGNAL_SLACK);
        variances.extend(CRITERION_VARIANCES);

        let signals = trials.centred_signals();
        let mut design = Design::new(variances.len());
        let mut row = vec![0.0; variances.len()];
        for (i, criterion) in trials.criterion_terms().iter().enumerate() {
            row.fill(0.0);
            add_scaled(&mut row[..dimensions], 1.0, trials.noise(i));
            add_scaled(&mut row[..dimensions], trials.contrasts[i], &signals[trials.shown[i]]);
            add_scaled(&mut row[dimensions..], trials.contrasts[i], &signals[trials.shown[i]][..span]);
            row[dimensions + span..].copy_from_slice(criterion);
            design.push(&row, trials.responses[i], 0);
        }
        let layout = MixtureLayout { categories, per_category: 1, columns: variances.len(), participants: 1 };
        let mut fit = Mixture::blank(layout);
        fit.fit(&design, &variances, 0.01);

        let templates = centred(&fit.leading_weights(dimensions));
        let directions = spanning_axes(templates.clone(), categories - 1, 1e-18);
        Ok(Self { templates, directions, residuals: fit.scores(&design).residuals })
    }

    fn curves(&self, trials: &ProjectedTrials, exposures: impl FnOnce() -> Option<Vec<Vec<f64>>>) -> Curves {
        if !trials.has_powers() {
            return Curves::default();
        }
        Curves::new(trials.space.maps(), &self.templates, exposures(), trials.count())
    }
}

/// The directed test, for candidate templates given as deviations from their category's mean.
pub(super) fn directed(
    trials: &ProjectedTrials,
    deviations: &[Vec<Vec<f64>>],
) -> Result<Curvature, Unanswerable> {
    trials.check()?;
    let (categories, dimensions) = (deviations.len(), trials.space.span());
    let spread: f64 = deviations.iter().flatten().map(|deviation| dot(deviation, deviation)).sum();
    let energy: f64 = trials.space.coordinates().iter().map(|signal| dot(signal, signal)).sum();
    if spread <= 1e-20 * energy {
        return Err(Unanswerable::NoCandidates);
    }
    let null = NullFit::new(trials, dimensions)?;
    let bends: Vec<_> = deviations.iter().map(|members| Bend::new(members, &null.directions)).collect();
    // 2 Aₖ s at unit contrast, by signal and category.
    let pulls: Vec<Vec<Vec<f64>>> = (trials.centred_signals().iter())
        .map(|signal| bends.iter().map(|bend| scaled(&bend.times(signal), 2.0)).collect())
        .collect();

    // A real bend saturates, so the easy trials at the start of a staircase would add only variance.
    let limit = CONTRAST_LIMIT * median_size(&trials.contrasts).unwrap_or(0.0);
    let contrasts: Vec<f64> = trials.contrasts.iter().map(|contrast| contrast.clamp(-limit, limit)).collect();
    let trial_pull = |i: usize, residuals: &[f64], pull: &mut [f64]| {
        pull.fill(0.0);
        for (residual, each) in residuals.iter().zip(&pulls[trials.shown[i]]) {
            add_scaled(pull, residual * contrasts[i], each);
        }
    };

    // The part of the pull that is the same on all trials only tilts a template, so it is regressed out.
    let moments = outer_sum(categories, null.residuals.chunks(categories));
    let mut pull_sums = vec![vec![0.0; dimensions]; categories];
    let mut pull = vec![0.0; dimensions];
    for (i, residuals) in null.residuals.chunks(categories).enumerate() {
        trial_pull(i, residuals, &mut pull);
        pull_sums.iter_mut().zip(residuals).for_each(|(sum, &residual)| add_scaled(sum, residual, &pull));
    }
    let total_residual = dot(&null.residuals, &null.residuals);
    let mut common_pulls = vec![vec![0.0; dimensions]; categories];
    for (moment, mix) in eigen(moments).iter().filter(|mode| mode.0 > 1e-9 * total_residual) {
        let along = combine(&pull_sums, mix);
        for (common, share) in common_pulls.iter_mut().zip(mix) {
            add_scaled(common, share / moment, &along);
        }
    }

    let curves = null.curves(trials, || {
        // The signals' second moments, on the trials that carry the information.
        let (signals, mut shares) = (trials.centred_signals(), vec![0.0; pulls.len()]);
        for ((residuals, &shown), contrast) in
            null.residuals.chunks(categories).zip(&trials.shown).zip(&contrasts)
        {
            shares[shown] += dot(residuals, residuals) * contrast * contrast / total_residual;
        }
        let weighted = signals.iter().zip(shares).map(|(signal, share)| scaled(signal, share.sqrt()));
        let moments = outer_sum(dimensions, weighted);
        Some(bends.iter().map(|bend| bend.exposure(trials, &moments)).collect())
    });
    let (mut scores, mut covariance, mut terms) =
        (vec![0.0; curves.count() + 1], triangle(curves.count() + 1), Vec::new());
    for (i, residuals) in null.residuals.chunks(categories).enumerate() {
        let noise = trials.noise(i);
        trial_pull(i, residuals, &mut pull);
        let mut term = dot(&pull, noise);
        for ((residual, bend), common) in residuals.iter().zip(&bends).zip(&common_pulls) {
            term += residual * (bend.centred_form(noise) - dot(common, noise));
        }
        terms.clear();
        terms.extend(curves.terms(residuals, trials.powers(i)).chain([term]));
        add_scaled(&mut scores, 1.0, &terms);
        add_outer(&mut covariance, &terms);
    }
    // The bends cancel where the members of all categories differ in the same way.
    let (whole_score, whole_variance) = (scores[curves.count()], covariance[curves.count()][curves.count()]);
    let has_bend = whole_variance > 1e-10 * spread * spread * total_residual;
    let z = decorrelate(&covariance, &scores)[curves.count()]
        .filter(|_| has_bend)
        .ok_or(Unanswerable::NoCandidates)?;
    // Fitting the templates biases the score by an amount that does not grow with the trials. Both
    // allowances come from simulation: the first matters when the weights outnumber the trials, the
    // second in a pool of many short runs.
    let count = trials.count() as f64;
    let variance = 1.0 + (dimensions * (categories - 1)) as f64 / (16.0 * count);
    let bias_bound = 1.0 + (dimensions as f64).sqrt() / 2.0;
    // At a variance of 1 for each trial, a participant who needs a high contrast does not dominate a pool.
    let [score, allowance] =
        [z, whole_score / whole_variance.sqrt() - z].map(|z| z * (count / variance).sqrt());
    Ok(Curvature(Score::Directed(DirectedScore { score, variance: count, bias_bound, allowance })))
}

/// The lower triangle of a matrix of zeros.
fn triangle(size: usize) -> Vec<Vec<f64>> {
    (1..=size).map(|length| vec![0.0; length]).collect()
}

/// A category's matrix A, as the sum of the outer products of its factors.
struct Bend {
    factors: Vec<Vec<f64>>,
    trace: f64,
}

impl Bend {
    fn new(deviations: &[Vec<f64>], directions: &[Vec<f64>]) -> Self {
        let share = (deviations.len() as f64).sqrt().recip();
        let mut factors: Vec<_> =
            deviations.iter().map(|d| remainder(directions, scaled(d, share))).collect();
        let dimensions = deviations[0].len();
        if factors.len() > dimensions {
            // The eigenvectors are fewer, so a trial's cost does not grow with the number of members.
            factors = eigen(outer_sum(dimensions, &factors))
                .iter()
                .map(|(value, axis)| scaled(axis, value.max(0.0).sqrt()))
                .collect();
        }
        Self { trace: factors.iter().map(|factor| dot(factor, factor)).sum(), factors }
    }

    /// `nᵀAn − tr A`.
    fn centred_form(&self, noise: &[f32]) -> f64 {
        self.factors.iter().map(|factor| dot(factor, noise).powi(2)).sum::<f64>() - self.trace
    }

    /// How the score goes with each sample's square: the diagonal of `A + 2 S A`, for signals with the moments `S`.
    fn exposure(&self, trials: &ProjectedTrials, moments: &[Vec<f64>]) -> Vec<f64> {
        let partner = |factor: &Vec<f64>| {
            let mut partner = factor.clone();
            add_scaled(&mut partner, 2.0, &project(moments, factor));
            partner
        };
        let partners: Vec<_> = self.factors.iter().map(partner).collect();
        trials.space.maps().of_diagonal(self.factors.iter().zip(&partners).map(<[_; 2]>::from))
    }

    fn times(&self, vector: &[f64]) -> Vec<f64> {
        combine(&self.factors, &project(&self.factors, vector))
    }
}

/// A score for every element of every Aₖ.
fn omnibus(trials: &ProjectedTrials) -> Result<Curvature, Unanswerable> {
    trials.check()?;
    let categories = trials.space.categories().count();
    let free = categories - 1;
    let affordable = (trials.count() / TRIALS_PER_OMNIBUS_DF).min(MAX_OMNIBUS_DF);
    let most_axes = (2..).take_while(|axes| free * axes * (axes + 1) / 2 <= affordable).last().unwrap_or(1);
    let dimensions = trials.dimensions.min(most_axes + free);
    let null = NullFit::new(trials, dimensions)?;
    let across = identity(dimensions).into_iter().map(|axis| remainder(&null.directions, axis)).collect();
    let axes = spanning_axes(across, dimensions - free, 1e-9);
    let signals: Vec<_> = trials.centred_signals().iter().map(|signal| project(&axes, signal)).collect();

    // The signal gets a last coordinate that is always 1, and the noise one that is always 0. The products
    // with these are the scores for tilting a template. They come first, to be regressed out.
    let one = axes.len();
    let pairs = (0..one).map(|b| (one, b)).chain((0..one).flat_map(|a| (0..=a).map(move |b| (a, b))));
    let elements: Vec<_> = pairs.flat_map(|(a, b)| (0..free).map(move |k| (k, a, b))).collect();
    // The scores for a curve come before even those.
    let curves = null.curves(trials, || None);
    let first = curves.count();
    let (mut scores, mut covariance) = (vec![0.0; first + elements.len()], triangle(first + elements.len()));
    let mut moments = vec![vec![0.0; free * (one + 1)]; free * (one + 1)];
    let (mut noise, mut signal) = (vec![0.0; one + 1], vec![1.0; one + 1]);
    let mut terms = Vec::new();
    for (i, residuals) in null.residuals.chunks(categories).enumerate() {
        for (a, axis) in axes.iter().enumerate() {
            (noise[a], signal[a]) =
                (dot(axis, trials.noise(i)), trials.contrasts[i] * signals[trials.shown[i]][a]);
        }
        terms.clear();
        terms.extend(curves.terms(residuals, trials.powers(i)));
        terms.extend(elements.iter().map(|&(k, a, b)| {
            residuals[k] * (noise[a] * (noise[b] + signal[b]) + signal[a] * noise[b] - f64::from(a == b))
        }));
        add_scaled(&mut scores, 1.0, &terms);
        add_outer(&mut covariance, &terms);
        terms.clear();
        terms.extend(residuals[..free].iter().flat_map(|e| signal.iter().map(move |s| e * s)));
        add_outer(&mut moments, &terms);
    }

    // The covariance of two elements, given the residuals and signals, for standard normal noise.
    let expected = |(k, a, b): (usize, usize, usize), (l, c, d): (usize, usize, usize)| {
        let moment = |s: usize, t: usize| moments[k * (one + 1) + s][l * (one + 1) + t];
        let same = |m: usize, n: usize| f64::from(m == n && m != one);
        let with_signal =
            [(a, b), (b, a)].map(|(s, m)| same(m, d) * moment(s, c) + same(m, c) * moment(s, d));
        moment(one, one) * (same(a, c) * same(b, d) + same(a, d) * same(b, c))
            + with_signal[0]
            + with_signal[1]
    };
    for (row, &element) in covariance[first..].iter_mut().zip(&elements) {
        row[..first].iter_mut().for_each(|value| *value *= 1.0 - SHRINKAGE);
        let rest = row[first..].iter_mut().zip(&elements);
        rest.for_each(|(value, &other)| *value += SHRINKAGE * (expected(element, other) - *value));
    }
    let bends: Vec<f64> =
        decorrelate(&covariance, &scores).into_iter().skip(first + free * one).flatten().collect();
    if bends.is_empty() {
        return Err(Unanswerable::TooFewDimensions);
    }
    Ok(Curvature(Score::Omnibus { statistic: dot(&bends, &bends), df: bends.len() }))
}
