//! What a comparison found, in plain words and as a table.

use revcor_core::FEWEST_PEOPLE;

use super::page::{Cell, Page};
use crate::results::{Comparison, Contrasted};
use crate::wording::{count, p_is, p_value, thousands};

/// A headline puts no more findings into words.
const MOST_NAMED: usize = 3;

fn levels(comparison: &Comparison, contrast: &Contrasted) -> Option<[String; 2]> {
    contrast.levels.map(|pair| pair.map(|level| format!("“{}”", comparison.predictor.levels[level])))
}

fn any_difference(comparison: &Comparison, contrast: &Contrasted, how: &str) -> String {
    match levels(comparison, contrast) {
        Some([first, second]) => {
            format!("the images of {first} and {second} differ{how}{}", contrast.subject)
        }
        None => format!("the image changes with {}{how}{}", comparison.predictor.name, contrast.subject),
    }
}

/// One contrast that has passed: whether in shape or in strength.
fn finding(comparison: &Comparison, contrast: &Contrasted) -> String {
    let (found, names) = (&contrast.difference, levels(comparison, contrast));
    let opening = match (contrast.is_general(), found.people) {
        (true, _) => "There is evidence that".to_owned(),
        (_, 1) => "For this participant,".to_owned(),
        (_, people) => format!("For these {people} participants,"),
    };
    let stronger = found.first_is_stronger().zip(found.strength).map(|(is_first, strength)| {
        let claim = match &names {
            Some(names) => format!(
                "the image of {} is stronger than that of {}",
                names[usize::from(!is_first)],
                names[usize::from(is_first)]
            ),
            None => format!(
                "the image grows {} as {} rises",
                if is_first { "stronger" } else { "weaker" },
                comparison.predictor.name
            ),
        };
        format!("{claim}{} ({})", contrast.subject, p_is(strength.p))
    });
    let shape = p_is(found.shape.map_or(1.0, |shape| shape.p));
    match (found.differs_in_shape(), stronger) {
        (true, stronger) => format!(
            "{opening} {} ({shape}).{}",
            any_difference(comparison, contrast, " in shape"),
            stronger.map_or(String::new(), |stronger| format!(" Besides, {stronger}."))
        ),
        (_, Some(stronger)) if !contrast.subject.is_empty() => {
            format!("{opening} {stronger}. There is no evidence of a difference in shape ({shape}).")
        }
        (_, Some(stronger)) => format!(
            "{opening} {stronger}, as when answers are more consistent. There is no evidence of a difference in shape, which is what people look for ({shape})."
        ),
        _ => format!(
            "{opening} {} ({}), but the data cannot tell whether in shape or only in strength.",
            any_difference(comparison, contrast, " somehow"),
            p_is(found.findings.signal_test.p)
        ),
    }
}

/// What a claim about people in general takes.
fn enough(comparison: &Comparison) -> String {
    match (comparison.predictor.is_within, comparison.predictor.levels.is_empty()) {
        (true, _) => format!("{FEWEST_PEOPLE} people"),
        (_, true) => format!("{} people", 2 * FEWEST_PEOPLE),
        _ => format!("{FEWEST_PEOPLE} people in each group"),
    }
}

/// The answer in a few sentences.
pub(super) fn headline(comparison: &Comparison) -> String {
    let contrasts = || comparison.contrasts.iter();
    let mut found: Vec<&Contrasted> =
        contrasts().filter(|contrast| contrast.difference.findings.signal_test.found_signal()).collect();
    found.sort_by_key(|contrast| (!contrast.is_general(), !contrast.difference.differs_in_shape()));
    let mut sentences: Vec<String> =
        found.iter().take(MOST_NAMED).map(|contrast| finding(comparison, contrast)).collect();
    if found.len() > MOST_NAMED {
        sentences
            .push(format!("The report's table has {}.", count(found.len() - MOST_NAMED, "further finding")));
    }
    if found.is_empty() {
        let claim = match &comparison.contrasts[..] {
            [only] => any_difference(comparison, only, ""),
            [first, ..] if !first.subject.is_empty() => {
                format!("the image differs by {} at the channels and times tested", comparison.predictor.name)
            }
            _ => format!("the image differs by {}", comparison.predictor.name),
        };
        sentences.push(format!("No evidence that {claim} ({}).", p_is(comparison.p())));
    }
    if !contrasts().any(Contrasted::is_general) {
        sentences.insert(0, format!("There are too few people to compare more than these individuals: a claim about people in general takes {}.", enough(comparison)));
    } else if found.iter().any(|contrast| !contrast.is_general()) {
        sentences.push(format!("A claim about people in general takes {}.", enough(comparison)));
    }
    sentences.join(" ")
}

