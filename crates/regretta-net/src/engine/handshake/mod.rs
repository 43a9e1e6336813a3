//! Setting a lane up. The sender says hello until it is welcomed or refused; its first ping then confirms the lane.

mod receiver;
mod sender;

use zerocopy::IntoBytes;
use zerocopy::network_endian::U32;

pub(crate) use receiver::Knock;
pub(crate) use sender::Dial;
pub(super) use sender::Dialing;

use super::lane::{Lane, Role};
use super::table::Origin;
use super::wires::Link;
use super::worker::Engine;
use super::{MIN_PATH_TIMEOUT, TICK};
use crate::config::MTUS;
use crate::congestion::{CongestionControl, Setup};
use crate::protocol::wire::{self, Body, Hello, Packet, Refusal, Side, Welcome};
use crate::protocol::{Mode, Nanos, Terms};
use crate::rdma::NicAddress;
use crate::{DataPath, Error};

/// Every hello is at least this long, which fits any network and holds 256 queue pairs.
const SHORTEST_HELLO: usize = *MTUS.start() - 48;

mod reason {
    pub(super) const VERSION: u8 = 1;
    pub(super) const NOT_LISTENING: u8 = 2;
    pub(super) const FULL: u8 = 3;
    pub(super) const DATA_PATH: u8 = 4;
    pub(super) const NO_RESOURCES: u8 = 5;
}

impl Engine {
    /// Takes a packet of the handshake.
    pub(super) fn greet(&mut self, now: Nanos, origin: Origin, datagram: &[u8]) {
        let Some((token, packet)) = wire::parse(datagram) else { return };
        match packet {
            Packet::ForeignHello => self.refuse(origin, token, reason::VERSION),
            Packet::Hello(hello, pairs) => self.screen(now, origin, token, hello, numbers(pairs)),
            _ => {
                let dialing = self
                    .table
                    .index(token)
                    .filter(|&index| matches!(self.table.lanes[index].role, Role::Dialing(_)));
                let Some(index) = dialing else { return self.table.count_stray() };
                let (peer, ours) = (self.table.stir(index).peer, self.context.config.data_path);
                let outcome = match packet {
                    Packet::Welcome(welcome, pairs) => self.establish(now, index, welcome, &numbers(pairs)),
                    Packet::Refusal(refusal) => Err(Error::Refused { peer, reason: explain(refusal, ours) }),
                    Packet::ForeignRefusal(theirs) => {
                        Err(Error::Version { peer, ours: wire::VERSION, theirs })
                    }
                    _ => Ok(()),
                };
                outcome.unwrap_or_else(|error| self.table.lanes[index].close(now, error));
            }
        }
    }

    /// The sender's terms, which both ends work out alike.
    fn terms(&self, hello: &Hello, welcome: &Welcome, sender_token: u64) -> Terms {
        let data_path = self.context.config.data_path;
        let datagram = if data_path == DataPath::Udp {
            welcome.side.datagram
        } else {
            hello.side.mtu.min(welcome.side.mtu)
        };
        let (mode, chunk) = Mode::fit(data_path.writes(), datagram.into(), hello.chunk.get());
        Terms {
            own_token: sender_token,
            peer_token: welcome.token.get(),
            first: (1 << 32) + (welcome.token.get() >> 32),
            mode,
            chunk,
            paths: hello.paths.into(),
            credited: hello.credited != 0,
            buffer: welcome.buffer.get(),
            timeout: timeout(&hello.side).min(timeout(&welcome.side)),
            tick: TICK,
            min_path_timeout: MIN_PATH_TIMEOUT,
        }
    }

    fn control(&self, chunk: u32) -> Box<dyn CongestionControl> {
        (self.context.config.control)(&Setup { chunk_size: chunk.into(), link_rate: self.context.link_rate })
    }

    fn side(&self, lane: &Lane, datagram: u16) -> Side {
        let NicAddress { gid, lid, mtu, inbox } = self.wires.nic_address();
        Side {
            datagram: datagram.into(),
            timeout_ms: ((lane.timeout / 1_000_000) as u32).into(),
            gid,
            lid: lid.into(),
            mtu: mtu.into(),
            inbox: inbox.into(),
            pairs: (lane.link.pairs.len() as u16).into(),
        }
    }
}

/// Whether an end can truly have said this of itself, in the handshake that began with `hello`.
fn is_possible(side: &Side, hello: &Hello, data_path: DataPath) -> bool {
    side.pairs.get() == if data_path.writes() { hello.paths.get() } else { 0 }
        && usize::from(side.datagram) >= SHORTEST_HELLO
        && side.timeout_ms.get() > 0
        && (data_path == DataPath::Udp || usize::from(side.mtu) >= wire::MAX_CONTROL)
}

fn explain(refusal: &Refusal, ours: DataPath) -> String {
    match (refusal.reason, DataPath::from_code(refusal.data_path)) {
        (reason::NOT_LISTENING, _) => "it does not listen on that port".into(),
        (reason::FULL, _) => "too many connections wait to be accepted".into(),
        (reason::DATA_PATH, Some(theirs)) => format!("its data path is {theirs}, and this end's is {ours}"),
        (reason::NO_RESOURCES, _) => "it could not set up its sockets or queue pairs".into(),
        (other, _) => format!("it gave the reason {other}, which this version does not know"),
    }
}

fn encode_with_pairs(body: &impl Body, token: u64, link: &Link, packet: &mut Vec<u8>) {
    body.encode(token, packet);
    link.pairs.iter().for_each(|pair| packet.extend_from_slice(U32::new(pair.0).as_bytes()));
}

fn numbers(pairs: &[U32]) -> Vec<u32> {
    pairs.iter().map(|pair| pair.get()).collect()
}

fn timeout(side: &Side) -> Nanos {
    Nanos::from(side.timeout_ms.get()) * 1_000_000
}

fn nic_address(side: &Side) -> NicAddress {
    NicAddress { gid: side.gid, lid: side.lid.get(), mtu: side.mtu.get(), inbox: side.inbox.get() }
}
