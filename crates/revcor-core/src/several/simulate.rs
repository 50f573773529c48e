//! Tasks and simulated observers for the tests and benchmarks of this module.
//!
//! Noise is drawn only along the analysed basis and the observer's templates, which is exact.

use std::f64::consts::{PI, SQRT_2};

use super::space::shifted;
use super::{Categories, Space, Template, Trials};
use crate::algebra::{
    add_scaled, centred, chi_squared_tail, combine, dot, mean_of, project, remainder, scaled, spanning_axes,
};
use crate::observer::Matching;
use crate::random::{Generator, Key};
use crate::{Error, Shape};

const THRESHOLD_ACCURACY: f64 = 0.71;
const MAX_THRESHOLD: f64 = 30.0;

/// Pictures in categories, scaled to a mean energy of 1: the signals of a task, or an observer's templates.
#[derive(Clone, Debug)]
pub struct Patterns {
    /// The size of each picture.
    pub shape: Shape,
    /// The pictures.
    pub pictures: Vec<Vec<f32>>,
    /// The category of each.
    pub categories: Vec<usize>,
}

fn gaussian(x: f64, y: f64, sd: f64) -> f64 {
    libm::exp(-(x * x + y * y) / (2.0 * sd * sd))
}

/// A picture of `value(x, y)`, with x and y from −½ to ½ across it.
fn draw(shape: Shape, value: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let place = |index: usize, size: usize| (index as f64 + 0.5) / size as f64 - 0.5;
    let (width, height) = (shape.width(), shape.height());
    (0..shape.samples()).map(|i| value(place(i % width, width), place(i / width, height))).collect()
}

impl Patterns {
    fn new(shape: Shape, pictures: &[Vec<f64>], categories: Vec<usize>) -> Self {
        let energy =
            pictures.iter().map(|picture| dot(picture, picture)).sum::<f64>() / pictures.len() as f64;
        let normalise = |picture: &Vec<f64>| picture.iter().map(|v| (v / energy.sqrt()) as f32).collect();
        Self { shape, pictures: pictures.iter().map(normalise).collect(), categories }
    }

    /// The paper's four squares, on 8 × 8 cells.
    pub fn squares() -> Self {
        let shape = Shape::grid(8, 8);
        let square = |j| draw(shape, |x, y| f64::from(2 * usize::from(y > 0.0) + usize::from(x > 0.0) == j));
        Self::new(shape, &[0, 1, 2, 3].map(square), vec![0, 0, 1, 1])
    }

    /// The paper's Gabors, on 64 × 64 pixels.
    pub fn gabors() -> Self {
        let shape = Shape::grid(64, 64);
        let gabor = |(cycles, tilt): (f64, f64)| {
            draw(shape, |x, y| gaussian(x, y, 1.0 / 6.0) * libm::cos(SQRT_2 * PI * cycles * (x + tilt * y)))
        };
        Self::new(shape, &[(5.25, 1.0), (5.25, -1.0), (2.1, 1.0), (2.1, -1.0)].map(gabor), vec![0, 0, 1, 1])
    }

    /// L or T against X or V, on 64 × 64 pixels. The strokes overlap, and the energies differ.
    pub fn letters() -> Self {
        let shape = Shape::grid(64, 64);
        let letter = |strokes: [[f64; 4]; 2]| {
            draw(shape, |x, y| {
                let near = |[x0, y0, x1, y1]: [f64; 4]| {
                    let (x, y, dx, dy) = (x / 0.3 - x0, y / 0.3 - y0, x1 - x0, y1 - y0);
                    let along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
                    libm::hypot(x - along * dx, y - along * dy) < 0.2
                };
                f64::from(strokes.into_iter().any(near))
            })
        };
        let strokes = [
            [[-1.0, -1.0, -1.0, 1.0], [-1.0, 1.0, 1.0, 1.0]],
            [[-1.0, -1.0, 1.0, -1.0], [0.0, -1.0, 0.0, 1.0]],
            [[-1.0, -1.0, 1.0, 1.0], [1.0, -1.0, -1.0, 1.0]],
            [[-1.0, -1.0, 0.0, 1.0], [1.0, -1.0, 0.0, 1.0]],
        ];
        Self::new(shape, &strokes.map(letter), vec![0, 0, 1, 1])
    }

