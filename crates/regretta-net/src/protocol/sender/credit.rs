//! The credit that a sender has from an EQDS receiver.

use crate::protocol::widen;
use crate::protocol::window::SPAN;

#[derive(Clone, Copy, Debug)]
pub(super) struct Credit {
    /// Chunks before it have been granted or lent. One more may go unasked, to tell the receiver of the backlog.
    limit: u64,
    /// The receiver has been told of the chunks before it.
    told: u64,
    /// Credit counts only from a receiver that has all chunks before it.
    least_base: u64,
}

impl Credit {
    pub(super) fn new(first: u64) -> Self {
        Self { limit: first, told: first, least_base: 0 }
    }

    pub(super) fn allows(&self, seq: u64) -> bool {
        seq <= self.limit
    }

    /// A chunk tells the receiver that the sender has those before `demand`.
    pub(super) fn tell(&mut self, demand: u64) {
        self.told = self.told.max(demand);
    }

    /// Takes the credit of an acknowledgement with this `base`, and says whether it is new. `next` is the next chunk
    /// to be cut.
    pub(super) fn accept(&mut self, credit: u32, base: u64, next: u64) -> bool {
        let credit = widen(credit, self.limit);
        let news = base >= self.least_base && (self.limit + 1..=next + SPAN).contains(&credit);
        if news {
            self.limit = credit;
        }
        news
    }

    /// The chunk `next` ends a pause. If the receiver does not expect it, what is left of the credit is a loan that
    /// says nothing of the link now, and many idle senders could spend theirs at once. So it lapses until the receiver
    /// has seen that chunk.
    pub(super) fn resume(&mut self, next: u64) {
        if next >= self.told && next < self.limit {
            self.limit = next;
            self.least_base = next + 1;
        }
    }
}
