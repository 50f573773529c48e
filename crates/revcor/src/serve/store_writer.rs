//! The one thread that has the store. It takes all the requests that are waiting, commits their writes
//! together, and only then replies to them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use revcor_core::Trial;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::enrol::{Barred, enrol, is_full};
use super::rate_limit::{Rate, RateLimit};
use super::refusal::Refusal;
use super::runner::Runner;
use super::store_file::StoreFile;
use super::submission::Submission;
use super::warnings::Warnings;
use super::{persist, view};
use crate::store::{Enrolment, KeyHash, Store};
use crate::study::CONDITION;
use crate::{Result, Study};

const JOINS: Rate = Rate { most: 500.0, per_second: 5.0 };
const REQUESTS_OF_ONE: Rate = Rate { most: 1000.0, per_second: 100.0 };
/// A participant's images that are being made or sent, which bounds the memory that one can hold.
const IMAGES_OF_ONE: usize = 8;
const MOST_WAITING: usize = 256;
/// A session that nobody asks about is forgotten, and replayed if they come back.
const IDLE_SECONDS: u64 = 600;
const LONGEST_KEPT_VALUE: usize = 200;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Joining {
    participant: String,
    /// The other parts of their link.
    #[serde(default)]
    link: BTreeMap<String, String>,
}

pub(super) enum ParticipantRequest {
    /// Whether there is room, which anyone may ask before they consent.
    Vacancy,
    Join(Joining),
    Brief,
    Sync(Submission),
    Stimulus(u32),
}

pub(super) enum WriterReply {
    Json(Value),
    Trial(Trial, OwnedSemaphorePermit),
}

type Outcome = std::result::Result<WriterReply, Refusal>;

pub(super) struct QueuedRequest {
    key: KeyHash,
    ask: ParticipantRequest,
    reply: oneshot::Sender<Outcome>,
}

/// The way to a store writer. Its thread ends when the last of these is dropped.
#[derive(Clone)]
pub(super) struct Queue(mpsc::Sender<QueuedRequest>);

impl Queue {
    pub fn new() -> (Self, mpsc::Receiver<QueuedRequest>) {
        let (sender, receiver) = mpsc::channel(MOST_WAITING);
        (Self(sender), receiver)
    }

    pub async fn ask(&self, key: KeyHash, ask: ParticipantRequest) -> Outcome {
        let (reply, replied) = oneshot::channel();
        self.0.send(QueuedRequest { key, ask, reply }).await.map_err(|_| Refusal::Unavailable)?;
        replied.await.map_err(|_| Refusal::Unavailable)?
    }

    /// Waits for the store writer's thread to fail.
    pub async fn closed(&self) {
        self.0.closed().await;
    }
}

struct ActiveParticipant<'a> {
    runner: Runner<'a>,
    requests: RateLimit,
    images: Arc<Semaphore>,
}

struct StoreWriter<'a> {
    study: &'a Study,
    is_preview: bool,
    /// Whether a session has ended since the store's log was last folded in.
    has_finisher: bool,
    joins: RateLimit,
    enquiries: RateLimit,
    participants: HashMap<i64, ActiveParticipant<'a>>,
}

/// Serves the jobs until no more can come. A preview has no `store_file`.
pub(super) fn run(
    study: &Study,
    store: &Store,
    store_file: Option<&StoreFile>,
    mut jobs: mpsc::Receiver<QueuedRequest>,
    warnings: &Warnings,
) {
    let mut writer = StoreWriter {
        study,
        is_preview: store_file.is_none(),
        has_finisher: false,
        joins: RateLimit::new(JOINS),
        enquiries: RateLimit::new(JOINS),
        participants: HashMap::new(),
    };
    let (mut waiting, mut swept) = (Vec::new(), Instant::now());
    let unavailable = |error| {
        warnings.raise(format!("{error} Until then, each participant's browser keeps their answers."));
        Refusal::Unavailable
    };
    while jobs.blocking_recv_many(&mut waiting, MOST_WAITING) > 0 {
        let (writes, reads): (Vec<QueuedRequest>, Vec<QueuedRequest>) =
            waiting.drain(..).partition(|job| match &job.ask {
                ParticipantRequest::Join(_) => true,
                ParticipantRequest::Sync(submission) => !submission.is_empty(),
                ParticipantRequest::Vacancy | ParticipantRequest::Brief | ParticipantRequest::Stimulus(_) => {
                    false
                }
            });
        // Nobody may be waiting for a reply any more, which does not undo what was stored.
        for job in reads {
            let outcome = writer.serve(store, &job).unwrap_or_else(|error| Err(unavailable(error)));
            drop(job.reply.send(outcome));
        }
        if !writes.is_empty() {
            let serve = || {
                store_file.map_or(Ok(()), StoreFile::check)?;
                writes.iter().map(|job| writer.serve(store, job)).collect::<Result<Vec<_>>>()
            };
            let outcomes = store.commit_together(serve).unwrap_or_else(|error| {
                for enrolment in writes.iter().filter_map(|job| store.enrolment_of_key(&job.key).ok()?) {
                    writer.participants.remove(&enrolment.id());
                }
                let refusal = unavailable(error);
                writes.iter().map(|_| Err(refusal)).collect()
            });
            writes.into_iter().zip(outcomes).for_each(|(job, outcome)| drop(job.reply.send(outcome)));
            if std::mem::take(&mut writer.has_finisher) {
                // The answers are safe in the log either way.
                drop(store.fold_log());
            }
        }
        if swept.elapsed().as_secs() > IDLE_SECONDS {
            writer.participants.retain(|_, participant| participant.requests.idle_seconds() < IDLE_SECONDS);
            swept = Instant::now();
        }
    }
}

