//! The words and the scale that all parts of a report share.

use revcor_core::Map;

use crate::results::{StudyInfo, Z_LIMIT, band_number};

pub(crate) const SIMULATED: &str =
    "These trials are simulated. They show what the design can find, not what people do.";

/// One scale for these z maps, on which noise alone stays pale.
pub(crate) fn z_limit<'a>(maps: impl IntoIterator<Item = &'a [f32]>) -> f32 {
    maps.into_iter().flatten().map(|z| z.abs()).fold(Z_LIMIT, f32::max)
}

/// What a map is of, in words.
pub(crate) fn map_name(study: &StudyInfo, map: &Map) -> String {
    let name = match (study.category(map.category), study.outcome.is_masked(), &study.categories[..]) {
        (Some(name), true, _) => name.to_owned(),
        (Some(name), false, _) => format!("“{name}” against the rest"),
        (None, false, [first, second]) => format!("“{first}” against “{second}”"),
        (None, ..) => "All trials".to_owned(),
    };
    band_number(map).map_or(name.clone(), |band| format!("{name}, band {band}"))
}

/// What a study's maps are made of.
pub(crate) fn sample_word(study: &StudyInfo) -> &'static str {
    match (study.drawing.as_ref(), study.shape.is_line()) {
        (Some(_), _) => "feature",
        (_, true) => "sample",
        (_, false) => "pixel",
    }
}
