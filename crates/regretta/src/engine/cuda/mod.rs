//! The CUDA engine: a block to a tile, run through `regretta-graph`.
//!
//! The host works in batches. It uploads a batch's discounts and its checks, and the device does the rest.

mod board;
mod control;
mod layout;
mod part;
mod stepwise;

use std::sync::Arc;

use regretta_graph::{Executable, Gpu, Graph};

use super::real::Real;
use super::{Algorithm, Engine, Evaluation, State, chase_from_host, checks};
use crate::plan::SequencePlan;
use crate::{Error, ErrorKind, Precision, Result, Strategy};
use board::Board;
use control::{BATCH, Control, NarrowDiscounts};
use layout::{Layout, Room};
use stepwise::Stepwise;

/// The oldest GPUs for which the committed PTX compiles.
const COMPUTE_CAPABILITY: (u32, u32) = (7, 5);

/// How the schedule is launched. No choice here changes a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Launching {
    /// A kernel a step, each launched by the host.
    Eager,
    /// A kernel a step, in a graph of many iterations that the host replays until it decides to stop.
    Replayed,
    /// One kernel from check to check, in a WHILE node that the device ends.
    Fused,
}

/// How the CUDA engine runs. No choice here changes a result.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tuning {
    pub launching: Launching,
    /// Use no more shared memory a block than this, whatever the GPU has.
    pub max_shared_bytes: u32,
    /// Use exactly this many blocks, rather than what the size of the plan suggests.
    pub blocks: Option<u32>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { launching: Launching::Fused, max_shared_bytes: u32::MAX, blocks: None }
    }
}

/// Opens a GPU that can run the kernels.
pub(crate) fn open(ordinal: usize) -> Result<Gpu> {
    let gpu = Gpu::open(ordinal)?;
    let (name, (major, minor)) = (&gpu.properties().name, gpu.properties().compute_capability);
    if (major, minor) < COMPUTE_CAPABILITY {
        let message =
            format!("the {name} has compute capability {major}.{minor}; 7.5 (Turing) or later is needed");
        return Err(Error::new(ErrorKind::Device, message));
    }
    Ok(gpu)
}

pub(crate) fn engine(
    gpu: &Gpu,
    plan: Arc<SequencePlan>,
    algorithm: Algorithm,
    precision: Precision,
    tuning: Tuning,
) -> Result<Box<dyn Engine>> {
    Ok(match precision {
        Precision::F32 => Box::new(CudaEngine::<f32>::new(gpu, plan, algorithm, tuning)?),
        Precision::F64 => Box::new(CudaEngine::<f64>::new(gpu, plan, algorithm, tuning)?),
        Precision::Bits16 => return Err(Precision::only_for_spots()),
    })
}

impl From<regretta_graph::Error> for Error {
    fn from(error: regretta_graph::Error) -> Self {
        match error {
            regretta_graph::Error::OutOfMemory { .. } => {
                Self::limit(format!("{error}; solve on the CPU instead"))
            }
            regretta_graph::Error::NoDriver | regretta_graph::Error::NoDevice => {
                Self::new(ErrorKind::Device, format!("{error}, or solve on the CPU"))
            }
            _ => Self::new(ErrorKind::Device, error.to_string()),
        }
    }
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
    launches: f64,
}

enum Schedule {
    Stepwise(Box<Stepwise>),
    Fused(Executable),
}

impl<T: Real> CudaEngine<T> {
    fn new(gpu: &Gpu, plan: Arc<SequencePlan>, algorithm: Algorithm, tuning: Tuning) -> Result<Self> {
        let properties = gpu.properties();
        let shared_bytes = properties.shared_bytes_per_block.min(tuning.max_shared_bytes);
        let room = Room { multiprocessors: properties.multiprocessors, shared_bytes, blocks: tuning.blocks };
        let board = Board::upload(gpu, &plan, Layout::choose::<T>(&plan, &algorithm, room)?)?;
        let average = algorithm.strategy == Strategy::Average;
        let schedule = match tuning.launching {
            Launching::Fused => Schedule::Fused(fused(gpu, &board, average)?),
            form => Schedule::Stepwise(Box::new(Stepwise::new(
                gpu,
                &board,
                average,
                form == Launching::Replayed,
            )?)),
        };
        let discounts = Vec::with_capacity(BATCH as usize);
        Ok(Self {
            gpu: gpu.clone(),
            plan,
            algorithm,
            iteration: 0,
            board,
            schedule,
            discounts,
            launches: 0.0,
        })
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
        Ok(Evaluation::new(&self.plan, iteration, &self.board.roots.to_vec()?))
    }

    /// Launches what [`Self::prepare`] asked for. A stepwise schedule makes no checks.
    fn launch(&mut self, count: u64) -> Result<()> {
        match &self.schedule {
            Schedule::Stepwise(steps) => {
                self.launches += count as f64 * steps.launches_per_iteration;
                steps.iterate(count as u32)
            }
            Schedule::Fused(turns) => {
                self.launches += 1.0;
                Ok(turns.launch()?)
            }
        }
    }
}

fn fused<T: Real>(gpu: &Gpu, board: &Board<T>, average: bool) -> Result<Executable> {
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
    Ok(graph.instantiate(gpu)?)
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

    fn chase(&mut self, target: f64, until: u64) -> Result<Option<Evaluation>> {
        if matches!(self.schedule, Schedule::Stepwise(_)) {
            return chase_from_host(self, target, until);
        }
        let mut last: Option<Evaluation> = None;
        while self.iteration < until && last.as_ref().is_none_or(|last| last.exploitability() > target) {
            let (start, count) = (self.iteration, (until - self.iteration).min(BATCH));
            let checks = checks(start, start + count).map(|check| (check - start) as u32);
            let mut control = [Control::new(count as u32, checks, target)];
            self.prepare(count, control[0])?;
            self.launch(count)?;
            self.board.control.read(0, &mut control)?;
            self.iteration += u64::from(control[0].cursor);
            if let Some(judged_at) = control[0].judged_at() {
                last = Some(self.read_evaluation(start + u64::from(judged_at))?);
            }
        }
        Ok(last)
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

    fn launches(&self) -> f64 {
        self.launches
    }
}
