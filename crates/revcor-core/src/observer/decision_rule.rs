//! From evidence to an answer, with the flaws that people have.

use crate::random::Generator;
use crate::{Error, within};

/// How an observer departs from always choosing the category with the most evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DecisionRule {
    /// The standard deviation of Gaussian noise on the difference between two categories' evidence.
    pub internal_noise: f64,
    /// Evidence added to the first category.
    pub bias: f64,
    /// The bias runs from `bias − drift` on the first trial to `bias + drift` on the last.
    pub drift: f64,
    /// Evidence counts `exp(learning)` times as much on the last trial as on the first.
    pub learning: f64,
    /// The share of trials answered at random.
    pub lapse: f64,
    /// The share of trials on which the last answer is simply given again.
    pub repeat: f64,
}

impl Default for DecisionRule {
    fn default() -> Self {
        Self { internal_noise: 1.0, bias: 0.0, drift: 0.0, learning: 0.0, lapse: 0.0, repeat: 0.0 }
    }
}

impl DecisionRule {
    /// # Errors
    /// Fails, naming the setting, if one is impossible.
    pub fn check(&self) -> Result<(), Error> {
        within("internal_noise", self.internal_noise, 0.0..=1000.0)?;
        within("bias", self.bias, -1000.0..=1000.0)?;
        within("drift", self.drift, -1000.0..=1000.0)?;
        within("learning", self.learning, -20.0..=20.0)?;
        within("lapse", self.lapse, 0.0..=1.0)?;
        within("repeat", self.repeat, 0.0..=1.0)?;
        Ok(())
    }

    /// `progress` runs from 0 on the first trial to 1 on the last.
    pub(super) fn answer(
        &self,
        evidence: &[f64],
        last: Option<u32>,
        progress: f64,
        chance: &mut Generator,
    ) -> u32 {
        if let Some(last) = last.filter(|_| chance.uniform() < self.repeat) {
            return last;
        }
        if chance.uniform() < self.lapse {
            return chance.below(evidence.len()) as u32;
        }
        let gain = libm::exp(self.learning * (progress - 0.5));
        let bias = self.bias + self.drift * (2.0 * progress - 1.0);
        let deviates = std::iter::repeat_with(|| chance.normal());
        self.choose(evidence.iter().map(|evidence| gain * evidence), bias, deviates)
    }

    /// A response time in seconds. It is shorter the further the evidence for the answer leads, and varies by a third or so.
    pub(super) fn seconds(&self, evidence: &[f64], answer: u32, chance: &mut Generator) -> f32 {
        let others =
            (0..).zip(evidence).filter(|(category, _)| *category != answer).map(|(_, &evidence)| evidence);
        let lead = evidence[answer as usize] - others.fold(f64::MIN, f64::max);
        let lead = (lead / self.internal_noise.max(1.0)).clamp(-1.0, 3.0);
        ((1000.0 * (0.35 + 0.6 * libm::exp(0.35 * chance.normal() - 0.15 * lead))).round() / 1000.0) as f32
    }

    /// The category that feels best, given a standard normal deviate for each.
    pub(super) fn choose(
        &self,
        evidence: impl Iterator<Item = f64>,
        bias: f64,
        deviates: impl Iterator<Item = f64>,
    ) -> u32 {
        // Even an observer without internal noise must break ties fairly.
        const LEAST_NOISE: f64 = 1e-9;
        let noise = self.internal_noise.max(LEAST_NOISE) * std::f64::consts::FRAC_1_SQRT_2;
        let felt = (0..).zip(evidence).zip(deviates).map(|((category, evidence), deviate)| {
            (category, evidence + noise * deviate + if category == 0 { bias } else { 0.0 })
        });
        felt.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(category, _)| category)
    }
}
