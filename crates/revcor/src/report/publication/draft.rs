//! A plate in the making, and the sentences that its captions share.

use revcor_core::{Map, TestKind};

use super::files::Plate;
use crate::figure::{Panel, Scene, letter};
use crate::report::maps::describe_smoothing;
use crate::report::words::{sample_word, z_limit};
use crate::results::{Cohort, StudyInfo};
use crate::wording::count;

/// Panels, and the caption that names them by their letters.
pub(crate) struct Draft<'a> {
    pub(super) panels: Vec<(String, Panel<'a>)>,
    pub(super) sentences: Vec<String>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(opening: String) -> Self {
        Self { panels: Vec::new(), sentences: vec![opening] }
    }

    /// Adds titled panels, and what they show. Without panels it adds nothing.
    pub(super) fn add(
        &mut self,
        panels: impl IntoIterator<Item = (String, Panel<'a>)>,
        text: impl AsRef<str>,
    ) {
        let first = self.panels.len();
        self.panels.extend(panels);
        let letters = match self.panels.len() - first {
            0 => return,
            1 => letter(first).to_string(),
            2 => format!("{}, {}", letter(first), letter(first + 1)),
            more => format!("{}–{}", letter(first), letter(first + more - 1)),
        };
        self.say(format!("({letters}) {}", text.as_ref()));
    }

    pub(super) fn say(&mut self, sentence: impl Into<String>) {
        self.sentences.push(sentence.into());
    }

    pub(super) fn finish(self, name: &str, study: &StudyInfo, columns: usize) -> Plate {
        let z_maps = self.panels.iter().filter_map(|(_, panel)| match panel {
            Panel::Z(values, ..) => Some(*values),
            _ => None,
        });
        let scene = Scene::plate(
            study.shape,
            study.backdrops.morph.as_ref().map(|morph| morph.size()),
            &self.panels,
            columns,
            ("z", z_limit(z_maps)),
        );
        let frames = if study.shape.axes() > 2 && study.backdrops.morph.is_none() {
            " Frames follow each other in rows, from 0 at the top left."
        } else {
            ""
        };
        let caption = self.sentences.join(" ") + frames;
        let caption = if self.panels.len() == 1 { caption.replacen("(A) ", "", 1) } else { caption };
        Plate { name: name.to_owned(), scene, caption }
    }
}

/// Rows of even length, with at most `most` panels each.
pub(crate) fn columns_for(panels: usize, most: usize) -> usize {
    panels.div_ceil(panels.div_ceil(most))
}

/// The most panels that a plate of this study can hold.
pub(crate) fn most_panels(study: &StudyInfo) -> usize {
    if study.shape.is_line() { 6 } else { crate::figure::MOST_PANELS }
}

/// `4,800 trials of 16 participants`.
pub(super) fn data(cohort: &Cohort) -> String {
    format!("{} of {}", count(cohort.trials(), "trial"), cohort.who())
}

/// What the marks on these maps mean. `rule` follows the word significant.
pub(crate) fn describe_marks(study: &StudyInfo, maps: &[&Map], rule: &str) -> String {
    let has = |sign| maps.iter().any(|map| map.tested.significant.contains(&sign));
    match (has(1) || has(-1), study.shape.is_line()) {
        (false, _) => format!("No {} is significant{rule}.", sample_word(study)),
        (_, true) => format!("Shaded stretches are significant{rule}."),
        _ if has(-1) => format!("Outlined regions are significant{rule}; negative ones are dashed."),
        _ => format!("Outlined regions are significant{rule}."),
    }
}

/// How these z maps were filtered, after a space, or nothing.
pub(crate) fn describe_filter(study: &StudyInfo, maps: &[&Map]) -> String {
    if study.test == TestKind::FaceFilter {
        return " z is band-passed between Gaussian widths of 1/64 and 1/8 of the image. Places that a stronger region explains, through the noise's own correlations, are not outlined.".to_owned();
    }
    describe_smoothing(study, maps)
}
