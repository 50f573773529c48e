//! What the terms of a model showed, in plain words and as a table.

use revcor_core::{ContrastFactor, FEWEST_PEOPLE};

use super::page::{Cell, Page};
use super::sizes::clause;
use super::words::speaks_of;
use crate::results::{Comparison, Contrasted, Factors, SizeKind, Sizes, Term};
use crate::wording::{count, list, p_is, p_value, thousands};

/// A headline puts no more findings into words.
const MOST_NAMED: usize = 3;

pub(super) fn quoted(factors: &Factors, (own, pair): ContrastFactor) -> Option<[String; 2]> {
    pair.map(|pair| pair.map(|level| format!("“{}”", factors.0[own].levels[level])))
}

/// `Main effect of group`, or `Interaction of group and trait`.
pub(super) fn term_title(factors: &Factors, term: &[usize]) -> String {
    let kind = match term {
        [only] if factors.0[*only].is_covariate => "Effect",
        [_] => "Main effect",
        _ => "Interaction",
    };
    format!("{kind} of {}", list(term.iter().map(|&own| &factors.0[own].name)))
}

/// What an interaction's contrast claims: `the difference between “a” and “b” depends on trait`.
pub(super) fn dependence(factors: &Factors, contrast: &[ContrastFactor]) -> String {
    let first = quoted(factors, contrast[0])
        .map_or(format!("the change with {}", factors.0[contrast[0].0].name), |[a, b]| {
            format!("the difference between {a} and {b}")
        });
    let others = contrast[1..].iter().map(|&own| {
        let pair = quoted(factors, own).filter(|_| factors.0[own.0].levels.len() > 2);
        format!(
            "{}{}",
            factors.0[own.0].name,
            pair.map_or_else(String::new, |[a, b]| format!(" ({a} against {b})"))
        )
    });
    format!("{first} depends on {}{}", list(others), if contrast.len() > 2 { " together" } else { "" })
}

fn any_difference(factors: &Factors, contrast: &Contrasted, how: &str) -> String {
    let claim = match (&contrast.factors[..], quoted(factors, contrast.factors[0])) {
        ([_], Some([first, second])) => format!("the images of {first} and {second} differ"),
        ([(own, _)], None) => format!("the image changes with {}", factors.0[*own].name),
        (several, _) => dependence(factors, several) + if how.is_empty() { "" } else { "," },
    };
    format!("{claim}{how}{}", contrast.subject)
}

/// A contrast's effect size, to follow its p value.
fn size(factors: &Factors, sizes: &Sizes, contrast: &Contrasted) -> String {
    let name = match contrast.factors[..] {
        [(_, Some(_))] => "strength of the difference",
        [_] => "strength of the difference between those above and below the mean",
        _ => "strength of the interaction",
    };
    // Sizes are those of the groups' own images, which a covariate does not change.
    let is_other = |own: usize| {
        (factors.0[own].is_covariate || factors.0[own].levels.is_empty())
            && contrast.factors.iter().all(|factor| factor.0 != own)
    };
    let others =
        Vec::from_iter((0..factors.0.len()).filter(|&own| is_other(own)).map(|own| &factors.0[own].name));
    let name =
        others.first().map_or(name.to_owned(), |_| format!("before allowing for {}, {name}", list(&others)));
    clause(sizes, SizeKind::Strength, &contrast.scope, &name)
}

