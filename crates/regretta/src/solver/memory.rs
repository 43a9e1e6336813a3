//! What a solve takes of the memory limit, before anything is compiled.

use bytesize::ByteSize;

use crate::engine::Algorithm;
use crate::engine::gpu::{self, Gpu};
use crate::footprint::{GpuBudget, SpotMemory, Usage};
use crate::holdem::Spot;
use crate::plan::range::Shares;
use crate::solution::GameKind;
use crate::solution::kind::GameRef;
use crate::{Device, Error, GameTree, Limits, Options, Precision, Result};

/// What the memory limit allows one solve.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MemoryPlan {
    pub limits: Limits,
    /// The part of the later streets that this process holds, if it is one of several ranks.
    share: Option<f64>,
    /// The threads that the options allow, or fewer if the limit has no room for them all.
    pub max_threads: usize,
    /// Whether there is room for two engines at once.
    pub has_room_to_move: bool,
    /// The GPU without which the host would be too small.
    gpu: Option<GpuBudget>,
    /// What the next widening takes, if the precision is left open.
    widening: Option<WideningMemory>,
    growth_bytes: u64,
}

impl MemoryPlan {
    pub(super) fn for_tree(game: &GameTree, options: &Options, precision: Precision) -> Result<Self> {
        let bytes = game.memory_bytes(Some(precision));
        let limit = options.limits.memory_bytes;
        options.limits.check_memory("about", bytes)?;
        Ok(Self {
            limits: options.limits,
            share: None,
            max_threads: options.max_threads(),
            has_room_to_move: bytes <= limit / 2,
            gpu: None,
            widening: None,
            growth_bytes: 0,
        })
    }

    /// `share` names the rank, if the spot is sharded.
    pub(super) fn for_spot(
        spot: &Spot,
        options: &Options,
        precision: Precision,
        share: Option<(&Shares, usize)>,
    ) -> Result<Self> {
        let limits = &options.limits;
        let fraction = share.map_or(1.0, |(shares, rank)| shares.fraction(rank));
        let whole = spot_memory(spot, options);
        let memory = whole.part(fraction);
        let budget = match (memory.check(limits, precision), share) {
            (Ok(()), _) => None,
            (Err(refusal), Some((shares, _))) => {
                return Err(refusal.at(format_args!("for each of {} ranks", shares.runs.len())));
            }
            // The host needs no room for the state that a GPU holds.
            (Err(refusal), None) => {
                let helps = |&budget: &GpuBudget| memory.with_gpu(precision, 1, budget).is_ok();
                let budget = gpu_budget(options).filter(helps).ok_or(refusal)?;
                memory.check_with_gpu(limits, precision, budget)?;
                Some(budget)
            }
        };
        if options.device == Device::Reference {
            limits.check_memory("about", memory.reference_bytes())?;
        }
        let unfitted = Self {
            limits: *limits,
            share: share.map(|_| fraction),
            max_threads: options.max_threads(),
            has_room_to_move: false,
            gpu: budget,
            widening: None,
            growth_bytes: 0,
        };
        Ok(unfitted.fitted(&whole, precision, options.precision.is_none()))
    }

    /// Returns the plan of the same solve in another precision, on no more threads.
    pub(super) fn in_precision(&self, spot: &Spot, algorithm: &Algorithm, precision: Precision) -> Self {
        let whole = SpotMemory::new(spot.counts(), Some(algorithm.rule)).with_updates(algorithm.updates);
        Self {
            growth_bytes: if precision == Precision::F64 {
                growth_to_f64(&whole, self.max_threads)
            } else {
                0
            },
            ..self.fitted(&whole, precision, true)
        }
    }

    /// Keeps the threads for which a precision has room, and works out what that leaves.
    fn fitted(self, whole: &SpotMemory, precision: Precision, may_widen: bool) -> Self {
        let fraction = self.share.unwrap_or(1.0);
        let own = whole.part(fraction);
        let limit = self.limits.memory_bytes;
        let mut max_threads = most_threads(self.max_threads, |threads| match self.gpu {
            Some(gpu) => own.with_gpu(precision, threads, gpu).is_ok_and(|usage| usage.host_bytes <= limit),
            None => own.host_bytes(precision, threads) <= limit,
        });
        let mut widening = None;
        if may_widen && precision != Precision::F64 {
            let (reserved, threads) = WideningMemory::reserve(whole, fraction, precision, max_threads, limit);
            widening = Some(reserved);
            max_threads = threads;
        }
        let has_room_to_move =
            self.share.is_none() && own.host_bytes(Precision::F64, max_threads) <= limit / 2;
        Self { max_threads, has_room_to_move, widening, ..self }
    }

