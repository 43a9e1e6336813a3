//! When a sparse sender leaves its path: one that sends less than a chunk a round trip.
//!
//! Many such senders share each link, and each hears of its queue once between two chunks. Random paths would let the
//! queues wander until some overflow, and fixed ones would overload the same links for good. So a sender stays, and
//! leaves with a small chance that sheds just the link's overload.
//!
//! If a queue has grown by 10 µs in 100 µs, its link has a tenth too much traffic, and is level again once a tenth of
//! the senders have left. The chance is thus a delay over the time between chunks. The queue's growth stops the overload
//! and its length drains it. Both count only in part, since the news is old and a move lasts: at full weight, or by
//! length alone, the senders swing from queue to queue.

use crate::protocol::Nanos;

/// The round trip that is no reason to leave, in least round trips.
const TOLERATED: f32 = 3.0;
/// The weights of the queue beyond that, and of its growth.
const LENGTH_WEIGHT: f32 = 0.2;
const GROWTH_WEIGHT: f32 = 0.5;

/// A path's latest round trip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) path: usize,
    pub(super) rtt: Nanos,
    /// How long ago it was measured. It must not be zero.
    pub(super) age: Nanos,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sparse {
    previous: Option<Sample>,
}

impl Sparse {
    /// The chance to leave the sample's path, which may lie outside 0 to 1.
    pub(super) fn chance_to_leave(&mut self, sample: Sample, least_rtt: Nanos) -> f32 {
        let length = sample.rtt as f32 - TOLERATED * least_rtt as f32;
        let growth = match self.previous.replace(sample) {
            Some(previous) if previous.path == sample.path => sample.rtt as f32 - previous.rtt as f32,
            _ => 0.0,
        };
        (LENGTH_WEIGHT * length + GROWTH_WEIGHT * growth).min(length) / sample.age as f32
    }
}
