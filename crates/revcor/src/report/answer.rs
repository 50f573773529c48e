//! The opening of the report: whether there is evidence of anything, and the image.

use revcor_core::analysis::Map;
use revcor_core::correlation;
use revcor_core::design::Method;
use revcor_core::infer::{ALPHA, regions};
use revcor_core::noise::Noise;

use super::page::{Block, Page};
use super::{map_name, sample_word};
use crate::figure::{MapFigure, Paint};
use crate::results::cohort::{Cohort, out_of_range, range_problem, truth_of};
use crate::results::maps::{Z_LIMIT, band_number, category_stems};
use crate::store::Source;
use crate::wording::{count, list, p_is, rounded};
use crate::{Result, Study};

/// Whether chance would detect so many of the participants in under 1% of studies.
fn is_beyond_chance(detected: usize, people: usize) -> bool {
    let (mut log_chance, mut fewer) = (people as f64 * (1.0 - ALPHA).ln(), 0.0);
    for count in 0..detected {
        fewer += log_chance.exp();
        log_chance += ((people - count) as f64 / (count + 1) as f64 * ALPHA / (1.0 - ALPHA)).ln();
    }
    fewer > 0.99
}

/// The answer in a sentence or two.
pub(super) fn headline(study: &Study, cohort: &Cohort) -> String {
    let (answer, silent) = (plain_answer(study, cohort), out_of_range(study, &cohort.overall.findings));
    if silent.is_empty() { answer } else { format!("{answer} Nothing can be said of {}.", list(silent)) }
}

fn plain_answer(study: &Study, cohort: &Cohort) -> String {
    let findings = &cohort.overall.findings;
    let data = format!("{} of {}", count(cohort.trials(), "trial"), cohort.who());
    let link = if study.design.is_bubbles() {
        "accuracy depends on where the bubbles fell"
    } else {
        "the answers depend on the noise"
    };
    let p = p_is(findings.verdict.p);
    if !findings.answers_vary {
        let what = if study.design.is_bubbles() {
            "accuracy never varies, other than with the bubble count"
        } else {
            "the answer never varies for a given signal"
        };
        return format!("No image can be made from {data}: {what}.");
    }
    if !findings.verdict.found_signal() {
        let detected = cohort.people.iter().filter(|person| person.summary.verdict.found_signal()).count();
        if is_beyond_chance(detected, cohort.people.len()) {
            return format!(
                "No evidence of a shared signal in {data} ({p}), yet {detected} of them show one of their own. Their images differ or cancel; check that keys were coded alike."
            );
        }
        return format!("No evidence of a signal: {data} do not show that {link} ({p}).");
    }
    let marked = || findings.maps.iter().filter(|map| map.tested.has_marks());
    let name = |map: &Map| match (study.category(map.category), band_number(map)) {
        (name, Some(band)) => Some(format!("{} in band {band}", name.unwrap_or("all trials"))),
        (name, None) => name.map(str::to_owned),
    };
    let names: Vec<_> = marked().filter_map(name).collect();
    let places = match marked().next() {
        None => "It is too weak or too spread out for any one place to be marked.".to_owned(),
        Some(_) if let Some(drawing) = study.design.drawing() => {
            let is_marked = |index: &usize| marked().any(|map| map.tested.significant[*index] != 0);
            let features = (0..drawing.variations().len())
                .filter(is_marked)
                .map(|index| drawing.variations()[index].feature.name());
            format!("Significant features: {}.", list(features))
        }
        Some(_) if !names.is_empty() => format!("Significant regions are marked for {}.", list(names)),
        Some(map) => {
            let found = regions(study.design.shape(), map.tested.tested_z(), &map.tested.significant).len();
            format!(
                "{} marked.",
                count(found, "significant region") + if found == 1 { " is" } else { " are" }
            )
        }
    };
    format!("There is evidence of a signal: in {data}, {link} ({p}). {places}")
}

