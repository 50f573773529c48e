//! `--where`: conditions on the cells of a row.

use std::cmp::Ordering;

use super::grid::{Field, Fields, GridLine};
use crate::error::{Error, Result, refuse_if};
use crate::files::parse_real;

pub(super) struct RowFilter<'a> {
    field: &'a Field,
    test: Test,
}

enum Test {
    /// Whether the cell is to have one of these values, or none of them.
    Among(bool, Vec<String>),
    /// A limit, the side of it that passes, and whether the limit itself does.
    Beyond(f64, Ordering, bool),
}

/// Whether a cell has a value in any letter case, or lies in a range such as `1..20`. pandas writes `1.0` for 1 if the
/// column has gaps.
fn matches(cell: &str, value: &str) -> bool {
    let has_zeros = |rest: &str| {
        rest.strip_prefix(['.', ',']).is_some_and(|zeros| zeros.bytes().all(|digit| digit == b'0'))
    };
    let is_within = |(low, high)| Some((parse_real(low)?..=parse_real(high)?).contains(&parse_real(cell)?));
    cell.eq_ignore_ascii_case(value)
        || value.parse::<i64>().is_ok() && cell.strip_prefix(value).is_some_and(has_zeros)
        || value.split_once("..").and_then(is_within) == Some(true)
}

impl<'a> RowFilter<'a> {
    /// All of them must hold. Several values that one column is to have are alternatives.
    pub fn all(fields: &'a Fields, given: &[String]) -> Result<Vec<Self>> {
        let mut all = Vec::<Self>::new();
        for text in given {
            let new = Self::new(fields, text)?;
            let same = all
                .iter_mut()
                .find(|own| own.field.name == new.field.name && matches!(own.test, Test::Among(true, _)));
            match (same.map(|own| &mut own.test), new.test) {
                (Some(Test::Among(_, values)), Test::Among(true, more)) => values.extend(more),
                (_, test) => all.push(Self { field: new.field, test }),
            }
        }
        Ok(all)
    }

    fn new(fields: &'a Fields, text: &str) -> Result<Self> {
        let malformed = || {
            let fix = "Write COLUMN=VALUE or COLUMN!=VALUE, or compare with a number as in \"COLUMN<=20\"";
            Error::input("--where", format!("`{text}` is not a condition"), fix)
        };
        let splits = text.match_indices(['!', '<', '>', '=']).map(|(at, _)| text.split_at(at));
        // A column's name may have such a sign in it.
        let split = splits.clone().find(|(name, _)| fields.get(name).is_some()).or(splits.clone().next());
        let (name, rest) = split.ok_or_else(malformed)?;
        let sign = ["!=", "<=", ">=", "==", "=", "<", ">"].into_iter().find(|sign| rest.starts_with(sign));
        let (sign, field) = (sign.ok_or_else(malformed)?, fields.named("--where", name)?);
        let value = rest[sign.len()..].trim();
        let cause = "the condition has an address in it, and would be saved in the study";
        let fix = "Choose these rows by the participant's identifier";
        refuse_if(super::names::has_address(value), "--where", cause, fix)?;
        let test = if sign.starts_with(['<', '>']) {
            let side = if sign.starts_with('<') { Ordering::Less } else { Ordering::Greater };
            Test::Beyond(parse_real(value).ok_or_else(malformed)?, side, sign.ends_with('='))
        } else {
            let values = value.split([',', '|']).map(str::trim).chain([value]);
            Test::Among(sign != "!=", values.map(str::to_owned).collect())
        };
        Ok(Self { field, test })
    }

    pub fn holds(&self, line: &GridLine<'_>) -> bool {
        let cell = self.field.text(line);
        match &self.test {
            Test::Among(is_wanted, values) => values.iter().any(|value| matches(cell, value)) == *is_wanted,
            &Test::Beyond(limit, side, is_included) => (self.field.real(line).ok().flatten())
                .is_some_and(|number| number.total_cmp(&limit) == side || is_included && number == limit),
        }
    }
}
