//! Setting a lane up. The sender says hello until it is welcomed or refused; its first ping then confirms the lane.

use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use zerocopy::IntoBytes;
use zerocopy::network_endian::U32;

use super::lane::{Incoming, Lane, Role};
use super::lobby::{Lobby, Place};
use super::mailbox::{Command, Siblings};
use super::table::Origin;
use super::wires::{Link, Wires};
use super::worker::Engine;
use super::{MIN_PATH_TIMEOUT, TICK, random};
use crate::config::{CHUNK_SIZES, MTUS};
use crate::congestion::{CongestionControl, Setup};
use crate::protocol::wire::{self, Body, DATA_HEADER, Hello, Packet, Refusal, Side, Welcome};
use crate::protocol::{MAX_PATHS, Mode, Nanos, Receiver, Sender, Terms};
use crate::rdma::NicAddress;
use crate::udp::{self, Route};
use crate::{DataPath, Error, Result};

/// The gap between hellos doubles from the first to the second.
const FIRST_GAP: Nanos = 5_000_000;
const LONGEST_GAP: Nanos = 200_000_000;

/// After so many unanswered hellos, shorter ones follow each full one, in case that is too long for the way.
const FULL_TRIES: u32 = 3;

/// Every hello is at least this long, which fits any network and holds 256 queue pairs.
const SHORTEST_HELLO: usize = *MTUS.start() - 48;

/// An engine keeps so many lanes that are not confirmed, and then forgets the oldest.
const UNCONFIRMED: usize = 1024;

mod reason {
    pub(super) const VERSION: u8 = 1;
    pub(super) const NOT_LISTENING: u8 = 2;
    pub(super) const FULL: u8 = 3;
    pub(super) const DATA_PATH: u8 = 4;
    pub(super) const NO_RESOURCES: u8 = 5;
}

/// The order to start one lane of a connection.
pub(crate) struct Dial {
    pub(super) peer: SocketAddr,
    pub(super) token: u64,
    pub(super) connection: u64,
    pub(super) mtu: usize,
    pub(super) siblings: Siblings,
    pub(super) outcome: mpsc::Sender<Result<()>>,
}

/// A hello that a listener has found in order.
pub(crate) struct Knock {
    token: u64,
    hello: Hello,
    pairs: Vec<u32>,
    route: Route,
    lobby: Arc<Lobby>,
}

pub(super) struct Dialing {
    token: u64,
    hello: Hello,
    /// The lengths to pad it to, longest first.
    lengths: Vec<usize>,
    tries: u32,
    next_try: Nanos,
    give_up_at: Nanos,
    outcome: mpsc::Sender<Result<()>>,
}

impl Dialing {
    pub(super) fn deadline(&self) -> Nanos {
        self.next_try.min(self.give_up_at)
    }

    pub(super) fn report(&self, outcome: Result<()>) {
        // Nobody is waiting if the attempt was dropped.
        let _ = self.outcome.send(outcome);
    }

    pub(super) fn poll(
        &mut self,
        now: Nanos,
        wires: &Wires,
        link: &Link,
        packet: &mut Vec<u8>,
    ) -> Result<()> {
        if now >= self.give_up_at {
            let waited = Duration::from_millis(self.hello.side.timeout_ms.get().into());
            return Err(Error::NoAnswer { peer: link.route.remote, waited });
        }
        if now < self.next_try {
            return Ok(());
        }
        self.hello.stamp = now.into();
        for &length in &self.lengths[..if self.tries < FULL_TRIES { 1 } else { self.lengths.len() }] {
            self.hello.side.datagram = (length as u16).into();
            encode_with_pairs(&self.hello, self.token, link, packet);
            packet.resize(length, 0);
            // Each try takes another path, and a hello that is too long to leave is followed by one that is not.
            let _ = wires.send_udp(link, self.tries as usize, packet);
        }
        self.next_try = now + (FIRST_GAP << self.tries.min(16)).min(LONGEST_GAP);
        self.tries += 1;
        Ok(())
    }
}

