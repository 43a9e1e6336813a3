//! How hands lie in a row, what the kernels take as arguments, and the host's record of one launch.
//!
//! Each `repr(C)` struct of this engine mirrors one of the same name in `kernels/`, where its fields are explained. Both
//! sides assert the same size.

use bytemuck::{Pod, Zeroable};

use crate::engine::gpu::Gpu;

pub(super) const WARP: usize = 32;
/// The hands of a thread, and the probes of a batch.
pub(super) const QUAD: usize = 4;

/// Where a player's hands lie in a row of one board. Thread `t` has the hands `t + i * quads`, side by side.
#[derive(Debug, Clone, Copy)]
pub(super) struct RowLayout {
    hands: usize,
    pub quads: usize,
}

impl RowLayout {
    pub(super) fn new(hands: usize) -> Self {
        Self { hands, quads: hands.div_ceil(QUAD) }
    }

    /// Returns the numbers in a row, with its padding.
    pub(super) fn len(self) -> usize {
        QUAD * self.quads
    }

    /// Returns each hand's thread and its number within that thread's quad.
    pub(super) fn owners(self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..QUAD).flat_map(move |i| (0..self.quads).map(move |thread| (thread, i))).take(self.hands)
    }

    /// Returns each hand's place.
    pub(super) fn places(self) -> impl Iterator<Item = usize> + Clone {
        self.owners().map(|(thread, i)| QUAD * thread + i)
    }

    /// Returns a row of one item for each hand, with `padding` in the places that are left.
    pub(super) fn arrange<T: Clone>(self, by_hand: impl IntoIterator<Item = T>, padding: T) -> Vec<T> {
        let mut row = vec![padding; self.len()];
        for (place, item) in self.places().zip(by_hand) {
            row[place] = item;
        }
        row
    }
}

/// The level that a launch works on, and where its data lies.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stage {
    pub hero_plays_at: u64,
    pub opponent_plays_at: u64,
    pub sums_at: u64,
    pub weights_at: u64,
    pub above_at: u64,
    pub below_at: u64,
    pub out_at: u64,
    pub hero: u32,
    pub first_board: u32,
    pub boards: u32,
    pub ports_above: u32,
    pub ports: u32,
    pub stride: u32,
    pub channels: u32,
    pub out_rows: u32,
    pub programs_at: u32,
    pub pieces: u32,
    pub sums_ahead: u32,
    pub advances: u32,
    pub probes_at: u32,
    pub probe_stride: u32,
    pub channel_stride: u32,
    pub scratch_bytes: u32,
    pub walk_at: u32,
    pub weights_row: u32,
    pub batches_at: [u32; 2],
    pub chance: f64,
}

const _: () = assert!(size_of::<Stage>() == 144);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    UpdateInSharedMemory,
    EvaluateInSharedMemory,
    UpdateInDeviceMemory,
    EvaluateInDeviceMemory,
    Collect,
    Multiply,
}

impl Work {
    /// The name of each one's kernel.
    pub(super) const KERNELS: [&str; 6] = [
        "update_in_shared_memory",
        "evaluate_in_shared_memory",
        "update_in_device_memory",
        "evaluate_in_device_memory",
        "collect",
        "multiply",
    ];

    pub(super) fn is_in_device_memory(self) -> bool {
        matches!(self, Self::UpdateInDeviceMemory | Self::EvaluateInDeviceMemory)
    }
}

/// Returns the shared memory that a block may have before the fixed address of its scratch; see `kernels/levels.cuh`. On
/// Hopper the driver's own kilobyte fills it.
pub(super) fn bytes_before_scratch(gpu: &Gpu) -> u32 {
    if gpu.properties().compute_capability.0 == 9 { 0 } else { 1024 }
}

/// One launch. Each block has a scratch of `stage.scratch_bytes`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Call {
    pub work: Work,
    pub blocks: usize,
    pub threads: usize,
    pub stage: Stage,
}

impl Call {
    pub(super) fn shared_bytes(&self, gpu: &Gpu) -> u32 {
        if self.work.is_in_device_memory() { 0 } else { bytes_before_scratch(gpu) + self.stage.scratch_bytes }
    }

    pub(super) fn device_bytes(&self) -> usize {
        if self.work.is_in_device_memory() { self.blocks * self.stage.scratch_bytes as usize } else { 0 }
    }
}
