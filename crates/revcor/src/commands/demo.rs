//! `revcor demo`: a small study from design to report.

use std::path::Path;

use revcor_core::Shape;

use crate::commands::{analyze, create, simulate};
use crate::{Analyze, Analyzed, Context, NewStudy, Result, Simulation, Study, StudyKind};

/// Makes a study of a happy and an angry face in noise, runs three model observers, and analyses them.
/// Without a `folder`, it takes the first free one of `revcor-demo`, `revcor-demo-2` and so on.
///
/// # Errors
/// Fails if the folder already holds a study or cannot be written.
pub fn demo(folder: Option<&Path>, context: &Context<'_>) -> Result<Analyzed> {
    let mut names =
        std::iter::once("revcor-demo".to_owned()).chain((2..).map(|number| format!("revcor-demo-{number}")));
    let free = names.find(|name| !Path::new(name).exists()).expect("numbers never run out");
    let folder = folder.unwrap_or(Path::new(&free));
    let options = NewStudy { size: Some(Shape::new(64, 64)?), trials: Some(10_000), ..NewStudy::default() };
    let created = create(StudyKind::Categories, folder, &options, context)?;
    let study = Study::open(folder)?;
    let simulated =
        simulate(&study, &Simulation { participants: Some(3), ..Simulation::default() }, context)?;
    let Analyzed { report, summary } = analyze(&study, &Analyze::default(), context)?;
    Ok(Analyzed { report, summary: [created.summary, simulated.summary, summary].concat() })
}
