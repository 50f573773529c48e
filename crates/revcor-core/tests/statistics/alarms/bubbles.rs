//! Bubbles, for people to whom it does not matter where they fall.

use revcor_core::{
    Bubbles, Centre, DecisionRule, Draw, EpisodeSampler, Episodes, Generator, Key, Noise, Options, Record,
    SamplingMethod, Shape, Trial,
};

use super::additive::{disc, heavy_tailed};
use super::regions::{HALVES, MIRRORED, Observer, TIME_WITH_PAUSES, USUAL, anywhere, in_one_half};
use super::{SIGNAL, Section, Study, alone};
use crate::models::{answered, bare, blank_task, blind, uniform};

const TRIALS: usize = 300;
pub const CATEGORIES: usize = 3;

/// The chance of a right answer from the bubble count and the trial's number.
type Accuracy = fn(f64, f64, &mut Generator) -> f64;

pub fn plain() -> Bubbles {
    Bubbles::new(Shape::new(40, 50).unwrap(), 5.0).unwrap()
}

pub fn by_count(count: f64, needed: f64) -> f64 {
    1.0 - 0.8 * (-count / needed).exp()
}

fn modelled(key: Key, bubbles: Bubbles, categories: usize, observer: (f64, DecisionRule)) -> Study {
    let records = blind(&blank_task(Noise::from(bubbles.clone()), categories), observer, TRIALS, key);
    Study::new(Noise::from(bubbles), categories, vec![records])
}

fn at_ceiling(key: Key) -> Study {
    let task = blank_task(Noise::from(plain()), CATEGORIES);
    let right = |trial: &Trial, _, _: &mut Generator| {
        by_count(f64::from(trial.level), if trial.category == Some(0) { 0.5 } else { 5.0 })
    };
    Study::new(Noise::from(plain()), CATEGORIES, vec![answered(&mut uniform(&task, key), 600, key, right)])
}

pub fn episodes() -> Episodes {
    Episodes { beta: 625.0 / 9.0, start: 6, ..Episodes::default() }
}

/// All trials of a session that is long enough for TD to exploit and to stop.
pub fn session(key: Key, method: SamplingMethod, right: Accuracy) -> Vec<Record> {
    let task = blank_task(Noise::from(plain().placed(5, None).unwrap()), CATEGORIES);
    let extra = uniform(&task, key.branch("extra"));
    let mut sampler = EpisodeSampler::new(&task, method, episodes(), extra, key).unwrap();
    let trials = if method == SamplingMethod::Td { 3000 } else { 600 };
    answered(&mut sampler, trials, key, |trial, number, chance| right(trial.level.into(), number, chance))
}

fn in_episodes(key: Key, method: SamplingMethod, right: Accuracy) -> Study {
    let mut records = session(key, method, right);
    records.retain(|record| record.trial.is_testable());
    Study::new(Noise::from(plain().placed(5, None).unwrap()), CATEGORIES, vec![records])
}

/// Bubbles that fall in a disc, which moves with the category. Accuracy depends on their number, on the
/// category and on practice. Everyone sees the same masks.
fn confined(key: Key, categories: usize, people: u32) -> Study {
    let discs =
        [15.0, 33.0].map(|y| plain().placed(1, Some(&disc(plain().shape(), [17.0, y], 13.0))).unwrap());
    let person = |person: u32| {
        let (mut design, mut chance) = (key.generator(), key.branch("answers").at(person).generator());
        let record = |number: usize| {
            let count = (6.0 * (0.5 * design.normal()).exp()).round();
            let category = design.below(categories.max(1));
            let centres = discs[category].draw(key.branch("masks").at(number as u32), count as usize);
            let needed = 3.0 + 6.0 * category as f64 + 15.0 * (-(number as f64) / 100.0).exp();
            let correct = Some(chance.uniform() < by_count(count, needed));
            let category = (categories > 0).then_some(category as u32);
            let trial = Trial { category, level: count as f32, ..bare(Draw::Centres(centres)) };
            Record { trial, response: None, value: None, correct, seconds: None }
        };
        (0..TRIALS).map(record).collect()
    };
    Study::new(Noise::from(plain()), categories, (0..people).map(person).collect())
}

