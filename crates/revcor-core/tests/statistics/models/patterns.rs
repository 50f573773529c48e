//! Signals and templates for the question of one template or several.

use std::f64::consts::{PI, SQRT_2};

use revcor_core::algebra::{add_scaled, centred, combine, dot, mean_of, scaled};
use revcor_core::{Key, RecoveredTemplate, Shape, correlation, shifted};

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
        let shape = Shape::new(8, 8).unwrap();
        let square = |j| draw(shape, |x, y| f64::from(2 * usize::from(y > 0.0) + usize::from(x > 0.0) == j));
        Self::new(shape, &[0, 1, 2, 3].map(square), vec![0, 0, 1, 1])
    }

    /// The paper's Gabors, on 64 × 64 pixels.
    pub fn gabors() -> Self {
        let shape = Shape::new(64, 64).unwrap();
        let gabor = |(cycles, tilt): (f64, f64)| {
            draw(shape, |x, y| gaussian(x, y, 1.0 / 6.0) * libm::cos(SQRT_2 * PI * cycles * (x + tilt * y)))
        };
        Self::new(shape, &[(5.25, 1.0), (5.25, -1.0), (2.1, 1.0), (2.1, -1.0)].map(gabor), vec![0, 0, 1, 1])
    }

    /// L or T against X or V, on 64 × 64 pixels. The strokes overlap, and the energies differ.
    pub fn letters() -> Self {
        let shape = Shape::new(64, 64).unwrap();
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
        let shape = Shape::new(64, 40).unwrap();
        let sweep = |(slope, pitch): (f64, f64)| {
            draw(shape, |x, y| gaussian(0.2 * x, y - pitch - slope * x + 0.4 * x * x, 0.05))
        };
        Self::new(shape, &[(-0.5, -0.1), (-0.3, 0.2), (0.5, -0.15), (0.4, 0.15)].map(sweep), vec![0, 0, 1, 1])
    }

    /// Yes or no: a bump at one of three places on a line of 96 samples, of unequal heights, or a blank.
    pub fn detection() -> Self {
        let shape = Shape::new(96, 1).unwrap();
        let bump = |(place, height): (f64, f64)| draw(shape, |x, _| height * gaussian(x - place, 0.0, 0.07));
        Self::new(shape, &[(-0.25, 1.2), (0.0, 1.0), (0.2, 0.8), (0.0, 0.0)].map(bump), vec![0, 0, 0, 1])
    }

    /// Random smooth pictures of 32 × 32 pixels. Like faces, all share a part, as do those of a category.
    pub fn blobs(categories: usize, members: usize, seed: u64) -> Self {
        let shape = Shape::new(32, 32).unwrap();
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
    pub fn centre(&self) -> Vec<f64> {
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
    pub fn matched_to(&self, fitted: &[RecoveredTemplate]) -> Option<(Vec<Vec<f64>>, f64)> {
        if !fitted.iter().map(|template| template.category).eq(self.categories.iter().copied()) {
            return None;
        }
        let mut truths = centred(&self.pictures.iter().map(|p| scaled(p, 1.0)).collect::<Vec<_>>());
        let score = |truths: &[Vec<f64>], j: usize, i: usize| {
            correlation(&Vec::from_iter(truths[j].iter().map(|&value| value as f32)), &fitted[i].values)
        };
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
    pub fn as_templates(&self) -> Vec<RecoveredTemplate> {
        let mean = mean_of(&self.pictures);
        let template = |(picture, &category): (&Vec<f32>, &usize)| {
            let values = picture.iter().zip(&mean).map(|(value, &mean)| value - mean as f32).collect();
            RecoveredTemplate { category, values, sd: vec![0.0; mean.len()] }
        };
        self.pictures.iter().zip(&self.categories).map(template).collect()
    }
}
