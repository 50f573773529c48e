//! An observer with a template for each category or each member, who is quick enough for many thousand studies.
//!
//! Without a display, noise is drawn only along the analysed basis and the observer's templates, which is exact.

use std::f64::consts::{PI, SQRT_2};

use revcor_core::algebra::{add_scaled, chi_squared_tail, dot, project, remainder, scaled, spanning_axes};
use revcor_core::{Generator, Key, KnownCategories, Matching, ProjectedTrials, Rule, Staircase, TrialBasis};

use super::patterns::Patterns;

const THRESHOLD_ACCURACY: f64 = 0.71;
const MAX_THRESHOLD: f64 = 30.0;

/// A curve from a sample in noise SDs, and its place from 0 to 1.
pub type Display = fn(f32, f32) -> f32;

pub const LINEAR: Display = |value, _| value;
/// Noise with an SD of 0.2 on mid-grey, at a gamma of 2.2.
pub const GAMMA: Display = |value, _| (1.0 + 0.2 * value).clamp(0.0, 2.0).powf(2.2);
/// Noise on a grey of 235.
pub const CLIPPED: Display = |value, _| value.min(0.8);
/// Noise at that gamma, on stripes from nearly black to nearly white.
pub const UNEVEN: Display = |value, place| GAMMA(value + 4.2 * (23.0 * place).sin(), place);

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
    /// What the observer sees of each sample. With one, the tests get the samples, as they do in a study.
    pub display: Option<Display>,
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
            display: None,
        }
    }

    /// With a bias, lapses and a staircase.
    pub fn messy(rule: Matching) -> Self {
        Self { bias: 0.5, lapses: 0.1, staircase: true, ..Self::plain(rule) }
    }
}

/// Trials as [`ProjectedTrials::new`] takes them.
#[derive(Clone, Default)]
pub struct Session {
    pub noise: Vec<f32>,
    /// Empty without a display.
    pub powers: Vec<f32>,
    pub shown: Vec<usize>,
    pub contrasts: Vec<f64>,
    pub responses: Vec<usize>,
}

impl Session {
    pub fn trials(self, space: &TrialBasis) -> Result<ProjectedTrials<'_>, revcor_core::Error> {
        let trials = ProjectedTrials::new(space, self.noise, self.shown, self.contrasts, self.responses)?;
        Ok(if self.powers.is_empty() { trials } else { trials.with_powers(self.powers) })
    }
}

/// An observer in a task, at the contrast that gives 71% correct without bias and lapses.
#[derive(Clone, Debug)]
pub struct Observer<'a> {
    space: &'a TrialBasis,
    habits: Habits,
    categories: KnownCategories,
    /// The templates in the space's basis, extended to hold them.
    templates: Vec<Vec<f64>>,
    /// Each signal's match with each template.
    signal_matches: Vec<Vec<f64>>,
    threshold: f64,
    decision_sd: f64,
    screen: Option<Screen>,
}

/// A display, and what a session on it needs sample by sample.
#[derive(Clone, Debug)]
struct Screen {
    curve: Display,
    /// The observer adapts to each sample's mean in noise, and to the curve's mean slope.
    means: Vec<f32>,
    slope: f32,
    signals: Vec<Vec<f32>>,
    centred_signals: Vec<Vec<f32>>,
    templates: Vec<Vec<f32>>,
}

impl Screen {
    fn new(curve: Display, signals: &Patterns, templates: &Patterns) -> Self {
        let (samples, centre) = (signals.shape.samples(), signals.centre());
        let moment = |sample: usize, power: i32| -> f32 {
            let term = |x: f32| {
                0.1 * (-x * x / 2.0).exp() * x.powi(power) * curve(x, sample as f32 / samples as f32)
            };
            (-40..=40).map(|step| term(step as f32 / 10.0)).sum::<f32>() / (2.0 * PI as f32).sqrt()
        };
        let centred = |signal: &Vec<f32>| {
            signal.iter().zip(&centre).map(|(value, &mean)| value - mean as f32).collect()
        };
        Self {
            curve,
            means: (0..samples).map(|sample| moment(sample, 0)).collect(),
            slope: (0..samples).map(|sample| moment(sample, 1)).sum::<f32>() / samples as f32,
            signals: signals.pictures.clone(),
            centred_signals: signals.pictures.iter().map(centred).collect(),
            templates: templates.pictures.clone(),
        }
    }

    /// Each template's match with what is seen, less that with the signal as drawn.
    fn matches(&self, noise: &[f32], shown: usize, contrast: f32) -> Vec<f64> {
        let seen = |(sample, signal): (usize, &f32)| {
            let seen = (self.curve)(noise[sample] + contrast * signal, sample as f32 / noise.len() as f32);
            (seen - self.means[sample]) / self.slope - contrast * signal
        };
        let seen: Vec<f32> = self.signals[shown].iter().enumerate().map(seen).collect();
        self.templates.iter().map(|template| revcor_core::dot(template, &seen).into()).collect()
    }
}

