//! The range plan on the CPU: SIMD within a board, threads across boards.
//!
//! | Files | Job |
//! |---|---|
//! | `cards` | A sweep of some cards alone, beside a GPU |
//! | `level`, `pass`, `ports`, `state` | Tasks for the threads, what passes between levels, and the layout of the state |
//! | `interpreter`, `play`, `scratch`, `rows` | A program on one board |
//! | `split`, `decisions`, `matching`, `values` | Descents and ascents, with a lane to each hand |
//! | `probes`, `walk`, `transpose` | Terminals, with a lane to each probe |
//! | `products` | Terminals that take matrices |
//! | `tile`, `aligned`, `prefetch` | SIMD and memory |

mod cards;
mod decisions;
mod footprint;
mod interpreter;
mod level;
mod matching;
mod pass;
mod play;
mod ports;
mod prefetch;
mod probes;
mod products;
mod rows;
mod scratch;
mod split;
mod state;
mod tile;
mod transpose;
mod values;
mod walk;

use std::sync::{Arc, Mutex};

use super::cell::Half;
use super::postponing::Postponing;
use super::sweeps::Sweep;
use super::{Array, Backend, Driver, Port, RangeEngine};
use crate::aligned::Aligned;
use crate::engine::Algorithm;
use crate::engine::real::Real;
use crate::engine::workers::Pool;
use crate::plan::range::program::VALUE_CHANNELS;
use crate::plan::range::{Hand, RangePlan, Span};
use crate::ranks::Ranks;
use crate::{Precision, Result};
pub(crate) use footprint::footprint;
use level::CpuLevel;
use pass::Context;
use play::Play;
use scratch::{Scratch, ScratchSize};
pub(super) use tile::Stored;
use tile::{Number, Tile, numbers_mut};

/// The work that pays for waking one more thread.
const THREAD_WORK: usize = 80_000;

/// Returns how many threads pay for this plan.
pub(crate) fn threads(plan: &RangePlan) -> usize {
    let tasks = plan.levels.iter().map(|level| level.boards.len() * level.subtrees.len()).max().unwrap_or(1);
    useful_threads(plan.work(), tasks)
}

fn useful_threads(work: usize, tasks: usize) -> usize {
    (work / THREAD_WORK).min(tasks)
}

/// A sharded plan needs its `ranks`.
pub(crate) fn engine(
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    precision: Precision,
    pool: Pool,
    ranks: Option<Arc<dyn Ranks>>,
) -> Box<dyn RangeEngine> {
    let engine = match precision {
        Precision::Bits16 => Cpu::<Half>::engine,
        Precision::F32 => Cpu::<f32>::engine,
        Precision::F64 => Cpu::<f64>::engine,
    };
    engine(plan, algorithm, pool, ranks)
}

pub(super) struct Cpu<C: Stored> {
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    pool: Pool,
    cpu_levels: Vec<CpuLevel<C>>,
    /// Whether nothing has touched the state yet.
    is_untouched: bool,
    postponing: Postponing,
    /// A row of ones.
    root_reach: Aligned<Tile<C::Real>>,
    /// The tiles of the longest row.
    stride: usize,
    /// Each thread has its own.
    scratch: Vec<Mutex<Scratch<C::Real>>>,
}

impl<C: Stored> Cpu<C> {
    fn engine(
        plan: Arc<RangePlan>,
        algorithm: Algorithm,
        pool: Pool,
        ranks: Option<Arc<dyn Ranks>>,
    ) -> Box<dyn RangeEngine> {
        Driver::boxed(plan.clone(), algorithm, Self::new(plan, algorithm, pool, ranks))
    }

    pub(super) fn new(
        plan: Arc<RangePlan>,
        algorithm: Algorithm,
        mut pool: Pool,
        ranks: Option<Arc<dyn Ranks>>,
    ) -> Self {
        let [oop_hands, ip_hands] = plan.most_hands();
        let stride = C::Real::tiles(oop_hands.max(ip_hands));
        let threads = pool.threads();
        let mut cpu_levels = Vec::new();
        pool.run(|workers| {
            let level = |index| CpuLevel::new(&plan, index, &algorithm, stride, threads, workers);
            cpu_levels.extend((0..plan.levels.len()).map(level));
        });
        if let Some((shard, ranks)) = plan.shard.as_ref().zip(ranks) {
            CpuLevel::share(&mut cpu_levels, shard, plan.subtrees_below(0) * VALUE_CHANNELS * stride, ranks);
        }
        let mut root_reach = Aligned::zeroed(stride);
        numbers_mut(&mut root_reach).fill(C::Real::ONE);
        let mut cpu = Self {
            plan: plan.clone(),
            algorithm,
            pool,
            cpu_levels,
            is_untouched: true,
            postponing: Postponing::new(algorithm, plan.shard.is_some()),
            root_reach,
            stride,
            scratch: Vec::new(),
        };
        cpu.set_payoffs();
        cpu.set_ranges();

        let mut size = ScratchSize::default();
        cpu.cpu_levels.iter().for_each(|level| level.fit(&mut size));
        cpu.scratch = (0..threads).map(|_| Mutex::new(Scratch::new(size, stride))).collect();
        cpu
    }

