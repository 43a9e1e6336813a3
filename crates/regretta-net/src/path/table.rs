//! What a sender knows of each path.

use std::time::Duration;

use super::PathChoice;
use crate::protocol::Nanos;
use crate::stats::PathStats;

/// The paths that a [`PathChoice`] picks from, numbered from zero.
#[derive(Debug)]
pub struct Paths {
    paths: Box<[Path]>,
    up: Vec<u8>,
    rng: fastrand::Rng,
    /// The time and the mean and the least round trip, at the choice that is being made.
    now: Nanos,
    mean: Nanos,
    least: Nanos,
}

/// One cache line, since paths are picked at random from more of them than a cache holds.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Path {
    /// Its latest flight, and the flight before which none on it is open.
    newest: u64,
    drained: u64,
    /// The latest round trip, or zero, and when it ended.
    rtt: Nanos,
    sampled_at: Nanos,
    chunks: u64,
    bytes: u64,
    losses: u64,
    losses_in_a_row: u8,
    down: bool,
}

impl Paths {
    /// How many there are, up or down.
    pub fn count(&self) -> usize {
        self.paths.len()
    }

    /// Whether `path` exists and may be chosen.
    pub fn is_up(&self, path: usize) -> bool {
        self.paths.get(path).is_some_and(|path| !path.down)
    }

    /// A random path that is up. In a simulation it follows from the seed.
    pub fn random(&mut self) -> usize {
        self.any().into()
    }

    /// A random number from 0 to 1, from the same source.
    pub fn random_fraction(&mut self) -> f32 {
        self.rng.f32()
    }

    /// The latest round-trip time of `path`. A loss counts as twice the mean.
    pub fn rtt(&self, path: usize) -> Option<Duration> {
        self.sample_nanos(path).map(|(rtt, _)| Duration::from_nanos(rtt))
    }

    /// How long ago [`rtt`](Self::rtt) was measured.
    pub fn rtt_age(&self, path: usize) -> Option<Duration> {
        self.sample_nanos(path).map(|(_, age)| Duration::from_nanos(age))
    }

    /// The smoothed round-trip time over all paths.
    pub fn mean_rtt(&self) -> Duration {
        Duration::from_nanos(self.mean)
    }

    pub(super) fn sample_nanos(&self, path: usize) -> Option<(Nanos, Nanos)> {
        let path = self.paths.get(path).filter(|path| path.rtt > 0)?;
        Some((path.rtt, self.now.saturating_sub(path.sampled_at)))
    }

    pub(super) fn mean_nanos(&self) -> Nanos {
        self.mean
    }

    pub(super) fn least_nanos(&self) -> Nanos {
        self.least
    }

    pub(crate) fn new(count: usize, seed: u64) -> Self {
        Self {
            paths: vec![Path::default(); count].into(),
            up: (0..count).map(|path| path as u8).collect(),
            rng: fastrand::Rng::with_seed(seed),
            now: 0,
            mean: 0,
            least: 0,
        }
    }

    pub(crate) fn choose(
        &mut self,
        choice: &mut dyn PathChoice,
        now: Nanos,
        mean: Nanos,
        least: Nanos,
    ) -> u8 {
        self.now = now;
        self.mean = mean.max(1);
        self.least = least;
        let path = choice.choose(self);
        if self.is_up(path) { path as u8 } else { self.any() }
    }

    pub(crate) fn any_up(&self) -> bool {
        !self.up.is_empty()
    }

    /// A random path, and one that is up if any is.
    pub(crate) fn any(&mut self) -> u8 {
        if self.up.is_empty() {
            self.rng.usize(..self.paths.len()) as u8
        } else {
            self.up[self.rng.usize(..self.up.len())]
        }
    }

    pub(crate) fn set_up(&mut self, path: u8, up: bool) {
        match (std::mem::replace(&mut self.get(path).down, !up), up) {
            (true, true) => self.up.push(path),
            (false, false) => self.up.retain(|&other| other != path),
            _ => {}
        }
    }

    /// Notes a new flight, and gives the one before it.
    pub(crate) fn launch(&mut self, path: u8, serial: u64, bytes: u32) -> u64 {
        let path = self.get(path);
        path.chunks += 1;
        path.bytes += u64::from(bytes);
        std::mem::replace(&mut path.newest, serial)
    }

    pub(crate) fn newest(&self, path: u8) -> u64 {
        self.paths[usize::from(path)].newest
    }

    /// Notes that the flights before `mark` are being closed. Gives the newest flight and the earlier mark.
    pub(crate) fn drain(&mut self, path: u8, mark: u64) -> (u64, u64) {
        let path = self.get(path);
        let drained = path.drained;
        path.drained = drained.max(mark);
        (path.newest, drained)
    }

    pub(crate) fn measure(&mut self, path: u8, now: Nanos, rtt: Nanos) {
        let path = self.get(path);
        path.rtt = rtt;
        path.sampled_at = now;
    }

    /// Flights were lost whole, which makes the path look as slow as `penalty`. Gives how often that has happened
    /// since a chunk last arrived.
    pub(crate) fn count_losses(&mut self, path: u8, losses: u64, now: Nanos, penalty: Nanos) -> u8 {
        let path = self.get(path);
        path.rtt = penalty;
        path.sampled_at = now;
        path.losses += losses;
        path.losses_in_a_row = path.losses_in_a_row.saturating_add(1);
        path.losses_in_a_row
    }

    /// A flight arrived with gaps.
    pub(crate) fn count_gap(&mut self, path: u8) {
        self.get(path).losses += 1;
    }

    pub(crate) fn reset_loss_streak(&mut self, path: u8) {
        self.get(path).losses_in_a_row = 0;
    }

    pub(crate) fn stats(&self) -> Vec<PathStats> {
        let stats = |path: &Path| PathStats {
            up: !path.down,
            chunks: path.chunks,
            bytes: path.bytes,
            losses: path.losses,
            rtt: (path.rtt > 0).then(|| Duration::from_nanos(path.rtt)),
        };
        self.paths.iter().map(stats).collect()
    }

    fn get(&mut self, path: u8) -> &mut Path {
        &mut self.paths[usize::from(path)]
    }
}