pub(super) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort) -> Result<()> {
    let findings = &cohort.overall.findings;
    let found = findings.verdict.found_signal();
    page.add(Block::Verdict(headline(study, cohort), found));
    if let Some(examination) = cohort.examination.as_ref().filter(|_| findings.answers_vary) {
        page.text(super::templates::headline(&examination.everyone));
    }
    if cohort.source == Source::Simulated {
        page.text(super::SIMULATED);
    }
    if !findings.answers_vary {
        page.text("A classification image compares trials with different outcomes. Check how the answers were coded, or make the task harder.");
        return Ok(());
    }
    if !found {
        page.text("That does not show that nothing was used: more trials may find a weak signal. The maps below are on a fixed scale, and any pattern in them may be chance.");
    }
    if found && matches!(study.design.noise(), Noise::Gaussian(noise) if !noise.is_white()) {
        page.add(Block::Warning("This noise is not white, so the image is the template as seen through the noise. It lacks what the noise lacks, and a part can take the sign of a stronger neighbour.".to_owned()));
    }
    if study.design.stimuli().is_some_and(|stimuli| stimuli.schedule.methods.contains(&Method::Td)) {
        page.text("These maps and tests use only the trials whose bubbles were uniform whatever had been answered. TD's own trials are in the paper's analysis, below.");
    }
    if found && study.design.is_bubbles() && findings.maps.len() > 1 {
        page.text("Compare categories on their z maps. The estimates are sharper, but each is pulled a little towards what most categories share.");
    }
    if study.design.noise().bands() > 1 {
        page.text("Band 1 is the finest, and each further band lies an octave lower. A category's map is shown here only in the bands where it is marked; maps/ has all.");
    }
    // The map of all trials, where there is one, leads.
    let maps = findings
        .maps
        .iter()
        .filter(|map| map.category.is_none())
        .chain(findings.maps.iter().filter(|map| map.category.is_some()));
    for map in maps.filter(|map| map.band.is_none() || map.category.is_none() || map.tested.has_marks()) {
        if findings.maps.len() > 1 && (found || !cohort.truth.is_empty()) {
            page.add(Block::Subheading(map_name(study, map)));
        }
        Panel::new(study, cohort, map).describe(page, found)?;
    }
    Ok(())
}

/// The figures of one map.
struct Panel<'a> {
    study: &'a Study,
    cohort: &'a Cohort,
    map: &'a Map,
    stem: String,
}

impl<'a> Panel<'a> {
    fn new(study: &'a Study, cohort: &'a Cohort, map: &'a Map) -> Self {
        let category = map.category.map(|category| category_stems(study).swap_remove(category as usize));
        Self {
            study,
            cohort,
            map,
            stem: [Some(cohort.stem.clone()), category, band_number(map).map(|band| format!("band{band}"))]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("-"),
        }
    }