    /// Rising against falling sweeps, each high or low, on a spectrogram of 64 × 40 cells.
    pub fn sweeps() -> Self {
        let shape = Shape::grid(64, 40);
        let sweep = |(slope, pitch): (f64, f64)| {
            draw(shape, |x, y| gaussian(0.2 * x, y - pitch - slope * x + 0.4 * x * x, 0.05))
        };
        Self::new(shape, &[(-0.5, -0.1), (-0.3, 0.2), (0.5, -0.15), (0.4, 0.15)].map(sweep), vec![0, 0, 1, 1])
    }

    /// Yes or no: a bump at one of three places on a line of 96 samples, of unequal heights, or a blank.
    pub fn detection() -> Self {
        let shape = Shape::grid(96, 1);
        let bump = |(place, height): (f64, f64)| draw(shape, |x, _| height * gaussian(x - place, 0.0, 0.07));
        Self::new(shape, &[(-0.25, 1.2), (0.0, 1.0), (0.2, 0.8), (0.0, 0.0)].map(bump), vec![0, 0, 0, 1])
    }

    /// Random smooth pictures of 32 × 32 pixels. Like faces, all share a part, as do those of a category.
    pub fn blobs(categories: usize, members: usize, seed: u64) -> Self {
        let shape = Shape::grid(32, 32);
        let mut generator = Key { seed, stream: 0, number: 0 }.generator();
        let mut random = || {
            let blobs = [(); 12].map(|()| [0.2, 0.2, 1.0].map(|sd| sd * generator.normal()));
            let picture =
                draw(shape, |x, y| blobs.iter().map(|b| b[2] * gaussian(x - b[0], y - b[1], 0.05)).sum());
            scaled(&picture, dot(&picture, &picture).sqrt().recip())
        };
        let (common, mut pictures) = (random(), Vec::new());
        for _ in 0..categories {
            let family = random();
            for _ in 0..members {
                let mut picture = random();
                add_scaled(&mut picture, 0.5, &family);
                add_scaled(&mut picture, 1.0, &common);
                pictures.push(picture);
            }
        }
        Self::new(shape, &pictures, (0..categories * members).map(|j| j / members).collect())
    }

    /// The mean picture, with equal weight on each category.
    fn centre(&self) -> Vec<f64> {
        let share = |own: &usize| 1.0 / self.categories.iter().filter(|&other| other == own).count() as f64;
        let shares: Vec<f64> = self.categories.iter().map(share).collect();
        scaled(&combine(&self.pictures, &shares), shares.iter().sum::<f64>().recip())
    }

    fn changed(&self, mut change: impl FnMut(usize, Vec<f64>) -> Vec<f64>) -> Self {
        let pictures: Vec<_> =
            self.pictures.iter().enumerate().map(|(j, p)| change(j, scaled(p, 1.0))).collect();
        Self::new(self.shape, &pictures, self.categories.clone())
    }

    /// Moved right and down by whole pixels.
    pub fn shifted(&self, right: isize, down: isize) -> Self {
        self.changed(|_, picture| shifted(self.shape, &picture, right, down))
    }

    /// Blurred by a Gaussian of `sd` pixels.
    pub fn blurred(&self, sd: f64) -> Self {
        let reach = (3.0 * sd) as isize;
        let along = |picture: Vec<f64>, (right, down): (isize, isize)| {
            let mut sum = vec![0.0; picture.len()];
            for step in -reach..=reach {
                let moved = shifted(self.shape, &picture, step * right, step * down);
                add_scaled(&mut sum, gaussian(step as f64, 0.0, sd), &moved);
            }
            sum
        };
        self.changed(|_, picture| [(1, 0), (0, 1)].into_iter().fold(picture, along))
    }

    /// Seen through a Gaussian window, whose centre and SD are shares of the picture's side.
    pub fn windowed(&self, right: f64, down: f64, sd: f64) -> Self {
        let window = draw(self.shape, |x, y| gaussian(x - right, y - down, sd));
        self.changed(|_, picture| picture.iter().zip(&window).map(|(value, gain)| value * gain).collect())
    }

