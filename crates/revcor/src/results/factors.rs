//! The predictors of a model together: their cells, terms and contrasts, and what each is called.

use revcor_core::{ContrastFactor, Factor, pairs_of, sign_in, terms};

use super::predictor::Predictor;
use crate::Result;
use crate::error::refuse_if;
use crate::files::FileNames;
use crate::wording::{list, names};

const MOST_CROSSED: usize = 3;
const MOST_COVARIATES: usize = 8;
/// With more, the least p that the replicates can give would not survive the correction.
const MOST_CONTRASTS: usize = 45;

/// Some predictors, each with one of its levels.
pub(crate) type Levels = Vec<(usize, usize)>;

/// Whether a cell with a value of each predictor has these levels.
pub(crate) fn has_levels(values: &[f64], levels: &[(usize, usize)]) -> bool {
    levels.iter().all(|&(predictor, level)| values[predictor] == level as f64)
}

#[derive(Clone, Default)]
pub(crate) struct Factors(pub Vec<Predictor>);

impl Factors {
    pub fn check(&self) -> Result<()> {
        let (covariates, crossed): (Vec<_>, Vec<_>) = self.0.iter().partition(|own| own.is_covariate);
        let cause = format!(
            "{} are more factors than the limit of {MOST_CROSSED}",
            names(crossed.iter().map(|own| &own.name))
        );
        refuse_if(
            crossed.len() > MOST_CROSSED,
            "--by",
            cause,
            "Name some with --covariate, or choose a level with --condition",
        )?;
        refuse_if(
            covariates.len() > MOST_COVARIATES,
            "--covariate",
            format!("the limit is {MOST_COVARIATES}"),
            "Name fewer",
        )?;
        self.terms().iter().try_for_each(|term| {
            let pairs = self.pairs(term).len();
            let cause = format!(
                "`{}` has {pairs} comparisons, and the limit is {MOST_CONTRASTS}",
                self.term_name(term)
            );
            refuse_if(
                pairs > MOST_CONTRASTS,
                "--by",
                cause,
                "Merge levels, or name one factor with --covariate",
            )
        })
    }

    pub fn of_core(&self) -> Vec<Factor> {
        self.0.iter().map(Predictor::factor).collect()
    }

    pub fn terms(&self) -> Vec<Vec<usize>> {
        terms(&self.of_core())
    }

    pub fn pairs(&self, term: &[usize]) -> Vec<Vec<ContrastFactor>> {
        pairs_of(&self.of_core(), term)
    }

    /// `A`, or `A:B`.
    pub fn term_name(&self, term: &[usize]) -> String {
        Vec::from_iter(term.iter().map(|&own| self.0[own].name.as_str())).join(":")
    }

    /// `A and B`.
    pub fn names(&self) -> String {
        list(self.0.iter().map(|own| &own.name))
    }

    /// The predictors whose levels make the cells.
    pub fn crossed(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&own| self.0[own].makes_cells()).collect()
    }

    /// Every combination of the levels of some predictors. Without any predictor, that is one.
    pub fn combinations(&self, predictors: &[usize]) -> Vec<Levels> {
        predictors.iter().fold(vec![Levels::new()], |so_far, &own| {
            so_far
                .iter()
                .flat_map(|earlier| {
                    (0..self.0[own].levels.len()).map(move |level| [&earlier[..], &[(own, level)]].concat())
                })
                .collect()
        })
    }

    pub fn cells(&self) -> Vec<Levels> {
        self.combinations(&self.crossed())
    }

    /// `young, trustworthy`.
    pub fn cell_name(&self, levels: &[(usize, usize)]) -> String {
        Vec::from_iter(levels.iter().map(|&(own, level)| self.0[own].levels[level].as_str())).join(", ")
    }

    /// A level as a part of file names. Two predictors' levels differ there, even if their names do not.
    fn stem(&self, predictor: usize, level: usize) -> String {
        let (mut names, before) =
            (FileNames::default(), self.0[..predictor].iter().flat_map(|own| &own.levels));
        before.chain(&self.0[predictor].levels[..=level]).fold(String::new(), |_, name| names.make(name))
    }

    pub fn cell_stem(&self, levels: &[(usize, usize)]) -> String {
        Vec::from_iter(levels.iter().map(|&(own, level)| self.stem(own, level))).join("-")
    }

    /// `a − b`, the name of a number, or `(a − b) × (c − d)`.
    pub fn contrast_name(&self, contrast: &[ContrastFactor]) -> String {
        let part = |&(own, pair): &ContrastFactor| {
            let Predictor { name, levels, .. } = &self.0[own];
            let Some([first, second]) = pair.map(|pair| pair.map(|level| &levels[level])) else {
                return name.clone();
            };
            let is_ambiguous = self
                .0
                .iter()
                .filter(|other| other.levels.contains(first) && other.levels.contains(second))
                .count()
                > 1;
            let words = format!(
                "{}{first} − {second}",
                if is_ambiguous { format!("{name}: ") } else { String::new() }
            );
            if contrast.len() > 1 { format!("({words})") } else { words }
        };
        Vec::from_iter(contrast.iter().map(part)).join(" × ")
    }

    pub fn contrast_stem(&self, contrast: &[ContrastFactor]) -> String {
        let part = |&(own, pair): &ContrastFactor| match pair {
            Some([first, second]) => format!("{}-minus-{}", self.stem(own, first), self.stem(own, second)),
            None if self.0.len() == 1 => "slope".to_owned(),
            None => format!("slope{}", own + 1),
        };
        // Three factors with long names would pass the longest name that a file may have.
        let stem = Vec::from_iter(contrast.iter().map(part)).join("-by-");
        if stem.len() > 130 {
            format!("contrast-{:016x}", xxhash_rust::xxh3::xxh3_64(stem.as_bytes()))
        } else {
            stem
        }
    }

    /// The weight of each of [the cells](Self::cells) in a contrast, which takes the mean over the other factors. `None`
    /// for a number or a covariate.
    pub fn weights(&self, contrast: &[ContrastFactor]) -> Option<Vec<f64>> {
        let others = self.crossed().into_iter().filter(|own| contrast.iter().all(|factor| factor.0 != *own));
        let share = (others.map(|own| self.0[own].levels.len()).product::<usize>() as f64).recip();
        let weight = |cell: &Levels| {
            share
                * sign_in(contrast, |own| cell.iter().find(|level| level.0 == own).map_or(0, |level| level.1))
        };
        contrast
            .iter()
            .all(|own| self.0[own.0].makes_cells())
            .then(|| self.cells().iter().map(weight).collect())
    }
}
