//! How often someone answers each category when they cannot see which it is. That is rarely `1 / categories`: people
//! say "neutral" or "no" when unsure. Their errors show it.

use crate::math::median;
use crate::trial::Record;

/// One participant's errors.
pub(crate) struct GuessingRates {
    /// For each category: its trials, the errors on them, and the errors that named it.
    shown: Vec<f64>,
    missed: Vec<f64>,
    named: Vec<f64>,
    /// The errors whose answer is not known.
    unnamed: f64,
}

impl GuessingRates {
    pub fn new(categories: usize) -> Self {
        // One error of each kind in advance keeps the first few from deciding.
        let each = |count: f64| vec![count; categories];
        Self { shown: each(2.0), missed: each(1.0), named: each(1.0), unnamed: 0.0 }
    }

    pub fn of(records: &[Record], categories: usize) -> Self {
        let mut errors = Self::new(categories);
        records.iter().for_each(|record| errors.add(record));
        errors
    }

    pub fn add(&mut self, record: &Record) {
        let (Some(category), Some(correct)) = (record.trial.category, record.correct) else { return };
        self.shown[category as usize] += 1.0;
        if !correct {
            self.missed[category as usize] += 1.0;
            match record.response.or((self.shown.len() == 2).then_some(category ^ 1)) {
                Some(answer) => self.named[answer as usize] += 1.0,
                None => self.unnamed += 1.0,
            }
        }
    }

    /// Each category's share of the guesses, if it is known what most wrong answers were.
    pub fn guesses(&self) -> Option<Vec<f64>> {
        (2.0 * self.unnamed < self.missed.iter().sum::<f64>() - self.shown.len() as f64 + 1.0).then(|| {
            // With two categories, errors cannot tell a rare guess from a hard category. Both are then as hard, which
            // makes a category's chance the share of false alarms among false alarms and misses.
            let mut rates = shares(self.error_rates().rev().collect());
            if rates.len() > 2 {
                rates = shares(self.named.clone());
                (0..12).for_each(|_| rates = self.refitted(&rates));
            }
            rates
        })
    }

    /// A guess is an error unless it happens to be right, so each category's errors tell how many of its trials were
    /// guessed. A category's rate is how often it was named on the others' guessed trials.
    fn refitted(&self, rates: &[f64]) -> Vec<f64> {
        let guessed: Vec<f64> =
            self.missed.iter().zip(rates).map(|(missed, rate)| missed / (1.0 - rate)).collect();
        let total: f64 = guessed.iter().sum();
        shares(self.named.iter().zip(guessed).map(|(named, own)| named / (total - own)).collect())
    }

    /// Each category's share of the guesses. Where errors do not show it, what follows if the category with the fewest errors owes them to being the favourite.
    pub fn likely_guesses(&self) -> Vec<f64> {
        self.guesses().unwrap_or_else(|| {
            let usual = median(self.error_rates().map(|rate| rate as f32)).map_or(1.0, f64::from);
            let (favourite, fewest) =
                self.error_rates().enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            // Some category has the fewest by chance, so its errors are taken at the most that they may be.
            let fewest = fewest * (1.0 + 2.0 / self.missed[favourite].sqrt());
            let others = (self.shown.len() - 1) as f64;
            let odds = (others * (usual / fewest - 1.0) + 1.0).max(1.0);
            let mut weights = vec![1.0; self.shown.len()];
            weights[favourite] = odds;
            shares(weights)
        })
    }

    fn error_rates(&self) -> impl DoubleEndedIterator<Item = f64> {
        self.missed.iter().zip(&self.shown).map(|(missed, shown)| missed / shown)
    }
}

fn shares(values: Vec<f64>) -> Vec<f64> {
    let total: f64 = values.iter().sum();
    values.into_iter().map(|value| value / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::noise::Draw;
    use crate::random::Key;
    use crate::trial::Trial;

    /// 40,000 trials of someone who sees each category so often, and otherwise guesses by `rates`.
    fn errors(seen: &[f64], rates: &[f64], is_named: bool) -> GuessingRates {
        let mut chance = Key::named(1, "test").generator();
        let record = |number: usize| {
            let (category, mut left) = (number % seen.len(), chance.uniform());
            let guess = rates.iter().position(|rate| {
                left -= rate;
                left < 0.0
            });
            let answer = if chance.uniform() < seen[category] { category } else { guess.unwrap_or(0) };
            let trial = Trial {
                signal: None,
                category: Some(category as u32),
                level: 0.0,
                draw: Draw::Whole,
                plan: None,
            };
            Record { response: is_named.then_some(answer as u32), ..Record::new(trial, answer as u32) }
        };
        GuessingRates::of(&Vec::from_iter((0..40_000).map(record)), seen.len())
    }

    #[test]
    fn guesses_are_recovered_whatever_is_easy_or_hard() {
        let cases: [(&[f64], &[f64], bool); 5] = [
            (&[0.99, 0.7, 0.7, 0.0], &[0.25; 4], true),
            (&[0.2, 0.5, 0.7, 0.5], &[0.05, 0.05, 0.1, 0.8], true),
            (&[0.4, 0.4], &[0.1, 0.9], false),
            (&[0.3; 4], &[0.05, 0.05, 0.05, 0.85], false),
            (&[0.7, 0.7, 0.7, 0.0], &[0.25; 4], false),
        ];
        for (seen, rates, is_named) in cases {
            let found = errors(seen, rates, is_named).likely_guesses();
            // A share of 10,000 errors has a standard error of at most .005.
            assert!(
                found.iter().zip(rates).all(|(found, rate)| (found - rate).abs() < 0.02),
                "{found:?} for {rates:?}"
            );
        }
    }
}
