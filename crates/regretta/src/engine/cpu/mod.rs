//! The CPU engine: SIMD within a tile, threads across tiles.

mod forest;
mod lanes;
mod pass;
mod product;
mod sweeps;

use std::sync::Arc;

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::real::Real;
use super::{Algorithm, Engine, Evaluation, State};
use crate::plan::SequencePlan;
use crate::plan::partition::Partitioner;
use crate::{Error, ErrorKind, Precision, Result, Strategy};
use pass::{Pass, Workers};

/// The work of a tile that stays in a core's second-level cache from its product to the end of its sweep.
const TILE_WORK: u64 = 64_000;
/// The work of a pass that pays for waking one more thread.
const THREAD_WORK: u64 = 32_000;

/// How the CPU engine divides and runs its work. No choice here changes a result.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tuning {
    pub level: Level,
    pub max_threads: usize,
    pub tile_work: u64,
    pub thread_work: u64,
}

impl Tuning {
    pub(crate) fn new(max_threads: usize) -> Self {
        Self { level: Level::new(), max_threads, tile_work: TILE_WORK, thread_work: THREAD_WORK }
    }

    /// How many threads pay for this plan.
    pub(crate) fn threads(&self, plan: &SequencePlan, algorithm: &Algorithm) -> usize {
        let pass_work = plan.work() / algorithm.passes(plan.players).len() as u64;
        ((pass_work / self.thread_work) as usize).clamp(1, self.max_threads)
    }
}

pub(crate) fn engine(
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    precision: Precision,
    tuning: Tuning,
) -> Result<Box<dyn Engine>> {
    Ok(match precision {
        Precision::F32 => Box::new(CpuEngine::<f32>::new(plan, algorithm, tuning)?),
        Precision::F64 => Box::new(CpuEngine::<f64>::new(plan, algorithm, tuning)?),
        Precision::Bits16 => return Err(Precision::only_for_spots()),
    })
}

struct CpuEngine<T> {
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    iteration: u64,
    passes: Vec<Pass<T>>,
    /// The reach of every slot under the current strategy.
    reach: Vec<T>,
    /// The same under the strategy that is being judged.
    judged_reach: Vec<T>,
    workers: Workers,
    pool: Option<ThreadPool>,
}

impl<T: Real> CpuEngine<T> {
    fn new(plan: Arc<SequencePlan>, algorithm: Algorithm, tuning: Tuning) -> Result<Self> {
        let threads = tuning.threads(&plan, &algorithm);
        let pool = (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build()).transpose();
        let pool = pool.map_err(|cause| {
            Error::new(ErrorKind::System, format!("cannot start {threads} threads: {cause}; ask for fewer"))
        })?;
        let partitioner = Partitioner::new(&plan);
        let partitions = algorithm.passes(plan.players).map(|players| {
            let tiles = partitioner.work(&players).div_ceil(tuning.tile_work) as usize;
            partitioner.cut(players, tiles.next_multiple_of(threads), 0.5)
        });
        let partitions = partitions.collect();
        drop(partitioner);
        let (passes, slots) = pass::lay_out(&plan, partitions);
        let workers = Workers { level: tuning.level, parallel: pool.is_some() };
        let (reach, judged_reach) = (vec![T::ZERO; slots], vec![T::ZERO; slots]);
        let mut engine = Self { plan, algorithm, iteration: 0, passes, reach, judged_reach, workers, pool };
        engine.refresh_reach();
        Ok(engine)
    }

    fn refresh_reach(&mut self) {
        inside(&self.pool, || {
            self.passes
                .iter_mut()
                .for_each(|pass| pass.spread(self.workers, Strategy::Current, &mut self.reach));
        });
    }
}

/// Runs `work` on the pool if there is one. Entering it takes a wake-up, so a whole loop goes in at once.
fn inside(pool: &Option<ThreadPool>, work: impl FnOnce() + Send) {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

impl<T: Real> Engine for CpuEngine<T> {
    fn iteration(&self) -> u64 {
        self.iteration
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        inside(&self.pool, || {
            for _ in 0..count {
                self.iteration += 1;
                let discounts = self.algorithm.rule.discounts(self.iteration);
                self.passes
                    .iter_mut()
                    .for_each(|pass| pass.update(self.workers, &discounts, &mut self.reach));
            }
        });
        Ok(())
    }

    fn evaluate(&mut self) -> Result<Evaluation> {
        let mut roots = vec![[0.0; 2]; self.plan.players];
        inside(&self.pool, || {
            for pass in &mut self.passes {
                pass.spread(self.workers, self.algorithm.strategy, &mut self.judged_reach);
            }
            self.passes.iter_mut().for_each(|pass| pass.judge(self.workers, &self.judged_reach, &mut roots));
        });
        Ok(Evaluation::new(&self.plan, self.iteration, &roots))
    }

    fn state(&mut self) -> Result<State> {
        let mut state = State { iteration: self.iteration, ..State::uniform(&self.plan) };
        self.passes.iter_mut().flat_map(Pass::forests).for_each(|forest| forest.save(&mut state));
        Ok(state)
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        self.iteration = state.iteration;
        self.passes.iter_mut().flat_map(Pass::forests).for_each(|forest| forest.restore(state));
        self.refresh_reach();
        Ok(())
    }
}