/// Scores of dense masks on one image.
fn probed(key: Key) -> Study {
    let (bubbles, mut chance) = (Bubbles::new(Shape::new(48, 48).unwrap(), 3.0).unwrap(), key.generator());
    let record = |number: u32| {
        let draw = Draw::Centres(bubbles.draw(key.branch("masks").at(number), 33));
        let trial = Trial { signal: Some(0), category: Some(0), level: 33.0, ..bare(draw) };
        Record::of_value(trial, heavy_tailed(&mut chance) as f32)
    };
    let records = (0..100).map(record).collect();
    two_sided(Study::new(Noise::from(bubbles), 1, vec![records]))
}

fn two_sided(study: Study) -> Study {
    Study { options: Options { two_sided: true, ..Options::default() }, ..study }
}

pub fn section() -> Section {
    let usual = DecisionRule::default();
    let modelled_row = |name, categories, gain, habits| {
        alone(name, move |key| modelled(key, plain(), categories, (gain, habits)))
    };
    let td = |name, right: Accuracy| alone(name, move |key| in_episodes(key, SamplingMethod::Td, right));
    let idle = Observer { gain: 0.0, trials: TRIALS, ..USUAL };
    let imported =
        |name, observer: Observer| alone(name, move |key| observer.study(vec![observer.session(key)]));
    let clustered = |chance: &mut Generator| {
        let middle = anywhere(1, chance)[0];
        let near = |c: Centre| Centre::at((2 * middle.x + c.x) / 3, (2 * middle.y + c.y) / 3);
        anywhere(8, chance).into_iter().map(near).collect()
    };
    let spreading = Observer {
        placing: |chance| in_one_half(2 + chance.below(30), chance),
        answer: |trial, noise, _| Record::of_value(trial.clone(), trial.level.sqrt() * (2.0 + noise as f32)),
        ..idle
    };
    let rows = vec![
        modelled_row("Biased", 3, 0.0, DecisionRule { bias: 1.0, ..usual }),
        modelled_row("Pressing in runs", 2, 0.2, DecisionRule { repeat: 0.4, ..usual }),
        modelled_row("Drifting and learning", 3, 0.2, DecisionRule { drift: 1.0, learning: 2.0, ..usual }),
        modelled_row("Five categories, helped by the count", 5, 0.2, usual),
        alone("One category at ceiling, helped by the count", at_ceiling),
        alone("Two-sided, in a mask", move |key| {
            let mut study = two_sided(modelled(key, plain(), 2, (0.2, usual)));
            study.options.region = Some(disc(plain().shape(), [20.0, 25.0], 16.0));
            study
        }),
        alone("Three bands, helped by the count", move |key| {
            let banded = Bubbles::new(Shape::new(28, 36).unwrap(), 3.0).unwrap().in_bands(3).unwrap();
            modelled(key, banded, 2, (0.2, usual))
        }),
        alone("`probe`: 100 scores with heavy tails, dense masks", probed),
        alone("Classic: helped by the count", |key| {
            in_episodes(key, SamplingMethod::Classic, |count, _, _| by_count(count, 5.0))
        }),
        td("TD: right on 75% of trials", |_, _, _| 0.75),
        td("TD: helped by a jittered count", |count, _, chance| {
            by_count(count * (0.5 * chance.normal()).exp(), 5.0)
        }),
        td("TD: learning, helped by the count", |count, trial, _| {
            by_count(count, 3.0 + 12.0 * (-trial / 300.0).exp())
        }),
        alone("Imported: confined to a region, no mask, jittered count", |key| confined(key, 0, 1)),
        alone("Imported: a region for each category", |key| confined(key, 2, 1)),
        alone("Imported: six people share masks and habits", |key| confined(key, 0, 6)),
        imported("Imported: mirrored pairs", Observer { placing: MIRRORED, ..idle }),
        imported("Imported: one half of the image on each trial", Observer { placing: HALVES, ..idle }),
        imported("Imported: one cluster on each trial", Observer { placing: clustered, ..idle }),
        imported("Imported: one half, and a score whose mean and spread follow the count", spreading),
        imported("Imported: only 20 trials", Observer { trials: 20, ..idle }),
        imported(
            "Imported: response times with pauses",
            Observer { answer: TIME_WITH_PAUSES, two_sided: true, ..idle },
        ),
    ];
    Section::new("Bubbles", SIGNAL, rows)
}
