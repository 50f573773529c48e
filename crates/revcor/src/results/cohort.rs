//! The analysis of all people, or of all model observers, of a study.

use std::collections::BTreeMap;

use revcor_core::analysis::{Dataset, Findings, Map, Options, Overall, analyse};
use revcor_core::design::{Range, Record};
use revcor_core::infer::{Quality, Verdict};
use revcor_core::noise::Noise;
use revcor_core::several::Examination;

use super::folder::ResultsFolder;
use super::index::{Index, MapEntry, NoteEntry, ParticipantEntry, Scope, TestEntry};
use super::maps::{MapWriter, band_number};
use super::{templates, weights};
use crate::figure::Paint;
use crate::report::{Backdrops, thumbnails};
use crate::store::{Participant, Source, Store};
use crate::{Monitor, Result, Study, wording};

/// A participant on the way into the analysis.
pub(crate) struct Entrant<'a> {
    pub participant: &'a Participant,
    /// What their files are named after.
    pub stem: String,
    pub records: Vec<Record>,
}

/// What is kept of one participant once the maps are on disk.
pub(crate) struct Person {
    pub name: String,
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
    maps: Vec<MapEntry>,
    tests: Vec<TestEntry>,
    notes: Vec<NoteEntry>,
}

pub(crate) struct Cohort {
    pub source: Source,
    /// What the files of everyone's results are named after.
    pub stem: String,
    pub people: Vec<Person>,
    pub overall: Overall,
    pub backdrops: Backdrops,
    /// The model observers' mean truth for each category; empty if they have none.
    pub truth: Vec<Vec<f32>>,
    /// For noise in a subspace, everyone's findings on the weights.
    pub weights: Option<Findings>,
    /// One template or several, where that applies.
    pub examination: Option<Examination>,
}

