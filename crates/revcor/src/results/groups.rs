//! The images of groups, conditions and bases, and the tests of their differences.

use revcor_core::{Analysis, Dataset, Difference, Options, Record, TestResult};

use super::entries::crossed_method;
use super::index::Scope;
use super::maps::Output;
use super::pooled::{Pooled, Pooler, count_dropouts};
use super::predictor::Predictor;
use crate::figure::Paint;
use crate::files::FileNames;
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
    /// For an array of responses, the one that is compared, such as ` in “eeg” at channel Oz, 170 ms`. Otherwise empty.
    pub subject: String,
    pub scope: Scope,
    pub difference: Difference,
}

impl Contrasted {
    /// Whether there are enough people for a finding to reach beyond them.
    pub fn is_general(&self) -> bool {
        self.difference.findings.across_people.is_some()
    }

    /// The p of a difference in the population, which too few people cannot show.
    fn general_p(&self) -> f64 {
        if self.is_general() { self.difference.findings.signal_test.p } else { 1.0 }
    }

    fn z_across_people(&self) -> f32 {
        self.difference.findings.across_people.map_or(0.0, |test| test.z)
    }

    /// `whose` is what everyone's files are named after.
    pub fn new(
        predictor: &Predictor,
        levels: Option<[usize; 2]>,
        difference: Difference,
        scope: &Scope,
        whose: &str,
    ) -> Self {
        let (names, stems) = (&predictor.levels, predictor.stems());
        let name = levels.map_or(predictor.name.clone(), |[a, b]| format!("{} − {}", names[a], names[b]));
        let stem = levels
            .map_or(format!("{whose}-slope"), |[a, b]| format!("{whose}-{}-minus-{}", stems[a], stems[b]));
        Self {
            scope: scope.of_comparison(Some(&name)),
            name,
            stem,
            levels,
            subject: String::new(),
            difference,
        }
    }

    fn write(&self, is_within: bool, output: &mut Output<'_>) -> Result<()> {
        let Difference { findings, p_stimuli, shape, strength, .. } = &self.difference;
        let (z, TestResult { p, statistic, .. }) = (self.z_across_people(), findings.signal_test);
        let mut test =
            |name, p, statistic, method: &str| _ = output.index.test(name, &self.scope, p, statistic, method);
        let over_stimuli = "the signal test of the weighted difference";
        findings.across_people.inspect(|_| test("contrast", p, z, ANY_DIFFERENCE));
        test("contrast_over_stimuli", *p_stimuli, statistic, over_stimuli);
        let ([shape_name, strength_name], units) = if let Some(across) = findings.across_people {
            let method = crossed_method(if is_within { "sign flips" } else { "permutations and sign flips" });
            test("contrast_across_people", across.p, z, &method);
            (["contrast_shape", "contrast_strength"], "people and stimuli")
        } else {
            test("contrast", 1.0, z, TOO_FEW);
            test("contrast_across_people", 1.0, z, TOO_FEW);
            test("in_sample", p, statistic, &format!("{over_stimuli}, Holm-adjusted"));
            (["in_sample_shape", "in_sample_strength"], "folds of the stimuli")
        };
        let of_shape = format!("the difference at the gains that make it least, over {units}, Holm-adjusted");
        let of_strength = format!("jackknife t of the images' energies, over {units}, Holm-adjusted");
        shape.inspect(|shape| test(shape_name, shape.p, shape.z, &of_shape));
        strength.inspect(|strength| test(strength_name, strength.p, strength.t, &of_strength));
        let mut writer = output.writer(&self.scope, &self.stem);
        for map in &findings.maps {
            writer.enter_band(map);
            let average = Some(&map.average).filter(|average| !average.is_empty());
            for (name, values) in [("difference", average), ("difference_estimate", map.estimate.as_ref())] {
                values
                    .iter()
                    .try_for_each(|values| writer.values(name, map.category, values, Paint::Diverging))?;
            }
            writer.z("difference_z", map.category, map.tested.tested_z())?;
            let marks = &map.tested.significant;
            if self.is_general() {
                writer.marks("difference_significant", map.category, marks)?;
            } else {
                writer.marks("difference_significant", map.category, &vec![0; marks.len()])?;
                writer.marks("difference_significant_in_sample", map.category, marks)?;
            }
        }
        Ok(())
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
    differences.map(|difference| difference.findings.signal_test.p).fold(1.0, f64::min)
}

impl Comparison {
    /// The p of any difference: the lowest after Holm's adjustment.
    pub fn p(&self) -> f64 {
        lowest_p(self.contrasts.iter().map(|contrast| &contrast.difference))
    }

