//! What the engines of the range plan share in stating their memory.

use super::Array;
use crate::holdem::Street;
use crate::plan::range::PlanSize;
use crate::{Precision, Rule, Updates};

/// What the process takes whatever the spot: the program, its tables, and one thread's scratch.
const FIXED_BYTES: f64 = 12_000_000.0;

/// Returns what a solve on one thread takes, beside its levels.
pub(super) fn fixed_bytes(size: &PlanSize) -> f64 {
    FIXED_BYTES + size.bunching_bytes + size.matrix_scratch_bytes(1)
}

/// How a solve stores its numbers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Storage {
    pub precision: Precision,
    pub rule: Rule,
    pub updates: Updates,
}

impl Storage {
    /// Returns how many arrays an engine keeps for a player's entries. With simultaneous updates the first player has a
    /// copy of what it plays from.
    pub(crate) fn arrays(self, player: usize) -> usize {
        Array::all(&self.rule).len() + usize::from(player == 0 && self.updates == Updates::Simultaneous)
    }

    /// Returns the bytes of an entry in all arrays of state together.
    pub(crate) fn entry_bytes(self) -> f64 {
        Array::all(&self.rule).len() as f64 * self.precision.bytes() as f64
    }

    /// Returns the bytes of a reach or a value. With 16 bits of storage the arithmetic is still `f32`.
    pub(super) fn real_bytes(self) -> usize {
        (self.precision.bytes() as usize).max(size_of::<f32>())
    }
}

/// The host memory of a solve, in bytes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Footprint {
    /// What each street takes, with the deal that leads to it.
    pub by_street: [f64; Street::COUNT],
    /// What the threads take beyond the first.
    pub threads: f64,
}

impl Footprint {
    pub(crate) fn total(&self) -> u64 {
        (self.by_street.iter().sum::<f64>() + self.threads) as u64
    }
}
