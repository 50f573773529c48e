//! Finds the study's images in cells: as bare names, or inside paths, addresses, lists and HTML.

use std::cell::RefCell;
use std::collections::HashMap;

use revcor_core::design::Lineups;

use super::Mapping;
use crate::error::suggest;
use crate::files::table::{parse_real, shown};
use crate::import::grid::{Field, Line};
use crate::import::names::{INVERSE, ORIGINAL, Words, is_in, runs};
use crate::study::ImageNames;
use crate::{Error, Result, Study, wording};

/// An image or a stimulus, as a cell has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Mention<'a> {
    /// All of the cell that comes before the number.
    before: &'a str,
    digits: &'a str,
    pub negated: bool,
}

impl Mention<'_> {
    /// The number as written, for comparing one column with another.
    pub fn number(self) -> Option<f64> {
        parse_real(self.digits)
    }
}

fn is_break(letter: char) -> bool {
    letter.is_whitespace() || "\"'<>/\\,;:|[](){}=?&".contains(letter)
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

/// The different images that a cell names, in order: `…_00023_inv.png` and, if they were renamed, `faceInv23.png`.
pub(super) fn images(cell: &str) -> Vec<Mention<'_>> {
    let mut found: Vec<Mention<'_>> = Vec::new();
    let is_version =
        |word: &str| is_in(&word.to_lowercase(), ORIGINAL) || is_in(&word.to_lowercase(), INVERSE);
    for (start, piece) in pieces(cell).filter(|(_, piece)| piece.contains(['i', 'I'])) {
        let runs = runs(piece);
        let Some(at) = runs.iter().rposition(|(_, word)| is_version(word)) else { continue };
        let number = |index: Option<usize>| runs.get(index?).filter(|(_, run)| is_digits(run));
        let (previous, next) = (number(at.checked_sub(1)), number(Some(at + 1)));
        let Some(&(offset, digits)) = previous.filter(|(_, run)| run.len() >= 5).or(next).or(previous) else {
            continue;
        };
        let negated = is_in(&runs[at].1.to_lowercase(), INVERSE);
        // A tag may name its image twice. No screen has more images than this, but a list for preloading has.
        const MOST: usize = 100;
        if found.len() < MOST && !found.iter().any(|other| (other.digits, other.negated) == (digits, negated))
        {
            found.push(Mention { before: &cell[..start + offset], digits, negated });
        }
    }
    found
}

/// The stimulus that a cell names: `23`, `face_23` or `pairs/00023.png`. A minus sign names the inverse.
pub(super) fn numbered(cell: &str) -> Option<Mention<'_>> {
    if parse_real(cell).is_some() || cell.chars().all(|letter| letter.is_numeric() || ".,".contains(letter)) {
        let digits = cell.trim_start_matches(['-', '−']);
        return Some(Mention { before: "", digits, negated: digits.len() < cell.len() })
            .filter(|_| cell.contains(char::is_numeric));
    }
    let stem = cell.rsplit_once('.').filter(|(_, ending)| ending.len() <= 4).map_or(cell, |(stem, _)| stem);
    let before = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_name = before.len() < stem.len() && !cell.contains('<') && cell.split_whitespace().count() <= 2;
    is_name.then(|| Mention { before, digits: &stem[before.len()..], negated: false })
}

/// An image of the study.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Image {
    /// `None` where the name does not say.
    pub base: Option<u32>,
    /// From 0.
    pub stimulus: u32,
    pub negated: bool,
}

