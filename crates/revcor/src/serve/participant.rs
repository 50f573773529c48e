//! The participants' side of the server.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::batch::Batch;
use super::desk::{Ask, Joining, Queue, Reply};
use super::gate::{Bearer, Limited};
use super::painter::Painter;
use super::refusal::Refusal;
use super::{pages, view};
use crate::Study;
use crate::store::live::KeyHash;

type Outcome = Result<Response, Refusal>;

struct Side {
    study: Arc<Study>,
    queue: Queue,
    painter: Painter,
    /// One for each core, so that memory does not grow with the number of people who wait for an image.
    easels: Arc<Semaphore>,
}

/// An image that counts against its participant until it has been sent.
struct Counted {
    png: Vec<u8>,
    _permit: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.png
    }
}

fn png(bytes: Bytes) -> Response {
    ([(header::CONTENT_TYPE, "image/png")], bytes).into_response()
}

pub(super) fn router(study: &Arc<Study>, queue: Queue, is_preview: bool) -> crate::Result<Router> {
    let painter = Painter::new(study.clone())?;
    let (outline, blank) =
        (Json(serde_json::json!(view::outline(study, &painter, is_preview))), Bytes::from(painter.blank()?));
    let easels = Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from)));
    let api = Router::new()
        .route("/api/study", get(async move || outline))
        .route("/api/blank", get(async move || png(blank)))
        .route("/api/vacancy", get(vacancy))
        .route("/api/join", post(join))
        .route("/api/brief", get(brief))
        .route("/api/sync", post(sync))
        .route("/api/stimulus/{trial}", get(stimulus))
        .with_state(Arc::new(Side { study: study.clone(), queue, painter, easels }));
    Ok(pages::router(pages::PARTICIPANT).merge(api))
}

async fn vacancy(State(side): State<Arc<Side>>) -> Outcome {
    respond(side, KeyHash::default(), Ask::Vacancy).await
}

async fn join(
    State(side): State<Arc<Side>>,
    Bearer(key): Bearer,
    Limited(joining): Limited<Joining>,
) -> Outcome {
    respond(side, key, Ask::Join(joining)).await
}

async fn brief(State(side): State<Arc<Side>>, Bearer(key): Bearer) -> Outcome {
    respond(side, key, Ask::Brief).await
}

async fn sync(State(side): State<Arc<Side>>, Bearer(key): Bearer, Limited(batch): Limited<Batch>) -> Outcome {
    batch.check(&side.study).map_err(|_| Refusal::Malformed)?;
    respond(side, key, Ask::Sync(batch)).await
}

async fn stimulus(State(side): State<Arc<Side>>, Bearer(key): Bearer, Path(trial): Path<String>) -> Outcome {
    respond(side, key, Ask::Stimulus(trial.parse().map_err(|_| Refusal::NotFound)?)).await
}

async fn respond(side: Arc<Side>, key: KeyHash, ask: Ask) -> Outcome {
    match side.queue.ask(key, ask).await? {
        Reply::Json(value) => Ok(Json(value).into_response()),
        Reply::Trial(trial, permit) => {
            let easel = side.easels.clone().acquire_owned().await;
            let painting = tokio::task::spawn_blocking(move || {
                let _easel = easel;
                side.painter.trial(&trial).map(|png| Counted { png, _permit: permit })
            });
            let image = painting.await.ok().and_then(Result::ok).ok_or(Refusal::Unavailable)?;
            Ok(png(Bytes::from_owner(image)))
        }
    }
}
