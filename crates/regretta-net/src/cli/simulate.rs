//! `regretta-net sim`.

use std::time::Duration;

use clap::{Args, Subcommand};
use serde::Serialize;

use super::options::{self, Spraying};
use super::{Outcome, print, rate, to_json};
use crate::config::within;
use crate::sim::{self, Pattern, Report, cost, stress};
use crate::{Config, DataPath, Stats};

#[derive(Subcommand)]
pub(super) enum Scenario {
    /// Each host sends to one under another leaf
    Permutation(Traffic),
    /// Each host sends to every other
    AllToAll(Traffic),
    /// A ring all-reduce in which every step crosses the spines
    AllReduce(Traffic),
    /// Many hosts send to one, while another sends it short messages
    Incast(Incast),
    /// Check every byte under loss, duplication, delay and path failure, with settings that each seed picks
    Stress(Stress),
    /// Time the protocol alone on one thread, with no network
    Core(Core),
}

#[derive(Args)]
pub(super) struct Traffic {
    /// The bytes of a message [default: 1MiB; 256KiB for all-to-all, 128KiB for all-reduce]
    #[arg(long, value_name = "SIZE", value_parser = options::size)]
    message_size: Option<u64>,
    /// Of each flow [default: 64; 1 for all-to-all, 4 side by side for all-reduce, 256 for incast]
    #[arg(long, value_name = "N")]
    messages: Option<u64>,
    /// Decides the hashes, the pairs and the faults
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    protocol: Protocol,
    #[command(flatten)]
    fabric: Fabric,
}

#[derive(Args)]
pub(super) struct Incast {
    /// The hosts that send long messages [default: 15]
    #[arg(long, value_name = "N")]
    senders: Option<usize>,
    /// The bytes of a short message [default: 32KiB]
    #[arg(long, value_name = "SIZE", value_parser = options::size)]
    short_size: Option<u64>,
    #[command(flatten)]
    traffic: Traffic,
}

#[derive(Args)]
struct Protocol {
    #[command(flatten)]
    spraying: Spraying,
    /// uc for RDMA writes; udp or ud for datagrams
    #[arg(long, value_name = "NAME", default_value_t = DataPath::Uc)]
    data_path: DataPath,
}

#[derive(Args)]
#[command(next_help_heading = "The fabric")]
struct Fabric {
    /// Leaf switches [default: 16]
    #[arg(long, value_name = "N")]
    leaves: Option<usize>,
    /// Hosts under each leaf [default: 16]
    #[arg(long, value_name = "N")]
    hosts_per_leaf: Option<usize>,
    /// Spine switches, each linked to every leaf [default: 16]
    #[arg(long, value_name = "N")]
    spines: Option<usize>,
    /// Of every link [default: 400G]
    #[arg(long, value_name = "RATE", value_parser = options::rate)]
    link_rate: Option<u64>,
    /// Between leaves, with empty queues [default: 8us]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    base_rtt: Option<Duration>,
    /// Of each switch port [default: 2MB]
    #[arg(long, value_name = "SIZE", value_parser = options::size)]
    queue: Option<u64>,
    /// A packet's payload, as RDMA counts an MTU [default: 4096]
    #[arg(long, value_name = "BYTES")]
    mtu: Option<u32>,
    /// The share of packets that is lost, such as 1/4096
    #[arg(long, value_name = "SHARE", value_parser = options::share)]
    loss: Option<f64>,
    /// The share that arrives twice
    #[arg(long, value_name = "SHARE", value_parser = options::share)]
    duplication: Option<f64>,
    /// The share that is held back for up to four round trips
    #[arg(long, value_name = "SHARE", value_parser = options::share)]
    reordering: Option<f64>,
    /// When one spine starts to drop everything, such as 500us
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    spine_failure: Option<Duration>,
    /// When one link between a leaf and a spine does
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    link_failure: Option<Duration>,
}

