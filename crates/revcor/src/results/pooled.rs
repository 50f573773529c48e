//! Completes and writes the findings of several participants together: everyone, a group, or a base.

use revcor_core::analysis::{Analysis, Best, Findings};
use revcor_core::confine;
use revcor_core::design::Record;
use revcor_core::estimate::plain_image;
use revcor_core::infer::PEOPLE_REPLICATES;

use super::entries::{notes, test_entries};
use super::folder::ResultsFolder;
use super::index::{Index, Scope, TestEntry};
use super::maps::MapWriter;
use crate::figure::Paint;
use crate::{Result, Study};

pub(crate) struct Pooled {
    pub findings: Findings,
    /// In a two-image study, the classic image with the bias for a side or a key taken out.
    pub plain: Option<Vec<f32>>,
    /// What its files are named after.
    pub stem: String,
}

/// The plain image of a two-image study, where its noise was shown and is analysed.
pub(crate) fn plain(study: &Study, members: &[&[Record]]) -> Result<Vec<f32>> {
    let weights = study.design.options.trial_weights(members);
    let mut image = plain_image(study.design.noise(), members, &weights)?;
    match study.design.lineups().and_then(|lineups| lineups.mask.as_ref()) {
        Some(mask) => image.iter_mut().zip(mask).for_each(|(value, weight)| *value *= weight),
        None => study.design.options.region.iter().for_each(|region| confine(&mut image, region)),
    }
    Ok(image)
}

pub(super) fn count_dropouts(study: &Study, members: &[&[Record]]) -> usize {
    study
        .design
        .options
        .dropouts(members.iter().map(|records| records.len()))
        .iter()
        .filter(|&&is| is)
        .count()
}

/// The method of a test across people, whose replicates are these.
pub(super) fn crossed_method(replicates: &str) -> String {
    format!(
        "studentised spread or peak, among {PEOPLE_REPLICATES} {replicates} of people, with fresh noise for the stimuli that they share"
    )
}

pub(crate) struct Pooler<'a> {
    pub study: &'a Study,
    pub folder: &'a ResultsFolder,
    pub analysis: &'a Analysis<'a>,
    pub best: Option<&'a Best<'a>>,
    /// Everyone's.
    pub scope: &'a Scope,
    pub stem: &'a str,
}

impl Pooler<'_> {
    /// Gives the maps their estimates, if there is evidence of a signal.
    pub fn estimate(&self, findings: &mut Findings) {
        if let Some(best) = self.best.filter(|_| findings.verdict.found_signal()) {
            findings
                .maps
                .iter_mut()
                .zip(best.estimates(&findings.evidence))
                .for_each(|(map, estimate)| map.estimate = Some(estimate));
        }
    }

    pub fn finish(
        &self,
        mut findings: Findings,
        members: &[&[Record]],
        (scope, stem): (Scope, String),
        index: &mut Index,
    ) -> Result<Pooled> {
        self.estimate(&mut findings);
        let mut writer = MapWriter::new(self.study, self.folder, scope.clone(), &stem);
        writer.findings(&findings)?;
        let plain = self.study.is_two_image().then(|| plain(self.study, members)).transpose()?;
        plain.as_ref().map(|plain| writer.values("plain", None, plain, Paint::Grey, None)).transpose()?;
        for map in &findings.maps {
            writer.enter_band(map);
            map.in_sample
                .iter()
                .try_for_each(|marks| writer.marks("significant_in_sample", map.category, marks))?;
        }
        index.maps.append(&mut writer.entries);
        index.tests.extend(test_entries(self.study, &scope, &findings));
        index.tests.extend(findings.across_people.map(|test| TestEntry {
            name: "across_people",
            scope: scope.clone(),
            p: test.p,
            statistic: test.z,
            method: crossed_method("sign flips"),
            threshold: None,
        }));
        index.notes.extend(notes(self.study, &scope, &findings));
        Ok(Pooled { findings, plain, stem })
    }
}
