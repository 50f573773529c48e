//! What is drawn at random on a trial, and how it becomes a field of samples.

mod bubbles;
mod fourier;
mod gaussian;
mod spectrum;

pub use bubbles::{Bubbles, Centre, MAX_BUBBLES};
pub use gaussian::Gaussian;
pub use spectrum::Spectrum;

use crate::random::Key;
use crate::{Error, Shape};

/// The random part of one stimulus, in the smallest form that brings it back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Draw {
    /// Gaussian noise from the frozen generator.
    Seeded(Key),
    /// The centres of the bubbles.
    Centres(Box<[Centre]>),
    /// A row of recorded noise, or its negative.
    Row {
        /// The row, from 0.
        index: u32,
        /// Whether the trial showed the row with its sign reversed.
        negated: bool,
    },
}

impl Draw {
    /// The bubbles' centres; none for other noise.
    pub fn centres(&self) -> &[Centre] {
        match self {
            Self::Centres(centres) => centres,
            _ => &[],
        }
    }
}

/// Noise that was made elsewhere, of unknown law, and is read a row at a time.
pub trait Recording: Send + Sync {
    /// The size of one row.
    fn shape(&self) -> Shape;

    /// Writes row `index` to `out`.
    ///
    /// # Errors
    /// Fails if the row cannot be read.
    fn read(&self, index: usize, out: &mut [f32]) -> Result<(), Error>;
}

/// Every way to perturb a stimulus.
pub enum Noise {
    /// White or filtered Gaussian noise, added to the stimulus.
    Gaussian(Gaussian),
    /// A mask of Gaussian apertures, which multiplies the stimulus.
    Bubbles(Bubbles),
    /// Imported noise.
    Recorded(Box<dyn Recording>),
}

impl Noise {
    /// The size of a field.
    pub fn shape(&self) -> Shape {
        match self {
            Self::Gaussian(noise) => noise.shape(),
            Self::Bubbles(bubbles) => bubbles.shape(),
            Self::Recorded(recording) => recording.shape(),
        }
    }

    /// Writes the noise or the mask of `draw` to `out`.
    ///
    /// # Errors
    /// Fails if the draw belongs to another kind of noise, or a recording cannot be read.
    pub fn field(&self, draw: &Draw, out: &mut [f32]) -> Result<(), Error> {
        match (self, draw) {
            (Self::Gaussian(noise), Draw::Seeded(key)) => noise.fill(*key, out),
            (Self::Bubbles(bubbles), Draw::Centres(centres)) => bubbles.fill(centres, out),
            (Self::Recorded(recording), Draw::Row { index, negated }) => {
                recording.read(*index as usize, out)?;
                if *negated {
                    crate::kernel::scale(out, -1.0);
                }
            }
            _ => return Err(Error::ForeignDraw),
        }
        Ok(())
    }
}
