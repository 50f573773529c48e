//! What a pilot of real people says of their population: how strong the shared image is, and how people differ.

use rayon::prelude::*;

use super::arena::Arena;
use super::denoise::{moments, shrunk};
use super::summary::Summary;
use crate::algebra::{dot, mean_of};
use crate::kernel::{add_scaled, scale};
use crate::random::Key;
use crate::smooth::{Blocks, Blur};

/// About where the signal test passes, in standard deviations of the energy of noise.
const CUT: f64 = 1.9;
/// The weakest signals that are planned for, as shares of the pilot's energy: the best guess, and its lower bound.
const FLOORS: [f64; 2] = [0.2, 0.04];
/// People differ by at most three times the shared image.
const MOST_OWN_ENERGY: f64 = 9.0;

/// A person's image is the shared one times `1 + gain · g + shape · ξ`, with `g` a standard normal number and
/// `ξ` a smooth field of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Variety {
    gain: f64,
    shape: f64,
    /// The energy of a person's own part, over the shared image's.
    pub energy: f64,
}

impl Variety {
    /// One person's image, less the shared one.
    pub fn deviation(&self, arena: &Arena<'_>, template: &[f32], key: Key) -> Vec<f32> {
        if self.energy == 0.0 {
            return Vec::new();
        }
        let key = key.branch("person");
        let gain = (self.gain * key.generator().normal()) as f32;
        let fields = (1..).zip(&arena.planes).flat_map(|(number, plane)| {
            let width = if arena.is_smooth { plane.shape.extent() / 16.0 } else { 0.0 };
            let blocks = Blocks::new(plane.shape, ((width / 2.0) as usize).max(1));
            let (blur, mut field) =
                (Blur::new(width / blocks.side() as f64), vec![0.0; blocks.shape().samples()]);
            key.at(number).fill_normal(self.shape as f32 / blur.energy(blocks.shape()).sqrt(), &mut field);
            blocks.spread(&blur.of(blocks.shape(), &field))
        });
        fields.zip(template).map(|(field, value)| (gain + field) * value).collect()
    }
}

/// The weighed energy of images without signal.
pub(super) struct Chance {
    fields: Vec<Vec<f32>>,
    mean: f64,
    pub sd: f64,
}

impl Chance {
    pub fn new(arena: &Arena<'_>, key: Key) -> Self {
        let fields: Vec<Vec<f32>> =
            (0..256).into_par_iter().map(|number| arena.weighed(&arena.noise(key.at(number)))).collect();
        let (mean, sd) = moments(&fields.iter().map(|field| dot(field, field)).collect::<Vec<_>>());
        Self { fields, mean, sd }
    }

    /// An unbiased estimate of the signal's energy in an image.
    pub fn excess(&self, arena: &Arena<'_>, image: &[f32]) -> f64 {
        let weighed = arena.weighed(image);
        dot(&weighed, &weighed) - self.mean
    }
}

pub(super) struct Population {
    /// The shared image of one trial.
    pub template: Vec<f32>,
    pub variety: Variety,
    /// The 90% interval of its energy, as multiples of the best guess.
    pub bounds: [f64; 2],
}

