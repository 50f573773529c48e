//! A face's texture: a Gaussian process whose usual covariance is the [face filter](crate::estimate::face_filter).
//!
//! The data choose its strength, its grain, the weight of the mirror image, and whether it keeps to the centre. Each such
//! choice predicts eight energies of z: of fine and coarse detail, that a mirror keeps and that it reverses, at the
//! centre and outside. They are taken to be scaled χ² variables, and the choices are averaged by their posterior.

use rayon::prelude::*;

use super::cells::FaceGrid;
use crate::estimate::face_filter::{DETAIL, MIRROR, window, with_half_mirror, with_mirror};
use crate::math::{
    add_scaled, average, confined, dot, log_sum_exp, minus, plus_scaled, rescaled, scale, times,
};
use crate::random::Key;
use crate::space::{BandPass, Blur, Shape};

/// The mirror's weights, with their prior chances. The last is for a turned head or a sideways glance.
const MIRRORS: [(f32, f64); 4] = [(MIRROR, 0.85), (0.4, 0.06), (0.0, 0.06), (-MIRROR, 0.03)];
/// The prior chances that the detail lies everywhere, and that it is blurred by [`COARSE_BLUR`] of the width.
const WIDE: f64 = 0.1;
const COARSE: f64 = 0.1;
const COARSE_BLUR: f64 = 1.0 / 48.0;
/// The strength is the expected squared length of the whitened signal. It is one of so many half octaves from the least.
const LEAST_STRENGTH: f64 = 4.0;
const STRENGTHS: usize = 36;
/// Steps of conjugate gradients towards the posterior mean. The first is the filter itself, and the others take out
/// the echoes of wide patches. More predict no better.
const STEPS: usize = 3;
const EXAMPLES: u32 = 32;
const ENERGIES: usize = 8;

pub(super) struct FaceTexture {
    shape: Shape,
    band: BandPass,
    blur: Blur,
    /// The weights of the cells in the energies at the centre and outside.
    places: [Vec<f32>; 2],
    /// The usual one is first.
    kinds: Vec<Kind>,
    usual_mirror: f32,
    choices: Vec<Choice>,
}

/// A covariance of strength 1, without a mirror.
struct Kind {
    is_coarse: bool,
    /// The detail's variance at each cell, and that of the whole image.
    window: Vec<f32>,
    whole: f32,
    chance: f64,
}

struct Choice {
    kind: usize,
    mirror: f32,
    strength: f32,
    chance: f64,
    /// The mean and the standard deviation of each energy's cube root, which is nearly normal (Wilson & Hilferty 1931).
    roots: [[f64; 2]; ENERGIES],
    /// The sum of the logs of those standard deviations.
    log_width: f64,
}

/// The texture that some data suggest.
#[derive(Default)]
pub(super) struct Style {
    pub strength: f32,
    /// For each kind, how much of it the covariance has: of the image itself, and of its mirror image.
    gains: Vec<[f32; 2]>,
    /// The chance of each kind and mirror.
    chances: Vec<f64>,
}

fn examples<T: Send>(key: Key, example: impl Fn(Key) -> T + Sync) -> Vec<T> {
    (0..EXAMPLES).into_par_iter().map(|number| example(key.at(number))).collect()
}

/// The mean and the standard deviation of each energy.
fn spread(examples: &[[f64; ENERGIES]]) -> [[f64; 2]; ENERGIES] {
    std::array::from_fn(|energy| {
        let moment = |power| average(examples.iter().map(|all| all[energy].powi(power)));
        [moment(1), (moment(2) - moment(1).powi(2)).max(0.0).sqrt()]
    })
}