    /// Implements [`Compile::usage`](super::solvable::Compile::usage) for the spot that this was made for.
    pub(super) fn spot_usage(
        &self,
        spot: &Spot,
        algorithm: &Algorithm,
        precision: Precision,
        gpu: Option<GpuBudget>,
    ) -> Result<Usage> {
        let memory = SpotMemory::new(spot.counts(), Some(algorithm.rule))
            .with_updates(algorithm.updates)
            .part(self.share.unwrap_or(1.0));
        match gpu {
            Some(budget) if self.share.is_none() && spot.runouts().layers.len() > 1 => {
                memory.check_with_gpu(&self.limits, precision, budget)?;
                memory.with_gpu(precision, self.max_threads, budget)
            }
            // Neither a river nor a rank's part of a spot is shared with the CPU.
            Some(budget) => {
                let gpu_bytes = memory.device_bytes(precision, budget.capacity);
                budget.check_limit("the spot", gpu_bytes)?;
                Ok(Usage { host_bytes: memory.host_bytes(precision, 1), gpu_bytes, cards: None })
            }
            None => {
                memory.check(&self.limits, precision)?;
                Ok(Usage::on_host(memory.host_bytes(precision, self.max_threads)))
            }
        }
    }

    /// Returns what the limit leaves for a copy of the state, beside an engine with this `usage`.
    pub(super) fn spare_bytes(&self, usage: Usage) -> u64 {
        // No rank has room for a copy of the whole.
        if self.share.is_some() { 0 } else { self.limits.memory_bytes.saturating_sub(usage.host_bytes) }
    }

    /// Returns what widening takes at its peak, while the state exists in both precisions.
    pub(super) fn widening_bytes(&self) -> u64 {
        self.widening.map_or(0, |widening| widening.extra_bytes)
    }

    /// Returns by how much widening has grown the solve beyond its [`Demand`].
    pub(super) fn growth_bytes(&self) -> u64 {
        self.growth_bytes
    }

    pub(super) fn check_widening(&self) -> Result<()> {
        self.widening.map_or(Ok(()), WideningMemory::check)
    }
}

fn spot_memory<'a>(spot: &'a Spot, options: &Options) -> SpotMemory<'a> {
    SpotMemory::new(spot.counts(), options.rule).with_updates(options.updates)
}

/// Returns the budget of the GPU that the options may lead to, if there is one that can be used.
fn gpu_budget(options: &Options) -> Option<GpuBudget> {
    if !matches!(options.device, Device::Auto | Device::Cuda(_)) {
        return None;
    }
    let gpu = gpu::open_if_present(gpu::ordinal(options.device, options.local_rank)).ok()??;
    Some(GpuBudget::new(&gpu, &options.limits))
}

/// A game that needs more memory than this keeps all the threads or the whole GPU busy by itself.
const SMALL_BYTES: u64 = 128 << 20;
/// So does a river with more entries than these.
const WAVE_ENTRIES: u64 = 2 << 20;
/// A small spot's solution holds this much beside its state, with its tables on their way to a GPU.
const KEPT_BYTES: u64 = 100_000;
/// It holds this much more for each decision.
const KEPT_BYTES_PER_DECISION: u64 = 4_000;

/// What a scheduler must know of a game before it is compiled.
#[derive(Debug, Clone, Copy)]
pub(super) struct Demand {
    /// The host memory of a solve.
    pub working_bytes: u64,
    /// What its solution keeps of that.
    pub kept_bytes: u64,
    /// Whether it is a river that can share its launches with others.
    pub joins_waves: bool,
    /// Its memory on one thread, by which it is small or large on any machine.
    pub least_bytes: u64,
    /// The most that widening it takes beyond `working_bytes`.
    pub widening_bytes: u64,
}

impl Demand {
    pub(super) fn of(game: &impl GameKind, options: &Options) -> Self {
        match game.game_ref() {
            GameRef::Tree(game) => {
                let bytes = game.memory_bytes(options.precision);
                Self {
                    working_bytes: bytes,
                    kept_bytes: bytes,
                    joins_waves: false,
                    least_bytes: bytes,
                    widening_bytes: 0,
                }
            }
            GameRef::Spot(spot) => Self::of_spot(spot, options),
        }
    }

    fn of_spot(spot: &Spot, options: &Options) -> Self {
        let memory = spot_memory(spot, options);
        let precision = planned_precision(&memory, options);
        let bytes_on = |threads| memory.host_bytes(precision, threads);
        let least_bytes = bytes_on(1);
        // Asking the system for its threads takes longer than measuring a small spot.
        let working_bytes =
            if matches!(options.device, Device::Cuda(_)) || bytes_on(usize::MAX) == least_bytes {
                least_bytes
            } else {
                bytes_on(most_threads(options.max_threads(), |threads| {
                    bytes_on(threads) <= options.limits.memory_bytes
                }))
            };
        let mut demand = Self {
            working_bytes,
            kept_bytes: working_bytes,
            joins_waves: spot.board().len() == 5
                && spot.data.locks.is_empty()
                && spot.data.bunching.is_none()
                && spot.entries() <= WAVE_ENTRIES,
            least_bytes,
            widening_bytes: if options.precision.is_none() {
                extra_bytes(&memory, Precision::F32, usize::MAX)
            } else {
                0
            },
        };
        if demand.is_small() {
            let state = spot.entries() * memory.storage(precision).entry_bytes() as u64;
            let decisions: u64 = spot.summary().decision_nodes.iter().sum();
            demand.kept_bytes = working_bytes.min(state + KEPT_BYTES + KEPT_BYTES_PER_DECISION * decisions);
        }
        demand
    }

