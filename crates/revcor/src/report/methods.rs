//! A methods paragraph, ready to paste. The settings say what was meant to run, so each sentence that may not hold for
//! these participants is checked against their trials.

use revcor_core::design::{Method, Record, Rule};
use revcor_core::infer::Sides;
use revcor_core::median;

use super::design::{
    Tense, describe_display, describe_episodes, describe_lineups, describe_noise, describe_practice,
};
use super::page::{Block, Page};
use crate::results::cohort::Cohort;
use crate::results::conditions::Conditions;
use crate::results::person::Person;
use crate::results::roster::Entrant;
use crate::store::Source;
use crate::study::Stimuli;
use crate::wording::{count, list, percent, rounded, thousands};
use crate::{Analyze, Study};

/// What the analysed trials no longer show of how a study ran and was analysed.
pub(crate) struct Conduct {
    had_practice: bool,
    failed_practice: usize,
    /// Those whose number of bubbles ever left the main staircase.
    left_staircase: Vec<String>,
    is_two_sided: bool,
    /// Whether the trials also have arrays of responses, which no comparison applies to.
    pub has_arrays: bool,
    pub conditions: Conditions,
}

impl Conduct {
    pub fn new(study: &Study, asked: &Analyze, entrants: &[Entrant<'_>]) -> Self {
        let left = entrants.iter().filter(|entrant| entrant.ran.left_staircase);
        Self {
            had_practice: entrants.iter().any(|entrant| entrant.ran.had_practice),
            failed_practice: entrants.iter().filter(|entrant| entrant.ran.failed_practice).count(),
            left_staircase: left.map(|entrant| entrant.participant.name.clone()).collect(),
            is_two_sided: study.design.options.two_sided || asked.response.is_some(),
            has_arrays: false,
            conditions: Conditions::default(),
        }
    }

    /// The verdict of a comparison, which must not seem to be of the arrays.
    pub(super) fn qualified(&self, verdict: String) -> String {
        if self.has_arrays {
            format!("Of the answers alone, and not of the recordings: {verdict}")
        } else {
            verdict
        }
    }
}

pub(super) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort, conduct: &Conduct) {
    let mut sentences = vec![sample(study, cohort), stimuli(study)];
    sentences.extend(
        conduct
            .conditions
            .describe(study)
            .filter(|_| cohort.source == Source::Human || conduct.conditions.are_apart),
    );
    sentences.extend(placing(study, cohort));
    sentences.extend(describe_display(study, Tense::Past).filter(|_| cohort.source == Source::Human));
    if let Some(stimuli) = study.design.stimuli() {
        // Outside episodes, a network has neither practice nor a stopping rule.
        let had_sessions = stimuli.schedule.has_episodes() || !cohort.people.iter().all(is_network);
        sentences
            .extend(describe_practice(stimuli, Tense::Past).filter(|_| had_sessions && conduct.had_practice));
        let failed = conduct.failed_practice;
        sentences.extend(
            (failed > 0).then(|| {
                format!("{} did not get past it.", count(failed, &format!("more {}", cohort.kind())))
            }),
        );
        sentences.extend(describe_episodes(stimuli, Tense::Past));
        sentences.extend(study.describe_stop().filter(|_| had_sessions));
    }
    sentences.extend(levels(study, cohort, conduct));
    let gives_labels =
        |person: &Person| person.observer.as_ref().is_some_and(|spec| spec.contains("answer=choice"));
    if study.categories().len() == 1 && cohort.people.iter().all(gives_labels) {
        sentences
            .push("The score was 1 if the network gave the label that was probed, and else 0.".to_owned());
    }
    sentences.push(format!(
        "Data were analysed with revcor {} (seed {}).",
        env!("CARGO_PKG_VERSION"),
        study.settings.seed
    ));
    sentences.push(
        super::quality::exclusions(cohort)
            .unwrap_or("No participant with trials to test was excluded.".to_owned()),
    );
    sentences.extend(super::analyses::describe(study, cohort, conduct));
    let text = sentences.join(" ");
    let cited = super::works::cited_in(&text);
    page.heading("Methods");
    page.add(Block::Quote(text));
    page.add(Block::References(cited));
}

fn is_network(person: &Person) -> bool {
    matches!(person.observer.as_ref().and_then(|spec| spec.split(':').next()), Some("onnx" | "function"))
}

