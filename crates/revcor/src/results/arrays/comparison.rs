//! `--by` on arrays. A few responses are chosen without regard to the column, and each is then compared as any number is.

use revcor_core::{Analysis, ArrayMaps, Dataset, Options, PersonPeaks, Record, STRIP, median};

use super::layout::ArraySummary;
use super::members::{ArrayReader, Member};
use super::output::ArrayFiles;
use crate::results::groups::{Comparison, Contrasted};
use crate::results::index::Scope;
use crate::results::predictor::Predictor;
use crate::{Monitor, Result, Study};

/// How one kind of array differs between groups or conditions, or with a number.
pub(crate) struct ArrayComparison {
    /// Its contrasts are those of all the chosen responses, as one family.
    pub tests: Comparison,
    pub responses: Vec<usize>,
    pub levels: Vec<LevelMaps>,
}

/// The arrays of one group or condition by themselves.
pub(crate) struct LevelMaps {
    pub summary: ArraySummary,
    /// For each chosen response, its z and its marks in the band of its peak.
    pub maps: Vec<(Vec<f32>, Vec<i8>)>,
}

/// The responses to compare. `people` has the members' own maps.
pub(super) fn clearest(
    reader: &ArrayReader<'_>,
    members: &[Member<'_>],
    predictor: &Predictor,
    mut people: PersonPeaks,
    pooled: &ArrayMaps,
    monitor: &dyn Monitor,
) -> Result<Vec<usize>> {
    let axes = &members[0].arrays.axes;
    // Opposite effects cancel within a person too, so each part of their trials is measured apart.
    if predictor.is_within {
        let parts = Vec::from_iter(members.iter().flat_map(|member| {
            let middle =
                median(member.values.iter().flatten().map(|&value| value as f32)).map_or(0.0, f64::from);
            let part_of = move |value: f64| {
                if predictor.levels.is_empty() { usize::from(value > middle) } else { value as usize }
            };
            (0..predictor.levels.len().max(2))
                .filter_map(move |part| member.part(|value| part_of(value) == part))
        }));
        monitor.start("Choosing the channels and times to compare", parts.len() * axes.responses());
        people = PersonPeaks::default();
        parts.chunks(1).try_for_each(|part| reader.maps(part, monitor).map(|maps| people.add(&maps)))?;
    }
    Ok(people.clearest(pooled, axes.times))
}

impl ArrayComparison {
    /// `None` if those who have these arrays leave nothing to compare.
    pub(super) fn new(
        study: &Study,
        reader: &ArrayReader<'_>,
        members: &[Member<'_>],
        predictor: &Predictor,
        responses: &[usize],
        files: &mut ArrayFiles<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Option<Self>> {
        let (layout, scope) = (files.layout, files.scope(members[0].participant.source));
        let (mut predictors, mut all) = (Vec::new(), Vec::new());
        for &response in responses {
            let scored = |member: &Member<'_>| {
                let trials = member.records.iter().zip(reader.strip(member, response / STRIP)?);
                Ok(trials
                    .map(|(record, strip)| Record::of_value(record.trial.clone(), strip[response % STRIP]))
                    .collect())
            };
            all = members.iter().map(scored).collect::<Result<Vec<Vec<Record>>>>()?;
            let valued = members.iter().zip(&all).map(|(member, records)| {
                member
                    .values
                    .iter()
                    .zip(records)
                    .filter_map(|(&value, record)| Some((value?, record)))
                    .collect()
            });
            predictors.push(predictor.with_records(valued));
        }
        let each = responses.iter().zip(&predictors).flat_map(|(response, own)| {
            own.contrasts(|_| true).into_iter().map(move |(levels, contrast)| ((*response, levels), contrast))
        });
        let (names, contrasts): (Vec<_>, Vec<_>) = each.unzip();
        if contrasts.is_empty() {
            return Ok(None);
        }
        let participants = Vec::from_iter(all.iter().map(Vec::as_slice));
        let dataset = Dataset {
            noise: study.design.noise(),
            categories: study.categories().len(),
            participants: &participants,
        };
        let options = Options { two_sided: true, ..study.design.options.clone() };
        let differences = Analysis::new(&dataset, &options, &|_| ())?.compare(&contrasts)?;
        let contrasts = names.into_iter().zip(differences).map(|((response, levels), difference)| {
            let (label, times) = (layout.axes.label(response), layout.axes.times);
            let whose = format!("{}.channel{}-time{}", files.stem, response / times, response % times);
            let scope = Scope { response: Some(format!("{}: {label}", layout.name)), ..scope.clone() };
            Contrasted {
                subject: format!(" at {label}"),
                ..Contrasted::new(predictor, levels, difference, &scope, &whose)
            }
        });
        let (contrasts, predictor) = (contrasts.collect(), predictors.swap_remove(0));
        let tests = Comparison { contrasts, predictor, groups: Vec::new(), without_flagged: None };
        tests.write("array_difference", &scope, &mut files.output)?;

        monitor.start("Analysing each level", tests.predictor.levels.len() * layout.axes.responses());
        let mut levels = Vec::new();
        for (level, name) in tests.predictor.levels.iter().enumerate() {
            let own = Vec::from_iter(
                members.iter().filter_map(|member| member.part(|value| value == level as f64)),
            );
            let trials @ 1.. = own.iter().map(|member| member.records.len()).sum() else { continue };
            let found = reader.maps(&own, monitor)?;
            let summary =
                files.write(&found, &[Scope { group: Some(name.clone()), ..scope.clone() }], trials)?;
            let peaks = layout.peaks(&found);
            levels.push(LevelMaps {
                summary,
                maps: responses.iter().map(|&response| layout.map(&found, peaks[response])).collect(),
            });
        }
        Ok(Some(Self { tests, responses: responses.to_vec(), levels }))
    }
}
