//! Builds a graph from two streams, with scratch memory, another library's work and a host node, and draws it.

mod common;

use cudarc::driver::sys::cuMemsetD32Async;
use regretta_graph::{Foreign, Gpu, Graph, Result};

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let axpy = common::Axpy::new(&gpu)?;
    let (sum, result) = (gpu.zeroed::<u32>(4)?, gpu.pinned::<u32>(4)?);

    // The driver stands in for cuBLAS or NCCL here: any call that takes a stream will do.
    let sevens = Foreign::new(|call| {
        // SAFETY: the one memory that is listed has four words.
        let status = unsafe { cuMemsetD32Async(call.addresses()[0], 7, 4, call.stream().cast()) };
        status.result().map_err(|error| error.to_string())
    });

    let mut graph = Graph::new();
    let scratch = graph.allocate::<u32>("scratch", 4)?;
    graph.capture("prepare", |main| {
        let mut side = main.fork("side");
        // SAFETY: it writes only the memory that it lists.
        unsafe { side.foreign("sevens", sevens.writes(&scratch)) }?;
        main.fill("ones", &sum, 1)?;
        main.join(side);
        main.kernel("add", axpy.launch(10, &scratch, &sum, 4)).map(drop)
    })?;
    graph.free("done with scratch", scratch)?;
    graph.copy("fetch", &sum, &result)?;
    graph.host("print", &result, |elements| println!("// {elements:?}"))?;

    graph.instantiate(&gpu)?.launch()?;
    gpu.synchronize()?;
    print!("{}", graph.to_dot());
    Ok(())
}
