//! Observers with one template for each category, who are tested for several.

use revcor_core::{
    ALPHA, Curvature, CurvatureForm, Dataset, DecisionRule, Draw, Gaussian, Key, Matching, Noise, NoiseModel,
    Options, Order, Picture, PrecisionGauge, Record, Sampler, Shape, Signal, Stopping, StoppingTarget, Task,
    TemplateCount, TemplateObserver, TemplateQuestion, Trial, TrialBasis, UniformSampler, dot, examine,
    recover_templates, several_templates, simulate,
};

use super::additive::{pink, subspace};
use super::{Outcome, Row, Section, each};
use crate::models::matcher::{CLIPPED, Display, GAMMA, Habits, Observer, UNEVEN, crowd};
use crate::models::patterns::Patterns;
use crate::models::{Rows, bare, seed, slices, square, staircase};

const FORMS: [CurvatureForm; 2] = [CurvatureForm::Directed, CurvatureForm::Omnibus];
const TRIALS: usize = 300;

fn rejects(test: Option<Curvature>) -> Option<bool> {
    test.map(|test| test.p() <= ALPHA)
}

/// The observer's templates, from the signals and a seed.
type Templates = fn(&Patterns, u64) -> Patterns;

/// Trials are drawn in the space of the signals, without images.
fn in_space(name: &str, signals: Patterns, (templates, habits): (Templates, Habits), trials: usize) -> Row {
    Row::in_batches(name, move |key, runs| {
        let space = TrialBasis::of_signals(&signals.pictures, &signals.categories).unwrap();
        // Some quirks leave an observer unable to do the task.
        let mut observers = (seed(key)..)
            .flat_map(|seed| Observer::new(&space, &signals, &templates(&signals, seed), habits));
        let observer = observers.next().unwrap();
        each(key, runs, |key| {
            let trials = observer.run(trials, &mut key.generator());
            FORMS
                .map(|form| rejects(several_templates(&trials, form).ok()))
                .into_iter()
                .chain([None])
                .collect()
        })
    })
}

fn with_verdict(name: &str, signals: Patterns, habits: Habits, trials: usize) -> Row {
    Row::in_batches(name, move |key, runs| {
        let space = TrialBasis::for_recovery(signals.shape, &signals.pictures, &signals.categories).unwrap();
        let observer = Observer::new(&space, &signals, &signals, habits).unwrap();
        each(key, runs, |key| {
            let trials = observer.run(trials, &mut key.generator());
            let verdict = recover_templates(&[&trials], seed(key)).ok().map(|recovery| recovery.count);
            let tests = FORMS.map(|form| rejects(several_templates(&trials, form).ok()));
            tests
                .into_iter()
                .chain([verdict.map(|verdict| matches!(verdict, TemplateCount::Several { .. }))])
                .collect()
        })
    })
}

/// Twelve unlike people, pooled.
fn of_a_crowd(name: &str, signals: Patterns, display: Option<Display>, trials: usize) -> Row {
    Row::in_batches(name, move |key, runs| {
        let space = TrialBasis::of_signals(&signals.pictures, &signals.categories).unwrap();
        let people =
            crowd(&space, &signals, Habits { display, ..Habits::plain(Matching::Single) }, seed(key));
        each(key, runs, |key| {
            let mut chance = key.generator();
            let trials: Vec<_> = people.iter().map(|person| person.run(trials, &mut chance)).collect();
            let pool = |form| {
                Curvature::pool(&Vec::from_iter(
                    trials.iter().flat_map(|trials| several_templates(trials, form)),
                ))
            };
            FORMS.map(|form| rejects(pool(form))).into_iter().chain([None]).collect()
        })
    })
}

/// Two signals a category, of unit length. They are smooth where samples have neighbours.
fn signals(shape: Shape, key: Key) -> Vec<Vec<f32>> {
    let signal = |key: Key| {
        let mut values = vec![0.0; shape.samples()];
        if shape.is_line() {
            key.fill_normal(1.0, &mut values)
        } else {
            pink(shape.width(), shape.height()).fill(key, &mut values)
        }
        let length = dot(&values, &values).sqrt();
        values.iter().map(|value| value / length).collect()
    };
    each(key.branch("signals"), 4, signal)
}

