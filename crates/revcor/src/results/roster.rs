//! The participants and trials that go into an analysis, less those that the user leaves out. No exclusion looks
//! at the noise, so every test still holds.

use std::collections::BTreeSet;

use revcor_core::{Flag, Mode, Quality, Record, Rule, had_further_staircase};

use super::columns;
use super::double_pass::repeats;
use super::entrant::{Entrant, Ran};
use super::index::Exclusion;
use crate::error::suggest;
use crate::files::FileNames;
use crate::store::{Participant, Source, Store};
use crate::wording::count;
use crate::{Error, Exclusions, Result, Study};

/// Reads the trials of one source's participants.
pub(crate) fn entrants<'a>(
    study: &Study,
    store: &Store,
    participants: &[&'a Participant],
    names: &mut FileNames,
) -> Result<Vec<Entrant<'a>>> {
    // An import does not say how many trials were planned, so the usual number stands in.
    let usual = revcor_core::median(participants.iter().map(|participant| participant.trials as f32))
        .map(|trials| trials as usize);
    let planned = match study.design.stimuli() {
        _ if participants[0].source == Source::Simulated => None,
        // Elsewhere, raters may have been given sets of different sizes.
        Some(_) if study.rated().is_some_and(|rated| rated.folder.is_none()) => usual.map(|usual| usual / 2),
        Some(_) if study.settings.rcicr.is_some() || study.rated().is_some() => usual,
        Some(stimuli) => (!stimuli.schedule.has_episodes()).then(|| {
            stimuli
                .schedule
                .stop
                .map_or(stimuli.trials * stimuli.schedule.blocks.len().max(1), |stop| stop.least())
        }),
        None => None,
    };
    let entrant = |&participant: &&'a Participant| {
        let records = store.records(participant)?;
        let practice =
            records.iter().take_while(|record| record.trial.mode() == Some(Mode::Practice)).count();
        let staircase = study
            .design
            .stimuli()
            .filter(|_| study.design.noise().is_mask())
            .map(|stimuli| &stimuli.staircase);
        let ran = Ran {
            had_practice: practice > 0,
            failed_practice: practice == records.len(),
            left_staircase: staircase.filter(|staircase| staircase.rule() != Rule::Fixed).is_some_and(
                |staircase| {
                    had_further_staircase(
                        records.iter().filter(|record| record.trial.plan.is_none()),
                        staircase,
                    )
                },
            ),
        };
        // Practice says nothing of how carefully someone answered afterwards.
        let practice = practice % records.len();
        let mut entrant = Entrant {
            participant,
            stem: names.make(&participant.name),
            trials: (0..records.len() as u32).collect(),
            quality: Quality::new(&records[practice..], study.categories().len(), planned),
            ran,
            records,
        };
        let is_inconsistent = repeats(study, store, &entrant, &[], &mut BTreeSet::new())?
            .is_some_and(|found| found.is_near_chance());
        entrant.quality.flags.extend(is_inconsistent.then_some(Flag::Inconsistent));
        Ok(entrant)
    };
    participants.iter().map(entrant).collect()
}

impl Exclusions {
    /// These and the study's own.
    pub(crate) fn with_settings(&self, study: &Study, everyone: &[Participant]) -> Result<Self> {
        let own = &study.settings.exclude;
        let all = Self {
            participants: [&own.participants[..], &self.participants].concat(),
            flags: [&own.flags[..], &self.flags].concat(),
            matching: [&own.matching[..], &self.matching].concat(),
            faster_than: self.faster_than.or(own.faster_than),
            slower_than: self.slower_than.or(own.slower_than),
            min_trials: self.min_trials.or(own.min_trials),
        };
        let names = || everyone.iter().map(|participant| participant.name.as_str());
        if let Some(unknown) = all.participants.iter().find(|name| !names().any(|known| known == *name)) {
            return Err(Error::input(
                PLACE,
                format!("there is no participant `{unknown}`"),
                suggest(unknown, names().take(5000)),
            ));
        }
        if let Some(seconds) = [all.faster_than, all.slower_than]
            .into_iter()
            .flatten()
            .find(|seconds| !(0.0..=120.0).contains(seconds))
        {
            return Err(Error::input(
                PLACE,
                format!("a response time of {seconds} s is not from 0 to 120"),
                "Give it in seconds, such as 0.2",
            ));
        }
        Ok(all)
    }

