//! The range plan on the CPU: SIMD within a board, threads across boards.

mod aligned;
mod decisions;
mod floor;
mod footprint;
mod prefetch;
mod settle;
mod task;

use std::sync::{Arc, Mutex};

use super::cell::{self, Cell, Half};
use super::{Array, Backend, Driver, Port, RangeEngine, Step, root_reach};
use crate::engine::Algorithm;
use crate::engine::real::Real;
use crate::engine::workers::Pool;
use crate::plan::range::program::Purpose;
use crate::plan::range::{RangePlan, Span};
use crate::ranks::Ranks;
use crate::{Precision, Result, Strategy};
use floor::{Floor, Sweep};
pub(crate) use footprint::footprint;
use task::{Play, Scratch, padded};

/// The work that pays for waking one more thread.
const THREAD_WORK: usize = 80_000;

/// How many threads pay for this plan.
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

/// Judging each player, then the passes of an iteration.
fn purposes(algorithm: &Algorithm) -> Vec<Purpose> {
    (0..2).map(Purpose::Judge).chain(algorithm.passes(2).map(Purpose::Learn)).collect()
}

struct Cpu<C: Cell> {
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    pool: Pool,
    floors: Vec<Floor<C>>,
    /// For each of the [`purposes`].
    lanes: Vec<Vec<(usize, usize)>>,
    root_reach: Vec<C::Real>,
    /// The length of a row at a port.
    stride: usize,
    /// For each thread.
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
        let mut floors =
            Floor::all(&plan, &purposes, Array::all(&algorithm.rule).len(), stride, pool.threads());
        if let Some((shard, ranks)) = plan.shard.clone().zip(ranks) {
            Floor::share(&mut floors, shard, ranks, stride);
        }
        let backend = Self {
            lanes: purposes.iter().map(Purpose::lanes).collect(),
            root_reach: root_reach(&plan, stride),
            scratch: (0..pool.threads())
                .map(|_| Mutex::new(Scratch::new(floors.iter().flat_map(Floor::programs), hands)))
                .collect(),
            plan: plan.clone(),
            algorithm,
            pool,
            floors,
            stride,
        };
        Driver::boxed(plan, algorithm, backend)
    }

    /// Runs a sweep for each purpose and step.
    fn sweep(&mut self, sweeps: impl Iterator<Item = (usize, Step)> + Send, strategy: Strategy) {
        let Self {
            plan,
            algorithm: Algorithm { rule, .. },
            pool,
            floors,
            lanes,
            root_reach,
            stride,
            scratch,
        } = self;
        pool.run(|workers| {
            for (purpose, step) in sweeps {
                let play = Play { from: Array::of(strategy, rule), step };
                let sweep =
                    Sweep { workers, scratch, stride: *stride, purpose, lanes: &lanes[purpose], play };
                Floor::sweep(floors, &plan.levels, 0..1, root_reach, &sweep);
            }
        });
    }
}

impl<C: Cell> Backend for Cpu<C> {
    fn iterate(&mut self, iterations: std::ops::Range<u64>) -> Result<()> {
        let passes = 2..self.lanes.len();
        let rule = self.algorithm.rule;
        let steps = iterations.map(|t| Step::new(&rule, t));
        self.sweep(
            steps.flat_map(|step| passes.clone().map(move |purpose| (purpose, step))),
            Strategy::Current,
        );
        Ok(())
    }

    fn judge(&mut self, hero: usize) -> Result<[Vec<f64>; 2]> {
        self.sweep(std::iter::once((hero, Step::default())), self.algorithm.strategy);
        let (values, hands) = (&self.floors[0].values, self.plan.most_hands()[hero]);
        Ok([0, 1]
            .map(|lane| values[lane * self.stride..][..hands].iter().map(|value| value.widen()).collect()))
    }

    fn port_values(&mut self, hero: usize, Port { level, board, index }: Port) -> Result<Vec<f64>> {
        let hands = self.plan.levels[level].boards[board].hands[hero].len();
        Ok(self.floors[level].collected(board, index, self.stride)[..hands]
            .iter()
            .map(|value| value.widen())
            .collect())
    }

    fn read(&mut self, span: &Span, array: Array) -> Result<Vec<f64>> {
        let mut entries = Vec::with_capacity(span.rows.len() * span.hands);
        for task in self.floors[span.level].tasks_of(span.board) {
            let (cells, _) = task.cells(array, span.player, &span.rows);
            cell::unpad(cells, span.hands, padded(span.hands), &mut entries);
        }
        Ok(entries)
    }

    fn write(&mut self, span: &Span, array: Array, mut entries: &[f64]) -> Result<()> {
        for task in self.floors[span.level].tasks_of(span.board) {
            let (cells, rows) = task.cells(array, span.player, &span.rows);
            cell::pad(entries, span.hands, padded(span.hands), cells);
            entries = &entries[rows.len() * span.hands..];
        }
        Ok(())
    }

    fn restart(&mut self, plan: &Arc<RangePlan>) -> Result<()> {
        let (old, purposes) = (std::mem::replace(&mut self.plan, plan.clone()), purposes(&self.algorithm));
        for (floor, level) in self.floors.iter_mut().zip(plan.levels.iter()) {
            if old.nodes != plan.nodes {
                floor.set_payoffs(plan, level, &purposes);
            }
            self.pool.run(|workers| workers.chunks(&mut floor.tasks, 1, &|_, tasks| tasks[0].clear()));
        }
        self.root_reach = root_reach(plan, self.stride);
        Ok(())
    }
}
