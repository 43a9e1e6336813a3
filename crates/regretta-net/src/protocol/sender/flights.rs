//! The flights, in the order in which they left.

use std::collections::VecDeque;

use crate::protocol::Nanos;

#[derive(Clone, Copy, Debug)]
pub(super) struct Flight {
    pub(super) seq: u64,
    pub(super) sent_at: Nanos,
    /// The flight before it on its path.
    pub(super) previous: u64,
    pub(super) bytes: u32,
    pub(super) path: u8,
    /// The index of its last datagram within the chunk.
    pub(super) tail: u8,
    /// Whether its fate is unknown.
    pub(super) open: bool,
    /// Whether an earlier copy could be what the receiver acknowledges.
    pub(super) ambiguous: bool,
}

/// A flight is known by its *serial* number, and forgotten once it and all before it are closed.
#[derive(Debug)]
pub(super) struct Flights {
    oldest: u64,
    ring: VecDeque<Flight>,
    bytes: u64,
    /// Flights before it are closed, or have been found late.
    unwatched: u64,
}

impl Flights {
    pub(super) fn new(first: u64) -> Self {
        Self { oldest: first, ring: VecDeque::new(), bytes: 0, unwatched: first }
    }

    pub(super) fn next(&self) -> u64 {
        self.oldest + self.ring.len() as u64
    }

    /// Returns the bytes in flight.
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ring.is_empty()
    }

    pub(super) fn get(&self, serial: u64) -> Option<&Flight> {
        self.ring.get(usize::try_from(serial.checked_sub(self.oldest)?).ok()?)
    }

    pub(super) fn push(&mut self, flight: Flight) {
        self.bytes += weight(&flight);
        self.ring.push_back(flight);
    }

    /// The flight, if it was open.
    pub(super) fn close(&mut self, serial: u64) -> Option<Flight> {
        let flight =
            self.ring.get_mut(serial.checked_sub(self.oldest)? as usize).filter(|flight| flight.open)?;
        flight.open = false;
        self.bytes -= weight(flight);
        Some(*flight)
    }

    /// Drops the closed flights from the front of the ring.
    pub(super) fn drop_closed(&mut self) {
        while self.ring.front().is_some_and(|flight| !flight.open) {
            self.ring.pop_front();
            self.oldest += 1;
        }
        self.unwatched = self.unwatched.max(self.oldest);
        while self.get(self.unwatched).is_some_and(|flight| !flight.open) {
            self.unwatched += 1;
        }
    }

    /// The open flight that will be late first.
    pub(super) fn oldest_unwatched(&self) -> Option<&Flight> {
        self.get(self.unwatched)
    }

    pub(super) fn watch_oldest(&mut self) {
        self.unwatched += 1;
        self.drop_closed();
    }
}

/// An empty message is in flight too.
fn weight(flight: &Flight) -> u64 {
    flight.bytes.max(1).into()
}
