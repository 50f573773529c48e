//! Whose images there are, and which of them are scaled together.

use std::collections::BTreeSet;

use revcor_core::{Choice, RowWeights};

use crate::files::FileNames;
use crate::results::index::Scope;
use crate::results::person::Person;

/// A person's rows of rcicr's table of responses, each after the index of its record.
pub(super) struct Responder<'a> {
    pub person: &'a Person,
    /// The group or the condition of each record. It is empty if none are compared.
    pub levels: Vec<Option<&'a str>>,
    pub rows: Vec<(usize, Choice)>,
}

/// One classification image.
pub(super) struct Subject {
    /// How its files' paths start.
    pub stem: String,
    pub scope: Scope,
    pub weights: RowWeights,
    /// The people that it is the mean of, if it is.
    pub people: Option<Vec<RowWeights>>,
}

/// The images of one base. Like is scaled with like: people, people's conditions, groups, and everyone.
pub(super) fn batches(responders: &[Responder<'_>], base: usize, scope: &Scope) -> Vec<Vec<Subject>> {
    let choices = |responder: &Responder<'_>, level: Option<&str>| -> Vec<Choice> {
        let is_own = |record: usize| {
            responder.person.records[record].trial.signal.unwrap_or(0) as usize == base
                && (level.is_none() || responder.levels.get(record) == Some(&level))
        };
        responder.rows.iter().filter(|row| is_own(row.0)).map(|row| row.1).collect()
    };
    let levels_of = |responder: &'_ Responder<'_>| -> BTreeSet<String> {
        let levels: BTreeSet<&str> = responder.levels.iter().flatten().copied().collect();
        levels.into_iter().map(str::to_owned).collect()
    };
    let person = |responder: &Responder<'_>, level: Option<&(String, String)>| {
        let own = choices(responder, level.map(|(name, _)| name.as_str()));
        (!own.is_empty()).then(|| Subject {
            stem: format!(
                "people/{}{}",
                responder.person.stem,
                level.map_or_else(String::new, |(_, stem)| format!("-{stem}"))
            ),
            scope: Scope {
                participant: Some(responder.person.name.to_owned()),
                group: level.map(|(name, _)| name.clone()),
                ..scope.clone()
            },
            weights: RowWeights::by_stimulus(own),
            people: None,
        })
    };
    // The mean of people's images, and the image of their pooled rows.
    let together = |stem: &str, level: Option<&str>| {
        let members: Vec<_> = responders
            .iter()
            .map(|responder| choices(responder, level))
            .filter(|own| !own.is_empty())
            .collect();
        let people: Vec<_> = members.iter().map(|own| RowWeights::by_trial(own.iter().copied())).collect();
        let subject = |route: &str, weights, people| Subject {
            stem: format!("{stem}-{route}"),
            scope: Scope {
                group: level.map(str::to_owned),
                comparison: Some(route.to_owned()),
                ..scope.clone()
            },
            weights,
            people,
        };
        (!members.is_empty()).then(|| {
            let pooled = RowWeights::by_stimulus(members.iter().flatten().copied());
            (subject("mean", RowWeights::mean(&people), Some(people)), subject("pooled", pooled, None))
        })
    };

    let mut names = FileNames::default();
    let levels: BTreeSet<String> = responders.iter().flat_map(levels_of).collect();
    let levels: Vec<(String, String)> =
        levels.into_iter().map(|level| (level.clone(), names.make(&level))).collect();
    let in_several = responders.iter().filter(|responder| levels_of(responder).len() > 1);
    let groups = levels.iter().filter_map(|(name, stem)| together(&format!("groups/{stem}"), Some(name)));
    let mut batches = vec![
        responders.iter().filter_map(|responder| person(responder, None)).collect(),
        in_several
            .flat_map(|responder| levels.iter().filter_map(|level| person(responder, Some(level))))
            .collect(),
    ];
    for (means, pooled) in [groups.unzip(), together("everyone", None).into_iter().unzip()] {
        batches.extend([means, pooled]);
    }
    batches.retain(|batch: &Vec<Subject>| !batch.is_empty());
    batches
}