impl StoreWriter<'_> {
    fn serve(&mut self, store: &Store, job: &QueuedRequest) -> Result<Outcome> {
        let enrolment = match (store.enrolment_of_key(&job.key)?, &job.ask) {
            (_, ParticipantRequest::Vacancy) => {
                // Where that cannot be told, joining decides.
                let can_tell =
                    !self.study.settings.run.recruitment.resume_by_identifier && self.enquiries.take();
                let is_full = can_tell && is_full(self.study, store.turns(0)?.len());
                return Ok(Ok(WriterReply::Json(json!({ "is_full": is_full }))));
            }
            (Some(enrolment), ParticipantRequest::Join(joining))
                if enrolment.participant.name != joining.participant =>
            {
                Err(Refusal::Malformed)
            }
            (Some(enrolment), _) => Ok(enrolment),
            (None, ParticipantRequest::Join(_)) if !self.joins.take() => Err(Refusal::TooOften),
            (None, ParticipantRequest::Join(joining)) => {
                self.admit(store, &job.key, joining)?.map_err(Refusal::Barred)
            }
            (None, _) => Err(Refusal::Closed),
        };
        let participant =
            match enrolment.map(|enrolment| (self.participants.entry(enrolment.id()), enrolment)) {
                Err(refusal) => return Ok(Err(refusal)),
                Ok((Entry::Occupied(entry), enrolment)) => {
                    let participant = entry.into_mut();
                    persist::refresh(&mut participant.runner, store, enrolment).map(|()| participant)?
                }
                Ok((Entry::Vacant(entry), enrolment)) => entry.insert(ActiveParticipant {
                    runner: persist::resume(self.study, store, enrolment)?,
                    requests: RateLimit::new(REQUESTS_OF_ONE),
                    images: Arc::new(Semaphore::new(IMAGES_OF_ONE)),
                }),
            };
        let runner = &mut participant.runner;
        Ok(match &job.ask {
            _ if !participant.requests.take() => Err(Refusal::TooOften),
            ParticipantRequest::Vacancy | ParticipantRequest::Join(_) | ParticipantRequest::Brief => {
                Ok(WriterReply::Json(view::brief(runner)))
            }
            ParticipantRequest::Sync(submission) => {
                let receipts = submission.deliver(store, runner)?;
                self.has_finisher |= !submission.is_empty() && runner.passed().is_some();
                Ok(WriterReply::Json(view::state(runner, receipts, persist::now())))
            }
            ParticipantRequest::Stimulus(number) => {
                let pending = runner
                    .offered(persist::now())
                    .find(|pending| pending.number == *number)
                    .ok_or(Refusal::NotFound);
                let permit = participant.images.clone().try_acquire_owned().map_err(|_| Refusal::TooOften);
                pending.and_then(|pending| Ok(WriterReply::Trial(pending.trial.clone(), permit?)))
            }
        })
    }

    /// Gives a new key its enrolment.
    fn admit(
        &self,
        store: &Store,
        key: &KeyHash,
        joining: &Joining,
    ) -> Result<std::result::Result<Enrolment, Barred>> {
        let (recruitment, name) = (&self.study.settings.run.recruitment, joining.participant.as_str());
        let kept = recruitment.kept().into_iter().filter_map(|name| {
            Some((name.to_owned(), joining.link.get(name)?.chars().take(LONGEST_KEPT_VALUE).collect()))
        });
        let asked = match joining.link.get(CONDITION).map(String::as_str) {
            asked if self.is_preview => asked,
            asked => recruitment.condition_from_link.then(|| asked.unwrap_or_default()),
        };
        let enrolment = match store.enrolment_named(name)?.filter(|_| recruitment.resume_by_identifier) {
            Some(enrolment) => Ok(enrolment),
            None => enrol(self.study, store, name, kept.collect(), asked)?,
        };
        enrolment.iter().try_for_each(|enrolment| store.add_key(enrolment, key)).map(|()| enrolment)
    }
}
