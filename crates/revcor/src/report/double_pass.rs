//! The report's section on stimuli that people saw twice.

use revcor_core::{Interval, median};

use super::page::{Cell, Page};
use crate::results::{Cohort, Consistency};
use crate::wording::{count, percent, thousands};

const MOST_ROWS: usize = 200;

fn ratio(value: f64) -> String {
    if value.is_finite() { format!("{value:.2}") } else { "unbounded".to_owned() }
}

fn in_words(interval: Option<Interval>, word: fn(f64) -> String) -> String {
    match interval {
        None => "–".to_owned(),
        Some(Interval { low, high, .. }) if high.is_infinite() => format!("at least {}", word(low)),
        Some(Interval { value, low, high }) => format!("{} [{}, {}]", word(value), word(low), word(high)),
    }
}

pub(super) fn describe(page: &mut Page<'_>, cohort: &Cohort) {
    let people = cohort.people.iter().filter_map(|person| Some((&person.name, person.consistency.as_ref()?)));
    let people = Vec::from_iter(people);
    let middle = |value: fn(&Consistency) -> Option<f64>| {
        median(people.iter().filter_map(|(_, own)| Some(value(own)? as f32))).map(f64::from)
    };
    let (Some(agreement), Some(chance)) =
        (middle(|own| Some(own.agreement.value)), middle(|own| Some(own.chance)))
    else {
        return;
    };
    let highs = Vec::from_iter(people.iter().filter_map(|(_, own)| Some(own.internal_noise?.high)));
    let is_bounded = 2 * highs.iter().filter(|high| high.is_finite()).count() > highs.len();
    let noise = middle(|own| Some(own.internal_noise?.value)).filter(|_| is_bounded);
    page.heading("Double pass");
    page.text(format!(
        "{} saw some stimuli twice{}, and gave the same answer on {} of those, where chance gives {}.{}",
        count(people.len(), cohort.kind()),
        if people.len() > 1 { " (all figures are medians)" } else { "" },
        percent(agreement),
        percent(chance),
        noise.map_or_else(String::new, |noise| format!(
            " Their internal noise was {} times the noise shown.",
            ratio(noise)
        )),
    ));
    page.text("Internal noise is whatever makes someone answer the same stimulus differently. It is given as a ratio of standard deviations, so at 1 it sways the answers as much as the noise shown does. “Explained” is the share of what is predictable in the answers that the person's classification image predicts. It is low where that image is noisy, even if the person always looks for the same thing. Brackets hold 95% confidence intervals. Internal noise is not given if sides were not logged, the answers hardly vary, or each signal and contrast has few trials. “Explained” needs an upper bound on it, and one condition. tables/measures.csv has these figures for everyone.");
    let row = |&(name, own): &(&String, &Consistency)| {
        let agreement = in_words(Some(own.agreement), percent);
        let (noise, explained) = (in_words(own.internal_noise, ratio), in_words(own.explained, percent));
        Cell::row([name], [thousands(own.repeats), agreement, percent(own.chance), noise, explained])
    };
    let header = ["Participant", "Repeats", "Same answer", "By chance", "Internal noise", "Explained"];
    page.table(&header, people.iter().take(MOST_ROWS).map(row).collect());
}

pub(super) fn methods(cohort: &Cohort) -> Option<String> {
    let is_fitted = cohort
        .people
        .iter()
        .any(|person| person.consistency.as_ref().is_some_and(|own| own.internal_noise.is_some()));
    is_fitted.then(|| "Internal noise was estimated from the first two answers to each repeated stimulus (Burgess & Colborne, 1988), by maximum likelihood in a Gaussian model with a criterion for each pass, signal and order of images, with profile-likelihood intervals.".to_owned())
}
