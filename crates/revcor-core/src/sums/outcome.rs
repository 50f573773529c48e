//! What a trial's noise is related to.

use super::clipping::outcomes;
use super::weights::Weights;
use crate::noise::Noise;
use crate::trial::Record;

/// The kind of response that some trials have. It decides their weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The category that was answered, in additive noise.
    Category,
    /// Which image of a two-image trial was chosen, or how it was rated.
    ChosenImage,
    /// A number, in additive noise.
    Number,
    /// Whether the answer behind a mask was right.
    Accuracy,
    /// A number behind a mask.
    Score,
}

impl Outcome {
    /// The outcome of these participants' trials.
    pub fn of(noise: &Noise, participants: &[&[Record]]) -> Self {
        let records = || participants.iter().copied().flatten();
        match (noise.is_mask(), records().all(|record| record.value.is_some())) {
            (true, true) => Self::Score,
            (true, false) => Self::Accuracy,
            _ if records().next().is_some_and(|record| record.trial.draw.lineup().is_some()) => {
                Self::ChosenImage
            }
            (false, true) => Self::Number,
            (false, false) => Self::Category,
        }
    }

    /// How many images so many categories give.
    pub(crate) fn columns(self, categories: usize) -> usize {
        match self {
            Self::Accuracy | Self::Score => categories.max(1),
            Self::Category if categories > 2 => categories,
            Self::Category | Self::ChosenImage | Self::Number => 1,
        }
    }

    /// The weights of one participant's trials.
    pub(crate) fn weights(self, records: &[Record], columns: usize) -> Weights {
        match self {
            Self::Category => Weights::of_answers(records, columns),
            Self::ChosenImage | Self::Number => Weights::of_outcomes(records),
            Self::Accuracy | Self::Score => Weights::of_accuracy(records, &outcomes(records), columns),
        }
    }

    /// Whether it is related to what masks revealed, and not to noise that was added.
    pub fn is_masked(self) -> bool {
        matches!(self, Self::Accuracy | Self::Score)
    }
}
