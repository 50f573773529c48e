//! One template behind a curve that bends each sample alone: a display's gamma, clipping, or the eye's own response.
//!
//! The observer then sums `w f(x)`, and `f` adds powers of the stimulus `x` to the evidence. Like several templates,
//! that makes the noise count more where the signal shown is. Unlike them, it has no products of different samples.
//! So each trial keeps sums of Hermite polynomials `Σ m Heₖ(x)` for a few maps `m`, and the tests regress them out.
//!
//! It is enough that the maps hold either what the curve adds or what the test is open to. The first is the template,
//! where the base is even. The second is known from the bend that is tested, whatever the base.

use std::sync::Arc;

use super::rule::KnownCategories;
use crate::math::algebra::{add_scaled, centred, combine, dot, new_axis, project, scaled};
use crate::math::{narrowed, products, vectorised};
use crate::space::Shape;

/// The second, third and fourth.
pub(super) const ORDERS: usize = 3;
const MOST_MAPS: usize = 24;
/// The maps hold this many of the space's leading vectors, and the products of fewer.
const LEADING: usize = 12;
const MULTIPLIED: usize = 4;

/// A space's maps.
#[derive(Clone, Debug)]
pub(super) struct Maps {
    /// They are orthonormal.
    maps: Arc<Vec<Vec<f32>>>,
    /// All of those maps in one piece.
    matrix: Arc<Vec<f32>>,
    /// For each vector of the space: its covariance with each sample of the noise.
    patterns: Vec<Vec<f32>>,
    /// The vectors and the patterns, as weights on the maps.
    weights: [Vec<Vec<f64>>; 2],
}

impl Maps {
    /// `prototypes` and `deviations` are each category's mean signal and its members' departures from that, as
    /// coordinates in the first `span` vectors of `basis`.
    pub fn new(
        [basis, patterns]: [&[Vec<f32>]; 2],
        span: usize,
        prototypes: &[Vec<f64>],
        deviations: &[Vec<Vec<f64>>],
    ) -> Self {
        let leading = if span == 0 { basis.len() } else { span }.min(LEADING);
        let both = |coordinates: &Vec<f64>| [basis, patterns].map(|vectors| combine(vectors, coordinates));
        let spreads = deviations
            .iter()
            .map(|members| products_of(patterns, members.iter().take(LEADING).map(|d| [d, d])));
        let vectors =
            (0..leading).flat_map(|axis| [basis, patterns].map(|vectors| scaled(&vectors[axis], 1.0)));
        let pairs = (0..span.min(MULTIPLIED)).flat_map(|a| (0..=a).map(move |b| (a, b)));
        let pairs =
            pairs.map(|(a, b)| patterns[a].iter().zip(&patterns[b]).map(|(a, b)| f64::from(a * b)).collect());
        let mut maps: Vec<Vec<f32>> = Vec::new();
        for candidate in prototypes.iter().flat_map(both).chain(spreads).chain(vectors).chain(pairs) {
            let least = 1e-3 * dot(&candidate, &candidate);
            maps.extend(new_axis(&maps, candidate, least).as_deref().map(narrowed));
            if maps.len() == MOST_MAPS {
                break;
            }
        }
        let weights =
            [basis, patterns].map(|vectors| vectors.iter().map(|vector| project(&maps, vector)).collect());
        Self { matrix: maps.concat().into(), maps: maps.into(), patterns: patterns.to_vec(), weights }
    }

    /// These maps, for the part of the space along `axes`.
    pub fn along(&self, axes: &[Vec<f64>]) -> Self {
        let patterns = axes.iter().map(|axis| narrowed(&combine(&self.patterns, axis))).collect();
        let along = |rows: &Vec<Vec<f64>>| axes.iter().map(|axis| combine(rows, axis)).collect();
        let weights = self.weights.each_ref().map(along);
        Self { maps: self.maps.clone(), matrix: self.matrix.clone(), patterns, weights }
    }

    pub fn count(&self) -> usize {
        self.maps.len()
    }

    /// The sums of fields from [`powers`], as `[field][map]`.
    pub fn sums(&self, fields: &[f32]) -> Vec<f32> {
        products(fields, &self.matrix, self.patterns[0].len())
    }

    /// A template's weights on the maps: as that of someone who whitens the noise, and of someone who does not.
    pub fn of_template(&self, coordinates: &[f64]) -> [Vec<f64>; 2] {
        self.weights.each_ref().map(|rows| combine(rows, coordinates))
    }

    /// The weights of the diagonal of `Σ a bᵀ`, as a matrix over the samples.
    pub fn of_diagonal<'v>(&self, pairs: impl Iterator<Item = [&'v Vec<f64>; 2]>) -> Vec<f64> {
        project(&self.maps, &products_of(&self.patterns, pairs))
    }
}

