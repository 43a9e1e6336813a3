//! Turns a function of the viewed file, or of other state, into a route that answers with JSON.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::server::TIMEOUT;
use crate::failure::Failure;

const LONGEST_BODY: usize = 16 << 20;

/// The file that is viewed.
pub(crate) struct Viewed<T> {
    pub name: String,
    pub contents: T,
}

/// JSON, or the reason why the question was bad.
pub(crate) type Answer = Result<Response, Failure>;

/// The query of a topic that takes none.
#[derive(Deserialize)]
pub(crate) struct NoQuery {}

/// How a game is defined, for the page's tab "Game".
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Definition {
    /// Each fact has a title and a text.
    pub facts: Vec<(&'static str, String)>,
    pub format: &'static str,
    pub text: String,
    /// Whether the text is the whole definition, and not only its start.
    pub whole: bool,
}

#[derive(Serialize)]
struct Refusal<'a> {
    error: &'a str,
}

/// An answer can take a solve, so it is worked out off the thread that serves the connections.
pub(crate) fn topic<T, Q>(answer: fn(&T, Q) -> Answer) -> MethodRouter<Arc<T>>
where
    T: Send + Sync + 'static,
    Q: DeserializeOwned + Send + 'static,
{
    get(async move |State(file): State<Arc<T>>, query| {
        respond(query, move |query| answer(&file, query)).await
    })
}

pub(crate) async fn respond<Q: Send + 'static>(
    query: Result<Query<Q>, QueryRejection>,
    answer: impl FnOnce(Q) -> Answer + Send + 'static,
) -> Response {
    let query = match query {
        Ok(Query(query)) => query,
        Err(rejection) => return refusal(StatusCode::BAD_REQUEST, &rejection.body_text()),
    };
    work_out(move || answer(query)).await
}

/// Turns a function of some state and of a request's body into a route for POST.
pub(crate) fn deed<S: Send + Sync + 'static>(answer: fn(&S, &[u8]) -> Answer) -> MethodRouter<Arc<S>> {
    post(async move |State(state): State<Arc<S>>, body: Body| {
        match tokio::time::timeout(TIMEOUT, to_bytes(body, LONGEST_BODY)).await {
            Ok(Ok(body)) => work_out(move || answer(&state, &body)).await,
            Ok(Err(_)) => refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                "the request is cut short, or over 16 MiB, which is the limit",
            ),
            Err(_) => refusal(StatusCode::REQUEST_TIMEOUT, "the request took too long to arrive"),
        }
    })
}

pub(crate) fn from_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body)
        .map_err(|cause| Failure::bad_input(format!("the request is not understood: {cause}")))
}

pub(crate) async fn work_out(answer: impl FnOnce() -> Answer + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(answer).await {
        Ok(Ok(response)) => response,
        Ok(Err(failure)) => refusal(StatusCode::BAD_REQUEST, &failure.message.unwrap_or_default()),
        Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}

pub(crate) fn json(value: &impl Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(body) => ([(header::CONTENT_TYPE, "application/json; charset=utf-8")], body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

pub(crate) fn refusal(status: StatusCode, error: &str) -> Response {
    (status, json(&Refusal { error })).into_response()
}
