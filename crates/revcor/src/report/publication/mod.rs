//! Figures for a paper: lettered panels at a journal's size, each as PDF, PNG and SVG with its caption.

mod groups;
mod image;

use rayon::prelude::*;
use revcor_core::analysis::Map;

use super::page::{Block, Page, data_uri};
use super::{sample_word, z_limit};
use crate::error::AtPath;
use crate::figure::{DPI, Panel, Print, Scene, letter};
use crate::files::names::FileNames;
use crate::results::cohort::Cohort;
use crate::results::folder::ResultsFolder;
use crate::store::Source;
use crate::wording::count;
use crate::{Result, Study};

/// A figure that is ready to be written.
pub(crate) struct Plate {
    pub name: String,
    pub scene: Scene,
    pub caption: String,
}

/// A plate as the report shows it.
pub(crate) struct Published {
    pub uri: String,
    pub caption: String,
    /// In pixels of the screen.
    pub width: f64,
    pub files: Vec<String>,
    /// Its size, and what is missing.
    pub note: String,
}

/// Simulated figures are kept apart, so that none is taken for a result of people.
pub(crate) fn folder_of(source: Source) -> &'static str {
    if source == Source::Simulated { "publication-simulated" } else { "publication" }
}

pub(super) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort) -> Result<()> {
    let makers = [groups::groups, image::image, image::estimate];
    let plates = makers.par_iter().filter_map(|make| make(study, cohort)).collect();
    publish(page, cohort.source, plates)?;
    if study.is_two_image() && study.categories().first() == Some(&"chosen") {
        page.text("To put your own words in place of “chosen”, such as “trustworthy”, change the two names under [[category]] in study.toml and analyse again.");
    }
    Ok(())
}

/// A figure of each condition under its own question, and one of all side by side.
pub(super) fn describe_conditions(page: &mut Page<'_>, study: &Study, cohort: &Cohort) -> Result<()> {
    let (all, mut names) =
        (cohort.comparison.iter().flat_map(|comparison| &comparison.groups), FileNames::default());
    let each = all.map(|group| {
        groups::condition(study, cohort, group).finish(
            &format!("image-{}", names.make(&group.name)),
            study,
            4,
        )
    });
    let plates =
        each.filter(|_| study.design.drawing().is_none()).chain(groups::groups(study, cohort)).collect();
    publish(page, cohort.source, plates)
}

/// Writes the plates' files, and shows them.
pub(crate) fn publish(page: &mut Page<'_>, source: Source, plates: Vec<Plate>) -> Result<()> {
    let (folder, subfolder) = (page.folder(), folder_of(source));
    let made = folder.path(subfolder);
    std::fs::create_dir_all(&made).at(&made)?;
    let written: Result<Vec<_>> =
        plates.into_par_iter().map(|plate| plate.write(folder, subfolder)).collect();
    written?.into_iter().for_each(|published| page.add(Block::Plate(published)));
    Ok(())
}

impl Plate {
    fn write(self, folder: &ResultsFolder, subfolder: &str) -> Result<Published> {
        let print = Print::new(&self.scene);
        let (png, (pdf, svg)) = rayon::join(
            || print.as_ref().ok().map(Print::png),
            || (print.as_ref().ok().map(Print::pdf), self.scene.svg_in_mm()),
        );
        let caption = format!("{}\n", self.caption);
        let contents = [
            (".pdf", pdf.as_deref()),
            (".png", png.as_deref()),
            (".svg", Some(svg.as_bytes())),
            ("-caption.txt", Some(caption.as_bytes())),
        ];
        let mut files = Vec::new();
        for (ending, content) in contents.into_iter().filter_map(|(ending, content)| Some((ending, content?)))
        {
            let file = format!("{subfolder}/{}{ending}", self.name);
            folder.write(&file, content)?;
            files.push(file);
        }
        let [width, height] = self.scene.millimetres();
        let forms = match print {
            Ok(_) => format!("The PNG has {DPI} dpi, and the SVG can be edited."),
            Err(letter) => format!(
                "There is no PDF or PNG, because revcor's font lacks “{letter}”. Export them from the SVG, or use names in Latin, Greek or Cyrillic letters."
            ),
        };
        let note = format!("For a paper, {width:.0} × {height:.0} mm. {forms}");
        Ok(Published {
            uri: data_uri(&svg),
            caption: self.caption,
            width: (6.0 * width).round(),
            files,
            note,
        })
    }
}

/// Panels, and the caption that names them by their letters.
struct Draft<'a> {
    panels: Vec<(String, Panel<'a>)>,
    sentences: Vec<String>,
}

impl<'a> Draft<'a> {
    fn new(opening: String) -> Self {
        Self { panels: Vec::new(), sentences: vec![opening] }
    }

    /// Adds titled panels, and what they show. Without panels it adds nothing.
    fn add(&mut self, panels: impl IntoIterator<Item = (String, Panel<'a>)>, text: impl AsRef<str>) {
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

    fn say(&mut self, sentence: impl Into<String>) {
        self.sentences.push(sentence.into());
    }

    fn finish(self, name: &str, study: &Study, columns: usize) -> Plate {
        let z_maps = self.panels.iter().filter_map(|(_, panel)| match panel {
            Panel::Z(values, ..) => Some(*values),
            _ => None,
        });
        let scene = Scene::plate(study.design.shape(), &self.panels, columns, z_limit(z_maps));
        let caption = self.sentences.join(" ");
        let caption = if self.panels.len() == 1 { caption.replacen("(A) ", "", 1) } else { caption };
        Plate { name: name.to_owned(), scene, caption }
    }
}

/// Rows of even length, with at most `most` panels each.
fn columns_for(panels: usize, most: usize) -> usize {
    panels.div_ceil(panels.div_ceil(most))
}

/// The most panels that a plate of this study can hold.
fn most_panels(study: &Study) -> usize {
    if study.design.shape().is_line() { 6 } else { crate::figure::MOST_PANELS }
}

/// `4,800 trials of 16 participants`.
fn data(cohort: &Cohort) -> String {
    format!("{} of {}", count(cohort.trials(), "trial"), cohort.who())
}

/// What the marks on these maps mean. `rule` follows the word significant.
fn describe_marks(study: &Study, maps: &[&Map], rule: &str) -> String {
    let has = |sign| maps.iter().any(|map| map.tested.significant.contains(&sign));
    match (has(1) || has(-1), study.design.shape().is_line()) {
        (false, _) => format!("No {} is significant{rule}.", sample_word(study)),
        (_, true) => format!("Shaded stretches are significant{rule}."),
        _ if has(-1) => format!("Outlined regions are significant{rule}; negative ones are dashed."),
        _ => format!("Outlined regions are significant{rule}."),
    }
}

/// How these z maps were filtered, after a space, or nothing.
fn describe_filter(study: &Study, maps: &[&Map]) -> String {
    if study.design.has_patches() {
        return " z is band-passed between Gaussian widths of 1/64 and 1/8 of the image. Rings that a stronger region explains, through the noise's own correlations, are not outlined.".to_owned();
    }
    super::maps::describe_smoothing(study, maps)
}
