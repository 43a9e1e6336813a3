//! The threads that drive the protocol over sockets and queue pairs.
//!
//! A connection is one *subflow* on each of several of the sender's engines. As in Multipath TCP, a subflow has its own
//! sequence numbers and congestion control. It sprays over paths of its own and carries every n-th message, so engines
//! share nothing while they work.
//!
//! A file uses only those in the rows above its own:
//!
//! | Files | Job |
//! |---|---|
//! | `mailbox`, `accept_queue`, `sleep` | Queues between threads, and waiting for events |
//! | `command` | What other threads ask of an engine |
//! | `context`, `listen` | What all engines share, and the user's handle on a listening socket |
//! | `io` | An engine's sockets and queue pairs |
//! | `negotiation` | What the two ends tell each other, and the terms that follow |
//! | `hello` | Repeating a hello until it is answered |
//! | `subflow` | Carrying out what the protocol asks for one subflow |
//! | `table` | Finding a packet's subflow, and scheduling the subflows |
//! | `handshake` | Adding subflows to the table |
//! | `worker` | An engine's loop |

mod accept_queue;
mod command;
mod context;
mod handshake;
mod hello;
mod io;
mod listen;
mod mailbox;
mod negotiation;
mod sleep;
mod subflow;
mod table;
mod worker;

use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

pub(crate) use accept_queue::Connection;
pub(crate) use command::OwnedSubflow;
pub(crate) use listen::ListenHandle;

#[cfg(not(all(feature = "verbs", target_os = "linux")))]
use crate::rdma::no_device as open_device;
use crate::udp::{self, Socket};
#[cfg(all(feature = "verbs", target_os = "linux"))]
use crate::verbs::open as open_device;
use crate::{Config, Error, Result};
use command::{Command, ConnectParams, Mailbox, SubflowHandle, siblings_of};
use context::{Context, random_token};
use worker::Engine;

/// A transport's threads. Dropping it stops them.
pub(crate) struct Engines {
    pub(crate) context: Arc<Context>,
    threads: Vec<JoinHandle<()>>,
    /// Listeners and subflows go to the engines in turn.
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
        let device = match config.data_path.service() {
            Some(_) => Some(open_device(config, ip)?),
            None => None,
        };
        let failed = |error: std::io::Error| Error::system("start an engine", &error);
        let mailboxes = (0..config.engines).map(|_| Mailbox::new()).collect::<std::io::Result<Vec<_>>>();
        let (mailboxes, inboxes): (Vec<_>, Vec<_>) = mailboxes.map_err(failed)?.into_iter().unzip();
        let context = Arc::new(Context::new(ip, config.clone(), device, mailboxes));
        let mut engines = Self { context, threads: Vec::new(), turn: 0.into() };
        for (index, inbox) in inboxes.into_iter().enumerate() {
            let context = engines.context.clone();
            let (started, outcome) = mpsc::channel();
            let thread = std::thread::Builder::new().name(format!("regretta-net-{index}"));
            let thread = thread.spawn(move || Engine::start(context, index, inbox, &started));
            engines.threads.push(thread.map_err(failed)?);
            outcome.recv().map_err(|_| Error::Panicked)??;
        }
        Ok(engines)
    }

    pub(crate) fn listen(&self, port: u16) -> Result<ListenHandle> {
        let address = SocketAddr::new(self.context.ip, port);
        ListenHandle::open(&self.context.mailboxes, self.turn.fetch_add(1, Relaxed), address)
    }

    /// Starts a connection. Each subflow reports once on the channel.
    pub(crate) fn connect(
        &self,
        mut peer: SocketAddr,
    ) -> Result<(Connection<OwnedSubflow>, mpsc::Receiver<Result<()>>)> {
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
        let count = self.context.subflows();
        let turn = self.turn.fetch_add(count, Relaxed) % mailboxes.len();
        let mut subflows = Vec::new();
        for mailbox in mailboxes.iter().cycle().skip(turn).take(count) {
            subflows
                .push(OwnedSubflow::new(SubflowHandle { mailbox: mailbox.clone(), token: random_token()? }));
        }
        let connection = random_token()?;
        let siblings = siblings_of(&subflows);
        let (outcome, outcomes) = mpsc::channel();
        for (index, subflow) in siblings.iter().enumerate() {
            subflow.mailbox.send(Command::Connect(Box::new(ConnectParams {
                peer,
                index,
                token: subflow.token,
                connection,
                mtu,
                siblings: siblings.clone(),
                outcome: outcome.clone(),
            })));
        }
        Ok((Connection { peer, subflows }, outcomes))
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