fn products_of<'v>(patterns: &[Vec<f32>], pairs: impl Iterator<Item = [&'v Vec<f64>; 2]>) -> Vec<f64> {
    let mut sum = vec![0.0; patterns[0].len()];
    for pair in pairs {
        let [a, b] = pair.map(|coordinates| combine(patterns, coordinates));
        add_scaled(&mut sum, 1.0, &Vec::from_iter(a.iter().zip(b).map(|(a, b)| a * b)));
    }
    sum
}

vectorised! {
    /// Writes a field for each of the [`ORDERS`]: `Heₖ(noise + contrast · signal)` less its mean. Both are in noise SDs.
    pub(super) fn powers(noise: &[f32], contrast: f32, signal: &[f32], out: &mut [f32]) {
        let (second, rest) = out.split_at_mut(noise.len());
        let (third, fourth) = rest.split_at_mut(noise.len());
        for ((((noise, signal), second), third), fourth) in noise.iter().zip(signal).zip(second).zip(third).zip(fourth) {
            // Beyond this, single precision would lose the noise beside the signal's fourth power.
            let s = (contrast * signal).clamp(-8.0, 8.0);
            let x = noise + s;
            *second = x * x - 1.0 - s * s;
            *third = x * (x * x - 3.0) - s * s * s;
            *fourth = x * x * (x * x - 6.0) + 3.0 - s * s * s * s;
        }
    }
}

/// Whether the members of a category differ in only a feature or so each. A template for each member then decides as one
/// template behind an exponential curve does, so an allowance for curves would leave nothing to test. Pictures always
/// get one, since every display has a curve.
pub(super) fn is_same_as_a_curve(shape: Shape, signals: &[Vec<f32>], categories: &KnownCategories) -> bool {
    /// Of a bend, the squares of single samples hold a half with one feature to a member, and a quarter with two.
    const MOST_SHARE: f64 = 0.3;
    let (mut single, mut whole) = (0.0, 0.0);
    for members in categories.members().iter().filter(|_| shape.is_line()) {
        for deviation in centred(&Vec::from_iter(members.iter().map(|&member| scaled(&signals[member], 1.0))))
        {
            single += deviation.iter().map(|value| value.powi(4)).sum::<f64>();
            whole += dot(&deviation, &deviation).powi(2);
        }
    }
    single > MOST_SHARE * whole
}

/// The scores for a curve, of which a test regresses out as many as its trials can afford.
#[derive(Default)]
pub(super) struct Curves {
    /// For each score: its order, and each category's weights on the maps.
    scores: Vec<(usize, Vec<Vec<f64>>)>,
}

impl Curves {
    /// `templates` are fitted, one for each category. `exposures` are the maps whose squares the test is most open to.
    pub fn new(maps: &Maps, templates: &[Vec<f64>], exposures: Option<Vec<Vec<f64>>>, trials: usize) -> Self {
        /// Each score costs the test one trial's worth, and the bias that it takes out grows with the trials.
        const TRIALS_PER_SCORE: usize = 100;
        const MOST_SCORES: usize = 24;
        let (whitened, plain): (Vec<_>, Vec<_>) =
            templates.iter().map(|template| maps.of_template(template).into()).unzip();
        // Most of a curve goes with the template. The exposures cost the most power, so they wait for more trials.
        let kinds = [Some(whitened), Some(plain), exposures];
        let wanted = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (2, 1), (1, 2), (2, 2)];
        let wanted = wanted.into_iter().filter_map(|(order, kind)| Some((order, kinds[kind].clone()?)));
        let alone =
            (0..maps.count()).flat_map(|map| (1..templates.len()).map(move |category| (map, category)));
        let alone = alone.flat_map(|(map, category)| {
            let row = |k: usize| (0..maps.count()).map(|j| f64::from((j, k) == (map, category))).collect();
            let weights: Vec<Vec<f64>> = (0..templates.len()).map(row).collect();
            (0..ORDERS).map(move |order| (order, weights.clone()))
        });
        // For each order, axes for the scores so far. One that adds little to them is not worth its cost.
        let mut taken: [Vec<Vec<f64>>; ORDERS] = Default::default();
        let is_new = |(order, weights): &(usize, Vec<Vec<f64>>)| {
            let whole = centred(weights).concat();
            let least = 0.01 * dot(&whole, &whole);
            new_axis(&taken[*order], whole, least).map(|axis| taken[*order].push(axis)).is_some()
        };
        let most = (trials / TRIALS_PER_SCORE).clamp(1, MOST_SCORES);
        Self { scores: wanted.chain(alone).filter(is_new).take(most).collect() }
    }

    pub fn count(&self) -> usize {
        self.scores.len()
    }

    /// One trial's terms, from its residuals and its sums as `[order][map]`.
    pub fn terms(&self, residuals: &[f64], sums: &[f32]) -> impl Iterator<Item = f64> {
        self.scores.iter().map(move |(order, weights)| {
            let sums = &sums[order * sums.len() / ORDERS..][..sums.len() / ORDERS];
            residuals.iter().zip(weights).map(|(residual, weights)| residual * dot(weights, sums)).sum()
        })
    }
}
