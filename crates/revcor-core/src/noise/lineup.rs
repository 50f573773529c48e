//! The images of one trial of a two-image study.

use super::Draw;

/// One image: the base, plus a row of the noise or its negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shown {
    /// The row, from 0.
    pub row: u32,
    /// Whether this is the inverse.
    pub negated: bool,
}

impl Shown {
    /// Its noise.
    pub fn draw(self) -> Draw {
        Draw::Row { index: self.row, negated: self.negated }
    }

    /// +1 for an original and −1 for an inverse.
    pub fn sign(self) -> f32 {
        if self.negated { -1.0 } else { 1.0 }
    }
}

/// What a participant chose among, or rated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lineup {
    /// A pair is a row and its negative, Brief-RC several pairs, two intervals two rows, and a rating one image.
    /// Of an imported Brief-RC trial, only the chosen image and its negative may be known.
    pub images: Box<[Shown]>,
    /// Whether the images are in the order of the screen. An import may not know it.
    pub is_placed: bool,
}

impl Lineup {
    /// A row and its negative. `original_first` says whether the original was on the left, if that is known.
    pub fn pair(row: u32, original_first: Option<bool>) -> Self {
        let negated = original_first == Some(false);
        Self {
            images: [negated, !negated].map(|negated| Shown { row, negated }).into(),
            is_placed: original_first.is_some(),
        }
    }

    /// One image alone.
    pub fn single(image: Shown) -> Self {
        Self { images: [image].into(), is_placed: true }
    }

    /// The two images of a two-interval trial.
    pub fn intervals(&self) -> Option<[Shown; 2]> {
        <[Shown; 2]>::try_from(&*self.images).ok().filter(|[first, second]| first.row != second.row)
    }

    /// For one pair whose sides are known, whether the original was on the left.
    pub fn original_first(&self) -> Option<bool> {
        (self.is_placed && self.images.len() == 2 && self.intervals().is_none())
            .then(|| !self.images[0].negated)
    }
}
