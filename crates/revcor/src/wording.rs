//! Numbers and lists as they are written for people.

use revcor_core::Interval;

/// `12,345`.
pub(crate) fn thousands(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 trial` or `2,000 trials`.
pub(crate) fn count(number: usize, thing: &str) -> String {
    format!("{} {thing}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// `a, b and c`, however many there are.
pub(crate) fn whole_list(items: &[String]) -> String {
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// `a, b and c`, cut short after a dozen.
pub(crate) fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 12;
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > MOST {
        let more = items.drain(MOST - 1..).count();
        items.push(format!("{} more", thousands(more)));
    }
    whole_list(&items)
}

/// A [`list`] of names, each in backticks.
pub(crate) fn names(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    list(names.into_iter().map(|name| format!("`{name}`")))
}

/// A p value without its leading zero, rounded up, so that it never looks smaller than it is.
pub(crate) fn p_value(p: f64) -> String {
    let rounded = (p * 1000.0 - 1e-9).ceil() / 1000.0;
    if p < 0.001 - 1e-12 {
        "< .001".to_owned()
    } else {
        format!("{rounded:.3}").trim_start_matches('0').to_owned()
    }
}

/// `p = .012` or `p < .001`.
pub(crate) fn p_is(p: f64) -> String {
    format!("p = {}", p_value(p)).replace("= <", "<")
}

/// An estimate with its 95% interval as a paper has it: `0.45, 95% CI [0.30, 0.61]`.
pub(crate) fn with_interval(Interval { value, low, high }: Interval, word: impl Fn(f64) -> String) -> String {
    format!("{}, 95% CI [{}, {}]", word(value), word(low), word(high))
}

/// A number with so many decimals and a true minus sign.
pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    let size = format!("{:.decimals$}", value.abs());
    if value < 0.0 && size.contains(|digit| !matches!(digit, '0' | '.')) {
        format!("−{size}")
    } else {
        size
    }
}

/// A correlation, which has no leading zero.
pub(crate) fn correlation(value: f64, decimals: usize) -> String {
    fixed(value, decimals).replacen("0.", ".", 1)
}

/// A share as a percentage.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.*}%", if share > 0.0 && share < 0.01 { 2 } else { 1 }, 100.0 * share)
}

/// A number to three significant digits.
pub(crate) fn rounded(value: f64) -> String {
    format!("{value:.2e}").parse::<f64>().unwrap_or(value).to_string()
}

/// Whether the study is to be run, or was.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tense {
    Present,
    Past,
}

impl Tense {
    pub(crate) fn of(self, present: &'static str, past: &'static str) -> &'static str {
        if self == Self::Past { past } else { present }
    }

    /// The forms of "is", "are" and "has".
    pub(crate) fn verbs(self) -> [&'static str; 3] {
        [self.of("is", "was"), self.of("are", "were"), self.of("has", "had")]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_a_paper_would_print_them() {
        assert_eq!([count(1, "trial"), count(1_234_000, "trial")], ["1 trial", "1,234,000 trials"]);
        assert_eq!([0.0002, 0.05, 0.0501, 1.0].map(p_value), ["< .001", ".050", ".051", "1.000"]);
        assert_eq!([list(["a"]), list(["a", "b", "c"])], ["a", "a, b and c"]);
        assert_eq!([0.012_345, 16.0].map(rounded), ["0.0123", "16"]);
    }
}
