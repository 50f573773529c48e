//! Recovery of an observer's templates and of their number.
//!
//! A [`Mixture`] with 1 to 4 free templates in each category is fitted under a [`TemplatePrior`] that the evidence
//! sets, and scored on held-out trials. The count does not rest on those scores, since extra templates can
//! also mimic a psychometric function or a pool of different people. It rests on the curvature test.

use rayon::prelude::*;

use super::basis::{TrialBasis, Unanswerable};
use super::compare::{RuleDifference, RuleFit};
use super::curvature::{Curvature, CurvatureForm, directed, several_templates};
use super::mixture::{CRITERION_VARIANCES, Design, Mixture, MixtureLayout};
use super::prior::TemplatePrior;
use super::trials::ProjectedTrials;
use crate::math::algebra::{add_scaled, centred, combine, dot, project, scaled, spanning_axes};
use crate::math::{average, narrowed};
use crate::observer::Matching;
use crate::random::{Generator, Key};

const MAX_PER_CATEGORY: usize = 4;
const MIN_TRIALS: usize = 100;
/// Trials times categories, beyond which the trials are thinned evenly.
const TRIAL_BUDGET: usize = 48_000;
/// No participant is thinned below this, so that each fold keeps enough of their trials to test.
const MIN_THINNED: usize = 160;
const FOLDS: usize = 4;
const PRIOR_UPDATES: usize = 3;
/// Two tests can each find several templates: the directed one at 3.5%, as on its own, and the learned one at 1%.
const CRITICAL_Z: f64 = 1.812;
const LEARNED_CRITICAL_Z: f64 = 2.326;
/// One-sided 5%.
const BOUND_Z: f64 = 1.645;
/// The trials simulated, in at most 16 runs, to learn what several templates would have shown.
const SIMULATED_TRIALS: usize = 12_000;

/// What the trials say about the number of templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateCount {
    /// One template for each category does not explain the responses.
    Several {
        /// The fewest templates in each category that predict within a standard error of the best number.
        /// More trials may show more.
        at_least: usize,
    },
    /// One is enough, and the trials rule out half the bend that the signals would cause as templates.
    One,
    /// The trials show neither. The one-template fit is then an average, not a finding.
    CannotTell,
}

/// The result of [`recover_templates`].
#[derive(Clone, Debug, PartialEq)]
pub struct Recovery {
    /// Several templates, one, or not known.
    pub count: TemplateCount,
    /// The fits with 1, 2, 3 and 4 templates in each category.
    pub fits: Vec<MixtureFit>,
    /// The trials used, after thinning and without the participants whose trials can answer nothing.
    pub trials: usize,
    /// The participants used.
    pub participants: usize,
    /// The directed test on those trials, if the signals allow it.
    pub directed_z: Option<f64>,
    /// What it would be, on average, had the signals been the templates, at the same sensitivity.
    /// Worked out only where that test finds nothing.
    pub expected_z: Option<f64>,
    /// The curvature test on held-out trials, directed at the templates fitted to the others.
    pub learned_z: Option<f64>,
}

impl Recovery {
    /// The fit that the count supports, if any.
    pub fn supported(&self) -> Option<&MixtureFit> {
        match self.count {
            TemplateCount::Several { at_least } => self.fits.get(at_least - 1),
            TemplateCount::One => self.fits.first(),
            TemplateCount::CannotTell => None,
        }
    }
}

/// The templates fitted for one number of them.
#[derive(Clone, Debug, PartialEq)]
pub struct MixtureFit {
    /// Templates in each category.
    pub per_category: usize,
    /// The log likelihood of held-out trials, minus that with one template.
    pub held_out: RuleDifference,
    coordinates: Vec<Vec<f64>>,
    variances: Vec<Vec<f64>>,
}

/// A template minus the mean of all, which no response depends on. In log odds per noise SD.
#[derive(Clone, Debug, PartialEq)]
pub struct RecoveredTemplate {
    /// Its category, within which the order is arbitrary.
    pub category: usize,
    /// The weight of each sample.
    pub values: Vec<f32>,
    /// The approximate posterior SD of each weight. It omits whatever the basis cannot express.
    pub sd: Vec<f32>,
}

