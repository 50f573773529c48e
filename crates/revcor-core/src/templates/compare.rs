//! Comparison of the named rules on the stimuli that a participant saw.
//!
//! Each rule's evidence E, standardised, predicts the response through the same free parameters:
//!
//! `P(k) = λ/K + (1 − λ) softmaxₖ(g·exp(γu)·Eₖ + bₖ + b′ₖu)`
//!
//! with lapse rate λ, and u the contrast's departure from its mean. Differences of log likelihood have the
//! standard error of Vuong (1989). Diagnostic trials follow Gold, Cohen & Shiffrin (2006).

use std::ops::Add;

use multiversion::multiversion;

use super::basis::Unanswerable;
use super::block::{USUAL_LAPSE_LOG_ODDS, exp, logistic, rows, score_responses, softmax, total, update};
use super::minimise::{minimise, negative_log_posterior};
use super::mixture::{Block, Design};
use super::trials::ProjectedTrials;
use crate::math::algebra::{dot, median_size};
use crate::math::average;
use crate::observer::Matching;
use crate::random::Generator;

/// A difference between two log likelihoods, in natural units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RuleDifference {
    /// The first minus the second.
    pub log_ratio: f64,
    /// The standard error of that, over trials.
    pub standard_error: f64,
}

impl RuleDifference {
    /// From the log likelihood of each trial under both models.
    pub(super) fn between(first: &[f64], second: &[f64]) -> Self {
        let each: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
        let log_ratio: f64 = each.iter().sum();
        let variance = dot(&each, &each) - log_ratio * log_ratio / each.len() as f64;
        Self { log_ratio, standard_error: variance.max(0.0).sqrt() }
    }
}

impl Add for RuleDifference {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let standard_error = libm::hypot(self.standard_error, other.standard_error);
        Self { log_ratio: self.log_ratio + other.log_ratio, standard_error }
    }
}

/// How well each [`Matching`] predicts the responses. Add the comparisons of participants to pool them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuleComparison {
    log_likelihoods: [f64; 3],
    differences: [[RuleDifference; 3]; 3],
}

impl RuleComparison {
    /// The log likelihood of the responses under a rule.
    pub fn log_likelihood(&self, rule: Matching) -> f64 {
        self.log_likelihoods[rule as usize]
    }

    /// How much better `rule` does than `other`.
    pub fn advantage(&self, rule: Matching, other: Matching) -> RuleDifference {
        self.differences[rule as usize][other as usize]
    }

    /// The best of the named rules, which need not be a good one, nor clearly ahead.
    pub fn best(&self) -> Matching {
        let better = |a, b| if self.log_likelihood(b) > self.log_likelihood(a) { b } else { a };
        Matching::ALL.into_iter().fold(Matching::Single, better)
    }
}

impl Add for RuleComparison {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            log_likelihoods: Matching::ALL.map(|rule| self.log_likelihood(rule) + other.log_likelihood(rule)),
            differences: Matching::ALL
                .map(|a| Matching::ALL.map(|b| self.advantage(a, b) + other.advantage(a, b))),
        }
    }
}

/// Fits every rule to a participant's responses, with the signals as templates.
///
/// # Errors
/// Explains why, if the trials or the responses are too few, or no category has several members.
pub fn compare_rules(trials: &ProjectedTrials) -> Result<RuleComparison, Unanswerable> {
    trials.check()?;
    if trials.space.categories().members().iter().all(|members| members.len() == 1) {
        return Err(Unanswerable::NoCandidates);
    }
    let each = Matching::ALL.map(|rule| RuleFit::new(trials, rule).log_likelihoods);
    Ok(RuleComparison {
        log_likelihoods: each.each_ref().map(|trials| trials.iter().sum()),
        differences: each.each_ref().map(|a| each.each_ref().map(|b| RuleDifference::between(a, b))),
    })
}

/// The trials on which the single and the multiple rule give different answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DiagnosticTrials {
    /// How many there are.
    pub conflicts: usize,
    /// How many of them were kept, as the strongest.
    pub kept: usize,
    /// On how many of those the response follows the multiple rule.
    pub follow_multiple: usize,
}

