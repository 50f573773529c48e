//! The images of groups, conditions and bases, and the tests of their differences.

use revcor_core::analysis::{Analysis, Dataset, Difference, Findings, Options};
use revcor_core::design::Record;

use super::index::{Index, Scope, TestEntry};
use super::maps::MapWriter;
use super::pooled::{Pooled, Pooler, count_dropouts, crossed_method};
use super::predictor::Predictor;
use crate::figure::Paint;
use crate::files::names::FileNames;
use crate::{Error, Result};

const ANY_DIFFERENCE: &str =
    "the crossed test of people and stimuli, once the signal test has passed, Holm-adjusted";
const TOO_FEW: &str = "not tested, and so 1: there are too few people";

/// The trials of one level or one base.
pub(crate) struct Group {
    pub name: String,
    pub people: usize,
    /// How many of those stopped too early to count.
    pub dropouts: usize,
    pub trials: usize,
    pub pooled: Pooled,
}

pub(crate) struct Contrasted {
    /// `A − B`, or the number's name.
    pub name: String,
    pub stem: String,
    /// The first level and the second, unless the predictor is a number.
    pub levels: Option<[usize; 2]>,
    pub difference: Difference,
}

impl Contrasted {
    /// Whether there are enough people for a finding to reach beyond them.
    pub fn is_general(&self) -> bool {
        self.difference.findings.across_people.is_some()
    }

    /// The p of a difference in the population, which too few people cannot show.
    fn general_p(&self) -> f64 {
        if self.is_general() { self.difference.findings.verdict.p } else { 1.0 }
    }

    fn z_across_people(&self) -> f32 {
        self.difference.findings.across_people.map_or(0.0, |test| test.z)
    }

    fn tests(&self, scope: &Scope, is_within: bool) -> Vec<TestEntry> {
        let Difference { findings, p_stimuli, shape, strength, .. } = &self.difference;
        let (z, statistic) = (self.z_across_people(), findings.verdict.statistic);
        let over_stimuli = "the signal test of the weighted difference";
        let mut tests = vec![("contrast_over_stimuli", *p_stimuli, statistic, over_stimuli.to_owned())];
        let ([shape_name, strength_name], units) = if let Some(across) = findings.across_people {
            let method = crossed_method(if is_within { "sign flips" } else { "permutations and sign flips" });
            tests.insert(0, ("contrast", findings.verdict.p, z, ANY_DIFFERENCE.to_owned()));
            tests.push(("contrast_across_people", across.p, z, method));
            (["contrast_shape", "contrast_strength"], "people and stimuli")
        } else {
            tests.extend(
                ["contrast", "contrast_across_people"].map(|name| (name, 1.0, z, TOO_FEW.to_owned())),
            );
            tests.push((
                "in_sample",
                findings.verdict.p,
                statistic,
                format!("{over_stimuli}, Holm-adjusted"),
            ));
            (["in_sample_shape", "in_sample_strength"], "folds of the stimuli")
        };
        let of_shape = format!("the difference at the gains that make it least, over {units}, Holm-adjusted");
        let of_strength = format!("jackknife t of the images' energies, over {units}, Holm-adjusted");
        tests.extend(shape.map(|shape| (shape_name, shape.p, shape.z, of_shape)));
        tests.extend(strength.map(|strength| (strength_name, strength.p, strength.t, of_strength)));
        let entry = |(name, p, statistic, method)| TestEntry {
            name,
            scope: scope.clone(),
            p,
            statistic,
            method,
            threshold: None,
        };
        tests.into_iter().map(entry).collect()
    }
}

/// All that `--by` adds.
pub(crate) struct Comparison {
    pub predictor: Predictor,
    pub groups: Vec<Group>,
    pub contrasts: Vec<Contrasted>,
    /// The p of any difference without the flagged participants, if that was tested.
    pub without_flagged: Option<f64>,
}

fn lowest_p<'a>(differences: impl Iterator<Item = &'a Difference>) -> f64 {
    differences.map(|difference| difference.findings.verdict.p).fold(1.0, f64::min)
}

impl Comparison {
    /// The p of any difference: the lowest after Holm's adjustment.
    pub fn p(&self) -> f64 {
        lowest_p(self.contrasts.iter().map(|contrast| &contrast.difference))
    }

