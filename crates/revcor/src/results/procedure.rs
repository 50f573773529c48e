//! How a Bubbles study ran: what the masks gave away and, where asked for, the analysis of Wang et al. (2011).

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use revcor_core::{
    Bubbles, CategoryLeakage, CategoryTrials, Draw, MaskGrid, Mode, NoiseModel, Plane, PlaneKind,
    PlaneSettings, Record, SamplingMethod, TrialPlan, essential_trials,
};

use super::entrant::{Entrant, trials_of};
use super::index::{Index, Scope};
use super::info::StudyInfo;
use super::job::Job;
use super::maps::{MapWriter, Output};
use crate::figure::Paint;
use crate::{Result, Study};

/// One category under one method.
pub(crate) struct CategoryRun {
    pub method: SamplingMethod,
    pub category: Option<u32>,
    pub trials: usize,
    pub accuracy: f64,
    pub bubbles: f64,
    pub trials_to_stop: Option<usize>,
    pub essential_trials: Option<usize>,
    /// The paper's regions.
    pub kept: Vec<i8>,
}

pub(crate) struct SessionRun {
    pub name: String,
    pub stem: String,
    /// The share correct in practice, and whether the participant went on.
    pub practice: Option<(f64, bool)>,
    /// In the order that the methods were run.
    pub outcomes: Vec<CategoryRun>,
}

pub(crate) struct Procedure {
    pub leakages: Vec<(String, CategoryLeakage)>,
    pub settings: Option<PlaneSettings>,
    pub sessions: Vec<SessionRun>,
    /// The planes of everyone's trials.
    pub pooled: BTreeMap<(SamplingMethod, Option<u32>), Plane>,
    /// The planes that were written, and the numbers.
    pub(super) index: Index,
}

/// Each method's trials of the paper's procedure, in the order that the methods were run.
fn by_method(records: &[Record]) -> Vec<(SamplingMethod, Vec<&Record>)> {
    let own: Vec<&Record> =
        records.iter().filter(|record| record.trial.plan.is_none_or(TrialPlan::is_papers)).collect();
    own.chunk_by(|a, b| a.trial.method() == b.trial.method())
        .map(|run| (run[0].trial.method(), run.to_vec()))
        .collect()
}

/// For each method, and for TD's exploiting trials apart: how well the mask alone tells the category.
pub(crate) fn leakages(study: &Study, participants: &[&[Record]]) -> Vec<(String, CategoryLeakage)> {
    let (NoiseModel::Bubbles(bubbles), categories @ 2..) =
        (study.design.noise().model(), study.categories().len())
    else {
        return Vec::new();
    };
    let each = participants.par_iter().flat_map_iter(|records| by_method(records)).flat_map_iter(
        |(method, records)| {
            let all =
                (method.name().to_owned(), CategoryLeakage::new(bubbles, categories, &records, |_| true));
            let exploiting = || {
                CategoryLeakage::new(bubbles, categories, &records, |record| {
                    record.trial.mode() == Some(Mode::Exploit)
                })
            };
            [Some(all), (method == SamplingMethod::Td).then(|| ("td, exploiting".to_owned(), exploiting()))]
                .into_iter()
                .flatten()
        },
    );
    let mut totals = BTreeMap::<String, CategoryLeakage>::new();
    for (name, leakage) in each.collect::<Vec<_>>() {
        let total = totals.entry(name).or_default();
        *total = *total + leakage;
    }
    totals.into_iter().filter(|(_, leakage)| leakage.trials > 0).collect()
}

struct Analyst<'a> {
    study: &'a Study,
    bubbles: &'a Bubbles,
    cells: MaskGrid,
    settings: PlaneSettings,
    region: Vec<bool>,
    background: Vec<bool>,
}

impl Analyst<'_> {
    fn plane(
        &self,
        method: SamplingMethod,
        sums: [Vec<f32>; 2],
        writer: &mut MapWriter<'_>,
        category: Option<u32>,
    ) -> Result<Plane> {
        let kind = if method == SamplingMethod::Td { PlaneKind::Difference } else { self.settings.kind };
        let plane = self.settings.finish(self.bubbles.shape(), kind.of(sums), &self.region, &self.background);
        writer.compare(method.name());
        writer.values("paper_plane", category, &plane.values, Paint::Grey)?;
        writer.z("paper_z", category, &plane.z)?;
        writer.marks("paper_regions", category, &plane.kept).map(|()| plane)
    }

    fn outcome(
        &self,
        method: SamplingMethod,
        records: &[&Record],
        category: Option<u32>,
        writer: &mut MapWriter<'_>,
    ) -> Result<(CategoryRun, [Vec<f32>; 2])> {
        let episodes = self.study.settings.episodes.unwrap_or_default();
        let length = episodes.repeats as usize * self.study.categories().len().max(1);
        let course = CategoryTrials::new(
            records,
            category,
            length,
            (method == SamplingMethod::Td).then_some(episodes),
            false,
        );
        let (sums, trials) = (course.sums(self.bubbles)?, course.records().count());
        let mean = |value: fn(&Record) -> f64| course.records().map(value).sum::<f64>() / trials as f64;
        let outcome = CategoryRun {
            method,
            category,
            trials,
            accuracy: mean(|record| f64::from(record.correct == Some(true))),
            bubbles: mean(|record| f64::from(record.trial.level)),
            trials_to_stop: course.trials_to_stop(),
            essential_trials: essential_trials(
                &course.history(&self.cells),
                &self.cells,
                &self.settings,
                &self.background,
            ),
            kept: self.plane(method, sums.clone(), writer, category)?.kept,
        };
        Ok((outcome, sums))
    }
}

