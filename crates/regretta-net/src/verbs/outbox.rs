//! The UD pairs that send datagrams, one for each path, and the peers that they send to.

use std::collections::VecDeque;
use std::sync::Arc;

use rdma_mummy_sys::*;
use slab::Slab;

use super::completions::{Completions, Work};
use super::device::OpenPort;
use super::faults::{Cause, Status};
use super::objects::{AddressHandle, Zeroed, cannot};
use super::pool::Pool;
use super::queue_pair::{QUEUE_KEY, QueuePair, gather};
use crate::rdma::{NicAddress, Peer, Span};
use crate::{Error, LinkLayer, Result};

/// Chunks are welcome while fewer datagrams than this are unfinished.
const ROOM: usize = 192;
/// The most datagrams in a chunk, and behind one doorbell.
const CHAIN: usize = 64;
/// The most unfinished datagrams of all paths together. The last term is for control packets.
pub(super) const SLOTS: usize = ROOM + CHAIN + 192;

pub(super) struct Outbox {
    // Dropped before the headers.
    senders: Vec<Option<Sender>>,
    headers: Pool,
    free: Vec<u16>,
    /// Datagrams that wait for a doorbell, all of the path `staged_path`.
    staged: Vec<Datagram>,
    staged_path: usize,
    peers: Slab<Destination>,
    /// EFA refuses a send that asks for no completion, so there each completion stands only for its own.
    signals_all: bool,
    device: OpenPort,
}

struct Sender {
    // Dropped before what its requests name.
    pair: QueuePair,
    posted: VecDeque<Datagram>,
}

/// All that a send needs until it completes.
struct Datagram {
    peer: Peer,
    slot: u16,
    header_len: u32,
    payload: Option<Span>,
    route: Arc<AddressHandle>,
    inbox: u32,
}

struct Destination {
    /// Its MTU is the lesser of both ends'.
    address: NicAddress,
    /// One for each path, made as it is first used. Some devices take a datagram's UDP source port from the
    /// route's flow label and not from the queue pair.
    routes: Vec<Option<Arc<AddressHandle>>>,
    /// Serves a path whose own route cannot be made.
    first_route: Arc<AddressHandle>,
    first_label: u32,
}

impl Outbox {
    pub(super) fn new(device: &OpenPort, paths: usize) -> Result<Self> {
        Ok(Self {
            senders: (0..paths).map(|_| None).collect(),
            headers: Pool::new(&device.domain, SLOTS, device.port.mtu.into())?,
            free: (0..SLOTS as u16).collect(),
            staged: Vec::with_capacity(CHAIN),
            staged_path: 0,
            peers: Slab::new(),
            signals_all: device.port.adapter.link_layer == LinkLayer::Efa,
            device: device.clone(),
        })
    }

    pub(super) fn add_peer(&mut self, address: &NicAddress) -> Result<Peer> {
        if !matches!(address.mtu, 256 | 512 | 1024 | 2048 | 4096) || address.inbox >> 24 != 0 {
            let NicAddress { mtu, inbox, .. } = address;
            return Err(Error::invalid(format!(
                "the RDMA peer {address} gave the MTU {mtu} and the queue pair {inbox}, which no device has"
            )));
        }
        let first_label = fastrand::u32(1..1 << 19);
        let first_route = route(&self.device, address, first_label).map_err(|cause| {
            Error::system(
                format!("find a route from {} to the RDMA peer {address}", self.device.port.adapter),
                &cause,
            )
        })?;
        // Only RoCE v2 makes anything of a flow label.
        let shared = if self.device.gid.is_roce_v2 { None } else { Some(first_route.clone()) };
        let mut routes = vec![shared; self.senders.len()];
        routes[0] = Some(first_route.clone());
        let address = NicAddress { mtu: address.mtu.min(self.device.port.mtu), ..*address };
        Ok(Peer(self.peers.insert(Destination { address, routes, first_route, first_label })))
    }

    pub(super) fn remove_peer(&mut self, peer: Peer) {
        self.peers.try_remove(peer.0);
    }

    /// The peer's address, with the MTU that suits both ends.
    pub(super) fn address_of(&self, peer: Peer) -> Result<NicAddress> {
        self.peers.get(peer.0).map(|destination| destination.address).ok_or_else(unknown_peer)
    }

    pub(super) fn has_room(&self) -> bool {
        SLOTS - self.free.len() < ROOM
    }

    pub(super) fn send(
        &mut self,
        peer: Peer,
        path: usize,
        header: &[u8],
        payload: Option<Span>,
        completions: &mut Completions,
    ) -> Result<()> {
        let path = path % self.senders.len();
        if path != self.staged_path || self.staged.len() == CHAIN {
            self.flush(completions)?;
            self.staged_path = path;
        }
        let Destination { address, routes, first_route, first_label } =
            self.peers.get_mut(peer.0).ok_or_else(unknown_peer)?;
        let len = header.len() + payload.as_ref().map_or(0, |span| span.len as usize);
        if len > address.mtu.into() {
            return Err(Error::invalid(format!(
                "a datagram of {len} bytes exceeds the MTU of {}",
                address.mtu
            )));
        }
        let Some(slot) = self.free.pop() else { return Ok(()) };
        // SAFETY: the slot was free.
        let buffer = unsafe { self.headers.slot(slot.into()) };
        buffer[..header.len()].copy_from_slice(header);
        let route = routes[path].get_or_insert_with(|| {
            route(&self.device, address, *first_label + path as u32).unwrap_or_else(|_| first_route.clone())
        });
        let route = route.clone();
        let inbox = address.inbox;
        self.staged.push(Datagram { peer, slot, header_len: header.len() as u32, payload, route, inbox });
        Ok(())
    }