impl Engine {
    pub(super) fn dial(&mut self, now: Nanos, dial: Dial) {
        let (config, paths) = (&self.context.config, self.context.paths(self.index));
        let mut lane = Lane::new(
            dial.token,
            Route { remote: dial.peer, local: None },
            config.timeout.as_nanos() as Nanos,
        );
        let lanes = dial.siblings.len();
        (lane.held, lane.siblings) = (true, Some(dial.siblings));
        let prepared = self.wires.open_paths(paths);
        let prepared = prepared
            .and_then(|()| self.wires.create_pairs(&mut lane.link, self.table.lanes.vacant_key(), paths));

        // No datagram is longer than a chunk, so no longer one need get through.
        let longest = if self.wires.nic.is_some() { 0 } else { config.chunk_size + DATA_HEADER };
        let lengths = udp::payloads_to_try(dial.mtu, self.context.ip)
            .map(|length| length.min(longest).max(SHORTEST_HELLO));
        let mut lengths: Vec<usize> = lengths.collect();
        lengths.dedup();
        let hello = Hello {
            connection: dial.connection.into(),
            stamp: 0.into(),
            lane: self.index as u8,
            lanes: lanes as u8,
            data_path: config.data_path.code(),
            credited: self.control(config.chunk_size as u32).is_receiver_driven().into(),
            chunk: (config.chunk_size as u32).into(),
            paths: (paths as u16).into(),
            side: self.side(&lane, 0),
        };
        let give_up_at = now + lane.timeout;
        let outcome = dial.outcome;
        lane.role = Role::Dialing(Box::new(Dialing {
            token: dial.token,
            hello,
            lengths,
            tries: 0,
            next_try: now,
            give_up_at,
            outcome,
        }));
        prepared.unwrap_or_else(|error| lane.close(now, error));
        self.table.insert(lane);
    }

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

    /// Starts the lane that a hello asks for, or welcomes it again. `listener` is the socket, if it is this engine's.
    pub(super) fn admit(&mut self, now: Nanos, knock: &Knock, listener: Option<usize>) {
        let Some(&index) = self.table.by_peer_token.get(&knock.token) else {
            let mut lane = Lane::new(0, knock.route, 0);
            if self.stopping || self.prepare(now, &mut lane, knock, listener).is_err() {
                Refusal { reason: reason::NO_RESOURCES, data_path: 0 }.encode(knock.token, &mut self.packet);
                if lane.link.socket.is_some() {
                    let _ = self.wires.send_udp(&lane.link, 0, &self.packet);
                }
                return self.wires.detach(lane.link);
            }
            self.unconfirmed.push_back(lane.token);
            self.table.insert(lane);
            self.forget_unconfirmed();
            return self.admit(now, knock, listener);
        };
        let Lane { role, link, .. } = &mut self.table.lanes[index];
        match role {
            Role::Receiving(incoming)
                if !incoming.confirmed && knock.route.remote.ip() == link.route.remote.ip() =>
            {
                link.route = knock.route;
                let welcome = Welcome { stamp: knock.hello.stamp, ..incoming.welcome };
                encode_with_pairs(&welcome, knock.token, link, &mut self.packet);
                let _ = self.wires.send_udp(link, 0, &self.packet);
            }
            _ => self.table.count_stray(),
        }
    }

    /// Checks a hello, and passes it to the engine that is to run its lane.
    fn screen(&mut self, now: Nanos, origin: Origin, token: u64, hello: &Hello, pairs: Vec<u32>) {
        let data_path = self.context.config.data_path;
        let lobby = match self.wires.ports.get(origin.socket).and_then(|port| port.lobby.clone()) {
            None => return self.refuse(origin, token, reason::NOT_LISTENING),
            Some(_) if hello.data_path != data_path.code() => {
                return self.refuse(origin, token, reason::DATA_PATH);
            }
            Some(lobby) if lobby.is_full() => return self.refuse(origin, token, reason::FULL),
            Some(lobby) => lobby,
        };
        let possible = hello.lane < hello.lanes
            && CHUNK_SIZES.contains(&(hello.chunk.get() as usize))
            && (1..=MAX_PATHS).contains(&hello.paths.into())
            && is_possible(&hello.side, hello, data_path);
        if !possible {
            return self.count_malformed();
        }
        let engine =
            (hello.connection.get() as u16 as usize + usize::from(hello.lane)) % self.context.mailboxes.len();
        let knock = Knock { token, hello: *hello, pairs, route: origin.route, lobby };
        if engine == self.index {
            self.admit(now, &knock, Some(origin.socket));
        } else {
            self.context.mailboxes[engine].send(Command::Knock(Box::new(knock)));
        }
    }

