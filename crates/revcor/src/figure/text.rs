//! Measuring, shortening and escaping text.

pub(super) const TITLE_SIZE: f64 = 16.0;
pub(super) const LABEL_SIZE: f64 = 15.0;
pub(super) const TICK_SIZE: f64 = 14.0;

/// The size of an exponent, and how far it is raised.
pub(super) const RAISED: (f64, f64) = (11.0, 5.0);

const SUPERSCRIPTS: [char; 11] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹', '⁻'];
const ON_THE_LINE: [char; 11] = ['0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '−'];

/// A slightly generous estimate for Helvetica and Arial, since the viewer chooses the font.
pub(super) fn width(text: &str, size: f64) -> f64 {
    let ems = |letter| match letter {
        'i' | 'j' | 'l' | '\'' | '|' => 0.24,
        ' ' | '.' | ',' | ':' | ';' | '!' | '/' | 'f' | 't' | 'I' => 0.29,
        'r' | '(' | ')' | '-' => 0.34,
        'm' | 'M' | '%' => 0.89,
        'w' | '&' | 'A'..='V' | 'X'..='Z' => 0.73,
        _ if SUPERSCRIPTS.contains(&letter) => 0.42,
        'W' | '@' | '—' | '…' | '\u{2e80}'.. => 1.02,
        '\u{370}'.. => 0.65,
        _ => 0.57,
    };
    size * text.chars().map(ems).sum::<f64>()
}

pub(super) fn widest<'a>(texts: impl IntoIterator<Item = &'a String>, size: f64) -> f64 {
    texts.into_iter().map(|text| width(text, size)).fold(0.0, f64::max)
}

/// Cuts out the middle of a text that is too wide, because names often differ only in their ends.
pub(super) fn shorten(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.to_owned();
    }
    let take = |letters: &mut dyn Iterator<Item = char>, share: f64| -> Vec<char> {
        let mut left = share * (room - width("…", size));
        let fits = |letter: &char| {
            left -= width(letter.encode_utf8(&mut [0; 4]), size);
            left >= 0.0
        };
        letters.take_while(fits).collect()
    };
    let start: String = take(&mut text.chars(), 0.62).iter().collect();
    let end: String = take(&mut text.chars().rev(), 0.38).iter().rev().collect();
    format!("{}…{}", start.trim_end(), end.trim_start())
}

/// The text and its size: a little smaller if that makes it fit, and otherwise shortened too.
pub(super) fn fit(text: &str, size: f64, room: f64) -> (String, f64) {
    let size = (room / width(text, 1.0) - 0.01).clamp(0.85 * size, size);
    (shorten(text, size, room), size)
}

/// The text in up to three lines, of which only the last may be too wide. It stays in one if it can [`fit`] whole.
pub(super) fn wrap(text: &str, size: f64, room: f64) -> Vec<String> {
    if fit(text, size, room).0 == text {
        return vec![text.to_owned()];
    }
    let mut lines = vec![String::new()];
    for word in text.split_inclusive([' ', '_']) {
        let (count, line) = (lines.len(), lines.last_mut().expect("one line"));
        if count < 3 && !line.is_empty() && width(format!("{line}{word}").trim_end(), size) > room {
            lines.push(word.to_owned());
        } else {
            line.push_str(word);
        }
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}

pub(super) fn power_of_ten(exponent: i32) -> String {
    let raise = |digit: char| SUPERSCRIPTS[digit.to_digit(10).unwrap_or(10) as usize];
    format!("10{}", exponent.to_string().chars().map(raise).collect::<String>())
}

/// The letters of a text on one line, without those that XML forbids.
pub(super) fn printable(text: &str) -> impl Iterator<Item = char> {
    let on_one_line = text.chars().map(|letter| if matches!(letter, '\t' | '\n') { ' ' } else { letter });
    on_one_line.filter(|letter| !letter.is_control() && !matches!(letter, '\u{fffe}' | '\u{ffff}'))
}

/// The digit or the sign that a superscript stands for.
pub(super) fn lowered(letter: char) -> Option<char> {
    SUPERSCRIPTS.iter().position(|&raised| raised == letter).map(|index| ON_THE_LINE[index])
}

/// Escaped text with its superscripts set as raised digits, as Arial lacks most of their glyphs.
pub(super) fn markup(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let (letters, (size, rise)) = (printable(&escaped).collect::<Vec<_>>(), RAISED);
    let runs = letters.chunk_by(|&a, &b| lowered(a).is_some() == lowered(b).is_some());
    runs.enumerate()
        .map(|(index, run)| match run.iter().copied().map(lowered).collect::<Option<String>>() {
            Some(digits) => format!(r#"<tspan dy="-{rise}" font-size="{size}">{digits}</tspan>"#),
            None if index == 0 => String::from_iter(run),
            None => format!(r#"<tspan dy="{rise}">{}</tspan>"#, String::from_iter(run)),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_control_characters_do_not_pass() {
        assert_eq!(markup("<b>R&D</b>\0\u{1b}\u{ffff}\né"), "&lt;b&gt;R&amp;D&lt;/b&gt; é");
    }

    #[test]
    fn text_returns_to_the_line_after_an_exponent() {
        let expected = r#"(10<tspan dy="-5" font-size="11">−12</tspan><tspan dy="5">)</tspan>"#;
        assert_eq!(markup(&format!("({})", power_of_ten(-12))), expected);
    }

    #[test]
    fn long_text_keeps_both_ends_and_fits() {
        let short = shorten(&format!("Group {} 17", "長é".repeat(99)), 10.0, 200.0);
        assert!(short.starts_with("Group") && short.ends_with(" 17") && short.contains('…'));
        assert!(width(&short, 10.0) <= 200.0);
        assert_eq!(fit("Group 17", 10.0, 200.0), ("Group 17".to_owned(), 10.0));
    }
}
