//! What an acknowledgement proves: which chunks have arrived, and which never will.

use std::collections::VecDeque;
use std::time::Duration;

use super::Sender;
use super::flights::Flight;
use super::outbox::State;
use crate::congestion::{Acked, Lost};
use crate::protocol::window::{ChunkSet, SPAN};
use crate::protocol::wire::{Ack, Arrival, Close, Partial};
use crate::protocol::{Advert, Dropped, Mode, NEVER, Nanos, widen};
use crate::rdma::Target;

/// A path on which this many fences running find losses, with no chunk arriving between, counts as failed.
const LOSSES_IN_A_ROW: u8 = 4;

/// The allowance for reordering *within* a path, which is none until the receiver reports duplicates.
#[derive(Debug, Default)]
pub(super) struct Reordering {
    /// The allowance, in quarters of a round trip.
    quarters: u64,
    duplicates: u32,
    raised_at: Nanos,
    losses_since_raised: u32,
    /// Overtaken flights, and when each counts as lost.
    suspects: VecDeque<(Nanos, Flight)>,
    /// Scratch: the paths that one acknowledgement shows to have drained, and how far.
    landed: Vec<(u8, u64)>,
}

impl Reordering {
    const MOST_QUARTERS: u64 = 8;
    const LOSSES_TO_LOWER: u32 = 16;

    pub(super) fn new(first: u64) -> Self {
        Self { duplicates: first as u32, ..Self::default() }
    }

    pub(super) fn deadline(&self) -> Nanos {
        self.suspects.front().map_or(NEVER, |&(lost_at, _)| lost_at)
    }

    fn on_duplicates(&mut self, now: Nanos, count: u32, rtt: Nanos) {
        if (count.wrapping_sub(self.duplicates) as i32) > 0 {
            self.duplicates = count;
            self.losses_since_raised = 0;
            if now - self.raised_at >= rtt {
                self.quarters = (self.quarters + 1).min(Self::MOST_QUARTERS);
                self.raised_at = now;
            }
        }
    }

    fn on_loss(&mut self) {
        self.losses_since_raised += 1;
        if self.losses_since_raised == Self::LOSSES_TO_LOWER {
            self.quarters = self.quarters.saturating_sub(1);
            self.losses_since_raised = 0;
        }
    }
}

/// The timestamps of an acknowledgement.
struct Timing<'a> {
    now: Nanos,
    /// The receiver's, when it left.
    clock: u32,
    arrivals: &'a [Arrival],
    delay_on_way_back: i64,
}

impl Timing<'_> {
    /// It leaves out the wait for this acknowledgement, which is long if an earlier one was lost.
    fn round_trip(&self, flight: &Flight) -> Option<Nanos> {
        let arrival =
            self.arrivals.iter().rfind(|arrival| arrival.seq == flight.seq as u8 && !flight.ambiguous)?;
        let age = self.clock.wrapping_sub(arrival.clock.get());
        self.now.checked_sub(flight.sent_at + Nanos::from(age)).filter(|&time| time > 0)
    }
}

impl Sender {
    pub(super) fn handle_ack(&mut self, now: Nanos, ack: &Ack<'_>) -> Result<(), Dropped> {
        let base = self.check_base(ack.head.base.get())?;
        let pong = ack.head.pong.get();
        if pong > self.probes.last_stamp()
            || ack.echoes.iter().any(|echo| usize::from(echo.path) >= self.terms.paths)
        {
            return Err(Dropped::Malformed);
        }

        let clock = ack.head.clock.get();
        let delay_on_way_back = self.rtt.delay_on_way_back(now, clock);
        let timing = Timing { now, clock, arrivals: ack.arrivals, delay_on_way_back };

        // All arrivals are noted before any flight is judged by what overtook it.
        let mut progress = false;
        let whole = ChunkSet(ack.head.whole.map(Into::into)).intersection(&self.outbox.missing);
        for seq in (self.outbox.base..base).chain(whole.iter(base)) {
            if let Some(serial) = self.outbox.arrive(seq) {
                progress = true;
                self.land(&timing, serial);
            }
        }
        if self.terms.mode != Mode::Write {
            self.reordering.on_duplicates(now, ack.head.duplicates.get(), self.rtt.smoothed);
            for partial in ack.partials {
                progress |= self.handle_partial(&timing, base, partial);
            }
        }
        while let Some((path, mark)) = self.reordering.landed.pop() {
            self.path_answered(now, path, mark);
        }
        for echo in ack.echoes {
            self.handle_echo(now, echo);
        }
        self.outbox.advance();
        self.flights.drop_closed();

        let ponged = self.probes.on_pong(pong);
        if ponged {
            self.answered = self.answered.max(pong);
        }
        if progress {
            self.progress_at = now;
        }
        // Only what cannot be a replay shows that the peer lives.
        let news = self.handle_offers(ack, base) || progress || ponged;
        if news {
            self.heard_at = now;
        }
        if news || !ack.echoes.is_empty() { Ok(()) } else { Err(Dropped::Stale) }
    }

    pub(super) fn handle_close(&mut self, now: Nanos, close: &Close) -> Result<(), Dropped> {
        let base = self.check_base(close.base.get())?;
        let open = self.end().is_none();
        if !self.ending.handle(now, close) {
            return Err(Dropped::Malformed);
        }
        if open {
            for seq in self.outbox.base..base {
                self.outbox.arrive(seq);
            }
            self.outbox.advance();
        }
        Ok(())
    }

