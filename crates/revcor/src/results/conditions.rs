//! The conditions of `[[run.condition]]` among the participants. Those that ask different questions are never pooled.

use std::collections::BTreeSet;

use super::entrant::Entrant;
use super::info::StudyInfo;
use super::predictor::MOST_LEVELS;
use super::{Analyze, Reading};
use crate::error::suggest;
use crate::store::{Participant, Source, Store};
use crate::study::{CONDITION, Condition};
use crate::wording::list;
use crate::{Error, Result, Study};

/// A served participant has it as an attribute, and an imported one on each trial. The settings may no longer have it.
fn condition_of(study: &Study, store: &Store, participant: &Participant) -> Result<Option<String>> {
    let has_none = study.settings.run.conditions.is_empty();
    let is_it = |name: &str| name.eq_ignore_ascii_case(CONDITION);
    if let Some((_, name)) = participant.attributes.iter().find(|(name, _)| is_it(name)) {
        let is_ours = !has_none
            || participant.source == Source::Simulated
            || store.enrolment_named(&participant.name)?.is_some();
        return Ok(is_ours.then(|| name.clone()));
    }
    if has_none {
        return Ok(None);
    }
    Ok(store.extras(participant)?.into_iter().flatten().find(|(name, _)| is_it(name)).map(|(_, name)| name))
}

/// Keeps those of the condition that `--condition` names.
pub(crate) fn choose(
    study: &Study,
    store: &Store,
    name: &str,
    participants: &mut Vec<&Participant>,
) -> Result<()> {
    let mut others = BTreeSet::new();
    for participant in std::mem::take(participants) {
        match condition_of(study, store, participant)? {
            Some(own) if own == name => participants.push(participant),
            other => others.extend(other),
        }
    }
    if !participants.is_empty() {
        return Ok(());
    }
    let fix = if others.is_empty() {
        "Leave it out".to_owned()
    } else {
        suggest(name, others.iter().map(String::as_str))
    };
    Err(Error::input("--condition", format!("nobody has trials in a condition `{name}`"), fix))
}

/// The conditions that have trials, in the order of the settings.
#[derive(Clone, Default)]
pub(crate) struct Conditions {
    present: Vec<Condition>,
    /// Whether they differ in their question or their answers, so that an image of all would mean nothing.
    pub are_apart: bool,
}

impl Conditions {
    pub fn of(study: &Study, store: &Store, entrants: &[Entrant<'_>]) -> Result<Self> {
        let own = entrants.iter().map(|entrant| condition_of(study, store, entrant.participant));
        let mut own = BTreeSet::from_iter(own.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        let mut present = study.settings.run.conditions.clone();
        present.retain(|condition| own.remove(&condition.name));
        // What a deleted condition asked is not known.
        let has_deleted = !own.is_empty();
        present.extend(own.into_iter().map(|name| Condition {
            name,
            prompt: None,
            instructions: None,
            labels: None,
        }));
        let asks = |condition| {
            let labels =
                study.offers(Some(condition), false).into_iter().map(|offer| (offer.label, offer.note));
            (study.prompt(Some(condition)), Vec::from_iter(labels))
        };
        let are_apart = present.windows(2).any(|pair| has_deleted || asks(&pair[0]) != asks(&pair[1]));
        Ok(Self { present, are_apart })
    }

    /// The options, with a comparison of the conditions unless another is asked for.
    pub fn compared(&self, options: &Analyze) -> Result<Analyze> {
        let is_wanted = options.by.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(CONDITION));
        if is_wanted && (2..=MOST_LEVELS).contains(&self.present.len()) {
            return Ok(Analyze {
                by: Some(CONDITION.to_owned()),
                reading: Some(Reading::Levels),
                ..options.clone()
            });
        }
        if !self.are_apart {
            return Ok(options.clone());
        }
        let names = list(self.present.iter().map(|condition| format!("`{}`", condition.name)));
        let cause = format!("the conditions {names} ask different questions, and cannot be pooled");
        Err(Error::input(
            options.by.as_ref().map_or("analyze", |_| "--by"),
            cause,
            "Leave out --by, or analyse each by itself with --condition NAME",
        ))
    }

    /// If all are in one condition with a question of its own: the names that its images get.
    pub fn relabelled(&self, study: &Study) -> Option<[String; 2]> {
        let [only] = &self.present[..] else { return None };
        let is_usual = study.settings.run.condition(Some(&only.name)).is_some()
            && study.prompt(Some(only)) == study.prompt(None);
        (study.is_two_image() && !is_usual).then(|| [only.name.clone(), format!("opposite of {}", only.name)])
    }

    /// The sentence on the one condition that everyone is in.
    pub fn introduce_only(&self, info: &StudyInfo) -> Option<String> {
        if let [only] = &self.present[..] { Some(info.introduce(&only.name)) } else { None }
    }

    /// For the methods: the questions, as far as the settings spell them out.
    pub fn describe(&self, study: &Study, info: &StudyInfo) -> Option<String> {
        let each = Vec::from_iter(self.present.iter().map(|own| info.introduce(&own.name))).join(" ");
        Some(match self.present.len() {
            0 => format!(
                "The question on each trial was “{}”",
                study.settings.run.own_text("prompt")?.replace("**", "")
            ),
            1 => format!("These data are of one condition. {each}"),
            count => {
                let apart = if self.are_apart { ", which were analysed apart" } else { "" };
                format!("Each participant had one of {count} conditions{apart}. {each}")
            }
        })
    }
}