    /// `unflagged` says which entrants to compare once more, if any.
    pub fn new(
        pooler: &Pooler<'_>,
        dataset: &Dataset<'_>,
        options: &Options,
        predictor: Predictor,
        unflagged: Option<&[bool]>,
    ) -> Result<Self> {
        let groups =
            predictor.levels.iter().zip(predictor.stems()).enumerate().map(|(level, (name, stem))| {
                let scope = Scope { group: Some(name.clone()), ..pooler.scope.clone() };
                let members =
                    Vec::from_iter(predictor.members(level).into_iter().map(|(_, records)| records));
                group(pooler, name, &members, scope, format!("{}-group-{stem}", pooler.stem))
            });
        let groups = groups.collect::<Result<Vec<_>>>()?;
        // Either group may be the one that a region helps more.
        let two_sided = Options { two_sided: true, ..options.clone() };
        let own = pooler
            .study
            .design
            .noise()
            .is_mask()
            .then(|| Analysis::new(dataset, &two_sided, &|_| ()))
            .transpose()?;
        let compare = |takes: &dyn Fn(usize) -> bool| {
            let (pairs, contrasts): (Vec<_>, Vec<_>) = predictor.contrasts(takes).into_iter().unzip();
            let differences = own.as_ref().unwrap_or(pooler.analysis).compare(&contrasts)?;
            Result::Ok(pairs.into_iter().zip(differences).collect::<Vec<_>>())
        };
        let contrasts = compare(&|_| true)?.into_iter().map(|(levels, mut difference)| {
            pooler.estimate(&mut difference.findings);
            let sides = levels
                .map(|[a, b]| groups[a].pooled.findings.maps.iter().zip(&groups[b].pooled.findings.maps));
            for (map, (first, second)) in difference.findings.maps.iter_mut().zip(sides.into_iter().flatten())
            {
                map.average =
                    first.average.iter().zip(&second.average).map(|(first, second)| first - second).collect();
            }
            Contrasted::new(&predictor, levels, difference, pooler.scope, pooler.stem)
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
        Ok(Self { predictor, groups, contrasts, without_flagged })
    }

    /// `name` is that of the test for any difference.
    pub(super) fn write(&self, name: &'static str, scope: &Scope, output: &mut Output<'_>) -> Result<()> {
        self.groups.iter().try_for_each(|group| group.pooled.write(output))?;
        let contrasts = || self.contrasts.iter();
        let p = contrasts().map(Contrasted::general_p).fold(1.0, f64::min);
        let z = contrasts().map(Contrasted::z_across_people).fold(f32::MIN, f32::max);
        let method = format!("{ANY_DIFFERENCE}; the lowest of all contrasts");
        output.index.test(
            name,
            scope,
            p,
            z,
            if contrasts().any(Contrasted::is_general) { &method } else { TOO_FEW },
        );
        contrasts().try_for_each(|contrast| contrast.write(self.predictor.is_within, output))
    }
}

fn group(
    pooler: &Pooler<'_>,
    name: &str,
    members: &[&[Record]],
    scope: Scope,
    stem: String,
) -> Result<Group> {
    let pooled = pooler.finish(pooler.analysis.pool(members, name)?, members, scope, stem)?;
    Ok(Group {
        name: name.to_owned(),
        people: members.len(),
        dropouts: count_dropouts(pooler.study, members),
        trials: members.iter().map(|records| records.len()).sum(),
        pooled,
    })
}

/// Each base's own findings, if a two-image study has trials on several.
pub(super) fn by_base(pooler: &Pooler<'_>, participants: &[&[Record]]) -> Result<Vec<(usize, Group)>> {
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
            let scope = Scope { base: Some(name.to_owned()), ..pooler.scope.clone() };
            let stem = format!("{}-base-{}", pooler.stem, names.make(name));
            groups.push((
                base,
                group(pooler, name, &Vec::from_iter(members.iter().map(Vec::as_slice)), scope, stem)?,
            ));
        }
    }
    Ok(groups)
}
