//! The round-trip time over all of a lane's paths.

use crate::protocol::Nanos;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rtt {
    pub(super) smoothed: Nanos,
    /// The mean deviation. With spraying it is mostly the spread between paths.
    pub(super) deviation: Nanos,
    pub(super) least: Nanos,
}

impl Rtt {
    pub(super) fn new(handshake: Nanos) -> Self {
        Self { smoothed: handshake, deviation: handshake / 2, least: Nanos::MAX }
    }

    pub(super) fn add(&mut self, sample: Nanos) {
        if self.least == Nanos::MAX {
            // A chunk takes longer than the handshake's short packets did, on a slow link many times longer.
            *self = Self::new(sample);
        }
        self.least = self.least.min(sample);
        self.deviation = (7 * self.deviation + self.smoothed.abs_diff(sample)) / 8;
        self.smoothed = (7 * self.smoothed + sample) / 8;
    }
}