    /// Each with a random smooth part, unrelated to any signal, of as much energy as an average picture.
    pub fn with_quirks(&self, seed: u64) -> Self {
        let mut generator = Key { seed, stream: 1, number: 0 }.generator();
        self.changed(|_, mut picture| {
            let blobs = [(); 4].map(|()| [0.25, 0.25, 1.0].map(|sd| sd * generator.normal()));
            let quirk =
                draw(self.shape, |x, y| blobs.iter().map(|b| b[2] * gaussian(x - b[0], y - b[1], 0.1)).sum());
            add_scaled(&mut picture, dot(&quirk, &quirk).sqrt().recip(), &quirk);
            picture
        })
    }

    /// With the first member of each category three times as strong as the others.
    pub fn lopsided(&self) -> Self {
        let is_first = |j: usize| !self.categories[..j].contains(&self.categories[j]);
        self.changed(|j, picture| scaled(&picture, if is_first(j) { 3.0 } else { 1.0 }))
    }

    /// The pictures minus their common mean, in the order that best matches `fitted` within categories, and
    /// the mean correlation. `None` unless the numbers of templates in each category agree.
    pub fn matched_to(&self, fitted: &[Template]) -> Option<(Vec<Vec<f64>>, f64)> {
        if !fitted.iter().map(|template| template.category).eq(self.categories.iter().copied()) {
            return None;
        }
        let mut truths = centred(&self.pictures.iter().map(|p| scaled(p, 1.0)).collect::<Vec<_>>());
        let score = |truths: &[Vec<f64>], j: usize, i: usize| correlation(&truths[j], &fitted[i].values);
        // Swapping pairs finds the best order for two members, and a lower bound for more.
        let count = truths.len();
        for (i, j) in (0..3).flat_map(|_| (0..count).flat_map(|i| (0..i).map(move |j| (i, j)))) {
            let better =
                || score(&truths, i, j) + score(&truths, j, i) > score(&truths, i, i) + score(&truths, j, j);
            if self.categories[i] == self.categories[j] && better() {
                truths.swap(i, j);
            }
        }
        let mean = (0..count).map(|j| score(&truths, j, j)).sum::<f64>() / count as f64;
        Some((truths, mean))
    }

    /// The pictures minus their common mean, as if a method had returned them.
    pub fn as_templates(&self) -> Vec<Template> {
        let mean = mean_of(&self.pictures);
        let template = |(picture, &category): (&Vec<f32>, &usize)| {
            let values = picture.iter().zip(&mean).map(|(value, &mean)| value - mean as f32).collect();
            Template { category, values, sd: vec![0.0; mean.len()] }
        };
        self.pictures.iter().zip(&self.categories).map(template).collect()
    }
}

fn correlation(a: &[f64], b: &[f32]) -> f64 {
    let count = a.len() as f64;
    let (sum_a, sum_b) = (a.iter().sum::<f64>(), b.iter().map(|&b| f64::from(b)).sum::<f64>());
    let variances = (dot(a, a) - sum_a * sum_a / count) * (dot(b, b) - sum_b * sum_b / count);
    (dot(a, b) - sum_a * sum_b / count) / variances.sqrt()
}

/// How a simulated observer decides, apart from the templates, and how the contrast is set.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// The decision rule.
    pub rule: Matching,
    /// The internal noise's SD, relative to that of the decision variable within a signal at threshold.
    pub internal_noise: f64,
    /// Whether the internal noise is logistic, not normal.
    pub logistic: bool,
    /// A preference for category 0, in SDs of the decision variable with its internal noise.
    pub bias: f64,
    /// The share of random responses.
    pub lapses: f64,
    /// Whether a 2-down 1-up staircase sets the contrast, from 8 times the threshold.
    pub staircase: bool,
    /// Whether the templates follow each trial's contrast, or stay at the threshold.
    pub knows_contrast: bool,
}

impl Habits {
    /// Internal noise 1, no bias, no lapses and a fixed contrast.
    pub fn plain(rule: Matching) -> Self {
        Self {
            rule,
            internal_noise: 1.0,
            logistic: false,
            bias: 0.0,
            lapses: 0.0,
            staircase: false,
            knows_contrast: true,
        }
    }
}

