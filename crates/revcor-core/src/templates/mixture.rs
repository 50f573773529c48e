//! An observer with free templates, the same number in each of K categories:
//!
//! `Eₖ = log Σₜ exp(wₖₜ·x)`, `P(k) = λ/K + (1 − λ) softmaxₖ(g Eₖ + bₖ)`
//!
//! x is a row of the [`Design`] and λ the lapse rate. In a pool, each participant has a gain g and biases b;
//! the log gains sum to zero. With one template a category this is multinomial logistic regression.

use multiversion::multiversion;

use super::block::{
    BLOCK, Column, LANES, NO_TRIAL, USUAL_LAPSE_LOG_ODDS, logistic, rows, score_responses, softmax, total,
    update,
};
use super::minimise::{minimise, negative_log_posterior};
use crate::math::narrowed;

/// Prior precision of a participant's log gain and biases.
const PERSONAL_PRECISION: f64 = 2.0;
/// Prior variances of the weights on `ProjectedTrials::criterion_terms`.
pub(super) const CRITERION_VARIANCES: [f64; 3] = [4.0, 1.0, 0.25];

/// The predictors and response of each trial.
pub(super) struct Design {
    columns: usize,
    pub blocks: Vec<Block>,
}

/// Trials of one participant.
pub(super) struct Block {
    participant: usize,
    pub count: usize,
    pub columns: Vec<Column>,
    pub responses: [u32; BLOCK],
}

impl Design {
    pub fn new(columns: usize) -> Self {
        Self { columns, blocks: Vec::new() }
    }

    pub fn push(&mut self, row: &[f64], response: usize, participant: usize) {
        let mut block = (self.blocks.pop_if(|block| block.participant == participant && block.count < BLOCK))
            .unwrap_or_else(|| Block {
                participant,
                count: 0,
                columns: vec![[0.0; BLOCK]; self.columns],
                responses: [NO_TRIAL; BLOCK],
            });
        block.columns.iter_mut().zip(row).for_each(|(column, &value)| column[block.count] = value as f32);
        block.responses[block.count] = response as u32;
        block.count += 1;
        self.blocks.push(block);
    }

    pub fn count(&self) -> usize {
        self.blocks.iter().map(|block| block.count).sum()
    }

    /// Each column's sum of squares, with one weight for each trial.
    pub fn sums_of_squares(&self, mut weights: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.columns];
        for block in &self.blocks {
            let mut own = [0.0; BLOCK];
            own[..block.count].iter_mut().zip(&mut weights).for_each(|(own, weight)| *own = weight as f32);
            sums.iter_mut().zip(&block.columns).for_each(|(sum, x)| *sum += total(|i| own[i] * x[i] * x[i]));
        }
        sums
    }
}

/// What a [`Mixture`] makes of each trial.
#[derive(Default)]
pub(super) struct MixtureScores {
    pub log_likelihoods: Vec<f64>,
    /// A row for each trial: the derivatives of its log likelihood by each template's match.
    pub residuals: Vec<f64>,
}

/// The sizes of a [`Mixture`].
#[derive(Clone, Copy, Debug)]
pub(super) struct MixtureLayout {
    pub categories: usize,
    pub per_category: usize,
    pub columns: usize,
    pub participants: usize,
}

impl MixtureLayout {
    pub fn templates(self) -> usize {
        self.categories * self.per_category
    }

    /// The parameters are the templates, the lapse, each participant's log gain, and then their biases.
    fn lapse(self) -> usize {
        self.templates() * self.columns
    }

    fn log_gains(self) -> std::ops::Range<usize> {
        self.lapse() + 1..self.lapse() + 1 + self.participants
    }

    fn biases(self, participant: usize) -> usize {
        self.log_gains().end + participant * self.categories
    }
}

/// The observer's parameters.
#[derive(Clone, Debug)]
pub(super) struct Mixture {
    pub layout: MixtureLayout,
    parameters: Vec<f64>,
}

impl Mixture {
    /// An observer who guesses.
    pub fn blank(layout: MixtureLayout) -> Self {
        let mut parameters = vec![0.0; layout.biases(layout.participants)];
        parameters[layout.lapse()] = USUAL_LAPSE_LOG_ODDS;
        Self { layout, parameters }
    }

    /// This observer with each template copied `copies` times.
    pub fn split(&self, copies: usize) -> Self {
        let layout = MixtureLayout { per_category: self.layout.per_category * copies, ..self.layout };
        let mut parameters: Vec<f64> =
            self.templates().flat_map(|template| template.repeat(copies)).collect();
        parameters.extend(&self.parameters[self.layout.lapse()..]);
        Self { layout, parameters }
    }

    /// Each template's weight on every column, category by category.
    pub fn templates(&self) -> impl Iterator<Item = &[f64]> {
        self.parameters[..self.layout.lapse()].chunks(self.layout.columns)
    }

