//! Serves routes on loopback, with the limits and the headers that hold for every request.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutStream;

use super::answer::refusal;

/// How many answers are worked out at once. A connection that waits takes no thread.
const THREADS: usize = 16;
/// How long a client may take to send its request, or stall in reading the answer.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
/// Browsers send the cookies of every other server on this host too.
const LONGEST_REQUEST: usize = 1 << 17;

/// The page may load only its own files, cannot turn text into markup, and tells nobody its address.
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
         trusted-types 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

/// What a client may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Requests {
    Reading,
    /// It may also POST.
    Writing,
}

/// It returns only if it cannot start. It drives hyper itself, since `axum::serve` has no way to set limits.
pub(super) fn serve(
    listener: std::net::TcpListener,
    routes: Router,
    requests: Requests,
) -> io::Result<Infallible> {
    let service = TowerToHyperService::new(routes.layer(from_fn_with_state(requests, guard)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(TIMEOUT)
        .max_buf_size(LONGEST_REQUEST)
        .keep_alive(false)
        .half_close(true)
        .title_case_headers(true);
    listener.set_nonblocking(true)?;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(THREADS).build()?;
    runtime.block_on(async {
        let mut listener = TcpListener::from_std(listener)?;
        loop {
            // This waits and tries again while descriptors or memory are short.
            let (stream, _) = Listener::accept(&mut listener).await;
            let mut stream = TimeoutStream::new(stream);
            stream.set_write_timeout(Some(TIMEOUT));
            // A connection that fails has no client left to tell.
            tokio::spawn(http.serve_connection(TokioIo::new(Box::pin(stream)), service.clone()));
        }
    })
}

async fn guard(State(requests): State<Requests>, request: Request, next: Next) -> Response {
    let allowed = if requests == Requests::Writing { "GET, HEAD, POST" } else { "GET, HEAD" };
    let mut origins = request.headers().get_all(header::ORIGIN).iter();
    let hosts: Vec<_> = request.headers().get_all(header::HOST).iter().collect();
    let mut response = if !matches!(hosts[..], [host] if is_loopback(host)) {
        refusal(StatusCode::FORBIDDEN, "the viewer answers only to the host names 127.0.0.1 and localhost")
    } else if origins.any(|origin| origin.as_bytes().strip_prefix(b"http://") != Some(hosts[0].as_bytes())) {
        refusal(StatusCode::FORBIDDEN, "the viewer answers only its own page")
    } else if !allowed.split(", ").any(|method| request.method() == method) {
        refusal(StatusCode::METHOD_NOT_ALLOWED, &format!("the viewer answers only {allowed}"))
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS.into_iter().chain([("allow", allowed)]) {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// A site whose name has been pointed at this machine still sends that name. Any port will do, for a tunnel may
/// lead here from another.
fn is_loopback(host: &HeaderValue) -> bool {
    let host = host.to_str().unwrap_or_default().to_ascii_lowercase();
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => &host,
    };
    matches!(name, "127.0.0.1" | "localhost" | "[::1]")
}
