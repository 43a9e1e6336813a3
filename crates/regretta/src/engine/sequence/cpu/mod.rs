//! The CPU engine: SIMD within a tile, threads across tiles.

mod dense;
mod forest;
mod pass;
mod product;
mod sweeps;

use std::sync::Arc;

use super::footprint::Costs;
use crate::engine::real::Real;
use crate::engine::sequence::{SequenceEngine, State};
use crate::engine::workers::Pool;
use crate::engine::{Algorithm, Engine, Evaluation};
use crate::game::Tree;
use crate::plan::sequence::SequencePlan;
use crate::plan::sequence::partition::{PartNode, Partitioner, estimate_stubs};
use crate::{Precision, Result, Strategy};
use pass::Pass;

/// The work of a tile that stays in a core's second-level cache from its product to the end of its sweep.
pub(crate) const TILE_WORK: u64 = 64_000;
/// The most work in one subtree, as a part of a tile's.
const SUBTREE_SHARE: f64 = 0.5;
/// The work of a pass that pays for waking one more thread.
const THREAD_WORK: u64 = 32_000;

/// Returns how many threads pay for this plan.
pub(crate) fn threads(plan: &SequencePlan, algorithm: &Algorithm) -> usize {
    (plan.work() / algorithm.passes(plan.players).len() as u64 / THREAD_WORK) as usize
}

/// Estimates how many stubs this engine cuts a tree into. It has the smallest tiles, so no other engine makes more.
pub(crate) fn stubs(tree: &Tree) -> u64 {
    estimate_stubs(tree, (SUBTREE_SHARE * TILE_WORK as f64) as u64)
}

/// Returns what this engine holds while its state is read, with numbers of `real` bytes.
pub(super) fn costs(real: u64) -> Costs {
    // A slot is in a forest, and has its reach under both strategies.
    let laid_out = forest::slot_bytes(real) + 2 * real;
    // It also has four indices, in the slices and while those are made, and three numbers in a `State`.
    let slot = laid_out + 4 * size_of::<u32>() as u64 + 3 * size_of::<f64>() as u64;
    // A stub takes up to three more slots, and is a node of both the trunk and a tile.
    Costs { slot, stub: 3 * laid_out + 2 * size_of::<PartNode>() as u64 }
}

pub(crate) fn engine(
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    precision: Precision,
    pool: Pool,
    tile_work: u64,
) -> Result<Box<dyn SequenceEngine>> {
    match precision {
        Precision::F32 => engine_in::<f32>(plan, algorithm, pool, tile_work),
        Precision::F64 => engine_in::<f64>(plan, algorithm, pool, tile_work),
        Precision::Bits16 => Err(Precision::only_for_spots()),
    }
}

fn engine_in<T: Real>(
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    pool: Pool,
    tile_work: u64,
) -> Result<Box<dyn SequenceEngine>> {
    match &plan.matrix {
        Some(matrix) => {
            super::dense::engine(&plan, matrix, algorithm, dense::Dense::<T>::new(matrix, algorithm, pool))
        }
        None => Ok(Box::new(CpuEngine::<T>::new(plan, algorithm, pool, tile_work))),
    }
}

struct CpuEngine<T> {
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    iteration: u64,
    passes: Vec<Pass<T>>,
    /// The reach of every slot under the current strategy.
    reach: Vec<T>,
    /// The same under the strategy that is being evaluated.
    evaluated_reach: Vec<T>,
    pool: Pool,
}

impl<T: Real> CpuEngine<T> {
    fn new(plan: Arc<SequencePlan>, algorithm: Algorithm, pool: Pool, tile_work: u64) -> Self {
        let partitioner = Partitioner::new(&plan);
        let partitions = algorithm.passes(plan.players).map(|players| {
            let tiles = partitioner.work(&players).div_ceil(tile_work) as usize;
            partitioner.cut(players, tiles.next_multiple_of(pool.threads()), SUBTREE_SHARE)
        });
        let partitions = partitions.collect();
        drop(partitioner);
        let (passes, slots) = pass::lay_out(&plan, partitions);
        let reach = vec![T::ZERO; slots];
        let evaluated_reach = vec![T::ZERO; slots];
        let mut engine = Self { plan, algorithm, iteration: 0, passes, reach, evaluated_reach, pool };
        if algorithm.rule.trembles() {
            engine.restore(&State::initial(&engine.plan, &algorithm.rule));
        } else {
            engine.refresh_reach();
        }
        engine
    }

    fn restore(&mut self, state: &State) {
        self.iteration = state.iteration;
        self.passes.iter_mut().flat_map(Pass::forests).for_each(|forest| forest.restore(state));
        self.refresh_reach();
    }

    fn refresh_reach(&mut self) {
        self.pool.run(|workers| {
            self.passes.iter_mut().for_each(|pass| pass.spread(workers, Strategy::Current, &mut self.reach));
        });
    }
}

impl<T: Real> Engine for CpuEngine<T> {
    fn iteration(&self) -> u64 {
        self.iteration
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        self.pool.run(|workers| {
            for _ in 0..count {
                self.iteration += 1;
                let discounts = self.algorithm.rule.discounts(self.iteration);
                self.passes.iter_mut().for_each(|pass| pass.update(workers, &discounts, &mut self.reach));
            }
        });
        Ok(())
    }

    fn evaluate(&mut self) -> Result<Evaluation> {
        let mut roots = vec![[0.0; 2]; self.plan.players];
        self.pool.run(|workers| {
            for pass in &mut self.passes {
                pass.spread(workers, self.algorithm.strategy, &mut self.evaluated_reach);
            }
            self.passes.iter_mut().for_each(|pass| pass.evaluate(workers, &self.evaluated_reach, &mut roots));
        });
        Ok(Evaluation::new(&self.plan.units, self.iteration, &roots))
    }

    fn iterate_to_target(&mut self, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
        super::iterate_to_target(self, target, until, last)
    }
}

impl<T: Real> SequenceEngine for CpuEngine<T> {
    fn restart(&mut self, plan: &Arc<SequencePlan>) -> Result<()> {
        if super::adopt(&mut self.plan, plan) {
            self.passes.iter_mut().for_each(|pass| pass.set_payoffs(&self.plan));
        }
        self.set_state(&State::initial(&self.plan, &self.algorithm.rule))
    }

    fn state(&mut self) -> Result<State> {
        let mut state = State { iteration: self.iteration, ..State::uniform(&self.plan) };
        self.passes.iter_mut().flat_map(Pass::forests).for_each(|forest| forest.save(&mut state));
        Ok(state)
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        self.restore(state);
        Ok(())
    }
}