    /// Posts the staged datagrams. As a rule only the last asks for a completion, which then stands for them all.
    pub(super) fn flush(&mut self, completions: &mut Completions) -> Result<()> {
        let path = self.staged_path;
        let count = self.staged.len();
        if count == 0 {
            return Ok(());
        }
        let is_new = self.senders[path].is_none();
        let sender = match &mut self.senders[path] {
            Some(sender) => sender,
            vacant => vacant.insert(Sender::new(&self.device, completions).inspect_err(|_| {
                self.free.extend(self.staged.drain(..).map(|datagram| datagram.slot));
            })?),
        };

        let mut pieces = Vec::with_capacity(2 * count);
        let mut requests = Vec::with_capacity(count);
        for datagram in &self.staged {
            let start = pieces.len();
            let header = ibv_sge { length: datagram.header_len, ..self.headers.piece(datagram.slot.into()) };
            if header.length > 0 {
                pieces.push(header);
            }
            pieces.extend(gather(datagram.payload.as_ref()));
            let ud = ud_t { ah: datagram.route.raw(), remote_qpn: datagram.inbox, remote_qkey: QUEUE_KEY };
            requests.push(ibv_send_wr {
                wr_id: Work::Send { path: path as u32, slot: datagram.slot }.id(),
                sg_list: pieces.as_mut_ptr().wrapping_add(start),
                num_sge: (pieces.len() - start) as i32,
                opcode: ibv_wr_opcode::IBV_WR_SEND,
                send_flags: if self.signals_all { ibv_send_flags::IBV_SEND_SIGNALED.0 } else { 0 },
                wr: wr_t { ud },
                ..Zeroed::zeroed()
            });
        }
        requests[count - 1].send_flags = ibv_send_flags::IBV_SEND_SIGNALED.0;
        sender.posted.extend(self.staged.drain(..));

        // SAFETY: `pieces` never outgrew its capacity. `posted` keeps the slots, payloads and routes.
        let Err(cause) = (unsafe { sender.pair.post_sends(&mut requests) }) else { return Ok(()) };
        self.device.faults.report(Cause::Post, &format!("datagrams were refused: {cause}"));
        self.discard(path, completions);
        // An old pair may have just broken. If a new one refuses, so will the next.
        if is_new { Err(Error::system("post datagrams", &cause)) } else { Ok(()) }
    }

    /// Frees the datagram in `slot`, and those before it on its path that asked for no completion.
    pub(super) fn finish(&mut self, path: usize, slot: u16) {
        let Some(sender) = &mut self.senders[path] else { return };
        let Some(last) = sender.posted.iter().position(|datagram| datagram.slot == slot) else { return };
        let first = if self.signals_all { last } else { 0 };
        self.free.extend(sender.posted.drain(first..=last).map(|datagram| datagram.slot));
    }

    /// Reports that the datagram in `slot` failed, and gives up its path's pair.
    pub(super) fn fail(&mut self, path: usize, slot: u16, status: Status, completions: &mut Completions) {
        let mut posted = self.senders[path].iter().flat_map(|sender| &sender.posted);
        let peer = posted
            .find(|datagram| datagram.slot == slot)
            .and_then(|datagram| self.peers.get(datagram.peer.0));
        let peer = peer.map_or("a former peer".into(), |peer| peer.address.to_string());
        self.device.faults.report_completion(format_args!("a datagram to {peer}"), status);
        self.discard(path, completions);
    }

    /// A posted datagram cannot be taken back, so each pair that has payload for `peer` is destroyed.
    pub(super) fn recall(&mut self, peer: Peer, completions: &mut Completions) {
        let reads = |datagram: &Datagram| datagram.peer == peer && datagram.payload.is_some();
        self.free
            .extend(self.staged.extract_if(.., |datagram| reads(datagram)).map(|datagram| datagram.slot));
        for path in 0..self.senders.len() {
            if self.senders[path].as_ref().is_some_and(|sender| sender.posted.iter().any(reads)) {
                self.discard(path, completions);
            }
        }
    }

    /// Destroys a path's pair, and drops what it had not sent. The next datagram makes another.
    fn discard(&mut self, path: usize, completions: &mut Completions) {
        let Some(Sender { pair, posted }) = self.senders[path].take() else { return };
        let number = pair.number();
        drop(pair);
        completions.forget(number);
        self.free.extend(posted.iter().map(|datagram| datagram.slot));
    }
}

impl Sender {
    fn new(device: &OpenPort, completions: &Completions) -> Result<Self> {
        let cap = ibv_qp_cap {
            max_send_wr: SLOTS as u32,
            max_recv_wr: 1,
            max_send_sge: 2,
            max_recv_sge: 1,
            max_inline_data: 0,
        };
        let pair = QueuePair::new(&device.domain, &completions.queue, None, ibv_qp_type::IBV_QPT_UD, cap)
            .map_err(cannot("create a UD queue pair"))?;
        pair.start_datagrams(device.attachment()).map_err(cannot("start a UD queue pair"))?;
        Ok(Self { pair, posted: VecDeque::new() })
    }
}

fn route(device: &OpenPort, peer: &NicAddress, label: u32) -> std::io::Result<Arc<AddressHandle>> {
    let mut route = device.route(peer);
    // A flow label has 20 bits.
    route.grh.flow_label = label & 0xf_ffff;
    AddressHandle::new(&device.domain, route).map(Arc::new)
}

fn unknown_peer() -> Error {
    Error::invalid("the RDMA peer has been removed")
}
