//! Writes a plate as PDF, PNG and SVG, with its caption.

use rayon::prelude::*;

use crate::Result;
use crate::error::AtPath;
use crate::figure::{DPI, Print, Scene};
use crate::report::page::{Block, Page, Published, data_uri};
use crate::results::ResultsFolder;
use crate::store::Source;

/// A figure that is ready to be written.
pub(crate) struct Plate {
    pub name: String,
    pub scene: Scene,
    pub caption: String,
}

/// Simulated figures are kept apart, so that none is taken for a result of people.
pub(crate) fn folder_of(source: Source) -> &'static str {
    if source == Source::Simulated { "publication-simulated" } else { "publication" }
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
