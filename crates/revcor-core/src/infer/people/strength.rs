//! Whether one side of a comparison has the stronger image.
//!
//! A side's energy is the mean product of two different people's images, which noise adds nothing to. The variance of
//! the difference between the sides is the jackknife's over people, plus that of the luck of shared stimuli.

use ndarray::Array1;

use super::shape::Compared;
use crate::infer::Effect;
use crate::math::algebra::scaled;

/// Along the template, a stimulus's part in the image is its noise times an answer that follows that noise. Such a
/// product varies up to twice as much as one of independent factors.
pub(crate) const LUCK_ALONG_TEMPLATE: f64 = 2.0;
/// Gains are ruled out at this distance, which even six people miss by only once in a hundred.
const STANDARD_ERRORS: f64 = 4.0;

/// The outcome of the test of strength.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strength {
    /// Two-sided.
    pub p: f64,
    /// Positive if the first level, or a higher number, has the stronger image.
    pub t: f32,
}

/// One side's images.
struct Side {
    /// Each image's weight; 0 for the other side's.
    weights: Array1<f32>,
    /// Over pairs of different people: the product of their weighted sizes.
    pairs: f64,
    energy: f64,
    /// For each image of this side, by how much the energy changes without it.
    changes: Vec<f64>,
}

fn jackknife(changes: &[f64]) -> (f64, f64) {
    let count = changes.len() as f64;
    let mean = changes.iter().sum::<f64>() / count;
    (changes.iter().map(|change| (change - mean).powi(2)).sum::<f64>() * (count - 1.0) / count, count - 1.0)
}

impl Compared<'_> {
    fn side(&self, sign: f32) -> Side {
        let products = &self.sample.products;
        let weights = Array1::from_iter(self.parts.iter().map(|part| (sign * part.score).max(0.0)));
        let members: Vec<usize> = (0..weights.len()).filter(|&image| weights[image] > 0.0).collect();
        let size = |image: usize| f64::from(weights[image] * self.parts[image].size);
        let (sizes, with_all) =
            (members.iter().map(|&image| size(image)).sum::<f64>(), products.dot(&weights));
        let each = members.iter().map(|&image| {
            let with_others = with_all[image] - weights[image] * products[[image, image]];
            (f64::from(weights[image] * with_others), size(image) * (sizes - size(image)))
        });
        let each: Vec<(f64, f64)> = each.collect();
        let (sum, pairs) = each.iter().fold((0.0, 0.0), |sums, own| (sums.0 + own.0, sums.1 + own.1));
        let without = |&(own, own_pairs): &(f64, f64)| (sum - 2.0 * own) / (pairs - 2.0 * own_pairs);
        let changes = each.iter().map(|own| without(own) - sum / pairs).collect();
        Side { weights, pairs, energy: sum / pairs, changes }
    }

    /// How the luck of shared stimuli makes the sides' energies covary.
    fn luck(&self, sides: &[Side; 2]) -> [[f64; 2]; 2] {
        let Some(sharing) = &self.sample.sharing else { return Default::default() };
        // A side's energy changes by twice its image's product with the luck, which is taken per pair of people.
        let each = sides.each_ref().map(|side| {
            let total: f32 =
                side.weights.iter().zip(&self.parts).map(|(weight, part)| weight * part.size).sum();
            (&side.weights / side.pairs.sqrt() as f32, side.weights.dot(&sharing.with_null) / total)
        });
        each.each_ref().map(|(weights, with_null)| {
            each.each_ref().map(|other| {
                let shared = weights.dot(&sharing.covariances.dot(&other.0));
                4.0 * LUCK_ALONG_TEMPLATE * f64::from(shared * with_null.dot(&other.1))
                    / with_null.len() as f64
            })
        })
    }

    /// `None` if a side has under three people, as beside an extreme value of a number.
    pub(super) fn energies(&self) -> Option<ImageEnergies> {
        let sides = [self.side(1.0), self.side(-1.0)];
        let is_known = sides.iter().all(|side| side.changes.len() >= 3);
        is_known.then(|| ImageEnergies { luck: self.luck(&sides), sides, is_within: self.is_within })
    }

    pub fn test_strength(&self) -> Option<Strength> {
        let energies = self.energies()?;
        let ([first, second], (variance, freedom)) = (&energies.sides, energies.variance([1.0, 1.0]));
        let effect = Effect { value: first.energy - second.energy, se: variance.sqrt(), df: freedom };
        effect.t().is_finite().then(|| Strength { p: effect.p(), t: effect.t() as f32 })
    }
}

/// The energies of both sides.
pub(super) struct ImageEnergies {
    sides: [Side; 2],
    luck: [[f64; 2]; 2],
    is_within: bool,
}

impl ImageEnergies {
    /// The variance of `a` times the first less `b` times the second, and its degrees of freedom (Welch 1947).
    fn variance(&self, [a, b]: [f64; 2]) -> (f64, f64) {
        let [first, second] = [0, 1].map(|side| scaled(&self.sides[side].changes, [a, b][side]));
        let parts = if self.is_within {
            vec![jackknife(&Vec::from_iter(first.iter().zip(second).map(|(first, second)| first - second)))]
        } else {
            vec![jackknife(&first), jackknife(&second)]
        };
        let luck = a * a * self.luck[0][0] + b * b * self.luck[1][1] - 2.0 * a * b * self.luck[0][1];
        let variance = parts.iter().map(|(variance, _)| variance).sum::<f64>() + luck.max(0.0);
        (variance, variance.powi(2) / parts.iter().map(|(part, freedom)| part * part / freedom).sum::<f64>())
    }

    fn strengths(&self) -> [f64; 2] {
        self.sides.each_ref().map(|side| side.energy.max(0.0).sqrt())
    }

    /// The `t` at which gains of `1 + t` and `1 − t` make the sides equally strong, if both have some strength.
    pub fn level(&self) -> Option<f64> {
        let [first, second] = self.strengths();
        (first * second > 0.0).then(|| (second - first) / (first + second))
    }

    /// The lowest and the highest that it could be.
    pub fn tilts(&self) -> [f32; 2] {
        let ([first, second], Some(level)) = (self.strengths(), self.level()) else { return [-1.0, 1.0] };
        let is_possible = |tilt: f64| {
            let (variance, _) = self.variance([(1.0 + tilt) / (2.0 * first), (1.0 - tilt) / (2.0 * second)]);
            ((1.0 + tilt) * first - (1.0 - tilt) * second).abs() <= STANDARD_ERRORS * variance.sqrt()
        };
        [-1.0, 1.0].map(|end| {
            let (mut inside, mut outside) = (level, end);
            for _ in 0..12 {
                let middle = (inside + outside) / 2.0;
                *(if is_possible(middle) { &mut inside } else { &mut outside }) = middle;
            }
            outside as f32
        })
    }
}
