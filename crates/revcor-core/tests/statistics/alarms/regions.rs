//! Bubbles, for observers who use one region. No place far from it may be marked.

use revcor_core::{
    Bubbles, Centre, Draw, Findings, Generator, Key, MaskGrid, Noise, Options, Record, Trial, dot,
};

use super::{Row, Section, Study, pooled};
use crate::models::{bare, square};

pub const SIDE: usize = 48;
const SIGMA: f64 = 3.0;
/// A mark may reach so far from what was used.
const REACH: f64 = 4.0 * SIGMA;

/// Whether a place is in it, given as shares of the width and the height.
pub type Region = fn(f64, f64) -> bool;
pub const SPOT: Region = |x, y| (x - 0.25).hypot(y - 0.3) < 0.07;
pub const EYES: Region = |x, y| ((x - 0.5).abs() - 0.2).hypot(y - 0.3) < 0.1;
pub const THIRD: Region = |_, y| y < 0.33;
pub const MOST: Region = |_, y| y < 0.62;

/// Places one trial's bubbles.
pub type Placing = fn(&mut Generator) -> Vec<Centre>;
pub const TEN: Placing = |chance| anywhere(10, chance);
pub const VARYING: Placing = |chance| anywhere(5 + chance.below(11), chance);
pub const AS_PROBED: Placing =
    |chance| anywhere((33.0 * (0.6 * chance.uniform() - 0.3).exp()).round() as usize, chance);
pub const MIRRORED: Placing = |chance| {
    anywhere(5, chance).into_iter().flat_map(|c| [c, Centre::at(SIDE as u32 - 1 - c.x, c.y)]).collect()
};
pub const HALVES: Placing = |chance| in_one_half(10, chance);

pub fn anywhere(count: usize, chance: &mut Generator) -> Vec<Centre> {
    (0..count).map(|_| Centre::at(chance.below(SIDE) as u32, chance.below(SIDE) as u32)).collect()
}

pub fn in_one_half(count: usize, chance: &mut Generator) -> Vec<Centre> {
    let left = (chance.below(2) * SIDE / 2) as u32;
    anywhere(count, chance).into_iter().map(|centre| Centre::at(left + centre.x / 2, centre.y)).collect()
}

pub fn bubbles() -> Bubbles {
    Bubbles::new(square(SIDE), SIGMA).unwrap()
}

pub fn pixels(region: Region) -> Vec<bool> {
    let share = |pixel: usize| (pixel as f64 + 0.5) / SIDE as f64;
    (0..SIDE * SIDE).map(|pixel| region(share(pixel % SIDE), share(pixel / SIDE))).collect()
}

/// The pixels that lie beyond the reach of a region.
pub fn unused(region: Region) -> Vec<bool> {
    let place = |pixel: usize| [(pixel % SIDE) as f64, (pixel / SIDE) as f64];
    let used: Vec<[f64; 2]> =
        (0..).zip(pixels(region)).filter(|(_, used)| *used).map(|(i, _)| place(i)).collect();
    let is_far =
        |[x, y]: [f64; 2]| used.iter().all(|[u, v]| (x - u).powi(2) + (y - v).powi(2) > REACH * REACH);
    (0..SIDE * SIDE).map(|pixel| is_far(place(pixel))).collect()
}

/// How the outcome follows from the evidence, which has a mean of 0 and a variance of `1 + gain²`.
pub type Answer = fn(Trial, f64, &mut Generator) -> Record;
pub const ACCURACY: Answer = |trial, evidence, _| Record {
    correct: Some(evidence > -0.7),
    value: None,
    ..Record::of_value(trial, 0.0)
};
pub const SCORE: Answer = |trial, evidence, _| Record::of_value(trial, evidence as f32);
pub const TIME: Answer =
    |trial, evidence, _| Record::of_value(trial, (0.6 * (-0.25 * evidence).exp()) as f32);
pub const TIME_WITH_PAUSES: Answer = |trial, evidence, chance| match chance.below(100) {
    0 => Record::of_value(trial, (3.0 + 30.0 * chance.uniform()) as f32),
    _ => TIME(trial, evidence, chance),
};

#[derive(Clone, Copy)]
pub struct Observer {
    pub region: Region,
    /// What one standard deviation of the region's visibility adds to evidence whose noise is 1.
    pub gain: f64,
    pub placing: Placing,
    pub answer: Answer,
    pub trials: usize,
    pub two_sided: bool,
    pub random_count: bool,
}

pub const USUAL: Observer = Observer {
    region: SPOT,
    gain: 0.6,
    placing: TEN,
    answer: ACCURACY,
    trials: 1500,
    two_sided: false,
    random_count: false,
};

