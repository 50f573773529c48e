//! One template or several: the test, the named rules, the templates, and the paper's summaries.

use revcor_core::{
    ALPHA, Curvature, Examination, Matching, Recovered, SummaryMeasure, TemplateCount, TemplateFindings,
};

use super::page::{Block, Cell, Page};
use super::summaries::{Gallery, measure_label, with_sd};
use crate::Result;
use crate::figure::{Chart, MapFigure, Paint, Series, Style};
use crate::results::templates::responders;
use crate::results::{Cohort, StudyInfo};
use crate::wording::{count, p_is, p_value, rounded, thousands};

const MOST_ROWS: usize = 300;
const MOST_FIGURES: usize = 12;

fn statistic(test: Curvature) -> String {
    test.z().map_or_else(|| format!("χ²({}) = {:.1}", test.df(), test.statistic()), |z| format!("z = {z:.2}"))
}

fn rejects(answer: &TemplateFindings) -> bool {
    answer.test.is_ok_and(|test| test.p() <= ALPHA)
}

fn verdict(answer: &TemplateFindings) -> Option<TemplateCount> {
    Some(answer.recovered.as_ref()?.as_ref().ok()?.recovery.count)
}

/// The answer for everyone, in a sentence or two.
pub(crate) fn headline(answer: &TemplateFindings) -> String {
    let test = match answer.test {
        Ok(test) => test,
        Err(reason) => return format!("One template or several cannot be tested: {reason}."),
    };
    let result = format!("{}, {}", statistic(test), p_is(test.p()));
    match (rejects(answer), test.z(), verdict(answer)) {
        (true, Some(z), _) if z > 0.0 => format!(
            "One template for each category does not explain the answers ({result}). They bend the way that several templates predict."
        ),
        (true, Some(_), _) => format!(
            "One template for each category does not explain the answers ({result}), but they bend against the way that several templates predict."
        ),
        (true, None, _) => format!("One template for each category does not explain the answers ({result})."),
        (false, _, Some(TemplateCount::One)) => format!(
            "One template for each category is enough ({result}), and these trials would have shown a template for each member."
        ),
        (false, _, Some(TemplateCount::Several { .. })) => format!(
            "The test does not reject one template for each category ({result}), but the fitted templates favour several."
        ),
        (false, ..) => format!(
            "These trials cannot tell one template for each category from several ({result}). That is no evidence for one."
        ),
    }
}

pub(super) fn describe(page: &mut Page<'_>, study: &StudyInfo, cohort: &Cohort) -> Result<()> {
    let Some(examination) = &cohort.examination else { return Ok(()) };
    let everyone = &examination.everyone;
    page.heading("One template or several?");
    page.add(Block::Verdict(headline(everyone), rejects(everyone)));
    if everyone.test.is_err() && examination.each.iter().all(|answer| answer.test.is_err()) {
        return Ok(());
    }
    page.text("Someone who compares the stimulus with one template for each category draws flat boundaries between the categories. A template for each member bends them, and the test looks for that bend. It allows for bias, lapses, internal noise and changing contrast, and each participant may have templates of their own.");
    page.text(if examination.allows_for_curves {
        "It also allows for a curve on each sample, such as a display's gamma or clipping."
    } else {
        "Here the members differ in about one feature each. A template for each member is then the same rule as one template in which large values of a feature count more than in proportion, and no test can tell the two apart."
    });
    page.text("A significant result shows that one linear template for each category is not enough. It does not show that the members are stored as such, or that they are used in the ideal way: other nonlinear rules, and switching between strategies, bend boundaries too. A result that is not significant does not show that there is one template.");
    if everyone.test.is_ok_and(|test| test.z().is_none()) {
        page.text("This is the omnibus form, which names no candidate templates. It looks for any bend along a dozen directions at most, and needs more trials than the directed form.");
    }
    let people = cohort.people.iter().map(|person| person.name.as_str()).zip(&examination.each);
    let answers: Vec<(&str, &TemplateFindings)> = [("Everyone", everyone)]
        .into_iter()
        .chain(people.take(if cohort.people.len() > 1 { MOST_ROWS } else { 0 }))
        .collect();
    describe_tests(page, &answers);
    if let Some(Ok(recovered)) = &everyone.recovered {
        describe_recovery(page, study, cohort, recovered)?;
    }
    if rejects(everyone) || cohort.everyone.findings.signal_test.found_signal() {
        describe_summaries(page, study, cohort, examination, &answers)?;
    }
    Ok(())
}

