//! `revcor demo`: a small study from design to report.

use std::path::{Path, PathBuf};

use revcor_core::Shape;

use crate::{Analyze, Kind, Monitor, NewStudy, Result, Simulation, Study, analyze, create, simulate};

/// Makes a study of a happy and an angry face in noise, runs three model observers, and analyses them.
/// Without a `folder`, it takes the first free one of `revcor-demo`, `revcor-demo-2` and so on.
///
/// # Errors
/// Fails if the folder already holds a study or cannot be written.
pub fn demo(folder: Option<&Path>, monitor: &dyn Monitor) -> Result<PathBuf> {
    let mut names =
        std::iter::once("revcor-demo".to_owned()).chain((2..).map(|number| format!("revcor-demo-{number}")));
    let free = names.find(|name| !Path::new(name).exists()).expect("numbers never run out");
    let folder = folder.unwrap_or(Path::new(&free));
    let options = NewStudy { size: Some(Shape::new(64, 64)?), trials: Some(10_000), ..NewStudy::default() };
    create(Kind::Categories, folder, &options, monitor)?;
    let study = Study::open(folder)?;
    simulate(&study, &Simulation { participants: Some(3), ..Simulation::default() }, monitor)?;
    analyze(&study, &Analyze::default(), monitor)
}
