//! The CUDA engine: a block to a tile, run through `regretta-graph`.
//!
//! The host works in batches. It uploads a batch's discounts and its checks, and the device does the rest.

mod board;
mod control;
mod layout;
mod part;
mod stepwise;

use std::sync::Arc;

use regretta_graph::Graph;

use super::checks;
use super::footprint::Costs;
use crate::engine::gpu::{Gpu, Runnable, Tuning};
use crate::engine::real::Real;
use crate::engine::sequence::{SequenceEngine, State};
use crate::engine::{Algorithm, Engine, Evaluation};
use crate::plan::sequence::partition::Member;
use crate::plan::sequence::{SequencePlan, Slot};
use crate::{Precision, Result, Strategy};
use board::Board;
use control::{BATCH, Control, NarrowDiscounts};
use layout::{Layout, Room};
use stepwise::Stepwise;

/// Returns what the host holds while it lays a plan out for the device, with numbers of `real` bytes.
pub(super) fn costs(real: u64) -> Costs {
    let laid_out = part::slot_bytes(real as usize);
    // A slot also has two origins and four indices, and its work and a flag in the partitioner.
    let slot = laid_out + 2 * size_of::<Option<Slot>>() + 4 * size_of::<u32>() + size_of::<u64>() + 1;
    Costs { slot: slot as u64, stub: (laid_out + 2 * size_of::<Member>()) as u64 }
}

pub(crate) fn engine(
    gpu: &Gpu,
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    precision: Precision,
    tuning: Tuning,
) -> Result<Box<dyn SequenceEngine>> {
    Ok(match precision {
        Precision::F32 => Box::new(CudaEngine::<f32>::new(gpu, plan, algorithm, tuning)?),
        Precision::F64 => Box::new(CudaEngine::<f64>::new(gpu, plan, algorithm, tuning)?),
        Precision::Bits16 => return Err(Precision::only_for_spots()),
    })
}

struct CudaEngine<T> {
    gpu: Gpu,
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    iteration: u64,
    board: Board<T>,
    schedule: Schedule,
    /// Room for a batch.
    discounts: Vec<NarrowDiscounts<T>>,
    /// Launches by the host, in which a replay counts once.
    launches: u64,
}

enum Schedule {
    Stepwise(Box<Stepwise>),
    Fused(Box<Runnable>),
}

impl<T: Real> CudaEngine<T> {
    fn new(gpu: &Gpu, plan: Arc<SequencePlan>, algorithm: Algorithm, tuning: Tuning) -> Result<Self> {
        let properties = gpu.properties();
        let shared_bytes = properties.shared_bytes_per_block.min(tuning.max_shared_bytes);
        let room = Room { multiprocessors: properties.multiprocessors, shared_bytes, blocks: tuning.blocks };
        let board = Board::upload(gpu, &plan, Layout::choose::<T>(&plan, &algorithm, room)?)?;
        let average = algorithm.strategy == Strategy::Average;
        // The fused kernel is a cooperative launch in the body of a loop, which MPS and older drivers forbid.
        let schedule = if tuning.fused && properties.allows_cooperative_bodies() {
            Schedule::Fused(Box::new(Runnable::new(gpu, fused(gpu, &board, average)?, tuning)?))
        } else {
            Schedule::Stepwise(Box::new(Stepwise::new(gpu, &board, average, tuning)?))
        };
        tracing::debug!(
            schedule = if matches!(schedule, Schedule::Fused(_)) { "fused" } else { "stepwise" },
            blocks = board.grid.blocks,
            fits_in_shared_memory = board.grid.shared_bytes > 0,
            "scheduled a game tree"
        );
        let discounts = Vec::with_capacity(BATCH as usize);
        let mut engine =
            Self { gpu: gpu.clone(), plan, algorithm, iteration: 0, board, schedule, discounts, launches: 0 };
        if algorithm.rule.trembles() {
            engine.set_state(&State::initial(&engine.plan, &algorithm.rule))?;
        }
        Ok(engine)
    }

    /// Uploads what the next `count` iterations need.
    fn prepare(&mut self, count: u64, control: Control) -> Result<()> {
        self.discounts.clear();
        let discounts = (1..=count).map(|ahead| self.algorithm.rule.discounts(self.iteration + ahead));
        self.discounts.extend(discounts.map(NarrowDiscounts::from));
        self.board.discounts.write(0, &self.discounts)?;
        Ok(self.board.control.write(0, &[control])?)
    }