impl FaceTexture {
    pub fn new(cells: &FaceGrid, is_symmetric: bool, key: Key) -> Self {
        let (shape, mirrors) = (cells.shape(), if is_symmetric { &MIRRORS[..] } else { &[(0.0, 1.0)] });
        let centre = window(shape);
        let outside = centre.iter().map(|weight| (1.0 - weight).powi(4)).collect();
        let mut texture = Self {
            shape,
            band: BandPass::of_faces(shape),
            blur: Blur::new((COARSE_BLUR * shape.width() as f64).max(0.8)),
            places: [centre, outside],
            kinds: Vec::new(),
            usual_mirror: mirrors[0].0,
            choices: Vec::new(),
        };
        // The noise's energies must be known far better than a texture's, because a weak signal adds little to them.
        let noise: Vec<Vec<f32>> = (0..4)
            .flat_map(|batch| examples(key.at(batch).branch("noise"), |key| cells.noise(key)))
            .collect();
        texture.kinds = [(false, false), (false, true), (true, false), (true, true)]
            .map(|(is_coarse, is_wide)| texture.kind(is_coarse, is_wide, &noise[..EXAMPLES as usize]))
            .into();
        let noise = spread(&noise.par_iter().map(|field| texture.energies(field)).collect::<Vec<_>>());
        let mut choices = Vec::new();
        for (index, kind) in texture.kinds.iter().enumerate() {
            let signal =
                spread(&examples(key, |key| texture.energies(&cells.seen(&texture.drawn(kind, key)))));
            for (&(mirror, chance), step) in
                mirrors.iter().flat_map(|mirror| (0..STRENGTHS).map(move |step| (mirror, step)))
            {
                let strength = LEAST_STRENGTH * libm::exp2(step as f64 / 2.0);
                let roots = std::array::from_fn(|energy| {
                    let gain =
                        strength * f64::from(if energy % 2 == 0 { 1.0 + mirror } else { 1.0 - mirror });
                    let [mean, sd] =
                        [0, 1].map(|moment| noise[energy][moment] + gain * signal[energy][moment] + 1e-12);
                    let relative = sd / (3.0 * mean);
                    [1.0 - relative * relative, relative].map(|share| share * libm::cbrt(mean))
                });
                let (chance, log_width) =
                    (kind.chance * chance, roots.iter().map(|[_, sd]| libm::log(*sd)).sum());
                let strength = strength as f32;
                choices.push(Choice { kind: index, mirror, strength, chance, roots, log_width });
            }
        }
        Self { choices, ..texture }
    }

    /// The detail and the whole image share the energy that `noise` has under it, which is 1.
    fn kind(&self, is_coarse: bool, is_wide: bool, noise: &[Vec<f32>]) -> Kind {
        let mut window = if is_wide { vec![1.0; self.shape.samples()] } else { self.places[0].clone() };
        let energies = noise.par_iter().map(|field| {
            let whole = self.grained(is_coarse, field.clone());
            let detail = self.band.of(&whole);
            [dot(&times(&detail, &window), &detail), dot(&whole, &whole)]
        });
        let energies: Vec<[f32; 2]> = energies.collect();
        let gain =
            |term: usize| noise.len() as f32 / energies.iter().map(|both| both[term]).sum::<f32>().max(1e-6);
        scale(&mut window, DETAIL * gain(0));
        let chance = |is_so: bool, chance: f64| if is_so { chance } else { 1.0 - chance };
        let chance = chance(is_coarse, COARSE) * chance(is_wide, WIDE);
        Kind { is_coarse, window, whole: (1.0 - DETAIL) * gain(1), chance }
    }

    fn grained(&self, is_coarse: bool, field: Vec<f32>) -> Vec<f32> {
        if is_coarse { self.blur.of(self.shape, &field) } else { field }
    }

    fn drawn(&self, kind: &Kind, key: Key) -> Vec<f32> {
        let mut white = key.normals(1.0, 2 * self.shape.samples());
        let (detail, whole) = white.split_at_mut(self.shape.samples());
        detail.iter_mut().zip(&kind.window).for_each(|(value, variance)| *value *= variance.sqrt());
        self.grained(kind.is_coarse, plus_scaled(self.band.of(detail), kind.whole.sqrt(), whole))
    }

    /// Fields whose outer products add up to about the covariance that a usual texture of strength 1 gives z.
    pub fn parts(&self, cells: &FaceGrid, key: Key) -> Vec<Vec<f32>> {
        examples(key, |key| {
            let texture = with_half_mirror(self.shape, &self.drawn(&self.kinds[0], key), self.usual_mirror);
            cells.seen(&rescaled(texture, (EXAMPLES as f32).sqrt().recip()))
        })
    }

