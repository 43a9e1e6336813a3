//! The receiver's half of EQDS: it shares its own link out among the senders, one chunk at a time.
//!
//! A grant answers a backlog that the sender told a round trip earlier. A sender that gets its data just in time, as in
//! a ring, would wait that long at every step. So while few chunks wait for grants, each grant also adds one chunk to
//! a *loan*: credit beyond what was granted. A chunk that is sent on loan still takes its turn for a grant afterwards,
//! so the link is never booked twice. Once many chunks wait, loans end.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{NEVER, Nanos, Receiver};

/// Grants stay a little under the link's rate, so that a queue which has formed drains.
const SHARE: f64 = 0.99;

/// The largest loan in chunks, which covers a round trip of 20 µs at 400 Gbit/s with chunks of 32 KiB.
const MOST_LOAN: u64 = 32;

/// The link counts as contended while more chunks than this wait for grants.
const MOST_WAITING: u64 = 32;

/// A host's incoming link, as the time up to which it has been granted. All its engines share one.
#[derive(Debug)]
pub(crate) struct Downlink {
    granted_until: AtomicU64,
    nanos_per_byte: f64,
    tick: Nanos,
}

impl Downlink {
    /// `rate` is in bits a second.
    pub(crate) fn new(rate: u64, tick: Nanos) -> Arc<Self> {
        Arc::new(Self { granted_until: 0.into(), nanos_per_byte: 8e9 / (SHARE * rate as f64), tick })
    }

    fn time(&self, bytes: u64) -> Nanos {
        (bytes as f64 * self.nanos_per_byte).round() as Nanos
    }

    fn adjust(&self, change: impl Fn(Nanos) -> Nanos) {
        self.granted_until.update(Relaxed, Relaxed, change);
    }
}

/// A subflow in line for a grant.
#[derive(Debug)]
struct Turn<K> {
    key: K,
    /// The chunks that it wanted when it joined the line.
    wanted: u64,
}

/// The subflows of one engine that wait for credit, by the driver's key for them.
#[derive(Debug)]
pub(crate) struct Grants<K> {
    link: Arc<Downlink>,
    /// Subflows that ask for a single chunk go first, which keeps short messages quick beside long ones.
    short: VecDeque<Turn<K>>,
    busy: VecDeque<Turn<K>>,
    /// The chunks that both lines want.
    waiting: u64,
}

impl<K: Copy> Grants<K> {
    pub(crate) fn new(link: Arc<Downlink>) -> Self {
        Self { link, short: VecDeque::new(), busy: VecDeque::new(), waiting: 0 }
    }

    /// To be called after `receiver` has handled packets.
    pub(crate) fn note(&mut self, key: K, receiver: &mut Receiver) {
        let unused = receiver.take_unused_credit();
        if unused > 0 {
            let time = self.link.time(unused);
            self.link.adjust(|until| until.saturating_sub(time));
        }
        if receiver.wants_credit() && !std::mem::replace(&mut receiver.waits_for_credit, true) {
            let wanted = receiver.ungranted();
            let line = if wanted == 1 { &mut self.short } else { &mut self.busy };
            line.push_back(Turn { key, wanted });
            self.waiting += wanted;
        }
        if self.waiting > MOST_WAITING {
            receiver.loan = 0;
        }
    }

    /// The subflow whose turn it is. The driver passes it to [`serve`](Self::serve), if it still exists.
    pub(crate) fn poll(&mut self, now: Nanos) -> Option<K> {
        if now < self.deadline() {
            return None;
        }
        let turn = self.short.pop_front().or_else(|| self.busy.pop_front())?;
        self.waiting -= turn.wanted;
        Some(turn.key)
    }

    pub(crate) fn serve(&mut self, now: Nanos, key: K, receiver: &mut Receiver) {
        if receiver.wants_credit() {
            let contended = self.waiting + receiver.ungranted() > MOST_WAITING;
            receiver.loan = if contended { 0 } else { MOST_LOAN.min(receiver.loan + 1) };
            let time = self.link.time(receiver.grant());
            self.link.adjust(|until| until.max(now.saturating_sub(self.link.tick)) + time);
        }
        receiver.waits_for_credit = receiver.wants_credit();
        if receiver.waits_for_credit {
            let wanted = receiver.ungranted();
            self.busy.push_back(Turn { key, wanted });
            self.waiting += wanted;
        }
    }

    pub(crate) fn deadline(&self) -> Nanos {
        if self.short.is_empty() && self.busy.is_empty() {
            NEVER
        } else {
            self.link.granted_until.load(Relaxed)
        }
    }
}
