//! The one thread that has the store. It takes all the requests that are waiting, commits their writes
//! together, and only then replies to them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use revcor_core::design::Trial;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::allowance::Allowance;
use super::batch::Batch;
use super::enrol::{Barred, enrol, is_full};
use super::home::Home;
use super::refusal::Refusal;
use super::runner::Runner;
use super::{Warnings, persist, view};
use crate::store::Store;
use crate::store::live::{KeyHash, Seat};
use crate::study::run::CONDITION;
use crate::{Result, Study};

/// At once, and each second.
const JOINS: (f64, f64) = (500.0, 5.0);
const REQUESTS_OF_ONE: (f64, f64) = (1000.0, 100.0);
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

pub(super) enum Ask {
    /// Whether there is room, which anyone may ask before they consent.
    Vacancy,
    Join(Joining),
    Brief,
    Sync(Batch),
    Stimulus(u32),
}

pub(super) enum Reply {
    Json(Value),
    Trial(Trial, OwnedSemaphorePermit),
}

type Outcome = std::result::Result<Reply, Refusal>;

pub(super) struct Job {
    key: KeyHash,
    ask: Ask,
    reply: oneshot::Sender<Outcome>,
}

/// The way to a desk. Its thread ends when the last of these is dropped.
#[derive(Clone)]
pub(super) struct Queue(mpsc::Sender<Job>);

impl Queue {
    pub fn new() -> (Self, mpsc::Receiver<Job>) {
        let (sender, receiver) = mpsc::channel(MOST_WAITING);
        (Self(sender), receiver)
    }

    pub async fn ask(&self, key: KeyHash, ask: Ask) -> Outcome {
        let (reply, replied) = oneshot::channel();
        self.0.send(Job { key, ask, reply }).await.map_err(|_| Refusal::Unavailable)?;
        replied.await.map_err(|_| Refusal::Unavailable)?
    }

    /// Waits for the desk's thread to fail.
    pub async fn closed(&self) {
        self.0.closed().await;
    }
}

struct Visitor<'a> {
    runner: Runner<'a>,
    requests: Allowance,
    images: Arc<Semaphore>,
}

struct Room<'a> {
    study: &'a Study,
    is_preview: bool,
    /// Whether a session has ended since the store's log was last folded in.
    has_finisher: bool,
    joins: Allowance,
    enquiries: Allowance,
    visitors: HashMap<i64, Visitor<'a>>,
}

/// Serves the jobs until no more can come. A preview has no `home`.
pub(super) fn run(
    study: &Study,
    store: &Store,
    home: Option<&Home>,
    mut jobs: mpsc::Receiver<Job>,
    warnings: &Warnings,
) {
    let mut room = Room {
        study,
        is_preview: home.is_none(),
        has_finisher: false,
        joins: Allowance::new(JOINS),
        enquiries: Allowance::new(JOINS),
        visitors: HashMap::new(),
    };
    let (mut waiting, mut swept) = (Vec::new(), Instant::now());
    let unavailable = |error| {
        warnings.raise(format!("{error} Until then, each participant's browser keeps their answers."));
        Refusal::Unavailable
    };
    while jobs.blocking_recv_many(&mut waiting, MOST_WAITING) > 0 {
        let (writes, reads): (Vec<Job>, Vec<Job>) = waiting.drain(..).partition(|job| match &job.ask {
            Ask::Join(_) => true,
            Ask::Sync(batch) => !batch.is_empty(),
            Ask::Vacancy | Ask::Brief | Ask::Stimulus(_) => false,
        });
        // Nobody may be waiting for a reply any more, which does not undo what was stored.
        for job in reads {
            let outcome = room.serve(store, &job).unwrap_or_else(|error| Err(unavailable(error)));
            drop(job.reply.send(outcome));
        }
        if !writes.is_empty() {
            let serve = || {
                home.map_or(Ok(()), Home::check)?;
                writes.iter().map(|job| room.serve(store, job)).collect::<Result<Vec<_>>>()
            };
            let outcomes = store.commit_together(serve).unwrap_or_else(|error| {
                for seat in writes.iter().filter_map(|job| store.seat_of_key(&job.key).ok()?) {
                    room.visitors.remove(&seat.id());
                }
                let refusal = unavailable(error);
                writes.iter().map(|_| Err(refusal)).collect()
            });
            writes.into_iter().zip(outcomes).for_each(|(job, outcome)| drop(job.reply.send(outcome)));
            if std::mem::take(&mut room.has_finisher) {
                // The answers are safe in the log either way.
                drop(store.fold_log());
            }
        }
        if swept.elapsed().as_secs() > IDLE_SECONDS {
            room.visitors.retain(|_, visitor| visitor.requests.idle_seconds() < IDLE_SECONDS);
            swept = Instant::now();
        }
    }
}

