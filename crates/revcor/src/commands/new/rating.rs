//! `revcor new rating`: the study in which other people rate the images that a first one gave.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use askama::Template;

use super::options::NewStudy;
use crate::error::{AtPath, OrRefuse, refuse_if};
use crate::export::ratings::{self, KEY_FILE, SCORES_FILE};
use crate::files::quoted;
use crate::study::{RatingKey, SETTINGS_FILE, Staging};
use crate::wording::{count, list};
use crate::{Created, Export, Monitor, Result, Study};

/// A rater gets about so many images on each scale, and more only to have this many generators of every group.
const USUAL_IMAGES: usize = 60;
const FEWEST_GENERATORS: usize = 5;

/// The text of a rating phase's `study.toml`. Texts are quoted.
#[derive(Template)]
#[template(path = "rating.toml", escape = "none")]
pub(crate) struct RatingText {
    pub title: String,
    pub seed: u64,
    pub factors: Vec<String>,
    pub has_scores: bool,
    /// If the study has the images: the generators of a group for each rater, and the points of the scales.
    pub shown: Option<(usize, u32)>,
    /// Each name and question.
    pub scales: Vec<(String, Option<String>)>,
}

/// Copies a key into a new study, with the scores that lie beside it. Says whether there were any.
pub(crate) fn copy_key(key: &Path, staging: &Staging) -> Result<bool> {
    let (read, scores) = (RatingKey::read(key)?, key.with_file_name(SCORES_FILE));
    // The user's own file may be read-only, and the copy is to be edited.
    let copy = |from: &Path, name| {
        fs::read(from).and_then(|bytes| fs::write(staging.folder().join(name), bytes)).at(from)
    };
    copy(key, KEY_FILE)?;
    let has_scores = read.column(crate::study::SCORES_ROW).is_some() && scores.is_file();
    if has_scores { copy(&scores, SCORES_FILE).map(|()| true) } else { Ok(false) }
}

/// The trait in a question such as "Which face is more trustworthy?" or "How kind does this face look?".
fn trait_in(question: &str) -> Option<String> {
    let words = Vec::from_iter(question.trim_end_matches(['?', ' ']).split(' '));
    match words[..] {
        [.., "more" | "most" | "less" | "least", word] | ["How", word, "does" | "is", ..] => {
            Some(word.to_owned())
        }
        _ => None,
    }
}

pub(super) fn create(
    folder: &Path,
    staging: Staging,
    seed: u64,
    options: &NewStudy,
    monitor: &dyn Monitor,
) -> Result<Created> {
    let from = options.from.as_ref().or_refuse(
        "--from",
        "a rating phase needs the study whose images are rated",
        "Add --from STUDY",
    )?;
    let (images, mut summary) = (staging.folder().join("images"), Vec::new());
    let (factors, mut traits, has_scores) =
        if from.join(KEY_FILE).is_file() && !from.join(SETTINGS_FILE).exists() {
            let cause = "it is a folder of finished images";
            refuse_if(
                options.ratings.are_given(),
                "--from",
                cause,
                "Leave out the options that make images, or name the study",
            )?;
            let key = RatingKey::read(&from.join(KEY_FILE))?;
            fs::create_dir(&images).at(&images)?;
            key.files.iter().try_for_each(|file| {
                fs::read(from.join(file))
                    .and_then(|bytes| fs::write(images.join(file), bytes))
                    .at(&from.join(file))
            })?;
            (
                key.likely_factors(&BTreeSet::from_iter(0..key.files.len())),
                Vec::new(),
                copy_key(&from.join(KEY_FILE), &staging)?,
            )
        } else {
            let (source, export) =
                (Study::open(from)?, Export::for_rating(images.clone(), options.ratings.clone()));
            let written = ratings::write(&source, &export, &images, &mut summary, monitor)?;
            [KEY_FILE, SCORES_FILE]
                .iter()
                .try_for_each(|name| fs::rename(images.join(name), staging.folder().join(name)))
                .at(&images)?;
            let named = Some(source.categories()[0])
                .filter(|name| !["chosen", "rated high"].contains(name) && written.questions.is_empty());
            (
                written.factors,
                written
                    .questions
                    .iter()
                    .filter_map(|question| trait_in(question))
                    .chain(named.map(str::to_owned))
                    .collect(),
                true,
            )
        };
    if !options.traits.is_empty() {
        traits = options.traits.clone();
    }
    let mut seen = BTreeSet::new();
    traits.retain(|name| !name.trim().is_empty() && seen.insert(name.trim().to_lowercase()));
    let mut scales = Vec::from_iter(traits.iter().map(|name| {
        (quoted(name.trim()), Some(quoted(&format!("How {} does this face look?", name.trim()))))
    }));
    scales.extend(traits.is_empty().then(|| (quoted("rating"), None)));
    let key = RatingKey::read(&staging.folder().join(KEY_FILE))?;
    let groups = key.groups(&factors);
    let (one_each, largest) = (
        groups.iter().map(|group| group[0].len()).sum::<usize>(),
        groups.iter().map(Vec::len).max().unwrap_or(0),
    );
    let each = options
        .each
        .map_or((USUAL_IMAGES / one_each).max(FEWEST_GENERATORS).min(largest.max(2)), |each| each as usize);
    let factors = factors.iter().map(|name| quoted(name)).collect();
    let text = RatingText {
        title: quoted(&staging.title()),
        seed,
        factors,
        has_scores,
        shown: Some((each, options.scale.unwrap_or(7))),
        scales,
    };
    let study = staging.open(&text.to_string())?;
    summary.extend(crate::commands::check::describe_rating(&study, monitor)?);
    let trials = study.shown()?.most_trials()?;
    staging.commit()?;
    summary.push(format!("Made {}: {} for each rater.", folder.display(), count(trials, "trial")));
    if traits.is_empty() {
        monitor.warn(
            "The raters' question is not set. Write it under [[scale]], or make the study with --traits.",
        );
    } else {
        summary.push(format!("Each scale asks “How … does this face look?”: {}.", list(&traits)));
    }
    summary.push(format!(
        "Next: edit {}, and try the study with: revcor serve {} --preview",
        folder.join(SETTINGS_FILE).display(),
        folder.display()
    ));
    Ok(Created { trials, categories: traits, summary })
}
