//! A person's trials, for a script that shows them itself.

use revcor_core::design::{Format, Mode};

use super::Images;
use crate::error::suggest;
use crate::{Answer, Error, Live, Result, Study};

/// The trial to show now, as JSON, and its images.
///
/// # Errors
/// Fails if the images cannot be made.
pub fn next_trial(study: &Study, live: &Live<'_>) -> Result<Option<(String, Images)>> {
    let Some((number, trial)) = live.next() else { return Ok(None) };
    let description = serde_json::json!({
        "number": number,
        "category": study.category(trial.category),
        "level": trial.level,
        "is_practice": trial.mode() == Some(Mode::Practice),
    });
    let images = Images::new(&live.pictures(number)?, study.stimuli("show")?.task.channels());
    Ok(Some((description.to_string(), images)))
}

/// Stores `answer` with a response that is given by name or as an integer, and says whether it was right.
///
/// # Errors
/// Fails if the response is impossible, or if the trial has another answer already.
pub fn record(
    study: &Study,
    live: &mut Live<'_>,
    given: (Option<&str>, Option<i64>),
    mut answer: Answer,
) -> Result<Option<bool>> {
    let (place, categories) = (format!("trial {}", answer.trial), study.categories());
    match (given, study.design.lineups().map(|lineups| lineups.format)) {
        ((Some(name), _), Some(_)) => {
            return Err(Error::input(
                place,
                format!("the response is `{name}`"),
                "Give the chosen image's place from 0, or the rating",
            ));
        }
        ((Some(name), _), None) => {
            let unknown = || {
                Error::input(
                    &place,
                    format!("there is no category `{name}`"),
                    suggest(name, categories.clone()),
                )
            };
            answer.response =
                Some(categories.iter().position(|known| *known == name).ok_or_else(unknown)? as u32);
        }
        ((_, Some(rating)), Some(Format::Rating(_))) => answer.value = Some(rating as f32),
        ((_, Some(index)), _) => {
            let negative = |_| {
                Error::input(&place, format!("the response is {index}"), "Count categories or images from 0")
            };
            answer.response = Some(index.try_into().map_err(negative)?);
        }
        ((None, None), _) => {}
    }
    let receipt = live.record(&answer)?;
    if receipt.is_apart {
        return Err(Error::input(
            place,
            "it has another answer already, so this one is kept apart",
            "Record each trial once",
        ));
    }
    Ok(receipt.correct)
}