impl Add for DiagnosticTrials {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            conflicts: self.conflicts + other.conflicts,
            kept: self.kept + other.kept,
            follow_multiple: self.follow_multiple + other.follow_multiple,
        }
    }
}

/// What a rule without internal noise answers to the same stimuli.
pub fn model_responses(trials: &ProjectedTrials, rule: Matching) -> Vec<usize> {
    let best = |row: &[f64]| (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(0);
    evidence(trials, rule).chunks(trials.space.categories().count()).map(best).collect()
}

/// Keeps the `most` conflicts with the largest `|d_multiple − d_single|`. The paper keeps 135 of 16,000 trials.
///
/// # Errors
/// Fails unless there are two categories.
pub fn diagnostic_trials(trials: &ProjectedTrials, most: usize) -> Result<DiagnosticTrials, Unanswerable> {
    if trials.space.categories().count() != 2 {
        return Err(Unanswerable::NotTwoCategories);
    }
    let (single, multiple) = (evidence(trials, Matching::Single), evidence(trials, Matching::Multiple));
    let mut conflicts = Vec::new();
    for ((single, multiple), &response) in single.chunks(2).zip(multiple.chunks(2)).zip(&trials.responses) {
        let (single, multiple) = (single[0] - single[1], multiple[0] - multiple[1]);
        // Rounded stimuli can leave a rule with an exact tie, which is no conflict.
        if single * multiple < 0.0 && single.abs().min(multiple.abs()) > 1e-4 {
            conflicts.push(((multiple - single).abs(), (multiple > 0.0) == (response == 0)));
        }
    }
    conflicts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let kept = most.min(conflicts.len());
    let follow_multiple = conflicts[..kept].iter().filter(|(_, follows)| *follows).count();
    Ok(DiagnosticTrials { conflicts: conflicts.len(), kept, follow_multiple })
}

/// A row for each trial: the evidence for each category, minus the row's mean.
fn evidence(trials: &ProjectedTrials, rule: Matching) -> Vec<f64> {
    let (space, categories) = (trials.space, trials.space.categories());
    let mut evidence = vec![0.0; trials.count() * categories.count()];
    let (mut stimulus, mut matches) = (vec![0.0; space.span()], vec![0.0; space.coordinates().len()]);
    for (i, row) in evidence.chunks_mut(categories.count()).enumerate() {
        let (signal, contrast) = (&space.coordinates()[trials.shown[i]], trials.contrasts[i]);
        for ((value, signal), &noise) in stimulus.iter_mut().zip(signal).zip(trials.noise(i)) {
            *value = contrast * signal + f64::from(noise);
        }
        matches.iter_mut().zip(space.coordinates()).for_each(|(value, t)| *value = dot(t, &stimulus));
        rule.evidence(&matches, contrast, categories, row);
        let mean = average(row.iter().copied());
        row.iter_mut().for_each(|value| *value -= mean);
    }
    evidence
}

/// The places of a [`RuleFit`]'s parameters. From `BIASES` on come a bias and its slope for each category.
const LAPSE: usize = 0;
const GAIN: usize = 1;
const GAIN_SLOPE: usize = 2;
const BIASES: usize = 3;

/// A rule fitted to one participant.
#[derive(Default)]
pub(super) struct RuleFit {
    categories: usize,
    lapse: f64,
    /// A row for each trial: the probability of each response, lapses aside.
    probabilities: Vec<f64>,
    log_likelihoods: Vec<f64>,
}

impl RuleFit {
    pub fn new(trials: &ProjectedTrials, rule: Matching) -> Self {
        let (categories, count) = (trials.space.categories().count(), trials.count());
        let evidence = evidence(trials, rule);
        // The median, unlike the SD, is not inflated by the easy trials at the start of a staircase.
        let typical = median_size(&evidence).unwrap_or(1.0);
        let levels: Vec<f64> =
            trials.criterion_terms().iter().map(|terms| terms[1].clamp(-1.0, 1.0)).collect();
        let mut design = Design::new(categories + 1);
        for ((evidence, &level), &response) in evidence.chunks(categories).zip(&levels).zip(&trials.responses)
        {
            let row = Vec::from_iter(evidence.iter().map(|value| value / typical).chain([level]));
            design.push(&row, response, 0);
        }

        let mut precisions = vec![1.0; BIASES + 2 * categories];
        precisions[GAIN] = 0.2;
        let mut prior_means = vec![0.0; precisions.len()];
        prior_means[LAPSE] = USUAL_LAPSE_LOG_ODDS;
        let (steady, changing) = (0.25 * count as f64 + 1.0, 0.25 * dot(&levels, &levels) + 1.0);
        let curvatures =
            [vec![0.02 * steady + 1.0, steady, changing], [steady, changing].repeat(categories)].concat();
        let mut parameters = prior_means.clone();
        minimise(&mut parameters, &curvatures, 0.002, |parameters, gradient| {
            let log_likelihood = log_likelihood(parameters, &design, gradient, None);
            negative_log_posterior(log_likelihood, parameters, &prior_means, &precisions, gradient)
        });
        let mut fit = Self { categories, lapse: logistic(parameters[LAPSE]), ..Self::default() };
        log_likelihood(&parameters, &design, &mut vec![0.0; parameters.len()], Some(&mut fit));
        fit
    }

    /// Responses of the fitted observer to the same stimuli.
    pub fn draw_responses(&self, generator: &mut Generator) -> Vec<usize> {
        let respond = |probabilities: &[f64]| {
            let mut left = generator.uniform();
            let reached = probabilities.iter().position(|probability| {
                left -= self.lapse / self.categories as f64 + (1.0 - self.lapse) * probability;
                left < 0.0
            });
            reached.unwrap_or(self.categories - 1)
        };
        self.probabilities.chunks(self.categories).map(respond).collect()
    }
}

/// Returns the log likelihood and writes its gradient. Adds each trial's figures to `fit`.
/// The design's columns are the evidence for each category, and then the contrast's departure from its mean.
#[multiversion(targets("x86_64+avx2"))]
fn log_likelihood(
    parameters: &[f64],
    design: &Design,
    gradient: &mut [f64],
    mut fit: Option<&mut RuleFit>,
) -> f64 {
    let lapse = logistic(parameters[LAPSE]) as f32;
    let (gain, gain_slope) = (parameters[GAIN] as f32, parameters[GAIN_SLOPE] as f32);
    let mut sum = 0.0;
    gradient.fill(0.0);
    for Block { count, columns, responses, .. } in &design.blocks {
        let (levels, evidence) = columns.split_last().expect("the contrast's column");
        let mut growth = *levels;
        update(&mut growth, |_, level| exp(gain_slope * level));
        // These hold the logits, then the probabilities, then the derivatives by the logits.
        let mut categories = evidence.to_vec();
        for (column, bias) in categories.iter_mut().zip(parameters[BIASES..].chunks(2)) {
            let (bias, bias_slope) = (bias[0] as f32, bias[1] as f32);
            update(column, |i, evidence| gain * growth[i] * evidence + bias + bias_slope * levels[i]);
        }
        softmax(&mut categories);
        if let Some(fit) = &mut fit {
            fit.probabilities.extend(rows(&categories, *count));
        }
        let (log_probabilities, lapse_slope) = score_responses(&mut categories, responses, lapse);
        if let Some(fit) = &mut fit {
            fit.log_likelihoods.extend(rows(&[log_probabilities], *count));
        }
        sum += total(|i| log_probabilities[i]);
        gradient[LAPSE] += lapse_slope;
        for (k, (slopes, evidence)) in categories.iter().zip(evidence).enumerate() {
            gradient[GAIN] += total(|i| slopes[i] * growth[i] * evidence[i]);
            gradient[GAIN_SLOPE] += total(|i| slopes[i] * growth[i] * evidence[i] * gain * levels[i]);
            gradient[BIASES + 2 * k] += total(|i| slopes[i]);
            gradient[BIASES + 2 * k + 1] += total(|i| slopes[i] * levels[i]);
        }
    }
    sum
}
