//! `regretta-net send`.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde::Serialize;

use super::options::{self, Host, Spraying};
use super::source::Source;
use super::transfer::{Check, Content, DEPTH};
use super::{Failure, Outcome, print, rate, to_json};
use crate::{Buffer, Error, PathStats, Sender, Stats, Transport, local_address_towards};

#[derive(Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub(super) struct Arguments {
    /// Where `listen` runs
    #[arg(value_name = "ADDR:PORT", value_parser = options::address)]
    peer: SocketAddr,
    /// The file to send, or - for standard input
    #[arg(long, group = "what")]
    file: Option<PathBuf>,
    /// Send so many bytes of filler, such as 100MB
    #[arg(long, group = "what", value_name = "N", value_parser = options::size)]
    bytes: Option<u64>,
    /// The local address to send from [default: that of the route to the peer]
    #[arg(long, value_name = "ADDR")]
    bind: Option<IpAddr>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    spraying: Spraying,
    #[command(flatten)]
    host: Host,
}

pub(super) fn run(arguments: &Arguments) -> Outcome {
    let config = arguments.spraying.apply(arguments.host.config())?;
    config.check()?;
    let mut source = match &arguments.file {
        Some(path) => Source::open(path)?,
        None => Source::filler(arguments.bytes.unwrap_or(0)),
    };
    let local = arguments.bind.map_or_else(|| local_address_towards(arguments.peer), Ok)?;
    let transport = Transport::new(local, &config)?;
    let buffers = (0..DEPTH).map(|_| source.buffer(&transport)).collect::<Outcome<_>>()?;
    let mut sender = transport.connect(arguments.peer)?;
    greet(&transport, &mut sender, source.content())?;

    let start = Instant::now();
    let bytes = transfer(&transport, &mut sender, &mut source, buffers)?;
    report(bytes, start.elapsed().as_secs_f64(), &sender.stats(), arguments.json)
}

/// Waits until the listener has agreed to the transfer.
fn greet(transport: &Transport, sender: &mut Sender, content: Content) -> Outcome {
    let mut greeting = transport.allocate(content.greeting().len())?;
    greeting.copy_from_slice(content.greeting());
    let mut requests = vec![(Check::Greeting, sender.send(greeting))];
    for check in Check::ALL {
        requests.push((check, sender.send(transport.allocate(0)?)));
    }
    for (check, request) in requests {
        match request.wait() {
            Ok(_) => {}
            Err(Error::Closed) => return Err(Failure::new(check.refusal(sender.peer()))),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn transfer(
    transport: &Transport,
    sender: &mut Sender,
    source: &mut Source,
    mut free: Vec<Buffer>,
) -> Outcome<u64> {
    let peer = sender.peer();
    let failed = |error| match error {
        Error::Closed => Failure::new(format!(
            "{peer} closed the connection before it had stored everything; its own error has the cause"
        )),
        error => error.into(),
    };
    let mut requests = VecDeque::new();
    let mut bytes = 0;
    while let Some(mut buffer) = free.pop() {
        source.fill(&mut buffer)?;
        if buffer.is_empty() {
            break;
        }
        bytes += buffer.len() as u64;
        requests.push_back(sender.send(buffer));
        if free.is_empty() {
            free.extend(requests.pop_front().map(|request| request.wait()).transpose().map_err(failed)?);
        }
    }
    for _ in 0..=DEPTH {
        requests.push_back(sender.send(transport.allocate(0)?));
    }
    for request in requests {
        request.wait().map_err(failed)?;
    }
    Ok(bytes)
}

#[derive(Serialize)]
struct Sent {
    bytes: u64,
    seconds: f64,
    retransmitted_bytes: u64,
    bits_per_second: f64,
    chunks: u64,
    losses: u64,
    probes: u64,
    path_failures: u64,
    rtt_seconds: Option<f64>,
    paths: Vec<PathUse>,
}

#[derive(Serialize)]
struct PathUse {
    up: bool,
    chunks: u64,
    bytes: u64,
    losses: u64,
    rtt_seconds: Option<f64>,
}

fn report(bytes: u64, seconds: f64, stats: &Stats, json: bool) -> Outcome {
    let bits_per_second = 8.0 * bytes as f64 / seconds;
    if !json {
        let used = stats.paths.iter().filter(|path| path.chunks > 0).count();
        let rate = rate(bits_per_second);
        let again = stats.retransmitted_bytes;
        return print(&format!(
            "Sent {bytes} bytes in {seconds:.3} s ({rate}) over {used} paths; {again} bytes were retransmitted"
        ));
    }
    let Stats { retransmitted_bytes, chunks, losses, probes, path_failures, .. } = *stats;
    let path = |&PathStats { up, chunks, bytes, losses, rtt, .. }: &PathStats| PathUse {
        up,
        chunks,
        bytes,
        losses,
        rtt_seconds: rtt.map(|rtt| rtt.as_secs_f64()),
    };
    print(&to_json(&Sent {
        bytes,
        seconds,
        retransmitted_bytes,
        bits_per_second,
        chunks,
        losses,
        probes,
        path_failures,
        rtt_seconds: stats.rtt.map(|rtt| rtt.as_secs_f64()),
        paths: stats.paths.iter().map(path).collect(),
    })?)
}
