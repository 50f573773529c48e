//! The table of trials.

use std::path::Path;

use revcor_core::design::{Record, Trial};
use revcor_core::noise::Centre;

use super::{Export, chosen};
use crate::files::sheet::{Sheet, cell};
use crate::store::Access;
use crate::{Error, Monitor, Result, Study, wording};

fn has_plans(study: &Study) -> bool {
    study
        .design
        .stimuli()
        .is_some_and(|stimuli| stimuli.schedule.has_episodes() || stimuli.schedule.practice > 0)
}

/// The names of the cells that [`stimulus_cells`] gives.
pub(super) fn stimulus_header(study: &Study) -> Vec<&'static str> {
    let level: &[&str] = if study.design.is_bubbles() { &["bubbles", "x", "y"] } else { &["contrast"] };
    let features = study
        .design
        .drawing()
        .into_iter()
        .flat_map(|drawing| drawing.variations())
        .map(|variation| variation.feature.name());
    let bands: &[&str] = if study.design.noise().bands() > 1 { &["bubble_bands"] } else { &[] };
    let plan: &[&str] = if has_plans(study) { &["method", "mode", "episode", "learning_rate"] } else { &[] };
    [&["signal", "signal_name", "category"], level, bands, plan]
        .concat()
        .into_iter()
        .chain(features)
        .collect()
}

pub(super) fn stimulus_cells(study: &Study, trial: &Trial) -> Result<Vec<String>> {
    let name = trial.signal.and_then(|signal| study.design.signal_names.get(signal as usize));
    let mut cells =
        vec![cell(trial.signal), cell(name), cell(study.category(trial.category)), trial.level.to_string()];
    if study.design.is_bubbles() {
        let list = |part: fn(&Centre) -> u32| {
            trial.draw.centres().iter().map(|centre| part(centre).to_string()).collect::<Vec<_>>().join(" ")
        };
        cells.extend([list(|centre| centre.x), list(|centre| centre.y)]);
        cells.extend((study.design.noise().bands() > 1).then(|| list(|centre| u32::from(centre.band) + 1)));
    }
    if has_plans(study) {
        let mode =
            trial.plan.map_or("scheduled".to_owned(), |plan| format!("{:?}", plan.mode).to_lowercase());
        cells.extend([
            trial.method().name().to_owned(),
            mode,
            cell(trial.plan.map(|plan| plan.episode + 1)),
            cell(trial.plan.map(|plan| plan.rate)),
        ]);
    }
    if let Some((stimuli, drawing)) = study.design.stimuli().zip(study.design.drawing()) {
        cells.extend(
            drawing
                .values(stimuli.task.stimulus(trial)?.values())
                .iter()
                .map(|&value| (value as f32).to_string()),
        );
    }
    Ok(cells)
}

pub(super) fn write(study: &Study, options: &Export, path: &Path, monitor: &dyn Monitor) -> Result<String> {
    if options.trials.is_some() {
        return Err(Error::input("--trials", "the table always has all trials", "Leave it out"));
    }
    let store = study.store(Access::Read)?;
    let participants = chosen(study, &store, options)?;
    if participants.is_empty() {
        let whose = options.participant.as_ref().map_or_else(String::new, |name| format!(" of `{name}`"));
        return Err(Error::input(
            study.folder.display(),
            format!("the study has no trials{whose}"),
            "Run `revcor check` to see who has taken part",
        ));
    }
    let mut kept: Vec<String> = Vec::new();
    for participant in &participants {
        for (name, _) in store.extras(participant)?.into_iter().take(1).flatten() {
            if !kept.contains(&name) {
                kept.push(name);
            }
        }
    }
    let own = [vec!["participant", "source", "trial", "response", "correct", "rt_s"], stimulus_header(study)]
        .concat();
    let distinct = |name: &String| {
        if own.contains(&name.to_lowercase().as_str()) { format!("imported_{name}") } else { name.clone() }
    };
    let mut sheet =
        Sheet::create(path, own.iter().map(ToString::to_string).chain(kept.iter().map(distinct)))?;

    let total = participants.iter().map(|participant| participant.trials).sum();
    monitor.start("Writing trials", total);
    for participant in &participants {
        let rows = store.records(participant)?.into_iter().zip(store.extras(participant)?);
        for (number, (Record { trial, response, correct, seconds, .. }, extras)) in (1..).zip(rows) {
            let who =
                [participant.name.clone(), participant.source.name().to_owned(), usize::to_string(&number)];
            let answer = [cell(study.category(response)), cell(correct.map(u8::from)), cell(seconds)];
            let extra =
                |name: &String| cell(extras.iter().find(|(given, _)| given == name).map(|(_, value)| value));
            sheet.row(
                who.into_iter()
                    .chain(answer)
                    .chain(stimulus_cells(study, &trial)?)
                    .chain(kept.iter().map(extra)),
            )?;
        }
        monitor.advance(participant.trials);
    }
    sheet.finish().map(|()| wording::count(total, "trial"))
}
