//! The tests of a model's terms, and the maps of their contrasts.

use revcor_core::{ALPHA, Analysis, ContrastFactor, Dataset, Difference, Options, TestResult};

use super::entries::crossed_method;
use super::factors::Factors;
use super::groups::Group;
use super::index::Scope;
use super::maps::Output;
use super::model::Model;
use super::pooled::Pooler;
use crate::Result;
use crate::error::refuse_if;
use crate::figure::Paint;

const ANY_DIFFERENCE: &str =
    "the crossed test of people and stimuli, once the signal test has passed, Holm-adjusted";
const TOO_FEW: &str = "not tested, and so 1: there are too few people";
const NO_DIFFERENCE: &str = "not tested, and so 1: the images are not shown to differ at all";

pub(crate) struct Contrasted {
    /// `A − B`, the number's name, or a product of such.
    pub name: String,
    pub stem: String,
    pub factors: Vec<ContrastFactor>,
    /// For an array of responses, the one that is compared, such as ` in “eeg” at channel Oz, 170 ms`. Otherwise empty.
    pub subject: String,
    pub scope: Scope,
    pub difference: Difference,
}

impl Contrasted {
    /// `whose` is what everyone's files are named after.
    pub fn new(
        all: &Factors,
        factors: Vec<ContrastFactor>,
        mut difference: Difference,
        scope: &Scope,
        whose: &str,
    ) -> Self {
        // Each side of a term mixes several cells, and a mixture of shapes is weaker than any of its cells.
        if all.0.iter().filter(|own| !own.is_covariate).count() > 1 && difference.differs_in_shape() {
            difference.strength = None;
        }

        let (name, stem) = (all.contrast_name(&factors), format!("{whose}-{}", all.contrast_stem(&factors)));
        Self {
            scope: scope.of_comparison(Some(&name)),
            name,
            stem,
            factors,
            subject: String::new(),
            difference,
        }
    }

    /// Whether there are enough people for a finding to reach beyond them.
    pub fn is_general(&self) -> bool {
        self.difference.findings.across_people.is_some()
    }

    pub fn is_found(&self) -> bool {
        self.difference.findings.signal_test.found_signal()
    }

    /// The p of a difference in the population, which too few people cannot show.
    fn general_p(&self) -> f64 {
        if self.is_general() { self.difference.findings.signal_test.p } else { 1.0 }
    }

    fn z_across_people(&self) -> f32 {
        self.difference.findings.across_people.map_or(0.0, |test| test.z)
    }

    fn write(&self, factors: &Factors, output: &mut Output<'_>) -> Result<()> {
        let Difference { findings, p_stimuli, shape, strength, .. } = &self.difference;
        let (z, TestResult { p, statistic, .. }) = (self.z_across_people(), findings.signal_test);
        let mut test =
            |name, p, statistic, method: &str| _ = output.index.test(name, &self.scope, p, statistic, method);
        let over_stimuli = "the signal test of the weighted difference";
        findings.across_people.inspect(|_| test("contrast", p, z, ANY_DIFFERENCE));
        test("contrast_over_stimuli", *p_stimuli, statistic, over_stimuli);
        let general = ["shape_difference", "strength_difference"];
        let ([shape_name, strength_name], units) = if let Some(across) = findings.across_people {
            let is_within = self.factors.iter().all(|own| factors.0[own.0].is_within);
            test(
                "contrast_across_people",
                across.p,
                z,
                &crossed_method(if is_within { "sign flips" } else { "permutations and sign flips" }),
            );
            (general, "people and stimuli")
        } else {
            ["contrast", "contrast_across_people"]
                .into_iter()
                .chain(general)
                .for_each(|name| test(name, 1.0, z, TOO_FEW));
            test("in_sample", p, statistic, &format!("{over_stimuli}, Holm-adjusted"));
            (["in_sample_shape", "in_sample_strength"], "folds of the stimuli")
        };
        let of_shape = format!("the difference at the gains that make it least, over {units}, Holm-adjusted");
        let of_strength = format!("jackknife t of the images' energies, over {units}, Holm-adjusted");
        shape.inspect(|shape| test(shape_name, shape.p, shape.z, &of_shape));
        strength.inspect(|strength| test(strength_name, strength.p, strength.t, &of_strength));
        general
            .into_iter()
            .filter(|_| self.is_general() && !self.is_found())
            .for_each(|name| test(name, 1.0, 0.0, NO_DIFFERENCE));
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

/// A main effect, an interaction or a covariate. Its contrasts are one family.
pub(crate) struct Term {
    pub factors: Vec<usize>,
    pub contrasts: Vec<Contrasted>,
    /// Its p without the flagged participants, if that was tested.
    pub without_flagged: Option<f64>,
}

fn lowest_p<'a>(differences: impl Iterator<Item = &'a Difference>) -> f64 {
    differences.map(|difference| difference.findings.signal_test.p).fold(1.0, f64::min)
}

impl Term {
    /// The p of any difference: the lowest after Holm's adjustment.
    pub fn p(&self) -> f64 {
        lowest_p(self.contrasts.iter().map(|contrast| &contrast.difference))
    }

