//! What lies at each address, and who gets it.
//!
//! | Path | Is | Needs |
//! |---|---|---|
//! | `/SECRET/` | The page | |
//! | `/SECRET/api/TOPIC` | An answer | |
//! | `/api/TOPIC` | The same answer | The pass |
//! | `/run`, `/main.js` and the page's other parts | The same for any file | |

use std::sync::{Mutex, PoisonError};

use serde_json::json;
use tempfile::TempPath;

use super::access::Access;
use super::assets;
use super::query::Query;
use super::server::{Request, Response};
use super::subject::Subject;

const NO_SECRET: &str = "This address lacks the viewer's secret, or has that of another file.\n\n\
    Open the whole address that `regretta view` printed when it started.\n";

pub(super) struct Site {
    pub subject: Subject,
    pub access: Access,
    /// The file that leads the browser here, until the page has been loaded.
    pub launcher: Mutex<Option<TempPath>>,
}

impl Site {
    pub(super) fn respond(&self, request: &Request<'_>) -> Response {
        let behind_secret = self.access.strip_secret(request.path);
        let path = behind_secret.or(request.path.strip_prefix('/')).unwrap_or_default();
        if path == "run" {
            return Response::json(&json!({ "run": self.access.run }));
        }
        if let Some((media_type, text)) = assets::find(path) {
            return Response::ok(media_type, text);
        }
        let has_pass = request.headers("Authorization").iter().any(|value| self.access.accepts(value));
        if has_pass {
            drop(self.launcher.lock().unwrap_or_else(PoisonError::into_inner).take());
        } else if behind_secret.is_none() {
            return Response { status: "403 Forbidden", media_type: "text/plain", body: NO_SECRET.into() };
        }
        if path.is_empty() {
            return Response::ok("text/html", assets::PAGE);
        }
        // Another site could not read the answer, but it could keep the processor busy.
        if !matches!(request.headers("Sec-Fetch-Site")[..], [] | [b"same-origin" | b"none"]) {
            return Response::refusal("403 Forbidden", "the viewer answers only its own page");
        }
        match path.strip_prefix("api/").and_then(|topic| self.subject.answer(topic, Query(request.query))) {
            Some(Ok(answer)) => Response::json(&answer),
            Some(Err(failure)) => Response::refusal("400 Bad Request", &failure.message.unwrap_or_default()),
            None => Response::refusal("404 Not Found", "the viewer has nothing at this address"),
        }
    }
}