    fn set_payoffs(&mut self) {
        for (index, cpu_level) in self.cpu_levels.iter_mut().enumerate() {
            cpu_level.set_payoffs(&self.plan, index);
        }
    }

    fn set_ranges(&mut self) {
        let mut ranges = vec![self.plan.weights.clone()];
        for (cpu_level, level) in self.cpu_levels.iter_mut().zip(self.plan.levels.iter()) {
            cpu_level.set_ranges(&ranges, self.stride);
            let parents = level.boards.iter().filter(|board| !board.children.is_empty());
            ranges = parents.map(|board| board.weights(&ranges[board.parent])).collect();
        }
    }

    fn clear(&mut self) {
        self.pool.run(|workers| self.cpu_levels.iter_mut().for_each(|level| level.state.clear(workers)));
    }

    /// Makes the state ready to be used from outside an iteration.
    fn settle(&mut self) {
        self.touch();
        if let Some((t, sweep)) = self.postponing.finish() {
            self.sweep(std::iter::once(Play::iterating(&self.algorithm.rule, t, sweep)));
        }
    }

    /// The first touch of the state must be a write. A read would map a shared page of zeros, and the write after it would
    /// fault again and get a small page.
    fn touch(&mut self) {
        if std::mem::take(&mut self.is_untouched) {
            self.clear();
        }
    }

    fn sweep(&mut self, plays: impl Iterator<Item = Play<C::Real>> + Send) {
        let Self { plan, pool, cpu_levels, root_reach, stride, scratch, .. } = self;
        pool.run(|workers| {
            for play in plays {
                let context = Context { workers, scratch, stride: *stride, play: &play };
                CpuLevel::sweep(cpu_levels, &plan.levels, root_reach, &context);
            }
        });
    }
}

/// Takes a row to the order of its board's own `hands`.
fn by_hand<T: Real>(hands: &[Hand], row: &[T]) -> Vec<f64> {
    hands.iter().map(|hand| row[usize::from(hand.above)].widen()).collect()
}

impl<C: Stored> Backend for Cpu<C> {
    fn iterate(&mut self, iterations: std::ops::Range<u64>) -> Result<()> {
        let rule = self.algorithm.rule;
        let sweeps = self.postponing.iterate(iterations);
        self.touch();
        self.sweep(sweeps.map(|(t, sweep)| Play::iterating(&rule, t, sweep)));
        Ok(())
    }

    fn evaluate(&mut self, hero: usize) -> Result<[Vec<f64>; 2]> {
        self.settle();
        let weights = Array::of(self.algorithm.strategy, &self.algorithm.rule);
        self.sweep(std::iter::once(Play::evaluating(hero, weights)));
        let hands = &self.plan.root_board().hands[hero];
        Ok([0, 1].map(|channel| by_hand(hands, self.cpu_levels[0].sent(channel, self.stride))))
    }

    fn port_values(&mut self, hero: usize, Port { level, board, index }: Port) -> Result<Vec<f64>> {
        let hands = &self.plan.levels[level].boards[board].hands[hero];
        Ok(by_hand(hands, self.cpu_levels[level].port_values(board, index, self.stride)))
    }

    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        self.settle();
        let level = &self.plan.levels[span.level];
        let hands = &level.boards[span.board].hands[span.player];
        let mut entries = Vec::with_capacity(span.rows.len() * span.hands);
        self.cpu_levels[span.level].each_row(level, span, array, |cells| {
            entries.extend(hands.iter().map(|hand| cells[usize::from(hand.above)].get().widen()));
        });
        Ok(entries)
    }

    fn write(&mut self, span: &Span, array: Array, entries: &[f64]) -> Result<()> {
        self.settle();
        let level = &self.plan.levels[span.level];
        let hands = &level.boards[span.board].hands[span.player];
        let mut entries = entries.iter();
        self.cpu_levels[span.level].each_row(level, span, array, |cells| {
            for (hand, &entry) in hands.iter().zip(&mut entries) {
                cells[usize::from(hand.above)] = C::new(C::Real::narrow(entry), 0);
            }
        });
        Ok(())
    }

    fn repeat_last_level(&mut self, times: u32) -> Result<bool> {
        let Self { plan, algorithm, pool, cpu_levels, stride, scratch, .. } = self;
        let [.., above, last] = &mut cpu_levels[..] else { return Ok(false) };
        let level = &plan.levels[plan.levels.len() - 1..];
        // Any iteration but the first is like the rest.
        let plays = Sweep::iteration(algorithm.updates, false)
            .map(|sweep| Play::iterating(&algorithm.rule, 2, sweep));
        pool.run(|workers| {
            for play in (0..times).flat_map(|_| &plays) {
                let context = Context { workers, scratch, stride: *stride, play };
                CpuLevel::sweep(std::slice::from_mut(last), level, above.reach_at_ports(), &context);
            }
        });
        Ok(true)
    }

    fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        let old = std::mem::replace(&mut self.plan, plan.clone());
        if !old.has_the_payoffs_of(plan) {
            self.set_payoffs();
        }
        self.set_ranges();
        self.postponing = Postponing::new(self.algorithm, plan.shard.is_some());
        self.clear();
        Ok(())
    }
}