fn describe_tests(page: &mut Page<'_>, answers: &[(&str, &TemplateFindings)]) {
    let row = |(name, answer): &(&str, &TemplateFindings)| {
        let test = answer.test.map_or_else(
            |reason| [Cell::Text(format!("Not tested: {reason}")), Cell::Text(String::new())],
            |test| [statistic(test), p_value(test.p())].map(Cell::Number),
        );
        let templates = match (&answer.recovered, verdict(answer)) {
            (_, Some(TemplateCount::Several { at_least })) => format!("at least {at_least}"),
            (_, Some(TemplateCount::One)) => "one".to_owned(),
            (Some(Ok(_)), _) => "cannot tell".to_owned(),
            (Some(Err(reason)), _) => format!("not fitted: {reason}"),
            (None, _) => "–".to_owned(),
        };
        let rules = Matching::ALL.map(|rule| match answer.comparison {
            Some(comparison) if comparison.best() == rule => "best".to_owned(),
            Some(comparison) => {
                let behind = comparison.advantage(rule, comparison.best());
                format!("{:.1} ± {:.1}", behind.log_ratio, behind.standard_error)
            }
            None => "–".to_owned(),
        });
        let diagnostic = answer.diagnostic.map_or("–".to_owned(), |found| {
            format!("{} of {}", thousands(found.follow_multiple), thousands(found.kept))
        });
        [Cell::Text((*name).to_owned())]
            .into_iter()
            .chain(test)
            .chain([Cell::Text(templates)])
            .chain(rules.into_iter().chain([diagnostic]).map(Cell::Number))
            .collect()
    };
    let header = [
        "Participant",
        "Test",
        "p",
        "Templates a category",
        "Single rule",
        "Multiple rule",
        "Max rule",
        "Diagnostic trials",
    ];
    page.table(&header, answers.iter().map(row).collect());
    if answers[0].1.comparison.is_some() {
        page.text("The rules use the signals as templates: their mean (single), all with their likelihoods added (multiple), or the best match (max). Each figure is a log likelihood less the best rule's, with its standard error. The best of three rules need not be a good one. Diagnostic trials are those on which the single and the multiple rule conflict most; the count is of answers that follow the multiple rule.");
    }
}

fn describe_recovery(
    page: &mut Page<'_>,
    study: &StudyInfo,
    cohort: &Cohort,
    Recovered { recovery, templates }: &Recovered,
) -> Result<()> {
    page.add(Block::Subheading("The templates".to_owned()));
    let trials = count(recovery.trials, "trial");
    page.text(match recovery.count {
        TemplateCount::CannotTell => format!("Fits to {trials} do not settle the number of templates, so none is shown as a finding."),
        _ => format!("These are fitted to {trials}, and are free to differ from the signals. Their common mean is subtracted, since no answer depends on it, and their order within a category means nothing. Fine detail that is unlike the signals is out of their reach."),
    });
    let peak = |values: &[f32]| values.iter().map(|value| value.abs()).fold(f32::MIN_POSITIVE, f32::max);
    let limit =
        templates.iter().flat_map(|template| &template.values).map(|value| value.abs()).reduce(f32::max);
    let (shape, per_category) = (study.shape, (templates.len() / study.categories.len()).max(1));
    for (index, template) in templates.iter().enumerate().take(MOST_FIGURES) {
        let title =
            format!("“{}”, template {}", study.categories[template.category], index % per_category + 1);
        let figure =
            MapFigure::new(shape, &template.values, Paint::Diverging).titled(&title, "log odds").up_to(limit);
        page.figure(
            &format!("{}-template{}", cohort.everyone.stem, index + 1),
            &figure.svg(),
            format!(
                "Its peak is {} times its largest standard deviation.",
                rounded(f64::from(peak(&template.values) / peak(&template.sd)))
            ),
        )?;
    }
    page.new_row();
    if !templates.is_empty() {
        let largest: Vec<f32> = (0..shape.samples())
            .map(|i| templates.iter().map(|template| template.sd[i]).fold(0.0, f32::max))
            .collect();
        let figure = MapFigure::new(shape, &largest, Paint::Amount).titled("Uncertainty", "log odds");
        page.figure(
            &format!("{}-template_sd", cohort.everyone.stem),
            &figure.svg(),
            "The largest standard deviation among the templates, at each place.",
        )?;
    }
    let gains = (0..)
        .zip(&recovery.fits)
        .map(|(x, fit)| (f64::from(x), fit.held_out.log_ratio, fit.held_out.standard_error));
    let series = Series::with_error_bars("", Style::Points, gains);
    let x_names = recovery.fits.iter().map(|fit| fit.per_category.to_string()).collect();
    let chart = Chart {
        x_label: "templates a category",
        y_label: "held-out log likelihood",
        series: vec![series],
        reference: Some(0.0),
        x_names,
        ..Chart::default()
    };
    page.figure(
        &format!("{}-template_number", cohort.everyone.stem),
        &chart.svg(),
        "How much better than one template each number predicts held-out trials, with two standard errors.",
    )
}

fn responder_name(who: &str, model: Option<&str>) -> String {
    model.map_or_else(|| who.to_owned(), |model| format!("The {model} rule"))
}