/// `12`, or `8 to 15`.
fn span(values: impl Iterator<Item = f32> + Clone, word: fn(f32) -> String) -> String {
    let [least, most] =
        [f32::min, f32::max].map(|pick| values.clone().reduce(pick).map_or_else(String::new, word));
    if least == most { least } else { format!("{least} to {most}") }
}

fn whole(number: f32) -> String {
    thousands(number as usize)
}

fn sample(study: &Study, cohort: &Cohort) -> String {
    let mut specs: Vec<&String> =
        cohort.people.iter().filter_map(|person| person.observer.as_ref()).collect();
    specs.sort();
    specs.dedup();
    let observers = if specs.is_empty() { String::new() } else { format!(" ({})", list(specs)) };
    let each = match cohort.people.len() {
        1 => String::new(),
        _ => {
            format!(", {} each", span(cohort.people.iter().map(|person| person.records.len() as f32), whole))
        }
    };
    let names = study.categories();
    let task = if names.len() < 2 || study.is_two_image() {
        String::new()
    } else {
        format!(", with the categories {}", list(names.iter().map(|name| format!("“{name}”"))))
    };
    format!(
        "The analysed data are {} of {}{observers}{each}{task}.",
        count(cohort.trials(), "trial"),
        cohort.who()
    )
}

fn stimuli(study: &Study) -> String {
    let (signals, kind) =
        (study.design.signals().len(), if study.design.is_bubbles() { "image" } else { "signal" });
    let shown = if signals == 0 {
        "Stimuli".to_owned()
    } else {
        format!("Stimuli were made from {} and", count(signals, kind))
    };
    let text = format!("{shown} had {}. {}", study.design.size(), describe_noise(study, Tense::Past));
    [text].into_iter().chain(describe_lineups(study, Tense::Past)).collect::<Vec<_>>().join(" ")
}

/// The order and the sides of a two-image study, as far as its trials show them.
fn placing(study: &Study, cohort: &Cohort) -> Option<String> {
    /// Over fewer trials, two people may have one order by chance.
    const COMPARED: usize = 8;
    study.design.lineups()?;
    let shown = |record: &Record| record.trial.draw.lineup()?.images.iter().map(|image| image.row).min();
    let starts = cohort.people.iter().filter_map(|person| person.records.get(..COMPARED));
    let starts: Vec<Vec<_>> = starts.map(|records| records.iter().map(shown).collect()).collect();
    // A table may list the trials by stimulus, so one order for all says nothing of what people saw.
    let distinct = starts.iter().collect::<std::collections::BTreeSet<_>>().len();
    let order = (distinct > 1 && distinct == starts.len())
        .then_some("Each participant had their own order of trials.");
    let sides = Sides::new(&Vec::from_iter(cohort.people.iter().map(|person| person.records.as_slice())));
    let sides = sides.and_then(|sides| match sides {
        Sides { logged: 0.0, .. } => Some("The sides of the images were not logged."),
        Sides { fixed: 0.9.., .. } => Some("Each stimulus had the same side for everyone."),
        Sides { fixed: ..0.1, .. } if cohort.people.len() >= 5 => {
            Some("The side of each stimulus varied between participants.")
        }
        _ => None,
    });
    let sentences = Vec::from_iter(order.into_iter().chain(sides));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// How someone's level was set.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Held,
    /// Found by a staircase, and then held.
    Settled,
    Staircase,
}

fn setting(stimuli: &Stimuli, person: &Person) -> Setting {
    let is_scored = person.records.iter().any(|record| record.correct.is_some());
    let is_at_threshold = person.observer.as_ref().is_some_and(|spec| spec.contains(" at its threshold"));
    if stimuli.staircase.rule() == Rule::Fixed || !is_scored || is_at_threshold {
        Setting::Held
    } else if is_network(person) && !stimuli.schedule.has_episodes() {
        Setting::Settled
    } else {
        Setting::Staircase
    }
}

