//! The memory that the CPU engine will allocate for a plan. `tests/memory.rs` holds this to a counting allocator.

use super::level::{port_rows, scratch_rows};
use super::task::padded;
use super::useful_threads;
use crate::engine::range::footprint::{FIXED_BYTES, Footprint, Storage};
use crate::holdem::Street;
use crate::plan::range::{LevelSize, PlanSize};

/// The estimate has room for the groups of boards of at least this many threads, so that most machines get one figure.
const USUAL_THREADS: usize = 24;
/// The part of a thread's stack that is used, and its queue.
const BYTES_PER_THREAD: f64 = 64_000.0;
/// What [`FIXED_BYTES`] has to spare for further threads.
const SPARE_BYTES: f64 = 3_000_000.0;

/// Returns the host memory of a solve that may use up to `max_threads`.
pub(crate) fn footprint(size: &PlanSize, storage: Storage, max_threads: usize) -> Footprint {
    let threads = useful_threads(size.work() as usize, most_tasks(size) as usize).min(max_threads).max(1);
    let row_bytes = (padded(size.most_hands) * storage.real_bytes()) as f64;

    let mut by_street = [0.0; 3];
    for level in &size.levels {
        by_street[level.street.index()] = level.plan_bytes() + level.entries(padded) * storage.entry_bytes();
    }
    for (above, level) in size.levels.iter().zip(&size.levels[1..]) {
        by_street[level.street.index()] += port_rows(above, threads.max(USUAL_THREADS)) * row_bytes;
    }
    by_street[Street::River.index()] += FIXED_BYTES;

    let each_thread = scratch_rows(size.most_offered()) * row_bytes + BYTES_PER_THREAD;
    Footprint { by_street, threads: ((threads - 1) as f64 * each_thread - SPARE_BYTES).max(0.0) }
}

/// Returns the most pairs of a board and a subtree in one level.
fn most_tasks(size: &PlanSize) -> f64 {
    let tasks = |level: &LevelSize| level.boards.len() as f64 * level.subtrees;
    match &size.levels[..] {
        // A river may be cut, into subtrees of at least two decisions.
        [river] => river.decisions / 2.0,
        levels => levels.iter().map(tasks).fold(1.0, f64::max),
    }
}
