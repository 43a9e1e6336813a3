//! How large a game may be.

use bytesize::ByteSize;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, Result};

/// Bounds on the size of a game. A game past them is refused before its memory is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The host memory that a game and its solve may take together.
    pub memory_bytes: u64,
}

impl Limits {
    /// The most histories that a game tree may have, whatever the memory.
    pub const MAX_HISTORIES: u64 = 500_000_000;

    /// Limits with this much memory.
    pub fn with_memory(memory_bytes: u64) -> Self {
        Self { memory_bytes }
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
    /// The memory that this process may really use: the least of what the machine has available, its
    /// control group's limit and its resource limits.
    fn default() -> Self {
        Self::with_memory([machine_limit(), resource_limit()].into_iter().flatten().min().unwrap_or(u64::MAX))
    }
}

fn machine_limit() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    let group = group.or_else(|| system.cgroup_limits()).map(|group| group.total_memory);
    // Zero stands for a figure that could not be read.
    [Some(system.available_memory()), group].into_iter().flatten().filter(|&bytes| bytes > 0).min()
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
