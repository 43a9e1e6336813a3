//! The files of the page, which are part of the binary.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

#[derive(rust_embed::Embed)]
#[folder = "viewer/src"]
struct Assets;

/// The kinds of file that the page loads. No other is served.
const MEDIA_TYPES: [(&str, &str); 3] = [
    (".css", "text/css; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".svg", "image/svg+xml; charset=utf-8"),
];

pub(super) async fn page() -> Response {
    file("index.html", "text/html; charset=utf-8")
}

/// Makes a route for each file that the page loads.
pub(super) fn routes() -> Router {
    let mut routes = Router::new();
    for name in Assets::iter() {
        if let Some((_, media_type)) = MEDIA_TYPES.into_iter().find(|(ending, _)| name.ends_with(ending)) {
            routes = routes.route(&format!("/{name}"), get(async move || file(&name, media_type)));
        }
    }
    routes
}

fn file(name: &str, media_type: &'static str) -> Response {
    match Assets::get(name) {
        Some(file) => {
            // A browser would fetch the tab's icon again at every step.
            let cache = if name == "icon.svg" { "max-age=3600" } else { "no-store" };
            ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, cache)], file.data).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
