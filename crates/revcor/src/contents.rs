//! A study's design, stimuli and noise, as plain values.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use revcor_core::{Draw, Key, Noise, Picture, Trial};

use crate::error::{OrRefuse, refuse_if, suggest};
use crate::results::Backdrops;
use crate::store::Access;
use crate::study::SETTINGS_FILE;
use crate::{Error, Images, Result, Study, wording};

/// The most bytes of stimuli or noise that are made at once.
const MOST_BYTES: usize = 1 << 32;

/// The noise of some trials, which is made straight into the caller's memory.
pub struct NoiseFields<'a> {
    noise: &'a Noise,
    draws: Vec<Draw>,
    /// As `[trial][image or band][y][x]`.
    pub dimensions: [usize; 4],
}

impl NoiseFields<'_> {
    /// `values` has those dimensions.
    ///
    /// # Errors
    /// Fails if recorded noise cannot be read.
    pub fn fill(&self, values: &mut [f32]) -> Result<()> {
        let each = values.par_chunks_mut(self.noise.field_length()).zip(&self.draws);
        Ok(each.try_for_each(|(out, draw)| self.noise.field(draw, out))?)
    }
}

/// The study and its participants as JSON, and what its maps are drawn over.
///
/// # Errors
/// Fails if the store cannot be read.
pub fn describe(study: &Study) -> Result<(String, Option<Images>)> {
    let participants = study.store(Access::Read)?.participants(&study.fingerprint)?;
    let participants = participants.iter().filter(|one| one.is_current).map(|one| {
        serde_json::json!({"participant": one.name, "source": one.source, "trials": one.trials, "attributes": one.attributes})
    });
    let description = serde_json::json!({
        "title": study.settings.title,
        "categories": study.categories(),
        "shape": study.design.shape().dimensions(),
        "noise": study.settings.noise.kind,
        "images": study.design.two_image().map_or(1, |lineups| lineups.format.images()),
        "participants": participants.collect::<Vec<_>>(),
    });
    let alone = |picture: &Picture| Images::new(std::slice::from_ref(picture), picture.channels());
    Ok((description.to_string(), Backdrops::new(study).common().map(alone)))
}

/// The files and folders that a copy of the design needs, relative to the study. Nobody's data is among them.
pub fn files(study: &Study) -> Vec<PathBuf> {
    study.settings.files(&study.folder).into_iter().chain([SETTINGS_FILE.into()]).collect()
}

/// Writes a copy of the study's trials to a new file. Another SQLite in this process must never open `trials.db`:
/// it would not see this one's locks, and would delete the log under a running session.
///
/// # Errors
/// Fails if the store cannot be read, or the file cannot be written.
pub fn copy_trials(study: &Study, to: &Path) -> Result<()> {
    study.store(Access::Write)?.copy_to(to)
}

/// The images of a participant's trials, or of sample trials if none is named. `numbers` count from 1.
///
/// # Errors
/// Fails if the study was imported, or has no such participant or trial.
pub fn stimuli(study: &Study, participant: Option<&str>, numbers: Option<&[i64]>) -> Result<Images> {
    let (stimuli, trials) = (study.shown()?, trials(study, participant, numbers)?);
    let on_screen = study.design.two_image().map_or(1, |own| own.format.images());
    let lacks_images = trials.iter().any(|trial| images(trial).len() != on_screen);
    let cause = "only the chosen image of these trials is known";
    refuse_if(lacks_images, &study.folder, cause, "Ask for their noise")?;
    check_size(trials.len(), Images::of_trials(stimuli, &trials[..1])?.levels.len())?;
    Images::of_trials(stimuli, &trials)
}

/// The noise or the masks of a participant's trials, or of sample trials if none is named. `numbers` count from 1.
///
/// # Errors
/// Fails if the study has no such participant or trial.
pub fn noise<'a>(
    study: &'a Study,
    participant: Option<&str>,
    numbers: Option<&[i64]>,
) -> Result<NoiseFields<'a>> {
    study.refuse_rating("give")?;
    let (noise, trials) = (study.design.noise(), trials(study, participant, numbers)?);
    let draws: Vec<Draw> = trials.iter().flat_map(images).collect();
    let layers = draws.len() / trials.len() * noise.bands();
    check_size(trials.len(), layers * noise.shape().samples() * size_of::<f32>())?;
    Ok(NoiseFields {
        noise,
        draws,
        dimensions: [trials.len(), layers, noise.shape().height(), noise.shape().width()],
    })
}

fn images(trial: &Trial) -> Vec<Draw> {
    trial.draw.lineup().map_or_else(
        || vec![trial.draw.clone()],
        |lineup| lineup.images.iter().map(|image| image.draw()).collect(),
    )
}

fn check_size(trials: usize, each: usize) -> Result<()> {
    if trials * each <= MOST_BYTES {
        return Ok(());
    }
    let cause = format!("{} would take over 4 GB", wording::count(trials, "trial"));
    Err(Error::input(
        "trials",
        cause,
        format!("Ask for up to {} at a time", wording::thousands(MOST_BYTES / each)),
    ))
}

/// At least one trial.
fn trials(study: &Study, participant: Option<&str>, numbers: Option<&[i64]>) -> Result<Vec<Trial>> {
    const USUAL_SAMPLES: usize = 8;
    const MOST_SAMPLES: i64 = 100_000;
    let all: Vec<Trial> = if let Some(name) = participant {
        let store = study.store(Access::Read)?;
        let mut known = store.participants(&study.fingerprint)?;
        known.retain(|one| one.is_current);
        let Some(found) =
            known.iter().filter(|one| one.name == name).min_by_key(|one| one.observer.is_some())
        else {
            let fix = if known.is_empty() {
                "Leave it out".to_owned()
            } else {
                suggest(name, known.iter().map(|one| one.name.as_str()))
            };
            return Err(Error::input("participant", format!("the study has no trials of `{name}`"), fix));
        };
        store.records(found)?.into_iter().map(|record| record.trial).collect()
    } else {
        let mut sampler = study.own_stimuli("sample")?.sampler(Key::named(study.settings.seed, "samples"))?;
        let last = numbers.and_then(|numbers| numbers.iter().max());
        (0..last.map_or(USUAL_SAMPLES, |&last| last.clamp(1, MOST_SAMPLES) as usize))
            .map(|_| sampler.next_trial())
            .collect()
    };
    let find = |&number: &i64| {
        let trial = usize::try_from(number.saturating_sub(1)).ok().and_then(|index| all.get(index));
        trial.cloned().or_refuse("trials", format_args!("there is no trial {number}"), "Count from 1")
    };
    let chosen = numbers.map_or_else(|| Ok(all.clone()), |numbers| numbers.iter().map(find).collect())?;
    refuse_if(chosen.is_empty(), "trials", "there are none", "Ask for one or more")?;
    Ok(chosen)
}
