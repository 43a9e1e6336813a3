//! The host memory of a solve of a game tree. `tests/memory.rs` holds this to a counting allocator.

use super::{cpu, cuda};
use crate::Precision;
use crate::game::TreeCounts;
use crate::plan::sequence::SequencePlan;

/// The bytes that an engine holds on the host for each item of a plan, beside the plan itself.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    pub slot: u64,
    /// A stub is a place at which the plan is cut into tiles.
    pub stub: u64,
}

/// Returns an upper estimate of the host memory of the plan, an engine on any device and a solution. `stubs` may be
/// 0 for a tree that is not complete.
pub(crate) fn host_bytes(counts: &TreeCounts, stubs: u64, precision: Precision) -> u64 {
    let real = precision.bytes();
    let [on_cpu, on_gpu] = [cpu::costs(real), cuda::costs(real)];
    let columns = size_of::<u32>() as u64 * counts.players.saturating_sub(1);
    // Both engines hold the rows as slices. A lone player's payoffs have no columns, and take less there than while
    // they are sorted.
    let sliced_payoff = (real + columns).max(12 / counts.players.max(1));
    let terms = [
        (counts.payoffs, sliced_payoff),
        (counts.slots, on_cpu.slot.max(on_gpu.slot)),
        (stubs, on_cpu.stub.max(on_gpu.stub)),
    ];
    let engine: f64 = terms.iter().map(|&(count, bytes)| count as f64 * bytes as f64).sum();
    // A tenth more covers the padding of slices, and what the allocator keeps of freed memory.
    (1.1 * (SequencePlan::bytes(counts) + engine)) as u64
}
