//! The codes of categories, as a table has them: `1`, `1.0` and `+1` are one code, and so are `Yes` and `yes`.

use revcor_core::design::MAX_CATEGORIES;

use crate::Result;
use crate::files::table::{Column, Row, parse_real};

#[derive(Default)]
pub(super) struct Codes {
    /// As first written, or in plain form for a number.
    names: Vec<String>,
}

fn plain(text: &str) -> String {
    // Adding zero turns −0 into 0.
    parse_real(text).map_or_else(|| text.to_owned(), |number| (number + 0.0).to_string())
}

impl Codes {
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        let exact = self.names.iter().position(|name| name == text);
        let alike = || {
            let wanted = plain(text).to_lowercase();
            self.names.iter().position(|name| name.to_lowercase() == wanted)
        };
        exact.or_else(alike).map(|index| index as u32)
    }

    pub fn add(&mut self, text: &str) -> u32 {
        self.find(text).unwrap_or_else(|| {
            self.names.push(plain(text));
            self.names.len() as u32 - 1
        })
    }

    /// The code in a cell, or `None` if the cell is empty.
    pub fn read(&mut self, row: &Row<'_>, column: Column) -> Result<Option<u32>> {
        let code = row.value(column).map(|text| self.add(text));
        if self.names.len() > MAX_CATEGORIES {
            let cause = format!("there are over {MAX_CATEGORIES} different values");
            return Err(row.error(
                column,
                cause,
                "This column must name a category; check that it is the right one",
            ));
        }
        Ok(code)
    }

    /// The names in their final order, and each code's place in it: `first`, then numbers by size, then text.
    pub fn ordered(&self, first: Option<u32>) -> (Vec<String>, Vec<u32>) {
        let mut order: Vec<u32> = (0..self.names.len() as u32).collect();
        let key = |code: u32| {
            let name = &self.names[code as usize];
            (Some(code) != first, parse_real(name).unwrap_or(f64::INFINITY), name.to_lowercase())
        };
        order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).expect("codes are not NaN"));
        let mut places = vec![0; order.len()];
        (0..).zip(&order).for_each(|(place, &code)| places[code as usize] = place);
        (order.iter().map(|&code| self.names[code as usize].clone()).collect(), places)
    }
}
