//! All that the page is told, in the shapes of `web/participant/types.js`. None of it depends on a trial's
//! signal or right answer until that trial has been answered.

use std::collections::BTreeMap;

use serde::Serialize;

use super::encoder::StimulusEncoder;
use super::runner::{Pause, Pending, Receipt, Runner};
use super::secrets::digest;
use crate::Study;
use crate::files::in_address;
use crate::study::run::Feedback;
use crate::study::run::options::Offer;
use crate::study::run::{CONDITION, Identifier, Question, When};

const USUAL_FIXATION_MS: u32 = 250;

/// What anyone may know of the study, before they join.
#[derive(Serialize)]
pub(super) struct StudyOutline<'a> {
    id: String,
    language: &'a str,
    is_preview: bool,
    texts: BTreeMap<String, String>,
    identifier: Identifier,
    parameters: Vec<&'a str>,
    keep: Vec<&'a str>,
    declined_url: Option<&'a str>,
    size: [usize; 2],
    images: usize,
    sample: TrialTexts,
    background: u8,
    has_mark: bool,
    duration_ms: Option<u32>,
    fixation_ms: u32,
    zoom: Option<u32>,
    fullscreen: bool,
    viewing: Option<Viewing>,
}

#[derive(Serialize)]
struct Viewing {
    pixels_per_degree: Option<f64>,
    distance_cm: Option<f64>,
    pixels_per_cm: Option<f64>,
}

#[derive(Serialize)]
struct TrialTexts {
    question: String,
    options: Vec<Offer>,
}

/// What one participant is told and asked.
#[derive(Serialize)]
pub(super) struct Brief<'a> {
    participant: &'a str,
    instructions: String,
    #[serde(flatten)]
    texts: TrialTexts,
    before: Vec<&'a Question>,
    after: Vec<&'a Question>,
}

/// How far a participant is, and the trials that they may do next.
#[derive(Serialize)]
pub(super) struct RunState<'a> {
    receipts: Vec<Receipt>,
    status: Status,
    answered: usize,
    total: usize,
    trials: Vec<OfferedTrial>,
    questions: Vec<&'a Question>,
    rest_hours: f64,
    completion: Option<Completion<'a>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Running,
    Resting,
    Finished,
    Failed,
}

#[derive(Serialize)]
struct OfferedTrial {
    trial: u32,
    tag: String,
    pause: Option<Pause>,
    feedback: Feedback,
}

#[derive(Serialize)]
struct Completion<'a> {
    code: Option<&'a str>,
    url: Option<String>,
}

/// Keeps studies apart in a browser that meets several at one address.
pub(super) fn study_id(study: &Study) -> String {
    digest(&[b"study", &study.settings.seed.to_le_bytes()])
}

pub(super) fn outline<'a>(study: &'a Study, encoder: &StimulusEncoder, is_preview: bool) -> StudyOutline<'a> {
    let (run, display) = (&study.settings.run, &study.settings.display);
    let (recruitment, calibration) = (&run.recruitment, &run.calibration);
    let mut texts = run.texts();
    let practice = study.settings.task.practice.unwrap_or(0).to_string();
    texts.entry("practice".to_owned()).and_modify(|text| *text = text.replace("{count}", &practice));
    let viewing = Viewing {
        pixels_per_degree: display.pixels_per_degree,
        distance_cm: display.distance_cm,
        pixels_per_cm: calibration.pixels_per_cm,
    };
    StudyOutline {
        id: study_id(study),
        language: run.language.as_deref().unwrap_or("en"),
        is_preview,
        texts,
        identifier: recruitment.identifier,
        parameters: recruitment.parameters(),
        keep: [recruitment.kept(), vec![CONDITION]].concat(),
        declined_url: recruitment.declined_url.as_deref(),
        size: [encoder.size.width(), encoder.size.height()],
        images: encoder.images,
        sample: sample(study),
        background: encoder.shown_level(run.background.unwrap_or(128)),
        has_mark: display.fixation.is_some_and(|fixation| fixation != Default::default()),
        duration_ms: display.duration_ms,
        fixation_ms: run.fixation_ms.unwrap_or(USUAL_FIXATION_MS),
        zoom: run.zoom,
        fullscreen: run.fullscreen,
        viewing: calibration.has_size().then_some(viewing),
    }
}

/// A trial's texts that take as much room as any condition's, and do not tell what the others are asked.
fn sample(study: &Study) -> TrialTexts {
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
    TrialTexts { question: blank(&study.question(largest)), options }
}

pub(super) fn brief<'a>(runner: &'a Runner<'_>) -> Brief<'a> {
    let (study, enrolment, run) = (runner.study, &runner.enrolment, &runner.study.settings.run);
    let condition = run.condition(enrolment.condition.as_deref());
    // The order of the methods turns over first, so that the two are crossed.
    let methods = study.design.stimuli().map_or(1, |stimuli| stimuli.schedule.methods.len());
    let offers = study.offers(condition, study.swaps_sides() && enrolment.ordinal / methods % 2 == 1);
    Brief {
        participant: &enrolment.participant.name,
        instructions: study.instructions(condition, &offers),
        texts: TrialTexts { question: study.question(condition), options: offers },
        before: runner.open_questions(When::Before),
        after: runner.open_questions(When::After),
    }
}

pub(super) fn state<'a>(runner: &'a Runner<'_>, mut receipts: Vec<Receipt>, now: i64) -> RunState<'a> {
    for receipt in &mut receipts {
        receipt.correct = receipt.correct.filter(|_| runner.feedback(receipt.trial) != Feedback::None);
    }
    let trial = |pending: &Pending| {
        let feedback = runner.feedback(pending.number);
        OfferedTrial { trial: pending.number, tag: runner.tag(pending), pause: pending.pause, feedback }
    };
    let trials: Vec<_> = runner.offered(now).map(trial).collect();
    let status = match runner.passed() {
        Some(true) => Status::Finished,
        Some(false) => Status::Failed,
        None if trials.is_empty() => Status::Resting,
        None => Status::Running,
    };
    RunState {
        receipts,
        status,
        answered: runner.enrolment.participant.trials,
        total: runner.total,
        trials,
        questions: if status == Status::Finished { runner.open_questions(When::After) } else { Vec::new() },
        rest_hours: runner.rest_left(now).max(0.0),
        completion: completion(runner),
    }
}

fn completion<'a>(runner: &Runner<'a>) -> Option<Completion<'a>> {
    let recruitment = &runner.study.settings.run.recruitment;
    let (code, url) = match runner.passed()? {
        true if !runner.open_questions(When::After).is_empty() => return None,
        true => (&recruitment.completion_code, &recruitment.completion_url),
        false => (&recruitment.failed_code, &recruitment.failed_url),
    };
    let name = in_address(runner.enrolment.participant.name.as_bytes()).replace('.', "%2E");
    Some(Completion {
        code: code.as_deref(),
        url: url.as_ref().map(|url| url.replace("{participant}", &name)),
    })
}
