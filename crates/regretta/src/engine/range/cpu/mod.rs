//! The range plan on the CPU: SIMD within a board, threads across boards.

mod aligned;
mod decisions;
mod footprint;
mod level;
mod prefetch;
mod task;
mod terminals;

use std::sync::{Arc, Mutex};

use super::cell::{self, Cell, Half};
use super::{Array, Backend, Driver, Factors, Port, RangeEngine, root_reach};
use crate::engine::Algorithm;
use crate::engine::real::Real;
use crate::engine::workers::Pool;
use crate::plan::range::program::{Purpose, ValueChannel};
use crate::plan::range::{RangePlan, Span};
use crate::ranks::Ranks;
use crate::{Precision, Result, Strategy};
pub(crate) use footprint::footprint;
use level::{CpuLevel, Sweep};
use task::{Play, Scratch, padded};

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

/// Returns the purposes of all sweeps: the evaluation of each player, then the passes of an iteration.
fn purposes(algorithm: &Algorithm) -> Vec<Purpose> {
    (0..2).map(Purpose::Evaluate).chain(algorithm.passes(2).map(Purpose::Update)).collect()
}

struct Cpu<C: Cell> {
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    pool: Pool,
    cpu_levels: Vec<CpuLevel<C>>,
    /// The channels of each of the [`purposes`].
    channels: Vec<Vec<ValueChannel>>,
    root_reach: Vec<C::Real>,
    /// The length of a row at a port.
    stride: usize,
    /// Each thread has its own.
    scratch: Vec<Mutex<Scratch<C::Real>>>,
}

impl<C: Cell> Cpu<C> {
    fn engine(
        plan: Arc<RangePlan>,
        algorithm: Algorithm,
        pool: Pool,
        ranks: Option<Arc<dyn Ranks>>,
    ) -> Box<dyn RangeEngine> {
        let purposes = purposes(&algorithm);
        let hands = plan.most_hands();
        let stride = padded(hands[0].max(hands[1]));
        let mut cpu_levels =
            CpuLevel::all(&plan, &purposes, Array::all(&algorithm.rule).len(), stride, pool.threads());
        if let Some((shard, ranks)) = plan.shard.clone().zip(ranks) {
            CpuLevel::share(&mut cpu_levels, shard, ranks, stride);
        }
        let backend = Self {
            channels: purposes.iter().map(Purpose::channels).collect(),
            root_reach: root_reach(&plan, stride),
            scratch: (0..pool.threads())
                .map(|_| Mutex::new(Scratch::new(cpu_levels.iter().flat_map(CpuLevel::programs), hands)))
                .collect(),
            plan: plan.clone(),
            algorithm,
            pool,
            cpu_levels,
            stride,
        };
        Driver::boxed(plan, algorithm, backend)
    }

    /// Runs a sweep for each purpose, with its factors.
    fn sweep(&mut self, sweeps: impl Iterator<Item = (usize, Factors)> + Send, strategy: Strategy) {
        let Self {
            plan,
            algorithm: Algorithm { rule, .. },
            pool,
            cpu_levels,
            channels,
            root_reach,
            stride,
            scratch,
        } = self;
        pool.run(|workers| {
            for (purpose, factors) in sweeps {
                let play = Play { from: Array::of(strategy, rule), factors };
                let sweep =
                    Sweep { workers, scratch, stride: *stride, purpose, channels: &channels[purpose], play };
                CpuLevel::sweep(cpu_levels, &plan.levels, 0..1, root_reach, &sweep);
            }
        });
    }
}

impl<C: Cell> Backend for Cpu<C> {
    fn iterate(&mut self, iterations: std::ops::Range<u64>) -> Result<()> {
        let passes = 2..self.channels.len();
        let rule = self.algorithm.rule;
        let all_factors = iterations.map(|t| Factors::new(&rule, t));
        self.sweep(
            all_factors.flat_map(|factors| passes.clone().map(move |purpose| (purpose, factors))),
            Strategy::Current,
        );
        Ok(())
    }

    fn evaluate(&mut self, hero: usize) -> Result<[Vec<f64>; 2]> {
        self.sweep(std::iter::once((hero, Factors::default())), self.algorithm.strategy);
        let values = &self.cpu_levels[0].values;
        let hands = self.plan.most_hands()[hero];
        Ok([0, 1].map(|channel| {
            values[channel * self.stride..][..hands].iter().map(|value| value.widen()).collect()
        }))
    }

    fn port_values(&mut self, hero: usize, Port { level, board, index }: Port) -> Result<Vec<f64>> {
        let hands = self.plan.levels[level].boards[board].hands[hero].len();
        Ok(self.cpu_levels[level].collected(board, index, self.stride)[..hands]
            .iter()
            .map(|value| value.widen())
            .collect())
    }

    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        let mut entries = Vec::with_capacity(span.rows.len() * span.hands);
        for task in self.cpu_levels[span.level].tasks_of(span.board) {
            let (cells, _) = task.cells(array, span.player, &span.rows);
            cell::unpad(cells, span.hands, padded(span.hands), &mut entries);
        }
        Ok(entries)
    }

    fn write(&mut self, span: &Span, array: Array, mut entries: &[f64]) -> Result<()> {
        for task in self.cpu_levels[span.level].tasks_of(span.board) {
            let (cells, rows) = task.cells(array, span.player, &span.rows);
            cell::pad(entries, span.hands, padded(span.hands), cells);
            entries = &entries[rows.len() * span.hands..];
        }
        Ok(())
    }

    fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        let old = std::mem::replace(&mut self.plan, plan.clone());
        let purposes = purposes(&self.algorithm);
        for (cpu_level, level) in self.cpu_levels.iter_mut().zip(plan.levels.iter()) {
            if old.nodes != plan.nodes {
                cpu_level.set_payoffs(plan, level, &purposes);
            }
            self.pool.run(|workers| workers.chunks(&mut cpu_level.tasks, 1, &|_, tasks| tasks[0].clear()));
        }
        self.root_reach = root_reach(plan, self.stride);
        Ok(())
    }
}
