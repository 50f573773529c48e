//! Finds the names of images in cells: as bare names, or inside paths, addresses, lists and HTML.

use super::grid::{Field, GridLine};
use crate::files::parse_real;
use crate::import::names::{runs, version};

/// An image or a stimulus, as a cell has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Mention<'a> {
    /// All of the cell that comes before the number.
    pub before: &'a str,
    pub digits: &'a str,
    pub negated: bool,
    /// Whether it says which of a pair it is.
    has_version: bool,
}

impl<'a> Mention<'a> {
    /// The number as written, for comparing one column with another.
    pub fn number(self) -> Option<f64> {
        parse_real(self.digits)
    }

    /// The start and the seed of a name such as `rcic_face_1_00023`.
    pub fn seeded(self) -> Option<(&'a str, &'a str)> {
        let is_seed = |text: &str| text == "NA" || text.parse::<i128>().is_ok();
        let parts = self.before.strip_suffix('_').filter(|_| self.digits.len() >= 5)?.rsplit_once('_');
        parts.filter(|(_, seed)| is_seed(seed))
    }

    /// Whether this is a file's name with rcicr's own number, which starts at 1 wherever the task began to count.
    pub fn is_rcicrs(self) -> bool {
        self.digits.len() == 5 && self.before.ends_with('_') && (self.has_version || self.seeded().is_some())
    }
}

pub(super) fn is_break(letter: char) -> bool {
    matches!(letter, '"' | '&'..=')' | ',' | '/' | ':'..='?' | '['..=']' | '{'..='}')
        || letter.is_whitespace()
}

/// The pieces of a cell that could each be a file's name, with their offsets.
pub(super) fn pieces(cell: &str) -> impl Iterator<Item = (usize, &str)> {
    // Any letters can come up in an embedded picture.
    let cell = if cell.contains(";base64,") { "" } else { cell };
    let pieces = cell.split(is_break).filter(|piece| piece.contains(|letter: char| letter.is_ascii_digit()));
    pieces.map(move |piece| (piece.as_ptr().addr() - cell.as_ptr().addr(), piece))
}

fn is_digits(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_digit())
}

/// The last word for the original or the inverse in a name, with the number beside it and that number's offset.
fn numbered_version(piece: &str) -> Option<(usize, &str, bool)> {
    let (mut last, mut found) = (None, None);
    let mut runs = runs(piece).peekable();
    while let Some(run) = runs.next() {
        if let Some(negated) = version(run.1) {
            found = Some((last, negated, runs.peek().copied()));
        }
        last = Some(run);
    }
    let (previous, negated, next) = found?;
    let [previous, next] = [previous, next].map(|run| run.filter(|(_, run)| is_digits(run)));
    let (offset, digits) = previous.filter(|(_, run)| run.len() >= 5).or(next).or(previous)?;
    Some((offset, digits, negated))
}

/// The different images that a cell names, in order: `…_00023_inv.png` and, if they were renamed, `faceInv23.png`.
pub(super) fn images(cell: &str) -> Vec<Mention<'_>> {
    let mut found: Vec<Mention<'_>> = Vec::new();
    if !cell.bytes().any(|byte| byte.is_ascii_digit()) || !cell.bytes().any(|byte| byte | 0x20 == b'i') {
        return found;
    }
    for (start, piece) in pieces(cell) {
        let Some((offset, digits, negated)) = numbered_version(piece) else { continue };
        // A tag may name its image twice. No screen has more images than this, but a list for preloading has.
        const MOST: usize = 100;
        if found.len() < MOST && !found.iter().any(|other| (other.digits, other.negated) == (digits, negated))
        {
            found.push(Mention { before: &cell[..start + offset], digits, negated, has_version: true });
        }
    }
    found
}

/// The stimulus that a cell names: `23`, `face_23` or `pairs/00023.png`. A minus sign names the inverse.
pub(super) fn numbered(cell: &str) -> Option<Mention<'_>> {
    if parse_real(cell).is_some() || cell.chars().all(|letter| letter.is_numeric() || ".,".contains(letter)) {
        let digits = cell.trim_start_matches(['-', '−', '–']);
        return Some(Mention { before: "", digits, negated: digits.len() < cell.len(), has_version: false })
            .filter(|_| cell.contains(char::is_numeric));
    }
    let stem = cell.rsplit_once('.').filter(|(_, ending)| ending.len() <= 4).map_or(cell, |(stem, _)| stem);
    let before = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_date = before.contains(char::is_numeric) && !before.contains(char::is_alphabetic);
    let is_name =
        before.len() < stem.len() && !is_date && !cell.contains('<') && cell.split_whitespace().count() <= 2;
    is_name.then(|| Mention { before, digits: &stem[before.len()..], negated: false, has_version: false })
}

pub(super) fn names_image(field: &Field, line: &GridLine<'_>) -> bool {
    field.value(line).is_some_and(|cell| !images(cell).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_are_found_wherever_they_stand() {
        let found = |cell| {
            images(cell)
                .iter()
                .map(|image| (image.digits.parse::<i32>().unwrap(), image.negated))
                .collect::<Vec<_>>()
        };
        for cell in [
            r#"<img alt="a_original_1_00023_inv" src='x/a_original_1_00023_inv.png?v=2'><img src=a_b_1_00007_ori.JPG>"#,
            r"['C:\study 2\rcic_a_1_00023_inv.png', 'https://example.org/s%2Frcic_a_1_00007_ori.png']",
            "faceInv23.png trial3_ori7",
            "23_inv|7-original",
        ] {
            assert_eq!(found(cell), [(23, true), (7, false)], "{cell}");
        }
        for cell in ["original", "Pick 1 original face", "inventory2", "data:image/png;base64,AA/ori7+"] {
            assert_eq!(found(cell), [], "{cell}");
        }
        assert_eq!(
            ["23.0", "face_23", "s/00023.png"].map(|cell| numbered(cell).unwrap().digits),
            ["23.0", "23", "00023"]
        );
        assert_eq!(["<p>3</p>", "Press key 1", "+", "2024-03-05"].map(numbered), [None; 4]);
    }
}
