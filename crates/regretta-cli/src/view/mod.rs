//! `regretta view`
//!
//! The `server` speaks HTTP on loopback. It hands out the page's `assets`, whose sources are in `viewer/src`, and
//! asks the `subject` for JSON: that of a `spot`, a `tree` or a flop `report`.

mod assets;
mod query;
mod report;
mod server;
mod spot;
mod subject;
mod tree;

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};

use crate::arguments::View;
use crate::failure::{Failure, OTHER};
use crate::{interrupt, text};
use subject::Subject;

pub(crate) fn run(arguments: &View, out: &mut dyn Write) -> Result<(), Failure> {
    interrupt::install();
    let subject = Subject::open(&arguments.file, &arguments.memory.limits())?;
    let port = arguments.port.unwrap_or(0);
    let cannot_listen = |error| {
        Failure::new(OTHER, format!("cannot listen on port {port}: {error}; name another with --port"))
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot_listen)?;
    let address = format!("http://{}/", listener.local_addr().map_err(cannot_listen)?);
    writeln!(out, "{address}")?;
    out.flush()?;
    let name = arguments.file.to_string_lossy();
    text::tell(format_args!("Serving {} until Ctrl-C", text::printable(&name)));
    if !arguments.no_open && open::that_detached(&address).is_err() {
        text::warn(&name, "no browser could be started; open the address in one");
    }
    server::serve(&listener, &subject)
}