    fn prepare(&mut self, now: Nanos, lane: &mut Lane, knock: &Knock, listener: Option<usize>) -> Result<()> {
        let Knock { hello, pairs, .. } = knock;
        let config = &self.context.config;
        let socket = self.wires.attach(&mut lane.link, listener)?;
        let port = if listener.is_some() { 0 } else { socket.address.port() };
        let capacity = socket.capacity();
        self.wires.create_pairs(&mut lane.link, self.table.lanes.vacant_key(), hello.paths.into())?;
        self.wires.join(&mut lane.link, &nic_address(&hello.side), pairs)?;
        lane.token = random()?;
        lane.timeout = (config.timeout.as_nanos() as Nanos).min(timeout(&hello.side));

        let own_limit = config.mtu.map_or(u16::MAX, |mtu| udp::payload_within(mtu, self.context.ip) as u16);
        let welcome = Welcome {
            token: lane.token.into(),
            stamp: hello.stamp,
            port: port.into(),
            buffer: self.wires.nic.as_ref().map_or(capacity, |nic| nic.capacity()).into(),
            side: self.side(lane, hello.side.datagram.get().min(own_limit)),
        };
        let terms = self.terms(hello, &welcome, knock.token);
        lane.role = Role::Receiving(Box::new(Incoming {
            receiver: Receiver::new(
                now,
                Terms { own_token: terms.peer_token, peer_token: terms.own_token, ..terms },
            ),
            writes: config.data_path.writes(),
            peer_token: knock.token,
            welcome,
            lobby: knock.lobby.clone(),
            place: Place { connection: hello.connection.get(), lane: hello.lane, lanes: hello.lanes },
            confirmed: false,
        }));
        Ok(())
    }

    fn establish(&mut self, now: Nanos, index: usize, welcome: &Welcome, pairs: &[u32]) -> Result<()> {
        let lane = &self.table.lanes[index];
        let Role::Dialing(dialing) = &lane.role else { return Ok(()) };
        let fits = usize::from(welcome.side.datagram) <= dialing.lengths[0] && welcome.stamp.get() <= now;
        if !fits || !is_possible(&welcome.side, &dialing.hello, self.context.config.data_path) {
            self.count_malformed();
            return Ok(());
        }
        let terms = self.terms(&dialing.hello, welcome, lane.token);
        let sender = Sender::new(
            now,
            terms,
            now - welcome.stamp.get(),
            self.control(terms.chunk),
            (self.context.config.choice)(),
        );
        let lane = &mut self.table.lanes[index];
        self.wires.join(&mut lane.link, &nic_address(&welcome.side), pairs)?;
        if welcome.port.get() != 0 {
            lane.link.route.remote.set_port(welcome.port.get());
        }
        lane.timeout = terms.timeout;
        if let Role::Dialing(dialing) = std::mem::replace(&mut lane.role, Role::Sending(Box::new(sender))) {
            dialing.report(Ok(()));
        }
        Ok(())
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

    fn refuse(&mut self, origin: Origin, token: u64, reason: u8) {
        self.table.count_stray();
        Refusal { reason, data_path: self.context.config.data_path.code() }.encode(token, &mut self.packet);
        if let Some(port) = self.wires.ports.get(origin.socket) {
            let _ = port.socket.send(origin.route, &self.packet);
        }
    }

    fn forget_unconfirmed(&mut self) {
        let excess = self.unconfirmed.len().saturating_sub(UNCONFIRMED);
        for token in self.unconfirmed.drain(..excess) {
            if let Some(index) = self.table.index(token)
                && matches!(&self.table.lanes[index].role, Role::Receiving(incoming) if !incoming.confirmed)
            {
                self.wires.detach(self.table.remove(index).link);
            }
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
