//! How a Bubbles study ran: what the masks gave away and, where asked for, the analysis of Wang et al. (2011).

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use revcor_core::bubbles::{Course, Giveaway, Plane, PlaneKind, PlaneSettings, essential_trials};
use revcor_core::design::{Method, Mode, Plan, Record};
use revcor_core::noise::{Bubbles, Cells, Draw, Noise};

use super::folder::ResultsFolder;
use super::index::{Index, MeasureEntry, Scope};
use super::maps::{MapWriter, Z_LIMIT};
use super::roster::Entrant;
use crate::figure::Paint;
use crate::{Monitor, Result, Study};

/// One category under one method.
pub(crate) struct Outcome {
    pub method: Method,
    pub category: Option<u32>,
    pub trials: usize,
    pub accuracy: f64,
    pub bubbles: f64,
    pub trials_to_stop: Option<usize>,
    pub essential_trials: Option<usize>,
    /// The paper's regions.
    pub kept: Vec<i8>,
}

pub(crate) struct Session {
    pub name: String,
    pub stem: String,
    /// The share correct in practice, and whether the participant went on.
    pub practice: Option<(f64, bool)>,
    /// In the order that the methods were run.
    pub outcomes: Vec<Outcome>,
}

pub(crate) struct Procedure {
    pub giveaways: Vec<(String, Giveaway)>,
    pub settings: Option<PlaneSettings>,
    pub sessions: Vec<Session>,
    /// The planes of everyone's trials.
    pub pooled: BTreeMap<(Method, Option<u32>), Plane>,
}

/// Each method's trials of the paper's procedure, in the order that the methods were run.
fn by_method(records: &[Record]) -> Vec<(Method, Vec<&Record>)> {
    let own: Vec<&Record> =
        records.iter().filter(|record| record.trial.plan.is_none_or(Plan::is_papers)).collect();
    own.chunk_by(|a, b| a.trial.method() == b.trial.method())
        .map(|run| (run[0].trial.method(), run.to_vec()))
        .collect()
}

/// For each method, and for TD's exploiting trials apart: how well the mask alone tells the category.
pub(crate) fn giveaways(study: &Study, participants: &[&[Record]]) -> Vec<(String, Giveaway)> {
    let (Noise::Bubbles(bubbles), categories @ 2..) = (study.design.noise(), study.categories().len()) else {
        return Vec::new();
    };
    let each = participants.par_iter().flat_map_iter(|records| by_method(records)).flat_map_iter(
        |(method, records)| {
            let all = (method.name().to_owned(), Giveaway::new(bubbles, categories, &records, |_| true));
            let exploiting = || {
                Giveaway::new(bubbles, categories, &records, |record| {
                    record.trial.mode() == Some(Mode::Exploit)
                })
            };
            [Some(all), (method == Method::Td).then(|| ("td, exploiting".to_owned(), exploiting()))]
                .into_iter()
                .flatten()
        },
    );
    let mut totals = BTreeMap::<String, Giveaway>::new();
    for (name, giveaway) in each.collect::<Vec<_>>() {
        let total = totals.entry(name).or_default();
        *total = *total + giveaway;
    }
    totals.into_iter().filter(|(_, giveaway)| giveaway.trials > 0).collect()
}

struct Analyst<'a> {
    study: &'a Study,
    bubbles: &'a Bubbles,
    cells: Cells,
    settings: PlaneSettings,
    region: Vec<bool>,
}

impl Analyst<'_> {
    fn plane(
        &self,
        method: Method,
        sums: [Vec<f32>; 2],
        writer: &mut MapWriter<'_>,
        category: Option<u32>,
    ) -> Result<Plane> {
        let kind = if method == Method::Td { PlaneKind::Difference } else { self.settings.kind };
        let plane = self.settings.finish(self.bubbles.shape(), kind.of(sums), &self.region);
        writer.compare(method.name());
        writer.values("paper_plane", category, &plane.values, Paint::Grey, None)?;
        writer.values("paper_z", category, &plane.z, Paint::Diverging, Some(Z_LIMIT))?;
        writer.marks("paper_regions", category, &plane.kept).map(|()| plane)
    }

    fn outcome(
        &self,
        method: Method,
        records: &[&Record],
        category: Option<u32>,
        writer: &mut MapWriter<'_>,
    ) -> Result<(Outcome, [Vec<f32>; 2])> {
        let episodes = self.study.settings.episodes.unwrap_or_default();
        let length = episodes.repeats as usize * self.study.categories().len().max(1);
        let course =
            Course::new(records, category, length, (method == Method::Td).then_some(episodes), false);
        let (sums, trials) = (course.sums(self.bubbles)?, course.records().count());
        let mean = |value: fn(&Record) -> f64| course.records().map(value).sum::<f64>() / trials as f64;
        let outcome = Outcome {
            method,
            category,
            trials,
            accuracy: mean(|record| f64::from(record.correct == Some(true))),
            bubbles: mean(|record| f64::from(record.trial.level)),
            trials_to_stop: course.trials_to_stop(),
            essential_trials: essential_trials(&course.history(&self.cells), &self.cells, &self.settings),
            kept: self.plane(method, sums.clone(), writer, category)?.kept,
        };
        Ok((outcome, sums))
    }
}

