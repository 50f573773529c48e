//! People who judge a face in sinusoid noise by two eyes and one other part.

use revcor_core::{FaceEstimator, Key, Patches, confine, dot};

use super::square;

const SIDE: usize = 128;

/// A weight at each place, with x and y from −0.5 to 0.5.
pub type Part = fn(f32, f32) -> f32;

fn blob(x: f32, y: f32, [wide, tall]: [f32; 2]) -> f32 {
    (-0.5 * ((x / wide).powi(2) + (y / tall).powi(2))).exp()
}

pub const EYES: Part = |x, y| -blob(x.abs() - 0.12, y + 0.05, [0.035, 0.025]);
/// It has about a third of the signal, beside the eyes.
pub const SMIRK: Part = |x, y| -0.75 * blob(x - 0.11, y - 0.22 + 0.5 * (x - 0.11), [0.04, 0.025]);
pub const SMILE: Part = |x, y| SMIRK(x, y) + SMIRK(-x, y);
pub const JAW: Part = |x, y| {
    let (x, y) = (x / 0.3, y / 0.42);
    -0.6 * (-0.5 * ((x.hypot(y) - 1.0) / 0.06).powi(2) - x.atan2(y).powi(6)).exp()
};
pub const HAIRLINE: Part = |x, y| -0.5 * blob(x, y + 0.34, [0.13, 0.025]);

pub fn drawn(part: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let place = |pixel: usize| (pixel as f32 + 0.5) / SIDE as f32 - 0.5;
    (0..SIDE * SIDE).map(|i| part(place(i % SIDE), place(i / SIDE))).collect()
}

/// How strongly an estimate has a part, where 1 is the part itself.
pub fn strength(estimate: &[f32], part: impl Fn(f32, f32) -> f32) -> f32 {
    let part = drawn(part);
    dot(estimate, &part) / dot(&part, &part)
}

/// The strength at which the smirk's mirror image is drawn, over the smirk's.
pub fn twin(estimate: &[f32]) -> f32 {
    strength(estimate, |x, y| SMIRK(-x, y)) / strength(estimate, SMIRK)
}

pub struct FaceStudy {
    patches: Patches,
    region: Vec<bool>,
    pub estimator: FaceEstimator,
}

impl FaceStudy {
    /// Noise is shown where `mask` is over 0.
    pub fn new(mask: Part) -> Self {
        let patches = Patches::new(square(SIDE), 5, None).unwrap();
        let region: Vec<bool> = drawn(mask).into_iter().map(|weight| weight > 0.0).collect();
        Self { estimator: FaceEstimator::new(&patches, &region, true), patches, region }
    }

    /// The z image of someone who uses the eyes and `part`, with as much internal noise as external.
    pub fn z(&self, part: Part, trials: u32, key: Key) -> Vec<f32> {
        let mut template = drawn(|x, y| EYES(x, y) + part(x, y));
        confine(&mut template, &self.region);
        let (mut weights, mut field) = (vec![0.0; self.patches.weights()], vec![0.0; template.len()]);
        let (mut sum, mut chance, mut squares) = (weights.clone(), key.branch("observer").generator(), 0.0);
        for trial in 1..=trials {
            key.branch("noise").at(trial).fill_symmetric(&mut weights);
            self.patches.fill(&weights, &mut field);
            let matched = f64::from(dot(&field, &template));
            squares += matched * matched;
            let answer = (matched + (squares / f64::from(trial)).sqrt() * chance.normal()).signum();
            let share = (f64::from(trials) * self.patches.mean_variance() / 3.0).sqrt().recip();
            revcor_core::algebra::add_scaled(&mut sum, answer * share, &weights);
        }
        self.patches.fill(&sum, &mut field);
        field
    }

    pub fn estimate(&self, part: Part, trials: u32, key: Key) -> Vec<f32> {
        self.estimator.image(&self.estimator.fit(&self.z(part, trials, key), None))
    }
}
