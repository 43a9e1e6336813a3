//! Serves requests from many threads: a batcher gathers them, buckets pad them, and a pool keeps a graph for each
//! bucket.

mod common;

use std::time::Duration;

use regretta_graph::{Batcher, Buckets, Executable, Gpu, Graph, HostBuffer, Oversize, Pool, Pooled, Result};

/// Triples the numbers in its buffer.
struct Tripler {
    numbers: HostBuffer<u32>,
    executable: Executable,
}

impl Tripler {
    fn new(gpu: &Gpu, axpy: &common::Axpy, len: usize) -> Result<Self> {
        let (numbers, mut graph) = (gpu.pinned(len)?, Graph::new());
        let (x, y) = (gpu.zeroed(len)?, gpu.zeroed(len)?);
        graph.copy("in", &numbers, &x)?;
        graph.zero("clear", &y)?;
        graph.kernel("triple", axpy.launch(3, &x, &y, len))?;
        graph.copy("out", &y, &numbers)?;
        Ok(Self { numbers, executable: graph.instantiate(gpu)? })
    }
}

impl Pooled for Tripler {
    fn bytes(&self) -> u64 {
        self.executable.bytes()
    }

    fn is_in_flight(&self) -> bool {
        self.executable.is_in_flight()
    }
}

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let axpy = common::Axpy::new(&gpu)?;
    let (buckets, pool) = (Buckets::new([1, 4, 16], Oversize::Split)?, Pool::new(3, 1 << 20));
    let batcher: Batcher<u32, u32> = Batcher::new(16, Duration::from_millis(1), move |requests| {
        buckets.run(&requests, &0, |padded, _| {
            let tripler = pool.get_or_build(&padded.len(), || Tripler::new(&gpu, &axpy, padded.len()))?;
            tripler.numbers.write(0, padded)?;
            tripler.executable.launch()?;
            tripler.numbers.to_vec()
        })
    })?;

    let batcher = &batcher;
    std::thread::scope(|scope| {
        for number in 1..=10 {
            scope.spawn(move || println!("3 × {number} = {:?}", batcher.submit(number).wait()));
        }
    });
    Ok(())
}
