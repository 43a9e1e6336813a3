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
    assert_eq!(last, [NodeId(5, 0)]);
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

#[test]
fn a_stream_keeps_its_order_when_an_update_takes_an_inferred_edge_away() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let (x, y) = (gpu.buffer(1), gpu.buffer(1));
    graph.capture("streams", |main| {
        let mut side = main.fork("side");
        main.kernel("write", gpu.launch(&[], &[&x]))?;
        side.kernel("read", gpu.launch(&[&x], &[]))?;
        main.join(side);
        main.kernel("last", gpu.launch(&[], &[])).map(drop)
    })?;
    graph.set_kernel(NodeId(1, 0), gpu.launch(&[&y], &[]))?;
    assert_eq!(edges(&graph), [vec![], vec![], vec![0, 1]]);
    Ok(())
}

#[test]
fn no_use_of_a_stream_within_an_add_panics() -> Result<()> {
    let mut graph = Graph::new();
    let first = graph.empty("first")?;
    let nested = graph.capture("streams", |main| {
        let mut side = main.fork("side");
        main.add(|_| {
            let inner = side.fork("inner");
            side.join(inner);
            side.after(first)
        })
    });
    assert_refused(nested, &["within `Stream::add`"]);
    Ok(())
}
