//! Repeats a sender's hello, with exponential backoff, until it is answered or the time is up.

use std::sync::mpsc;
use std::time::Duration;

use super::io::{Io, Link};
use super::negotiation::{encode_with_pairs, timeout};
use crate::protocol::wire::{Hello, Welcome};
use crate::protocol::{NEVER, Nanos};
use crate::{Error, Result};

/// The gap between hellos doubles from `FIRST_GAP` up to `LONGEST_GAP`.
const FIRST_GAP: Nanos = 5_000_000;
const LONGEST_GAP: Nanos = 200_000_000;

/// After so many unanswered hellos, shorter ones follow each full one, in case that is too long for the way.
const FULL_TRIES: u32 = 3;

/// A valid welcome.
pub(super) struct Answer {
    pub(super) welcome: Welcome,
    pub(super) pairs: Vec<u32>,
    pub(super) rtt: Nanos,
}

pub(super) struct HelloSender {
    token: u64,
    pub(super) hello: Hello,
    /// The lengths to pad the hello to, longest first. The one that gets through probes the path MTU.
    lengths: Vec<usize>,
    /// The welcome, until this end has connected its queue pairs. Hellos go on meanwhile, so that the receiver waits.
    pub(super) answer: Option<Answer>,
    tries: u32,
    next_try: Nanos,
    give_up_at: Nanos,
    outcome: mpsc::Sender<Result<()>>,
}

impl HelloSender {
    /// It is idle until it is started.
    pub(super) fn new(
        token: u64,
        hello: Hello,
        lengths: Vec<usize>,
        outcome: mpsc::Sender<Result<()>>,
    ) -> Self {
        Self { token, hello, lengths, answer: None, tries: 0, next_try: NEVER, give_up_at: NEVER, outcome }
    }

    /// Sends the first hello at the next poll.
    pub(super) fn start(&mut self, now: Nanos) {
        self.next_try = now;
        self.restart_timeout(now);
    }

    pub(super) fn restart_timeout(&mut self, now: Nanos) {
        if self.answer.is_none() {
            self.give_up_at = now + timeout(&self.hello.side);
        }
    }

    /// What is left to do is up to this end, so the attempt no longer times out.
    pub(super) fn accept(&mut self, answer: Answer) {
        self.answer = Some(answer);
        self.give_up_at = NEVER;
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