/// Checks what cells name against the study.
pub(super) struct Catalogue<'a> {
    pub lineups: &'a Lineups,
    names: ImageNames,
    mapping: &'a Mapping,
    /// The base that `--base-name` gives, or the only one.
    pub default_base: Option<u32>,
    /// With `--renamed`, what each base's files are called.
    aliases: RefCell<HashMap<u32, String>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(study: &Study, lineups: &'a Lineups, mapping: &'a Mapping) -> Result<Self> {
        let default_base = (lineups.bases.len() == 1).then_some(0);
        let mut catalogue = Self {
            lineups,
            names: ImageNames::new(study),
            mapping,
            default_base,
            aliases: RefCell::default(),
        };
        if let Some(name) = &mapping.base_name {
            let fix = suggest(name, catalogue.bases().iter().map(String::as_str));
            let unknown = || Error::input("--base-name", format!("the study has no base `{name}`"), fix);
            catalogue.default_base = Some(catalogue.base_in(name).ok_or_else(unknown)?);
        }
        Ok(catalogue)
    }

    pub fn bases(&self) -> &[String] {
        &self.names.bases
    }

    /// The base whose name stands in a text. Of `face` and `old_face`, the longer wins.
    pub fn base_in(&self, text: &str) -> Option<u32> {
        let words = Words::new(text);
        let mut named: Vec<_> =
            (0..).zip(self.bases()).map(|(base, name)| (base, Words::new(name))).collect();
        named.retain(|(_, name)| words.contains(name));
        named
            .iter()
            .find(|(_, name)| named.iter().all(|(_, other)| name.contains(other)))
            .map(|(base, _)| *base)
    }

    /// The base that a cell names. With `--renamed`, one other name may stand for it.
    pub fn base_called(&self, name: &str) -> Option<u32> {
        self.base_in(name)
            .or_else(|| self.default_base.filter(|&base| self.mapping.renamed && self.is_alias(base, name)))
    }

    fn is_alias(&self, base: u32, name: &str) -> bool {
        self.aliases.borrow_mut().entry(base).or_insert_with(|| name.to_owned()) == name
    }

    pub fn image(&self, mention: Mention<'_>, field: &Field, line: &Line<'_>) -> Result<Image> {
        let base = self.base(mention).map_err(|(cause, fix)| field.error(line, cause, fix))?;
        let number = match (mention.digits.parse::<i64>(), field.column(line)) {
            (Ok(number), _) => number,
            (_, Some(column)) if mention.before.is_empty() => line.row.whole(column)?.unwrap_or(0).abs(),
            _ => i64::MAX,
        };
        // A file's name has rcicr's own number, wherever the task began to count.
        let from_zero =
            self.mapping.from_zero && !(mention.digits.len() == 5 && mention.before.ends_with('_'));
        let (stimulus, count) = (number - i64::from(!from_zero), self.lineups.stimuli);
        let fix = match stimulus {
            ..0 => "If the task counted from 0, add --from-zero, which adds 1 to every number",
            _ if stimulus < i64::from(count) => {
                return Ok(Image { base, stimulus: stimulus as u32, negated: mention.negated });
            }
            _ if from_zero && number == i64::from(count) => {
                "Leave out --from-zero, since this file counts from 1"
            }
            _ => {
                "Check that these responses belong to this study and that the column holds stimulus numbers; --stimulus COLUMN names another"
            }
        };
        Err(field.error(
            line,
            format!("there is no stimulus {}; this set is numbered 1 to {count}", mention.digits),
            fix,
        ))
    }

    /// The base that a name gives, or the cause and the fix if it is not of this study.
    fn base(&self, mention: Mention<'_>) -> std::result::Result<Option<u32>, (String, String)> {
        let is_seed = |text: &str| text == "NA" || text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok();
        let parts = mention.before.strip_suffix('_').and_then(|rest| rest.rsplit_once('_'));
        let Some((start, seed)) = parts.filter(|(_, seed)| mention.digits.len() >= 5 && is_seed(seed)) else {
            return Ok(self.base_in(mention.before.rsplit(is_break).next().unwrap_or_default()));
        };
        if let Some(own) = self.names.seed.as_ref().filter(|own| *own != seed) {
            let cause = format!("the image was made with seed {seed}, but the study has seed {own}");
            return Err((cause, "Import these responses into the study that made their images".to_owned()));
        }
        let tail = &start[start.floor_char_boundary(start.len().saturating_sub(300))..];
        let tail = tail.to_lowercase().replace("%20", " ").replace("%2f", "/").replace("%5c", "/");
        let stem = |base: &str| format!("{}_{base}", self.names.label);
        let fits = |base: &str| {
            tail.strip_suffix(&stem(base).to_lowercase())
                .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
        };
        if let Some((base, _)) =
            (0..).zip(self.bases()).filter(|(_, base)| fits(base)).max_by_key(|(_, base)| base.len())
        {
            return Ok(Some(base));
        }
        let name = tail.rsplit(is_break).next().unwrap_or_default();
        let cause = format!(
            "the image's name starts with {}, but this study's start with {}",
            shown(name),
            wording::list(self.bases().iter().map(|base| format!("`{}`", stem(base))))
        );
        let base = self.base_in(name).or(self.default_base);
        match base.filter(|_| self.mapping.renamed) {
            Some(base) if self.is_alias(base, name) => Ok(Some(base)),
            Some(_) => Err((
                format!("{cause}, and other images have yet another name"),
                "Import each set of images into its own study, choosing the rows with --where".to_owned(),
            )),
            None => {
                let option = if base.is_some() { "--renamed" } else { "--renamed --base-name NAME" };
                Err((
                    cause,
                    format!(
                        "Import them into their own study or, if these are this study's images under another name, add {option}"
                    ),
                ))
            }
        }
    }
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
        assert_eq!(["<p>3</p>", "Press key 1", "+"].map(numbered), [None; 3]);
    }
}
