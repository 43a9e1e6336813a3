//! The range plan on the CPU: SIMD within a board, threads across boards.

mod aligned;
mod decisions;
mod floor;
mod prefetch;
mod settle;
mod task;

use std::sync::{Arc, Mutex};

use super::cell::{self, Cell, Half};
use super::{Array, Backend, RangeEngine, Step, root_reach};
use crate::engine::real::Real;
use crate::engine::workers::Pool;
use crate::engine::{Algorithm, Engine};
use crate::plan::range::program::Purpose;
use crate::plan::range::{Block, RangePlan};
use crate::{Precision, Result, Strategy};
use floor::{Floor, Sweep};
use task::{Play, Scratch, padded};

/// The work that pays for waking one more thread.
const THREAD_WORK: usize = 80_000;

/// How many threads pay for this plan.
pub(crate) fn threads(plan: &RangePlan) -> usize {
    let tasks = plan.levels.iter().map(|level| level.boards.len() * level.subtrees.len()).max().unwrap_or(1);
    (plan.work() / THREAD_WORK).min(tasks)
}

pub(crate) fn engine(
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    precision: Precision,
    pool: Pool,
) -> Box<dyn Engine> {
    match precision {
        Precision::Bits16 => {
            RangeEngine::boxed(plan.clone(), algorithm, Cpu::<Half>::new(plan, algorithm, pool))
        }
        Precision::F32 => RangeEngine::boxed(plan.clone(), algorithm, Cpu::<f32>::new(plan, algorithm, pool)),
        Precision::F64 => RangeEngine::boxed(plan.clone(), algorithm, Cpu::<f64>::new(plan, algorithm, pool)),
    }
}

struct Cpu<C: Cell> {
    plan: Arc<RangePlan>,
    algorithm: Algorithm,
    pool: Pool,
    floors: Vec<Floor<C>>,
    /// For each purpose: judging each player, then the passes of an iteration.
    lanes: Vec<Vec<(usize, usize)>>,
    root_reach: Vec<C::Real>,
    /// The length of a row at a port.
    stride: usize,
    /// For each thread.
    scratch: Vec<Mutex<Scratch<C::Real>>>,
}

impl<C: Cell> Cpu<C> {
    fn new(plan: Arc<RangePlan>, algorithm: Algorithm, pool: Pool) -> Self {
        let purposes: Vec<_> =
            (0..2).map(Purpose::Judge).chain(algorithm.passes(2).map(Purpose::Learn)).collect();
        let hands = plan.most_hands();
        let stride = padded(hands[0].max(hands[1]));
        let floors = Floor::all(&plan, &purposes, Array::all(&algorithm.rule).len(), stride, pool.threads());
        Self {
            lanes: purposes.iter().map(Purpose::lanes).collect(),
            root_reach: root_reach(&plan, stride).into_iter().map(C::Real::narrow).collect(),
            scratch: (0..pool.threads())
                .map(|_| Mutex::new(Scratch::new(floors.iter().flat_map(Floor::programs), hands)))
                .collect(),
            plan,
            algorithm,
            pool,
            floors,
            stride,
        }
    }

    /// Runs a sweep for each purpose and iteration.
    fn sweep(&mut self, sweeps: impl Iterator<Item = (usize, u64)> + Send, strategy: Strategy) {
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
            for (purpose, t) in sweeps {
                let play = Play { from: Array::of(strategy, rule), step: Step::new(rule, t) };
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
        self.sweep(
            iterations.flat_map(|t| passes.clone().map(move |purpose| (purpose, t))),
            Strategy::Current,
        );
        Ok(())
    }

    fn judge(&mut self, hero: usize) -> Result<[Vec<f64>; 2]> {
        self.sweep(std::iter::once((hero, 1)), self.algorithm.strategy);
        let (values, hands) = (&self.floors[0].values, self.plan.most_hands()[hero]);
        Ok([0, 1]
            .map(|lane| values[lane * self.stride..][..hands].iter().map(|value| value.widen()).collect()))
    }

    fn read(&mut self, block: Block, array: Array) -> Result<Vec<f64>> {
        let tasks = self.floors[block.level].tasks_of(block.board).iter_mut();
        Ok(tasks
            .flat_map(|task| cell::unpad(task.cells(array, block.player).0, block.hands, padded(block.hands)))
            .collect())
    }

    fn write(&mut self, block: Block, array: Array, entries: &[f64]) -> Result<()> {
        for task in self.floors[block.level].tasks_of(block.board) {
            let (cells, rows) = task.cells(array, block.player);
            cell::pad(&entries[rows.start * block.hands..], block.hands, padded(block.hands), cells);
        }
        Ok(())
    }
}