/// An observer in a task, at the contrast that gives 71% correct without bias and lapses.
#[derive(Clone, Debug)]
pub struct Observer<'a> {
    space: &'a Space,
    habits: Habits,
    categories: Categories,
    /// The templates in the space's basis, extended to hold them.
    templates: Vec<Vec<f64>>,
    /// Each signal's match with each template.
    signal_matches: Vec<Vec<f64>>,
    threshold: f64,
    decision_sd: f64,
}

impl<'a> Observer<'a> {
    /// `space` is that of `signals`.
    ///
    /// # Errors
    /// Fails if the templates do not form categories, or reach 71% correct at no contrast.
    pub fn new(
        space: &'a Space,
        signals: &Patterns,
        templates: &Patterns,
        habits: Habits,
    ) -> Result<Self, Error> {
        let pictures = &templates.pictures;
        let outside = pictures.iter().map(|picture| remainder(space.basis(), scaled(picture, 1.0))).collect();
        let extension = spanning_axes(outside, pictures.len(), 1e-9);
        // The criterion treats the average signal as the average template. Without this, an observer whose
        // templates differ from the signals can give one answer at every contrast.
        let mut offset = templates.centre();
        add_scaled(&mut offset, -1.0, &signals.centre());
        let matches = |signal: &Vec<f32>| {
            let mut seen = offset.clone();
            add_scaled(&mut seen, 1.0, signal);
            project(pictures, &seen)
        };
        let mut observer = Self {
            space,
            habits,
            categories: Categories::new(pictures, &templates.categories)?,
            templates: pictures
                .iter()
                .map(|p| [project(space.basis(), p), project(&extension, p)].concat())
                .collect(),
            signal_matches: signals.pictures.iter().map(matches).collect(),
            threshold: 0.0,
            decision_sd: 0.0,
        };
        observer.find_threshold();
        if observer.threshold > 0.9 * MAX_THRESHOLD {
            return Err(Error::setting("templates", "too unlike the signals", "good for 71% correct"));
        }
        Ok(observer)
    }

    /// The contrast for 71% correct, which for signals of unit energy is their norm in noise SDs.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// Bisection on one set of trials.
    fn find_threshold(&mut self) {
        let (members, count) = (self.space.categories().members(), self.categories.count());
        let axes = spanning_axes(self.templates.clone(), self.templates.len(), 1e-9);
        let templates: Vec<_> = self.templates.iter().map(|template| project(&axes, template)).collect();
        let mut generator = Key { seed: 0, stream: 0, number: 0 }.generator();
        let mut normals = |count: usize| (0..count).map(|_| generator.normal()).collect::<Vec<_>>();
        let repeats = (300_000 / (templates.len() * self.signal_matches.len())).max(50);
        let draws: Vec<Vec<_>> = (self.signal_matches.iter())
            .map(|_| {
                (0..repeats).map(|_| (project(&templates, &normals(axes.len())), normals(count))).collect()
            })
            .collect();

        let (mut low, mut high) = (0.1, MAX_THRESHOLD);
        for _ in 0..11 {
            self.threshold = (low * high).sqrt();
            let evidence: Vec<Vec<_>> = (draws.iter().enumerate())
                .map(|(j, draws)| {
                    draws.iter().map(|draw| self.evidence(draw.0.clone(), j, self.threshold)).collect()
                })
                .collect();
            let variance = |rows: &Vec<Vec<f64>>| {
                let d: Vec<f64> = rows.iter().map(|row| row[0] - row[1]).collect();
                dot(&d, &d) / repeats as f64 - (d.iter().sum::<f64>() / repeats as f64).powi(2)
            };
            self.decision_sd = (evidence.iter().map(variance).sum::<f64>() / evidence.len() as f64).sqrt();
            let mut accuracy = 0.0;
            for (category, j) in
                members.iter().enumerate().flat_map(|(k, all)| all.iter().map(move |&j| (k, j)))
            {
                let trials = evidence[j].iter().zip(&draws[j]);
                let correct = trials.filter(|(row, draw)| self.choose(row, &draw.1) == category).count();
                accuracy += correct as f64 / (repeats * members[category].len() * count) as f64;
            }
            *(if accuracy < THRESHOLD_ACCURACY { &mut low } else { &mut high }) = self.threshold;
        }
    }