impl Population {
    /// `image` is the pilot's z image, which is its mean image over `√variance`, and `shape` is its denoised form.
    pub fn new(
        arena: &Arena<'_>,
        (summary, chance): (&Summary, &Chance),
        (image, variance): (&[f32], f64),
        mut shape: Vec<f32>,
        key: Key,
    ) -> Self {
        let mut axis = arena.weighed(&shape);
        let length = dot(&axis, &axis).sqrt() as f32;
        scale(&mut axis, length.recip());
        let (of_gain, of_shape) = own_energies(&summary.halves, &axis);
        let excess = chance.excess(arena, image).max(1.1 * CUT * chance.sd);
        let along = moments(&chance.fields.iter().map(|field| dot(field, &axis)).collect::<Vec<_>>()).1;
        let [low, best, high] =
            [0.05, 0.5, 0.95].map(|share| selected_energy(excess, (chance.sd, along), share));
        // The mean of a few people still has some of what each has alone.
        let own = (of_gain + of_shape) / (summary.people * variance);
        let [best, low] =
            [(best, FLOORS[0]), (low, FLOORS[1])].map(|(energy, floor)| (energy - own).max(floor * excess));
        // Another few people would have given another mean.
        let sampled = 1.645 * 2.0 * (of_gain / (best * variance) / summary.people).sqrt();
        let widened = |energy: f64| libm::log(energy.max(f64::MIN_POSITIVE) / best).hypot(sampled);
        let bounds = [libm::exp(-widened(low)), libm::exp(widened((high - own).max(best)))];
        scale(&mut shape, (best * variance / summary.trials).sqrt() as f32 / length);

        let [of_gain, of_shape] =
            [of_gain, of_shape].map(|own| (own / (best * variance)).min(MOST_OWN_ENERGY));
        let unit = Variety { gain: 0.0, shape: 1.0, energy: 1.0 };
        let energies = (0..32).into_par_iter().map(|number| {
            let weighed = arena.weighed(&unit.deviation(arena, &shape, key.at(number)));
            dot(&weighed, &weighed) * summary.trials / (best * variance)
        });
        let per_unit = moments(&energies.collect::<Vec<_>>()).0;
        let variety =
            Variety { gain: of_gain.sqrt(), shape: (of_shape / per_unit).sqrt(), energy: of_gain + of_shape };
        Self { template: shape, variety, bounds }
    }
}

/// The energy by which one person's image differs from the shared one, along `axis` and apart from it. It is what
/// the two halves of their stimuli agree on, so noise adds none.
fn own_energies(halves: &[[Vec<f32>; 2]], axis: &[f32]) -> (f64, f64) {
    if halves.is_empty() {
        return (0.0, 0.0);
    }
    let means = [0, 1].map(|half| {
        let mean = mean_of(halves.iter().map(|person| &person[half]));
        mean.into_iter().map(|value| value as f32).collect::<Vec<_>>()
    });
    let (people, mut products) = (halves.len() as f64, [Vec::new(), Vec::new()]);
    for person in halves {
        let [first, second] = [0, 1].map(|half| {
            let mut own = person[half].clone();
            add_scaled(&mut own, -1.0, &means[half]);
            own
        });
        let along = dot(&first, axis) * dot(&second, axis);
        products[0].push(along);
        products[1].push(dot(&first, &second) - along);
    }
    let [of_gain, of_shape] = products.map(|products| {
        let (mean, sd) = moments(&products);
        2.0 * people / (people - 1.0) * shrunk(mean, sd / (people - 1.0).sqrt())
    });
    (of_gain, of_shape)
}

/// The true energy under which a share of the pilots that pass the test would show more than `observed`. Only such
/// pilots are planned from, and they overstate a weak signal. `sd` is that of the noise's energy, and `along` that of
/// the noise along the signal.
fn selected_energy(observed: f64, (sd, along): (f64, f64), share: f64) -> f64 {
    let (mut low, mut high) = (0.0, 10.0 * observed);
    for _ in 0..40 {
        let energy = (low + high) / 2.0;
        let spread = (sd * sd + 4.0 * energy * along * along).sqrt();
        let above = |mark: f64| libm::erfc((mark - energy) / (spread * std::f64::consts::SQRT_2));
        *(if above(observed) < share * above(CUT * sd) { &mut low } else { &mut high }) = energy;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_of_the_pilots_that_pass_overstate_the_signal_once_corrected() {
        let (mut generator, truth) = (Key::named(1, "pilots").generator(), 2.0);
        let spread = (1.0f64 + 4.0 * truth * 0.04).sqrt();
        let passed: Vec<f64> =
            (0..4000).map(|_| truth + spread * generator.normal()).filter(|&energy| energy > CUT).collect();
        let over = |estimate: &dyn Fn(f64) -> f64| {
            passed.iter().filter(|&&energy| estimate(energy) > truth).count() as f64 / passed.len() as f64
        };
        assert!(over(&|energy| energy) > 0.9);
        assert!((over(&|energy| selected_energy(energy, (1.0, 0.2), 0.5)) - 0.5).abs() < 0.045);
    }
}
