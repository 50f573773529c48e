//! `revcor import arrays`: a channels × times array for each of a study's trials.

mod options;
mod rows;

pub use options::ArraysImport;
use revcor_core::{MAX_RESPONSES, within};

use crate::error::{Blame, refuse_if};
use crate::files::Array;
use crate::store::{Access, Axes, NewArrays, Participant, Store};
use crate::{Context, Error, Imported, Result, Study, wording};

/// Adds an array of responses to trials that the study has, all or none.
///
/// # Errors
/// Fails if a file is wrong, if the rows do not fit the trials, or if the axes differ from other participants'.
pub fn arrays(study: &Study, options: &ArraysImport, context: &Context<'_>) -> Result<Imported> {
    let monitor = context.monitor;
    study.refuse_rating("relate recordings to")?;
    let array = Array::open(&options.file)?;
    let (store, axes) = (study.store(Access::Read)?, axes(&array, options)?);
    let mut participants = store.participants(&study.fingerprint)?;
    participants.retain(|participant| participant.is_current && participant.trials > 0);
    let fix = "Run, simulate or import the trials first";
    refuse_if(participants.is_empty(), &study.folder, "the study has no trials", fix)?;
    let added = rows::match_trials(&store, &participants, array.dimensions(), options)?;
    check_earlier(&store, &participants, &added, &axes, options)?;
    for NewArrays { participant, .. } in &added {
        if store.records(participant)?.iter().any(|record| record.trial.draw.only_image().is_none()) {
            let cause = "its trials show several images, so a recording cannot be put down to one of them";
            return Err(Error::input(&study.folder, cause, "Use a study with one image on each trial"));
        }
    }

    let trials = array.dimensions()[0];
    monitor.start("Storing the arrays", trials);
    let read = |row: usize, out: &mut [f32]| array.read_rows(row, out).inspect(|()| monitor.advance(1));
    study.store(Access::Write)?.put_arrays(&options.name, &axes, &added, read)?;
    let span = axes.clock.map_or_else(String::new, |_| {
        format!(", from {} to {}", axes.moment(0), axes.moment(axes.times - 1))
    });
    let summary = vec![format!(
        "Stored `{}` for {} of {}: {}{span}.",
        options.name,
        wording::count(trials, "trial"),
        wording::list(added.iter().map(|new| &new.participant.name)),
        axes.size()
    )];
    Ok(Imported { trials, participants: added.len(), summary })
}

fn axes(array: &Array, options: &ArraysImport) -> Result<Axes> {
    let refuse = |cause: String, fix| Err(Error::input(&options.file, cause, fix));
    let (channels, times) = match *array.dimensions() {
        [_] => (1, 1),
        [_, times] if options.rate.is_some() => (1, times),
        [_, channels] => (channels, 1),
        [_, channels, times] => (channels, times),
        ref other => {
            return refuse(
                format!("the array has the shape {other:?}"),
                "Save it as trials × channels × times",
            );
        }
    };
    if channels * times > MAX_RESPONSES {
        let [given, most] = [channels * times, MAX_RESPONSES].map(wording::thousands);
        return refuse(
            format!("a trial has {given} values, and the limit is {most}"),
            "Shorten the epochs, or resample them",
        );
    }
    if ![0, channels].contains(&options.channels.len()) {
        let cause = format!(
            "it has {}, but --channels names {}",
            wording::count(channels, "channel"),
            options.channels.len()
        );
        return refuse(cause, "Name each channel, and save the array as trials × channels × times");
    }
    let name =
        |index: usize| options.channels.get(index).map_or(index.to_string(), |name| name.trim().to_owned());
    let clock = options.rate.map(|rate| {
        let start = within("start", options.start.unwrap_or(0.0), -60.0..=60.0)
            .blame("--start", "Give it in seconds")?;
        Ok::<_, Error>((
            start,
            within("rate", rate, 0.01..=1e6).blame("--rate", "Give it in samples a second")?,
        ))
    });
    Ok(Axes { channels: (0..channels).map(name).collect(), times, clock: clock.transpose()? })
}

/// Arrays of one name are pooled, so they must have the same axes.
fn check_earlier(
    store: &Store,
    participants: &[Participant],
    added: &[NewArrays<'_>],
    axes: &Axes,
    options: &ArraysImport,
) -> Result<()> {
    for participant in participants {
        let earlier = store.arrays(participant)?.into_iter().find(|arrays| arrays.name == options.name);
        let Some(earlier) = earlier else { continue };
        let (who, name) = (&participant.name, &options.name);
        if added.iter().any(|new| std::ptr::eq(new.participant, participant)) {
            let cause = format_args!("{who} already has arrays called `{name}`");
            refuse_if(!options.replace, &options.file, cause, "Add --replace, or give another --name")?;
        } else if !is_same(&earlier.axes, axes) {
            let cause = format!(
                "its channels or times ({}, from {}) differ from those of {who}'s `{name}` ({}, from {})",
                axes.size(),
                axes.label(0),
                earlier.axes.size(),
                earlier.axes.label(0)
            );
            let fix =
                "Give everyone the same --channels in the same order, --rate and --start, or another --name";
            return Err(Error::input(&options.file, cause, fix));
        }
    }
    Ok(())
}

fn is_same(a: &Axes, b: &Axes) -> bool {
    let ends = |axes: &Axes| (axes.clock.is_some(), axes.times, axes.time(0), axes.time(axes.times));
    a.channels == b.channels && ends(a) == ends(b)
}