impl Procedure {
    /// `None` unless the study is Bubbles. `everyone` names the pooled results and their files.
    pub fn analyse(
        study: &Study,
        entrants: &[Entrant<'_>],
        everyone: (&Scope, &str),
        (folder, index): (&ResultsFolder, &mut Index),
        monitor: &dyn Monitor,
    ) -> Result<Option<Self>> {
        let Noise::Bubbles(bubbles) = study.design.noise() else { return Ok(None) };
        let giveaways =
            giveaways(study, &entrants.iter().map(|entrant| entrant.records.as_slice()).collect::<Vec<_>>());
        for (name, giveaway) in &giveaways {
            for (measure, right) in
                [("giveaway_by_count", giveaway.by_count), ("giveaway_by_place", giveaway.by_place)]
            {
                let scope = Scope { comparison: Some(name.clone()), ..everyone.0.clone() };
                index.measures.push(MeasureEntry {
                    name: measure,
                    scope,
                    value: right / giveaway.trials as f64,
                    sd: None,
                });
            }
        }
        let sessions = entrants.iter().map(|entrant| {
            let practice: Vec<_> =
                entrant.records.iter().filter(|record| record.trial.draw == Draw::Whole).collect();
            let accuracy = practice.iter().filter(|record| record.correct == Some(true)).count() as f64
                / practice.len() as f64;
            let practice =
                (!practice.is_empty()).then_some((accuracy, practice.len() < entrant.records.len()));
            Session {
                name: entrant.participant.name.clone(),
                stem: entrant.stem.clone(),
                practice,
                outcomes: Vec::new(),
            }
        });
        let mut procedure = Self {
            giveaways,
            settings: study.design.planes,
            sessions: sessions.collect(),
            pooled: BTreeMap::new(),
        };
        let Some(settings) = procedure.settings else { return Ok(Some(procedure)) };

        let cells = if bubbles.spacing() > 1 {
            Cells::new(bubbles, bubbles.spacing())
        } else {
            Cells::of_sigma(bubbles)
        };
        let region =
            study.design.options.region.clone().unwrap_or_else(|| vec![true; bubbles.shape().samples()]);
        let analyst = Analyst { study, bubbles, cells, settings, region };
        let mut totals = BTreeMap::<_, [Vec<f32>; 2]>::new();
        monitor.start("The paper's analysis", entrants.len());
        for (entrant, session) in entrants.iter().zip(&mut procedure.sessions) {
            let (scope, methods) =
                (Scope::new(everyone.0.source, Some(&session.name)), by_method(&entrant.records));
            let courses = methods.iter().flat_map(|(method, records)| {
                records
                    .iter()
                    .map(|record| record.trial.category)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .map(move |category| (*method, records, category))
            });
            let outcomes = courses.collect::<Vec<_>>().into_par_iter().map(|(method, records, category)| {
                let mut writer = MapWriter::new(study, folder, scope.clone(), &entrant.stem);
                analyst
                    .outcome(method, records, category, &mut writer)
                    .map(|outcome| (outcome, writer.entries))
            });
            for ((outcome, sums), maps) in outcomes.collect::<Result<Vec<_>>>()? {
                let total = totals
                    .entry((outcome.method, outcome.category))
                    .or_insert_with(|| [0, 1].map(|_| vec![0.0; sums[0].len()]));
                total
                    .iter_mut()
                    .flatten()
                    .zip(sums.iter().flatten())
                    .for_each(|(total, value)| *total += value);
                index.maps.extend(maps);
                index.measures.extend(outcome.measures(study, &scope));
                session.outcomes.push(outcome);
            }
            monitor.advance(1);
        }
        for ((method, category), sums) in totals {
            let mut writer = MapWriter::new(study, folder, everyone.0.clone(), everyone.1);
            procedure.pooled.insert((method, category), analyst.plane(method, sums, &mut writer, category)?);
            index.maps.append(&mut writer.entries);
        }
        Ok(Some(procedure))
    }
}

impl Outcome {
    fn measures(&self, study: &Study, scope: &Scope) -> Vec<MeasureEntry> {
        let scope = Scope {
            comparison: Some(self.method.name().to_owned()),
            ..scope.of_category(study.category(self.category))
        };
        let values = [
            ("accuracy", Some(self.accuracy)),
            ("bubbles", Some(self.bubbles)),
            ("trials_to_stop", self.trials_to_stop.map(|trials| trials as f64)),
            ("essential_trials", self.essential_trials.map(|trials| trials as f64)),
        ];
        values
            .into_iter()
            .filter_map(|(name, value)| {
                Some(MeasureEntry { name, scope: scope.clone(), value: value?, sd: None })
            })
            .collect()
    }
}