impl Room<'_> {
    fn serve(&mut self, store: &Store, job: &Job) -> Result<Outcome> {
        let seat = match (store.seat_of_key(&job.key)?, &job.ask) {
            (_, Ask::Vacancy) => {
                // Where that cannot be told, joining decides.
                let can_tell =
                    !self.study.settings.run.recruitment.resume_by_identifier && self.enquiries.take();
                let is_full = can_tell && is_full(self.study, store.turns(0)?.len());
                return Ok(Ok(Reply::Json(json!({ "is_full": is_full }))));
            }
            (Some(seat), Ask::Join(joining)) if seat.participant.name != joining.participant => {
                Err(Refusal::Malformed)
            }
            (Some(seat), _) => Ok(seat),
            (None, Ask::Join(_)) if !self.joins.take() => Err(Refusal::TooOften),
            (None, Ask::Join(joining)) => self.admit(store, &job.key, joining)?.map_err(Refusal::Barred),
            (None, _) => Err(Refusal::Closed),
        };
        let visitor = match seat.map(|seat| (self.visitors.entry(seat.id()), seat)) {
            Err(refusal) => return Ok(Err(refusal)),
            Ok((Entry::Occupied(entry), seat)) => {
                let visitor = entry.into_mut();
                persist::refresh(&mut visitor.runner, store, seat).map(|()| visitor)?
            }
            Ok((Entry::Vacant(entry), seat)) => entry.insert(Visitor {
                runner: persist::resume(self.study, store, seat)?,
                requests: Allowance::new(REQUESTS_OF_ONE),
                images: Arc::new(Semaphore::new(IMAGES_OF_ONE)),
            }),
        };
        let runner = &mut visitor.runner;
        Ok(match &job.ask {
            _ if !visitor.requests.take() => Err(Refusal::TooOften),
            Ask::Vacancy | Ask::Join(_) | Ask::Brief => Ok(Reply::Json(json!(view::brief(runner)))),
            Ask::Sync(batch) => {
                let receipts = batch.deliver(store, runner)?;
                self.has_finisher |= !batch.is_empty() && runner.passed().is_some();
                Ok(Reply::Json(json!(view::state(runner, receipts, persist::now()))))
            }
            Ask::Stimulus(number) => {
                let pending = runner
                    .offered(persist::now())
                    .find(|pending| pending.number == *number)
                    .ok_or(Refusal::NotFound);
                let permit = visitor.images.clone().try_acquire_owned().map_err(|_| Refusal::TooOften);
                pending.and_then(|pending| Ok(Reply::Trial(pending.trial.clone(), permit?)))
            }
        })
    }

    /// Gives a new key its seat.
    fn admit(
        &self,
        store: &Store,
        key: &KeyHash,
        joining: &Joining,
    ) -> Result<std::result::Result<Seat, Barred>> {
        let (recruitment, name) = (&self.study.settings.run.recruitment, joining.participant.as_str());
        let kept = recruitment.kept().into_iter().filter_map(|name| {
            Some((name.to_owned(), joining.link.get(name)?.chars().take(LONGEST_KEPT_VALUE).collect()))
        });
        let asked = match joining.link.get(CONDITION).map(String::as_str) {
            asked if self.is_preview => asked,
            asked => recruitment.condition_from_link.then(|| asked.unwrap_or_default()),
        };
        let seat = match store.seat_named(name)?.filter(|_| recruitment.resume_by_identifier) {
            Some(seat) => Ok(seat),
            None => enrol(self.study, store, (name, kept.collect()), asked)?,
        };
        seat.iter().try_for_each(|seat| store.add_key(seat, key)).map(|()| seat)
    }
}
