//! The conditions of `[[run.condition]]` among the participants. Those that ask different questions are never pooled.

use super::predictor::MOST_LEVELS;
use super::roster::Entrant;
use super::{Analyze, Reading};
use crate::error::suggest;
use crate::store::{Participant, Store};
use crate::study::run::{CONDITION, Condition};
use crate::wording::list;
use crate::{Error, Result, Study};

/// A served participant has it as an attribute, and an imported one on each trial.
fn condition_of<'a>(
    study: &'a Study,
    store: &Store,
    participant: &Participant,
) -> Result<Option<&'a Condition>> {
    let run = &study.settings.run;
    if run.conditions.is_empty() {
        return Ok(None);
    }
    let is_it = |name: &str| name.eq_ignore_ascii_case(CONDITION);
    if let Some((_, name)) = participant.attributes.iter().find(|(name, _)| is_it(name)) {
        return Ok(run.condition(Some(name)));
    }
    let first = store.extras(participant)?.into_iter().flatten().find(|(name, _)| is_it(name));
    Ok(first.and_then(|(_, name)| run.condition(Some(&name))))
}

/// Keeps those of the condition that `--condition` names.
pub(crate) fn choose(
    study: &Study,
    store: &Store,
    name: &str,
    participants: &mut Vec<&Participant>,
) -> Result<()> {
    let all = &study.settings.run.conditions;
    if study.settings.run.condition(Some(name)).is_none() {
        let fix = match all[..] {
            [] => "Leave it out, or add the conditions under [[run.condition]]".to_owned(),
            _ => suggest(name, all.iter().map(|condition| condition.name.as_str())),
        };
        return Err(Error::input("--condition", format!("the study has no condition `{name}`"), fix));
    }
    for participant in std::mem::take(participants) {
        let is_in = condition_of(study, store, participant)?.is_some_and(|own| own.name == name);
        participants.extend(is_in.then_some(participant));
    }
    if participants.is_empty() {
        return Err(Error::input("--condition", format!("nobody has trials in `{name}`"), "Name another"));
    }
    Ok(())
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
        let own = own.collect::<Result<Vec<_>>>()?;
        let mut present = study.settings.run.conditions.clone();
        present.retain(|condition| own.iter().flatten().any(|own| own.name == condition.name));
        let asks = |condition| {
            let labels =
                study.offers(Some(condition), false).into_iter().map(|offer| (offer.label, offer.note));
            (study.prompt(Some(condition)), Vec::from_iter(labels))
        };
        let are_apart = present.windows(2).any(|pair| asks(&pair[0]) != asks(&pair[1]));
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
            "Analyse each by itself, with --condition NAME",
        ))
    }

    /// If all are in one condition with a question of its own: the study with that condition's name on its images.
    pub fn relabelled(&self, study: &Study) -> Result<Option<Study>> {
        let [only] = &self.present[..] else { return Ok(None) };
        if !study.is_two_image() || study.prompt(Some(only)) == study.prompt(None) {
            return Ok(None);
        }
        let (mut own, names) =
            (Study::open(&study.folder)?, [only.name.clone(), format!("opposite of {}", only.name)]);
        own.settings.categories.iter_mut().zip(names).for_each(|(category, name)| category.name = name);
        Ok(Some(own))
    }

    /// What a condition was asked, without the marks for bold.
    pub fn question(&self, study: &Study, name: &str) -> Option<String> {
        let condition =
            self.present.iter().find(|condition| condition.name.to_lowercase() == name.to_lowercase())?;
        Some(study.question(Some(condition)).replace("**", ""))
    }

    /// For the methods: the questions, as far as the settings spell them out.
    pub fn describe(&self, study: &Study) -> Option<String> {
        let asked = |condition: &Condition| {
            format!("“{}”", self.question(study, &condition.name).unwrap_or_default())
        };
        let names = || list(self.present.iter().map(|condition| format!("“{}”", condition.name)));
        Some(match &self.present[..] {
            [] => format!(
                "The question on each trial was “{}”",
                study.settings.run.own_text("prompt")?.replace("**", "")
            ),
            [only] => {
                format!("These are the data of the condition {}, whose question was {}", names(), asked(only))
            }
            all if self.are_apart => {
                let each = list(all.iter().map(|own| format!("“{}” ({})", own.name, asked(own))));
                format!("Each participant had one of the conditions {each}, which were analysed apart.")
            }
            [first, ..] => format!(
                "Each participant had one of the conditions {}, all with the question {}",
                names(),
                asked(first)
            ),
        })
    }
}
