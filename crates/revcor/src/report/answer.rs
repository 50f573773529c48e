//! The opening of the report: whether there is evidence of anything, and the image.

use revcor_core::analysis::Map;
use revcor_core::correlation;
use revcor_core::design::Method;
use revcor_core::infer::{ALPHA, regions};
use revcor_core::noise::Noise;

use super::looks::{look, usual_limit};
use super::page::{Block, Page};
use super::{map_name, sample_word};
use crate::figure::{MapFigure, Paint};
use crate::results::cohort::{Cohort, truth_of};
use crate::results::entries::{out_of_range, range_problem};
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
    let (answer, silent) = (plain_answer(study, cohort), out_of_range(study, &cohort.everyone.findings));
    if silent.is_empty() { answer } else { format!("{answer} Nothing can be said of {}.", list(silent)) }
}

fn plain_answer(study: &Study, cohort: &Cohort) -> String {
    let findings = &cohort.everyone.findings;
    let data = format!("{} of {}", count(cohort.trials(), "trial"), cohort.who());
    let outcome = match (&cohort.number, study.design.is_bubbles()) {
        (Some(number), _) => format!("the {number} depends"),
        (_, true) => "accuracy depends".to_owned(),
        (_, false) => "the answers depend".to_owned(),
    };
    let link = format!(
        "{outcome} on {}",
        if study.design.is_bubbles() { "where the bubbles fell" } else { "the noise" }
    );
    let p = p_is(findings.verdict.p);
    if !findings.answers_vary {
        let what = if study.design.is_bubbles() {
            "accuracy never varies, other than with the bubble count"
        } else if study.is_two_image() {
            "everyone kept to one key throughout"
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
    let across = match cohort.across_people {
        Some(p) if p <= ALPHA => format!(" It holds across people ({}).", p_is(p)),
        Some(p) => format!(" It is not shown to hold across people ({}).", p_is(p)),
        None => String::new(),
    };
    format!("There is evidence of a signal: in {data}, {link} ({p}).{across} {places}")
}

pub(super) fn describe(page: &mut Page<'_>, study: &Study, cohort: &Cohort) -> Result<()> {
    let findings = &cohort.everyone.findings;
    let found = findings.verdict.found_signal();
    page.add(Block::Verdict(headline(study, cohort), found));
    if let Some(comparison) = &cohort.comparison {
        page.add(Block::Verdict(super::groups::headline(comparison), comparison.p() <= ALPHA));
    }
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
        page.text("That does not show that nothing was used: more trials may find a weak signal. No estimate is shown, because its prior would draw shapes from pure noise. The maps below are on a fixed scale, and any pattern in them may be chance.");
    }
    if found && matches!(study.design.noise(), Noise::Gaussian(noise) if !noise.is_white()) {
        page.add(Block::Text("This noise is not white, so the z map and the classic image show the template as seen through it: a part can take the sign of a stronger neighbour. The estimate undoes that, but still lacks what the noise lacks.".to_owned()));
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
    if study.design.has_patches() {
        let folder = if cohort.source == Source::Simulated { "rcicr-simulated" } else { "rcicr" };
        page.text(format!("rcicr's own images, for each person and for everyone, are in {folder}/. They look like a result whether or not there is one."));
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
            stem: [
                Some(cohort.everyone.stem.clone()),
                category,
                band_number(map).map(|band| format!("band{band}")),
            ]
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
        let outlines = self.study.design.is_bubbles()
            || self.study.design.shape().is_line()
            || self.study.is_two_image();
        if found {
            self.looks(page)?;
        }
        self.z_map(page, found, outlines)?;
        self.estimate(page)?;
        self.truth(page)?;
        if found {
            if !outlines {
                self.marks(page)?;
            }
            self.classic(page)?;
        }
        Ok(())
    }

    fn estimate(&self, page: &mut Page<'_>) -> Result<()> {
        let is_bubbles = self.study.design.is_bubbles();
        let Some(estimate) =
            self.map.estimate.as_ref().filter(|_| !is_bubbles || self.map.tested.has_marks())
        else {
            return Ok(());
        };
        let (unit, caption) = if is_bubbles {
            (
                "visibility",
                "The sparse regression: the best picture of what helps. It is not a test, and cannot show parts that harm.",
            )
        } else {
            ("weight", "The best estimate of the template, in arbitrary units. It is not a test.")
        };
        self.add(
            page,
            "estimate",
            self.figure("The estimate", unit, estimate, self.cohort.backdrops.paint(self.map.category)),
            caption,
        )
    }

    fn z_map(&self, page: &mut Page<'_>, found: bool, outlines: bool) -> Result<()> {
        let (tested, study) = (&self.map.tested, self.study);
        let title = self
            .cohort
            .number
            .clone()
            .filter(|_| !study.design.is_bubbles())
            .unwrap_or_else(|| map_name(study, self.map));
        let figure = MapFigure {
            limit: Some(tested.tested_z().iter().map(|z| z.abs()).fold(Z_LIMIT, f32::max)),
            marks: outlines.then_some(&tested.significant),
            ..self.figure(&title, "z", tested.tested_z(), self.cohort.backdrops.paint(self.map.category))
        };
        let is_line = study.design.shape().is_line();
        let answer = study.category(self.map.category.or(Some(0)).filter(|_| !study.design.is_bubbles()));
        let reading = match (found, answer, is_line) {
            (false, ..) => "Not a finding: the z map, for inspection only.".to_owned(),
            _ if let Some(number) = &self.cohort.number => {
                let (place, cause) = (
                    if is_line { "Above zero" } else { "Red" },
                    if study.design.is_bubbles() { "seeing this part" } else { "higher noise here" },
                );
                format!("{place}: {cause} raised the {number}.")
            }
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
        let rim = if found && study.design.has_patches() {
            " The map is band-passed, so a strong region can have a rim of the other sign."
        } else {
            ""
        };
        self.add(page, "z", figure, format!("{reading}{marks}{smoothing}{rim}"))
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
        let estimate =
            self.map.estimate.as_ref().filter(|_| self.cohort.everyone.findings.verdict.found_signal());
        let estimate = estimate.map_or_else(String::new, |estimate| {
            format!(", and the estimate {:.2}", correlation(&truth, estimate))
        });
        let figure =
            self.figure("The truth", "weight", &truth, self.cohort.backdrops.paint(self.map.category));
        self.add(
            page,
            "truth",
            figure,
            if truth.iter().all(|&weight| weight == 0.0) {
                "The model observers used nothing here.".to_owned()
            } else {
                format!(
                    "What the model observers really used. The z map correlates {r:.2} with it{estimate}."
                )
            },
        )
    }

    fn classic(&self, page: &mut Page<'_>) -> Result<()> {
        let (unit, caption) = match (self.study.design.is_bubbles(), self.study.categories().len()) {
            (is_bubbles, _) if self.cohort.number.is_some() => (
                if is_bubbles { "visibility" } else { "noise" },
                "The slope of each sample on the response. Not smoothed.",
            ),
            _ if self.study.is_two_image() => (
                "noise",
                "The mean of the participants' images, with every answer counted as it is. Not smoothed.",
            ),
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
    fn looks(&self, page: &mut Page<'_>) -> Result<()> {
        let is_choice = !self.study.design.is_bubbles() && self.cohort.number.is_none();
        let (Some(base), [first, second], true) =
            (self.cohort.backdrops.common(), &self.study.categories()[..], is_choice)
        else {
            return Ok(());
        };
        let images = [
            ("", "estimate", self.map.estimate.as_ref()),
            ("plain-", "plain image", self.cohort.everyone.plain.as_ref()),
        ];
        for (prefix, kind, image) in images {
            for (name, sign, answer) in [("added", 1.0, first), ("subtracted", -1.0, second)] {
                let Some(image) = image else { continue };
                let svg = look(
                    self.study,
                    Some(base),
                    &format!("“{answer}”: {kind}"),
                    (image, sign),
                    usual_limit([image]),
                );
                let bias = if prefix.is_empty() {
                    ""
                } else {
                    " It has no prior, and any bias for a key is taken out."
                };
                page.figure(
                    &format!("{}-{prefix}{name}", self.stem),
                    &svg,
                    format!("The base with the {kind} {name}, at an arbitrary strength.{bias}"),
                )?;
            }
        }
        if self.study.is_two_image() {
            page.new_row();
        }
        Ok(())
    }
}
