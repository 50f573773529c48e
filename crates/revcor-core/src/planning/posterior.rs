//! What a pilot shows of the energy that people share, and of that which each has alone.
//!
//! The mean image of `P` people has the shared energy and `1 / P` of their own, and a small pilot can hardly tell the
//! two apart. So both get a posterior, on a grid. Only pilots that pass the signal test are planned from, and those
//! overstate a weak signal, so the likelihood is that of a pilot that has passed.

use std::f64::consts::SQRT_2;

/// About where the signal test passes, in standard deviations of the energy of noise.
const CUT: f64 = 1.9;
/// The prior's standard deviation of the logarithm of the own energy over the shared one.
const PRIOR_WIDTH: f64 = 1.5;
/// The energy of the pilot's mean image is taken to be at least this share of what it seems.
const LEAST_SHARE: f64 = 0.04;

/// Of one person's image.
#[derive(Clone, Copy)]
pub(super) struct Energies {
    pub shared: f64,
    pub own: f64,
}

/// What was measured of a pilot.
pub(super) struct Observed {
    pub people: f64,
    /// The energy of its mean image, less that of noise.
    pub excess: f64,
    /// The standard deviation of the noise's energy, and of the noise along the signal.
    pub noise_sd: f64,
    pub noise_along: f64,
    /// A person's own energy, with its standard error.
    pub own: (f64, f64),
    /// The share of it that lies along the shared image.
    pub of_gain: f64,
    pub usual_likeness: f64,
}

/// Points of the grid, with their weights.
pub(super) struct Posterior(Vec<(Energies, f64)>);

impl Posterior {
    pub fn new(pilot: &Observed) -> Self {
        let Observed { people, noise_sd, noise_along, .. } = *pilot;
        let excess = pilot.excess.max(1.1 * CUT * noise_sd);
        let point = |step: i32, ratio_step: i32| {
            let (mean, distance) = (excess * LEAST_SHARE * 1.02f64.powi(step), f64::from(ratio_step) / 10.0);
            let ratio = (pilot.usual_likeness.recip() - 1.0) * libm::exp(PRIOR_WIDTH * distance);
            let shared = mean / (1.0 + ratio / people);
            let own = ratio * shared;
            // Another few people would have given another mean.
            let of_people =
                4.0 * shared * own * pilot.of_gain / people + 2.0 * (own * pilot.of_gain / people).powi(2);
            let variance =
                noise_sd.powi(2) + 4.0 * mean * noise_along.powi(2) + of_people + (0.02 * mean).powi(2);
            let passes = libm::erfc((CUT * noise_sd - mean) / (SQRT_2 * variance.sqrt()));
            let of_own = (pilot.own.0 - own).powi(2) / (pilot.own.1.powi(2) + (0.15 * own).powi(2));
            let squares = (excess - mean).powi(2) / variance + of_own + distance * distance;
            (Energies { shared, own }, -0.5 * squares - libm::log(passes * variance.sqrt()))
        };
        let mut points: Vec<_> =
            (0..280).flat_map(|step| (-40..=30).map(move |ratio| point(step, ratio))).collect();
        let highest = points.iter().map(|point| point.1).fold(f64::MIN, f64::max);
        points.iter_mut().for_each(|point| point.1 = libm::exp(point.1 - highest));
        Self(points)
    }

    /// The value that a share of the posterior lies below.
    pub fn quantile(&self, share: f64, value: impl Fn(Energies) -> f64) -> f64 {
        let values = self.0.iter().map(|&(energies, weight)| (value(energies) as f32, weight as f32));
        crate::statistics::weighted_quantile(values, share).expect("a grid").into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    /// The posteriors of 200 pilots of 15 that pass the test.
    fn pilots(Energies { shared, own }: Energies, own_error: f64) -> Vec<Posterior> {
        let (mut generator, mean) = (Key::named(1, "pilots").generator(), shared + own / 15.0);
        let draws = std::iter::repeat_with(|| {
            (
                mean + (1.0 + 4.0 * mean * 0.04).sqrt() * generator.normal(),
                own + own_error * generator.normal(),
            )
        });
        let pilot = |(excess, own): (f64, f64)| Observed {
            people: 15.0,
            excess,
            noise_sd: 1.0,
            noise_along: 0.2,
            own: (own, own_error),
            of_gain: 0.0,
            usual_likeness: 0.3,
        };
        draws
            .filter(|&(excess, _)| excess > CUT)
            .take(200)
            .map(|drawn| Posterior::new(&pilot(drawn)))
            .collect()
    }

    #[test]
    fn lucky_pilots_of_unlike_people_do_not_overstate_what_they_share() {
        let truth = Energies { shared: 1.5, own: 12.0 };
        let pilots = pilots(truth, 6.0);
        let over =
            |share| pilots.iter().filter(|pilot| pilot.quantile(share, |e| e.shared) > truth.shared).count();
        // Every such pilot shows more than the truth. Half should guess more, and 5% rule it out: here within
        // four standard errors.
        assert!((72..=128).contains(&over(0.5)), "{}", over(0.5));
        assert!(over(0.05) <= 22, "{}", over(0.05));
    }
}