impl Procedure {
    /// `None` unless the study is Bubbles. `everyone` and `stem` name the pooled results and their files.
    pub(super) fn analyse(
        job: Job<'_>,
        entrants: &[Entrant<'_>],
        everyone: &Scope,
        stem: &str,
    ) -> Result<Option<Self>> {
        let Job { study, sink, monitor, .. } = job;
        let NoiseModel::Bubbles(bubbles) = study.design.noise().model() else { return Ok(None) };
        let (leakages, mut index) = (leakages(study, &trials_of(entrants)), Index::default());
        for (name, leakage) in &leakages {
            for (measure, right) in
                [("giveaway_by_count", leakage.by_count), ("giveaway_by_place", leakage.by_place)]
            {
                index.measure(
                    measure,
                    &everyone.of_comparison(Some(name)),
                    right / leakage.trials as f64,
                    None,
                );
            }
        }
        let sessions = entrants.iter().map(|entrant| {
            let practice: Vec<_> =
                entrant.records.iter().filter(|record| record.trial.draw == Draw::Whole).collect();
            let accuracy = practice.iter().filter(|record| record.correct == Some(true)).count() as f64
                / practice.len() as f64;
            let practice =
                (!practice.is_empty()).then_some((accuracy, practice.len() < entrant.records.len()));
            SessionRun {
                name: entrant.participant.name.clone(),
                stem: entrant.stem.clone(),
                practice,
                outcomes: Vec::new(),
            }
        });
        let (settings, sessions) = (study.design.planes, sessions.collect());
        let mut procedure = Self { leakages, settings, sessions, pooled: BTreeMap::new(), index };
        let Some(settings) = settings else { return Ok(Some(procedure)) };
        let cells = study.design.noise().lattice().unwrap_or_else(|| MaskGrid::of_sigma(bubbles));
        let (region, info) = (study.design.options.region_of(bubbles.shape()), StudyInfo::new(study, &[]));
        let analyst = Analyst {
            study,
            bubbles,
            cells,
            settings,
            region,
            background: revcor_core::background(&study.design.signals()),
        };
        let mut totals = BTreeMap::<_, [Vec<f32>; 2]>::new();
        monitor.start("The paper's analysis", entrants.len());
        for (entrant, session) in entrants.iter().zip(&mut procedure.sessions) {
            let (scope, methods) = (entrant.scope(), by_method(&entrant.records));
            let courses = methods.iter().flat_map(|(method, records)| {
                records
                    .iter()
                    .map(|record| record.trial.category)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .map(move |category| (*method, records, category))
            });
            let outcomes = courses.collect::<Vec<_>>().into_par_iter().map(|(method, records, category)| {
                let mut output = Output::new(&info, sink.folder);
                let outcome =
                    analyst.outcome(method, records, category, &mut output.writer(&scope, &entrant.stem))?;
                Ok((outcome, output.index))
            });
            for ((outcome, sums), written) in outcomes.collect::<Result<Vec<_>>>()? {
                let total = totals
                    .entry((outcome.method, outcome.category))
                    .or_insert_with(|| [0, 1].map(|_| vec![0.0; sums[0].len()]));
                total
                    .iter_mut()
                    .flatten()
                    .zip(sums.iter().flatten())
                    .for_each(|(total, value)| *total += value);
                procedure.index.append(&written);
                outcome.list(&scope.of_category(study.category(outcome.category)), &mut procedure.index);
                session.outcomes.push(outcome);
            }
            monitor.advance(1);
        }
        let mut output = Output::new(&info, sink.folder);
        for ((method, category), sums) in totals {
            let plane = analyst.plane(method, sums, &mut output.writer(everyone, stem), category)?;
            procedure.pooled.insert((method, category), plane);
        }
        procedure.index.append(&output.index);
        Ok(Some(procedure))
    }
}

impl CategoryRun {
    fn list(&self, scope: &Scope, index: &mut Index) {
        let values = [
            ("accuracy", Some(self.accuracy)),
            ("bubbles", Some(self.bubbles)),
            ("trials_to_stop", self.trials_to_stop.map(|trials| trials as f64)),
            ("essential_trials", self.essential_trials.map(|trials| trials as f64)),
        ];
        for (name, value) in values {
            value.inspect(|&value| {
                index.measure(name, &scope.of_comparison(Some(self.method.name())), value, None)
            });
        }
    }
}
