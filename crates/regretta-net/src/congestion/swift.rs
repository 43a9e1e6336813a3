//! Swift.

use std::time::Duration;

use super::{Acked, CongestionControl, INITIAL_WINDOW, Lost, Setup};

/// The growth per round trip, in chunks.
const INCREASE: f64 = 1.0;
/// How much of the delay's excess is taken off the window, and the most that is taken at once.
const BETA: f64 = 0.8;
const MOST_DECREASE: f64 = 0.5;
const LEAST_WINDOW: f64 = 0.01;
/// The queue that the default target allows, in chunks.
const QUEUED_CHUNKS: f64 = 16.0;

/// Delay-based control, after Swift (Kumar et al., SIGCOMM 2020): the window grows while the round trip is under a
/// target, and shrinks in proportion to the excess. Under one chunk it becomes a pacing rate.
///
/// The target is higher for a small window, up to twice, which evens out the shares of competing senders.
///
/// A sender that pauses between chunks of its own accord keeps a window of one. Its window limits nothing, so cuts to
/// it drain no queue and would pile up, until the pacer held its last chunks back for many round trips.
#[derive(Clone, Debug)]
pub struct Swift {
    chunk: f64,
    /// The congestion window, in chunks.
    window: f64,
    /// The target delay, if the user has set one. All times here are in seconds.
    fixed_target: Option<f64>,
    rtt: f64,
    reduced_at: Duration,
    acked_at: Duration,
    /// Whether the latest chunk to arrive had left after a pause that the window did not cause.
    sparse: bool,
    /// The time that a chunk takes at the link's rate.
    chunk_time: f64,
}

impl Swift {
    /// A controller whose target is the least round trip that it has seen, and the time that 16 chunks take at the
    /// link's rate.
    pub fn new(setup: &Setup) -> Self {
        Self {
            chunk: setup.chunk_size as f64,
            window: INITIAL_WINDOW,
            fixed_target: None,
            rtt: 0.0,
            reduced_at: Duration::ZERO,
            acked_at: Duration::ZERO,
            sparse: false,
            chunk_time: 8.0 * setup.chunk_size as f64 / setup.link_rate as f64,
        }
    }

    /// A controller that aims at the round trip `target`.
    pub fn with_target(setup: &Setup, target: Duration) -> Self {
        Self { fixed_target: Some(target.as_secs_f64()), ..Self::new(setup) }
    }

    fn target(&self, least_rtt: f64) -> f64 {
        let base = self.fixed_target.unwrap_or(least_rtt + QUEUED_CHUNKS * self.chunk_time);
        base * (1.0 + self.window.max(1.0).sqrt().recip())
    }

    /// Once a round trip at most.
    fn reduce(&mut self, now: Duration, sent_at: Duration, share: f64) {
        if sent_at >= self.reduced_at {
            let least = if self.sparse { 1.0 } else { LEAST_WINDOW };
            self.window = (self.window * (1.0 - share.min(MOST_DECREASE))).max(least);
            self.reduced_at = now;
        }
    }
}

impl CongestionControl for Swift {
    fn window(&self) -> u64 {
        (self.window * self.chunk) as u64
    }

    fn pacing_rate(&self) -> Option<f64> {
        (self.window < 1.0 && self.rtt > 0.0).then(|| 8.0 * self.window * self.chunk / self.rtt)
    }

    fn on_acked(&mut self, acked: &Acked) {
        let chunks = acked.bytes as f64 / self.chunk;
        let paused = acked.sent_at > self.acked_at + acked.least_rtt;
        // Under one chunk, the pause may be the pacer's.
        self.sparse = paused && !acked.window_limited && self.window >= 1.0;
        self.acked_at = acked.now;
        // One slow path is for the path choice to avoid, and the mean is slow to forget: both must show the delay.
        let Some(rtt) = acked.rtt else { return };
        self.rtt = rtt.min(acked.smoothed_rtt).as_secs_f64();
        let target = self.target(acked.least_rtt.as_secs_f64());
        if self.rtt > target {
            self.reduce(acked.now, acked.sent_at, BETA * (self.rtt - target) / self.rtt);
        } else if acked.window_limited {
            self.window += INCREASE * chunks * self.window.min(self.window.recip());
        }
    }

    fn on_lost(&mut self, lost: &Lost) {
        self.reduce(lost.now, lost.sent_at, MOST_DECREASE);
    }
}