#[derive(Args)]
pub(super) struct Stress {
    /// How many seeds to run
    #[arg(long, value_name = "N", default_value_t = 100)]
    seeds: u32,
    /// The first of them
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub(super) struct Core {
    /// Connections that take turns, a chunk each
    #[arg(long, value_name = "N", default_value_t = 1)]
    connections: usize,
    /// How many chunks to time
    #[arg(long, value_name = "N", default_value_t = 5_000_000)]
    chunks: u64,
    /// A datagram's payload
    #[arg(long, value_name = "BYTES", default_value_t = 4096)]
    mtu: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    protocol: Protocol,
}

impl Protocol {
    fn config(&self) -> crate::Result<Config> {
        self.spraying.apply(Config::default().data_path(self.data_path))
    }
}

pub(super) fn run(scenario: &Scenario) -> Outcome {
    match scenario {
        Scenario::Permutation(traffic) => simulate(sim::Scenario::new(Pattern::Permutation), traffic),
        Scenario::AllToAll(traffic) => simulate(sim::Scenario::new(Pattern::AllToAll), traffic),
        Scenario::AllReduce(traffic) => simulate(sim::Scenario::new(Pattern::AllReduce), traffic),
        Scenario::Incast(incast) => {
            let mut scenario = sim::Scenario::new(Pattern::Incast);
            set(&mut scenario.senders, incast.senders);
            set(&mut scenario.short_size, incast.short_size);
            simulate(scenario, &incast.traffic)
        }
        Scenario::Stress(stress) => check_seeds(stress),
        Scenario::Core(core) => time_core(core),
    }
}

fn set<T>(place: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *place = value;
    }
}

fn simulate(mut scenario: sim::Scenario, traffic: &Traffic) -> Outcome {
    let fabric = &traffic.fabric;
    set(&mut scenario.message_size, traffic.message_size);
    set(&mut scenario.messages, traffic.messages);
    set(&mut scenario.leaves, fabric.leaves);
    set(&mut scenario.hosts_per_leaf, fabric.hosts_per_leaf);
    set(&mut scenario.spines, fabric.spines);
    set(&mut scenario.link_rate, fabric.link_rate);
    set(&mut scenario.base_rtt, fabric.base_rtt);
    set(&mut scenario.queue, fabric.queue);
    set(&mut scenario.mtu, fabric.mtu);
    set(&mut scenario.loss, fabric.loss);
    set(&mut scenario.duplication, fabric.duplication);
    set(&mut scenario.reordering, fabric.reordering);
    scenario.spine_failure = fabric.spine_failure;
    scenario.link_failure = fabric.link_failure;
    scenario.seed = traffic.seed;
    let report = scenario.run(&traffic.protocol.config()?)?;
    print(&if traffic.json { as_json(&scenario, &report)? } else { as_text(&scenario, &report) })
}

/// The least value that `share` of the sorted values do not exceed.
fn quantile<T: Copy>(sorted: &[T], share: f64) -> Option<T> {
    sorted.get(((share * sorted.len() as f64).ceil() as usize).saturating_sub(1)).copied()
}

#[derive(Serialize)]
struct Simulated {
    seconds: f64,
    share_of_line_rate: Shares,
    overflows: u64,
    retransmitted_bytes: u64,
    path_failures: u64,
    #[serde(flatten)]
    short: Option<ShortMessages>,
}

#[derive(Serialize)]
struct Shares {
    slowest: Option<f64>,
    median: Option<f64>,
    fastest: Option<f64>,
}

#[derive(Serialize)]
struct ShortMessages {
    short_messages: usize,
    latency_seconds: Latencies,
}

#[derive(Serialize)]
struct Latencies {
    idle: f64,
    p50: Option<f64>,
    p99: Option<f64>,
    p99_9: Option<f64>,
}