impl MixtureFit {
    /// Renders the templates, category by category. `space` is that of the trials.
    pub fn templates(&self, space: &TrialBasis) -> Vec<RecoveredTemplate> {
        let render = |(index, (coordinates, variances)): (usize, (&Vec<f64>, &Vec<f64>))| {
            let values = combine(space.basis(), coordinates);
            let mut variance = vec![0.0; values.len()];
            for (vector, along) in space.basis().iter().zip(variances) {
                variance.iter_mut().zip(vector).for_each(|(sum, &b)| *sum += along * f64::from(b * b));
            }
            RecoveredTemplate {
                category: index / self.per_category,
                values: narrowed(&values),
                sd: variance.iter().map(|variance| variance.sqrt() as f32).collect(),
            }
        };
        self.coordinates.iter().zip(&self.variances).enumerate().map(render).collect()
    }
}

/// Recovers the templates of one participant, or those that several share, each with their own sensitivity
/// and bias. Use trials in [`TrialBasis::for_recovery`]: in the signals' span alone, the templates can only be
/// mixtures of the signals. With K categories, trials are thinned evenly to about 48,000 / K.
///
/// # Errors
/// Explains why, if the trials or the responses are too few. In a pool, such participants are left out.
///
/// # Panics
/// If the participants' trials are not all in the same [`TrialBasis`].
pub fn recover_templates(participants: &[&ProjectedTrials], seed: u64) -> Result<Recovery, Unanswerable> {
    let people = usable(participants)?;
    let (space, dimensions) = (people[0].space, people[0].dimensions);
    let everything = design(&people, |_| true);
    let layout = MixtureLayout {
        categories: space.categories().count(),
        per_category: 1,
        columns: dimensions + CRITERION_VARIANCES.len(),
        participants: people.len(),
    };
    let wide = TemplatePrior::wide(space.bands(dimensions));
    let mut one = Candidate { mixture: Mixture::blank(layout), prior: wide.clone() };
    one.mixture.fit(&everything, &one.prior.variances, tolerance(&everything));
    one.adapt(&everything, PRIOR_UPDATES);

    // Templates may differ in bands where their mean is empty, so the second fit starts wide again.
    let mut generator = Key { seed, stream: 0, number: 0 }.generator();
    let mut prior = wide.at_least(&one.prior);
    let mut candidates = vec![one];
    for per_category in 2..=MAX_PER_CATEGORY {
        let mut fit_from = |start: Start| {
            let mut mixture =
                start.split(&candidates[0].mixture, per_category, space, &prior, &mut generator);
            (mixture.fit(&everything, &prior.variances, tolerance(&everything)), mixture)
        };
        let (loss, mut mixture) = fit_from(Start::Signals);
        if per_category == 2 {
            let (other_loss, other) = fit_from(Start::Random);
            mixture = if other_loss < loss { other } else { mixture };
        }
        let mut candidate = Candidate { mixture, prior };
        candidate.adapt(&everything, if per_category == 2 { PRIOR_UPDATES } else { 1 });
        prior = candidate.prior.clone();
        candidates.push(candidate);
    }

    let folds: Vec<_> =
        (0..FOLDS).into_par_iter().map(|fold| hold_out(&people, &candidates, fold, seed)).collect();
    let held_out: Vec<Vec<f64>> = (0..MAX_PER_CATEGORY)
        .map(|index| folds.iter().flat_map(|fold| &fold.log_likelihoods[index]).copied().collect())
        .collect();
    let fits: Vec<MixtureFit> = (candidates.iter().zip(&held_out))
        .map(|(Candidate { mixture, prior }, scores)| MixtureFit {
            per_category: mixture.layout.per_category,
            held_out: RuleDifference::between(scores, &held_out[0]),
            coordinates: centred(&mixture.leading_weights(dimensions)),
            variances: prior.posterior_variances(mixture, &everything),
        })
        .collect();

    let learned: Vec<f64> = folds.iter().filter_map(|fold| fold.learned_z).collect();
    // Each pair of folds meets twice, once either way round, which can double the variance of the sum.
    let learned_z =
        (!learned.is_empty()).then(|| learned.iter().sum::<f64>() / (2.0 * learned.len() as f64).sqrt());
    let directed_z = pooled_z(people.iter().map(|trials| several_templates(trials, CurvatureForm::Directed)));
    let expected_z =
        directed_z.filter(|&z| z <= CRITICAL_Z).and_then(|_| expected_z(&people, &mut generator));
    let count = count(directed_z, expected_z, learned_z, &held_out);
    let (trials, participants) = (everything.count(), people.len());
    Ok(Recovery { count, fits, trials, participants, directed_z, expected_z, learned_z })
}

