//! What runs when. The kernels here take long enough for the order to be plain.

use std::time::Duration;

use regretta_graph::{Error, Gpu, Graph, Pool, Pooled, Result};

use crate::{Rig, both_ways};

#[test]
#[ignore = "needs a GPU"]
fn independent_nodes_overlap_unless_an_edge_joins_them() -> Result<()> {
    let (rig, mut graph) = (Rig::open()?, Graph::new());
    let ends = [rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?];
    let (long, short) = (
        graph.kernel("long", rig.spin(1, 200_000, &ends[0]))?,
        graph.kernel("short", rig.spin(1, 1, &ends[1]))?,
    );
    let short_ends_first = |graph: &Graph| {
        graph.instantiate(&rig.gpu)?.launch().and_then(|()| Ok(ends[1].to_vec()? < ends[0].to_vec()?))
    };
    assert!(short_ends_first(&graph)?);
    graph.edge(long, short)?;
    assert!(!short_ends_first(&graph)?);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn of_two_kernels_that_fill_the_gpu_the_higher_priority_ends_first() -> Result<()> {
    let rig = Rig::open()?;
    let blocks = 200 * rig.gpu.properties().multiprocessors;
    for priorities in [[0, u8::MAX], [1, 0]] {
        let (ends, mut graph) = ([rig.gpu.zeroed(1)?, rig.gpu.zeroed(1)?], Graph::new());
        for (end, priority) in ends.iter().zip(priorities) {
            graph.kernel("spin", rig.spin(blocks, 100, end).priority(priority))?;
        }
        graph.instantiate(&rig.gpu)?.launch()?;
        assert_eq!(ends[0].to_vec()? < ends[1].to_vec()?, priorities[0] > priorities[1]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn events_time_a_graph_and_hold_back_another_stream() -> Result<()> {
    both_ways(|rig, prepare| {
        let (start, end, mut first) = (rig.gpu.event()?, rig.gpu.event()?, Graph::new());
        first.record_event("start", &start)?;
        first.kernel("spin", rig.spin(1, 100_000, &rig.gpu.zeroed(1)?))?;
        first.record_event("end", &end)?;
        let (other, mut second) = (Gpu::open(0)?, Graph::new());
        second.wait_event("for the first", &end)?;
        second.zero("after", &other.zeroed::<u8>(1)?)?;
        let (first, second) = (prepare(first)?, second.instantiate(&other)?);
        first().and_then(|()| second.launch()).and_then(|()| other.synchronize())?;
        assert!(end.has_happened()? && end.since(&start)? >= Duration::from_millis(99));
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_pool_keeps_a_graph_until_it_has_landed() -> Result<()> {
    let (rig, pool) = (Rig::open()?, Pool::new(1, u64::MAX));
    let mut graph = Graph::new();
    graph.kernel("spin", rig.spin(1, 300_000, &rig.gpu.zeroed(1)?))?;
    let executable = pool.get_or_build(&(), || graph.instantiate(&rig.gpu))?;
    assert!(!executable.is_in_flight());
    executable.launch()?;
    drop(executable);
    pool.clear();
    assert_eq!((pool.stats().count, pool.stats().bytes), (1, 8));
    rig.gpu.synchronize()?;
    pool.clear();
    assert_eq!(pool.stats().count, 0);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_profile_leaves_the_buffers_alone_and_notices_outputs_that_differ() -> Result<()> {
    let (rig, mut graph) = (Rig::open()?, Graph::new());
    let (one, sum) = (rig.gpu.upload(&[1])?, rig.gpu.upload(&[7])?);
    (0..50).try_for_each(|_| graph.kernel("add", rig.axpy(1, &one, &sum)).map(drop))?;
    let profile = graph.profile(&rig.gpu)?;
    assert!(
        ![profile.eager, profile.replay, profile.build].contains(&Duration::ZERO) && sum.to_vec()? == [7]
    );
    graph.kernel("clock", rig.spin(1, 1, &rig.gpu.zeroed(1)?))?;
    assert!(matches!(graph.profile(&rig.gpu), Err(Error::Mismatch { node, .. }) if node == "clock"));
    assert_eq!(sum.to_vec()?, [7]);
    Ok(())
}
