//! `revcor remove`: erases people, so that nothing of theirs is left in what revcor wrote.

use std::fs;
use std::path::Path;

use crate::error::{AtPath, suggest};
use crate::export::image_keys;
use crate::results::{PARTICIPANTS_FILE, RESULTS, ResultsFolder};
use crate::store::{Access, Store, Traces};
use crate::study::{SETTINGS_FILE, STORE_FILE, check_folder};
use crate::wording::{count, list};
use crate::{Context, Error, Removed, Result};

/// Is there while the rows are deleted but their bytes may not be.
const UNFINISHED: &str = ".removal-unfinished";

/// Whom to erase.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Removal {
    /// The person's identifier. Give it again for another person. This cannot be undone
    #[arg(long, value_name = "ID", required = true, allow_hyphen_values = true)]
    pub participant: Vec<String>,
}

/// Erases people from the store, and deletes the results, which were made from their trials too.
///
/// # Errors
/// Fails, and erases nobody, if a name is not a person's in this study or if an analysis is running.
pub fn remove(folder: &Path, options: &Removal, context: &Context<'_>) -> Result<Removed> {
    let monitor = context.monitor;
    // Neither the settings nor the images are read, so that nothing wrong with them can stand in the way.
    check_folder(folder)?;
    let store = |access| Store::open(&folder.join(STORE_FILE), access);
    // This keeps an analysis from writing their results meanwhile, and another removal out.
    let results = ResultsFolder::begin(folder)?;
    let unfinished = folder.join(UNFINISHED);
    let scrub = || store(Access::Write)?.scrub().and_then(|()| fs::remove_file(&unfinished).at(&unfinished));
    if unfinished.exists() {
        scrub()?;
        monitor.notify("Finished an earlier removal, which had been cut short.");
    }
    let (names, known) = (&options.participant, store(Access::Read)?.names()?);
    let people = || known.iter().filter(|(_, is_person)| *is_person).map(|(name, _)| name.as_str());
    if let Some(name) = names.iter().find(|name| people().all(|person| person != *name)) {
        let fix = match people().count() {
            _ if known.iter().any(|(other, _)| other == name) => {
                "Use `revcor simulate --replace` for model observers".to_owned()
            }
            1..=12 => suggest(name, people()),
            _ => "Check it against `revcor check` or the experimenter's page".to_owned(),
        };
        return Err(Error::input("--participant", format!("the study has no person `{name}`"), fix));
    }
    // The store comes last, so that a removal that is cut short can be run again.
    let (had_results, mut others) = results.clear()?;
    image_keys::forget(folder, names)?;
    Traces::add(folder, &store(Access::Read)?, names)?;
    fs::write(&unfinished, "").at(&unfinished)?;
    let trials = store(Access::Write)?.erase(names)?;
    scrub()?;

    let names_listed = list(names.iter().map(|name| format!("`{name}`")));
    let mut summary = vec![format!(
        "Removed {names_listed}, with {} and all else that was stored of them.",
        count(trials, "trial")
    )];
    if had_results {
        summary.push(
            "The results were made from their trials too, and are deleted. Run `revcor analyze` again."
                .to_owned(),
        );
    }
    let text =
        |file: &str| String::from_utf8_lossy(&fs::read(folder.join(file)).unwrap_or_default()).into_owned();
    for (file, quote) in [(PARTICIPANTS_FILE, ""), (SETTINGS_FILE, "\"")] {
        if names.iter().any(|name| text(file).contains(&format!("{quote}{name}{quote}"))) {
            monitor.warn(&format!("Your own {file} may still name them. Take them out of it."));
        }
    }
    others.retain(|name| name.file_stem().is_some_and(|stem| stem != "samples"));
    if !others.is_empty() {
        let others = list(others.iter().map(|name| name.to_string_lossy()));
        monitor.warn(&format!(
            "{RESULTS}/ still has files that the analysis did not write: {others}. Check them."
        ));
    }
    summary.push("Exports, downloads, backups and the files that you imported are not touched.".to_owned());
    Ok(Removed { trials, had_results, summary })
}
