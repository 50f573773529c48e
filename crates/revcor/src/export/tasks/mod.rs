//! Tasks for jsPsych, PsychoPy and Qualtrics.

use revcor_core::random::Key;

use crate::study::ImageNames;
use crate::{Result, Study};

/// The column in which an exported task logs the design that it was made from.
pub(crate) const DESIGN_COLUMN: &str = "revcor_design";

/// The names of the images in each of the first questions of a two-image study's survey.
pub(crate) fn survey_screens(study: &Study, questions: usize) -> Result<Vec<String>> {
    let (names, lineups) = (ImageNames::new(study), study.design.lineups().expect("a two-image study"));
    let mut sampler =
        study.stimuli("export")?.sampler(Key::named(study.settings.seed, "export").branch("1"))?;
    let screen =
        |_| {
            let trial = sampler.next_trial();
            let images = trial.draw.lineup().into_iter().flat_map(|lineup| &lineup.images);
            Vec::from_iter(images.map(|image| {
                names.file(trial.signal.unwrap_or(0), lineups.stimulus(image.row), image.negated)
            }))
            .join(" ")
        };
    Ok((0..questions).map(screen).collect())
}