    /// `unflagged` says which entrants to compare once more, if any.
    pub fn new(
        pooler: &Pooler<'_>,
        (dataset, options): (&Dataset<'_>, &Options),
        predictor: Predictor,
        unflagged: Option<&[bool]>,
        index: &mut Index,
    ) -> Result<Self> {
        let (mut names, mut groups) = (FileNames::default(), Vec::new());
        let stems: Vec<String> = predictor.levels.iter().map(|level| names.make(level)).collect();
        for (level, name) in predictor.levels.iter().enumerate() {
            let members: Vec<&[Record]> =
                predictor.members(level).into_iter().map(|(_, records)| records).collect();
            let scope = Scope { group: Some(name.clone()), ..pooler.scope.clone() };
            groups.push(group(
                pooler,
                name,
                &members,
                (scope, format!("{}-group-{}", pooler.stem, stems[level])),
                index,
            )?);
        }

        // Either group may be the one that a region helps more.
        let two_sided = Options { two_sided: true, ..options.clone() };
        let own = pooler
            .study
            .design
            .is_bubbles()
            .then(|| Analysis::new(dataset, &two_sided, &|_| ()))
            .transpose()?;
        let compare = |takes: &dyn Fn(usize) -> bool| {
            let (pairs, contrasts): (Vec<_>, Vec<_>) = predictor.contrasts(takes).into_iter().unzip();
            let differences = own.as_ref().unwrap_or(pooler.analysis).compare(&contrasts)?;
            Result::Ok(pairs.into_iter().zip(differences).collect::<Vec<_>>())
        };
        let contrasts = compare(&|_| true)?.into_iter().map(|(levels, difference)| {
            let name = levels.map_or(predictor.name.clone(), |[a, b]| {
                format!("{} − {}", predictor.levels[a], predictor.levels[b])
            });
            let part = levels.map_or("slope".to_owned(), |[a, b]| format!("{}-minus-{}", stems[a], stems[b]));
            Contrasted { name, stem: format!("{}-{part}", pooler.stem), levels, difference }
        });
        let contrasts: Vec<Contrasted> = contrasts.collect();
        if contrasts.is_empty() {
            return Err(Error::input(
                "--by",
                format!("`{}` leaves nothing to compare", predictor.name),
                "Name another column",
            ));
        }
        let again = unflagged
            .map(|unflagged| compare(&|person| unflagged[person]))
            .transpose()?
            // A test of too few people is about those people, and cannot check one that is not.
            .filter(|found| {
                let is_general =
                    |(_, difference): &(_, Difference)| difference.findings.across_people.is_some();
                !found.is_empty()
                    && found.iter().all(is_general) >= contrasts.iter().all(Contrasted::is_general)
            });
        let without_flagged = again.map(|found| lowest_p(found.iter().map(|(_, difference)| difference)));
        let mut comparison = Self { predictor, groups, contrasts, without_flagged };
        comparison.write(pooler, index).map(|()| comparison)
    }

    fn write(&mut self, pooler: &Pooler<'_>, index: &mut Index) -> Result<()> {
        let contrasts = || self.contrasts.iter();
        let is_tested = contrasts().any(Contrasted::is_general);
        index.tests.push(TestEntry {
            name: "group_difference",
            scope: pooler.scope.clone(),
            p: contrasts().map(Contrasted::general_p).fold(1.0, f64::min),
            statistic: contrasts().map(Contrasted::z_across_people).fold(f32::MIN, f32::max),
            method: if is_tested {
                format!("{ANY_DIFFERENCE}; the lowest of all contrasts")
            } else {
                TOO_FEW.to_owned()
            },
            threshold: None,
        });
        for contrast in &mut self.contrasts {
            let scope = Scope { comparison: Some(contrast.name.clone()), ..pooler.scope.clone() };
            index.tests.extend(contrast.tests(&scope, self.predictor.is_within));
            let Contrasted { stem, levels, difference: Difference { findings, .. }, .. } = contrast;
            pooler.estimate(findings);
            let averages =
                |group: usize| self.groups[group].pooled.findings.maps.iter().map(|map| &map.average);
            for (map, (first, second)) in levels
                .map(|[a, b]| findings.maps.iter_mut().zip(averages(a).zip(averages(b))))
                .into_iter()
                .flatten()
            {
                map.average = first.iter().zip(second).map(|(first, second)| first - second).collect();
            }
            write_difference(findings, MapWriter::new(pooler.study, pooler.folder, scope, stem), index)?;
        }
        Ok(())
    }
}

fn write_difference(findings: &Findings, mut writer: MapWriter<'_>, index: &mut Index) -> Result<()> {
    for map in &findings.maps {
        writer.enter_band(map);
        let average = Some(&map.average).filter(|average| !average.is_empty());
        for (name, values) in [("difference", average), ("difference_estimate", map.estimate.as_ref())] {
            values
                .map(|values| writer.values(name, map.category, values, Paint::Diverging, None))
                .transpose()?;
        }
        writer.values(
            "difference_z",
            map.category,
            map.tested.tested_z(),
            Paint::Diverging,
            Some(super::maps::Z_LIMIT),
        )?;
        let marks = &map.tested.significant;
        if findings.across_people.is_some() {
            writer.marks("difference_significant", map.category, marks)?;
        } else {
            writer.marks("difference_significant", map.category, &vec![0; marks.len()])?;
            writer.marks("difference_significant_in_sample", map.category, marks)?;
        }
    }
    index.maps.append(&mut writer.entries);
    Ok(())
}

fn group(
    pooler: &Pooler<'_>,
    name: &str,
    members: &[&[Record]],
    (scope, stem): (Scope, String),
    index: &mut Index,
) -> Result<Group> {
    let pooled = pooler.finish(pooler.analysis.pool(members, name)?, members, (scope, stem), index)?;
    Ok(Group {
        name: name.to_owned(),
        people: members.len(),
        dropouts: count_dropouts(pooler.study, members),
        trials: members.iter().map(|records| records.len()).sum(),
        pooled,
    })
}

/// Each base's own findings, if a two-image study has trials on several.
pub(super) fn by_base(
    pooler: &Pooler<'_>,
    participants: &[&[Record]],
    index: &mut Index,
) -> Result<Vec<(usize, Group)>> {
    let (mut names, mut groups) = (FileNames::default(), Vec::new());
    let first = participants[0][0].trial.signal;
    if !pooler.study.is_two_image()
        || participants.iter().copied().flatten().all(|record| record.trial.signal == first)
    {
        return Ok(groups);
    }
    for (base, name) in pooler.study.base_names().into_iter().enumerate() {
        let own = |records: &&[Record]| {
            records.iter().filter(|record| record.trial.signal == Some(base as u32)).cloned().collect()
        };
        let members: Vec<Vec<Record>> =
            participants.iter().map(own).filter(|own: &Vec<_>| !own.is_empty()).collect();
        if !members.is_empty() {
            let place = (
                Scope { base: Some(name.to_owned()), ..pooler.scope.clone() },
                format!("{}-base-{}", pooler.stem, names.make(name)),
            );
            groups.push((
                base,
                group(pooler, name, &members.iter().map(Vec::as_slice).collect::<Vec<_>>(), place, index)?,
            ));
        }
    }
    Ok(groups)
}
