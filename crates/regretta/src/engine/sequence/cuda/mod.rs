//! The CUDA engine: a block to a tile, run through `regretta-graph`.
//!
//! The host works in batches. It uploads a batch's discounts and its checks, and the device does the rest.

mod buffers;
mod control;
mod dense;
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
use crate::plan::sequence::partition::PartNode;
use crate::plan::sequence::{SequencePlan, Slot};
use crate::{Precision, Result, Strategy};
use buffers::DeviceBuffers;
use control::{BATCH, Control, NarrowDiscounts};
use layout::{BlockLimits, Layout};
use stepwise::Stepwise;

/// Returns what the host holds while it lays a plan out for the device, with numbers of `real` bytes.
pub(super) fn costs(real: u64) -> Costs {
    let laid_out = part::slot_bytes(real as usize);
    // A slot also has two origins and four indices, and its work and a flag in the partitioner.
    let slot = laid_out + 2 * size_of::<Option<Slot>>() + 4 * size_of::<u32>() + size_of::<u64>() + 1;
    Costs { slot: slot as u64, stub: (laid_out + 2 * size_of::<PartNode>()) as u64 }
}

pub(crate) fn engine(
    gpu: &Gpu,
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    precision: Precision,
    tuning: Tuning,
) -> Result<Box<dyn SequenceEngine>> {
    match precision {
        Precision::F32 => engine_in::<f32>(gpu, plan, algorithm, tuning),
        Precision::F64 => engine_in::<f64>(gpu, plan, algorithm, tuning),
        Precision::Bits16 => Err(Precision::only_for_spots()),
    }
}

fn engine_in<T: Real>(
    gpu: &Gpu,
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    tuning: Tuning,
) -> Result<Box<dyn SequenceEngine>> {
    match &plan.matrix {
        Some(matrix) => super::dense::engine(
            &plan,
            matrix,
            algorithm,
            dense::Dense::<T>::new(gpu, matrix, algorithm, tuning)?,
        ),
        None => Ok(Box::new(CudaEngine::<T>::new(gpu, plan, algorithm, tuning)?)),
    }
}

struct CudaEngine<T> {
    gpu: Gpu,
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    iteration: u64,
    buffers: DeviceBuffers<T>,
    schedule: Schedule,
    /// The host's copy of a batch, kept so that an iteration allocates nothing.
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
        let limits =
            BlockLimits { multiprocessors: properties.multiprocessors, shared_bytes, blocks: tuning.blocks };
        let buffers = DeviceBuffers::upload(gpu, &plan, Layout::choose::<T>(&plan, &algorithm, limits)?)?;
        let average = algorithm.strategy == Strategy::Average;
        // The fused kernel is a cooperative launch in the body of a loop, which MPS and older drivers forbid.
        let schedule = if tuning.fused && properties.allows_cooperative_bodies() {
            Schedule::Fused(Box::new(Runnable::new(gpu, fused(gpu, &buffers, average)?, tuning)?))
        } else {
            Schedule::Stepwise(Box::new(Stepwise::new(gpu, &buffers, average, tuning)?))
        };
        tracing::debug!(
            schedule = if matches!(schedule, Schedule::Fused(_)) { "fused" } else { "stepwise" },
            blocks = buffers.grid.blocks,
            fits_in_shared_memory = buffers.grid.shared_bytes > 0,
            "scheduled a game tree"
        );
        let discounts = Vec::with_capacity(BATCH as usize);
        let mut engine = Self {
            gpu: gpu.clone(),
            plan,
            algorithm,
            iteration: 0,
            buffers,
            schedule,
            discounts,
            launches: 0,
        };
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
        self.buffers.discounts.write(0, &self.discounts)?;
        Ok(self.buffers.control.write(0, &[control])?)
    }

    fn read_evaluation(&self, iteration: u64) -> Result<Evaluation> {
        Ok(Evaluation::new(&self.plan.units, iteration, &self.buffers.roots.to_vec()?))
    }

    /// Launches what [`Self::prepare`] asked for. A stepwise schedule makes no checks.
    fn launch(&mut self, count: u64) -> Result<()> {
        self.launches += match &self.schedule {
            Schedule::Stepwise(steps) => steps.iterate(count as u32),
            Schedule::Fused(stretches) => stretches.run(1),
        }?;
        Ok(())
    }
}

fn fused<T: Real>(gpu: &Gpu, buffers: &DeviceBuffers<T>, average: bool) -> Result<Graph> {
    let ptx = if size_of::<T>() == 4 {
        include_str!("kernels/fused_f32.ptx")
    } else {
        include_str!("kernels/fused_f64.ptx")
    };
    let name = if buffers.grid.shared_bytes > 0 { "resident_stretch" } else { "streamed_stretch" };
    let kernel = buffers.declare(&gpu.module(ptx)?, name)?;
    let mut setup = buffers.setup;
    setup.average = average.into();
    let stretch = buffers
        .launch(&kernel, buffers.grid.blocks, setup)
        .shared_bytes(buffers.grid.shared_bytes)
        .cooperative();
    let mut graph = Graph::new();
    graph.repeat("stretches", |body, again| body.kernel(name, stretch.condition(again)).map(drop))?;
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
            steps.evaluate()?;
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
            let start = self.iteration;
            let count = (until - self.iteration).min(BATCH);
            let checks = checks(start, start + count).map(|check| (check - start) as u32);
            let mut control = [Control::new(count as u32, checks, target / self.plan.units.scale)];
            self.prepare(count, control[0])?;
            self.launch(count)?;
            self.buffers.control.read(0, &mut control)?;
            self.iteration += u64::from(control[0].cursor);
            if let Some(evaluated_at) = control[0].evaluated_at() {
                *last = self.read_evaluation(start + u64::from(evaluated_at))?;
                if last.exploitability() <= target {
                    break;
                }
            }
        }
        Ok(())
    }

    fn graph(&self) -> Option<&Graph> {
        if let Schedule::Fused(stretches) = &self.schedule { stretches.graph() } else { None }
    }

    fn launches(&self) -> u64 {
        self.launches
    }
}

impl<T: Real> SequenceEngine for CudaEngine<T> {
    fn restart(&mut self, plan: &Arc<SequencePlan>) -> Result<()> {
        if super::adopt(&mut self.plan, plan) {
            self.buffers.set_payoffs(&self.plan)?;
        }
        self.set_state(&State::initial(&self.plan, &self.algorithm.rule))
    }

    fn state(&mut self) -> Result<State> {
        let mut state = State { iteration: self.iteration, ..State::uniform(&self.plan) };
        self.buffers.save(&mut state)?;
        Ok(state)
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        self.iteration = state.iteration;
        self.buffers.restore(state)?;
        if let Schedule::Stepwise(steps) = &self.schedule { steps.refresh() } else { Ok(()) }
    }
}
