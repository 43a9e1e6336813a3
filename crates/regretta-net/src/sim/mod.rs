//! A packet-level simulator that runs the real protocol code on a leaf-spine fabric.
//!
//! Links have a rate and a delay. Switches store and forward, hash flows over the spines, and have one drop-tail
//! queue a port, which acknowledgements share with data. Hosts take no time to compute. A run follows from its seed.
//!
//! ```
//! use regretta_net::sim::{Pattern, Scenario};
//! use regretta_net::{Config, DataPath};
//!
//! let mut scenario = Scenario::new(Pattern::Permutation);
//! (scenario.leaves, scenario.hosts_per_leaf, scenario.spines) = (2, 4, 4);
//! let sprayed = scenario.run(&Config::default().data_path(DataPath::Uc))?;
//! let pinned = scenario.run(&Config::default().data_path(DataPath::Uc).paths(1))?;
//! assert!(sprayed.elapsed < pinned.elapsed);
//! # Ok::<(), regretta_net::Error>(())
//! ```

#[cfg(any(test, feature = "cli"))]
pub(crate) mod cost;
mod fabric;
mod memory;
mod nic;
mod patterns;
#[cfg(any(test, feature = "cli"))]
pub(crate) mod stress;
mod world;

use std::time::Duration;

use crate::config::within;
use crate::{Config, Error, Result, Stats};

pub(crate) const MTUS: std::ops::RangeInclusive<u32> = 1024..=65_000;

/// Who sends what to whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pattern {
    /// Each host sends to one under another leaf, and receives from one.
    Permutation,
    /// Each host sends to every other.
    AllToAll,
    /// The steps of a ring all-reduce, with a message a step. Neighbours in the ring are under different leaves.
    AllReduce,
    /// [`senders`](Scenario::senders) hosts send to one, while another sends it one short message after another.
    Incast,
}

/// A fabric and its traffic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    /// The traffic.
    pub pattern: Pattern,
    /// The bytes of a message.
    pub message_size: u64,
    /// The messages of each flow, or the all-reduces that go round the ring side by side.
    pub messages: u64,
    /// How many hosts send long messages in an incast: 15 by default.
    pub senders: usize,
    /// The bytes of an incast's short messages: 32 KiB by default.
    pub short_size: u64,

    /// 16 by default, as are the next two.
    pub leaves: usize,
    /// The hosts under each leaf.
    pub hosts_per_leaf: usize,
    /// Each is linked to every leaf.
    pub spines: usize,
    /// The bits a second of every link: 400 Gbit/s by default.
    pub link_rate: u64,
    /// The time that a signal takes to another leaf's host and back: 8 µs by default.
    pub base_rtt: Duration,
    /// The bytes that a switch's port holds: 2,000,000 by default.
    pub queue: u64,
    /// A packet's payload, as RDMA counts an MTU, with our header if it is a datagram: 4,096 by default.
    pub mtu: u32,

    /// The share of packets that is lost at random.
    pub loss: f64,
    /// The share that arrives twice.
    pub duplication: f64,
    /// The share that is held back for up to four base round trips, out of its path's order.
    pub reordering: f64,
    /// When the first spine starts to drop everything. The leaves go on hashing flows to it.
    pub spine_failure: Option<Duration>,
    /// When the link between the first leaf and the first spine does the same.
    pub link_failure: Option<Duration>,
    /// Decides the hashes, the pairs and the faults.
    pub seed: u64,
}

/// What a run showed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// From the first send until the last message had arrived.
    pub elapsed: Duration,
    /// The goodput in bits a second, in ascending order: of each receiving host, up to its last message. For an
    /// all-reduce it is the bus bandwidth.
    pub goodputs: Vec<f64>,
    /// How long each short message of an incast took to arrive, in ascending order.
    pub latencies: Vec<Duration>,
    /// How long one took before the incast began.
    pub idle_latency: Option<Duration>,
    /// The packets that found a queue full.
    pub overflows: u64,
    /// All senders' counters added up, without those of the paths.
    pub stats: Stats,
}

