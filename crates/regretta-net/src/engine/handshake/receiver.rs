//! The receiver's side of the handshake.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::config::CHUNK_SIZES;
use crate::engine::accept_queue::Position;
use crate::engine::command::{Command, ConnectionRequest};
use crate::engine::context::{Context, random_token};
use crate::engine::io::{Io, Link};
use crate::engine::negotiation::{self, encode_with_pairs, reason};
use crate::engine::subflow::{Incoming, Role, Subflow};
use crate::engine::table::{Origin, Setup, Table};
use crate::protocol::wire::{Body, Hello, Refusal, Welcome};
use crate::protocol::{MAX_PATHS, Nanos, Receiver, Terms};
use crate::{Result, udp};

/// The most subflows of an engine that may be half-open: welcomed, and not yet confirmed.
const MAX_HALF_OPEN: usize = 1024;

/// Answers the hellos that come to one engine.
pub(in crate::engine) struct Acceptor {
    context: Arc<Context>,
    /// The incoming subflows in order of arrival, starting with the oldest that is still half-open.
    half_open: VecDeque<HalfOpen>,
    /// The requests that wait for queue pairs, by their senders' tokens.
    waiting: FxHashMap<u64, Waiting>,
    /// It is set when the engine stops. New subflows are then refused.
    pub(in crate::engine) stopping: bool,
    /// A buffer for the answer.
    packet: Vec<u8>,
}

#[derive(Clone, Copy)]
struct HalfOpen {
    token: u64,
    /// From this time on it may be evicted to make room.
    expiry: Nanos,
}

struct Waiting {
    /// It has the latest hello.
    request: ConnectionRequest,
    listener: Option<usize>,
    since: Nanos,
}

impl Acceptor {
    pub(in crate::engine) fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            half_open: VecDeque::new(),
            waiting: FxHashMap::default(),
            stopping: false,
            packet: Vec::new(),
        }
    }

    /// Returns the request that a hello makes, or else refuses or drops the hello.
    pub(super) fn check_hello(
        &mut self,
        io: &Io,
        origin: Origin,
        token: u64,
        hello: &Hello,
        pairs: Vec<u32>,
    ) -> Option<ConnectionRequest> {
        let data_path = self.context.config.data_path;
        let is_valid = hello.subflow < hello.subflows
            && CHUNK_SIZES.contains(&(hello.chunk.get() as usize))
            && (1..=MAX_PATHS).contains(&hello.paths.into())
            && negotiation::is_valid(&hello.side, hello, data_path);
        match io.ports.get(origin.socket).and_then(|port| port.accept_queue.clone()) {
            None => self.refuse(io, origin, token, reason::NOT_LISTENING),
            Some(_) if hello.data_path != data_path.code() => {
                self.refuse(io, origin, token, reason::DATA_PATH)
            }
            Some(queue) if queue.is_full() => self.refuse(io, origin, token, reason::FULL),
            Some(_) if !is_valid => self.context.count_malformed(),
            Some(accept_queue) => {
                return Some(ConnectionRequest {
                    token,
                    hello: *hello,
                    pairs,
                    route: origin.route,
                    accept_queue,
                });
            }
        }
        None
    }

    /// Passes a request that came to the socket `listener` to the engine that is to run its subflow. The subflows of a
    /// connection go to consecutive engines, and a repeated hello goes to the same one again.
    pub(super) fn assign(
        &mut self,
        now: Nanos,
        io: &mut Io,
        table: &mut Table,
        request: ConnectionRequest,
        listener: usize,
    ) {
        let first = usize::from(request.hello.connection.get() as u16);
        let engine = (first + usize::from(request.hello.subflow)) % self.context.mailboxes.len();
        if engine == table.engine {
            self.admit(now, io, table, request, Some(listener));
        } else {
            self.context.mailboxes[engine].send(Command::Admit(Box::new(request)));
        }
    }

    /// Starts the subflow that a hello asks for, unless an earlier hello has, and sends the welcome. `listener` is the
    /// socket that the hello came to, if it is this engine's.
    pub(in crate::engine) fn admit(
        &mut self,
        now: Nanos,
        io: &mut Io,
        table: &mut Table,
        request: ConnectionRequest,
        listener: Option<usize>,
    ) {
        if !table.by_peer_token.contains_key(&request.token) {
            if self.context.config.data_path.writes() {
                return self.queue(now, io, table, request, listener);
            }
            self.start_subflow(now, io, table, &request, listener);
        }
        self.welcome(now, io, table, &request);
    }

    /// Admits a request whose turn has come, unless its listener has closed.
    pub(super) fn admit_waiting(&mut self, io: &mut Io, table: &mut Table, peer_token: u64) {
        let Some(Waiting { request, listener, .. }) = self.waiting.remove(&peer_token) else { return };
        let still_listens = |socket| {
            let queue = io.ports.get(socket).and_then(|port| port.accept_queue.as_ref());
            queue.is_some_and(|queue| Arc::ptr_eq(queue, &request.accept_queue))
        };
        if listener.is_none_or(still_listens) {
            self.start_subflow(self.context.now(), io, table, &request, listener);
            self.welcome(self.context.now(), io, table, &request);
        }
    }

    /// Lets a request wait for its queue pairs. Once a good part of its sender's timeout is gone, the sender is told.
    fn queue(
        &mut self,
        now: Nanos,
        io: &mut Io,
        table: &mut Table,
        request: ConnectionRequest,
        listener: Option<usize>,
    ) {
        let token = request.token;
        let since = self.waiting.get(&token).map(|waiting| waiting.since);
        let is_full = since.is_none() && self.waiting.len() >= MAX_HALF_OPEN;
        if is_full || since.is_some_and(|since| now - since >= negotiation::timeout(&request.hello.side) / 4)
        {
            let mut link = Link::new(request.route);
            if io.attach(&mut link, listener).is_ok() {
                Refusal { reason: reason::BUSY, data_path: 0 }.encode(token, &mut self.packet);
                let _ = io.send_udp(&link, 0, &self.packet);
            }
            io.detach(link);
        }
        if is_full {
            return;
        }
        if since.is_none() {
            table.setups.push_back(Setup::Admit { peer_token: token });
        }
        self.waiting.insert(token, Waiting { request, listener, since: since.unwrap_or(now) });
    }

    /// Answers a hello whose subflow is half-open.
    fn welcome(&mut self, now: Nanos, io: &Io, table: &mut Table, request: &ConnectionRequest) {
        let Some(&index) = table.by_peer_token.get(&request.token) else { return };
        let Subflow { role, link, .. } = &mut table.subflows[index];
        match role {
            Role::Receiving(incoming)
                if !incoming.confirmed && request.route.remote.ip() == link.route.remote.ip() =>
            {
                link.route = request.route;
                // The sender may be waiting to connect its queue pairs, so the timeout starts again.
                if incoming.writes && incoming.receiver.end().is_none() {
                    incoming.receiver = Receiver::new(now, incoming.terms);
                }
                let welcome = Welcome { stamp: request.hello.stamp, ..incoming.welcome };
                encode_with_pairs(&welcome, request.token, link, &mut self.packet);
                let _ = io.send_udp(link, 0, &self.packet);
            }
            _ => self.context.count_stray(),
        }
    }

    pub(super) fn refuse(&mut self, io: &Io, origin: Origin, token: u64, reason: u8) {
        self.context.count_stray();
        Refusal { reason, data_path: self.context.config.data_path.code() }.encode(token, &mut self.packet);
        if let Some(port) = io.ports.get(origin.socket) {
            let _ = port.socket.send(origin.route, &self.packet);
        }
    }

    /// Adds a half-open subflow to the table, if there is room and its resources can be had.
    fn start_subflow(
        &mut self,
        now: Nanos,
        io: &mut Io,
        table: &mut Table,
        request: &ConnectionRequest,
        listener: Option<usize>,
    ) {
        if !self.make_room(now, io, table) {
            // The sender will repeat its hello.
            return self.context.count_stray();
        }
        let mut subflow = Subflow::new(0, request.route, 0);
        let refusal = |error: &_| log::warn!("refused a connection from {}: {error}", request.route.remote);
        if self.stopping
            || prepare(now, io, table, &mut subflow, request, listener).inspect_err(refusal).is_err()
        {
            Refusal { reason: reason::NO_RESOURCES, data_path: 0 }.encode(request.token, &mut self.packet);
            if subflow.link.socket.is_some() {
                let _ = io.send_udp(&subflow.link, 0, &self.packet);
            }
            return io.detach(subflow.link);
        }
        self.half_open.push_back(HalfOpen { token: subflow.token, expiry: now + subflow.timeout / 4 });
        table.insert(subflow);
    }

    /// Says whether another subflow may start. To make room it evicts one whose sender has had ample time to confirm it.
    fn make_room(&mut self, now: Nanos, io: &mut Io, table: &mut Table) -> bool {
        while let Some(&HalfOpen { token, expiry }) = self.half_open.front() {
            if let Some(index) = table.index(token)
                && matches!(&table.subflows[index].role, Role::Receiving(incoming) if !incoming.confirmed)
            {
                if self.half_open.len() < MAX_HALF_OPEN || now < expiry {
                    break;
                }
                io.detach(table.remove(index).link);
            }
            self.half_open.pop_front();
        }
        self.half_open.len() < MAX_HALF_OPEN
    }
}

