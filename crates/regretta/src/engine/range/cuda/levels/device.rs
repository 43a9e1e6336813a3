//! The buffers and the kernels on the GPU, and the graphs that launch them.

use regretta_graph::{Buffer, Graph, Kernel, Launch};

use super::super::check_free_memory;
use super::super::factors::{FACTORS_LEN, FactorTable};
use super::exchange::Exchange;
use super::layout::{Call, QUAD, Stage, Work};
use super::planner::Launches;
use super::tables::{Boards, DeviceBoard};
use crate::engine::Algorithm;
use crate::engine::gpu::{Chunk, Chunks, Gpu};
use crate::engine::range::Array;
use crate::engine::range::cell::Cell;
use crate::{Result, Updates};

/// The lengths of the large buffers, which [`device_bytes`](super::device_bytes) estimates before there is a plan.
pub(super) struct BufferLens {
    cells: usize,
    exchange: usize,
    scratch: usize,
    matrices: usize,
    tables: usize,
}

impl BufferLens {
    pub(super) fn new(
        algorithm: &Algorithm,
        boards: &Boards,
        exchange: &Exchange,
        launches: &Launches,
        tables: &Chunks,
    ) -> Self {
        let copy = if algorithm.updates == Updates::Simultaneous { boards.state_quads[0] } else { 0 };
        Self {
            cells: Array::all(&algorithm.rule).len() * boards.array_quads() + copy,
            exchange: exchange.len,
            scratch: launches.device_bytes() / size_of::<Chunk>(),
            matrices: boards.matrices.len,
            tables: tables.len(),
        }
    }

    pub(super) fn bytes<C: Cell>(&self) -> u64 {
        let quads = self.cells * size_of::<[C; QUAD]>() + self.exchange * size_of::<[C::Real; QUAD]>();
        (quads + self.matrices * size_of::<C::Real>() + (self.scratch + self.tables) * size_of::<Chunk>())
            as u64
    }
}

/// The buffers are the kernels' arguments, in their order.
pub(super) struct Device<C: Cell> {
    /// Each array of state, and then OOP's copy if updates are simultaneous.
    pub cells: Buffer<[C; QUAD]>,
    pub exchange: Buffer<[C::Real; QUAD]>,
    scratch: Buffer<Chunk>,
    /// They come in the place of the scratch, for the kernel that needs them.
    pub matrices: Buffer<C::Real>,
    boards: Buffer<DeviceBoard>,
    pub tables: Buffer<Chunk>,
    pub factors: FactorTable<C::Real>,
    /// There is one for each [`Work`].
    kernels: Vec<Kernel>,
    gpu: Gpu,
}

impl<C: Cell> Device<C> {
    pub(super) fn new(
        gpu: &Gpu,
        ptx: &'static str,
        lens: BufferLens,
        boards: &Boards,
        tables: &Chunks,
    ) -> Result<Self> {
        let bytes = lens.bytes::<C>();
        tracing::debug!(bytes, "allocating device memory");
        check_free_memory(gpu, bytes)?;
        let mut device = Self {
            cells: gpu.zeroed(lens.cells)?,
            exchange: gpu.zeroed(lens.exchange)?,
            scratch: gpu.zeroed(lens.scratch)?,
            matrices: gpu.zeroed(lens.matrices)?,
            boards: gpu.upload(&boards.all)?,
            tables: gpu.upload(tables.as_slice())?,
            factors: FactorTable::new(gpu)?,
            kernels: Vec::new(),
            gpu: gpu.clone(),
        };
        device.kernels = device.declare(gpu, ptx)?;
        Ok(device)
    }

    fn declare(&self, gpu: &Gpu, ptx: &'static str) -> Result<Vec<Kernel>> {
        let module = gpu.module(ptx)?;
        let [cells, exchange, matrices, boards, tables, factors] = [
            self.cells.len(),
            self.exchange.len(),
            self.matrices.len(),
            self.boards.len(),
            self.tables.len(),
            self.factors.table.len(),
        ];
        let declare = |name: &'static str| {
            let check = move |launch: &Launch| {
                launch.expect_writes::<[C; QUAD]>(0, cells)?;
                launch.expect_writes::<[C::Real; QUAD]>(1, exchange)?;
                launch.expect_reads::<DeviceBoard>(3, boards)?;
                launch.expect_reads::<Chunk>(4, tables)?;
                launch.expect_reads::<[C::Real; FACTORS_LEN]>(5, factors)?;
                launch.expect_writes::<u32>(6, 1)?;
                let scratch_bytes = launch.expect_value::<Stage>(7)?.scratch_bytes;
                let shape = launch.shape();
                if name == "multiply" {
                    launch.expect_reads::<C::Real>(2, matrices)
                } else if name.ends_with("in_device_memory") {
                    launch.expect_writes::<Chunk>(
                        2,
                        shape.blocks as usize * scratch_bytes as usize / size_of::<Chunk>(),
                    )
                } else if shape.shared_bytes < scratch_bytes {
                    Err("the rows do not fit in the shared memory".into())
                } else {
                    launch.expect_writes::<Chunk>(2, 0)
                }
            };
            // SAFETY: the check covers every buffer's length. The indices in the tables and the stages were made for these
            // lengths, and no more iterations are launched than a batch has factors.
            unsafe { module.kernel(name, check) }
        };
        Ok(Work::KERNELS.into_iter().map(declare).collect::<Result<_, _>>()?)
    }

    pub(super) fn launch(&self, graph: &mut Graph, calls: &[Call]) -> Result<()> {
        for call in calls {
            let kernel = &self.kernels[call.work as usize];
            let launch = Launch::new(kernel, call.blocks as u32, call.threads as u32)
                .shared_bytes(call.shared_bytes(&self.gpu))
                .writes(&self.cells)
                .writes(&self.exchange);
            let launch = if call.work == Work::Multiply {
                launch.reads(&self.matrices)
            } else {
                launch.writes(&self.scratch)
            };
            let launch = launch
                .reads(&self.boards)
                .reads(&self.tables)
                .reads(&self.factors.table)
                .writes(&self.factors.cursor)
                .value(call.stage);
            graph.kernel(kernel.name(), launch)?;
        }
        Ok(())
    }
}