    /// Nothing that was sent on `path` before the flight `mark` can still arrive.
    pub(super) fn drain(&mut self, now: Nanos, path: u8, mark: u64) {
        let (mut serial, drained) = self.paths.drain(path, mark);
        let mut losses = 0;
        while let Some(&flight) = self.flights.get(serial)
            && serial >= drained
        {
            if serial < mark && self.flights.close(serial).is_some() {
                losses += 1;
                self.suspect_loss(now, flight);
            }
            serial = flight.previous;
        }
        if losses > 0
            && self.paths.count_losses(path, losses, now, 2 * self.rtt.smoothed) >= LOSSES_IN_A_ROW
            && self.paths.is_up(path.into())
        {
            self.path_broke(now, path);
        }
    }

    pub(super) fn expire_suspects(&mut self, now: Nanos) {
        while let Some((_, flight)) =
            self.reordering.suspects.pop_front_if(|&mut (lost_at, _)| lost_at <= now)
        {
            if self.outbox.is_in(flight.seq, State::SuspectedLost) {
                self.lose(now, flight);
            }
        }
    }

    fn check_base(&self, low: u32) -> Result<u64, Dropped> {
        let base = widen(low, self.outbox.base);
        match base.wrapping_sub(self.outbox.base) as i64 {
            // So old that its short numbers could be taken for new ones.
            ahead if ahead < -(SPAN as i64) => Err(Dropped::Stale),
            _ if base > self.outbox.next => Err(Dropped::Malformed),
            _ => Ok(base),
        }
    }

    /// Takes the adverts and the credit, and says whether any is new.
    fn handle_offers(&mut self, ack: &Ack<'_>, base: u64) -> bool {
        let first = widen(ack.head.first_advert.get(), self.outbox.cutting());
        let mut news = false;
        for (ahead, advert) in ack.adverts.iter().enumerate() {
            let target = Target { address: advert.address.get(), key: advert.key.get() };
            let advert = Advert { capacity: advert.capacity.get(), target };
            news |= self.outbox.add_advert(first.wrapping_add(ahead as u64), advert);
        }
        if self.terms.credited {
            news |= self.credit.accept(ack.head.credit.get(), base, self.outbox.next);
        }
        news
    }

    fn handle_partial(&mut self, timing: &Timing<'_>, base: u64, partial: &Partial) -> bool {
        let Some(slot) = self.outbox.slot(base + u64::from(partial.ahead)) else { return false };
        let all = self.terms.segments(slot.len);
        let arrived = slot.arrived | partial.segments.get() & all;
        if slot.state == State::Arrived || arrived == slot.arrived || arrived == all {
            return false;
        }
        slot.arrived = arrived;
        let serial = slot.serial;
        // The end of the flight has come, so its gaps are losses.
        if self.flights.get(serial).is_some_and(|flight| arrived >> flight.tail & 1 == 1)
            && let Some(flight) = self.land(timing, serial)
        {
            self.paths.count_gap(flight.path);
            self.suspect_loss(timing.now, flight);
        }
        true
    }

    /// Closes a flight that has reached the receiver.
    fn land(&mut self, timing: &Timing<'_>, serial: u64) -> Option<Flight> {
        let now = timing.now;
        let flight = self.flights.close(serial)?;
        let sample = timing.round_trip(&flight);
        if !flight.ambiguous {
            self.answered = self.answered.max(flight.sent_at);
            self.reordering.landed.push((flight.path, serial + 1));
            self.paths.reset_loss_streak(flight.path);
            self.on_chunk_delivered();
        }
        if let Some(sample) = sample {
            self.rtt.add(sample);
            // A queue that the acknowledgement met is no fault of the chunk's path.
            let of_path = sample.saturating_add_signed(-timing.delay_on_way_back).max(self.rtt.least);
            self.paths.measure(flight.path, now, of_path);
            self.choice.on_delivered(flight.path.into(), Duration::from_nanos(of_path));
        }
        self.control.on_acked(&Acked {
            now: Duration::from_nanos(now),
            sent_at: Duration::from_nanos(flight.sent_at),
            bytes: flight.bytes.into(),
            rtt: sample.map(Duration::from_nanos),
            smoothed_rtt: Duration::from_nanos(self.rtt.smoothed),
            least_rtt: Duration::from_nanos(self.rtt.least),
            window_limited: self.limited_at >= flight.sent_at,
        });
        Some(flight)
    }

    /// Declares an overtaken flight lost, after the reordering window if there is one.
    fn suspect_loss(&mut self, now: Nanos, flight: Flight) {
        let wait = self.reordering.quarters * self.rtt.smoothed / 4;
        match self.outbox.slot(flight.seq) {
            Some(slot) if wait > 0 => {
                slot.state = State::SuspectedLost;
                self.reordering.suspects.push_back((now + wait, flight));
            }
            _ => self.lose(now, flight),
        }
    }

    fn lose(&mut self, now: Nanos, flight: Flight) {
        let Some(slot) = self.outbox.slot(flight.seq) else { return };
        slot.state = State::Lost;
        let missing = (self.terms.segments(slot.len) & !slot.arrived).count_ones();
        self.lost.push_back(flight.seq);
        self.reordering.on_loss();
        self.stats.losses += 1;
        self.control.on_lost(&Lost {
            now: Duration::from_nanos(now),
            sent_at: Duration::from_nanos(flight.sent_at),
            bytes: (missing * self.terms.segment()).min(flight.bytes).into(),
        });
    }
}
