//! The trials of the images that `export` wrote, by file name, and by participant and trial.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use revcor_core::Trial;

use super::described::Described;
use super::options::Mapping;
use crate::export::image_keys;
use crate::files::{MemoryBudget, parse_whole};
use crate::import::grid::{self, GridLine};
use crate::import::mentions;
use crate::study::Stimuli;
use crate::{Error, Result, Study};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Ticket {
    /// A file's name without its ending, in lower case and with `_` for `-`, as a survey's column can have it.
    File(String),
    Trial(String, i64),
}

impl Ticket {
    fn of_file(name: &str) -> Self {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        Self::File(stem.to_lowercase().replace('-', "_"))
    }
}

/// `None` stands for a ticket that two exports gave to different trials.
#[derive(Default)]
pub(super) struct Exported {
    trials: HashMap<Ticket, Option<Trial>>,
    /// The highest number among each participant's images.
    pub last_trials: BTreeMap<String, i64>,
    /// Whether images were exported before the design was last changed.
    has_outdated: bool,
}

impl Exported {
    pub fn read(study: &Study, stimuli: &Stimuli, mapping: &Mapping) -> Result<Self> {
        let (keys, has_outdated) = match &mapping.image_key {
            Some(path) => (vec![path.clone()], false),
            None => image_keys::keys(study)?,
        };
        let mut exported = Self { has_outdated, ..Self::default() };
        keys.iter().try_for_each(|path| exported.add(study, stimuli, path)).map(|()| exported)
    }

    fn add(&mut self, study: &Study, stimuli: &Stimuli, path: &Path) -> Result<()> {
        let not_a_key = || {
            Error::input(
                path,
                "this is not the key of this study's images",
                "Name the stimuli.csv that `revcor export` wrote. If it is from an older release, export the same images again",
            )
        };
        let tables = crate::import::loading::load(path, &MemoryBudget::default(), &|_| ())?;
        let (fields, lines) = grid::spread(&[tables.first().ok_or_else(not_a_key)?]);
        let described = Described::find(study, stimuli, &fields).ok_or_else(not_a_key)?;
        let [Some(participant), Some(number), Some(file)] =
            ["participant", "trial", "file"].map(|name| fields.get(name))
        else {
            return Err(not_a_key());
        };
        for line in &lines {
            let (trial, name) = (described.trial(line)?, participant.text(line).to_owned());
            let number: i64 = parse_whole(number.text(line)).ok_or_else(not_a_key)?;
            let last = self.last_trials.entry(name.clone()).or_default();
            *last = number.max(*last);
            for ticket in [Ticket::of_file(file.text(line)), Ticket::Trial(name, number)] {
                let known = self.trials.entry(ticket).or_insert_with(|| Some(trial.clone()));
                known.take_if(|known| *known != trial);
            }
        }
        Ok(())
    }

    /// The exported file that a cell names, or else what looks like one.
    pub fn file_in(&self, cell: &str) -> Option<Ticket> {
        let mut tickets = mentions::pieces(cell).map(|(_, piece)| (piece, Ticket::of_file(piece)));
        let looks_like_one = |piece: &str| {
            let stem = piece.strip_suffix(".png").and_then(|stem| stem.rsplit_once('-'));
            stem.is_some_and(|(_, digits)| digits.len() >= 4 && digits.parse::<u32>().is_ok())
        };
        tickets
            .find(|(piece, ticket)| self.trials.contains_key(ticket) || looks_like_one(piece))
            .map(|(_, ticket)| ticket)
    }

    pub fn trial(&self, ticket: &Ticket, line: &GridLine<'_>) -> Result<Trial> {
        const AGAIN: &str =
            "If they came from a copy of this study, name their stimuli.csv with --image-key FILE";
        let (cause, fix) = match (self.trials.get(ticket), ticket) {
            (Some(Some(trial)), _) => return Ok(trial.clone()),
            (Some(None), _) => (
                "this image was exported more than once, with different content".to_owned(),
                "Name the stimuli.csv of the images that were shown with --image-key FILE".to_owned(),
            ),
            _ if self.trials.is_empty() && self.has_outdated => (
                "the study's design has changed since its images were exported".to_owned(),
                "Undo the change in study.toml".to_owned(),
            ),
            (None, Ticket::File(name)) => {
                (format!("this study has not exported an image `{name}`"), AGAIN.to_owned())
            }
            (None, Ticket::Trial(name, 0)) if self.last_trials.contains_key(name) => (
                "there is no trial 0".to_owned(),
                "If the task counted from 0, add --from-zero, which adds 1 to every number".to_owned(),
            ),
            (None, Ticket::Trial(name, number)) if self.last_trials.contains_key(name) => (
                format!("no image was exported for trial {number} of `{name}`"),
                "Check that the column counts that participant's images; --stimulus COLUMN names another"
                    .to_owned(),
            ),
            (None, Ticket::Trial(name, _)) => {
                let others = self.last_trials.keys().next().map(|other| {
                    format!("If everyone saw those of `{other}`, add --images-of {}. ", grid::typed(other))
                });
                (
                    format!("no images were exported for `{name}`"),
                    format!("{}{AGAIN}", others.unwrap_or_default()),
                )
            }
        };
        Err(Error::input(line.row().place(), cause, fix))
    }
}
