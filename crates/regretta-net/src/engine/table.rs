//! An engine's lanes: how packets find them, and which of them have something to do.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::Context;
use super::lane::{Lane, Role};
use crate::protocol::wire::{self, Packet};
use crate::protocol::{NEVER, Nanos};
use crate::udp::Route;

/// Where a UDP datagram came in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) socket: usize,
    pub(super) route: Route,
}

pub(super) struct Table {
    pub(super) lanes: Slab<Lane>,
    by_token: FxHashMap<u64, usize>,
    /// Incoming lanes by the token of their hello. Its keys come from the network, so its hash is keyed.
    pub(super) by_peer_token: HashMap<u64, usize>,
    timers: BTreeSet<(Nanos, usize)>,
    /// The lanes that have had input, and those that may have a chunk to send.
    pub(super) stirred: Vec<usize>,
    pub(super) ready: VecDeque<usize>,
    /// Handshake packets, which are dealt with once the socket's batch is through.
    pub(super) greetings: Vec<(Origin, Vec<u8>)>,
    context: Arc<Context>,
    engine: usize,
}

impl Table {
    pub(super) fn new(context: Arc<Context>, engine: usize) -> Self {
        Self {
            lanes: Slab::new(),
            by_token: FxHashMap::default(),
            by_peer_token: HashMap::new(),
            timers: BTreeSet::new(),
            stirred: Vec::new(),
            ready: VecDeque::new(),
            greetings: Vec::new(),
            context,
            engine,
        }
    }

    pub(super) fn insert(&mut self, lane: Lane) {
        let index = self.lanes.vacant_key();
        self.by_token.insert(lane.token, index);
        if let Role::Receiving(incoming) = &lane.role {
            self.by_peer_token.insert(incoming.peer_token, index);
        }
        self.lanes.insert(lane);
        self.stir(index);
    }

    pub(super) fn remove(&mut self, index: usize) -> Lane {
        let lane = self.lanes.remove(index);
        self.by_token.remove(&lane.token);
        if let Role::Receiving(incoming) = &lane.role {
            self.by_peer_token.remove(&incoming.peer_token);
        }
        self.timers.remove(&(lane.timer, index));
        self.stirred.retain(|&other| other != index);
        self.ready.retain(|&other| other != index);
        lane
    }

    pub(super) fn index(&self, token: u64) -> Option<usize> {
        self.by_token.get(&token).copied()
    }

    /// The lane, which will be serviced in this round.
    pub(super) fn stir(&mut self, index: usize) -> &mut Lane {
        let lane = &mut self.lanes[index];
        if !std::mem::replace(&mut lane.stirred, true) {
            self.stirred.push(index);
        }
        lane
    }

    pub(super) fn find(&mut self, token: u64) -> Option<&mut Lane> {
        self.index(token).map(|index| self.stir(index))
    }

    /// A timer is only ever moved forward. One that fires early costs less than moving it with every packet.
    pub(super) fn set_timer(&mut self, index: usize) {
        let lane = &mut self.lanes[index];
        let deadline = lane.deadline();
        if deadline < lane.timer {
            self.timers.remove(&(std::mem::replace(&mut lane.timer, deadline), index));
            self.timers.insert((deadline, index));
        }
    }

    pub(super) fn deadline(&self) -> Nanos {
        self.timers.first().map_or(NEVER, |timer| timer.0)
    }

    pub(super) fn fire_timers(&mut self, now: Nanos) {
        while self.deadline() <= now
            && let Some((_, index)) = self.timers.pop_first()
        {
            self.stir(index).timer = NEVER;
        }
    }

    /// Takes a datagram from a socket, or with no origin from the RDMA device.
    pub(super) fn dispatch(&mut self, now: Nanos, origin: Option<Origin>, datagram: &[u8]) {
        let Some((token, packet)) = wire::parse(datagram) else {
            self.context.malformed.fetch_add(1, Relaxed);
            return;
        };
        let greeting = matches!(
            packet,
            Packet::Hello(..)
                | Packet::ForeignHello
                | Packet::Welcome(..)
                | Packet::Refusal(_)
                | Packet::ForeignRefusal(_)
        );
        match (origin, self.index(token)) {
            (Some(origin), _) if greeting => self.greetings.push((origin, datagram.to_vec())),
            (_, Some(index)) if !greeting && self.is_expected(index, origin) => {
                self.deliver(now, index, origin, &packet)
            }
            _ => self.count_stray(),
        }
    }

    pub(super) fn count_stray(&self) {
        self.context.stray.fetch_add(1, Relaxed);
    }

    /// A sender's packets all come from one address. A receiver's come from whichever its host picks.
    fn is_expected(&self, index: usize, origin: Option<Origin>) -> bool {
        let link = &self.lanes[index].link;
        origin.is_none_or(|origin| {
            link.peer.is_none()
                && (link.socket.is_none() || origin.route.remote.ip() == link.route.remote.ip())
        })
    }

    fn deliver(&mut self, now: Nanos, index: usize, origin: Option<Origin>, packet: &Packet<'_>) {
        self.stir(index);
        let lane = &mut self.lanes[index];
        let useful = lane.handle(now, packet);
        let Role::Receiving(incoming) = &mut lane.role else { return };
        // A closing lane finds nothing useful, and still needs a way back that works.
        if let Some(origin) = origin.filter(|_| useful || incoming.receiver.end().is_some()) {
            lane.link.route.remote = origin.route.remote;
        }
        if useful && !incoming.confirmed && incoming.receiver.end().is_none() {
            (incoming.confirmed, lane.held) = (true, true);
            incoming.lobby.enter(
                incoming.place,
                lane.peer,
                (self.context.mailboxes[self.engine].clone(), lane.token),
            );
        }
    }
}
