//! What the two ends tell each other in a handshake, and the terms that both work out from it.

use zerocopy::IntoBytes;
use zerocopy::network_endian::U32;

use super::context::TICK;
use super::io::{Io, Link};
use crate::DataPath;
use crate::config::MTUS;
use crate::protocol::wire::{self, Body, Hello, Refusal, Side, Welcome};
use crate::protocol::{Mode, Nanos, Terms};
use crate::rdma::NicAddress;

/// The least path timeout. It is longer than a thread commonly waits for a core.
const MIN_PATH_TIMEOUT: Nanos = 25_000_000;

/// Every hello is at least this long, which fits any network and holds 256 queue pairs.
pub(super) const SHORTEST_HELLO: usize = *MTUS.start() - 48;

/// The codes with which a refusal says why.
pub(super) mod reason {
    pub(crate) const VERSION: u8 = 1;
    pub(crate) const NOT_LISTENING: u8 = 2;
    pub(crate) const FULL: u8 = 3;
    pub(crate) const DATA_PATH: u8 = 4;
    pub(crate) const NO_RESOURCES: u8 = 5;
    /// It is no failure: the hello waits for its queue pairs, and the sender's timeout starts again.
    pub(crate) const BUSY: u8 = 6;
}

/// Returns the terms as the sender sees them. Both ends work them out alike.
pub(super) fn terms(data_path: DataPath, hello: &Hello, welcome: &Welcome, sender_token: u64) -> Terms {
    let datagram =
        if data_path == DataPath::Udp { welcome.side.datagram } else { hello.side.mtu.min(welcome.side.mtu) };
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

/// Describes this end of a subflow. `datagram` is the longest UDP payload that it offers.
pub(super) fn own_side(io: &Io, link: &Link, timeout: Nanos, datagram: u16) -> Side {
    let NicAddress { gid, lid, mtu, inbox } = io.nic_address();
    Side {
        datagram: datagram.into(),
        timeout_ms: ((timeout / 1_000_000) as u32).into(),
        gid,
        lid: lid.into(),
        mtu: mtu.into(),
        inbox: inbox.into(),
        pairs: (link.pairs.len() as u16).into(),
    }
}

/// Checks what an end has said of itself, in the handshake that began with `hello`.
pub(super) fn is_valid(side: &Side, hello: &Hello, data_path: DataPath) -> bool {
    side.pairs.get() == if data_path.writes() { hello.paths.get() } else { 0 }
        && usize::from(side.datagram) >= SHORTEST_HELLO
        && side.timeout_ms.get() > 0
        && (data_path == DataPath::Udp || usize::from(side.mtu) >= wire::MAX_CONTROL)
}

pub(super) fn explain_refusal(refusal: &Refusal, ours: DataPath) -> String {
    match (refusal.reason, DataPath::from_code(refusal.data_path)) {
        (reason::NOT_LISTENING, _) => "it does not listen on that port".into(),
        (reason::FULL, _) => "too many connections wait to be accepted".into(),
        (reason::DATA_PATH, Some(theirs)) => format!("its data path is {theirs}, and this end's is {ours}"),
        (reason::NO_RESOURCES, _) => "it could not set up its sockets or queue pairs".into(),
        (other, _) => format!("it gave the reason {other}, which this version does not know"),
    }
}

pub(super) fn encode_with_pairs(body: &impl Body, token: u64, link: &Link, packet: &mut Vec<u8>) {
    body.encode(token, packet);
    link.pairs.iter().for_each(|pair| packet.extend_from_slice(U32::new(pair.0).as_bytes()));
}

pub(super) fn pair_numbers(pairs: &[U32]) -> Vec<u32> {
    pairs.iter().map(|pair| pair.get()).collect()
}

pub(super) fn timeout(side: &Side) -> Nanos {
    Nanos::from(side.timeout_ms.get()) * 1_000_000
}

pub(super) fn nic_address(side: &Side) -> NicAddress {
    NicAddress { gid: side.gid, lid: side.lid.get(), mtu: side.mtu.get(), inbox: side.inbox.get() }
}