impl<'a> Observer<'a> {
    /// `space` is that of `signals`.
    ///
    /// # Errors
    /// Fails if the templates do not form categories, or reach 71% correct at no contrast.
    pub fn new(
        space: &'a TrialBasis,
        signals: &Patterns,
        templates: &Patterns,
        habits: Habits,
    ) -> Result<Self, Box<dyn std::error::Error>> {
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
            categories: KnownCategories::new(pictures, &templates.categories)?,
            templates: pictures
                .iter()
                .map(|p| [project(space.basis(), p), project(&extension, p)].concat())
                .collect(),
            signal_matches: signals.pictures.iter().map(matches).collect(),
            threshold: 0.0,
            decision_sd: 0.0,
            screen: habits.display.map(|curve| Screen::new(curve, signals, templates)),
        };
        observer.find_threshold();
        if observer.threshold > 0.9 * MAX_THRESHOLD {
            return Err("the templates are too unlike the signals for 71% correct".into());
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
    pub fn run(&self, count: usize, generator: &mut Generator) -> ProjectedTrials<'a> {
        self.session(count, generator).trials(self.space).unwrap()
    }

    pub fn session(&self, count: usize, generator: &mut Generator) -> Session {
        let (space, habits) = (self.space, self.habits);
        let (members, dimensions) = (space.categories().members(), space.basis().len());
        let (mut trials, step) = (Session::default(), libm::log(1.2));
        let staircase = if habits.staircase {
            Staircase::new(
                Rule::UpDown { down: 2 },
                8.0 * self.threshold,
                [1e-6, 16.0 * self.threshold],
                step,
                step,
            )
        } else {
            Staircase::fixed(self.threshold)
        };
        let mut staircase = staircase.unwrap();
        let (mut noise, mut internal) = (vec![0.0; self.templates[0].len()], vec![0.0; members.len()]);
        let screen = self
            .screen
            .as_ref()
            .map(|screen| (screen, Key::named(generator.below(1 << 30) as u64, "fields")));
        for trial in 0..count as u32 {
            let contrast = staircase.level();
            let category = generator.below(members.len());
            let shown = members[category][generator.below(members[category].len())];
            let matches = if let Some((screen, key)) = screen {
                let mut field = vec![0.0; screen.means.len()];
                key.at(trial).fill_normal(1.0, &mut field);
                trials.noise.extend(space.basis().iter().map(|vector| revcor_core::dot(vector, &field)));
                trials.powers.extend(space.powers(&field, contrast as f32, &screen.centred_signals[shown]));
                screen.matches(&field, shown, contrast as f32)
            } else {
                noise.fill_with(|| generator.normal());
                trials.noise.extend(noise[..dimensions].iter().map(|&value| value as f32));
                project(&self.templates, &noise)
            };
            let mut evidence = self.evidence(matches, shown, contrast);
            evidence[0] += habits.bias * self.decision_sd * libm::hypot(1.0, habits.internal_noise);
            // The difference of two Gumbel deviates is logistic.
            let gumbel = |uniform: f64| -libm::log(-libm::log(uniform.max(1e-300))) * 6.0_f64.sqrt() / PI;
            internal
                .fill_with(|| if habits.logistic { gumbel(generator.uniform()) } else { generator.normal() });
            let lapsed = generator.uniform() < habits.lapses;
            let response =
                if lapsed { generator.below(members.len()) } else { self.choose(&evidence, &internal) };
            trials.shown.push(shown);
            trials.contrasts.push(contrast);
            trials.responses.push(response);
            staircase.update(response == category);
        }
        trials
    }
}

/// The p value of the paper's ratio as a test: does the noise on the square shown matter more than that on
/// its neighbour? For trials of [`Patterns::squares`] only.
pub fn ratio_test(space: &TrialBasis, trials: &Session) -> f64 {
    let signals = space.coordinates();
    let correct: Vec<f64> =
        trials.shown.iter().zip(&trials.responses).map(|(j, &r)| f64::from(j / 2 == r)).collect();
    let accuracy = correct.iter().sum::<f64>() / correct.len() as f64;
    let (mut score, mut variance) = (0.0, 0.0);
    for (i, (&shown, noise)) in trials.shown.iter().zip(trials.noise.chunks(space.basis().len())).enumerate()
    {
        let difference = dot(&signals[shown], noise) - dot(&signals[shown ^ 1], noise);
        score += (correct[i] - accuracy) * difference;
        variance += 2.0 * (correct[i] - accuracy).powi(2);
    }
    if variance > 0.0 { chi_squared_tail(score * score / variance, 1) } else { 1.0 }
}

/// Twelve people who differ in template, internal noise, bias and lapses.
pub fn crowd<'a>(space: &'a TrialBasis, signals: &Patterns, usual: Habits, seed: u64) -> Vec<Observer<'a>> {
    let person = |index: u64| {
        let habits = Habits {
            internal_noise: 0.5 + 0.1 * index as f64,
            bias: 0.3 * (index % 4) as f64 - 0.2,
            lapses: 0.05 * (index % 3) as f64,
            staircase: true,
            ..usual
        };
        // Some quirks leave an observer unable to do the task at any contrast.
        let quirks = (0..20).map(|attempt| signals.with_quirks(1000 * seed + 20 * index + attempt));
        let mut able = quirks.flat_map(|templates| Observer::new(space, signals, &templates, habits));
        able.next().expect("some observer reaches threshold")
    };
    (0..12).map(person).collect()
}
