//! The experimenter's side of the server. It has its own port on loopback, and all its data need the token.

use std::sync::{Arc, Mutex};

use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;
use subtle::ConstantTimeEq;

use super::middleware::{Bearer, Limited};
use super::overview::{Overview, ParticipantRow};
use super::refusal::Refusal;
use super::running_images::RunningImages;
use super::warnings::Warnings;
use super::{downloads, pages, secrets};
use crate::context::locked;
use crate::store::{Access, KeyHash};
use crate::study::Condition;
use crate::{Error, Result, Study};

pub(super) struct Links {
    pub participants: String,
    pub preview: String,
}

struct Side {
    study: Arc<Study>,
    links: Links,
    warnings: Warnings,
    overview: Mutex<Overview>,
    running_images: Mutex<RunningImages>,
}

#[derive(serde::Serialize)]
struct StudyStatus<'a> {
    title: &'a str,
    link: &'a str,
    preview: &'a str,
    conditions: Vec<String>,
    warnings: Vec<String>,
    participants: Vec<ParticipantRow>,
}

#[derive(serde::Deserialize)]
struct Named {
    participant: String,
}

pub(super) fn router(study: &Arc<Study>, token: KeyHash, links: Links, warnings: Warnings) -> Router {
    let overview = Mutex::new(Overview::new(study));
    let side = Side { study: study.clone(), links, warnings, overview, running_images: Mutex::default() };
    let api = Router::new()
        .route("/api/status", get(status))
        .route("/api/images", get(images))
        .route("/api/link", post(link))
        .route("/api/download/{name}", get(download))
        .route_layer(from_fn_with_state(token, check_token))
        .with_state(Arc::new(side));
    pages::router(pages::EXPERIMENTER).merge(api)
}

async fn check_token(
    State(token): State<KeyHash>,
    Bearer(given): Bearer,
    request: Request,
    next: Next,
) -> Response {
    if given.ct_eq(&token).into() { next.run(request).await } else { Refusal::Closed.into_response() }
}

/// Keeps slow work off the threads that answer participants. The experimenter may read what went wrong.
async fn aside<T: IntoResponse>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Response {
    let explain = |error: Error| (StatusCode::CONFLICT, Json(json!({ "error": error.to_string() })));
    let working = tokio::task::spawn_blocking(move || work().map_err(explain).into_response());
    working.await.unwrap_or_else(|_| Refusal::Unavailable.into_response())
}

async fn status(State(side): State<Arc<Side>>) -> Response {
    aside(move || {
        let mut overview = locked(&side.overview);
        let warnings: Vec<String> =
            side.warnings.recent().into_iter().chain(overview.edits(&side.study)).collect();
        Ok(Json(StudyStatus {
            title: &side.study.settings.title,
            link: &side.links.participants,
            preview: &side.links.preview,
            conditions: side.study.settings.run.groups().iter().filter_map(Condition::own_name).collect(),
            warnings,
            participants: overview.people(&side.study)?,
        })
        .into_response())
    })
    .await
}

async fn images(State(side): State<Arc<Side>>) -> Response {
    aside(move || locked(&side.running_images).update(&side.study).map(Json)).await
}

/// A further key for someone who has lost their browser's.
async fn link(State(side): State<Arc<Side>>, Limited(Named { participant }): Limited<Named>) -> Response {
    aside(move || {
        let (store, key) = (side.study.store(Access::Write)?, secrets::fresh()?);
        let missing =
            || Error::input(format!("`{participant}`"), "nobody of this name has joined", "Reload the page");
        let hash = secrets::hash(&key).expect("a fresh key");
        store.commit_together(|| {
            store.add_key(&store.enrolment_named(&participant)?.ok_or_else(missing)?, &hash)
        })?;
        Ok(Json(json!({ "link": format!("{}#key={key}", side.links.participants) })))
    })
    .await
}

async fn download(State(side): State<Arc<Side>>, Path(name): Path<String>) -> Response {
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, "attachment")];
    aside(move || {
        Ok(downloads::make(&side.study, &name)?.map(|file| (headers, file)).ok_or(Refusal::NotFound))
    })
    .await
}
