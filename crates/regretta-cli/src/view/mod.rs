//! `regretta view`, and all that serves the page for `regretta app` too.
//!
//! The `server` speaks HTTP on loopback. The `site` hands out the page's `assets`, whose sources are in `viewer/src`,
//! and to those who have `access` the `topics` of the file: each is an `answer` about a `spot`, a `tree` or a `report`,
//! whose rows may lead to solutions that were `kept`.

mod access;
pub(crate) mod answer;
mod assets;
mod browser;
mod kept;
mod key;
mod report;
mod server;
mod site;
mod spot;
pub(crate) mod topics;
mod tree;
#[cfg(test)]
mod typescript;

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use axum::Router;

use crate::arguments::{Serving, View};
use crate::failure::{Failure, OTHER};
use crate::{interrupt, text};
use access::{Access, FileKey};
pub(crate) use server::Requests;
use site::Site;

pub(crate) fn run(arguments: &View, out: &mut dyn Write) -> Result<(), Failure> {
    interrupt::install();
    let View { file, serving, memory } = arguments;
    let topics = topics::open(file, &file.to_string_lossy(), memory.limits(), None)?;
    serve(topics, file, serving, Requests::Reading, out)
}

/// Serves the page with the `topics` of a file or a folder, until the process ends.
pub(crate) fn serve(
    topics: Router,
    path: &Path,
    arguments: &Serving,
    requests: Requests,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let name = path.to_string_lossy();
    let cannot_serve = |error: io::Error| Failure::new(OTHER, format!("{name}: cannot serve it: {error}"));

    let user_key = match key::stored() {
        Ok(key) => key,
        Err(cause) => {
            text::warn(&name, &format!("links will work only until Ctrl-C: {}", text::printable(&cause)));
            key::random().map_err(cannot_serve)?
        }
    };
    // Some network drives have no canonical paths.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path));
    let file_key = FileKey::new(&user_key, &path.map_err(cannot_serve)?);
    let listener = match arguments.port {
        Some(port) => listen(port)?,
        None => listen_by_default(file_key.usual_port(), &name)?,
    };
    let socket = listener.local_addr().map_err(cannot_serve)?;
    let access = Access::new(&file_key, socket.port()).map_err(cannot_serve)?;

    let address = format!("http://{socket}/{}/", access.secret);
    writeln!(out, "{address}")?;
    out.flush()?;
    text::tell(format_args!("Serving {} until Ctrl-C", text::printable(&name)));
    let mut launcher = None;
    if !arguments.no_open {
        match browser::open(&address) {
            Ok(file) => launcher = Some(file),
            Err(_) => text::warn(&name, "no browser could be started; open the address in one"),
        }
    }
    let site = Site { access, launcher: launcher.into() };
    let Err(error) = server::serve(listener, site.routes(topics), requests);
    Err(cannot_serve(error))
}

fn listen(port: u16) -> Result<TcpListener, Failure> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        Failure::new(OTHER, format!("cannot listen on port {port}: {error}; name another with --port"))
    })
}

/// Listens on the file's usual port, or else on any that is free.
fn listen_by_default(usual: u16, name: &str) -> Result<TcpListener, Failure> {
    listen(usual).or_else(|_| {
        text::warn(name, &format!("its usual port {usual} is taken, so earlier links do not lead here"));
        listen(0)
    })
}
