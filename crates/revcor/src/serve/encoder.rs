//! A trial's images as one PNG, one below the other, in the levels that the display is to get.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use revcor_core::{Fixation, MAX_SAMPLES, Picture, Shape, Trial};

use crate::files::encode_png;
use crate::{Error, Result, Study, wording};

pub(super) struct StimulusEncoder {
    study: Arc<Study>,
    /// Of one image.
    pub size: Shape,
    pub images: usize,
    /// Whether `[display]` leaves an image as it is.
    is_plain: bool,
    /// The display's level for each of a stimulus's, if they differ.
    correction: Option<[u8; 256]>,
}

impl StimulusEncoder {
    pub fn new(study: Arc<Study>) -> Result<Self> {
        let (stimuli, settings) = (study.still_stimuli("show")?, &study.settings);
        let size = stimuli.screen.size();
        let images = study.design.two_image().map_or(1, |lineups| lineups.format.images());
        if stimuli.task.size().is_line() && stimuli.drawing.is_none() {
            let (cause, fix) = ("its stimuli are lines of samples, not pictures", "Present them from Python");
            return Err(Error::input(&study.folder, cause, fix));
        }
        if size.samples() * images > MAX_SAMPLES {
            let cause = format!(
                "a trial has {images} images of {size}, which is over {} pixels in all",
                wording::thousands(MAX_SAMPLES)
            );
            return Err(Error::input(&study.folder, cause, "Use fewer pairs, or a smaller --size"));
        }
        let calibration = &settings.run.calibration;
        let correction = calibration.correction().map(|_| calibration.levels(&settings.display));
        let is_plain = stimuli.rated.is_none()
            && size == stimuli.task.size()
            && settings.display.fixation.unwrap_or_default() == Fixation::None;
        Ok(Self { study, size, images, is_plain, correction })
    }

    pub fn shown_level(&self, level: u8) -> u8 {
        self.correction.map_or(level, |levels| levels[usize::from(level)])
    }

    pub fn trial(&self, trial: &Trial) -> Result<Vec<u8>> {
        let stimuli = self.study.shown()?;
        let Some(lineup) = trial.draw.lineup().filter(|_| self.is_plain) else {
            return self.png(&stimuli.pictures(trial)?.iter().map(Picture::levels).collect::<Vec<_>>());
        };
        // Pairs are made in 8 bits, so going through pictures would convert them there and back.
        let rows: BTreeSet<u32> = lineup.images.iter().map(|image| image.row).collect();
        let pair = |row| Ok((row, stimuli.task.pair(trial.signal.unwrap_or(0), row)?));
        let pairs = rows.into_iter().map(pair).collect::<Result<BTreeMap<_, _>>>()?;
        self.png(
            &lineup
                .images
                .iter()
                .map(|image| &pairs[&image.row][usize::from(image.negated)])
                .collect::<Vec<_>>(),
        )
    }

    /// What stays between trials: the fixation mark on mid-grey.
    pub fn blank(&self) -> Result<Vec<u8>> {
        let stimuli = self.study.shown()?;
        let shape = stimuli.drawing.as_ref().map_or(stimuli.task.size(), |drawing| drawing.size());
        self.png(&vec![
            stimuli.screen.show(Picture::new(shape, vec![0.0; shape.samples()])).levels();
            self.images
        ])
    }

    /// Each image is planes of levels.
    fn png(&self, images: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
        let samples = self.size.samples();
        let channels = images[0].as_ref().len() / samples;
        let plane = |channel| images.iter().map(move |image| &image.as_ref()[channel * samples..][..samples]);
        let mut planes = (0..channels).flat_map(plane).collect::<Vec<_>>().concat();
        if let Some(levels) = &self.correction {
            planes.iter_mut().for_each(|level| *level = levels[usize::from(*level)]);
        }
        Ok(encode_png(Shape::new(self.size.width(), self.size.height() * images.len())?, channels, &planes))
    }
}
