use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{NoGpu, assert_refused, edges};
use crate::{Graph, NodeId, Result};

#[test]
fn forks_overlap_until_they_are_joined_and_mix_with_other_nodes() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let ([x], idle) = (gpu.buffers(), || gpu.launch(&[], &[]));
    graph.zero("before", &x)?;
    let last = graph.capture("diamond", |main| {
        main.kernel("top", idle())?;
        let mut side = main.fork("side");
        side.kernel("left", gpu.launch(&[&x], &[]))?;
        main.kernel("right", idle())?;
        main.join(side);
        main.add(|graph| graph.empty("bottom").and_then(|_| graph.empty("end"))).map(drop)
    })?;
    graph.zero("after", &x)?;
    assert_eq!(last, [NodeId(5)]);
    assert_eq!(edges(&graph), [vec![], vec![], vec![0, 1], vec![1], vec![2, 3], vec![4], vec![2]]);
    Ok(())
}

#[test]
fn a_capture_that_fails_panics_or_leaves_a_fork_adds_nothing() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let unjoined =
        graph.capture("step", |main| main.fork("loader").kernel("load", gpu.launch(&[], &[])).map(drop));
    assert_refused(unjoined, &["capturing `step`", "fork `loader` was never joined"]);
    let failed = graph.capture("step", |main| {
        main.kernel("fine", gpu.launch(&[], &[]))?;
        main.copy("uneven", &gpu.buffer(1), &gpu.buffer(2)).map(drop)
    });
    assert_refused(failed, &["`uneven`"]);
    let panicking =
        || graph.capture("step", |main| panic!("{:?}", main.kernel("fine", gpu.launch(&[], &[]))));
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
    assert!(graph.nodes.is_empty());
    Ok(())
}
