//! The programs of one launch, encoded, with the scratch that a block needs for them.

use bytemuck::{Pod, Zeroable};

use super::encode::{Encoder, PROBES};
use super::stage::Stage;
use super::tables::{DeviceBoard, Needs};
use crate::Result;
use crate::engine::gpu::Chunk;
use crate::engine::real::Real;
use crate::plan::range::program::{Operation, Program, Purpose};

/// The numbers in a `Step` of `kernels/layout.cuh`.
pub(super) const STEP_LEN: usize = 16;
/// The shared memory that the driver keeps back for each block.
pub(super) const RESERVED_BYTES: usize = 1024;
/// What the registers of a multiprocessor allow; `THREAD_BOUND` in `kernels/range.cuh`.
pub(super) const RESIDENT_THREADS: usize = 896;
/// Settling a batch of terminals, however full, takes about as long as this many other operations.
const SETTLE_OPERATIONS: usize = 6;

/// `Scratch` in `kernels/layout.cuh`, which explains the fields.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Scratch {
    pub results_at: u32,
    pub result_slots: u32,
    pub walk_at: u32,
    pub program_at: u32,
    pub len: u32,
}

pub(super) struct Draft {
    pub programs: Vec<Vec<u32>>,
    pub scratch: Scratch,
    settles: usize,
    operations: usize,
}

impl Draft {
    pub(super) fn new<T: Real>(
        programs: &[Program],
        needs: [Needs; 2],
        purpose: &Purpose,
        stage: &Stage,
        predicts: bool,
    ) -> Result<Self> {
        // Rows that are 4 banks apart let the eight lanes of a list read one hand without a conflict.
        let strides = needs.map(|needs| (needs.hands + 4).next_multiple_of(8) - 4);
        let lens =
            [0, 1].map(|player| strides[player] * programs.iter().map(|p| p.rows[player]).max().unwrap_or(0));
        let encoder = Encoder {
            starts: [0, lens[0] * size_of::<T>()],
            strides: strides.map(|stride| stride * size_of::<T>()),
            subtrees: stage.subtrees as usize,
            ports: stage.ports as usize,
            predicts,
        };
        let operations = programs.iter().flat_map(|program| &program.operations);
        let settles =
            operations.clone().filter(|operation| matches!(operation, Operation::Settle { .. })).count();
        let programs =
            programs.iter().map(|program| encoder.encode::<T>(program)).collect::<Result<Vec<_>>>()?;

        let most = |need: fn(&Needs) -> usize| {
            purpose.lanes().iter().map(|&(_, hero)| need(&needs[hero])).max().unwrap_or(0)
        };
        let after = |start: usize, bytes: usize| (start + bytes / size_of::<T>()).next_multiple_of(4);
        let (results_at, result_slots) = (lens[0] + lens[1], most(|needs| needs.result_slots));
        let walk_at = results_at + PROBES * result_slots;
        let program_at = after(walk_at, most(|needs| needs.walk_chunks) * size_of::<Chunk>());
        let longest = programs.iter().map(|words| size_of_val(words.as_slice())).max().unwrap_or(0);
        let len = after(program_at + STEP_LEN, size_of::<DeviceBoard>() + longest);
        let [results_at, result_slots, walk_at, program_at, len] =
            [results_at, result_slots, walk_at, program_at, len].map(|n| n as u32);
        Ok(Self {
            programs,
            scratch: Scratch { results_at, result_slots, walk_at, program_at, len },
            settles,
            operations: operations.count(),
        })
    }

    /// To compare drafts of one launch. Blocks wait much of the time, so each more that fits on a multiprocessor
    /// helps, about as the square root.
    pub(super) fn duration<T>(&self, threads: usize, multiprocessor_bytes: usize) -> f64 {
        let blocks = multiprocessor_bytes / (self.scratch.len as usize * size_of::<T>() + RESERVED_BYTES);
        (self.operations + SETTLE_OPERATIONS * self.settles) as f64
            / (blocks.min(RESIDENT_THREADS / threads) as f64).max(0.25).sqrt()
    }
}
