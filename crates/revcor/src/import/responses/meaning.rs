//! What response codes stand for, where all programs agree on it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::files::{parse_flag, plain_number, shown};
use crate::import::names::{INVERSE, ORIGINAL, Words, is_in};
use crate::wording;

/// Keys for the left and the right: letters, a browser's key codes, and Inquisit's scan codes.
const KEY_PAIRS: &str = "f,j e,i a,l s,l d,k s,k q,p z,m x,m c,m c,n x,n z,slash z,/ a,b 70,74 69,73 65,76 \
                         90,77 37,39 33,36 18,23 30,38 203,205 first,second top,bottom up,down";

/// What the codes of a column stand for.
pub(super) enum Meaning {
    /// The chosen image's name.
    Image,
    /// For each code, whether it chooses the inverse.
    Version(BTreeMap<String, bool>),
    /// For each code, the place of the image or the category that it chooses.
    Place(BTreeMap<String, usize>),
    Number,
}

/// The meaning that codes have wherever they are used.
pub(super) fn known_meaning(
    name: &Words,
    codes: &BTreeSet<String>,
    images: usize,
    is_positional: bool,
) -> Option<Meaning> {
    fn all<T>(codes: &BTreeSet<String>, read: impl Fn(&str) -> Option<T>) -> Option<BTreeMap<String, T>> {
        codes.iter().map(|code| Some((code.clone(), read(code)?))).collect()
    }
    let among = |list: &[&str]| all(codes, |code| list.iter().position(|listed| *listed == code));
    let has = |code: &str| codes.contains(code);
    // A lone 1 could be from any coding.
    let is_signed = among(&["1", "-1"]).is_some()
        && has("-1")
        && !name.has("key keys button side direction")
        && name.side().is_none();
    let original = if name.has(INVERSE) && !name.has(ORIGINAL) { "-1" } else { "1" };
    let versions = all(codes, |code| Words::new(code).version())
        .or_else(|| all(codes, |code| Some(parse_flag(code)? == name.version()?)))
        .or_else(|| all(codes, |code| is_signed.then_some(code != original)));
    if let Some(versions) = versions {
        return Some(Meaning::Version(versions));
    }
    let pair = || {
        let mut fitting =
            KEY_PAIRS.split_whitespace().filter_map(|pair| among(&Vec::from_iter(pair.split(','))));
        let keys = fitting.next().filter(|first| fitting.all(|other| other == *first));
        // A lone `l` is the left by its name, and the right on the keyboard.
        let words = all(codes, |code| {
            Words::new(code).side().or(is_in(code, "keyf keyj").then(|| usize::from(code == "keyj")))
        });
        let flags = || all(codes, |code| Some(name.side()? ^ usize::from(!parse_flag(code)?)));
        if codes.len() == 1 && has("l") { None } else { words.or(keys).or_else(flags) }
    };
    let counted = || {
        let from = [(0, "0".to_owned()), (1, images.to_string())]
            .into_iter()
            .find(|(_, end)| is_positional && has(end))?
            .0;
        all(codes, |code| code.parse::<usize>().ok()?.checked_sub(from).filter(|&place| place < images))
    };
    // `image2` and the keypad's `num_2` count from 1.
    let numbered = || {
        all(codes, |code| {
            let words = Words::new(code);
            let is_place = words.iter().count() == 2
                && words.has("num numpad digit image img picture pic face interval option");
            words
                .ordinal()
                .filter(|_| is_place && code.ends_with(char::is_numeric))?
                .checked_sub(1)
                .filter(|&place| place < images)
        })
    };
    (images == 2).then(pair).flatten().or_else(counted).or_else(numbered).map(Meaning::Place)
}

impl Meaning {
    /// How much else must be known to tell the chosen image from it.
    pub fn vagueness(&self) -> u8 {
        match self {
            Self::Image => 0,
            Self::Version(_) => 1,
            Self::Place(_) | Self::Number => 2,
        }
    }

    /// `choice` puts a place into words.
    pub fn describe(&self, choice: impl Fn(usize) -> String) -> String {
        let means = |code: &String, meaning: &str| format!("{} is {meaning}", shown(code));
        match self {
            Self::Image => "the chosen image is named".to_owned(),
            Self::Number => "each is a number".to_owned(),
            Self::Version(codes) => {
                wording::list(codes.iter().map(|(code, &negated)| {
                    means(code, if negated { "the inverse" } else { "the original" })
                }))
            }
            Self::Place(codes) => {
                wording::list(codes.iter().map(|(code, &place)| means(code, &choice(place))))
            }
        }
    }
}

/// A response in one spelling: `['Left']` is `left`, and `1.0` is `1`.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    let text =
        text.trim_matches(|letter: char| matches!(letter, '[' | ']' | '\'' | '"') || letter.is_whitespace());
    let is_lower = || text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    plain_number(text).unwrap_or_else(|| if is_lower() { text.into() } else { text.to_lowercase().into() })
}
