//! As much of HTTP as the page needs: one `GET` a connection, answered by a fixed set of threads.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A browser opens up to six connections, and may leave some idle.
const THREADS: usize = 16;
/// How long a client may take to send its request, or stall in reading the answer.
const PATIENCE: Duration = Duration::from_secs(5);
/// Browsers send the cookies of every other server on this host too.
const LONGEST_REQUEST: usize = 1 << 17;
const MOST_HEADERS: usize = 100;

/// The page may load only its own files, cannot turn text into markup, and tells nobody its address.
const HEADERS: &str = "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Referrer-Policy: no-referrer\r\n\
    Cache-Control: no-store\r\n\
    Allow: GET, HEAD\r\n\
    Connection: close\r\n";

/// A `GET` or `HEAD` for a name of loopback.
pub(super) struct Request<'a> {
    pub path: &'a str,
    /// What follows the `?`.
    pub query: &'a str,
    headers: &'a [httparse::Header<'a>],
}

impl Request<'_> {
    /// The values of all headers of this name.
    pub(super) fn headers(&self, name: &str) -> Vec<&[u8]> {
        let named = self.headers.iter().filter(|header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value).collect()
    }
}

pub(super) struct Response {
    pub status: &'static str,
    pub media_type: &'static str,
    pub body: Cow<'static, str>,
}

impl Response {
    pub(super) fn ok(media_type: &'static str, body: impl Into<Cow<'static, str>>) -> Self {
        Self { status: "200 OK", media_type, body: body.into() }
    }

    pub(super) fn json(value: &Value) -> Self {
        Self::ok("application/json", value.to_string())
    }

    pub(super) fn refusal(status: &'static str, message: &str) -> Self {
        Self { status, ..Self::json(&json!({ "error": message })) }
    }
}

type Handler<'a> = &'a (dyn Fn(&Request<'_>) -> Response + Sync);

pub(super) fn serve(listener: &TcpListener, handler: Handler<'_>) -> ! {
    let work = || -> ! {
        loop {
            match listener.accept() {
                // A client that has gone needs no answer.
                Ok((stream, _)) => drop(converse(stream, handler)),
                // Descriptors or memory may be short for a while.
                Err(_) => thread::sleep(Duration::from_millis(100)),
            }
        }
    };
    thread::scope(|scope| {
        // Fewer threads will do, if the system gives no more.
        (1..THREADS).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work()
    })
}

fn converse(mut stream: TcpStream, handler: Handler<'_>) -> io::Result<()> {
    let (deadline, mut received, mut piece) = (Instant::now() + PATIENCE, Vec::new(), [0; 8192]);
    let (response, is_head) = loop {
        // A timeout of zero is an error, which ends the conversation.
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        match stream.read(&mut piece)? {
            0 => return Ok(()),
            count => received.extend_from_slice(&piece[..count]),
        }
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&received) {
            Ok(httparse::Status::Complete(_)) => {
                break (respond(&request, handler), request.method == Some("HEAD"));
            }
            Ok(httparse::Status::Partial) if received.len() < LONGEST_REQUEST => {}
            Ok(httparse::Status::Partial) => {
                break (
                    Response::refusal("431 Request Header Fields Too Large", "the request is too long"),
                    false,
                );
            }
            Err(error) => {
                break (Response::refusal("400 Bad Request", &format!("this is not HTTP: {error}")), false);
            }
        }
    };
    let Response { status, media_type, body } = response;
    let message = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {media_type}; charset=utf-8\r\nContent-Length: {}\r\n{HEADERS}\r\n{}",
        body.len(),
        if is_head { "" } else { &body }
    );
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.write_all(message.as_bytes())
}

fn respond(parsed: &httparse::Request<'_, '_>, handler: Handler<'_>) -> Response {
    let target = parsed.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let request = Request { path, query, headers: parsed.headers };
    if !matches!(request.headers("Host")[..], [host] if is_loopback(host)) {
        return Response::refusal(
            "403 Forbidden",
            "the viewer answers only to the host names 127.0.0.1 and localhost",
        );
    }
    if !matches!(parsed.method, Some("GET" | "HEAD")) {
        return Response::refusal("405 Method Not Allowed", "the viewer answers only GET and HEAD");
    }
    handler(&request)
}

/// A site whose name has been pointed at this machine still sends that name. Any port will do, for a tunnel may
/// lead here from another.
fn is_loopback(host: &[u8]) -> bool {
    let host = String::from_utf8_lossy(host).to_ascii_lowercase();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    matches!(name.map_or(&*host, |(name, _)| name), "127.0.0.1" | "localhost" | "[::1]")
}
