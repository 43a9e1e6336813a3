//! The memory that a solve of a game tree takes, from its counts.

use crate::Precision;

/// The counts on which the memory of a solve depends.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Footprint {
    pub players: u64,
    pub infosets: u64,
    /// The infosets with more than one action.
    pub decisions: u64,
    /// The actions of the decisions.
    pub slots: u64,
    /// The payoffs that are not zero, over all terminals and players.
    pub payoffs: u64,
    /// The decisions and slots at which an engine cuts the game into tiles.
    pub stubs: u64,
    /// The most ancestors of a history.
    pub depth: u64,
}

impl Footprint {
    /// An upper estimate of the host memory of the plan, an engine and a solution. Each term is the larger of
    /// what the CPU engine holds while its result is read, and what the CUDA engine lays out to upload.
    pub(crate) fn solve_bytes(&self, precision: Precision) -> u64 {
        let (real, columns) = (precision.bytes(), 4 * self.players.saturating_sub(1));
        // A lone player's payoffs have no columns, and take less in an engine than while they are sorted.
        let engine_entry = (real + columns).max(12 / self.players.max(1));
        let terms = [
            // The plan's entry, the engine's, and a 64th of a relay with its stub.
            (self.payoffs, 8 + columns + engine_entry + 6),
            // The CPU has 64 bytes and six reals in the end, and CUDA's layout 77 and four.
            (self.slots, 72 + 6 * real),
            (self.decisions, 32),
            (self.infosets, 32),
            // Up to three more slots of an engine, and a member of both the trunk and a tile.
            (self.stubs, 3 * (16 + 6 * real) + 48),
            // The stack on which the compiler walks the tree.
            (self.depth, 48),
        ];
        let sum: f64 = terms.iter().map(|&(count, bytes)| count as f64 * bytes as f64).sum();
        // A tenth more covers the padding of slices, and what the allocator keeps of freed memory.
        (1.1 * sum) as u64
    }
}
