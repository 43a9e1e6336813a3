//! What each kind of graph may hold.

use super::{NoGpu, assert_refused, edges};
use crate::{Error, Graph, Launch, Result};

#[test]
fn a_body_refuses_host_event_and_allocation_nodes_also_within_a_child() -> Result<()> {
    let (gpu, mut graph, mut child) = (NoGpu::new(), Graph::new(), Graph::new());
    let (condition, memory) = (graph.condition("go")?, graph.allocate::<u32>("scratch", 4)?);
    child.wait_event("inner", &gpu.event())?;
    let mut refuses = |words: &[&str], add: &dyn Fn(&mut Graph) -> Result<()>| {
        assert_refused(graph.if_then("if", &condition, add), &[&["cannot hold"], words].concat());
    };
    refuses(&["`log`", "a host callback"], &|body| body.callback("log", || {}).map(drop));
    refuses(&["`mark`", "an event record"], &|body| body.record_event("mark", &gpu.event()).map(drop));
    refuses(&["`more`", "an allocation"], &|body| body.allocate::<u8>("more", 1).map(drop));
    refuses(&["`done`", "a free"], &|body| body.free("done", memory.clone()).map(drop));
    refuses(&["`inner`", "an event wait"], &|body| body.child("child", &child).map(drop));
    graph.if_then("if", &condition, |body| body.zero("clear", &memory).map(drop))?;
    graph.free("free", memory)?;
    assert_eq!(edges(&graph), [vec![], vec![0], vec![1]]);
    Ok(())
}

#[test]
fn a_condition_decides_exactly_one_node_of_its_own_graph_after_its_setter() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let (outer, inner) = (graph.condition("outer")?, graph.condition("inner")?);
    graph.kernel("decide", gpu.decide(&outer))?;
    let nested = graph.if_then("if", &outer, |body| body.if_then("nested", &inner, |_| Ok(())).map(drop));
    assert_refused(nested, &["`nested`", "declared in this graph or body"]);
    assert_refused(
        graph.if_then("if", &outer, |body| body.condition("idle").map(drop)),
        &["`idle`", "decides no"],
    );
    let swapped = graph.if_then("if", &outer, |body| {
        *body = Graph::new();
        Ok(())
    });
    assert_refused(swapped, &["replaced"]);
    assert_refused(graph.switch("none", &outer, 0, |_, _| Ok(())), &["at least one case"]);
    graph.if_then("if", &outer, |body| body.kernel("decide inner", gpu.decide(&inner)).map(drop))?;
    assert_refused(graph.if_then("again", &outer, |_| Ok(())), &["`again`", "no other node"]);
    graph.switch("switch", &inner, 3, |_, _| Ok(()))?;
    assert_eq!(edges(&graph), [vec![], vec![0], vec![1]]);
    Ok(())
}

#[test]
fn an_else_or_a_switch_names_the_driver_that_it_needs() -> Result<()> {
    let mut graph = Graph::new();
    let outer = graph.condition("outer")?;
    graph.if_then("if", &outer, |body| {
        let inner = body.condition("inner")?;
        body.if_else("either", &inner, |_| Ok(()), |_| Ok(())).map(drop)
    })?;
    let expected =
        Error::Unsupported { node: "either".into(), feature: "an ELSE", needs: (12, 8), found: (12, 4) };
    assert_eq!((graph.check_driver((12, 4)), graph.check_driver((12, 8))), (Err(expected), Ok(())));
    Ok(())
}

#[test]
fn an_allocation_is_refused_after_its_free_and_in_any_other_graph() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let mut before = graph.clone();
    let memory = graph.allocate::<u32>("scratch", 4)?;
    assert_refused(before.zero("elsewhere", &memory), &["`elsewhere`", "another graph's"]);
    assert_refused(before.child("child", &graph), &["`scratch`, which is an allocation"]);
    let early = graph.kernel("early", Launch::new(&gpu.kernel(&[8]), 1, 1).reads(&gpu.buffer(1)))?;
    graph.free("free", memory.clone())?;
    assert_refused(graph.zero("late", &memory.slice(1..)?), &["`late`", "freed"]);
    assert_refused(
        graph.set_kernel(early, Launch::new(&gpu.kernel(&[8]), 1, 1).reads(&memory)),
        &["`early`", "freed"],
    );
    assert_refused(graph.free("twice", memory), &["`twice`", "freed"]);
    assert_refused(graph.allocate::<u64>("vast", usize::MAX / 2), &["`vast`"]);
    Ok(())
}

#[test]
fn a_graph_for_the_device_holds_only_plain_work_on_device_memory() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    assert_refused(graph.check_for_device(), &["empty"]);
    graph.zero("clear", &gpu.buffer(4))?;
    graph.check_for_device()?;
    let mut with_host = graph.clone();
    with_host.callback("log", || {})?;
    assert_refused(with_host.check_for_device(), &["`log`", "a host callback"]);
    graph.copy("fetch", &gpu.buffer(4), &gpu.pinned())?;
    assert_refused(graph.check_for_device(), &["`fetch`", "pinned"]);
    Ok(())
}

#[test]
fn slices_fills_and_shapes_are_held_to_their_bounds() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let (x, kernel) = (gpu.buffer(4), gpu.kernel(&[]));
    assert_eq!(x.slice(1..=2)?.slice(1..)?.address(), 8);
    assert_refused(x.slice(2..5), &["slice 3 elements at offset 2"]);
    graph.copy("halves", &x.slice(..2)?, &x.slice(2..)?)?;
    assert_refused(graph.copy("shift", &x.slice(..2)?, &x.slice(1..3)?), &["`shift`", "itself"]);
    assert_refused(graph.copy("both", &gpu.pinned(), &gpu.pinned()), &["`both`", "host to the host"]);
    let wide = graph.allocate::<u64>("wide", 1)?;
    assert_refused(graph.fill("eight", &wide, 1), &["`eight`", "1, 2 or 4"]);
    assert_refused(graph.kernel("tall", Launch::new(&kernel, [1, 65_536], 1)), &["`tall`", "blocks along y"]);
    assert_refused(graph.kernel("deep", Launch::new(&kernel, 1, [1, 1, 65])), &["`deep`", "threads along z"]);
    assert_refused(graph.kernel("square", Launch::new(&kernel, 1, [32, 32])), &["`square`", "1024 threads"]);
    Ok(())
}

#[test]
fn a_node_of_a_body_does_not_pass_for_one_outside() -> Result<()> {
    let (gpu, mut graph) = (NoGpu::new(), Graph::new());
    let mut inner = graph.kernel("setup", gpu.launch(&[], &[]))?;
    graph.repeat("loop", |body, again| body.kernel("step", gpu.decide(again)).map(|node| inner = node))?;
    assert_refused(graph.set_kernel(inner, gpu.launch(&[], &[])), &["body", "update the whole graph"]);
    Ok(())
}

#[test]
fn child_graphs_nest_only_so_deep() {
    let wrap = |inner: Graph, _| {
        let mut outer = Graph::new();
        outer.child("inner", &inner).map(|_| outer)
    };
    assert!((0..64).try_fold(Graph::new(), wrap).is_ok());
    assert_refused((0..65).try_fold(Graph::new(), wrap), &["at most 64 deep"]);
}
