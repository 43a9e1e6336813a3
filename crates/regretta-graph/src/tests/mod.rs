//! Tests of descriptions, on handles with no GPU behind them.

mod capture;
mod dot;
mod edges;
mod stated;
mod structure;
mod updates;
mod validation;

use std::sync::Arc;

use crate::driver::{Allocation, Context, Function, RawEvent, Side};
use crate::{Buffer, Condition, Event, Graph, HostBuffer, Kernel, Launch, NodeId, Result};

/// What each node waits for, by number.
fn edges(graph: &Graph) -> Vec<Vec<usize>> {
    (0..graph.nodes.len())
        .map(|node| graph.dependencies(NodeId(node, 0)).iter().map(|earlier| earlier.0).collect())
        .collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "not all of {words:?} in: {message}");
}

struct NoGpu(Arc<Context>);

impl NoGpu {
    fn new() -> Self {
        Self(Context::detached())
    }

    fn buffer(&self, len: usize) -> Buffer<u32> {
        Buffer::over(Allocation::detached(&self.0, Side::Device, 4 * len), len)
    }

    fn pinned(&self) -> HostBuffer<u32> {
        HostBuffer::over(Allocation::detached(&self.0, Side::Host, 16), 4)
    }

    fn event(&self) -> Event {
        Event(Arc::new(RawEvent::detached(&self.0)))
    }

    fn buffers<const N: usize>(&self) -> [Buffer<u32>; N] {
        std::array::from_fn(|_| self.buffer(4))
    }

    /// A kernel `k` of up to 512 threads and 64 KB of shared memory, whose check accepts anything.
    fn kernel(&self, parameter_bytes: &[usize]) -> Kernel {
        Kernel::new(Function::detached(&self.0, parameter_bytes), |_| Ok(()))
    }

    fn launch(&self, reads: &[&Buffer<u32>], writes: &[&Buffer<u32>]) -> Launch {
        let launch = Launch::new(&self.kernel(&vec![8; reads.len() + writes.len()]), 1, 1);
        let launch = reads.iter().fold(launch, |launch, buffer| launch.reads(*buffer));
        writes.iter().fold(launch, |launch, buffer| launch.writes(*buffer))
    }

    fn decide(&self, condition: &Condition) -> Launch {
        Launch::new(&self.kernel(&[16]), 1, 1).condition(condition)
    }
}
