//! The sentences of the methods paragraph that say how images and tests were made.

use revcor_core::infer::{ALPHA, PEOPLE_REPLICATES};
use revcor_core::noise::Noise;

use super::sample_word;
use crate::Study;
use crate::results::cohort::Cohort;
use crate::wording::{count, list, thousands};

pub(super) fn describe(study: &Study, cohort: &Cohort, conduct: &super::Conduct) -> Vec<String> {
    let mut sentences = Vec::new();
    sentences.extend(cohort.number.iter().map(|number| {
        format!("The response was a number ({number}), which took the place of the answer or of accuracy.")
    }));
    sentences.extend(super::quality::describe_clipped(cohort));
    sentences.push(if study.design.is_bubbles() {
        super::methods::bubbles_analysis(study, cohort, conduct)
    } else {
        noise_analysis(study, cohort)
    });
    let threshold = match cohort.everyone.findings.verdict.threshold {
        _ if conduct.conditions.are_apart => " in each condition".to_owned(),
        threshold => format!(" (threshold for the pooled trials: z = {threshold:.2})"),
    };
    sentences.push(format!(
        "Where the test for a signal passed at .05, regions were marked by the maximum statistic (Westfall & Young, 1993) over {}{}, for a family-wise error of at most 5%{threshold}.",
        count(cohort.region.iter().filter(|&&inside| inside).count(), sample_word(study)),
        if cohort.everyone.findings.maps.len() > 1 { " and all maps" } else { "" },
    ));
    sentences.extend(super::maps::describe_marking(cohort));
    if let Some(checks) = &cohort.checks {
        sentences.push(super::looks::describe_prior(checks.prior).to_owned());
        sentences.extend(checks.borrows.then(|| "Each participant's estimate drew on the others' as far as the two agreed, so these estimates are not independent; no test uses them.".to_owned()));
    }
    if let Some(test) = cohort.everyone.findings.across_people {
        sentences.push(format!("Whether the signal holds across people was tested with participants and stimuli as crossed random factors: studentised statistics on {} sign flips of the participants' z maps, each with fresh noise in place of that of any shared stimuli.", thousands(PEOPLE_REPLICATES)));
        sentences.extend((test.p <= ALPHA).then(|| {
            "Only places that also passed the maximum statistic of that test were marked.".to_owned()
        }));
    }
    sentences.extend((cohort.dropouts > 0).then(|| {
        "Early dropouts, with under 100 trials and under a fifth of the usual session, counted by their trials in the images and not at all in tests across people.".to_owned()
    }));
    sentences.extend(cohort.comparison.iter().flat_map(super::differences::methods));
    if let Some(Ok(test)) = cohort.examination.as_ref().map(|examination| examination.everyone.test) {
        let form = if test.z().is_some() {
            "directed at the bend that the signals would cause as templates"
        } else {
            "in its omnibus form"
        };
        sentences.push(format!("Whether one template for each category explains the responses (Gold et al., 2006) was tested by a score test for curvature of the decision boundaries, {form}."));
    }
    sentences
}

fn noise_analysis(study: &Study, cohort: &Cohort) -> String {
    let centred = if study.is_two_image() {
        "participant and, where it was logged, the side of the original"
    } else {
        "participant and signal"
    };
    if study.design.has_patches() {
        let filter = if study.design.options.face.is_some() { "its face-filtered form" } else { "itself" };
        return format!(
            "Each stimulus's noise was weighted by the responses to it, centred within {centred}. The presence of a signal was tested with the product of that image and {filter}, and with the peak |z| of its band between σ = 1/64 and 1/8 of the width, calibrated together on {} fresh fields of the same noise.",
            thousands(cohort.everyone.findings.verdict.replicates)
        );
    }
    let against = if cohort.number.is_none() && study.categories().len() > 2 {
        ", for each category against the rest"
    } else {
        ""
    };
    let null = match study.design.noise() {
        Noise::Recorded(_) => "permutations of the responses within groups of trials",
        _ => "fresh fields of the same noise",
    };
    format!(
        "Classification images (Ahumada, 2002) weighted each trial's noise by the response, centred within {centred}{against}. They were scaled to z and searched at Gaussian smoothing widths (σ) of {} {}s. The presence of a signal was tested with the Bayes factor of a smooth (Sahani & Linden, 2003) or striped template and with the peak |z|, calibrated together on {} {null}.",
        list(cohort.smoothing.iter().map(f64::to_string)),
        sample_word(study),
        thousands(cohort.everyone.findings.verdict.replicates),
    )
}
