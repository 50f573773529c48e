//! A methods paragraph, ready to paste, and the works that it cites.

use revcor_core::design::Rule;
use revcor_core::noise::Noise;

use super::page::{Block, Page};
use super::sample_word;
use crate::Study;
use crate::results::cohort::Cohort;
use crate::study::Stimuli;
use crate::study::settings::given;
use crate::wording::{count, list, percent, rounded, thousands};

/// How each work is cited in the text, and its entry in the list.
const WORKS: [(&str, &str); 5] = [
    (
        "Ahumada, 2002",
        "Ahumada, A. J. (2002). Classification image weights and internal noise level estimation. Journal of Vision, 2(1), 121–131.",
    ),
    (
        "Gosselin & Schyns, 2001",
        "Gosselin, F., & Schyns, P. G. (2001). Bubbles: A technique to reveal the use of information in recognition tasks. Vision Research, 41(17), 2261–2271.",
    ),
    (
        "Kaernbach, 1991",
        "Kaernbach, C. (1991). Simple adaptive testing with the weighted up-down method. Perception & Psychophysics, 49(3), 227–229.",
    ),
    (
        "Levitt, 1971",
        "Levitt, H. (1971). Transformed up-down methods in psychoacoustics. Journal of the Acoustical Society of America, 49(2B), 467–477.",
    ),
    (
        "Sahani & Linden, 2003",
        "Sahani, M., & Linden, J. F. (2003). Evidence optimization techniques for estimating stimulus-response functions. Advances in Neural Information Processing Systems, 15.",
    ),
];

pub(super) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort) {
    let mut sentences = vec![sample(study, cohort), stimuli(study)];
    sentences.extend(study.design.stimuli().and_then(|stimuli| level(stimuli, study.design.is_bubbles())));
    sentences.push(format!(
        "Data were analysed with revcor {} (seed {}); no trials with an answer were excluded.",
        env!("CARGO_PKG_VERSION"),
        study.settings.seed
    ));
    sentences.push(if study.design.is_bubbles() {
        bubbles_analysis(study, cohort)
    } else {
        noise_analysis(study, cohort)
    });
    sentences.push(format!(
        "Where that test passed at .05, regions were marked by the maximum statistic over {}{}, for a family-wise error of at most 5% (threshold for the pooled trials: z = {:.2}).",
        count(cohort.overall.region.iter().filter(|&&inside| inside).count(), sample_word(study)),
        if cohort.overall.findings.maps.len() > 1 { " and all maps" } else { "" },
        cohort.overall.findings.verdict.threshold,
    ));
    let text = sentences.join(" ");
    let cited =
        WORKS.iter().filter(|(citation, _)| text.contains(citation)).map(|&(_, entry)| entry).collect();
    page.heading("Methods");
    page.add(Block::Quote(text));
    page.add(Block::References(cited));
}

fn sample(study: &Study, cohort: &Cohort) -> String {
    let mut specs: Vec<&String> =
        cohort.people.iter().filter_map(|person| person.observer.as_ref()).collect();
    specs.sort();
    specs.dedup();
    let observers = if specs.is_empty() { String::new() } else { format!(" ({})", list(specs)) };
    let names = study.categories();
    let task = if names.is_empty() {
        String::new()
    } else {
        format!(" with the categories {}", list(names.iter().map(|name| format!("“{name}”"))))
    };
    format!("The data are {} of {}{observers}{task}.", count(cohort.trials(), "trial"), cohort.who())
}

fn stimuli(study: &Study) -> String {
    let (shape, signals) = (study.design.shape(), study.design.signals().len());
    let shown = if signals == 0 {
        "Stimuli".to_owned()
    } else {
        format!("Stimuli were made from {} and", count(signals, "signal"))
    };
    let noise = match study.design.noise() {
        Noise::Bubbles(bubbles) => {
            format!(
                "They were seen through Gaussian apertures with a standard deviation of {} {}s (Gosselin & Schyns, 2001).",
                bubbles.sigma(),
                sample_word(study)
            )
        }
        Noise::Gaussian(noise) => {
            let parts = given(&study.settings.noise)
                .into_iter()
                .filter(|(name, _)| !["kind", "sd"].contains(&name.as_str()));
            let kind = if noise.is_white() {
                "White Gaussian noise".to_owned()
            } else {
                format!(
                    "Filtered Gaussian noise ({})",
                    list(parts.map(|(name, value)| format!("{name} = {value}")))
                )
            };
            format!(
                "{kind} with a standard deviation of {} in contrast ({} grey levels) was added on every trial.",
                noise.sd(),
                rounded(f64::from(noise.sd()) * 128.0)
            )
        }
        Noise::Recorded(_) => "The noise of every trial was recorded and imported.".to_owned(),
    };
    format!("{shown} had {shape}. {noise}")
}

fn level(stimuli: &Stimuli, is_bubbles: bool) -> Option<String> {
    let (name, start) = (
        if is_bubbles { "The number of bubbles" } else { "The signal's contrast" },
        stimuli.staircase.level(),
    );
    let rule = match stimuli.staircase.rule() {
        Rule::Fixed => format!("was {start}"),
        Rule::Weighted { target } => format!(
            "started at {start} and followed one weighted up-down staircase for all categories, aimed at {} correct (Kaernbach, 1991)",
            percent(target)
        ),
        Rule::UpDown { down } => format!(
            "started at {start} and followed one {down}-down 1-up staircase for all categories (Levitt, 1971)"
        ),
    };
    (!stimuli.task.signals().is_empty()).then(|| format!("{name} {rule}."))
}

fn noise_analysis(study: &Study, cohort: &Cohort) -> String {
    let against = if study.categories().len() > 2 { ", for each category against the rest" } else { "" };
    let null = match study.design.noise() {
        Noise::Recorded(_) => "permutations of the responses within groups of trials",
        _ => "fresh fields of the same noise",
    };
    format!(
        "Classification images (Ahumada, 2002) weighted each trial's noise by the response, centred within participant and signal{against}. They were scaled to z and searched at Gaussian smoothing widths (σ) of {} {}s. The presence of a signal was tested with the Bayes factor of a smooth (Sahani & Linden, 2003) or striped template and with the peak |z|, calibrated together on {} {null}.",
        list(cohort.overall.smoothing.iter().map(f64::to_string)),
        sample_word(study),
        thousands(cohort.overall.findings.verdict.replicates),
    )
}

fn bubbles_analysis(study: &Study, cohort: &Cohort) -> String {
    format!(
        "Within each participant and category, accuracy was regressed on the logarithm of one plus the bubble count; the residuals weighted the bubbles' profiles, and the sums were scaled to z. The presence of a signal was tested ({}) with the mean square and the peak of z, calibrated together on {} rearrangements of the residuals among the bubbles.",
        if study.design.options.two_sided { "two-sided" } else { "one-sided, for regions that help" },
        thousands(cohort.overall.findings.verdict.replicates),
    )
}
