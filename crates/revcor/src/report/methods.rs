//! A methods paragraph, ready to paste, and the works that it cites.

use revcor_core::design::{Method, Rule};
use revcor_core::noise::Noise;

use super::page::{Block, Page};
use super::sample_word;
use crate::Study;
use crate::results::cohort::Cohort;
use crate::store::Source;
use crate::study::Stimuli;
use crate::study::settings::{Feedback, given};
use crate::wording::{count, list, percent, rounded, thousands};

pub(crate) const GOLD_2006: &str = "Gold, J. M., Cohen, A. L., & Shiffrin, R. (2006). Visual noise reveals category representations. Psychonomic Bulletin & Review.";

pub(crate) const WANG_2011: &str = "Wang, H. F., Friel, N., Gosselin, F., & Schyns, P. G. (2011). Efficient bubbles for visual categorization tasks. Vision Research.";

/// How each work is cited in the text, and its entry in the list.
const WORKS: [(&str, &str); 7] = [
    ("Wang et al., 2011", WANG_2011),
    ("Gold et al., 2006", GOLD_2006),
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
    sentences.extend(describe_display(study).filter(|_| cohort.source == Source::Human));
    sentences.extend(study.design.stimuli().and_then(describe_schedule));
    let first = cohort.people[0].records[0].trial.level;
    // A model observer may have been run at its own threshold in place of the staircase.
    let follows_design =
        |stimuli: &&Stimuli| study.design.is_bubbles() || first == stimuli.staircase.level() as f32;
    sentences.extend(
        study
            .design
            .stimuli()
            .filter(follows_design)
            .and_then(|stimuli| level(stimuli, study.design.is_bubbles())),
    );
    sentences.push(format!(
        "Data were analysed with revcor {} (seed {}); no participant with trials to test was excluded.",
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
    if let Some(Ok(test)) = cohort.examination.as_ref().map(|examination| examination.everyone.test) {
        let form = if test.z().is_some() {
            "directed at the bend that the signals would cause as templates"
        } else {
            "in its omnibus form"
        };
        sentences.push(format!("Whether one template for each category explains the responses (Gold et al., 2006) was tested by a score test for curvature of the decision boundaries, {form}."));
    }
    let text = sentences.join(" ");
    let mut cited: Vec<_> =
        WORKS.iter().filter(|(citation, _)| text.contains(citation)).map(|&(_, entry)| entry).collect();
    cited.sort_unstable();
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
    let signals = study.design.signals().len();
    let shown = if signals == 0 {
        "Stimuli".to_owned()
    } else {
        format!("Stimuli were made from {} and", count(signals, "signal"))
    };
    format!("{shown} had {}. {}", study.design.size(), describe_noise(study))
}

/// The noise in a sentence.
pub(crate) fn describe_noise(study: &Study) -> String {
    if let Some(drawing) = study.design.drawing() {
        let features = drawing
            .variations()
            .iter()
            .map(|variation| format!("{} ({} ± {})", variation.feature.name(), variation.mean, variation.sd));
        return format!(
            "Each is a drawn shape with independent Gaussian noise (mean ± SD) on its {}.",
            list(features)
        );
    }
    match study.design.noise() {
        Noise::Bubbles(bubbles) if study.design.noise().bands() > 1 => format!(
            "Each of {} octave bands is seen through its own Gaussian apertures (Gosselin & Schyns, 2001), with standard deviations of {} pixels.",
            bubbles.bands().count(),
            list(bubbles.bands().map(|band| band.sigma().to_string())),
        ),
        Noise::Bubbles(bubbles) => format!(
            "They are seen through Gaussian apertures with a standard deviation of {} {}s (Gosselin & Schyns, 2001).",
            bubbles.sigma(),
            sample_word(study)
        ),
        Noise::Gaussian(noise) => {
            let parts = given(&study.settings.noise)
                .into_iter()
                .filter(|(name, _)| !["kind", "sd"].contains(&name.as_str()));
            let kind = match noise.weights() {
                Some(weights) => format!(
                    "Gaussian noise in the span of {}",
                    count(weights.shape().samples(), "basis image")
                ),
                None if noise.is_white() => "white Gaussian noise".to_owned(),
                None => format!(
                    "filtered Gaussian noise ({})",
                    list(parts.map(|(name, value)| format!("{name} = {value}")))
                ),
            };
            format!(
                "Each has {kind} with a standard deviation of {} in contrast ({} grey levels).",
                noise.sd(),
                rounded(f64::from(noise.sd()) * 128.0)
            )
        }
        Noise::Set(_) => "The noise is numbered.".to_owned(),
        Noise::Recorded(_) => "The noise of every trial was recorded and imported.".to_owned(),
    }
}

/// The practice and the methods that run in episodes, if there are any.
pub(crate) fn describe_schedule(stimuli: &Stimuli) -> Option<String> {
    let (schedule, mut sentences) = (&stimuli.schedule, Vec::new());
    let episodes = schedule.episodes;
    if schedule.practice > 0 {
        sentences.push(format!(
            "Practice is {} on whole images, of which {} must be right.",
            count(schedule.practice, "trial"),
            percent(schedule.practice_accuracy)
        ));
    }
    if schedule.has_episodes() {
        let order = if schedule.methods.len() > 1 { ", in counterbalanced order," } else { "" };
        let methods = list(
            schedule.methods.iter().map(|&method| if method == Method::Td { "TD" } else { method.name() }),
        );
        sentences.push(format!(
            "Bubbles are placed by the {methods} procedure{order} in episodes of {} a category (Wang et al., 2011); each category's count starts at {} and aims at {} correct.",
            count(episodes.repeats as usize, "trial"), episodes.start, percent(episodes.target),
        ));
    }
    if schedule.methods.contains(&Method::Td) {
        let extra = if schedule.is_papers_td() {
            String::new()
        } else {
            format!(
                " Each of its episodes also has {} a category with uniform bubbles, scheduled in advance for the tests.",
                count(episodes.uniform_repeats as usize, "trial")
            )
        };
        sentences.push(format!(
            "TD has α₀ = {}, β = {} and θ = {}, and stops a category after {} of exploitation.{extra}",
            episodes.alpha,
            episodes.beta,
            episodes.theta,
            count(episodes.exploit_episodes as usize, "episode")
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// What `[display]` asks of the screen, if anything.
pub(crate) fn describe_display(study: &Study) -> Option<String> {
    let (display, size) = (&study.settings.display, study.design.stimuli()?.screen.size());
    let feedback = display.feedback.map(|feedback| match feedback {
        Feedback::None => "no feedback",
        Feedback::Beeps => "feedback by beeps",
        Feedback::Visual => "visual feedback",
    });
    let parts = [
        (size != study.design.shape()).then(|| size.to_string()),
        display
            .pixels_per_degree
            .map(|pixels| format!("a width of {}°", rounded(size.width() as f64 / pixels))),
        display.distance_cm.map(|distance| format!("a distance of {distance} cm")),
        display.background_cd_m2.map(|luminance| format!("a background of {luminance} cd/m²")),
        display.duration_ms.map(|duration| format!("a duration of {duration} ms")),
        feedback.map(str::to_owned),
    ];
    parts.iter().any(Option::is_some).then(|| format!("The display has {}.", list(parts.iter().flatten())))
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
    let rescue = if is_bubbles && stimuli.staircase.rule() != Rule::Fixed {
        " A category at ceiling or at chance got a further staircase, which set the count on a quarter of the trials of all categories."
    } else {
        ""
    };
    (!stimuli.task.signals().is_empty() && stimuli.schedule.methods.contains(&Method::Uniform))
        .then(|| format!("{name} {rule}.{rescue}"))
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
        "Where a participant's trials of a category were at ceiling or at chance at low, usual or high bubble counts, and enough others remained, those trials were set aside. Within each participant and category, accuracy was regressed on the logarithm of one plus the bubble count; the residuals weighted the bubbles' profiles, and the sums were scaled to z. Diagnostic regions were estimated by a non-negative elastic net of accuracy on the mask. The presence of a signal was tested ({}) with the mean square and the peak of z, calibrated together on {} rearrangements of the residuals among the bubbles.",
        if study.design.options.two_sided { "two-sided" } else { "one-sided, for regions that help" },
        thousands(cohort.overall.findings.verdict.replicates),
    )
}
