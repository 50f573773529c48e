//! All that the page is told, in the shapes of `web/participant/types.js`. None of it depends on a trial's
//! signal or right answer until that trial has been answered.

use serde_json::{Value, json};

use super::course::{Course, Pause, Pending, Receipt, now};
use super::painter::Painter;
use super::secrets::digest;
use crate::Study;
use crate::files::in_address;
use crate::store::live::Seat;
use crate::study::run::{CONDITION, Question, When};
use crate::study::settings::Feedback;

const USUAL_FIXATION_MS: u32 = 250;

/// Keeps studies apart in a browser that meets several at one address.
pub(super) fn study_id(study: &Study) -> String {
    digest(&[b"study", &study.settings.seed.to_le_bytes()])
}

pub(super) fn outline(study: &Study, painter: &Painter, is_preview: bool) -> Value {
    let (run, display) = (&study.settings.run, &study.settings.display);
    let (recruitment, calibration) = (&run.recruitment, &run.calibration);
    let mut texts = run.texts();
    let practice = study.settings.task.practice.unwrap_or(0).to_string();
    texts.entry("practice".to_owned()).and_modify(|text| *text = text.replace("{count}", &practice));
    let viewing = json!({
        "pixels_per_degree": display.pixels_per_degree,
        "distance_cm": display.distance_cm,
        "pixels_per_cm": calibration.pixels_per_cm,
    });
    json!({
        "id": study_id(study),
        "language": run.language.as_deref().unwrap_or("en"),
        "is_preview": is_preview,
        "texts": texts,
        "identifier": recruitment.identifier,
        "parameters": recruitment.parameters(),
        "keep": ([recruitment.kept(), vec![CONDITION]].concat()),
        "declined_url": recruitment.declined_url,
        "size": [painter.size.width(), painter.size.height()],
        "images": painter.images,
        "sample": sample(study),
        "background": painter.shown_level(run.background.unwrap_or(128)),
        "has_mark": display.fixation.is_some_and(|fixation| fixation != Default::default()),
        "duration_ms": display.duration_ms,
        "fixation_ms": run.fixation_ms.unwrap_or(USUAL_FIXATION_MS),
        "zoom": run.zoom,
        "fullscreen": run.fullscreen,
        "viewing": calibration.has_size().then_some(viewing),
    })
}

/// A trial's texts that take as much room as any condition's, and do not tell what the others are asked.
fn sample(study: &Study) -> Value {
    let conditions = study.settings.run.conditions.iter().map(Some).chain([None]);
    let room = |condition| {
        let labels =
            study.offers(condition, false).into_iter().flat_map(|offer| [Some(offer.label), offer.note]);
        labels.flatten().chain([study.question(condition)]).map(|text| text.chars().count()).sum::<usize>()
    };
    let largest =
        conditions.take(study.settings.run.conditions.len().max(1)).max_by_key(|&own| room(own)).flatten();
    let blank = |text: &str| text.replace(|letter: char| letter.is_ascii_alphabetic(), "n");
    let mut options = study.offers(largest, false);
    for offer in &mut options {
        (offer.label, offer.note) = (blank(&offer.label), offer.note.as_deref().map(blank));
    }
    json!({ "question": blank(&study.question(largest)), "options": options })
}

pub(super) fn brief(course: &Course<'_>) -> Value {
    let (study, seat, run) = (course.study, &course.seat, &course.study.settings.run);
    let condition = run.condition(seat.condition.as_deref());
    // The order of the methods turns over first, so that the two are crossed.
    let methods = study.design.stimuli().map_or(1, |stimuli| stimuli.schedule.methods.len());
    let offers = study.offers(condition, study.swaps_sides() && seat.ordinal / methods % 2 == 1);
    json!({
        "participant": seat.participant.name,
        "instructions": study.instructions(condition, &offers),
        "question": study.question(condition),
        "options": offers,
        "before": course.open_questions(When::Before),
        "after": course.open_questions(When::After),
    })
}

pub(super) fn state(course: &Course<'_>, mut receipts: Vec<Receipt>) -> Value {
    for receipt in &mut receipts {
        receipt.correct = receipt.correct.filter(|_| course.feedback(receipt.trial) != Feedback::None);
    }
    let trial = |pending: &Pending| {
        let feedback = course.feedback(pending.number);
        json!({ "trial": pending.number, "tag": course.tag(pending), "pause": pending.pause, "feedback": feedback })
    };
    let trials: Vec<Value> = course.offered().map(trial).collect();
    let status = match course.passed() {
        Some(true) => "finished",
        Some(false) => "failed",
        None if trials.is_empty() => "resting",
        None => "running",
    };
    json!({
        "receipts": receipts,
        "status": status,
        "answered": course.seat.participant.trials,
        "total": course.total,
        "trials": trials,
        "questions": if status == "finished" { course.open_questions(When::After) } else { Vec::new() },
        "rest_hours": course.rest_left().max(0.0),
        "completion": completion(course),
    })
}

fn completion(course: &Course<'_>) -> Option<Value> {
    let recruitment = &course.study.settings.run.recruitment;
    let (code, url) = match course.passed()? {
        true if !course.open_questions(When::After).is_empty() => return None,
        true => (&recruitment.completion_code, &recruitment.completion_url),
        false => (&recruitment.failed_code, &recruitment.failed_url),
    };
    let name = in_address(course.seat.participant.name.as_bytes()).replace('.', "%2E");
    Some(json!({ "code": code, "url": url.as_ref().map(|url| url.replace("{participant}", &name)) }))
}

pub(super) fn open_questions<'a>(study: &'a Study, seat: &Seat, when: When) -> Vec<&'a Question> {
    let questions = study.settings.run.questions.iter().filter(|question| question.when == when);
    questions.filter(|question| !seat.participant.attributes.contains_key(&question.name)).collect()
}

impl Course<'_> {
    fn open_questions(&self, when: When) -> Vec<&Question> {
        open_questions(self.study, &self.seat, when)
    }

    fn feedback(&self, number: u32) -> Feedback {
        let settings = &self.study.settings;
        match self.since_practice(number) {
            _ if self.study.design.signals().is_empty() => Feedback::None,
            Some(_) => settings.display.feedback.unwrap_or(Feedback::None),
            None => settings.run.practice_feedback.or(settings.display.feedback).unwrap_or(Feedback::Visual),
        }
    }

    /// The hours until a sitting may follow the last answer.
    fn rest_left(&self) -> f64 {
        self.study.settings.run.rest_hours.unwrap_or(0.0) - (now() - self.seat.seen) as f64 / 3600.0
    }

    /// The trials that the page may have. Those of the next sitting wait for the rest to pass.
    pub(super) fn offered(&self) -> impl Iterator<Item = &Pending> {
        let must_rest = self.study.settings.run.rest_hours.is_some_and(|hours| hours > 0.0);
        let is_open = move |&(index, pending): &(usize, &Pending)| {
            !must_rest || pending.pause != Some(Pause::SittingOver) || (index == 0 && self.rest_left() <= 0.0)
        };
        self.pending.iter().enumerate().take_while(is_open).map(|(_, pending)| pending)
    }
}