impl Scenario {
    /// The default fabric, with messages that keep it busy for about a millisecond or a few.
    pub fn new(pattern: Pattern) -> Self {
        let (message_size, messages) = match pattern {
            Pattern::Permutation => (1 << 20, 64),
            Pattern::AllToAll => (256 << 10, 1),
            Pattern::AllReduce => (128 << 10, 4),
            Pattern::Incast => (1 << 20, 256),
        };
        Self {
            pattern,
            message_size,
            messages,
            senders: 15,
            short_size: 32 << 10,
            leaves: 16,
            hosts_per_leaf: 16,
            spines: 16,
            link_rate: 400_000_000_000,
            base_rtt: Duration::from_micros(8),
            queue: 2_000_000,
            mtu: 4096,
            loss: 0.0,
            duplication: 0.0,
            reordering: 0.0,
            spine_failure: None,
            link_failure: None,
            seed: 1,
        }
    }

    /// Runs it with the paths, chunks, congestion control and path choice of `config`, on one engine a host. The MTU,
    /// the link rate and the losses are the scenario's own.
    ///
    /// With [`DataPath::Uc`](crate::DataPath::Uc) chunks are writes, which land before the protocol hears of them.
    /// With `Udp` or `Ud` they are datagrams. RC's hardware retransmission is not simulated.
    pub fn run(&self, config: &Config) -> Result<Report> {
        config.check()?;
        self.check()?;
        if config.data_path == crate::DataPath::Rc {
            return Err(Error::invalid("the simulator has no RC; choose uc, ud or udp"));
        }
        let flows = self.hosts() * if self.pattern == Pattern::AllToAll { self.hosts() - 1 } else { 1 };
        within("the number of paths of all connections together", flows * config.paths, 1..=1 << 24)?;
        // Seconds of a fabric at work take hours to simulate, and a flow that has stalled should not.
        let queue_time = Duration::from_secs_f64(8.0 * self.queue as f64 / self.link_rate as f64);
        patterns::run(self, &config.clone().timeout(config.timeout.min(2000 * (self.base_rtt + queue_time))))
    }

    fn hosts(&self) -> usize {
        self.leaves * self.hosts_per_leaf
    }

    fn check(&self) -> Result<()> {
        within("the number of leaves", self.leaves, 2..=1024)?;
        within("the number of hosts under a leaf", self.hosts_per_leaf, 1..=1024)?;
        within("the number of spines", self.spines, 1..=1024)?;
        // An all-to-all has a connection for every pair.
        within(
            "the number of hosts",
            self.hosts(),
            2..=if self.pattern == Pattern::AllToAll { 512 } else { 16384 },
        )?;
        within("the link rate in bit/s", self.link_rate, 1_000_000..=10_000_000_000_000)?;
        within("the base RTT", self.base_rtt, Duration::from_nanos(100)..=Duration::from_millis(100))?;
        within("the MTU", self.mtu, MTUS)?;
        within("the queue", self.queue, 2 * u64::from(self.mtu)..=1 << 30)?;
        within("the message size", self.message_size, 1..=1 << 40)?;
        within("the short message size", self.short_size, 1..=1 << 40)?;
        within("the number of messages", self.messages, 1..=1 << 20)?;
        within("the loss", self.loss, 0.0..=0.5)?;
        within("the duplication", self.duplication, 0.0..=0.5)?;
        within("the reordering", self.reordering, 0.0..=0.5)?;
        within(
            "the time of the failure",
            self.spine_failure.max(self.link_failure).unwrap_or_default(),
            Duration::ZERO..=Duration::from_secs(3600),
        )?;
        let others = self.hosts() - self.hosts_per_leaf;
        if self.pattern == Pattern::Incast && !(1..others).contains(&self.senders) {
            return Err(Error::invalid(format!(
                "{} senders and one of short messages do not fit the {others} hosts under other leaves; an incast \
                 needs one sender at least",
                self.senders
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
