//! The stimulus images that a user still has, found by their names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use revcor_core::{Picture, Shape};

use super::original::Original;
use crate::error::refuse_if;
use crate::files::{pictures, visible_entries};
use crate::import::mentions::images as named_images;
use crate::import::names::{runs, version};
use crate::{Error, Result, wording};

/// Labs often keep originals and inverses, or each base, in folders of their own.
const MAX_FOLDER_DEPTH: usize = 3;

/// A file named `<label>_<base>_<seed>_<stimulus>_<ori|inv>`, or otherwise with its number and version.
pub(super) struct StimulusImage {
    pub path: PathBuf,
    /// The label and the base, either of which may hold underscores.
    prefix: String,
    pub seed: Option<i32>,
    /// From 0.
    pub stimulus: usize,
    pub negated: bool,
}

impl StimulusImage {
    fn new(path: PathBuf) -> Option<Self> {
        let stem = path.file_stem()?.to_string_lossy().into_owned();
        let [mention] = named_images(&stem)[..] else { return None };
        let (stimulus, negated) = (mention.digits.parse::<usize>().ok()?.checked_sub(1)?, mention.negated);
        let (prefix, seed) = match mention.before.strip_suffix('_').and_then(|start| start.rsplit_once('_')) {
            Some((prefix, seed)) if seed == "NA" || seed.parse::<i32>().is_ok() => {
                (prefix, seed.parse().ok())
            }
            _ => {
                let end = runs(mention.before)
                    .find(|(_, word)| version(word).is_some())
                    .map_or(mention.before.len(), |(at, _)| at);
                (mention.before[..end].trim_end_matches(|letter: char| !letter.is_alphabetic()), None)
            }
        };
        Some(Self { prefix: prefix.to_owned(), path, seed, stimulus, negated })
    }

    /// By how many grey levels the file may differ from what rcicr computed.
    pub fn tolerance(&self) -> f64 {
        if matches!(image::ImageFormat::from_path(&self.path), Ok(image::ImageFormat::Jpeg)) {
            2.0
        } else {
            0.0
        }
    }

    pub fn levels(&self, shape: Shape) -> Result<Vec<u8>> {
        let picture = pictures::read(&self.path)?;
        let cause = format_args!("the image has {}, but the study has {shape}", picture.shape());
        let fix = "Check the size, and use images as rcicr wrote them";
        refuse_if(picture.shape() != shape, &self.path, cause, fix)?;
        Ok(Picture::new(shape, picture.grey()).levels())
    }
}

/// The pictures in a folder and its sub-folders.
pub(super) fn pictures_in(folder: &Path) -> Result<Vec<PathBuf>> {
    refuse_if(folder.is_file(), folder, "this is a file", "Give --images the folder of the stimuli")?;
    let (mut found, mut folders) = (Vec::new(), vec![(folder.to_owned(), 1)]);
    while let Some((folder, depth)) = folders.pop() {
        let (inner, files): (Vec<_>, Vec<_>) =
            visible_entries(&folder)?.into_iter().partition(|path| path.is_dir());
        folders
            .extend(inner.into_iter().filter(|_| depth < MAX_FOLDER_DEPTH).map(|inner| (inner, depth + 1)));
        found.extend(files.into_iter().filter(|path| pictures::is_picture(path)));
    }
    Ok(found)
}

pub(super) struct StimulusImages {
    pub folder: PathBuf,
    /// By stimulus. There is one at least.
    images: Vec<StimulusImage>,
}

impl StimulusImages {
    pub fn find(folder: &Path) -> Result<Self> {
        let mut images = Vec::from_iter(pictures_in(folder)?.into_iter().filter_map(StimulusImage::new));
        let cause = "no image here has a name like rcic_face_1_00023_ori.png";
        refuse_if(images.is_empty(), folder, cause, "Name the folder that rcicr wrote the stimuli to")?;
        images.sort_by_key(|image| (image.stimulus, image.negated));
        Ok(Self { folder: folder.to_owned(), images })
    }

    pub fn len(&self) -> usize {
        self.images.len()
    }

    /// Each `<label>_<base>` that occurs.
    pub fn prefixes(&self) -> Vec<&str> {
        Vec::from_iter(self.images.iter().map(|image| image.prefix.as_str()).collect::<BTreeSet<_>>())
    }

    /// The images of each of the study's bases. Those of other bases are left out.
    pub fn by_base(&self, original: &Original) -> Result<Vec<Vec<&StimulusImage>>> {
        let (prefixes, names) = (self.prefixes(), || original.bases.iter().map(|base| base.name.as_str()));
        let base = |prefix: &str| {
            let exact = names().position(|name| prefix == format!("{}_{name}", original.label));
            let ending = names()
                .enumerate()
                .filter(|(_, name)| prefix == *name || prefix.ends_with(&format!("_{name}")));
            let only = (prefixes.len() == 1 && original.bases.len() == 1).then_some(0);
            exact.or(ending.max_by_key(|(_, name)| name.len()).map(|(index, _)| index)).or(only)
        };
        let mut found = vec![Vec::new(); original.bases.len()];
        for image in &self.images {
            // Several runs of rcicr give their images the same names, in a folder each.
            let in_folder =
                || names().position(|name| image.path.parent().is_some_and(|folder| folder.ends_with(name)));
            let Some(base) = base(&image.prefix).or_else(in_folder) else { continue };
            let (number, last) = (image.stimulus + 1, original.stimuli);
            let cause = format_args!("this is stimulus {number}, but the study has only {last}");
            let fix = "Check the number of stimuli, and that the images are this study's";
            refuse_if(number > last, &image.path, cause, fix)?;
            found[base].push(image);
        }
        if found.iter().all(Vec::is_empty) {
            let cause = format!(
                "the images' names start with {}, which fits no base of {}",
                wording::names(prefixes),
                wording::names(names())
            );
            return Err(Error::input(
                &self.folder,
                cause,
                "Check that they are this study's. With --seed, name each base, like --base female=face.png",
            ));
        }
        Ok(found)
    }
}