fn describe_summaries(
    page: &mut Page<'_>,
    study: &StudyInfo,
    cohort: &Cohort,
    examination: &Examination,
    answers: &[(&str, &TemplateFindings)],
) -> Result<()> {
    let (Some(summariser), Some(first)) = (&examination.summariser, answers[0].1.portraits.first()) else {
        return Ok(());
    };
    let member_names: Vec<String> =
        examination.members.signals().into_iter().map(|signal| study.signal_label(signal)).collect();
    page.add(Block::Subheading("Summaries, beside both models on the same stimuli".to_owned()));
    page.text("With one template for a category, the image is the same whichever member was shown. With several, it leans to the member shown. The ratio is its weight on that member over its weight on the others, so one template with equal weights gives 1. Clipping or an uncorrected gamma moves it too, so only the test says whether there are several. The models have no internal noise, and see the noise as it was drawn.");
    if first.summaries.contains(&None) {
        page.add(Block::Warning("A summary is missing, because one of its signals had no errors or no right answers. That needs more trials, or a harder task.".to_owned()));
    }
    for (number, (who, answer)) in
        answers.iter().enumerate().filter(|(_, (_, answer))| !answer.portraits.is_empty()).take(MOST_FIGURES)
    {
        let stem = if number == 0 {
            cohort.everyone.stem.clone()
        } else {
            format!("{}-participant{number}", cohort.everyone.stem)
        };
        let portraits = responders(&answer.portraits)
            .map(|(model, portrait)| (responder_name(who, model), portrait))
            .collect();
        let gallery = Gallery { stem: &stem, shape: study.shape, member_names: &member_names, portraits };
        if number == 0 {
            gallery.bins(page)?;
            gallery.summaries(page, true)?;
            describe_measures(page, cohort, &member_names, answers, &|signal| {
                summariser.bandwidths_of(signal)
            })?;
        } else {
            page.add(Block::Subheading(format!("Summaries of {who}")));
            gallery.summaries(page, true)?;
        }
    }
    Ok(())
}

fn describe_measures(
    page: &mut Page<'_>,
    cohort: &Cohort,
    names: &[String],
    answers: &[(&str, &TemplateFindings)],
    own_bandwidths: &dyn Fn(usize) -> Option<[f64; 2]>,
) -> Result<()> {
    let answers: Vec<_> = answers.iter().filter(|(_, answer)| !answer.portraits.is_empty()).collect();
    let mut rows = Vec::new();
    page.new_row();
    for (group, signal) in answers[0].1.portraits[0]
        .summaries
        .iter()
        .enumerate()
        .filter_map(|(group, summary)| Some((group, summary.as_ref()?.signal)))
    {
        for measure in SummaryMeasure::ALL {
            let estimate = |answer: &TemplateFindings, responder: usize| {
                answer.portraits[responder].summaries[group].as_ref()?.measure(measure)
            };
            if (0..3).all(|responder| estimate(answers[0].1, responder).is_none()) {
                continue;
            }
            rows.extend(answers.iter().map(|(who, answer)| {
                let labels =
                    [measure_label(measure), &names[signal], who].map(|text| Cell::Text(text.to_owned()));
                labels
                    .into_iter()
                    .chain((0..3).map(|responder| Cell::Number(with_sd(estimate(answer, responder)))))
                    .collect::<Vec<_>>()
            }));
            let series = responders(&answers[0].1.portraits).enumerate().map(|(responder, (model, _))| {
                let known = || {
                    (0..)
                        .zip(answers.iter().take(MOST_FIGURES))
                        .filter_map(|(x, (_, answer))| Some((f64::from(x), estimate(answer, responder)?)))
                };
                Series::with_error_bars(
                    model.unwrap_or("observed"),
                    Style::Points,
                    known().map(|(x, estimate)| (x, estimate.value, estimate.sd.unwrap_or(0.0))),
                )
            });
            let (reference, line) = match measure {
                SummaryMeasure::Ratio | SummaryMeasure::FourierRatio => (Some(1.0), "equal weights"),
                SummaryMeasure::FrequencyBandwidth => {
                    (own_bandwidths(signal).map(|widths| widths[0]), "the signal's own")
                }
                SummaryMeasure::OrientationBandwidth => {
                    (own_bandwidths(signal).map(|widths| widths[1]), "the signal's own")
                }
            };
            let x_names = answers.iter().take(MOST_FIGURES).map(|(who, _)| (*who).to_owned()).collect();
            let chart = Chart {
                title: &names[signal],
                y_label: measure_label(measure),
                series: series.collect(),
                reference,
                x_names,
                ..Chart::default()
            };
            page.figure(
                &format!("{}-measure{}{}", cohort.everyone.stem, group + 1, measure as usize),
                &chart.svg(),
                format!("Bars are two standard deviations. Dotted: {line}."),
            )?;
        }
    }
    page.table(
        &["Measure", "Signal shown", "Participant", "Observed (SD)", "Single rule", "Multiple rule"],
        rows,
    );
    page.text("Standard deviations come from a bootstrap over blocks of trials. Bandwidths are full widths at half height. A ratio means little while its standard deviation is near its size.");
    Ok(())
}