    pub fn is_found(&self) -> bool {
        self.p() <= ALPHA
    }

    fn write(&self, name: &'static str, scope: &Scope, output: &mut Output<'_>) {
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
    }
}

/// All that a model adds.
pub(crate) struct Comparison {
    pub model: Model,
    /// The cells: each combination of the crossed factors' levels.
    pub groups: Vec<Group>,
    /// Where several factors are crossed: each level over all of the others', unless those ask different questions.
    pub marginals: Vec<Group>,
    pub terms: Vec<Term>,
}

impl Comparison {
    /// `apart` are the factors whose levels must not be pooled. `unflagged` says which entrants to compare once more, if any.
    pub fn new(
        pooler: &Pooler<'_>,
        dataset: &Dataset<'_>,
        options: &Options,
        model: Model,
        apart: &[String],
        unflagged: Option<&[bool]>,
    ) -> Result<Self> {
        let (factors, crossed) = (&model.factors, model.factors.crossed());
        let pooled = |cells: Vec<_>| {
            cells
                .into_iter()
                .map(|levels| Group::of_levels(pooler, &model, levels))
                .collect::<Result<Vec<_>>>()
        };
        let groups = if crossed.is_empty() { Vec::new() } else { pooled(factors.cells())? };
        let can_pool =
            |own: &&usize| crossed.len() > 1 && apart.iter().all(|name| *name == factors.0[**own].name);
        let marginals =
            pooled(crossed.iter().filter(can_pool).flat_map(|&own| factors.combinations(&[own])).collect())?;
        // Either group may be the one that a region helps more.
        let two_sided = Options { two_sided: true, ..options.clone() };
        let own = pooler
            .study
            .design
            .noise()
            .is_mask()
            .then(|| Analysis::new(dataset, &two_sided, &|_| ()))
            .transpose()?;
        let term = |term: Vec<usize>| {
            let compare = |takes: &dyn Fn(usize) -> bool| {
                let contrasts = model.contrasts(&term, takes);
                let differences = own.as_ref().unwrap_or(pooler.analysis).compare(&contrasts)?;
                Result::Ok(Vec::from_iter(
                    contrasts.into_iter().map(|contrast| contrast.factors).zip(differences),
                ))
            };
            let contrasts = Vec::from_iter(compare(&|_| true)?.into_iter().map(|(own, mut difference)| {
                pooler.estimate(&mut difference.findings);
                for (group, weight) in groups.iter().zip(factors.weights(&own).unwrap_or_default()) {
                    for (map, part) in difference.findings.maps.iter_mut().zip(&group.pooled.findings.maps) {
                        map.average.resize(part.average.len(), 0.0);
                        map.average
                            .iter_mut()
                            .zip(&part.average)
                            .for_each(|(sum, value)| *sum += weight as f32 * value);
                    }
                }
                Contrasted::new(factors, own, difference, pooler.scope, pooler.stem)
            }));
            let fix = if factors.0.len() > 1 {
                "Leave out a column that says the same as another, or that few people have"
            } else {
                "Name another column"
            };
            refuse_if(
                contrasts.is_empty(),
                "--by",
                format!("`{}` leaves nothing to compare", factors.term_name(&term)),
                fix,
            )?;
            // A test of too few people is about those people, and cannot check one that is not.
            let again = unflagged.map(|unflagged| compare(&|person| unflagged[person])).transpose()?.filter(
                |found| {
                    let is_general =
                        |(_, difference): &(_, Difference)| difference.findings.across_people.is_some();
                    !found.is_empty()
                        && found.iter().all(is_general) >= contrasts.iter().all(Contrasted::is_general)
                },
            );
            let without_flagged = again.map(|found| lowest_p(found.iter().map(|(_, difference)| difference)));
            Ok(Term { factors: term, contrasts, without_flagged })
        };
        let terms = factors.terms().into_iter().map(term).collect::<Result<_>>()?;
        Ok(Self { model, groups, marginals, terms })
    }

    pub fn factors(&self) -> &Factors {
        &self.model.factors
    }

    pub fn contrasts(&self) -> impl Iterator<Item = &Contrasted> + Clone {
        self.terms.iter().flat_map(|term| &term.contrasts)
    }

    /// `names` are those of the test of the first term, and of each term.
    pub(super) fn write(
        &self,
        [first, each]: [&'static str; 2],
        scope: &Scope,
        output: &mut Output<'_>,
    ) -> Result<()> {
        self.groups.iter().chain(&self.marginals).try_for_each(|group| group.pooled.write(output))?;
        self.terms[0].write(first, scope, output);
        self.terms.iter().for_each(|term| {
            term.write(each, &scope.of_comparison(Some(&self.factors().term_name(&term.factors))), output)
        });
        self.contrasts().try_for_each(|contrast| contrast.write(self.factors(), output))
    }
}
