//! Chooses how many blocks share a plan and whether it stays in shared memory, and lays it out for that.

use super::part::{Part, PartOrder, slot_bytes};
use crate::engine::Algorithm;
use crate::engine::gpu::Chunks;
use crate::engine::real::Real;
use crate::plan::sequence::partition::{Partition, Partitioner};
use crate::plan::sequence::{SequencePlan, Slot};
use crate::{Error, Result};

/// A lone block needs no grid barrier. Up to this much work in a pass, that outweighs having more blocks.
const LONE_WORK: u64 = 10_000;
/// The work in a pass that pays for one more block. More blocks mean a larger trunk, which each repeats.
const BLOCK_WORK: u64 = 1_000;
/// The cuts that are tried, by the largest subtree that they allow, in even shares of a tile.
const SUBTREE_SHARES: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 16.0];
/// What a trunk with choices costs before any of its work: a barrier and the latency of its sweeps.
const TRUNK_WORK: u64 = 6_000;

/// What a GPU offers.
#[derive(Debug, Clone, Copy)]
pub(super) struct BlockLimits {
    pub multiprocessors: u32,
    pub shared_bytes: u32,
    /// The number of blocks, if it is not to be chosen.
    pub blocks: Option<u32>,
}

/// A plan as the kernels read it.
pub(super) struct Layout {
    pub memory: Chunks,
    /// For each pass: its trunk, then its tiles.
    pub parts: Vec<Part>,
    /// For each part, the plan's slot whose state each of its slots holds.
    pub origins: Vec<Vec<Option<Slot>>>,
    /// For each part, the plan's slots whose rows it holds.
    pub rows: Vec<Vec<Slot>>,
    pub grid: Grid,
    pub reach_len: usize,
    pub stubs_len: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Grid {
    pub blocks: u32,
    /// A kernel that allows fewer gets fewer.
    pub threads: u32,
    /// The shared memory of a block if the parts stay there, and 0 if they are streamed.
    pub shared_bytes: u32,
    /// Where a lone block keeps the published reach in shared memory, or 0.
    pub shared_reach_at: u32,
}

/// Returns how long a pass takes, in units of work: the trunk comes after the slowest tile.
fn duration(partition: &Partition) -> u64 {
    let slots: u64 =
        partition.trunk.iter().filter(|node| node.stub.is_none()).map(|node| u64::from(node.actions)).sum();
    // A slot of the trunk costs about as much as one of a tile, and a stub only its way through memory.
    let trunk = TRUNK_WORK + 8 * slots + 3 * partition.trunk.len() as u64;
    partition.heaviest + if slots > 0 { trunk } else { 0 }
}

impl Layout {
    pub(super) fn choose<T: Real>(
        plan: &SequencePlan,
        algorithm: &Algorithm,
        limits: BlockLimits,
    ) -> Result<Self> {
        let partitioner = Partitioner::new(plan);
        let work = plan.work() / algorithm.passes(plan.players).len() as u64;
        let many_blocks = (work / BLOCK_WORK).max(2).min(limits.multiprocessors.into()) as u32;
        let mut choices =
            vec![if work <= LONE_WORK { 1 } else { many_blocks }, many_blocks, limits.multiprocessors];
        choices.iter_mut().for_each(|blocks| *blocks = limits.blocks.unwrap_or(*blocks));
        choices.dedup();
        let least_bytes = plan.slots * slot_bytes(size_of::<T>());
        for blocks in choices
            .into_iter()
            .filter(|&blocks| least_bytes <= blocks as usize * limits.shared_bytes as usize)
        {
            let mut layout = Self::new::<T>(plan, algorithm, &partitioner, blocks)?;
            if layout.make_resident::<T>(limits.shared_bytes, true)
                || layout.make_resident::<T>(limits.shared_bytes, false)
            {
                return Ok(layout);
            }
        }
        let blocks = limits.blocks.unwrap_or(many_blocks);
        Self::new::<T>(plan, algorithm, &partitioner, blocks)
    }

    /// Makes a layout that is streamed from device memory.
    fn new<T: Real>(
        plan: &SequencePlan,
        algorithm: &Algorithm,
        partitioner: &Partitioner,
        blocks: u32,
    ) -> Result<Self> {
        let mut places = vec![0; plan.slots];
        let mut orders = Vec::new();
        let mut reach_len = 0;
        let mut stubs_len = 0;
        for players in algorithm.passes(plan.players) {
            let cuts = SUBTREE_SHARES
                .iter()
                .map(|&shares| partitioner.cut(players.clone(), blocks as usize, shares));
            let Some(partition) = cuts.min_by_key(duration) else { continue };
            let (trunk, stubs) = PartOrder::trunk(partition.players, &partition.trunk);
            orders.push((trunk, false, stubs_len));
            stubs_len += 2 * stubs.len();
            for nodes in partition.tiles {
                let tile = PartOrder::tile(&nodes, &stubs);
                let start = reach_len;
                for (slot, place) in tile.slots.iter().flatten().zip(start as u32..) {
                    places[slot.index()] = place;
                }
                reach_len += tile.slots.len();
                orders.push((tile, true, start));
            }
        }
        let mut memory = Chunks::default();
        let mut parts = Vec::new();
        let mut origins = Vec::new();
        let mut rows = Vec::new();
        for (order, is_tile, exchange_at) in orders {
            let (mut part, filled) = order.write::<T>(plan, is_tile.then_some(&places), &mut memory);
            if part.copied_bytes == u32::MAX {
                return Err(Error::limit("one block's share of the game is past 4 GB; solve it on the CPU"));
            }
            part.exchange_at = exchange_at as u32;
            parts.push(part);
            origins.push(order.origins);
            rows.push(filled);
        }
        let slots = parts.iter().map(|part| part.slots).max().unwrap_or(0);
        let threads = slots.next_power_of_two().clamp(32, 1024);
        let grid = Grid { blocks, threads, shared_bytes: 0, shared_reach_at: 0 };
        Ok(Self { memory, parts, origins, rows, grid, reach_len, stubs_len })
    }

    /// Gives every part a place in shared memory, with or without its rows, if they fit in `shared_bytes`.
    fn make_resident<T>(&mut self, shared_bytes: u32, with_rows: bool) -> bool {
        let mut parts = self.parts.clone();
        let blocks = self.grid.blocks as usize;
        let mut end = (2 * parts.len() / (blocks + 1) * size_of::<Part>()) as u64;
        let place = |part: &mut Part, end: &mut u64| {
            part.copied_bytes = if with_rows { part.copied_bytes } else { part.columns };
            part.shared_at = *end as u32;
            *end += u64::from(part.copied_bytes);
        };
        parts.iter_mut().step_by(blocks + 1).for_each(|trunk| place(trunk, &mut end));
        let trunks_end = end;
        for block in 0..blocks {
            let mut block_end = trunks_end;
            parts[1 + block..].iter_mut().step_by(blocks + 1).for_each(|tile| place(tile, &mut block_end));
            end = end.max(block_end);
        }
        let mut shared_reach_at = 0;
        if blocks == 1 {
            shared_reach_at = end as u32;
            end += (self.reach_len * size_of::<T>()) as u64;
        }
        let fits = end <= shared_bytes.into();
        if fits {
            self.parts = parts;
            self.grid = Grid { shared_bytes: end as u32, shared_reach_at, ..self.grid };
        }
        fits
    }
}
