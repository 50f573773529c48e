//! The decision rules of Gold, Cohen & Shiffrin (2006, Eq. 1 and 2), and the max rule.

use crate::math::log_sum_exp;

/// How the members of a category are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// One template for each category, the mean of its members: the prototype model.
    Single,
    /// One for each member, with their likelihoods added: the exemplar model, and the ideal observer.
    Multiple,
    /// One for each member, of which only the best match counts.
    Max,
}

impl Matching {
    /// Every rule.
    pub const ALL: [Self; 3] = [Self::Single, Self::Multiple, Self::Max];

    /// The rule as users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Multiple => "multiple",
            Self::Max => "max",
        }
    }

    /// A category's log likelihood, from those of its templates.
    pub(crate) fn pool(self, each: impl Iterator<Item = f64> + Clone) -> f64 {
        match self {
            Self::Multiple => log_sum_exp(each.clone()) - libm::log(each.count() as f64),
            Self::Single | Self::Max => each.fold(f64::NEG_INFINITY, f64::max),
        }
    }
}
