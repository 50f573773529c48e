//! The opening of the report: the verdicts, the figures for a paper, and how to read the maps.

use revcor_core::{ALPHA, TestKind};

use super::headline::headline;
use super::page::{Block, Page};
use super::words::SIMULATED;
use crate::Result;
use crate::results::{Cohort, Conduct, Person, StudyInfo};
use crate::store::Source;

const NETWORK: &str =
    "These answers are a network's. They show what it relies on in these stimuli, not what people do.";

/// The answers, each with whether it is a finding. Conditions with different questions have one each. Otherwise a
/// comparison was asked for, and leads.
pub(super) fn verdicts(study: &StudyInfo, cohort: &Cohort, conduct: &Conduct) -> Vec<(String, bool)> {
    let compared = (cohort.comparison.iter()).map(|comparison| {
        let whose = if conduct.has_arrays { "Of the answers: " } else { "" };
        (format!("{whose}{}", super::differences::headline(comparison)), comparison.p() <= ALPHA)
    });
    if !conduct.conditions.are_apart {
        let sentences = conduct.conditions.introduce_only(study).into_iter().chain([headline(study, cohort)]);
        let found = cohort.everyone.findings.signal_test.found_signal();
        return compared.chain([(Vec::from_iter(sentences).join(" "), found)]).collect();
    }
    let each = cohort.comparison.iter().flat_map(|comparison| &comparison.groups).map(|group| {
        let verdict = format!("{} {}", study.introduce(&group.name), super::groups::verdict(cohort, group));
        (verdict, group.pooled.findings.signal_test.found_signal())
    });
    each.chain(compared).collect()
}

pub(super) fn describe_verdicts(page: &mut Page<'_>, study: &StudyInfo, cohort: &Cohort, conduct: &Conduct) {
    verdicts(study, cohort, conduct)
        .into_iter()
        .for_each(|(text, found)| page.add(Block::Verdict(text, found)));
    if conduct.conditions.are_apart {
        page.text("The conditions ask different questions, so no image of all participants is shown. For one condition's full report, analyse again with --condition NAME.");
    } else if let Some(examination) =
        cohort.examination.as_ref().filter(|_| cohort.everyone.findings.answers_vary)
    {
        page.text(super::templates::headline(&examination.everyone));
    }
    if cohort.source == Source::Simulated {
        page.text(if cohort.people.iter().all(Person::is_network) { NETWORK } else { SIMULATED });
    }
}

pub(super) fn describe(page: &mut Page<'_>, study: &StudyInfo, cohort: &Cohort) -> Result<()> {
    let findings = &cohort.everyone.findings;
    let found = findings.signal_test.found_signal();
    if !findings.answers_vary {
        page.text("A classification image compares trials with different outcomes. Check how the answers were coded, or make the task harder.");
        return Ok(());
    }
    if !found {
        page.text("That does not show that nothing was used: more trials may find a weak signal. No estimate is shown, because its prior would draw shapes from pure noise. The maps below are on a fixed scale, and any pattern in them may be chance.");
    }
    super::publication::describe(page, study, cohort)?;
    page.heading("The maps in detail");
    if found && study.has_echoes {
        page.text("This noise is not white, so the z map and the classic image show the template as seen through it: a part can take the sign of a stronger neighbour. The estimate undoes that, but still lacks what the noise lacks.");
    }
    if study.has_td {
        page.text("These maps and tests use only the trials whose bubbles were uniform whatever had been answered. TD's own trials are in the paper's analysis, below.");
    }
    if found && study.outcome.is_masked() && findings.maps.len() > 1 {
        page.text("Compare categories on their z maps. The estimates are sharper, but each is pulled a little towards what most categories share.");
    }
    if study.bands > 1 {
        page.text("Band 1 is the finest, and each further band lies an octave lower. A category's map is shown here only in the bands where it is marked; maps/ has all.");
    }
    if study.test == TestKind::FaceFilter && !page.is_alone() {
        let folder = if cohort.source == Source::Simulated { "rcicr-simulated" } else { "rcicr" };
        page.text(format!("rcicr's own images, for each person and for everyone, are in {folder}/. They look like a result whether or not there is one."));
    }
    super::maps::describe(page, study, cohort)
}
