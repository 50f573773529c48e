//! What a pilot shows of the energy that people share, and of that which each has alone.
//!
//! The mean image of `P` people has the shared energy and `1 / P` of their own, and a small pilot can hardly tell the
//! two apart. So both get a posterior, on a grid. Only pilots that pass the signal test are planned from, and those
//! overstate a weak signal, so the likelihood is that of a pilot that has passed.

use crate::math::normal_share;

use crate::math::weighted_quantile;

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
            let passes = 2.0 * normal_share((mean - CUT * noise_sd) / variance.sqrt());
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
        weighted_quantile(values, share).expect("a grid").into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Generator, Key};

    const LIKENESS: f64 = 0.3;

    /// The posterior of a pilot of 15 that passes the test.
    fn pilot(Energies { shared, own }: Energies, generator: &mut Generator) -> Posterior {
        let mean = shared + own / 15.0;
        let mut draws =
            std::iter::repeat_with(|| mean + (1.0 + 4.0 * mean * 0.04).sqrt() * generator.normal());
        Posterior::new(&Observed {
            people: 15.0,
            excess: draws.find(|&excess| excess > CUT).unwrap(),
            noise_sd: 1.0,
            noise_along: 0.2,
            own: (own + 6.0 * generator.normal(), 6.0),
            of_gain: 0.0,
            usual_likeness: LIKENESS,
        })
    }

    /// Of 200 pilots, how many put over 50% and over 95% of the posterior above their true shared energy.
    fn overstating(truth: impl Fn(&mut Generator) -> Energies) -> [usize; 2] {
        let (mut generator, mut counts) = (Key::named(1, "pilots").generator(), [0; 2]);
        for _ in 0..200 {
            let truth = truth(&mut generator);
            let posterior = pilot(truth, &mut generator);
            for (count, share) in counts.iter_mut().zip([0.5, 0.05]) {
                *count += usize::from(posterior.quantile(share, |energies| energies.shared) > truth.shared);
            }
        }
        counts
    }

    // The limits are 50% and 5% of 200, within four standard errors.
    #[test]
    fn lucky_pilots_of_unlike_people_do_not_overstate_what_they_share() {
        // Every such pilot shows more than the truth.
        let [by_median, by_interval] = overstating(|_| Energies { shared: 1.5, own: 12.0 });
        assert!(by_median <= 128 && by_interval <= 22, "{by_median} and {by_interval}");
    }

    #[test]
    fn over_studies_from_the_prior_half_are_overstated() {
        let [by_median, by_interval] = overstating(|generator| {
            let mean = 0.1 * 1000f64.powf(generator.uniform());
            let ratio = (LIKENESS.recip() - 1.0) * (PRIOR_WIDTH * generator.normal()).exp();
            let shared = mean / (1.0 + ratio / 15.0);
            Energies { shared, own: ratio * shared }
        });
        assert!((72..=128).contains(&by_median) && by_interval <= 22, "{by_median} and {by_interval}");
    }
}
