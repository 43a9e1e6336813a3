//! What a batch must know of a game before it is compiled: its memory, and where it would be solved soonest.

use bytesize::ByteSize;

use crate::solvable::Source;
use crate::solver::{forecast, widening};
use crate::{Device, Error, Limits, Options, Precision, Result, Solvable, Stop};

/// A game that needs more memory than this keeps all the threads or the whole GPU busy by itself.
const SMALL_BYTES: u64 = 128 << 20;
/// So does a river with more entries than these.
const WAVE_ENTRIES: u64 = 2 << 20;
/// What a small spot's solution holds beside its state, and its tables on their way to a GPU: in all, and for each
/// decision.
const SPOT_BYTES: [u64; 2] = [100_000, 4_000];

#[derive(Debug, Clone, Copy)]
pub(super) struct Size {
    /// The host memory of a solve, and what its solution keeps of that.
    pub working_bytes: u64,
    pub kept_bytes: u64,
    /// Whether it is a river that can share its launches with others.
    pub joins_waves: bool,
    /// Its memory on one thread, by which it is small or large on any machine.
    pub least_bytes: u64,
    /// The most that widening it takes beyond `working_bytes`.
    pub widening_bytes: u64,
}

impl Size {
    pub(super) fn of(game: &impl Solvable, options: &Options) -> Self {
        match game.source() {
            Source::Tree(game) => {
                let bytes = game.memory_bytes(options.precision);
                Self {
                    working_bytes: bytes,
                    kept_bytes: bytes,
                    joins_waves: false,
                    least_bytes: bytes,
                    widening_bytes: 0,
                }
            }
            Source::Spot(spot) => {
                let precision = options.precision.unwrap_or(Precision::SPOT_DEFAULT);
                let on = |threads| spot.memory_bytes_on(threads, Some(precision), options.rule);
                let least_bytes = on(1);
                let bytes = if matches!(options.device, Device::Cuda(_)) || on(usize::MAX) == least_bytes {
                    least_bytes
                } else {
                    on(spot.threads_within(options, precision, options.rule, 1.0))
                };
                let joins_waves =
                    spot.board().len() == 5 && spot.0.locks.is_empty() && spot.entries() <= WAVE_ENTRIES;
                let widening_bytes = match options.precision {
                    None => widening::extra_bytes(spot, options.rule, usize::MAX),
                    Some(_) => 0,
                };
                let mut size = Self {
                    working_bytes: bytes,
                    kept_bytes: bytes,
                    joins_waves,
                    least_bytes,
                    widening_bytes,
                };
                if size.is_small() {
                    let arrays = 2 + u64::from(options.rule.is_some_and(|rule| rule.predicts()));
                    let cell = precision.bytes();
                    let ([fixed, each], decisions) =
                        (SPOT_BYTES, spot.summary().decision_nodes.iter().sum::<u64>());
                    size.kept_bytes = bytes.min(arrays * cell * spot.entries() + fixed + each * decisions);
                }
                size
            }
        }
    }

    pub(super) fn is_small(&self) -> bool {
        self.least_bytes <= SMALL_BYTES
    }

    /// What a GPU that is already running would save on this game, in seconds. Game trees move by the clock.
    pub(super) fn gpu_gain(&self, game: &impl Solvable, stop: &Stop) -> f64 {
        let Source::Spot(spot) = game.source() else { return 0.0 };
        let percent = stop.target.map(|target| 100.0 * target.in_payoff_units(game) / game.target_base());
        forecast::gain_in_batch(spot.entries() as usize, self.joins_waves, stop, percent)
    }
}

/// The host memory of a batch: all its solutions, and the solves that are under way.
#[derive(Debug)]
pub(super) struct Budget {
    limit: u64,
    kept: u64,
    /// The most that a solve takes beyond what it keeps.
    passing: u64,
}

impl Budget {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { limit: limits.memory_bytes, kept: 0, passing: 0 }
    }

    /// Sets a game's memory aside. One that is past the limit by itself is left for its solver to refuse.
    pub(super) fn admit(&mut self, size: &Size) -> Result<()> {
        if size.working_bytes > self.limit {
            return Ok(());
        }
        let kept = self.kept.saturating_add(size.kept_bytes);
        let passing = self.passing.max(size.working_bytes - size.kept_bytes);
        if kept.saturating_add(passing) > self.limit {
            let [kept, limit] = [self.kept, self.limit].map(|bytes| ByteSize(bytes).display().si());
            return Err(Error::limit(format!(
                "the solutions of the games before this one take about {kept}, which leaves it too little of the \
                 memory limit of {limit}; solve fewer games at a time or raise the limit"
            )));
        }
        (self.kept, self.passing) = (kept, passing);
        Ok(())
    }

    /// What is left of the limit while this many `solves` are under way.
    pub(super) fn spare_bytes(&self, solves: usize) -> u64 {
        (self.limit - self.kept).saturating_sub(self.passing.saturating_mul(solves as u64))
    }

    /// How many solves may be under way at once.
    pub(super) fn solves(&self) -> usize {
        usize::try_from((self.limit - self.kept) / self.passing.max(1)).unwrap_or(usize::MAX).max(1)
    }
}
