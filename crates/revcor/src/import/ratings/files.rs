//! Finds the key's images in cells and headings: as bare names, without their endings, or inside paths, addresses and HTML.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use crate::Result;
use crate::files::pictures::is_picture;
use crate::files::{shown, stem};
use crate::import::grid::{Field, GridLine};
use crate::import::memo::Memo;
use crate::import::mentions::is_break;
use crate::study::RatingKey;

pub(super) struct Files {
    /// Each image by its name in lower case, with and without its ending.
    images: HashMap<String, usize>,
    longest: usize,
    /// The names that have a number, with their numbers blanked.
    patterns: BTreeSet<String>,
    known: Memo<Vec<usize>>,
}

fn without_numbers(text: &str) -> String {
    let mut letters = Vec::from_iter(
        text.to_lowercase().chars().map(|letter| if letter.is_numeric() { '#' } else { letter }),
    );
    letters.dedup_by(|a, b| *a == '#' && *b == '#');
    String::from_iter(letters)
}

impl Files {
    pub fn new(key: &RatingKey) -> Self {
        let names = key.files.iter().map(|file| file.to_ascii_lowercase()).zip(0..);
        let images = HashMap::from_iter(
            names.clone().map(|(file, image)| (stem(Path::new(&file)), image)).chain(names),
        );
        let patterns = key.files.iter().map(|file| without_numbers(&stem(Path::new(file))));
        let patterns = patterns
            .filter(|own| own.contains('#') && own.matches(char::is_alphabetic).count() > 1)
            .take(100)
            .collect();
        Self {
            patterns,
            longest: key.files.iter().map(String::len).max().unwrap_or(0),
            images,
            known: Memo::new(),
        }
    }

    /// The images that a text names, each with its place there. A name is no part of a longer word or number, and a bare
    /// number is none.
    pub fn in_text(&self, text: &str) -> Vec<(usize, Range<usize>)> {
        let text = if text.contains(";base64,") { String::new() } else { text.to_ascii_lowercase() };
        let is_edge = |at: &usize| {
            text.is_char_boundary(*at)
                && !(text[..*at].ends_with(char::is_alphanumeric)
                    && text[*at..].starts_with(char::is_alphanumeric))
        };
        let (edges, mut found) =
            (Vec::from_iter((0..=text.len()).filter(is_edge)), Vec::<(usize, Range<usize>)>::new());
        for (place, &start) in edges.iter().enumerate() {
            let ends = edges[place..].iter().take_while(|&&end| end - start <= self.longest);
            let named =
                ends.filter_map(|&end| Some((*self.images.get(&text[start..end])?, start..end))).last();
            let is_free = found.last().is_none_or(|last| last.1.end <= start);
            found.extend(
                named.filter(|(_, place)| is_free && text[place.clone()].contains(char::is_alphabetic)),
            );
        }
        found
    }

    /// Whether a heading starts like the key's names, but for their numbers.
    pub fn resembles(&self, heading: &str) -> bool {
        self.patterns.iter().any(|pattern| without_numbers(heading).starts_with(pattern))
    }

    /// The different images that a cell names.
    pub fn in_cell(&self, cell: &str) -> Vec<usize> {
        self.known.get(cell, || {
            let mut images = Vec::from_iter(self.in_text(cell).into_iter().map(|(image, _)| image));
            images.dedup();
            images
        })
    }

    /// A line's image. It is an error to rate a picture that the key lacks, but not to answer another kind of question.
    pub fn of_line(
        &self,
        field: &Field,
        line: &GridLine<'_>,
        is_rated: impl Fn() -> bool,
    ) -> Result<Option<usize>> {
        let Some(cell) = field.value(line) else { return Ok(None) };
        if let Some(&image) = self.images.get(&cell.to_ascii_lowercase()) {
            return Ok(Some(image));
        }
        let is_a_name = || {
            cell.split(is_break).any(|piece| is_picture(Path::new(piece)))
                || !cell.contains([' ', '<']) && cell.contains(char::is_numeric)
        };
        match self.in_cell(cell)[..] {
            [image] => Ok(Some(image)),
            [] if is_rated() && is_a_name() => {
                let fix = "Check that this is the right key. Leave out the rows of other pictures, such as practice, with --where";
                Err(field.error(line, format!("the key has no image {}", shown(cell)), fix))
            }
            _ => Ok(None),
        }
    }
}
