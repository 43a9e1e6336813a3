//! The threads that drive the protocol over sockets and queue pairs.
//!
//! A connection is one *lane* on each of several of the sender's engines. A lane has its own paths, numbers and congestion
//! control, and carries every n-th message, so engines share nothing while they work.

mod commands;
mod handshake;
mod lane;
mod lobby;
mod mailbox;
mod sleep;
mod table;
mod wires;
mod worker;

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Instant;

pub(crate) use lobby::Door;
pub(crate) use mailbox::{Command, Lanes};

use crate::protocol::{Downlink, Nanos};
use crate::rdma::{self, Device};
use crate::udp::{self, Socket};
use crate::{Config, Error, Result};
use handshake::Dial;
use mailbox::Mailbox;
use worker::Engine;

/// How late a timer may fire on a busy host.
const TICK: Nanos = 250_000;

/// Longer than a thread commonly waits for a core.
const MIN_PATH_TIMEOUT: Nanos = 25_000_000;

/// A lane fails its connection if all its paths die, so a connection is not split into lanes with fewer.
const LEAST_LANE_PATHS: usize = 16;

const UDP_LINK_RATE: u64 = 100_000_000_000;

/// What all of a transport's engines share.
pub(crate) struct Context {
    pub(crate) ip: IpAddr,
    pub(crate) config: Config,
    pub(crate) device: Option<Arc<dyn Device>>,
    pub(crate) malformed: AtomicU64,
    pub(crate) stray: AtomicU64,
    link_rate: u64,
    downlink: Arc<Downlink>,
    origin: Instant,
    mailboxes: Vec<Arc<Mailbox>>,
}

impl Context {
    fn now(&self) -> Nanos {
        self.origin.elapsed().as_nanos() as Nanos
    }

    fn lanes(&self) -> usize {
        self.config.engines.min(self.config.paths / LEAST_LANE_PATHS).max(1)
    }

    /// A lane's share of its connection's paths.
    fn paths(&self, lane: usize) -> usize {
        (self.config.paths + self.lanes() - 1 - lane) / self.lanes()
    }
}

/// A transport's threads. Dropping it stops them.
pub(crate) struct Engines {
    pub(crate) context: Arc<Context>,
    threads: Vec<JoinHandle<()>>,
    /// Listeners and lanes go to the engines in turn.
    turn: AtomicUsize,
}

impl Engines {
    pub(crate) fn start(ip: IpAddr, config: &Config) -> Result<Self> {
        if matches!(ip, IpAddr::V6(ip) if ip.is_unicast_link_local()) {
            let problem =
                format!("{ip} is link-local, which is not supported; use an address that can be routed");
            return Err(Error::Unsupported { problem });
        }
        // A wrong address should fail here, and not at the first connection.
        Socket::bind(SocketAddr::new(ip, 0))?;
        let device =
            config.data_path.service().map(|_| rdma::open(config.device.as_deref(), ip)).transpose()?;
        let link_rate = device.as_ref().map(|device| device.link_rate()).filter(|&rate| rate > 0);
        let link_rate = config.link_rate.or(link_rate).unwrap_or(UDP_LINK_RATE);
        let failed = |error: io::Error| Error::system("start an engine", &error);
        let mailboxes = (0..config.engines).map(|_| Mailbox::new()).collect::<io::Result<Vec<_>>>();
        let (mailboxes, inboxes): (Vec<_>, Vec<_>) = mailboxes.map_err(failed)?.into_iter().unzip();
        let context = Arc::new(Context {
            ip,
            config: config.clone(),
            device,
            malformed: 0.into(),
            stray: 0.into(),
            link_rate,
            downlink: Downlink::new(link_rate, TICK),
            origin: Instant::now(),
            mailboxes,
        });
        let mut engines = Self { context, threads: Vec::new(), turn: 0.into() };
        for (index, inbox) in inboxes.into_iter().enumerate() {
            let engine = Engine::new(engines.context.clone(), index, inbox)?;
            let thread = std::thread::Builder::new().name(format!("regretta-net-{index}"));
            engines.threads.push(thread.spawn(move || engine.run()).map_err(failed)?);
        }
        Ok(engines)
    }

    pub(crate) fn listen(&self, port: u16) -> Result<Door> {
        Door::open(
            &self.context.mailboxes,
            self.turn.fetch_add(1, Relaxed),
            SocketAddr::new(self.context.ip, port),
        )
    }

    /// Starts a connection. Each lane reports once on the channel.
    pub(crate) fn dial(&self, mut peer: SocketAddr) -> Result<(Lanes, mpsc::Receiver<Result<()>>)> {
        let Context { ip, config, mailboxes, .. } = &*self.context;
        peer.set_ip(peer.ip().to_canonical());
        if peer.port() == 0 || peer.ip().is_unspecified() || peer.ip().is_multicast() {
            return Err(Error::invalid(format!(
                "cannot connect to {peer}; give one host's address and its port"
            )));
        }
        if peer.is_ipv4() != ip.is_ipv4() {
            return Err(Error::invalid(format!(
                "cannot connect to {peer} from {ip}: one is IPv4 and the other IPv6"
            )));
        }
        let route_mtu = udp::route_mtu(*ip, peer)?;
        let mtu = config.mtu.unwrap_or(route_mtu).max(*crate::config::MTUS.start());
        let count = self.context.lanes();
        let turn = self.turn.fetch_add(count, Relaxed) % mailboxes.len();
        let members =
            mailboxes.iter().cycle().skip(turn).take(count).map(|mailbox| Ok((mailbox.clone(), random()?)));
        let lanes = Lanes { peer, members: members.collect::<Result<_>>()? };
        let (connection, siblings) = (random()?, lanes.siblings());
        let (outcome, outcomes) = mpsc::channel();
        for (lane, &(ref mailbox, token)) in lanes.members.iter().enumerate() {
            let (siblings, outcome) = (siblings.clone(), outcome.clone());
            mailbox.send(Command::Dial(Box::new(Dial {
                peer,
                lane,
                token,
                connection,
                mtu,
                siblings,
                outcome,
            })));
        }
        Ok((lanes, outcomes))
    }
}

impl Drop for Engines {
    fn drop(&mut self) {
        self.context.mailboxes.iter().for_each(|mailbox| mailbox.send(Command::Stop));
        for thread in self.threads.drain(..) {
            // Its requests have been told of any panic.
            let _ = thread.join();
        }
    }
}

fn random() -> Result<u64> {
    getrandom::u64()
        .map_err(|error| Error::system("draw a random token", &io::Error::other(error.to_string())))
}
