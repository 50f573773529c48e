//! Each term of a factorial model where it has no effect, and the other terms have large ones.

use revcor_core::{Cell, Factor, Factorial, Generator, Key, Record, algebra, terms};

use super::people::FACES;
use super::two_image::in_world;
use super::{Outcome, Row, Section, alarms};
use crate::models::people::{Kind, Person, SEEING, World};

const COLUMNS: &[&str] = &["A", "Its map", "B", "Its map", "A × B", "Its map"];
/// The size of the other terms, as a share of the template that everyone has.
const LARGE: f64 = 0.7;

/// A design of two factors.
#[derive(Clone, Copy)]
struct Design {
    kind: Kind,
    levels: [usize; 2],
    is_within: [bool; 2],
    /// The people in each cell between people, and how much they vary. The lists are repeated as needed.
    people: &'static [usize],
    own: &'static [f64],
    /// Whether they vary in one way alone.
    is_wild: bool,
    /// Whether the second factor is a skewed covariate, which goes with the first.
    has_covariate: bool,
    /// The size of the term that is tested.
    effect: f64,
}

const BETWEEN: Design = Design {
    kind: FACES,
    levels: [2, 2],
    is_within: [false; 2],
    people: &[6],
    own: &[0.5],
    is_wild: false,
    has_covariate: false,
    effect: 0.0,
};
const MIXED: Design = Design { is_within: [false, true], ..BETWEEN };
const WITHIN: Design = Design { is_within: [true; 2], ..BETWEEN };

type Session = Vec<([f64; 2], Vec<Record>)>;

impl Design {
    fn factors(self) -> Vec<Factor> {
        let factor = |which: usize| {
            let is_covariate = self.has_covariate && which == 1;
            Factor {
                levels: if is_covariate { 0 } else { self.levels[which] },
                is_within: self.is_within[which],
                is_covariate,
            }
        };
        vec![factor(0), factor(1)]
    }

    /// Everyone's cells, where term `tested` has the design's effect. Each term changes a place of its own.
    fn sessions(self, world: &World, tested: usize, chance: &mut Generator) -> Vec<Session> {
        let cells = |is_within: bool| {
            let [a, b] =
                [0, 1].map(|which| if self.is_within[which] == is_within { self.levels[which] } else { 1 });
            (0..a * b).map(move |cell| [cell / b, cell % b])
        };
        let mut people = Vec::new();
        for (number, group) in cells(false).enumerate() {
            let own = self.own[number % self.own.len()];
            let person = Person { own, quirks: if self.is_wild { 1 } else { 4 }, ..SEEING };
            for _ in 0..self.people[number % self.people.len()] {
                let usual = world.appeals(person, chance);
                let covariate = (chance.normal() + 0.5 * group[0] as f64).exp() / 2.0;
                let session = cells(true).map(|cell| {
                    let mut values = [0, 1].map(|which| (group[which] + cell[which]) as f64);
                    let mut codes = [0, 1]
                        .map(|which| 2.0 * values[which] / (self.levels[which].max(2) - 1) as f64 - 1.0);
                    if self.has_covariate {
                        (values[1], codes[1]) = (covariate, covariate.min(3.0) - 1.0);
                    }
                    // People also differ in how a condition changes them.
                    let mut appeals = world.appeals(Person { shared: 0.0, own: own / 2.0, ..person }, chance);
                    algebra::add_scaled(&mut appeals, 1.0, &usual);
                    let interaction = if self.has_covariate { 0.0 } else { codes[0] * codes[1] };
                    let effects = [codes[0], codes[1], interaction].into_iter().enumerate();
                    for (term, code) in effects {
                        let size = if term == tested { self.effect } else { LARGE };
                        algebra::add_scaled(&mut appeals, size * code, world.template(term + 2));
                    }
                    (values, appeals)
                });
                people.push(Vec::from_iter(session));
            }
        }
        // Choices saturate, so a large template of any kind would weaken all else in its cell, which is a true effect.
        // Internal noise makes up for that.
        let variance = |appeals: &[f64]| algebra::dot(appeals, appeals) / appeals.len() as f64;
        let most = people.iter().flatten().map(|(_, appeals)| variance(appeals)).fold(0.0, f64::max);
        let mut answers = |(values, mut appeals): ([f64; 2], Vec<f64>)| {
            let spare = (most - variance(&appeals)).sqrt();
            appeals.iter_mut().for_each(|appeal| *appeal += spare * chance.normal());
            (values, world.answers(SEEING, &appeals, chance))
        };
        people.into_iter().map(|cells| cells.into_iter().map(&mut answers).collect()).collect()
    }

    fn row(self, name: &str) -> Row {
        in_world(name, (self.kind, None), move |analysis, world, key: Key| {
            let of_term =
                |(number, term): (usize, Vec<usize>)| {
                    let sessions = self.sessions(world, number, &mut key.at(number as u32).generator());
                    let people = sessions.iter().map(|session| {
                        session
                            .iter()
                            .map(|(values, records)| Cell { values: values.to_vec(), records })
                            .collect()
                    });
                    let contrasts =
                        Factorial { factors: self.factors(), people: people.collect() }.contrasts(&term);
                    let found = analysis.compare(&contrasts).unwrap();
                    assert!(found.iter().all(|difference| difference.findings.across_people.is_some()
                        || difference.p_stimuli > 0.05));
                    alarms(found.iter().map(|difference| &difference.findings))
                };
            let mut outcome: Outcome =
                terms(&self.factors()).into_iter().enumerate().flat_map(of_term).collect();
            outcome.resize(COLUMNS.len(), None);
            outcome
        })
    }
}

pub fn section() -> Section {
    let features = Design { kind: Kind::Features, ..BETWEEN };
    let rows = vec![
        BETWEEN.row("Between, 6 a cell"),
        Design { people: &[6, 6, 12, 12], ..BETWEEN }.row("Between, 6, 6, 12 and 12"),
        Design { people: &[6, 12, 12, 9], own: &[0.75, 0.25, 0.25, 0.75], ..features }
            .row("Between, features: 6, 12, 12 and 9; the small cells vary three times as much"),
        Design { own: &[2.0, 0.0, 0.0, 0.0], is_wild: true, ..features }
            .row("Between, features, 6 a cell: one cell varies strongly in one way"),
        MIXED.row("Mixed, 6 and 6"),
        Design { people: &[6, 18], own: &[0.75, 0.25], ..MIXED }
            .row("Mixed, 6 and 18: the six vary three times as much"),
        Design { levels: [2, 3], people: &[6, 12], kind: Kind::White(16), ..MIXED }
            .row("Mixed, white noise: 6 and 12, with three levels within"),
        WITHIN.row("Within, 6 people"),
        Design { people: &[12], own: &[1.0], kind: Kind::Imported(20), ..WITHIN }
            .row("Within, imported noise: 12 who vary much"),
        Design { levels: [2, 1], people: &[6, 10], has_covariate: true, ..features }
            .row("Features, 6 and 10: B is a skewed covariate that goes with A"),
    ];
    Section::new("Terms of a factorial model", COLUMNS, rows)
}

/// These are true findings, and the rates are power.
pub fn power() -> Section {
    let row = |design: Design, name| Design { effect: 0.35, ..design }.row(name);
    let rows = vec![
        row(BETWEEN, "True terms between, 6 a cell"),
        row(MIXED, "True terms, mixed, 6 and 6"),
        row(WITHIN, "True terms within, 6 people"),
    ];
    Section { has_limit: false, ..Section::new("True terms that are found", COLUMNS, rows) }
}
