//! The size of a signal, and the places in it.

use crate::{Error, MAX_SAMPLES, within};

/// The most axes that a signal has.
pub const MAX_AXES: usize = 4;

/// A sample's index along each axis, in NumPy's order. Axes that the signal lacks come first, and are 0.
pub type Position = [usize; MAX_AXES];

/// The size of a signal: a line, a picture, or a stack of pictures such as the frames of a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape([usize; MAX_AXES]);

impl Shape {
    /// A picture or, with a height of 1, a line.
    ///
    /// ```
    /// # use revcor_core::Shape;
    /// assert_eq!(Shape::new(240, 375)?.samples(), 90_000);
    /// assert!(Shape::new(0, 375).is_err());
    /// # Ok::<(), revcor_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails unless there are between 1 and [`MAX_SAMPLES`] samples.
    pub fn new(width: usize, height: usize) -> Result<Self, Error> {
        Self::of(&[height, width])
    }

    /// From the dimensions of a NumPy array, such as `[frames, height, width]`.
    ///
    /// # Errors
    /// Fails unless there are up to four axes, and between 1 and [`MAX_SAMPLES`] samples.
    pub fn of(dimensions: &[usize]) -> Result<Self, Error> {
        let mut lengths = [1; MAX_AXES];
        lengths[MAX_AXES - within("the number of axes", dimensions.len(), 1..=MAX_AXES)?..]
            .copy_from_slice(dimensions);
        let valid = (1..=MAX_SAMPLES).contains(&lengths.into_iter().fold(1, usize::saturating_mul));
        valid.then_some(Self(lengths)).ok_or_else(|| Error::Size(crossed(dimensions)))
    }

    /// For working grids, whose size follows from that of a checked shape.
    pub(crate) fn grid(width: usize, height: usize) -> Self {
        Self([1, 1, height, width])
    }

    /// The shape with each length changed. A length of 1 must stay 1.
    pub(crate) fn map(self, change: impl Fn(usize) -> usize) -> Self {
        Self(self.0.map(change))
    }

    /// The length of each axis, in NumPy's order. Axes that the signal lacks come first, and are 1.
    pub fn lengths(self) -> [usize; MAX_AXES] {
        self.0
    }

    /// Samples in a row.
    pub fn width(self) -> usize {
        self.0[3]
    }

    /// Rows. Those of a stack's pictures follow each other.
    pub fn height(self) -> usize {
        self.0[0] * self.0[1] * self.0[2]
    }

    /// The number of samples.
    pub fn samples(self) -> usize {
        self.width() * self.height()
    }

    /// 1 for a line, 2 for a picture, and more for a stack.
    pub fn axes(self) -> usize {
        MAX_AXES - self.0[..MAX_AXES - 1].iter().take_while(|&&length| length == 1).count()
    }

    /// Whether this is a one-dimensional signal.
    pub fn is_line(self) -> bool {
        self.height() == 1
    }

    /// One picture of a stack.
    pub fn plane(self) -> Self {
        Self::grid(self.0[3], self.0[2])
    }

    /// For a stack: the length of its first axis, and the shape of each entry along it.
    pub(crate) fn split_first(mut self) -> Option<(usize, Self)> {
        let first = self.0[..2].iter_mut().find(|length| **length > 1)?;
        Some((std::mem::replace(first, 1), self))
    }

    /// The length of the longest axis.
    pub fn longest(self) -> usize {
        self.0.into_iter().fold(1, usize::max)
    }

    /// The length of a line, or the side of a square of the same area as one picture.
    pub fn extent(self) -> f64 {
        if self.is_line() { self.width() as f64 } else { (self.plane().samples() as f64).sqrt() }
    }

    /// The dimensions as NumPy gives them, such as `[samples]` or `[height, width]`.
    pub fn dimensions(self) -> Vec<usize> {
        self.0[MAX_AXES - self.axes()..].to_vec()
    }

    /// Where a sample lies.
    #[inline]
    pub fn position(self, sample: usize) -> Position {
        let ([_, slices, rows, width], row) = (self.0, sample / self.width());
        if row < rows {
            return [0, 0, row, sample % width];
        }
        [row / rows / slices, row / rows % slices, row % rows, sample % width]
    }

    /// The sample that lies at a position.
    #[inline]
    pub fn sample(self, [stack, slice, y, x]: Position) -> usize {
        ((stack * self.0[1] + slice) * self.0[2] + y) * self.0[3] + x
    }

    /// The squared distance between two samples.
    pub(crate) fn squared_distance(self, a: usize, b: usize) -> usize {
        self.position(a).into_iter().zip(self.position(b)).map(|(a, b)| a.abs_diff(b).pow(2)).sum()
    }

    /// Visits the samples that lie within `reach` of one along every axis.
    pub(crate) fn around(self, sample: usize, reach: usize, mut visit: impl FnMut(usize)) {
        let at = self.position(sample);
        let span = |axis: usize| at[axis].saturating_sub(reach)..self.0[axis].min(at[axis] + reach + 1);
        for (stack, slice) in span(0).flat_map(|stack| span(1).map(move |slice| (stack, slice))) {
            span(2).for_each(|y| span(3).for_each(|x| visit(self.sample([stack, slice, y, x]))));
        }
    }

    /// Refuses a stack, for a kind of noise that has two axes at most.
    pub(crate) fn check_flat(self, noise: &str) -> Result<Self, Error> {
        let refusal = || Error::setting("size", self, format!("that of a picture or a line, for {noise}"));
        Some(self).filter(|shape| shape.axes() <= 2).ok_or_else(refusal)
    }
}

/// `64 × 48`, from the width back.
fn crossed(dimensions: &[usize]) -> String {
    Vec::from_iter(dimensions.iter().rev().map(usize::to_string)).join(" × ")
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let dimensions = self.dimensions();
        match dimensions.split_last_chunk::<2>() {
            None => write!(f, "{} samples", self.width()),
            Some(([], picture)) => write!(f, "{} pixels", crossed(picture)),
            Some((frames, picture)) => write!(f, "{} pixels × {} frames", crossed(picture), crossed(frames)),
        }
    }
}
