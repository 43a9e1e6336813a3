//! `regretta-net collective`.

mod launch;
mod mesh;
mod operations;

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Instant;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::options::{self, Host, Spraying};
use super::{Failure, Outcome, print, to_json};
use crate::Transport;
use crate::config::within;
use mesh::Mesh;
use operations::{ELEMENT, Work};

const MAX_RANKS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[expect(clippy::enum_variant_names, reason = "they are the field's names")]
enum Collective {
    AllReduce,
    AllGather,
    AllToAll,
}

#[derive(Args)]
pub(super) struct Arguments {
    collective: Collective,
    /// Start so many processes on this host, on loopback [default: 2]
    #[arg(long, value_name = "N", conflicts_with_all = ["rank", "peers"])]
    ranks: Option<usize>,
    /// Or be this one of --peers, counted from 0, and start the others yourself
    #[arg(long, value_name = "N", requires = "ranks_are_known")]
    rank: Option<usize>,
    /// Every rank's address, in order
    #[arg(long, value_name = "ADDR:PORT,...", value_delimiter = ',', value_parser = options::address)]
    #[arg(requires = "rank", group = "ranks_are_known")]
    peers: Vec<SocketAddr>,
    /// Print this rank's address, and read every rank's from standard input
    #[arg(long, hide = true, group = "ranks_are_known")]
    launched_among: Option<usize>,
    /// The smallest size, of a rank's whole array
    #[arg(long, value_name = "SIZE", default_value = "1KiB", value_parser = options::size)]
    min_bytes: u64,
    /// The largest [default: 16MiB, or the smallest if that is more]
    #[arg(long, value_name = "SIZE", value_parser = options::size)]
    max_bytes: Option<u64>,
    /// The factor between sizes
    #[arg(long, value_name = "N", default_value_t = 4)]
    step_factor: u64,
    /// Timed runs at each size, after one that is checked
    #[arg(long, value_name = "N", default_value_t = 10)]
    iterations: u32,
    /// Print one JSON object a size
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
    let sizes = sizes(arguments)?;
    let Some(rank) = arguments.rank else {
        let ranks = arguments.ranks.unwrap_or(2);
        within("the number of ranks", ranks, 2..=MAX_RANKS)?;
        return launch::run(ranks);
    };
    let ranks = arguments.launched_among.unwrap_or(arguments.peers.len());
    within("the number of peers", ranks, 2..=MAX_RANKS)?;
    within("the rank", rank, 0..=ranks - 1)?;
    if let Some(twice) =
        arguments.peers.iter().enumerate().find(|&(at, peer)| arguments.peers[..at].contains(peer))
    {
        return Err(Failure::bad_input(format!(
            "--peers has {} twice; give each rank a port of its own",
            twice.1
        )));
    }

    let own = arguments.peers.get(rank).copied().unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
    let take_part = || {
        let transport = Transport::new(own.ip(), &config)?;
        let listener = transport.listen(own.port())?;
        let peers = match arguments.launched_among {
            Some(_) => launch::meet(listener.address(), ranks)?,
            None => arguments.peers.clone(),
        };
        let plan =
            format!("{:?} of {sizes:?}, {} times, among {ranks}", arguments.collective, arguments.iterations);
        measure(
            &mut Mesh::join(transport, &listener, rank, &peers, &plan, config.timeout)?,
            &sizes,
            arguments,
        )
    };
    take_part().map_err(|failure| Failure { message: format!("rank {rank}: {}", failure.message), ..failure })
}

fn sizes(arguments: &Arguments) -> Outcome<Vec<u64>> {
    let Arguments { min_bytes, step_factor, .. } = *arguments;
    let max_bytes = arguments.max_bytes.unwrap_or(min_bytes.max(16 << 20));
    within("--min-bytes", min_bytes, 1..=1 << 40)?;
    within("--max-bytes", max_bytes, min_bytes..=1 << 40)?;
    within("--step-factor", step_factor, 2..=1 << 20)?;
    within("--iterations", arguments.iterations, 1..=u32::MAX)?;
    let sizes = std::iter::successors(Some(min_bytes), |size| {
        Some(size * step_factor).filter(|&size| size <= max_bytes)
    });
    Ok(sizes.collect())
}

fn measure(mesh: &mut Mesh, sizes: &[u64], arguments: &Arguments) -> Outcome {
    let collective = arguments.collective;
    let ranks = mesh.ranks();
    let speaks = mesh.rank == 0;
    if speaks && !arguments.json {
        print(&row(["#       size", "count", "type", "redop", "root", "time", "algbw", "busbw", "#wrong"]))?;
        print(&row(["#        (B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", ""]))?;
    }
    let mut all_wrong = 0;
    for (salt, &size) in sizes.iter().enumerate() {
        let mut work = Work::new(mesh, collective, size, salt)?;
        work.run(mesh)?;
        let wrong = work.count_wrong(mesh);
        mesh.share([0; 2])?;
        let start = Instant::now();
        (0..arguments.iterations).try_for_each(|_| work.run(mesh))?;
        let nanos = (start.elapsed() / arguments.iterations).as_nanos() as u64;
        // Once more from fresh inputs, in buffers that have been through all that traffic.
        work.prepare(mesh, salt + sizes.len());
        work.run(mesh)?;

        let outcomes = mesh.share([nanos, wrong + work.count_wrong(mesh)])?;
        let seconds = outcomes.iter().map(|outcome| outcome[0] as f64 / 1e9).fold(0.0, f64::max);
        let wrong: u64 = outcomes.iter().map(|outcome| outcome[1]).sum();
        all_wrong += wrong;
        if speaks {
            print(&describe(collective, ranks, work.elements(), seconds, wrong, arguments.json)?)?;
        }
    }
    if all_wrong > 0 { Err(Failure::new(format!("{all_wrong} elements were wrong"))) } else { Ok(()) }
}

#[derive(Serialize)]
struct Measured {
    size: usize,
    count: usize,
    seconds: f64,
    algbw: f64,
    busbw: f64,
    wrong: u64,
}

/// As nccl-tests has it: the count is a rank's share except in an all-reduce, and the bus bandwidth is what a link carried.
fn describe(
    collective: Collective,
    ranks: usize,
    elements: usize,
    seconds: f64,
    wrong: u64,
    json: bool,
) -> Outcome<String> {
    let (count, redop, trips) = match collective {
        Collective::AllReduce => (elements, "sum", 2.0),
        Collective::AllGather | Collective::AllToAll => (elements / ranks, "none", 1.0),
    };
    let size = elements * ELEMENT;
    let algbw = size as f64 / seconds / 1e9;
    let busbw = algbw * trips * (ranks - 1) as f64 / ranks as f64;
    if json {
        return to_json(&Measured { size, count, seconds, algbw, busbw, wrong });
    }
    let [time, algbw, busbw] =
        [format!("{:.1}", seconds * 1e6), format!("{algbw:.3}"), format!("{busbw:.3}")];
    Ok(row([
        &size.to_string(),
        &count.to_string(),
        "float",
        redop,
        "-1",
        &time,
        &algbw,
        &busbw,
        &wrong.to_string(),
    ]))
}

fn row(cells: [&str; 9]) -> String {
    let cells =
        cells.iter().zip([12, 12, 8, 7, 6, 10, 8, 8, 7]).map(|(cell, width)| format!("{cell:>width$}"));
    cells.collect::<Vec<_>>().join(" ").trim_end().into()
}