    fn read_evaluation(&self, iteration: u64) -> Result<Evaluation> {
        Ok(Evaluation::new(&self.plan.units, iteration, &self.board.roots.to_vec()?))
    }

    /// Launches what [`Self::prepare`] asked for. A stepwise schedule makes no checks.
    fn launch(&mut self, count: u64) -> Result<()> {
        self.launches += match &self.schedule {
            Schedule::Stepwise(steps) => steps.iterate(count as u32),
            Schedule::Fused(turns) => turns.run(1),
        }?;
        Ok(())
    }
}

fn fused<T: Real>(gpu: &Gpu, board: &Board<T>, average: bool) -> Result<Graph> {
    let ptx = if size_of::<T>() == 4 {
        include_str!("kernels/fused_f32.ptx")
    } else {
        include_str!("kernels/fused_f64.ptx")
    };
    let name = if board.grid.shared_bytes > 0 { "resident_turn" } else { "streamed_turn" };
    let kernel = board.declare(&gpu.module(ptx)?, name)?;
    let mut setup = board.setup;
    setup.average = average.into();
    let turn =
        board.launch(&kernel, board.grid.blocks, setup).shared_bytes(board.grid.shared_bytes).cooperative();
    let mut graph = Graph::new();
    graph.repeat("turns", |body, again| body.kernel(name, turn.condition(again)).map(drop))?;
    Ok(graph)
}

impl<T: Real> Engine for CudaEngine<T> {
    fn iteration(&self) -> u64 {
        self.iteration
    }

    fn iterate(&mut self, count: u64) -> Result<()> {
        let until = self.iteration + count;
        while self.iteration < until {
            let count = (until - self.iteration).min(BATCH);
            self.prepare(count, Control::new(count as u32, std::iter::empty(), 0.0))?;
            self.launch(count)?;
            self.iteration += count;
        }
        Ok(self.gpu.synchronize()?)
    }

    fn evaluate(&mut self) -> Result<Evaluation> {
        if let Schedule::Stepwise(steps) = &self.schedule {
            steps.judge()?;
        } else {
            self.prepare(0, Control::new(0, std::iter::once(0), 0.0))?;
            self.launch(0)?;
        }
        self.read_evaluation(self.iteration)
    }

    fn iterate_to_target(&mut self, target: f64, until: u64, last: &mut Evaluation) -> Result<()> {
        if matches!(self.schedule, Schedule::Stepwise(_)) {
            return super::iterate_to_target(self, target, until, last);
        }
        while self.iteration < until {
            let (start, count) = (self.iteration, (until - self.iteration).min(BATCH));
            let checks = checks(start, start + count).map(|check| (check - start) as u32);
            let mut control = [Control::new(count as u32, checks, target / self.plan.units.scale)];
            self.prepare(count, control[0])?;
            self.launch(count)?;
            self.board.control.read(0, &mut control)?;
            self.iteration += u64::from(control[0].cursor);
            if let Some(judged_at) = control[0].judged_at() {
                *last = self.read_evaluation(start + u64::from(judged_at))?;
                if last.exploitability() <= target {
                    break;
                }
            }
        }
        Ok(())
    }

    fn graph(&self) -> Option<&Graph> {
        if let Schedule::Fused(turns) = &self.schedule { turns.graph() } else { None }
    }

    fn launches(&self) -> u64 {
        self.launches
    }
}

impl<T: Real> SequenceEngine for CudaEngine<T> {
    fn restart(&mut self, plan: &Arc<SequencePlan>) -> Result<()> {
        if super::adopt(&mut self.plan, plan) {
            self.board.set_payoffs(&self.plan)?;
        }
        self.set_state(&State::initial(&self.plan, &self.algorithm.rule))
    }

    fn state(&mut self) -> Result<State> {
        let mut state = State { iteration: self.iteration, ..State::uniform(&self.plan) };
        self.board.save(&mut state)?;
        Ok(state)
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        self.iteration = state.iteration;
        self.board.restore(state)?;
        if let Schedule::Stepwise(steps) = &self.schedule { steps.refresh() } else { Ok(()) }
    }
}
