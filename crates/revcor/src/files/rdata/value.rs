//! What is kept of an R object.

use std::rc::Rc;

/// An object's data, with the two attributes that give it a structure.
#[derive(Debug, Default)]
pub struct Value {
    pub(super) data: Data,
    pub(super) names: Vec<String>,
    pub(super) dimensions: Vec<usize>,
}

#[derive(Debug, Default)]
pub(super) enum Data {
    #[default]
    Null,
    /// Reals, integers or logicals. A missing one is NaN.
    Numbers(Rc<Vec<f64>>),
    /// Some of a vector's numbers, each after its place.
    Samples(Vec<(u64, f64)>),
    Strings(Vec<String>),
    /// A list or a pairlist.
    List(Vec<Value>),
    /// Functions, environments and all else that is not data.
    Other,
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, ..Self::default() }
    }
}

impl Value {
    /// R's `dim`. The first index runs fastest.
    pub fn dimensions(&self) -> &[usize] {
        &self.dimensions
    }

    /// All numbers, or none if this holds something else.
    pub fn numbers(&self) -> &[f64] {
        if let Data::Numbers(numbers) = &self.data { numbers } else { &[] }
    }

    /// The numbers that [`super::Keep::Samples`] asked for, each after its place.
    pub fn samples(&self) -> &[(u64, f64)] {
        if let Data::Samples(samples) = &self.data { samples } else { &[] }
    }

    /// The only number, unless it is missing.
    pub fn number(&self) -> Option<f64> {
        if let [number] = *self.numbers() { Some(number).filter(|number| number.is_finite()) } else { None }
    }

    /// The only string.
    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Strings(strings) if strings.len() == 1 => Some(&strings[0]),
            _ => None,
        }
    }

    /// The entries of a list that has names.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let values = if let Data::List(values) = &self.data { &values[..] } else { &[] };
        self.names.iter().map(String::as_str).zip(values)
    }

    pub fn entry(&self, name: &str) -> Option<&Self> {
        self.entries().find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}
