//! Evidence against "the answers ignore the noise" that may be looked at any number of times.
//!
//! The image from earlier trials predicts each new answer from its noise, and `u` says how well the two agree.
//! If the answers ignore the noise, `u` is as likely to be negative as positive, whatever its size and whatever
//! the person's biases. So a stake that is multiplied by `1 + tanh(λu)` keeps its expected value, and by Ville's
//! inequality it ever grows `k` times with a chance of at most `1 / k`. The stake is split among several `λ`.

use crate::math::log_sum_exp;

/// The best `λ` is about the correlation of prediction and answer: these, times the image's precision.
const BOLDNESS: [f64; 4] = [0.12, 0.25, 0.5, 0.9];
const LEAST_PRECISION: f64 = 0.15;

#[derive(Default)]
pub(super) struct EProcess {
    log_wealths: [f64; BOLDNESS.len()],
}

impl EProcess {
    /// `precision` is that of the image that made the predictions.
    pub fn settle(&mut self, agreements: &[f64], precision: f64) {
        let squares: f64 = agreements.iter().map(|agreement| agreement * agreement).sum();
        if squares == 0.0 {
            return;
        }
        let unit = precision.max(LEAST_PRECISION) / (squares / agreements.len() as f64).sqrt();
        for (wealth, boldness) in self.log_wealths.iter_mut().zip(BOLDNESS) {
            let gain = |agreement: &f64| libm::log1p(libm::tanh(boldness * unit * agreement));
            *wealth += agreements.iter().map(gain).sum::<f64>();
        }
    }

    pub fn log_wealth(&self) -> f64 {
        log_sum_exp(self.log_wealths.into_iter()) - libm::log(BOLDNESS.len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn over_all_signs_the_stake_keeps_its_value() {
        let sizes = [0.1, 3.0, 0.7, 0.0, 1.5, 9.0];
        let wealth = |signs: u32| {
            let signed = (0..).zip(sizes).map(|(bit, size)| if signs >> bit & 1 == 0 { size } else { -size });
            let mut bets = EProcess::default();
            signed.collect::<Vec<f64>>().chunks(3).for_each(|stretch| bets.settle(stretch, 0.8));
            bets.log_wealth().exp()
        };
        assert!(((0..64).map(wealth).sum::<f64>() / 64.0 - 1.0).abs() < 1e-12);
        assert!(wealth(0) > 2.0 && wealth(63) < 0.5);
    }
}
