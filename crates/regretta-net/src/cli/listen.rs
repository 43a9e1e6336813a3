//! `regretta-net listen`.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::Args;
use serde::Serialize;

use super::options::{self, Host};
use super::output::{Destination, Output, Refusal};
use super::transfer::{Check, Content, DEPTH, MESSAGE};
use super::{Failure, Outcome, note, print, rate, to_json};
use crate::{Error, Receiver, Transport, TransportStats};

/// Further transfers wait for their turn, which bounds the memory.
const MOST_AT_ONCE: usize = 64;
/// How often an idle listener looks whether it can go on.
const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
pub(super) struct Arguments {
    /// The one address to bind. Port 0 takes a free one
    #[arg(value_name = "ADDR:PORT", value_parser = options::address)]
    address: SocketAddr,
    /// Store what arrives, or with - print it. The file appears only once a transfer is whole. Without this, only filler is taken
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Let each whole transfer replace the file. Without this, a transfer is refused while the file exists
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// Exit after the first transfer
    #[arg(long)]
    once: bool,
    /// Print one JSON object a transfer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: Host,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let out = arguments.out.as_deref().map(|path| Destination::new(path, arguments.overwrite)).transpose()?;
    let transport = Transport::new(arguments.address.ip(), &arguments.host.config())?;
    let listener = transport.listen(arguments.address.port())?;
    note(&format!("Listening on {}", listener.address()));
    let server = Server { transport, out, json: arguments.json, reported: Mutex::default() };
    if arguments.once {
        let receiver = listener.accept()?;
        drop(listener);
        return server.serve(receiver);
    }
    let running = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        loop {
            while running.load(Relaxed) >= MOST_AT_ONCE {
                std::thread::sleep(Duration::from_millis(10));
            }
            if server.out.as_ref().is_some_and(Destination::is_spoiled) {
                return Err(Failure::new("the output ends in a part of a transfer, so no more are taken"));
            }
            let Some(receiver) = listener.accept_within(LOOK_EVERY)? else { continue };
            running.fetch_add(1, Relaxed);
            let started = std::thread::Builder::new().spawn_scoped(scope, || {
                server.serve(receiver).unwrap_or_else(|failure| failure.report());
                running.fetch_sub(1, Relaxed);
            });
            started.map_err(|error| Failure::new(format!("cannot start a thread: {error}")))?;
        }
    })
}

#[derive(Serialize)]
struct Received {
    peer: IpAddr,
    bytes: u64,
    seconds: f64,
    malformed_packets: u64,
    stale_packets: u64,
    stray_packets: u64,
}

struct Server {
    transport: Transport,
    out: Option<Destination>,
    json: bool,
    /// The transport's counters at the last report.
    reported: Mutex<TransportStats>,
}

impl Server {
    fn serve(&self, mut receiver: Receiver) -> Outcome {
        let start = Instant::now();
        let bytes = transfer(&self.transport, &mut receiver, self.out.as_ref())?;
        let seconds = start.elapsed().as_secs_f64();
        let peer = receiver.peer().ip();
        let mut reported = self.reported.lock().unwrap_or_else(PoisonError::into_inner);
        let stats = receiver.stats();
        let before = std::mem::replace(&mut *reported, self.transport.stats());
        let line = if self.json {
            to_json(&Received {
                peer,
                bytes,
                seconds,
                malformed_packets: stats.malformed_packets + reported.malformed_packets
                    - before.malformed_packets,
                stale_packets: stats.stale_packets,
                stray_packets: reported.stray_packets - before.stray_packets,
            })?
        } else {
            format!(
                "Received {bytes} bytes from {peer} in {seconds:.3} s ({})",
                rate(8.0 * bytes as f64 / seconds)
            )
        };
        if self.out.as_ref().is_some_and(Destination::is_standard_output) {
            note(&line);
            return Ok(());
        }
        print(&line)
    }
}

fn transfer(transport: &Transport, receiver: &mut Receiver, out: Option<&Destination>) -> Outcome<u64> {
    let peer = receiver.peer().ip();
    let failed = |error| match error {
        Error::Closed => Failure::new(format!("{peer} closed the connection in the middle of its transfer")),
        error => error.into(),
    };
    let greeting = receiver.receive(transport.allocate(MESSAGE)?).wait().map_err(failed)?;
    let admitted = admit(&greeting, out);
    let failed_check = admitted.as_ref().err().map(|refusal| refusal.check);
    let mut answers = Vec::new();
    for _ in Check::ALL.into_iter().take_while(|&check| Some(check) != failed_check) {
        answers.push(receiver.receive(transport.allocate(0)?));
    }
    for answer in answers {
        answer.wait().map_err(failed)?;
    }
    let mut output = admitted
        .map_err(|refusal| Failure::new(format!("refused a transfer from {peer}: {}", refusal.cause)))?;

    let mut requests = VecDeque::from([receiver.receive(greeting)]);
    for _ in 1..DEPTH {
        requests.push_back(receiver.receive(transport.allocate(MESSAGE)?));
    }
    let mut bytes = 0;
    while let Some(request) = requests.pop_front() {
        let buffer = request.wait().map_err(failed)?;
        if !buffer.is_empty() {
            output.as_mut().map_or(Ok(()), |output| output.write(&buffer))?;
            bytes += buffer.len() as u64;
            requests.push_back(receiver.receive(buffer));
        }
    }
    output.map_or(Ok(()), Output::keep)?;
    // The data is whole and stored, whether or not the sender lives to hear so.
    let _ = receiver.receive(transport.allocate(0)?).wait();
    Ok(bytes)
}

/// Where a transfer with this greeting goes. Filler may go nowhere.
fn admit<'a>(greeting: &[u8], out: Option<&'a Destination>) -> Result<Option<Output<'a>>, Refusal> {
    match (Content::of_greeting(greeting), out) {
        (None, _) => {
            let cause = "it is not this release's `regretta-net send`".into();
            Err(Refusal { check: Check::Greeting, cause })
        }
        (Some(Content::File), None) => {
            let cause = "it is a file, and there is nowhere to store it; give --out FILE".into();
            Err(Refusal { check: Check::HasDestination, cause })
        }
        (Some(Content::Filler), None) => Ok(None),
        (Some(_), Some(destination)) => destination.open().map(Some),
    }
}
