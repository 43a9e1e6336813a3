//! The sender's side of the handshake.

use std::net::SocketAddr;
use std::sync::mpsc;
use std::time::Duration;

use super::{SHORTEST_HELLO, encode_with_pairs, is_possible, nic_address};
use crate::engine::lane::{Lane, Role};
use crate::engine::mailbox::Siblings;
use crate::engine::wires::{Link, Wires};
use crate::engine::worker::Engine;
use crate::protocol::wire::{DATA_HEADER, Hello, Welcome};
use crate::protocol::{Nanos, Sender};
use crate::udp::{self, Route};
use crate::{Error, Result};

/// The gap between hellos doubles from the first to the second.
const FIRST_GAP: Nanos = 5_000_000;
const LONGEST_GAP: Nanos = 200_000_000;

/// After so many unanswered hellos, shorter ones follow each full one, in case that is too long for the way.
const FULL_TRIES: u32 = 3;

/// The order to start one lane of a connection.
pub(crate) struct Dial {
    pub(in crate::engine) peer: SocketAddr,
    pub(in crate::engine) lane: usize,
    pub(in crate::engine) token: u64,
    pub(in crate::engine) connection: u64,
    pub(in crate::engine) mtu: usize,
    pub(in crate::engine) siblings: Siblings,
    pub(in crate::engine) outcome: mpsc::Sender<Result<()>>,
}

pub(in crate::engine) struct Dialing {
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
    pub(in crate::engine) fn deadline(&self) -> Nanos {
        self.next_try.min(self.give_up_at)
    }

    pub(in crate::engine) fn report(&self, outcome: Result<()>) {
        // Nobody is waiting if the attempt was dropped.
        let _ = self.outcome.send(outcome);
    }

    pub(in crate::engine) fn poll(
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
    pub(in crate::engine) fn dial(&mut self, now: Nanos, dial: Dial) {
        let (config, paths) = (&self.context.config, self.context.paths(dial.lane));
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

        let chunk = config.chunk_for(udp::payload_within(dial.mtu, self.context.ip));
        // No datagram is longer than a chunk, so no longer one need get through.
        let longest = if self.wires.nic.is_some() { 0 } else { chunk as usize + DATA_HEADER };
        let lengths = udp::payloads_to_try(dial.mtu, self.context.ip)
            .map(|length| length.min(longest).max(SHORTEST_HELLO));
        let mut lengths: Vec<usize> = lengths.collect();
        lengths.dedup();
        let hello = Hello {
            connection: dial.connection.into(),
            stamp: 0.into(),
            lane: dial.lane as u8,
            lanes: lanes as u8,
            data_path: config.data_path.code(),
            credited: self.control(chunk).is_receiver_driven().into(),
            chunk: chunk.into(),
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

    pub(super) fn establish(
        &mut self,
        now: Nanos,
        index: usize,
        welcome: &Welcome,
        pairs: &[u32],
    ) -> Result<()> {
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
}
