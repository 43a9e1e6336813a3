//! The device memory that this engine will allocate for a plan, before the plan is compiled.

use super::exchange::Exchange;
use super::layout::{QUAD, RowLayout};
use super::planner::DEVICE_BLOCKS_PER_MULTIPROCESSOR;
use super::scratch::Scratch;
use super::tables::{Needs, most_board_bytes};
use super::walk::Walk;
use crate::engine::gpu::Capacity;
use crate::engine::range::footprint::Storage;
use crate::plan::range::{LevelSize, PlanSize};

/// A node's steps in the programs of all sweeps.
const PROGRAM_BYTES_PER_NODE: f64 = 800.0;
/// What the tables have for a class of hands of a matrix.
const CLASS_BYTES: usize = 8;
/// Each hero has one that descends, one that updates and one that evaluates.
const PROGRAMS: f64 = 6.0;
/// The driver rounds each of the seven buffers up to 2 MiB, and keeps the graphs and the kernels on the device too.
const DRIVER_BYTES: u64 = 32 << 20;

pub(crate) fn device_bytes(size: &PlanSize, storage: Storage, capacity: Capacity) -> u64 {
    buffer_bytes(size, storage, capacity).saturating_add(DRIVER_BYTES)
}

/// Returns an upper estimate of a block's two batches. One that only descends may have a whole level.
fn most_batch_bytes(level: &LevelSize) -> f64 {
    2.0 * level.nodes * PROGRAM_BYTES_PER_NODE / PROGRAMS
}

/// Returns an upper estimate of [`BufferLens::bytes`](super::device::BufferLens::bytes).
fn buffer_bytes(size: &PlanSize, storage: Storage, capacity: Capacity) -> u64 {
    let (walk_bytes, results) = Walk::most_size(size.most_hands);
    let needs = Needs { results, walk_bytes };
    let scratch = Scratch::new(storage.real_bytes(), RowLayout::new(size.most_hands).quads, needs, true);

    let mut bytes = Exchange::most_len(size) * (QUAD * storage.real_bytes()) as f64;
    let mut scratch_bytes = 0.0_f64;
    for level in &size.levels {
        for player in 0..2 {
            let row_len = level.sum_over_boards(|board| RowLayout::new(board.hands[player]).len());
            bytes += level.rows[player]
                * row_len
                * (storage.arrays(player) as u64 * storage.precision.bytes()) as f64;
        }
        bytes += level.sum_over_boards(most_board_bytes) + level.nodes * PROGRAM_BYTES_PER_NODE;
        if level.products > 0.0 {
            let classes = level.sum_over_boards(|board| CLASS_BYTES * (board.hands[0] + board.hands[1] + 8));
            bytes += classes + level.matrix_numbers * storage.real_bytes() as f64;
        }

        let block_bytes = scratch.most_bytes(level.offered) + most_batch_bytes(level);
        if block_bytes > f64::from(capacity.shared_bytes) {
            // A river may be cut, into subtrees of at least two decisions.
            let subtrees =
                if size.levels.len() == 1 { (level.decisions / 2.0).max(1.0) } else { level.subtrees };
            let most_blocks = DEVICE_BLOCKS_PER_MULTIPROCESSOR as f64 * f64::from(capacity.multiprocessors);
            scratch_bytes =
                scratch_bytes.max(most_blocks.min(level.boards.len() as f64 * subtrees) * block_bytes);
        }
    }
    (bytes + scratch_bytes) as u64
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::device::BufferLens;
    use super::super::engine;
    use super::super::planner::Planner;
    use super::super::tables::Boards;
    use super::*;
    use crate::engine::gpu::{self, Chunks, Tuning};
    use crate::engine::range::cell::Cell;
    use crate::engine::range::tests::{ALGORITHM, H100, T4};
    use crate::holdem::Spot;
    use crate::plan::range::{Cut, RangePlan, Weights};
    use crate::{Limits, Precision};

    const FLOP: &str = include_str!("../../../../../tests/spots/flop_3bet.toml");
    const TURN: &str = include_str!("../../../../../tests/spots/turn_weighted.toml");
    const RIVER: &str = include_str!("../../../../../tests/spots/river_full_rake.toml");

    fn compile(text: &str) -> (Spot, Arc<RangePlan>) {
        let spot = Spot::parse(text, &Limits::with_memory(u64::MAX)).unwrap();
        let plan = RangePlan::compile(&spot, Weights::new(&spot), Cut::EARLY, None);
        (spot, plan.into())
    }

    /// Lays a plan out as the engine does, and returns the bytes that it would then allocate.
    fn laid_out_bytes<C: Cell>(plan: &RangePlan, capacity: Capacity) -> u64 {
        let mut tables = Chunks::default();
        let exchange = Exchange::new(plan);
        let boards = Boards::write::<C::Real>(plan, &mut tables);
        let mut planner =
            Planner { plan, boards: &boards, exchange: &exchange, tables: &mut tables, capacity };
        let launches = planner.launches::<C::Real>(ALGORITHM);
        BufferLens::new(&ALGORITHM, &boards, &exchange, &launches, &tables).bytes::<C>()
    }

    #[test]
    fn the_estimate_covers_the_buffers_on_large_and_small_gpus() {
        for text in [RIVER, TURN, FLOP] {
            let (spot, plan) = compile(text);
            let cases = [
                (H100, Precision::F32, laid_out_bytes::<f32>(&plan, H100)),
                (T4, Precision::F64, laid_out_bytes::<f64>(&plan, T4)),
            ];
            for (capacity, precision, taken) in cases {
                let storage = Storage { precision, rule: ALGORITHM.rule, updates: ALGORITHM.updates };
                let estimate = buffer_bytes(&PlanSize::new(spot.counts(), 1.0), storage, capacity);
                // The estimate allows for rows in device memory, which a wide river needs only if it has locks.
                assert!(
                    (taken..taken * 3 / 2 + (128 << 20)).contains(&estimate),
                    "{estimate} for {taken}\n{text}"
                );
            }
        }
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn the_estimate_covers_what_an_engine_takes_of_the_gpu() {
        let gpu = gpu::open(0).unwrap();
        let (spot, plan) = compile(FLOP);
        for precision in [Precision::F64, Precision::F32, Precision::Bits16] {
            let storage = Storage { precision, rule: ALGORITHM.rule, updates: ALGORITHM.updates };
            let estimate = device_bytes(&PlanSize::new(spot.counts(), 1.0), storage, gpu.capacity());
            let before = gpu.free_bytes().unwrap();
            let mut engine =
                engine(&gpu, plan.clone(), ALGORITHM, precision, Tuning::default(), None).unwrap();
            engine.iterate(9).unwrap();
            let taken = before - gpu.free_bytes().unwrap();
            assert!(
                (taken..2 * taken + DRIVER_BYTES).contains(&estimate),
                "{precision}: {estimate} for {taken}"
            );
        }
    }
}
