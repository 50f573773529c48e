//! What shapes a study's stimuli, setting by setting. It is stored with the trials, so that they are never
//! analysed against other stimuli than were shown.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, wording};

/// Settings that are left out are absent here too, so a release that adds one keeps old fingerprints valid.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Fingerprint {
    pub settings: BTreeMap<String, String>,
    /// Digests of files, by the setting that names them. Their names are free to change.
    pub files: BTreeMap<String, String>,
    pub categories: Vec<String>,
}

impl Fingerprint {
    /// What differs from `stored`, in words. A category may get a new name, but not another's.
    fn changes_since(&self, stored: &Self) -> Vec<String> {
        fn differing<'a>(
            a: &'a BTreeMap<String, String>,
            b: &'a BTreeMap<String, String>,
        ) -> BTreeSet<&'a String> {
            a.keys().chain(b.keys()).filter(|&name| a.get(name) != b.get(name)).collect()
        }
        let was = |name| stored.settings.get(name).map_or("not set", String::as_str);
        let settings = differing(&self.settings, &stored.settings)
            .into_iter()
            .map(|name| format!("`{name}` (it was {})", was(name)));
        let files =
            differing(&self.files, &stored.files).into_iter().map(|name| format!("the content of `{name}`"));
        let moved = self
            .categories
            .iter()
            .zip(&stored.categories)
            .any(|(now, then)| now != then && stored.categories.contains(now));
        let categories = (moved || self.categories.len() != stored.categories.len())
            .then(|| format!("the list of categories (it was {})", wording::list(&stored.categories)));
        settings.chain(files).chain(categories).collect()
    }

    /// A hash of all but the categories' names, which are free to change.
    pub fn digest(&self) -> u64 {
        let shaping = (&self.settings, &self.files, self.categories.len());
        xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&shaping).expect("maps of text"))
    }

    pub fn matches(&self, stored: &Self) -> bool {
        self.changes_since(stored).is_empty()
    }

    pub fn check_against(&self, locked: &Self, settings_path: &Path) -> Result<()> {
        if self.matches(locked) {
            return Ok(());
        }
        let cause = format!(
            "{} changed after people's trials were stored",
            wording::list(self.changes_since(locked))
        );
        Err(Error::input(settings_path, cause, "Undo the change, or make a new study for the new design"))
    }
}
