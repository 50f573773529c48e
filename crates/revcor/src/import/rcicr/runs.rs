//! One study from several runs of rcicr, each with its own bases.

use std::path::{Path, PathBuf};

use super::file;
use super::original::{self, Original};
use super::seed::split_name;
use crate::{Error, Monitor, Result};

/// What to call a run's base: its file's name or, if that is rcicr's own, its folder's.
fn name_of(path: &Path) -> String {
    let (path, stem) = (
        std::path::absolute(path).unwrap_or_default(),
        path.file_stem().unwrap_or_default().to_string_lossy(),
    );
    let folder = path
        .parent()
        .and_then(Path::file_name)
        .filter(|_| stem.contains("_seed_") && stem.contains("_time_"));
    folder.map_or(stem, |folder| folder.to_string_lossy()).into_owned()
}

/// The study of one `.Rdata` file, or of several with the same size, noise and number of stimuli.
pub(super) fn read(given: &[PathBuf], monitor: &dyn Monitor) -> Result<Original> {
    let mut runs =
        given.iter().map(|path| file::read(split_name(path).1, monitor)).collect::<Result<Vec<_>>>()?;
    let names = Vec::from_iter(runs.iter().flat_map(|run| &run.bases).map(|base| base.name.to_lowercase()));
    for (run, (name, path)) in runs.iter_mut().zip(given.iter().map(|path| split_name(path))) {
        let has_several = run.bases.len() > 1;
        for base in &mut run.bases {
            let is_taken = names.iter().filter(|other| **other == base.name.to_lowercase()).count() > 1;
            if let Some(name) = name.map(str::to_owned).or(is_taken.then(|| name_of(path))) {
                base.name = if has_several { format!("{name}_{}", base.name) } else { name };
            }
        }
    }
    let design =
        |run: &Original| (run.patches.shape(), run.patches.scales(), run.patches.window(), run.stimuli);
    if let Some(odd) = runs.iter().find(|run| design(run) != design(&runs[0])) {
        let cause = format!("its size, noise or number of stimuli is not that of {}", runs[0].place);
        return Err(Error::input(&odd.place, cause, "Import each run into a study of its own"));
    }
    let names = runs.iter().flat_map(|run| &run.bases).map(|base| base.name.as_str());
    original::check_names(&"--rdata".into(), names, "Name each run, like --rdata female=FILE")?;
    let mut all = runs.remove(0);
    for run in runs {
        if !(all.is_shared && run.is_shared && all.weights() == run.weights()) {
            let each = |run: &Original| run.weights().repeat(if run.is_shared { run.bases.len() } else { 1 });
            (all.stored, all.is_shared) = (Some([each(&all), each(&run)].concat()), false);
        }
        all.seed = all.seed.filter(|_| all.seed == run.seed);
        all.bases.extend(run.bases);
    }
    Ok(all)
}
