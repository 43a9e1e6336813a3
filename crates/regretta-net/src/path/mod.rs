//! Path choice: which of a connection's paths the next chunk takes.
//!
//! The protocol itself finds out which paths are down, keeps chunks off them, and probes them until they recover.
//! A [`PathChoice`] picks among the others.

mod table;

use std::collections::VecDeque;
use std::time::Duration;

pub use table::Paths;

/// Picks a path for each chunk. Each engine's share of a connection has one of its own.
pub trait PathChoice: Send {
    /// The path for the next chunk. At least one is up; if the answer is not, a random one is taken.
    fn choose(&mut self, paths: &mut Paths) -> usize;

    /// A chunk has arrived by `path`, and was acknowledged `rtt` after it left.
    fn on_delivered(&mut self, path: usize, rtt: Duration) {
        let _ = (path, rtt);
    }
}

/// Takes the quicker of two paths. It is the default.
///
/// With many paths most round-trip times are stale, so one of the two is the path of a chunk that has just arrived,
/// whose time is fresh and whose queue has just shrunk. The other is random. An old time counts for less, so that a
/// path that was slow once gets another try.
#[derive(Clone, Debug, Default)]
pub struct TwoChoices {
    delivered: VecDeque<u8>,
}

impl TwoChoices {
    const REMEMBERED: usize = 16;

    /// By how many nanoseconds the path is thought to be slower than the mean.
    fn excess(paths: &Paths, path: usize) -> f32 {
        let mean = paths.mean_nanos() as f32;
        paths.sample_nanos(path).map_or(0.0, |(rtt, age)| (rtt as f32 - mean) * mean / (mean + age as f32))
    }
}

impl PathChoice for TwoChoices {
    fn choose(&mut self, paths: &mut Paths) -> usize {
        let recent = self.delivered.pop_front().map(usize::from).filter(|&path| paths.is_up(path));
        let first = recent.unwrap_or_else(|| paths.random());
        let second = paths.random();
        if Self::excess(paths, second) < Self::excess(paths, first) { second } else { first }
    }

    fn on_delivered(&mut self, path: usize, _rtt: Duration) {
        if self.delivered.len() == Self::REMEMBERED {
            self.delivered.pop_front();
        }
        self.delivered.push_back(path as u8);
    }
}

/// Takes the paths in turn.
#[derive(Clone, Debug, Default)]
pub struct RoundRobin {
    next: usize,
}

impl PathChoice for RoundRobin {
    fn choose(&mut self, paths: &mut Paths) -> usize {
        let path = first_up(paths, self.next);
        self.next = path + 1;
        path
    }
}

/// Stays on one path for as long as it is up, as a flow does under ECMP.
#[derive(Clone, Debug, Default)]
pub struct SinglePath {
    path: usize,
}

impl PathChoice for SinglePath {
    fn choose(&mut self, paths: &mut Paths) -> usize {
        self.path = first_up(paths, self.path);
        self.path
    }
}

fn first_up(paths: &Paths, from: usize) -> usize {
    let count = paths.count();
    (from..from + count).map(|path| path % count).find(|&path| paths.is_up(path)).unwrap_or(0)
}
