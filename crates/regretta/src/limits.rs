//! How large a game may be.

#[cfg(target_os = "linux")]
mod cgroup;

use bytesize::ByteSize;
use sysinfo::System;

use crate::{Error, Result};

/// Bounds on the size of a game. A game past them is refused before its memory is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The host memory that a game and its solve may take together.
    pub memory_bytes: u64,
    /// The memory that the solves of one call may take on a GPU, beside what the driver needs for itself. A flop or a
    /// turn that needs more is shared between the GPU and the CPU. `None` allows all of the card but a reserve.
    pub gpu_memory_bytes: Option<u64>,
    /// The most histories of a game tree, for rules that are slow to walk. Over [`MAX_HISTORIES`](Self::MAX_HISTORIES) it has no effect.
    pub histories: u64,
}

/// What is left of a GPU's memory for the driver and a display, unless that is more than a quarter of it.
const GPU_RESERVE_BYTES: u64 = 1_500_000_000;

impl Limits {
    /// The most histories that a game tree may have, whatever the memory.
    pub const MAX_HISTORIES: u64 = 500_000_000;

    /// Limits with this much host memory.
    pub fn with_memory(memory_bytes: u64) -> Self {
        Self { memory_bytes, gpu_memory_bytes: None, histories: u64::MAX }
    }

    /// Returns what solves may take of a GPU with `total_bytes`. What the card has free plays no part, so that a run
    /// repeats.
    pub(crate) fn gpu_bytes(&self, total_bytes: u64) -> u64 {
        match self.gpu_memory_bytes {
            Some(limit) if limit < total_bytes => limit,
            _ => total_bytes - GPU_RESERVE_BYTES.min(total_bytes / 4),
        }
    }

    /// The default for one of so many processes that share this host.
    pub(crate) fn for_one_of(processes: u64) -> Self {
        Self::dividing(shared_memory(), resource_limit(), processes)
    }

    /// Processes divide the memory that they share, but each has the whole of its `own` limit.
    fn dividing(shared: Option<u64>, own: Option<u64>, processes: u64) -> Self {
        let share = shared.map(|bytes| bytes / processes);
        Self::with_memory([share, own].into_iter().flatten().min().unwrap_or(u64::MAX))
    }

    /// `amount` says how sure the figure is: "at least", "about" or "up to".
    pub(crate) fn check_memory(&self, amount: &str, bytes: u64) -> Result<()> {
        if bytes <= self.memory_bytes {
            return Ok(());
        }
        let [need, limit] =
            [bytes, self.memory_bytes].map(|bytes| ByteSize(bytes).display().si().to_string());
        let amount = if need == limit { "more than" } else { amount };
        Err(Error::limit(format!(
            "the game needs {amount} {need} of memory and the memory limit is {limit}; \
             make the game smaller or raise the limit"
        )))
    }
}

impl Default for Limits {
    /// The memory that this process may really use: the least of what the machine has available, what its
    /// control groups have left, and its resource limits.
    fn default() -> Self {
        Self::for_one_of(1)
    }
}

/// The memory that is left for this process and its neighbours together.
fn shared_memory() -> Option<u64> {
    #[cfg(target_os = "linux")]
    let in_groups = cgroup::room(std::path::Path::new("/"));
    #[cfg(not(target_os = "linux"))]
    let in_groups = None;
    [available_memory(), in_groups].into_iter().flatten().min()
}

fn available_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    // Zero stands for a figure that could not be read.
    Some(system.available_memory()).filter(|&bytes| bytes > 0)
}

#[cfg(unix)]
fn resource_limit() -> Option<u64> {
    use rlimit::Resource;
    let soft = [Resource::AS, Resource::DATA].into_iter().filter_map(|limit| limit.get_soft().ok()).min()?;
    // These limits also count address space that is reserved and never used.
    Some(soft / 4 * 3)
}

#[cfg(not(unix))]
fn resource_limit() -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_keeps_a_reserve_unless_a_limit_within_its_size_is_given() {
        const GB: u64 = 1_000_000_000;
        let of =
            |gpu_memory_bytes, total| Limits { gpu_memory_bytes, ..Limits::with_memory(0) }.gpu_bytes(total);
        assert_eq!([of(None, 16 * GB), of(None, 4 * GB)], [14_500_000_000, 3 * GB]);
        assert_eq!([of(Some(8 * GB), 16 * GB), of(Some(15 * GB), 16 * GB)], [8 * GB, 15 * GB]);
        assert_eq!(of(Some(80 * GB), 16 * GB), 14_500_000_000);
    }

    #[test]
    fn processes_divide_the_host_but_not_their_own_limit() {
        assert_eq!(Limits::dividing(Some(512), Some(12), 8).memory_bytes, 12);
        assert_eq!(Limits::dividing(Some(64), Some(12), 8).memory_bytes, 8);
        assert_eq!(Limits::dividing(Some(64), None, 8).memory_bytes, 8);
        assert_eq!(Limits::dividing(None, Some(12), 8).memory_bytes, 12);
    }
}
