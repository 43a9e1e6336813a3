//! The round-trip time over all of a subflow's paths.

use crate::protocol::Nanos;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rtt {
    pub(super) smoothed: Nanos,
    /// The mean deviation. With spraying it is mostly the spread between paths.
    pub(super) deviation: Nanos,
    pub(super) least: Nanos,
    sampled: bool,
    /// The smoothed time that acknowledgements take, plus the difference of the two clocks.
    way_back: Option<u32>,
}

impl Rtt {
    pub(super) fn new(handshake: Nanos) -> Self {
        Self {
            smoothed: handshake,
            deviation: handshake / 2,
            least: handshake,
            sampled: false,
            way_back: None,
        }
    }

    /// By how much longer than usual an acknowledgement took that left at the receiver's `clock`.
    pub(super) fn delay_on_way_back(&mut self, now: Nanos, clock: u32) -> i64 {
        let sample = (now as u32).wrapping_sub(clock);
        let usual = self.way_back.get_or_insert(sample);
        let delay = sample.wrapping_sub(*usual) as i32;
        *usual = usual.wrapping_add_signed(delay / 8);
        delay.into()
    }

    pub(super) fn add(&mut self, sample: Nanos) {
        if !std::mem::replace(&mut self.sampled, true) {
            // A chunk takes longer than the handshake's short packets did, on a slow link many times longer.
            self.smoothed = sample;
            self.deviation = sample / 2;
        }
        self.least = self.least.min(sample);
        self.deviation = (7 * self.deviation + self.smoothed.abs_diff(sample)) / 8;
        self.smoothed = (7 * self.smoothed + sample) / 8;
    }
}
