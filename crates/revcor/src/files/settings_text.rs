//! Settings as TOML.

use serde::Serialize;

/// The settings of a table that the file gives, by name.
pub(crate) fn given(table: &impl Serialize) -> toml::Table {
    toml::Table::try_from(table).expect("settings were read from TOML")
}

/// `text` as a TOML string.
pub(crate) fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
