//! The launches of a sweep over a river spot, and their tables; `kernels/river.cuh` explains the fields.
//!
//! With one board, programs would leave most of a GPU idle behind a few long chains of operations. Here a sweep is
//! two short launches: a block to each terminal, then a block to each tile of hands.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::layout::{Call, Hero, Scratch, WARP, Work};
use super::planner::CallPlanner;
use super::tables::Boards;
use crate::engine::gpu::{Chunk, Chunks};
use crate::engine::real::Real;
use crate::plan::range::CARDS;
use crate::plan::range::sequences::{Move, Sequences};

/// The hands of a block, and the numbers that it keeps for each of them and each sequence.
const TILE: usize = 8;
pub(super) const TILE_ARRAYS: usize = 3;
const MAX_TILE_THREADS: usize = 512;
/// A path is loaded this many rows at a time.
const PATH_GROUP: usize = 8;
const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceSequence {
    cell: u32,
    actions: u16,
    depth: u16,
    first_sibling: u32,
    parent: u32,
    children: [u32; 2],
    terminals: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PathRow {
    cell: u32,
    is_taken: u16,
    closes: u16,
}

const _: () = assert!(size_of::<DeviceSequence>() == 32 && size_of::<PathRow>() == 8);

pub(super) struct RiverCalls {
    heroes: [Hero; 2],
    /// The two launches of a sweep for one hero, before that hero is filled in.
    terminals: Call,
    tiles: Call,
}

impl RiverCalls {
    /// Writes the tables, unless the spot has cards to deal or locks, or outgrows the shared memory.
    pub(super) fn new<T: Real>(planner: &mut CallPlanner) -> Option<Self> {
        let plan = planner.plan;
        let rows = [0, 1].map(|player| plan.levels.iter().map(|level| level.rows[player]).sum::<usize>());
        let sequences = 1 + rows[0].max(rows[1]);
        let mut stage = planner.stage(0);
        let needs = planner.boards.levels[0].needs;
        stage.out_at = planner.exchange.root_values(0) as u64;
        let stride = stage.stride as usize;
        let per_chunk = size_of::<Chunk>() / size_of::<T>();

        let walk_at = stride + per_chunk * needs[0].result_slots.max(needs[1].result_slots);
        let terminal_len = walk_at + per_chunk * needs[0].walk_chunks.max(needs[1].walk_chunks);
        let tile_len = TILE_ARRAYS * TILE * sequences;
        if !plan.is_river()
            || !plan.locked.is_empty()
            || terminal_len.max(tile_len) * size_of::<T>() > planner.shared_bytes
        {
            return None;
        }

        let trees = [0, 1].map(|hero| Sequences::new(plan, hero));
        let terminals = trees[0].terminals.len();
        let call = |work, blocks: usize, threads: usize, scratch: Scratch| {
            let mut stage = stage;
            stage.pieces = blocks as u32;
            stage.scratch = scratch;
            let threads = threads.next_multiple_of(WARP);
            let shared_len = scratch.len as usize;
            Call { work, blocks, threads, shared_len, device_len: terminals * stride, stage, heroes: None }
        };
        let terminal = Scratch {
            results_at: stride as u32,
            walk_at: walk_at as u32,
            len: terminal_len as u32,
            ..Scratch::default()
        };
        let tile = Scratch { len: tile_len as u32, ..Scratch::default() };
        let tile_threads = (sequences * TILE / 2).min(MAX_TILE_THREADS);
        Some(Self {
            heroes: [0, 1].map(|player| write(&trees[player], player, planner.boards, planner.tables)),
            terminals: call(
                Work::EvaluateTerminals,
                terminals,
                planner.threads(0).max(WARP + CARDS),
                terminal,
            ),
            tiles: call(Work::UpdateTiles, stride.div_ceil(TILE), tile_threads, tile),
        })
    }

    /// `work` is what becomes of the heroes' values.
    pub(super) fn sweep(&self, heroes: Range<usize>, work: Work) -> Vec<Call> {
        let for_heroes = |call: Call| Call {
            blocks: heroes.len() * call.blocks,
            device_len: heroes.len() * call.device_len,
            heroes: Some([self.heroes[heroes.start], self.heroes[heroes.end - 1]]),
            ..call
        };
        vec![for_heroes(self.terminals), for_heroes(Call { work, ..self.tiles })]
    }
}

/// Returns an upper estimate of a terminal's tables, if up to so many actions are `offered` on the way to it.
pub(super) fn most_path_bytes(offered: usize) -> usize {
    size_of::<DeviceSequence>()
        + size_of::<[f64; 2]>()
        + offered.next_multiple_of(PATH_GROUP) * size_of::<PathRow>()
}

/// Returns the first cell of a player's move.
pub(super) fn cell(boards: &Boards, player: usize, Move { level, row, action, .. }: Move) -> u32 {
    let side = boards.all[boards.levels[level].first].sides[player];
    side.state_at as u32 + (row + action) as u32 * side.hands
}

/// Writes a hero's sequences, but no terminals.
pub(super) fn write_sequences(tree: &Sequences, player: usize, boards: &Boards, tables: &mut Chunks) -> Hero {
    let ends = |range: &Range<usize>| [range.start as u32, range.end as u32];
    let sequences = tree.all.iter().enumerate().map(|(index, sequence)| DeviceSequence {
        cell: sequence.last.map_or(NO_ROW, |last| cell(boards, player, last)),
        actions: sequence.last.map_or(0, |last| last.actions as u16),
        depth: sequence.depth as u16,
        first_sibling: sequence.last.map_or(0, |last| index - last.action) as u32,
        parent: sequence.parent as u32,
        children: ends(&sequence.children),
        terminals: ends(&sequence.terminals),
    });
    Hero {
        player: player as u32,
        sequences_at: tables.push(&sequences.collect::<Vec<_>>()) as u32,
        sequences: tree.all.len() as u32,
        depth: tree.all.last().map_or(0, |deepest| deepest.depth as u32),
        terminals: tree.terminals.len() as u32,
        ..Hero::default()
    }
}

fn write(tree: &Sequences, player: usize, boards: &Boards, tables: &mut Chunks) -> Hero {
    let hero = write_sequences(tree, player, boards, tables);
    let lens = tree.terminals.iter().map(|terminal| terminal.path.iter().map(|taken| taken.actions).sum());
    let path_rows = lens.max().unwrap_or(0usize).next_multiple_of(PATH_GROUP);
    let terminals_at = tables.len();
    for terminal in &tree.terminals {
        let rows = terminal.path.iter().flat_map(|&taken| {
            (0..taken.actions).map(move |action| PathRow {
                cell: cell(boards, 1 - player, Move { action, ..taken }),
                is_taken: (action == taken.action).into(),
                closes: if action + 1 == taken.actions { taken.actions as u16 } else { 0 },
            })
        });
        let padding = std::iter::repeat(PathRow { cell: NO_ROW, ..PathRow::zeroed() });
        tables.push(&[terminal.base, terminal.margin]);
        tables.push(&rows.chain(padding).take(path_rows).collect::<Vec<_>>());
    }
    Hero { terminals_at: terminals_at as u32, path_rows: path_rows as u32, ..hero }
}
