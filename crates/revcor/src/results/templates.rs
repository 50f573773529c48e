//! One template or several: runs the examination where it applies, and writes its maps and numbers.

use revcor_core::analysis::Dataset;
use revcor_core::observer::Matching;
use revcor_core::several::{Answer, Examination, MODELS, Members, Portrait, Question, Verdict, examine};
use revcor_core::summary::Measure;

use super::index::{Index, MeasureEntry, NoteEntry, Scope, TestEntry};
use super::maps::MapWriter;
use crate::figure::Paint;
use crate::study::settings::SeveralTemplates;
use crate::{Monitor, Result, Study};

/// Each participant's templates take a second or so, so in larger studies only everyone's are fitted.
const MOST_IN_DETAIL: usize = 30;

pub(super) fn examined(
    study: &Study,
    dataset: &Dataset<'_>,
    monitor: &dyn Monitor,
) -> Result<Option<Examination>> {
    let analysis = &study.settings.analysis;
    let applies = match analysis.several_templates.unwrap_or_default() {
        SeveralTemplates::Auto => Members::new(dataset.participants.iter().copied().flatten()).has_several(),
        SeveralTemplates::Omnibus => true,
        SeveralTemplates::Off => false,
    };
    if !applies || study.design.is_bubbles() {
        return Ok(None);
    }
    let signals: Vec<Vec<f32>> = study.design.signals().iter().map(|signal| signal.grey()).collect();
    let question = Question {
        signals: &signals,
        omnibus: analysis.several_templates == Some(SeveralTemplates::Omnibus),
        in_detail: analysis.templates_for_each.unwrap_or(dataset.participants.len() <= MOST_IN_DETAIL),
        seed: study.settings.seed,
    };
    monitor.start("One template or several", dataset.participants.len() + 1);
    Ok(Some(examine(dataset, &question, &|done| monitor.advance(done))?))
}

/// Who gave the answers of each portrait: `None` for the participants themselves.
pub(crate) fn responders(portraits: &[Portrait]) -> impl Iterator<Item = (Option<&'static str>, &Portrait)> {
    [None].into_iter().chain(MODELS.map(|model| Some(model.name()))).zip(portraits)
}

pub(crate) fn measure_name(measure: Measure) -> &'static str {
    match measure {
        Measure::Ratio => "ratio",
        Measure::FourierRatio => "fourier_ratio",
        Measure::FrequencyBandwidth => "bandwidth_octaves",
        Measure::OrientationBandwidth => "bandwidth_degrees",
    }
}

/// Writes one answer's maps, and adds its test and numbers to the index.
pub(super) fn write(
    study: &Study,
    members: &Members,
    answer: &Answer,
    mut writer: MapWriter<'_>,
    index: &mut Index,
) -> Result<()> {
    let scope = writer.scope().clone();
    match answer.test {
        Ok(test) => {
            let method = match test.z() {
                Some(_) => "directed curvature score test; z is positive for the bend of several templates"
                    .to_owned(),
                None => format!("omnibus curvature score test; χ² with {} degrees of freedom", test.df()),
            };
            let statistic = test.z().unwrap_or(test.statistic()) as f32;
            index.tests.push(TestEntry {
                name: "several_templates",
                scope: scope.clone(),
                p: test.p(),
                statistic,
                method,
                threshold: None,
            });
        }
        Err(reason) => index.notes.push(NoteEntry {
            name: "several_templates",
            scope: scope.clone(),
            reason: reason.to_string(),
        }),
    }
    index.measures.extend(numbers(answer, &scope));

    match &answer.recovered {
        Some(Ok(recovered)) => {
            for (number, template) in recovered.templates.iter().enumerate() {
                let number = number % (recovered.templates.len() / study.categories().len()) + 1;
                for (name, values, paint) in [
                    ("template", &template.values, Paint::Diverging),
                    ("template_sd", &template.sd, Paint::Amount),
                ] {
                    writer
                        .detailed(name, Some(template.category as u32), &number.to_string(), values, paint)?
                        .number = Some(number);
                }
            }
        }
        Some(Err(reason)) => {
            index.notes.push(NoteEntry { name: "template", scope: scope.clone(), reason: reason.to_string() })
        }
        None => {}
    }

    let (signals, categories) = (members.signals(), members.categories());
    for (model, portrait) in responders(&answer.portraits) {
        for summary in portrait.summaries.iter().flatten() {
            let (signal, category) = (signals[summary.signal], Some(categories[summary.signal] as u32));
            let scope = Scope {
                signal,
                comparison: model.map(str::to_owned),
                ..scope.of_category(study.category(category))
            };
            let detail = format!(
                "-member{}{}",
                summary.signal,
                model.map_or_else(String::new, |model| format!("-{model}"))
            );
            for (name, values) in [("summary", &summary.image), ("summary_smoothed", &summary.smoothed)] {
                writer.detailed(name, category, &detail, values, Paint::Grey)?.scope = scope.clone();
            }
            let measures = Measure::ALL
                .into_iter()
                .filter_map(|measure| Some((measure_name(measure), summary.measure(measure)?)));
            index.measures.extend(measures.map(|(name, estimate)| MeasureEntry {
                name,
                scope: scope.clone(),
                value: estimate.value,
                sd: estimate.sd,
            }));
        }
    }
    index.maps.append(&mut writer.entries);
    Ok(())
}

fn numbers(answer: &Answer, scope: &Scope) -> Vec<MeasureEntry> {
    let mut entries = Vec::new();
    let mut add = |name, comparison: Option<String>, value, sd| {
        entries.push(MeasureEntry { name, scope: Scope { comparison, ..scope.clone() }, value, sd });
    };
    for (comparison, rule) in
        answer.comparison.iter().flat_map(|comparison| Matching::ALL.map(|rule| (comparison, rule)))
    {
        let behind = comparison.advantage(rule, comparison.best());
        add("log_likelihood", Some(rule.name().to_owned()), comparison.log_likelihood(rule), None);
        add(
            "log_likelihood_less_best",
            Some(rule.name().to_owned()),
            behind.log_ratio,
            Some(behind.standard_error),
        );
    }
    if let Some(diagnostic) = answer.diagnostic {
        add("diagnostic_trials", None, diagnostic.kept as f64, None);
        add(
            "diagnostic_trials_won",
            Some(Matching::Multiple.name().to_owned()),
            diagnostic.follow_multiple as f64,
            None,
        );
    }
    if let Some(Ok(recovered)) = &answer.recovered {
        for fit in &recovered.recovery.fits[1..] {
            add(
                "held_out_gain",
                Some(format!("{} templates", fit.per_category)),
                fit.held_out.log_ratio,
                Some(fit.held_out.standard_error),
            );
        }
        match recovered.recovery.verdict {
            Verdict::Several { at_least } => add("templates_per_category", None, at_least as f64, None),
            Verdict::One => add("templates_per_category", None, 1.0, None),
            Verdict::CannotTell => {}
        }
    }
    entries
}
