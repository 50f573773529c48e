//! Writes the maps of one participant, or of everyone, as arrays and pictures.

use revcor_core::Shape;
use revcor_core::analysis::{Findings, Map};
use revcor_core::design::FEATURE_SD;
use revcor_core::estimate::Bin;

use super::folder::ResultsFolder;
use super::index::{MapEntry, Scope};
use crate::figure::{MapFigure, Paint};
use crate::files::names::FileNames;
use crate::files::npy;
use crate::{Result, Study};

/// Pictures of z maps saturate here, so that pure noise looks as faint as it is.
pub(crate) const Z_LIMIT: f32 = 6.0;

pub(crate) struct MapWriter<'a> {
    study: &'a Study,
    folder: &'a ResultsFolder,
    scope: Scope,
    stem: &'a str,
    category_stems: Vec<String>,
    /// The band or the method of the maps that are being written, as a part of their names.
    variant: String,
    /// Whether the findings that are being written passed their signal test.
    has_evidence: bool,
    pub entries: Vec<MapEntry>,
}

/// Users count bands from 1, the finest.
pub(crate) fn band_number(map: &Map) -> Option<u32> {
    map.band.map(|band| u32::from(band) + 1)
}

/// The categories' names as parts of file names.
pub(crate) fn category_stems(study: &Study) -> Vec<String> {
    let mut names = FileNames::default();
    study.categories().iter().map(|name| names.make(name)).collect()
}