/// The visibility of a region through each mask, with a mean of 0 and a variance of 1.
pub fn visibility(region: Region, masks: &[Vec<Centre>]) -> Vec<f64> {
    let (cells, mut buffer) = (MaskGrid::of_sigma(&bubbles()), Vec::new());
    let inside: Vec<f32> = cells.sample(&pixels(region)).into_iter().map(f32::from).collect();
    let seen: Vec<f64> =
        masks.iter().map(|mask| dot(cells.mask(mask, &mut buffer), &inside).into()).collect();
    let mean = seen.iter().sum::<f64>() / seen.len() as f64;
    let sd = (seen.iter().map(|seen| (seen - mean).powi(2)).sum::<f64>() / seen.len() as f64).sqrt();
    seen.iter().map(|seen| (seen - mean) / sd).collect()
}

impl Observer {
    pub fn session(self, key: Key) -> Vec<Record> {
        let mut chance = key.generator();
        let masks: Vec<Vec<Centre>> = (0..self.trials).map(|_| (self.placing)(&mut chance)).collect();
        let record = |(seen, mask): (f64, Vec<Centre>)| {
            let trial = Trial { level: mask.len() as f32, ..bare(Draw::Centres(mask.into())) };
            (self.answer)(trial, self.gain * seen + chance.normal(), &mut chance)
        };
        visibility(self.region, &masks).into_iter().zip(masks).map(record).collect()
    }

    pub(super) fn study(self, people: Vec<Vec<Record>>) -> Study {
        let options =
            Options { two_sided: self.two_sided, random_count: self.random_count, ..Options::default() };
        Study { options, ..Study::new(Noise::from(bubbles()), 0, people) }
    }

    pub fn findings(self, key: Key) -> Findings {
        let study = self.study(vec![self.session(key)]);
        study.analysed(key, |analysis| pooled(analysis, &study.people, key))
    }
}

fn strays(findings: &Findings, unused: &[bool]) -> Vec<Option<bool>> {
    vec![Some(
        findings.maps[0].tested.significant.iter().zip(unused).any(|(&mark, &unused)| unused && mark != 0),
    )]
}

fn row(name: &str, observer: Observer) -> Row {
    let unused = unused(observer.region);
    Row::new(name, move |key| strays(&observer.findings(key), &unused))
}

/// Eight people use the region, and eight do not.
fn difference(name: &str, region: Region) -> Row {
    let (unused, observer) = (unused(region), Observer { region, trials: 300, two_sided: true, ..USUAL });
    Row::new(name, move |key| {
        let person =
            |who: u32| Observer { gain: f64::from(who % 2), ..observer }.session(key.at(who).branch("own"));
        let study = observer.study((0..16).map(person).collect());
        let cell = |(who, records)| vec![(f64::from(who % 2), records)];
        let contrast = super::one_way((0..).zip(study.people.iter().map(Vec::as_slice)).map(cell));
        strays(&study.analysed(key, |analysis| analysis.compare(&[contrast]).unwrap())[0].findings, &unused)
    })
}

pub fn section() -> Section {
    let (misleading, both) = (Observer { gain: -0.6, ..USUAL }, Observer { two_sided: true, ..USUAL });
    let score = Observer { answer: SCORE, gain: 3.0, ..both };
    let probe =
        Observer { answer: SCORE, placing: AS_PROBED, trials: 500, random_count: true, gain: 3.0, ..USUAL };
    let rows = vec![
        row("A spot helps", USUAL),
        row("A spot misleads", misleading),
        row("A spot misleads faintly", Observer { gain: -0.15, ..USUAL }),
        row("Both eyes mislead; the count varies", Observer { region: EYES, placing: VARYING, ..misleading }),
        row("A third of the image misleads", Observer { region: THIRD, gain: -1.0, ..USUAL }),
        row("Two-sided: both eyes help", Observer { region: EYES, ..both }),
        row("Two-sided: a third of the image helps", Observer { region: THIRD, gain: 1.0, ..both }),
        row("Two-sided: a third of the image helps faintly", Observer { region: THIRD, gain: 0.3, ..both }),
        row("Two-sided: a score follows both eyes closely", Observer { region: EYES, ..score }),
        row(
            "Two-sided: a score follows 62% of the image; the count varies",
            Observer { region: MOST, placing: VARYING, ..score },
        ),
        row(
            "Two-sided: both eyes shorten a time; pauses",
            Observer { region: EYES, answer: TIME_WITH_PAUSES, ..both },
        ),
        row("Two-sided: a spot helps; bubbles in one half", Observer { placing: HALVES, ..both }),
        row(
            "Two-sided: both eyes help; mirrored pairs",
            Observer { region: EYES, placing: MIRRORED, ..both },
        ),
        row("`probe`: a spot raises the score", probe),
        row("`probe`: a third of the image lowers it", Observer { region: THIRD, gain: -3.0, ..probe }),
        difference("8 and 8: one group uses both eyes", EYES),
        super::arrays::beside("EEG follows both eyes", EYES, TEN),
        super::arrays::beside("EEG follows 62% of the image; the count varies", MOST, VARYING),
        super::arrays::beside("EEG follows a spot; bubbles in one half", SPOT, HALVES),
    ];
    Section::new("Beside a region of Bubbles", &["An unused place is marked"], rows)
}