/// How to read the tests, and their table.
pub(super) fn describe_tests(page: &mut Page<'_>, comparison: &Comparison) {
    page.text("The first test asks whether the images differ at all. Only then are two more made. A difference in shape means that other parts of the stimulus count, or count in other proportions. A difference in strength means that the answers follow the image more closely: lapses, a bias for one answer, and people who disagree with each other all make an image weaker.");
    let rows = comparison.contrasts.iter().map(|contrast| {
        let found = &contrast.difference;
        let about = if contrast.is_general() { "People in general" } else { "These participants only" };
        let further = [found.shape.map(|shape| shape.p), found.strength.map(|strength| strength.p)];
        let [shape, strength] = further.map(|p| p.map_or("not tested".to_owned(), p_value));
        let numbers = [thousands(found.people), p_value(found.findings.signal_test.p), shape, strength];
        Cell::row([format!("{}{}", contrast.name, contrast.subject), about.to_owned()], numbers)
    });
    page.table(
        &["Contrast", "Speaks of", "People", "p, any difference", "p, shape", "p, strength"],
        rows.collect(),
    );
    if comparison.contrasts.len() > 1 {
        page.text("The p values are adjusted for the number of contrasts, by Holm's method.");
    }
    if let Some(p) = comparison.without_flagged {
        page.text(format!(
            "Without the flagged participants, the test for any difference gives {}.",
            p_is(p)
        ));
    }
}

/// For whom a contrast's marks hold, as it follows the word significant.
pub(super) fn reach(contrasts: &[&Contrasted]) -> &'static str {
    match [true, false].map(|general| contrasts.iter().any(|contrast| contrast.is_general() == general)) {
        [_, false] => " across people and stimuli",
        [false, _] => " for these participants",
        _ => " across people and stimuli or, for a group of under six, for these participants",
    }
}

/// The sentences of the methods paragraph.
pub(super) fn methods(comparison: &Comparison) -> Vec<String> {
    let (name, contrasts) = (&comparison.predictor.name, || comparison.contrasts.iter());
    let mut sentences = vec![format!(
        "The effect of {name} was first tested by the signal test on the weighted difference of the trials."
    )];
    if contrasts().any(Contrasted::is_general) {
        let replicates = if comparison.predictor.is_within {
            "sign flips of each person's difference"
        } else {
            "permutations of the participants and as many sign flips"
        };
        sentences.push(format!("It also had to pass one test over participants and stimuli as crossed random factors: studentised statistics on {} {replicates}, each with fresh noise in place of that of any shared stimuli.", thousands(revcor_core::PEOPLE_REPLICATES)));
    }
    if !contrasts().all(Contrasted::is_general) {
        sentences.push(format!("With under {}, conclusions were limited to the participants tested, and folds of the stimuli took their place in any further test.", enough(comparison)));
    }
    if contrasts().any(|contrast| contrast.difference.shape.is_some()) {
        sentences.push("Where the images differed, their shapes were compared by repeating the test at the gains that made the difference least, and their strengths by a jackknife test of their noise-free energies. Places were marked only where the shapes differed.".to_owned());
    }
    if comparison.contrasts.len() > 1 {
        sentences.push("The p values were adjusted for all pairs of levels (Holm, 1979).".to_owned());
    }
    sentences
}
