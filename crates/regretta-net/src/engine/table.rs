//! An engine's subflows: how packets find them, and which of them have something to do.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::command::{OwnedSubflow, SubflowHandle, link_siblings};
use super::context::Context;
use super::subflow::{Role, Subflow};
use crate::protocol::wire::{self, Packet};
use crate::protocol::{NEVER, Nanos};
use crate::udp::Route;

/// Where a UDP datagram came in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) socket: usize,
    pub(super) route: Route,
}

/// A step of a handshake that works on queue pairs, and so takes long.
#[derive(Clone, Copy)]
pub(super) enum Setup {
    /// A sender creates its pairs.
    Open { token: u64 },
    /// A receiver creates and connects its pairs.
    Admit { peer_token: u64 },
    /// A sender connects its pairs.
    Establish { token: u64 },
}

pub(super) struct Table {
    pub(super) subflows: Slab<Subflow>,
    by_token: FxHashMap<u64, usize>,
    /// Incoming subflows by the token of their hello. Its keys come from the network, so its hash is keyed.
    pub(super) by_peer_token: HashMap<u64, usize>,
    timers: BTreeSet<(Nanos, usize)>,
    /// The subflows that have had input, and those that may have a chunk to send.
    pub(super) scheduled: Vec<usize>,
    pub(super) sendable: VecDeque<usize>,
    /// Handshake packets, which are dealt with once the socket's batch is through.
    pub(super) handshakes: Vec<(Origin, Vec<u8>)>,
    /// The steps of handshakes that wait for their turn.
    pub(super) setups: VecDeque<Setup>,
    pub(super) context: Arc<Context>,
    /// The index of the engine that has this table.
    pub(super) engine: usize,
}

impl Table {
    pub(super) fn new(context: Arc<Context>, engine: usize) -> Self {
        Self {
            subflows: Slab::new(),
            by_token: FxHashMap::default(),
            by_peer_token: HashMap::new(),
            timers: BTreeSet::new(),
            scheduled: Vec::new(),
            sendable: VecDeque::new(),
            handshakes: Vec::new(),
            setups: VecDeque::new(),
            context,
            engine,
        }
    }

    pub(super) fn insert(&mut self, subflow: Subflow) {
        let index = self.subflows.vacant_key();
        self.by_token.insert(subflow.token, index);
        if let Role::Receiving(incoming) = &subflow.role {
            self.by_peer_token.insert(incoming.peer_token, index);
        }
        self.subflows.insert(subflow);
        self.schedule(index);
    }

    pub(super) fn remove(&mut self, index: usize) -> Subflow {
        let subflow = self.subflows.remove(index);
        self.by_token.remove(&subflow.token);
        if let Role::Receiving(incoming) = &subflow.role {
            self.by_peer_token.remove(&incoming.peer_token);
        }
        self.timers.remove(&(subflow.timer, index));
        self.scheduled.retain(|&other| other != index);
        self.sendable.retain(|&other| other != index);
        subflow
    }

    pub(super) fn index(&self, token: u64) -> Option<usize> {
        self.by_token.get(&token).copied()
    }

    /// Queues a subflow to be serviced in this round, and returns it.
    pub(super) fn schedule(&mut self, index: usize) -> &mut Subflow {
        let subflow = &mut self.subflows[index];
        if !std::mem::replace(&mut subflow.scheduled, true) {
            self.scheduled.push(index);
        }
        subflow
    }

    pub(super) fn schedule_by_token(&mut self, token: u64) -> Option<&mut Subflow> {
        self.index(token).map(|index| self.schedule(index))
    }

    /// A timer is only ever moved to an earlier time. One that fires early costs less than moving it with every packet.
    pub(super) fn set_timer(&mut self, index: usize) {
        let subflow = &mut self.subflows[index];
        let deadline = subflow.deadline();
        if deadline < subflow.timer {
            self.timers.remove(&(std::mem::replace(&mut subflow.timer, deadline), index));
            self.timers.insert((deadline, index));
        }
    }

    pub(super) fn deadline(&self) -> Nanos {
        self.timers.first().map_or(NEVER, |&(deadline, _)| deadline)
    }

    pub(super) fn fire_timers(&mut self, now: Nanos) {
        while self.deadline() <= now
            && let Some((_, index)) = self.timers.pop_first()
        {
            self.schedule(index).timer = NEVER;
        }
    }

    /// Takes a datagram from a socket, or with no origin from the RDMA device.
    pub(super) fn dispatch(&mut self, now: Nanos, origin: Option<Origin>, datagram: &[u8]) {
        let Some((token, packet)) = wire::parse(datagram) else {
            self.context.count_malformed();
            return;
        };
        let is_handshake = matches!(
            packet,
            Packet::Hello(..)
                | Packet::ForeignHello
                | Packet::Welcome(..)
                | Packet::Refusal(_)
                | Packet::ForeignRefusal(_)
        );
        match (origin, self.index(token)) {
            (Some(origin), _) if is_handshake => self.handshakes.push((origin, datagram.to_vec())),
            (_, Some(index)) if !is_handshake && self.is_expected(index, origin) => {
                self.deliver(now, index, origin, &packet)
            }
            _ => self.context.count_stray(),
        }
    }

    /// A sender's packets all come from one address. A receiver's come from whichever its host picks.
    fn is_expected(&self, index: usize, origin: Option<Origin>) -> bool {
        let link = &self.subflows[index].link;
        origin.is_none_or(|origin| {
            link.peer.is_none()
                && (link.socket.is_none() || origin.route.remote.ip() == link.route.remote.ip())
        })
    }

    fn deliver(&mut self, now: Nanos, index: usize, origin: Option<Origin>, packet: &Packet<'_>) {
        self.schedule(index);
        let subflow = &mut self.subflows[index];
        let useful = subflow.handle(now, packet);
        let Role::Receiving(incoming) = &mut subflow.role else { return };
        // A closing subflow finds nothing useful, and still needs a way back that works.
        if let Some(origin) = origin
            && (useful || incoming.receiver.end().is_some())
        {
            subflow.link.route.remote = origin.route.remote;
        }
        if useful && !incoming.confirmed && incoming.receiver.end().is_none() {
            incoming.confirmed = true;
            subflow.owned = true;
            let mailbox = self.context.mailboxes[self.engine].clone();
            let owner = OwnedSubflow::new(SubflowHandle { mailbox, token: subflow.token });
            incoming.accept_queue.add(incoming.position, subflow.peer, owner, link_siblings);
        }
    }
}
