//! Sessions under the stopping rule. A run has one person who ignores the noise, and two groups with one template
//! that are stopped at different precisions.

use revcor_core::{DecisionRule, Guesser, Key, PrecisionGauge, Record};

use super::{Row, Section, each, pooled};
use crate::models::stopped::{DESIGNS, Design};
use crate::models::{seed, slices};

const GROUP: u32 = 4;
const BLIND_TRIALS: usize = 200;

fn row(&(name, make, targets, most): &Design) -> Row {
    Row::in_batches(name, move |key, runs| {
        let mut study = make(key);
        study.options.seed = seed(key);
        let (gauge, careless) = (
            PrecisionGauge::new(study.options.clone()),
            DecisionRule { bias: 0.5, repeat: 0.2, ..DecisionRule::default() },
        );
        let gain = if study.task.two_image().is_some() { 0.0 } else { study.staircase.level().recip() };
        let sessions = |key: Key| -> [Vec<Vec<Record>>; 3] {
            let group = |which: usize| {
                let observer = (study.observer.as_ref(), &DecisionRule::default());
                each(key.branch(&which.to_string()), GROUP, |key| {
                    study.session(observer, Some((&gauge, targets[which])), most, key)
                })
            };
            let blind = study.session((&Guesser { gain }, &careless), Some((&gauge, 0.3)), BLIND_TRIALS, key);
            [vec![blind], group(0), group(1)]
        };
        let all = each(key, runs, sessions);
        let first: Vec<&[Record]> = all.iter().take(4).flat_map(|[_, _, late]| slices(late)).collect();
        study.analysed(&first, |analysis| {
            let outcome = |([blind, early, late], run): (&[Vec<Vec<Record>>; 3], u32)| {
                let cells = [early, late].into_iter().zip([0.0, 1.0]);
                let cells = cells
                    .flat_map(|(group, score)| group.iter().map(move |records| vec![(score, &records[..])]));
                let difference = analysis.compare(&[super::one_way(cells)]).unwrap().remove(0);
                vec![
                    Some(blind[0].len() < BLIND_TRIALS),
                    Some(pooled(analysis, blind, key.at(run)).signal_test.found_signal()),
                    study.marks_unused(&pooled(analysis, &early[..1], key.at(run))),
                    study.marks_unused(&pooled(analysis, early, key.at(run))),
                    Some(difference.findings.signal_test.found_signal()),
                ]
            };
            all.iter().zip(0..).map(outcome).collect()
        })
    })
}

pub fn section() -> Section {
    let columns = &[
        "No template: stops early",
        "No template: signal test",
        "False mark: person",
        "False mark: group",
        "Difference",
    ];
    Section::new("Under the stopping rule", columns, DESIGNS.iter().map(row).collect())
}
