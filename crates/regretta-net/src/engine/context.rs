//! What all the engines of a transport share: its settings, its device, its clock and its counters.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::command::Mailbox;
use crate::protocol::{Downlink, Nanos};
use crate::rdma::Device;
use crate::{Config, Error, Result};

/// How late a timer may fire on a busy host.
pub(super) const TICK: Nanos = 250_000;

/// A subflow fails its connection if all its paths die, so no subflow of a split connection gets fewer than this.
const LEAST_SUBFLOW_PATHS: usize = 16;

/// The link rate in bits a second, if neither the user nor an RDMA device gives one.
const UDP_LINK_RATE: u64 = 100_000_000_000;

pub(crate) struct Context {
    pub(crate) ip: IpAddr,
    pub(crate) config: Config,
    pub(crate) device: Option<Arc<dyn Device>>,
    /// Counts the packets that did not parse, or held impossible values.
    pub(crate) malformed: AtomicU64,
    /// Counts the packets that belonged to no subflow.
    pub(crate) stray: AtomicU64,
    pub(super) link_rate: u64,
    pub(super) downlink: Arc<Downlink>,
    /// Each engine has one.
    pub(super) mailboxes: Vec<Arc<Mailbox>>,
    epoch: Instant,
}

impl Context {
    pub(super) fn new(
        ip: IpAddr,
        config: Config,
        device: Option<Arc<dyn Device>>,
        mailboxes: Vec<Arc<Mailbox>>,
    ) -> Self {
        let device_rate = device.as_ref().map(|device| device.link_rate()).filter(|&rate| rate > 0);
        let link_rate = config.link_rate.or(device_rate).unwrap_or(UDP_LINK_RATE);
        Self {
            ip,
            config,
            device,
            malformed: 0.into(),
            stray: 0.into(),
            link_rate,
            downlink: Downlink::new(link_rate, TICK),
            mailboxes,
            epoch: Instant::now(),
        }
    }

    pub(super) fn now(&self) -> Nanos {
        self.epoch.elapsed().as_nanos() as Nanos
    }

    /// Returns the number of subflows in an outgoing connection.
    pub(super) fn subflows(&self) -> usize {
        self.config.engines.min(self.config.paths / LEAST_SUBFLOW_PATHS).max(1)
    }

    /// Returns a subflow's share of its connection's paths. Subflow 0 has the largest.
    pub(super) fn paths(&self, subflow: usize) -> usize {
        (self.config.paths + self.subflows() - 1 - subflow) / self.subflows()
    }

    pub(super) fn count_malformed(&self) {
        self.malformed.fetch_add(1, Relaxed);
    }

    pub(super) fn count_stray(&self) {
        self.stray.fetch_add(1, Relaxed);
    }
}

pub(super) fn random_token() -> Result<u64> {
    getrandom::u64()
        .map_err(|error| Error::system("draw a random token", &io::Error::other(error.to_string())))
}
