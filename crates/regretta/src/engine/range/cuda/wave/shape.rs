//! The sizes that decide a wave's launches. They are rounded up, so that spots of one betting tree on any boards
//! share their graphs.

use bytemuck::{Pod, Zeroable};

use super::super::layout::{Hero, WARP};
use super::super::river::TILE_ARRAYS;
use super::super::tables::Needs;
use crate::Precision;
use crate::engine::gpu::{Chunk, Gpu};
use crate::plan::range::CARDS;

/// This and the next are as in `kernels/wave.cuh`.
pub(super) const BLOCK_PROBES: usize = 4;
const ROW_GAP: usize = 8;
/// The pairs of hands in a tile: the most with which several blocks still share a multiprocessor, and the least.
const TILE_PAIRS: [usize; 4] = [32, 16, 8, 4];
const TILE_BYTES: usize = 48 << 10;
const TILE_THREADS: usize = 256;

/// Each size is that of the largest member, or more. Shapes sort by their precision, and then by their tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Shape {
    cell_bytes: usize,
    sequences: usize,
    terminals: usize,
    pub(super) hands: usize,
    result_slots: usize,
    walk_chunks: usize,
}

/// `WaveArgs` in `kernels/wave.cuh`, which explains the fields.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WaveArgs {
    pub first_hero: u32,
    pub heroes: u32,
    pub pieces: u32,
    pub stride: u32,
    pub sequences: u32,
    pub terminals: u32,
    result_slots: u32,
    tile_shift: u32,
    pub play: u32,
    pub predicts: u32,
    pub ahead: u32,
}

const _: () = assert!(size_of::<WaveArgs>() == 44);

/// The blocks that one launch has for one hero of one member.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub count: usize,
    pub threads: usize,
    pub shared_bytes: usize,
}

impl Shape {
    pub(super) fn of(precision: Precision, hero: &Hero, needs: &Needs) -> Self {
        Self {
            cell_bytes: precision.bytes() as usize,
            sequences: (hero.sequences as usize).next_multiple_of(BLOCK_PROBES),
            terminals: (hero.terminals as usize).next_multiple_of(8),
            hands: needs.hands.next_multiple_of(2 * WARP),
            result_slots: needs.result_slots.next_multiple_of(1024),
            walk_chunks: needs.walk_chunks.next_multiple_of(256),
        }
    }

    /// Returns the least shape that holds both.
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            cell_bytes: self.cell_bytes.max(other.cell_bytes),
            sequences: self.sequences.max(other.sequences),
            terminals: self.terminals.max(other.terminals),
            hands: self.hands.max(other.hands),
            result_slots: self.result_slots.max(other.result_slots),
            walk_chunks: self.walk_chunks.max(other.walk_chunks),
        }
    }

    /// Returns whether its blocks fit in the GPU's shared memory. The smaller blocks of `river.rs` then fit too, so a
    /// single solve of any member does the same arithmetic.
    pub(crate) fn fits(&self, gpu: &Gpu) -> bool {
        self.probe_blocks().shared_bytes.max(self.tiles(TILE_ARRAYS).shared_bytes)
            <= gpu.properties().shared_bytes_per_block as usize
    }

    /// Returns the length of all the rows of one sweep.
    pub(crate) fn sweep_len(&self) -> usize {
        (self.sequences + self.terminals) * self.hands
    }

    pub(super) fn args(&self) -> WaveArgs {
        WaveArgs {
            stride: self.hands as u32,
            terminals: self.terminals as u32,
            result_slots: self.result_slots as u32,
            tile_shift: self.tile_pairs().ilog2(),
            sequences: self.sequences as u32,
            ..WaveArgs::default()
        }
    }

    /// Returns the blocks that evaluate terminals. They have a thread for each pair of hands, and enough to scan and to
    /// walk every card's list at once.
    pub(super) fn probe_blocks(&self) -> Blocks {
        let numbers = BLOCK_PROBES * (self.hands + ROW_GAP + self.result_slots);
        Blocks {
            count: self.sequences / BLOCK_PROBES,
            threads: (self.hands / 2).max(BLOCK_PROBES / 2 * WARP + BLOCK_PROBES * CARDS / WARP * WARP),
            shared_bytes: numbers * self.real_bytes() + self.walk_chunks * size_of::<Chunk>(),
        }
    }

    /// Returns the blocks that own a tile each, with so many of its `arrays` in shared memory.
    pub(super) fn tiles(&self, arrays: usize) -> Blocks {
        let pairs = self.tile_pairs();
        Blocks {
            count: self.hands / (2 * pairs),
            threads: (self.sequences * pairs).next_multiple_of(WARP).min(TILE_THREADS),
            shared_bytes: self.tile_bytes(pairs) / TILE_ARRAYS * arrays,
        }
    }

    fn tile_pairs(&self) -> usize {
        let [.., least] = TILE_PAIRS;
        TILE_PAIRS.into_iter().find(|&pairs| self.tile_bytes(pairs) <= TILE_BYTES).unwrap_or(least)
    }

    fn tile_bytes(&self, pairs: usize) -> usize {
        TILE_ARRAYS * 2 * pairs * self.sequences * self.real_bytes()
    }

    fn real_bytes(&self) -> usize {
        self.cell_bytes.max(size_of::<f32>())
    }
}
