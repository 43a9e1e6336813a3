//! Turns a function of the viewed file into a route that answers with JSON.

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;

/// The file that is viewed.
pub(super) struct Viewed<T> {
    pub name: String,
    pub contents: T,
}

/// JSON, or the reason why the question was bad.
pub(super) type Answer = Result<Response, Failure>;

/// The query of a topic that takes none.
#[derive(Deserialize)]
pub(super) struct NoQuery {}

/// How a game is defined, for the page's tab "Game".
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Definition {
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
pub(super) fn topic<T, Q>(answer: fn(&Viewed<T>, Q) -> Answer) -> MethodRouter<Arc<Viewed<T>>>
where
    T: Send + Sync + 'static,
    Q: DeserializeOwned + Send + 'static,
{
    get(async move |State(file): State<Arc<Viewed<T>>>, query| {
        respond(query, move |query| answer(&file, query)).await
    })
}

pub(super) async fn respond<Q: Send + 'static>(
    query: Result<Query<Q>, QueryRejection>,
    answer: impl FnOnce(Q) -> Answer + Send + 'static,
) -> Response {
    let query = match query {
        Ok(Query(query)) => query,
        Err(rejection) => return refusal(StatusCode::BAD_REQUEST, &rejection.body_text()),
    };
    match tokio::task::spawn_blocking(move || answer(query)).await {
        Ok(Ok(response)) => response,
        Ok(Err(failure)) => refusal(StatusCode::BAD_REQUEST, &failure.message.unwrap_or_default()),
        Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}

pub(super) fn json(value: &impl Serialize) -> Response {
    match serde_json::to_vec(value) {
        Ok(body) => ([(header::CONTENT_TYPE, "application/json; charset=utf-8")], body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

pub(super) fn refusal(status: StatusCode, error: &str) -> Response {
    (status, json(&Refusal { error })).into_response()
}