    /// Takes out what is to be left out, and lists it.
    pub(crate) fn apply(
        &self,
        study: &Study,
        store: &Store,
        entrants: &mut Vec<Entrant<'_>>,
    ) -> Result<Vec<Exclusion>> {
        let mut log = Vec::new();
        let mut leave_out =
            |entrants: &mut [Entrant<'_>], reason: &str, drops: &dyn Fn(usize, usize, &Record) -> bool| {
                for (person, entrant) in entrants.iter_mut().enumerate() {
                    if let trials @ 1.. = entrant.retain(|trial, record| !drops(person, trial, record)) {
                        let Participant { name, source, .. } = entrant.participant;
                        log.push(Exclusion {
                            participant: name.clone(),
                            source: *source,
                            trials,
                            whole: entrant.records.is_empty(),
                            reason: reason.to_owned(),
                        });
                    }
                }
            };
        let people = |entrants: &[Entrant<'_>], test: &dyn Fn(&Entrant<'_>) -> bool| {
            entrants.iter().map(test).collect::<Vec<bool>>()
        };
        for rule in &self.matching {
            let malformed =
                || Error::input(PLACE, format!("`{rule}` has no `=`"), "Write it like block=practice");
            let (name, value) = rule.split_once('=').ok_or_else(malformed)?;
            if entrants.iter().any(|entrant| !entrant.records.is_empty()) {
                let cells = columns::read(study, store, entrants, PLACE, name)?;
                let matches = |cell: &String| cell.to_lowercase() == value.trim().to_lowercase();
                leave_out(entrants, &format!("{} is {}", name.trim(), value.trim()), &|person, trial, _| {
                    cells[person][trial].as_ref().is_some_and(matches)
                });
            }
        }
        let named = people(entrants, &|entrant| self.participants.contains(&entrant.participant.name));
        leave_out(entrants, "named by the researcher", &|person, _, _| named[person]);
        for flag in &self.flags {
            let flagged = people(entrants, &|entrant| entrant.quality.flags.contains(flag));
            leave_out(entrants, flag.describe(), &|person, _, _| flagged[person]);
        }
        for (limit, sign, word) in [(self.faster_than, -1.0, "under"), (self.slower_than, 1.0, "over")] {
            let Some(limit) = limit else { continue };
            let is_past = |seconds: f32| sign * (seconds - limit) > 0.0;
            leave_out(entrants, &format!("response time {word} {limit} s"), &|_, _, record| {
                record.seconds.is_some_and(is_past)
            });
        }
        if let Some(fewest) = self.min_trials {
            let short = people(entrants, &|entrant| entrant.records.len() < fewest);
            leave_out(entrants, &format!("fewer than {}", count(fewest, "trial")), &|person, _, _| {
                short[person]
            });
        }
        entrants.retain(|entrant| !entrant.records.is_empty());
        if entrants.is_empty() {
            return Err(Error::input(PLACE, "they leave no trial", "Exclude less"));
        }
        Ok(log)
    }
}

const PLACE: &str = "the exclusions";

/// Makes a column of numbers the response. Trials without one are left out.
pub(crate) fn respond_with(
    study: &Study,
    store: &Store,
    entrants: &mut Vec<Entrant<'_>>,
    name: &str,
) -> Result<Vec<Exclusion>> {
    if study.is_two_image() {
        return Err(Error::input(
            "--response",
            "a two-image trial has no one image for the number to speak of",
            "Use --by",
        ));
    }
    let (cells, mut log) = (columns::read(study, store, entrants, "--response", name)?, Vec::new());
    for (entrant, cells) in entrants.iter_mut().zip(cells) {
        let Participant { name: participant, source, .. } = entrant.participant;
        for (record, cell) in entrant.records.iter_mut().zip(cells) {
            let number = |text: String| {
                let number = crate::files::parse_real(&text)
                    .map(|number| number as f32)
                    .filter(|number| number.abs() < 1e15);
                number.ok_or_else(|| {
                    Error::input(
                        "--response",
                        format!("`{name}` is `{text}` on a trial of `{participant}`"),
                        "Name a column of numbers",
                    )
                })
            };
            record.value = cell.map(number).transpose()?;
        }
        if let trials @ 1.. = entrant.retain(|_, record| record.value.is_some()) {
            log.push(Exclusion {
                participant: participant.clone(),
                source: *source,
                trials,
                whole: entrant.records.is_empty(),
                reason: format!("no {name}"),
            });
        }
    }
    entrants.retain(|entrant| !entrant.records.is_empty());
    Ok(log)
}
