//! Lets a number on the device pick one of three bodies, with no trip to the host.

mod common;

use regretta_graph::{Gpu, Graph, Launch, Result};

fn main() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let axpy = common::Axpy::new(&gpu)?;
    let check = |launch: &Launch| launch.expect_reads::<u32>(0, 1).and(launch.expect_condition(1));
    // SAFETY: choose(value, condition) reads value[0] and sets the condition.
    let choose = unsafe { gpu.module(common::PTX)?.kernel("choose", check) }?;
    let (choice, one, sum) = (gpu.zeroed::<u32>(1)?, gpu.upload(&[1_u32])?, gpu.zeroed::<u32>(1)?);

    let mut graph = Graph::new();
    let digit = graph.condition("digit")?;
    graph.kernel("choose", Launch::new(&choose, 1, 1).reads(&choice).condition(&digit))?;
    graph.switch("add a power of ten", &digit, 3, |case, body| {
        body.kernel("add", axpy.launch(10_u32.pow(case as u32), &one, &sum, 1)).map(drop)
    })?;

    let executable = graph.instantiate(&gpu)?;
    for case in [2, 0, 0, 1, 9] {
        choice.write(0, &[case])?;
        executable.launch()?;
        println!("case {case}: {:?}", sum.to_vec()?);
    }
    Ok(())
}
