//! How a subflow ends, and how it tells its peer.

use super::wire::Close;
use super::{NEVER, Nanos};

/// A close is repeated this often, at gaps that double up to a sixteenth of a second.
const TRIES: u32 = 12;
const LONGEST_GAP: Nanos = 62_500_000;

/// Why a subflow carries no more messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// One of the users closed it.
    Closed,
    TooLong {
        length: u64,
        capacity: u64,
    },
    /// This end's driver failed.
    Failed,
    /// The peer's driver failed, or it broke the protocol.
    PeerFailed,
    PeerLost,
    Stalled,
}

mod reason {
    pub(super) const ANSWER: u8 = 0;
    pub(super) const CLOSED: u8 = 1;
    pub(super) const TOO_LONG: u8 = 2;
    /// A number that is not here counts as this one, so that a later release can add some.
    pub(super) const FAILED: u8 = 3;
}

#[derive(Debug)]
pub(super) struct Ending {
    end: Option<End>,
    /// Whether the peer closed first, so that only an answer is owed.
    answering: bool,
    tries_left: u32,
    next_try: Nanos,
    gap: Nanos,
}

impl Ending {
    pub(super) fn new(tick: Nanos) -> Self {
        Self { end: None, answering: false, tries_left: 0, next_try: NEVER, gap: (4 * tick).min(LONGEST_GAP) }
    }

    pub(super) fn end(&self) -> Option<End> {
        self.end
    }

    /// Whether there is nothing left to say.
    pub(super) fn is_finished(&self) -> bool {
        self.end.is_some() && self.tries_left == 0
    }

    pub(super) fn deadline(&self) -> Nanos {
        if self.tries_left == 0 { NEVER } else { self.next_try }
    }

    pub(super) fn close(&mut self, now: Nanos, end: End) {
        if self.end.is_none() {
            self.end = Some(end);
            self.tries_left = if end == End::PeerLost { 1 } else { TRIES };
            self.next_try = now;
        }
    }

    /// Whether the close was one that this subflow can have been sent.
    pub(super) fn handle(&mut self, now: Nanos, close: &Close) -> bool {
        let end = match close.reason {
            reason::ANSWER if self.end.is_some() => {
                self.tries_left = 0;
                return true;
            }
            reason::CLOSED => End::Closed,
            reason::TOO_LONG => End::TooLong { length: close.length.get(), capacity: close.capacity.get() },
            reason::ANSWER => return false,
            _ => End::PeerFailed,
        };
        self.end.get_or_insert(end);
        self.answering = true;
        self.tries_left = 1;
        self.next_try = now;
        true
    }

    pub(super) fn poll(&mut self, now: Nanos) -> Option<Close> {
        if now < self.deadline() {
            return None;
        }
        self.tries_left -= 1;
        self.next_try = now + self.gap;
        self.gap = (2 * self.gap).min(LONGEST_GAP);
        let (reason, length, capacity) = match self.end? {
            _ if self.answering => (reason::ANSWER, 0, 0),
            End::Closed => (reason::CLOSED, 0, 0),
            End::TooLong { length, capacity } => (reason::TOO_LONG, length, capacity),
            End::Failed | End::PeerFailed | End::PeerLost | End::Stalled => (reason::FAILED, 0, 0),
        };
        Some(Close { reason, base: 0.into(), length: length.into(), capacity: capacity.into() })
    }
}
