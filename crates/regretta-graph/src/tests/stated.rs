use super::{NoGpu, assert_refused, edges};
use crate::{Error, Graph, NodeId, Result};

#[test]
fn an_edge_may_lead_to_an_earlier_node_and_an_eager_run_follows_it() -> Result<()> {
    let mut graph = Graph::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| graph.empty(name).unwrap());
    graph.edge(c, a)?;
    let d = graph.empty("d")?;
    graph.edge(d, c)?;
    assert_eq!(
        (edges(&graph), graph.edges.order()),
        (vec![vec![2], vec![], vec![3], vec![]], &[b, d, c, a][..])
    );
    Ok(())
}

#[test]
fn a_cycle_is_refused_with_its_nodes_inferred_edges_included() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [x] = gpu.buffers();
    let (fill, read, last) =
        (graph.zero("fill", &x)?, graph.kernel("read", gpu.launch(&[&x], &[]))?, graph.empty("last")?);
    graph.edge(read, last)?;
    let before = edges(&graph);
    assert_refused(graph.edge(last, fill), &["`fill` -> `read` -> `last` -> `fill`"]);
    assert_eq!(graph.edge(last, last), Err(Error::Cycle { nodes: vec!["last".into()] }));
    assert_refused(graph.edge(fill, NodeId(7, 0)), &["another graph"]);
    assert_eq!(edges(&graph), before);
    Ok(())
}

#[test]
fn a_cycle_is_found_also_when_its_last_edge_points_forwards() -> Result<()> {
    let mut graph = Graph::new();
    let [a, b] = ["a", "b"].map(|name| graph.empty(name).unwrap());
    graph.edge(b, a)?;
    assert_refused(graph.edge(a, b), &["`b` -> `a` -> `b`"]);
    Ok(())
}

#[test]
fn with_stated_edges_only_what_the_host_may_be_lent_orders_nodes() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::with_stated_edges());
    let (x, pinned) = (gpu.buffer(4), gpu.pinned());
    graph.zero("left", &x.slice(..2)?)?;
    graph.zero("right", &x.slice(2..)?)?;
    graph.copy("fetch", &x, &pinned)?;
    graph.host("look", &pinned, |_| {})?;
    assert_eq!(edges(&graph), [vec![], vec![], vec![], vec![2]]);
    Ok(())
}

#[test]
fn events_and_plain_callbacks_keep_their_place_among_all_nodes() -> Result<()> {
    let (gpu, mut graph, mut child) = (NoGpu::new(), Graph::new(), Graph::new());
    let [x, y] = gpu.buffers();
    child.callback("inside", || {})?;
    graph.zero("x", &x)?;
    graph.zero("y", &y)?;
    graph.record_event("done", &gpu.event())?;
    graph.zero("x again", &x)?;
    graph.child("child", &child)?;
    graph.zero("y again", &y)?;
    assert_eq!(edges(&graph), [vec![], vec![], vec![0, 1], vec![2], vec![3], vec![4]]);
    Ok(())
}

#[test]
fn another_launch_brings_its_own_edges_unless_they_close_a_cycle() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let [x, y] = gpu.buffers();
    let (first, second) = (graph.zero("x", &x)?, graph.kernel("k", gpu.launch(&[], &[&y]))?);
    let mut copy = graph.clone();
    copy.set_kernel(second, gpu.launch(&[], &[&x]))?;
    assert_eq!((edges(&graph), edges(&copy)), (vec![vec![], vec![]], vec![vec![], vec![0]]));

    graph.edge(second, first)?;
    assert_refused(graph.set_kernel(second, gpu.launch(&[], &[&x])), &["cycle"]);
    assert_refused(graph.set_kernel(first, gpu.launch(&[], &[&x])), &["`x`", "a fill, not a kernel"]);
    assert_eq!((edges(&graph), graph.bytes()), (vec![vec![1], vec![]], 32));
    Ok(())
}