/// Each run is one participant of a study that goes through the whole examination.
fn examined(noise: &Noise, signals: &[Vec<f32>], people: &[Vec<Record>]) -> Vec<Outcome> {
    let dataset = Dataset { noise, categories: 2, participants: &slices(people) };
    let question = TemplateQuestion { signals, omnibus: false, in_detail: false, seed: 0 };
    let answers = examine(&dataset, &question, &|_| ()).unwrap().each;
    let outcome = |test: Option<Curvature>| {
        let mut outcome = vec![None; 3];
        outcome[usize::from(test.is_some_and(|test| test.z().is_none()))] = rejects(test);
        outcome
    };
    answers.iter().map(|answer| outcome(answer.test.ok())).collect()
}

/// `base` is a contrast everywhere, which may make the stimuli clip.
fn in_noise(name: &str, (noise, base): (Gaussian, f32), stops: bool) -> Row {
    Row::in_batches(name, move |key, runs| {
        let (shape, signals) = (noise.shape(), signals(noise.shape(), key));
        let signal = |(number, values): (u32, &Vec<f32>)| Signal {
            category: number / 2,
            picture: Picture::new(shape, values.clone()),
        };
        let base = Some(Picture::new(shape, vec![base; shape.samples()]));
        let task = Task::new(Noise::from(noise.clone()), 2, (0..).zip(&signals).map(signal).collect(), base)
            .unwrap();
        let model = TemplateObserver::of_signals(&task, &noise, Matching::Single, None).unwrap();
        let habits = DecisionRule { bias: 0.5, lapse: 0.1, ..DecisionRule::default() };
        let gauge = PrecisionGauge::new(Options {
            smoothing: shape.is_line().then(|| vec![0.0]),
            ..Options::default()
        });
        let person = |key: Key| {
            let sampler =
                UniformSampler::new(&task, staircase(0.7, [0.01, 3.0]), Order::Balanced, key).unwrap();
            let (mut sampler, trials): (Box<dyn Sampler>, _) =
                (Box::new(sampler), if stops { 2 * TRIALS } else { TRIALS });
            if stops {
                sampler = Box::new(Stopping::new(
                    sampler,
                    &task,
                    &gauge,
                    StoppingTarget::new(0.9, 40, trials).unwrap(),
                    key,
                ));
            }
            simulate(&task, sampler.as_mut(), &model, &habits, trials, key.branch("observer"), &|_| ())
                .unwrap()
        };
        examined(task.noise(), &signals, &each(key, runs, person))
    })
}

/// Uniform noise from a file, with a bias and contrasts that vary.
fn imported(name: &str, side: usize, knows_signals: bool) -> Row {
    Row::in_batches(name, move |key, runs| {
        let (signals, mut chance, mut rows) = (signals(square(side), key), key.generator(), Vec::new());
        let mut record = |_| {
            let (shown, level) = (chance.below(4), 1.2 + 1.2 * chance.uniform() as f32);
            let index = rows.len() as u32;
            let noise: &Vec<f32> = rows
                .push_mut((0..side * side).map(|_| 12f32.sqrt() * (chance.uniform() as f32 - 0.5)).collect());
            let matches =
                |signal: &Vec<f32>| f64::from(dot(noise, signal) + level * dot(&signals[shown], signal));
            let evidence: f64 =
                signals.iter().zip([-0.5, -0.5, 0.5, 0.5]).map(|(signal, sign)| sign * matches(signal)).sum();
            let (signal, category) = (Some(shown as u32), Some(shown as u32 / 2));
            let trial = Trial { signal, category, level, ..bare(Draw::Row { index, negated: false }) };
            Record::new(trial, u32::from(evidence + 0.3 + chance.normal() > 0.0))
        };
        let people: Vec<Vec<Record>> = (0..runs).map(|_| (0..TRIALS).map(&mut record).collect()).collect();
        let noise = Noise::new(NoiseModel::Imported(Box::new(Rows(square(side), rows))));
        examined(&noise, if knows_signals { &signals } else { &[] }, &people)
    })
}

