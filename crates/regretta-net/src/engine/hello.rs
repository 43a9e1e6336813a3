//! Repeats a sender's hello, with exponential backoff, until it is answered or the time is up.

use std::sync::mpsc;
use std::time::Duration;

use super::io::{Io, Link};
use super::negotiation::encode_with_pairs;
use crate::protocol::Nanos;
use crate::protocol::wire::Hello;
use crate::{Error, Result};

/// The gap between hellos doubles from `FIRST_GAP` up to `LONGEST_GAP`.
const FIRST_GAP: Nanos = 5_000_000;
const LONGEST_GAP: Nanos = 200_000_000;

/// After so many unanswered hellos, shorter ones follow each full one, in case that is too long for the way.
const FULL_TRIES: u32 = 3;

pub(super) struct HelloSender {
    token: u64,
    pub(super) hello: Hello,
    /// The lengths to pad the hello to, longest first. The one that gets through probes the path MTU.
    lengths: Vec<usize>,
    tries: u32,
    next_try: Nanos,
    give_up_at: Nanos,
    outcome: mpsc::Sender<Result<()>>,
}

impl HelloSender {
    pub(super) fn new(
        now: Nanos,
        token: u64,
        hello: Hello,
        lengths: Vec<usize>,
        timeout: Nanos,
        outcome: mpsc::Sender<Result<()>>,
    ) -> Self {
        Self { token, hello, lengths, tries: 0, next_try: now, give_up_at: now + timeout, outcome }
    }

    /// Returns the length of the longest hello, which bounds the datagrams that a welcome may agree to.
    pub(super) fn longest(&self) -> usize {
        self.lengths[0]
    }

    pub(super) fn deadline(&self) -> Nanos {
        self.next_try.min(self.give_up_at)
    }

    pub(super) fn report(&self, outcome: Result<()>) {
        // Nobody is waiting if the attempt was dropped.
        let _ = self.outcome.send(outcome);
    }

    /// Sends the hellos that are due.
    pub(super) fn poll(&mut self, now: Nanos, io: &Io, link: &Link, packet: &mut Vec<u8>) -> Result<()> {
        if now >= self.give_up_at {
            let waited = Duration::from_millis(self.hello.side.timeout_ms.get().into());
            return Err(Error::NoAnswer { peer: link.route.remote, waited });
        }
        if now < self.next_try {
            return Ok(());
        }
        self.hello.stamp = now.into();
        let lengths = if self.tries < FULL_TRIES { &self.lengths[..1] } else { &self.lengths };
        for &length in lengths {
            self.hello.side.datagram = (length as u16).into();
            encode_with_pairs(&self.hello, self.token, link, packet);
            packet.resize(length, 0);
            // Each try takes another path, and a hello that is too long to leave is followed by one that is not.
            let _ = io.send_udp(link, self.tries as usize, packet);
        }
        self.next_try = now + (FIRST_GAP << self.tries.min(16)).min(LONGEST_GAP);
        self.tries += 1;
        Ok(())
    }
}
