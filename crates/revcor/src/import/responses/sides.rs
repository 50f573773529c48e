//! Where the original of a pair was, when a column of its own says so.

use super::meaning::{Meaning, plain};
use super::options::Mapping;
use crate::Result;
use crate::files::{parse_flag, parse_real, shown};
use crate::import::grid::{Field, Fields, GridLine};
use crate::import::memo::Memo;
use crate::import::names::{POSITION, Role, Words};

/// Each line's side of the original: 0 for the left.
pub(super) struct Sides {
    pub column: Option<String>,
    pub description: String,
    pub of_original: Vec<Option<usize>>,
    /// Whether the column lists the response codes, which therefore stand for images.
    pub lists_codes: bool,
}

impl Sides {
    pub fn find(
        fields: &Fields,
        lines: &[GridLine<'_>],
        meaning: &Meaning,
        mapping: &Mapping,
    ) -> Result<Option<Self>> {
        let Some(given) = &mapping.original_side else {
            let others = fields
                .all
                .iter()
                .filter(|field| Role::Response.rank(&field.words).is_none() || field.words.ends_with("do"));
            let mut found: Vec<Self> =
                others.filter_map(|field| Self::read(field, lines, meaning, None)).collect();
            // A position that never changes may be only where the image starts.
            found.sort_by_key(Self::is_fixed);
            let differs = |other: &&Self| {
                let mut pairs = found[0].of_original.iter().zip(&other.of_original);
                !other.is_fixed() && pairs.any(|(a, b)| a.zip(*b).is_some_and(|(a, b)| a != b))
            };
            if let Some(other) = found.iter().find(differs) {
                let [own, other] =
                    [&found[0], other].map(|sides| sides.column.as_deref().unwrap_or_default());
                return Err(fields.rivals([own, other], "give the original's side", "--original-side"));
            }
            return Ok(found.into_iter().next());
        };
        if let Some(side) = ["left", "right"].iter().position(|side| given == side) {
            let description = format!("the original always on the {given}");
            return Ok(Some(Self {
                column: None,
                description,
                of_original: vec![Some(side); lines.len()],
                lists_codes: false,
            }));
        }
        let field = fields.named("--original-side", given)?;
        Self::read(field, lines, meaning, Some(false)).map(Some).ok_or_else(|| {
            let fix = "It must hold left and right, or two numbers of which the lower is the left";
            fields.error(format!("{} does not say where the original was", field.shown()), fix)
        })
    }

    /// Whether it is one side on every trial.
    pub fn is_fixed(&self) -> bool {
        self.of_original.iter().all(|side| *side == self.of_original[0])
    }

    /// `about` says whose side the column gives, if its name does not.
    fn read(field: &Field, lines: &[GridLine<'_>], meaning: &Meaning, about: Option<bool>) -> Option<Self> {
        let name = &field.words;
        let is_position = about.is_some() || name.has(POSITION) && !name.has("y");
        let (side, version) = (name.side().or(name.has("first").then_some(0)), name.version().or(about));
        if !(is_position || side.is_some() || name.ends_with("do") || name.has("layout arrangement")) {
            return None;
        }
        // A position may be a pair, such as `[-300, 0]`.
        let coordinate = |text: &str| {
            parse_real(text).or_else(|| {
                parse_real(text.strip_prefix(['[', '('])?.split([',', ' ']).find(|x| !x.is_empty())?)
            })
        };
        let mut numbers: Vec<f64> = field.values(lines).filter_map(coordinate).collect();
        numbers.sort_by(f64::total_cmp);
        numbers.dedup();
        // Gives an image, as whether it is the inverse, and its side.
        let locate = |text: &str| -> Option<(bool, usize)> {
            let words = Words::new(text.get(..40).unwrap_or(text));
            if let (Meaning::Version(codes), true) = (meaning, name.ends_with("do")) {
                // Qualtrics lists the choices' codes in the order that it showed them.
                return Some((*codes.get(&*plain(text.split_once('|')?.0))?, 0));
            }
            let lists_both = words.iter().filter(|word| Words::new(word).version().is_some()).count() == 2;
            match (words.version(), words.side()) {
                _ if words.iter().count() > 4 || !crate::import::mentions::images(text).is_empty() => None,
                (Some(negated), Some(place)) => Some((negated, place)),
                (Some(negated), None) => {
                    Some((negated, side.or((lists_both || words.has("first")).then_some(0))?))
                }
                (None, Some(place)) => Some((version?, place)),
                (None, None) if side.is_some() => Some((version?, side? ^ usize::from(!parse_flag(text)?))),
                (None, None) => match (coordinate(text)?, numbers.as_slice()) {
                    (x, &[left, _]) if is_position => Some((version?, usize::from(x > left))),
                    _ => None,
                },
            }
        };
        let known = Memo::new();
        let original = |text: &str| {
            known.get(text, || locate(text).map(|(negated, place)| place ^ usize::from(negated)))
        };
        let sides =
            lines.iter().map(|line| field.value(line).map_or(Some(None), |text| original(text).map(Some)));
        let of_original: Vec<Option<usize>> = sides.collect::<Option<_>>()?;
        let example = field.values(lines).next()?;
        let description = format!(
            "{}, where {} puts the original on the {}",
            field.shown(),
            shown(example),
            ["left", "right"][original(example)?]
        );
        Some(Self {
            column: Some(field.name.clone()),
            description,
            of_original,
            lists_codes: name.ends_with("do"),
        })
    }
}
