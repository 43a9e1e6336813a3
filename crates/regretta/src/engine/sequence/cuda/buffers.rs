//! A plan on the device: its buffers, and the launches that work on them.

use bytemuck::{Pod, Zeroable};
use regretta_graph::{Buffer, Kernel, Launch, Module};

use super::control::{BATCH, Control, NarrowDiscounts};
use super::layout::{Grid, Layout};
use super::part::Part;
use crate::Result;
use crate::engine::gpu::{Chunk, Gpu};
use crate::engine::real::Real;
use crate::engine::sequence::State;
use crate::plan::sequence::{SequencePlan, Slot};

/// `Setup` in `kernels/steps.cuh`, which explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Setup {
    players: u32,
    pub passes: u32,
    tiles: u32,
    pub average: u32,
    pub pass: u32,
    pub ahead: u32,
    shared_reach_at: u32,
}

const _: () = assert!(size_of::<Setup>() == 28);

/// `Buffers` in `kernels/steps.cuh`, with what the host keeps of the layout.
pub(super) struct DeviceBuffers<T> {
    pub grid: Grid,
    pub setup: Setup,
    pub discounts: Buffer<NarrowDiscounts<T>>,
    pub control: Buffer<Control>,
    pub roots: Buffer<[f64; 2]>,
    memory: Buffer<Chunk>,
    directory: Buffer<Part>,
    reach: Buffer<T>,
    stubs: Buffer<T>,
    parts: Vec<Part>,
    origins: Vec<Vec<Option<Slot>>>,
    rows: Vec<Vec<Slot>>,
}

impl<T: Real> DeviceBuffers<T> {
    pub(super) fn upload(gpu: &Gpu, plan: &SequencePlan, layout: Layout) -> Result<Self> {
        let Layout { memory, parts, origins, rows, grid, reach_len, stubs_len } = layout;
        let setup = Setup {
            players: plan.players as u32,
            passes: parts.len() as u32 / (grid.blocks + 1),
            tiles: grid.blocks,
            shared_reach_at: grid.shared_reach_at,
            ..Setup::zeroed()
        };
        Ok(Self {
            grid,
            setup,
            discounts: gpu.zeroed(BATCH as usize)?,
            control: gpu.zeroed(1)?,
            roots: gpu.zeroed(plan.players)?,
            memory: gpu.upload(memory.as_slice())?,
            directory: gpu.upload(&parts)?,
            reach: gpu.zeroed(reach_len)?,
            stubs: gpu.zeroed(stubs_len)?,
            parts,
            origins,
            rows,
        })
    }

    /// Returns whether the trunk of a pass has work in an iteration.
    pub(super) fn trunk_has_choices(&self, pass: u32) -> bool {
        self.parts[(pass * (self.grid.blocks + 1)) as usize].has_choices != 0
    }

    /// Declares a kernel of the sequence plan for launches on these buffers.
    pub(super) fn declare(&self, module: &Module, name: &str) -> Result<Kernel> {
        let chunks = self.memory.len();
        let parts = self.parts.len();
        let reach = self.reach.len();
        let stubs = self.stubs.len();
        let expected = self.setup;
        let grid = self.grid;
        let fused = name.ends_with("_stretch");
        let resident = name == "resident_stretch";
        let check = move |launch: &Launch| {
            launch.expect_writes::<Chunk>(0, chunks)?;
            launch.expect_reads::<Part>(1, parts)?;
            launch.expect_writes::<T>(2, reach)?;
            launch.expect_writes::<T>(3, stubs)?;
            launch.expect_reads::<NarrowDiscounts<T>>(4, BATCH as usize)?;
            launch.expect_writes::<Control>(5, 1)?;
            launch.expect_writes::<[f64; 2]>(6, expected.players as usize)?;
            let setup = launch.expect_value::<Setup>(7)?;
            let shape = launch.shape();
            if setup.pass >= expected.passes || shape.blocks > grid.blocks {
                return Err("the pass or a block has no part".into());
            }
            if resident && (grid.shared_bytes == 0 || shape.shared_bytes < grid.shared_bytes) {
                return Err("the parts do not fit in the shared memory".into());
            }
            if fused && (shape.blocks != grid.blocks || !shape.cooperative) {
                return Err("a stretch needs all its blocks at once".into());
            }
            if fused { launch.expect_condition(8) } else { Ok(()) }
        };
        // SAFETY: the check covers every buffer's length. The indices that the buffers hold come from one
        // `Layout` and point within them, and `Control` never asks for more than a batch of discounts.
        Ok(unsafe { module.kernel(name, check) }?)
    }

    /// Returns a launch with the arguments that all kernels take.
    pub(super) fn launch(&self, kernel: &Kernel, blocks: u32, setup: Setup) -> Launch {
        Launch::new(kernel, blocks, self.grid.threads.min(kernel.max_threads()))
            .writes(&self.memory)
            .reads(&self.directory)
            .writes(&self.reach)
            .writes(&self.stubs)
            .reads(&self.discounts)
            .writes(&self.control)
            .writes(&self.roots)
            .value(setup)
    }

    pub(super) fn set_payoffs(&self, plan: &SequencePlan) -> Result<()> {
        for (part, rows) in self.parts.iter().zip(&self.rows).filter(|(_, rows)| !rows.is_empty()) {
            let (first, chunks) = part.payoffs::<T>(plan, rows);
            self.memory.write(first, chunks.as_slice())?;
        }
        Ok(())
    }

    pub(super) fn save(&self, state: &mut State) -> Result<()> {
        for (part, origins) in self.parts.iter().zip(&self.origins) {
            part.save::<T>(origins, &mut self.read_state(part)?, state);
        }
        Ok(())
    }

    pub(super) fn restore(&self, state: &State) -> Result<()> {
        for (part, origins) in self.parts.iter().zip(&self.origins) {
            let mut chunks = self.read_state(part)?;
            part.restore::<T>(origins, state, &mut chunks);
            self.memory.write(part.state_chunks().start, &chunks)?;
        }
        Ok(())
    }

    fn read_state(&self, part: &Part) -> Result<Vec<Chunk>> {
        let mut chunks = vec![Chunk::zeroed(); part.state_chunks().len()];
        self.memory.read(part.state_chunks().start, &mut chunks)?;
        Ok(chunks)
    }
}