fn as_json(scenario: &sim::Scenario, report: &Report) -> Outcome<String> {
    let share = |at| quantile(&report.goodputs, at).map(|goodput| goodput / scenario.link_rate as f64);
    let latency = |at| quantile(&report.latencies, at).map(|latency| latency.as_secs_f64());
    let [p50, p99, p99_9] = [0.5, 0.99, 0.999].map(latency);
    to_json(&Simulated {
        seconds: report.elapsed.as_secs_f64(),
        share_of_line_rate: Shares { slowest: share(0.0), median: share(0.5), fastest: share(1.0) },
        overflows: report.overflows,
        retransmitted_bytes: report.stats.retransmitted_bytes,
        path_failures: report.stats.path_failures,
        short: report.idle_latency.map(|idle| ShortMessages {
            short_messages: report.latencies.len(),
            latency_seconds: Latencies { idle: idle.as_secs_f64(), p50, p99, p99_9 },
        }),
    })
}

fn as_text(scenario: &sim::Scenario, report: &Report) -> String {
    let hosts = scenario.leaves * scenario.hosts_per_leaf;
    let mut lines = vec![format!(
        "Simulated {:.3?} on {hosts} hosts at {}",
        report.elapsed,
        rate(scenario.link_rate as f64)
    )];
    let hosts = [("Slowest host", 0.0), ("Median host", 0.5), ("Fastest host", 1.0)];
    for &(name, at) in if report.goodputs.len() > 1 { &hosts[..] } else { &[("Receiver", 0.0)] } {
        let goodput = quantile(&report.goodputs, at).unwrap_or(0.0);
        lines.push(format!(
            "{name:<16}{} ({:.1}% of line rate)",
            rate(goodput),
            100.0 * goodput / scenario.link_rate as f64
        ));
    }
    if let Some(idle) = report.idle_latency {
        let [p50, p99, p999] =
            [0.5, 0.99, 0.999].map(|at| quantile(&report.latencies, at).unwrap_or_default());
        let count = report.latencies.len();
        lines.push(format!(
            "Short messages  idle {idle:.1?}; of {count}: P50 {p50:.1?}, P99 {p99:.1?}, P99.9 {p999:.1?}"
        ));
    }
    let Stats { retransmitted_bytes, path_failures, .. } = report.stats;
    lines.push(format!(
        "Losses          {} packets at full queues, {retransmitted_bytes} bytes retransmitted, {path_failures} paths given up",
        report.overflows
    ));
    lines.join("\n")
}

#[derive(Serialize)]
struct Stressed {
    seeds: u32,
    messages: u64,
    chunks: u64,
    losses: u64,
    path_failures: u64,
}

fn check_seeds(arguments: &Stress) -> Outcome {
    within("--seeds", arguments.seeds, 1..=u32::MAX)?;
    let mut total = Stats::default();
    for run in 0..arguments.seeds {
        total.add(stress::run(arguments.seed.wrapping_add(run.into()))?);
    }
    let seeds = arguments.seeds;
    let Stats { messages, chunks, losses, path_failures, .. } = total;
    print(&if arguments.json {
        to_json(&Stressed { seeds, messages, chunks, losses, path_failures })?
    } else {
        format!(
            "Over {seeds} seeds, {messages} messages arrived once and intact and no returned buffer was written, \
             through {losses} losses and {path_failures} path failures"
        )
    })
}

#[derive(Serialize)]
struct Timed {
    paths: usize,
    chunks_per_second: f64,
}

fn time_core(arguments: &Core) -> Outcome {
    let Core { connections, chunks, mtu, .. } = *arguments;
    within("--connections", connections, 1..=16384)?;
    within("--chunks", chunks, 1..=u64::MAX)?;
    within("--mtu", mtu, sim::MTUS)?;
    let config = arguments.protocol.config()?;
    let rate = chunks as f64 / cost::measure(&config, connections, mtu, chunks)?.as_secs_f64();
    let paths = connections * config.paths;
    print(&if arguments.json {
        to_json(&Timed { paths, chunks_per_second: rate })?
    } else {
        format!(
            "{:.2} million chunks a second ({:.0} ns each) over {paths} paths, both ends on one thread",
            rate / 1e6,
            1e9 / rate
        )
    })
}
