//! The signals that the categories' `members` stand for.

use rayon::prelude::*;
use revcor_core::{Picture, Signal};

use super::features;
use super::loader::{Loader, digest};
use crate::files::{pictures, visible_entries};
use crate::{Error, Result, wording};

/// The most values in all the signals of a study: 1 GiB.
const MAX_SIGNAL_VALUES: usize = 1 << 28;
/// The most images in one list.
const MAX_IMAGES: usize = 1_000_000;

impl Loader<'_> {
    /// Refuses so many images of so many values each, if they would not fit in memory.
    pub fn check_values(&self, images: usize, values: usize, table: &str) -> Result<()> {
        if images <= MAX_IMAGES && images.saturating_mul(values) <= MAX_SIGNAL_VALUES {
            return Ok(());
        }
        let [images, most, values] = [images, MAX_IMAGES, MAX_SIGNAL_VALUES].map(wording::thousands);
        let cause =
            format!("the {images} images are over the limit of {most} images or {values} values in all");
        Err(Error::input(self.place(table), cause, "Use fewer or smaller images"))
    }

    /// The files that a category's `members` stand for.
    pub fn member_names(&self, members: &[toml::Value]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for member in members {
            let member = member.as_str().ok_or_else(|| {
                Error::input(
                    self.place("[category]"),
                    format!("the member {member} is not a file name"),
                    "Put it in quotes",
                )
            })?;
            let path = self.path(member)?;
            if !path.is_dir() {
                names.push(member.to_owned());
                continue;
            }
            let mut files = visible_entries(&path)?;
            files.retain(|file| pictures::is_picture(file));
            if files.is_empty() {
                return Err(Error::input(
                    path.display(),
                    "the folder has no images",
                    "Put the images in it, or do not name it",
                ));
            }
            let files = files.iter().filter_map(|file| file.file_name());
            names.extend(
                files.map(|file| format!("{}/{}", member.trim_end_matches('/'), file.to_string_lossy())),
            );
            self.check_values(names.len(), 1, "[category]")?;
        }
        Ok(names)
    }

    pub fn signals(&mut self) -> Result<(Vec<Signal>, Vec<String>)> {
        let members: Vec<Vec<String>> = self
            .settings
            .categories
            .iter()
            .map(|category| self.member_names(&category.members))
            .collect::<Result<_>>()?;
        let files = members.concat();
        let Some(first) = files.first() else { return Ok(Default::default()) };
        let first = self.picture(first)?;
        self.check_values(files.len(), first.values().len(), "[category]")?;
        // An image of another size is refused before it takes up memory.
        let read = |name: &String| {
            let picture = pictures::read(&self.path(name)?)?;
            self.check_shape(name, picture.shape()).map(|()| picture)
        };
        let read: Vec<Result<Picture>> = files.par_iter().map(read).collect();
        let mut read = read.into_iter();
        let (mut signals, mut names) = (Vec::new(), Vec::new());
        for (category, members) in (0..).zip(members) {
            let mut digests = Vec::new();
            for (name, picture) in members.into_iter().zip(read.by_ref()) {
                let picture = picture?;
                digests.push(digest(picture.values()));
                signals.push(Signal { category, picture });
                names.push(name.strip_prefix("images/").unwrap_or(&name).to_owned());
            }
            if digests.is_empty() {
                signals.push(Signal {
                    category,
                    picture: Picture::new(self.shape()?, vec![0.0; self.shape()?.samples()]),
                });
                names.push("none".to_owned());
            }
            self.digests.insert(format!("members of category {}", category + 1), digests.join(" "));
        }
        Ok((signals, names))
    }

    /// The members of a study of features.
    pub fn offsets(&mut self) -> Result<(Vec<Signal>, Vec<String>)> {
        let (settings, place) = (self.settings, self.place("[category]"));
        let (mut signals, mut names, blank) =
            (Vec::new(), Vec::new(), [toml::Value::from(toml::Table::new())]);
        let has_members = settings.categories.iter().any(|category| !category.members.is_empty());
        for (category, given) in (0..).zip(&settings.categories).filter(|_| has_members) {
            let mut digests = Vec::new();
            for member in if given.members.is_empty() { &blank[..] } else { &given.members } {
                let not_a_table = || {
                    (
                        format!("the member {member} is not a table"),
                        "Write it like { curvature = 1 }".to_owned(),
                    )
                };
                let picture = member
                    .as_table()
                    .ok_or_else(not_a_table)
                    .and_then(|offsets| features::member(settings, offsets));
                let picture = picture.map_err(|(cause, fix)| Error::input(&place, cause, fix))?;
                digests.push(digest(picture.values()));
                signals.push(Signal { category, picture });
                names.push(member.to_string());
            }
            self.digests.insert(format!("members of category {}", category + 1), digests.join(" "));
        }
        Ok((signals, names))
    }
}
