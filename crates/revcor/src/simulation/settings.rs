//! `--observer KIND[:setting=value,...]`.

use std::fmt;

use crate::error::{Error, OrRefuse, Result, refuse_if, suggest};

pub(crate) const PLACE: &str = "--observer";
const KINDS: [&str; 7] = ["template", "region", "correlator", "exemplar", "count", "blind", "onnx"];

/// An observer as the user names it, such as `template:bias=0.5`. Its settings depend on the study, so
/// it is checked when a command runs it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub struct ObserverSpec(String);

impl From<&str> for ObserverSpec {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl std::str::FromStr for ObserverSpec {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        Ok(text.into())
    }
}

impl fmt::Display for ObserverSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.trim())
    }
}

impl ObserverSpec {
    fn parts(&self) -> (&str, &str) {
        self.0.trim().split_once(':').unwrap_or((self.0.trim(), ""))
    }

    pub(crate) fn kind(&self) -> &str {
        self.parts().0
    }

    pub(crate) fn is_network(&self) -> bool {
        ["onnx", "function"].contains(&self.kind())
    }

    /// The specification with one more `setting=value`.
    pub(crate) fn with(self, setting: &str) -> Self {
        Self(format!("{self}{}{setting}", if self.0.contains(':') { ',' } else { ':' }))
    }

    /// The settings, if the kind is known and they are well formed.
    pub(super) fn settings<'a>(&'a self, categories: &'a [&'a str]) -> Result<SpecSettings<'a>> {
        let (kind, settings) = self.parts();
        if !KINDS.contains(&kind) && !self.is_network() {
            return Err(Error::input(PLACE, format!("there is no observer `{kind}`"), suggest(kind, KINDS)));
        }
        SpecSettings::parse(settings, categories)
    }
}

/// The settings that have not been taken yet, and the names that have been asked for.
pub(super) struct SpecSettings<'a> {
    left: Vec<(&'a str, &'a str)>,
    known: Vec<&'static str>,
    categories: &'a [&'a str],
}

impl<'a> SpecSettings<'a> {
    fn parse(text: &'a str, categories: &'a [&'a str]) -> Result<Self> {
        let mut left = Vec::new();
        for setting in text.split(',').filter(|setting| !setting.trim().is_empty()) {
            let pair = setting.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
            let pair = pair.filter(|(name, _)| left.iter().all(|(seen, _)| seen != name));
            let fix = "Write each setting once, like template:bias=0.5,lapse=0.02";
            left.push(pair.or_refuse(PLACE, format!("`{setting}` has no value or is there twice"), fix)?);
        }
        Ok(Self { left, known: Vec::new(), categories })
    }

    fn remove(&mut self, name: &str) -> Option<&'a str> {
        let index = self.left.iter().position(|&(given, _)| given == name)?;
        Some(self.left.remove(index).1)
    }

    pub fn take(&mut self, name: &'static str) -> Option<&'a str> {
        self.known.push(name);
        self.remove(name)
    }

    pub fn number(&mut self, name: &'static str, default: f64) -> Result<f64> {
        let parse = |text: &str| text.parse().map_err(|_| wrong_value(name, text, "Give a number"));
        self.take(name).map_or(Ok(default), parse)
    }

    /// The one value of `name`, or one from `name.CATEGORY` for every category, or none.
    pub fn for_categories(&mut self, name: &'static str) -> Result<Vec<&'a str>> {
        if let Some(shared) = self.take(name) {
            return Ok(vec![shared]);
        }
        let own: Vec<_> =
            self.categories.iter().map(|category| self.remove(&format!("{name}.{category}"))).collect();
        if let Some(missing) = own.iter().position(Option::is_none) {
            let cause = format!("`{name}.{}` is missing", self.categories[missing]);
            let fix = format!("Give one for every category, or one `{name}` for all");
            refuse_if(own.iter().any(Option::is_some), PLACE, cause, fix)?;
        }
        Ok(own.into_iter().flatten().collect())
    }

    pub fn finish(self, kind: &str) -> Result<()> {
        let Some((name, _)) = self.left.first() else { return Ok(()) };
        Err(Error::input(
            PLACE,
            format!("`{name}` is not a setting of this `{kind}` observer"),
            suggest(name, self.known),
        ))
    }
}

pub(super) fn wrong_value(setting: &str, value: &str, fix: impl fmt::Display) -> Error {
    Error::input(PLACE, format!("`{setting}` is `{value}`"), fix)
}
