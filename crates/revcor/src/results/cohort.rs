//! The analysis of all people, or of all model observers, of a study.

use std::collections::BTreeMap;

use rayon::prelude::*;
use revcor_core::analysis::{
    Analysis, Best, Dataset, Evidence, Findings, HeldOut, Map, Options, Overall, Prior,
};
use revcor_core::design::Record;
use revcor_core::estimate::Stage;
use revcor_core::infer::{Quality, Verdict};
use revcor_core::several::Examination;

use super::entries::{notes, out_of_range, test_entries};
use super::folder::ResultsFolder;
use super::groups::{self, Comparison, Group};
use super::index::{Index, MapEntry, MeasureEntry, NoteEntry, ParticipantEntry, Scope, TestEntry};
use super::maps::MapWriter;
use super::pooled::{Pooled, Pooler};
use super::predictor::Predictor;
use super::roster::{Entrant, Exclusion};
use super::{Analyze, rcicr, templates, weights};
use crate::figure::Paint;
use crate::report::{Backdrops, thumbnails};
use crate::store::{Participant, Source, Store};
use crate::{Monitor, Result, Study, wording};

/// What is kept of one participant once the maps are on disk.
pub(crate) struct Person {
    pub name: String,
    /// What their files are named after.
    pub stem: String,
    pub group: Option<String>,
    pub infoval: Option<f64>,
    pub observer: Option<String>,
    pub records: Vec<Record>,
    pub quality: Quality,
    pub summary: Summary,
}

pub(crate) struct Summary {
    pub verdict: Verdict,
    pub answers_vary: bool,
    /// The highest tested z, and the marked samples, over all maps.
    pub peak: f32,
    pub marked: usize,
    /// The categories that can show nothing, and why.
    pub out_of_range: Vec<String>,
    /// Small figures of the maps; none for participants past the report's limit.
    pub thumbnails: Vec<String>,
    /// Kept where there is a signal, until the estimate is made.
    evidence: Option<Evidence>,
    maps: Vec<MapEntry>,
    tests: Vec<TestEntry>,
    notes: Vec<NoteEntry>,
}

/// What shows that everyone's estimate is not the prior's invention.
pub(crate) struct Checks {
    pub prior: Prior,
    /// Whether each person's estimate draws on the others.
    pub borrows: bool,
    pub decoys: Vec<Vec<f32>>,
    /// One for each map.
    pub held_out: Vec<HeldOut>,
}

pub(crate) struct Cohort {
    pub source: Source,
    pub people: Vec<Person>,
    pub everyone: Pooled,
    /// The p of the test that the signal holds across people, if that was tested.
    pub across_people: Option<f64>,
    /// The signal test's p without the flagged participants, if that was tested.
    pub without_flagged: Option<f64>,
    pub stages: Vec<Stage>,
    /// The samples and the smoothing widths that were searched.
    pub region: Vec<bool>,
    pub smoothing: Vec<f64>,
    pub checks: Option<Checks>,
    pub comparison: Option<Comparison>,
    /// Each base's index and findings, where there are several.
    pub bases: Vec<(usize, Group)>,
    /// What the response is, if it is a number and not a choice.
    pub number: Option<String>,
    pub exclusions: Vec<Exclusion>,
    pub backdrops: Backdrops,
    /// The model observers' mean truth for each category; empty if they have none.
    pub truth: Vec<Vec<f32>>,
    /// For noise in a subspace, everyone's findings on the weights.
    pub weights: Option<Findings>,
    /// One template or several, where that applies.
    pub examination: Option<Examination>,
}

/// The participants of one source, whose trials are all testable.
pub(crate) struct Roster<'a> {
    pub entrants: Vec<Entrant<'a>>,
    pub exclusions: Vec<Exclusion>,
    /// What the files of everyone's results are named after.
    pub stem: String,
}

