//! The programs of one launch, encoded, with the scratch that a block needs for them.

use super::encode::{Encoder, PROBES};
use super::layout::{FACTORS_LEN, Scratch, Stage};
use super::tables::{DeviceBoard, Needs};
use crate::Result;
use crate::engine::gpu::Chunk;
use crate::engine::real::Real;
use crate::plan::range::program::{Operation, Program, Purpose};

/// The shared memory that the driver keeps back for each block.
pub(super) const RESERVED_BYTES: usize = 1024;
/// What the registers of a multiprocessor allow; `THREAD_BOUND` in `kernels/range.cuh`.
pub(super) const RESIDENT_THREADS: usize = 896;
/// Evaluating a batch of terminals, however full, takes about as long as this many other operations.
const OPERATIONS_PER_BATCH: usize = 6;

pub(super) struct EncodedPrograms {
    pub programs: Vec<Vec<u32>>,
    pub scratch: Scratch,
    batches: usize,
    operations: usize,
}

impl EncodedPrograms {
    pub(super) fn new<T: Real>(
        programs: &[Program],
        needs: [Needs; 2],
        purpose: &Purpose,
        stage: &Stage,
        predicts: bool,
    ) -> Result<Self> {
        // Rows that are 4 banks apart let the eight SIMD lanes of a list read one hand without a conflict.
        let strides = needs.map(|needs| (needs.hands + 4).next_multiple_of(8) - 4);
        let lens = [0, 1].map(|player| {
            strides[player] * programs.iter().map(|program| program.rows[player]).max().unwrap_or(0)
        });
        let encoder = Encoder {
            starts: [0, lens[0] * size_of::<T>()],
            strides: strides.map(|stride| stride * size_of::<T>()),
            subtrees: stage.subtrees as usize,
            ports: stage.ports as usize,
            predicts,
        };
        let operations = programs.iter().flat_map(|program| &program.operations);
        let batches =
            operations.clone().filter(|operation| matches!(operation, Operation::Terminals { .. })).count();
        let programs =
            programs.iter().map(|program| encoder.encode::<T>(program)).collect::<Result<Vec<_>>>()?;

        // The scratch holds the rows, the results, the walk, and then the factors, the board and the program.
        let most = |need: fn(&Needs) -> usize| {
            purpose.channels().iter().map(|channel| need(&needs[channel.hero])).max().unwrap_or(0)
        };
        let after = |start: usize, bytes: usize| (start + bytes / size_of::<T>()).next_multiple_of(4);
        let results_at = lens[0] + lens[1];
        let result_slots = most(|needs| needs.result_slots);
        let walk_at = results_at + PROBES * result_slots;
        let program_at = after(walk_at, most(|needs| needs.walk_chunks) * size_of::<Chunk>());
        let longest = programs.iter().map(|words| size_of_val(words.as_slice())).max().unwrap_or(0);
        let scratch = Scratch {
            results_at: results_at as u32,
            result_slots: result_slots as u32,
            walk_at: walk_at as u32,
            program_at: program_at as u32,
            len: after(program_at + FACTORS_LEN, size_of::<DeviceBoard>() + longest) as u32,
        };
        Ok(Self { programs, scratch, batches, operations: operations.count() })
    }

    /// Estimates the time of the launch, to compare it with other programs for the same work. Blocks wait much of the
    /// time, so each more that fits on a multiprocessor helps, about as the square root.
    pub(super) fn duration<T>(&self, threads: usize, multiprocessor_bytes: usize) -> f64 {
        let blocks = multiprocessor_bytes / (self.scratch.len as usize * size_of::<T>() + RESERVED_BYTES);
        (self.operations + OPERATIONS_PER_BATCH * self.batches) as f64
            / (blocks.min(RESIDENT_THREADS / threads) as f64).max(0.25).sqrt()
    }
}
