//! Asks whether a graph pays, and then changes it: first an argument, and then its shape.

mod common;

use regretta_graph::{Gpu, Graph, Result};

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let axpy = common::Axpy::new(&gpu)?;
    let (x, sum) = (gpu.upload(&[1_u32, 2])?, gpu.zeroed::<u32>(2)?);

    let mut graph = Graph::new();
    let first = graph.kernel("first", axpy.launch(1, &x, &sum, 2))?;
    for _ in 1..100 {
        graph.kernel("next", axpy.launch(1, &x, &sum, 2))?;
    }
    println!("{}", graph.profile(&gpu)?);

    let mut executable = graph.instantiate(&gpu)?;
    println!("{:?}", executable.update_kernel(first, axpy.launch(901, &x, &sum, 2))?);
    executable.launch()?;
    println!("{:?}", sum.to_vec()?);

    graph.zero("clear", &sum)?;
    println!("{:?}", executable.update(&graph)?);
    Ok(())
}
