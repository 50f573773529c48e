//! A methods paragraph, ready to paste, and the works that it cites.

use revcor_core::design::{Format, Method, Rule};
use revcor_core::noise::{Gaussian, Law, Noise};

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
const WORKS: &[(&str, &str)] = &[
    (
        "Mangini & Biederman, 2004",
        "Mangini, M. C., & Biederman, I. (2004). Making the ineffable explicit: Estimating the information employed for face classifications. Cognitive Science, 28(2), 209–226.",
    ),
    (
        "Dotsch & Todorov, 2012",
        "Dotsch, R., & Todorov, A. (2012). Reverse correlating social face perception. Social Psychological and Personality Science, 3(5), 562–571.",
    ),
    (
        "Holm, 1979",
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics, 6(2), 65–70.",
    ),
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
    sentences.extend(study.describe_stop());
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
        "Data were analysed with revcor {} (seed {}).",
        env!("CARGO_PKG_VERSION"),
        study.settings.seed
    ));
    sentences.push(
        super::quality::exclusions(cohort)
            .unwrap_or("No participant with trials to test was excluded.".to_owned()),
    );
    sentences.extend(cohort.number.iter().map(|number| {
        format!("The response was a number ({number}), which took the place of the answer or of accuracy.")
    }));
    sentences.push(if study.design.is_bubbles() {
        bubbles_analysis(study, cohort)
    } else {
        noise_analysis(study, cohort)
    });
    sentences.push(format!(
        "Where that test passed at .05, regions were marked by the maximum statistic over {}{}, for a family-wise error of at most 5% (threshold for the pooled trials: z = {:.2}).",
        count(cohort.region.iter().filter(|&&inside| inside).count(), sample_word(study)),
        if cohort.everyone.findings.maps.len() > 1 { " and all maps" } else { "" },
        cohort.everyone.findings.verdict.threshold,
    ));
    if let Some(checks) = &cohort.checks {
        sentences.push(super::looks::describe_prior(checks.prior).to_owned());
        sentences.extend(checks.borrows.then(|| "Each participant's estimate drew on the others' as far as the two agreed, so these estimates are not independent; no test uses them.".to_owned()));
    }
    sentences.extend(cohort.across_people.map(|_| {
        "Whether the signal holds across people was tested on 1,999 sign flips of their z maps.".to_owned()
    }));
    if let Some(comparison) = &cohort.comparison {
        let people = if comparison.predictor.is_within {
            "sign flips of each person's difference"
        } else {
            "permutations of the participants and as many sign flips"
        };
        let adjusted = if comparison.contrasts.len() > 1 {
            ", adjusted for all pairs of levels (Holm, 1979)"
        } else {
            ""
        };
        sentences.push(format!("The effect of {} was tested twice: by the signal test on the weighted difference of the trials, and by studentised statistics on 1,999 {people}. The larger p is reported{adjusted}, and places were marked where both tests passed.", comparison.predictor.name));
    }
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
    let task = if names.is_empty() || study.is_two_image() {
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
    let text = format!("{shown} had {}. {}", study.design.size(), describe_noise(study));
    [text].into_iter().chain(describe_lineups(study)).collect::<Vec<_>>().join(" ")
}

/// What a trial of a two-image study shows.
pub(crate) fn describe_lineups(study: &Study) -> Option<String> {
    let trial = match study.settings.two_image.as_ref()?.format() {
        Format::Pairs(1) => {
            "a choice between the base plus a noise field and the base minus it (Dotsch & Todorov, 2012)"
                .to_owned()
        }
        Format::Pairs(pairs) => format!(
            "a choice among {} images: the base plus and minus each of {pairs} noise fields (Brief-RC)",
            2 * pairs
        ),
        Format::Intervals => "a choice between two stimuli with independent noise".to_owned(),
        Format::Rating(points) => format!("a rating of one stimulus from 1 to {points}"),
    };
    let set = study.design.lineups().map_or_else(String::new, |lineups| {
        let origin = match &study.settings.rcicr {
            Some(rcicr) => format!(
                "made by rcicr{}",
                rcicr.seed.map_or_else(String::new, |seed| format!(" with seed {seed}"))
            ),
            None => format!(
                "at {} of its contrast, in an order and on sides that were random for each participant",
                percent(lineups.base_contrast.into())
            ),
        };
        let mask = if lineups.mask.is_some() { " The noise was confined to a mask." } else { "" };
        format!(
            " Everyone drew on the same {} on each of {}, {origin}.{mask}",
            count(lineups.stimuli as usize, "noise field"),
            count(lineups.bases.len(), "base")
        )
        .replace("each of 1 base", "one base")
    });
    Some(format!("A trial is {trial}.{set}"))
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
        Noise::Gaussian(noise) => describe_gaussian(study, noise),
        Noise::Set(set) => match set.law() {
            Law::Gaussian(noise, _) => describe_gaussian(study, noise),
            Law::Patches(patches, _) => format!(
                "The noise is a sum of {} {} at {}, six orientations and two phases, with uniform weights (Mangini & Biederman, 2004){}.",
                thousands(patches.weights()),
                patches
                    .window()
                    .map_or("sinusoids".to_owned(), |sigma| format!("Gabor patches (σ = {sigma} pixels)")),
                count(patches.scales(), "scale"),
                study
                    .settings
                    .noise
                    .strength
                    .filter(|&strength| strength != 1.0)
                    .map_or_else(String::new, |strength| format!(", at {strength} times the usual strength")),
            ),
        },
        Noise::Recorded(_) => "The noise of every trial was recorded and imported.".to_owned(),
    }
}

fn describe_gaussian(study: &Study, noise: &Gaussian) -> String {
    let parts =
        given(&study.settings.noise).into_iter().filter(|(name, _)| !["kind", "sd"].contains(&name.as_str()));
    let kind = match noise.weights() {
        Some(weights) => {
            format!("Gaussian noise in the span of {}", count(weights.shape().samples(), "basis image"))
        }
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

/// The practice and the methods that run in episodes, if there are any.
pub(crate) fn describe_schedule(stimuli: &Stimuli) -> Option<String> {
    let (schedule, mut sentences) = (&stimuli.schedule, Vec::new());
    let episodes = schedule.episodes;
    if schedule.practice > 0 {
        let whole = if let Noise::Bubbles(_) = stimuli.task.noise() { " on whole images" } else { "" };
        let criterion = if schedule.practice_accuracy > 0.0 {
            format!(", of which {} must be right", percent(schedule.practice_accuracy))
        } else {
            String::new()
        };
        sentences.push(format!(
            "Practice is {}{whole}{criterion}, and is not analysed.",
            count(schedule.practice, "trial")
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

fn bubbles_analysis(study: &Study, cohort: &Cohort) -> String {
    format!(
        "Where a participant's trials of a category were at ceiling or at chance at low, usual or high bubble counts, and enough others remained, those trials were set aside. Within each participant and category, accuracy was regressed on the logarithm of one plus the bubble count; the residuals weighted the bubbles' profiles, and the sums were scaled to z. Diagnostic regions were estimated by a non-negative elastic net of accuracy on the mask. The presence of a signal was tested ({}) with the mean square and the peak of z, calibrated together on {} rearrangements of the residuals among the bubbles.",
        if study.design.options.two_sided { "two-sided" } else { "one-sided, for regions that help" },
        thousands(cohort.everyone.findings.verdict.replicates),
    )
}