    fn evidence(&self, mut noise_matches: Vec<f64>, shown: usize, contrast: f64) -> Vec<f64> {
        add_scaled(&mut noise_matches, contrast, &self.signal_matches[shown]);
        let assumed = if self.habits.knows_contrast { contrast } else { self.threshold };
        let mut evidence = vec![0.0; self.categories.count()];
        self.habits.rule.evidence(&noise_matches, assumed, &self.categories, &mut evidence);
        evidence
    }

    /// `internal` holds a deviate of unit SD for each category.
    fn choose(&self, evidence: &[f64], internal: &[f64]) -> usize {
        let sd = self.habits.internal_noise * self.decision_sd / SQRT_2;
        let value = |k: &usize| evidence[*k] + sd * internal[*k];
        (0..evidence.len()).max_by(|a, b| value(a).total_cmp(&value(b))).unwrap_or(0)
    }

    /// Runs `count` trials. The categories are equally likely, as are the members of each.
    pub fn run(&self, count: usize, generator: &mut Generator) -> Trials<'a> {
        let (space, habits) = (self.space, self.habits);
        let (members, dimensions) = (space.categories().members(), space.basis().len());
        let (noise, shown, contrasts, responses) = Default::default();
        let mut trials = Trials { space, dimensions, noise, shown, contrasts, responses };
        let mut contrast = self.threshold * if habits.staircase { 8.0 } else { 1.0 };
        let (mut noise, mut internal) = (vec![0.0; self.templates[0].len()], vec![0.0; members.len()]);
        let mut streak = 0;
        for _ in 0..count {
            let category = generator.below(members.len());
            let shown = members[category][generator.below(members[category].len())];
            noise.fill_with(|| generator.normal());
            let mut evidence = self.evidence(project(&self.templates, &noise), shown, contrast);
            evidence[0] += habits.bias * self.decision_sd * libm::hypot(1.0, habits.internal_noise);
            // The difference of two Gumbel deviates is logistic.
            let gumbel = |uniform: f64| -libm::log(-libm::log(uniform.max(1e-300))) * 6.0_f64.sqrt() / PI;
            internal
                .fill_with(|| if habits.logistic { gumbel(generator.uniform()) } else { generator.normal() });
            let lapsed = generator.uniform() < habits.lapses;
            let response =
                if lapsed { generator.below(members.len()) } else { self.choose(&evidence, &internal) };
            trials.noise.extend(noise[..dimensions].iter().map(|&value| value as f32));
            trials.shown.push(shown);
            trials.contrasts.push(contrast);
            trials.responses.push(response);
            if habits.staircase {
                streak = if response == category { streak + 1 } else { 0 };
                let step = if streak == 0 {
                    1.2
                } else if streak % 2 == 0 {
                    1.0 / 1.2
                } else {
                    1.0
                };
                contrast = (contrast * step).min(16.0 * self.threshold);
            }
        }
        trials
    }
}

/// The p value of the paper's ratio as a test: does the noise on the square shown matter more than that on
/// its neighbour? For trials of [`Patterns::squares`] only.
pub fn ratio_test(trials: &Trials) -> f64 {
    let signals = trials.space.coordinates();
    let correct: Vec<f64> =
        trials.shown.iter().zip(&trials.responses).map(|(j, &r)| f64::from(j / 2 == r)).collect();
    let accuracy = correct.iter().sum::<f64>() / correct.len() as f64;
    let (mut score, mut variance) = (0.0, 0.0);
    for (i, &shown) in trials.shown.iter().enumerate() {
        let difference = dot(&signals[shown], trials.noise(i)) - dot(&signals[shown ^ 1], trials.noise(i));
        score += (correct[i] - accuracy) * difference;
        variance += 2.0 * (correct[i] - accuracy).powi(2);
    }
    if variance > 0.0 { chi_squared_tail(score * score / variance, 1) } else { 1.0 }
}