/// Gives a new subflow its socket, its queue pairs, its token and its receiver. After an error its link holds what
/// must be freed.
fn prepare(
    now: Nanos,
    io: &mut Io,
    table: &Table,
    subflow: &mut Subflow,
    request: &ConnectionRequest,
    listener: Option<usize>,
) -> Result<()> {
    let ConnectionRequest { hello, pairs, .. } = request;
    let config = &table.context.config;
    let socket = io.attach(&mut subflow.link, listener)?;
    let port = if listener.is_some() { 0 } else { socket.address.port() };
    let capacity = socket.capacity();
    io.create_pairs(&mut subflow.link, table.subflows.vacant_key(), hello.paths.into())?;
    io.connect(&mut subflow.link, &negotiation::nic_address(&hello.side), pairs)?;
    subflow.token = random_token()?;
    subflow.timeout = (config.timeout.as_nanos() as Nanos).min(negotiation::timeout(&hello.side));

    let own_limit = config.mtu.map_or(u16::MAX, |mtu| udp::payload_within(mtu, table.context.ip) as u16);
    let welcome = Welcome {
        token: subflow.token.into(),
        stamp: hello.stamp,
        port: port.into(),
        buffer: io.nic.as_ref().map_or(capacity, |nic| nic.capacity()).into(),
        side: negotiation::own_side(
            io,
            &subflow.link,
            subflow.timeout,
            hello.side.datagram.get().min(own_limit),
        ),
    };
    let terms = negotiation::terms(config.data_path, hello, &welcome, request.token);
    let terms = Terms { own_token: terms.peer_token, peer_token: terms.own_token, ..terms };
    subflow.role = Role::Receiving(Box::new(Incoming {
        receiver: Receiver::new(now, terms),
        terms,
        writes: config.data_path.writes(),
        peer_token: request.token,
        welcome,
        accept_queue: request.accept_queue.clone(),
        position: Position {
            connection: hello.connection.get(),
            index: hello.subflow,
            count: hello.subflows,
        },
        confirmed: false,
    }));
    Ok(())
}