fn count(
    directed: Option<f64>,
    expected: Option<f64>,
    learned: Option<f64>,
    held_out: &[Vec<f64>],
) -> TemplateCount {
    let total = |index: &usize| held_out[*index].iter().sum::<f64>();
    let best = (1..held_out.len()).max_by(|a, b| total(a).total_cmp(&total(b))).unwrap_or(1);
    let within = |index: usize, standard_errors: f64| {
        let lead = RuleDifference::between(&held_out[best], &held_out[index]);
        lead.log_ratio <= standard_errors * lead.standard_error
    };
    if directed.is_some_and(|z| z > CRITICAL_Z) || learned.is_some_and(|z| z > LEARNED_CRITICAL_Z) {
        let at_least = 1 + (1..best).find(|&index| within(index, 1.0)).unwrap_or(best);
        return TemplateCount::Several { at_least };
    }
    // The first condition is a power of 95%. A bend the wrong way is no support for one template either.
    let rules_out = |(z, expected): (f64, f64)| {
        expected > CRITICAL_Z + BOUND_Z && (-CRITICAL_Z..expected / 2.0 - BOUND_Z).contains(&z)
    };
    let is_one = directed.zip(expected).is_some_and(rules_out) && within(0, BOUND_Z);
    if is_one { TemplateCount::One } else { TemplateCount::CannotTell }
}

/// The participants whose trials can be analysed, thinned to the budget, in the dimensions that all have.
fn usable<'a>(participants: &[&ProjectedTrials<'a>]) -> Result<Vec<ProjectedTrials<'a>>, Unanswerable> {
    let too_few = |trials| Unanswerable::TooFewTrials { trials, needed: MIN_TRIALS };
    let first = participants.first().ok_or(too_few(0))?;
    assert!(participants.iter().all(|trials| std::ptr::eq(trials.space, first.space)), "different spaces");
    let usable: Vec<_> = participants.iter().filter(|trials| trials.check().is_ok()).collect();
    let total: usize = usable.iter().map(|trials| trials.count()).sum();
    if usable.is_empty() && first.count() >= MIN_TRIALS {
        first.check()?;
    }
    if total < MIN_TRIALS {
        return Err(too_few(if usable.is_empty() { first.count() } else { total }));
    }
    let dimensions = usable.iter().map(|trials| trials.dimensions).min().unwrap_or(0);
    if dimensions == 0 {
        return Err(Unanswerable::TooFewDimensions);
    }
    let budget = (TRIAL_BUDGET / first.space.categories().count()).min(total);
    let thin = |trials: &&&ProjectedTrials<'a>| {
        let kept = (trials.count() * budget).div_ceil(total).max(trials.count().min(MIN_THINNED));
        trials.select(&(0..kept).map(|i| i * trials.count() / kept).collect::<Vec<_>>(), dimensions)
    };
    Ok(usable.iter().map(thin).collect())
}

/// Whole stimuli and criterion terms, of the trials whose index within their participant is `wanted`.
fn design(people: &[ProjectedTrials], wanted: impl Fn(usize) -> bool) -> Design {
    let (dimensions, signals) = (people[0].dimensions, people[0].centred_signals());
    let mut design = Design::new(dimensions + CRITERION_VARIANCES.len());
    for (participant, trials) in people.iter().enumerate() {
        for (i, criterion) in trials.criterion_terms().iter().enumerate().filter(|(i, _)| wanted(*i)) {
            let mut row = scaled(trials.noise(i), 1.0);
            add_scaled(&mut row, trials.contrasts[i], &signals[trials.shown[i]]);
            row.extend(criterion);
            design.push(&row, trials.responses[i], participant);
        }
    }
    design
}

/// A fit ends when its steps gain less log posterior than this, far below the held-out standard errors.
fn tolerance(design: &Design) -> f64 {
    0.05 + 1e-5 * design.count() as f64
}

/// A fit and the prior under which it was made.
struct Candidate {
    mixture: Mixture,
    prior: TemplatePrior,
}

impl Candidate {
    fn adapt(&mut self, design: &Design, updates: usize) {
        for _ in 0..updates {
            self.prior.update(&self.mixture, design);
            self.mixture.fit(design, &self.prior.variances, tolerance(design));
        }
    }
}

