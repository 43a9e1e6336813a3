//! The host gets no reference into memory that a graph uses, and cannot free it.

use regretta_graph::{Buffer, HostBuffer, Transient};

fn misuse(device: Buffer<u32>, pinned: HostBuffer<u32>, transient: Transient<u32>) {
    let _ = &pinned[0];
    let _ = transient.to_vec();
    device.free();
    drop(pinned.region);
}

fn main() {}