impl Summary {
    fn new(
        study: &Study,
        findings: &Findings,
        mut writer: MapWriter<'_>,
        thumbnails: Vec<String>,
    ) -> Result<Self> {
        writer.findings(findings)?;
        let tested = || findings.maps.iter().map(|map| &map.tested);
        Ok(Self {
            verdict: findings.verdict,
            answers_vary: findings.answers_vary,
            peak: tested().map(|map| map.peak).fold(0.0, f32::max),
            marked: tested().flat_map(|map| &map.significant).filter(|&&mark| mark != 0).count(),
            out_of_range: out_of_range(study, findings),
            thumbnails,
            evidence: findings.verdict.found_signal().then(|| findings.evidence.clone()),
            tests: test_entries(study, writer.scope(), findings),
            notes: notes(study, writer.scope(), findings),
            maps: writer.entries,
        })
    }
}

impl Checks {
    fn new(
        best: &Best<'_>,
        findings: &Findings,
        (study, scope): (&Study, &Scope),
        index: &mut Index,
    ) -> Result<Self> {
        let (decoys, held_out) = rayon::join(|| best.decoys(), || best.held_out());
        let held_out = held_out?;
        for (map, found) in findings.maps.iter().zip(&held_out) {
            let (scope, sd) = (
                scope.of_category(study.category(map.category)),
                Some((found.stimuli as f64).sqrt().recip()),
            );
            let measures = [("held_out_plain", found.plain), ("held_out_estimate", found.estimate)];
            index.measures.extend(measures.map(|(name, value)| MeasureEntry {
                name,
                scope: scope.clone(),
                value,
                sd,
            }));
        }
        Ok(Self { prior: best.prior(&findings.evidence), borrows: best.borrows(), decoys: decoys?, held_out })
    }
}

