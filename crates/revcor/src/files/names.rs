//! File names made from users' text.

use std::collections::HashSet;

/// Hands out names that are safe on every system, and distinct even where letter case is ignored.
#[derive(Default)]
pub struct FileNames {
    taken: HashSet<String>,
}

impl FileNames {
    /// A name like `text` that has not been given before. It has no `-`, so names can be joined with one.
    pub fn make(&mut self, text: &str) -> String {
        const WINDOWS_DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
        let safe = text.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' });
        let mut bytes = 0;
        let mut stem: String = safe
            .take_while(|letter| {
                bytes += letter.len_utf8();
                bytes <= 60
            })
            .collect();
        if stem.is_empty()
            || WINDOWS_DEVICES.contains(&stem.to_lowercase().trim_end_matches(char::is_numeric))
        {
            stem.push('_');
        }
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
        names.find(|name| self.taken.insert(name.to_lowercase())).expect("numbers never run out")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_in_their_folder_and_apart() {
        let mut names = FileNames::default();
        let made = ["p1", "P1", "../x", "NUL", "", "Zoë", "p1_2"].map(|text| names.make(text));
        assert_eq!(made, ["p1", "P1_2", "___x", "NUL_", "_", "Zoë", "p1_2_2"]);
    }
}