    pub fn templates_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.parameters[..self.layout.lapse()].chunks_mut(self.layout.columns)
    }

    /// Each template's weights on the leading `dimensions` columns.
    pub fn leading_weights(&self, dimensions: usize) -> Vec<Vec<f64>> {
        self.templates().map(|template| template[..dimensions].to_vec()).collect()
    }

    /// Moves to a mode of the posterior, for normal priors with one variance for each column, and returns
    /// the negative log posterior there. `tolerance` is in the same unit.
    pub fn fit(&mut self, design: &Design, variances: &[f64], tolerance: f64) -> f64 {
        let layout = self.layout;
        let prior_means = Self::blank(layout).parameters;
        let mut precisions =
            variances.iter().map(|v| v.recip()).collect::<Vec<_>>().repeat(layout.templates());
        precisions.push(1.0);
        precisions.resize(prior_means.len(), PERSONAL_PRECISION);

        // A trial near threshold carries about this much information on a template's match.
        let information = 0.5 / layout.templates() as f64;
        let mut curvatures = design.sums_of_squares(std::iter::repeat(1.0)).repeat(layout.templates());
        curvatures.push(0.01 * design.count() as f64);
        curvatures
            .resize(prior_means.len(), (design.count() * layout.per_category / layout.participants) as f64);
        curvatures.iter_mut().zip(&precisions).for_each(|(c, precision)| *c = information * *c + precision);

        minimise(&mut self.parameters, &curvatures, tolerance, |parameters, gradient| {
            let log_likelihood = log_likelihood(layout, parameters, design, gradient, None);
            negative_log_posterior(log_likelihood, parameters, &prior_means, &precisions, gradient)
        })
    }

    pub fn scores(&self, design: &Design) -> MixtureScores {
        let (mut scores, mut gradient) = (MixtureScores::default(), vec![0.0; self.parameters.len()]);
        log_likelihood(self.layout, &self.parameters, design, &mut gradient, Some(&mut scores));
        scores
    }
}

/// Returns the log likelihood and writes its gradient.
#[multiversion(targets("x86_64+avx2"))]
fn log_likelihood(
    layout: MixtureLayout,
    parameters: &[f64],
    design: &Design,
    gradient: &mut [f64],
    mut scores: Option<&mut MixtureScores>,
) -> f64 {
    let weights = narrowed(&parameters[..layout.lapse()]);
    let lapse = logistic(parameters[layout.lapse()]) as f32;
    let log_gains = &parameters[layout.log_gains()];
    let mean_log_gain = log_gains.iter().sum::<f64>() / layout.participants as f64;

    // These hold the matches, then each template's share of its category, then the residuals.
    let mut templates = vec![[0.0; BLOCK]; layout.templates()];
    // These hold the logits, then the probabilities, then the derivatives by the logits.
    let mut categories = vec![[0.0; BLOCK]; layout.categories];
    let mut evidence = categories.clone();
    let mut lane_sums = vec![[0.0; LANES]; weights.len()];
    let mut sum = 0.0;
    gradient.fill(0.0);
    for block in &design.blocks {
        let gain = libm::exp(log_gains[block.participant] - mean_log_gain) as f32;
        let biases = layout.biases(block.participant);
        match_block(&block.columns, &weights, &mut templates);
        for (k, members) in templates.chunks_mut(layout.per_category).enumerate() {
            let (own, bias) = (softmax(members), parameters[biases + k] as f32);
            update(&mut categories[k], |i, _| gain * own[i] + bias);
            evidence[k] = own;
        }
        softmax(&mut categories);
        let (log_probabilities, lapse_slope) = score_responses(&mut categories, &block.responses, lapse);
        sum += total(|i| log_probabilities[i]);
        gradient[layout.lapse()] += lapse_slope;
        for (k, members) in templates.chunks_mut(layout.per_category).enumerate() {
            let (slopes, own) = (&categories[k], &evidence[k]);
            gradient[biases + k] += total(|i| slopes[i]);
            gradient[layout.log_gains().start + block.participant] += total(|i| gain * slopes[i] * own[i]);
            for member in members {
                update(member, |i, share| share * gain * slopes[i]);
            }
        }
        accumulate_block(&block.columns, &templates, &mut lane_sums);
        if let Some(scores) = &mut scores {
            scores.log_likelihoods.extend(rows(&[log_probabilities], block.count));
            scores.residuals.extend(rows(&templates, block.count));
        }
    }
    for (gradient, lanes) in gradient.iter_mut().zip(&lane_sums) {
        *gradient = lanes.iter().map(|&lane| f64::from(lane)).sum();
    }
    let gain_slopes = &mut gradient[layout.log_gains()];
    let mean_slope = gain_slopes.iter().sum::<f64>() / layout.participants as f64;
    gain_slopes.iter_mut().for_each(|slope| *slope -= mean_slope);
    sum
}

/// The match of every template with every trial of a block.
#[multiversion(targets("x86_64+avx2"))]
fn match_block(block: &[Column], weights: &[f32], matches: &mut [Column]) {
    for (template, matches) in weights.chunks(block.len()).zip(matches) {
        let mut sums = [0.0; BLOCK];
        for (column, weight) in block.iter().zip(template) {
            for place in 0..BLOCK {
                sums[place] += weight * column[place];
            }
        }
        *matches = sums;
    }
}

/// Adds the products of a block's residuals and columns to the templates' gradient, lane by lane.
#[multiversion(targets("x86_64+avx2"))]
fn accumulate_block(block: &[Column], residuals: &[Column], lane_sums: &mut [[f32; LANES]]) {
    for (template, residuals) in lane_sums.chunks_mut(block.len()).zip(residuals) {
        for (column, lanes) in block.iter().zip(template) {
            let mut sums = *lanes;
            for (values, residuals) in
                column.as_chunks::<LANES>().0.iter().zip(residuals.as_chunks::<LANES>().0)
            {
                for lane in 0..LANES {
                    sums[lane] += values[lane] * residuals[lane];
                }
            }
            *lanes = sums;
            // Without this the compiler vectorises across columns instead, at a fifth of the speed.
            std::hint::black_box(());
        }
    }
}
