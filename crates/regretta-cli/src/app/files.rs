//! Gives each file of the folder the topics that `view` has for it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, RawQuery, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use super::folder::failed;
use super::{App, lock};
use crate::failure::Failure;
use crate::view::answer::refusal;
use crate::view::topics;

/// A comparison reads two at once.
const MOST_OPEN: usize = 4;

/// The files that were read last.
#[derive(Default)]
pub(super) struct Files(Mutex<VecDeque<Open>>);

struct Open {
    name: String,
    /// A file that has been saved since is opened again.
    changed: Option<SystemTime>,
    topics: Router,
}

impl Files {
    /// Some systems neither move nor replace a file that is open.
    pub(super) fn close(&self, name: &str) {
        lock(&self.0).retain(|open| open.name != name);
    }
}

fn open(app: &App, name: &str) -> Result<Router, Failure> {
    let path = app.folder.file(name)?;
    let changed = path.metadata().map_err(failed(&path))?.modified().ok();
    if let Some(open) = lock(&app.files.0).iter().find(|open| open.name == name && open.changed == changed) {
        return Ok(open.topics.clone());
    }
    let topics = topics::open(&path, name, app.job.limits, Some(app.folder.root()))?;
    app.files.close(name);
    let mut files = lock(&app.files.0);
    files.push_front(Open { name: name.into(), changed, topics: topics.clone() });
    files.truncate(MOST_OPEN);
    Ok(topics)
}

pub(super) async fn forward(
    State(app): State<Arc<App>>,
    Path((name, topic)): Path<(String, String)>,
    RawQuery(query): RawQuery,
) -> Response {
    let request = Request::get(format!("/{topic}?{}", query.unwrap_or_default())).body(Body::empty());
    match (tokio::task::spawn_blocking(move || open(&app, &name)).await, request) {
        (Ok(Ok(topics)), Ok(request)) => {
            let Ok(response) = TowerToHyperService::new(topics).call(request).await;
            response
        }
        (Ok(Err(failure)), _) => refusal(StatusCode::BAD_REQUEST, &failure.message.unwrap_or_default()),
        (Ok(Ok(_)), Err(error)) => refusal(StatusCode::BAD_REQUEST, &error.to_string()),
        (Err(error), _) => refusal(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}