/// How the copies of a category's template are first moved apart. Identical copies would stay identical.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// Towards signals that are far from each other, and a little at random.
    Signals,
    Random,
}

impl Start {
    fn split(
        self,
        one: &Mixture,
        copies: usize,
        space: &TrialBasis,
        prior: &TemplatePrior,
        generator: &mut Generator,
    ) -> Mixture {
        let deviations = space.deviations(prior.dimensions());
        let mut mixture = one.split(copies);
        let mut taken: Vec<&Vec<f64>> = Vec::new();
        for (index, template) in mixture.templates_mut().enumerate() {
            let members = &deviations[index / copies];
            if index % copies == 0 {
                taken.clear();
            }
            let jitter = if self == Self::Signals { 0.25 } else { 0.5 };
            for (weight, variance) in template.iter_mut().zip(&prior.variances[..prior.dimensions()]) {
                *weight += jitter * variance.sqrt() * generator.normal();
            }
            let likeness = |member: &&Vec<f64>| taken.iter().map(|t| dot(t, member)).fold(f64::MIN, f64::max);
            let farthest = members.iter().min_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            if let Some(member) = farthest.filter(|member| self == Self::Signals && dot(member, member) > 0.0)
            {
                add_scaled(template, 0.7 / dot(member, member).sqrt(), member);
                taken.push(member);
            }
        }
        mixture
    }
}

/// What one fold's trials say about fits to the others.
struct HeldOut {
    /// By number of templates, then by trial.
    log_likelihoods: Vec<Vec<f64>>,
    learned_z: Option<f64>,
}

fn hold_out(people: &[ProjectedTrials], candidates: &[Candidate], fold: usize, seed: u64) -> HeldOut {
    // Runs of 5 trials, so that a design that cycles through its signals does not line up with the folds.
    let is_held = |trial: usize| trial / 5 % FOLDS == fold;
    let (training, held) = (design(people, |trial| !is_held(trial)), design(people, is_held));
    let mut generator = Key { seed, stream: 1 + fold as u64, number: 0 }.generator();
    // Starting from the fits to all trials would let the held-out ones in.
    let mut fits = vec![Mixture::blank(candidates[0].mixture.layout)];
    fits[0].fit(&training, &candidates[0].prior.variances, tolerance(&training));
    for Candidate { mixture, prior } in &candidates[1..] {
        let copies = mixture.layout.per_category;
        let mut fit = Start::Signals.split(&fits[0], copies, people[0].space, prior, &mut generator);
        fit.fit(&training, &prior.variances, tolerance(&training));
        fits.push(fit);
    }

    let templates = centred(&fits[1].leading_weights(people[0].dimensions));
    let axes = spanning_axes(templates.clone(), templates.len(), 1e-12);
    let part = people[0].space.along(&axes);
    let templates: Vec<_> = templates.iter().map(|template| project(&axes, template)).collect();
    let deviations: Vec<_> = templates.chunks(2).map(centred).collect();
    let learned_z = pooled_z(people.iter().map(|trials| {
        let held: Vec<usize> = (0..trials.count()).filter(|&trial| is_held(trial)).collect();
        directed(&trials.select(&held, trials.dimensions).within(&part), &deviations)
    }));
    HeldOut { log_likelihoods: fits.iter().map(|fit| fit.scores(&held).log_likelihoods).collect(), learned_z }
}

fn pooled_z(results: impl Iterator<Item = Result<Curvature, Unanswerable>>) -> Option<f64> {
    Curvature::pool(&results.flatten().collect::<Vec<_>>())?.z()
}

/// The mean directed z of observers who follow the multiple rule as closely as the participants do.
fn expected_z(people: &[ProjectedTrials], generator: &mut Generator) -> Option<f64> {
    let total: usize = people.iter().map(ProjectedTrials::count).sum();
    let fits: Vec<_> = people.iter().map(|trials| RuleFit::new(trials, Matching::Multiple)).collect();
    let mut copies = people.to_vec();
    let runs: Vec<f64> = (0..SIMULATED_TRIALS.div_ceil(total).clamp(2, 16))
        .filter_map(|_| {
            pooled_z(copies.iter_mut().zip(&fits).map(|(trials, fit)| {
                trials.responses = fit.draw_responses(generator);
                several_templates(trials, CurvatureForm::Directed)
            }))
        })
        .collect();
    (!runs.is_empty()).then(|| average(runs))
}