/// The number of bubbles or the contrast, for each way in which it was set.
fn levels(study: &Study, cohort: &Cohort, conduct: &Conduct) -> Vec<String> {
    let (name, word): (_, fn(f32) -> String) = match (study.design.is_bubbles(), study.design.noise().bands())
    {
        (false, _) => ("signal's contrast", |level| rounded(level.into())),
        (true, 1) => ("number of bubbles", whole),
        (true, _) => ("number of bubbles in the finest band", whole),
    };
    let Some(stimuli) = study.design.stimuli() else {
        let counts = Vec::from_iter(cohort.records().map(|record| record.trial.level));
        let (all, usual) = (span(counts.iter().copied(), word), median(counts).unwrap_or(0.0));
        let usual = if all == word(usual) { String::new() } else { format!(" (median {usual})") };
        return Vec::from_iter(study.design.is_bubbles().then(|| format!("The {name} was {all}{usual}.")));
    };
    if stimuli.task.signals().is_empty()
        || study.is_two_image()
        || !stimuli.schedule.methods.contains(&Method::Uniform)
    {
        return Vec::new();
    }
    let staircase = match stimuli.staircase.rule() {
        Rule::Fixed => String::new(),
        Rule::Weighted { target } => format!(
            "one weighted up-down staircase for all categories, aimed at {} correct (Kaernbach, 1991)",
            percent(target)
        ),
        Rule::UpDown { down } => format!("one {down}-down 1-up staircase for all categories (Levitt, 1971)"),
    };
    let jitter = match stimuli.staircase.jitter() {
        0.0 => String::new(),
        jitter => format!(
            " It varied at random from trial to trial, by a factor of up to {} either way.",
            rounded(jitter.exp())
        ),
    };
    let describe = |way: Setting| {
        let people: Vec<&Person> =
            cohort.people.iter().filter(|person| setting(stimuli, person) == way).collect();
        let subject = match (people.len(), stimuli.schedule.has_episodes()) {
            (0, _) => return None,
            (some, _) if some < cohort.people.len() => {
                format!("For {}, the {name}", count(some, cohort.kind()))
            }
            (_, true) => format!("With uniform bubbles, the {name}"),
            (_, false) => format!("The {name}"),
        };
        let levels = |records: &[Record]| {
            Vec::from_iter(
                records.iter().filter(|record| record.trial.plan.is_none()).map(|record| record.trial.level),
            )
        };
        let rule = match way {
            Setting::Held => {
                format!("was {}", span(people.iter().flat_map(|person| levels(&person.records)), word))
            }
            Setting::Settled => format!(
                "was found in the first trials by {staircase}, and then held at {}",
                span(people.iter().filter_map(|person| median(levels(&person.records))), word)
            ),
            Setting::Staircase => {
                format!("started at {} and followed {staircase}", stimuli.staircase.level())
            }
        };
        let further = match people
            .iter()
            .filter(|person| conduct.left_staircase.contains(&person.name))
            .count()
        {
            some @ 1.. if way == Setting::Staircase => format!(
                " For {}, a category that was too easy or too hard got a further staircase, which set the count on a quarter of the trials of all categories for as long as that lasted.",
                count(some, cohort.kind())
            ),
            _ => String::new(),
        };
        Some(format!("{subject} {rule}.{jitter}{further}"))
    };
    [Setting::Staircase, Setting::Settled, Setting::Held].into_iter().filter_map(describe).collect()
}

pub(super) fn bubbles_analysis(study: &Study, cohort: &Cohort, conduct: &Conduct) -> String {
    let set_aside =
        super::quality::describe_set_aside(study, cohort).map_or_else(String::new, |text| text + " ");
    let (outcome, sought) =
        if cohort.number.is_some() { ("the response", "raise it") } else { ("accuracy", "help") };
    let within = if study.categories().len() > 1 { "participant and category" } else { "participant" };
    let sides = if conduct.is_two_sided {
        "two-sided".to_owned()
    } else {
        format!("one-sided, for regions that {sought}")
    };
    let verdict = cohort.everyone.findings.verdict;
    let zero = if study.design.options.random_count && study.design.noise().bands() == 1 {
        "the level of no effect, which the random variation of the count gave"
    } else {
        "the level of the places that did nothing: the map's widest plateau, unless the effect of the count pointed to another"
    };
    let found = if verdict.found_signal() {
        format!(
            " In maps that showed an effect, z was then measured from {zero}. Regions were also estimated by an elastic net of {outcome} on the mask."
        )
    } else {
        String::new()
    };
    format!(
        "{set_aside}Within each {within}, {outcome} was regressed on the logarithm of one plus the bubble count; the residuals weighted the bubbles' profiles, and the sums were scaled to z. The presence of a signal was tested ({sides}) with the mean square and the peak of z, calibrated together on {} permutations of the residuals among trials with similar counts.{found}",
        thousands(verdict.replicates),
    )
}