impl<'a> MapWriter<'a> {
    /// Files are named `stem-…`.
    pub fn new(study: &'a Study, folder: &'a ResultsFolder, scope: Scope, stem: &'a str) -> Self {
        Self {
            study,
            folder,
            scope,
            stem,
            category_stems: category_stems(study),
            variant: String::new(),
            has_evidence: false,
            entries: Vec::new(),
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The next maps are of this method.
    pub fn compare(&mut self, method: &str) {
        (self.scope.comparison, self.variant) = (Some(method.to_owned()), format!("-{method}"));
    }

    /// The next maps are of this map's band.
    pub fn enter_band(&mut self, map: &Map) {
        self.scope.band = band_number(map);
        self.variant = self.scope.band.map_or_else(String::new, |band| format!("-band{band}"));
    }

    /// Features are given in their own standard deviations.
    fn in_units(&self, noise: &[f32]) -> Vec<f32> {
        let unit = if self.study.design.drawing().is_some() { FEATURE_SD as f32 } else { 1.0 };
        noise.iter().map(|value| value / unit).collect()
    }

    /// One of several maps of a name and a category. `detail` sets its file apart.
    pub fn detailed(
        &mut self,
        name: &'static str,
        category: Option<u32>,
        detail: &str,
        values: &[f32],
        paint: Paint<'_>,
    ) -> Result<&mut MapEntry> {
        self.array(self.entry(name, category, detail), values, paint, None)
    }

    /// A value for each basis image, which is not in the stimulus's shape.
    pub fn line(&mut self, name: &'static str, category: Option<u32>, values: &[f32]) -> Result<()> {
        let mut entry = self.entry(name, category, "");
        entry.scope.axes = Some(vec!["basis".to_owned()]);
        npy::write(&self.folder.path(&entry.file), &[values.len()], values)?;
        let figure = MapFigure {
            title: "",
            unit: "",
            shape: Shape::new(values.len(), 1)?,
            values,
            paint: Paint::Diverging,
            limit: None,
            marks: None,
        };
        self.folder.write(&self.entries.push_mut(entry).picture, figure.png())
    }

    pub fn findings(&mut self, findings: &Findings) -> Result<()> {
        self.has_evidence = findings.verdict.found_signal();
        findings.maps.iter().try_for_each(|map| self.map(map, map.category, 1.0))?;
        match &findings.maps[..] {
            [only] if self.scope.participant.is_none() && !findings.bins.is_empty() => {
                self.map(only, Some(0), 1.0)?;
                self.map(only, Some(1), -1.0)?;
            }
            maps if maps.iter().all(|map| map.category.is_some()) => self.any_marks(maps)?,
            _ => {}
        }
        findings.bins.iter().try_for_each(|bin| self.bin(bin))
    }

    fn map(&mut self, map: &Map, category: Option<u32>, sign: f32) -> Result<()> {
        self.enter_band(map);
        if let Some(estimate) = &map.estimate {
            // Without evidence, the sparse estimate of Bubbles is that nothing helps.
            let shown: Vec<f32> =
                estimate.iter().map(|value| if self.has_evidence { sign * value } else { 0.0 }).collect();
            self.values("estimate", category, &shown, Paint::Diverging, None)?;
        }
        let signed = |values: &[f32]| -> Vec<f32> { values.iter().map(|value| sign * value).collect() };
        self.values("average", category, &signed(&self.in_units(&map.average)), Paint::Grey, None)?;
        self.values("z", category, &signed(&map.tested.z), Paint::Diverging, Some(Z_LIMIT))?;
        if let Some(smoothed) = &map.tested.smoothed {
            self.values("z_smoothed", category, &signed(&smoothed.z), Paint::Diverging, Some(Z_LIMIT))?
                .sigma = Some(smoothed.sigma);
        }
        self.marks(
            "significant",
            category,
            &map.tested.significant.iter().map(|mark| sign as i8 * mark).collect::<Vec<_>>(),
        )
    }

    /// Where any category is marked, with the sign of the strongest.
    fn any_marks(&mut self, maps: &[Map]) -> Result<()> {
        let strongest = |sample: usize| {
            let marked = maps.iter().map(|map| &map.tested).filter(|tested| tested.significant[sample] != 0);
            let strongest =
                marked.max_by(|a, b| a.tested_z()[sample].abs().total_cmp(&b.tested_z()[sample].abs()));
            strongest.map_or(0, |tested| tested.significant[sample])
        };
        self.marks(
            "significant",
            None,
            &(0..self.study.design.shape().samples()).map(strongest).collect::<Vec<_>>(),
        )
    }

    pub fn marks(&mut self, name: &'static str, category: Option<u32>, marks: &[i8]) -> Result<()> {
        let values: Vec<f32> = marks.iter().map(|&mark| f32::from(mark)).collect();
        let entry = self.entry(name, category, "");
        npy::write_i8(&self.folder.path(&entry.file), &self.study.design.shape().dimensions(), marks)?;
        self.picture(entry, &values, Paint::Diverging, Some(1.0)).map(drop)
    }

    fn bin(&mut self, bin: &Bin) -> Result<()> {
        let signal = bin.signal.map_or_else(String::new, |signal| format!("-signal{signal}"));
        let mut entry = self.entry(
            "bin",
            bin.category,
            &format!("{signal}-answered-{}", self.category_stems[bin.response as usize]),
        );
        entry.scope.signal = bin.signal;
        entry.scope.response = self.study.category(Some(bin.response)).map(str::to_owned);
        entry.trials = Some(bin.trials);
        self.array(entry, &self.in_units(&bin.mean), Paint::Grey, None).map(drop)
    }

    pub fn values(
        &mut self,
        name: &'static str,
        category: Option<u32>,
        values: &[f32],
        paint: Paint<'_>,
        limit: Option<f32>,
    ) -> Result<&mut MapEntry> {
        self.array(self.entry(name, category, ""), values, paint, limit)
    }

    fn entry(&self, name: &'static str, category: Option<u32>, detail: &str) -> MapEntry {
        let part = category
            .map_or_else(String::new, |category| format!("-{}", self.category_stems[category as usize]));
        let stem = format!("maps/{}{part}{}-{name}{detail}", self.stem, self.variant);
        let scope = self.scope.of_category(self.study.category(category));
        MapEntry {
            name,
            scope,
            file: format!("{stem}.npy"),
            picture: format!("{stem}.png"),
            trials: None,
            sigma: None,
            number: None,
        }
    }

    fn array(
        &mut self,
        entry: MapEntry,
        values: &[f32],
        paint: Paint<'_>,
        limit: Option<f32>,
    ) -> Result<&mut MapEntry> {
        npy::write(&self.folder.path(&entry.file), &self.study.design.shape().dimensions(), values)?;
        self.picture(entry, values, paint, limit)
    }

    fn picture(
        &mut self,
        entry: MapEntry,
        values: &[f32],
        paint: Paint<'_>,
        limit: Option<f32>,
    ) -> Result<&mut MapEntry> {
        let figure = MapFigure {
            title: "",
            unit: "",
            shape: self.study.design.shape(),
            values,
            paint,
            limit,
            marks: None,
        };
        self.folder.write(&entry.picture, figure.png())?;
        Ok(self.entries.push_mut(entry))
    }
}
