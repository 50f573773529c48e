//! How a column's name is matched, and how text from a table is quoted in a message.

/// The most characters of a cell, and the most column names, that a message repeats.
pub(super) const MAX_SHOWN: usize = 40;

/// What is compared of a column's name. NumPy's `savetxt` puts `# ` before the first.
pub fn key(name: &str) -> impl Iterator<Item = char> {
    let letters = name.strip_prefix("# ").unwrap_or(name).chars();
    letters.filter(|&c| c != '_' && !c.is_whitespace()).flat_map(char::to_lowercase)
}

/// A cell as a message repeats it: short, and on one line.
pub fn shown(text: &str) -> String {
    let start: String = text.chars().take(MAX_SHOWN).collect();
    let ellipsis = if start.len() < text.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", start.replace(char::is_control, " "))
}