    /// Those that a mirror keeps come at even places.
    fn energies(&self, z: &[f32]) -> [f64; ENERGIES] {
        let detail = self.band.of(z);
        let coarse = self.blur.local_means(self.shape, &detail);
        let squares = [minus(&detail, &coarse), coarse].map(|detail| {
            let parts = [1.0, -1.0].map(|mirror| with_mirror(self.shape, &detail, 1.0, mirror));
            parts.map(|part| times(&part, &part))
        });
        std::array::from_fn(|energy| {
            dot(&squares[energy / 2 % 2][energy % 2], &self.places[energy / 4]).into()
        })
    }

    /// `others` is the style of people who may be like this one, and has half a say in the prior.
    pub fn style(&self, z: &[f32], others: Option<&Style>) -> Style {
        let found = self.energies(z).map(libm::cbrt);
        let log_posterior = |(index, choice): (usize, &Choice)| {
            let squares =
                found.iter().zip(choice.roots).map(|(root, [mean, sd])| ((root - mean) / sd).powi(2));
            let theirs = others.map_or(0.0, |style| style.chances[index / STRENGTHS]);
            libm::log(choice.chance + theirs) - choice.log_width - 0.5 * squares.sum::<f64>()
        };
        let logs: Vec<f64> = self.choices.iter().enumerate().map(log_posterior).collect();
        let total = log_sum_exp(logs.iter().copied());
        let (gains, chances) = (vec![[0.0; 2]; self.kinds.len()], vec![0.0; logs.len() / STRENGTHS]);
        let mut style = Style { strength: 0.0, gains, chances };
        for (index, log) in logs.into_iter().enumerate().filter(|(_, log)| *log > total - 7.0) {
            let (choice, chance) = (&self.choices[index], libm::exp(log - total));
            let gain = chance as f32 * choice.strength;
            style.chances[index / STRENGTHS] += chance;
            style.strength += gain;
            add_scaled(&mut style.gains[choice.kind], gain, &[1.0, choice.mirror]);
        }
        style
    }

    /// The field times the texture's covariance.
    fn filtered(&self, cells: &FaceGrid, gains: &[[f32; 2]], field: &[f32]) -> Vec<f32> {
        let mut sum = vec![0.0; field.len()];
        for (kind, &[own, mirror]) in self.kinds.iter().zip(gains).filter(|(_, gains)| gains[0] > 0.0) {
            let whole = self.grained(kind.is_coarse, with_mirror(self.shape, field, own, mirror));
            let mut part = self.band.of(&times(&self.band.of(&whole), &kind.window));
            add_scaled(&mut part, kind.whole, &whole);
            add_scaled(&mut sum, 1.0, &self.grained(kind.is_coarse, part));
        }
        confined(sum, &cells.inside)
    }

    /// The field under the filter that weak data get.
    pub fn usual(&self, cells: &FaceGrid, field: &[f32]) -> Vec<f32> {
        self.filtered(cells, &[[1.0, self.usual_mirror]], field)
    }

    /// The texture in `z`, which is `K x` for `(1 + C K) x = z`. That matrix is symmetric in the inner product of `K`.
    pub fn fit(&self, cells: &FaceGrid, style: &Style, mut z: Vec<f32>) -> Vec<f32> {
        let [mut texture, mut direction, mut change] = [(); 3].map(|()| vec![0.0; z.len()]);
        let (ratio, mut last) = (|above: f32, below: f32| if below > 0.0 { above / below } else { 0.0 }, 0.0);
        for _ in 0..STEPS {
            let filtered = self.filtered(cells, &style.gains, &z);
            let size = dot(&z, &filtered);
            let turn = ratio(size, std::mem::replace(&mut last, size));
            for (old, new) in [(&mut direction, &z), (&mut change, &filtered)] {
                scale(old, turn);
                add_scaled(old, 1.0, new);
            }
            let explained = plus_scaled(cells.seen(&change), 1.0, &direction);
            let length = ratio(size, dot(&change, &explained));
            add_scaled(&mut texture, length, &change);
            add_scaled(&mut z, -length, &explained);
        }
        texture
    }
}