/// One contrast that has passed: whether in shape or in strength.
fn finding(factors: &Factors, sizes: &Sizes, contrast: &Contrasted) -> String {
    let (found, size) = (&contrast.difference, size(factors, sizes, contrast));
    let opening = match (contrast.is_general(), found.people) {
        (true, _) => "There is evidence that".to_owned(),
        (_, 1) => "For this participant,".to_owned(),
        (_, people) => format!("For these {people} participants,"),
    };
    let stronger = |size: &str| {
        let (is_first, strength) = found.first_is_stronger().zip(found.strength)?;
        let claim = match (&contrast.factors[..], quoted(factors, contrast.factors[0])) {
            ([_], Some(names)) => format!(
                "the image of {} is stronger than that of {}",
                names[usize::from(!is_first)],
                names[usize::from(is_first)]
            ),
            ([(own, _)], None) => format!(
                "the image grows {} as {} rises",
                if is_first { "stronger" } else { "weaker" },
                factors.0[*own].name
            ),
            (several, _) => format!("{}, in strength", dependence(factors, several)),
        };
        Some(format!("{claim}{} ({}{size})", contrast.subject, p_is(strength.p)))
    };
    let shape = p_is(found.shape.map_or(1.0, |shape| shape.p));
    match (found.differs_in_shape(), stronger(&size)) {
        (true, _) => format!(
            "{opening} {} ({shape}{size}{}).{}",
            any_difference(factors, contrast, " in shape"),
            clause(sizes, SizeKind::Similarity, &contrast.scope, "similarity"),
            stronger("").map_or(String::new(), |stronger| format!(" Besides, {stronger}."))
        ),
        (_, Some(stronger)) if !contrast.subject.is_empty() => {
            format!("{opening} {stronger}. There is no evidence of a difference in shape ({shape}).")
        }
        (_, Some(stronger)) => format!(
            "{opening} {stronger}, as when answers are more consistent. There is no evidence of a difference in shape, which is what people look for ({shape})."
        ),
        _ => format!(
            "{opening} {} ({}{size}), but the data cannot tell whether in shape or only in strength.",
            any_difference(factors, contrast, if contrast.factors.len() > 1 { "" } else { " somehow" }),
            p_is(found.findings.signal_test.p)
        ),
    }
}

/// What a claim about people in general takes.
fn enough(factors: &Factors) -> String {
    let between = || factors.0.iter().filter(|own| !own.is_within);
    let cells = between().filter(|own| !own.levels.is_empty()).count();
    let needs = [
        (cells > 0)
            .then(|| format!("{FEWEST_PEOPLE} people in each {}", if cells > 1 { "cell" } else { "group" })),
        between().any(|own| own.levels.is_empty()).then(|| format!("{} people", 2 * FEWEST_PEOPLE)),
        between().next().is_none().then(|| format!("{FEWEST_PEOPLE} people")),
    ];
    list(needs.iter().flatten())
}

/// A term's answer in a few sentences. `is_explained` if the lack of people is said once for all terms.
fn headline(factors: &Factors, sizes: &Sizes, term: &Term, is_explained: bool) -> String {
    let contrasts = || term.contrasts.iter();
    let mut found = Vec::from_iter(contrasts().filter(|contrast| contrast.is_found()));
    found.sort_by_key(|contrast| (!contrast.is_general(), !contrast.difference.differs_in_shape()));
    let mut sentences =
        Vec::from_iter(found.iter().take(MOST_NAMED).map(|contrast| finding(factors, sizes, contrast)));
    if found.len() > MOST_NAMED {
        sentences
            .push(format!("The report's table has {}.", count(found.len() - MOST_NAMED, "further finding")));
    }
    if found.is_empty() {
        let names = list(term.factors.iter().map(|&own| &factors.0[own].name));
        let any = if term.factors.len() > 1 {
            format!("{names} interact")
        } else {
            format!("the image differs by {names}")
        };
        let (claim, size) = match &term.contrasts[..] {
            [only] => (any_difference(factors, only, ""), size(factors, sizes, only)),
            [first, ..] if !first.subject.is_empty() => {
                (format!("{any} at the channels and times tested"), String::new())
            }
            _ => (any, String::new()),
        };
        sentences.push(format!("No evidence that {claim} ({}{size}).", p_is(term.p())));
    }
    if !is_explained
        && (found.iter().any(|contrast| !contrast.is_general()) || !contrasts().any(Contrasted::is_general))
    {
        sentences.push(format!("A claim about people in general takes {}.", enough(factors)));
    }
    if factors.0.len() > 1 {
        sentences.insert(0, format!("{}:", term_title(factors, &term.factors)));
    }
    sentences.join(" ")
}

/// Each term's answer, and whether it is a finding.
pub(super) fn headlines(comparison: &Comparison, sizes: &Sizes) -> Vec<(String, bool)> {
    let (factors, terms) = (comparison.factors(), &comparison.terms);
    let are_few = !terms.iter().flat_map(|term| &term.contrasts).any(Contrasted::is_general);
    let mut all =
        Vec::from_iter(terms.iter().map(|term| (headline(factors, sizes, term, are_few), term.is_found())));
    if let Some((first, _)) = all.first_mut().filter(|_| are_few) {
        *first = format!(
            "There are too few people to compare more than these individuals: a claim about people in general takes {}. {first}",
            enough(factors)
        );
    }
    if let (Some((last, _)), people @ 1..) = (all.last_mut(), comparison.model.left_out()) {
        *last += &format!(
            " The comparisons leave out {}, for whom a value is lacking.",
            count(people, "participant")
        );
    }
    all
}

