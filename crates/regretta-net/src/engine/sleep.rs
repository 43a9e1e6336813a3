//! When an engine sleeps, and how it wakes on time.

use std::time::Duration;

use crate::protocol::Nanos;

/// Waking a thread costs its waker a few microseconds and takes tens, so an engine waits out gaps this short.
const SPIN: Nanos = 50_000;

/// No sleep is longer, which keeps it within what every system's poll takes.
const LONGEST_SLEEP: Nanos = 3600 * 1_000_000_000;

/// Spins only while the gaps have been short, so that light traffic does not burn a core.
#[derive(Debug, Default)]
pub(super) struct Spinner {
    idle_since: Option<Nanos>,
    last_gap_was_short: bool,
}

impl Spinner {
    pub(super) fn should_sleep(&mut self, now: Nanos, busy: bool) -> bool {
        if busy {
            if let Some(since) = self.idle_since.take() {
                self.last_gap_was_short = now - since < 2 * SPIN;
            }
            return false;
        }
        let spin = now - *self.idle_since.get_or_insert(now) < SPIN && self.last_gap_was_short;
        if spin {
            std::thread::yield_now();
        }
        !spin
    }
}

/// Waits for events. An interrupted wait finds none.
pub(super) fn poll(poll: &mut mio::Poll, events: &mut mio::Events, timeout: Nanos) {
    let timeout = Duration::from_nanos(timeout.min(LONGEST_SLEEP));
    if poll.poll(events, Some(wait_finely(poll, timeout))).is_err() {
        events.clear();
    }
}

/// `epoll_wait` counts in milliseconds, which is too coarse to pace by. Gives the time that is left to wait.
#[cfg(target_os = "linux")]
fn wait_finely(poll: &mio::Poll, timeout: Duration) -> Duration {
    use std::os::fd::AsFd;

    use rustix::event::{PollFd, PollFlags, Timespec};

    if timeout.is_zero() || timeout > Duration::from_millis(2) {
        // It is rounded up, and what is left of it is waited finely in the next turn.
        return timeout.saturating_sub(Duration::from_millis(1));
    }
    let timeout = Timespec { tv_sec: 0, tv_nsec: timeout.subsec_nanos().into() };
    let _ = rustix::event::poll(&mut [PollFd::new(&poll.registry().as_fd(), PollFlags::IN)], Some(&timeout));
    Duration::ZERO
}

#[cfg(not(target_os = "linux"))]
fn wait_finely(_: &mio::Poll, timeout: Duration) -> Duration {
    timeout
}
