//! Numbers as people and spreadsheets write them.

use std::borrow::Cow;

use revcor_core::Shape;

/// A finite number with a decimal point or comma. `1,234` is `None`, because it may be 1234 or 1.234.
pub fn parse_real(text: &str) -> Option<f64> {
    let text = text.trim();
    parse_decimal(text).filter(|_| possible_thousands_mark(text) != Some(','))
}

/// A finite number, in which a point or a comma is taken as the decimal mark.
pub fn parse_decimal(text: &str) -> Option<f64> {
    if !matches!(text.chars().next()?, '0'..='9' | '+' | '-' | '−' | '–' | '.' | ',') {
        return None;
    }
    let respelled = || text.replace(['−', '–'], "-").replace(',', ".").parse();
    text.parse().or_else(|_| respelled()).ok().filter(|number: &f64| number.is_finite())
}

/// A whole number, such as `3` or `3.0`, that fits the type.
pub fn parse_whole<T: TryFrom<i64>>(text: &str) -> Option<T> {
    text.parse().ok().or_else(|| exactly_whole(parse_real(text)?))?.try_into().ok()
}

pub fn exactly_whole(number: f64) -> Option<i64> {
    /// From here up, an f64 no longer holds every whole number.
    const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    (number.fract() == 0.0 && number.abs() < INEXACT).then_some(number as i64)
}

/// A number in one spelling: `+1` and `1,0` are `1`.
pub fn plain_number(text: &str) -> Option<Cow<'_, str>> {
    match text.as_bytes() {
        [b'0'..=b'9'] | [b'-', b'1'..=b'9'] | [b'1'..=b'9', b'0'..=b'9'] => Some(text.into()),
        // Adding zero turns −0 into 0.
        _ => parse_real(text).map(|number| (number + 0.0).to_string().into()),
    }
}

/// The point or comma in a number such as `1,234` or `12.500`, which could separate thousands.
pub fn possible_thousands_mark(text: &str) -> Option<char> {
    match text.trim_start_matches(['+', '-', '−', '–']).as_bytes() {
        [b'1'..=b'9', middle @ .., mark @ (b'.' | b','), a, b, c]
            if middle.len() < 3 && middle.iter().chain([a, b, c]).all(u8::is_ascii_digit) =>
        {
            Some(char::from(*mark))
        }
        _ => None,
    }
}

/// The point or comma in a number such as `0,5`, which can only be a decimal mark.
pub fn certain_decimal_mark(text: &str) -> Option<char> {
    let mark = text.chars().find(|c| matches!(c, '.' | ','))?;
    (possible_thousands_mark(text).is_none() && parse_decimal(text).is_some()).then_some(mark)
}

/// Text for a CSV cell. An apostrophe goes before whatever a spreadsheet would run as a formula.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && parse_decimal(text).is_none();
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Reads `WxH`, or one number for a line of samples.
///
/// # Errors
/// Fails if the text is neither, or if the size is past the limit.
pub fn parse_size(text: &str) -> std::result::Result<Shape, String> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, "1"));
    match (width.trim().parse(), height.trim().parse()) {
        (Ok(width), Ok(height)) => Shape::new(width, height).map_err(|error| error.to_string()),
        _ => Err("write the width and the height, like 128x128".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_numbers_with_one_meaning() {
        let numbers =
            [(" +1 ", 1.0), ("−0,5", -0.5), ("0,125", 0.125), ("1234,500", 1234.5), ("1.234", 1.234)];
        for (text, number) in numbers {
            assert_eq!(parse_real(text), Some(number), "{text}");
        }
        for text in ["", "1,234", "-12,500", "1,234.5", "1 234", "inf", "NaN", "1e999", "5%"] {
            assert_eq!(parse_real(text), None, "{text}");
        }
    }

    #[test]
    fn formulas_stay_text_and_numbers_stay_numbers() {
        for text in ["=A1", "+A1", "-1+2", "@sum", "\t=A1", "-inf"] {
            assert_eq!(spreadsheet_text(text), format!("'{text}"));
        }
        for text in ["-1", "+0.5", "-1e-3", "p=1", ""] {
            assert_eq!(spreadsheet_text(text), text);
        }
    }
}