    pub(super) fn is_small(&self) -> bool {
        self.least_bytes <= SMALL_BYTES
    }
}

/// Returns the precision for which a scheduler sets memory aside. A spot that may start in 16 bits starts in `f32` if its
/// target needs that, and whether it can must not depend on the games beside it.
fn planned_precision(memory: &SpotMemory, options: &Options) -> Precision {
    let fits_in_f32 = || memory.host_bytes(Precision::F32, 1) <= options.limits.memory_bytes;
    options
        .precision
        .unwrap_or_else(|| if fits_in_f32() { Precision::F32 } else { memory.default_precision() })
}

/// Returns an upper estimate of what a solve of a spot takes of a GPU's memory, before it widens.
pub(super) fn device_bytes(spot: &Spot, options: &Options, gpu: &Gpu) -> u64 {
    let precision = options.precision.unwrap_or(Precision::F32);
    let whole = spot_memory(spot, options).device_bytes(precision, gpu.capacity());
    whole.min(GpuBudget::new(gpu, &options.limits).bytes)
}

/// Returns the most threads, up to `most`, with which a solve `fits`, or 1. More threads never take less memory.
fn most_threads(mut most: usize, fits: impl Fn(usize) -> bool) -> usize {
    let mut fitting = 1;
    while fitting < most {
        let middle = most - (most - fitting) / 2;
        if fits(middle) {
            fitting = middle;
        } else {
            most = middle - 1;
        }
    }
    fitting
}

/// Returns how much more a spot takes on so many `threads` in `f64` than in `f32`. That is also what its engine takes in
/// `f32`, without the plan.
fn growth_to_f64(memory: &SpotMemory, threads: usize) -> u64 {
    memory.host_bytes(Precision::F64, threads) - memory.host_bytes(Precision::F32, threads)
}

/// Returns what widening a spot takes beyond its solve in the `narrow` precision: an engine in the next one.
fn extra_bytes(memory: &SpotMemory, narrow: Precision, threads: usize) -> u64 {
    growth_to_f64(memory, threads).saturating_mul(narrow.wider().bytes() / Precision::F32.bytes())
}

/// Whether one solve has the memory to widen.
#[derive(Debug, Clone, Copy)]
struct WideningMemory {
    /// This solve's part of the [`extra_bytes`].
    pub extra_bytes: u64,
    limit: u64,
    fits: bool,
}

impl WideningMemory {
    /// For a solve that holds `fraction` of the later streets, with the most of its `threads` that leave it room to
    /// widen. So whether it can widen does not depend on the threads: it can if it could on one.
    fn reserve(
        whole: &SpotMemory,
        fraction: f64,
        narrow: Precision,
        threads: usize,
        limit: u64,
    ) -> (Self, usize) {
        let own = whole.part(fraction);
        let on = |threads| {
            let extra_bytes = (fraction * extra_bytes(whole, narrow, threads) as f64) as u64;
            let peak = own.host_bytes(narrow, threads).saturating_add(extra_bytes);
            Self { extra_bytes, limit, fits: peak <= limit }
        };
        let alone = on(1);
        if !alone.fits {
            return (alone, threads);
        }
        let threads = most_threads(threads, |threads| on(threads).fits);
        (on(threads), threads)
    }

    fn check(self) -> Result<()> {
        if self.fits {
            return Ok(());
        }
        let [extra, limit] = [self.extra_bytes, self.limit].map(|bytes| ByteSize(bytes).display().si());
        Err(Error::limit(format!("that takes {extra} more memory, which is past the limit of {limit}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solve_gives_up_the_threads_that_would_keep_it_from_widening() {
        let text = include_str!("../../tests/spots/flop_3bet.toml");
        let spot = Spot::parse(text, &Limits::with_memory(u64::MAX)).unwrap();
        let memory = SpotMemory::new(spot.counts(), None);
        let peak = |threads| {
            memory.host_bytes(Precision::F32, threads) + extra_bytes(&memory, Precision::F32, threads)
        };
        let reserve = |limit| {
            let (memory, threads) = WideningMemory::reserve(&memory, 1.0, Precision::F32, 128, limit);
            (memory.check().is_ok(), threads)
        };
        assert_eq!(reserve(peak(128)), (true, 128));
        assert_eq!(reserve(peak(60)), (true, 60));
        assert_eq!(reserve(peak(1) - 1), (false, 128));
    }
}
