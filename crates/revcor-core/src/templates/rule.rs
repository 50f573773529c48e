//! Decision rules for categories of known signals (Gold, Cohen & Shiffrin 2006, Eqs. 1 and 2).
//!
//! With stimulus S and a template T at the contrast shown, `a(T) = (S·T − |T|²/2) / σ²`. The evidence for a
//! category is `a` of its mean signal, the log of the mean `exp a` over its signals, or the largest `a` among them.

use crate::Error;
use crate::math::algebra::{dot, mean_of};
use crate::observer::Matching;

/// Which signals make up each category, and the energies that the rules need.
#[derive(Clone, Debug)]
pub struct KnownCategories {
    members: Vec<Vec<usize>>,
    energies: Vec<f64>,
    prototype_energies: Vec<f64>,
}

impl KnownCategories {
    /// `signals` are at unit contrast, in units of the noise SD. `categories[j]` is that of signal `j`.
    ///
    /// # Errors
    /// Fails unless the signals are finite and of one length, each has a category, and the categories are
    /// two or more, numbered from 0 without gaps. A category without a signal needs a blank one.
    pub fn new<T: Copy + Into<f64>>(signals: &[Vec<T>], categories: &[usize]) -> Result<Self, Error> {
        if signals.len() != categories.len() {
            let expected = format!("one for each of the {} signals", signals.len());
            return Err(Error::setting("categories", format!("a list of {}", categories.len()), expected));
        }
        let unusable = |signal: &Vec<T>| signal.len() != signals[0].len() || !dot(signal, signal).is_finite();
        if let Some(index) = signals.iter().position(unusable) {
            let value = format!("unusable at signal {}", index + 1);
            return Err(Error::setting("signals", value, "finite and all of one size"));
        }
        let members: Vec<Vec<usize>> = (0..)
            .map(|category| (0..signals.len()).filter(|&j| categories[j] == category).collect::<Vec<_>>())
            .take_while(|members| !members.is_empty())
            .collect();
        if members.len() < 2 || categories.iter().any(|&category| category >= members.len()) {
            let value = format!("without a signal in category {}", members.len());
            return Err(Error::setting("categories", value, "two or more, numbered from 0 without gaps"));
        }
        Ok(Self::measure(members, signals))
    }

    /// These categories, with the energies of other versions of the signals.
    pub(super) fn remeasured(&self, signals: &[Vec<f64>]) -> Self {
        Self::measure(self.members.clone(), signals)
    }

    fn measure<T: Copy + Into<f64>>(members: Vec<Vec<usize>>, signals: &[Vec<T>]) -> Self {
        let prototypes = members.iter().map(|members| mean_of(members.iter().map(|&j| &signals[j])));
        Self {
            energies: signals.iter().map(|signal| dot(signal, signal)).collect(),
            prototype_energies: prototypes.map(|prototype| dot(&prototype, &prototype)).collect(),
            members,
        }
    }

    /// The number of categories.
    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// The signals of each category.
    pub fn members(&self) -> &[Vec<usize>] {
        &self.members
    }
}

impl Matching {
    /// Writes the log evidence for each category. The observer answers with the largest.
    ///
    /// `matches[j]` is `S·tⱼ / σ²` for signal `j` at unit contrast; `contrast` scales the templates.
    ///
    /// # Panics
    /// If there are fewer matches than signals.
    pub fn evidence(
        self,
        matches: &[f64],
        contrast: f64,
        categories: &KnownCategories,
        evidence: &mut [f64],
    ) {
        let log_likelihood = |matched: f64, energy: f64| contrast * (matched - contrast * energy / 2.0);
        for (category, (members, evidence)) in categories.members.iter().zip(evidence).enumerate() {
            let each = members.iter().map(|&j| log_likelihood(matches[j], categories.energies[j]));
            *evidence = match self {
                Self::Single => {
                    let mean = members.iter().map(|&j| matches[j]).sum::<f64>() / members.len() as f64;
                    log_likelihood(mean, categories.prototype_energies[category])
                }
                Self::Multiple | Self::Max => self.pool(each),
            };
        }
    }
}
