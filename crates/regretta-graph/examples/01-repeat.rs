//! Adds a vector to a sum, in a loop that the device ends: first eagerly, then as a replayed graph.

use regretta_graph::{Gpu, Graph, Launch, Result};

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let module = gpu.module(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gpu/kernels.ptx")))?;
    // SAFETY: axpy(a, x, y, n) reads x[..n] and updates y[..n].
    let axpy = unsafe {
        module.kernel("axpy", |launch| {
            let n = launch.expect_value::<u32>(3)? as usize;
            launch.expect_reads::<u32>(1, n)?;
            launch.expect_writes::<u32>(2, n)
        })
    }?;
    // SAFETY: count(counter, turns, again) updates counter[0] and sets the condition.
    let count = unsafe {
        module.kernel("count", |launch| {
            launch.expect_writes::<u32>(0, 1)?;
            launch.expect_condition(2)
        })
    }?;

    let x = gpu.upload(&[1_u32, 2, 3, 4])?;
    let sum = gpu.zeroed::<u32>(4)?;
    let turns = gpu.zeroed::<u32>(1)?;

    let mut graph = Graph::new();
    graph.zero("clear", &sum)?;
    graph.repeat("ten times", |body, again| {
        // These two share no buffer, so a replay may overlap them.
        body.kernel("add", Launch::new(&axpy, 1, 4).value(1_u32).reads(&x).writes(&sum).value(4_u32))?;
        body.kernel("count", Launch::new(&count, 1, 1).writes(&turns).value(10_u32).condition(again))?;
        Ok(())
    })?;

    graph.run_eagerly(&gpu)?;
    println!("eager:    {:?}", sum.to_vec()?);

    let executable = graph.instantiate(&gpu)?;
    executable.launch()?;
    println!("replayed: {:?}", sum.to_vec()?);
    Ok(())
}
