//! Path choice: which of a connection's paths the next chunk takes.
//!
//! The protocol itself finds out which paths are down, keeps chunks off them, and probes them until they recover.
//! A [`PathChoice`] picks among the others.

mod sparse;
mod table;

use std::collections::VecDeque;
use std::time::Duration;

use sparse::{Sample, Sparse};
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

/// Takes the better of two paths by round-trip time. It is the default.
///
/// One of the two is the path of a chunk that has just arrived, whose time is fresh and whose queue has just shrunk.
/// The other is random, and its time counts for less the older it is, so that a path that was slow once gets another
/// try. The random one must win by a random margin: if every chunk left a slower path, all senders would swing from
/// queue to queue together.
///
/// A connection that sends less than a chunk a round trip, as each does in a large all-to-all, has only its own path's
/// times in its mean, so that path never looks slow. It goes by the path's queue instead, and leaves for a random path
/// with a chance that grows with the queue.
#[derive(Clone, Debug, Default)]
pub struct TwoChoices {
    delivered: VecDeque<u8>,
    sparse: Sparse,
}

impl TwoChoices {
    const REMEMBERED: usize = 64;
    /// The margin's range, in mean round trips.
    const LEAST_MARGIN: f32 = 0.1;
    const MARGIN_SPREAD: f32 = 2.0;

    /// By how many mean round trips the path is thought to be slower than the mean.
    fn excess(paths: &Paths, path: usize) -> f32 {
        let mean = paths.mean_nanos() as f32;
        paths.sample_nanos(path).map_or(0.0, |(rtt, age)| (rtt as f32 - mean) / (mean + age as f32))
    }
}

impl PathChoice for TwoChoices {
    fn choose(&mut self, paths: &mut Paths) -> usize {
        let delivered = self.delivered.pop_front().map(usize::from).filter(|&path| paths.is_up(path));
        if let Some(path) = delivered
            && let Some((rtt, age)) = paths.sample_nanos(path)
            && age > paths.mean_nanos()
        {
            let chance = self.sparse.chance_to_leave(Sample { path, rtt, age }, paths.least_nanos());
            return if paths.random_fraction() < chance { paths.random() } else { path };
        }
        let (first, margin) = match delivered {
            Some(path) => (path, Self::LEAST_MARGIN + Self::MARGIN_SPREAD * paths.random_fraction()),
            None => (paths.random(), 0.0),
        };
        // No excess is below -1, so mostly the second path need not be fetched from memory.
        let to_beat = Self::excess(paths, first) - margin;
        let second = (to_beat > -1.0).then(|| paths.random());
        second.filter(|&second| Self::excess(paths, second) < to_beat).unwrap_or(first)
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
