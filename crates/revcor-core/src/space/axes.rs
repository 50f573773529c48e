//! What the axes of a signal, or of an array of responses, stand for.

use super::shape::Shape;

/// What the places along an axis are.
#[derive(Clone, Debug, PartialEq)]
pub enum Places {
    /// Amounts, such as pixels or times, with their unit.
    Ordered(Vec<f64>, &'static str),
    /// Names, such as features or channels. Neighbours have nothing in common.
    Unordered(Vec<String>),
}

/// One named axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// As results name it.
    pub name: String,
    /// Its places, in order.
    pub places: Places,
}

impl Axis {
    /// Each place as text, and their unit.
    pub fn labels(&self) -> (Vec<String>, &'static str) {
        match &self.places {
            Places::Ordered(values, unit) => (values.iter().map(f64::to_string).collect(), unit),
            Places::Unordered(names) => (names.clone(), ""),
        }
    }
}

/// Named axes, in NumPy's order.
///
/// ```
/// # use revcor_core::{Shape, Space};
/// let clip = Space::of_pixels(Shape::of(&[12, 48, 64])?);
/// assert_eq!(clip.names(), ["frame", "y", "x"]);
/// assert_eq!(clip.describe(2 * 48 * 64 + 5), "x = 5, y = 0, frame = 2");
/// # Ok::<(), revcor_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Space(pub Vec<Axis>);

impl Space {
    /// The samples of a line, the pixels of a picture, or those of several frames.
    pub fn of_pixels(shape: Shape) -> Self {
        let names = [("x", "pixels"), ("y", "pixels"), ("frame", "frames"), ("stack", "")];
        let axis = |(length, (name, unit)): (usize, (&str, _))| Axis {
            name: name.to_owned(),
            places: Places::Ordered((0..length).map(|at| at as f64).collect(), unit),
        };
        Self(shape.dimensions().into_iter().rev().zip(names).rev().map(axis).collect())
    }

    /// One axis of named things.
    pub fn of_names(name: &str, names: Vec<String>) -> Self {
        Self(vec![Axis { name: name.to_owned(), places: Places::Unordered(names) }])
    }

    /// The names of the axes.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|axis| axis.name.clone()).collect()
    }

    /// A sample's place on each axis, from the last axis back.
    pub fn locate(&self, mut sample: usize) -> Vec<String> {
        let place = |axis: &Axis| {
            let (label, length) = match &axis.places {
                Places::Ordered(values, _) => (values[sample % values.len()].to_string(), values.len()),
                Places::Unordered(names) => (names[sample % names.len()].clone(), names.len()),
            };
            sample /= length;
            label
        };
        self.0.iter().rev().map(place).collect()
    }

    /// Where a sample lies, in words.
    pub fn describe(&self, sample: usize) -> String {
        let words = self.0.iter().rev().zip(self.locate(sample)).map(|(axis, place)| match axis.places {
            Places::Unordered(_) => place,
            _ if self.0.len() == 1 => format!("sample {place} of the stimulus"),
            _ => format!("{} = {place}", axis.name),
        });
        Vec::from_iter(words).join(", ")
    }
}
