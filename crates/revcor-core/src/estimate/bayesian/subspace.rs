//! Noise made of a few fixed patterns shows only the template's part in their span. There the covariance is
//! known in full, and the estimate is a ridge regression whose strength is averaged over.

use super::stationary::Fields;
use crate::Error;
use crate::math::algebra::{add_outer, dot as wide_dot, eigen};
use crate::math::{algebra, dot, log_sum_exp, narrowed, remove_along, rescaled};

pub(super) const MOST_AXES: usize = 200;
/// The span is complete when this many fields in a row lie in it.
const CONFIRMATIONS: usize = 8;

pub(super) struct Subspace {
    axes: Vec<Vec<f32>>,
    /// The noise's principal components over the axes, with their variances.
    components: Vec<(f64, Vec<f64>)>,
}

impl Subspace {
    /// `None` unless the fields prove to lie in a span of at most [`MOST_AXES`].
    pub fn measure(count: usize, fields: Fields) -> Result<Option<Self>, Error> {
        let (mut axes, mut confirmed) = (Vec::<Vec<f32>>::new(), 0);
        for index in 0..count {
            let mut rest = fields(index)?;
            let energy = dot(&rest, &rest);
            // A second pass removes the rounding error of the first.
            axes.iter().chain(&axes).for_each(|axis| remove_along(&mut rest, axis));
            let left = dot(&rest, &rest);
            if left > 1e-4 * energy {
                axes.push(rescaled(rest, left.sqrt().recip()));
                confirmed = 0;
            } else {
                confirmed += 1;
            }
            if confirmed == CONFIRMATIONS || axes.len() > MOST_AXES {
                break;
            }
        }
        if confirmed < CONFIRMATIONS || axes.is_empty() {
            return Ok(None);
        }
        let mut covariance = vec![vec![0.0; axes.len()]; axes.len()];
        for index in 0..count {
            let own = loadings(&axes, &fields(index)?);
            add_outer(&mut covariance, &algebra::scaled(&own, (count as f64).powf(-0.5)));
        }
        let mut components = eigen(covariance);
        let least = 1e-6 * components[0].0;
        components.retain(|component| component.0 > least);
        Ok(Some(Self { axes, components }))
    }

    /// The field's loading on each principal component.
    fn scores(&self, field: &[f32]) -> Vec<f64> {
        let loadings = loadings(&self.axes, field);
        self.components.iter().map(|(_, component)| wide_dot(component, &loadings)).collect()
    }

    /// The posterior mean of the template.
    pub fn fit(&self, z: &[f32]) -> Vec<f32> {
        let scores = self.scores(z);
        // Each prior is a variance for every component. Those that favour the noise's stronger components act
        // as smoothness would.
        let mut priors: Vec<Vec<f64>> = Vec::new();
        for power in 0..3 {
            let shares: Vec<f64> = self.components.iter().map(|component| component.0.powi(power)).collect();
            let total: f64 = self.components.iter().map(|component| component.0.powi(power + 1)).sum();
            let strengths = (0..60).map(|step| libm::exp2(f64::from(step) / 2.0) / total);
            priors.extend(strengths.map(|strength| algebra::scaled(&shares, strength)));
        }
        let gains = |prior: &[f64]| -> Vec<f64> {
            let pairs = prior.iter().zip(&self.components);
            pairs.map(|(prior, (variance, _))| prior / (1.0 + prior * variance)).collect()
        };
        let evidence = |prior: &Vec<f64>| -> f64 {
            let terms = gains(prior).into_iter().zip(prior).zip(&scores);
            terms.map(|((gain, prior), score)| 0.5 * (score * score * gain + libm::log(gain / prior))).sum()
        };
        let evidences: Vec<f64> = priors.iter().map(evidence).collect();
        let (all, mut mean_gains) = (log_sum_exp(evidences.iter().copied()), vec![0.0; scores.len()]);
        for (prior, evidence) in priors.iter().zip(evidences) {
            algebra::add_scaled(&mut mean_gains, libm::exp(evidence - all), &gains(prior));
        }
        self.field(scores.iter().zip(mean_gains).map(|(score, gain)| score * gain))
    }

    /// The template times the noise's covariance.
    pub fn seen(&self, template: &[f32]) -> Vec<f32> {
        let scores = self.scores(template);
        self.field(scores.iter().zip(&self.components).map(|(score, (variance, _))| score * variance))
    }

    /// The inverse of [`Self::scores`].
    fn field(&self, scores: impl Iterator<Item = f64>) -> Vec<f32> {
        let mut weights = vec![0.0; self.axes.len()];
        for (score, (_, component)) in scores.zip(&self.components) {
            algebra::add_scaled(&mut weights, score, component);
        }
        narrowed(&algebra::combine(&self.axes, &weights))
    }
}

fn loadings(axes: &[Vec<f32>], field: &[f32]) -> Vec<f32> {
    axes.iter().map(|axis| dot(axis, field)).collect()
}