pub fn section() -> Section {
    let plain = Habits::plain(Matching::Single);
    let messy = Habits::messy(Matching::Single);
    let (same, lopsided, quirky): (Templates, Templates, Templates) =
        (|signals, _| signals.clone(), |signals, _| signals.lopsided(), Patterns::with_quirks);
    let behind = |display, habits| Habits { display: Some(display), ..habits };
    let white = |shape| Gaussian::white(shape, 0.2).unwrap();
    let features = || white(Shape::new(7, 1).unwrap());
    let rows = vec![
        with_verdict("Squares, 150 trials", Patterns::squares(), plain, 150),
        with_verdict("Yes/no, messy, 150 trials", Patterns::detection(), messy, 150),
        in_space("Squares, 30 trials", Patterns::squares(), (same, plain), 30),
        in_space(
            "Squares, no internal noise",
            Patterns::squares(),
            (same, Habits { internal_noise: 0.0, ..plain }),
            TRIALS,
        ),
        in_space(
            "Squares, logistic internal noise",
            Patterns::squares(),
            (same, Habits { logistic: true, ..plain }),
            TRIALS,
        ),
        in_space("Squares, lopsided, messy, 5,000 trials", Patterns::squares(), (lopsided, messy), 5000),
        in_space(
            "Yes/no, messy, blind to the contrast",
            Patterns::detection(),
            (same, Habits { knows_contrast: false, ..messy }),
            TRIALS,
        ),
        in_space("Letters, quirks, messy, 1,000 trials", Patterns::letters(), (quirky, messy), 1000),
        in_space("3 × 2 blobs, quirks, messy", Patterns::blobs(3, 2, 1), (quirky, messy), TRIALS),
        in_space("5 × 10 blobs, lopsided, messy", Patterns::blobs(5, 10, 1), (lopsided, messy), TRIALS),
        of_a_crowd("Squares, a pool of 12 unlike people × 100 trials", Patterns::squares(), None, 100),
        in_noise("Random signals in white noise, messy", (white(square(12)), 0.0), false),
        in_noise("The same in pink noise", (pink(12, 12), 0.0), false),
        in_noise("The same in a subspace", (subspace(12), 0.0), false),
        in_noise("The same with seven features", (features(), 0.0), false),
        in_noise("The same with features, under the stopping rule", (features(), 0.0), true),
        with_verdict(
            "Curve: squares at a gamma of 2.2, 600 trials",
            Patterns::squares(),
            behind(GAMMA, plain),
            600,
        ),
        in_space(
            "Curve: squares at that gamma, lopsided, messy, 4,000 trials",
            Patterns::squares(),
            (lopsided, behind(GAMMA, messy)),
            4000,
        ),
        in_space(
            "Curve: squares clipped on a grey of 235, 4,000 trials",
            Patterns::squares(),
            (same, behind(CLIPPED, plain)),
            4000,
        ),
        in_space(
            "Curve: squares on an uneven base, quirks, messy, 2,000 trials",
            Patterns::squares(),
            (quirky, behind(UNEVEN, messy)),
            2000,
        ),
        in_space(
            "Curve: yes/no at that gamma, 2,000 trials",
            Patterns::detection(),
            (same, behind(GAMMA, plain)),
            2000,
        ),
        of_a_crowd(
            "Curve: squares at that gamma, 12 unlike people × 1,000 trials",
            Patterns::squares(),
            Some(GAMMA),
            1000,
        ),
        in_noise(
            "Curve: random signals in pink noise, clipped on a grey of 20",
            (pink(12, 12), -0.84),
            false,
        ),
        imported("Imported uniform noise, 8 × 8", 8, true),
        imported("The same, signals unknown", 8, false),
        imported("The same, signals unknown, 18 × 18", 18, false),
    ];
    Section::new("Several templates", &["Directed", "Omnibus", "Verdict: several"], rows)
}
