//! The order of the report: the question, its answer and a figure, and then the detail in folded sections.

use super::page::{Block, Page};
use super::references::WANG_2011;
use super::words::SIMULATED;
use super::{
    answer, arrays, axes, double_pass, estimate_checks, evidence, groups, methods, people, procedure,
    publication, quality, sizes, templates,
};
use crate::Result;
use crate::results::{Cohort, Conduct, Part, Procedure, RESULTS, Results, StudyInfo};
use crate::store::Source;

/// Writes the report and its figures, and gives its answers in plain words.
pub(crate) fn write(results: &Results, mut page: Page<'_>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for part @ Part { study, is_rehearsal, procedure, conduct, .. } in &results.parts {
        page.fold(false);
        if *is_rehearsal {
            page.add(Block::Part("Rehearsal with model observers".to_owned()));
        }
        let Some(cohort) = &part.cohort else {
            lines.push(describe_untested(&mut page, part)?);
            continue;
        };
        describe(&mut page, study, cohort, procedure.as_ref(), conduct)?;
        let own = headlines(study, cohort, conduct).into_iter();
        lines.extend(own.map(|line| if *is_rehearsal { format!("Rehearsal: {line}") } else { line }));
    }
    page.fold(false);
    for found in &results.arrays {
        lines.extend(arrays::describe(&mut page, found)?);
    }
    page.finish().map(|()| lines)
}

/// Adds all that there is to say of a study's people, or of its model observers.
fn describe(
    page: &mut Page<'_>,
    study: &StudyInfo,
    cohort: &Cohort,
    procedure: Option<&Procedure>,
    conduct: &Conduct,
) -> Result<()> {
    let describe_procedure = |page: &mut Page<'_>| {
        procedure.map_or(Ok(()), |ran| procedure::describe(page, study, ran, &cohort.everyone.stem))
    };
    answer::describe_verdicts(page, study, cohort, conduct);
    if conduct.conditions.are_apart() {
        publication::describe_conditions(page, study, cohort)?;
        groups::describe_comparison(page, study, cohort)?;
        sizes::describe(page, study, cohort);
        people::describe(page, study, cohort)?;
        double_pass::describe(page, cohort);
        quality::describe(page, study, cohort, conduct)?;
        methods::describe(page, study, cohort, conduct);
        return Ok(());
    }
    answer::describe(page, study, cohort)?;
    estimate_checks::describe_checks(page, study, cohort)?;
    axes::describe_basis(page, study, cohort)?;
    groups::describe_comparison(page, study, cohort)?;
    groups::describe_bases(page, study, cohort)?;
    sizes::describe(page, study, cohort);
    people::describe(page, study, cohort)?;
    if !cohort.everyone.findings.answers_vary {
        return quality::describe(page, study, cohort, conduct).and_then(|()| describe_procedure(page));
    }
    evidence::describe_tests(page, study, cohort);
    evidence::describe_bins(page, study, cohort)?;
    templates::describe(page, study, cohort)?;
    double_pass::describe(page, cohort);
    quality::describe(page, study, cohort, conduct)?;
    evidence::describe_settling(page, cohort)?;
    describe_procedure(page)?;
    methods::describe(page, study, cohort, conduct);
    Ok(())
}

/// The report on participants who have no trials that a test is valid on, and its headline.
fn describe_untested(page: &mut Page<'_>, part: &Part) -> Result<String> {
    let has_trials = part.procedure.as_ref().is_some_and(|procedure| !procedure.pooled.is_empty());
    let headline = if has_trials {
        procedure::NO_TEST
    } else {
        "There is nothing to analyse: nobody got past the practice."
    };
    page.add(Block::Verdict(headline.to_owned(), false));
    if part.source == Source::Simulated {
        page.text(SIMULATED);
    }
    part.procedure.iter().try_for_each(|ran| procedure::describe(page, &part.study, ran, &part.stem))?;
    if let Some(design) = part.conduct.sentences.first().filter(|_| has_trials) {
        page.heading("Methods");
        let version = env!("CARGO_PKG_VERSION");
        page.add(Block::Quote(format!(
            "{design} Data were analysed with revcor {version}, as described under the paper's analysis."
        )));
        page.add(Block::References(vec![WANG_2011]));
    }
    Ok(headline.to_owned())
}

/// The answers in plain words, and where their figures are.
fn headlines(study: &StudyInfo, cohort: &Cohort, conduct: &Conduct) -> Vec<String> {
    let several = cohort
        .examination
        .iter()
        .filter(|_| !conduct.conditions.are_apart())
        .map(|examination| templates::headline(&examination.everyone));
    let folder = study.folder.join(RESULTS).join(publication::folder_of(cohort.source));
    let figures =
        cohort.everyone.findings.answers_vary.then(|| format!("Figures for a paper: {}", folder.display()));
    answer::verdicts(study, cohort, conduct)
        .into_iter()
        .map(|(verdict, _)| verdict)
        .chain(several)
        .chain(figures)
        .collect()
}
