//! The memory that the CPU engine will allocate for a plan. `tests/memory.rs` holds this to a counting allocator.

use super::decisions::NOTES;
use super::interpreter::batching;
use super::level::is_by_parent;
use super::rows::EXTRA_ROWS;
use super::tile::MOST_LANES;
use super::useful_threads;
use super::walk::{LookUp, Step, Walk};
use crate::aligned::CACHE_LINE;
use crate::engine::range::footprint::{Footprint, Storage, fixed_bytes};
use crate::holdem::Street;
use crate::holdem::runouts::Runout;
use crate::plan::range::program::VALUE_CHANNELS;
use crate::plan::range::{LevelSize, PlanSize};

/// The part of a thread's stack that is used, and its queue.
const BYTES_PER_THREAD: f64 = 64_000.0;
/// What the [fixed bytes](fixed_bytes) have to spare for further threads.
const SPARE_BYTES: f64 = 3_000_000.0;
/// The sum over a deal's cards takes a thread so many rows.
const SUM_ROWS: usize = 3;
/// This is twice the most sizes that a list may have, which leaves room for the other actions.
const WIDEST_DECISION: f64 = 128.0;

/// Returns the host memory of a solve that may use up to `max_threads`.
pub(crate) fn footprint(size: &PlanSize, storage: Storage, max_threads: usize) -> Footprint {
    let threads = useful_threads(size.work() as usize, most_tasks(size) as usize).min(max_threads).max(1);
    let row_bytes = (padded(size.most_hands) * storage.real_bytes()) as f64;

    let mut by_street = [0.0; Street::COUNT];
    for (index, level) in size.levels.iter().enumerate() {
        let parents = size.levels[index.saturating_sub(1)].boards;
        let boards_of = |parent: &Runout| if index == 0 { 1 } else { parent.children.len() };
        // The places in one row of each board.
        let places = [0, 1].map(|player| {
            let places = |parent: &Runout| boards_of(parent) * padded(parent.hands[player]);
            level.share * parents.iter().map(places).sum::<usize>() as f64
        });
        let entries = [0, 1].map(|player| level.rows[player] * places[player]);
        let numbers: f64 = (0..2).map(|player| entries[player] * storage.arrays(player) as f64).sum();
        let state = numbers * storage.precision.bytes() as f64;
        let walks = (places[0] + places[1]) * (size_of::<Step>() + size_of::<LookUp>()) as f64;

        // Each parent has its ranges, and each board its ports.
        let slots = if is_by_parent(index, level.ports > 0.0) { parents.len() } else { level.boards.len() };
        // The first deal has a slot for the cards of all ranks.
        let sent =
            level.subtrees * (slots * VALUE_CHANNELS) as f64 * if index > 1 { level.share } else { 1.0 };
        let ports = level.ports * level.own_boards() * (1 + VALUE_CHANNELS) as f64;
        let rows = sent + ports + 2.0 * parents.len() as f64;
        let matrices = level.matrix_numbers * storage.real_bytes() as f64;
        by_street[level.street.index()] = level.plan_bytes() + state + walks + rows * row_bytes + matrices;
    }
    by_street[size.levels[size.levels.len() - 1].street.index()] += fixed_bytes(size);

    let each_thread = scratch_bytes(size, row_bytes) + BYTES_PER_THREAD;
    let for_matrices = size.matrix_scratch_bytes(threads) - size.matrix_scratch_bytes(1);
    Footprint {
        by_street,
        threads: ((threads - 1) as f64 * each_thread + for_matrices - SPARE_BYTES).max(0.0),
    }
}

/// Returns an upper estimate of what each thread allocates.
fn scratch_bytes(size: &PlanSize, row_bytes: f64) -> f64 {
    let offered = size.most_offered();
    let [reach, values] = batching(MOST_LANES).most_rows(offered);
    // An evaluation's second channel has only the rows that ascents write, which are at most one for each action.
    let second_channel = offered + MOST_LANES as f64;
    let notes = offered.min(WIDEST_DECISION) + NOTES as f64;
    let rows = reach + values + second_channel + notes + (2 * EXTRA_ROWS + SUM_ROWS) as f64;
    rows * (row_bytes + CACHE_LINE as f64) + (Walk::most_columns(size.most_hands) * CACHE_LINE) as f64
}

/// Returns the most places that a row of so many hands has, at any precision.
fn padded(hands: usize) -> usize {
    hands.next_multiple_of(MOST_LANES)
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
