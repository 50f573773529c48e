//! The analysis of all people, or of all model observers, of a study.

use rayon::prelude::*;
use revcor_core::analysis::{Analysis, Best, Dataset, Findings, Options, Overall};
use revcor_core::design::Record;
use revcor_core::estimate::Stage;
use revcor_core::infer::Quality;
use revcor_core::several::Examination;

use super::checks::Checks;
use super::folder::ResultsFolder;
use super::groups::{self, Comparison, Group};
use super::index::{Index, ParticipantEntry, Scope};
use super::maps::MapWriter;
use super::person::{Person, Summary};
use super::pooled::{Pooled, Pooler, count_dropouts};
use super::predictor::Predictor;
use super::roster::{Entrant, Exclusion};
use super::truth::{observers, write_truth};
use super::{Analyze, Backdrops, rcicr, templates, weights};
use crate::figure::Paint;
use crate::store::{Participant, Source, Store};
use crate::{Monitor, Result, Study, wording};

/// Draws the report's small figures for the participant with this number, whose maps are not kept.
type Thumbnails = fn(&Study, &Backdrops, &Findings, usize) -> Vec<String>;

pub(crate) struct Cohort {
    pub source: Source,
    pub people: Vec<Person>,
    pub everyone: Pooled,
    /// How many of the people stopped so early that they are not counted as participants.
    pub dropouts: usize,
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

impl Cohort {
    /// Analyses the trials of a roster, and writes their maps.
    pub fn analyse(
        study: &Study,
        (store, Roster { entrants, exclusions, stem }): (&Store, Roster<'_>),
        (asked, thumbnails): (&Analyze, Thumbnails),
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
        let (mut summaries, Overall { findings, stages, region, smoothing }) =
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
        let mut weights = weights::analysed(&dataset, &options)?;
        let verdicts = summaries.iter().map(|summary| summary.verdict).chain([findings.verdict]);
        let all_weights = weights.iter_mut().flat_map(|(each, everyone)| each.iter_mut().chain([everyone]));
        for ((findings, verdict), mut writer) in all_weights.zip(verdicts).zip(writers()) {
            weights::write(findings, verdict.found_signal(), &mut writer)?;
            index.maps.append(&mut writer.entries);
        }
        let dropouts = count_dropouts(study, &slices);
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
            dropouts,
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

    /// `3 model observers`, or `14 participants and 40 early dropouts`.
    pub fn who(&self) -> String {
        self.some(self.people.len(), self.dropouts)
    }

    /// The same for so many of them, among whom are so many dropouts.
    pub fn some(&self, people: usize, dropouts: usize) -> String {
        let counted = wording::count(people - dropouts, self.kind());
        if dropouts == 0 {
            counted
        } else {
            format!("{counted} and {}", wording::count(dropouts, "early dropout"))
        }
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