impl Cohort {
    /// Analyses the trials of a roster, and writes their maps.
    pub fn analyse(
        study: &Study,
        (store, Roster { entrants, exclusions, stem }): (&Store, Roster<'_>),
        asked: &Analyze,
        (folder, index): (&ResultsFolder, &mut Index),
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let predictor = asked
            .by
            .as_ref()
            .map(|name| Predictor::read(study, store, &entrants, name, asked.reading))
            .transpose()?;
        let participants: Vec<&Participant> = entrants.iter().map(|entrant| entrant.participant).collect();
        let (source, (specs, truth)) = (participants[0].source, observers(study, store, &participants)?);
        let slices: Vec<&[Record]> = entrants.iter().map(|entrant| entrant.records.as_slice()).collect();
        let dataset = Dataset {
            noise: study.design.noise(),
            categories: study.categories().len(),
            participants: &slices,
        };
        let has_values =
            !study.is_two_image() && slices.iter().copied().flatten().all(|record| record.value.is_some());
        let number = has_values.then(|| asked.response.clone().unwrap_or_else(|| "score".to_owned()));
        let usual = &study.design.options;
        // A part may raise the user's number or lower it, and it has no known truth.
        let options = match asked.response {
            Some(_) => Options { two_sided: true, ..usual.clone() },
            None => Options { truth, ..usual.clone() },
        };
        let (backdrops, scope) =
            (Backdrops::over_base(study, slices[0][0].trial.signal), Scope::new(source, None));
        let writer = |person: usize| {
            MapWriter::new(
                study,
                folder,
                Scope::new(source, Some(&participants[person].name)),
                &entrants[person].stem,
            )
        };

        monitor.start("Analysing", dataset.work());
        let progress = |trials| monitor.advance(trials);
        let analysis = Analysis::new(&dataset, &options, &progress)?;
        let keep = |person, findings: &Findings| {
            Summary::new(study, findings, writer(person), thumbnails(study, &backdrops, findings, person))
        };
        let (mut summaries, Overall { findings, across_people, stages, region, smoothing }) =
            analysis.run(&progress, keep)?;

        let is_wanted = findings.verdict.found_signal()
            || predictor.is_some()
            || study.base_names().len() > 1
            || summaries.iter().any(|summary| summary.evidence.is_some());
        let best = if is_wanted { Best::new(&analysis, &findings)? } else { None };
        let pooler =
            Pooler { study, folder, analysis: &analysis, best: best.as_ref(), scope: &scope, stem: &stem };
        let everyone = pooler.finish(findings, &slices, (scope.clone(), stem.clone()), index)?;
        let findings = &everyone.findings;
        let checks = best
            .as_ref()
            .filter(|_| findings.verdict.found_signal())
            .map(|best| Checks::new(best, findings, (study, &scope), index))
            .transpose()?;
        if let Some(best) = &best {
            monitor.start("Estimating", summaries.len());
            summaries.par_iter_mut().enumerate().with_max_len(1).try_for_each(|(person, summary)| {
                monitor.advance(1);
                let Some(evidence) = summary.evidence.take() else { return Ok(()) };
                let alone = || findings.maps.iter().filter_map(|map| map.estimate.clone()).collect();
                let estimates = if slices.len() == 1 { alone() } else { best.personal_estimates(&evidence) };
                let mut writer = writer(person);
                for (map, estimate) in findings.maps.iter().zip(estimates) {
                    writer.values("estimate", map.category, &estimate, Paint::Diverging, None)?;
                }
                summary.maps.append(&mut writer.entries);
                Result::Ok(())
            })?;
        }
        let method = "studentised spread or peak, among 1999 sign flips of people".to_owned();
        index.tests.extend(across_people.map(|(p, statistic)| TestEntry {
            name: "across_people",
            scope: scope.clone(),
            p,
            statistic,
            method,
            threshold: None,
        }));
        write_truth(
            study,
            &options.truth,
            findings,
            MapWriter::new(study, folder, scope.clone(), &stem),
            index,
        )?;

        let unflagged: Vec<bool> = entrants.iter().map(|entrant| entrant.quality.flags.is_empty()).collect();
        let unflagged = Some(&unflagged[..]).filter(|unflagged| {
            study.is_two_image() && unflagged.contains(&true) && unflagged.contains(&false)
        });
        let careful = unflagged.map(|unflagged| {
            slices
                .iter()
                .zip(unflagged)
                .filter_map(|(&records, &takes)| takes.then_some(records))
                .collect::<Vec<_>>()
        });
        let without_flagged = careful
            .map(|careful| analysis.pool(&careful, "unflagged"))
            .transpose()?
            .map(|findings| findings.verdict.p);
        let by_base = asked.by.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("base"));
        let bases = if by_base { Vec::new() } else { groups::by_base(&pooler, &slices, index)? };
        let comparison = predictor
            .map(|predictor| Comparison::new(&pooler, (&dataset, &options), predictor, unflagged, index))
            .transpose()?;

        let writers =
            || (0..entrants.len()).map(writer).chain([MapWriter::new(study, folder, scope.clone(), &stem)]);
        let mut weights = weights::analysed(&dataset, options.seed)?;
        let verdicts = summaries.iter().map(|summary| summary.verdict).chain([findings.verdict]);
        let all_weights = weights.iter_mut().flat_map(|(each, everyone)| each.iter_mut().chain([everyone]));
        for ((findings, verdict), mut writer) in all_weights.zip(verdicts).zip(writers()) {
            weights::write(findings, verdict.found_signal(), &mut writer)?;
            index.maps.append(&mut writer.entries);
        }
        let examination = if has_values || study.is_two_image() {
            None
        } else {
            templates::examined(study, &dataset, monitor)?
        };
        if let Some(Examination { members, each, everyone, .. }) = &examination {
            for (answer, writer) in each.iter().chain([everyone]).zip(writers()) {
                templates::write(study, members, answer, writer, index)?;
            }
        }

        let people =
            entrants.into_iter().zip(summaries).enumerate().map(|(person, (entrant, mut summary))| {
                let Entrant { participant, stem, records, quality, .. } = entrant;
                let (name, observer) =
                    (participant.name.clone(), participant.observer.map(|id| specs[&id].clone()));
                let group =
                    comparison.as_ref().and_then(|comparison| comparison.predictor.group(person)).cloned();
                let quality = Quality { trials: records.len(), ..quality };
                index.maps.append(&mut summary.maps);
                index.tests.append(&mut summary.tests);
                index.notes.append(&mut summary.notes);
                index.participants.push(ParticipantEntry {
                    id: name.clone(),
                    source,
                    group: group.clone(),
                    observer: observer.clone(),
                    signal_p: Some(summary.verdict.p),
                    infoval: None,
                    quality: quality.clone(),
                });
                Person { name, stem, group, infoval: None, observer, records, quality, summary }
            });
        let mut people: Vec<Person> = people.collect();
        add_rcicr(study, (&mut people, source), comparison.as_ref(), asked, (folder, index), monitor)?;
        Ok(Self {
            source,
            people,
            everyone,
            across_people: across_people.map(|(p, _)| p),
            without_flagged,
            stages,
            region,
            smoothing,
            checks,
            comparison,
            bases,
            number,
            exclusions,
            backdrops,
            truth: options.truth,
            weights: weights.map(|(_, everyone)| everyone),
            examination,
        })
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.people.iter().flat_map(|person| &person.records)
    }

