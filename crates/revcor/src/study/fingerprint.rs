//! What shapes a study's stimuli, setting by setting. It is stored with the trials, so that they are never
//! analysed against other stimuli than were shown.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use revcor_core::design::Episodes;
use serde::{Deserialize, Serialize};

use super::Design;
use super::settings::{Settings, given};
use crate::{Error, Result, wording};

/// A short name for a list of values, the same on every platform.
pub(crate) fn digest(values: &[f32]) -> String {
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes))
}

/// Settings that are left out are absent here too, so a release that adds one keeps old fingerprints valid.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Fingerprint {
    settings: BTreeMap<String, String>,
    /// Digests of files, by the setting that names them. Their names are free to change.
    files: BTreeMap<String, String>,
    categories: Vec<String>,
}

impl Fingerprint {
    pub fn new(settings: &Settings, design: &Design) -> Self {
        const FREE: [&str; 5] = [
            "task.trials",
            "task.td_trials",
            "task.seconds_per_trial",
            "display.distance_cm",
            "display.background_cd_m2",
        ];
        let (mut episodes, usual) =
            (given(&settings.episodes.unwrap_or_default()), given(&Episodes::default()));
        episodes.retain(|name, value| usual.get(name) != Some(value));
        let tables = [
            ("task", given(&settings.task)),
            ("noise", given(&settings.noise)),
            ("staircase", given(&settings.staircase)),
            ("display", given(&settings.display)),
            ("episodes", episodes),
            ("two_image", settings.two_image.as_ref().map(given).unwrap_or_default()),
            ("rcicr", settings.rcicr.as_ref().map(given).unwrap_or_default()),
        ];
        let mut shaping = BTreeMap::from([("seed".to_owned(), settings.seed.to_string())]);
        for (table, values) in tables {
            shaping.extend(
                values.into_iter().map(|(name, value)| (format!("{table}.{name}"), value.to_string())),
            );
        }
        shaping.extend((1..).zip(&settings.features).map(|(number, feature)| {
            (format!("feature {number}"), toml::Value::from(given(feature)).to_string())
        }));
        shaping.retain(|name, _| !FREE.contains(&name.as_str()) && !design.digests.contains_key(name));
        let categories = settings.categories.iter().map(|category| category.name.clone()).collect();
        Self { settings: shaping, files: design.digests.clone(), categories }
    }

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
        Err(Error::input(
            settings_path.display(),
            cause,
            "Undo the change, or make a new study for the new design",
        ))
    }
}
