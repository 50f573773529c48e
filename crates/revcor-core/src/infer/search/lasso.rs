//! Least squares with weights that are not negative, by the active set of Lawson & Hanson (1974).
//!
//! It minimises `½ bᵀG b − yᵀb`. Taking a penalty from each `y` makes that the lasso. The inverse of `G` over the
//! weights in use is kept up to date, so that a term enters or leaves at the cost of one pass over it.

use crate::math::algebra::{add_scaled, decorrelate, dot, project};

/// Added to the diagonal of `G`, which is about 1, against terms that are all but the same.
const RIDGE: f64 = 1e-4;

#[derive(Default)]
pub(super) struct Lasso {
    gram: Vec<Vec<f64>>,
    /// The terms in use, their weights, and the inverse of their part of `G`.
    used: Vec<usize>,
    weights: Vec<f64>,
    inverse: Vec<Vec<f64>>,
}

impl Lasso {
    /// Offers a further term, from its products with the earlier ones and then with itself.
    pub fn offer(&mut self, mut products: Vec<f64>) {
        self.gram.iter_mut().zip(&products).for_each(|(row, &product)| row.push(product));
        products[self.gram.len()] += RIDGE;
        self.gram.push(products);
    }

    /// Each term in use, with its weight.
    pub fn weights(&self) -> impl Iterator<Item = (usize, f64)> {
        self.used.iter().copied().zip(self.weights.iter().copied())
    }

    /// Forgets the terms that are not in use. The others are numbered anew, in the order of [`Self::weights`].
    pub fn compact(&mut self) {
        self.gram = self.used.iter().map(|&term| self.with_used(term)).collect();
        self.used = (0..self.used.len()).collect();
    }

    fn with_used(&self, term: usize) -> Vec<f64> {
        self.used.iter().map(|&other| self.gram[term][other]).collect()
    }

    /// Says whether the term adds anything to those in use.
    fn enter(&mut self, term: usize) -> bool {
        let products = self.with_used(term);
        let mut along = project(&self.inverse, &products);
        let own = self.gram[term][term] - dot(&along, &products);
        if own < RIDGE / 2.0 {
            return false;
        }
        along.push(-1.0);
        self.inverse.push(Vec::new());
        for (row, value) in self.inverse.iter_mut().zip(&along) {
            row.resize(along.len(), 0.0);
            add_scaled(row, value / own, &along);
        }
        self.used.push(term);
        self.weights.push(0.0);
        true
    }

    fn leave(&mut self, place: usize) {
        let mut column = self.inverse.swap_remove(place);
        let own = column.swap_remove(place);
        for row in &mut self.inverse {
            let value = row.swap_remove(place);
            add_scaled(row, -value / own, &column);
        }
        self.used.swap_remove(place);
        self.weights.swap_remove(place);
    }

    /// Finds the best weights for `y`, from the present ones. A term whose `y` is −∞ is not used.
    pub fn solve(&mut self, y: &[f64]) {
        while let Some(place) = self.used.iter().position(|&term| y[term] == f64::NEG_INFINITY) {
            self.leave(place);
        }
        self.settle(y);
        let mut is_refused = vec![false; y.len()];
        for _ in 0..4 * y.len() {
            let slope = |term: usize| {
                y[term] - self.weights().map(|(other, weight)| weight * self.gram[term][other]).sum::<f64>()
            };
            let slopes = (0..y.len()).filter(|&term| !is_refused[term]).map(|term| (term, slope(term)));
            let steepest = slopes.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, slope)| slope > 0.01);
            let Some((term, _)) = steepest else { return };
            is_refused[term] = self.used.contains(&term) || !self.enter(term);
            self.settle(y);
        }
    }

    /// Moves towards the best weights of the terms in use, and drops each that reaches 0 on the way.
    fn settle(&mut self, y: &[f64]) {
        loop {
            let best = project(&self.inverse, &Vec::from_iter(self.used.iter().map(|&term| y[term])));
            let falling = (0..best.len()).filter(|&place| best[place] <= 0.0);
            let share = |place: usize| {
                self.weights[place] / (self.weights[place] - best[place]).max(f64::MIN_POSITIVE)
            };
            let Some((place, share)) =
                falling.map(|place| (place, share(place))).min_by(|a, b| a.1.total_cmp(&b.1))
            else {
                self.weights = best;
                return;
            };
            self.weights.iter_mut().zip(best).for_each(|(weight, best)| *weight += share * (best - *weight));
            self.leave(place);
        }
    }

    /// The root of what the fit would lose without these terms, which are in use, if the others made up for them.
    pub fn need(&self, terms: &[usize]) -> f64 {
        let places = Vec::from_iter((0..self.used.len()).filter(|&place| terms.contains(&self.used[place])));
        let part = |values: &Vec<f64>| Vec::from_iter(places.iter().map(|&place| values[place]));
        let covariance = Vec::from_iter(places.iter().map(|&place| part(&self.inverse[place])));
        let scores = decorrelate(&covariance, &part(&self.weights));
        scores.into_iter().flatten().map(|z| z * z).sum::<f64>().sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn used_terms_have_no_slope_and_the_others_none_upwards() {
        let mut chance = Key::named(1, "test").generator();
        let mut vector = || Vec::from_iter((0..12).map(|_| 0.1 + 0.3 * chance.normal()));
        let (terms, mut lasso) = (Vec::from_iter((0..30).map(|_| vector())), Lasso::default());
        (0..terms.len()).for_each(|term| lasso.offer(project(&terms[..=term], &terms[term])));
        for _ in 0..20 {
            let y = Vec::from_iter(project(&terms, &vector()).into_iter().map(|value| 10.0 * value - 0.5));
            lasso.solve(&y);
            assert!(lasso.weights().all(|(_, weight)| weight > 0.0));
            for (term, y) in y.iter().enumerate() {
                let fitted = lasso.weights().map(|(other, weight)| weight * lasso.gram[term][other]);
                let slope = y - fitted.sum::<f64>();
                assert!(
                    if lasso.used.contains(&term) { slope.abs() < 1e-6 } else { slope <= 0.01 },
                    "{slope}"
                );
            }
        }
    }
}