    pub fn trials(&self) -> usize {
        self.people.iter().map(|person| person.records.len()).sum()
    }

    /// `3 model observers` or `140 participants`.
    pub fn who(&self) -> String {
        wording::count(self.people.len(), self.kind())
    }

    pub fn kind(&self) -> &str {
        if self.source == Source::Simulated { "model observer" } else { "participant" }
    }
}

/// Writes rcicr's own results, and gives the people their infoVal.
fn add_rcicr(
    study: &Study,
    (people, source): (&mut [Person], Source),
    comparison: Option<&Comparison>,
    asked: &Analyze,
    (folder, index): (&ResultsFolder, &mut Index),
    monitor: &dyn Monitor,
) -> Result<()> {
    let listed =
        people.iter().enumerate().map(|(number, Person { name, stem, records, .. })| rcicr::Person {
            name,
            stem,
            records,
            levels: comparison.map_or(Vec::new(), |comparison| comparison.predictor.levels_of(number)),
        });
    rcicr::write(study, &listed.collect::<Vec<_>>(), source, &asked.rcicr, (folder, index), monitor)?;
    people
        .iter_mut()
        .rev()
        .zip(index.participants.iter().rev())
        .for_each(|(person, entry)| person.infoval = entry.infoval);
    Ok(())
}

fn write_truth(
    study: &Study,
    truth: &[Vec<f32>],
    findings: &Findings,
    mut writer: MapWriter<'_>,
    index: &mut Index,
) -> Result<()> {
    for map in &findings.maps {
        if let Some(truth) = truth_of(study, truth, map) {
            writer.enter_band(map);
            writer.values("truth", map.category, &truth, Paint::Diverging, None)?;
        }
    }
    index.maps.append(&mut writer.entries);
    Ok(())
}

/// The truth that a map estimates, scaled so that its peak over all bands is 1.
pub(crate) fn truth_of(study: &Study, truth: &[Vec<f32>], map: &Map) -> Option<Vec<f32>> {
    let mut whole = truth.get(map.category.unwrap_or(0) as usize)?.clone();
    if map.category.is_none() && study.design.is_bubbles() {
        truth[1..]
            .iter()
            .for_each(|other| whole.iter_mut().zip(other).for_each(|(sum, value)| *sum += value));
    }
    let peak = whole.iter().map(|value| value.abs()).fold(f32::MIN_POSITIVE, f32::max);
    let band = whole.chunks(study.design.shape().samples()).nth(usize::from(map.band.unwrap_or(0)))?;
    Some(band.iter().map(|value| value / peak).collect())
}

type Specs = BTreeMap<i64, String>;

/// The observers' specifications, and the mean of their truths, each of unit length, over all trials.
fn observers(study: &Study, store: &Store, participants: &[&Participant]) -> Result<(Specs, Vec<Vec<f32>>)> {
    let mut trials = BTreeMap::<i64, usize>::new();
    for participant in participants {
        participant.observer.iter().for_each(|&id| *trials.entry(id).or_default() += participant.trials);
    }
    let (mut specs, mut mean) = (Specs::new(), Vec::new());
    for (id, trials) in trials {
        let observer = store.observer(id)?;
        let length =
            observer.truth.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        mean.resize(mean.len().max(observer.truth.len()), 0.0);
        mean.iter_mut().zip(&observer.truth).for_each(|(sum, value)| *sum += value / length * trials as f32);
        specs.insert(id, observer.spec);
    }
    Ok((specs, mean.chunks(study.design.noise().field_length()).map(<[f32]>::to_vec).collect()))
}