impl Cohort {
    /// Analyses the trials of `entrants`, which are all testable, and writes their maps. `stem` names everyone's.
    pub fn analyse(
        study: &Study,
        (store, entrants, stem): (&Store, Vec<Entrant<'_>>, String),
        (folder, index): (&ResultsFolder, &mut Index),
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let participants: Vec<&Participant> = entrants.iter().map(|entrant| entrant.participant).collect();
        let (stems, records): (Vec<_>, Vec<_>) =
            entrants.into_iter().map(|entrant| (entrant.stem, entrant.records)).unzip();
        let (source, (specs, truth)) = (participants[0].source, observers(study, store, &participants)?);
        let slices: Vec<&[Record]> = records.iter().map(Vec::as_slice).collect();
        let dataset = Dataset {
            noise: study.design.noise(),
            categories: study.categories().len(),
            participants: &slices,
        };
        let backdrops = Backdrops::new(study);

        monitor.start("Analysing", dataset.work());
        let keep = |number: usize, findings: &Findings| {
            let scope = Scope::new(source, Some(&participants[number].name));
            let mut writer = MapWriter::new(study, folder, scope.clone(), &stems[number]);
            writer.findings(findings)?;
            let tested = || findings.maps.iter().map(|map| &map.tested);
            Result::Ok(Summary {
                verdict: findings.verdict,
                answers_vary: findings.answers_vary,
                peak: tested().map(|map| map.peak).fold(0.0, f32::max),
                marked: tested().flat_map(|map| &map.significant).filter(|&&mark| mark != 0).count(),
                out_of_range: out_of_range(study, findings),
                thumbnails: thumbnails(study, &backdrops, findings, number),
                maps: writer.entries,
                tests: test_entries(study, &scope, findings),
                notes: range_notes(study, &scope, findings),
            })
        };
        let options = Options { truth: truth.clone(), ..study.design.options.clone() };
        let (summaries, overall) = analyse(&dataset, &options, &|trials| monitor.advance(trials), keep)?;

        let scope = Scope::new(source, None);
        let mut writer = MapWriter::new(study, folder, scope.clone(), &stem);
        writer.findings(&overall.findings)?;
        for map in &overall.findings.maps {
            if let Some(truth) = truth_of(study, &truth, map) {
                writer.enter_band(map);
                writer.values("truth", map.category, &truth, Paint::Diverging, None)?;
            }
        }
        index.maps.append(&mut writer.entries);
        index.tests.extend(test_entries(study, &scope, &overall.findings));
        index.notes.extend(range_notes(study, &scope, &overall.findings));

        let scopes = participants
            .iter()
            .map(|participant| Scope::new(source, Some(&participant.name)))
            .chain([scope.clone()]);
        let writers = || {
            scopes
                .clone()
                .zip(stems.iter().chain([&stem]))
                .map(|(scope, stem)| MapWriter::new(study, folder, scope, stem))
        };
        let mut weights = weights::analysed(&dataset, options.seed)?;
        let verdicts = summaries.iter().map(|summary| summary.verdict).chain([overall.findings.verdict]);
        let all_weights = weights.iter_mut().flat_map(|(each, everyone)| each.iter_mut().chain([everyone]));
        for ((findings, verdict), mut writer) in all_weights.zip(verdicts).zip(writers()) {
            weights::write(findings, verdict.found_signal(), &mut writer)?;
            index.maps.append(&mut writer.entries);
        }
        let examination = templates::examined(study, &dataset, monitor)?;
        if let Some(Examination { members, each, everyone, .. }) = &examination {
            for (answer, writer) in each.iter().chain([everyone]).zip(writers()) {
                templates::write(study, members, answer, writer, index)?;
            }
        }

        let planned = study
            .design
            .stimuli()
            .filter(|stimuli| source == Source::Human && !stimuli.schedule.has_episodes())
            .map(|stimuli| stimuli.trials);
        let people =
            participants.iter().zip(records).zip(summaries).map(|((participant, records), mut summary)| {
                let quality = Quality::new(&records, study.categories().len(), planned);
                let observer = participant.observer.map(|id| specs[&id].clone());
                index.maps.append(&mut summary.maps);
                index.tests.append(&mut summary.tests);
                index.notes.append(&mut summary.notes);
                index.participants.push(ParticipantEntry {
                    id: participant.name.clone(),
                    source,
                    group: None,
                    observer: observer.clone(),
                    signal_p: Some(summary.verdict.p),
                    infoval: None,
                    quality: quality.clone(),
                });
                Person { name: participant.name.clone(), observer, records, quality, summary }
            });
        Ok(Self {
            source,
            stem,
            people: people.collect(),
            overall,
            backdrops,
            truth,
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
        wording::count(
            self.people.len(),
            if self.source == Source::Simulated { "model observer" } else { "participant" },
        )
    }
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

fn scope_of(study: &Study, scope: &Scope, map: &Map) -> Scope {
    Scope { band: band_number(map), ..scope.of_category(study.category(map.category)) }
}

/// Why a map without marks is no evidence that nothing was used.
pub(crate) fn range_problem(map: &Map) -> Option<&'static str> {
    match map.range {
        _ if map.tested.has_marks() => None,
        Range::Usable => None,
        Range::Ceiling => Some("at ceiling"),
        Range::Chance => Some("at chance"),
    }
}

/// `happy (at ceiling)` for each such category.
pub(crate) fn out_of_range(study: &Study, findings: &Findings) -> Vec<String> {
    let is_marked =
        |category| findings.maps.iter().any(|map| map.category == category && map.tested.has_marks());
    let maps = findings.maps.iter().filter(|map| map.band.unwrap_or(0) == 0 && !is_marked(map.category));
    let named = maps.filter(|map| map.category.is_some() || study.categories().len() < 2);
    named
        .filter_map(|map| {
            Some(format!(
                "{} ({})",
                study.category(map.category).unwrap_or("all trials"),
                range_problem(map)?
            ))
        })
        .collect()
}

fn range_notes(study: &Study, scope: &Scope, findings: &Findings) -> Vec<NoteEntry> {
    let note = |map: &Map| {
        let reason = format!("accuracy is {}, so a region may have been missed", range_problem(map)?);
        Some(NoteEntry { name: "significant", scope: scope_of(study, scope, map), reason })
    };
    findings.maps.iter().filter_map(note).collect()
}

fn test_entries(study: &Study, scope: &Scope, findings: &Findings) -> Vec<TestEntry> {
    let Verdict { p, statistic, threshold, replicates } = findings.verdict;
    let (spread, null) = match study.design.noise() {
        Noise::Gaussian(_) | Noise::Set(_) => {
            ("log Bayes factor of a smooth or striped template", "fresh noise fields")
        }
        Noise::Recorded(_) => {
            ("log Bayes factor of a smooth or striped template", "permutations of the responses")
        }
        Noise::Bubbles(_) => ("mean square of z", "rearrangements of the bubbles"),
    };
    let method = format!("{spread}, or peak z, whichever ranks higher among {replicates} {null}");
    let signal = TestEntry { name: "signal", scope: scope.clone(), p, statistic, method, threshold: None };
    let peaks = findings.maps.iter().map(|map| TestEntry {
        name: "peak",
        scope: scope_of(study, scope, map),
        p: map.tested.p,
        statistic: map.tested.peak,
        method: format!("peak z among the maxima of {replicates} {null}, family-wise"),
        threshold: Some(threshold),
    });
    std::iter::once(signal).chain(peaks).collect()
}
