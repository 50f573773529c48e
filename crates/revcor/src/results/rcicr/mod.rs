//! rcicr's results, unchanged, for every study with sinusoid or Gabor noise. `docs/rcicr.md` describes them.

mod images;
mod measures;
mod options;
mod subjects;

use std::collections::BTreeSet;

use images::ImageWriter;
pub use options::RcicrResults;
use revcor_core::design::Record;
use revcor_core::estimate::Choice;
use revcor_core::noise::Noise;
use revcor_core::rcicr::Fields;

use super::folder::ResultsFolder;
use super::index::{Index, Scope};
use crate::error::AtPath;
use crate::files::names::FileNames;
use crate::store::Source;
use crate::{Error, Monitor, Result, Study};

/// A participant's trials, after exclusions.
pub(crate) struct Person<'a> {
    pub name: &'a str,
    pub stem: &'a str,
    pub records: &'a [Record],
    /// The group or the condition of each record. It is empty if none are compared.
    pub levels: Vec<Option<&'a str>>,
}

/// A person's rows of rcicr's table of responses, each after the index of its record.
struct Responder<'a> {
    person: &'a Person<'a>,
    rows: Vec<(usize, Choice)>,
}

impl Responder<'_> {
    fn base(&self, record: usize) -> usize {
        self.person.records[record].trial.signal.unwrap_or(0) as usize
    }

    fn level(&self, record: usize) -> Option<&str> {
        self.person.levels.get(record).copied().flatten()
    }

    fn bases(&self) -> BTreeSet<usize> {
        self.rows.iter().map(|&(record, _)| self.base(record)).collect()
    }

    /// The rows of one base and one level. `None` is all.
    fn rows_of(&self, base: Option<usize>, level: Option<&str>) -> impl Iterator<Item = (usize, Choice)> {
        self.rows.iter().copied().filter(move |&(record, _)| {
            base.is_none_or(|base| self.base(record) == base)
                && (level.is_none() || self.level(record) == level)
        })
    }
}

/// What all of these results are made from, and where they go.
struct Context<'a> {
    study: &'a Study,
    fields: Fields<'a>,
    source: Source,
    options: &'a RcicrResults,
    folder: &'a ResultsFolder,
}

impl Context<'_> {
    /// A file's path in the results.
    fn file(&self, name: &str) -> String {
        format!("{}/{name}", if self.source == Source::Human { "rcicr" } else { "rcicr-simulated" })
    }

    /// A base is named only where the study has several.
    fn base_name(&self, base: Option<usize>) -> Option<&str> {
        let names = self.study.base_names();
        base.filter(|_| names.len() > 1).map(|base| names[base])
    }

    /// What each base adds to the names of files.
    fn base_stems(&self) -> Vec<String> {
        let (bases, mut names) = (self.study.base_names(), FileNames::default());
        bases
            .iter()
            .map(|name| if bases.len() > 1 { format!("-{}", names.make(name)) } else { String::new() })
            .collect()
    }
}

/// Writes the results of one source's people, and gives their entries in `index` their infoVal.
pub(crate) fn write(
    study: &Study,
    people: &[Person<'_>],
    source: Source,
    options: &RcicrResults,
    (folder, index): (&ResultsFolder, &mut Index),
    monitor: &dyn Monitor,
) -> Result<()> {
    let fields = if let Noise::Set(set) = study.design.noise() { Fields::new(set) } else { None };
    let (Some(fields), Some(lineups)) = (fields, study.design.lineups()) else {
        if *options == RcicrResults::default() {
            return Ok(());
        }
        let cause = "rcicr's scalings, arrays and z maps are for sinusoid or Gabor noise, which this study does not have";
        return Err(Error::input(study.folder.display(), cause, "Leave those options out"));
    };
    options.check()?;
    let context = Context { study, fields, source, options, folder };
    let responders: Vec<_> =
        people.iter().map(|person| Responder { person, rows: Choice::all(person.records) }).collect();
    let root = folder.path(&context.file(""));
    std::fs::create_dir_all(&root).at(&root)?;
    measures::write(&context, &responders, lineups.stimuli as usize, index)?;

    for (base, stem) in context.base_stems().into_iter().enumerate() {
        let scope =
            Scope { base: context.base_name(Some(base)).map(str::to_owned), ..Scope::new(source, None) };
        let batches = subjects::batches(&responders, base, &scope);
        let pixels = lineups.rcicr_bases.as_ref().map(|bases| bases[base].clone()).unwrap_or_else(|| {
            lineups.bases[base]
                .grey()
                .into_iter()
                .map(|value| (128.0 + 128.0 * f64::from(value)) / 255.0)
                .collect()
        });
        let writer = ImageWriter::new(&context, &pixels, stem);
        monitor.start("Drawing rcicr's images", batches.iter().map(Vec::len).sum());
        batches.iter().try_for_each(|batch| writer.batch(batch, index, monitor))?;
        writer.finish(monitor);
    }
    Ok(())
}