/// How to read the tests, and their table.
pub(super) fn describe_tests(page: &mut Page<'_>, comparison: &Comparison) {
    page.text("The first test asks whether the images differ at all. Only then are two more made. A difference in shape means that other parts of the stimulus count, or count in other proportions. A difference in strength means that the answers follow the image more closely: lapses, a bias for one answer, and people who disagree with each other all make an image weaker.");
    let (factors, is_several) = (comparison.factors(), comparison.terms.len() > 1);
    let rows = comparison.terms.iter().flat_map(|term| {
        term.contrasts.iter().map(move |contrast| {
            let found = &contrast.difference;
            let further = [found.shape.map(|shape| shape.p), found.strength.map(|strength| strength.p)];
            let [shape, strength] = further.map(|p| p.map_or("not tested".to_owned(), p_value));
            let labels = [
                factors.term_name(&term.factors).replace(':', " × "),
                format!("{}{}", contrast.name, contrast.subject),
                speaks_of(contrast.is_general()).to_owned(),
            ];
            Cell::row(
                &labels[usize::from(!is_several)..],
                [thousands(found.people), p_value(found.findings.signal_test.p), shape, strength],
            )
        })
    });
    page.table(
        &["Term", "Contrast", "Speaks of", "People", "p, any difference", "p, shape", "p, strength"]
            [usize::from(!is_several)..],
        rows.collect(),
    );
    if is_several {
        page.text("Each term is tested beyond all others. A main effect is the mean over the other factors' levels, each counted alike; where there is an interaction, look at the single conditions.");
    }
    if comparison.terms.iter().any(|term| term.contrasts.len() > 1) {
        page.text("The p values are adjusted for the number of a term's contrasts, by Holm's method.");
    }
    for (term, p) in comparison.terms.iter().filter_map(|term| Some((term, term.without_flagged?))) {
        let what = if is_several {
            factors.term_name(&term.factors).replace(':', " × ")
        } else {
            "any difference".to_owned()
        };
        page.text(format!("Without the flagged participants, the test for {what} gives {}.", p_is(p)));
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
    let (factors, contrasts, mut sentences) = (comparison.factors(), || comparison.contrasts(), Vec::new());
    let subject = if let [only] = &factors.0[..] {
        format!("The effect of {}", only.name)
    } else {
        let each = |is_covariate: bool| {
            list(factors.0.iter().filter(|own| own.is_covariate == is_covariate).map(|own| {
                format!("{} ({} participants)", own.name, if own.is_within { "within" } else { "between" })
            }))
        };
        let parts = [(each(false), "with all interactions"), (each(true), "without interactions")]
            .into_iter()
            .filter(|part| !part.0.is_empty());
        let parts = Vec::from_iter(parts.map(|(names, how)| format!("{names}, {how}"))).join(", and of ");
        sentences.push(format!("The images were entered into a linear model of {parts}, with factors sum-coded and numbers centred (type III)."));
        "Each term".to_owned()
    };
    sentences.push(format!(
        "{subject} was first tested by the signal test on the weighted difference of the trials."
    ));
    if contrasts().any(Contrasted::is_general) {
        let replicates = match factors.0.iter().filter(|own| own.is_within).count() {
            0 => "permutations of the participants and as many sign flips",
            within if within == factors.0.len() => "sign flips of each person's difference",
            _ => "sign flips of the participants' residuals and, between participants, as many permutations",
        };
        sentences.push(format!("It also had to pass one test over participants and stimuli as crossed random factors: studentised statistics on {} {replicates}, each with fresh noise in place of that of any shared stimuli.", thousands(revcor_core::PEOPLE_REPLICATES)));
    }
    if !contrasts().all(Contrasted::is_general) {
        sentences.push(format!("With under {}, conclusions were limited to the participants tested, and folds of the stimuli took their place in any further test.", enough(factors)));
    }
    if contrasts().any(|contrast| contrast.difference.shape.is_some()) {
        sentences.push("Where the images differed, their shapes were compared by repeating the test at the gains that made the difference least, and their strengths by a jackknife test of their noise-free energies. Places were marked only where the shapes differed.".to_owned());
    }
    if comparison.terms.iter().any(|term| term.contrasts.len() > 1) {
        sentences.push(
            "The p values were adjusted for all pairs of levels within a term (Holm, 1979).".to_owned(),
        );
    }
    sentences
}
