//! What lies at each address, and who gets it.
//!
//! | Path | Is | Needs |
//! |---|---|---|
//! | `/SECRET/` | The page | |
//! | `/SECRET/api/TOPIC` | An answer | |
//! | `/api/TOPIC` | The same answer | The pass |
//! | `/run`, `/main.js` and the page's other parts | The same for any file | |

use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_request_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Serialize;
use tempfile::TempPath;

use super::access::Access;
use super::answer::{json, refusal};
use super::assets;

const NO_SECRET: &str = "This address lacks the viewer's secret, or has that of another file.\n\n\
    Open the whole address that Regretta printed when it started.\n";

pub(super) struct Site {
    pub access: Access,
    /// The file that leads the browser here, until the page has been loaded.
    pub launcher: Mutex<Option<TempPath>>,
}

/// Marks a request whose address had the secret.
#[derive(Clone)]
struct HasSecret;

#[derive(Serialize)]
struct Run<'a> {
    run: &'a str,
}

impl Site {
    /// Puts the page and its parts beside the routes of the topics.
    pub(super) fn routes(self, topics: Router) -> Router {
        let site = Arc::new(self);
        let not_found = async || refusal(StatusCode::NOT_FOUND, "the viewer has nothing at this address");
        let private = Router::new()
            .nest("/api", topics)
            .fallback(not_found)
            .layer(from_fn(only_own_page))
            .route("/", get(assets::page))
            .layer(from_fn_with_state(site.clone(), authorize));
        let all = assets::routes().route("/run", get(run).with_state(site.clone())).fallback_service(private);
        // A router's layers run after it has chosen a route, so the path is rewritten in a router of its own.
        Router::new().fallback_service(all).layer(map_request_with_state(site, strip_secret))
    }
}

async fn run(State(site): State<Arc<Site>>) -> Response {
    json(&Run { run: &site.access.run })
}

async fn strip_secret(State(site): State<Arc<Site>>, mut request: Request) -> Request {
    let uri = request.uri();
    if let Some(path) = site.access.strip_secret(uri.path())
        && let Ok(rest) = format!("/{path}?{}", uri.query().unwrap_or_default()).parse()
    {
        *request.uri_mut() = rest;
        request.extensions_mut().insert(HasSecret);
    }
    request
}

async fn authorize(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let passes = request.headers().get_all(header::AUTHORIZATION);
    if passes.iter().any(|pass| site.access.accepts(pass.as_bytes())) {
        drop(site.launcher.lock().unwrap_or_else(PoisonError::into_inner).take());
    } else if request.extensions().get::<HasSecret>().is_none() {
        return (StatusCode::FORBIDDEN, NO_SECRET).into_response();
    }
    next.run(request).await
}

/// Another site could not read an answer, but it could keep the processor busy.
async fn only_own_page(request: Request, next: Next) -> Response {
    let origins: Vec<_> =
        request.headers().get_all("sec-fetch-site").iter().map(|site| site.as_bytes()).collect();
    if !matches!(origins[..], [] | [b"same-origin" | b"none"]) {
        return refusal(StatusCode::FORBIDDEN, "the viewer answers only its own page");
    }
    next.run(request).await
}
