//! The numbers of the report as tidy tables.

use revcor_core::regions;

use super::compute::{Part, Results};
use super::folder::ResultsFolder;
use super::index::Index;
use super::maps::band_number;
use crate::Result;
use crate::files::sheet::{Sheet, cell};

pub(super) fn write_table(
    folder: &ResultsFolder,
    name: &str,
    header: &str,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Result<()> {
    let mut sheet = Sheet::create(&folder.path(&format!("tables/{name}.csv")), header.split(' '))?;
    rows.into_iter().try_for_each(|row| sheet.row(row))?;
    sheet.finish()
}

/// A row of cells from values of any printable type.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($value.to_string()),*] };
}

/// A reproduction's numbers beside the paper's.
pub(crate) fn write_findings(index: &Index, folder: &ResultsFolder) -> Result<()> {
    let rows = index
        .findings
        .iter()
        .map(|finding| row![finding.name, cell(finding.paper), finding.value, cell(finding.sd)]);
    write_table(folder, "findings", "name paper value sd", rows)
}

pub(super) fn write_exclusions(index: &Index, folder: &ResultsFolder) -> Result<()> {
    let rows = index.exclusions.iter().map(|left| {
        row![left.participant, left.source.name(), left.trials, u8::from(left.whole), left.reason]
    });
    write_table(folder, "exclusions", "participant source trials whole reason", rows)
}

pub(crate) fn write(results: &Results, index: &Index, folder: &ResultsFolder) -> Result<()> {
    let cohorts = Vec::from_iter(results.parts.iter().filter_map(|part| part.cohort.as_ref()));
    let people = cohorts.iter().flat_map(|cohort| {
        cohort.people.iter().map(|person| ((cohort.source.name(), person.name.as_str()), &person.summary))
    });
    let summaries: std::collections::BTreeMap<_, _> = people.collect();
    let people = index.participants.iter().map(|person| {
        let (quality, summary) =
            (&person.quality, summaries.get(&(person.source.name(), person.id.as_str())));
        let flags: Vec<_> = quality.flags.iter().map(|flag| flag.describe()).collect();
        row![
            person.id,
            person.source.name(),
            cell(person.observer.as_ref()),
            quality.trials,
            cell(quality.accuracy),
            cell(quality.top_answer_share),
            cell(quality.longest_run),
            cell(quality.median_seconds),
            cell(person.signal_p),
            cell(summary.map(|summary| summary.peak)),
            cell(summary.map(|summary| summary.marked)),
            flags.join("; "),
            cell(person.group.as_ref()),
            cell(person.infoval),
        ]
    });
    let header = "participant source observer trials accuracy top_answer_share longest_run median_rt_s signal_p peak_z marked flags group infoval";
    write_table(folder, "participants", header, people)?;

    let tests = index.tests.iter().map(|test| {
        let (who, category) = (cell(test.scope.participant.as_ref()), cell(test.scope.category.as_ref()));
        row![
            test.name,
            test.scope.source.name(),
            who,
            category,
            cell(test.scope.band),
            test.statistic,
            cell(test.threshold),
            test.p,
            test.method,
            cell(test.scope.group.as_ref()),
            cell(test.scope.base.as_ref()),
            cell(test.scope.comparison.as_ref()),
            cell(test.scope.response.as_ref()),
            cell(test.scope.factor.as_ref())
        ]
    });
    write_table(
        folder,
        "tests",
        "test source participant category band statistic threshold p method group base comparison response factor",
        tests,
    )?;

    write_exclusions(index, folder)?;

    let measures = index.measures.iter().map(|measure| {
        let scope = &measure.scope;
        let (who, category, comparison) = (
            cell(scope.participant.as_ref()),
            cell(scope.category.as_ref()),
            cell(scope.comparison.as_ref()),
        );
        row![
            measure.name,
            scope.source.name(),
            who,
            category,
            cell(scope.signal),
            comparison,
            measure.value,
            cell(measure.sd),
            cell(measure.low),
            cell(measure.high),
            cell(scope.group.as_ref()),
            cell(scope.factor.as_ref()),
            cell(scope.band)
        ]
    });
    write_table(
        folder,
        "measures",
        "measure source participant category signal comparison value sd low high group factor band",
        measures,
    )?;

    // Model observers beside people may lack their columns, and a table has one header.
    if let Some([header, rows @ ..]) =
        cohorts.first().map(|cohort| &cohort.sizes.regions[..]).filter(|rows| rows.len() > 1)
    {
        let mut sheet = Sheet::create(&folder.path("tables/named_regions.csv"), header)?;
        rows.iter().try_for_each(|row| sheet.row(row))?;
        sheet.finish()?;
    }
    let mut found = Vec::new();
    for Part { study, source, cohort, .. } in &results.parts {
        for map in cohort.iter().flat_map(|cohort| &cohort.everyone.findings.maps) {
            found.extend(
                regions(study.shape, map.tested.tested_z(), &map.tested.significant).into_iter().map(
                    |region| {
                        // Features go by their numbers here.
                        let mut place = if study.shape.is_line() {
                            vec![region.peak.to_string()]
                        } else {
                            study.space.locate(region.peak)
                        };
                        place.resize(place.len().max(2), "0".to_owned());
                        let cells = row![
                            source.name(),
                            cell(study.category(map.category)),
                            cell(band_number(map)),
                            place[0],
                            place[1],
                            region.z,
                            region.size
                        ];
                        cells.into_iter().chain(place.get(2).cloned()).collect()
                    },
                ),
            );
        }
    }
    let frame = results.parts[0]
        .study
        .space
        .names()
        .into_iter()
        .rev()
        .nth(2)
        .map_or_else(String::new, |name| format!(" peak_{name}"));
    write_table(folder, "regions", &format!("source category band peak_x peak_y peak_z size{frame}"), found)?;

    let stages = cohorts.iter().flat_map(|cohort| {
        let stages = cohort.stages.iter();
        stages.map(|stage| {
            row![
                cohort.source.name(),
                stage.trials,
                stage.with_final,
                stage.between_halves,
                cell(stage.with_truth)
            ]
        })
    });
    write_table(folder, "settling", "source trials r_with_final r_between_halves r_with_truth", stages)
}