    fn figure<'b>(
        &self,
        title: &'b str,
        unit: &'b str,
        values: &'b [f32],
        paint: Paint<'b>,
    ) -> MapFigure<'b> {
        MapFigure { title, unit, shape: self.study.design.shape(), values, paint, limit: None, marks: None }
    }

    fn add(
        &self,
        page: &mut Page<'_>,
        name: &str,
        figure: MapFigure<'_>,
        caption: impl Into<String>,
    ) -> Result<()> {
        page.figure(&format!("{}-{name}", self.stem), &figure.svg(), caption)
    }

    fn describe(&self, page: &mut Page<'_>, found: bool) -> Result<()> {
        if let Some(drawing) = self.study.design.drawing() {
            return super::axes::describe_features(
                page,
                self.study,
                self.cohort,
                (self.map, &self.stem),
                drawing,
            );
        }
        // Outlines would hide the thin features that additive noise finds, so there they get a figure of their own.
        let outlines = self.study.design.is_bubbles() || self.study.design.shape().is_line();
        self.z_map(page, found, outlines)?;
        if let Some(estimate) = self.map.estimate.as_ref().filter(|_| self.map.tested.has_marks()) {
            let figure = self.figure(
                "The estimate",
                "visibility",
                estimate,
                self.cohort.backdrops.paint(self.map.category),
            );
            self.add(page, "estimate", figure, "The sparse regression: the best picture of what helps. It is not a test, and cannot show parts that harm.")?;
        }
        self.truth(page)?;
        if found {
            if !outlines {
                self.marks(page)?;
            }
            self.classic(page)?;
            self.look(page)?;
        }
        Ok(())
    }

    fn z_map(&self, page: &mut Page<'_>, found: bool, outlines: bool) -> Result<()> {
        let (tested, study) = (&self.map.tested, self.study);
        let title = map_name(study, self.map);
        let figure = MapFigure {
            limit: Some(tested.tested_z().iter().map(|z| z.abs()).fold(Z_LIMIT, f32::max)),
            marks: outlines.then_some(&tested.significant),
            ..self.figure(&title, "z", tested.tested_z(), self.cohort.backdrops.paint(self.map.category))
        };
        let is_line = study.design.shape().is_line();
        let answer = study.category(self.map.category.or(Some(0)).filter(|_| !study.design.is_bubbles()));
        let reading = match (found, answer, is_line) {
            (false, ..) => "Not a finding: the z map, for inspection only.".to_owned(),
            (_, None, false) => "Red: seeing this part made right answers more likely.".to_owned(),
            (_, None, true) => "Above zero: getting this part made right answers more likely.".to_owned(),
            (_, Some(answer), false) => {
                format!("Lighter noise in the red parts, and darker noise in the blue, led to “{answer}”.")
            }
            (_, Some(answer), true) => format!(
                "Higher noise where the curve is above zero, and lower where it is below, led to “{answer}”."
            ),
        };
        let marks = match (self.map.tested.has_marks(), outlines, is_line) {
            (false, ..) if let Some(problem) = range_problem(self.map) => {
                &format!(" Accuracy is {problem}, so a region may have been missed.")
            }
            (false, ..) => " No single place is significant.",
            (_, false, _) => "",
            (_, _, true) => " Shaded stretches are significant.",
            _ if tested.significant.contains(&-1) => " Outlined regions are significant (dashed: negative).",
            _ => " Outlined regions are significant.",
        };
        let smoothing = tested.smoothed.as_ref().filter(|smoothed| smoothed.sigma > 0.0);
        let smoothing = smoothing.map_or_else(String::new, |smoothed| {
            format!(" Smoothed with σ = {} (in {}s).", rounded(smoothed.sigma), sample_word(study))
        });
        self.add(page, "z", figure, format!("{reading}{marks}{smoothing}"))
    }

    fn marks(&self, page: &mut Page<'_>) -> Result<()> {
        if !self.map.tested.has_marks() {
            return Ok(());
        }
        let marks: Vec<f32> = self.map.tested.significant.iter().map(|&mark| f32::from(mark)).collect();
        let figure = self.figure(
            "Significant regions",
            "direction",
            &marks,
            self.cohort.backdrops.paint(self.map.category),
        );
        self.add(
            page,
            "significant",
            figure,
            "Where the z map is significant, with a family-wise error of 5%.",
        )
    }

    fn truth(&self, page: &mut Page<'_>) -> Result<()> {
        let Some(truth) = truth_of(self.study, &self.cohort.truth, self.map) else { return Ok(()) };
        let r = correlation(&truth, self.map.tested.tested_z());
        let figure =
            self.figure("The truth", "weight", &truth, self.cohort.backdrops.paint(self.map.category));
        self.add(
            page,
            "truth",
            figure,
            if truth.iter().all(|&weight| weight == 0.0) {
                "The model observers used nothing here.".to_owned()
            } else {
                format!("What the model observers really used. The z map correlates {r:.2} with it.")
            },
        )
    }

    fn classic(&self, page: &mut Page<'_>) -> Result<()> {
        let (unit, caption) = match (self.study.design.is_bubbles(), self.study.categories().len()) {
            (true, _) => (
                "visibility",
                "The mean mask of right answers less that of errors, with the bubble count removed.",
            ),
            (false, 2) => (
                "noise",
                "The mean noise of the first answer less that of the second, added over the categories shown. Not smoothed.",
            ),
            (false, _) => ("noise", "The mean noise of this answer less that of the others. Not smoothed."),
        };
        self.add(page, "average", self.figure("Classic image", unit, &self.map.average, Paint::Grey), caption)
    }

    /// The base as each of two answers would have it.
    fn look(&self, page: &mut Page<'_>) -> Result<()> {
        let (Some(base), [first, second], false) =
            (self.cohort.backdrops.common(), &self.study.categories()[..], self.study.design.is_bubbles())
        else {
            return Ok(());
        };
        for (name, sign, answer) in [("added", 1.0, first), ("subtracted", -1.0, second)] {
            let values: Vec<f32> = self.map.tested.tested_z().iter().map(|z| sign * z).collect();
            let caption =
                format!("The z map {name}, at an arbitrary strength: what tends to be called “{answer}”.");
            self.add(
                page,
                name,
                self.figure(&format!("Towards “{answer}”"), "", &values, Paint::AddedTo(base)),
                caption,
            )?;
        }
        Ok(())
    }
}
