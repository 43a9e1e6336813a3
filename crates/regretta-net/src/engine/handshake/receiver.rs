//! The receiver's side of the handshake.

use std::sync::Arc;

use super::{encode_with_pairs, is_possible, nic_address, reason, timeout};
use crate::Result;
use crate::config::CHUNK_SIZES;
use crate::engine::lane::{Incoming, Lane, Role};
use crate::engine::lobby::{Lobby, Place};
use crate::engine::mailbox::Command;
use crate::engine::random;
use crate::engine::table::Origin;
use crate::engine::worker::Engine;
use crate::protocol::wire::{Body, Hello, Refusal, Welcome};
use crate::protocol::{MAX_PATHS, Nanos, Receiver, Terms};
use crate::udp::{self, Route};

/// The most lanes of an engine that may wait to be confirmed.
const UNCONFIRMED: usize = 1024;

/// A hello that a listener has found in order.
pub(crate) struct Knock {
    token: u64,
    hello: Hello,
    pairs: Vec<u32>,
    route: Route,
    lobby: Arc<Lobby>,
}

impl Engine {
    /// Starts the lane that a hello asks for, or welcomes it again. `listener` is the socket, if it is this engine's.
    pub(in crate::engine) fn admit(&mut self, now: Nanos, knock: &Knock, listener: Option<usize>) {
        let Some(&index) = self.table.by_peer_token.get(&knock.token) else {
            if !self.make_room(now) {
                // The sender will say it again.
                return self.table.count_stray();
            }
            let mut lane = Lane::new(0, knock.route, 0);
            if self.stopping || self.prepare(now, &mut lane, knock, listener).is_err() {
                Refusal { reason: reason::NO_RESOURCES, data_path: 0 }.encode(knock.token, &mut self.packet);
                if lane.link.socket.is_some() {
                    let _ = self.wires.send_udp(&lane.link, 0, &self.packet);
                }
                return self.wires.detach(lane.link);
            }
            self.unconfirmed.push_back((lane.token, now + lane.timeout / 4));
            self.table.insert(lane);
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
    pub(super) fn screen(&mut self, now: Nanos, origin: Origin, token: u64, hello: &Hello, pairs: Vec<u32>) {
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

    pub(super) fn refuse(&mut self, origin: Origin, token: u64, reason: u8) {
        self.table.count_stray();
        Refusal { reason, data_path: self.context.config.data_path.code() }.encode(token, &mut self.packet);
        if let Some(port) = self.wires.ports.get(origin.socket) {
            let _ = port.socket.send(origin.route, &self.packet);
        }
    }

    /// Says whether another lane may start. To make room it forgets one whose sender has had ample time to confirm it.
    fn make_room(&mut self, now: Nanos) -> bool {
        while let Some(&(token, expiry)) = self.unconfirmed.front() {
            if let Some(index) = self.table.index(token)
                && matches!(&self.table.lanes[index].role, Role::Receiving(incoming) if !incoming.confirmed)
            {
                if self.unconfirmed.len() < UNCONFIRMED || now < expiry {
                    break;
                }
                self.wires.detach(self.table.remove(index).link);
            }
            self.unconfirmed.pop_front();
        }
        self.unconfirmed.len() < UNCONFIRMED
    }
}
